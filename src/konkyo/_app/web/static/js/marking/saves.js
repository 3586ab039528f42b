// This tab's saves on one question, for undoing and redoing. They outlast a reload, and hold no student's words.

import { api, marker } from "../api.js";
import { ask, h } from "../dom.js";
import { t } from "../language.js";
import { scoresText } from "../ledger/effects.js";

const MOST_REMEMBERED = 200;

/** A save is {id, answer, scores, others}, where `others` counts the ticked answers. */
export function saveText(key, { answer, scores, others }) {
  return t(key, { id: String(answer), scores: scoresText(scores) }) + (others ? t("saved.others", { n: others }) : "");
}

export class Saves {
  constructor(exam, question) {
    this.path = `/exams/${exam.id}`;
    this.key = `saves:${exam.id}:${question}`;
    this.stacks = JSON.parse(sessionStorage.getItem(this.key)) ?? { undo: [], redo: [] };
  }

  #keep() {
    this.stacks.undo = this.stacks.undo.slice(-MOST_REMEMBERED);
    sessionStorage.setItem(this.key, JSON.stringify(this.stacks));
  }

  add(save) {
    this.stacks = { undo: [...this.stacks.undo, save], redo: [] };
    this.#keep();
  }

  /** `verb` is "undo" or "redo". */
  next(verb) {
    return this.stacks[verb].at(-1);
  }

  /** For a save that is not on the screen. */
  async confirm(verb) {
    const save = this.next(verb);
    const { text } = await api("GET", `${this.path}/answers/${save.answer}`);
    const body = [h("p", saveText("saved.described", save)), h("p.text.clipped.soft", text.trim() || t("blank"))];
    return Boolean(await ask(t(`saved.${verb}Other`), body, [["", t("cancel")], ["yes", t(verb), "primary"]], { unasked: true }));
  }

  async move(verb) {
    const save = this.next(verb);
    try {
      await api("POST", `${this.path}/history/${save.id}/${verb}`, { marker: marker() });
      this.stacks[verb === "undo" ? "redo" : "undo"].push(this.stacks[verb].pop());
    } catch (error) {
      // Somebody has built on it, so it would only stand in the way of the earlier ones.
      if (error.code === "conflict") this.stacks[verb].pop();
      throw error;
    } finally {
      this.#keep();
    }
  }
}
