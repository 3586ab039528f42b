// Undo and redo. Edits, comments and saves lie in one stack, so Z always takes back the last thing that was done.

import { api, asRefusal, marker } from "../api.js";
import { t } from "../language.js";
import { examPath } from "./crops.js";
import { askReading } from "./handwriting.js";

const MOST_REMEMBERED = 200;

/**
 * @typedef {"undo" | "redo"} Verb
 * @typedef {{kind: "save", action: number | number[]}} Save An action for each question that it marked. Each page adds
 *   what it needs to show it again.
 * @typedef {{kind: "comment", id: number, students: number[], given: boolean}} Giving
 * @typedef {{kind: "standing", id: number, text: string, audience: import("../comments/comments.js").Audience}} Writing A comment for all with some score.
 * @typedef {{kind: "reading", action: number, answer: number}} Reading A corrected reading of handwriting.
 * @typedef {{kind: "nothing"}} Nothing Something was asked for that was so already.
 */

/**
 * An edit is unsaved, and lasts while what it is `of` is in view.
 * @template Values, Saved
 * @typedef {{kind: "edit", of: string, undo: Values, redo: Values} | Saved | Giving | Writing | Reading | Nothing} Step
 */

/**
 * This tab's steps on one question. They outlast a reload, and hold no student's words.
 * @template Values
 * @template {Save} Saved
 */
export class UndoStack {
  #key;
  /** @type {Record<Verb, Step<Values, Saved>[]>} */
  #steps;

  /** @param {string} name */
  constructor(name) {
    this.#key = `undo:${name}`;
    this.#steps = JSON.parse(sessionStorage.getItem(this.#key) ?? "null") ?? { undo: [], redo: [] };
  }

  #keep() {
    this.#steps.undo = this.#steps.undo.slice(-MOST_REMEMBERED);
    sessionStorage.setItem(this.#key, JSON.stringify(this.#steps));
  }

  /** @param {Step<Values, Saved>} step */
  add(step) {
    this.#steps = { undo: [...this.#steps.undo, step], redo: [] };
    this.#keep();
  }

  /** Record that nothing was changed, so that a Z which is meant for that does not undo the step before. */
  addNothing() {
    if (this.next("undo")) this.add({ kind: "nothing" });
  }

  /** @param {Verb} verb */
  next(verb) {
    return this.#steps[verb].at(-1);
  }

  /** @param {Verb} verb */
  drop(verb) {
    const step = this.#steps[verb].pop();
    this.#keep();
    return step;
  }

  /**
   * Record that the next step has been undone or redone.
   * @param {Verb} verb
   */
  shift(verb) {
    this.#steps[verb === "undo" ? "redo" : "undo"].push(...this.#steps[verb].splice(-1));
    this.#keep();
  }

  /** @param {string} [inView] What the edits that are kept are of. */
  forgetEdits(inView) {
    /** @param {Step<Values, Saved>} step */
    const isKept = (step) => step.kind !== "edit" || step.of === inView;
    this.#steps = { undo: this.#steps.undo.filter(isKept), redo: this.#steps.redo.filter(isKept) };
    this.#keep();
  }

  /**
   * Undo or redo the next step on the server.
   * @param {Verb} verb
   * @param {() => Promise<unknown>} request
   */
  async send(verb, request) {
    try {
      await request();
    } catch (error) {
      // Somebody has built on it or deleted it, so it would only stand in the way of the earlier steps.
      if (["conflict", "not_found"].includes(asRefusal(error).code)) this.drop(verb);
      throw error;
    }
    this.shift(verb);
  }

  /** @param {Verb} verb @param {string} path The exam's. @param {Save | Reading} save */
  sendSave(verb, path, { action }) {
    return this.send(verb, async () => {
      for (const one of [action].flat()) await api("POST", `${path}/history/${one}/${verb}`, { marker: marker() });
    });
  }
}

/**
 * The commands of Z and Y, and `correct`, which asks for another reading of an answer.
 * @template Values
 * @template {Save} Saved
 * @param {object} page
 * @param {UndoStack<Values, Saved>} page.stack
 * @param {() => import("./machine.js").Machine} page.machine
 * @param {(kind: string, text: string) => void} page.tell
 * @param {(values: Values) => void} [page.moveEdit] Puts back an edit's `undo` or `redo`.
 * @param {(verb: Verb, step: Giving | Writing) => Promise<unknown>} [page.moveComment]
 * @param {(verb: Verb, save: Saved) => Promise<unknown>} page.moveSave
 * @param {(answer: number) => Promise<unknown>} page.showAgain Follows a change to that answer's reading.
 */
export function undoCommands({ stack, machine, tell, moveEdit, moveComment, moveSave, showAgain }) {
  /** @param {Shown} answer */
  const correct = (answer) =>
    machine().run(async () => {
      const action = await askReading(answer);
      if (!action || !answer.handwriting) return;
      stack.add({ kind: "reading", action, answer: answer.handwriting.answer });
      await showAgain(answer.handwriting.answer);
      tell("good", t("✓ The reading is corrected"));
    });

  /** @param {Verb} verb @param {Reading} step */
  async function moveReading(verb, step) {
    await stack.sendSave(verb, examPath(), step);
    await showAgain(step.answer);
    if (verb === "undo") tell("undone", t("Undone: the reading is as it was"));
    else tell("good", t("✓ The reading is corrected"));
  }

  /** @param {Verb} verb */
  function move(verb) {
    const step = stack.next(verb);
    if (!step) return;
    if (step.kind === "nothing") {
      stack.drop(verb);
      tell("", t("Your last step changed nothing. Press Z again to undo the one before it"));
    } else if (step.kind === "edit") {
      stack.shift(verb);
      moveEdit?.(step[verb]);
    } else if (step.kind === "reading") {
      machine().run(() => moveReading(verb, step), ["z", "y"]);
    } else {
      machine().run(async () => (step.kind === "save" ? moveSave(verb, step) : moveComment?.(verb, step)), ["z", "y"]);
    }
  }
  return { z: () => move("undo"), y: () => move("redo"), correct };
}
