// An answer key's controls. The server describes each kind, so none is named here.

import { h } from "../dom.js";
import { said } from "../language.js";

/** @import { Row } from "./fields.js" */

/** @param {Row<KeyForm>} key @param {KeyControl} control */
function keyControl(key, { name, control, label, placeholder, hint, options }) {
  if (control === "tick") return key.tick(name, said(label));
  if (control === "choice") {
    const chosen = options.find(({ value }) => value === key.data[name]) ?? options[0];
    const names = options.map((option) => [option.value, said(option.label)]);
    return key.field(name, said(label), key.choice(name, names), said(chosen.hint));
  }
  const example = { placeholder: placeholder ? said(placeholder) : "" };
  const input =
    control === "lines" ? key.text("textarea", name, { rows: 2, ...example }) : key.text("input", name, example);
  return key.field(name, said(label), input, hint ? said(hint) : "");
}

/** @param {Row<KeyForm>} key @param {KeyKind} kind */
export function keyFields(key, { controls, note }) {
  for (const { name, control } of controls) key.data[name] ??= control === "tick" ? false : "";
  // The first control holds the right answer, and the others say how to mark it.
  const [first, ...others] = controls;
  const ticks = others.filter(({ control }) => control === "tick");
  const [top, rest] = first.control === "lines" ? [[first], others] : [[], controls];
  /** @param {KeyControl[]} some */
  const drawn = (some) => some.map((control) => keyControl(key, control));
  return [
    drawn(top),
    h(".fields", drawn(rest.filter((control) => !ticks.includes(control)))),
    drawn(ticks),
    note && h("small", said(note)),
    key.remarks(),
  ];
}
