// The screen in view: which scores its cards have now, and where the keyboard points.

import { sizeTiles } from "../marking/handwriting.js";

/**
 * @typedef {import("./controls.js").Criterion} Criterion
 * @typedef {import("./controls.js").GridCard} Card
 */

export class Screen {
  /** @type {Card[]} The cards that fit in the window. Only these can be confirmed. */
  cards = [];
  /** @type {Card | null} The card that keys act on, or null for all of them. */
  card = null;
  /** The place of the criterion that keys act on. */
  criterion = 0;

  /**
   * @param {{kind: string, cards: Card[]}} found
   * @param {Criterion[]} criteria
   * @param {import("./memory.js").Memory} memory
   */
  constructor({ kind, cards }, criteria, memory) {
    this.kind = kind;
    this.offered = cards;
    this.criteria = criteria;
    this.memory = memory;
    /** The same for the same cards, so that their corrections can be undone after a reload too. */
    this.name = cards.map(({ id }) => id).join();
  }

  /** @param {Card} card @param {Criterion} criterion @returns {number | null} */
  scoreOf(card, { name, levels }) {
    const corrected = this.memory.corrections[card.id]?.[name];
    return levels.includes(corrected) ? corrected : (card.suggested[name]?.score ?? null);
  }

  /**
   * The score that all the cards share, if they do.
   * @param {Criterion} criterion
   */
  commonScore(criterion) {
    const scores = new Set(this.cards.map((card) => this.scoreOf(card, criterion)));
    return scores.size === 1 ? [...scores][0] : null;
  }

  /** @param {Card} card */
  isPutOff(card) {
    return this.memory.later.includes(card.id);
  }

  /** @param {Card} card */
  scoresOf(card) {
    return this.criteria.map((criterion) => this.scoreOf(card, criterion));
  }

  /** The cards that Enter would confirm. */
  get due() {
    return this.cards.filter((card) => !this.isPutOff(card));
  }

  /** @returns {import("./saving.js").Change[]} */
  get changes() {
    return this.due.map((card) => ({
      ...card,
      seen: {},
      scores: Object.fromEntries(
        this.criteria.map((criterion) => [criterion.name, Number(this.scoreOf(card, criterion))]),
      ),
    }));
  }

  /** Whom a comment is likely meant for: the card pointed at, or else those with the screen's commonest scores. */
  get group() {
    if (this.card) return [this.card];
    const alike = Map.groupBy(this.due, (card) => this.scoresOf(card).join());
    return [...alike.values()].reduce((most, cards) => (cards.length > most.length ? cards : most), []);
  }

  get isRightOrWrong() {
    return this.criteria.length === 1 && this.criteria[0].levels.length === 2;
  }

  /** @param {Partial<Pick<import("./memory.js").Memory, "corrections" | "later">>} changes */
  #edit(changes) {
    const { corrections, later } = this.memory;
    const [undo, redo] = [
      { corrections, later },
      { corrections, later, ...changes },
    ].map((values) => structuredClone(values));
    this.memory.stack.add({ kind: "edit", of: this.name, undo, redo });
    this.memory.keep({ ...changes, shown: this.offered.map(({ id }) => id) });
  }

  /** @param {Card | null} card */
  point(card, criterion = 0) {
    [this.card, this.criterion] = [card, criterion];
  }

  /**
   * Give a score where the pointer is.
   * @param {number} score
   */
  give(score) {
    const corrections = { ...this.memory.corrections };
    for (const { id } of this.card ? [this.card] : this.cards) {
      corrections[id] = { ...corrections[id], [this.criteria[this.criterion].name]: score };
    }
    this.#edit({ corrections, later: this.memory.later.filter((id) => id !== this.card?.id) });
  }

  /**
   * Turn right into wrong or back. Returns how to take that back without a trace.
   * @param {Card} card
   */
  flip(card) {
    const { corrections, later } = this.memory;
    this.point(card);
    const [only] = this.criteria;
    this.give(only.levels[this.scoreOf(card, only) === only.levels[1] ? 0 : 1]);
    return () => {
      this.memory.stack.drop("undo");
      this.memory.keep({ corrections, later });
    };
  }

  /** @param {Card} card */
  putOff(card) {
    const { later } = this.memory;
    this.point(card);
    this.#edit({ later: this.isPutOff(card) ? later.filter((id) => id !== card.id) : [...later, card.id] });
  }

  /** Point at the card's next criterion, and after the last at its first. */
  advance() {
    this.criterion = (this.criterion + 1) % this.criteria.length;
  }

  /**
   * Point at a card, or at its next criterion if it is pointed at already.
   * @param {Card} card
   */
  pick(card) {
    if (card === this.card) this.advance();
    else this.point(card);
  }

  /**
   * Move through the criteria of "all", and then those of each card.
   * @param {number} by
   */
  moveAlong(by) {
    const { length } = this.criteria;
    const place = Math.max(0, (this.card ? this.cards.indexOf(this.card) + 1 : 0) * length + this.criterion + by);
    if (place < (this.cards.length + 1) * length)
      this.point(this.cards[Math.floor(place / length) - 1] ?? null, place % length);
  }

  /** @param {number} by */
  moveCards(by) {
    const place = this.card ? this.cards.indexOf(this.card) + by : Math.min(0, by);
    if (place < this.cards.length) this.point(this.cards[place] ?? null, this.criterion);
  }
}

/**
 * Leave the cards that would lie below the window's edge for another screen, so that none is confirmed unseen.
 * @param {Screen} screen
 * @param {HTMLElement} tiles
 * @param {() => void} draw
 * @param {{pause: () => void}} footer
 * @param {(card: Screen["offered"][number]) => unknown} [onHidden] Told if the card that was picked is one of them.
 */
export function fitCards(screen, tiles, draw, footer, onHidden) {
  const before = screen.cards.length;
  screen.cards = [...screen.offered];
  sizeTiles(tiles, screen.cards);
  draw();
  while (screen.cards.length > 1 && tiles.scrollHeight > tiles.clientHeight) {
    screen.cards.pop();
    tiles.lastChild?.remove();
  }
  if (screen.card && !screen.cards.includes(screen.card)) {
    onHidden?.(screen.card);
    screen.point(null);
  }
  if (screen.cards.length > before) footer.pause();
  draw();
}
