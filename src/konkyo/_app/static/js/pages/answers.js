// Finding an answer again, to see who marked it or to change the mark.

import { api } from "../api.js";
import { fill, h, select } from "../dom.js";
import { criterionName, said, t, when } from "../language.js";
import { scoresText } from "../ledger/effects.js";
import { studentLink } from "../ledger/student.js";
import { latestMark } from "../marking/conflict.js";
import { highlighted } from "../marking/text.js";
import { chosenQuestion } from "../progress.js";

const A_PAGE = 50;
const MILLISECONDS_AFTER_TYPING = 250;
/** By exam and question, the search and page that the list was left at, and news to show on coming back. */
const places = new Map();

function placeOf(exam, question) {
  const key = `${exam.id}/${question}`;
  if (!places.has(key)) places.set(key, { decision: "", search: "", offset: 0, news: "" });
  return places.get(key);
}

export function backToAnswers(exam, question, news) {
  placeOf(exam, question).news = news;
  location.hash = `#/exams/${exam.id}/answers/${question}`;
}

export function questionChooser(exam, progress, page) {
  if (exam.questions.length === 1) return h("h1", progress.name);
  const go = (number) => (location.hash = `#/exams/${exam.id}/${page}/${number}`);
  const options = exam.questions.map(({ number, name }) => [number, name]);
  return select(options, progress.number, go, { class: "question-chooser", "aria-label": t("role.question") });
}

function appealRow(exam, answer, copy, criteria) {
  return h("li", h("a.card", { href: `#/exams/${exam.id}/student/${answer.question}/${copy.number}` },
    h(".grow", h("p.text", answer.text.trim() || h("span.soft", t("blank"))), h("small", h("span.badge.marked", t("appeal.badge")))),
    h(".scores", copy.total !== null && [h("b", copy.total), criteria.length > 1 && h("small", scoresText(copy.scores))])),
  h(".writers", studentLink(exam, answer.question, copy)));
}

/** A student who has appealed has a row apart, so that each name stands under the mark that counts. */
function answerRows(exam, answer, criteria, isFinalised, decision) {
  const isWanted = (row) => !decision || row.decision === decision;
  const shared = { ...answer, copies: answer.copies - answer.appealed, students: answer.students.filter(({ appealed }) => !appealed) };
  const sharedRow = shared.copies > 0 && isWanted(shared) && answerRow(exam, shared, criteria, isFinalised);
  const appeals = answer.students.filter((copy) => copy.appealed && isWanted(copy)).map((copy) => appealRow(exam, answer, copy, criteria));
  return answer.students[0].appealed ? [appeals, sharedRow] : [sharedRow, appeals];
}

function answerRow(exam, answer, criteria, isFinalised) {
  // Only final marks are listed: beside them, a suggestion would look like one.
  const marks = { ...(answer.decision === "auto" && answer.suggestion?.criteria), ...answer.marks };
  const layers = criteria.map((name, pen) => ({ name, pen, spans: marks[name]?.evidence ?? [] }));
  const latest = latestMark(answer);
  const source = answer.decision === "auto" ? answer.suggestion?.source : latest && `${latest.marker} · ${when(latest.at)}`;
  const { students, question } = answer;
  const opens = isFinalised && students.length ? `student/${question}/${students[0].number}` : `mark/${question}/${answer.id}`;
  return h("li", h("a.card", { href: `#/exams/${exam.id}/${opens}` },
    h(".grow",
      h("p.text", answer.text.trim() ? highlighted(answer.text, layers) : h("span.soft", t("blank"))),
      answer.total !== null && answer.reasons.filter(({ code }) => code.startsWith("rule.")).map((rule) => h("small.about", said(rule))),
      h("small", h(`span.badge.${answer.decision}`, t(`decision.${answer.decision}`)), " ",
        [answer.copies > 1 && t("copies", answer), source].filter(Boolean).join(" · "))),
    h(".scores", answer.total !== null && [h("b", answer.total),
      criteria.length > 1 && h("small", criteria.map((name) => `${criterionName(name)} ${marks[name].score}`).join(" · "))])),
  h(".writers", students.map((copy) => studentLink(exam, question, copy)),
    answer.copies > students.length && h("small", t("andMore", { n: answer.copies - students.length }))));
}

export async function answersPage({ root, exam, question }) {
  const progress = chosenQuestion(exam, question);
  const criteria = Object.keys(exam.rubric.questions[progress.name].criteria);
  const [place, list] = [placeOf(exam, progress.number), h("div")];
  const { news } = place;
  let [loads, typing] = [0, null];
  async function load(changes, offset = 0) {
    const { decision, search } = Object.assign(place, changes, { offset, news: "" });
    const query = new URLSearchParams({ ...(decision && { decision }), search, offset, limit: A_PAGE, students: true });
    const own = ++loads;
    const { total, answers } = await api("GET", `/exams/${exam.id}/questions/${progress.number}/answers?${query}`);
    if (own !== loads) return;
    if (!answers.length && offset) return load({});
    const turn = (label, to) =>
      h("button", { disabled: to < 0 || to >= total, onclick: () => load({}, to).then(() => scrollTo(0, 0)) }, t(label));
    fill(list,
      h("p.soft", t("answers.count", { total })),
      h("ul.answers", answers.map((answer) => answerRows(exam, answer, criteria, progress.finalised, decision))),
      total > A_PAGE && h(".actions.end", turn("previous", offset - A_PAGE), turn("next", offset + A_PAGE)));
  }
  const decisions = [["", t("answers.all")], ...["marked", "auto", "review"].map((own) => [own, t(`decision.${own}`)])];
  await load({}, place.offset);
  fill(root, h(".narrow",
    h(".title", h(".grow", questionChooser(exam, progress, "answers")),
      select(decisions, place.decision, (decision) => load({ decision }), { "aria-label": t("answers.all") }),
      h("input", {
        type: "search", maxLength: 200, placeholder: t("answers.search"), "aria-label": t("answers.search"),
        value: place.search,
        oninput({ target }) {
          clearTimeout(typing);
          typing = setTimeout(() => load({ search: target.value.trim() }), MILLISECONDS_AFTER_TYPING);
        },
      })),
    news && h("p.notice.good", { role: "status" }, news),
    list));
}
