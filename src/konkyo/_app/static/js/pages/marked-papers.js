// The marked papers on the export page: their look, a preview in which to set it, and their files.

import { api, asRefusal, download } from "../api.js";
import { field, fill, h, once, select, toast } from "../dom.js";
import { language, t } from "../language.js";

/**
 * @typedef {object} PaperStyle
 * @property {number} size
 * @property {string} place
 * @property {number} total_x
 * @property {number} total_y
 * @property {string} paper
 * @property {boolean} one_sided
 *
 * @typedef {object} PaperPreview
 * @property {number} paper
 * @property {number} page
 * @property {string[]} names
 * @property {number} pages
 * @property {number} unfinished
 * @property {number[] | null} scan
 * @property {string} jpeg
 */

/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const places = () => [
  ["auto", t("Automatic §place")],
  ["right", t("Right §place")],
  ["left", t("Left §place")],
  ["top-right", t("Top right")],
  ["top-left", t("Top left")],
  ["bottom-right", t("Bottom right")],
  ["bottom-left", t("Bottom left")],
];

const paperSizes = () => [
  ["auto", t("As scanned")],
  ...["A3", "B4", "A4", "B5", "A5"].map((size) => [size, size]),
  ["letter", "Letter"],
  ["legal", "Legal"],
];

/** @param {number} share */
const onThePage = (share) => Math.round(1000 * Math.min(1, Math.max(0, share))) / 1000;

/**
 * Run `work` again after each call, but never twice at once, and only once for calls that came meanwhile.
 * @param {() => Promise<unknown>} work
 */
function coalesced(work) {
  /** @type {Promise<unknown>} */
  let last = Promise.resolve();
  let isWaiting = false;
  const run = () => {
    isWaiting = false;
    return work();
  };
  return () => {
    if (!isWaiting) last = last.then(run, run);
    isWaiting = true;
    return last;
  };
}

/**
 * The layer over the scan in which the total is placed, by a click, a drag or the arrow keys.
 * @param {PaperStyle} style
 * @param {() => unknown} changed
 */
function totalLayer(style, changed) {
  const handle = h("button.total-handle", { "aria-label": t("The total's place. Move it with the arrow keys.") });
  const layer = h(".total-layer", handle);
  /** @param {number} x @param {number} y */
  const move = (x, y) => {
    Object.assign(style, { total_x: onThePage(x), total_y: onThePage(y) });
    Object.assign(handle.style, { left: `${100 * style.total_x}%`, top: `${100 * style.total_y}%` });
  };
  /** @param {PointerEvent} event */
  const follow = (event) => {
    const { left, top, width, height } = layer.getBoundingClientRect();
    if (layer.hasPointerCapture(event.pointerId)) move((event.clientX - left) / width, (event.clientY - top) / height);
  };
  layer.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    event.preventDefault();
    layer.setPointerCapture(event.pointerId);
    follow(event);
    handle.focus({ preventScroll: true });
  });
  layer.addEventListener("pointermove", follow);
  layer.addEventListener("lostpointercapture", changed);
  handle.addEventListener("keydown", (event) => {
    if (!ARROWS[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const [across, down] = ARROWS[event.key].map((step) => step * (event.shiftKey ? 0.05 : 0.01));
    move(style.total_x + across, style.total_y + down);
    changed();
  });
  move(style.total_x, style.total_y);
  return layer;
}

/** @param {PaperStyle} style @param {() => unknown} changed */
function styleFields(style, changed) {
  /** @param {Partial<PaperStyle>} changes */
  const set = (changes) => Object.assign(style, changes) && changed();
  const millimetres = h("output", `${style.size} mm`);
  const size = h("input", { type: "range", name: "size", min: "3", max: "15", step: "0.5", value: `${style.size}` });
  size.addEventListener("input", () => {
    millimetres.textContent = `${size.value} mm`;
    set({ size: Number(size.value) });
  });
  return h(
    ".fields",
    field(t("Size of the marks"), h("span.mark-size", size, millimetres)),
    field(
      t("Place in the box"),
      select(places(), style.place, (place) => set({ place }), { name: "place" }),
    ),
    field(
      t("Paper size"),
      select(paperSizes(), style.paper, (paper) => set({ paper }), { name: "paper" }),
    ),
  );
}

/** @param {string} path @param {PaperStyle} style @param {() => Promise<unknown>} save @param {AbortSignal} signal */
function previewPanel(path, style, save, signal) {
  const wanted = { paper: 0, page: 0 };
  let hasMarks = false;
  const image = h("img", { alt: t("A marked paper, as it will print"), draggable: false });
  const layer = totalLayer(style, () => save().then(draw));
  const sheet = h(".paper-preview", { hidden: true }, image, layer);
  const [notice, pageNumber] = [h("p.notice", { hidden: true }), h("span.soft")];
  const who = select([], 0, (paper) => go(Number(paper), 0), { "aria-label": t("Student"), name: "student" });
  const turns = [
    h("button", { onclick: () => go(wanted.paper - 1, 0) }, t("Previous student")),
    h("button", { onclick: () => go(wanted.paper + 1, 0) }, t("Next student")),
    h("button", { onclick: () => go(wanted.paper, wanted.page - 1) }, t("Previous page")),
    h("button", { onclick: () => go(wanted.paper, wanted.page + 1) }, t("Next page")),
  ];
  const pageTurns = h(".actions", { hidden: true }, turns[2], pageNumber, turns[3]);

  /** @param {PaperPreview} shown */
  function show({ paper, page, names, pages, unfinished, scan, jpeg }) {
    URL.revokeObjectURL(image.src);
    const bytes = Uint8Array.from(atob(jpeg), (char) => char.charCodeAt(0));
    image.src = URL.createObjectURL(new Blob([bytes], { type: "image/jpeg" }));
    const [left, top, width, height] = (scan ?? []).map((share) => `${100 * share}%`);
    Object.assign(layer.style, { left, top, width, height });
    layer.hidden = page > 0 || !scan;
    const choices = names.map((name, index) => name || t("Paper {n} (no name)", { n: index + 1 }));
    fill(
      who,
      choices.map((name, index) => h("option", { value: `${index}`, selected: index === paper }, name)),
    );
    // A disabled button would lose the keyboard's focus.
    for (const [index, isAtEnd] of [paper === 0, paper === names.length - 1, page === 0, page === pages - 1].entries())
      turns[index].ariaDisabled = `${isAtEnd}`;
    pageNumber.textContent = `${page + 1} / ${pages}`;
    notice.textContent = t("{n} {n:paper has|papers have} no total yet. What is unfinished is printed in blue.", {
      n: unfinished,
    });
    [sheet.hidden, pageTurns.hidden, notice.hidden] = [false, pages < 2, !unfinished];
  }

  const draw = coalesced(async () => {
    const asked = { ...wanted };
    const query = `paper=${asked.paper}&page=${asked.page}&language=${language}&same_marks=${hasMarks}`;
    hasMarks = false;
    sheet.ariaBusy = "true";
    try {
      /** @type {PaperPreview} */
      const shown = await api("GET", `${path}/preview?${query}`);
      if (signal.aborted) return;
      if (asked.paper === wanted.paper && asked.page === wanted.page)
        Object.assign(wanted, { paper: shown.paper, page: shown.page });
      hasMarks = true;
      show(shown);
    } finally {
      sheet.ariaBusy = "false";
    }
  });

  /** @param {number} paper @param {number} page */
  function go(paper, page) {
    Object.assign(wanted, { paper: Math.max(0, paper), page: Math.max(0, page) });
    return draw();
  }

  function open() {
    hasMarks = false;
    return draw();
  }

  signal.addEventListener("abort", () => URL.revokeObjectURL(image.src));
  return h(
    "details",
    { ontoggle: (event) => event.target.open && open() },
    h("summary", t("Preview, and set the size and place")),
    styleFields(style, () => save().then(draw)),
    h("p.soft", t("Click or drag on the first page to place the total. Where there is writing, marks move aside.")),
    notice,
    h(".title", h(".actions.grow", turns[0], who, turns[1]), pageTurns),
    sheet,
  );
}

/** @param {Exam} exam @param {PaperStyle} style @param {AbortSignal} signal */
function contents(exam, style, signal) {
  const path = `/exams/${exam.id}/marked-papers`;
  const save = coalesced(() => api("PUT", path, style));
  const twoSided = h("input", { type: "checkbox", name: "two_sided", checked: !style.one_sided });
  twoSided.addEventListener("change", () => Object.assign(style, { one_sided: !twoSided.checked }) && save());
  /** @param {string} name @param {string} label */
  const file = (name, label) =>
    h("button", { "data-file": name, onclick: once(() => save().then(() => download(exam, name))) }, `↓ ${label}`);
  return [
    h(
      ".file",
      h(
        ".grow",
        h("h2", t("Marked papers")),
        h(
          "p.soft",
          t("Each student's own scan, with ○, △ or ×, the points, the comments and the total, to hand back."),
        ),
        h("label.choice", twoSided, t("Two-sided printing: add empty pages, so that no student backs another")),
      ),
      h(".actions", file("papers.pdf", "PDF"), file("papers.zip", t("A file each (ZIP)"))),
    ),
    previewPanel(path, style, save, signal),
  ];
}

/**
 * It stays hidden in an exam with no scans.
 * @param {Exam} exam
 * @param {AbortSignal} signal
 */
export function markedPapers(exam, signal) {
  const section = h("section.card.marked-papers", { hidden: true });
  /** @type {Promise<{style: PaperStyle, has_scans: boolean}>} */
  const asked = api("GET", `/exams/${exam.id}/marked-papers`);
  asked.then(
    ({ style, has_scans }) => {
      if (has_scans) fill(section, contents(exam, style, signal)).hidden = false;
    },
    (error) => signal.aborted || toast(asRefusal(error).message),
  );
  return section;
}
