// The marking desk: fetching the next answer, saving, undoing, and clashes with another marker.

import { api, marker, signed } from "../api.js";
import { Comments } from "../comments/comments.js";
import { fill, h, hideToast, keepKeysForPage, toast } from "../dom.js";
import { said, t } from "../language.js";
import { backToAnswers, questionChooser } from "../pages/answers.js";
import { chosenQuestion, noteText, progressBar, stages } from "../progress.js";
import { guardUnsaved } from "../unsaved.js";
import { answerCard, criteriaPanel, keyHelp, similarCard } from "./answer-view.js";
import { chooseMarks, isSavedAlready } from "./conflict.js";
import { Draft } from "./draft.js";
import { finishCard } from "./finish.js";
import { commandFor, commandKey, scrollAnswer } from "./keys.js";
import { Saves, saveText } from "./saves.js";
import { selectedSpan } from "./text.js";
import { NUMBER_KEYS, needsSeveralKeys } from "./typing.js";

const MILLISECONDS_BETWEEN_LOOKS = 1500;
const MILLISECONDS_TO_END_A_NUMBER = 1000;
const MOST_SKIPPED = 200;
const NOTES_WITH_ADVICE = ["little_automatic", "few_marks"];

function questionCard({ prompt, model_answers: modelAnswers = [] }) {
  if (!prompt && !modelAnswers.length) return null;
  const line = (label, text) => h("p", h("span.label", t(label)), h("span.lines", text));
  return h("details.question-text", { open: true }, h("summary", t("promptAndModel")),
    h("div", prompt && line("prompt", prompt), modelAnswers.map((text) => line("modelAnswer", text))));
}

export async function markingPage({ root, exam, question, answer: wanted, signal, onLeaving }) {
  let progress = chosenQuestion(exam, question);
  let rubric = exam.rubric.questions[progress.name];
  let rubricVersion = progress.rubric_version;
  const examPath = `/exams/${exam.id}`;
  const questionPath = `${examPath}/questions/${progress.number}`;
  const fetchAnswer = (id) => api("GET", `${examPath}/answers/${id}`);
  const found = wanted ? await fetchAnswer(wanted) : null;
  /** An answer that was opened from the list, to which a save returns. */
  const opened = found?.question === progress.number ? found : null;
  const saves = new Saves(exam, progress.number);
  const comments = await new Comments(exam, progress, tell).load();
  /** By answer, the work on those that were put off. */
  const setAside = new Map();
  let [draft, busy, skipped, loadError, saveInView, typedTooSoon, numberEnded] = [null, false, [], null, null, "", -Infinity];
  const [header, desk, status] = [h(".desk-header"), h(".desk"), h("span.status", { role: "status" })];
  const [undoButton, redoButton] = [["undo", "Z"], ["redo", "Y"]].map(([verb, key]) =>
    h("button.quiet", { onclick: () => actions.change(actions[verb]) }, t(verb), h("kbd", key)));
  const [chooser, about] = [questionChooser(exam, progress, "mark"), h("div", questionCard(rubric))];
  const [meters, advice] = [h(".meters"), h("p.advice")];
  const [learning, failure] = [h("span.learning", t("learning")), h("p.notice.bad")];

  function drawProgress() {
    fill(meters, opened ? h("a", { href: `#${examPath}/answers/${progress.number}` }, t("toAnswers")) : stages(progress), progressBar(progress));
    learning.hidden = !progress.learning;
    fill(failure, progress.failure && said(progress.failure)).hidden = !progress.failure;
    const note = progress.stage === "review" && progress.notes.find(({ code }) => NOTES_WITH_ADVICE.includes(code));
    fill(advice, progress.stage === "sample" ? t("sampleAdvice") : note && noteText(note));
  }

  const awaitsKeys = () => progress.by_keys && progress.learning && !progress.model;

  function emptyDesk() {
    const refresh = () => alone(showNext);
    if (loadError) {
      return h("section.card.finish.not-loaded", h("h2", t("notLoaded")), h("p", loadError.message),
        h(".actions", h("button.primary", { onclick: refresh }, t("loadAgain"))));
    }
    return awaitsKeys() ? h("p.notice.good", t("applyingKeys")) : finishCard(exam, progress, refresh);
  }

  function draw() {
    undoButton.disabled = !saves.next("undo") && !draft?.steps.length && !draft?.typed && !comments.can("undo");
    redoButton.disabled = !saves.next("redo") && !draft?.stepsUndone.length && !comments.can("redo");
    about.hidden = !draft;
    if (!draft) return fill(desk, emptyDesk());
    const scrolled = document.getElementById("answer-text")?.scrollTop;
    const isSame = desk.querySelector(".answer")?.dataset.answer === String(draft.answer.id);
    fill(desk, answerCard(draft, comments), criteriaPanel(draft, actions), similarCard(draft, actions), h(".help", keyHelp(draft), advice));
    if (isSame) document.getElementById("answer-text").scrollTop = scrolled;
    desk.querySelector("mark.picking")?.scrollIntoView({ block: "nearest" });
  }

  function showAnswer(answer) {
    const begun = setAside.get(answer?.id);
    setAside.delete(answer?.id);
    const isCurrent = begun && begun.answer.version === answer.version && begun.answer.purpose === answer.purpose;
    draft = isCurrent ? begun : answer && new Draft(answer, rubric);
    if (draft && typedTooSoon) Object.assign(draft, { typed: typedTooSoon, slip: "tooSoon" });
    loadError = null;
    comments.settle();
    draw();
    drawProgress();
    desk.querySelector(".answer")?.classList.add("fresh");
    // On a phone the scores lie below the text, and the next answer would begin out of sight.
    if (desk.isConnected && desk.getBoundingClientRect().top < 0) header.scrollIntoView();
  }

  /** What was on the desk has been dealt with, so it goes even if nothing comes in its place. */
  async function showLoaded(load) {
    try {
      showAnswer(await load());
    } catch (error) {
      [draft, loadError] = [null, error];
      draw();
    }
  }

  async function fetchNext() {
    const query = new URLSearchParams([["marker", marker()], ...skipped.slice(-MOST_SKIPPED).map((id) => ["skip", id])]);
    const next = await api("GET", `${questionPath}/next?${query}`);
    progress = next.progress;
    if (progress.rubric_version !== rubricVersion) await reloadRubric();
    if (!signal.aborted && !opened) history.replaceState(null, "", `#${examPath}/mark/${progress.number}`);
    return awaitsKeys() ? null : next.answer;
  }

  const showNext = () => showLoaded(fetchNext);

  /** One request at a time. Keys pressed meanwhile give no score: they were not meant for an answer not yet seen. */
  async function alone(work) {
    if (busy) return;
    desk.ariaBusy = busy = true;
    try {
      await work();
    } finally {
      desk.ariaBusy = busy = false;
      typedTooSoon = "";
    }
  }

  function tell(kind, text, save = null) {
    fill(status, text).className = `status ${kind}`;
    saveInView = save;
  }

  function goOn(news) {
    if (!opened) return showNext();
    draft = null;
    if (!signal.aborted) backToAnswers(exam, progress.number, news);
  }

  function saved(id, { answer, scores, together }) {
    const save = { id, answer, scores, others: together.length };
    saves.add(save);
    hideToast();
    tell("good", saveText("savedAs", save), save);
    return goOn(status.textContent);
  }

  async function save(request) {
    tell("", t("saving"));
    let reply;
    try {
      reply = await api("POST", `${examPath}/marks`, { ...request, marker: marker(), rubric_version: rubricVersion });
    } catch (error) {
      // With no reply, the marks may or may not have arrived. Sending them again settles it.
      if (error.code === "offline") return tell("bad", t("notConfirmed"));
      tell("bad", t("notSaved"));
      if (!["conflict", "bad_input"].includes(error.code)) throw error;
      if ((await api("GET", questionPath)).rubric_version !== rubricVersion) return reloadAnswer(error);
      if (error.code === "conflict") return settleConflict(request);
      throw error;
    }
    return saved(reply.id, request);
  }

  async function settleConflict(request) {
    const seen = [request, ...request.together];
    const current = await Promise.all(seen.map(({ answer }) => fetchAnswer(answer)));
    const changed = current.filter(({ version }, index) => version !== seen[index].version);
    const [main, ...ticked] = current;
    if (changed.length === current.length && current.every((own) => own.version === main.version)
      && isSavedAlready(request, main, marker())) return saved(main.version, request);
    const choice = await chooseMarks(request, changed);
    const asSeenNow = (answers) => answers.map(({ id, version }) => ({ answer: id, version }));
    typedTooSoon = "";
    if (choice === "mine") return save({ ...request, version: main.version, together: asSeenNow(ticked), replacing: true });
    if (choice !== "theirs") return;
    const unchanged = ticked.filter((own) => !changed.includes(own));
    if (!changed.includes(main)) return save({ ...request, together: asSeenNow(unchanged) });
    tell("", t("conflict.kept", { id: String(main.id) }) + (unchanged.length ? t("conflict.ticked", { n: unchanged.length }) : ""));
    return goOn(status.textContent);
  }

  /** Somebody has changed the rubric since this page was opened. */
  async function reloadRubric() {
    const latest = await api("GET", examPath);
    progress = chosenQuestion(latest, progress.number);
    [rubric, rubricVersion] = [latest.rubric.questions[progress.name], progress.rubric_version];
    setAside.clear();
    fill(about, questionCard(rubric));
  }

  async function reloadAnswer(error) {
    await reloadRubric();
    showAnswer(await fetchAnswer(draft.answer.id));
    toast(error.message);
  }

  /** Only a save that the page is showing, as its answer or in the line that confirmed it, changes without a question. */
  async function moveSave(verb) {
    const save = saves.next(verb);
    const isInView = save.answer === draft?.answer.id || save === saveInView;
    if (!isInView && !(await saves.confirm(verb))) return;
    await saves.move(verb).finally(draw);
    if (draft?.isEdited && draft.answer.id !== save.answer) setAside.set(draft.answer.id, draft);
    tell(verb === "undo" ? "undone" : "good", saveText(verb === "undo" ? "undone" : "redone", save), save);
    if (verb === "redo" && !opened) return showNext();
    await showLoaded(async () => {
      progress = await api("GET", questionPath);
      return fetchAnswer(save.answer);
    });
  }

  const moveComment = (verb) => comments.can(verb) && alone(() => comments.move(verb).finally(draw));

  async function putOff() {
    const { id } = draft.answer;
    await api("POST", signed(`${examPath}/answers/${id}/later`));
    setAside.set(id, draft);
    // Once every answer has been put off, they come round again in turn.
    skipped = skipped.includes(id) ? [id] : [...skipped, id];
    let next = await fetchNext();
    if (next?.id === id && skipped.length > 1) {
      skipped = [id];
      next = await fetchNext();
    }
    tell("", t(next?.id === id ? "skip.last" : "skip.done", { id: String(id) }));
    showAnswer(next);
  }

  function recordSelection() {
    const span = selectedSpan(document.getElementById("answer-text"));
    if (!span) return false;
    comments.settle();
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
      comments.settle();
      draft.moveTo(criterion);
      recordSelection();
      draft.give(score);
      // A correction may touch several criteria, so it waits to be told that it is finished.
      if (draft.isComplete && draft.answer.decision !== "marked") actions.save();
    }),
    type(key) {
      comments.settle();
      const score = draft.type(key);
      if (score === null) return;
      if (needsSeveralKeys(draft.active.scores) && draft.answer.decision !== "marked") numberEnded = performance.now();
      actions.give(score);
    },
    enter() {
      // Where 1 needs an Enter, a hand gives 7 one too, which must not take the suggestion that comes next.
      const endsNumber = performance.now() - numberEnded < MILLISECONDS_TO_END_A_NUMBER;
      numberEnded = -Infinity;
      if (draft.typed) return draft.typedScore !== null && actions.give(draft.typedScore);
      if (endsNumber) return;
      if (draft.isComplete && draft.cursor === draft.active.score) actions.save();
      else if (draft.cursor !== null) actions.give(draft.cursor);
    },
    save() {
      if (draft.typedScore !== null) draft.give(draft.typedScore);
      if (!draft.typed) alone(() => save(draft.toRequest()));
    },
    skip: opened ? null : () => alone(putOff),
    comment: () => alone(() => comments.ask([draft.answer, ...draft.together]).finally(draw)),
    undo: () => moveComment("undo") || draft?.stepBack() || (saves.next("undo") && alone(() => moveSave("undo"))),
    redo: () => moveComment("redo") || draft?.stepForward() || (saves.next("redo") && alone(() => moveSave("redo"))),
    toggleGroup() {
      const { similar } = draft.answer;
      draft.together = new Set(draft.together.size < similar.length ? similar : []);
    },
  };

  addEventListener("keydown", (event) => {
    if (scrollAnswer(event)) return event.preventDefault();
    if (busy && !event.repeat && NUMBER_KEYS.includes(commandKey(event))) typedTooSoon += commandKey(event);
    const command = commandFor(event, draft, actions);
    if (!command) return;
    event.preventDefault();
    actions.change(command);
  }, { signal });
  // A finger's selection can still be adjusted after it lifts, so that one is recorded with the score.
  addEventListener("pointerup", ({ pointerType }) => {
    if (pointerType === "mouse" && draft && !busy && recordSelection()) draw();
  }, { signal });
  // The second click of a double click would land on the next answer.
  desk.addEventListener("click", (event) => event.detail > 1 && event.target.closest("button") && event.stopPropagation(), { capture: true });
  keepKeysForPage(root);
  guardUnsaved({ onLeaving, signal }, () => Boolean(draft?.isEdited && !busy));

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

  fill(header, h(".title", chooser, learning, status, undoButton, redoButton), meters);
  fill(root, h(".wide.marking", header, progress.finalised && h("p.notice", t("finalise.frozen")), failure, about, desk));
  showAnswer(opened ?? await fetchNext());
}
