// The one way to show an answer: typed text, or the crop of its handwriting with the reading beneath, small.

import { api, asRefusal, marker } from "../api.js";
import { fill, findAll, h, showModal, toast } from "../dom.js";
import { said, t } from "../language.js";
import { picture } from "../picture.js";
import { cropOf, examPath, knownCrop, seen } from "./crops.js";
import { isConverting, keyOf } from "./keys.js";
import { answerText, highlighted } from "./text.js";

const UNREAD = "〓";
const SHARE_IN_VIEW = 0.9;
/** The height in pixels at which a character is read at a glance, and at which its strokes can be told apart. */
const [LEGIBLE, BY_STROKE] = [28, 46];
/** Pixels on the screen for each of a crop's. At the usual one, an A4 page has its size on paper. */
const ZOOMS = { least: 0.5, usual: 0.64, most: 1.4 };
const [NARROWEST_TILE, TILE_EDGES] = [205, 26];

/** @type {Wording} Of the others, such as that words may be misread, the screen's heading speaks once. */
const doubtNames = () => ({
  "scan.faint": t("Faint"),
  "scan.crossed_out": t("Crossed out?"),
  "scan.overflow": t("Outside the box"),
  "scan.stray": t("Other marks"),
  "scan.point": t("Point or sign?"),
  "scan.unreadable": t("Hard to read"),
  "scan.unsure": t("Unsure"),
  "scan.unit": t("Unit?"),
  "scan.rules": t("Rules use it"),
});

/**
 * @typedef {import("./text.js").Layer} Layer
 * @typedef {{handwriting: Handwriting, draw: () => void, correct?: () => unknown}} Figure
 */

/** @type {WeakMap<Element, Figure>} By the frame that holds its crop. */
const figures = new WeakMap();

/** @param {IntersectionObserverInit} options @param {(frame: Element, figure: Figure) => void} reached */
function watcher(options, reached) {
  const observer = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting, intersectionRatio } of entries) {
      const isReached = isIntersecting && intersectionRatio >= Number(options.threshold ?? 0);
      if (isReached || !target.isConnected) observer.unobserve(target);
      if (isReached) reached(target, /** @type {Figure} */ (figures.get(target)));
    }
  }, options);
  return observer;
}

/** @param {Element} frame @param {Figure} figure */
function markSeen(frame, { handwriting }) {
  seen.add(handwriting.copy);
  frame.classList.add("seen");
  frame.dispatchEvent(new Event("cropseen", { bubbles: true }));
}

/** @param {Element} frame @param {Figure} figure */
async function load(frame, { handwriting, draw }) {
  await cropOf(handwriting.copy).ended;
  draw();
  frame.dispatchEvent(new Event("cropdrawn", { bubbles: true }));
}

const inView = watcher({ threshold: SHARE_IN_VIEW }, markSeen);
const nearView = watcher({ rootMargin: "800px" }, load);

/**
 * How much to enlarge a crop among many, by the size of its writing.
 * @param {Handwriting} handwriting
 * @param {HTMLImageElement} image
 */
function zoomFor({ characters, by_stroke: byStroke }, { naturalWidth, naturalHeight }) {
  const sizes = characters.flatMap((area) => (area ? Math.max(area[2] * naturalWidth, area[3] * naturalHeight) : []));
  const middle = sizes.sort((a, b) => a - b)[sizes.length >> 1] || LEGIBLE / ZOOMS.usual;
  const zoom = (byStroke ? BY_STROKE : LEGIBLE) / middle;
  return Math.min(ZOOMS.most, Math.max(byStroke ? ZOOMS.usual : ZOOMS.least, zoom));
}

/** @param {Area} area */
const placed = (area) =>
  Object.fromEntries(["left", "top", "width", "height"].map((side, at) => [side, `${100 * area[at]}%`]));

/** @param {Handwriting} handwriting @param {Layer[]} layers */
function lights({ characters }, layers) {
  return characters.map((area, at) => {
    const layer = layers.find(({ spans }) => spans.some(([from, to]) => from <= at && at < to));
    return area && layer && h(`span.c${layer.pen % 8}`, { class: layer.kind, style: placed(area) });
  });
}

/** @param {Handwriting} handwriting @param {Layer[]} layers @param {Figure["correct"]} correct */
function cropFrame(handwriting, layers, correct) {
  const frame = h("span.crop", { class: seen.has(handwriting.copy) ? "seen" : "" });
  /** @param {string} label @param {typeof load | typeof markSeen} act */
  const button = (label, act) => h("button", { onclick: () => act(frame, figure) }, label);
  function draw() {
    const { state, image } = knownCrop(handwriting.copy) ?? { state: "loading", image: null };
    frame.dataset.state = state;
    if (state === "loading") return nearView.observe(frame);
    // With no picture from the start there is no suggestion either, so each score is one that a person chose.
    const isOnPaper = state === "missing" && handwriting.doubts.some(({ code }) => code === "scan.no_picture");
    if (image && state === "loaded") {
      frame.style.setProperty("--width", `${image.naturalWidth}px`);
      frame.style.setProperty("--legible", `${zoomFor(handwriting, image)}`);
      frame.style.setProperty("--ratio", `${image.naturalWidth / image.naturalHeight}`);
      const shown = h("img", { alt: t("Handwriting"), decoding: "sync", draggable: false, src: image.src });
      fill(frame, shown, h("span.lights", lights(handwriting, layers)));
    } else if (state === "missing") {
      const where = t("No picture. Mark it from the paper: {file}, page {page}.", handwriting);
      fill(frame, where, !isOnPaper && button(t("I have read the paper"), markSeen));
    } else fill(frame, t("The picture could not be loaded."), button(t("Try again"), load));
    if ((state === "loaded" || isOnPaper) && !seen.has(handwriting.copy)) inView.observe(frame);
  }
  /** @type {Figure} */
  const figure = { handwriting, draw, correct };
  figures.set(frame, figure);
  draw();
  return frame;
}

/** @param {Handwriting} handwriting */
function showPage(handwriting) {
  const page = h(
    ".whole-page",
    { onclick: ({ currentTarget }) => currentTarget.classList.toggle("enlarged") },
    picture(`${examPath()}/scans/${handwriting.copy}/page`, { alt: t("The whole page") }),
    h("span.box", { style: placed(handwriting.box) }),
  );
  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    event.stopPropagation();
    if (keyOf(event) === "v" && !event.repeat) dialog.close();
  }
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog.scanned-page",
    { onkeydown },
    h(
      ".title",
      h("small.grow", { tabIndex: -1, autofocus: true }, t("{file}, page {page}. Click to enlarge.", handwriting)),
      h("button", { onclick: () => dialog.close() }, t("Close"), h("kbd", "V")),
    ),
    page,
  );
  return showModal(dialog);
}

/**
 * @param {Shown} answer
 * @param {Layer[]} layers Lit on the text, and on the handwriting where its characters' places are known.
 * @param {{correct?: () => unknown, isPlain?: boolean, id?: string}} options `correct` asks for another reading. One
 *   that `isPlain` has no buttons, for it lies in a link or a list. `id` is that of the text, in which words are selected.
 */
export function answerBody({ text, handwriting }, layers = [], { correct, isPlain, id } = {}) {
  if (!handwriting) return answerText(text, layers);
  const isUnread = text === UNREAD;
  const doubts = handwriting.doubts.filter(({ code }) => doubtNames()[code] && !(isUnread && /unreadable/.test(code)));
  /** @type {(title: string, sign: string, onclick: () => unknown) => HTMLElement} */
  const tool = (title, sign, onclick) =>
    h("button.quiet", { type: "button", title, "aria-label": title, tabIndex: -1, onclick }, sign);
  const isCorrected = text !== handwriting.reading;
  return h(
    "span.handwriting",
    { "data-copy": handwriting.copy },
    cropFrame(handwriting, layers, correct),
    h(
      "span.reading",
      h(
        "span.source",
        { title: isCorrected ? t("The machine read: {reading}", handwriting) : null },
        isUnread ? t("Not read") : isCorrected ? t("Corrected to") : t("Machine's reading"),
      ),
      !isUnread && h("span.text", { id }, text.trim() ? highlighted(text, layers) : !id && t("(blank) §blank")),
      doubts.map((doubt) => h("span.doubt", { title: said(doubt) }, doubtNames()[doubt.code])),
      !isPlain &&
        h(
          "span.tools",
          correct && tool(t("Correct the reading (W)"), "✎", correct),
          tool(t("The whole page (V)"), "▤", () => showPage(handwriting)),
        ),
    ),
  );
}

/**
 * For a list, where typed text is cut short.
 * @param {Shown} answer
 */
export const answerInBrief = (answer) =>
  answer.handwriting
    ? h("span.brief", answerBody(answer, [], { isPlain: true }))
    : h("small.text.clipped", answer.text.trim() || t("(blank) §blank"));

/**
 * The crop alone, for a question with no text, such as a drawing.
 * @param {Handwriting} handwriting
 */
export const drawing = (handwriting) => h("span.handwriting", cropFrame(handwriting, [], undefined));

/**
 * Make the tiles within an element as wide as these answers' crops need: narrow for symbols and vertical writing.
 * @param {HTMLElement} element
 * @param {Shown[]} answers
 */
export function sizeTiles(element, answers) {
  const widths = answers.flatMap(({ handwriting }) => {
    const image = handwriting && knownCrop(handwriting.copy)?.image;
    return handwriting && image?.naturalWidth ? [image.naturalWidth * zoomFor(handwriting, image)] : [];
  });
  element.classList.toggle("of-crops", widths.length > 0);
  element.style.setProperty("--tile", `${Math.max(NARROWEST_TILE, Math.max(0, ...widths) + TILE_EDGES)}px`);
}

/** @param {Shown[]} answers What to keep in mind with these, if any is handwritten. */
export function handwritingHint(answers) {
  const written = answers.flatMap(({ handwriting }) => handwriting ?? []);
  if (written.some(({ by_stroke: byStroke }) => byStroke))
    return h("b.by-stroke", t("Check each kanji stroke by stroke: the machine reads a wrong one as right."));
  return written.length > 0 && h("span.soft", t("Mark the handwriting. The machine's reading may be wrong."));
}

export const unseenText = () => t("Not saved: a handwritten answer has not loaded, or has not been in view");

/**
 * Ask for another reading and save it. Resolves to its action, or to 0 if nothing was changed.
 * @param {Shown} answer
 */
export async function askReading(answer) {
  const handwriting = /** @type {Handwriting} */ (answer.handwriting);
  const value = answer.text === UNREAD ? "" : answer.text;
  const box = h("textarea", { rows: 2, value, maxLength: 10000, "aria-label": t("What is written") });
  const problem = h("p.notice.bad", { role: "alert", hidden: true });
  const button = h("button.primary", { onclick: save }, t("Save"), h("kbd", "Enter"));
  async function save() {
    if (box.value.trim() === value.trim()) return dialog.close();
    button.disabled = true;
    try {
      const body = { marker: marker(), seen: answer.text, text: box.value };
      /** @type {{id: number}} */
      const { id } = await api("PUT", `${examPath()}/answers/${handwriting.answer}/reading`, body);
      action = id;
      dialog.close();
    } catch (error) {
      fill(problem, asRefusal(error).message).hidden = button.disabled = false;
    }
  }
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || isConverting(event)) return;
    event.preventDefault();
    if (!event.repeat) button.click();
  });
  let action = 0;
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog.change.correcting",
    // Closed while it saves, it would leave the page with the old reading.
    { oncancel: (event) => button.disabled && event.preventDefault() },
    h("h2", t("What is written")),
    answerBody(answer, [], { isPlain: true }),
    box,
    h(
      "p.soft",
      t("Type it as written, mistakes included. A person's scores stay; an automatic mark goes back to you."),
    ),
    problem,
    h(".actions", h("button", { onclick: () => button.disabled || dialog.close() }, t("Cancel")), button),
  );
  const closed = showModal(dialog);
  box.focus();
  box.setSelectionRange(value.length, value.length);
  await closed;
  return action;
}

// V and W act on the crop that the keys point at, or else the mouse, or else the only one.
addEventListener("keydown", (event) => {
  const key = keyOf(event);
  if ((key !== "v" && key !== "w") || event.repeat) return;
  const within = findAll(document, "dialog[open]").at(-1) ?? document;
  const all = findAll(within, ".crop");
  if (!all.length) return;
  event.preventDefault();
  const pointed = ['[aria-current="true"] .crop', ":is(.tile, .handwriting):hover .crop"].flatMap((selector) =>
    findAll(within, selector),
  );
  const figure = figures.get(pointed[0] ?? (all.length === 1 && all[0]));
  if (!figure) toast(t("Move to an answer first"), "good");
  else if (key === "v") showPage(figure.handwriting);
  else figure.correct?.();
});
