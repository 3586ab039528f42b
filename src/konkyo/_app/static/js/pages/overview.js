// Every question's progress, and what can be done about it.

import { fetchExam } from "../api.js";
import { fill, h } from "../dom.js";
import { said, t } from "../language.js";
import { auditResult, noteText, progressBar, stages } from "../progress.js";
import { finaliseButton, finalisedLine, offerNotice, remedies, wayButton } from "../question-actions.js";

const MILLISECONDS_BETWEEN_LOOKS = 2000;

/** @type {Wording} */
const goLabels = () => ({
  sample: t("Mark the sample"),
  review: t("Review"),
  audit: t("Audit §go"),
  done: t("Export the marks"),
});

/** @param {Exam} exam @param {Progress} progress @param {Refresh} reload */
function questionCard(exam, progress, reload) {
  const go = () => (location.hash = `#/exams/${exam.id}/mark/${progress.number}`);
  const actions = [...remedies(exam, progress, reload), wayButton(exam, progress, reload)].filter(Boolean);
  const look = () => (location.hash = `#/exams/${exam.id}/look/${progress.number}`);
  return h(
    "section.card.question",
    h(
      ".title",
      h("h2.grow", progress.name),
      progress.learning && h("span.learning", t("Learning…")),
      progress.in_groups && progress.marked > 0 && h("button", { onclick: look }, t("Last look")),
      finaliseButton(exam, progress, reload),
      progress.stage !== "done" &&
        h("button.primary", { onclick: go }, progress.in_groups ? t("Mark") : goLabels()[progress.stage]),
    ),
    !progress.in_groups && stages(progress),
    progressBar(progress),
    finalisedLine(exam, progress, reload),
    offerNotice(exam, progress, reload),
    progress.appealed > 0 && h("small", t("{n} changed alone", { n: progress.appealed })),
    progress.failure && h("p.notice.bad", said(progress.failure)),
    auditResult(progress),
    // Advice on getting more automatic marks is no use once a person has nothing left to mark.
    progress.left > 0 &&
      progress.notes.length > 0 &&
      h(
        "ul.notes",
        progress.notes.map((note) => h("li", noteText(note))),
      ),
    actions.length > 0 && h(".actions.small", actions),
  );
}

/** @param {PageContext} context */
export function overviewPage({ root, exam, signal, reload }) {
  /** @param {Exam} current */
  function draw(current) {
    const isDone = current.questions.every(({ stage }) => stage === "done");
    fill(
      root,
      h(
        ".narrow",
        h(
          ".title",
          h("h1.grow", exam.name),
          current.questions.length > 1 && finaliseButton(current, null, reload),
          isDone &&
            h(
              "button.primary",
              { onclick: () => (location.hash = `#/exams/${exam.id}/export`) },
              t("Export the marks"),
            ),
        ),
        current.questions.map((progress) => questionCard(current, progress, reload)),
      ),
    );
    if (!current.questions.some(({ learning }) => learning)) return;
    setTimeout(async () => signal.aborted || draw(await fetchExam(exam.id)), MILLISECONDS_BETWEEN_LOOKS);
  }
  draw(exam);
}
