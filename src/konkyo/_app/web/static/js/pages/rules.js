// The editor for a question's mechanical rules.

import { fill, h, select } from "../dom.js";
import { t } from "../language.js";

const NEW_RULES = {
  max_length: 100, min_length: 20, required_words: [], ends_with: [], full_stop: true, only_if: [],
};

export const splitList = (text) => text.split(/[,、，]/).map((part) => part.trim()).filter(Boolean);

function valueInput(rule, kind) {
  if (kind === "full_stop") return null;
  const isList = Array.isArray(rule[kind]);
  // A required word can have several spellings.
  const spellings = (word) => (kind === "required_words" && word.includes("|") ? word.split("|") : word);
  return h("input", {
    class: isList ? "grow" : "short",
    "aria-label": t(`rule.${kind}`),
    placeholder: isList ? t("rubric.commas") : "",
    value: isList ? rule[kind].map((word) => [word].flat().join("|")).join(", ") : rule[kind],
    oninput: ({ target }) => (rule[kind] = isList ? splitList(target.value).map(spellings) : target.value),
  });
}

function ruleRow(rule, remove) {
  const kinds = Object.keys(NEW_RULES).filter((kind) => kind in rule);
  const bound = (key) => h("input.short", {
    value: rule[key], "aria-label": t(`rule.${key}`), oninput: ({ target }) => (rule[key] = target.value),
  });
  const counts = ["characters", "characters_with_spaces", "characters_without_punctuation", "words"];
  const isLength = "max_length" in rule || "min_length" in rule;
  const penalty = h("span.pair");
  const drawPenalty = () => fill(penalty,
    select([["points", t("rule.penalty")], ["zero", t("rule.zero")]], rule.penalty === "zero" ? "zero" : "points", (chosen) => {
      rule.penalty = chosen === "zero" ? "zero" : 1;
      drawPenalty();
    }),
    rule.penalty !== "zero" && bound("penalty"));
  drawPenalty();
  return h(".rule",
    "only_if" in rule && [t("rule.criterion"), bound("criterion")],
    kinds.map((kind) => [h("span", t(`rule.${kind}`)), valueInput(rule, kind)]),
    isLength && select(counts.map((own) => [own, t(`rule.${own}`)]), rule.count ?? counts[0], (own) => (rule.count = own)),
    !("only_if" in rule) && penalty,
    h("button.quiet", { onclick: remove, "aria-label": t("remove"), title: t("remove") }, "✕"));
}

/** Edits `rules` in place. */
export function rulesEditor(rules) {
  const editor = h("div");
  function add(kind) {
    rules.push({ [kind]: structuredClone(NEW_RULES[kind]), ...(kind === "only_if" ? { criterion: "" } : { penalty: 1 }) });
    draw();
  }
  function draw() {
    const kinds = Object.keys(NEW_RULES).map((kind) => [kind, t(kind === "only_if" ? "rule.condition" : `rule.${kind}`)]);
    fill(editor,
      rules.map((rule, index) => ruleRow(rule, () => {
        rules.splice(index, 1);
        draw();
      })),
      select([["", t("rule.add")], ...kinds], "", add, { "aria-label": t("rule.add") }));
  }
  draw();
  return editor;
}
