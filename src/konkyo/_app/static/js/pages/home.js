// Dropping in a sheet, and the list of exams.

import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { said, t, when } from "../language.js";
import { dropZone, sheetQuery } from "../sheet/source.js";
import { deleteExam } from "./settings.js";

/** The API's own default is the model that needs no download. */
async function upload(file) {
  const { id } = await api("POST", `/exams?ask=true&${sheetQuery(file)}`, file);
  return api("PATCH", `/exams/${id}`, { model: "auto" });
}

/** The packaged example, with its marks left unread, so that it starts as a teacher's class would. */
async function uploadExample() {
  const fetched = async (name) => (await fetch(`/example/${name}`)).blob();
  const exam = await upload(new File([await fetched("answers.csv")], "example.csv"));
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

export async function homePage({ root, signal }) {
  const [notices, list] = [h(".stack", { role: "alert" }), h(".stack")];
  async function listExams() {
    const { exams } = await api("GET", "/exams");
    fill(list, exams.length > 0 && [h("h2", t("allExams")), h("ul.exams", exams.map((exam) => examRow(exam, listExams)))]);
  }
  /** One exam opens. Of several, or beside a refusal, each is accounted for. */
  async function open(uploads) {
    const [made, refusals] = [[], []];
    for (const send of uploads) await send().then((exam) => made.push(exam), (error) => refusals.push(error.message));
    if (made.length === 1 && !refusals.length) return void (location.hash = `#/exams/${made[0].id}`);
    fill(notices, made.length > 0 && h("p.notice.good", t("home.several", { n: made.length })),
      refusals.map((message) => h("p.notice.bad", message)), refusals.length > 0 && h("p.soft", t("home.pasteInstead")));
    await listExams();
  }
  const zone = dropZone({
    signal,
    several: true,
    onfiles: (files) => open(files.map((file) => () => upload(file))),
    others: (busy) => h("button", { onclick: () => busy(open([uploadExample])) }, t("home.example")),
  });
  await listExams();
  fill(root, h(".narrow",
    h(".hero", h("h1", t("home.title")), h("p.soft", t("home.lead"))),
    zone,
    notices,
    list,
    h("p.footer", h("a", { href: "/docs" }, "API"))));
}
