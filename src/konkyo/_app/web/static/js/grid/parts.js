// What the grid and the last look share.

import { ask, fill, h, hideToast } from "../dom.js";
import { criterionName, t } from "../language.js";
import { criterionText } from "../marking/criterion-text.js";
import { highlighted } from "../marking/text.js";

const MOST_BUTTONS = 16;
const MILLISECONDS_TO_SEE = 450;

export function criteriaOf(exam, { name }) {
  return Object.entries(exam.rubric.questions[name].criteria).map(([own, criterion], pen) =>
    ({ name: own, levels: criterion.scores, description: criterionText(criterion), pen }));
}

export const studentsOn = (cards) => cards.reduce((sum, { copies }) => sum + copies, 0);

export function answerText(text, layers) {
  return h("p.text", text.trim() ? highlighted(text, layers) : h("span.soft", t("blank")));
}

export const copiesBadge = ({ copies }) => copies > 1 && h("span.badge", { title: t("copies", { copies }) }, t("grid.copies", { n: copies }));

/** Full marks, none or some: the colour of a card's edge. */
export function standing(criteria, scores) {
  if (scores.includes(null)) return "unscored";
  if (criteria.every(({ levels }, index) => scores[index] === levels.at(-1))) return "full";
  return scores.every((score) => score <= 0) ? "none" : "some";
}

/** One criterion's scale. `rival` is outlined, and `isPointed` says that a typed score would go here. */
export function scale(criterion, score, give, { isNamed, rival, isPointed, tabIndex } = {}) {
  const { name, levels, pen } = criterion;
  const button = (level) => h("button", {
    type: "button", class: level === rival ? "rival" : "", tabIndex, "data-score": level, "aria-pressed": level === score,
    onclick: () => give(level),
  }, String(level));
  const list = () => h("select", { tabIndex, value: score ?? "", onchange: (event) => give(Number(event.target.value)) },
    h("option", { value: "", disabled: true }, "–"), levels.map((level) => h("option", { value: level }, String(level))));
  return h(`.picker.c${pen % 8}`, { role: "group", "aria-label": criterionName(name), "data-criterion": name, "aria-current": isPointed },
    isNamed && h("b", { title: name }, criterionName(name)), levels.length > MOST_BUTTONS ? list() : levels.map(button));
}

export function rubricStrip(exam, progress, criteria) {
  const { prompt, model_answers: modelAnswers = [] } = exam.rubric.questions[progress.name];
  const described = criteria.filter(({ description }) => description);
  if (!prompt && !modelAnswers.length && !described.length) return null;
  const criterion = ({ name, description, pen }) =>
    h("p", criteria.length > 1 && h(`mark.c${pen % 8}`, criterionName(name)), " ", description);
  const line = (label, text) => h("p", h("span.label", t(label)), " ", h("span.lines", text));
  const whole = () => [prompt && line("prompt", prompt), modelAnswers.map((text) => line("modelAnswer", text)), described.map(criterion)];
  return h(".rubric-strip",
    h(".grow", described.length ? described.map(criterion) : modelAnswers.length ? line("modelAnswer", modelAnswers[0]) : line("prompt", prompt)),
    h("button.quiet", { onclick: () => ask(progress.name, whole(), [["", t("grid.close")]]) }, t("grid.rubric")));
}

/** The key as a command, or null where it belongs to an input method, a field, a dialog or the browser. */
function keyOf(event) {
  if (event.isComposing || event.keyCode === 229 || event.altKey) return null;
  if (event.target.closest?.("input, textarea, select") || document.querySelector("dialog")) return null;
  const key = event.key.length === 1 ? event.key.normalize("NFKC").toLowerCase() : event.key;
  if (key === "z" || key === "y") return event.shiftKey ? "y" : key;
  if (event.ctrlKey || event.metaKey) return null;
  return (key === "Enter" || key === " ") && event.target.closest?.("button, a, summary") ? null : key;
}

/** `commandFor(key)` gives what the key does, if anything. No control keeps the focus, for Enter to press again. */
export function listen(root, signal, commandFor) {
  addEventListener("keydown", (event) => {
    const key = keyOf(event);
    const command = key && commandFor(key);
    if (!command) return;
    event.preventDefault();
    // A key that is held down must not confirm screens that nobody has read.
    if (!event.repeat || key.startsWith("Arrow")) command();
  }, { signal });
  root.addEventListener("mousedown", (event) => {
    if (!event.target.closest("button, a")) return;
    event.preventDefault();
    document.activeElement?.blur();
  });
  root.addEventListener("click", (event) => event.target.closest("button, a")?.blur(), true);
  root.addEventListener("change", (event) => event.target.closest("select")?.blur());
}

/** The bar at the foot: what became of the last save, undo and redo, and the button that Enter presses. */
export class Footer {
  #status = h("span.grid-status", { role: "status" });
  #isBusy = false;
  #isNew = false;
  #timer;

  constructor({ undo, redo, onward }) {
    this.undo = h("button", { name: "undo", onclick: undo }, t("undo"), h("kbd", "Z"));
    this.redo = h("button", { name: "redo", onclick: redo }, t("grid.redo"), h("kbd", "Y"));
    this.onward = h("button.primary", { name: "onward", onclick: onward });
    this.element = h(".grid-footer", this.#status, this.undo, this.redo, this.onward);
  }

  get isBusy() {
    return this.#isBusy;
  }

  tell(kind, text) {
    fill(this.#status, text).className = `grid-status ${kind}`;
    this.#status.title = text;
  }

  draw({ canUndo, canRedo, label }) {
    [this.undo.disabled, this.redo.disabled] = [!canUndo, !canRedo];
    fill(this.onward, label, h("kbd", "Enter"));
  }

  /** The second half of a double press or click was not meant for what has just appeared. */
  pause() {
    this.#set(this.#isBusy, true);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#set(this.#isBusy, false), MILLISECONDS_TO_SEE);
  }

  #set(isBusy, isNew) {
    [this.#isBusy, this.#isNew] = [isBusy, isNew];
    this.onward.disabled = isBusy || isNew;
  }

  /** One request at a time. Keys pressed meanwhile are dropped: they were not meant for a screen not yet seen. */
  async alone(work) {
    if (this.#isBusy) return;
    this.#set(true, this.#isNew);
    hideToast();
    try {
      await work();
    } finally {
      this.#set(false, this.#isNew);
    }
  }
}
