// Where a sheet comes from: files that are dropped or chosen, or cells that are pasted.

import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { t } from "../language.js";
import { SCAN_TYPES } from "../paper/scans.js";

const LARGEST_ROSTER = 4e6;
// A cell may hold line breaks or tabs. Quotation marks with both between them are two students', in different rows.
const CELL = /(?:"((?:[^"\t]|"")*|(?:[^"\r\n]|"")*)"|([^\t\r\n]*))(\t|\r\n|\r|\n|$)/y;

/**
 * Spreadsheets quote a copied cell that has a line break or a tab. Other quotation marks are the student's.
 * @param {string} text
 */
export function copiedRows(text) {
  /** @type {string[][]} */
  const rows = [[]];
  for (CELL.lastIndex = 0; CELL.lastIndex < text.length; ) {
    const [, quoted, plain, end] = /** @type {RegExpExecArray} */ (CELL.exec(text));
    rows.at(-1)?.push(plain ?? (/[\t\r\n]|""/.test(quoted) ? quoted.replaceAll('""', '"') : `"${quoted}"`));
    if (end !== "\t") rows.push([]);
  }
  return rows.filter((cells) => cells.length);
}

/** @param {string[][]} rows */
function asFile(rows) {
  const width = rows.reduce((most, cells) => Math.max(most, cells.length), 0);
  /** @param {string[]} cells */
  const line = (cells) =>
    Array.from({ length: width }, (_, index) => `"${(cells[index] ?? "").replaceAll('"', '""')}"`).join(",");
  return new File(["\ufeff", rows.map(line).join("\r\n")], `${t("Pasted answers")}.csv`);
}

/**
 * Names the file to the server. A rubric would be taken for a sheet of one column, so it is turned away here.
 * @param {File} file
 */
export function sheetQuery({ name }) {
  if (/\.ya?ml$/i.test(name)) throw new Error(t("{name} is a rubric. Load it on the Rubric page.", { name }));
  return new URLSearchParams({ file: name });
}

/**
 * Tell what a file holds: "answers", a "rubric" such as a table of right answers, or a "roster".
 * @param {File} file
 */
export async function kindOf(file) {
  if (file.size > LARGEST_ROSTER) return "answers";
  /** @type {{kind: string}} */
  const { kind } = await api("POST", `/file-kind?${new URLSearchParams({ file: file.name })}`, file);
  return kind;
}

/**
 * Until `signal` ends it, a paste anywhere but in another field counts too. `others` gives further buttons.
 * @param {{onfiles: (files: File[]) => Promise<unknown>, signal: AbortSignal, several?: boolean, words?: string[],
 *   others?: (busy: (work: Promise<unknown>) => unknown) => Child}} options
 */
export function dropZone({ onfiles, signal, several = false, words = [], others = () => null }) {
  /** @param {Promise<unknown>} work */
  async function busy(work) {
    zone.classList.add("busy");
    await work.finally(() => zone.classList.remove("busy"));
  }
  /** @param {File[]} files */
  function take(files) {
    fill(remark);
    if (files.length > 1 && !several) fill(remark, t("Give one file."));
    else if (files.length && !zone.classList.contains("busy")) busy(onfiles(files));
  }
  /** @param {string} text */
  function takeCells(text) {
    const rows = copiedRows(text);
    if (rows.length > 1) take([asFile(rows)]);
    else fill(remark, t("That is only one row. Copy the headers and all the answers together."));
  }
  const input = h("input", {
    type: "file",
    accept: `.csv,.tsv,.txt,.xlsx,.xlsm,.json,.jsonl,.zip,.yaml,.yml${several ? `,${SCAN_TYPES}` : ""}`,
    multiple: several,
    hidden: true,
  });
  input.onchange = () => {
    take([...(input.files ?? [])]);
    input.value = "";
  };
  const box = h("textarea.paste", {
    placeholder: t("Or copy the cells in a spreadsheet, with their headers, and paste them here"),
    "aria-label": t("Or copy the cells in a spreadsheet, with their headers, and paste them here"),
    rows: 1,
  });
  const remark = h("p.remark.fault", { role: "alert" });
  const zone = h(
    ".drop",
    h("h2", words[0] ?? t("Drop a sheet of answers here")),
    h(
      "p.soft",
      words[1] ?? t("Excel, CSV or JSON, or the download from a form or an LMS as it is. No marks are needed."),
    ),
    h(".actions", h("button.primary", { onclick: () => input.click() }, t("Choose a file")), others(busy)),
    input,
    box,
    remark,
  );
  zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = ({ dataTransfer }) => {
    zone.classList.remove("over");
    take([...(dataTransfer?.files ?? [])]);
  };
  addEventListener(
    "paste",
    (event) => {
      if (event.target !== box && event.target instanceof Element && event.target.matches("input, textarea")) return;
      event.preventDefault();
      const files = [...(event.clipboardData?.files ?? [])];
      const text = event.clipboardData?.getData("text/plain") ?? "";
      // Excel adds a picture of the cells, and a file manager adds the name of the file.
      if (files.length && !(text && files[0].type.startsWith("image/"))) take(files);
      else takeCells(text);
    },
    { signal },
  );
  return zone;
}
