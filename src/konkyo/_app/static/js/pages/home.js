// Dropping in a test's files, and the list of exams.

import { api, asRefusal, fetchExam } from "../api.js";
import { fill, h, once, toast } from "../dom.js";
import { said, t, when } from "../language.js";
import { dropWords, handOver, keepSheets, sortFiles, waitingFiles, waitingScans } from "../sheet/files.js";
import { dropZone, sheetQuery } from "../sheet/upload.js";
import { deleteExam } from "./settings.js";

const UNREAD = "unread exams";

/**
 * @param {File} file
 * @returns {Promise<Exam>}
 */
async function upload(file) {
  /** @type {Exam} */
  const exam = await api("POST", `/exams?ask=true&${sheetQuery(file)}`, file);
  if (exam.preview.problem) sessionStorage.setItem(UNREAD, `${sessionStorage.getItem(UNREAD) ?? ""} ${exam.id}`);
  return exam;
}

/** Delete the files that this tab could not read, and that the teacher left as they were. They hold no work. */
async function clearUnread() {
  for (const id of (sessionStorage.getItem(UNREAD) ?? "").split(" ").filter(Boolean)) {
    const exam = await fetchExam(id).catch(() => null);
    if (exam?.preview.problem && !exam.roster && !Object.keys(exam.rubric.questions).length)
      await api("DELETE", `/exams/${id}`);
  }
  sessionStorage.removeItem(UNREAD);
}

/**
 * The packaged example, with its marks left unread, so that it starts as a teacher's class would.
 * @returns {Promise<Exam>}
 */
async function uploadExample() {
  /** @param {string} name */
  const fetched = async (name) => (await fetch(`/example/${name}`)).blob();
  const exam = await upload(new File([await fetched("answers.csv")], "example.csv"));
  const marks = exam.preview.columns.filter(({ role }) => role === "score" || role === "evidence");
  const reading = { ignore_columns: marks.map(({ letter }) => letter) };
  await api("PATCH", `/exams/${exam.id}`, { name: t("Example (synthetic)"), reading });
  return api("PUT", `/exams/${exam.id}/rubric`, await fetched("rubric.yaml"));
}

/** @param {ExamSummary} exam @param {Refresh} reload */
function examRow(exam, reload) {
  if (exam.problem) {
    return h(
      "li.card",
      h("span.grow", said(exam.problem)),
      h("button", { onclick: () => deleteExam(exam, reload) }, t("Delete this exam")),
    );
  }
  const standing = !exam.started
    ? t("Not started")
    : exam.left
      ? t("{left} of {answers} left for a person", exam)
      : t("All {answers} have marks", exam);
  return h(
    "li",
    h(
      "a.card",
      { href: `#/exams/${exam.id}` },
      h("b.grow", exam.name),
      h("span", standing),
      h("small", when(exam.created)),
    ),
  );
}

/** @param {Pick<PageContext, "root" | "signal">} context */
export async function homePage({ root, signal }) {
  const [notices, held, list] = [h(".stack", { role: "alert" }), h(".stack"), h(".stack")];

  /** @param {Exam} exam @param {string[]} remarks */
  async function open(exam, remarks = []) {
    const address = await handOver(exam, remarks);
    // Showing a page hides the last one's toast.
    if (remarks.length) addEventListener("hashchange", () => setTimeout(toast, 300, remarks.join(" ")), { once: true });
    location.hash = address;
  }
  /** @param {ExamSummary[]} exams */
  function showWaiting(exams) {
    const [files, latest] = [waitingFiles(), exams.find(({ started, problem }) => !started && !problem)];
    /** @param {string} label @param {() => Promise<Exam>} find */
    const offer = (label, find) => h("button", { onclick: once(async () => open(await find())) }, label);
    fill(
      held,
      files.length > 0 &&
        h(
          ".notice.good.stack",
          files.map((said) => h("p", `✓ ${said}`)),
          h(
            ".actions",
            h("b.grow", t("Now drop in the answers.")),
            latest && offer(t("Use for “{name}”", latest), () => fetchExam(latest.id)),
            offer(t("Go on without answers"), () =>
              api("POST", `/exams/empty?name=${encodeURIComponent(t("New exam"))}`),
            ),
          ),
        ),
    );
  }
  async function listExams() {
    /** @type {{exams: ExamSummary[]}} */
    const { exams } = await api("GET", "/exams");
    showWaiting(exams);
    fill(
      list,
      exams.length > 0 && [
        h("h2", t("Your exams")),
        h(
          "ul.exams",
          exams.map((exam) => examRow(exam, listExams)),
        ),
      ],
    );
  }
  /**
   * One exam opens. Of several, or beside a refusal, each file is accounted for.
   * @param {File[]} files
   */
  async function take(files) {
    /** @type {[Exam[], string[]]} */
    const [made, refusals] = [[], []];
    const sheets = await sortFiles(files, refusals);
    if (waitingScans().length) {
      const { name } = waitingScans().reduce((largest, file) => (file.size > largest.size ? file : largest));
      const title =
        name
          .replace(/\.\w+$/, "")
          .trim()
          .slice(0, 100) || t("New exam");
      const unused = sheets.map((file) => t("{name} is no scan, roster or table of right answers.", file));
      return open(await api("POST", `/exams/empty?name=${encodeURIComponent(title)}`), [...refusals, ...unused]);
    }
    // With a table or a roster, the sheets are classes of one test.
    const later = waitingFiles().length ? sheets.splice(1) : [];
    for (const sheet of sheets)
      await upload(sheet).then(
        (exam) => made.push(exam),
        (error) => refusals.push(asRefusal(error).message),
      );
    const remarks = made.length ? keepSheets(made[0], later) : later.map((file) => t("{name} was left out.", file));
    if (made.length === 1 && (!refusals.length || waitingFiles().length))
      return open(made[0], [...refusals, ...remarks]);
    fill(
      notices,
      made.length > 0 &&
        h(
          "p.notice.good",
          t(
            "{n} {n:file is|files are} now in the list below, each as an exam of its own. To mark classes together, start with one, and add the others on its Students page.",
            { n: made.length },
          ),
        ),
      [...refusals, ...remarks].map((message) => h("p.notice.bad", message)),
      refusals.length > 0 &&
        h(
          "p.soft",
          t("If you can open the file and see a table, you can also copy its cells and paste them in the box above."),
        ),
    );
    await listExams();
  }
  const showExample = async () => {
    location.hash = `#/exams/${(await uploadExample()).id}`;
  };
  const zone = dropZone({
    signal,
    several: true,
    words: dropWords(),
    onfiles: take,
    others: (busy) => h("button", { onclick: () => busy(showExample()) }, t("Try a synthetic example")),
  });
  await clearUnread();
  await listExams();
  fill(
    root,
    h(
      ".narrow",
      h(
        ".hero",
        h("h1", t("Mark written answers, with the evidence")),
        h(
          "p.soft",
          t(
            "Konkyo suggests marks from your rubric and puts like answers together. In a large exam, it marks those that it is sure of.",
          ),
        ),
      ),
      zone,
      held,
      notices,
      list,
      h("p.footer", h("a", { href: "/docs" }, "API")),
    ),
  );
}
