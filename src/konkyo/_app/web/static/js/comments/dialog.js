// Choosing a comment by its key, or writing a new one, with the answers that it would reach in view.

import { field, fill, h } from "../dom.js";
import { t } from "../language.js";
import { audienceChooser, audienceText, commentBox } from "./parts.js";

const KEYS = [..."123456789"];

export function askForComment(comments, targets, ticked) {
  const chosen = new Set(ticked);
  const written = comments.all.filter((own) => !own.by_score && !own.from_sheet);
  // A sheet's comments are mostly for one student each, so they take no key and are listed only where they are.
  const offered = [...written, ...comments.all.filter((own) => own.from_sheet && targets.some((target) => comments.on(target).includes(own)))];
  const [list, problem] = [h(".comment-choices", { tabIndex: -1 }), h("p.notice.bad", { role: "alert", hidden: true })];
  const to = audienceChooser(comments.rubric, t("comment.to.these"));
  const box = commentBox(write, { placeholder: t("comment.placeholder"), oninput: draw });
  const add = h("button.primary", { onclick: write });
  let isBusy = false;

  async function send(work) {
    if (isBusy) return;
    isBusy = true;
    try {
      await work();
      dialog.close();
    } catch (error) {
      fill(problem, error.code === "offline" ? t("notConfirmed") : error.message).hidden = false;
    } finally {
      isBusy = false;
    }
  }

  function write() {
    if (!add.disabled) send(() => comments.write(box.value, to.audience, [...chosen]));
  }

  function choice(comment, index) {
    const isGiven = comments.isOnAll(comment, [...chosen]);
    return h("button", { disabled: !chosen.size, "aria-pressed": isGiven, onclick: () => send(() => comments.give(comment.id, [...chosen], !isGiven)) },
      index < written.length && KEYS[index] && h("kbd", KEYS[index]), h("span.lines.grow", comment.text), isGiven && h("small", t("comment.takeOff")));
  }

  function draw() {
    const n = [...chosen].reduce((sum, { copies }) => sum + copies, 0);
    fill(title, to.audience ? t("comment.button") : t("comment.title", { n }));
    fill(list, offered.map(choice));
    answers.hidden = list.hidden = Boolean(to.audience);
    fill(add, t("comment.add"), h("kbd", "Enter")).disabled = !box.value.trim() || !(to.audience || chosen.size);
  }

  function onkeydown(event) {
    if (event.target.closest("textarea, select") || event.ctrlKey || event.metaKey || event.altKey) return;
    // With an input method on, the key of a digit may have no name.
    const digit = KEYS.indexOf(event.key === "Process" ? event.code.at(-1) : event.key.normalize("NFKC"));
    if (digit >= 0 && digit < written.length && !event.repeat && !list.hidden) list.children[digit].click();
    else if (event.key === "Enter" && !event.target.closest("button, a")) box.focus();
    else return;
    event.preventDefault();
  }

  const tick = (target) => h("input", {
    type: "checkbox", checked: chosen.has(target),
    onchange() {
      if (!chosen.delete(target)) chosen.add(target);
      draw();
    },
  });
  // The list may scroll, and those whom the comment would reach must not be the ones out of sight.
  const answers = h(".comment-targets", targets.toSorted((a, b) => chosen.has(b) - chosen.has(a)).map((target) => h("label", targets.length > 1 && tick(target),
    h("span.text.grow", target.text.trim() || t("blank")), target.copies > 1 && h("span.badge", `×${target.copies}`), comments.badge(target))));
  const standing = comments.all.filter(({ audience }) => audience);
  const title = h("h2");
  const dialog = h("dialog.comment", { onkeydown }, title, answers, list,
    field(t(written.length ? "comment.newOrKey" : "comment.new"), box), field(t("comment.to"), to.element),
    standing.length > 0 && h("ul.standing-comments", standing.map(({ audience, text }) => h("li", h("b", audienceText(audience)), " ", text))),
    problem,
    h(".actions", h("a.first", { href: comments.pageAddress, onclick: () => dialog.close() }, t("comment.editAll")),
      h("button", { onclick: () => dialog.close() }, t("cancel")), add));
  to.element.onchange = draw;
  draw();
  document.body.append(dialog);
  dialog.showModal();
  (written.length ? list : box).focus();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      document.activeElement?.blur();
      resolve();
    };
  });
}
