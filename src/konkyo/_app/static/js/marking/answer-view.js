// One answer on the desk: its text, its criteria, and the answers like it.

import { h } from "../dom.js";
import { criterionName, said, t, when } from "../language.js";
import { decisionNames } from "../progress.js";
import { answerBody, handwritingHint } from "./handwriting.js";
import { needsSeveralKeys } from "./keys.js";
import { highlighted, quoted } from "./text.js";

/** @type {Wording} */
const typedTexts = (values) => ({
  open: t("{typed} … Type the rest, or press Enter.", values),
  offScale: t("{typed} is not on this scale ({scale}). Press Backspace, and type it again.", values),
  tooSoon: t("{typed} was typed before this answer appeared. Read it, press Backspace, and type again.", values),
});

/** @type {Wording} */
const purposeNames = () => ({
  sample: t("Random sample"),
  review: t("Needs your decision"),
  audit: t("Audit: the automatic mark is hidden"),
});

/** @type {Wording} */
const keyNames = () => ({
  number: t("type a score (Enter ends a short one)"),
  scroll: t("read on"),
  score: t("give a score"),
  accept: t("take the suggestion"),
  criterion: t("criterion"),
  evidence: t("pick evidence"),
  undo: t("undo"),
  page: t("whole page"),
  reading: t("correct the reading"),
});

/**
 * @typedef {import("./draft.js").Draft} Draft
 * @typedef {import("./draft.js").Criterion} Criterion
 * @typedef {import("./machine.js").State} State
 * @typedef {import("./machine.js").Machine} Machine
 * @typedef {{machine: Machine, give: (score: number, criterion: Criterion) => void, canSkip: boolean}} Controls
 */

// Pressing a criterion must not clear the selection.
const keepSelection = (/** @type {Event} */ event) => event.preventDefault();

/**
 * Why the suggestion is not the top score, for as long as the suggestion stands.
 * @param {Criterion} criterion
 */
const unmetClaims = ({ suggested, score }) =>
  suggested && (score ?? suggested.score) === suggested.score ? suggested.unmet : [];

/** @param {Draft} draft @param {Criterion} criterion */
function unmetList(draft, criterion) {
  const items = unmetClaims(criterion).map(({ claim, contradicted_by: spans }) => {
    const words = spans.map((span) => quoted(draft.answer.text, span)).join(" … ");
    return h(
      "li.unmet",
      words ? t("“{words}” goes against: {claim}", { claim, words }) : t("Not found: {claim}", { claim, words }),
    );
  });
  return items.length > 0 && h("ul.unmet-claims", items);
}

/** @param {Criterion} criterion @param {State} state */
function typedLine({ scores }, state) {
  if (state.name !== "typing" && state.name !== "slip") return null;
  const scale = scores.length > 6 ? `${scores[0]} – ${scores.at(-1)}` : scores.join(", ");
  const [kind, words] = state.name === "slip" ? ["slip", state.why] : ["", "open"];
  return h("p.typed", { class: kind, role: "alert" }, typedTexts({ typed: state.typed, scale })[words]);
}

/** @param {Draft} draft @param {State} state */
function textLayers(draft, state) {
  const { active } = draft;
  const layers = [active, ...draft.criteria.filter((criterion) => criterion !== active)].map((criterion) => ({
    pen: criterion.pen,
    spans: draft.evidenceOf(criterion) ?? [],
    kind: `${criterion.evidence || criterion.score !== null ? "" : "suggested"} ${criterion === active ? "" : "faint"}`,
  }));
  layers.push({
    pen: active.pen,
    spans: unmetClaims(active).flatMap((claim) => claim.contradicted_by),
    kind: "contradicts",
  });
  return state.name === "picking"
    ? [{ pen: active.pen, spans: [state.pick.span], kind: "picking" }, ...layers]
    : layers;
}

/** @param {Answer} answer */
function standing({ decision, purpose, suggestion }) {
  if (purpose === "audit") return h("span.badge.audit", t("Audit: the automatic mark is hidden"));
  if (decision !== "review")
    return h(`span.badge.${decision}`, { title: suggestion?.source }, decisionNames()[decision]);
  return h(`span.badge.${purpose}`, purposeNames()[purpose]);
}

/**
 * The other reasons say why the answer needs a person.
 * @param {{code: string}} reason
 */
const isInformation = ({ code }) => code === "llm.score";

/** @param {{code: string}} reason */
const isRule = ({ code }) => code.startsWith("rule.");

/**
 * The rules that the answer breaks, beside the criteria and set out as an unmet claim is.
 * @param {Draft} draft
 */
function brokenRules({ answer }) {
  const items = answer.reasons.filter(isRule).map((reason) => h("li.unmet", said(reason)));
  return (
    items.length > 0 &&
    h(
      "section.broken-rules",
      h("h3", t("Rules"), " ", h("small", t("Applied to the total for you. Do not deduct for them yourself."))),
      h("ul.unmet-claims", items),
    )
  );
}

/** @param {Draft} draft @param {State} state @param {import("../comments/comments.js").Comments} comments @param {() => unknown} correct */
export function answerCard(draft, state, comments, correct) {
  const { answer } = draft;
  const reasons = answer.reasons.filter(
    (reason) => !isRule(reason) && !["unmarked", "scan.words"].includes(reason.code),
  );
  return h(
    "section.card.answer",
    { "data-answer": answer.id, "data-purpose": answer.purpose },
    h(
      ".title",
      standing(answer),
      answer.copies > 1 && h("span.badge.copies", t("{copies} students wrote this", answer)),
      answer.appealed > 0 &&
        h("span.badge.review", t("{n} of them {n:keeps|keep} a mark of their own", { n: answer.appealed })),
      h("small.grow.right", t("No. {id}", { id: String(answer.id) })),
    ),
    answer.handwriting
      ? [
          answerBody(answer, textLayers(draft, state), { correct, id: "answer-text" }),
          h("small", handwritingHint([answer])),
        ]
      : h(
          "p.text",
          { id: "answer-text", class: answer.text.length > 300 ? "long" : "" },
          highlighted(answer.text, textLayers(draft, state)),
        ),
    !answer.text.trim() && h("p.soft", t("(blank) §blank")),
    h(
      "small.hint",
      state.name === "picking"
        ? t("← → move, Shift extends, Enter records it for {name}, Esc cancels.", {
            name: criterionName(draft.active.name),
          })
        : t("Select words to record them as evidence for {name}.", { name: criterionName(draft.active.name) }),
    ),
    reasons.length > 0 &&
      h(
        "ul.reasons",
        reasons.map((reason) => h("li", { class: isInformation(reason) ? "information" : "" }, said(reason))),
      ),
    comments.lines(answer),
  );
}

/** @param {Criterion} criterion @param {Answer} answer */
function source({ saved, suggested }, answer) {
  if (saved) return `${saved.marker} · ${when(saved.at)}`;
  if (!suggested) return "";
  if (suggested.confidence === null) return t("The rubric suggests {score}", suggested);
  const sure = Math.floor(suggested.confidence * 100);
  return answer.decision === "auto"
    ? t("Automatic {score} · {sure} % sure", { ...suggested, sure })
    : t("Suggested {score} · {sure} % sure", { ...suggested, sure });
}

/** @param {Draft} draft @param {Criterion} criterion @param {number} score @param {Controls} controls */
function levelButton(draft, criterion, score, { machine, give }) {
  const { state } = machine;
  const isActive = criterion === draft.active;
  const kinds = [
    criterion.score === null && criterion.suggested?.score === score && "suggested",
    isActive &&
      (state.name === "typing" ? state.score : state.name === "slip" ? null : draft.cursor) === score &&
      "cursor",
  ];
  return h(
    "button.level",
    {
      class: kinds.filter(Boolean).join(" "),
      "aria-pressed": criterion.score === score,
      onclick: (/** @type {Event} */ event) => {
        event.stopPropagation();
        machine.click(() => give(score, criterion));
      },
    },
    score,
  );
}

/** @param {Draft} draft @param {Criterion} criterion @param {Controls} controls */
function criterionCard(draft, criterion, controls) {
  const { machine } = controls;
  const quotations = (draft.evidenceOf(criterion) ?? []).map((span) =>
    h(
      "button.quotation",
      {
        title: t("Remove this evidence"),
        onclick: (/** @type {Event} */ event) => {
          event.stopPropagation();
          machine.click(() => draft.removeEvidence(criterion, span));
        },
      },
      h("span", quoted(draft.answer.text, span)),
      "✕",
    ),
  );
  return h(
    `section.criterion.c${criterion.pen % 8}`,
    {
      "data-criterion": criterion.name,
      "aria-current": criterion === draft.active,
      onmousedown: keepSelection,
      onclick: () => machine.click(() => draft.activate(criterion)),
    },
    h(".about", h("h3", criterionName(criterion.name)), h("p", criterion.description)),
    h(
      ".choices",
      h(
        ".levels",
        { role: "group", "aria-label": criterionName(criterion.name) },
        criterion.scores.map((score) => levelButton(draft, criterion, score, controls)),
      ),
      h(
        ".source",
        criterion === draft.doubtful && draft.answer.decision === "review" && h("span.badge.review", t("Least sure")),
        h("small", source(criterion, draft.answer)),
      ),
    ),
    criterion === draft.active && typedLine(criterion, machine.state),
    unmetList(draft, criterion),
    quotations.length > 0 && h(".quotations", quotations),
  );
}

/** @param {Draft} draft @param {Controls} controls */
export function criteriaPanel(draft, controls) {
  const { machine, canSkip } = controls;
  const others =
    Math.max(0, draft.answer.copies - draft.answer.appealed - 1) +
    [...draft.together].reduce((sum, { copies }) => sum + copies, 0);
  return h(
    ".criteria",
    draft.criteria.map((criterion) => criterionCard(draft, criterion, controls)),
    brokenRules(draft),
    h(
      ".actions",
      draft.isComplete
        ? h("button.primary", { onclick: () => machine.press("Save") }, t("Save"), h("kbd", "Enter"))
        : h(
            "small.grow",
            others
              ? t("These scores also go to {n} other {n:student|students}.", { n: others })
              : t("The last score saves, and brings the next answer."),
          ),
      h("button", { onclick: () => machine.press("m") }, t("Comment"), h("kbd", "M")),
      canSkip && h("button", { onclick: () => machine.press("s") }, t("Later"), h("kbd", "S")),
    ),
  );
}

/** @param {Draft} draft @param {Machine} machine */
export function similarCard(draft, machine) {
  const { similar } = draft.answer;
  if (!similar.length) return null;
  const rows = similar.map((other, index) =>
    h(
      "label.similar-answer",
      h("input", {
        type: "checkbox",
        checked: draft.together.has(other),
        onchange: () => machine.click(() => draft.toggle(other)),
      }),
      h("span.text.grow", highlighted(other.text, [{ pen: 7, spans: other.differences, kind: "difference" }])),
      other.copies > 1 && h("span.badge.copies", `×${other.copies}`),
      h("kbd", `⇧${index + 1}`),
    ),
  );
  return h(
    "section.card.similar",
    h(
      ".title",
      h("h3", t("Similar answers")),
      h("small.grow", t("Read the differences. Ticked ones get the same scores.")),
      h("button.quiet", { onclick: () => machine.press("g") }, t("All"), h("kbd", "G")),
    ),
    rows,
  );
}

/** @param {Draft} draft */
export function keyHelp({ active, answer }) {
  const keys = {
    [needsSeveralKeys(active.scores) ? "number" : "score"]: ["0", "–", "9"],
    accept: ["Enter"],
    criterion: ["↑", "↓"],
    evidence: ["E"],
    undo: ["Z"],
    ...(answer.handwriting && { page: ["V"], reading: ["W"] }),
    ...(answer.text.length > 300 && { scroll: ["Space"] }),
  };
  return h(
    "p.key-help",
    Object.entries(keys).map(([name, caps]) =>
      h(
        "span",
        caps.map((key) => (key === "–" ? key : h("kbd", key))),
        keyNames()[name],
      ),
    ),
  );
}
