// The marks that are being given to one answer, before they are saved.

import { criterionText } from "../language.js";
import { carried, joined } from "./text.js";

/**
 * @typedef {object} Criterion
 * @property {string} name
 * @property {string} description
 * @property {number[]} scores Its scale.
 * @property {number} pen Its place in the rubric, which gives its colour.
 * @property {Mark | null} saved
 * @property {SuggestedMark | null} suggested
 * @property {number} neutral The score that needs no evidence.
 * @property {number | null} score
 * @property {Span[] | null} evidence
 * @typedef {Pick<Criterion, "name" | "score" | "evidence">} Values
 * @typedef {import("./undo.js").UndoStack<Values, import("./saving.js").Save>} Stack
 */

export class Draft {
  /** @type {Set<SimilarAnswer>} The similar answers that are ticked. */
  together = new Set();
  /** @type {number | null} The score that Enter would give. */
  cursor = null;
  #stack;

  /**
   * @param {Answer} answer
   * @param {QuestionRubric} rubric
   * @param {Stack} stack
   */
  constructor(answer, rubric, stack) {
    this.answer = answer;
    this.#stack = stack;
    /** @type {Criterion[]} Always in the rubric's order, so that the same digits mean the same on every answer. */
    this.criteria = Object.entries(rubric.criteria).map(([name, criterion], pen) => {
      const { scores } = criterion;
      const saved = Object.hasOwn(answer.marks, name) ? answer.marks[name] : null;
      const suggested =
        !saved && answer.suggestion && Object.hasOwn(answer.suggestion.criteria, name)
          ? answer.suggestion.criteria[name]
          : null;
      return {
        name,
        scores,
        pen,
        saved,
        suggested,
        description: criterionText(criterion),
        neutral: scores.reduce((a, b) => (Math.abs(b) < Math.abs(a) ? b : a)),
        score: saved?.score ?? null,
        evidence: saved?.evidence ?? null,
      };
    });
    const open = this.criteria.filter(({ score }) => score === null);
    /** @param {Criterion} criterion */
    const sureness = ({ suggested }) => suggested?.confidence ?? 1;
    const leastSure = open.toSorted((a, b) => sureness(a) - sureness(b))[0];
    this.doubtful = open.length > 1 && sureness(leastSure) < 1 ? leastSure : null;
    this.active = open[0] ?? this.criteria[0];
    this.activate(this.active);
  }

  /** @param {Criterion} criterion */
  activate(criterion) {
    this.active = criterion;
    this.cursor = criterion.score ?? criterion.suggested?.score ?? null;
  }

  /**
   * Go on with the unsaved work on this answer, whose reading has been corrected since.
   * @param {Draft} earlier
   */
  takeOver({ answer, criteria, active }) {
    for (const criterion of this.criteria) {
      const { score, evidence, saved } = criteria[criterion.pen];
      if (score !== (saved?.score ?? null)) criterion.score = score;
      if (evidence !== (saved?.evidence ?? null))
        criterion.evidence = evidence && carried(evidence, answer.text, this.answer.text);
    }
    this.activate(this.criteria[active.pen]);
  }

  get isEdited() {
    return this.criteria.some(
      ({ score, evidence, saved }) => score !== (saved?.score ?? null) || evidence !== (saved?.evidence ?? null),
    );
  }

  get isComplete() {
    return this.criteria.every(({ score }) => score !== null);
  }

  /**
   * A person's own evidence; failing that the suggested, for as long as the suggested score stands.
   * @param {Criterion} criterion
   */
  evidenceOf({ evidence, suggested, score, saved, neutral }) {
    if (score === neutral && evidence === (saved?.evidence ?? null) && score !== saved?.score) return [];
    if (evidence) return evidence;
    return suggested?.evidence.length && (score ?? suggested.score) === suggested.score ? suggested.evidence : null;
  }

  /** @param {Partial<Values>} changes */
  #change(changes) {
    const { name, score, evidence } = this.active;
    const [undo, redo] = [
      { name, score, evidence },
      { name, score, evidence, ...changes },
    ];
    this.#stack.add({ kind: "edit", of: String(this.answer.id), undo, redo });
    this.restore(redo);
  }

  /** @param {Values} values */
  restore(values) {
    this.activate(Object.assign(this.criteria.find(({ name }) => name === values.name) ?? this.active, values));
  }

  /** @param {number} score */
  give(score) {
    this.#change({ score });
  }

  /** Go to the next criterion that has no score. In a correction they all have one, and come in their order. */
  advance() {
    const after = this.criteria.indexOf(this.active) + 1;
    const rest = [...this.criteria.slice(after), ...this.criteria.slice(0, after)];
    this.activate(rest.find(({ score }) => score === null) ?? this.criteria[after] ?? this.active);
  }

  /** @param {Span} span */
  addEvidence(span) {
    this.#change({ evidence: joined([...(this.active.evidence ?? []), span]) });
  }

  /** @param {Criterion} criterion @param {Span} span */
  removeEvidence(criterion, span) {
    this.activate(criterion);
    this.#change({ evidence: (this.evidenceOf(criterion) ?? []).filter((other) => other !== span) });
  }

  /** @param {number} by */
  moveCriterion(by) {
    const { length } = this.criteria;
    this.activate(this.criteria[(this.criteria.indexOf(this.active) + by + length) % length]);
  }

  /** @param {number} by */
  moveCursor(by) {
    const { scores } = this.active;
    const index = this.cursor === null ? (by > 0 ? 0 : scores.length - 1) : scores.indexOf(this.cursor) + by;
    this.cursor = scores[index] ?? this.cursor;
  }

  /** @param {SimilarAnswer} similar */
  toggle(similar) {
    if (!this.together.delete(similar)) this.together.add(similar);
  }

  toggleAll() {
    const { similar } = this.answer;
    this.together = new Set(this.together.size < similar.length ? similar : []);
  }

  /** @returns {import("./saving.js").Request} */
  toRequest() {
    const evidence = this.criteria
      .map((criterion) => [criterion.name, this.evidenceOf(criterion)])
      .filter(([, spans]) => spans);
    return {
      answer: this.answer.id,
      version: this.answer.version,
      scores: Object.fromEntries(this.criteria.map(({ name, score }) => [name, Number(score)])),
      evidence: Object.fromEntries(evidence),
      together: [...this.together].map(({ id, version }) => ({ answer: id, version })),
    };
  }
}
