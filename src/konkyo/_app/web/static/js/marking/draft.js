// The marks that are being given to one answer, before they are saved.

import { joined, wordSpans } from "./text.js";

// Letters that no command uses, for the scores that have no digit of their own.
const SPARE_KEYS = "qwrtyuiopadfhjklcvbnm";

function withKeys(scores) {
  const spare = [...SPARE_KEYS];
  const digit = (score) => Number.isInteger(score) && Math.abs(score) < 10 && (score >= 0 || !scores.includes(-score));
  return scores.map((score) => ({ score, key: digit(score) ? String(Math.abs(score)) : spare.shift() }));
}

export class Draft {
  constructor(answer, rubric) {
    this.answer = answer;
    this.criteria = Object.entries(rubric.criteria).map(([name, { description, scores }], pen) => {
      const saved = Object.hasOwn(answer.marks, name) ? answer.marks[name] : null;
      const suggested = !saved && Object.hasOwn(answer.suggestion?.criteria ?? {}, name) ? answer.suggestion.criteria[name] : null;
      return {
        name, description, pen, saved, suggested,
        levels: withKeys(scores),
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
    this.steps = [];
    this.activate(this.doubtful ?? open[0] ?? this.criteria[0]);
  }

  activate(criterion) {
    this.active = criterion;
    this.cursor = criterion.score ?? criterion.suggested?.score ?? null;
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
    Object.assign(this.active, values);
  }

  give(score) {
    this.#change({ score });
    const after = this.criteria.indexOf(this.active) + 1;
    const rest = [...this.criteria.slice(after), ...this.criteria.slice(0, after)];
    this.activate(rest.find((own) => own.score === null) ?? this.active);
  }

  addEvidence(span) {
    this.#change({ evidence: joined([...(this.active.evidence ?? []), span]) });
  }

  removeEvidence(criterion, span) {
    this.activate(criterion);
    this.#change({ evidence: this.evidenceOf(criterion).filter((own) => own !== span) });
  }

  /** False if there is nothing in this draft to take back. */
  stepBack() {
    if (!this.steps.length) return false;
    const [criterion, values] = this.steps.pop();
    this.activate(Object.assign(criterion, values));
    return true;
  }

  moveCriterion(by) {
    this.activate(this.criteria.at((this.criteria.indexOf(this.active) + by) % this.criteria.length));
  }

  moveCursor(by) {
    const scores = this.active.levels.map(({ score }) => score);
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
