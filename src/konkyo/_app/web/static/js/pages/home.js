// Dropping in a sheet, and the list of exams.

import { api } from "../api.js";
import { chooseFile, fill, h } from "../dom.js";
import { said, t, when } from "../language.js";
import { deleteExam } from "./settings.js";

/** The API's own default is the model that needs no download. */
async function upload(name, content) {
  const { id } = await api("POST", `/exams?file=${encodeURIComponent(name)}`, content);
  return api("PATCH", `/exams/${id}`, { model: "auto" });
}

/** The packaged example, with its marks left unread, so that it starts as a teacher's class would. */
async function uploadExample() {
  const fetched = async (name) => (await fetch(`/example/${name}`)).blob();
  const exam = await upload("example.csv", await fetched("answers.csv"));
  const marks = exam.preview.columns.filter(({ role }) => role === "score" || role === "evidence");
  const reading = { ignore_columns: marks.map(({ letter }) => letter) };
  await api("PATCH", `/exams/${exam.id}`, { name: t("example.name"), reading });
  return api("PUT", `/exams/${exam.id}/rubric`, await fetched("rubric.yaml"));
}

function examRow(exam, reload) {
  if (exam.problem) {
    return h("li.card", h("span.grow", said(exam.problem)), h("button", { onclick: () => deleteExam(exam, reload) }, t("delete")));
  }
  const standing = !exam.started ? t("home.notStarted") : t(exam.left ? "home.left" : "home.noneLeft", exam);
  return h("li", h("a.card", { href: `#/exams/${exam.id}` },
    h("b.grow", exam.name), h("span", standing), h("small", when(exam.created))));
}

export async function homePage({ root, reload }) {
  const { exams } = await api("GET", "/exams");
  const problem = h("p.notice.bad", { hidden: true, role: "alert" });
  async function open(making) {
    zone.classList.add("busy");
    try {
      location.hash = `#/exams/${(await making).id}`;
    } catch (error) {
      fill(problem, error.message).hidden = false;
    } finally {
      zone.classList.remove("busy");
    }
  }
  const input = chooseFile(".csv,.tsv,.txt,.xlsx,.xlsm,.json,.jsonl", (file) => open(upload(file.name, file)));
  const zone = h(".drop",
    h("h2", t("home.drop")),
    h("p.soft", t("home.formats")),
    h(".actions",
      h("button.primary", { onclick: () => input.click() }, t("home.choose")),
      h("button", { onclick: () => open(uploadExample()) }, t("home.example"))),
    input);
  zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = ({ dataTransfer: { files } }) => {
    zone.classList.remove("over");
    if (files.length) open(upload(files[0].name, files[0]));
  };
  fill(root, h(".narrow",
    h(".hero", h("h1", t("home.title")), h("p.soft", t("home.lead"))),
    zone,
    problem,
    exams.length > 0 && [h("h2", t("allExams")), h("ul.exams", exams.map((exam) => examRow(exam, reload)))],
    h("p.footer", h("a", { href: "/docs" }, "API"))));
}
