// A screen's heading and cards.

import { h } from "../dom.js";
import { criterionName, said, t } from "../language.js";
import { answerBody, handwritingHint } from "../marking/handwriting.js";
import { copiesBadge, scale, standing } from "./controls.js";

/** Those past L are only for a screen of crops. M, R and S mean something else. */
export const LETTERS = [..."abcdefghijklnopqtu"];

/** @type {Wording} */
const slipTexts = (values) => ({
  offScale: t("The scale has no {typed}. Press Backspace, and type it again", values),
  tooSoon: t("{typed} was typed before these answers appeared. Read them, press Backspace, and type again", values),
  noCard: t("No answer {typed} is in view. Press Backspace, and pick again", values),
});

/** @type {Wording} */
const screenNames = () => ({
  sure: t("Likely"),
  alike: t("Alike in wording"),
  doubtful: t("Doubtful"),
  reversed: t("May say the opposite"),
  by_eye: t("By eye"),
});

/** @type {Wording} */
const screenHints = () => ({
  sure: t("Read them, correct any exception, and confirm."),
  alike: t("Sorted by their words alone, so the scores are rough. They improve as you mark."),
  doubtful: t("Konkyo is not sure of these. Decide each one."),
  reversed: t("These may deny or reverse what a right answer says. Read each to its end."),
  by_eye: t("Type the commonest score for all of these, and then correct the exceptions."),
});

/** @type {Wording} */
const keyNames = () => ({
  flip: t("turn right into wrong, or back"),
  pick: t("pick an answer; again for its next criterion"),
  flipOrPick: t("pick an answer, or turn it round if it is right or wrong"),
  score: t("give a score"),
  move: t("move"),
  all: t("pick all"),
  later: t("later"),
  page: t("whole page"),
  reading: t("correct the reading"),
});

/**
 * @typedef {import("./screen.js").Screen} Screen
 * @typedef {import("./controls.js").GridCard} Card
 * @typedef {import("./controls.js").Criterion} Criterion
 * @typedef {import("../marking/machine.js").Machine} Machine
 */

/**
 * A card's scales, or with no card those of "all". A score that is being typed shows where it would go.
 * @param {Screen} screen
 * @param {Card | null} card
 * @param {Machine} machine
 */
function scales(screen, card, machine) {
  const { state } = machine;
  return screen.criteria.map((criterion, index) => {
    const isReached = screen.criterion === index && (!screen.card || screen.card === card);
    const typed = isReached && state.name === "typing" ? state.score : null;
    const give = (/** @type {number} */ score) =>
      machine.click(() => {
        screen.point(card, index);
        screen.give(score);
      });
    return scale(criterion, typed ?? (card ? screen.scoreOf(card, criterion) : screen.commonScore(criterion)), give, {
      isNamed: screen.criteria.length > 1,
      rival: card?.suggested[criterion.name]?.rival,
      isPointed: screen.card === card && screen.criterion === index,
      tabIndex: -1,
    });
  });
}

/**
 * What the footer says while the keys are in a passing state.
 * @param {Screen} screen
 * @param {import("../marking/machine.js").State} state
 * @returns {[kind: string, text: string] | null}
 */
export function stateLine({ card, cards }, state) {
  if (state.name === "slip") return ["bad", slipTexts(state)[state.why]];
  if (state.name === "typing") return ["", t("{typed} …", state)];
  return state.name === "flipped" && card
    ? ["", t("Turned {letter} round. S or M next leaves its score as it was", { letter: LETTERS[cards.indexOf(card)] })]
    : null;
}

/**
 * Describe the suggestions. It stays as it is while they are corrected.
 * @param {Screen} screen
 */
function suggestedScores({ cards, criteria }) {
  const counts = new Map();
  for (const { suggested } of cards) {
    if (criteria.some(({ name }) => !suggested[name])) return t("No suggestion yet");
    const total = Number(criteria.reduce((sum, { name }) => sum + suggested[name].score, 0).toFixed(6));
    counts.set(total, (counts.get(total) ?? 0) + 1);
  }
  const totals = [...counts.keys()];
  if (totals.length === 1) return t("{score} {score:point|points}", { score: totals[0] });
  return t("{least} to {most} points", { least: Math.min(...totals), most: Math.max(...totals) });
}

/** @param {Screen} screen @param {Machine} machine */
export function heading(screen, machine) {
  return [
    h(
      ".grow",
      h("h2", h("span.kind", screenNames()[screen.kind]), " ", screen.kind !== "by_eye" && suggestedScores(screen)),
      h("small", screenHints()[screen.kind], " ", screen.kind !== "by_eye" && handwritingHint(screen.offered)),
    ),
    h(".all", h("span.label", t("All of these")), scales(screen, null, machine)),
    h("button.quiet", { tabIndex: -1, onclick: () => machine.press("m") }, t("Comment"), h("kbd", "M")),
  ];
}

/** @param {Screen} screen @param {Card} card */
function doubts({ criteria }, { suggested }) {
  const rivals = criteria.filter(({ name }) => (suggested[name]?.rival ?? null) !== null);
  /** @param {Criterion} criterion */
  const words = ({ name }) =>
    criteria.length > 1
      ? t("{score} on {name}", { name: criterionName(name), score: suggested[name].rival })
      : t("{score}", { name: criterionName(name), score: suggested[name].rival });
  return rivals.length > 0 && h("li", t("Could be {scores}.", { scores: rivals.map(words).join(t(", ")) }));
}

/**
 * Say why a score falls short. That a criterion with no points lacks its claims goes without saying.
 * @param {Criterion} criterion
 * @param {import("./controls.js").Proposal} proposal
 * @param {boolean} isNamed
 */
function unmetClaims({ name, pen }, { score, unmet }, isNamed) {
  return unmet
    .filter(({ contradicted_by: spans }) => spans.length || score > 0)
    .map(({ claim, contradicted_by: spans }) =>
      h(
        "li.aside-note",
        isNamed && h(`b.c${pen % 8}`, `${criterionName(name)} `),
        spans.length ? t("Goes against: {claim}", { claim }) : t("Missing: {claim}", { claim }),
      ),
    );
}

/**
 * @param {Screen} screen
 * @param {Card} card
 * @param {number} index
 * @param {Machine} machine
 * @param {import("../comments/comments.js").Comments} comments
 * @param {(card: Card) => unknown} correct
 */
export function cardView(screen, card, index, machine, comments, correct) {
  const { criteria } = screen;
  const scores = screen.scoresOf(card);
  /** @param {Criterion} criterion */
  const isAgreed = ({ name, pen }) => card.suggested[name]?.score === scores[pen];
  const agreed = criteria.filter(isAgreed);
  const layers = [
    ...agreed.map(({ name, pen }) => ({
      pen,
      spans: card.suggested[name].unmet.flatMap((claim) => claim.contradicted_by),
      kind: "against",
    })),
    ...agreed.map(({ name, pen }) => ({ pen, spans: card.suggested[name].evidence, kind: "suggested" })),
  ];
  const isCorrected = criteria.some((criterion) => card.suggested[criterion.name] && !isAgreed(criterion));
  const isPutOff = screen.isPutOff(card);
  return h(
    "li.tile",
    {
      class: `${standing(criteria, scores)} ${isCorrected ? "corrected" : ""} ${isPutOff ? "put-off" : ""}`,
      "data-answer": card.id,
      "aria-current": card === screen.card,
    },
    answerBody(card, layers, { correct: () => correct(card) }),
    h(
      "ul.why",
      card.reasons.map((reason) => h("li", said(reason))),
      screen.kind !== "reversed" && [
        doubts(screen, card),
        agreed.map((criterion) => unmetClaims(criterion, card.suggested[criterion.name], criteria.length > 1)),
      ],
      card.rules.map((reason) => h("li.aside-note", "▼ ", said(reason))),
    ),
    h(
      ".foot",
      h("kbd", LETTERS[index]),
      scales(screen, card, machine),
      h(
        ".aside",
        comments.badge(card),
        copiesBadge(card),
        h(
          "button.quiet.later",
          {
            tabIndex: -1,
            title: t("Later"),
            "aria-label": t("Later"),
            "aria-pressed": isPutOff,
            onclick: () => machine.click(() => screen.putOff(card)),
          },
          t("Later §grid"),
        ),
      ),
    ),
  );
}

/** @param {Shown[]} cards @returns {[string[], string][]} */
export const cropKeys = (cards) =>
  cards.some(({ handwriting }) => handwriting)
    ? [
        [["V"], "page"],
        [["W"], "reading"],
      ]
    : [];

/** @param {Screen} screen @returns {[string[], string][]} */
export const gridKeys = ({ isRightOrWrong, offered }) => [
  [["a", "–", LETTERS[Math.max(11, offered.length - 1)]], isRightOrWrong ? "flip" : "pick"],
  [["0", "–", "9"], "score"],
  [["←", "→", "↑", "↓"], "move"],
  [["Esc"], "all"],
  [["S"], "later"],
  ...cropKeys(offered),
];

/** @param {[caps: string[], name: string][]} keys */
export function keyHelp(keys) {
  return keys.map(([caps, name]) =>
    h(
      "span",
      caps.map((key) => (key === "–" ? key : h("kbd", key))),
      keyNames()[name],
    ),
  );
}
