// Changing one's mind about a kind of answer: who would be affected, and which of them to include.

import { fill, h } from "../dom.js";
import { criterionName, t } from "../language.js";
import { answerText } from "./parts.js";

const writer = ({ id, name, appealed }) => [id, name, appealed && t("change.appealed")].filter(Boolean).join(" ");

/** Resolves to the cards that were chosen, or to none. It cannot be confirmed until each of them has been in view. */
export function askWhich(kindred, criterion, score, title) {
  const differing = kindred.filter(({ card }) => card.scores[criterion.name] !== score);
  const certain = differing.filter(({ is_certain: isCertain }) => isCertain);
  // When some words come to earn a point, an answer that has them and more besides must not lose one unasked.
  const rising = certain.filter(({ card }) => card.scores[criterion.name] < score);
  const chosen = new Set(rising.length ? rising : certain);
  const seen = new Set();
  const apply = h("button.primary", { onclick: () => dialog.close("apply") });
  const note = h("small.first");
  function draw() {
    const n = [...chosen].flatMap(({ students }) => students).filter(({ appealed }) => !appealed).length;
    const isUnread = [...chosen].some((own) => !seen.has(own));
    fill(apply, t("change.apply", { n })).disabled = !chosen.size || isUnread;
    fill(note, isUnread && t("change.readOn"));
  }
  const ends = new Map();
  const rows = differing.map((own, index) => {
    const toggle = ({ target }) => {
      chosen[target.checked ? "add" : "delete"](own);
      draw();
    };
    const students = h("small", own.students.map(writer).join(t("grid.comma")), h("span.end"));
    ends.set(students.lastChild, own);
    return [
      !own.is_certain && (differing[index - 1]?.is_certain ?? true) && h("h3", t("change.alike")),
      h("label.kindred",
        h("input", { type: "checkbox", checked: chosen.has(own), onchange: toggle }),
        h(".grow", answerText(own.card.text, [{ pen: 7, spans: own.found, kind: "difference" }]), students),
        h("b", `${own.card.scores[criterion.name]} → ${score}`)),
    ];
  });
  const list = h(".kindred-list", { tabIndex: 0, autofocus: true }, rows.length ? rows : h("p.soft", t("change.none")));
  const dialog = h("dialog.change",
    h("h2", t("change.title", { what: title, name: criterionName(criterion.name), score })),
    list,
    h(".actions", note, h("button", { onclick: () => dialog.close() }, t("cancel")), apply));
  list.onkeydown = (event) => event.key === "Enter" && !event.repeat && apply.click();
  const watcher = new IntersectionObserver((entries) => {
    const reached = entries.filter(({ isIntersecting }) => isIntersecting).map(({ target }) => differing.indexOf(ends.get(target)));
    for (const own of differing.slice(0, Math.max(-1, ...reached) + 1)) seen.add(own);
    draw();
  });
  for (const end of ends.keys()) watcher.observe(end);
  draw();
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      watcher.disconnect();
      dialog.remove();
      resolve(dialog.returnValue ? [...chosen].map(({ card }) => card) : []);
    };
  });
}
