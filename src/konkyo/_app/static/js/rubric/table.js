// The teacher's table of right answers, shown as it was understood. It waits in this tab until it is accepted.

import { api } from "../api.js";
import { fill, h, once, select, toast } from "../dom.js";
import { said, t } from "../language.js";
import { guideView } from "./claims.js";
import { refill } from "./fields.js";

const WAITING = "key table";
const PAUSE = 250;

/**
 * @typedef {{name: string, prompt: string, answer: string, points: string, aspect: string, kind: string, note: string,
 *   doubts: {text: string}[], ignored: string[], skipped: boolean}} TableRow
 * @typedef {{rows: TableRow[], total: number | null, notes: string[]}} Table
 * @typedef {{table: Table, remarks: Reason[], file: string, exam?: string}} Waiting
 * @typedef {{kind: string, marking: Reason, guide: GuideLine[], unread: string[], remarks: Reason[], fault: Reason | null,
 *   question: string | null, replaces: Reason | null}} RowCheck
 * @typedef {{rows: RowCheck[], remarks: Reason[], points: number, kinds: Reason[], spare_questions: string[],
 *   rubric: string}} TableCheck
 */

/** @param {Waiting | null} waiting */
const keep = (waiting) => sessionStorage.setItem(WAITING, JSON.stringify(waiting));

/** @returns {Waiting | null} */
const kept = () => JSON.parse(sessionStorage.getItem(WAITING) ?? "null");

/** Whether a table waits for an exam to be made. */
export const hasKeyTable = () => Boolean(kept() && !kept()?.exam);

export const dropKeyTable = () => keep(null);

/**
 * The table that waits for this exam. One that waits for any becomes this exam's, unless marking has started.
 * @param {Exam} exam
 */
export function waitingTable(exam, isMeant = !exam.started) {
  const waiting = kept();
  if (waiting && !waiting.exam && isMeant) keep(Object.assign(waiting, { exam: exam.id }));
  return waiting?.exam === exam.id ? waiting : null;
}

/**
 * Keeps a table of right answers, and resolves to a sentence about it; or to null for any other file.
 * A file that is `meant` as a table needs no headers, and is refused if it is none.
 * @param {File} file
 * @param {{exam?: string, meant?: boolean}} options
 */
export async function takeKeyTable(file, { exam, meant = false } = {}) {
  if (!meant && !/\.(xlsx|xlsm|csv|tsv|txt)$/i.test(file.name)) return null;
  const query = new URLSearchParams({ file: file.name, meant: String(meant) });
  /** @type {{table: Table | null, remarks: Reason[]}} */
  const { table, remarks } = await api("POST", `/key-tables?${query}`, file);
  if (!table) return null;
  keep({ table, remarks, file: file.name, exam });
  return t("{file} is a table of right answers for {n} {n:question|questions}.", {
    file: file.name,
    n: table.rows.length,
  });
}

/**
 * One question's line. Its fields stay in place while the words beside them follow what is typed.
 * @param {TableRow} row
 * @param {Reason[]} kinds
 * @param {(pause?: number) => void} changed
 */
function rowEditor(row, kinds, changed) {
  const written = row.name;
  /** @param {string} label */
  const named = (label) => ({ "aria-label": `${written} ${label}` });
  /** @param {"aspect" | "kind" | "name"} key @returns {(value: string) => void} */
  const choose = (key) => (value) => {
    row[key] = value;
    changed(0);
  };
  /** @param {string} tag @param {"points" | "answer" | "note"} key @param {string} label */
  function text(tag, key, label) {
    /** @param {{target: unknown}} event */
    function oninput({ target }) {
      row[key] = /** @type {HTMLInputElement} */ (target).value;
      // What the file left open about this cell is now the teacher's own word.
      if (key !== "note") row.doubts = [];
      changed();
    }
    return h(tag, { ...named(label), class: key, value: row[key], rows: 1, oninput });
  }
  const aspects = [
    ["", ""],
    ["knowledge", t("Knowledge §short")],
    ["thinking", t("Thinking §short")],
    ["attitude", t("Attitude §short")],
  ];
  const options = kinds.map((kind) => [kind.code, said(kind)]);
  const kind = select(options, "", choose("kind"), named(t("Kind §table")));
  const [match, meaning] = [h("span.match"), h("td.meaning")];
  const element = h(
    "tr",
    h("th", { scope: "row", title: row.prompt }, row.name, match),
    h("td", text("input", "points", t("Points §table"))),
    h("td", select(aspects, row.aspect, choose("aspect"), named(t("Aspect §table")))),
    h("td", kind),
    h("td", text("textarea", "answer", t("Right answer §table"))),
    h("td", text("textarea", "note", t("Note §table"))),
    meaning,
  );

  /** @param {string} label @param {() => unknown} change */
  function button(label, change) {
    const onclick = () => {
      change();
      changed(0);
    };
    return h("button.quiet", { onclick }, label);
  }

  /** @param {RowCheck} check */
  const words = (check) => [
    check.fault ? h("p.remark.fault", said(check.fault)) : h("p", said(check.marking)),
    guideView(check.guide),
    check.unread.map((note) =>
      h(
        "p.unread",
        h("mark", note),
        button(t("It changes no mark"), () => row.ignored.push(note)),
      ),
    ),
    row.ignored.length > 0 &&
      h(
        "p.remark",
        t("Not used: {notes}", { notes: row.ignored.join(" / ") }),
        button(t("Use it again §note"), () => (row.ignored = [])),
      ),
    check.remarks.map((remark) => h("p.remark", said(remark))),
    check.replaces &&
      h(
        "p.remark.warning",
        t("Until now: {marking}", { marking: said(check.replaces) }),
        button(row.skipped ? t("Use this row") : t("Keep that"), () => (row.skipped = !row.skipped)),
      ),
  ];

  /** @param {RowCheck} check @param {string[]} spare */
  function show(check, spare) {
    kind.value = check.kind;
    element.classList.toggle("doubtful", check.unread.length > 0 || !check.question || Boolean(check.fault));
    element.classList.toggle("skipped", row.skipped);
    refill(meaning, [check, row.ignored, row.skipped], () => words(check));
    const isChosen = match.querySelector("select") !== null;
    refill(match, [check.question, spare], () => {
      if (check.question && !isChosen) return check.question !== written && h("small", `= ${check.question}`);
      const names = [check.question ?? [], spare].flat().map((name) => [name, name]);
      const none = [written, t("Not in the sheet")];
      return select([none, ...names], check.question ?? written, choose("name"), named(t("Question in the sheet")));
    });
  }
  return { element, show };
}

/**
 * Draws the table. `accept` is given the rubric as a file, and whether to start marking with it.
 * @param {Pick<PageContext, "root" | "exam" | "signal">} context
 * @param {Waiting} waiting
 * @param {{accept: (rubric: File, start: boolean) => Promise<unknown>, cancel: () => unknown}} actions
 */
export async function showTable({ root, exam, signal }, waiting, { accept, cancel }) {
  const { table } = waiting;
  const [notices, count] = [h(".stack", { role: "status" }), h("span.first")];
  /** @returns {Promise<TableCheck>} */
  const ask = () => api("POST", `/exams/${exam.id}/rubric-form/table`, table);
  const first = await ask();
  const rows = table.rows.map((row) => rowEditor(row, first.kinds, changed));
  let [timer, edits] = [0, 0];

  /** @param {TableCheck} check */
  function show(check) {
    for (const [index, row] of rows.entries()) row.show(check.rows[index], check.spare_questions);
    const n = check.rows.filter(({ unread }) => unread.length).length;
    const unread = t(
      "{n} {n:question has|questions have} something highlighted that was not understood. Reword it, or leave it: you will then mark the answers that it may affect.",
      { n },
    );
    const warnings = [...[...check.remarks, ...waiting.remarks].map(said), ...(n ? [unread] : [])];
    refill(notices, warnings, () => warnings.map((warning) => h("p.notice", warning)));
    fill(count, t("{count} questions, {points} points.", { count: rows.length, points: check.points }));
  }

  function changed(pause = PAUSE) {
    const sent = ++edits;
    keep(waiting);
    clearTimeout(timer);
    timer = setTimeout(async () => {
      const check = signal.aborted ? null : await ask();
      if (check && sent === edits) show(check);
    }, pause);
  }

  /** @param {boolean} start */
  async function save(start) {
    const check = await ask();
    show(check);
    const faulty = check.rows.findIndex(({ fault }, index) => fault && !table.rows[index].skipped);
    if (faulty < 0) return accept(new File([check.rubric], "table.json"), start);
    rows[faulty].element.scrollIntoView({ block: "center" });
    toast(t("Something in the rubric needs mending"));
  }

  /** @param {{target: HTMLTextAreaElement}} event */
  function setNotes({ target }) {
    table.notes = target.value.split("\n").filter((line) => line.trim());
    changed();
  }

  const mayStart = !exam.started && exam.preview.answers > 0 && !exam.preview.doubt;
  const primary = h(
    "button.primary",
    { onclick: once(() => save(mayStart)) },
    mayStart ? t("Accept and start marking") : t("Accept §table"),
  );
  const headers = [
    t("Question §table"),
    t("Points §table"),
    t("Aspect §table"),
    t("Kind §table"),
    t("Right answer §table"),
    t("Note §table"),
    t("How it is marked §table"),
  ];
  show(first);
  fill(
    root,
    h(
      ".wide",
      h(".title", h("h1", t("Check the table of right answers")), h("span.soft", waiting.file)),
      h("p.soft", t("The last column says how each question will be marked. Correct any cell, and it follows.")),
      notices,
      h(
        ".card.key-table",
        h(
          "table",
          h(
            "thead",
            h(
              "tr",
              headers.map((header) => h("th", { scope: "col" }, header)),
            ),
          ),
          h(
            "tbody",
            rows.map(({ element }) => element),
          ),
        ),
      ),
      table.notes.length > 0 &&
        h(
          "label.field",
          h("span.label", t("Notes on the whole test")),
          h("textarea", { value: table.notes.join("\n"), oninput: setNotes }),
        ),
      h(
        ".actions.end.sticky",
        count,
        h("button", { onclick: cancel }, t("Do not use this table")),
        mayStart && h("button", { onclick: once(() => save(false)) }, t("Accept, and edit further")),
        primary,
      ),
    ),
  );
  // The page may not be in the document yet.
  setTimeout(() => primary.focus({ preventScroll: true }));
}
