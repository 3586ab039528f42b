// The files that an exam gives back.

import { download } from "../api.js";
import { fill, h, once } from "../dom.js";
import { t } from "../language.js";
import { auditWarnings } from "../progress.js";
import { finaliseButton } from "../question-actions.js";
import { doubtNotice } from "../students/changes.js";
import { markedPapers } from "./marked-papers.js";

const FILES = {
  marks: ["marks.xlsx", "marks.csv", "marks.html", "marks.jsonl"],
  gradebook: ["gradebook.xlsx"],
  feedback: ["feedback.html", "feedback.zip"],
  class: ["class.html"],
  report: ["report.html"],
  history: ["history.csv"],
  model: ["model.zip"],
};
/** @type {Wording} */
const formats = () => ({ xlsx: "Excel", csv: "CSV", html: "HTML", jsonl: "JSONL", zip: t("A file each (ZIP)") });

/** @type {Wording} */
const fileNames = () => ({
  marks: t("Marks"),
  gradebook: t("Gradebook"),
  feedback: t("Feedback pages"),
  class: t("How the class did"),
  report: t("Report to sign"),
  history: t("History §file"),
  model: t("Model"),
});

/** @type {Wording} */
const fileHints = () => ({
  marks: t("Your own sheet, with each answer's marks and evidence beside it."),
  gradebook: t("A row for each student, across questions."),
  feedback: t(
    "A sheet of A4 for each student: every question, the subtotals, the comments, and the words that earned each mark.",
  ),
  class: t(
    "For the next lesson: the totals, how each question went, the classes side by side, and the commonest wrong answers. It names nobody.",
  ),
  report: t("How each question was marked, the audit's result, and a line to sign."),
  history: t("Who or what gave each mark, and when, with the marks that were replaced."),
  model: t("The model that gave the automatic marks, for `konkyo grade` on next year's answers. Unzip it first."),
});

/** @param {string} label @param {Record<string, boolean>} options @param {string} name */
function optionBox(label, options, name) {
  const box = h("input", { type: "checkbox", name, checked: options[name] });
  box.addEventListener("change", () => Object.assign(options, { [name]: box.checked }));
  return h("label.choice", box, label);
}

/** @param {Exam} exam @param {string} name @param {Record<string, boolean>} options */
function fileButton(exam, name, options) {
  return h(
    "button",
    { onclick: once(() => download(exam, name, options)), "data-file": name },
    `↓ ${name === "model.zip" ? "ZIP" : formats()[name.split(".")[1]]}`,
  );
}

/** @param {Exam} exam A page that is in no paper yet has no answers, and so none that is counted as left. */
const pileNotice = ({ id, paper }) =>
  paper &&
  paper.pages > 0 &&
  (paper.is_busy || !["names", "done"].includes(paper.step)) &&
  h(
    "p.notice",
    t("Some scanned pages are still being read or need you, so these files may lack somebody's answers."),
    " ",
    h("a", { href: `#/exams/${id}/paper` }, t("See to the scans")),
  );

/** @param {PageContext} context */
export function exportPage({ root, exam, reload, signal }) {
  const left = exam.questions.reduce((sum, progress) => sum + progress.left, 0);
  const warnings = [
    pileNotice(exam),
    doubtNotice(exam),
    ...auditWarnings(exam.questions),
    left > 0 &&
      h(
        "p.notice",
        t("{n} {n:answer is|answers are} still left for a person, and will have no mark in these files.", { n: left }),
      ),
  ].filter(Boolean);
  const open = exam.questions.filter(({ finalised }) => !finalised).length;
  const feedback = { right_answers: false, rank: false };
  const feedbackOptions = [
    optionBox(t("Show the right answer where points were lost"), feedback, "right_answers"),
    optionBox(t("Show the rank and standard score"), feedback, "rank"),
  ];
  fill(
    root,
    h(
      ".narrow",
      h("h1", t("Export")),
      warnings.length ? warnings : h("p.notice.good", t("Every answer has its mark.")),
      open > 0 &&
        !left &&
        !exam.paper?.is_busy &&
        h(
          ".title",
          h(
            "p.soft.grow",
            t("{n} {n:question is|questions are} not finalised, so marks can still change.", { n: open }),
          ),
          finaliseButton(exam, null, reload),
        ),
      markedPapers(exam, signal),
      Object.entries(FILES)
        .filter(([kind]) => kind !== "model" || exam.questions.some(({ model }) => model))
        .map(([kind, names]) =>
          h(
            "section.card.file",
            h(
              ".grow",
              h("h2", fileNames()[kind]),
              h("p.soft", fileHints()[kind]),
              kind === "feedback" && feedbackOptions,
            ),
            h(
              ".actions",
              names.map((name) => fileButton(exam, name, kind === "feedback" ? feedback : {})),
            ),
          ),
        ),
    ),
  );
}
