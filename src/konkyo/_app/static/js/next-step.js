// The next thing to do in an exam, which Enter leads to from its first page and from the end of each question.

import { t } from "./language.js";

/** @type {Wording} */
const paperSteps = () => ({
  blank: t("Choose the blank"),
  boxes: t("Check the boxes"),
  pile: t("See to the scans"),
  names: t("Confirm the names"),
});

/** As many as fill a screen. */
const MOST_LEFT_OVER = 16;

/**
 * The questions whose keys leave so few answers that they share a screen with those of other questions.
 * @param {Exam} exam
 */
export function withLeftOvers({ questions, rubric }) {
  if (questions.filter(({ by_keys: byKeys }) => byKeys).length < 2) return [];
  return questions.filter(
    ({ name, in_groups: inGroups, by_keys: byKeys, left_distinct: left }) =>
      inGroups &&
      byKeys &&
      left > 0 &&
      left <= MOST_LEFT_OVER &&
      Object.keys(rubric.questions[name].criteria).length === 1,
  );
}

/** @param {Exam} exam */
const glanceKey = (exam) => `glanced:${exam.id}`;

/** @param {Exam} exam */
export const noteGlance = (exam) => localStorage.setItem(glanceKey(exam), "yes");

/**
 * First what the paper needs, then the short answers that keys leave, then a glance at what they settled, then each other question in turn, and
 * last giving back.
 * @param {Exam} exam
 * @param {number} after The question that has just been finished, if any.
 * @returns {{label: string, address: string, questions: number[]}}
 */
export function nextStep(exam, after = 0) {
  /** @type {(label: string, page: string, questions?: Progress[]) => ReturnType<typeof nextStep>} */
  const step = (label, page, questions = []) => ({
    label,
    address: `#/exams/${exam.id}/${page}`,
    questions: questions.map(({ number }) => number),
  });
  const [onPaper, paperLabels] = [exam.paper?.step ?? "", paperSteps()];
  const hasWork = exam.questions.some(({ number, stage }) => number !== after && stage !== "done");
  // Somebody who has gone on to marking is not sent back after every question.
  if (paperLabels[onPaper] && !(after && hasWork)) return step(paperLabels[onPaper], onPaper);
  if (exam.paper?.is_busy && !hasWork) return step(t("See how far the scans have been read"), "pile");
  const others = exam.questions.filter(({ number }) => number !== after);
  const short = withLeftOvers(exam).filter((progress) => others.includes(progress));
  if (short.length) return step(t("Mark the short answers that are left"), "short", short);
  const isSettled = others.some(({ by_keys: byKeys, automatic, finalised }) => byKeys && automatic > 0 && !finalised);
  if (isSettled && !localStorage.getItem(glanceKey(exam))) return step(t("Glance over the short answers"), "glance");
  const next = [...others.filter(({ number }) => number > after), ...others].find(({ stage }) => stage !== "done");
  return next ? step(t("Go on to {name}", next), `mark/${next.number}`, [next]) : step(t("Export the marks"), "export");
}
