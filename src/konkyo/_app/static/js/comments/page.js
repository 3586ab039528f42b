// The one place where a question's comments are reworded, and where one sees whom each reaches.

import { api } from "../api.js";
import { ask, field, fill, h } from "../dom.js";
import { t } from "../language.js";
import { studentLink } from "../ledger/student.js";
import { questionChooser } from "../pages/answers.js";
import { chosenQuestion } from "../progress.js";
import { guardUnsaved } from "../unsaved.js";
import { audienceChooser, audienceText, commentBox } from "./parts.js";

const A_PAGE = 100;

/** @typedef {import("./comments.js").Comment} Comment */

/** @param {import("../marking/page.js").PageContext} context */
export async function commentsPage({ root, exam, question, signal, onLeaving }) {
  const progress = chosenQuestion(exam, question);
  const path = `/exams/${exam.id}/questions/${progress.number}/comments`;
  const [list, news] = [h(".comment-list"), h("span.status.good.grow", { role: "status" })];
  /** @type {(query?: string) => Promise<Comment[]>} */
  const fetchAll = (query = "") => api("GET", path + query);
  /** @type {Map<number, string>} By comment, the wording that is not saved yet. */
  const drafts = new Map();
  let shown = A_PAGE;

  /** @param {Comment} comment */
  function whom({ by_score: isByScore, audience, from_sheet: isFromSheet }) {
    if (isByScore) return audience ? audienceText(audience) : t("comment.to.gone");
    return t(isFromSheet ? "comment.to.sheet" : "comment.to.chosen");
  }

  /** @param {Comment} comment */
  function card(comment) {
    const address = `/exams/${exam.id}/comments/${comment.id}`;
    const [status, readers, summary] = [h("span.status.grow", { role: "status" }), h("div"), h("summary")];
    /** @type {(kind: string, text: string) => void} */
    const tell = (kind, text) => (fill(status, text).className = `status grow ${kind}`);
    const box = commentBox(() => button.click(), { value: drafts.get(comment.id) ?? comment.text, "aria-label": t("comment.button"), oninput: edited });
    const button = h("button.primary", { onclick: () => attempt(reword) }, t("save"));

    function edited() {
      if (box.value.trim() === comment.text.replace(/\r\n?/g, "\n").trim()) drafts.delete(comment.id);
      else drafts.set(comment.id, box.value);
      button.disabled = !drafts.get(comment.id)?.trim();
      tell("", drafts.has(comment.id) ? t("notSaved") : "");
    }

    /** @param {() => Promise<void>} work */
    async function attempt(work) {
      try {
        await work();
      } catch (error) {
        const { code, message } = /** @type {import("../api.js").Refusal} */ (error);
        tell("bad", code === "offline" ? t("notConfirmed") : message);
        // The other wording has now been read, so a second try replaces it.
        if (code === "conflict") comment.text = (await fetchAll()).find(({ id }) => id === comment.id)?.text ?? "";
      }
    }

    async function reword() {
      const text = box.value.trim();
      await api("PUT", address, { seen: comment.text, text });
      comment.text = text;
      edited();
      if (!drafts.has(comment.id)) tell("good", t("comment.reworded", { n: comment.students }));
    }

    async function remove() {
      const choices = [["", t("cancel")], ["yes", t("comment.delete"), "danger"]];
      if (!(await ask(t("comment.deleteTitle", { n: comment.students }), h("p.lines", comment.text), choices))) return;
      await api("DELETE", address, { seen: comment.text });
      drafts.delete(comment.id);
      await load();
    }

    async function listReaders() {
      /** @type {{number: number, text: string}[]} */
      const found = await api("GET", `${address}/students`);
      const takeOff = (/** @type {{number: number}} */ { number }) => attempt(async () => {
        comment.students -= (await api("POST", `${address}/students`, { given: false, students: [number] })).length;
        await listReaders();
      });
      fill(summary, t("comment.reaches", { n: comment.students }));
      fill(readers, h("table", found.map((reader) => h("tr", h("td", studentLink(exam, progress.number, reader)), h("td.text", reader.text),
        h("td.right", !comment.by_score && h("button.quiet", { onclick: () => takeOff(reader) }, t("comment.takeOff")))))),
      comment.students > found.length && h("p.soft", t("andMore", { n: comment.students - found.length })));
    }

    edited();
    fill(summary, t("comment.reaches", { n: comment.students }));
    return h("section.card.comment-card", { "data-comment": comment.id },
      h("span.label", whom(comment)), box,
      h(".actions", status, h("button.danger", { onclick: () => attempt(remove) }, t("comment.delete")), button),
      comment.students ? h("details", { ontoggle: (/** @type {any} */ { target }) => target.open && listReaders() }, summary, readers) : h("small", t("comment.nobody")));
  }

  async function load() {
    const all = (await fetchAll("?counted=true")).sort((a, b) => Number(a.from_sheet) - Number(b.from_sheet));
    const more = () => {
      shown += A_PAGE;
      return load();
    };
    fill(list, all.slice(0, shown).map(card), all.length > shown && h("button", { onclick: more }, t("andMore", { n: all.length - shown })));
  }

  const to = audienceChooser(exam.rubric.questions[progress.name], t("comment.to.later"));
  const box = commentBox(() => add.click(), { placeholder: t("comment.placeholder"), oninput: () => (add.disabled = !box.value.trim()) });
  const add = h("button.primary", { disabled: true, onclick: write }, t("comment.create"));

  async function write() {
    add.disabled = true;
    fill(news);
    try {
      await api("POST", path, { text: box.value, audience: to.audience });
      box.value = "";
    } finally {
      add.disabled = !box.value.trim();
    }
    await load();
    fill(news, t("comment.written"));
  }

  await load();
  guardUnsaved({ onLeaving, signal }, () => drafts.size > 0 || Boolean(box.value.trim()), "comment.unsaved");
  fill(root, h(".narrow",
    h(".title", questionChooser(exam, progress, "comments")),
    h("p.soft", t("comment.lead")),
    h("section.card.comment-card.new", field(t("comment.new"), box), field(t("comment.to"), to.element), h(".actions", news, add)),
    list));
}
