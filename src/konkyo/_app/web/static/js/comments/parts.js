// What the comment dialog and the Comments page share.

import { h } from "../dom.js";
import { criterionName, t } from "../language.js";

const LONGEST = 10000;

export function audienceText({ criterion, score }) {
  const kind = `${score === null ? "short" : "score"}${criterion === "score" ? "" : "On"}`;
  return t(`comment.to.${kind}`, { name: criterionName(criterion), score });
}

/** A list of whom a comment can be for. Its `audience` is null while the first choice, `chosenByHand`, stands. */
export function audienceChooser(rubric, chosenByHand) {
  const audiences = Object.entries(rubric.criteria).flatMap(([criterion, { scores }]) =>
    [...(scores.length > 2 ? [null] : []), ...scores].map((score) => ({ criterion, score })));
  const element = h("select", h("option", chosenByHand), audiences.map((own) => h("option", audienceText(own))));
  return {
    element,
    get audience() {
      return audiences[element.selectedIndex - 1] ?? null;
    },
  };
}

/** Enter calls `onEnter`, unless it ends a conversion in the input method. Shift and Enter begins a line. */
export function commentBox(onEnter, properties) {
  function onkeydown(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    if (!event.repeat) onEnter();
  }
  return h("textarea.comment-box", { maxLength: LONGEST, onkeydown, ...properties });
}
