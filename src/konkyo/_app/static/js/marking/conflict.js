// Sending marks, and setting them beside what somebody else has done to the same answers meanwhile.

import { api, marker } from "../api.js";
import { ask, h } from "../dom.js";
import { t, when } from "../language.js";
import { scoresText } from "../ledger/effects.js";
import { answerInBrief } from "./handwriting.js";

/** The last save that got no reply. */
let unanswered = { content: "", id: "" };

/**
 * Save marks, and resolve to the action. A save that got no reply is sent again under the same id, by which the server
 * knows it. A marker's name would not do: two browsers may bear the same one.
 * @param {string} path
 * @param {object} marks
 * @returns {Promise<number>}
 */
export async function postMarks(path, marks) {
  const content = JSON.stringify([path, marks]);
  if (unanswered.content !== content)
    unanswered = { content, id: crypto.getRandomValues(new Uint32Array(4)).join("-") };
  /** @type {{id: number}} */
  const { id } = await api("POST", path, { ...marks, marker: marker(), request_id: unanswered.id });
  unanswered = { content: "", id: "" };
  return id;
}

/** @param {Answer} answer */
export const latestMark = ({ marks }) => Object.values(marks).sort((a, b) => b.at.localeCompare(a.at))[0];

/** @param {Answer} answer @returns {Scores} */
export const scoresOf = ({ marks }) =>
  Object.fromEntries(Object.entries(marks).map(([name, { score }]) => [name, score]));

/**
 * Merge two markers' work on one answer, criterion by criterion. A criterion that this marker left as it was follows the
 * other's change. They clash only where both have changed one criterion, to different scores.
 * @param {Scores} seen What the page showed as saved.
 * @param {Scores} mine
 * @param {Scores} theirs What is saved now.
 */
export function merge(seen, mine, theirs) {
  const names = Object.keys(mine);
  const scores = Object.fromEntries(
    names.map((name) => [name, mine[name] === seen[name] ? (theirs[name] ?? mine[name]) : mine[name]]),
  );
  const differing = names.filter((name) => scores[name] !== theirs[name]);
  return {
    scores,
    isSaved: !differing.length,
    clashes: differing.some((name) => Object.hasOwn(theirs, name) && theirs[name] !== seen[name]),
    /** The criteria on which the other's change stays. */
    adopted: names.filter((name) => scores[name] !== mine[name]),
  };
}

/**
 * Resolves to "mine", "theirs", or "" to go back with nothing saved and nothing lost.
 * @param {Node} table
 */
function choose(table) {
  const choices = [
    ["", t("Cancel")],
    ["theirs", t("Keep theirs")],
    ["mine", t("Replace with mine")],
  ];
  return ask(
    t("Somebody else has marked this"),
    [h("p", t("Your marks have not been saved. Which should stand?")), table],
    choices,
    { unasked: true },
  );
}

/**
 * Ask whose marks should stand, where one set of `scores` was meant for all the answers.
 * @param {Scores} scores
 * @param {Answer[]} answers As they now are.
 */
export function chooseForAll(scores, answers) {
  /** @param {Answer} answer */
  function row(answer) {
    const latest = latestMark(answer);
    return h(
      "tr",
      h(
        "th",
        latest ? [latest.marker, " ", h("small", when(latest.at))] : t("Its marks were taken back"),
        h("small.clipped", t("No. {id}", { id: String(answer.id) })),
        answerInBrief(answer),
      ),
      h("td", scoresText(scoresOf(answer))),
    );
  }
  return choose(h("table", answers.map(row), h("tr", h("th", t("You")), h("td", scoresText(scores)))));
}

/**
 * Ask whose marks should stand, where each card has its own `scores`.
 * @param {{now: Answer, scores: Scores}[]} clashes
 */
export function chooseForEach(clashes) {
  const rows = clashes.map(({ now, scores }) =>
    h(
      "tr",
      h("td", answerInBrief(now)),
      h("td", scoresText(scoresOf(now)), h("small.clipped", latestMark(now).marker)),
      h("td", scoresText(scores)),
    ),
  );
  const head = h("thead", h("tr", h("th"), h("th", t("Theirs")), h("th", t("You"))));
  return choose(h(".effects", { tabIndex: 0 }, h("table", head, h("tbody", rows))));
}
