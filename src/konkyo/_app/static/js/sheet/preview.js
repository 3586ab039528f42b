// The sheet as it was read: its first rows under each column's role, and the students whom the marks will go to.

import { h, select } from "../dom.js";
import { criterionName, t } from "../language.js";

const ROLES = [
  "student",
  "name",
  "question",
  "text",
  "score",
  "evidence",
  "second_score",
  "comment",
  "id",
  "carried",
  "guess",
];

/** @type {Wording} */
const roleNames = () => ({
  student: t("Student's id"),
  name: t("Name §role"),
  question: t("Question"),
  text: t("Answer §role"),
  score: t("Score"),
  evidence: t("Evidence"),
  second_score: t("Second score"),
  comment: t("Comment"),
  id: t("Answer's number"),
  carried: t("Not used"),
  guess: t("Guess"),
});

/** @param {SheetColumn} column @param {(use: ColumnUse) => unknown} change */
function roleChooser(column, change) {
  /** @param {string} role */
  const isOffered = (role) => role === column.role || (role === "comment" ? column.may_be_comment : role !== "guess");
  return select(
    ROLES.filter(isOffered).map((role) => [role, roleNames()[role]]),
    column.role,
    (role) => change({ role }),
    { "aria-label": column.header || column.letter, "data-key": `role ${column.letter}` },
  );
}

/**
 * Which question a column of scores marks, or which criterion a column of evidence or second scores goes with.
 * @param {SheetColumn} column
 * @param {SheetColumn[]} columns
 * @param {(use: ColumnUse) => unknown} change
 */
function ownerChooser(column, columns, change) {
  const questions = columns.filter(({ role }) => role === "text").map(({ question }) => question);
  /** @type {{question: string, criterion?: string}[]} */
  const owners =
    column.role === "score"
      ? questions.map((question) => ({ question }))
      : columns.filter(({ role }) => role === "score").map(({ question, criterion }) => ({ question, criterion }));
  if (owners.length < 2) return null;
  /** @param {(typeof owners)[number]} owner */
  const label = ({ question, criterion }) =>
    [questions.length > 1 && question, criterion && criterionName(criterion)].filter(Boolean).join(" · ");
  const present = owners.findIndex(
    ({ question, criterion = column.criterion }) => question === column.question && criterion === column.criterion,
  );
  return select(
    owners.map((owner, index) => [index, t("For {name}", { name: label(owner) })]),
    present,
    (index) => change({ role: column.role, ...owners[Number(index)] }),
    { class: "owner", "aria-label": t("What column {letter} marks", column), "data-key": `owner ${column.letter}` },
  );
}

/** @param {SheetColumn} column @param {(use: ColumnUse) => unknown} change */
function questionName(column, change) {
  /** @param {{target: HTMLInputElement}} event */
  const onchange = ({ target }) => {
    if (target.value.trim()) change({ role: "text", question: target.value });
    else target.value = column.question;
  };
  return h(
    "label.question-name",
    h("small", t("Question's name")),
    h("input", { value: column.question, maxLength: 1000, onchange, "data-key": `name ${column.letter}` }),
  );
}

/**
 * `setUse` takes the column's place and header, and its new role.
 * @param {SheetView} view
 * @param {SetColumnUse} setUse
 */
export function columnTable({ columns, rows }, setUse) {
  const heads = columns.map((column, index) => {
    /** @param {ColumnUse} use */
    const change = (use) => setUse({ index, header: column.header, ...use });
    return h(
      "th",
      { class: `role-${column.role}` },
      roleChooser(column, change),
      h("div", { title: column.header }, h("small", column.letter), " ", column.header),
      column.role === "text" && column.question && questionName(column, change),
      column.criterion && ownerChooser(column, columns, change),
      column.role === "score" &&
        column.criterion &&
        column.criterion !== "score" &&
        h("div", h("small", t("criterion: {criterion}", column))),
    );
  });
  /** @param {string[]} row */
  const cells = (row) => columns.map(({ role }, index) => h("td", { class: `role-${role}` }, row[index] ?? ""));
  return h(
    "table.sheet",
    h("thead", h("tr", heads)),
    h(
      "tbody",
      rows.map((row) => h("tr", cells(row))),
    ),
  );
}

/** @param {SheetStudent} student */
function remarks({ in_doubt, repeated, missing }) {
  return [
    in_doubt && h("span.badge.review", t("Unclear")),
    repeated && h("span.badge.review", t("Repeated")),
    missing.length > 0 && h("span.badge", t("No answer to {questions}", { questions: missing.join(", ") })),
  ];
}

/** @param {SheetView} view */
export function studentList({ students, student_count: n, columns }) {
  const repeats = students.filter(({ repeated }) => repeated);
  const labels = [...new Set(repeats.map(({ id, name }) => `${id} ${name}`.trim()))];
  const isNamed = columns.some(({ role }) => ["student", "name"].includes(role)) || !columns.length;
  return [
    h("h2", t("Who gets the marks")),
    h(
      "p.soft",
      isNamed
        ? t(
            "The results will bear these ids and names. Several columns of ids are joined, the class before the number.",
          )
        : t("No column is the student's id or name, so the rows are numbered."),
      n > students.length && ` ${t("{n} are shown.", { n: students.length })}`,
    ),
    labels.length > 0 &&
      h(
        "p.notice",
        t(
          "These stand on more than one row: {who}. Each row is marked as a student of its own. If they are in different classes, make the class's column a “Student's id” too. If one was sent twice, remove a row and replace the file.",
          { who: labels.slice(0, 6).join(", ") + (labels.length > 6 ? ", …" : "") },
        ),
      ),
    h(
      "ul.roster",
      { tabIndex: 0, "data-key": "students", "aria-label": t("Who gets the marks") },
      students.map((student) => h("li", h("b", student.id), h("span", student.name), remarks(student))),
    ),
  ];
}
