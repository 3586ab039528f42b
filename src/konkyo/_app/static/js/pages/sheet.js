// How the sheet was read, and correcting it.

import { api } from "../api.js";
import { fill, h, select, toast } from "../dom.js";
import { said, t } from "../language.js";
import { columnTable } from "../sheet/columns.js";
import { optionControls } from "../sheet/options.js";
import { dropZone, sheetQuery } from "../sheet/source.js";
import { studentList } from "../sheet/students.js";

/** A question or a fault, with the answers and the controls that can settle it. */
function asking({ question, choices, further, more }, controls, choose, hint) {
  return h(".notice.asking", { role: "alert", class: choices.length ? "" : "bad" },
    h("p", h("b", said(question))),
    further.length > 0 && [h("p", t("sheet.further")), h("ul", further.map((own) => h("li", said(own))), more > 0 && h("li", t("sheet.more", { n: more })))],
    choices.length > 0 && h(".actions", choices.map(({ label, reading }) => h("button", { onclick: () => choose(reading) }, said(label)))),
    controls.length > 0 && h(".fields", controls),
    h("small", hint));
}

/** A form's answers lie far to the right, past the time, the address and the name. */
function figures({ questions, student_count, columns }, showColumn) {
  const badge = ({ name }) => {
    const index = columns.findIndex(({ role, question }) => role === "text" && question === name);
    return index < 0 ? h("span.badge", { title: name }, name) : h("button.badge", { title: name, onclick: () => showColumn(index) }, name);
  };
  const sum = (key) => questions.reduce((total, own) => total + own[key], 0);
  const counts = { students: student_count, questions: questions.length, answers: sum("answers"), marked: sum("marked") };
  return [
    h(".figures", Object.entries(counts).map(([key, n]) => h(".figure", t(`sheet.${key}`), h("b", n.toLocaleString("en"))))),
    (questions.length > 1 || columns.length > 6) && h("p.question-names", questions.map(badge)),
  ];
}

function unreadQuestions(columns, setUse) {
  const offers = columns.map(({ header, looks_like_answers }, index) => looks_like_answers &&
    h("button", { title: header, onclick: () => setUse({ index, header, role: "text" }) }, header)).filter(Boolean);
  return offers.length > 0 && h(".notice.asking", h("p", t("sheet.unreadQuestions")), h(".actions", offers));
}

function spareRubric(name, questions, use) {
  const free = questions.filter(({ has_rubric }) => !has_rubric).map((own) => [own.name, own.name]);
  return h(".notice.pair", t("sheet.spare", { name }),
    free.length > 0 && select([["", t("sheet.useSpare")], ...free], "", use, { "aria-label": t("sheet.useSpare") }));
}

/** Draws again, and leaves the control in use where it was on the screen, with the focus. */
function inPlace(root, draw) {
  const before = document.activeElement;
  const { top } = before.getBoundingClientRect();
  draw();
  const after = [...root.querySelectorAll("[data-key]")].find(({ dataset }) => dataset.key === before.dataset.key);
  if (!after) return;
  after.focus({ preventScroll: true });
  scrollBy(0, after.getBoundingClientRect().top - top);
}

export async function sheetPage({ root, exam, signal, onLeaving }) {
  const path = `/exams/${exam.id}/sheet-form`;
  let [view, pending, waiting, typingIn] = [await api("GET", path), Promise.resolve(), 0, null];
  const earlier = [];

  /** Changes go one after another, each from the reading that the last one left. */
  function change(send, { undoable = true } = {}) {
    waiting++;
    root.ariaBusy = "true";
    return (pending = pending.then(async () => {
      try {
        const { reading } = view;
        view = await send();
        if (undoable) earlier.push(reading);
      } catch (error) {
        toast(error.message);
      }
      waiting--;
      drawWhenQuiet();
    }));
  }
  /** Drawing would take away what is being typed. */
  function drawWhenQuiet() {
    if (waiting || root.ariaBusy !== "true" || document.activeElement === typingIn) return;
    root.ariaBusy = "false";
    inPlace(root, draw);
  }
  const put = (part, body) => api("PUT", `${path}/${part}`, body);
  const read = (options) => change(() => put("reading", { reading: { ...view.reading, ...options }, fresh_roles: true }));
  const choose = (reading) => change(() => put("reading", { reading }));
  const setUse = (use) => change(() => put("column", use));
  const undo = () => change(() => put("reading", { reading: earlier.pop() ?? view.reading }), { undoable: false });

  function replaceFile() {
    const closed = new AbortController();
    async function onfiles([file]) {
      await change(async () => {
        const replaced = await put(`file?${sheetQuery(file)}`, file);
        earlier.length = 0;
        return replaced;
      }, { undoable: false });
      dialog.close();
    }
    const dialog = h("dialog", h("h2", t("sheet.replace")), h("p.soft", t("sheet.replaceHint")),
      dropZone({ onfiles, signal: closed.signal }), h(".actions", h("button", { onclick: () => dialog.close() }, t("cancel"))));
    dialog.onclose = () => {
      closed.abort();
      dialog.remove();
    };
    root.append(dialog);
    signal.addEventListener("abort", dialog.onclose);
    dialog.showModal();
  }

  // These parts outlive a drawing, so that the table stays scrolled and a click that began on a button still lands.
  const [above, table, students, options] = [h(".stack"), h(".card.scroll"), h(".card.stack"), h(".stack")];
  const back = h("button", { onclick: undo }, t("sheet.undo"));
  const next = h("button.primary", { onclick: () => (location.hash = `#/exams/${exam.id}/rubric`) }, t("sheet.next"));
  const showColumn = (index) => table.querySelectorAll("th")[index].scrollIntoView({ block: "nearest", inline: "center" });

  function draw() {
    const { problem, doubt, columns } = view;
    const controls = Object.entries(optionControls(view, read)).filter(([, control]) => control);
    const needed = (wanted) => controls.filter(([key]) => Boolean(problem?.fields.includes(key)) === wanted).map(([, control]) => control);
    const unread = columns.filter((own) => own.looks_like_marks).map((own) => own.header || own.letter);
    fill(above,
      problem ? asking(problem, needed(true), choose, t(columns.length ? "sheet.mend" : "sheet.mendFile")) : figures(view, showColumn),
      doubt && asking(doubt, [], choose, t("sheet.mendStudents")),
      unread.length > 0 && h("p.notice", t("sheet.unread", { columns: unread.join(", ") })),
      !problem && unreadQuestions(columns, setUse),
      view.spare_rubrics.map((spare) =>
        spareRubric(spare, view.questions, (question) => change(() => put("rubric", { spare, question }), { undoable: false }))));
    const { scrollLeft } = table;
    Object.assign(fill(table, columnTable(view, setUse)), { scrollLeft, hidden: !columns.length });
    fill(students, !problem && studentList(view)).hidden = Boolean(problem);
    fill(options, h(".fields", needed(false)), view.description && h("p", h("small", said(view.description))));
    back.disabled = !earlier.length;
    next.disabled = Boolean(problem || doubt);
  }

  root.oninput = ({ target }) => (typingIn = target);
  root.onchange = () => (typingIn = null);
  root.addEventListener("focusout", () => setTimeout(drawWhenQuiet));
  // The browser's Back button leaves the focus in a field, which has then not sent its change.
  onLeaving(() => {
    typingIn?.blur();
    return pending;
  });
  fill(root, h(".wide",
    h(".title", h("h1.grow", t("sheet.title")), h("button", { onclick: replaceFile }, t("sheet.replace"))),
    h("p.soft", t("sheet.lead")),
    above, table, students,
    h(".card", h("h2", t("read.more")), options),
    h(".actions.end.sticky", back, h("button.first", { onclick: () => choose({}) }, t("read.reset")), next)));
  draw();
}
