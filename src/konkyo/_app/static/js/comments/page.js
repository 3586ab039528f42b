// The one place where a question's comments are reworded, and where one sees whom each reaches.

import { api, asRefusal } from "../api.js";
import { agrees, field, fill, guardUnsaved, h } from "../dom.js";
import { t } from "../language.js";
import { studentLink } from "../ledger/student.js";
import { answerBody } from "../marking/handwriting.js";
import { chosenQuestion, questionChooser } from "../progress.js";
import { audienceChooser, audienceText, commentBox } from "./fields.js";

const A_PAGE = 100;

/** @typedef {import("./comments.js").Comment} Comment */

/** @param {PageContext} context */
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
    if (isByScore) return audience ? audienceText(audience) : t("Its criterion is no longer in the rubric");
    return isFromSheet ? t("From the sheet's comment column") : t("Chosen answers");
  }

  /** @param {Comment} comment */
  function card(comment) {
    const address = `/exams/${exam.id}/comments/${comment.id}`;
    const [status, readers, summary] = [h("span.status.grow", { role: "status" }), h("div"), h("summary")];
    /** @type {(kind: string, text: string) => void} */
    const tell = (kind, text) => (fill(status, text).className = `status grow ${kind}`);
    const box = commentBox(() => button.click(), {
      value: drafts.get(comment.id) ?? comment.text,
      "aria-label": t("Comment"),
      oninput: edited,
    });
    const button = h("button.primary", { onclick: () => attempt(reword) }, t("Save"));

    function edited() {
      if (box.value.trim() === comment.text.replace(/\r\n?/g, "\n").trim()) drafts.delete(comment.id);
      else drafts.set(comment.id, box.value);
      button.disabled = !drafts.get(comment.id)?.trim();
      tell("", drafts.has(comment.id) ? t("Not saved") : "");
    }

    /** @param {() => Promise<void>} work */
    async function attempt(work) {
      try {
        await work();
      } catch (error) {
        const { code, message } = asRefusal(error);
        tell("bad", code === "offline" ? t("The save was not confirmed. Save again.") : message);
        // The other wording has now been read, so a second try replaces it.
        if (code === "conflict") comment.text = (await fetchAll()).find(({ id }) => id === comment.id)?.text ?? "";
      }
    }

    async function reword() {
      const text = box.value.trim();
      await api("PUT", address, { seen: comment.text, text });
      comment.text = text;
      edited();
      if (!drafts.has(comment.id)) tell("good", t("✓ Saved, for {n} {n:student|students}", { n: comment.students }));
    }

    async function remove() {
      const title = t("Delete this comment, which reaches {n}?", { n: comment.students });
      if (!(await agrees(title, h("p.lines", comment.text), t("Delete"), { kind: "danger" }))) return;
      await api("DELETE", address, { seen: comment.text });
      drafts.delete(comment.id);
      await load();
    }

    async function listReaders() {
      /** @type {(Student & {number: number, text: string})[]} */
      const found = await api("GET", `${address}/students`);
      /** @param {{number: number}} reader */
      const takeOff = ({ number }) =>
        attempt(async () => {
          /** @type {number[]} */
          const changed = await api("POST", `${address}/students`, { given: false, students: [number] });
          comment.students -= changed.length;
          await listReaders();
        });
      fill(summary, t("Reaches {n} {n:student|students}", { n: comment.students }));
      fill(
        readers,
        h(
          "table",
          found.map((reader) =>
            h(
              "tr",
              h("td", studentLink(exam, progress.number, reader)),
              h("td", answerBody(reader)),
              h("td.right", !comment.by_score && h("button.quiet", { onclick: () => takeOff(reader) }, t("Take off"))),
            ),
          ),
        ),
        comment.students > found.length && h("p.soft", t("and {n} more", { n: comment.students - found.length })),
      );
    }

    edited();
    fill(summary, t("Reaches {n} {n:student|students}", { n: comment.students }));
    return h(
      "section.card.comment-card",
      { "data-comment": comment.id },
      h("span.label", whom(comment)),
      box,
      h(".actions", status, h("button.danger", { onclick: () => attempt(remove) }, t("Delete")), button),
      comment.students
        ? h("details", { ontoggle: ({ target }) => target.open && listReaders() }, summary, readers)
        : h("small", t("It reaches nobody yet.")),
    );
  }

  async function load() {
    const all = (await fetchAll("?counted=true")).sort((a, b) => Number(a.from_sheet) - Number(b.from_sheet));
    const more = () => {
      shown += A_PAGE;
      return load();
    };
    fill(
      list,
      all.slice(0, shown).map(card),
      all.length > shown && h("button", { onclick: more }, t("and {n} more", { n: all.length - shown })),
    );
  }

  const to = audienceChooser(exam.rubric.questions[progress.name], t("Answers that I choose while marking"));
  const box = commentBox(() => add.click(), {
    placeholder: t("Shift and Enter begins a new line"),
    oninput: () => (add.disabled = !box.value.trim()),
  });
  const add = h("button.primary", { disabled: true, onclick: write }, t("Add"));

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
    fill(news, t("✓ Saved the comment"));
  }

  await load();
  guardUnsaved(
    { onLeaving, signal },
    () => drafts.size > 0 || Boolean(box.value.trim()),
    t("A comment has not been saved"),
  );
  fill(
    root,
    h(
      ".narrow",
      h(".title", questionChooser(exam, progress, "comments")),
      h(
        "p.soft",
        t(
          "Comments are printed on the feedback pages of the students whom they reach. Reword one here, and it changes for all of them. While marking, M gives one to the answers in view.",
        ),
      ),
      h(
        "section.card.comment-card.new",
        field(t("A new comment"), box),
        field(t("For"), to.element),
        h(".actions", news, add),
      ),
      list,
    ),
  );
}
