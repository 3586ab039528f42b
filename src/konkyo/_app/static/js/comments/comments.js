// One question's comments on a marking page: who has which, giving one, and taking that back.

import { api } from "../api.js";
import { h } from "../dom.js";
import { t } from "../language.js";
import { askForComment } from "./dialog.js";

/**
 * @typedef {{id: number, text: string, copies: number, variants?: number[], student?: number}} Target A card with the
 *   `variants` that it stands for, or one `student` who wrote it.
 * @typedef {{criterion: string, score: number | null}} Audience
 * @typedef {{id: number, text: string, from_sheet: boolean, by_score: boolean, audience: Audience | null,
 *   given: [card: number, student: number][], students: number}} Comment
 */

/**
 * The numbers of a target's students who have a comment.
 * @param {Comment | undefined} comment
 * @param {Target} target
 */
function holders(comment, { id, variants = [], student }) {
  const cards = [id, ...variants];
  return (comment?.given ?? [])
    .filter(([card, number]) => (student === undefined ? cards.includes(card) : number === student))
    .map(([, number]) => number);
}

export class Comments {
  /** @type {Comment[]} */
  all = [];
  #stack;
  /** Whether a request of the open dialog got no reply, so that it may have been carried out. */
  #isUnanswered = false;

  /**
   * @param {Exam} exam
   * @param {Progress} progress
   * @param {(kind: string, text: string) => void} tell Shows what became of a change.
   * @param {import("../marking/undo.js").UndoStack<unknown, import("../marking/undo.js").Save>} [stack] On a page that can undo.
   */
  constructor(exam, progress, tell, stack) {
    this.rubric = exam.rubric.questions[progress.name];
    this.examPath = `/exams/${exam.id}`;
    this.path = `${this.examPath}/questions/${progress.number}/comments`;
    this.pageAddress = `#${this.examPath}/comments/${progress.number}`;
    this.tell = tell;
    this.#stack = stack;
  }

  async load() {
    this.all = await api("GET", this.path);
    return this;
  }

  /** @param {number} id */
  #find(id) {
    return this.all.find((comment) => comment.id === id);
  }

  /** @param {Target} target */
  on(target) {
    return this.all.filter((comment) => holders(comment, target).length > 0);
  }

  /** @param {Comment} comment @param {Target[]} targets */
  isOnAll(comment, targets) {
    return targets.length > 0 && targets.every((target) => holders(comment, target).length === target.copies);
  }

  /** @param {Target} target */
  badge(target) {
    const texts = this.on(target).map(({ text }) => text);
    return texts.length > 0 && h("span.badge.commented", { title: texts.join("\n") }, `✎${texts.length}`);
  }

  /** @param {Target} target */
  lines(target) {
    const lines = this.on(target).map((comment) => {
      const n = holders(comment, target).length;
      return h("li.lines", comment.text, n < target.copies && h("small", t(" ({n} of them)", { n })));
    });
    return lines.length > 0 && h("ul.given-comments", lines);
  }

  /**
   * Ask for a comment to answers that the page is showing. Resolves once the dialog has closed.
   * @param {Target[]} targets
   */
  ask(targets) {
    return this.choose(
      targets.map((value) => ({ value, isTicked: true })),
      { isRead: true },
    );
  }

  /**
   * Ask for a comment, and for the answers that should get it.
   * @param {import("../marking/checklist.js").Row<Target>[]} rows
   * @param {import("./dialog.js").Options} options
   */
  async choose(rows, options = {}) {
    await this.load();
    this.#isUnanswered = false;
    await askForComment(this, rows, options);
  }

  /** @param {string} text @param {Audience | null} audience */
  async #create(text, audience) {
    /** @type {{id: number}} */
    const { id } = await api("POST", this.path, { text, audience });
    return id;
  }

  /** @param {string} text @param {Audience | null} audience @param {Target[]} targets */
  async write(text, audience, targets) {
    const id = await this.#create(text, audience);
    if (!audience) return this.give(id, targets, true);
    if (this.#find(id)) this.#stack?.addNothing();
    else this.#stack?.add({ kind: "standing", id, text: text.trim(), audience });
    await this.load();
    this.tell("good", t("✓ Saved the comment"));
  }

  /** @param {number} id @param {Target[]} targets @param {boolean} given False takes it off. */
  async give(id, targets, given) {
    const cards = targets.filter(({ student }) => student === undefined).map((card) => card.id);
    const having = () => targets.flatMap((target) => holders(this.#find(id), target));
    const [before, wasUnanswered] = [having(), this.#isUnanswered];
    this.#isUnanswered = true;
    const changed = await this.#send(id, { given, cards, students: targets.flatMap(({ student }) => student ?? []) });
    // A request that is sent again changes nobody, though its first sending did.
    const students = !wasUnanswered ? changed : given ? having().filter((number) => !before.includes(number)) : before;
    if (students.length) this.#stack?.add({ kind: "comment", id, students, given });
    else this.#stack?.addNothing();
    this.#report("good", id, students, given);
  }

  /** @param {number} id @param {object} giving @returns {Promise<number[]>} The students whom it changed. */
  async #send(id, giving) {
    /** @type {number[]} */
    const students = await api("POST", `${this.examPath}/comments/${id}/students`, giving);
    await this.load();
    return students;
  }

  /** @param {string} kind @param {number} id @param {number[]} students @param {boolean} given */
  #report(kind, id, students, given) {
    const values = { n: students.length, text: this.#find(id)?.text ?? "" };
    this.tell(
      kind,
      !students.length
        ? t("✓ That was so already: {text}", values)
        : given
          ? t("✓ Comment given to {n}: {text}", values)
          : t("Comment taken off {n}: {text}", values),
    );
  }

  /**
   * Undo or redo a step.
   * @param {import("../marking/undo.js").Verb} verb
   * @param {import("../marking/undo.js").Giving | import("../marking/undo.js").Writing} step
   */
  async move(verb, step) {
    const [isUndo, kind] = [verb === "undo", verb === "undo" ? "undone" : "good"];
    await this.#stack?.send(verb, async () => {
      if (step.kind === "comment") {
        const given = step.given !== isUndo;
        return this.#report(kind, step.id, await this.#send(step.id, { students: step.students, given }), given);
      }
      const { text, audience } = step;
      if (isUndo) await api("DELETE", `${this.examPath}/comments/${step.id}`, { seen: text });
      else step.id = await this.#create(text, audience);
      await this.load();
      this.tell(kind, isUndo ? t("Comment withdrawn: {text}", { text }) : t("✓ Saved the comment"));
    });
  }
}
