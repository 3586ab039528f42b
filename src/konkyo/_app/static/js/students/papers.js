// Adding answers after marking has started: a file, after a preview, or one paper that is typed in.

import { api, asRefusal } from "../api.js";
import { field, fill, findAll, h, once, select, showModal, toast } from "../dom.js";
import { said, t } from "../language.js";
import { isScan, sendScans } from "../paper/scans.js";
import { dropZone } from "../sheet/upload.js";
import { fullName, sendSigned } from "./changes.js";

/** @type {Wording} */
const outcomeNames = () => ({
  matched: t("Will be added"),
  new: t("A new student"),
  absent: t("Absent, as before"),
  same: t("Already here, with the same answers"),
  conflict: t("Already has other answers"),
  unknown: t("Not on the list"),
});

/**
 * What a person may decide for one of the file's students. The first is what happens unless they choose.
 * @param {Arrival} arrival
 * @param {RosterStudent[]} students
 */
function optionsFor({ outcome }, students) {
  const [add, skip, fresh] = [
    ["add", t("Add §paper")],
    ["skip", t("Leave out")],
    ["new", t("Add as a new student")],
  ];
  const others = students
    .filter(({ has_paper }) => !has_paper)
    .map((student) => [String(student.number), t("It is {name}'s", { name: fullName(student) })]);
  if (outcome === "matched") return [add, skip];
  if (outcome === "new") return [fresh, skip, ...others];
  if (outcome === "unknown") return [skip, fresh, ...others];
  if (outcome === "conflict") return [skip, ["replace", t("Replace the earlier answers")], fresh, ...others];
  return [skip];
}

/**
 * @param {Addition} preview
 * @param {RosterStudent[]} students
 * @param {Record<number, string>} choices Filled in as the person chooses.
 * @param {() => void} onchange
 */
function arrivalTable({ arrivals }, students, choices, onchange) {
  const order = ["unknown", "conflict", "new", "matched", "absent", "same"];
  const rows = arrivals.map((arrival, index) => {
    const options = optionsFor(arrival, students);
    choices[index] = options[0][0];
    const match = students.find(({ number }) => number === arrival.student);
    const needsLook = order.indexOf(arrival.outcome) < 2;
    /** @param {string} value */
    const choose = (value) => {
      choices[index] = value;
      onchange();
    };
    const row = h(
      "tr",
      h("td", arrival.label),
      h(
        "td",
        h("span.badge", { class: needsLook ? "review" : "" }, outcomeNames()[arrival.outcome]),
        match && fullName(match) !== arrival.label && h("small", ` → ${fullName(match)}`),
        arrival.is_absent && arrival.outcome !== "absent" && h("small", ` ${t("Absent")}`),
      ),
      h(
        "td",
        options.length > 1 &&
          select(options, options[0][0], choose, { "aria-label": arrival.label, "data-outcome": arrival.outcome }),
      ),
    );
    return { row, rank: order.indexOf(arrival.outcome) };
  });
  const body = rows.sort((one, other) => one.rank - other.rank).map(({ row }) => row);
  const table = h(".effects", { tabIndex: 0 }, h("table", h("tbody", body)));
  const unknown = /** @type {HTMLSelectElement[]} */ (findAll(table, "[data-outcome=unknown]"));
  function addAll() {
    for (const control of unknown.filter(({ value }) => value === "skip")) {
      control.value = "new";
      control.dispatchEvent(new Event("change"));
    }
  }
  const label = t("Add all {n} who are not on the list as new students", { n: unknown.length });
  return [table, unknown.length > 1 && h("p", h("button", { onclick: addAll }, label))];
}

/**
 * Ask for a file of answers, unless one is given, show what it would add, and add that. Resolves once the dialog closes.
 * @param {Exam} exam
 * @param {RosterStudent[]} students
 * @param {File} [given]
 */
export async function addFile(exam, students, given) {
  const [path, closed, body] = [`/exams/${exam.id}/sources`, new AbortController(), h(".stack")];
  const cancel = h("button", { onclick: () => dialog.close() }, t("Cancel"));
  const actions = h(".actions", cancel);

  /** @param {File} file @param {ReadOptions} [reading] @returns {Promise<unknown>} */
  async function show(file, reading) {
    const query = { file: file.name, ...(reading && { reading: JSON.stringify(reading) }) };
    /** @type {Addition} */
    let preview;
    try {
      preview = await api("POST", `${path}/preview?${new URLSearchParams(query)}`, file);
    } catch (error) {
      fill(actions, cancel);
      return fill(body, h("p.notice.bad", { role: "alert" }, asRefusal(error).message), zone);
    }
    if (preview.doubt) {
      const offers = preview.doubt.choices.map(({ label, reading }) =>
        h("button", { onclick: () => show(file, reading) }, said(label)),
      );
      return fill(body, h(".notice.asking", h("p", said(preview.doubt.question)), h(".actions", offers)));
    }
    /** @type {Record<number, string>} */
    const choices = {};
    async function add() {
      const sent = await sendSigned((signature) => {
        const decided = new URLSearchParams({ ...query, ...signature, choices: Object.values(choices).join(",") });
        return api("POST", `${path}?${decided}`, file);
      }).catch((error) => void fill(fault, h("p.notice.bad", asRefusal(error).message)));
      if (!sent) return;
      dialog.close();
      toast(t("Added. History can undo it."), "good");
    }
    const [button, fault] = [h("button.primary", { onclick: once(add) }), h("div", { role: "alert" })];
    function count() {
      const n = Object.values(choices).filter((choice) => choice !== "skip").length;
      fill(button, t("Add {n} {n:student|students}", { n })).disabled = !n;
    }
    const counts = { students: preview.arrivals.length, questions: preview.questions.length };
    fill(
      body,
      h("p", h("b", file.name), " ", t("Students: {students}. Questions: {questions}.", counts)),
      preview.notes.map((note) => h("p.notice", said(note))),
      arrivalTable(preview, students, choices, count),
      fault,
    );
    fill(actions, cancel, button);
    count();
  }

  /** A late paper's scans join the pile. @param {File[]} files */
  async function take(files) {
    if (!(exam.paper && files.every(isScan))) return files.length > 1 ? toast(t("Give one file.")) : show(files[0]);
    /** @type {string[]} */
    const refusals = [];
    await sendScans(exam, files, refusals);
    if (refusals.length) return fill(body, h("p.notice.bad", { role: "alert" }, refusals.join(" ")), zone);
    location.hash = `#/exams/${exam.id}/pile`;
  }

  const zone = dropZone({ onfiles: take, signal: closed.signal, several: Boolean(exam.paper) });
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog.roomy",
    h("h2", t("Add a late paper or another class")),
    h("p.soft", t("Keys and your earlier decisions mark what they cover. No other mark changes.")),
    fill(body, !given && zone),
    actions,
  );
  const shown = showModal(dialog);
  if (given) await take([given]);
  await shown;
  closed.abort();
}

/**
 * Type in one student's paper. With no `student`, it asks who the new one is. Resolves once the dialog closes.
 * @param {Exam} exam
 * @param {RosterStudent} [student]
 */
export async function typePaper(exam, student) {
  const asked = exam.questions
    .map(({ name }) => name)
    .filter((name) => !exam.rubric.questions[name].marks_only)
    .filter((name) => !student?.has_paper || student.missing.includes(name));
  const boxes = asked.map((name) => h("textarea", { rows: 1, name }));
  const [group, seat, name] = ["class_name", "seat", "name"].map((key) => h("input", { name: key, maxLength: 100 }));
  const fault = h("div", { role: "alert" });
  async function save() {
    const answers = Object.fromEntries(asked.map((question, index) => [question, boxes[index].value]));
    const who = student
      ? { student: student.number }
      : { new: { class_name: group.value, seat: seat.value, name: name.value } };
    const sent = await sendSigned((signature) =>
      api("POST", `/exams/${exam.id}/papers`, { ...signature, ...who, answers }),
    ).catch((error) => void fill(fault, h("p.notice.bad", asRefusal(error).message)));
    if (!sent) return;
    dialog.close();
    toast(t("Added. History can undo it."), "good");
  }
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog.roomy",
    // Esc also ends a conversion, and must not throw a typed paper away.
    { oncancel: (event) => boxes.some(({ value }) => value) && event.preventDefault() },
    h("h2", student ? t("Type in {name}'s paper", { name: fullName(student) }) : t("Type in a new student's paper")),
    !student && h(".fields", field(t("Class"), group), field(t("No."), seat), field(t("Name §student"), name)),
    asked.length > 0 &&
      h("p.soft", t("Type each answer just as it was written, with its mistakes. Leave a blank answer empty.")),
    h(
      ".paper",
      asked.map((question, index) => field(question, boxes[index])),
    ),
    fault,
    h(
      ".actions",
      h("button", { onclick: () => dialog.close() }, t("Cancel")),
      h("button.primary", { onclick: once(save) }, t("Add §paper")),
    ),
  );
  await showModal(dialog);
}
