// Building the page. Strings only ever become text nodes, so nothing that a student wrote can become markup.

import { t } from "./language.js";

/**
 * h("button.primary", {onclick}, "Save"). Children that are null or false are left out.
 * @template {string} Selector
 * @param {Selector} selector
 * @param {Properties<ElementOf<Selector>> | Child} [first]
 * @param {...Child} children
 * @returns {ElementOf<Selector>}
 */
export function h(selector, first, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  if (classes.length) element.classList.add(...classes);
  const hasProperties = first?.constructor === Object;
  fill(element, hasProperties ? null : /** @type {Child} */ (first), children);
  for (const [name, value] of Object.entries(hasProperties ? first : {})) {
    if (value === undefined || value === null) continue;
    if (name === "class") element.classList.add(...value.split(" ").filter(Boolean));
    else if (name === "style") Object.assign(element.style, value);
    // As a property, a handler that happened to return false would cancel its event.
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.includes("-") || name === "role") element.setAttribute(name, value);
    else Object.assign(element, { [name]: value });
  }
  return /** @type {ElementOf<Selector>} */ (element);
}

/** @template {Element} Parent @param {Parent} element @param {...Child} children */
export function fill(element, ...children) {
  const shown = /** @type {unknown[]} */ (children).flat(Infinity).filter((child) => child || child === 0);
  element.replaceChildren(...shown.map((child) => (child instanceof Node ? child : String(child))));
  return element;
}

/** @param {ParentNode} parent @param {string} selector */
export const findAll = (parent, selector) => /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(selector)]);

/**
 * Find a part of the page that the HTML file itself has.
 * @param {"masthead" | "page" | "toast"} id
 */
export const landmark = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} label @param {Child} control @param {string} [hint] */
export function field(label, control, hint) {
  return h("label.field", h("span.label", label), control, hint && h("small", hint));
}

/**
 * `options` are pairs of value and label.
 * @param {(string | number)[][]} options
 * @param {string | number} value
 * @param {(value: string) => unknown} onchange
 * @param {Properties<HTMLSelectElement>} properties
 */
export function select(options, value, onchange, properties = {}) {
  const choices = options.map(([option, label]) => h("option", { value: option }, label));
  return h("select", { ...properties, value, onchange: (event) => onchange(event.target.value) }, choices);
}

/**
 * The buttons that turn the pages of a long list.
 * @param {{offset: number, size: number, total: number}} page
 * @param {(offset: number) => Promise<unknown>} load
 */
export function pager({ offset, size, total }, load) {
  /** @param {string} label @param {number} to */
  const turn = (label, to) =>
    h("button", { disabled: to < 0 || to >= total, onclick: () => load(to).then(() => scrollTo(0, 0)) }, label);
  return total > size && h(".actions.end", turn(t("Previous"), offset - size), turn(t("Next"), offset + size));
}

let toastTimer = 0;

/** @param {string} message @param {"error" | "good"} kind */
export function toast(message, kind = "error") {
  const element = fill(landmark("toast"), message);
  Object.assign(element, { className: kind, hidden: false, onclick: hideToast });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(hideToast, kind === "error" ? 15000 : 3000);
}

export function hideToast() {
  landmark("toast").hidden = true;
}

/**
 * Show a dialog until it is closed or the page is left. Resolves to the value that it was closed with, or to "".
 * @param {HTMLDialogElement} dialog
 * @returns {Promise<string>}
 */
export function showModal(dialog) {
  document.body.append(dialog);
  dialog.showModal();
  dispatchEvent(new Event("dialogshown"));
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue);
    }),
  );
}

/**
 * Resolves to the chosen button's value, or to "" if the dialog is dismissed. The first button has the focus, unless
 * the dialog comes `unasked`: then an Enter that was meant for the page must not answer it.
 * @param {string} title
 * @param {Child} body
 * @param {Button[]} buttons
 */
export function ask(title, body, buttons, { unasked = false } = {}) {
  const choices = buttons.map(([value, label, kind]) =>
    h("button", { class: kind, onclick: () => dialog.close(value) }, label),
  );
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    h("h2", unasked ? { tabIndex: -1, autofocus: true } : {}, title),
    body,
    h(".actions", choices),
  );
  return showModal(dialog);
}

/**
 * Ask whether to go ahead with what `label` names, or to cancel.
 * @param {string} title
 * @param {Child} body
 * @param {string} label
 */
export async function agrees(title, body, label, { kind = "primary", unasked = false } = {}) {
  return Boolean(
    await ask(
      title,
      body,
      [
        ["", t("Cancel")],
        ["yes", label, kind],
      ],
      { unasked },
    ),
  );
}

/**
 * A click's handler that keeps its button disabled until `work` is done, so that a double click does it once.
 * @param {() => Promise<unknown>} work
 * @returns {(event: {currentTarget: HTMLButtonElement}) => Promise<void>}
 */
export const once =
  (work) =>
  async ({ currentTarget: button }) => {
    button.disabled = true;
    try {
      await work();
    } finally {
      button.disabled = false;
    }
  };

/** @param {string} accept @param {(file: File) => unknown} onfile */
export function chooseFile(accept, onfile) {
  const input = h("input", { type: "file", accept, hidden: true });
  input.onchange = () => {
    const file = input.files?.[0];
    input.value = "";
    if (file) onfile(file);
  };
  return input;
}

/** @param {Pick<PageContext, "onLeaving" | "signal">} context @param {() => boolean} isUnsaved */
export function guardUnsaved({ onLeaving, signal }, isUnsaved, question = t("The scores have not been saved")) {
  const choices = [
    ["", t("Stay"), "primary"],
    ["leave", t("Leave without saving")],
  ];
  onLeaving(async () => !isUnsaved() || Boolean(await ask(question, null, choices)));
  addEventListener("beforeunload", (event) => isUnsaved() && event.preventDefault(), { signal });
}
