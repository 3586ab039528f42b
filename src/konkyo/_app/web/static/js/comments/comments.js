// One question's comments on a marking page: who has which, giving one, and taking that back.

import { api } from "../api.js";
import { h } from "../dom.js";
import { t } from "../language.js";
import { askForComment } from "./dialog.js";

/** A target is a card {id, text, copies}, or with `student` one student who wrote it. */
export class Comments {
  all = [];
  /** The last giving or taking, for as long as nothing else has been done: {id, students, given, isUndone}. */
  #last = null;

  /** `tell(kind, text)` shows what became of a change. */
  constructor(exam, progress, tell) {
    this.rubric = exam.rubric.questions[progress.name];
    this.examPath = `/exams/${exam.id}`;
    this.path = `${this.examPath}/questions/${progress.number}/comments`;
    this.pageAddress = `#${this.examPath}/comments/${progress.number}`;
    this.tell = tell;
  }

  async load() {
    this.all = await api("GET", this.path);
    return this;
  }

  /** How many of a target's students have a comment. */
  static count({ given }, { id, student }) {
    return given.filter(([card, number]) => (student === undefined ? card === id : number === student)).length;
  }

  on(target) {
    return this.all.filter((comment) => Comments.count(comment, target) > 0);
  }

  isOnAll(comment, targets) {
    return targets.length > 0 && targets.every((own) => Comments.count(comment, own) === own.copies);
  }

  badge(target) {
    const texts = this.on(target).map(({ text }) => text);
    return texts.length > 0 && h("span.badge.commented", { title: texts.join("\n") }, `✎${texts.length}`);
  }

  lines(target) {
    const line = (comment) => h("li.lines", comment.text,
      Comments.count(comment, target) < target.copies && h("small", t("comment.some", { n: Comments.count(comment, target) })));
    return this.on(target).length > 0 && h("ul.given-comments", this.on(target).map(line));
  }

  /** Resolves once the dialog has closed. Those of `targets` that are not in `ticked` can be ticked there. */
  async ask(targets, ticked = targets) {
    await this.load();
    await askForComment(this, targets, ticked);
  }

  async write(text, audience, targets) {
    const { id } = await api("POST", this.path, { text, audience });
    if (!audience) return this.give(id, targets, true);
    await this.load();
    this.settle();
    this.tell("good", t("comment.written"));
  }

  async give(id, targets, given) {
    const whole = targets.filter(({ student }) => student === undefined);
    const students = await this.#send(id, {
      given, cards: whole.map((card) => card.id), students: targets.flatMap(({ student }) => student ?? []),
    });
    this.#last = students.length ? { id, students, given, isUndone: false } : null;
  }

  async #send(id, giving, kind = "good") {
    const students = await api("POST", `${this.examPath}/comments/${id}/students`, giving);
    await this.load();
    const words = !students.length ? "comment.unchanged" : giving.given ? "comment.given" : "comment.taken";
    this.tell(kind, t(words, { n: students.length, text: this.all.find((own) => own.id === id)?.text ?? "" }));
    return students;
  }

  /** `way` is "undo" or "redo". */
  can(way) {
    return this.#last?.isUndone === (way === "redo");
  }

  async move(way) {
    const [last, isUndone] = [this.#last, way === "undo"];
    await this.#send(last.id, { students: last.students, given: last.given !== isUndone }, isUndone ? "undone" : "good");
    last.isUndone = isUndone;
  }

  /** Something else has been done, so that is what an undo now means. */
  settle() {
    this.#last = null;
  }
}
