// The marking desk: fetching the next answer, saving, undoing, and clashes with another marker.

import { api, marker, signed } from "../api.js";
import { ask, fill, h, hideToast, toast } from "../dom.js";
import { said, t, when } from "../language.js";
import { scoresText as summary } from "../ledger/effects.js";
import { questionChooser } from "../pages/answers.js";
import { chosenQuestion, noteText, progressBar, stages } from "../progress.js";
import { answerCard, criteriaPanel, keyHelp, similarCard } from "./answer-view.js";
import { Draft } from "./draft.js";
import { finishCard } from "./finish.js";
import { commandFor } from "./keys.js";
import { selectedSpan } from "./text.js";

const MILLISECONDS_BETWEEN_LOOKS = 1500;
const MOST_REMEMBERED = 200;
const NOTES_WITH_ADVICE = ["little_automatic", "few_marks"];

function questionCard({ prompt, model_answers: modelAnswers = [] }) {
  if (!prompt && !modelAnswers.length) return null;
  const line = (label, text) => h("p", h("span.label", t(label)), h("span.lines", text));
  return h("details.question-text", { open: true }, h("summary", t("promptAndModel")),
    h("div", prompt && line("prompt", prompt), modelAnswers.map((text) => line("modelAnswer", text))));
}

/** True if the marker wants their own scores to replace the other's. */
async function settleConflict(error, mine, current) {
  const marks = Object.entries(current.marks);
  if (current.version === mine.version || !marks.length) {
    return Boolean(await ask(t("conflict.title"), h("p", error.message), [["", t("conflict.look"), "primary"]]));
  }
  const [[, theirs]] = [...marks].sort(([, a], [, b]) => b.at.localeCompare(a.at));
  const table = h("table",
    h("tr", h("th", theirs.marker, " ", h("small", when(theirs.at))),
      h("td", summary(Object.fromEntries(marks.map(([name, { score }]) => [name, score]))))),
    h("tr", h("th", t("conflict.yours")), h("td", summary(mine.scores))));
  return Boolean(await ask(t("conflict.title"), [h("p", t("conflict.lead")), table],
    [["", t("conflict.theirs"), "primary"], ["mine", t("conflict.mine")]]));
}

export async function markingPage({ root, exam, question, answer: wanted, signal }) {
  let progress = chosenQuestion(exam, question);
  let rubric = exam.rubric.questions[progress.name];
  let rubricVersion = progress.rubric_version;
  let [draft, busy, skipped] = [null, false, []];
  const examPath = `/exams/${exam.id}`;
  const questionPath = `${examPath}/questions/${progress.number}`;
  const saves = JSON.parse(sessionStorage.getItem(questionPath) ?? "[]");
  const rememberSaves = () => sessionStorage.setItem(questionPath, JSON.stringify(saves.slice(-MOST_REMEMBERED)));
  const [header, desk, status] = [h(".desk-header"), h(".desk"), h("span.status", { role: "status" })];
  const undoButton = h("button.quiet", { onclick: () => actions.undo() }, t("undo"), h("kbd", "Z"));
  const [chooser, about] = [questionChooser(exam, progress, "mark"), h("div", questionCard(rubric))];
  const [meters, advice] = [h(".meters"), h("p.advice")];
  const [learning, failure] = [h("span.learning", t("learning")), h("p.notice.bad")];

  function drawProgress() {
    fill(meters, stages(progress), progressBar(progress));
    learning.hidden = !progress.learning;
    fill(failure, progress.failure && said(progress.failure)).hidden = !progress.failure;
    const note = progress.stage === "review" && progress.notes.find(({ code }) => NOTES_WITH_ADVICE.includes(code));
    fill(advice, progress.stage === "sample" ? t("sampleAdvice") : note && noteText(note));
  }

  function draw() {
    undoButton.disabled = !saves.length && !draft?.steps.length;
    about.hidden = !draft;
    if (!draft) return fill(desk, finishCard(exam, progress, () => alone(showNext)));
    const scrolled = document.getElementById("answer-text")?.scrollTop;
    const isSame = desk.querySelector(".answer")?.dataset.answer === String(draft.answer.id);
    fill(desk, answerCard(draft), criteriaPanel(draft, actions), similarCard(draft, actions), h(".help", keyHelp(), advice));
    if (isSame) document.getElementById("answer-text").scrollTop = scrolled;
    desk.querySelector("mark.picking")?.scrollIntoView({ block: "nearest" });
  }

  function showAnswer(answer) {
    draft = answer && new Draft(answer, rubric);
    draw();
    drawProgress();
    desk.querySelector(".answer")?.classList.add("fresh");
  }

  async function showNext() {
    const query = new URLSearchParams([["marker", marker()], ...skipped.slice(-MOST_REMEMBERED).map((id) => ["skip", id])]);
    const next = await api("GET", `${questionPath}/next?${query}`);
    progress = next.progress;
    if (progress.rubric_version !== rubricVersion) await reloadRubric();
    if (!signal.aborted) history.replaceState(null, "", `#${examPath}/mark/${progress.number}`);
    showAnswer(next.answer);
  }

  /** One request at a time. Keys pressed meanwhile are dropped: they were not meant for an answer not yet seen. */
  async function alone(work) {
    if (busy) return;
    desk.ariaBusy = busy = true;
    try {
      await work();
    } finally {
      desk.ariaBusy = busy = false;
    }
  }

  const tell = (kind, text) => (fill(status, text).className = `status ${kind}`);

  async function save(request) {
    tell("", t("saving"));
    try {
      saves.push((await api("POST", `${examPath}/marks`, { ...request, marker: marker(), rubric_version: rubricVersion })).id);
    } catch (error) {
      tell("bad", t("notSaved"));
      if (error.code === "bad_input") return reloadAnswer(error);
      if (error.code !== "conflict") throw error;
      if ((await api("GET", questionPath)).rubric_version !== rubricVersion) return reloadAnswer(error);
      const current = await api("GET", `${examPath}/answers/${request.answer}`);
      if (await settleConflict(error, request, current)) return save({ ...request, version: current.version, together: [] });
      return current.decision === "marked" && current.version !== request.version ? showNext() : showAnswer(current);
    }
    rememberSaves();
    hideToast();
    tell("good", t("savedAs", { id: String(request.answer), scores: summary(request.scores) }));
    if (request.answer !== wanted) return showNext();
    location.hash = `#${examPath}/answers/${progress.number}`;
  }

  /** Somebody has changed the rubric since this page was opened. */
  async function reloadRubric() {
    const latest = await api("GET", examPath);
    progress = chosenQuestion(latest, progress.number);
    [rubric, rubricVersion] = [latest.rubric.questions[progress.name], progress.rubric_version];
    fill(about, questionCard(rubric));
  }

  async function reloadAnswer(error) {
    await reloadRubric();
    showAnswer(await api("GET", `${examPath}/answers/${draft.answer.id}`));
    toast(error.message);
  }

  async function undoSave() {
    const answer = await api("DELETE", signed(`${examPath}/marks/${saves.at(-1)}`)).catch((error) => {
      if (error.code === "conflict") saves.pop();
      throw error;
    });
    saves.pop();
    rememberSaves();
    tell("", t("undone"));
    progress = await api("GET", questionPath);
    showAnswer(answer);
  }

  function recordSelection() {
    const span = selectedSpan(document.getElementById("answer-text"));
    if (!span) return false;
    draft.addEvidence(span);
    getSelection().removeAllRanges();
    return true;
  }

  const actions = {
    change(act) {
      if (busy) return;
      act();
      draw();
    },
    give: (score, criterion = draft.active) => actions.change(() => {
      draft.activate(criterion);
      recordSelection();
      draft.give(score);
      // A correction may touch several criteria, so it waits to be told that it is finished.
      if (draft.isComplete && draft.answer.decision !== "marked") actions.save();
    }),
    save: () => alone(() => save(draft.toRequest())),
    skip: () => alone(() => {
      // Once every answer has been put off, they come round again in turn.
      skipped = skipped.includes(draft.answer.id) ? [draft.answer.id] : [...skipped, draft.answer.id];
      return showNext();
    }),
    undo: () => (draft?.stepBack() ? draw() : saves.length && alone(undoSave)),
    toggleGroup() {
      const { similar } = draft.answer;
      draft.together = new Set(draft.together.size < similar.length ? similar : []);
    },
  };

  addEventListener("keydown", (event) => {
    const command = commandFor(event, draft, actions);
    if (!command) return;
    event.preventDefault();
    actions.change(command);
  }, { signal });
  // A finger's selection can still be adjusted after it lifts, so that one is recorded with the score.
  addEventListener("pointerup", ({ pointerType }) => {
    if (pointerType === "mouse" && draft && !busy && recordSelection()) draw();
  }, { signal });

  const timer = setInterval(async () => {
    if (!progress.learning || busy) return;
    const asked = progress;
    const latest = await api("GET", questionPath).catch(() => asked);
    if (progress !== asked || busy) return;
    progress = latest;
    if (!draft && !progress.learning) alone(showNext);
    else drawProgress();
  }, MILLISECONDS_BETWEEN_LOOKS);
  signal.addEventListener("abort", () => clearInterval(timer));

  fill(header, h(".title", chooser, learning, status, undoButton), meters);
  fill(root, h(".wide.marking", header, progress.finalised && h("p.notice", t("finalise.frozen")), failure, about, desk));
  const opened = wanted ? await api("GET", `${examPath}/answers/${wanted}`) : null;
  if (opened?.question === progress.number) showAnswer(opened);
  else await showNext();
}
