// The boxes, drawn on the blank: correcting them with the mouse or the keyboard, and naming them after the questions.

import { api } from "../api.js";
import { agrees, ask, fill, guardUnsaved, h, once, select, toast } from "../dom.js";
import { said, t } from "../language.js";
import { keyOf } from "../marking/keys.js";
import { picture } from "../picture.js";
import { sendSigned } from "../students/changes.js";
import { dragged, drawn, inserted, joined, namedInOrder, SMALLEST, split } from "./geometry.js";

/** @import {Box, PaperView, Step} from "./scans.js" */

const NUDGE = 0.002;
const LEAST_DRAG = 4;
const PAUSE = 400;
const EDGES = ["n", "s", "e", "w", "nw", "ne", "sw", "se"];
/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @type {Wording} */
const roleNames = () => ({ answer: t("Answer §box"), name: t("Name §box"), number: t("Number §box") });

/** @param {Exam} exam @param {string} name */
function rightAnswer(exam, name) {
  const { criteria = {}, model_answers: models = [] } = exam.rubric.questions[name] ?? {};
  const keys = Object.values(criteria).flatMap(({ right_answer: key }) => (key ? [said(key)] : []));
  return keys.join(" / ") || models[0] || "";
}

/** @param {HTMLElement} element @param {Box} box */
function lay(element, box) {
  for (const size of /** @type {const} */ (["left", "top", "width", "height"]))
    element.style[size] = `${100 * box[size]}%`;
}

/**
 * Say what new boxes affect. Resolves to what becomes of a person's marks, or to "" to leave the boxes as they were.
 * @param {{questions: string[], answers: number, marked: number}} change
 */
function askAboutMarks({ questions, answers, marked }) {
  const affected = t("{answers} {answers:answer|answers} to {names} will be cut out and read again.", {
    answers,
    names: questions.join(", "),
  });
  const choice = t(
    "A person has marked {marked} of them. Keep those marks, with the crops that they were given on, only if those crops showed the right answers whole.",
    { marked },
  );
  const buttons = [["reopen", marked ? t("Mark them again") : t("Read them again"), "primary"]];
  return ask(
    t("Read these boxes again?"),
    [h("p", affected), h("p", marked ? choice : t("No mark that a person gave is affected."))],
    [["", t("Cancel")], ...(marked ? [["keep", t("Keep those marks")]] : []), ...buttons],
  );
}

/** @param {Step} step */
export function boxesStep({ root, exam, view, path, signal, onLeaving }) {
  // An exam that has never had a rubric has an empty one.
  exam.rubric.questions ??= {};
  const questions = Object.keys(exam.rubric.questions);
  const needed = questions.filter((name) => !exam.rubric.questions[name].marks_only);
  /** @type {[Box[][], Box[][]]} */
  const [past, future] = [[], []];
  /** @type {number[]} */
  let chosen = [];
  /** @type {HTMLElement[]} */
  let elements = [];
  /** @type {Promise<unknown>} */
  let saving = Promise.resolve();
  let [saved, version, timer, lastEdit] = [JSON.stringify(view.boxes), view.version, 0, ""];
  /** @param {Box[]} all */
  const answersIn = (all) => all.filter(({ role }) => role === "answer");
  /** @param {Box} box */
  const isNamed = ({ role, question }) =>
    role !== "answer" || (questions.length ? questions.includes(question) : question !== "");
  /** @param {Box[]} all */
  const usualNames = (all) => {
    const answers = answersIn(all);
    if (!questions.length) return answers.map((_, index) => String(index + 1));
    return answers.length === questions.length ? questions : needed;
  };

  /** Name boxes that nobody has named, once they are as many as the questions. @param {Box[]} all */
  function withNames(all) {
    const answers = answersIn(all);
    const isFree = questions.length ? !answers.some(isNamed) : answers.every(({ question }) => /^\d*$/.test(question));
    return isFree && usualNames(all).length === answers.length ? namedInOrder(all, usualNames(all)) : all;
  }
  let boxes = questions.length ? withNames(view.boxes) : view.boxes;
  const isUnsaved = () => JSON.stringify(boxes) !== saved;

  function saveDraft() {
    clearTimeout(timer);
    const save = async () => {
      if (view.is_ready || !isUnsaved()) return;
      const sent = boxes;
      version = /** @type {PaperView} */ (await api("PUT", `${path}/draft`, { boxes: sent, version })).version;
      saved = JSON.stringify(sent);
    };
    saving = saving.then(save, save);
    return saving;
  }

  /** @param {Box[]} next @param {Box[]} toChoose @param {string} kind Edits of one kind in a row are undone together. */
  function change(next, toChoose = [], kind = "") {
    if (!kind || kind !== lastEdit) past.push(boxes);
    [future.length, lastEdit, chosen] = [0, kind, toChoose.map((box) => next.indexOf(box))];
    put(next.length === boxes.length ? next : withNames(next));
  }

  /** @param {Box[]} next */
  function put(next) {
    boxes = next;
    clearTimeout(timer);
    timer = setTimeout(saveDraft, PAUSE);
    draw();
    elements[chosen[0]]?.focus();
  }

  /** @param {Box[][]} from @param {Box[][]} to */
  function travel(from, to) {
    const next = from.pop();
    if (!next) return;
    to.push(boxes);
    [chosen, lastEdit] = [next.length === boxes.length ? chosen : [], ""];
    put(next);
  }

  /** @param {(box: Box) => Box | Box[]} edit @param {string} kind */
  function editChosen(edit, kind = "") {
    const edited = boxes.map((box, index) => [chosen.includes(index) ? edit(box) : box].flat());
    if (chosen.length)
      change(
        edited.flat(),
        chosen.flatMap((index) => edited[index].slice(0, 1)),
        kind,
      );
  }

  /** The box that had this name takes the chosen one's. @param {string} question */
  function giveName(question) {
    const own = boxes[chosen[0]];
    const next = boxes.map((box) => {
      if (box === own) return { ...box, question, role: /** @type {const} */ ("answer") };
      return question && box.question === question ? { ...box, question: own.question } : box;
    });
    change(next, [next[chosen[0]]]);
  }

  function nameInOrder() {
    const [names, from] = [usualNames(boxes), boxes[chosen[0]]?.question];
    const isFromHere = names.includes(from);
    const next = namedInOrder(boxes, names.slice(isFromHere ? names.indexOf(from) : 0), isFromHere ? chosen[0] : 0);
    change(
      next,
      chosen.map((index) => next[index]),
    );
  }

  /** With only one chosen, it joins the next. */
  function join() {
    const indices = chosen.length > 1 ? chosen.toSorted((a, b) => a - b) : [chosen[0], chosen[0] + 1];
    const parts = indices.map((index) => boxes[index]).filter((box) => box && box.page === boxes[indices[0]]?.page);
    if (parts.length < 2) return toast(t("Choose the boxes of one page to join, with Shift and a click."));
    const whole = joined(parts);
    change(
      boxes.flatMap((box) => (box === parts[0] ? [whole] : parts.includes(box) ? [] : [box])),
      [whole],
    );
  }

  function addBox() {
    const near = boxes[chosen[0]];
    const below = near && { ...dragged(near, "", 0, near.height), question: "" };
    const box = below ?? drawn(1, [0.4, 0.2], [0.6, 0.25]);
    change(inserted(boxes, box), [box]);
  }

  /** @param {string} role */
  const setRole = (role) =>
    editChosen((box) => (box.role === role ? box : { ...box, question: "", role: /** @type {Box["role"]} */ (role) }));

  /** @type {[key: string, label: string, act: () => unknown, isPossible: () => unknown][]} */
  const commands = [
    ["a", t("Add §box"), addBox, () => true],
    ["Delete", t("Delete §paper"), () => editChosen(() => []), () => chosen.length],
    ["s", t("Split left and right"), () => editChosen((box) => split(box, true, boxes)), () => chosen.length],
    ["h", t("Split top and bottom"), () => editChosen((box) => split(box, false, boxes)), () => chosen.length],
    ["j", t("Join §box"), join, () => chosen.length],
    ["o", t("Name in order"), nameInOrder, () => true],
    ["z", t("Undo §box"), () => travel(past, future), () => past.length],
    ["y", t("Redo §box"), () => travel(future, past), () => future.length],
  ];

  /** @param {number[]} indices */
  function choose(indices) {
    [chosen, lastEdit] = [indices, ""];
    for (const [index, element] of elements.entries()) element.classList.toggle("chosen", chosen.includes(index));
    drawPanel();
  }

  /** Move or resize the box under the pointer, or draw a new one. @param {PointerEvent} start @param {number} page */
  function drag(start, page) {
    if (start.button) return;
    start.preventDefault();
    const [sheet, target] = [sheets[page - 1], /** @type {HTMLElement} */ (start.target)];
    const index = elements.findIndex((element) => element.contains(target));
    if (start.shiftKey && index >= 0)
      return choose(chosen.includes(index) ? chosen.filter((other) => other !== index) : [...chosen, index]);
    if (!chosen.includes(index) || target.dataset.edges) choose(index < 0 ? [] : [index]);
    (elements[index] ?? sheet).focus({ preventScroll: true });
    /** @param {PointerEvent} event */
    const placeOf = ({ clientX, clientY }) => {
      const { left, top, width, height } = sheet.getBoundingClientRect();
      return [(clientX - left) / width, (clientY - top) / height];
    };
    const [from, outline, dragging] = [placeOf(start), h(".box.chosen"), new AbortController()];
    /** @type {((box: Box) => Box) | null} */
    let edit = null;
    /** @param {PointerEvent} event */
    function onMove(event) {
      if (!edit && Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) < LEAST_DRAG) return;
      const to = placeOf(event);
      edit = (box) =>
        box ? dragged(box, target.dataset.edges ?? "", to[0] - from[0], to[1] - from[1]) : drawn(page, from, to);
      if (index < 0) lay(sheet.appendChild(outline), edit(boxes[index]));
      for (const one of chosen) lay(elements[one], edit(boxes[one]));
    }
    function onEnd() {
      dragging.abort();
      outline.remove();
      if (!edit) return choose(index < 0 ? [] : [index]);
      const box = edit(boxes[index]);
      if (index >= 0) editChosen(edit);
      else if (Math.min(box.width, box.height) >= SMALLEST) change(inserted(boxes, box), [box]);
    }
    addEventListener("pointermove", onMove, dragging);
    addEventListener("pointerup", onEnd, dragging);
    addEventListener("pointercancel", () => [dragging.abort(), outline.remove(), draw()], dragging);
  }

  /** @param {Box} box @param {number} index */
  function boxElement(box, index) {
    const label = box.role !== "answer" ? roleNames()[box.role] : box.question || "?";
    const element = h(
      ".box",
      {
        class: box.role !== "answer" ? "heading" : isNamed(box) ? "" : "unnamed",
        tabIndex: 0,
        role: "button",
        "aria-label": label,
        onfocus: () => chosen.includes(index) || choose([index]),
      },
      h("span.tag", h("b", label), " ", rightAnswer(exam, box.question)),
      EDGES.map((edges) => h("i", { "data-edges": edges })),
    );
    lay(element, box);
    return element;
  }

  const boxless = () => needed.filter((name) => !boxes.some(({ question }) => question === name));

  /** A question's row shows its box, or if it has none gives its name to the chosen one. @param {string} name */
  function questionRow(name) {
    const index = boxes.findIndex(({ question }) => question === name);
    const onclick = () => {
      if (index >= 0) elements[index].focus();
      else if (chosen.length === 1) giveName(name);
      else toast(t("Draw or choose its box first."));
    };
    return h(
      "button.question",
      { onclick, tabIndex: -1, "aria-pressed": chosen.includes(index) },
      h("b", name),
      h("span.grow", rightAnswer(exam, name)),
      index < 0 && h("span.badge", { class: needed.includes(name) ? "lacking" : "" }, t("No box")),
    );
  }

  /** @param {Box} box */
  function nameControl({ question }) {
    const properties = { "aria-label": t("Question"), name: "question" };
    if (!questions.length)
      return h("input", {
        ...properties,
        value: question,
        maxLength: 100,
        onchange: ({ target }) => giveName(target.value.trim()),
      });
    const options = questions.map((name) => [name, `${name}  ${rightAnswer(exam, name).slice(0, 20)}`]);
    const menu = select([["", "?"], ...options], questions.includes(question) ? question : "", () => {}, properties);
    // The arrow keys pass over other names on their way, and each would be swapped.
    let isKeyed = false;
    menu.onchange = () => isKeyed || giveName(menu.value);
    menu.onpointerdown = () => {
      isKeyed = false;
    };
    menu.onkeydown = (event) => {
      isKeyed = true;
      if (event.key === "Escape") elements[chosen[0]].focus();
      if (event.key !== "Enter" && event.key !== "Tab") return;
      event.preventDefault();
      event.stopPropagation();
      giveName(menu.value);
    };
    return menu;
  }

  function drawPanel() {
    const [box, lacking, unnamed] = [boxes[chosen[0]], boxless(), boxes.filter((one) => !isNamed(one)).length];
    fill(
      tools,
      commands.map(([key, label, act, isPossible]) =>
        h(
          "button",
          { onclick: act, disabled: !isPossible() },
          label,
          h("kbd", key === "Delete" ? "Del" : key.toUpperCase()),
        ),
      ),
    );
    fill(
      own,
      box
        ? [
            select(Object.entries(roleNames()), box.role, setRole, { "aria-label": t("What the box is for") }),
            box.role === "answer" && chosen.length === 1 && nameControl(box),
          ]
        : h("small", t("Click a box to change it, or drag on the sheet to draw one.")),
    );
    const counts = { boxes: answersIn(boxes).length, questions: needed.length };
    fill(
      summary,
      questions.length
        ? h(
            "p.notice",
            { class: lacking.length || unnamed ? "" : "good" },
            t("{boxes} answer {boxes:box|boxes} for {questions} {questions:question|questions}.", counts),
            unnamed > 0 && ` ${t("{n} {n:has|have} no question.", { n: unnamed })}`,
          )
        : h(
            "p.notice",
            t("There is no table of right answers. Add it now, or each box becomes a question that you mark by eye."),
          ),
      !boxes.some(({ role }) => role !== "answer") &&
        h("p.notice", t("No box is for the name or the number, so no paper's student can be read.")),
    );
    fill(list, questions.map(questionRow));
  }

  function draw() {
    const outdated = elements;
    elements = boxes.map(boxElement);
    for (const element of outdated) element.remove();
    for (const [index, element] of elements.entries()) sheets[boxes[index].page - 1].append(element);
    const kind = lastEdit;
    choose(chosen);
    lastEdit = kind;
  }

  async function accept() {
    await saveDraft();
    const [kept, lacking] = [boxes.filter(isNamed), boxless()];
    const warnings = [
      kept.length < boxes.length &&
        t("{n} {n:box has|boxes have} no question, and will be deleted.", { n: boxes.length - kept.length }),
      lacking.length > 0 && t("{names} will have no box, and so no answers to mark.", { names: lacking.join(", ") }),
    ].flatMap((warning) => (warning ? [h("p", warning)] : []));
    if (warnings.length && !(await agrees(t("Go on with these boxes?"), warnings, t("Go on §paper")))) return;
    /** @type {Parameters<typeof askAboutMarks>[0]} */
    const affected = await api("POST", `${path}/boxes/preview`, { boxes: kept });
    const marks = affected.answers ? await askAboutMarks(affected) : null;
    if (marks === "") return;
    const body = { boxes: kept, version, marks: affected.marked ? marks : null };
    if (!(await sendSigned((signature) => api("PUT", `${path}/boxes`, { ...body, ...signature })))) return;
    saved = JSON.stringify(boxes);
    location.hash = `#/exams/${exam.id}/pile`;
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const key = document.querySelector("dialog[open]") ? null : keyOf(event);
    const [arrow, role] = [ARROWS[key?.replace("Shift+", "") ?? ""], Object.keys(roleNames())[Number(key) - 1]];
    const command = commands.find(([own]) => own === (key === "Backspace" ? "Delete" : key));
    if (arrow && chosen.length)
      editChosen((box) => dragged(box, event.shiftKey ? "se" : "", NUDGE * arrow[0], NUDGE * arrow[1]), "nudge");
    else if (command?.[3]()) command[2]();
    else if (role) setRole(role);
    else if (key === "Escape") choose([]);
    else if (key === "q" || (key === "Enter" && chosen.length))
      own.querySelector(/** @type {"input"} */ ("[name=question]"))?.focus();
    else if (key === "Enter" && !event.repeat) onward.click();
    else return;
    event.preventDefault();
  }

  const sheets = Array.from({ length: view.blank_pages }, (_, index) =>
    h(
      ".blank",
      { tabIndex: -1, onpointerdown: (event) => drag(event, index + 1) },
      picture(`${path}/blank/${index + 1}`, { alt: t("Page {page} of the blank", { page: index + 1 }) }),
    ),
  );
  const [tools, own, summary, list] = [
    h(".actions.small.tools"),
    h(".pair.own"),
    h(".stack", { role: "status" }),
    h(".questions-list"),
  ];
  const onward = h(
    "button.primary",
    { onclick: once(accept) },
    view.is_ready ? t("Save the boxes") : t("Accept the boxes and read the scans"),
  );
  const keys = t("Tab: next box. Arrows: move; with Shift, resize. Q: its question. 1, 2, 3: answer, name, number.");
  addEventListener("keydown", onKey, { signal });
  guardUnsaved({ onLeaving, signal }, isUnsaved, t("The boxes have not been saved"));
  if (!view.is_ready)
    onLeaving(() =>
      saveDraft().catch((error) =>
        agrees(t("The boxes have not been saved"), h("p", error.message), t("Leave without saving")),
      ),
    );
  fill(
    root,
    h(".box-editor", h(".stack", tools, sheets), h("aside.stack", onward, summary, own, list, h("small", keys))),
  );
  draw();
}
