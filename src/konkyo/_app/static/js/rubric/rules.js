// A question's mechanical rules, and the answers that each would affect.

import { h, select } from "../dom.js";
import { criterionName, said, t } from "../language.js";
import { refill } from "./fields.js";

const FIRST_FIELDS = { length: "maximum", required_words: "words", ends_with: "words", full_stop: "penalty", only_if: "criterion" };
const COUNTS = ["characters", "characters_with_spaces", "characters_without_punctuation", "words"];
const FIELDS = ["minimum", "maximum", "words", "requires", "at_least", "penalty"];

const newRule = (kind) => ({
  kind, minimum: "", maximum: "", count: COUNTS[0], words: "", each: false,
  criterion: null, requires: [], at_least: "", zero: false, penalty: "1",
});

const short = (rule, key) => rule.text("input.short", key, { "aria-label": t(`rule.${key}`), placeholder: t(`rule.${key}`) });

const words = (rule) =>
  rule.text("input.words", "words", { "aria-label": t(`rule.${rule.data.kind}`), placeholder: t(`rule.${rule.data.kind}Example`) });

function condition(rule, criteria) {
  const { criterion, requires } = rule.data;
  const tick = ({ id, name }) => h("label.tick", h("input", {
    type: "checkbox",
    checked: requires.includes(id),
    onchange: ({ target }) => rule.set("requires", [...rule.data.requires.filter((own) => own !== id), ...(target.checked ? [id] : [])]),
  }), criterionName(name));
  return [
    rule.choice("criterion", [[null, "—"], ...criteria.map(({ id, name }) => [id, criterionName(name)])], { "aria-label": t("rule.criterion") }),
    t("rule.needs"), criteria.filter(({ id }) => id !== criterion).map(tick), t("rule.needsEnd"),
    h("label.pair.cost", h("small", t("rule.bar")), rule.text("input.short", "at_least")),
  ];
}

const CHECKS = {
  length: (rule) => [short(rule, "minimum"), t("rule.to"), short(rule, "maximum"),
    rule.choice("count", COUNTS.map((own) => [own, t(`rule.${own}`)]), { "aria-label": t("rule.count") })],
  required_words: (rule) => [words(rule), !rule.data.zero && rule.tick("each", t("rule.each"))],
  ends_with: words,
  full_stop: () => null,
  only_if: condition,
};

const cost = (rule) => h("span.pair.cost",
  rule.choice("zero", [[false, t("rule.deduct")], [true, t("rule.zero")]], { "aria-label": t("rule.cost") }),
  !rule.data.zero && [rule.text("input.points", "penalty", { "aria-label": t("rule.penalty") }), t("points")]);

export function ruleRows(question) {
  const { rules, criteria } = question.data;
  return rules.map(({ kind }, index) => {
    const rule = question.child("rules", index);
    return h(".rule",
      h(".line", h("b", t(`rule.${kind}`)), CHECKS[kind](rule, criteria), kind !== "only_if" && cost(rule)),
      question.removeButton("rules", index),
      FIELDS.map((key) => rule.remarks(key)), rule.remarks(),
      h(".effect", { "data-rule": index }));
  });
}

export function addRule(question) {
  const add = (kind) => question.editor.redraw(`rules.${question.data.rules.push(newRule(kind)) - 1}.${FIRST_FIELDS[kind]}`);
  const kinds = Object.keys(FIRST_FIELDS).map((kind) => [kind, t(`rule.${kind}`)]);
  return select([["", t("rule.add")], ...kinds], "", add, { "aria-label": t("rule.add"), "data-field": "rules.add" });
}

function effectView({ count, total, answers }, kind, open) {
  if (!total) return h("small", t(kind === "only_if" ? "effect.noMarks" : "effect.none"));
  const summary = t(kind === "only_if" ? "effect.marked" : "effect.count", { count, total });
  if (!count) return h("small", summary);
  const hidden = count - answers.reduce((sum, { copies }) => sum + copies, 0);
  const isMost = count > total * 0.8;
  return h("details", { open, class: isMost ? "most" : "" },
    h("summary", summary, isMost && ` ${t("effect.most")}`),
    h("ul", answers.map(({ text, copies, reason }) =>
      h("li", h("p.text", text, " ", copies > 1 && h("span.badge", `× ${copies}`)), h("small", said(reason)))),
    hidden > 0 && h("li.soft", t("effect.more", { n: hidden }))));
}

export function showEffects(card, { rules }, effects) {
  for (const slot of card.querySelectorAll(".effect")) {
    const [effect, open] = [effects[slot.dataset.rule], slot.querySelector("details")?.open];
    refill(slot, effect, () => effect && effectView(effect, rules[slot.dataset.rule].kind, open));
  }
}
