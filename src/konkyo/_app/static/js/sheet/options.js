// Everything about a reading but the columns' roles.

import { field, h, select } from "../dom.js";
import { t } from "../language.js";

const ENCODINGS = {
  "utf-8": "UTF-8",
  cp932: "Shift_JIS",
  "euc-jp": "EUC-JP",
  "iso-2022-jp": "ISO-2022-JP",
  "utf-16": "UTF-16",
  "utf-16-le": "UTF-16 LE",
  "utf-16-be": "UTF-16 BE",
  cp1252: "Windows-1252",
  "mac-roman": "Mac Roman",
  gb18030: "GB 18030",
  big5: "Big5",
  cp949: "EUC-KR",
};
const DELIMITERS = ["comma", "tab", "semicolon", "bar", " "];

/** @type {Wording} */
const optionNames = () => ({
  worksheet: t("Worksheet or file"),
  header_row: t("Row of headers"),
  encoding: t("Encoding"),
  delimiter: t("Separator"),
  blanks: t("An empty answer with no mark"),
  repeats: t("A student who answered more than once"),
  zeros: t("The export's zeros"),
});

/** @type {Wording} */
const choiceNames = () => ({
  classes: t("All, a class each"),
  questions: t("All, a question each"),
  comma: t("Comma"),
  tab: t("Tab"),
  semicolon: t("Semicolon"),
  bar: t("Bar"),
  space: t("Space"),
  answers: t("Is a blank answer"),
  unasked: t("Was not asked or chosen"),
  last: t("Mark the last row"),
  first: t("Mark the first row"),
  all: t("Mark every row"),
  marks: t("Are marks"),
  unmarked: t("Are not marked yet"),
});

/**
 * @typedef {[label: string, options: ReadOptions]} Choice
 * @typedef {(options: ReadOptions) => unknown} Read
 */

/**
 * `choices` are pairs of a label and the options that it sets, after the first, which leaves them to the guess.
 * @param {string} key
 * @param {SheetView} view
 * @param {Read} read
 * @param {Choice[]} choices
 */
function chooser(key, view, read, choices, guess = t("Guess")) {
  const unset = Object.fromEntries(Object.keys(choices[0][1]).map((name) => [name, null]));
  /** @type {Choice[]} */
  const all = [[guess, unset], ...choices];
  /** @param {Choice} choice */
  const isSet = ([, options]) => Object.entries(options).every(([name, value]) => view.reading[name] === value);
  // The command line may have chosen something that is not listed.
  if (!all.some(isSet)) all.push([String(view.reading[key]), {}]);
  /** @param {string} index */
  const onchange = (index) => read({ ...(key === "worksheet" && { header_row: null }), ...all[Number(index)][1] });
  const control = select(
    all.map(([label], index) => [index, label]),
    all.findIndex(isSet),
    onchange,
    { "data-key": key },
  );
  return field(optionNames()[key], control);
}

/** @param {SheetView} view @param {Read} read */
function gradePoints({ grades }, read) {
  function onchange() {
    const given = grades.map(([grade], index) => [grade, inputs[index].value]).filter(([, points]) => points !== "");
    read({ grades: given.map((pair) => pair.join("=")).join(",") || null });
  }
  const inputs = grades.map(([grade, points]) =>
    h("input.short", { type: "number", step: "any", value: points ?? "", onchange, "data-key": `grade ${grade}` }),
  );
  return h(
    "fieldset.grades",
    h("legend.label", t("What each grade is worth")),
    grades.map(([grade], index) => h("label.pair", h("b", grade), inputs[index], t("points"))),
  );
}

/**
 * The controls that bear on this file, by the option that each sets. `read` takes the options that change.
 * @param {SheetView} view
 * @param {Read} read
 */
export function optionControls(view, read) {
  /** @param {string} key @param {Choice[]} choices @param {string} [guess] */
  const choose = (key, choices, guess) => chooser(key, view, read, choices, guess);
  const together = view.form === "workbook" ? ["classes", "questions"] : [];
  const texts = view.columns.filter(({ role }) => role === "text").length;
  return {
    worksheet:
      view.worksheets.length > 1 &&
      choose("worksheet", [
        ...view.worksheets.map((name) => /** @type {Choice} */ ([name, { worksheet: name, worksheets_are: null }])),
        ...together.map(
          (kind) => /** @type {Choice} */ ([choiceNames()[kind], { worksheet: null, worksheets_are: kind }]),
        ),
      ]),
    header_row:
      view.leading_rows.length > 0 &&
      choose(
        "header_row",
        [
          [t("There is none"), { header_row: 0 }],
          ...view.leading_rows.map(
            ([n, cells]) => /** @type {Choice} */ ([t("Row {n}: {cells}", { n, cells }), { header_row: n }]),
          ),
        ],
        view.reading.header_row === null && view.header_row ? t("Guess (row {n})", { n: view.header_row }) : undefined,
      ),
    encoding:
      ["delimited", "json"].includes(view.form) &&
      choose(
        "encoding",
        Object.entries(ENCODINGS).map(([encoding, label]) => [label, { encoding }]),
      ),
    delimiter:
      view.form === "delimited" &&
      choose(
        "delimiter",
        DELIMITERS.map((delimiter) => [choiceNames()[delimiter.trim() || "space"], { delimiter }]),
      ),
    blanks:
      (texts > 1 || view.reading.blanks) &&
      choose(
        "blanks",
        ["answers", "unasked"].map((blanks) => [choiceNames()[blanks], { blanks }]),
      ),
    repeats:
      view.reading.repeats &&
      choose(
        "repeats",
        ["last", "first", "all"].map((repeats) => [choiceNames()[repeats], { repeats }]),
        t("Ask again"),
      ),
    zeros:
      view.reading.zeros &&
      choose(
        "zeros",
        ["marks", "unmarked"].map((zeros) => [choiceNames()[zeros], { zeros }]),
        t("Ask again"),
      ),
    accept_scores:
      view.reading.accept_scores &&
      h(
        "label.choice",
        h("input", { type: "checkbox", checked: true, onchange: () => read({ accept_scores: false }) }),
        t("Scores far beyond the others are meant"),
      ),
    keep_apart:
      view.reading.keep_apart &&
      h(
        "label.choice",
        h("input", { type: "checkbox", checked: true, onchange: () => read({ keep_apart: false }) }),
        t("Leave answers unjoined where it is unclear whose they are"),
      ),
    grades: view.grades.length > 0 && gradePoints(view, read),
  };
}
