// Every question's progress, and what can be done about it.

import { api, signed } from "../api.js";
import { ask, field, fill, h } from "../dom.js";
import { wayButton } from "../grid/way.js";
import { said, t } from "../language.js";
import { finaliseButton, finalisedLine } from "../ledger/finalising.js";
import { offerNotice } from "../ledger/offer.js";
import { auditResult, noteText, progressBar, stages } from "../progress.js";

const MILLISECONDS_BETWEEN_LOOKS = 2000;

/** Each of these can change automatic marks, so each asks first. */
export function remedies(exam, progress, afterwards) {
  const path = `/exams/${exam.id}/questions/${progress.number}`;
  const remedy = (key, act, control) => h("button", {
    onclick: async () => {
      // The page may have been open since before the automatic marks were given.
      const { automatic: n } = await api("GET", path);
      const warning = key !== "remedy.relearn" && n > 0 && h("p.notice", t("withdraws", { n }));
      if (!(await ask(t(key), [h("p", t(`${key}Hint`)), warning, control], [["", t("cancel")], ["yes", t(key), "primary"]]))) return;
      await act(n > 0);
      afterwards();
    },
  }, t(key));
  const size = h("input.short", { type: "number", min: progress.sample_size, value: progress.sample_size * 2 });
  const enlarge = (isWarned) => api("PATCH", signed(isWarned ? `${path}?marks=reopen` : path), { sample_size: Number(size.value) });
  const allow = (allowed) => () => api("PATCH", signed(path), { allow_automatic: allowed });
  if (progress.marked === progress.answers || progress.finalised) return [];
  const relearn = () => api("POST", `${path}/model`);
  if (progress.in_groups) return [progress.failure && h("button", { onclick: () => relearn().then(afterwards) }, t("remedy.relearn"))];
  return [
    remedy("remedy.sample", enlarge, field(t("stage.sample"), size)),
    (progress.model || progress.failure) && remedy("remedy.relearn", relearn),
    progress.allow_automatic ? remedy("remedy.byHand", allow(false)) : remedy("remedy.allow", allow(true)),
  ];
}

function questionCard(exam, progress, reload) {
  const go = () => (location.hash = `#/exams/${exam.id}/mark/${progress.number}`);
  const actions = [...remedies(exam, progress, reload), wayButton(exam, progress, reload)].filter(Boolean);
  const look = () => (location.hash = `#/exams/${exam.id}/look/${progress.number}`);
  return h("section.card.question",
    h(".title", h("h2.grow", progress.name), progress.learning && h("span.learning", t("learning")),
      progress.in_groups && progress.marked > 0 && h("button", { onclick: look }, t("look.title")),
      finaliseButton(exam, progress, reload),
      progress.stage !== "done" && h("button.primary", { onclick: go }, t(progress.in_groups ? "grid.go" : `go.${progress.stage}`))),
    !progress.in_groups && stages(progress),
    progressBar(progress),
    finalisedLine(exam, progress, reload),
    offerNotice(exam, progress, reload),
    progress.appealed > 0 && h("small", t("appeal.count", { n: progress.appealed })),
    progress.failure && h("p.notice.bad", said(progress.failure)),
    auditResult(progress),
    // Advice on getting more automatic marks is no use once a person has nothing left to mark.
    progress.left > 0 && progress.notes.length > 0 && h("ul.notes", progress.notes.map((note) => h("li", noteText(note)))),
    actions.length > 0 && h(".actions.small", actions));
}

export function overviewPage({ root, exam, signal, reload }) {
  function draw(current) {
    const isDone = current.questions.every(({ stage }) => stage === "done");
    fill(root, h(".narrow",
      h(".title", h("h1.grow", exam.name),
        current.questions.length > 1 && finaliseButton(current, null, reload),
        isDone && h("button.primary", { onclick: () => (location.hash = `#/exams/${exam.id}/export`) }, t("go.done"))),
      current.questions.map((progress) => questionCard(current, progress, reload))));
    if (!current.questions.some(({ learning }) => learning)) return;
    setTimeout(async () => signal.aborted || draw(await api("GET", `/exams/${exam.id}`)), MILLISECONDS_BETWEEN_LOOKS);
  }
  draw(exam);
}
