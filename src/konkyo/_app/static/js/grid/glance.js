// All that the keys have marked, on one page: each different answer with its count and its mark, to be put right here.

import { api, asRefusal, fetchExam, signed } from "../api.js";
import { fill, h, showModal, toast } from "../dom.js";
import { said, t } from "../language.js";
import { askRemarking } from "../ledger/remarking.js";
import { postMarks } from "../marking/conflict.js";
import { isUnseen } from "../marking/crops.js";
import { answerBody, unseenText } from "../marking/handwriting.js";
import { Machine } from "../marking/machine.js";
import { undoCommands } from "../marking/undo.js";
import { nextStep, noteGlance } from "../next-step.js";
import { awardBadge } from "../progress.js";
import { criteriaOf, Footer, rightAnswers, scale, standing } from "./controls.js";
import { Memory } from "./memory.js";

/**
 * @typedef {Shown & {id: number, version: number, students: number, scores: Scores, total: number | null,
 *   by_person: boolean, reasons: Reason[]}} Counted
 * @typedef {{number: number, rubric_version: number, answers: Counted[], others: number, takes_answers: boolean}} Question
 * @typedef {{question: number, text: string, reason: Reason}} KeyWarning
 */

/** @param {Exam} exam @returns {Promise<KeyWarning[]>} */
export const fetchKeyWarnings = (exam) => api("GET", `/exams/${exam.id}/short/warnings`);

/** @type {Record<string, string>} As a teacher writes them, so that colour is not the only sign. */
const SIGNS = { full: "○", some: "△", none: "×", unscored: "?" };

/** @param {PageContext} context */
export async function glancePage({ root, exam, question: wanted, signal }) {
  // The screen of left-over answers ends here, so Z goes on taking back its saves.
  const memory = new Memory(exam, 0);
  const { stack } = memory;
  const body = h(".glance");
  const problem = h("p.notice.bad", { role: "alert", hidden: true });
  const footer = new Footer(stack, () => machine);
  /** @type {Question[]} */
  let questions = [];
  /** @type {KeyWarning[]} */
  let warnings = [];
  const undoing = undoCommands({ stack, machine: () => machine, tell: footer.tell, moveSave, showAgain: load });
  const onward = () => footer.isPaused || location.assign(nextStep(exam).address);
  /** @type {Machine} */
  const machine = new Machine(root, signal, {
    command: (key) => ({ z: undoing.z, y: undoing.y, Enter: onward })[key],
    draw: () => footer.draw(nextStep(exam).label),
  });

  /** @param {Question} question */
  const progressOf = ({ number }) => /** @type {Progress} */ (exam.questions.find((one) => one.number === number));

  /** @param {Question} question @param {Counted} answer @param {Scores} scores */
  async function giveScores(question, { id, version, students, scores: seen }, scores) {
    const marks = { rubric_version: question.rubric_version, answer: id, version, scores };
    const action = await postMarks(`${memory.examPath}/marks`, marks);
    memory.saved(action, "glance", [{ id, version, copies: students, scores, seen }]);
  }

  /** @param {Counted} answer @param {boolean} isAlone */
  async function acceptIntoKey({ id }, isAlone) {
    const path = `${memory.examPath}/short/accept/${id}`;
    /** @param {string} marks @returns {Promise<Remarking>} */
    const previewOf = (marks) => api("POST", `${path}/preview`, { alone: isAlone, marks });
    const chosen = await askRemarking(exam, previewOf, { isAgain: false });
    if (!chosen) return;
    const { marks, reopening, preview } = chosen;
    await api("POST", signed(path), { alone: isAlone, marks, reopening, previewed: preview.version });
    // The earlier saves may rest on the old key, so Z must not reach past this.
    while (stack.drop("undo") || stack.drop("redo"));
    memory.keep({ news: ["good", t("✓ The key is changed. To take that back, use History")] });
  }

  /**
   * Ask what to do about one answer, and resolve to that work.
   * @param {Question} question
   * @param {Counted} answer
   */
  async function askAbout(question, answer) {
    const progress = progressOf(question);
    const criteria = criteriaOf(exam, progress);
    /** @type {(() => Promise<void>) | undefined} */
    let work;
    /** @param {() => Promise<void>} chosen */
    const choose = (chosen) => {
      work = chosen;
      dialog.close();
    };
    const scores = { ...answer.scores };
    const pickers = h(".all");
    /** @param {string} name @param {number} score */
    function give(name, score) {
      if (isUnseen(answer)) return toast(unseenText());
      scores[name] = score;
      if (criteria.every((criterion) => criterion.name in scores)) choose(() => giveScores(question, answer, scores));
      else drawPickers();
    }
    const drawPickers = () =>
      fill(
        pickers,
        h("span.label", t("Give {n} {n:student|students}", { n: answer.students })),
        criteria.map((criterion) =>
          scale(criterion, scores[criterion.name] ?? null, (score) => give(criterion.name, score), {
            isNamed: criteria.length > 1,
          }),
        ),
      );
    drawPickers();
    const isShort = answer.by_person || answer.total !== criteria[0].levels.at(-1);
    /** @type {HTMLDialogElement} */
    const dialog = h(
      "dialog.change",
      h("h2", { tabIndex: -1, autofocus: true }, progress.name),
      h("p.soft", criteria.map(({ description }) => description).join(" ")),
      h(
        ".tile",
        answerBody(answer),
        h(
          "ul.why",
          answer.reasons.map((reason) => h("li", said(reason))),
        ),
      ),
      progress.finalised
        ? h("p.soft", t("These marks are final. To correct one, open the student under Answers."))
        : pickers,
      h(
        ".actions",
        h("a.first", { href: `#${memory.examPath}/rubric/${question.number}` }, t("Correct the rubric")),
        question.takes_answers &&
          answer.text.trim() &&
          isShort && [
            h("button", { onclick: () => choose(() => acceptIntoKey(answer, false)) }, t("Accept it too")),
            h(
              "button",
              { onclick: () => choose(() => acceptIntoKey(answer, true)) },
              t("Make it the only right answer"),
            ),
          ],
        h("button", { onclick: () => dialog.close() }, t("Cancel")),
      ),
    );
    await showModal(dialog);
    return work;
  }

  /** @param {Question} question @param {Counted} answer */
  const putRight = (question, answer) =>
    footer.run(async () => {
      const work = await askAbout(question, answer);
      footer.pause();
      if (!work) return;
      await work().catch((error) => memory.keep({ news: ["bad", t("Not saved"), asRefusal(error).message] }));
      await load();
    });

  /** @param {Question} question */
  function row(question) {
    const progress = progressOf(question);
    const criteria = criteriaOf(exam, progress);
    const warning = warnings.find((one) => one.question === question.number);
    /** @param {Counted} answer */
    function chip(answer) {
      const scores = criteria.map(({ name }) => (answer.total === null ? null : answer.scores[name]));
      const kind = standing(criteria, scores);
      return h(
        "button.answer-count",
        {
          class: `${kind} ${answer.text === warning?.text ? "doubted" : ""}`,
          title: answer.text,
          "data-answer": answer.id,
          "data-scores": JSON.stringify(answer.scores),
          onclick: () => putRight(question, answer),
        },
        h("span.sign", SIGNS[kind], kind === "some" && answer.total),
        answer.handwriting
          ? answerBody(answer, [], { isPlain: true, correct: () => undoing.correct(answer) })
          : h("span.text", answer.text.trim() || h("span.soft", t("(blank) §blank"))),
        !answer.handwriting &&
          h("b", { title: t("{n} {n:student|students}", { n: answer.students }) }, answer.students),
        answer.by_person && h("span.soft", { title: t("Marked by a person §decision") }, "✎"),
      );
    }
    return h(
      "section",
      { "data-question": question.number },
      h(
        "header",
        { title: exam.rubric.questions[progress.name].prompt },
        h("h2", progress.name, " ", awardBadge(progress)),
        h("small", rightAnswers(exam, progress)),
      ),
      h(
        ".answer-counts",
        warning && h("p.notice", said(warning.reason)),
        question.answers.map(chip),
        question.others > 0 &&
          h("a", { href: `#${memory.examPath}/answers/${question.number}` }, t("and {n} more", { n: question.others })),
      ),
    );
  }

  async function load() {
    const [kind, text, why] = memory.takeNews() ?? [];
    if (kind && text) footer.tell(kind, text);
    fill(problem, why).hidden = !why;
    [exam, questions, warnings] = await Promise.all([
      fetchExam(exam.id),
      /** @type {Promise<Question[]>} */ (api("GET", `${memory.examPath}/short/counts`)),
      fetchKeyWarnings(exam),
    ]);
    fill(body, questions.length ? questions.map(row) : h("p.soft", t("No question is marked by an answer key.")));
    if (why) problem.scrollIntoView({ block: "nearest" });
  }

  /** @param {import("../marking/undo.js").Verb} verb @param {import("./memory.js").Save} save */
  async function moveSave(verb, save) {
    await memory.move(verb, save);
    if (save.page !== "short" || verb === "redo") return load();
    machine.close();
    location.hash = `#${memory.examPath}/short`;
  }

  noteGlance(exam);
  stack.forgetEdits();
  fill(
    root,
    h(
      ".look-page.glance-page",
      h(
        ".title",
        h("h1", t("Short answers at a glance")),
        h("span.soft", t("Each different answer, with how many gave it. Click one to change its mark, or the key.")),
      ),
      problem,
      body,
      footer.element,
    ),
  );
  await machine.open(load);
  footer.pause();
  // The page is put in place only after this function has ended.
  if (wanted) requestAnimationFrame(() => body.querySelector(`[data-question="${wanted}"]`)?.scrollIntoView());
}
