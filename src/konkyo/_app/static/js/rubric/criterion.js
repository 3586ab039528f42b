// One criterion in the form: its scale, and the claims or the key that a right answer is held to.

import { findAll, h } from "../dom.js";
import { criterionName, t } from "../language.js";
import { aspectChoice, refill } from "./fields.js";

/** @import { Row } from "./fields.js" */

const KINDS = ["written", "term", "number"];
const SPELLINGS = ["", "exact", "loose"];

/** @type {Wording} */
const spellingNames = () => ({
  ask: t("I decide each time"),
  exact: t("Exactly as listed"),
  loose: t("Capitals and kana do not matter"),
});

/** @type {Wording} */
const spellingHints = () => ({
  ask: t("Any other spelling or term comes to you."),
  exact: t("Anything else gets the lowest score. For tests of spelling, and words copied from a passage."),
  loose: t(
    "Katakana for hiragana, capitals and a closing です are all right. A misspelling or another term comes to you.",
  ),
});

/** @type {Wording} */
const numberLabels = () => ({
  number: t("Right value"),
  unit: t("Unit"),
  tolerance: t("Allowed error (±)"),
  number_alone: t("Score without the right unit"),
});

/** @type {Wording} */
const numberExamples = () => ({
  number: t("such as 2.5 or 1/3"),
  unit: t("none"),
  tolerance: t("none; or 0.05, or 2%"),
  number_alone: t("I decide each time"),
});

/** @type {Wording} */
const kindNames = () => ({ written: t("Sentences"), term: t("A term or a choice"), number: t("A number") });

/** @type {WeakMap<Element, ClaimForm[]>} By slot, the derived claims that it shows. */
const derivedIn = new WeakMap();

/** @param {QuestionForm} form @returns {CriterionForm} */
export function newCriterion({ criteria, rules }) {
  const name =
    [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"].find((letter) => !criteria.some((criterion) => criterion.name === letter)) ?? "";
  // A rule may still name a criterion that was removed.
  const used = [
    ...criteria.map((criterion) => criterion.id),
    ...rules.flatMap((rule) => [rule.criterion ?? 0, ...rule.requires]),
  ];
  return {
    id: Math.max(...used) + 1,
    saved_as: null,
    name,
    description: "",
    scores: "0, 1",
    phrases: "",
    ignored: "",
    aspect: "",
    claims: [],
    key: {
      kind: "written",
      accept: "",
      spelling: "",
      number: "",
      unit: "",
      tolerance: "",
      number_alone: "",
      any_unit: false,
    },
  };
}

/** @param {Row<CriterionForm>} criterion @param {number} index */
function claimRow(criterion, index) {
  const claim = criterion.child("claims").child(index);
  return h(
    "li",
    h(
      ".claim",
      claim.text("textarea.grow", "text", {
        rows: 1,
        "aria-label": t("Statement {n}", { n: index + 1 }),
        placeholder: t("One plain statement, such as: The air expands."),
      }),
      claim.text("input.points", "points", { "aria-label": t("Points for statement {n}", { n: index + 1 }) }),
      t("points"),
      criterion.removeButton("claims", index),
    ),
    claim.remarks("text"),
    claim.remarks("points"),
  );
}

/** @param {Row<CriterionForm>} criterion @param {number} index */
function claimFields(criterion, index) {
  const derived = h(".derived", { "data-criterion": index });
  // Written claims take the place of derived ones, so adding one must not drop those.
  const another = () => {
    if (!criterion.data.claims.length) criterion.data.claims.push(...structuredClone(derivedIn.get(derived) ?? []));
    return { text: "", points: "1" };
  };
  return h(
    ".holds",
    h(
      ".field.claims",
      h("span.label", t("What a right answer says")),
      h(
        "ul",
        criterion.data.claims.map((_, row) => claimRow(criterion, row)),
      ),
      derived,
      criterion.remarks("claims"),
      criterion.addButton("claims", t("+ Add a statement"), another, ".text"),
    ),
    h(
      ".word-lists",
      criterion.field(
        "phrases",
        t("Key phrases"),
        criterion.text("textarea", "phrases", { rows: 2, placeholder: t("one a line") }),
      ),
      criterion.field(
        "ignored",
        t("Words to ignore"),
        criterion.text("textarea", "ignored", {
          rows: 1,
          placeholder: t("one a line"),
          title: t(
            "The model never sees these words for this criterion. Name any that the report finds to move marks unfairly.",
          ),
        }),
      ),
    ),
  );
}

/** @param {Row<KeyForm>} key */
function termFields(key) {
  const spellings = SPELLINGS.map((spelling) => [spelling, spellingNames()[spelling || "ask"]]);
  return [
    key.field(
      "accept",
      t("Right answers"),
      key.text("textarea", "accept", { rows: 2, placeholder: t("one a line") }),
      t("A match gets full marks at once. Width, quotation marks around it and a closing 。 make no difference."),
    ),
    key.field(
      "spelling",
      t("Spelling"),
      key.choice("spelling", spellings),
      spellingHints()[key.data.spelling || "ask"],
    ),
  ];
}

/** @param {Row<KeyForm>} key */
function numberFields(key) {
  /** @param {keyof KeyForm} name */
  const field = (name) =>
    key.field(name, numberLabels()[name], key.text("input", name, { placeholder: numberExamples()[name] }));
  return [
    h(".fields", /** @type {const} */ (["number", "unit", "tolerance", "number_alone"]).map(field)),
    key.tick("any_unit", t("Accept the same quantity in another unit (0.3 A for 300 mA)")),
    h(
      "small",
      t(
        "Working is judged by its result. A plainly different value gets the lowest score, and anything unclear comes to you.",
      ),
    ),
  ];
}

/**
 * A sheet's only criterion is shown in the page's language, and keeps its stored name until that is changed.
 * @param {Row<CriterionForm>} criterion
 */
function nameField(criterion) {
  const { name, saved_as: saved } = criterion.data;
  /** @param {{target: HTMLInputElement}} event */
  const oninput = ({ target }) =>
    criterion.set("name", saved !== null && target.value === criterionName(saved) ? saved : target.value);
  return h("input", {
    value: name === saved ? criterionName(name) : name,
    "data-field": criterion.pathOf("name"),
    oninput,
  });
}

/** @param {Row<QuestionForm>} question @param {number} index */
export function criterionForm(question, index) {
  const criterion = question.child("criteria").child(index);
  const key = criterion.child("key");
  const holds = {
    written: () => claimFields(criterion, index),
    term: () => termFields(key),
    number: () => numberFields(key),
  };
  return h(
    `.criterion-form.c${index % 8}`,
    h(
      ".head",
      criterion.field("name", t("Name"), nameField(criterion)),
      criterion.field("scores", t("Scores"), criterion.text("input", "scores", { placeholder: "0, 1, 2" })),
      h(
        "label.field",
        h("span.label", t("Kind of answer")),
        key.choice(
          "kind",
          KINDS.map((kind) => [kind, kindNames()[kind]]),
        ),
      ),
      criterion.field("aspect", t("Aspect"), aspectChoice(criterion, t("As the question"))),
    ),
    question.removeButton("criteria", index, question.data.criteria.length === 1),
    criterion.field("description", t("What earns the points"), criterion.text("textarea", "description", { rows: 1 })),
    key.remarks("kind"),
    holds[key.data.kind](),
  );
}

/**
 * The claims that are read from the description or the model answers, where none are written.
 * @param {HTMLElement} card
 * @param {Row<QuestionForm>} question
 * @param {FormCheck["derived"]} derived
 */
export function showDerived(card, question, derived) {
  for (const slot of findAll(card, ".derived")) {
    const index = Number(slot.dataset.criterion);
    const [criterion, claims] = [question.child("criteria").child(index), derived[index]];
    derivedIn.set(slot, claims);
    const edit = () => {
      criterion.data.claims = structuredClone(claims);
      question.editor.redraw(criterion.pathOf("claims.0.text"));
    };
    refill(
      slot,
      claims,
      () =>
        claims &&
        (claims.length
          ? [
              h("small", t("Answers are checked for these, taken from what you wrote above:")),
              h(
                "ul",
                claims.map(({ text, points }) =>
                  h("li", text, " ", h("span.badge", t("{n} {n:point|points}", { n: Number(points) }))),
                ),
              ),
              h("button", { onclick: edit }, t("Correct these")),
            ]
          : h("small", t("None yet, so this criterion is learned from your marks."))),
    );
  }
}
