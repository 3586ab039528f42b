// A screen's heading and cards.

import { h } from "../dom.js";
import { criterionName, said, t } from "../language.js";
import { answerText } from "../marking/text.js";
import { copiesBadge, scale, standing } from "./parts.js";

export const LETTERS = [..."abcdefghijkl"];

/**
 * @typedef {import("./screen.js").Screen} Screen
 * @typedef {import("./parts.js").GridCard} Card
 * @typedef {import("./parts.js").Criterion} Criterion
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
    const give = (/** @type {number} */ score) => machine.click(() => {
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
  if (state.name === "slip") return ["bad", t(`grid.${state.why}`, state)];
  if (state.name === "typing") return ["", t("grid.typing", state)];
  return state.name === "flipped" && card ? ["", t("grid.flipped", { letter: LETTERS[cards.indexOf(card)] })] : null;
}

/**
 * Describe the suggestions. It stays as it is while they are corrected.
 * @param {Screen} screen
 */
function suggestedScores({ cards, criteria }) {
  const counts = new Map();
  for (const { suggested } of cards) {
    if (criteria.some(({ name }) => !suggested[name])) return t("grid.noSuggestion");
    const total = Number(criteria.reduce((sum, { name }) => sum + suggested[name].score, 0).toFixed(6));
    counts.set(total, (counts.get(total) ?? 0) + 1);
  }
  const totals = [...counts.keys()];
  if (totals.length === 1) return t("grid.suggested", { score: totals[0] });
  return t("grid.suggestedRange", { least: Math.min(...totals), most: Math.max(...totals) });
}

/** @param {Screen} screen @param {Machine} machine */
export function heading(screen, machine) {
  return [
    h(".grow", h("h2", h("span.kind", t(`grid.${screen.kind}`)), " ", suggestedScores(screen)), h("small", t(`grid.${screen.kind}Hint`))),
    h(".all", h("span.label", t("grid.all")), scales(screen, null, machine)),
    h("button.quiet", { tabIndex: -1, onclick: () => machine.press("m") }, t("comment.button"), h("kbd", "M")),
  ];
}

/** @param {Screen} screen @param {Card} card */
function doubts({ criteria }, { suggested }) {
  const rivals = criteria.filter(({ name }) => (suggested[name]?.rival ?? null) !== null);
  /** @param {Criterion} criterion */
  const words = ({ name }) => t(criteria.length > 1 ? "grid.rivalOn" : "grid.rival", { name: criterionName(name), score: suggested[name].rival });
  return rivals.length > 0 && h("li", t("grid.maybe", { scores: rivals.map(words).join(t("grid.comma")) }));
}

/**
 * Say why a score falls short. That a criterion with no points lacks its claims goes without saying.
 * @param {Criterion} criterion
 * @param {import("./parts.js").Proposal} proposal
 * @param {boolean} isNamed
 */
function unmetClaims({ name, pen }, { score, unmet }, isNamed) {
  return unmet.filter(({ contradicted_by: spans }) => spans.length || score > 0).map(({ claim, contradicted_by: spans }) =>
    h("li.aside-note", isNamed && h(`b.c${pen % 8}`, `${criterionName(name)} `), t(spans.length ? "grid.contradicts" : "grid.lacks", { claim })));
}

/**
 * @param {Screen} screen
 * @param {Card} card
 * @param {number} index
 * @param {Machine} machine
 * @param {import("../comments/comments.js").Comments} comments
 */
export function cardView(screen, card, index, machine, comments) {
  const { criteria } = screen;
  const scores = screen.scoresOf(card);
  /** @param {Criterion} criterion */
  const isAgreed = ({ name, pen }) => card.suggested[name]?.score === scores[pen];
  const agreed = criteria.filter(isAgreed);
  const layers = [
    ...agreed.map(({ name, pen }) => ({ pen, spans: card.suggested[name].unmet.flatMap((claim) => claim.contradicted_by), kind: "against" })),
    ...agreed.map(({ name, pen }) => ({ pen, spans: card.suggested[name].evidence, kind: "suggested" })),
  ];
  const isCorrected = criteria.some((criterion) => card.suggested[criterion.name] && !isAgreed(criterion));
  const isPutOff = screen.isPutOff(card);
  return h("li.tile", {
    class: `${standing(criteria, scores)} ${isCorrected ? "corrected" : ""} ${isPutOff ? "put-off" : ""}`,
    "data-answer": card.id,
    "aria-current": card === screen.card,
  },
  answerText(card.text, layers),
  h("ul.why",
    card.reasons.map((reason) => h("li", said(reason))),
    screen.kind !== "reversed" && [doubts(screen, card), agreed.map((criterion) => unmetClaims(criterion, card.suggested[criterion.name], criteria.length > 1))],
    card.rules.map((reason) => h("li.aside-note", "▼ ", said(reason)))),
  h(".foot",
    h("kbd", LETTERS[index]),
    scales(screen, card, machine),
    h(".aside",
      comments.badge(card),
      copiesBadge(card),
      h("button.quiet.later", {
        tabIndex: -1, title: t("skip"), "aria-label": t("skip"), "aria-pressed": isPutOff, onclick: () => machine.click(() => screen.putOff(card)),
      }, t("grid.later")))));
}

/** @param {Screen} screen */
export function keyHelp({ isRightOrWrong }) {
  /** @type {[string[], string][]} */
  const keys = [
    [["a", "–", "l"], isRightOrWrong ? "flip" : "pick"], [["0", "–", "9"], "score"], [["←", "→", "↑", "↓"], "move"],
    [["Esc"], "all"], [["S"], "later"],
  ];
  return keys.map(([caps, name]) => h("span", caps.map((key) => (key === "–" ? key : h("kbd", key))), t(`grid.key.${name}`)));
}
