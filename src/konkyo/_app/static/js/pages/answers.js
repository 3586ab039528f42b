// Finding an answer again, to see who marked it or to change the mark.

import { api } from "../api.js";
import { fill, h, pager, select } from "../dom.js";
import { criterionName, said, t, when } from "../language.js";
import { scoresText } from "../ledger/effects.js";
import { studentLink } from "../ledger/student.js";
import { latestMark } from "../marking/conflict.js";
import { answerBody } from "../marking/handwriting.js";
import { chosenQuestion, decisionNames, questionChooser } from "../progress.js";

const A_PAGE = 50;
const MILLISECONDS_AFTER_TYPING = 250;
/**
 * By exam and question, the search and page that the list was left at, and news to show on coming back.
 * @type {Map<string, {decision: string, search: string, offset: number, news: string}>}
 */
const places = new Map();

/** @param {Exam} exam @param {number} question */
function placeOf(exam, question) {
  const key = `${exam.id}/${question}`;
  const place = places.get(key) ?? { decision: "", search: "", offset: 0, news: "" };
  places.set(key, place);
  return place;
}

/** @param {Exam} exam @param {number} question @param {string} news */
export function backToAnswers(exam, question, news) {
  placeOf(exam, question).news = news;
  location.hash = `#/exams/${exam.id}/answers/${question}`;
}

/** @param {Exam} exam @param {Answer} answer @param {Copy} copy @param {string[]} criteria */
function appealRow(exam, answer, copy, criteria) {
  return h(
    "li",
    h(
      "a.card",
      { href: `#/exams/${exam.id}/student/${answer.question}/${copy.number}` },
      h(".grow", answerBody(answer, [], { isPlain: true }), h("small", h("span.badge.marked", t("Changed alone")))),
      h(
        ".scores",
        copy.total !== null && [h("b", copy.total), criteria.length > 1 && h("small", scoresText(copy.scores))],
      ),
    ),
    h(".writers", studentLink(exam, answer.question, copy)),
  );
}

/**
 * A student who has appealed has a row apart, so that each name stands under the mark that counts.
 * @param {Exam} exam
 * @param {Answer} answer
 * @param {string[]} criteria
 * @param {boolean} isFinalised
 * @param {string} decision
 */
function answerRows(exam, answer, criteria, isFinalised, decision) {
  /** @param {Answer | Copy} row */
  const isWanted = (row) => !decision || row.decision === decision;
  const shared = {
    ...answer,
    copies: answer.copies - answer.appealed,
    students: answer.students.filter(({ appealed }) => !appealed),
  };
  const sharedRow = shared.copies > 0 && isWanted(shared) && answerRow(exam, shared, criteria, isFinalised);
  const appeals = answer.students
    .filter((copy) => copy.appealed && isWanted(copy))
    .map((copy) => appealRow(exam, answer, copy, criteria));
  return answer.students[0].appealed ? [appeals, sharedRow] : [sharedRow, appeals];
}

/** @param {Exam} exam @param {Answer} answer @param {string[]} criteria @param {boolean} isFinalised */
function answerRow(exam, answer, criteria, isFinalised) {
  // Only final marks are listed: beside them, a suggestion would look like one.
  const marks = { ...(answer.decision === "auto" ? answer.suggestion?.criteria : {}), ...answer.marks };
  const layers = criteria.map((name, pen) => ({ name, pen, spans: marks[name]?.evidence ?? [] }));
  const latest = latestMark(answer);
  const source =
    answer.decision === "auto" ? answer.suggestion?.source : latest && `${latest.marker} · ${when(latest.at)}`;
  const { students, question } = answer;
  const opens =
    isFinalised && students.length ? `student/${question}/${students[0].number}` : `mark/${question}/${answer.id}`;
  return h(
    "li",
    h(
      "a.card",
      { href: `#/exams/${exam.id}/${opens}` },
      h(
        ".grow",
        answerBody(answer, layers, { isPlain: true }),
        answer.total !== null &&
          answer.reasons.filter(({ code }) => code.startsWith("rule.")).map((rule) => h("small.about", said(rule))),
        h(
          "small",
          h(`span.badge.${answer.decision}`, decisionNames()[answer.decision]),
          " ",
          [answer.copies > 1 && t("{copies} students wrote this", answer), source].filter(Boolean).join(" · "),
        ),
      ),
      h(
        ".scores",
        answer.total !== null && [
          h("b", answer.total),
          criteria.length > 1 &&
            h("small", criteria.map((name) => `${criterionName(name)} ${marks[name].score}`).join(" · ")),
        ],
      ),
    ),
    h(
      ".writers",
      students.map((copy) => studentLink(exam, question, copy)),
      answer.copies > students.length && h("small", t("and {n} more", { n: answer.copies - students.length })),
    ),
  );
}

/** @param {PageContext} context */
export async function answersPage({ root, exam, question }) {
  const progress = chosenQuestion(exam, question);
  const criteria = Object.keys(exam.rubric.questions[progress.name].criteria);
  const [place, list] = [placeOf(exam, progress.number), h("div")];
  const { news } = place;
  let [loads, typing] = [0, 0];
  /** @param {{decision?: string, search?: string}} changes @returns {Promise<void>} */
  async function load(changes, offset = 0) {
    const { decision, search } = Object.assign(place, changes, { offset, news: "" });
    const query = new URLSearchParams({
      ...(decision && { decision }),
      search,
      offset: `${offset}`,
      limit: `${A_PAGE}`,
      students: "true",
    });
    const request = ++loads;
    /** @type {{total: number, answers: Answer[]}} */
    const { total, answers } = await api("GET", `/exams/${exam.id}/questions/${progress.number}/answers?${query}`);
    if (request !== loads) return;
    if (!answers.length && offset) return load({});
    fill(
      list,
      h(
        "p.soft",
        t(
          "{total} different {total:answer|answers}. Open one to mark it for all who wrote it, or a student to change their mark alone.",
          { total },
        ),
      ),
      h(
        "ul.answers",
        answers.map((answer) => answerRows(exam, answer, criteria, Boolean(progress.finalised), decision)),
      ),
      pager({ offset, size: A_PAGE, total }, (to) => load({}, to)),
    );
  }
  const decisions = [
    ["", t("All answers §answers")],
    ...["marked", "auto", "review"].map((decision) => [decision, decisionNames()[decision]]),
  ];
  await load({}, place.offset);
  fill(
    root,
    h(
      ".narrow",
      h(
        ".title",
        h(".grow", questionChooser(exam, progress, "answers")),
        select(decisions, place.decision, (decision) => load({ decision }), {
          "aria-label": t("All answers §answers"),
        }),
        h("input", {
          type: "search",
          maxLength: 200,
          placeholder: t("Id, name or words"),
          "aria-label": t("Id, name or words"),
          value: place.search,
          oninput({ target }) {
            clearTimeout(typing);
            typing = setTimeout(() => load({ search: target.value.trim() }), MILLISECONDS_AFTER_TYPING);
          },
        }),
      ),
      news && h("p.notice.good", { role: "status" }, news),
      list,
    ),
  );
}
