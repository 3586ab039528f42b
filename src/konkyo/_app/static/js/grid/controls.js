// What the grid and the last look share.

import { ask, fill, h, hideToast } from "../dom.js";
import { criterionName, criterionText, said, t } from "../language.js";

const MOST_BUTTONS = 16;
const MILLISECONDS_TO_SEE = 450;

/**
 * @typedef {{name: string, levels: number[], description: string, pen: number}} Criterion `pen` is its place in the rubric.
 * @typedef {Shown & {id: number, version: number, copies: number, rules: Reason[]}} Card
 * @typedef {{score: number, evidence: Span[], unmet: UnmetClaim[], rival: number | null}} Proposal
 * @typedef {Card & {suggested: Record<string, Proposal>, reasons: Reason[]}} GridCard
 * @typedef {Card & {scores: Record<string, number>, total: number, evidence: Record<string, Span[]>, appealed: number}} MarkedCard
 * @typedef {{card: MarkedCard, found: Span[], is_certain: boolean, students: {id: string, name: string, appealed: boolean}[]}} Kindred
 */

/** @param {Exam} exam @param {Progress} progress @returns {Criterion[]} */
export function criteriaOf(exam, { name }) {
  return Object.entries(exam.rubric.questions[name].criteria).map(([title, criterion], pen) => ({
    name: title,
    levels: criterion.scores,
    description: criterionText(criterion),
    pen,
  }));
}

/**
 * What a question's keys take for right, in words.
 * @param {Exam} exam
 * @param {Progress} progress
 */
export const rightAnswers = (exam, { name }) =>
  Object.values(exam.rubric.questions[name].criteria)
    .flatMap(({ right_answer: key }) => (key ? [said(key)] : []))
    .join(t(", "));

/** @param {{copies: number}[]} cards */
export const studentsOn = (cards) => cards.reduce((sum, { copies }) => sum + copies, 0);

/** @param {{copies: number}} card */
export const copiesBadge = ({ copies }) =>
  copies > 1 && h("span.badge", { title: t("{copies} students wrote this", { copies }) }, t("×{n}", { n: copies }));

/**
 * Full marks, none or some: the colour of a card's edge.
 * @param {Criterion[]} criteria
 * @param {(number | null)[]} scores
 */
export function standing(criteria, scores) {
  if (scores.includes(null)) return "unscored";
  if (criteria.every(({ levels }, index) => scores[index] === levels.at(-1))) return "full";
  return scores.every((score) => Number(score) <= 0) ? "none" : "some";
}

/**
 * One criterion's scale. `rival` is outlined, and `isPointed` says that a typed score would go here.
 * @param {Criterion} criterion
 * @param {number | null} score
 * @param {(score: number) => unknown} give
 * @param {{isNamed?: boolean, rival?: number | null, isPointed?: boolean, tabIndex?: number}} options
 */
export function scale(criterion, score, give, { isNamed, rival, isPointed, tabIndex } = {}) {
  const { name, levels, pen } = criterion;
  const button = (/** @type {number} */ level) =>
    h(
      "button",
      {
        type: "button",
        class: level === rival ? "rival" : "",
        tabIndex,
        "data-score": level,
        "aria-pressed": level === score,
        onclick: () => give(level),
      },
      String(level),
    );
  const list = () =>
    h(
      "select",
      { tabIndex, value: score ?? "", onchange: (event) => give(Number(event.target.value)) },
      h("option", { value: "", disabled: true }, "–"),
      levels.map((level) => h("option", { value: level }, String(level))),
    );
  return h(
    `.picker.c${pen % 8}`,
    { role: "group", "aria-label": criterionName(name), "data-criterion": name, "aria-current": isPointed },
    isNamed && h("b", { title: name }, criterionName(name)),
    levels.length > MOST_BUTTONS ? list() : levels.map(button),
  );
}

/** @param {Exam} exam @param {Progress} progress @param {Criterion[]} criteria */
export function rubricStrip(exam, progress, criteria) {
  const { prompt = "", model_answers: modelAnswers = [] } = exam.rubric.questions[progress.name];
  const described = criteria.filter(({ description }) => description);
  if (!prompt && !modelAnswers.length && !described.length) return null;
  /** @param {Criterion} criterion */
  const criterion = ({ name, description, pen }) =>
    h("p", criteria.length > 1 && h(`mark.c${pen % 8}`, criterionName(name)), " ", description);
  /** @type {(label: string, text: string) => HTMLElement} */
  const line = (label, text) => h("p", h("span.label", label), " ", h("span.lines", text));
  const whole = () => [
    prompt && line(t("Question §prompt"), prompt),
    modelAnswers.map((text) => line(t("Model answer"), text)),
    described.map(criterion),
  ];
  return h(
    ".rubric-strip",
    h(
      ".grow",
      described.length
        ? described.map(criterion)
        : modelAnswers.length
          ? line(t("Model answer"), modelAnswers[0])
          : line(t("Question §prompt"), prompt),
    ),
    h("button.quiet", { onclick: () => ask(progress.name, whole(), [["", t("Close")]]) }, t("Question and rubric")),
  );
}

/** The bar at the foot: what became of the last save, undo and redo, and the button that Enter presses. */
export class Footer {
  #status = h("span.grid-status", { role: "status" });
  #stack;
  #machine;
  #buttons;
  /** @type {[kind: string, text: string]} */
  #news = ["", ""];
  #timer = 0;
  /** True for a moment after something new has appeared: the second half of a double press was not meant for it. */
  isPaused = false;

  /**
   * @param {import("./memory.js").Stack} stack
   * @param {() => import("../marking/machine.js").Machine} machine
   */
  constructor(stack, machine) {
    this.#stack = stack;
    this.#machine = machine;
    this.#buttons = {
      undo: h("button", { name: "undo", onclick: () => machine().press("z") }, t("Undo"), h("kbd", "Z")),
      redo: h("button", { name: "redo", onclick: () => machine().press("y") }, t("Redo"), h("kbd", "Y")),
      onward: h("button.primary", { name: "onward", onclick: () => machine().press("Enter") }),
    };
    this.element = h(".grid-footer", this.#status, Object.values(this.#buttons));
  }

  /** @type {(kind: string, text: string) => void} */
  tell = (kind, text) => {
    this.#news = [kind, text];
    this.#show(kind, text);
  };

  /** @param {string} kind @param {string} text */
  #show(kind, text) {
    if (this.#status.textContent !== text) fill(this.#status, text).title = text;
    this.#status.className = `grid-status ${kind}`;
  }

  /**
   * @param {string} label Of the button that Enter presses.
   * @param {[kind: string, text: string] | null} [passing] Shown in place of the news, for as long as a state lasts.
   */
  draw(label, passing) {
    const { undo, redo, onward } = this.#buttons;
    const isTyped = ["typing", "slip"].includes(this.#machine().state.name);
    [undo.disabled, redo.disabled] = [!this.#stack.next("undo") && !isTyped, !this.#stack.next("redo")];
    fill(onward, label, h("kbd", "Enter"));
    this.#enable();
    this.#show(...(passing ?? this.#news));
  }

  #enable() {
    this.#buttons.onward.disabled = this.isPaused || ["waiting", "closed"].includes(this.#machine().state.name);
  }

  pause() {
    this.isPaused = true;
    this.#enable();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.isPaused = false;
      this.#enable();
    }, MILLISECONDS_TO_SEE);
  }

  /**
   * Run a request, whose outcome replaces any earlier error.
   * @param {() => Promise<unknown>} work
   */
  run(work) {
    hideToast();
    return this.#machine().run(work);
  }
}
