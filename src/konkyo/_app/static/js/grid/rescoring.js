// Changing one's mind about a kind of answer: who would be affected, and which of them to include.

import { fill, h, showModal } from "../dom.js";
import { criterionName, t } from "../language.js";
import { Checklist } from "../marking/checklist.js";
import { keyOf } from "../marking/keys.js";

/** @typedef {import("./controls.js").Kindred} Kindred */

/**
 * A checklist's row for each answer of a kind. Those that only resemble or deny the words come under a heading.
 * @param {Kindred[]} kindred
 */
export function kindredRows(kindred) {
  return kindred.map(({ card, found, students, is_certain: isCertain }, index) => ({
    value: card,
    found,
    students,
    isTicked: isCertain,
    heading:
      !isCertain && (kindred[index - 1]?.is_certain ?? true)
        ? t("Similar answers: tick any that should be included")
        : undefined,
  }));
}

/**
 * Ask which answers should get a score. Resolves to their cards, or to none.
 * @param {Kindred[]} kindred
 * @param {import("./controls.js").Criterion} criterion
 * @param {number} score
 * @param {string} title
 */
export async function askWhich(kindred, { name }, score, title) {
  const differing = kindred.filter(({ card }) => card.scores[name] !== score);
  // When some words come to earn a point, an answer that has them and more besides must not lose one unasked.
  const isRise = differing.some(({ card, is_certain: isCertain }) => isCertain && card.scores[name] < score);
  const answers = new Checklist(
    kindredRows(differing).map((row) => ({
      ...row,
      isTicked: row.isTicked && (!isRise || row.value.scores[name] < score),
      aside: h("b", `${row.value.scores[name]} → ${score}`),
    })),
    draw,
  );
  const apply = h("button.primary", { onclick: () => dialog.close("apply") });
  const note = h("small.first");
  function draw() {
    const { chosen, isUnread } = answers;
    const n = differing
      .filter(({ card }) => chosen.includes(card))
      .flatMap(({ students }) => students)
      .filter(({ appealed }) => !appealed).length;
    fill(apply, t("Change {n} {n:student|students}", { n }), h("kbd", "Enter")).disabled = !chosen.length || isUnread;
    fill(note, isUnread && t("Scroll to the last one first."));
  }
  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (keyOf(event) !== "Enter") return;
    event.preventDefault();
    if (!event.repeat) apply.click();
  }
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog.change",
    { onkeydown },
    h("h2", t("{what}: {name} becomes {score}", { what: title, name: criterionName(name), score })),
    differing.length ? answers.element : h("p.soft", t("They all have that score already.")),
    h(".actions", note, h("button", { onclick: () => dialog.close() }, t("Cancel")), apply),
  );
  answers.list.autofocus = true;
  draw();
  const isApplied = await showModal(dialog);
  answers.close();
  return isApplied ? answers.chosen : [];
}
