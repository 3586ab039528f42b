// How the sheet was read, and correcting it.

import { api } from "../api.js";
import { field, fill, h, select } from "../dom.js";
import { criterionName, said, t } from "../language.js";

const OPTION_OF_ROLE = {
  id: "id_columns", question: "question_column", text: "text_columns", score: "score_columns",
  evidence: "evidence_columns", second_score: "second_score_columns", carried: "ignore_columns",
};

/** Naming any column for a role replaces every guess of that role, so the others that have it are named too. */
function withRole(reading, columns, changed, role) {
  const isOther = (name) => ![changed.letter, changed.header].includes(name.split("=").pop());
  const next = { ...reading };
  for (const option of Object.values(OPTION_OF_ROLE)) {
    if (Array.isArray(next[option])) next[option] = next[option].filter(isOther);
    else if (next[option] && !isOther(next[option])) next[option] = null;
  }
  const option = OPTION_OF_ROLE[role];
  if (role === "question") return { ...next, [option]: changed.letter };
  const guessed = role === "carried" ? [] : columns.filter((own) => own.role === role).map((own) => own.letter);
  return { ...next, [option]: [...(next[option].length ? next[option] : guessed), changed.letter] };
}

/** While the sheet cannot be read, the only roles are those that have been chosen. */
function roleOf(column, { reading, preview }) {
  if (!preview.problem) return column.role === "result" ? "carried" : column.role;
  return Object.keys(OPTION_OF_ROLE).find((role) => [reading[OPTION_OF_ROLE[role]]].flat().includes(column.letter)) ?? "";
}

function table(exam, read) {
  const { columns, rows } = exam.preview;
  const roles = Object.keys(OPTION_OF_ROLE).map((role) => [role, t(`role.${role}`)]);
  const heads = columns.map((column) => {
    const role = roleOf(column, exam);
    const choose = (chosen) => read(withRole(exam.reading, columns, column, chosen));
    const options = role ? roles : [["", t("role.guess")], ...roles];
    return h("th", { class: `role-${role}` },
      select(options, role, choose, { "aria-label": column.header || column.letter }),
      h("div", h("small", column.letter), " ", column.header),
      column.criterion && h("small", t("sheet.criterion", { name: criterionName(column.criterion) })));
  });
  const cells = (row) => (columns.length ? columns : row).map((column, index) =>
    h("td", { class: `role-${columns.length ? roleOf(column, exam) : "text"}` }, row[index] ?? ""));
  return h(".card.scroll", h("table.sheet", h("thead", h("tr", heads)), h("tbody", rows.map((row) => h("tr", cells(row))))));
}

function moreOptions({ reading, preview }, read) {
  const input = (option, properties = {}) => {
    const onchange = ({ target: { value, type } }) =>
      read({ ...reading, [option]: value === "" ? null : type === "number" ? Number(value) : value });
    const control = h("input", { placeholder: t("role.guess"), ...properties, value: reading[option] ?? "", onchange });
    return field(t(`read.${option}`), control);
  };
  const isUsed = ["header_row", "worksheet", "encoding", "delimiter", "grades"].some((option) => reading[option] !== null);
  return h("details", { open: isUsed || Boolean(preview.problem) }, h("summary", t("read.more")),
    h(".fields", input("header_row", { type: "number", min: 0 }), input("worksheet"), input("encoding"),
      input("delimiter"), input("grades", { placeholder: "×=0,△=1,○=2" })),
    h("button", { onclick: () => read({}) }, t("read.reset")));
}

export function sheetPage({ root, exam }) {
  const read = async (reading) => draw(await api("PATCH", `/exams/${exam.id}`, { reading }));
  function draw(current) {
    const { preview } = current;
    const figure = (label, value) => h(".figure", t(label), h("b", value.toLocaleString("en")));
    fill(root, h(".wide",
      h("h1", t("sheet.title")),
      h("p.soft", t("sheet.lead")),
      preview.problem
        ? h(".notice.bad", { role: "alert" }, h("p", said(preview.problem)), h("p", t("sheet.mend")))
        : h(".figures", figure("sheet.answers", preview.answers), figure("sheet.questions", preview.questions.length),
          figure("sheet.marked", preview.marked)),
      table(current, read),
      preview.description && h("p", h("small", said(preview.description))),
      moreOptions(current, read),
      h(".actions.end", h("button.primary",
        { disabled: Boolean(preview.problem), onclick: () => (location.hash = `#/exams/${exam.id}/rubric`) }, t("sheet.next")))));
  }
  draw(exam);
}
