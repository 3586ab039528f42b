// A screen's heading and cards.

import { h } from "../dom.js";
import { criterionName, said, t } from "../language.js";
import { answerText, copiesBadge, scale, standing } from "./parts.js";

export const LETTERS = [..."abcdefghijkl"];

function scales(screen, card, change) {
  return screen.criteria.map((criterion, index) => scale(
    criterion,
    card ? screen.scoreOf(card, criterion) : screen.commonScore(criterion),
    (score) => change(() => screen.give(card, criterion, score)),
    {
      isNamed: screen.criteria.length > 1,
      rival: card?.suggested[criterion.name]?.rival,
      isPointed: screen.card === card && screen.criterion === index,
      tabIndex: -1,
    }));
}

/** It describes the suggestions, and so stays as it is while they are corrected. */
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

export function heading(screen, change, comment) {
  return [
    h(".grow", h("h2", h("span.kind", t(`grid.${screen.kind}`)), " ", suggestedScores(screen)), h("small", t(`grid.${screen.kind}Hint`))),
    h(".all", h("span.label", t("grid.all")), scales(screen, null, change)),
    h("button.quiet", { tabIndex: -1, onclick: comment }, t("comment.button"), h("kbd", "M")),
  ];
}

function doubts({ criteria }, { suggested }) {
  const rivals = criteria.filter(({ name }) => (suggested[name]?.rival ?? null) !== null);
  const words = ({ name }) => t(criteria.length > 1 ? "grid.rivalOn" : "grid.rival", { name: criterionName(name), score: suggested[name].rival });
  return rivals.length > 0 && h("li", t("grid.maybe", { scores: rivals.map(words).join(t("grid.comma")) }));
}

/** Why a score falls short. That a criterion with no points lacks its claims goes without saying. */
function unmetClaims({ name, pen }, { score, unmet }, isNamed) {
  return unmet.filter(({ contradicted_by: spans }) => spans.length || score > 0).map(({ claim, contradicted_by: spans }) =>
    h("li.aside-note", isNamed && h(`b.c${pen % 8}`, `${criterionName(name)} `), t(spans.length ? "grid.contradicts" : "grid.lacks", { claim })));
}

export function cardView(screen, card, index, change, comments) {
  const { criteria } = screen;
  const scores = criteria.map((criterion) => screen.scoreOf(card, criterion));
  const isAgreed = ({ name, pen }) => card.suggested[name]?.score === scores[pen];
  const agreed = criteria.filter(isAgreed);
  const layers = [
    ...agreed.map(({ name, pen }) => ({ pen, spans: card.suggested[name].unmet.flatMap((own) => own.contradicted_by), kind: "against" })),
    ...agreed.map(({ name, pen }) => ({ pen, spans: card.suggested[name].evidence, kind: "suggested" })),
  ];
  const isCorrected = criteria.some((own) => card.suggested[own.name] && !isAgreed(own));
  const isPutOff = screen.isPutOff(card);
  return h("li.tile", {
    class: `${standing(criteria, scores)} ${isCorrected ? "corrected" : ""} ${isPutOff ? "put-off" : ""}`,
    "data-answer": card.id,
    "aria-current": card === screen.card,
  },
  answerText(card.text, layers),
  h("ul.why",
    card.reasons.map((reason) => h("li", said(reason))),
    screen.kind !== "reversed" && [doubts(screen, card), agreed.map((own) => unmetClaims(own, card.suggested[own.name], criteria.length > 1))],
    card.rules.map((reason) => h("li.aside-note", "▼ ", said(reason)))),
  h(".foot",
    h("kbd", LETTERS[index]),
    scales(screen, card, change),
    h(".aside",
      comments.badge(card),
      copiesBadge(card),
      h("button.quiet.later", {
        tabIndex: -1, title: t("skip"), "aria-label": t("skip"), "aria-pressed": isPutOff, onclick: () => change(() => screen.putOff(card)),
      }, t("grid.later")))));
}

export function keyHelp({ isRightOrWrong }) {
  const keys = [
    [["a", "–", "l"], isRightOrWrong ? "flip" : "pick"], [["0", "–", "9"], "score"], [["←", "→", "↑", "↓"], "move"],
    [["Esc"], "all"], [["S"], "later"],
  ];
  return keys.map(([own, name]) => h("span", own.map((key) => (key === "–" ? key : h("kbd", key))), t(`grid.key.${name}`)));
}
