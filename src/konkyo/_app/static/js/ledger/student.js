// One student's answer: its history, an appeal, and the others who wrote the same.

import { api, asRefusal, marker } from "../api.js";
import { Comments } from "../comments/comments.js";
import { field, fill, guardUnsaved, h, once, toast } from "../dom.js";
import { criterionName, said, t, when } from "../language.js";
import { isUnseen } from "../marking/crops.js";
import { answerBody, askReading, unseenText } from "../marking/handwriting.js";
import { chosenQuestion, decisionNames } from "../progress.js";
import { actionNames, reasonInput, scoresText, studentName } from "./effects.js";

/** @param {Exam} exam @param {number} question @param {Student & Partial<Copy> & {number: number}} copy */
export function studentLink(exam, question, copy) {
  const kinds = [copy.appealed && "appealed", copy.sought && "sought"].filter(Boolean).join(" ");
  return h(
    "a.student",
    { href: `#/exams/${exam.id}/student/${question}/${copy.number}`, class: kinds },
    studentName(copy),
    copy.appealed && h("small", `${t("Changed alone")} ${copy.total ?? ""}`),
  );
}

/**
 * For the last look. It is changed on the student's page, and so has no scale.
 * @param {Exam} exam
 * @param {number} question
 * @param {Appeal} appeal
 */
export function appealTile(exam, question, appeal) {
  return h(
    "li.tile.appeal",
    answerBody(appeal),
    appeal.rules.map((rule) => h("small.about", said(rule))),
    h(
      ".foot",
      h("b", scoresText(appeal.scores)),
      h(".aside", studentLink(exam, question, { ...appeal, appealed: true })),
    ),
  );
}

/** @param {Exam} exam @param {CopyView} view */
function sameTextCard(exam, view) {
  const { same_text: others, same_text_count: n } = view;
  /** @param {Copy} copy */
  const row = (copy) => h("tr", h("td", studentLink(exam, view.question, copy)), h("td", scoresText(copy.scores)));
  return (
    n > 0 &&
    h(
      "section.card.same-text",
      h("h2", t("{n} other {n:student|students} wrote the same", { n })),
      h("p.soft", t("Their marks stay as they are. To be fair to them, have a look.")),
      h(".effects", h("table", others.map(row))),
      n > others.length && h("p.soft", t("and {n} more", { n: n - others.length })),
    )
  );
}

/** @param {CopyView} view */
function historyCard({ history }) {
  /** @param {CopyView["history"][number]} change */
  const row = (change) =>
    h(
      "tr",
      h(
        "td",
        actionNames()[change.kind],
        h("small.about", [change.by, when(change.at)].filter(Boolean).join(" · ")),
        change.reason && h("p.lines", change.reason),
      ),
      h("td", scoresText(change.before)),
      h("td", scoresText(change.after)),
    );
  return (
    history.length > 0 &&
    h(
      "section.card.changes",
      h("h2", t("This student's history")),
      h("table", h("tr", h("th"), h("th", t("Before")), h("th", t("After"))), history.toReversed().map(row)),
    )
  );
}

/** @param {[string, CriterionRubric]} criterion @param {number} pen @param {Map<string, number>} chosen */
function scoreChoices([name, { description, scores }], pen, chosen) {
  /** @param {number} score */
  const choice = (score) =>
    h(
      "label.choice",
      h("input", {
        type: "radio",
        name: `score-${pen}`,
        checked: chosen.get(name) === score,
        onchange: () => chosen.set(name, score),
      }),
      score,
    );
  return h(
    `fieldset.scale.c${pen % 8}`,
    h("legend", criterionName(name), " ", h("small", description)),
    scores.map(choice),
  );
}

/** @type {{number: number, scores: [string, number][], reason: string} | null} Kept while a corrected reading loads. */
let unsaved = null;

/** @param {PageContext} context */
export async function studentPage({ root, exam, answer: number, signal, reload, onLeaving }) {
  /** @type {CopyView} */
  const view = await api("GET", `/exams/${exam.id}/copies/${number}`);
  const { copy } = view;
  const progress = chosenQuestion(exam, view.question);
  const criteria = Object.entries(exam.rubric.questions[progress.name].criteria);
  const [chosen, reason] = [new Map(Object.entries(view.given)), reasonInput()];
  /** @param {string} name */
  const isChanged = (name) => chosen.get(name) !== view.given[name];
  const isEdited = () => [...chosen.keys()].some(isChanged);
  if (unsaved?.number === number) {
    for (const [name, score] of unsaved.scores) chosen.set(name, score);
    reason.value = unsaved.reason;
  }
  unsaved = null;
  const button = h("button.primary", { disabled: !isEdited() }, t("Save for this student"));

  async function correctReading() {
    if (!(await askReading(view))) return;
    unsaved = { number, scores: [...chosen].filter(([name]) => isChanged(name)), reason: reason.value };
    await reload();
  }

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (isUnseen(view)) return toast(unseenText());
    button.disabled = true;
    // The words that earned one score are no evidence for another.
    const evidence = Object.entries(view.evidence).filter(([name, spans]) => spans.length && !isChanged(name));
    try {
      await api("POST", `/exams/${exam.id}/appeals`, {
        number,
        version: view.version,
        rubric_version: progress.rubric_version,
        marker: marker(),
        reason: reason.value,
        scores: Object.fromEntries(chosen),
        evidence: Object.fromEntries(evidence),
      });
    } catch (error) {
      button.disabled = false;
      if (asRefusal(error).code === "conflict") await reload();
      throw error;
    }
    await reload();
    toast(t("Saved for {who} alone.", { who: studentName(copy) }), "good");
  }

  const form = h(
    "form.card",
    { onsubmit, onchange: () => (button.disabled = !isEdited()) },
    h(
      "div",
      h("h2", t("Change for this student alone")),
      h("p.soft", t("Nobody else's mark changes, and no model learns from it.")),
    ),
    criteria.map((criterion, pen) => scoreChoices(criterion, pen, chosen)),
    field(t("Reason (optional)"), reason),
    h(".actions.end", button),
  );
  const comments = await new Comments(exam, progress, (_kind, text) => toast(text, "good")).load();
  const alone = { id: copy.answer, student: number, text: view.text, handwriting: view.handwriting, copies: 1 };
  const correct = progress.finalised ? undefined : correctReading;
  const given = h("div", comments.lines(alone));
  const comment = once(() => comments.ask([alone]).then(() => fill(given, comments.lines(alone))));
  const layers = criteria.map(([name], pen) => ({
    pen,
    spans: Object.hasOwn(view.evidence, name) ? view.evidence[name] : [],
  }));
  guardUnsaved({ onLeaving, signal }, isEdited);
  fill(
    root,
    h(
      ".narrow.student-page",
      h(
        ".title",
        h("h1", studentName(copy)),
        h("span.soft.grow", progress.name),
        h(`span.badge.${copy.decision}`, copy.appealed ? t("Changed alone") : decisionNames()[copy.decision]),
        copy.total !== null && h("span.figure", h("b", copy.total)),
      ),
      h(
        "section.card",
        answerBody(view, layers, { correct }),
        view.rules.map((rule) => h("p.soft", said(rule))),
        given,
        h(
          ".actions.end",
          h("button.quiet.first", { onclick: comment }, t("Comment to this student alone")),
          !progress.finalised &&
            h(
              "a",
              { href: `#/exams/${exam.id}/mark/${view.question}/${copy.answer}` },
              t("Mark it for all who wrote it"),
            ),
        ),
      ),
      copy.total === null ? h("p.notice", t("This answer has no mark yet, or is being audited. Mark it first.")) : form,
      sameTextCard(exam, view),
      historyCard(view),
    ),
  );
}
