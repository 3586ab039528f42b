// A save that clashes with what somebody else has done to the same answers.

import { ask, h } from "../dom.js";
import { t, when } from "../language.js";
import { scoresText } from "../ledger/effects.js";

export const latestMark = ({ marks }) => Object.values(marks).sort((a, b) => b.at.localeCompare(a.at))[0];
export const scoresOf = ({ marks }) => Object.fromEntries(Object.entries(marks).map(([name, { score }]) => [name, score]));

/** True where a save got through although its reply did not, so that the only clash is with oneself. */
export function isSavedAlready(request, current, marker) {
  const marks = Object.entries(current.marks);
  return current.decision === "marked" && marks.some(([, mark]) => mark.marker === marker)
    && marks.every(([name, mark]) => mark.score === request.scores[name]);
}

function theirRow(answer) {
  const latest = latestMark(answer);
  return h("tr",
    h("th", latest ? [latest.marker, " ", h("small", when(latest.at))] : t("conflict.undone"),
      h("small.text.clipped", `${t("answerNumber", { id: String(answer.id) })} ${answer.text}`)),
    h("td", scoresText(scoresOf(answer))));
}

/** "mine", "theirs", or "" to go back to the answer with nothing saved and nothing lost. */
export function chooseMarks(request, changed) {
  const table = h("table", changed.map(theirRow), h("tr", h("th", t("conflict.yours")), h("td", scoresText(request.scores))));
  const choices = [["", t("cancel")], ["theirs", t("conflict.theirs")], ["mine", t("conflict.mine")]];
  return ask(t("conflict.title"), [h("p", t("conflict.lead")), table], choices, { unasked: true });
}
