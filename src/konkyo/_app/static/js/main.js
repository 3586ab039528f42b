// The frame around every page, and which page an address shows.

import { api, marker, takeToken } from "./api.js";
import { commentsPage } from "./comments/page.js";
import { fill, h, hideToast, toast } from "./dom.js";
import { lookPage } from "./grid/look.js";
import { gridPage } from "./grid/page.js";
import { language, setLanguage, t } from "./language.js";
import { historyPage } from "./ledger/history.js";
import { studentPage } from "./ledger/student.js";
import { markingPage } from "./marking/page.js";
import { answersPage } from "./pages/answers.js";
import { exportPage } from "./pages/export.js";
import { homePage } from "./pages/home.js";
import { overviewPage } from "./pages/overview.js";
import { rubricPage } from "./pages/rubric.js";
import { settingsPage } from "./pages/settings.js";
import { sheetPage } from "./pages/sheet.js";
import { chosenQuestion } from "./progress.js";

/** An answer that is asked for by its number opens on its own, however its question is marked. */
const markPage = (page) => (!page.answer && chosenQuestion(page.exam, page.question).in_groups ? gridPage : markingPage)(page);

const BEFORE_STARTING = { sheet: sheetPage, rubric: rubricPage, settings: settingsPage };
const AFTER_STARTING = {
  overview: overviewPage, mark: markPage, look: lookPage, answers: answersPage, student: studentPage,
  comments: commentsPage, history: historyPage, rubric: rubricPage, settings: settingsPage, export: exportPage,
};
/** Pages with no tab of their own, and the tab that each lies under. */
const UNDER = { student: "answers", look: "mark" };
let leaving = new AbortController();

function tabs(exam, pages, current, question) {
  return Object.keys(pages).filter((name) => !UNDER[name]).map((name, index) => {
    const href = `#/exams/${exam.id}/${name}${question ? `/${question}` : ""}`;
    const link = h("a", { href, "aria-current": name === (UNDER[current] ?? current) ? "page" : null }, t(`tab.${name}`));
    if (!exam.started) link.prepend(h("span.step", index + 1));
    return link;
  });
}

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
  fill(document.getElementById("masthead"),
    h("a.brand", { href: "#/" }, h("img", { src: "/static/icon.svg", alt: "" }), "Konkyo"),
    exam && h("span.exam-name", exam.name),
    h("nav", links),
    h("label.marker", t("marker"), name),
    h("button.quiet", { lang: other, onclick: switchLanguage }, other === "ja" ? "日本語" : "English"));
}

let beforeLeaving = null;
let shownAddress = "";

/** Lets a page with a form save it first. If that fails, the page stays, with what was typed. */
async function mayLeave() {
  try {
    return (await beforeLeaving?.()) !== false;
  } catch (error) {
    toast(error.message);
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
    const exam = id ? await api("GET", `/exams/${encodeURIComponent(id)}`) : null;
    if (signal.aborted) return;
    const pages = exam?.started ? AFTER_STARTING : BEFORE_STARTING;
    const name = Object.hasOwn(pages, wanted ?? "") ? wanted : Object.keys(pages)[0];
    document.title = exam ? `${exam.name} – Konkyo` : "Konkyo";
    masthead(exam, exam && tabs(exam, pages, name, Number(question)));
    const onLeaving = (save) => (beforeLeaving = save);
    const page = { root, exam, question: Number(question), answer: Number(answer), signal, onLeaving, reload: show };
    await (exam ? pages[name] : homePage)(page);
  } catch (error) {
    if (signal.aborted) return;
    masthead(null, null);
    fill(root, h(".narrow", h("p.notice.bad", error.message), h("a", { href: "#/" }, t("allExams"))));
  }
  if (signal.aborted) return;
  fill(document.getElementById("page"), root);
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
