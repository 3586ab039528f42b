// A question's mechanical rules, and the answers that each would affect.

import { findAll, h, select } from "../dom.js";
import { criterionName, said, t } from "../language.js";
import { refill } from "./fields.js";

/** @import { Row } from "./fields.js" */

/** @type {Record<string, keyof RuleForm>} */
const FIRST_FIELDS = {
  length: "maximum",
  required_words: "words",
  ends_with: "words",
  full_stop: "penalty",
  only_if: "criterion",
};
const COUNTS = ["characters", "characters_with_spaces", "characters_without_punctuation", "words"];
const FIELDS = ["minimum", "maximum", "words", "requires", "at_least", "penalty"];

/** @type {Wording} */
export const ruleNames = () => ({
  length: t("Length"),
  required_words: t("Required words"),
  ends_with: t("Must end with"),
  full_stop: t("Needs a full stop"),
  only_if: t("One criterion needs another"),
});

/** @type {Wording} */
const countNames = () => ({
  characters: t("characters"),
  characters_with_spaces: t("characters with spaces"),
  characters_without_punctuation: t("characters, no punctuation"),
  words: t("words"),
});

/** @param {string} kind @returns {RuleForm} */
const newRule = (kind) => ({
  kind,
  minimum: "",
  maximum: "",
  count: COUNTS[0],
  words: "",
  each: false,
  criterion: null,
  requires: [],
  at_least: "",
  zero: false,
  penalty: "1",
});

/** @param {Row<RuleForm>} rule @param {"minimum" | "maximum"} key */
const short = (rule, key) =>
  rule.text("input.short", key, {
    "aria-label": key === "minimum" ? t("Minimum") : t("Maximum"),
    placeholder: key === "minimum" ? t("Minimum") : t("Maximum"),
  });

/** @param {Row<RuleForm>} rule */
const words = (rule) =>
  rule.text("input.words", "words", {
    "aria-label": ruleNames()[rule.data.kind],
    placeholder:
      rule.data.kind === "ends_with" ? t("any of these, separated by commas") : t("pressure, expands or swells"),
  });

/** @param {Row<RuleForm>} rule @param {CriterionForm[]} criteria */
function condition(rule, criteria) {
  const { criterion, requires } = rule.data;
  /** @param {CriterionForm} criterion */
  const tick = ({ id, name }) =>
    h(
      "label.tick",
      h("input", {
        type: "checkbox",
        checked: requires.includes(id),
        onchange: ({ target }) =>
          rule.set("requires", [
            ...rule.data.requires.filter((other) => other !== id),
            ...(target.checked ? [id] : []),
          ]),
      }),
      criterionName(name),
    );
  return [
    rule.choice("criterion", [[null, "—"], ...criteria.map(({ id, name }) => [id, criterionName(name)])], {
      "aria-label": t("Criterion"),
    }),
    t("counts only if"),
    criteria.filter(({ id }) => id !== criterion).map(tick),
    t("is earned"),
    h("label.pair.cost", h("small", t("Score needed (optional)")), rule.text("input.short", "at_least")),
  ];
}

/** @type {Record<string, (rule: Row<RuleForm>, criteria: CriterionForm[]) => Child>} */
const CHECKS = {
  length: (rule) => [
    short(rule, "minimum"),
    t("to"),
    short(rule, "maximum"),
    rule.choice(
      "count",
      COUNTS.map((count) => [count, countNames()[count]]),
      { "aria-label": t("What is counted") },
    ),
  ],
  required_words: (rule) => [words(rule), !rule.data.zero && rule.tick("each", t("for each word"))],
  ends_with: words,
  full_stop: () => null,
  only_if: condition,
};

/** @param {Row<RuleForm>} rule */
const cost = (rule) =>
  h(
    "span.pair.cost",
    rule.choice(
      "zero",
      [
        [false, t("or deduct")],
        [true, t("or score 0")],
      ],
      { "aria-label": t("If it is broken") },
    ),
    !rule.data.zero && [rule.text("input.points", "penalty", { "aria-label": t("Points off") }), t("points")],
  );

/** @param {Row<QuestionForm>} question */
export function ruleRows(question) {
  const { rules, criteria } = question.data;
  return rules.map(({ kind }, index) => {
    const rule = question.child("rules").child(index);
    return h(
      ".rule",
      h(".line", h("b", ruleNames()[kind]), CHECKS[kind](rule, criteria), kind !== "only_if" && cost(rule)),
      question.removeButton("rules", index),
      FIELDS.map((key) => rule.remarks(key)),
      rule.remarks(),
      h(".effect", { "data-rule": index }),
    );
  });
}

/** @param {Row<QuestionForm>} question */
export function addRule(question) {
  /** @param {string} kind */
  const add = (kind) =>
    question.editor.redraw(`rules.${question.data.rules.push(newRule(kind)) - 1}.${FIRST_FIELDS[kind]}`);
  const kinds = Object.keys(FIRST_FIELDS).map((kind) => [kind, ruleNames()[kind]]);
  return select([["", t("+ Add a rule")], ...kinds], "", add, {
    "aria-label": t("+ Add a rule"),
    "data-field": "rules.add",
  });
}

/** @param {RuleEffect} effect @param {string} kind @param {boolean} [open] */
function effectView({ count, total, answers }, kind, open) {
  if (!total)
    return h(
      "small",
      kind === "only_if" ? t("No answer is marked on these criteria yet.") : t("There are no answers to check."),
    );
  const summary =
    kind === "only_if"
      ? t("{count} of {total} marked {total:answer|answers} would change.", { count, total })
      : t("{count} of {total} {total:answer|answers} would lose points.", { count, total });
  if (!count) return h("small", summary);
  const hidden = count - answers.reduce((sum, { copies }) => sum + copies, 0);
  const isMost = count > total * 0.8;
  return h(
    "details",
    { open, class: isMost ? "most" : "" },
    h("summary", summary, isMost && ` ${t("That is nearly all, so check the rule.")}`),
    h(
      "ul",
      answers.map(({ text, copies, reason }) =>
        h("li", h("p.text", text, " ", copies > 1 && h("span.badge", `× ${copies}`)), h("small", said(reason))),
      ),
      hidden > 0 && h("li.soft", t("and {n} more §effect", { n: hidden })),
    ),
  );
}

/** @param {HTMLElement} card @param {QuestionForm} form @param {FormCheck["effects"]} effects */
export function showEffects(card, { rules }, effects) {
  for (const slot of findAll(card, ".effect")) {
    const index = Number(slot.dataset.rule);
    const [effect, open] = [effects[index], slot.querySelector("details")?.open];
    refill(slot, effect, () => effect && effectView(effect, rules[index].kind, open));
  }
}
