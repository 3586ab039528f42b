// The marks that are being given to one answer, before they are saved.

import { criterionText } from "./criterion-text.js";
import { joined, wordSpans } from "./text.js";
import { readTyped } from "./typing.js";

export class Draft {
  constructor(answer, rubric) {
    this.answer = answer;
    this.criteria = Object.entries(rubric.criteria).map(([name, criterion], pen) => {
      const [description, scores] = [criterionText(criterion), criterion.scores];
      const saved = Object.hasOwn(answer.marks, name) ? answer.marks[name] : null;
      const suggested = !saved && Object.hasOwn(answer.suggestion?.criteria ?? {}, name) ? answer.suggestion.criteria[name] : null;
      return {
        name, description, scores, pen, saved, suggested,
        neutral: scores.reduce((a, b) => (Math.abs(b) < Math.abs(a) ? b : a)),
        score: saved?.score ?? null,
        evidence: saved?.evidence ?? null,
      };
    });
    const open = this.criteria.filter(({ score }) => score === null);
    const sureness = ({ suggested }) => suggested?.confidence ?? 1;
    this.doubtful = open.length > 1 && open.some((own) => sureness(own) < 1) ? open.reduce((a, b) => (sureness(b) < sureness(a) ? b : a)) : null;
    // The doubtful criterion comes first; the others keep the rubric's order.
    if (this.doubtful) this.criteria = [this.doubtful, ...this.criteria.filter((own) => own !== this.doubtful)];
    this.together = new Set();
    this.picking = null;
    [this.steps, this.stepsUndone] = [[], []];
    this.activate(this.doubtful ?? open[0] ?? this.criteria[0]);
  }

  activate(criterion) {
    this.active = criterion;
    this.cursor = criterion.score ?? criterion.suggested?.score ?? null;
    this.clearTyped();
  }

  clearTyped() {
    this.typed = "";
    // "offScale" or "tooSoon". Until it is cleared no key gives a score, or every later digit would shift.
    this.slip = null;
  }

  /** The score, once the keys so far can mean no other. */
  type(key) {
    this.typed += key;
    const { score, mayGoOn } = readTyped(this.typed, this.active.scores);
    if (score === null && !mayGoOn) this.slip ??= "offScale";
    return this.slip || mayGoOn ? null : score;
  }

  /** The score that has been typed, though it could go on: 1, where there is also 10. */
  get typedScore() {
    return this.typed && !this.slip ? readTyped(this.typed, this.active.scores).score : null;
  }

  get isEdited() {
    return Boolean(this.typed) || this.criteria.some(({ score, evidence, saved }) =>
      score !== (saved?.score ?? null) || evidence !== (saved?.evidence ?? null));
  }

  get isComplete() {
    return this.criteria.every(({ score }) => score !== null);
  }

  /** A person's own evidence; failing that the suggested, for as long as the suggested score stands. */
  evidenceOf({ evidence, suggested, score, saved, neutral }) {
    if (score === neutral && evidence === (saved?.evidence ?? null) && score !== saved?.score) return [];
    if (evidence) return evidence;
    return suggested?.evidence.length && (score ?? suggested.score) === suggested.score ? suggested.evidence : null;
  }

  #change(values) {
    const { score, evidence } = this.active;
    this.steps.push([this.active, { score, evidence }]);
    this.stepsUndone = [];
    Object.assign(this.active, values);
  }

  give(score) {
    this.#change({ score });
    const after = this.criteria.indexOf(this.active) + 1;
    const rest = [...this.criteria.slice(after), ...this.criteria.slice(0, after)];
    // In a correction every criterion has a score already, and they come in their order.
    this.activate(rest.find((own) => own.score === null) ?? this.criteria[after] ?? this.active);
  }

  addEvidence(span) {
    this.#change({ evidence: joined([...(this.active.evidence ?? []), span]) });
  }

  removeEvidence(criterion, span) {
    this.activate(criterion);
    this.#change({ evidence: this.evidenceOf(criterion).filter((own) => own !== span) });
  }

  #step(from, to) {
    if (!from.length) return false;
    const [criterion, values] = from.pop();
    to.push([criterion, { score: criterion.score, evidence: criterion.evidence }]);
    this.activate(Object.assign(criterion, values));
    return true;
  }

  /** False if there is nothing in this draft to take back. */
  stepBack() {
    if (!this.typed) return this.#step(this.steps, this.stepsUndone);
    this.clearTyped();
    return true;
  }

  stepForward() {
    return this.#step(this.stepsUndone, this.steps);
  }

  /** Moving on from a number that could have gone on gives it. */
  moveTo(criterion) {
    if (criterion !== this.active && this.typedScore !== null) this.#change({ score: this.typedScore });
    this.activate(criterion);
  }

  moveCriterion(by) {
    this.moveTo(this.criteria.at((this.criteria.indexOf(this.active) + by) % this.criteria.length));
  }

  moveCursor(by) {
    const { scores } = this.active;
    this.clearTyped();
    const index = this.cursor === null ? (by > 0 ? 0 : scores.length - 1) : scores.indexOf(this.cursor) + by;
    this.cursor = scores[index] ?? this.cursor;
  }

  startPicking() {
    const words = wordSpans(this.answer.text);
    this.picking = words.length ? { words, anchor: 0, head: 0 } : null;
  }

  movePick(by, extending) {
    const { picking } = this;
    picking.head = Math.max(0, Math.min(picking.words.length - 1, picking.head + by));
    if (!extending) picking.anchor = picking.head;
  }

  get pickedSpan() {
    const { words, anchor, head } = this.picking;
    return [words[Math.min(anchor, head)][0], words[Math.max(anchor, head)][1]];
  }

  toggle(similar) {
    if (!this.together.delete(similar)) this.together.add(similar);
  }

  toRequest() {
    const evidence = this.criteria.map((own) => [own.name, this.evidenceOf(own)]).filter(([, spans]) => spans);
    return {
      answer: this.answer.id,
      version: this.answer.version,
      scores: Object.fromEntries(this.criteria.map(({ name, score }) => [name, score])),
      evidence: Object.fromEntries(evidence),
      together: [...this.together].map(({ id, version }) => ({ answer: id, version })),
    };
  }
}
