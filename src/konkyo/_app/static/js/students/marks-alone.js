// Typing the marks of a question that has no text, such as a drawing, down the roster.

import { api, asRefusal, marker } from "../api.js";
import { agrees, fill, h, toast } from "../dom.js";
import { criterionName, t } from "../language.js";
import { fetchAhead, fetchCrops, isUnseen } from "../marking/crops.js";
import { drawing } from "../marking/handwriting.js";
import { isScoreKey } from "../marking/keys.js";
import { Machine } from "../marking/machine.js";
import { nextStep } from "../next-step.js";
import { chosenQuestion } from "../progress.js";
import { copiedRows } from "../sheet/upload.js";
import { fullName } from "./changes.js";

const CROPS_AHEAD = 8;

/** @typedef {[name: string, criterion: CriterionRubric][]} Columns */

/** @param {string} text */
const plain = (text) => text.normalize("NFKC").replace(/\s/g, "").replace("−", "-");

/**
 * Lay pasted lines against the roster. They have a line for each absent student too, unless their number shows otherwise.
 * The marks are the last cells of a line. Any cells before them must not name another student.
 * @param {string[][]} lines
 * @param {MarkRow[]} rows From the student pointed at.
 * @param {MarkRow[]} everyone
 * @param {Columns} columns
 */
function pastedMarks(lines, rows, everyone, columns) {
  const present = rows.filter(({ card }) => card);
  const hasGaps = lines.some((cells) => !/\d/.test(plain(cells.at(-1) ?? "")));
  const targets = lines.length === present.length && !hasGaps ? present : rows;
  const names = new Set(everyone.map(({ name }) => plain(name)).filter(Boolean));
  return lines.map((cells, index) => {
    const [row, typed] = [targets[index], cells.slice(-columns.length).map(plain)];
    const isEmpty = typed.every((cell) => !cell) || (!row?.card && typed.every((cell) => !/\d/.test(cell)));
    const isOnScale = columns.every(([, { scores }], at) => typed[at] && scores.includes(Number(typed[at])));
    const named = cells.map(plain).find((cell) => names.has(cell));
    let fault = "";
    if (!row) fault = isEmpty ? "" : t("There are more lines than students.");
    else if (named && named !== plain(row.name)) fault = t("This line is {name}'s.", { name: named });
    else if (!isEmpty && !row.card) fault = t("This student is absent.");
    else if (!isEmpty && !isOnScale) fault = t("That is not one of the scores.");
    const scores = Object.fromEntries(columns.map(([name], at) => [name, Number(typed[at])]));
    return { row, typed, fault, scores: isEmpty ? null : scores };
  });
}

/** @param {PageContext} context */
export async function marksAlonePage({ root, exam, question, signal, onLeaving }) {
  const progress = chosenQuestion(exam, question);
  const [path, rubric] = [`/exams/${exam.id}`, exam.rubric.questions[progress.name]];
  /** @type {Columns} */
  const columns = Object.entries(rubric.criteria);
  /** @type {MarkRow[]} */
  let rows = [];
  /** The row and the column pointed at. Past the last row, no key gives a mark. */
  let [at, column] = [0, 0];
  /** True just after a score has moved the pointer by itself. */
  let hasJustAdvanced = false;
  /** Whether the teacher ends each score with a key, so that the last one's does not leave the page. */
  let endsScores = false;
  /** Saves go one after another, while the typing goes on. */
  let [saving, unsaved] = [Promise.resolve(), 0];
  /** @type {Record<"undo" | "redo", {action: number, card: number}[]>} */
  const stacks = { undo: [], redo: [] };

  /** @param {MarkRow} row */
  const isComplete = ({ scores }) => columns.every(([name]) => name in scores);
  const fetchRows = async () => (rows = await api("GET", `${path}/questions/${progress.number}/roster`));

  /** @param {number} step Absent students are skipped. */
  function move(step) {
    let next = at + step;
    while (rows[next] && !rows[next].card) next += step;
    if (next >= 0) at = Math.min(next, rows.length);
  }

  /** @param {MarkRow[]} changed */
  function save(changed) {
    const [scores, sentFor] = [changed.map((row) => ({ ...row.scores })), rows];
    unsaved++;
    saving = saving.then(async () => {
      try {
        if (sentFor !== rows) return;
        const answers = changed.map(({ card, version }, n) => ({ answer: card, version, scores: scores[n] }));
        const body = { marker: marker(), rubric_version: progress.rubric_version, answers };
        /** @type {{id: number}} */
        const { id } = await api("POST", `${path}/groups`, body);
        for (const row of changed) row.version = id;
        stacks.undo.push({ action: id, card: changed[0].card });
        stacks.redo.length = 0;
      } catch (error) {
        // What was typed after it is dropped too, and the keys stop, so that nobody types on unawares.
        toast(asRefusal(error).message);
        rows = rows.map((row) => ({ ...row }));
        await fetchRows().catch(() => {});
        pointAt(changed[0].card);
        machine.enter({ name: "slip", why: "noCard", typed: "" });
      } finally {
        unsaved--;
        draw();
      }
    });
  }

  /** @param {number} card */
  function pointAt(card) {
    [at, column] = [
      Math.max(
        0,
        rows.findIndex((row) => row.card === card),
      ),
      0,
    ];
  }

  /** @param {"undo" | "redo"} verb */
  const takeBack = (verb) =>
    machine.run(async () => {
      await saving;
      // Scores that do not yet fill a row have not been sent.
      const begun = verb === "undo" && rows.find((row) => Object.keys(row.scores).length && !isComplete(row));
      const step = begun ? null : stacks[verb].pop();
      if (step) {
        await api("POST", `${path}/history/${step.action}/${verb}`, { marker: marker() });
        stacks[verb === "undo" ? "redo" : "undo"].push(step);
      }
      await fetchRows();
      if (step || begun) pointAt((step || /** @type {MarkRow} */ (begun)).card);
    }, ["z", "y"]);

  /** @param {string} text */
  async function paste(text) {
    const pasted = pastedMarks(copiedRows(text), rows.slice(at), rows, columns);
    const lines = pasted.map(({ row, typed, fault }) =>
      h("tr", h("td", row ? fullName(row) : ""), h("td", typed.join(" · ")), h("td.fault", fault)),
    );
    const table = h(".effects", { tabIndex: 0 }, h("table", h("tbody", lines)));
    const marked = pasted.filter(({ scores }) => scores);
    const fault = pasted.find((line) => line.fault);
    if (fault || !marked.length) {
      const who = fault?.row ? `${fullName(fault.row)}: ` : "";
      return toast(`${t("Nothing was pasted.")} ${who}${fault?.fault ?? ""}`);
    }
    if (
      !(await agrees(
        t("Is each mark beside the right name?"),
        table,
        t("Save {n} {n:mark|marks}", { n: marked.length }),
      ))
    )
      return;
    for (const { row, scores } of marked) row.scores = scores ?? {};
    save(marked.map(({ row }) => row));
    [at, column] = [rows.indexOf(marked[marked.length - 1].row), 0];
    move(1);
  }

  const { label, address } = nextStep(exam, progress.number);
  const next = h("button", { onclick: () => (location.hash = address) }, label);
  /** @type {Record<string, () => unknown>} */
  const commands = {
    ArrowDown: () => move(1),
    ArrowUp: () => move(-1),
    ArrowLeft: () => (column = Math.max(0, column - 1)),
    ArrowRight: () => (column = Math.min(columns.length - 1, column + 1)),
    Enter: () => (rows[at] ? advance() : next.click()),
    z: () => takeBack("undo"),
    Backspace: () => takeBack("undo"),
    y: () => takeBack("redo"),
  };
  function advance() {
    if (machine.state.name === "slip") return;
    column = (column + 1) % columns.length;
    if (!column) move(1);
  }
  /**
   * In a spreadsheet, Enter or ↓ ends every score. A second move here would give each later score to the wrong student.
   * @type {import("../marking/machine.js").Page["command"]}
   */
  function command(key, origin) {
    // One score too many shows that an earlier one went to the wrong student.
    if (isScoreKey(key) && !rows[at] && !progress.finalised)
      return () => machine.enter({ name: "slip", why: "tooSoon", typed: key });
    if (!commands[key]) return undefined;
    const isEnding = key === "Enter" || (key === "ArrowDown" && !column);
    const endsTheScore = isEnding && hasJustAdvanced && origin === "ready" && (rows[at] || endsScores);
    return () => {
      hasJustAdvanced = false;
      if (endsTheScore) endsScores = true;
      else commands[key]();
    };
  }
  const machine = new Machine(root, signal, {
    command,
    draw,
    scoring: {
      scale: () => (rows[at]?.card && !progress.finalised ? columns[column][1].scores : undefined),
      give(score) {
        const [row, [name]] = [rows[at], columns[column]];
        if (isUnseen(row)) return machine.enter({ name: "slip", why: "tooSoon", typed: String(score) });
        if (row.scores[name] === score) return;
        row.scores[name] = score;
        if (isComplete(row)) save([row]);
      },
      advance() {
        advance();
        hasJustAdvanced = true;
      },
    },
  });

  const inView = h(".card.drawing");
  const [status, body] = [h(".title"), h("tbody")];
  /** @param {MarkRow} row @param {number} index */
  function line(row, index) {
    const { state } = machine;
    const cells = columns.map(([name], place) => {
      const isHere = index === at && place === column;
      const shown = isHere && "typed" in state ? state.typed : (row.scores[name] ?? "");
      const onclick = () => machine.click(() => ([at, column, hasJustAdvanced] = [index, place, false]));
      return h(
        "td",
        h("button.cell", { onclick, tabIndex: -1, "aria-current": isHere ? "true" : null }, String(shown)),
      );
    });
    const marks = row.card ? cells : h("td.soft", { colSpan: columns.length }, t("Absent"));
    return h("tr", { class: row.card ? "" : "away" }, h("td", fullName(row)), marks);
  }
  function draw() {
    const present = rows.filter(({ card }) => card);
    const counts = { typed: present.filter(isComplete).length, all: present.length };
    const { state } = machine;
    const slip =
      state.name === "slip" &&
      (state.why === "offScale"
        ? t("{typed} is not one of the scores. Press Backspace, and type it again.", state)
        : !rows[at]
          ? t("That is one score more than there are students. Check the list, and press Backspace.")
          : t("That was not saved. Press Backspace, and go on from here."));
    const remark = state.name === "typing" ? t("Press Enter to end this score.") : unsaved ? t("Saving…") : "";
    fill(
      status,
      h("b", t("{typed} of {all} have marks", counts)),
      h("span.grow", { role: "alert", class: slip ? "fault" : "soft" }, slip || remark),
      Object.assign(next, { className: counts.typed === counts.all ? "primary" : "" }),
    );
    const { handwriting } = rows[at] ?? {};
    fill(inView, handwriting && [h("small", fullName(rows[at])), drawing(handwriting)]).hidden = !handwriting;
    fetchAhead(rows.slice(at, at + CROPS_AHEAD).flatMap((row) => row.handwriting?.copy ?? []));
    fill(body, rows.map(line));
    (body.querySelector("[aria-current]") ?? body.lastElementChild)?.scrollIntoView({ block: "nearest" });
  }

  addEventListener(
    "paste",
    (event) => {
      if (machine.state.name !== "ready" || progress.finalised || document.activeElement?.matches("input")) return;
      event.preventDefault();
      paste(event.clipboardData?.getData("text/plain") ?? "");
    },
    { signal },
  );
  const isBegun = () => rows.some((row) => Object.keys(row.scores).length && !isComplete(row));
  onLeaving(async () => {
    machine.click(() => {});
    await saving;
    return !isBegun() || agrees(t("The scores have not been saved"), null, t("Leave without saving"));
  });
  addEventListener("beforeunload", (event) => (unsaved || isBegun()) && event.preventDefault(), { signal });
  const headers = columns.map(([name, { scores }]) =>
    h(
      "th",
      criterionName(name),
      " ",
      h("small", scores.length > 11 ? `${scores[0]}–${scores.at(-1)}` : scores.join(", ")),
    ),
  );
  fill(
    root,
    h(
      ".narrow.marks-alone",
      h("h1", progress.name),
      rubric.prompt && h("p.lines", rubric.prompt),
      columns.map(
        ([name, { description }]) => description && h("p.soft.lines", `${criterionName(name)}: ${description}`),
      ),
      progress.finalised
        ? h("p.notice", t("This question is finalised. Reopen it under Progress to change a mark."))
        : h(
            "p.soft",
            t(
              "Type each score: it is saved, and the next student comes. ↑ ↓ move, Z undoes, and a column of marks can be pasted.",
            ),
          ),
      inView,
      h(".card.scroll", h("table.register", h("thead", h("tr", h("th", t("Student")), headers)), body)),
      h(".actions.sticky", status),
    ),
  );
  await machine.open(async () => {
    await fetchRows();
    const first = rows.findIndex((row) => row.card && !isComplete(row));
    at = first < 0 ? rows.length : first;
    await fetchCrops([{ text: "", handwriting: rows[at]?.handwriting }]);
  });
  // The page is shown, and scrolled to its top, only after this function returns.
  requestAnimationFrame(draw);
}
