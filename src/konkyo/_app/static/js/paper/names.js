// Confirming whose each paper is, crop beside name, a screen at a time. A doubtful name is never filled in.

import { api } from "../api.js";
import { agrees, fill, guardUnsaved, h, hideToast, toast } from "../dom.js";
import { said, t } from "../language.js";
import { isConverting, keyOf } from "../marking/keys.js";
import { picture } from "../picture.js";
import { fullName } from "../students/changes.js";
import { joined } from "./geometry.js";
import { enlarge } from "./pile.js";
import { decide } from "./scans.js";

/** @import {Paper, PaperView, Step, Word} from "./scans.js" */

const ON_A_SCREEN = 8;
const MOST_OFFERED = 4;
const MARGIN = 0.015;
/** The bar of buttons covers the foot of the window. */
const IN_VIEW = { threshold: 0.9, rootMargin: "0px 0px -60px 0px" };

/** What a row shows of a paper. @param {Paper} paper */
const gist = ({ pages, student, name }) => JSON.stringify([pages, student, name]);

/** @param {string} text */
const bare = (text) =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/(\d)[\sー−.年組]+(?=\d)/g, "$1-")
    .replace(/\s|番$/g, "")
    .replace(/(?<!\d)0+(?=\d)/g, "");

/**
 * The students whom somebody may mean by a number or a name. A number must be whole: 1 is not the start of 12.
 * @param {RosterStudent[]} students @param {string} typed
 */
function studentsMeant(students, typed) {
  const text = bare(typed);
  if (!text) return [];
  const exact = students.filter(
    (one) =>
      [fullName(one), one.id, one.seat, one.name].some((known) => bare(known) === text) ||
      (text.includes("-") && bare(`-${one.class_name}-${one.seat}`).endsWith(`-${text}`)),
  );
  return exact.length || /\d/.test(text) ? exact : students.filter(({ name }) => bare(name).includes(text));
}

/** @param {Step} step */
export async function namesStep({ root, exam, view, path, signal, show, onChange, onLeaving }) {
  /** @type {{students: RosterStudent[]}} */
  const roster = await api("GET", `/exams/${exam.id}/students`);
  const students = roster.students.filter(({ listed, id }) => listed || !id.startsWith("paper-"));
  /** @param {number} number */
  const studentOf = (number) => students.find((one) => one.number === number);
  const papers = () => view.papers.filter((paper) => !paper.is_loose);
  /** @param {number} from */
  const nextDue = (from) => papers().findIndex((paper, index) => index >= from && !paper.checked);
  /** @param {number} index */
  const screenOf = (index) => Math.max(0, index - (index % ON_A_SCREEN));
  let [offset, isSending] = [screenOf(Math.max(0, nextDue(0))), false];
  /** @type {ReturnType<typeof nameRow>[]} */
  let rows = [];
  /** @type {WeakSet<Element>} The crops that have been in view, loaded. */
  const seen = new WeakSet();
  const watcher = new IntersectionObserver((entries) => {
    for (const { target, intersectionRatio } of entries) if (intersectionRatio >= IN_VIEW.threshold) seen.add(target);
  }, IN_VIEW);
  signal.addEventListener("abort", () => watcher.disconnect());

  /** The model answer is often on top of the pile. @param {string[]} pages */
  async function takeOut(pages) {
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    const latest = await decide(path, [{ pages, skip: true }]);
    if (latest) drawAgain(latest);
  }

  /** What was typed stays. @param {PaperView} latest */
  function drawAgain(latest) {
    const typed = rows.filter((row) => row.isChanged());
    view = latest;
    show(latest);
    draw(screenOf(Math.min(offset, papers().length - 1)));
    for (const { paper, input, student, name } of typed) {
      const row = rows.find((one) => one.paper.pages[0] === paper.pages[0]);
      if (row) row.input.value = input.value;
      row?.choose(student, input.value, name !== "");
    }
  }

  /** The part of a paper that has its name and number, or else its top. @param {Paper} paper */
  function crop({ pages, sheets }) {
    const headings = view.boxes.filter(({ role }) => role !== "answer");
    const index = Math.max(
      0,
      sheets.findIndex((sheet) => headings.map(({ page }) => page).includes(sheet)),
    );
    const boxes = headings.filter(({ page }) => page === sheets[index]);
    const part = boxes.length ? joined(boxes) : { left: 0, top: 0, width: 1, height: 0.18 };
    const [width, height] = [part.width + 2 * MARGIN, part.height + 2 * MARGIN];
    const image = picture(`${path}/pages/${pages[index]}`, {
      style: {
        width: `${100 / width}%`,
        height: `${100 / height}%`,
        left: `${(-100 * (part.left - MARGIN)) / width}%`,
        top: `${(-100 * (part.top - MARGIN)) / height}%`,
      },
      onload() {
        frame.style.setProperty("--ratio", String((width * image.naturalWidth) / (height * image.naturalHeight)));
        watcher.observe(frame);
      },
    });
    const onclick = () =>
      view.pages.filter(({ key }) => key === pages[index]).map((page) => enlarge(path, page, leaveOut));
    const leaveOut = h("button", { onclick: () => takeOut(pages) }, t("It is no student's paper: leave it out"));
    const frame = h("button.name-crop", { onclick, tabIndex: -1, title: t("See the whole page") }, image);
    return frame;
  }

  /** @param {Paper} paper */
  function nameRow(paper) {
    const first = paper.listed ? studentOf(paper.student) : undefined;
    const start = first ? fullName(first) : paper.name;
    /** @type {HTMLInputElement} */
    const input = h("input", {
      value: start,
      maxLength: 100,
      autocomplete: "off",
      "aria-label": t("Whose is it?"),
      placeholder: students.length ? t("Number or name") : paper.id,
      oninput: () => choose(undefined, input.value),
      onfocus: () => input.select(),
    });
    const [frame, verdict] = [crop(paper), h(".pair.verdict")];
    const element = h("li.name-row", frame, h(".stack.grow", input, verdict));
    /** `student` is who it is, or else `name` is that of somebody whom the roster lacks. */
    const row = {
      paper,
      input,
      element,
      student: first,
      name: first ? "" : paper.name,
      isChanged: () => input.value !== start,
      /** The machine named it, and nobody can have compared that with the writing. */
      isUnseen: () => Boolean(first) && !paper.checked && input.value === start && !seen.has(frame),
      choose,
    };

    /** @param {RosterStudent | undefined} student @param {string} typed */
    function choose(student, typed = "", isUnlisted = !students.length) {
      const meant = student ? [student] : isUnlisted ? [] : studentsMeant(students, typed);
      [row.student, row.name] = [meant.length === 1 ? meant[0] : undefined, isUnlisted ? typed.trim() : ""];
      if (student) input.value = fullName(student);
      const offered = typed ? meant : paper.candidates.flatMap((number) => studentOf(number) ?? []);
      /** @param {string} label @param {() => void} take */
      const offer = (label, take) => h("button", { tabIndex: -1, onclick: () => [take(), input.focus()] }, label);
      const isOpen = students.length > 0 && !row.student && !row.name;
      element.classList.toggle("doubtful", isOpen);
      fill(
        verdict,
        row.student && row.isChanged() && h("b", `→ ${fullName(row.student)}`),
        row.student && !row.isChanged() && h("small", paper.checked ? t("✓ Confirmed") : t("Read surely")),
        row.name && students.length > 0 && h("small", t("Not on the roster §paper")),
        !students.length &&
          !typed &&
          paper.read &&
          !paper.read.includes("〓") &&
          h("small", t("Read as “{read}”", paper)),
        isOpen && [
          h(
            "small",
            typed
              ? meant.length
                ? t("Which of these?")
                : t("Nobody on the roster has that number or name.")
              : paper.doubt && said(paper.doubt),
          ),
          offered.slice(0, MOST_OFFERED).map((one) => offer(`${fullName(one)}?`, () => choose(one))),
          typed && !meant.length && offer(t("Add as a student who is not on it"), () => choose(undefined, typed, true)),
        ],
      );
    }
    choose(first, row.name, !students.length || row.name !== "");
    return row;
  }

  /**
   * What the screen says. A student who has another paper swaps it for this one, if the teacher agrees.
   * @returns {Promise<Word[] | null>}
   */
  async function wordsOfScreen() {
    /** @type {Map<Paper, Word>} */
    const words = new Map();
    for (const { paper, student, name, isChanged } of rows) {
      if (student) words.set(paper, { pages: paper.pages, student: student.number });
      else if (name || isChanged() || !students.length) words.set(paper, { pages: paper.pages, name });
    }
    // The pile may have been sorted again since the screen was drawn.
    const shown = new Map(rows.map(({ paper }) => [paper.pages[0], paper]));
    const all = view.papers.map((paper) => shown.get(paper.pages[0]) ?? paper);
    /** @param {Paper} paper */
    const ownerOf = (paper) => (words.has(paper) ? words.get(paper)?.student : paper.listed && paper.student);
    for (const { paper, student, input } of rows.filter((row) => row.isChanged())) {
      const other = all.find(
        (one) =>
          one !== paper &&
          student &&
          ownerOf(one) === student.number &&
          one.sheets.some((sheet) => paper.sheets.includes(sheet)),
      );
      if (!other || !student) continue;
      const who = { name: fullName(student) };
      if (rows.some((row) => row.paper === other && row.isChanged())) {
        input.focus();
        toast(t("{name} cannot have two papers. Change one of them.", who));
        return null;
      }
      const former = paper.listed && !all.some((one) => ownerOf(one) === paper.student) && studentOf(paper.student);
      const outcome = former
        ? t("It goes to {name}, with its marks.", { name: fullName(former) })
        : t("It will wait for another name, with its marks.");
      if (!(await agrees(t("{name} has this other paper", who), [crop(other), h("p", outcome)], t("Swap §paper"))))
        return null;
      words.set(other, former ? { pages: other.pages, student: former.number } : { pages: other.pages, name: "" });
    }
    return [...words.values()];
  }

  /** Another tab, or a page that was read since, may have changed a paper. To confirm would then undo that unseen. */
  async function isOutOfDate() {
    /** @type {PaperView} */
    const latest = await api("GET", path);
    const current = new Set(latest.papers.map(gist));
    view = latest;
    if (rows.every(({ paper }) => current.has(gist(paper)))) return false;
    drawAgain(latest);
    toast(t("These papers have changed since they were shown, so nothing was saved. Look again."));
    return true;
  }

  async function confirm() {
    const unclear = rows.find(({ input, student, name }) => input.value.trim() && !student && !name);
    if (unclear) {
      unclear.input.focus();
      return toast(t("“{value}” is not exactly one student of the roster.", unclear.input));
    }
    if (isSending || !rows.length) return;
    const unseen = rows.find((row) => row.isUnseen());
    if (unseen) {
      unseen.element.scrollIntoView({ block: "center" });
      return toast(t("Not confirmed yet: a handwritten name has not loaded, or has not been in view."));
    }
    isSending = true;
    try {
      if (await isOutOfDate()) return;
      hideToast();
      const words = await wordsOfScreen();
      const latest = words && (await decide(path, words));
      if (!latest) return;
      view = latest;
      show(latest);
    } finally {
      isSending = false;
    }
    const [later, any] = [nextDue(offset + ON_A_SCREEN), nextDue(0)];
    draw(any < 0 ? offset : screenOf(later < 0 ? any : later));
    if (any < 0) location.hash = `#/exams/${exam.id}/overview`;
    else if (later < 0) toast(t("These papers still wait for a name. You can mark them meanwhile."), "good");
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    if (document.querySelector("dialog[open]") || isConverting(event) || event.keyCode === 229) return;
    const index = rows.findIndex(({ input }) => input === event.target);
    const key = index < 0 ? keyOf(event) : event.key;
    // After typing a name, Enter goes on to the next that is lacking.
    const next = rows[index]?.isChanged() && rows.slice(index + 1).find(({ input }) => !input.value);
    if (key === "ArrowDown" || key === "ArrowUp") rows[index + (key === "ArrowUp" ? -1 : 1)]?.input.focus();
    else if (key !== "Enter") return;
    else if (next && (rows[index].student || rows[index].name)) next.input.focus();
    else if (!event.repeat) confirm();
    event.preventDefault();
  }

  /** @param {number} to */
  async function turn(to) {
    const words = h("p", t("What you have typed on this screen has not been confirmed."));
    if (
      !rows.some((row) => row.isChanged()) ||
      (await agrees(t("Leave this screen?"), words, t("Leave without saving")))
    )
      draw(to);
  }

  /** @param {number} from */
  function draw(from) {
    const all = papers();
    offset = from;
    watcher.disconnect();
    rows = all.slice(offset, offset + ON_A_SCREEN).map(nameRow);
    const counts = { done: all.filter(({ checked }) => checked).length, all: all.length };
    fill(
      root,
      h(".title", h("h1.grow", t("Whose paper is each?")), h("span.soft", t("{done} of {all} confirmed", counts))),
      h(
        "p.soft",
        students.length
          ? t(
              "Compare each name with the writing. To change one, type a number or a name. An empty one stays unconfirmed.",
            )
          : t("There is no roster. Drop one on this page, type the names, or leave the papers numbered."),
      ),
      all.length
        ? h(
            "ul.card.names",
            rows.map(({ element }) => element),
          )
        : h("p.notice", t("No paper has been read yet.")),
      h(
        ".actions.end.sticky",
        h("a.first", { href: `#/exams/${exam.id}/overview` }, t("Go on to marking")),
        all.length > ON_A_SCREEN && [
          h("button", { disabled: !offset, onclick: () => turn(offset - ON_A_SCREEN) }, t("Previous")),
          h(
            "button",
            { disabled: offset + ON_A_SCREEN >= all.length, onclick: () => turn(offset + ON_A_SCREEN) },
            t("Next"),
          ),
        ],
        h(
          "button.primary",
          { name: "confirm", disabled: !rows.length, onclick: confirm },
          t("Confirm these names"),
          h("kbd", "Enter"),
        ),
      ),
    );
    scrollTo(0, 0);
    // The page may not be in the document yet.
    setTimeout(() => (rows.find(({ input }) => !input.value) ?? rows[0])?.input.focus());
  }

  onChange((latest) => {
    view = latest;
    const isInUse = isSending || rows.some((row) => row.isChanged()) || document.querySelector("dialog[open]");
    const due = papers().slice(offset, offset + ON_A_SCREEN);
    if (!isInUse && due.map(gist).join() !== rows.map(({ paper }) => gist(paper)).join())
      draw(screenOf(Math.min(offset, papers().length - 1)));
  });
  addEventListener("keydown", onKey, { signal });
  guardUnsaved(
    { onLeaving, signal },
    () => rows.some((row) => row.isChanged()),
    t("The names have not been confirmed"),
  );
  draw(offset);
}
