// An answer's text on the page, and places in it. The server counts code points; a browser counts UTF-16 units.

import { h } from "../dom.js";
import { t } from "../language.js";

/**
 * @typedef {{pen: number, spans: Span[], kind?: string}} Layer
 */

/** @param {string} text */
const codePoints = (text) => Array.from(text);

/** @param {string} text @param {Span} span */
export const quoted = (text, [start, end]) => codePoints(text).slice(start, end).join("");

/**
 * Sort spans, and join them where they touch.
 * @param {Span[]} spans
 */
export function joined(spans) {
  /** @type {Span[]} */
  const result = [];
  for (const [start, end] of [...spans].sort((a, b) => a[0] - b[0])) {
    const last = result.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else result.push([start, end]);
  }
  return result;
}

/**
 * The same places after a text was edited. A span that lay wholly in what was taken out goes with it.
 * @param {Span[]} spans @param {string} before @param {string} after
 */
export function carried(spans, before, after) {
  const [old, now] = [[...before], [...after]];
  if (old.length === now.length) return spans;
  const most = Math.min(old.length, now.length);
  let [head, tail] = [0, 0];
  while (head < most && old[head] === now[head]) head++;
  while (head + tail < most && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
  const shift = now.length - old.length;
  /** @type {Span[]} */
  const moved = spans.map(([start, end]) => [
    start >= old.length - tail ? start + shift : Math.min(start, head),
    end <= head ? end : Math.max(end, old.length - tail) + shift,
  ]);
  return joined(moved.filter(([start, end]) => start < end));
}

/**
 * The text with a mark for each layer; where layers overlap, the first wins.
 * It adds no characters, so that a selection can be measured in it. An empty span is drawn as a gap.
 * @param {string} text
 * @param {Layer[]} layers
 */
export function highlighted(text, layers) {
  const characters = codePoints(text);
  const cuts = [...new Set([0, characters.length, ...layers.flatMap(({ spans }) => spans.flat())])].sort(
    (a, b) => a - b,
  );
  return cuts.map((start, index) => {
    const piece = characters.slice(start, cuts[index + 1] ?? start).join("");
    const layer = layers.find(({ spans }) => spans.some(([from, to]) => from <= start && start < to));
    const isGap = layers.some(({ spans }) => spans.some(([from, to]) => from === start && to === start));
    return [isGap && h("span.gap"), layer ? h(`mark.c${layer.pen % 8}`, { class: layer.kind }, piece) : piece];
  });
}

/** @param {string} text @param {Layer[]} layers */
export function answerText(text, layers) {
  return h("p.text", text.trim() ? highlighted(text, layers) : h("span.soft", t("(blank) §blank")));
}

/**
 * What is selected within `element`, without white space at its ends; null if nothing is.
 * @param {Element | null} element
 * @returns {Span | null}
 */
export function selectedSpan(element) {
  const selection = getSelection();
  if (!element || !selection?.rangeCount || selection.isCollapsed) return null;
  const range = selection.getRangeAt(0);
  /** @type {(node: Node, offset: number) => number} */
  const unitsBefore = (node, offset) => {
    const before = new Range();
    before.selectNodeContents(element);
    const side = before.comparePoint(node, offset);
    if (side === 0) before.setEnd(node, offset);
    return side < 0 ? 0 : before.toString().length;
  };
  const text = element.textContent;
  // A selection that splits a surrogate pair takes the whole character.
  const splitsPair = (/** @type {number} */ units) => (text.codePointAt(units - 1) ?? 0) > 0xffff;
  let [start, end] = [
    unitsBefore(range.startContainer, range.startOffset),
    unitsBefore(range.endContainer, range.endOffset),
  ];
  if (splitsPair(start)) start -= 1;
  if (splitsPair(end)) end += 1;
  const chosen = text.slice(start, end);
  if (!chosen.trim()) return null;
  const from = codePoints(text.slice(0, start + chosen.length - chosen.trimStart().length)).length;
  return [from, from + codePoints(chosen.trim()).length];
}

/** A run of words that is being chosen by keyboard. */
export class WordPick {
  #anchor = 0;
  #head = 0;

  /** @param {string} text */
  constructor(text) {
    let position = 0;
    this.words = [...new Intl.Segmenter(undefined, { granularity: "word" }).segment(text)].flatMap(({ segment }) => {
      const start = position;
      position += codePoints(segment).length;
      return segment.trim() ? [[start, position]] : [];
    });
  }

  /** @param {number} by @param {boolean} isExtending */
  move(by, isExtending) {
    this.#head = Math.max(0, Math.min(this.words.length - 1, this.#head + by));
    if (!isExtending) this.#anchor = this.#head;
  }

  /** @returns {Span} */
  get span() {
    return [this.words[Math.min(this.#anchor, this.#head)][0], this.words[Math.max(this.#anchor, this.#head)][1]];
  }
}
