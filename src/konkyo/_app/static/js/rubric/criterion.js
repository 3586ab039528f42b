// One criterion in the form: its scale, and the claims or the key that a right answer is held to.

import { h } from "../dom.js";
import { criterionName, t } from "../language.js";
import { refill } from "./fields.js";

const KINDS = ["written", "term", "number"];
const SPELLINGS = ["", "exact", "loose"];

export function newCriterion({ criteria, rules }) {
  const name = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"].find((letter) => !criteria.some((own) => own.name === letter)) ?? "";
  // A rule may still name a criterion that was removed.
  const used = [...criteria.map((own) => own.id), ...rules.flatMap((rule) => [rule.criterion ?? 0, ...rule.requires])];
  return {
    id: Math.max(...used) + 1, saved_as: null, name, description: "", scores: "0, 1", phrases: "", ignored: "", aspect: "", claims: [],
    key: { kind: "written", accept: "", spelling: "", number: "", unit: "", tolerance: "", number_alone: "", any_unit: false },
  };
}

function claimRow(criterion, index) {
  const claim = criterion.child("claims", index);
  return h("li",
    h(".claim",
      claim.text("textarea.grow", "text", { rows: 1, "aria-label": t("claims.one", { n: index + 1 }), placeholder: t("claims.example") }),
      claim.text("input.points", "points", { "aria-label": t("claims.points", { n: index + 1 }) }), t("points"),
      criterion.removeButton("claims", index)),
    claim.remarks("text"), claim.remarks("points"));
}

function claimFields(criterion, index) {
  const derived = h(".derived", { "data-criterion": index });
  // Written claims take the place of derived ones, so adding one must not drop those.
  const another = () => {
    if (!criterion.data.claims.length) criterion.data.claims.push(...structuredClone(derived.claims ?? []));
    return { text: "", points: "1" };
  };
  return h(".holds",
    h(".field.claims", h("span.label", t("claims.title")),
      h("ul", criterion.data.claims.map((_, row) => claimRow(criterion, row))),
      derived,
      criterion.remarks("claims"),
      criterion.addButton("claims", t("claims.add"), another, ".text")),
    h(".word-lists",
      criterion.field("phrases", t("rubric.phrases"), criterion.text("textarea", "phrases", { rows: 2, placeholder: t("rubric.lines") })),
      criterion.field("ignored", t("rubric.ignored"), criterion.text("textarea", "ignored", { rows: 1, placeholder: t("rubric.lines"), title: t("rubric.ignoredHint") }))));
}

function termFields(key) {
  const spellings = SPELLINGS.map((spelling) => [spelling, t(`spelling.${spelling || "ask"}`)]);
  return [
    key.field("accept", t("answerKey.accept"), key.text("textarea", "accept", { rows: 2, placeholder: t("rubric.lines") }), t("answerKey.acceptHint")),
    key.field("spelling", t("answerKey.spelling"), key.choice("spelling", spellings), t(`spelling.${key.data.spelling || "ask"}Hint`)),
  ];
}

function numberFields(key) {
  const field = (name) => key.field(name, t(`answerKey.${name}`), key.text("input", name, { placeholder: t(`answerKey.${name}Example`) }));
  return [
    h(".fields", ["number", "unit", "tolerance", "number_alone"].map(field)),
    key.tick("any_unit", t("answerKey.any_unit")),
    h("small", t("answerKey.numberHint")),
  ];
}

/** A sheet's only criterion is shown in the page's language, and keeps its stored name until that is changed. */
function nameField(criterion) {
  const { name, saved_as: saved } = criterion.data;
  const oninput = ({ target }) => criterion.set("name", target.value === criterionName(saved) ? saved : target.value);
  return h("input", { value: name === saved ? criterionName(name) : name, "data-field": criterion.pathOf("name"), oninput });
}

export function criterionForm(question, index) {
  const criterion = question.child("criteria", index);
  const key = criterion.child("key");
  const holds = { written: () => claimFields(criterion, index), term: () => termFields(key), number: () => numberFields(key) };
  return h(`.criterion-form.c${index % 8}`,
    h(".head",
      criterion.field("name", t("rubric.name"), nameField(criterion)),
      criterion.field("scores", t("rubric.scores"), criterion.text("input", "scores", { placeholder: "0, 1, 2" })),
      h("label.field", h("span.label", t("answerKey.kind")), key.choice("kind", KINDS.map((kind) => [kind, t(`kind.${kind}`)]))),
      criterion.field("aspect", t("aspect.title"), criterion.aspect("aspect.asQuestion"))),
    question.removeButton("criteria", index, question.data.criteria.length === 1),
    criterion.field("description", t("rubric.description"), criterion.text("textarea", "description", { rows: 1 })),
    key.remarks("kind"),
    holds[key.data.kind]());
}

/** The claims that are read from the description or the model answers, where none are written. */
export function showDerived(card, question, derived) {
  for (const slot of card.querySelectorAll(".derived")) {
    const [criterion, claims] = [question.child("criteria", slot.dataset.criterion), derived[slot.dataset.criterion]];
    slot.claims = claims;
    const edit = () => {
      criterion.data.claims = structuredClone(claims);
      question.editor.redraw(criterion.pathOf("claims.0.text"));
    };
    refill(slot, claims, () => claims && (claims.length
      ? [h("small", t("claims.derived")),
        h("ul", claims.map(({ text, points }) => h("li", text, " ", h("span.badge", t("claims.worth", { n: Number(points) }))))),
        h("button", { onclick: edit }, t("claims.edit"))]
      : h("small", t("claims.none"))));
  }
}
