// The state machine behind every marking screen. Each key and click passes through it, and what it does depends on one state:
//
//   state     entered by                        a digit              Backspace, Z         any other key
//   ready                                       begins a score       the page's command   the page's command
//   typing    a score that could go on          continues it         drop it              gives it, then as in ready
//   flipped   a letter, on right or wrong       replaces the flip    as in ready          S and M take the flip back first
//   slip      a key that cannot be obeyed       nothing              clear it             Esc clears it; nothing else acts
//   picking   E, for evidence                   only the keys that pick words act
//   waiting   a request                         keys are held, and see `#resume`
//   dialog    a dialog that awaits its answer   keys are the dialog's
//   closed    leaving the page                  keys are held for the next page

import { isScoreKey, keepKeysForPage, keyOf, readTyped } from "./keys.js";

/**
 * A slip stops the keys, or else later digits would go to other criteria or cards than they were meant for.
 * @typedef {{name: "slip", why: "offScale" | "tooSoon" | "noCard", typed: string}} Slip
 * @typedef {{name: "typing", typed: string, score: number | null}} Typing
 * @typedef {{name: "flipped", takeBack: () => void}} Flipped
 * @typedef {{name: "picking", pick: import("./text.js").WordPick}} Picking
 * @typedef {{name: "ready" | "waiting" | "dialog" | "closed"} | Slip | Typing | Flipped | Picking} State
 * @typedef {"ready" | "typing" | "flipped"} Origin The state in which a key was pressed.
 * @typedef {() => unknown} Command
 */

/**
 * Where a typed score goes.
 * @typedef {object} Scoring
 * @property {() => number[] | undefined} scale That of the criterion pointed at, while there is one.
 * @property {(score: number) => void} give Sets the score, and neither moves the pointer nor saves.
 * @property {() => void} advance Follows `give` once no longer score could be meant.
 */

/**
 * What a screen tells the machine.
 * @typedef {object} Page
 * @property {(key: string, origin: Origin) => Command | undefined} command
 * @property {() => void} draw Called after every change of state.
 * @property {Scoring} [scoring]
 * @property {(key: string) => boolean} [scroll] True if the key has scrolled. Reading is allowed in every state.
 * @property {(key: string) => void} [point] Obeys a held key, as far as it moves the pointer.
 * @property {(key: string) => boolean} [flips] True if the key would turn a card from right to wrong, or back.
 * @property {(key: string, pick: import("./text.js").WordPick) => Command | undefined} [whilePicking]
 */

/** @type {State} */
const READY = { name: "ready" };
const CLEARING = ["Backspace", "z"];
const NOT_ABOUT_THE_SCORE = ["s", "m"];
const nothing = () => {};

/** @type {Machine | null} */
let current = null;
/** @type {string[]} The keys that were pressed while no page could take them. */
let held = [];

export class Machine {
  /** @type {State} */
  #state = { name: "waiting" };
  #page;

  /**
   * It waits until `open` has shown the first answers.
   * @param {HTMLElement} root
   * @param {AbortSignal} signal Aborted when the page is left.
   * @param {Page} page
   */
  constructor(root, signal, page) {
    this.#page = page;
    keepKeysForPage(root);
    if (signal.aborted) this.#state = { name: "closed" };
    else current = this;
    signal.addEventListener("abort", () => this.close());
  }

  /** @returns {State} A dialog that is sending its answer takes no more keys, so they are held as for any request. */
  get state() {
    return document.querySelector("dialog[open]:not([aria-busy=true])") ? { name: "dialog" } : this.#state;
  }

  /** True unless a request, a dialog or another page has the turn. */
  get isFree() {
    return !["waiting", "dialog", "closed"].includes(this.state.name);
  }

  /** @param {State} state */
  enter(state = READY) {
    if (this.#state.name !== "closed") this.#state = state;
  }

  close() {
    this.#state = { name: "closed" };
    if (current === this) [current, held] = [null, []];
  }

  /** @param {KeyboardEvent} event @param {string} key */
  keydown(event, key) {
    if (this.state.name === "dialog") return;
    if (this.#page.scroll?.(key)) return event.preventDefault();
    const command = this.#commandFor(key);
    if (!command) return;
    event.preventDefault();
    // A key that is held down must not mark answers that nobody has read.
    if (!event.repeat || key.includes("Arrow")) this.#obey(command);
  }

  /**
   * Do what a key does, for the button that stands for it.
   * @param {string} key
   */
  press(key) {
    if (this.state.name === "picking") this.enter();
    this.#obey(this.#commandFor(key));
  }

  /**
   * Do what a click asks. A click says exactly what it is aimed at, so it also clears a slip.
   * @param {Command} command
   */
  click(command) {
    if (!this.isFree) return;
    this.#endTyping();
    this.enter();
    this.#obey(command);
  }

  /**
   * Wait for a request, or for a dialog and what follows it. Only one runs at a time.
   * @param {() => Promise<unknown>} work
   * @param {string[]} repeatable Keys that still count if they are pressed meanwhile, provided that the work succeeds.
   */
  async run(work, repeatable = []) {
    if (!this.isFree) return;
    this.#endTyping();
    await this.open(work, repeatable);
  }

  /** @type {Machine["run"]} */
  async open(work, repeatable = []) {
    let hasFailed = true;
    this.enter({ name: "waiting" });
    this.#page.draw();
    try {
      await work();
      hasFailed = false;
    } finally {
      if (this.#state.name === "waiting") this.#resume(hasFailed ? [] : repeatable);
    }
  }

  /**
   * Deal with the held keys. Those that move the pointer are obeyed, so that a later digit goes where it was aimed. A
   * score, a flip or S was not meant for an answer that nobody had seen, so it becomes a slip: dropped in silence, it
   * would let the next Enter confirm what it was to change. So does M, or the digit that was to choose a comment would
   * give a score. The others are dropped.
   * @param {string[]} repeatable
   */
  #resume(repeatable) {
    this.enter();
    while (held.length && this.#state.name === "ready") {
      const key = /** @type {string} */ (held.shift());
      if (repeatable.includes(key)) this.#commandFor(key)?.();
      else this.#obeyHeld(key);
    }
    if (this.#state.name !== "waiting") held = [];
    this.#page.draw();
  }

  /** @param {string} key */
  #obeyHeld(key) {
    this.#page.point?.(key);
    const isChange = isScoreKey(key) || NOT_ABOUT_THE_SCORE.includes(key) || this.#page.flips?.(key);
    if (!isChange || !this.#page.scoring?.scale()) return;
    this.enter({ name: "slip", why: "tooSoon", typed: key.toUpperCase() + held.filter(isScoreKey).join("") });
  }

  /** @param {Command | undefined} command */
  #obey(command) {
    if (!command) return;
    command();
    this.#page.draw();
  }

  /**
   * The table at the top of this file.
   * @param {string} key
   * @returns {Command | undefined}
   */
  #commandFor(key) {
    const { state } = this;
    const isScore = isScoreKey(key) && Boolean(this.#page.scoring?.scale());
    switch (state.name) {
      case "ready":
        return isScore ? () => this.#type(key) : this.#page.command(key, "ready");
      case "typing":
        if (isScore) return () => this.#type(state.typed + key);
        if (CLEARING.includes(key)) return () => this.enter();
        // Esc drops the score only on a page where it has nothing else to do.
        return (
          this.#after(() => this.#endTyping(), this.#page.command(key, "typing")) ??
          (key === "Escape" ? () => this.enter() : undefined)
        );
      case "flipped":
        if (isScore) return this.#after(state.takeBack, () => this.#type(key));
        return this.#after(
          NOT_ABOUT_THE_SCORE.includes(key) ? state.takeBack : nothing,
          this.#page.command(key, "flipped"),
        );
      case "slip":
        if (isScore) return () => this.#lengthen(state, key);
        return [...CLEARING, "Escape"].includes(key) ? () => this.enter() : this.#page.command(key, "ready") && nothing;
      case "picking":
        return this.#page.whilePicking?.(key, state.pick);
      default:
        return undefined;
    }
  }

  /**
   * Leave a passing state, and then obey a command, unless leaving it was a slip.
   * @param {() => void} leave
   * @param {Command | undefined} command
   */
  #after(leave, command) {
    return (
      command &&
      (() => {
        leave();
        if (this.#state.name === "slip") return;
        this.enter();
        command();
      })
    );
  }

  /** @param {string} typed */
  #read(typed) {
    return readTyped(typed, this.#page.scoring?.scale() ?? []);
  }

  /** @param {string} typed */
  #type(typed) {
    const { score, mayGoOn } = this.#read(typed);
    this.enter({ name: "typing", typed, score });
    if (mayGoOn) return;
    this.#endTyping();
    if (score !== null) this.#page.scoring?.advance();
  }

  #endTyping() {
    if (this.#state.name !== "typing") return;
    const { typed, score } = this.#state;
    if (score === null) return this.enter({ name: "slip", why: "offScale", typed });
    this.enter();
    this.#page.scoring?.give(score);
  }

  /**
   * Show the whole number that was refused, and not only its first digit.
   * @param {Slip} slip
   * @param {string} key
   */
  #lengthen(slip, key) {
    const typed = slip.typed + key;
    if (slip.why === "offScale" && this.#read(typed).score === null) this.enter({ ...slip, typed });
  }
}

addEventListener("keydown", (event) => {
  const key = keyOf(event);
  if (key === null) return;
  if (current && current.state.name !== "waiting") current.keydown(event, key);
  else if (!event.repeat) held.push(key);
});
// What was pressed before a dialog or another page was asked for is not meant for what follows it.
for (const kind of ["hashchange", "dialogshown"]) addEventListener(kind, () => (held = []));
