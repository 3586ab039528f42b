// Everything about a reading but the columns' roles.

import { field, h, select } from "../dom.js";
import { t } from "../language.js";

const ENCODINGS = {
  "utf-8": "UTF-8", cp932: "Shift_JIS", "euc-jp": "EUC-JP", "iso-2022-jp": "ISO-2022-JP", "utf-16": "UTF-16", "utf-16-le": "UTF-16 LE",
  "utf-16-be": "UTF-16 BE", cp1252: "Windows-1252", "mac-roman": "Mac Roman", gb18030: "GB 18030", big5: "Big5", cp949: "EUC-KR",
};
const DELIMITERS = ["comma", "tab", "semicolon", "bar", " "];

/** `choices` are pairs of a label and the options that it sets, after the first, which leaves them to the guess. */
function chooser(key, view, read, choices, guess = t("read.guess")) {
  const unset = Object.fromEntries(Object.keys(choices[0][1]).map((name) => [name, null]));
  const all = [[guess, unset], ...choices];
  const isSet = ([, options]) => Object.entries(options).every(([name, value]) => view.reading[name] === value);
  // The command line may have chosen something that is not listed.
  if (!all.some(isSet)) all.push([String(view.reading[key]), {}]);
  const onchange = (index) => read({ ...(key === "worksheet" && { header_row: null }), ...all[index][1] });
  const control = select(all.map(([label], index) => [index, label]), all.findIndex(isSet), onchange, { "data-key": key });
  return field(t(`read.${key}`), control);
}

function gradePoints({ grades }, read) {
  function onchange() {
    const given = grades.map(([grade], index) => [grade, inputs[index].value]).filter(([, points]) => points !== "");
    read({ grades: given.map((pair) => pair.join("=")).join(",") || null });
  }
  const inputs = grades.map(([grade, points]) =>
    h("input.short", { type: "number", step: "any", value: points ?? "", onchange, "data-key": `grade ${grade}` }));
  return h("fieldset.grades", h("legend.label", t("read.grades")),
    grades.map(([grade], index) => h("label.pair", h("b", grade), inputs[index], t("points"))));
}

/** The controls that bear on this file, by the option that each sets. `read` takes the options that change. */
export function optionControls(view, read) {
  const choose = (key, ...rest) => chooser(key, view, read, ...rest);
  const together = view.form === "workbook" ? ["classes", "questions"] : [];
  const texts = view.columns.filter(({ role }) => role === "text").length;
  return {
    worksheet: view.worksheets.length > 1 && choose("worksheet", [
      ...view.worksheets.map((name) => [name, { worksheet: name, worksheets_are: null }]),
      ...together.map((kind) => [t(`read.${kind}`), { worksheet: null, worksheets_are: kind }]),
    ]),
    header_row: view.leading_rows.length > 0 && choose("header_row", [
      [t("read.noHeader"), { header_row: 0 }],
      ...view.leading_rows.map(([n, cells]) => [t("read.row", { n, cells }), { header_row: n }]),
    ], view.reading.header_row === null && view.header_row ? t("read.guessedRow", { n: view.header_row }) : undefined),
    encoding: ["delimited", "json"].includes(view.form) &&
      choose("encoding", Object.entries(ENCODINGS).map(([encoding, label]) => [label, { encoding }])),
    delimiter: view.form === "delimited" &&
      choose("delimiter", DELIMITERS.map((delimiter) => [t(`read.${delimiter.trim() || "space"}`), { delimiter }])),
    blanks: (texts > 1 || view.reading.blanks) &&
      choose("blanks", ["answers", "absent"].map((blanks) => [t(`read.${blanks}`), { blanks }])),
    repeats: view.reading.repeats && choose("repeats", ["last", "first", "all"].map((repeats) => [t(`read.${repeats}`), { repeats }]), t("read.ask")),
    zeros: view.reading.zeros && choose("zeros", ["marks", "unmarked"].map((zeros) => [t(`read.${zeros}`), { zeros }]), t("read.ask")),
    accept_scores: view.reading.accept_scores && h("label.choice",
      h("input", { type: "checkbox", checked: true, onchange: () => read({ accept_scores: false }) }), t("read.accept_scores")),
    keep_apart: view.reading.keep_apart && h("label.choice",
      h("input", { type: "checkbox", checked: true, onchange: () => read({ keep_apart: false }) }), t("read.keep_apart")),
    grades: view.grades.length > 0 && gradePoints(view, read),
  };
}
