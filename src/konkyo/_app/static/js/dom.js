// Building the page. Strings only ever become text nodes, so nothing that a student wrote can become markup.

/** h("button.primary", {onclick}, "Save"). Children that are null or false are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  if (classes.length) element.classList.add(...classes);
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  fill(element, children);
  for (const [name, value] of Object.entries(properties)) {
    if (value === undefined || value === null) continue;
    if (name === "class") element.classList.add(...value.split(" ").filter(Boolean));
    else if (name === "style") Object.assign(element.style, value);
    // As a property, a handler that happened to return false would cancel its event.
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.includes("-") || name === "role") element.setAttribute(name, value);
    else element[name] = value;
  }
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export function field(label, control, hint) {
  return h("label.field", h("span.label", label), control, hint && h("small", hint));
}

/** `options` are pairs of value and label. */
export function select(options, value, onchange, properties = {}) {
  const choices = options.map(([own, label]) => h("option", { value: own }, label));
  return h("select", { ...properties, value, onchange: (event) => onchange(event.target.value) }, choices);
}

let toastTimer;
export function toast(message, kind = "error") {
  const element = fill(document.getElementById("toast"), message);
  Object.assign(element, { className: kind, hidden: false, onclick: hideToast });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(hideToast, kind === "error" ? 15000 : 3000);
}

export function hideToast() {
  document.getElementById("toast").hidden = true;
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
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue);
  }));
}

/**
 * Resolves to the chosen button's value, or to "" if the dialog is dismissed. The first button has the focus, unless
 * the dialog comes `unasked`: then an Enter that was meant for the page must not answer it.
 */
export function ask(title, body, buttons, { unasked = false } = {}) {
  const choices = buttons.map(([value, label, kind]) => h("button", { class: kind, onclick: () => dialog.close(value) }, label));
  const dialog = h("dialog", h("h2", unasked ? { tabIndex: -1, autofocus: true } : {}, title), body, h(".actions", choices));
  return showModal(dialog);
}

/** A click's handler that keeps its button disabled until `work` is done, so that a double click does it once. */
export const once = (work) => async ({ currentTarget: button }) => {
  button.disabled = true;
  try {
    await work();
  } finally {
    button.disabled = false;
  }
};

export function chooseFile(accept, onfile) {
  const input = h("input", { type: "file", accept, hidden: true });
  input.onchange = () => {
    const [file] = input.files;
    input.value = "";
    if (file) onfile(file);
  };
  return input;
}
