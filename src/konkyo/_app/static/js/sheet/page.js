// How the sheet was read, and correcting it.

import { api, asRefusal, fetchExam } from "../api.js";
import { chooseFile, fill, findAll, h, select, toast } from "../dom.js";
import { said, t } from "../language.js";
import { dropWords, handOver, keepSheets, sortFiles } from "./files.js";
import { optionControls } from "./options.js";
import { columnTable, studentList } from "./preview.js";
import { dropZone, sheetQuery } from "./upload.js";

/** @type {Wording} */
const figureNames = () => ({
  students: t("Students"),
  questions: t("Questions"),
  answers: t("Answers §sheet"),
  marked: t("Already marked"),
});

/**
 * A question or a fault, with the answers and the controls that can settle it.
 * @param {SheetDoubt} doubt
 * @param {Child[]} controls
 * @param {(reading: ReadOptions) => unknown} choose
 * @param {string} hint
 */
function asking({ question, choices, further, more }, controls, choose, hint) {
  return h(
    ".notice.asking",
    { role: "alert", class: choices.length ? "" : "bad" },
    h("p", h("b", said(question))),
    further.length > 0 && [
      h("p", t("Your answer settles these too:")),
      h(
        "ul",
        further.map((reason) => h("li", said(reason))),
        more > 0 && h("li", t("and {n} more §sheet", { n: more })),
      ),
    ],
    choices.length > 0 &&
      h(
        ".actions",
        choices.map(({ label, reading }) => h("button", { onclick: () => choose(reading) }, said(label))),
      ),
    controls.length > 0 && h(".fields", controls),
    h("small", hint),
  );
}

/**
 * A form's answers lie far to the right, past the time, the address and the name.
 * @param {SheetView} view
 * @param {(index: number) => void} showColumn
 */
function figures({ questions, student_count, columns }, showColumn) {
  /** @param {{name: string}} question */
  const badge = ({ name }) => {
    const index = columns.findIndex(({ role, question }) => role === "text" && question === name);
    return index < 0
      ? h("span.badge", { title: name }, name)
      : h("button.badge", { title: name, onclick: () => showColumn(index) }, name);
  };
  /** @param {"answers" | "marked"} key */
  const sum = (key) => questions.reduce((total, question) => total + question[key], 0);
  const counts = {
    students: student_count,
    questions: questions.length,
    answers: sum("answers"),
    marked: sum("marked"),
  };
  return [
    h(
      ".figures",
      Object.entries(counts).map(([key, n]) => h(".figure", figureNames()[key], h("b", n.toLocaleString("en")))),
    ),
    (questions.length > 1 || columns.length > 6) && h("p.question-names", questions.map(badge)),
  ];
}

/** @param {SheetColumn[]} columns @param {SetColumnUse} setUse */
function unreadQuestions(columns, setUse) {
  const offers = columns
    .map(
      ({ header, looks_like_answers }, index) =>
        looks_like_answers &&
        h("button", { title: header, onclick: () => setUse({ index, header, role: "text" }) }, header),
    )
    .filter(Boolean);
  return (
    offers.length > 0 &&
    h(
      ".notice.asking",
      h("p", t("These look like questions, and will not be marked. Click any that should be.")),
      h(".actions", offers),
    )
  );
}

/** @param {string} name @param {SheetView["questions"]} questions @param {(question: string) => unknown} use */
function spareRubric(name, questions, use) {
  const free = questions.filter(({ has_rubric }) => !has_rubric).map((question) => [question.name, question.name]);
  return h(
    ".notice.pair",
    t("The rubric that you wrote for “{name}” is kept, and returns if that question does.", { name }),
    free.length > 0 &&
      select([["", t("Use it for another question")], ...free], "", use, {
        "aria-label": t("Use it for another question"),
      }),
  );
}

/**
 * Draws again, and leaves the control in use where it was on the screen, with the focus.
 * @param {HTMLElement} root
 * @param {() => void} draw
 */
function inPlace(root, draw) {
  const before = /** @type {HTMLElement} */ (document.activeElement);
  const { top } = before.getBoundingClientRect();
  draw();
  const after = findAll(root, "[data-key]").find(({ dataset }) => dataset.key === before.dataset.key);
  if (!after) return;
  after.focus({ preventScroll: true });
  scrollBy(0, after.getBoundingClientRect().top - top);
}

/**
 * Give an exam that has not started whichever files are dropped on it.
 * @param {PageContext} context
 * @param {File[]} files
 */
async function takeFiles({ exam, reload }, files) {
  /** @type {string[]} */
  const remarks = [];
  const sheets = await sortFiles(files, remarks);
  const first = exam.file ? null : sheets.shift();
  if (first) await api("PUT", `/exams/${exam.id}/sheet-form/file?${sheetQuery(first)}`, first);
  remarks.push(...keepSheets(exam, sheets));
  const address = await handOver(await fetchExam(exam.id), remarks);
  history.pushState(null, "", address);
  await reload();
  if (remarks.length) toast(remarks.join(" "));
}

/**
 * The page of an exam that has no sheet: a copy of last year's, or one that began with its rubric.
 * @param {PageContext} context
 */
function awaitSheet(context) {
  const { root, exam, signal } = context;
  const n = Object.keys(exam.rubric.questions).length;
  const go = () => (location.hash = `#/exams/${exam.id}/settings`);
  fill(
    root,
    h(
      ".narrow",
      h("h1", t("This exam has no answers yet")),
      h("p.soft", n ? t("Its rubric has {n} {n:question|questions}.", { n }) : t("It has no rubric yet either.")),
      exam.roster && h("p.soft", t("Roster: {file}", { file: exam.roster })),
      dropZone({ signal, several: true, words: dropWords(), onfiles: (files) => takeFiles(context, files) }),
      n > 0 && h(".actions.end", h("button", { onclick: go }, t("Start now, and add the answers later"))),
    ),
  );
}

/** @param {PageContext} context */
export async function sheetPage(context) {
  const { root, exam, signal, onLeaving } = context;
  if (!exam.file) return awaitSheet(context);
  const path = `/exams/${exam.id}/sheet-form`;
  /** @type {SheetView} */
  let view = await api("GET", path);
  /** @type {HTMLElement | null} */
  let typingIn = null;
  let [pending, waiting] = [Promise.resolve(), 0];
  /** @type {ReadOptions[]} */
  const earlier = [];

  /**
   * Changes go one after another, each from the reading that the last one left.
   * @param {() => Promise<SheetView>} send
   */
  function change(send, { undoable = true } = {}) {
    waiting++;
    root.ariaBusy = "true";
    pending = pending.then(async () => {
      try {
        const { reading } = view;
        view = await send();
        if (undoable) earlier.push(reading);
      } catch (error) {
        toast(asRefusal(error).message);
      }
      waiting--;
      drawWhenQuiet();
    });
    return pending;
  }
  /** Drawing would take away what is being typed. */
  function drawWhenQuiet() {
    if (waiting || root.ariaBusy !== "true" || document.activeElement === typingIn) return;
    root.ariaBusy = "false";
    inPlace(root, draw);
  }
  /** @param {string} part @param {object} body @returns {Promise<SheetView>} */
  const put = (part, body) => api("PUT", `${path}/${part}`, body);
  /** @param {ReadOptions} options */
  const read = (options) =>
    change(() => put("reading", { reading: { ...view.reading, ...options }, fresh_roles: true }));
  /** @param {ReadOptions} reading */
  const choose = (reading) => change(() => put("reading", { reading }));
  /** @type {SetColumnUse} */
  const setUse = (use) => change(() => put("column", use));
  const undo = () => change(() => put("reading", { reading: earlier.pop() ?? view.reading }), { undoable: false });

  function replaceFile() {
    const closed = new AbortController();
    /** @param {File[]} files */
    async function onfiles([file]) {
      await change(
        async () => {
          const replaced = await put(`file?${sheetQuery(file)}`, file);
          earlier.length = 0;
          return replaced;
        },
        { undoable: false },
      );
      dialog.close();
    }
    /** @type {HTMLDialogElement} */
    const dialog = h(
      "dialog",
      h("h2", t("Replace the file")),
      h("p.soft", t("The rubric and the settings stay.")),
      dropZone({ onfiles, signal: closed.signal }),
      h(".actions", h("button", { onclick: () => dialog.close() }, t("Cancel"))),
    );
    const remove = () => {
      closed.abort();
      dialog.remove();
    };
    dialog.onclose = remove;
    root.append(dialog);
    signal.addEventListener("abort", remove);
    dialog.showModal();
  }

  // These parts outlive a drawing, so that the table stays scrolled and a click that began on a button still lands.
  const [above, table, students, options] = [h(".stack"), h(".card.scroll"), h(".card.stack"), h(".stack")];
  const back = h("button", { onclick: undo }, t("Undo"));
  const next = h(
    "button.primary",
    { onclick: () => (location.hash = `#/exams/${exam.id}/rubric`) },
    t("Next: the rubric"),
  );
  /** @param {number} index */
  const showColumn = (index) =>
    table.querySelectorAll("th")[index].scrollIntoView({ block: "nearest", inline: "center" });

  function draw() {
    const { problem, doubt, columns } = view;
    const controls = Object.entries(optionControls(view, read)).filter(([, control]) => control);
    /** @param {boolean} wanted */
    const needed = (wanted) =>
      controls.filter(([key]) => Boolean(problem?.fields.includes(key)) === wanted).map(([, control]) => control);
    const unread = columns.filter((column) => column.looks_like_marks).map((column) => column.header || column.letter);
    fill(
      above,
      problem
        ? asking(
            problem,
            needed(true),
            choose,
            columns.length
              ? t(
                  "You can also change the columns' roles and the options below. If a cell is at fault, correct it and replace the file.",
                )
              : t("If this is the wrong file, replace it."),
          )
        : figures(view, showColumn),
      doubt &&
        asking(
          doubt,
          [],
          choose,
          t(
            "If an id or a name is mistyped, correct it and replace the file. You can also choose other columns for them below.",
          ),
        ),
      unread.length > 0 &&
        h("p.notice", t("These look like marks, and are not being read: {columns}.", { columns: unread.join(", ") })),
      !problem && unreadQuestions(columns, setUse),
      view.spare_rubrics.map((spare) =>
        spareRubric(spare, view.questions, (question) =>
          change(() => put("rubric", { spare, question }), { undoable: false }),
        ),
      ),
    );
    const { scrollLeft } = table;
    Object.assign(fill(table, columnTable(view, setUse)), { scrollLeft, hidden: !columns.length });
    fill(students, !problem && studentList(view)).hidden = Boolean(problem);
    fill(options, h(".fields", needed(false)), view.description && h("p", h("small", said(view.description))));
    back.disabled = !earlier.length;
    next.disabled = Boolean(problem || doubt);
  }

  const otherFile = chooseFile(".csv,.tsv,.txt,.xlsx,.xlsm,.yaml,.yml", (file) => takeFiles(context, [file]));
  root.ondrop = ({ dataTransfer }) =>
    dataTransfer?.files.length && !root.querySelector("dialog") && takeFiles(context, [...dataTransfer.files]);
  root.oninput = ({ target }) => (typingIn = /** @type {HTMLElement} */ (target));
  root.onchange = () => (typingIn = null);
  root.addEventListener("focusout", () => setTimeout(drawWhenQuiet));
  // The browser's Back button leaves the focus in a field, which has then not sent its change.
  onLeaving(() => {
    typingIn?.blur();
    return pending;
  });
  fill(
    root,
    h(
      ".wide",
      h(
        ".title",
        h("h1.grow", t("Is this how your sheet should be read?")),
        h("button", { onclick: () => otherFile.click() }, t("Add right answers or a roster")),
        h("button", { onclick: replaceFile }, t("Replace the file")),
        otherFile,
      ),
      exam.roster && h("p.notice.good", t("Roster: {file}", { file: exam.roster })),
      view.warnings.map((warning) => h("p.notice.bad", said(warning))),
      h("p.soft", t("If a column is taken for the wrong thing, change it. Unused columns come back in the export.")),
      above,
      table,
      students,
      h(".card", h("h2", t("How the file is read")), options),
      h(
        ".actions.end.sticky",
        back,
        h("button.first", { onclick: () => choose({}) }, t("Guess everything again")),
        next,
      ),
    ),
  );
  draw();
}
