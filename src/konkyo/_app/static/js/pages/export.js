// The files that an exam gives back.

import { download } from "../api.js";
import { fill, h, once } from "../dom.js";
import { t } from "../language.js";
import { auditWarnings } from "../progress.js";
import { finaliseButton } from "../question-actions.js";

const FILES = {
  marks: ["marks.xlsx", "marks.csv", "marks.html", "marks.jsonl"],
  gradebook: ["gradebook.xlsx"],
  feedback: ["feedback.html"],
  class: ["class.html"],
  report: ["report.html"],
  history: ["history.csv"],
};
/** @type {Record<string, string>} */
const FORMATS = { xlsx: "Excel", csv: "CSV", html: "HTML", jsonl: "JSONL" };

/** @type {Wording} */
const fileNames = () => ({
  marks: t("Marks"),
  gradebook: t("Gradebook"),
  feedback: t("Feedback pages"),
  class: t("How the class did"),
  report: t("Report to sign"),
  history: t("History §file"),
});

/** @type {Wording} */
const fileHints = () => ({
  marks: t("Your own sheet, with each answer's marks and evidence beside it."),
  gradebook: t("A row for each student, across questions."),
  feedback: t("A page to print for each student, with the words that earned each mark."),
  class: t(
    "For the next lesson: the spread, the share that earned each criterion, and the commonest wrong answers. It names nobody.",
  ),
  report: t("How each question was marked, the audit's result, and a line to sign."),
  history: t("Who or what gave each mark, and when, with the marks that were replaced."),
});

/** @param {Exam} exam @param {string} name */
function fileButton(exam, name) {
  return h(
    "button",
    { onclick: once(() => download(exam, name)), "data-file": name },
    `↓ ${FORMATS[name.split(".")[1]]}`,
  );
}

/** @param {PageContext} context */
export function exportPage({ root, exam, reload }) {
  const left = exam.questions.reduce((sum, progress) => sum + progress.left, 0);
  const warnings = [
    ...auditWarnings(exam.questions),
    left > 0 &&
      h(
        "p.notice",
        t("{n} {n:answer is|answers are} still left for a person, and will have no mark in these files.", { n: left }),
      ),
  ].filter(Boolean);
  const open = exam.questions.filter(({ finalised }) => !finalised).length;
  fill(
    root,
    h(
      ".narrow",
      h("h1", t("Export")),
      warnings.length ? warnings : h("p.notice.good", t("Every answer has its mark.")),
      open > 0 &&
        !left &&
        h(
          ".title",
          h(
            "p.soft.grow",
            t("{n} {n:question is|questions are} not finalised, so marks can still change.", { n: open }),
          ),
          finaliseButton(exam, null, reload),
        ),
      Object.entries(FILES).map(([kind, names]) =>
        h(
          "section.card.file",
          h(".grow", h("h2", fileNames()[kind]), h("p.soft", fileHints()[kind])),
          h(
            ".actions",
            names.map((name) => fileButton(exam, name)),
          ),
        ),
      ),
    ),
  );
}
