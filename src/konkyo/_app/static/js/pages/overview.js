// An exam's first page: a row for each question, with what is settled and what is left, and the next thing to do.

import { fetchExam } from "../api.js";
import { fill, h } from "../dom.js";
import { criteriaOf, rightAnswers } from "../grid/controls.js";
import { fetchKeyWarnings } from "../grid/glance.js";
import { said, t } from "../language.js";
import { keepKeysForPage, keyOf } from "../marking/keys.js";
import { nextStep } from "../next-step.js";
import { readingBar } from "../paper/scans.js";
import { auditResult, awardBadge, bar, COUNTS, noteText, progressBar, stages } from "../progress.js";
import { awardButtons, finaliseButton, finalisedLine, offerNotice, remedies, wayButton } from "../question-actions.js";
import { addKeptSheets } from "../sheet/files.js";
import { doubtNotice } from "../students/changes.js";

const MILLISECONDS_BETWEEN_LOOKS = 2000;
/** With no more questions than this, each shows all its details from the start. */
const MOST_UNFOLDED = 3;

/** @type {Wording} */
const goLabels = () => ({ sample: t("Mark the sample"), review: t("Review"), audit: t("Audit §go") });

/** @param {Exam} exam @param {Progress} progress @param {Refresh} reload */
function details(exam, progress, reload) {
  const ways = progress.award ? [] : [...remedies(exam, progress, reload), wayButton(exam, progress, reload)];
  return [
    !progress.in_groups && stages(progress),
    finalisedLine(exam, progress, reload),
    progress.appealed > 0 && h("small", t("{n} changed alone", { n: progress.appealed })),
    auditResult(progress),
    // Advice on getting more automatic marks is no use once a person has nothing left to mark.
    progress.left > 0 &&
      progress.notes.length > 0 &&
      h(
        "ul.notes",
        progress.notes.map((note) => h("li", noteText(note))),
      ),
    h(".actions.small", finaliseButton(exam, progress, reload), ways, awardButtons(exam, progress, reload)),
  ];
}

/** @param {Exam} exam @param {Progress} progress */
function wayIn(exam, progress) {
  /** @param {string} page */
  const address = (page) => `#/exams/${exam.id}/${page}/${progress.number}`;
  if (progress.stage !== "done")
    return h(
      "button",
      { onclick: () => (location.hash = address("mark")) },
      progress.in_groups ? t("Mark") : goLabels()[progress.stage],
    );
  const page = progress.in_groups ? "look" : "answers";
  return h("a", { href: address(page) }, progress.finalised ? t("✓ Finalised") : t("✓ Done"));
}

/** @param {PageContext} context */
export async function overviewPage({ root, exam, signal, reload }) {
  if (await addKeptSheets(exam)) exam = await fetchExam(exam.id);
  if (signal.aborted) return;
  const memory = `unfolded:${exam.id}`;
  /** @type {Record<number, boolean>} By question, where the teacher has folded or unfolded its details. */
  const unfolded = JSON.parse(sessionStorage.getItem(memory) ?? "{}");
  /** @type {import("../grid/glance.js").KeyWarning[]} */
  let warnings = [];

  /** @param {Progress} progress @param {boolean} isNext */
  function questionRows(progress, isNext) {
    const { number, name } = progress;
    const { prompt, model_answers: modelAnswers = [] } = exam.rubric.questions[name];
    const criteria = criteriaOf(exam, progress);
    const about = progress.by_keys ? rightAnswers(exam, progress) : prompt || modelAnswers[0];
    const isInTrouble = progress.audit?.outcome === "failed" || progress.audit?.outcome === "unproven";
    const isOpen = unfolded[number] ?? (exam.questions.length <= MOST_UNFOLDED || (isInTrouble && !progress.finalised));
    const more = h("tr.more", { hidden: !isOpen }, h("td", { colSpan: 9 }, h("div", details(exam, progress, reload))));
    const warning = warnings.find(({ question }) => question === number);
    const notices = [
      warning &&
        h(
          "p.notice",
          said(warning.reason),
          " ",
          h("a", { href: `#/exams/${exam.id}/glance/${number}` }, t("See the answers")),
        ),
      offerNotice(exam, progress, reload),
      progress.failure && h("p.notice.bad", said(progress.failure)),
    ].filter(Boolean);
    const toggle = h("button.quiet.unfold", {
      "aria-label": t("More about {name}", progress),
      "aria-expanded": isOpen,
      onclick: () => {
        unfolded[number] = more.hidden === true;
        more.hidden = !unfolded[number];
        toggle.ariaExpanded = String(unfolded[number]);
        sessionStorage.setItem(memory, JSON.stringify(unfolded));
      },
    });
    return h(
      "tbody.question",
      { "data-question": number, "aria-current": isNext ? "step" : null },
      h(
        "tr",
        h("th", { scope: "row" }, name),
        h(
          "td.gist",
          { title: about },
          awardBadge(progress),
          progress.learning && h("span.learning", t("Learning…")),
          " ",
          about,
        ),
        h("td.count.points", Number(criteria.reduce((sum, { levels }) => sum + Math.max(...levels), 0).toFixed(6))),
        h("td.share", h(".progress", bar(progress))),
        COUNTS.map((count) =>
          h(
            "td.count",
            { class: progress[count] ? count : "none", "data-count": count },
            progress[count].toLocaleString("en"),
          ),
        ),
        h("td.way-in", wayIn(exam, progress)),
        h("td", toggle),
      ),
      notices.length > 0 && h("tr.more", h("td", { colSpan: 9 }, h("div", notices))),
      more,
    );
  }

  function draw() {
    const { questions } = exam;
    const next = nextStep(exam);
    /** @param {(typeof COUNTS)[number]} count */
    const sum = (count) => questions.reduce((all, progress) => all + progress[count], 0);
    const headings = [t("Points §column"), "", t("Automatic"), t("By a person"), t("Left for you")];
    fill(
      root,
      h(
        ".wide.overview",
        h(
          ".title",
          h("h1.grow", exam.name),
          questions.some(({ by_keys: byKeys }) => byKeys) &&
            h("a", { href: `#/exams/${exam.id}/glance` }, t("Short answers at a glance")),
          questions.length > 1 && finaliseButton(exam, null, reload),
          h("button.primary", { name: "onward", onclick: goOn }, next.label, h("kbd", "Enter")),
        ),
        doubtNotice(exam),
        exam.paper && readingBar(exam.paper),
        questions.length > 1 && progressBar({ automatic: sum("automatic"), marked: sum("marked"), left: sum("left") }),
        h(
          "table.questions",
          h(
            "thead",
            h(
              "tr",
              h("th", { colSpan: 2 }, t("Question")),
              headings.map((heading) => h("th.count", heading)),
              h("td", { colSpan: 2 }),
            ),
          ),
          questions.map((progress) => questionRows(progress, next.questions.includes(progress.number))),
        ),
      ),
    );
  }

  function goOn() {
    location.hash = nextStep(exam).address;
  }

  function watchLearning() {
    if (!exam.paper?.is_busy && !exam.questions.some(({ learning }) => learning)) return;
    setTimeout(async () => {
      if (signal.aborted) return;
      const [before, latest] = [JSON.stringify(exam), await fetchExam(exam.id).catch(() => exam)];
      exam = latest;
      if (JSON.stringify(latest) !== before) draw();
      watchLearning();
    }, MILLISECONDS_BETWEEN_LOOKS);
  }

  keepKeysForPage(root);
  addEventListener(
    "keydown",
    (event) => keyOf(event) === "Enter" && !event.repeat && !document.querySelector("dialog[open]") && goOn(),
    { signal },
  );
  draw();
  watchLearning();
  fetchKeyWarnings(exam).then((found) => {
    warnings = found;
    if (found.length) draw();
  });
}
