// The ids and names that the marks will go to.

import { h } from "../dom.js";
import { t } from "../language.js";

function remarks({ in_doubt, repeated, missing }) {
  return [
    in_doubt && h("span.badge.review", t("students.inDoubt")),
    repeated && h("span.badge.review", t("students.repeated")),
    missing.length > 0 && h("span.badge", t("students.missing", { questions: missing.join(", ") })),
  ];
}

export function studentList({ students, student_count: n, columns }) {
  const repeats = students.filter(({ repeated }) => repeated);
  const labels = [...new Set(repeats.map(({ id, name }) => `${id} ${name}`.trim()))];
  const isNamed = columns.some(({ role }) => ["student", "name"].includes(role)) || !columns.length;
  return [
    h("h2", t("students.title")),
    h("p.soft", t(isNamed ? "students.lead" : "students.unnamed"), n > students.length && ` ${t("students.some", { n: students.length })}`),
    labels.length > 0 && h("p.notice", t("students.repeats", { who: labels.slice(0, 6).join(", ") + (labels.length > 6 ? ", …" : "") })),
    h("ul.roster", { tabIndex: 0, "data-key": "students", "aria-label": t("students.title") },
      students.map((student) => h("li", h("b", student.id), h("span", student.name), remarks(student)))),
  ];
}
