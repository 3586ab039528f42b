// Dropping in a sheet, and the list of exams.

import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { said, t, when } from "../language.js";
import { dropZone, sheetQuery } from "../sheet/upload.js";
import { deleteExam } from "./settings.js";

/**
 * @param {File} file
 * @returns {Promise<Exam>}
 */
async function upload(file) {
  return api("POST", `/exams?ask=true&${sheetQuery(file)}`, file);
}

/**
 * The packaged example, with its marks left unread, so that it starts as a teacher's class would.
 * @returns {Promise<Exam>}
 */
async function uploadExample() {
  /** @param {string} name */
  const fetched = async (name) => (await fetch(`/example/${name}`)).blob();
  const exam = await upload(new File([await fetched("answers.csv")], "example.csv"));
  const marks = exam.preview.columns.filter(({ role }) => role === "score" || role === "evidence");
  const reading = { ignore_columns: marks.map(({ letter }) => letter) };
  await api("PATCH", `/exams/${exam.id}`, { name: t("Example (synthetic)"), reading });
  return api("PUT", `/exams/${exam.id}/rubric`, await fetched("rubric.yaml"));
}

/** @param {ExamSummary} exam @param {Refresh} reload */
function examRow(exam, reload) {
  if (exam.problem) {
    return h(
      "li.card",
      h("span.grow", said(exam.problem)),
      h("button", { onclick: () => deleteExam(exam, reload) }, t("Delete this exam")),
    );
  }
  const standing = !exam.started
    ? t("Not started")
    : exam.left
      ? t("{left} of {answers} left for a person", exam)
      : t("All {answers} have marks", exam);
  return h(
    "li",
    h(
      "a.card",
      { href: `#/exams/${exam.id}` },
      h("b.grow", exam.name),
      h("span", standing),
      h("small", when(exam.created)),
    ),
  );
}

/** @param {Pick<PageContext, "root" | "signal">} context */
export async function homePage({ root, signal }) {
  const [notices, list] = [h(".stack", { role: "alert" }), h(".stack")];
  async function listExams() {
    /** @type {{exams: ExamSummary[]}} */
    const { exams } = await api("GET", "/exams");
    fill(
      list,
      exams.length > 0 && [
        h("h2", t("Your exams")),
        h(
          "ul.exams",
          exams.map((exam) => examRow(exam, listExams)),
        ),
      ],
    );
  }
  /**
   * One exam opens. Of several, or beside a refusal, each is accounted for.
   * @param {(() => Promise<Exam>)[]} uploads
   */
  async function open(uploads) {
    /** @type {[Exam[], string[]]} */
    const [made, refusals] = [[], []];
    for (const send of uploads)
      await send().then(
        (exam) => made.push(exam),
        (error) => refusals.push(error.message),
      );
    if (made.length === 1 && !refusals.length) {
      location.hash = `#/exams/${made[0].id}`;
      return;
    }
    fill(
      notices,
      made.length > 0 &&
        h(
          "p.notice.good",
          t(
            "{n} {n:file is|files are} now in the list below, each as an exam of its own. To mark classes together, put them on the worksheets of one workbook.",
            { n: made.length },
          ),
        ),
      refusals.map((message) => h("p.notice.bad", message)),
      refusals.length > 0 &&
        h(
          "p.soft",
          t("If you can open the file and see a table, you can also copy its cells and paste them in the box above."),
        ),
    );
    await listExams();
  }
  const zone = dropZone({
    signal,
    several: true,
    onfiles: (files) => open(files.map((file) => () => upload(file))),
    others: (busy) => h("button", { onclick: () => busy(open([uploadExample])) }, t("Try a synthetic example")),
  });
  await listExams();
  fill(
    root,
    h(
      ".narrow",
      h(
        ".hero",
        h("h1", t("Mark written answers, with the evidence")),
        h(
          "p.soft",
          t(
            "Konkyo suggests marks from your rubric and puts like answers together. In a large exam, it marks those that it is sure of.",
          ),
        ),
      ),
      zone,
      notices,
      list,
      h("p.footer", h("a", { href: "/docs" }, "API")),
    ),
  );
}
