// Students' scores before and after a change, in the forms that several pages show.

import { h } from "../dom.js";
import { criterionName, t } from "../language.js";

export const studentName = ({ id, name }) => `${id} ${name}`.trim();

export const scoresText = (scores) =>
  Object.entries(scores).map(([name, score]) => `${criterionName(name)} ${score}`).join(" · ") || t("noMark");

/** `total` counts them all, where `students` are only the first. `note` gives what to add to a student's new scores. */
export function effectsTable(students, { backwards = false, total = 0, note = () => null } = {}) {
  if (!students.length) return h("p.soft", t("history.nobody"));
  const row = ({ before, after, ...student }) => h("tr",
    h("td", h("b", studentName(student)), student.question && h("small", ` ${student.question}`),
      h("small.text.clipped", student.text.trim() || t("blank"))),
    (backwards ? [after, before] : [before, after]).map((scores, isNew) => h("td", scoresText(scores), isNew ? note(student) : null)));
  return h(".effects", { tabIndex: 0 },
    h("table", h("thead", h("tr", ["student", "before", "after"].map((key) => h("th", t(key))))), h("tbody", students.map(row))),
    total > students.length && h("p.soft", t("andMore", { n: total - students.length })));
}

export const reasonInput = () => h("input", { name: "reason", maxLength: 2000, autocomplete: "off" });
