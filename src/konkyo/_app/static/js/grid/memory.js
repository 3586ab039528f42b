// What this tab remembers of one question, through reloads and visits to other pages. It holds no answer's text.

import { t } from "../language.js";
import { UndoStack } from "../marking/undo.js";
import { studentsOn } from "./controls.js";

const MOST_PUT_OFF = 200;

/**
 * @typedef {"mark" | "look" | "short" | "glance"} PageName
 * @typedef {import("../marking/undo.js").Save & {page: PageName, replaces: boolean, students: number,
 *   scores: [card: number, Scores][]}} Save
 * @typedef {UndoStack<Pick<Memory, "corrections" | "later">, Save>} Stack
 * @typedef {import("./saving.js").Change} Change
 */

export class Memory {
  /** @type {Record<number, Scores>} By card, scores that are chosen but not confirmed. */
  corrections = {};
  /** @type {number[]} The cards to show again. */
  shown = [];
  /** @type {number[]} The cards that were put off. */
  later = [];
  /** @type {[kind: string, text: string, why?: string] | null} What to say on the next page that is drawn. */
  news = null;
  /** What the corrections were judged by: the question's criteria and model answers, as JSON. */
  basis = "";

  #exam;
  #question;
  /** @type {Stack} */
  #stack;

  /** @param {Exam} exam @param {number} question 0 stands for all the short questions together. */
  constructor(exam, question) {
    this.#exam = exam.id;
    this.#question = question;
    this.#stack = new UndoStack(this.path);
    Object.assign(this, JSON.parse(sessionStorage.getItem(this.path) ?? "{}"));
  }

  get stack() {
    return this.#stack;
  }

  get examPath() {
    return `/exams/${this.#exam}`;
  }

  get questionPath() {
    return `${this.examPath}/questions/${this.#question}`;
  }

  get path() {
    return `${this.examPath}/grid/${this.#question}`;
  }

  /** @param {PageName} page */
  address(page) {
    return `#${this.examPath}/${page}/${this.#question}`;
  }

  /** @param {Partial<Pick<Memory, "corrections" | "shown" | "later" | "news" | "basis">>} changes */
  keep(changes) {
    Object.assign(this, changes);
    this.later = this.later.slice(-MOST_PUT_OFF);
    sessionStorage.setItem(this.path, JSON.stringify(this));
  }

  /**
   * Drop the corrections that were made under another rubric, or they would hide the new rubric's suggestions.
   * @param {unknown[]} rubric What stands for it.
   * @param {{id: number}[]} inView
   */
  judgeBy(rubric, inView) {
    const basis = JSON.stringify(rubric);
    if (basis === this.basis) return;
    if (inView.some(({ id }) => this.corrections[id]))
      this.news = [
        "",
        "",
        t(
          "The rubric has changed, so the scores that you had not confirmed are replaced by new suggestions. Read them again.",
        ),
      ];
    this.#stack.forgetEdits();
    this.keep({ basis, corrections: {} });
  }

  takeNews() {
    const { news } = this;
    this.keep({ news: null });
    return news;
  }

  /** @param {string} text Said after the news that is waiting. */
  addNews(text) {
    this.keep({ news: ["good", [this.news?.[1], text].filter(Boolean).join(" · ")] });
  }

  /** @param {Save["action"]} action @param {PageName} page @param {Change[]} cards */
  saved(action, page, cards) {
    const replaces = cards.some(({ seen }) => Object.keys(seen).length);
    /** @type {Save} */
    const save = {
      kind: "save",
      action,
      page,
      replaces,
      students: studentsOn(cards),
      scores: cards.map(({ id, scores }) => [id, scores]),
    };
    this.#stack.forgetEdits();
    this.#stack.add(save);
    this.#settle(save, t("✓ Saved the marks of {n} {n:student|students}", { n: save.students }));
  }

  /** @param {Change[]} cards Somebody else's marks stand on these. */
  leftAsMarked(cards) {
    for (const { id } of cards) delete this.corrections[id];
    this.addNews(
      t("{n} {n:student was|students were} already marked, and {n:keeps|keep} those marks", { n: studentsOn(cards) }),
    );
  }

  /** @param {Save} save @param {string} words */
  #settle(save, words) {
    for (const id of cardsOf(save)) delete this.corrections[id];
    this.keep({ shown: [], news: ["good", words] });
  }

  /**
   * Undo or redo a save. Undone cards are shown again with the scores that they were saved with, which no longer count.
   * @param {import("../marking/undo.js").Verb} verb
   * @param {Save} save
   */
  async move(verb, save) {
    await this.#stack.sendSave(verb, this.examPath, save);
    if (verb === "redo") {
      this.#settle(save, t("✓ Saved the marks of {n} {n:student|students} again", { n: save.students }));
      const inView = isOnAScreen(save) ? this.#stack.next("redo") : save;
      return this.keep({ shown: inView?.kind === "save" ? cardsOf(inView) : [] });
    }
    this.keep({
      corrections: { ...this.corrections, ...(isOnAScreen(save) && Object.fromEntries(save.scores)) },
      news: [
        "undone",
        save.replaces
          ? t("Undone: {n} {n:student has|students have} the earlier score", { n: save.students })
          : t("Undone: {n} {n:student is|students are} unmarked again, as shown", { n: save.students }),
      ],
      shown: cardsOf(save),
    });
  }
}

/** @param {Save} save */
const isOnAScreen = ({ page }) => page === "mark" || page === "short";

/** @param {Save} save @returns {number[]} */
const cardsOf = ({ scores }) => scores.map(([id]) => id);
