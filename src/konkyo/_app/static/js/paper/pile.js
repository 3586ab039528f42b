// The account of the pile: every page that went in, those that need a person first, and how to put each right.

import { api } from "../api.js";
import { ask, chooseFile, fill, h, once, select } from "../dom.js";
import { said, t } from "../language.js";
import { keyOf } from "../marking/keys.js";
import { picture } from "../picture.js";
import { fullName, sendSigned } from "../students/changes.js";
import { decide, SCAN_TYPES, sendScan } from "./scans.js";

/** @import {Paper, PaperView, PilePage, Step, Word} from "./scans.js" */

const UNPLACED = ["foreign", "edition", "ambiguous", "cut", "unreadable", "loose"];

/** @param {PilePage} page */
const pageName = (page) => t("{file}, page {page}", page);

/** @param {string} path @param {PilePage} page */
export const enlarge = (path, page, more = /** @type {Child} */ (null)) =>
  ask(
    pageName(page),
    [more, page.picture && picture(`${path}/pages/${page.key}`, { class: "whole-page" })],
    [["", t("Close §paper")]],
    { unasked: true },
  );

/** @param {Step} step */
export async function pileStep({ root, exam, view, path, signal, show, onChange }) {
  /** @type {{students: RosterStudent[]}} */
  const { students } = await api("GET", `/exams/${exam.id}/students`);
  /** @type {Map<string, HTMLElement>} So that the pictures stay while the rest is drawn again. */
  const pictures = new Map();

  /** @param {Paper} paper */
  function ownerOf({ student, id, name, listed }) {
    const known = listed && students.find(({ number }) => number === student);
    return known ? fullName(known) : name || id;
  }

  /** @param {() => Promise<PaperView | null>} send */
  async function act(send) {
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    root.inert = true;
    try {
      show(await send());
    } finally {
      root.inert = false;
      // A menu whose choice was refused or thought better of goes back to what holds.
      draw();
    }
  }
  /** @param {Word[]} words */
  const say = (...words) => act(() => decide(path, words));
  /** @param {string} label @param {Word[]} words */
  const button = (label, ...words) => h("button", { onclick: () => say(...words) }, label);

  /** @param {string} label @param {string} replaces */
  function scanButton(label, replaces) {
    const input = chooseFile(SCAN_TYPES, (file) => act(() => sendScan(path, file, replaces)));
    return [h("button", { onclick: () => input.click() }, label), input];
  }

  /** Those who lack this page of the blank. @param {PilePage} page */
  function whoseMenu({ key, sheet, student }) {
    const lacking = view.papers.filter(
      (paper) => !paper.is_loose && paper.student !== student && !paper.sheets.includes(sheet ?? 0),
    );
    const paperless = students.filter(
      ({ number, listed }) => listed && !view.papers.some((paper) => paper.student === number),
    );
    const options = [
      ...lacking.map((paper) => [paper.student, ownerOf(paper)]),
      ...paperless.map((one) => [one.number, fullName(one)]),
    ];
    const menu = select([["", t("Whose is it?")], ...options], "", (number) => (give.disabled = !number), {
      "aria-label": t("Whose is it?"),
    });
    const give = h(
      "button",
      { disabled: true, onclick: () => say({ pages: [key], student: Number(menu.value) }) },
      t("Give it to them"),
    );
    return options.length > 0 && h("span.pair", menu, give);
  }

  /** @param {PilePage} page */
  function remedies(page) {
    const { key, fate } = page;
    if (fate === "waiting") return null;
    if (fate === "skipped") return page.is_decided && button(t("Take that back"), { pages: [key], skip: false });
    const original = view.papers.find((paper) => paper.pages.includes(page.twin));
    const owner = original?.listed && original.checked ? { student: original.student } : {};
    const sheets = Array.from({ length: view.blank_pages }, (_, index) => index + 1);
    return [
      fate === "doubled" && [
        button(t("Use this copy instead"), { pages: [page.twin], skip: true }, { pages: [key], ...owner }),
        button(t("It is another student's"), { pages: [key], use_as: page.sheet ?? 1 }),
      ],
      page.student > 0 && whoseMenu(page),
      (["foreign", "edition", "ambiguous", "empty"].includes(fate)
        ? sheets
        : sheets.filter((sheet) => page.student && sheet !== page.sheet)
      ).map((sheet) => button(t("It is page {sheet}", { sheet }), { pages: [key], use_as: sheet })),
      fate !== "doubled" && [
        button(t("Leave it out"), { pages: [key], skip: true }),
        scanButton(t("Replace by a new scan"), key),
      ],
      page.is_decided && button(t("Take back what I said"), { pages: [key], student: 0, use_as: 0 }),
    ];
  }

  /** @param {PilePage} page @param {string} place */
  function thumbnail(page, place) {
    const id = `${place} ${page.key} ${page.picture}`;
    if (!pictures.has(id)) pictures.set(id, page.picture ? picture(`${path}/pages/${page.key}`) : h("span.no-picture"));
    const onclick = () => enlarge(path, page, [page.note && h("p", said(page.note)), h(".pair", remedies(page))]);
    return h("button.thumbnail", { onclick, "aria-label": pageName(page), title: pageName(page) }, pictures.get(id));
  }

  /** @param {PilePage} page */
  function pageCard(page) {
    const twin = view.pages.find(({ key }) => key === page.twin);
    return h(
      ".card.page-card",
      { "data-fate": page.fate },
      thumbnail(page, "card"),
      twin && thumbnail(twin, `twin of ${page.key}`),
      h(
        ".stack.grow",
        h(
          ".pair",
          h("span.badge", { class: UNPLACED.includes(page.fate) ? "review" : "" }, said(page.label)),
          h("b", pageName(page)),
        ),
        page.note && h("p", said(page.note)),
        page.marks > 0 &&
          h("p.notice", t("A person's {marks} {marks:mark|marks} on it do not count while it is out.", page)),
        h(".actions", remedies(page)),
      ),
    );
  }

  /** @param {Paper} paper */
  const lackingCard = (paper) =>
    h(
      ".card.page-card",
      { "data-fate": "missing" },
      view.pages.filter(({ key }) => key === paper.pages[0]).map((page) => thumbnail(page, "lacking")),
      h(
        ".stack.grow",
        h(".pair", h("span.badge.review", t("A page is missing")), h("b", ownerOf(paper))),
        h(
          "p",
          t("This paper lacks page {pages}. Scan it, or find it among the pages that are in no paper.", {
            pages: paper.missing.join(", "),
          }),
        ),
        h(".actions", scanButton(t("Add its scan"), "")),
      ),
    );

  function backsMenu() {
    const orders = [
      ["", t("Not known")],
      ["after", t("Each back lies after its front")],
      ["first", t("Each back lies before its front")],
      ["same", t("All the fronts, then the backs in the same order")],
      ["reversed", t("All the fronts, then the backs in reverse")],
    ];
    /** @param {string} backs */
    const send = (backs) =>
      act(() => sendSigned((signature) => api("PUT", `${path}/backs`, { backs: backs || null, ...signature })));
    return h("label.pair", t("The order of scanning"), select(orders, view.backs ?? "", send));
  }

  /** @param {PaperView["files"][number]} file */
  function fileRow({ name, pages, in_use: isInUse }) {
    const keys = view.pages.filter(({ file, fate }) => file === name && fate !== "skipped").map(({ key }) => key);
    const remove = () => act(() => api("DELETE", `${path}/files?${new URLSearchParams({ file: name })}`));
    return h(
      "li.pair",
      h("span.grow", name),
      h("small", t("{pages} {pages:page|pages}", { pages })),
      isInUse
        ? keys.length > 0 &&
            h("button.quiet", { onclick: () => say({ pages: keys, skip: true }) }, t("Leave out its pages"))
        : h("button.quiet", { onclick: once(remove) }, t("Delete §paper")),
    );
  }

  /** @returns {[label: string, page: string]} */
  function onward() {
    const isDue = view.papers.some((paper) => !paper.is_loose && !paper.checked);
    return isDue && !view.standing.is_busy ? [t("Confirm the names"), "names"] : [t("Go on to marking"), "overview"];
  }
  function goOn() {
    if (view.papers.length) location.hash = `#/exams/${exam.id}/${onward()[1]}`;
  }

  function draw() {
    const { pages, papers } = view;
    const labels = new Map(pages.map((page) => [page.fate, said(page.label)]));
    const open = pages.filter(({ fate }) => UNPLACED.includes(fate));
    const strays = open.filter(({ fate }) => fate === "foreign").map(({ key }) => key);
    const lacking = view.standing.is_busy ? [] : papers.filter((paper) => paper.missing.length && !paper.is_loose);
    const leftOut = pages.filter(
      ({ fate, is_decided: isDecided }) => fate === "doubled" || (fate === "skipped" && isDecided),
    );
    const owners = new Map(papers.map((paper) => [paper.student, ownerOf(paper)]));
    const files = view.files.filter((file) => !file.is_blank);
    fill(
      root,
      h(
        ".title",
        h(
          "h1",
          t("{pages} {pages:page|pages}, {papers} {papers:paper|papers}", {
            pages: pages.length,
            papers: papers.filter((paper) => !paper.is_loose).length,
          }),
        ),
        h(
          ".pair.grow",
          [...labels].map(([fate, label]) =>
            h(
              "span.badge",
              { class: fate === "placed" ? "auto" : UNPLACED.includes(fate) ? "review" : "" },
              `${label} ${pages.filter((page) => page.fate === fate).length}`,
            ),
          ),
        ),
        h(
          "button.primary",
          { name: "onward", disabled: !papers.length, onclick: goOn },
          onward()[0],
          h("kbd", "Enter"),
        ),
      ),
      !pages.length && h("p.notice", t("Drop the scans on this page: PDFs, images or photographs, in any order.")),
      view.notes.map((note) => h("p.notice", said(note))),
      view.blank_pages > 1 && backsMenu(),
      open.length + lacking.length > 0 && [
        h(
          ".title",
          h("h2.grow", t("Pages that need you")),
          strays.length > 1 && button(t("Leave out all that are of another sheet"), { pages: strays, skip: true }),
        ),
        open.map(pageCard),
        lacking.map(lackingCard),
      ],
      leftOut.length > 0 && [h("h2", t("Pages that are left out")), leftOut.map(pageCard)],
      pages.length > 0 && [
        h("h2", t("Every page")),
        h(
          ".thumbnails",
          pages.map((page) =>
            h(
              "figure",
              { class: page.fate },
              thumbnail(page, "all"),
              h("figcaption", (page.fate === "placed" && owners.get(page.student)) || said(page.label)),
            ),
          ),
        ),
        h(
          "details",
          h("summary", t("{n} {n:file|files}", { n: files.length })),
          h("ul.paper-files", files.map(fileRow)),
        ),
      ],
    );
  }

  onChange((latest) => {
    view = latest;
    draw();
  });
  addEventListener(
    "keydown",
    (event) => keyOf(event) === "Enter" && !event.repeat && !document.querySelector("dialog[open]") && goOn(),
    { signal },
  );
  draw();
}
