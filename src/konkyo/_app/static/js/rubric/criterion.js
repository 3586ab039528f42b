// One criterion in the form: its scale, and the claims or the key that a right answer is held to.

import { findAll, h } from "../dom.js";
import { criterionName, said, t } from "../language.js";
import { claimTerms, guideView, newClaim, renumber } from "./claims.js";
import { aspectChoice, refill } from "./fields.js";
import { keyFields } from "./key.js";

/** @import { Row } from "./fields.js" */

/** @type {WeakMap<Element, () => void>} By slot, what writes down the derived claims that it shows. */
const takeOverIn = new WeakMap();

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
    key: { kind: "written" },
  };
}

/** @param {Row<CriterionForm>} criterion @param {number} index */
function claimRow(criterion, index) {
  const claim = criterion.child("claims").child(index);
  const remove = criterion.removeButton("claims", index);
  remove.addEventListener("click", () => renumber(criterion.data.claims, index + 1), { capture: true });
  return h(
    "li",
    h(
      ".claim",
      h("small", `${index + 1}.`),
      claim.text("textarea.grow", "text", {
        rows: 1,
        "aria-label": t("Statement {n}", { n: index + 1 }),
        placeholder: t("One plain statement, such as: The air expands."),
      }),
      claim.text("input.points", "points", { "aria-label": t("Points for statement {n}", { n: index + 1 }) }),
      t("points"),
      remove,
    ),
    claim.remarks("text"),
    claim.remarks("points"),
    claimTerms(claim),
  );
}

/** @param {Row<CriterionForm>} criterion @param {number} index */
function claimFields(criterion, index) {
  const derived = h(".derived", { "data-criterion": index });
  // Written claims take the place of derived ones, so adding one must not drop those.
  const another = () => {
    if (!criterion.data.claims.length) takeOverIn.get(derived)?.();
    return newClaim();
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

/** @param {Row<QuestionForm>} question @param {number} index @param {KeyKind[]} kinds */
export function criterionForm(question, index, kinds) {
  const criterion = question.child("criteria").child(index);
  const key = criterion.child("key");
  const chosen = kinds.find(({ kind }) => kind === key.data.kind);
  return h(
    `.criterion-form.c${index % 8}`,
    h(
      ".head",
      criterion.field("name", t("Name"), nameField(criterion)),
      criterion.field("scores", t("Scores"), criterion.text("input", "scores", { placeholder: "0, 1, 2" })),
      h(
        "label.field",
        h("span.label", t("Kind of answer")),
        key.choice("kind", [["written", t("Sentences")], ...kinds.map(({ kind, title }) => [kind, said(title)])]),
      ),
      criterion.field("aspect", t("Aspect"), aspectChoice(criterion, t("As the question"))),
    ),
    question.removeButton("criteria", index, question.data.criteria.length === 1),
    criterion.field("description", t("What earns the points"), criterion.text("textarea", "description", { rows: 1 })),
    key.remarks("kind"),
    chosen ? keyFields(key, chosen) : claimFields(criterion, index),
  );
}

/**
 * What is read from the guide or the model answers. Its claims are used where none are written.
 * @param {HTMLElement} card
 * @param {Row<QuestionForm>} question
 * @param {FormCheck} check
 */
export function showDerived(card, question, { derived, guides, offered }) {
  for (const slot of findAll(card, ".derived")) {
    const index = Number(slot.dataset.criterion);
    const [criterion, claims, lines] = [question.child("criteria").child(index), derived[index], guides[index] ?? []];
    const takeOver = () => {
      criterion.data.claims.splice(0, Infinity, ...structuredClone(claims ?? []));
      // What the claims leave out stays in sight until the teacher has dealt with it.
      const { unread } = question.data;
      for (const { kind, words: text } of claims?.length ? lines : [])
        if (kind === "unread" && !unread.some((note) => note.text === text)) unread.push({ text });
    };
    takeOverIn.set(slot, takeOver);
    const edit = () => {
      takeOver();
      question.editor.redraw(criterion.pathOf("claims.0.text"));
    };
    const addRules = () => {
      question.data.rules.push(...structuredClone(offered));
      question.editor.redraw(criterion.pathOf("description"));
    };
    const isFromGuide = lines.some(({ kind }) => kind === "claims");
    refill(slot, [claims, lines, offered], () => [
      claims &&
        h(
          "small",
          claims.length
            ? t("Answers are checked for these, taken from what you wrote above:")
            : t("None yet, so this criterion is learned from your marks."),
        ),
      claims &&
        !isFromGuide &&
        h(
          "ul",
          claims.map(({ text, points }) =>
            h("li", text, " ", h("span.badge", t("{n} {n:point|points}", { n: Number(points) }))),
          ),
        ),
      guideView(lines),
      claims?.length > 0 && h("button", { onclick: edit }, t("Correct these")),
      offered.length > 0 &&
        lines.some(({ kind }) => kind === "rule") &&
        h("button", { onclick: addRules }, t("Add the guide's rules")),
    ]);
  }
}
