// The form's controls, each bound to a place in the form's data, and the remarks that stand by them.

import { fill, h, select } from "../dom.js";
import { said, t } from "../language.js";

const ASPECTS = ["knowledge", "thinking", "attitude"];
let slots = 0;

/** One object of the form, such as a criterion. `path` is how the server's remarks name it. */
export class Row {
  constructor(editor, data, path = "") {
    Object.assign(this, { editor, data, path });
  }

  pathOf(key) {
    return this.path ? `${this.path}.${key}` : String(key);
  }

  child(...keys) {
    return new Row(this.editor, keys.reduce((data, key) => data[key], this.data), this.pathOf(keys.join(".")));
  }

  set(key, value, { redraw = false } = {}) {
    this.data[key] = value;
    if (redraw) this.editor.redraw(this.pathOf(key));
    else this.editor.changed();
  }

  text(tag, key, properties = {}) {
    const oninput = ({ target }) => this.set(key, target.value);
    return h(tag, { ...properties, value: this.data[key], "data-field": this.pathOf(key), oninput });
  }

  choice(key, options, properties = {}) {
    // An option's value is text, and the data's need not be.
    const chosen = String(options.findIndex(([value]) => value === this.data[key]));
    return select(options.map(([, label], index) => [index, label]), chosen,
      (index) => this.set(key, options[index][0], { redraw: true }), { ...properties, "data-field": this.pathOf(key) });
  }

  tick(key, label) {
    const onchange = ({ target }) => this.set(key, target.checked);
    return h("label.tick", h("input", { type: "checkbox", checked: this.data[key], onchange }), label);
  }

  aspect(whenEmpty) {
    return this.choice("aspect", [["", t(whenEmpty)], ...ASPECTS.map((own) => [own, t(`aspect.${own}`)])]);
  }

  /** Where the remarks on a field go; with no key, those on the whole row. */
  remarks(key) {
    return h(".remarks", { id: `remarks-${slots++}`, "data-for": key ? this.pathOf(key) : this.path, "aria-live": "polite" });
  }

  field(key, label, control, hint) {
    return h(".field", h("label.field", h("span.label", label), control), hint && h("small", hint), this.remarks(key));
  }

  /** `focus` is the new row's first field. */
  addButton(key, label, make, focus = "") {
    const onclick = () => this.editor.redraw(this.pathOf(`${key}.${this.data[key].push(make()) - 1}${focus}`));
    return h("button.quiet.add", { onclick, "data-field": this.pathOf(`${key}.add`) }, label);
  }

  removeButton(key, index, disabled = false) {
    const onclick = () => {
      this.data[key].splice(index, 1);
      this.editor.redraw(this.pathOf(`${key}.add`));
    };
    return h("button.quiet.remove", { onclick, disabled, "aria-label": t("remove"), title: t("remove") }, "✕");
  }
}

/** Leaves a slot alone unless `shown` has changed, so that a click on one of its buttons is not lost. */
export function refill(slot, shown, draw) {
  const signature = JSON.stringify(shown ?? null);
  if (slot.signature !== signature) fill(slot, draw());
  slot.signature = signature;
}

export function showRemarks(card, root, remarks) {
  const mendButton = (path, mend) => h("button", {
    onclick: () => {
      Object.assign(root.child(...path.split(".").slice(0, -1)).data, mend.changes);
      root.editor.redraw(path);
    },
  }, said(mend));
  for (const slot of card.querySelectorAll(".remarks")) {
    const own = remarks.filter(({ field }) => field === slot.dataset.for);
    refill(slot, own, () => own.map((remark) =>
      h(`p.remark.${remark.level}`, h("span", said(remark)), remark.mends.map((mend) => mendButton(remark.field, mend)))));
    const control = card.querySelector(`[data-field="${slot.dataset.for}"]`);
    control?.setAttribute("aria-invalid", own.some(({ level }) => level === "fault"));
    control?.setAttribute("aria-describedby", slot.id);
  }
}
