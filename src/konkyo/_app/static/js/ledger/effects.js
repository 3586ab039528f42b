// Students' scores before and after a change, in the forms that several pages show.

import { h } from "../dom.js";
import { criterionName, t } from "../language.js";
import { answerInBrief } from "../marking/handwriting.js";

/** @type {Wording} */
export const actionNames = () => ({
  sheet: t("Marks from the sheet"),
  mark: t("Marked"),
  appeal: t("Changed for one student"),
  undo: t("Undo §kind"),
  redo: t("Redo §kind"),
  automatic: t("Automatic marks"),
  accept: t("A newer model's marks taken"),
  withdraw: t("Automatic marks withdrawn"),
  rubric: t("Rubric changed"),
  reading: t("Reading corrected"),
  second: t("Second look"),
  slipping: t("Agreed answers in the queue switched on or off"),
  unmark: t("A marker's marks withdrawn"),
  settings: t("Settings changed"),
  audit: t("Audit begun"),
  dispute: t("The auditor differs: left to a second person"),
  finalise: t("Finalised"),
  reopen: t("Reopened"),
  added: t("Answers added"),
  removed: t("Answers taken away"),
  moved: t("Said whose the answers are"),
  absent: t("Marked as absent"),
  present: t("Absence taken back"),
  estimate: t("Estimated mark changed"),
  roster: t("Roster given"),
});

/** @param {Student} student */
export const studentName = ({ id, name }) => `${id} ${name}`.trim();

/** @param {Scores} scores */
export const scoresText = (scores) =>
  Object.entries(scores)
    .map(([name, score]) => `${criterionName(name)} ${score}`)
    .join(" · ") || t("no mark");

/**
 * `total` counts them all, where `students` are only the first. `note` gives what to add to a student's new scores.
 * @template {Effect} Affected
 * @param {Affected[]} students
 * @param {{backwards?: boolean, total?: number, note?: (student: Affected) => Child}} options
 */
export function effectsTable(students, { backwards = false, total = 0, note = () => null } = {}) {
  if (!students.length) return h("p.soft", t("No student's score changes."));
  /** @param {Affected} student */
  const row = (student) =>
    h(
      "tr",
      h(
        "td",
        h("b", studentName(student)),
        student.question && h("small", ` ${student.question}`),
        answerInBrief(student),
      ),
      (backwards ? [student.after, student.before] : [student.before, student.after]).map((scores, isNew) =>
        h("td", scoresText(scores), isNew ? note(student) : null),
      ),
    );
  return h(
    ".effects",
    { tabIndex: 0 },
    h(
      "table",
      h(
        "thead",
        h(
          "tr",
          [t("Student"), t("Before"), t("After")].map((title) => h("th", title)),
        ),
      ),
      h("tbody", students.map(row)),
    ),
    total > students.length && h("p.soft", t("and {n} more", { n: total - students.length })),
  );
}

export const reasonInput = () => h("input", { name: "reason", maxLength: 2000, autocomplete: "off" });
