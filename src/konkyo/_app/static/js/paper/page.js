// The Paper page: its four steps, the files that are dropped on any of them, and the first step, choosing the blank.

import { api, asRefusal } from "../api.js";
import { agrees, fill, h, once, toast } from "../dom.js";
import { said, t } from "../language.js";
import { picture } from "../picture.js";
import { handOver, sortFiles } from "../sheet/files.js";
import { boxesStep } from "./boxes.js";
import { namesStep } from "./names.js";
import { pileStep } from "./pile.js";
import { decide, isScan, readingBar, SCAN_TYPES } from "./scans.js";

/** @import {PaperFile, PaperView, Step} from "./scans.js" */

const MILLISECONDS_BETWEEN_LOOKS = 1000;
const MOST_BLANK_PAGES = 20;

/** @type {Wording} */
const stepNames = () => ({
  blank: t("Blank §step"),
  boxes: t("Boxes §step"),
  pile: t("Scans §step"),
  names: t("Names §step"),
});

/** @param {Step} step */
function blankStep({ root, exam, view, path, reload }) {
  const chosen = new Set(view.files.filter((file) => file.is_blank).map(({ name }) => name));
  const count = h("input.short", { type: "number", min: 1, max: MOST_BLANK_PAGES, value: view.blank_pages || 1 });
  const status = h("p.soft", { role: "status" });

  /** @param {string[]} files */
  async function use(files) {
    const words = h("p", t("The boxes of each page that differs are found anew, and the pile is read again."));
    if (view.is_ready && !(await agrees(t("Use another blank?"), words, t("Go on §paper")))) return;
    fill(status, t("Looking for the boxes…"));
    await api("PUT", `${path}/blank`, { files, pages: Number(count.value) }).finally(() => fill(status));
    location.hash = `#/exams/${exam.id}/boxes`;
  }
  const ticked = () => view.files.map(({ name }) => name).filter((name) => chosen.has(name));
  const useChosen = h(
    "button.primary",
    { disabled: !chosen.size, onclick: once(() => use(ticked())) },
    t("Use as the blank"),
  );

  /** @param {PaperFile} file */
  function fileRow({ name, pages, fault, in_use: isInUse }) {
    const onchange = () => {
      if (!chosen.delete(name)) chosen.add(name);
      useChosen.disabled = !chosen.size;
    };
    const remove = () => api("DELETE", `${path}/files?${new URLSearchParams({ file: name })}`).then(reload);
    const disabled = Boolean(fault) || isInUse || pages > MOST_BLANK_PAGES;
    return h(
      "li.pair",
      h("label.pair.grow", h("input", { type: "checkbox", checked: chosen.has(name), disabled, onchange }), name),
      h("small", fault ? said(fault) : t("{pages} {pages:page|pages}", { pages })),
      !isInUse &&
        h("button.quiet", { onclick: once(remove), "aria-label": `${t("Delete §paper")} ${name}` }, t("Delete §paper")),
    );
  }

  fill(
    root,
    h(
      ".card.stack",
      h("h2", t("Which file is the blank answer sheet?")),
      h("p.soft", t("The filled-in model answer will do. If it is an image for each page, tick them all.")),
      view.files.length
        ? h("ul.paper-files", view.files.map(fileRow))
        : h("p", t("Drop its PDF or its images on this page.")),
      h(".actions", useChosen),
    ),
    h(
      ".card.stack",
      h("h2", t("No blank at hand?")),
      h("p.soft", t("Konkyo can compute one from three or more papers. The first must be whole and the right way up.")),
      h(
        ".actions",
        h("label.pair", t("Pages of one paper"), count),
        h("button", { disabled: !view.pages.length, onclick: once(() => use([])) }, t("Compute it from the scans")),
      ),
    ),
    status,
    h(
      ".thumbnails",
      Array.from({ length: view.blank_pages }, (_, index) => picture(`${path}/blank/${index + 1}`)),
    ),
  );
}

/** @type {Record<string, (step: Step) => unknown>} */
const STEPS = { blank: blankStep, boxes: boxesStep, pile: pileStep, names: namesStep };

/** @param {PageContext} context */
export async function paperPage(context) {
  const { root, exam, signal, reload } = context;
  const path = `/exams/${exam.id}/paper`;
  /** @type {PaperView} */
  let view = await api("GET", path);
  /** @type {Record<string, boolean>} */
  const isOpen = { blank: true, boxes: view.blank_pages > 0, pile: view.is_ready, names: view.is_ready };
  const asked = location.hash.split("/")[3];
  const current = [asked, view.standing.step, "pile"].find((name) => isOpen[name] === true) ?? "blank";
  const [body, status, refused] = [h(".stack"), h(".stack"), h(".stack", { role: "alert" })];
  /** @type {(view: PaperView) => void} */
  let redraw = () => {};
  let [timer, shown, looks] = [0, "", 0];

  const download = once(async () => {
    fill(refused, h("p.soft", t("Downloading the recogniser…")));
    show(await api("POST", `${path}/recogniser`).finally(() => fill(refused)));
  });
  const retry = once(async () => show(await decide(path, [])));

  /** @param {PaperView | null} latest */
  function show(latest) {
    if (!latest || signal.aborted) return;
    view = latest;
    fill(
      status,
      readingBar(view.standing),
      view.failure &&
        h(
          "p.notice.bad.pair",
          h("span.grow", said(view.failure)),
          h(
            "button",
            { onclick: retry },
            view.failure.code === "finalised" ? t("Reopen and go on") : t("Try again §paper"),
          ),
        ),
      !view.has_recogniser &&
        view.blank_pages > 0 &&
        h(
          "p.notice.pair",
          h(
            "span.grow",
            t("There is no handwriting recogniser, so no answer or name is read. You can still mark the crops by eye."),
          ),
          h("button", { onclick: download }, t("Download it (21 MB)")),
        ),
    );
    const content = JSON.stringify({ ...view, standing: [view.standing.step, view.standing.is_busy] });
    if (content !== shown) redraw(view);
    shown = content;
    clearTimeout(timer);
    const look = ++looks;
    /** A reply that a person's change has overtaken is out of date. */
    const lookAgain = async () => {
      try {
        const next = signal.aborted ? null : await api("GET", path);
        if (look === looks) show(next);
      } catch (error) {
        const { code, message } = asRefusal(error);
        if (code !== "offline") throw error;
        if (look !== looks) return;
        // The reading goes on once Konkyo is started again, and so must the bar.
        fill(status, h("p.notice.bad", message));
        timer = setTimeout(lookAgain, MILLISECONDS_BETWEEN_LOOKS);
      }
    };
    if (view.standing.is_busy) timer = setTimeout(lookAgain, MILLISECONDS_BETWEEN_LOOKS);
  }

  /** @param {File[]} files */
  async function take(files) {
    if (!files.length || add.disabled) return;
    /** @type {string[]} */
    const refusals = [];
    add.disabled = true;
    fill(refused, h("p.soft", t("Taking in the files…")));
    try {
      const others = await sortFiles(files, refusals);
      refusals.push(...others.map((file) => t("{name} is no scan, roster or table of right answers.", file)));
      const address = await handOver(exam, refusals);
      if (address.endsWith("/rubric")) location.hash = address;
      else if (current === "pile" && files.every(isScan)) show(await api("GET", path));
      else {
        // With no step in the address, the one that needs a person opens.
        if (current === "blank") history.replaceState(null, "", `#${path}`);
        await reload();
        if (refusals.length) toast(refusals.join(" "));
        else toast(t("{n} {n:file has|files have} been added.", { n: files.length }), "good");
      }
    } finally {
      add.disabled = false;
      fill(
        refused,
        refusals.map((message) => h("p.notice.bad", message)),
      );
    }
  }
  const input = h("input", {
    type: "file",
    multiple: true,
    hidden: true,
    accept: `${SCAN_TYPES},.csv,.xlsx,.yaml,.json`,
  });
  input.onchange = () => {
    take([...(input.files ?? [])]);
    input.value = "";
  };
  const add = h(
    "button",
    { onclick: () => input.click(), title: t("Or drop them anywhere on this page") },
    t("Add files"),
  );
  addEventListener("drop", ({ dataTransfer }) => take([...(dataTransfer?.files ?? [])]), { signal });

  const links = Object.entries(stepNames()).map(([name, label], index) =>
    h(
      isOpen[name] ? "a" : "span.soft",
      { href: `#/exams/${exam.id}/${name}`, "aria-current": name === current ? "step" : null },
      h("span.step", index + 1),
      label,
    ),
  );
  fill(root, h(".wide.paper-page", h(".title", h(".steps.grow", links), add, input), refused, status, body));
  show(view);
  await STEPS[current]({ ...context, root: body, view, path, show, onChange: (draw) => (redraw = draw) });
}
