// One answer on the desk: its text, its criteria, and the answers like it.

import { h } from "../dom.js";
import { criterionName, said, t, when } from "../language.js";
import { highlighted, quoted } from "./text.js";
import { needsSeveralKeys } from "./typing.js";

// Pressing a button must neither take the focus from the keyboard's commands nor clear the selection.
const keepFocus = (event) => event.preventDefault();

/** Why the suggestion is not the top score, for as long as the suggestion stands. */
const unmetClaims = ({ suggested, score }) => (suggested && (score ?? suggested.score) === suggested.score ? suggested.unmet : []);

function unmetList(draft, criterion) {
  const items = unmetClaims(criterion).map(({ claim, contradicted_by: spans }) => {
    const words = spans.map((span) => quoted(draft.answer.text, span)).join(" … ");
    return h("li.unmet", t(words ? "trial.contradicted" : "trial.missing", { claim, words }));
  });
  return items.length > 0 && h("ul.unmet-claims", items);
}

function typedLine({ typed, slip, active }) {
  const scale = active.scores.length > 6 ? `${active.scores[0]} – ${active.scores.at(-1)}` : active.scores.join(", ");
  return typed && h("p.typed", { class: slip ? "slip" : "", role: "alert" }, t(`typed.${slip ?? "open"}`, { typed, scale }));
}

function textLayers(draft) {
  const layers = [draft.active, ...draft.criteria.filter((own) => own !== draft.active)].map((own) => ({
    pen: own.pen,
    spans: draft.evidenceOf(own) ?? [],
    kind: `${own.evidence || own.score !== null ? "" : "suggested"} ${own === draft.active ? "" : "faint"}`,
  }));
  layers.push({ pen: draft.active.pen, spans: unmetClaims(draft.active).flatMap((own) => own.contradicted_by), kind: "contradicts" });
  return draft.picking ? [{ pen: draft.active.pen, spans: [draft.pickedSpan], kind: "picking" }, ...layers] : layers;
}

function standing({ decision, purpose, suggestion }) {
  if (purpose === "audit") return h("span.badge.audit", t("purpose.audit"));
  if (decision !== "review") return h(`span.badge.${decision}`, { title: suggestion?.source }, t(`decision.${decision}`));
  return h(`span.badge.${purpose}`, t(`purpose.${purpose}`));
}

/** The other reasons say why the answer needs a person. */
const isInformation = ({ code }) => code.startsWith("rule.") || code === "llm.score";

export function answerCard(draft, comments) {
  const { answer } = draft;
  const reasons = answer.reasons.filter(({ code }) => code !== "unmarked");
  return h("section.card.answer", { "data-answer": answer.id, "data-purpose": answer.purpose },
    h(".title", standing(answer), answer.copies > 1 && h("span.badge.copies", t("copies", answer)),
      answer.appealed > 0 && h("span.badge.review", t("appeal.keep", { n: answer.appealed })),
      h("small.grow.right", t("answerNumber", { id: String(answer.id) }))),
    h("p.text", { id: "answer-text", class: answer.text.length > 300 ? "long" : "" }, highlighted(answer.text, textLayers(draft))),
    !answer.text.trim() && h("p.soft", t("blank")),
    h("small.hint", t(draft.picking ? "evidence.picking" : "evidence.hint", { name: criterionName(draft.active.name) })),
    reasons.length > 0 && h("ul.reasons", reasons.map((reason) =>
      h("li", { class: isInformation(reason) ? "information" : "" }, said(reason)))),
    comments.lines(answer));
}

function source({ saved, suggested }, answer) {
  if (saved) return `${saved.marker} · ${when(saved.at)}`;
  if (!suggested) return "";
  if (suggested.confidence === null) return t("suggested.rubric", suggested);
  const sure = Math.floor(suggested.confidence * 100);
  return t(answer.decision === "auto" ? "suggested.auto" : "suggested.model", { ...suggested, sure });
}

function levelButton(draft, criterion, score, give) {
  const isActive = criterion === draft.active;
  const kinds = [
    criterion.score === null && criterion.suggested?.score === score && "suggested",
    isActive && (draft.typed ? draft.typedScore : draft.cursor) === score && "cursor",
  ];
  return h("button.level", {
    class: kinds.filter(Boolean).join(" "),
    "aria-pressed": criterion.score === score,
    onclick: (event) => {
      event.stopPropagation();
      give(score, criterion);
    },
  }, score);
}

function criterionCard(draft, criterion, { give, change }) {
  const quotations = (draft.evidenceOf(criterion) ?? []).map((span) => h("button.quotation", {
    title: t("evidence.remove"),
    onclick: (event) => {
      event.stopPropagation();
      change(() => draft.removeEvidence(criterion, span));
    },
  }, h("span", quoted(draft.answer.text, span)), "✕"));
  return h(`section.criterion.c${criterion.pen % 8}`, {
    "data-criterion": criterion.name,
    "aria-current": criterion === draft.active,
    onmousedown: keepFocus,
    onclick: () => change(() => draft.moveTo(criterion)),
  },
  h(".about", h("h3", criterionName(criterion.name)), h("p", criterion.description)),
  h(".choices",
    h(".levels", { role: "group", "aria-label": criterionName(criterion.name) },
      criterion.scores.map((score) => levelButton(draft, criterion, score, give))),
    h(".source", criterion === draft.doubtful && draft.answer.decision === "review" && h("span.badge.review", t("doubtful")),
      h("small", source(criterion, draft.answer)))),
  criterion === draft.active && typedLine(draft),
  unmetList(draft, criterion),
  quotations.length > 0 && h(".quotations", quotations));
}

export function criteriaPanel(draft, actions) {
  const others = Math.max(0, draft.answer.copies - draft.answer.appealed - 1) + [...draft.together].reduce((sum, { copies }) => sum + copies, 0);
  return h(".criteria",
    draft.criteria.map((criterion) => criterionCard(draft, criterion, actions)),
    h(".actions", { onmousedown: keepFocus },
      draft.isComplete
        ? h("button.primary", { onclick: () => actions.change(actions.save) }, t("save"), h("kbd", "Enter"))
        : h("small.grow", others ? t("savesWith", { n: others }) : t("savesItself")),
      h("button", { onclick: actions.comment }, t("comment.button"), h("kbd", "M")),
      actions.skip && h("button", { onclick: actions.skip }, t("skip"), h("kbd", "S"))));
}

export function similarCard(draft, { change, toggleGroup }) {
  const { similar } = draft.answer;
  if (!similar.length) return null;
  const rows = similar.map((other, index) => h("label.similar-answer",
    h("input", { type: "checkbox", checked: draft.together.has(other), onchange: () => change(() => draft.toggle(other)) }),
    h("span.text.grow", highlighted(other.text, [{ pen: 7, spans: other.differences, kind: "difference" }])),
    other.copies > 1 && h("span.badge.copies", `×${other.copies}`),
    h("kbd", `⇧${index + 1}`)));
  return h("section.card.similar",
    h(".title", h("h3", t("similar.title")), h("small.grow", t("similar.hint")),
      h("button.quiet", { onmousedown: keepFocus, onclick: () => change(toggleGroup) }, t("similar.all"), h("kbd", "G"))),
    rows);
}

export function keyHelp({ active, answer }) {
  const keys = {
    [needsSeveralKeys(active.scores) ? "number" : "score"]: ["0", "–", "9"],
    accept: ["Enter"], criterion: ["↑", "↓"], evidence: ["E"], undo: ["Z"],
    ...(answer.text.length > 300 && { scroll: ["Space"] }),
  };
  return h("p.key-help", Object.entries(keys).map(([name, own]) =>
    h("span", own.map((key) => (key === "–" ? key : h("kbd", key))), t(`key.${name}`))));
}
