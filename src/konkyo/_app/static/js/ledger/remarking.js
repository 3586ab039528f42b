// Whom a new rubric affects, and the choice of what becomes of their marks.

import { agrees, field, fill, h } from "../dom.js";
import { criterionName, t } from "../language.js";
import { effectsTable, reasonInput } from "./effects.js";
import { studentLink } from "./student.js";

const CHOICES = ["remark", "reopen", "keep"];
const COUNTS = /** @type {const} */ (["changed", "reopened", "removed", "appeals", "withdrawn"]);
const MOST_SHOWN = 1000;

/** @type {Wording} */
const countTexts = (values) => ({
  changed: t("{n} {n:mark changes|marks change}", values),
  reopened: t("{n} {n:comes|come} back to you", values),
  removed: t("{n} {n:loses|lose} a removed criterion's points", values),
  appeals: t("{n} changed alone {n:stays|stay}, for you to check", values),
  withdrawn: t("{n} automatic {n:mark is|marks are} withdrawn", values),
});

/** @type {Wording} */
const outcomeNames = () => ({ reopened: t("Back to you"), appeal: t("Changed alone: check") });

/** @type {Wording} */
const choiceTitles = () => ({
  remark: t("Mark by the new rubric"),
  reopen: t("Reopen them"),
  keep: t("Keep the marks"),
});

/** @type {Wording} */
const choiceHints = () => ({
  remark: t("A mark changes only where the new one is certain. Those in doubt come back to you."),
  reopen: t("You mark them again, on the changed criterion alone."),
  keep: t("For a change of wording alone."),
});

/** @param {Remarking} preview */
const countsText = (preview) =>
  COUNTS.filter((count) => preview[count])
    .map((count) => countTexts({ n: preview[count] })[count])
    .join(" · ") || t("No mark changes");

/** @param {Remarking} remarking */
const pairsIn = ({ renamed }) =>
  Object.values(renamed)
    .flatMap((names) => Object.entries(names))
    .map((names) => names.map(criterionName).join(" → "));

/** @param {Remarking} remarking */
function studentsTable({ students }) {
  /** @param {Remarked} remarked */
  const note = ({ outcome, totals }) =>
    totals
      ? h("span.badge.review", t("By the rules: total {before} → {after}", { before: totals[0], after: totals[1] }))
      : ["reopened", "appeal"].includes(outcome) && h("span.badge.review", outcomeNames()[outcome]);
  return students.length > 0 && effectsTable(students.slice(0, MOST_SHOWN), { total: students.length, note });
}

/**
 * `previewOf` fetches what one choice would do. Resolves to the chosen `marks` and their `preview`, with the reason for
 * `reopening` any finalised question, or to null. Choices that come to the same thing are offered once.
 * @param {Exam} exam
 * @param {(marks: string) => Promise<Remarking>} previewOf
 * @param {{isAgain: boolean}} options
 */
export async function askRemarking(exam, previewOf, { isAgain }) {
  const all = await Promise.all(CHOICES.map(async (marks) => ({ marks, preview: await previewOf(marks) })));
  const outcomes = all.map(({ preview }) => JSON.stringify([preview.students, countsText(preview)]));
  const options = all.filter((_, index) => outcomes.indexOf(outcomes[index]) === index);
  let [chosen] = options;
  const { finalised, ends_audit: endsAudit } = chosen.preview;
  const [list, stated] = [h("div", studentsTable(chosen.preview)), pairsIn(chosen.preview)];
  const reason = Object.assign(reasonInput(), { value: t("The rubric was corrected") });

  /** @param {{marks: string, preview: Remarking}} option */
  function radio(option) {
    const guessed = pairsIn(option.preview).filter((pair) => !stated.includes(pair));
    const onchange = () => {
      chosen = option;
      fill(list, studentsTable(option.preview));
    };
    return h(
      "label.choice",
      h("input", { type: "radio", name: "marks", value: option.marks, checked: option === chosen, onchange }),
      h(
        "span",
        h("b", choiceTitles()[option.marks]),
        h("span.counts", countsText(option.preview)),
        h(
          "small",
          choiceHints()[option.marks],
          guessed.length > 0 && [" ", t("Taken for a new name: {pairs}.", { pairs: guessed.join(", ") })],
        ),
      ),
    );
  }

  const questions = exam.questions
    .filter(({ number }) => finalised.includes(number))
    .map(({ name }) => name)
    .join(", ");
  const body = [
    isAgain && h("p.notice", t("Marks have changed meanwhile, so here is the list again.")),
    h(".remarking", options.length > 1 ? options.map(radio) : h("p.counts", countsText(chosen.preview))),
    list,
    endsAudit &&
      h(
        "p.notice",
        t(
          "The audit is set aside, and a new one is needed. Answers on which it differed from the automatic mark come back to a person.",
        ),
      ),
    finalised.length > 0 && [
      h(
        "p.notice",
        t(
          "Saving reopens {questions}, which had been finalised. Your name and the reason will stand in the history and the report.",
          { questions },
        ),
      ),
      field(t("Reason"), reason),
    ],
  ];
  if (!(await agrees(t("This affects marks that have been given"), body, t("Save"), { unasked: true }))) return null;
  return { ...chosen, reopening: finalised.length ? reason.value.trim() || t("The rubric was corrected") : "" };
}

/**
 * What has just been done, and where to go from there.
 * @param {Exam} exam
 * @param {Remarking} preview
 */
export function remarkedNotice(exam, preview) {
  if (!exam.started || !COUNTS.some((count) => preview[count])) return null;
  /** @param {Remarked} remarked */
  const numberOf = ({ question }) => exam.questions.find(({ name }) => name === question)?.number ?? 0;
  const reopened = preview.students.find(({ outcome }) => outcome === "reopened");
  const appeals = preview.students.filter(({ outcome }) => outcome === "appeal");
  return h(
    ".notice.good.remarked",
    { role: "status" },
    h("p", t("Saved: {counts}. Export again any files that you have exported.", { counts: countsText(preview) })),
    h(
      ".actions",
      reopened && h("a", { href: `#/exams/${exam.id}/mark/${numberOf(reopened)}` }, t("Mark those that came back")),
      appeals.map((student) =>
        studentLink(exam, numberOf(student), { ...student, number: student.copy, appealed: true }),
      ),
      h("a", { href: `#/exams/${exam.id}/history` }, t("Undo it in History")),
    ),
  );
}
