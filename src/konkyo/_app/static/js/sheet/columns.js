// The sheet's first rows, under each column's role.

import { h, select } from "../dom.js";
import { criterionName, t } from "../language.js";

const ROLES = ["student", "name", "question", "text", "score", "evidence", "second_score", "comment", "id", "carried", "guess"];

function roleChooser(column, change) {
  const isOffered = (role) => role === column.role || (role === "comment" ? column.may_be_comment : role !== "guess");
  return select(ROLES.filter(isOffered).map((role) => [role, t(`role.${role}`)]), column.role, (role) => change({ role }),
    { "aria-label": column.header || column.letter, "data-key": `role ${column.letter}` });
}

/** Which question a column of scores marks, or which criterion a column of evidence or second scores goes with. */
function ownerChooser(column, columns, change) {
  const questions = columns.filter(({ role }) => role === "text").map(({ question }) => question);
  const owners = column.role === "score"
    ? questions.map((question) => ({ question }))
    : columns.filter(({ role }) => role === "score").map(({ question, criterion }) => ({ question, criterion }));
  if (owners.length < 2) return null;
  const label = ({ question, criterion }) => [questions.length > 1 && question, criterion && criterionName(criterion)].filter(Boolean).join(" · ");
  const present = owners.findIndex(({ question, criterion = column.criterion }) => question === column.question && criterion === column.criterion);
  return select(owners.map((owner, index) => [index, t("sheet.owner", { name: label(owner) })]), present,
    (index) => change({ role: column.role, ...owners[index] }),
    { class: "owner", "aria-label": t("sheet.ownerOf", column), "data-key": `owner ${column.letter}` });
}

function questionName(column, change) {
  const onchange = ({ target }) => (target.value.trim() ? change({ role: "text", question: target.value }) : (target.value = column.question));
  return h("label.question-name", h("small", t("sheet.questionName")),
    h("input", { value: column.question, maxLength: 1000, onchange, "data-key": `name ${column.letter}` }));
}

/** `setUse` takes the column's place and header, and its new role. */
export function columnTable({ columns, rows }, setUse) {
  const heads = columns.map((column, index) => {
    const change = (use) => setUse({ index, header: column.header, ...use });
    return h("th", { class: `role-${column.role}` },
      roleChooser(column, change),
      h("div", { title: column.header }, h("small", column.letter), " ", column.header),
      column.role === "text" && column.question && questionName(column, change),
      column.criterion && ownerChooser(column, columns, change),
      column.role === "score" && column.criterion && column.criterion !== "score" && h("div", h("small", t("sheet.criterion", column))));
  });
  const cells = (row) => columns.map(({ role }, index) => h("td", { class: `role-${role}` }, row[index] ?? ""));
  return h("table.sheet", h("thead", h("tr", heads)), h("tbody", rows.map((row) => h("tr", cells(row)))));
}
