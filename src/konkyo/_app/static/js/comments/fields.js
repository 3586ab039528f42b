// What the comment dialog and the Comments page share.

import { h } from "../dom.js";
import { criterionName, t } from "../language.js";
import { isConverting } from "../marking/keys.js";

const LONGEST = 10000;

/** @type {Wording} */
const audienceTexts = (values) => ({
  short: t("Everybody short of full marks"),
  shortOn: t("Everybody short of full marks on {name}", values),
  score: t("Everybody with {score}", values),
  scoreOn: t("Everybody with {score} on {name}", values),
});

/** @param {import("./comments.js").Audience} audience */
export function audienceText({ criterion, score }) {
  const kind = `${score === null ? "short" : "score"}${criterion === "score" ? "" : "On"}`;
  return audienceTexts({ name: criterionName(criterion), score })[kind];
}

/**
 * A list of whom a comment can be for. Its `audience` is null while the first choice, `chosenByHand`, stands.
 * @param {QuestionRubric} rubric
 * @param {string} chosenByHand
 */
export function audienceChooser(rubric, chosenByHand) {
  const audiences = Object.entries(rubric.criteria).flatMap(([criterion, { scores }]) =>
    [...(scores.length > 2 ? [null] : []), ...scores].map((score) => ({ criterion, score })),
  );
  const element = h(
    "select",
    h("option", chosenByHand),
    audiences.map((audience) => h("option", audienceText(audience))),
  );
  return {
    element,
    get audience() {
      return audiences[element.selectedIndex - 1] ?? null;
    },
  };
}

/**
 * A box in which Enter calls `onEnter`, unless it ends a conversion in the input method. Shift and Enter begins a line.
 * @param {() => void} onEnter
 * @param {Properties<HTMLTextAreaElement>} properties
 */
export function commentBox(onEnter, properties) {
  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (event.key !== "Enter" || event.shiftKey || isConverting(event)) return;
    event.preventDefault();
    if (!event.repeat) onEnter();
  }
  return h("textarea.comment-box", { maxLength: LONGEST, onkeydown, ...properties });
}
