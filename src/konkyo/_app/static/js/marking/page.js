// The marking desk: one answer at a time, what its keys do, and fetching the next.

import { api, asRefusal, fetchAnswer, fetchExam, fetchProgress, marker, signed } from "../api.js";
import { Comments } from "../comments/comments.js";
import { agrees, fill, findAll, guardUnsaved, h, hideToast, toast } from "../dom.js";
import { said, t } from "../language.js";
import { backToAnswers } from "../pages/answers.js";
import { chosenQuestion, noteText, progressBar, questionChooser, stages } from "../progress.js";
import { answerCard, criteriaPanel, keyHelp, similarCard } from "./answer-view.js";
import { fetchAhead, fetchCrops, isUnseen } from "./crops.js";
import { Draft } from "./draft.js";
import { finishCard } from "./finish.js";
import { answerInBrief, unseenText } from "./handwriting.js";
import { needsSeveralKeys, scrollByKey } from "./keys.js";
import { Machine } from "./machine.js";
import { saveAnswer, saveText } from "./saving.js";
import { selectedSpan, WordPick } from "./text.js";
import { UndoStack, undoCommands } from "./undo.js";

const MILLISECONDS_BETWEEN_LOOKS = 1500;
const MILLISECONDS_TO_END_A_NUMBER = 1000;
const MOST_SKIPPED = 200;
const NOTES_WITH_ADVICE = ["little_automatic", "few_marks"];
const WORDS_AN_ARROW = new Map([
  ["ArrowLeft", -1],
  ["ArrowRight", 1],
  ["ArrowUp", -8],
  ["ArrowDown", 8],
]);

/**
 * @typedef {import("./saving.js").Save} Save
 */

/** @param {QuestionRubric} rubric */
function questionCard({ prompt, model_answers: modelAnswers = [] }) {
  if (!prompt && !modelAnswers.length) return null;
  /** @type {(label: string, text: string) => HTMLElement} */
  const line = (label, text) => h("p", h("span.label", label), h("span.lines", text));
  return h(
    "details.question-text",
    { open: true },
    h("summary", t("Question and model answer")),
    h(
      "div",
      prompt && line(t("Question §prompt"), prompt),
      modelAnswers.map((text) => line(t("Model answer"), text)),
    ),
  );
}

/** @param {PageContext} context @param {"mark" | "second"} page With "second", it hands out others' marks, blind. */
export async function markingPage({ root, exam, question, answer: wanted, signal, onLeaving }, page = "mark") {
  const isSecond = page === "second";
  let progress = chosenQuestion(exam, question);
  let rubric = exam.rubric.questions[progress.name];
  let rubricVersion = progress.rubric_version;
  const examPath = `/exams/${exam.id}`;
  const questionPath = `${examPath}/questions/${progress.number}`;
  const found = wanted ? await fetchAnswer(examPath, wanted) : null;
  /** An answer that was opened from the list, to which a save returns. */
  const opened = found?.question === progress.number ? found : null;
  /** @type {import("./draft.js").Stack} */
  const stack = new UndoStack(questionPath);
  const comments = await new Comments(exam, progress, tell, stack).load();
  /** @type {Map<number, Draft>} By answer, the work on those that were put off. */
  const setAside = new Map();
  /** @type {Draft | null} */
  let draft = null;
  /** @type {number[]} */
  let skipped = [];
  /** @type {Error | null} */
  let loadError = null;
  /** @type {Save | null} The save of which the status line speaks. */
  let saveInView = null;
  let numberEnded = -Infinity;
  const undoing = undoCommands({
    stack,
    tell,
    moveSave,
    machine: () => machine,
    moveEdit: (values) => draft?.restore(values),
    moveComment: (verb, step) => comments.move(verb, step),
    showAgain,
  });
  /** @type {Machine} */
  const machine = new Machine(root, signal, {
    command,
    whilePicking,
    draw,
    scroll: (key) => scrollByKey(document.getElementById("answer-text"), key),
    point: (key) => draft && pointing(draft, key)?.(),
    scoring: { scale: () => draft?.active.scores, give, advance: endNumber },
  });
  const [header, desk, status] = [h(".desk-header"), h(".desk"), h("span.status", { role: "status" })];
  const [undoButton, redoButton] = [
    [t("Undo"), "Z"],
    [t("Redo"), "Y"],
  ].map(([label, key]) => h("button.quiet", { onclick: () => machine.press(key.toLowerCase()) }, label, h("kbd", key)));
  const [chooser, about] = [questionChooser(exam, progress, page), h("div", questionCard(rubric))];
  const [meters, advice] = [h(".meters"), h("p.advice")];
  const [learning, failure] = [h("span.learning", t("Learning…")), h("p.notice.bad")];

  function drawProgress() {
    fill(
      meters,
      opened ? h("a", { href: `#${examPath}/answers/${progress.number}` }, t("← Answers")) : stages(progress),
      progressBar(progress),
    );
    learning.hidden = !progress.learning;
    fill(failure, progress.failure && said(progress.failure)).hidden = !progress.failure;
    const note = progress.stage === "review" && progress.notes.find(({ code }) => NOTES_WITH_ADVICE.includes(code));
    fill(
      advice,
      progress.stage === "sample"
        ? t(
            "These answers are drawn at random. Konkyo learns from them, and tests itself on them, before it marks any.",
          )
        : note && noteText(note),
    );
    if (!isSecond) return;
    fill(meters, h("a", { href: `#${examPath}/markers/${progress.number}` }, t("← Markers")));
    fill(advice, t("Second marking: a colleague's mark is hidden, and yours does not replace it."));
  }

  const awaitsKeys = () => progress.by_keys && progress.learning && !progress.model;

  function emptyDesk() {
    const refresh = () => machine.run(showNext);
    if (loadError) {
      return h(
        "section.card.finish.not-loaded",
        h("h2", t("The next answer could not be loaded")),
        h("p", loadError.message),
        h(".actions", h("button.primary", { onclick: refresh }, t("Try again"))),
      );
    }
    if (isSecond)
      return h("section.card.finish", h("h2", t("No marks by others are left for you to mark a second time")));
    return awaitsKeys() ? h("p.notice.good", t("The answer keys are marking…")) : finishCard(exam, progress, refresh);
  }

  function draw() {
    const { state } = machine;
    desk.ariaBusy = String(state.name === "waiting");
    undoButton.disabled = !stack.next("undo") && !["typing", "slip"].includes(state.name);
    redoButton.disabled = !stack.next("redo");
    about.hidden = !draft;
    // While a request runs the desk stays as it is: what it will show is not known yet.
    if (!draft) return state.name === "waiting" || fill(desk, emptyDesk());
    const scrolled = document.getElementById("answer-text")?.scrollTop ?? 0;
    const isSame = findAll(desk, ".answer")[0]?.dataset.answer === String(draft.answer.id);
    fill(
      desk,
      answerCard(draft, state, comments, () => draft && undoing.correct(draft.answer)),
      criteriaPanel(draft, { machine, give: giveAndGoOn, canSkip: !opened }),
      similarCard(draft, machine),
      h(".help", keyHelp(draft), advice),
    );
    if (isSame) desk.querySelector("#answer-text")?.scrollTo(0, scrolled);
    else desk.querySelector(".answer")?.classList.add("fresh");
    desk.querySelector("mark.picking")?.scrollIntoView({ block: "nearest" });
  }

  /** @param {Answer | null} answer */
  function showAnswer(answer) {
    const begun = answer && setAside.get(answer.id);
    if (answer) setAside.delete(answer.id);
    const isCurrent = begun && begun.answer.version === answer.version && begun.answer.purpose === answer.purpose;
    if (!isCurrent || begun !== draft) stack.forgetEdits();
    draft = isCurrent ? begun : answer && new Draft(answer, rubric, stack);
    loadError = null;
    drawProgress();
    // On a phone the scores lie below the text, and the next answer would begin out of sight.
    if (desk.isConnected && desk.getBoundingClientRect().top < 0) header.scrollIntoView();
  }

  /**
   * Show another answer. What was on the desk has been dealt with, so it goes even if nothing comes in its place.
   * @param {() => Promise<Answer | null>} load
   */
  async function showLoaded(load) {
    try {
      showAnswer(await load());
    } catch (error) {
      [draft, loadError] = [null, asRefusal(error)];
      stack.forgetEdits();
    }
  }

  /**
   * Show an answer whose reading has changed. The scores that were given to it and not yet saved stay.
   * @param {number} id
   */
  async function showAgain(id) {
    const [begun, answer] = [draft, await fetchAnswer(examPath, id)];
    if (begun?.answer.id !== id) {
      if (begun?.isEdited) setAside.set(begun.answer.id, begun);
      return showAnswer(answer);
    }
    draft = new Draft(answer, rubric, stack);
    draft.takeOver(begun);
  }

  async function fetchNext() {
    const query = new URLSearchParams([
      ["marker", marker()],
      ["second", `${isSecond}`],
      ...skipped.slice(-MOST_SKIPPED).map((id) => ["skip", `${id}`]),
    ]);
    /** @type {{answer: Answer | null, progress: Progress, ahead: number[]}} */
    const next = await api("GET", `${questionPath}/next?${query}`);
    await fetchCrops([next.answer]);
    fetchAhead(next.ahead);
    progress = next.progress;
    if (progress.rubric_version !== rubricVersion) await reloadRubric();
    if (!signal.aborted && !opened) history.replaceState(null, "", `#${examPath}/${page}/${progress.number}`);
    return awaitsKeys() ? null : next.answer;
  }

  const showNext = () => showLoaded(fetchNext);

  /** @param {string} kind @param {string} text @param {Save | null} save */
  function tell(kind, text, save = null) {
    fill(status, text).className = `status ${kind}`;
    saveInView = save;
  }

  /** @param {Draft} finished */
  async function save(finished) {
    if (isUnseen(finished.answer)) return tell("bad", unseenText());
    tell("", t("Saving…"));
    const place = { examPath, questionPath, rubricVersion, onRefusal: () => tell("bad", t("Not saved")) };
    const outcome = await saveAnswer(place, finished.answer, finished.toRequest()).catch(async (error) => {
      // With no reply, the marks may or may not have arrived. Sending them again settles it.
      if (error.code === "offline") return tell("bad", t("The save was not confirmed. Save again."));
      if (
        !["conflict", "bad_input"].includes(error.code) ||
        (await fetchProgress(questionPath)).rubric_version === rubricVersion
      )
        throw error;
      await reloadRubric();
      showAnswer(await fetchAnswer(examPath, finished.answer.id));
      toast(error.message);
    });
    if (!outcome) return;
    stack.forgetEdits();
    if (outcome.save) stack.add(outcome.save);
    else stack.addNothing();
    hideToast();
    tell(outcome.save ? "good" : "", outcome.text, outcome.save);
    if (!opened) return showNext();
    draft = null;
    machine.close();
    if (!signal.aborted) backToAnswers(exam, progress.number, outcome.text);
  }

  /** Somebody has changed the rubric since this page was opened. */
  async function reloadRubric() {
    const latest = await fetchExam(exam.id);
    progress = chosenQuestion(latest, progress.number);
    [rubric, rubricVersion] = [latest.rubric.questions[progress.name], progress.rubric_version];
    setAside.clear();
    fill(about, questionCard(rubric));
  }

  /** @param {import("./undo.js").Verb} verb @param {Save} save */
  async function confirmMove(verb, save) {
    const body = [h("p", saveText("described", save)), answerInBrief(await fetchAnswer(examPath, save.answer))];
    return agrees(
      verb === "undo" ? t("Undo the save of another answer?") : t("Save another answer again?"),
      body,
      verb === "undo" ? t("Undo") : t("Redo"),
      { unasked: true },
    );
  }

  /**
   * Undo or redo a save. Only one that the page is showing, as its answer or in the status line, moves without a question.
   * @param {import("./undo.js").Verb} verb
   * @param {Save} save
   */
  async function moveSave(verb, save) {
    const isInView = save.answer === draft?.answer.id || save === saveInView;
    if (!isInView && !(await confirmMove(verb, save))) return;
    await stack.sendSave(verb, examPath, save);
    if (draft?.isEdited && draft.answer.id !== save.answer) setAside.set(draft.answer.id, draft);
    tell(verb === "undo" ? "undone" : "good", saveText(verb === "undo" ? "undone" : "redone", save), save);
    if (verb === "redo" && !opened) return showNext();
    await showLoaded(async () => {
      progress = await fetchProgress(questionPath);
      return fetchAnswer(examPath, save.answer);
    });
  }

  /** @param {Draft} begun */
  async function putOff(begun) {
    const { id } = begun.answer;
    await api("POST", signed(`${examPath}/answers/${id}/later`));
    setAside.set(id, begun);
    // Once every answer has been put off, they come round again in turn.
    skipped = skipped.includes(id) ? [id] : [...skipped, id];
    let next = await fetchNext();
    if (next?.id === id && skipped.length > 1) {
      skipped = [id];
      next = await fetchNext();
    }
    tell(
      "",
      next?.id === id ? t("No other answer is left at this stage.") : t("No. {id} will come back.", { id: String(id) }),
    );
    showAnswer(next);
  }

  const selection = () => selectedSpan(document.getElementById("answer-text"));

  function recordSelection() {
    const span = selection();
    if (!span) return;
    draft?.addEvidence(span);
    getSelection()?.removeAllRanges();
  }

  /** @param {number} score */
  function give(score) {
    recordSelection();
    draft?.give(score);
  }

  function goOn() {
    const begun = draft;
    begun?.advance();
    // A correction may touch several criteria, so it waits to be told that it is finished.
    if (begun?.isComplete && begun.answer.decision !== "marked") machine.run(() => save(begun));
  }

  /** @param {number} score @param {import("./draft.js").Criterion} criterion */
  function giveAndGoOn(score, criterion) {
    draft?.activate(criterion);
    give(score);
    goOn();
  }

  function endNumber() {
    if (draft && needsSeveralKeys(draft.active.scores) && draft.answer.decision !== "marked")
      numberEnded = performance.now();
    goOn();
  }

  /** @param {Draft} begun @param {boolean} wasTyping */
  function enter(begun, wasTyping) {
    // Where 1 needs an Enter, a hand gives 7 one too, which must not take the suggestion that comes next.
    const followsNumber = performance.now() - numberEnded < MILLISECONDS_TO_END_A_NUMBER;
    numberEnded = -Infinity;
    if (wasTyping) return goOn();
    if (followsNumber || begun.cursor === null) return;
    if (begun.isComplete && begun.cursor === begun.active.score) machine.run(() => save(begun));
    else giveAndGoOn(begun.cursor, begun.active);
  }

  /**
   * The keys that only move the pointer.
   * @param {Draft} begun
   * @param {string} key
   */
  function pointing(begun, key) {
    return { ArrowUp: () => begun.moveCriterion(-1), ArrowDown: () => begun.moveCriterion(1) }[key];
  }

  /** @type {import("./machine.js").Page["command"]} */
  function command(key, origin) {
    const begun = draft;
    if (key === "z" || key === "y") return undoing[key];
    if (!begun) return undefined;
    const { similar, text } = begun.answer;
    const nth = similar.find((_, index) => key === `Shift+${index + 1}`);
    if (nth) return () => begun.toggle(nth);
    return (
      pointing(begun, key) ??
      {
        Enter: () => enter(begun, origin === "typing"),
        Save: () => machine.run(() => save(begun)),
        ArrowLeft: () => begun.moveCursor(-1),
        ArrowRight: () => begun.moveCursor(1),
        e: () => text.trim() && machine.enter({ name: "picking", pick: new WordPick(text) }),
        g: () => begun.toggleAll(),
        m: () => machine.run(() => comments.ask([begun.answer, ...begun.together])),
        s: () => opened || machine.run(() => putOff(begun)),
      }[key]
    );
  }

  /** @param {string} key @param {WordPick} pick */
  function whilePicking(key, pick) {
    const words = WORDS_AN_ARROW.get(key.replace("Shift+", ""));
    if (words) return () => pick.move(words, key.startsWith("Shift+"));
    if (!["Enter", "Escape", "e"].includes(key)) return undefined;
    return () => {
      if (key === "Enter") draft?.addEvidence(pick.span);
      machine.enter();
    };
  }

  // A finger's selection can still be adjusted after it lifts, so that one is recorded with the score.
  addEventListener(
    "pointerup",
    ({ pointerType }) => pointerType === "mouse" && selection() && machine.click(recordSelection),
    { signal },
  );
  // The second click of a double click would land on the next answer.
  desk.addEventListener(
    "click",
    (event) =>
      event.detail > 1 && event.target instanceof Element && event.target.closest("button") && event.stopPropagation(),
    { capture: true },
  );
  guardUnsaved(
    { onLeaving, signal },
    () => machine.state.name === "typing" || Boolean(draft?.isEdited && machine.state.name !== "waiting"),
  );

  const timer = setInterval(async () => {
    if (!progress.learning || !machine.isFree) return;
    const asked = progress;
    const latest = await fetchProgress(questionPath).catch(() => asked);
    if (progress !== asked || !machine.isFree) return;
    progress = latest;
    if (!draft && !progress.learning) machine.run(showNext);
    else drawProgress();
  }, MILLISECONDS_BETWEEN_LOOKS);
  signal.addEventListener("abort", () => clearInterval(timer));

  fill(header, h(".title", chooser, learning, status, undoButton, redoButton), meters);
  fill(
    root,
    h(
      ".wide.marking",
      header,
      progress.finalised &&
        h("p.notice", t("This question is finalised. To change a mark, choose the student under Answers.")),
      failure,
      about,
      desk,
    ),
  );
  await machine.open(async () => showAnswer(opened ?? (await fetchNext())));
}
