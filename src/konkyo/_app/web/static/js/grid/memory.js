// What this tab remembers of one question, through reloads and visits to other pages. It holds no answer's text.

import { api, marker } from "../api.js";
import { t } from "../language.js";
import { studentsOn } from "./parts.js";

const MOST_REMEMBERED = 200;

export class Memory {
  /** Scores chosen but not confirmed, by card and criterion. */
  corrections = {};
  /** The cards to show again, and those that were put off. */
  shown = [];
  later = [];
  /** Saves that can be undone and redone: {action, page, replaces, scores, students}. */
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

  get examPath() {
    return `/exams/${this.#exam}`;
  }

  get questionPath() {
    return `${this.examPath}/questions/${this.#question}`;
  }

  get path() {
    return `${this.examPath}/grid/${this.#question}`;
  }

  address(page) {
    return `#${this.examPath}/${page}/${this.#question}`;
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

  saved(action, page, cards) {
    const replaces = page === "look" || cards.some(({ wasMarked }) => wasMarked);
    this.#settle({ action, page, replaces, students: studentsOn(cards), scores: cards.map(({ id, scores }) => [id, scores]) }, "grid.saved");
    this.keep({ future: [] });
  }

  /** Somebody else's marks stand on these cards. */
  leftAsMarked(cards, besideASave) {
    for (const { id } of cards) delete this.corrections[id];
    const text = [besideASave && this.news[1], t("grid.markedAlready", { n: studentsOn(cards) })].filter(Boolean).join(" · ");
    this.keep({ news: ["good", text] });
  }

  #settle(save, words) {
    for (const [id] of save.scores) delete this.corrections[id];
    this.keep({ past: [...this.past, save], shown: [], news: ["good", t(words, { n: save.students })] });
  }

  async #move(saves, way) {
    const save = saves.at(-1);
    try {
      await api("POST", `${this.examPath}/history/${save.action}/${way}`, { marker: marker() });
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
    const news = ["undone", t(save.replaces ? "grid.undone.replaced" : "grid.undone.unmarked", { n: save.students })];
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
