// What this tab remembers of one question, through reloads and visits to other pages. It holds no answer's text.

import { api, marker } from "../api.js";
import { t } from "../language.js";

const MOST_REMEMBERED = 200;

export class Memory {
  /** Scores chosen but not confirmed, by card and criterion. */
  corrections = {};
  /** The cards to show again, and those that were put off. */
  shown = [];
  later = [];
  /** Saves that can be undone and redone: {action, page, scores, students}. */
  past = [];
  future = [];
  /** What to say on the next page that is drawn: [kind, text]. */
  news = null;

  #exam;
  #question;

  constructor(exam, question) {
    [this.#exam, this.#question] = [exam.id, question];
    Object.assign(this, JSON.parse(sessionStorage.getItem(this.path) ?? "{}"));
  }

  get path() {
    return `/exams/${this.#exam}/grid/${this.#question}`;
  }

  address(page) {
    return `#/exams/${this.#exam}/${page}/${this.#question}`;
  }

  keep(changes = {}) {
    Object.assign(this, changes);
    [this.past, this.later] = [this.past.slice(-MOST_REMEMBERED), this.later.slice(-MOST_REMEMBERED)];
    sessionStorage.setItem(this.path, JSON.stringify(this));
  }

  takeNews() {
    const { news } = this;
    this.keep({ news: null });
    return news;
  }

  /** Each of `cards` has the `scores` to give it. */
  async save(page, cards, rubricVersion, reason = "") {
    const { id: action } = await api("POST", `${this.path}/marks`, {
      marker: marker(), reason, rubric_version: rubricVersion,
      cards: cards.map(({ id, version, scores, suggested }) => ({ answer: id, version, scores, suggested })),
    });
    const students = cards.reduce((sum, { copies }) => sum + copies, 0);
    const save = { action, page, students, scores: cards.map(({ id, scores }) => [id, scores]) };
    this.#settle(save, "grid.saved");
    this.keep({ future: [] });
    return save;
  }

  #settle(save, words) {
    for (const [id] of save.scores) delete this.corrections[id];
    this.keep({ past: [...this.past, save], shown: [], news: ["good", t(words, { n: save.students })] });
  }

  async #move(saves, way) {
    const save = saves.at(-1);
    try {
      await api("POST", `/exams/${this.#exam}/history/${save.action}/${way}`, { marker: marker() });
    } catch (error) {
      if (error.code === "conflict") saves.pop();
      this.keep();
      throw error;
    }
    return saves.pop();
  }

  /** The cards are shown again with the scores that they were saved with, which no longer count. */
  async undo() {
    const save = await this.#move(this.past, "undo");
    const corrections = { ...this.corrections, ...(save.page === "mark" && Object.fromEntries(save.scores)) };
    const news = ["undone", t(`grid.undone.${save.page}`, { n: save.students })];
    this.keep({ corrections, news, future: [...this.future, save], shown: save.scores.map(([id]) => id) });
    return save;
  }

  async redo() {
    const save = await this.#move(this.future, "redo");
    this.#settle(save, "grid.redone");
    const inView = save.page === "mark" ? this.future.at(-1) : save;
    this.keep({ shown: inView?.scores.map(([id]) => id) ?? [] });
    return save;
  }
}
