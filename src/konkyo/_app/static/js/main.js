// The frame around every page, and which page an address shows.

import { asRefusal, fetchExam, marker, takeToken } from "./api.js";
import { commentsPage } from "./comments/page.js";
import { fill, h, hideToast, landmark, toast } from "./dom.js";
import { glancePage } from "./grid/glance.js";
import { lookPage } from "./grid/last-look.js";
import { leftOverPage } from "./grid/left-over.js";
import { gridPage } from "./grid/page.js";
import { language, setLanguage, t } from "./language.js";
import { historyPage } from "./ledger/history.js";
import { studentPage } from "./ledger/student.js";
import { markingPage } from "./marking/page.js";
import { answersPage } from "./pages/answers.js";
import { exportPage } from "./pages/export.js";
import { homePage } from "./pages/home.js";
import { overviewPage } from "./pages/overview.js";
import { settingsPage } from "./pages/settings.js";
import { paperPage } from "./paper/page.js";
import { chosenQuestion } from "./progress.js";
import { rubricPage } from "./rubric/page.js";
import { sheetPage } from "./sheet/page.js";
import { marksAlonePage } from "./students/marks-alone.js";
import { studentsPage } from "./students/page.js";
import { markersPage } from "./team/page.js";

/** @type {Wording} */
const tabNames = () => ({
  sheet: t("Sheet"),
  paper: t("Paper §tab"),
  overview: t("Progress"),
  mark: t("Mark §tab"),
  answers: t("Answers §tab"),
  students: t("Students"),
  markers: t("Markers"),
  comments: t("Comments"),
  history: t("History"),
  rubric: t("Rubric"),
  settings: t("Settings"),
  export: t("Export"),
});

/** @typedef {Record<string, (context: PageContext) => unknown>} Pages */

/**
 * An answer that is asked for by its number opens on its own, however its question is marked.
 * @param {PageContext} page
 */
function markPage(page) {
  const { name, in_groups } = chosenQuestion(page.exam, page.question);
  if (page.exam.rubric.questions[name].marks_only) return marksAlonePage(page);
  return (!page.answer && in_groups ? gridPage : markingPage)(page);
}

/** @type {Pages} */
const BEFORE_STARTING = { sheet: sheetPage, students: studentsPage, rubric: rubricPage, settings: settingsPage };
/** @type {Pages} */
const AFTER_STARTING = {
  overview: overviewPage,
  mark: markPage,
  look: lookPage,
  short: leftOverPage,
  glance: glancePage,
  answers: answersPage,
  student: studentPage,
  students: studentsPage,
  markers: markersPage,
  second: (page) => markingPage(page, "second"),
  comments: commentsPage,
  history: historyPage,
  rubric: rubricPage,
  settings: settingsPage,
  export: exportPage,
};
/**
 * Pages with no tab of their own, and the tab that each lies under.
 * @type {Record<string, string>}
 */
const UNDER = {
  blank: "paper",
  boxes: "paper",
  pile: "paper",
  names: "paper",
  student: "answers",
  second: "markers",
  look: "mark",
  short: "mark",
  glance: "mark",
};
let leaving = new AbortController();

/**
 * An exam on paper has a page for that, in place of the sheet's unless it has a sheet too.
 * @param {Exam | null} exam
 * @returns {Pages}
 */
function pagesOf(exam) {
  if (!exam?.paper) return exam?.started ? AFTER_STARTING : BEFORE_STARTING;
  const paper = Object.fromEntries(["paper", "blank", "boxes", "pile", "names"].map((name) => [name, paperPage]));
  const { sheet, ...others } = BEFORE_STARTING;
  if (exam.started) return { overview: overviewPage, ...paper, ...AFTER_STARTING };
  return { ...(exam.file ? { sheet } : {}), ...paper, ...others };
}

/** @param {Exam} exam @param {Pages} pages @param {string} current @param {number} question */
function tabs(exam, pages, current, question) {
  return Object.keys(pages)
    .filter((name) => !UNDER[name])
    .map((name, index) => {
      const href = `#/exams/${exam.id}/${name}${question ? `/${question}` : ""}`;
      const link = h(
        "a",
        { href, "aria-current": name === (UNDER[current] ?? current) ? "page" : null },
        tabNames()[name],
      );
      if (!exam.started) link.prepend(h("span.step", index + 1));
      return link;
    });
}

/** @param {Exam | null} exam @param {Child} links */
function masthead(exam, links) {
  const name = h("input", { value: marker(), maxLength: 100, size: 9, name: "marker" });
  name.oninput = () => localStorage.setItem("marker", name.value.trim());
  name.addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && name.blur());
  const other = language === "ja" ? "en" : "ja";
  const switchLanguage = async () => {
    if (!(await mayLeave())) return;
    setLanguage(other);
    show();
  };
  fill(
    landmark("masthead"),
    h("a.brand", { href: "#/" }, h("img", { src: "/static/icon.svg", alt: "" }), "Konkyo"),
    exam && h("span.exam-name", exam.name),
    h("nav", links),
    h("label.marker", t("Marking as"), name),
    h("button.quiet", { lang: other, onclick: switchLanguage }, other === "ja" ? "日本語" : "English"),
  );
}

/** @type {(() => Promise<unknown>) | null} */
let beforeLeaving = null;
let shownAddress = "";

/** Lets a page with a form save it first. If that fails, the page stays, with what was typed. */
async function mayLeave() {
  try {
    return (await beforeLeaving?.()) !== false;
  } catch (error) {
    toast(asRefusal(error).message);
    return false;
  }
}

async function show() {
  takeToken();
  leaving.abort();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  hideToast();
  [leaving, beforeLeaving, shownAddress] = [new AbortController(), null, location.hash];
  const { signal } = leaving;
  const [, , id, wanted, question, answer] = location.hash.split("/");
  const root = h("div");
  document.documentElement.lang = language;
  try {
    const exam = id ? await fetchExam(id) : null;
    if (signal.aborted) return;
    const pages = pagesOf(exam);
    const name = Object.hasOwn(pages, wanted ?? "") ? wanted : Object.keys(pages)[0];
    document.title = exam ? `${exam.name} – Konkyo` : "Konkyo";
    masthead(exam, exam && tabs(exam, pages, name, Number(question)));
    /** @type {PageContext["onLeaving"]} */
    const onLeaving = (save) => (beforeLeaving = save);
    const page = { root, question: Number(question), answer: Number(answer), signal, onLeaving, reload: show };
    await (exam ? pages[name]({ ...page, exam }) : homePage(page));
  } catch (error) {
    if (signal.aborted) return;
    masthead(null, null);
    fill(root, h(".narrow", h("p.notice.bad", asRefusal(error).message), h("a", { href: "#/" }, t("Your exams"))));
  }
  if (signal.aborted) return;
  fill(landmark("page"), root);
  scrollTo(0, 0);
}

addEventListener("hashchange", async () => {
  if (await mayLeave()) show();
  else history.replaceState(null, "", shownAddress);
});
addEventListener("unhandledrejection", (event) => toast(event.reason.message));
// A file that misses the drop zone would otherwise replace the page.
for (const kind of ["dragover", "drop"]) addEventListener(kind, (event) => event.preventDefault());
show();
