// Choosing a comment by its key, or writing a new one, with the answers that it would reach in view.

import { asRefusal } from "../api.js";
import { field, fill, findAll, h, showModal } from "../dom.js";
import { t } from "../language.js";
import { Checklist } from "../marking/checklist.js";
import { keyOf } from "../marking/keys.js";
import { audienceChooser, audienceText, commentBox } from "./fields.js";

const KEYS = [..."123456789"];

/**
 * @typedef {object} Options
 * @property {boolean} [isRead] The page behind shows these answers already. Otherwise each ticked one must come into view.
 * @property {string} [note] Shown under the title.
 */

/**
 * Resolves once the dialog has closed.
 * @param {import("./comments.js").Comments} comments
 * @param {import("../marking/checklist.js").Row<import("./comments.js").Target>[]} rows
 * @param {Options} options
 */
export async function askForComment(comments, rows, { isRead = false, note = "" }) {
  const written = comments.all.filter((comment) => !comment.by_score && !comment.from_sheet);
  // A sheet's comments are mostly for one student each, so they take no key and are listed only where they are.
  const offered = [
    ...written,
    ...comments.all.filter(
      (comment) => comment.from_sheet && rows.some(({ value }) => comments.on(value).includes(comment)),
    ),
  ];
  const answers = new Checklist(
    rows.map((row) => ({
      ...row,
      aside: [row.value.copies > 1 && h("span.badge", `×${row.value.copies}`), comments.badge(row.value)],
    })),
    draw,
    isRead,
  );
  const [title, unread] = [h("h2"), h("p.notice", t("Scroll to the last one first."))];
  const [list, problem] = [h(".comment-choices", { tabIndex: -1 }), h("p.notice.bad", { role: "alert", hidden: true })];
  const to = audienceChooser(comments.rubric, t("The answers above"));
  const box = commentBox(write, { placeholder: t("Shift and Enter begins a new line"), oninput: draw });
  const add = h("button.primary", { onclick: write });
  const canGive = () => answers.chosen.length > 0 && !answers.isUnread;

  /**
   * While it is sent the dialog gives up the keys, which are then meant for the page.
   * @param {() => Promise<void>} work
   */
  async function send(work) {
    if (dialog.ariaBusy) return;
    const focused = /** @type {HTMLElement} */ (document.activeElement);
    dialog.ariaBusy = "true";
    focused.blur();
    try {
      await work();
      dialog.close();
    } catch (error) {
      const { code, message } = asRefusal(error);
      fill(problem, code === "offline" ? t("The save was not confirmed. Save again.") : message).hidden = false;
      dialog.ariaBusy = null;
      focused.focus();
    }
  }

  function write() {
    if (!add.disabled) send(() => comments.write(box.value, to.audience, answers.chosen));
  }

  /** @param {import("./comments.js").Comment} comment @param {number} index */
  function choice(comment, index) {
    const isGiven = comments.isOnAll(comment, answers.chosen);
    return h(
      "button",
      {
        disabled: !canGive(),
        "aria-pressed": isGiven,
        onclick: () => send(() => comments.give(comment.id, answers.chosen, !isGiven)),
      },
      index < written.length && KEYS[index] && h("kbd", KEYS[index]),
      h("span.lines.grow", comment.text),
      isGiven && h("small", t("Take off")),
    );
  }

  function draw() {
    const n = answers.chosen.reduce((sum, { copies }) => sum + copies, 0);
    fill(title, to.audience ? t("Comment") : t("A comment for {n} {n:student|students}", { n }));
    fill(list, offered.map(choice));
    answers.element.hidden = list.hidden = Boolean(to.audience);
    unread.hidden = Boolean(to.audience) || !answers.isUnread;
    fill(add, t("Give it"), h("kbd", "Enter")).disabled = !box.value.trim() || !(to.audience || canGive());
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const key = keyOf(event);
    const place = KEYS.indexOf(key ?? "");
    if (place >= 0 && place < written.length && !event.repeat && !list.hidden) findAll(list, "button")[place].click();
    else if (key === "Enter") box.focus();
    else return;
    event.preventDefault();
    // The key has been used, even if the dialog is now busy.
    event.stopPropagation();
  }

  const standing = comments.all.flatMap(({ audience, text }) =>
    audience ? h("li", h("b", audienceText(audience)), " ", text) : [],
  );
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog.comment",
    { class: isRead ? "" : "to-read", onkeydown },
    title,
    note && h("p.notice", note),
    answers.element,
    unread,
    list,
    field(written.length ? t("Or a new one (Enter)") : t("A new comment"), box),
    field(t("For"), to.element),
    standing.length > 0 && h("ul.standing-comments", standing),
    problem,
    h(
      ".actions",
      h("a.first", { href: comments.pageAddress, onclick: () => dialog.close() }, t("Edit comments")),
      h("button", { onclick: () => dialog.close() }, t("Cancel")),
      add,
    ),
  );
  to.element.onchange = draw;
  draw();
  (!isRead ? answers.list : written.length ? list : box).autofocus = true;
  await showModal(dialog);
  answers.close();
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
}
