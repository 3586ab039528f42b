// The list of answers that a change of score or a comment would reach. Nothing goes to an answer that was not in view.

import { fill, h } from "../dom.js";
import { t } from "../language.js";
import { isUnseen } from "./crops.js";
import { answerBody } from "./handwriting.js";

/**
 * @template {Shown} T
 * @typedef {object} Row
 * @property {T} value
 * @property {boolean} isTicked
 * @property {Span[]} [found] The words to highlight.
 * @property {{id: string, name: string, appealed?: boolean}[]} [students]
 * @property {string} [heading] Begins a part of the list.
 * @property {Child} [aside]
 */

/** @param {{id: string, name: string, appealed?: boolean}} student */
const writer = ({ id, name, appealed }) =>
  [id, name, appealed && t("(keeps the corrected mark)")].filter(Boolean).join(" ");

/** @template {Shown} T */
export class Checklist {
  #rows;
  #boxes;
  #onChange;
  /** How many rows, from the top, have been in view. */
  #seen;
  #count = h("small.grow", { role: "status" });
  #watcher;

  /**
   * @param {Row<T>[]} rows
   * @param {() => void} onChange Called when a tick changes, and when more has been read.
   * @param {boolean} isRead True if the page behind the dialog shows all these answers already.
   */
  constructor(rows, onChange, isRead = false) {
    this.#rows = rows;
    this.#onChange = onChange;
    this.#seen = isRead ? rows.length : 0;
    this.#boxes = rows.map(({ isTicked }) =>
      h("input", {
        type: "checkbox",
        checked: isTicked,
        hidden: isTicked && rows.length === 1,
        onchange: () => this.#changed(),
      }),
    );
    /** @type {Element[]} */
    const ends = rows.map(() => h("span.end"));
    /** @type {HTMLElement} It takes the focus, so that the keys scroll it. */
    this.list = h(
      ".kindred-list",
      { tabIndex: 0 },
      rows.map(({ value, found = [], students = [], heading, aside }, index) => [
        heading && h("h3", heading),
        h(
          "label.kindred",
          this.#boxes[index],
          h(
            ".grow",
            answerBody(value, [{ pen: 7, spans: found, kind: "difference" }], { isPlain: true }),
            students.length > 0 && h("small", students.map(writer).join(t(", "))),
            ends[index],
          ),
          aside,
        ),
      ]),
    );
    /** @type {(words: string, checked: boolean) => HTMLElement} */
    const tickAll = (words, checked) => h("button.quiet", { onclick: () => this.#tickAll(checked) }, words);
    this.element = h(
      ".checklist",
      rows.length > 1 && h(".title", this.#count, tickAll(t("Tick all"), true), tickAll(t("Untick all"), false)),
      this.list,
    );
    this.#watcher = new IntersectionObserver((entries) => {
      const reached = entries
        .filter(({ isIntersecting }) => isIntersecting)
        .map(({ target }) => ends.indexOf(target) + 1);
      if (Math.max(0, ...reached) <= this.#seen) return;
      this.#seen = Math.max(...reached);
      onChange();
    });
    this.list.addEventListener("cropseen", onChange);
    for (const end of ends) this.#watcher.observe(end);
    this.#drawCount();
  }

  get chosen() {
    return this.#rows.filter((_, index) => this.#boxes[index].checked).map(({ value }) => value);
  }

  /** True until every ticked answer has been in view. */
  get isUnread() {
    return this.#boxes.findLastIndex(({ checked }) => checked) >= this.#seen || this.chosen.some(isUnseen);
  }

  /** @param {boolean} checked */
  #tickAll(checked) {
    for (const box of this.#boxes) box.checked = checked;
    this.list.focus();
    this.#changed();
  }

  #drawCount() {
    fill(this.#count, t("{n} of {all} ticked", { n: this.chosen.length, all: this.#rows.length }));
  }

  #changed() {
    this.#drawCount();
    this.#onChange();
  }

  close() {
    this.#watcher.disconnect();
  }
}
