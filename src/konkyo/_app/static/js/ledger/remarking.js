// Whom a new rubric affects, and the choice of what becomes of their marks.

import { api, marker } from "../api.js";
import { ask, field, fill, h } from "../dom.js";
import { criterionName, t } from "../language.js";
import { effectsTable, reasonInput } from "./effects.js";
import { studentLink } from "./student.js";

const CHOICES = ["remark", "reopen", "keep"];
const COUNTS = ["changed", "reopened", "removed", "appeals", "withdrawn"];
const MOST_SHOWN = 1000;

const countsText = (preview) =>
  COUNTS.filter((count) => preview[count]).map((count) => t(`remark.${count}`, { n: preview[count] })).join(" · ") || t("remark.none");

const pairsIn = ({ renamed }) => Object.values(renamed).flatMap(Object.entries).map((names) => names.map(criterionName).join(" → "));

function studentsTable({ students }) {
  const note = ({ outcome, totals }) => (totals ? h("span.badge.review", t("remark.row.totals", { before: totals[0], after: totals[1] }))
    : ["reopened", "appeal"].includes(outcome) && h("span.badge.review", t(`remark.row.${outcome}`)));
  return students.length > 0 && effectsTable(students.slice(0, MOST_SHOWN), { total: students.length, note });
}

/**
 * `previewOf` fetches what one choice would do. Resolves to the chosen {marks, preview}, with any finalised question
 * reopened for it, or to null. Choices that come to the same thing are offered once.
 */
export async function askRemarking(exam, previewOf, { isAgain }) {
  const all = await Promise.all(CHOICES.map(async (marks) => ({ marks, preview: await previewOf(marks) })));
  const outcomes = all.map(({ preview }) => JSON.stringify([preview.students, countsText(preview)]));
  const options = all.filter((_, index) => outcomes.indexOf(outcomes[index]) === index);
  let [chosen] = options;
  const { finalised, ends_audit: endsAudit } = chosen.preview;
  const [list, stated] = [h("div", studentsTable(chosen.preview)), pairsIn(chosen.preview)];
  const reason = Object.assign(reasonInput(), { value: t("remark.reason") });

  function radio(option) {
    const guessed = pairsIn(option.preview).filter((pair) => !stated.includes(pair));
    const onchange = () => fill(list, studentsTable((chosen = option).preview));
    return h("label.choice", h("input", { type: "radio", name: "marks", value: option.marks, checked: option === chosen, onchange }),
      h("span", h("b", t(`remark.${option.marks}`)), h("span.counts", countsText(option.preview)),
        h("small", t(`remark.${option.marks}Hint`), guessed.length > 0 && [" ", t("remark.renamed", { pairs: guessed.join(", ") })])));
  }

  const questions = exam.questions.filter(({ number }) => finalised.includes(number)).map(({ name }) => name).join(", ");
  const body = [
    isAgain && h("p.notice", t("remark.again")),
    h(".remarking", options.length > 1 ? options.map(radio) : h("p.counts", countsText(chosen.preview))),
    list,
    endsAudit && h("p.notice", t("remark.endsAudit")),
    finalised.length > 0 && [h("p.notice", t("remark.finalised", { questions })), field(t("reopen.reason"), reason)],
  ];
  if (!(await ask(t("remark.title"), body, [["", t("cancel")], ["yes", t("save"), "primary"]], { unasked: true }))) return null;
  for (const number of finalised) {
    await api("POST", `/exams/${exam.id}/questions/${number}/reopen`, { marker: marker(), reason: reason.value.trim() || t("remark.reason") });
  }
  return chosen;
}

/** What has just been done, and where to go from there. */
export function remarkedNotice(exam, preview) {
  if (!exam.started || !COUNTS.some((count) => preview[count])) return null;
  const numberOf = ({ question }) => exam.questions.find(({ name }) => name === question).number;
  const reopened = preview.students.find(({ outcome }) => outcome === "reopened");
  const appeals = preview.students.filter(({ outcome }) => outcome === "appeal");
  return h(".notice.good.remarked", { role: "status" },
    h("p", t("remark.done", { counts: countsText(preview) })),
    h(".actions",
      reopened && h("a", { href: `#/exams/${exam.id}/mark/${numberOf(reopened)}` }, t("remark.mark")),
      appeals.map((student) => studentLink(exam, numberOf(student), { ...student, number: student.copy, appealed: true })),
      h("a", { href: `#/exams/${exam.id}/history` }, t("remark.undo"))));
}
