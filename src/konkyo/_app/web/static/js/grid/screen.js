// The screen in view: which scores its cards have now, where the keyboard points, and the steps that can be undone.

export class Screen {
  /** The cards that fit in the window. Only these can be confirmed. */
  cards = [];
  /** The card that keys act on, or null for all of them; and its criterion. */
  card = null;
  criterion = 0;
  /** What was typed although the scale has no such score, until the pointer is set again. */
  slip = "";
  #typed = "";
  /** Whether the last step is the 1 of what may yet be 10. */
  #hasGivenPart = false;
  #steps = [];
  #undone = [];

  constructor({ kind, cards }, criteria, memory) {
    Object.assign(this, { kind, offered: cards, criteria, memory });
  }

  scoreOf(card, { name, levels }) {
    const corrected = this.memory.corrections[card.id]?.[name];
    return levels.includes(corrected) ? corrected : card.suggested[name]?.score ?? null;
  }

  /** The score that all the cards share, if they do. */
  commonScore(criterion) {
    const scores = new Set(this.cards.map((card) => this.scoreOf(card, criterion)));
    return scores.size === 1 ? [...scores][0] : null;
  }

  isPutOff = (card) => this.memory.later.includes(card.id);
  isComplete = (card) => this.criteria.every((criterion) => this.scoreOf(card, criterion) !== null);

  get toConfirm() {
    const scoresOf = (card) => Object.fromEntries(this.criteria.map((own) => [own.name, this.scoreOf(card, own)]));
    return this.cards.filter((card) => !this.isPutOff(card)).map((card) => ({ ...card, scores: scoresOf(card) }));
  }

  /** Whom a comment is likely meant for: the card pointed at, or else those with the screen's commonest scores. */
  get group() {
    if (this.card) return [this.card];
    const alike = Map.groupBy(this.cards.filter((card) => !this.isPutOff(card)), (card) => this.criteria.map((own) => this.scoreOf(card, own)).join());
    return [...alike.values()].reduce((most, own) => (own.length > most.length ? own : most), []);
  }

  get isRightOrWrong() {
    return this.criteria.length === 1 && this.criteria[0].levels.length === 2;
  }

  get canStepBack() {
    return this.#steps.length > 0;
  }

  get canStepOn() {
    return this.#undone.length > 0;
  }

  get #state() {
    return structuredClone({ corrections: this.memory.corrections, later: this.memory.later });
  }

  #step(changes) {
    this.#steps.push(this.#state);
    this.#undone = [];
    this.memory.keep({ ...changes, future: [], shown: this.offered.map(({ id }) => id) });
  }

  #move(from, to) {
    to.push(this.#state);
    this.memory.keep(from.pop());
    this.point(this.card, this.criterion);
  }

  #forgetTyping() {
    [this.#typed, this.#hasGivenPart] = ["", false];
  }

  stepBack = () => this.#move(this.#steps, this.#undone);
  stepOn = () => this.#move(this.#undone, this.#steps);

  point(card, criterion = 0) {
    [this.card, this.criterion, this.slip] = [card, criterion, ""];
    this.#forgetTyping();
  }

  #give(score) {
    const { corrections, later } = this.#state;
    for (const { id } of this.card ? [this.card] : this.cards) {
      corrections[id] = { ...corrections[id], [this.criteria[this.criterion].name]: score };
    }
    this.#step({ corrections, later: later.filter((id) => id !== this.card?.id) });
  }

  give(card, criterion, score) {
    this.point(card, this.criteria.indexOf(criterion));
    this.#give(score);
  }

  putOff(card) {
    const { later } = this.memory;
    this.point(card);
    this.#step({ later: this.isPutOff(card) ? later.filter((id) => id !== card.id) : [...later, card.id] });
  }

  /** A card's letter turns right into wrong and back. On any other scale it points at each criterion in turn. */
  press(card) {
    const [only] = this.criteria;
    if (this.isRightOrWrong) this.give(card, only, only.levels.findLast((level) => level !== this.scoreOf(card, only)));
    else this.point(card, card === this.card ? (this.criterion + 1) % this.criteria.length : 0);
  }

  /** Through the criteria of "all", and then those of each card. */
  moveAlong(by) {
    const { length } = this.criteria;
    const place = Math.max(0, (this.cards.indexOf(this.card) + 1) * length + this.criterion + by);
    if (place < (this.cards.length + 1) * length) this.point(this.cards[Math.floor(place / length) - 1] ?? null, place % length);
  }

  moveCards(by) {
    const place = this.card ? this.cards.indexOf(this.card) + by : Math.min(0, by);
    if (place < this.cards.length) this.point(this.cards[place] ?? null, this.criterion);
  }

  #spellings(level) {
    return this.criteria[this.criterion].levels.at(-1) <= 0 ? [`${level}`, `${-level}`] : [`${level}`];
  }

  #levelSpelled(text) {
    return this.criteria[this.criterion].levels.find((level) => this.#spellings(level).includes(text));
  }

  /** What has been typed is all there is. Unless it is a score, it is a slip, and nothing of it stays. */
  endTyping() {
    if (this.#typed && this.#levelSpelled(this.#typed) === undefined) {
      if (this.#hasGivenPart) this.memory.keep(this.#steps.pop());
      this.slip = this.#typed;
    }
    this.#forgetTyping();
  }

  /** One character of a score. The pointer moves on only once no longer score can follow, so 1 then 0 is 10. */
  type(character) {
    const typed = (this.#typed += character);
    const possible = this.criteria[this.criterion].levels.filter((level) => this.#spellings(level).some((own) => own.startsWith(typed)));
    if (!possible.length) return this.endTyping();
    if (this.#levelSpelled(typed) === undefined) return;
    if (this.#hasGivenPart) this.memory.keep(this.#steps.pop());
    this.#give(this.#levelSpelled(typed));
    this.#hasGivenPart = true;
    if (possible.length === 1) this.point(this.card, (this.criterion + 1) % this.criteria.length);
  }
}
