// The form's controls, each bound to a place in the form's data, and the remarks that stand by them.

import { fill, findAll, h, select } from "../dom.js";
import { said, t } from "../language.js";

const ASPECTS = ["knowledge", "thinking", "attitude"];

/** @type {Wording} */
const aspectNames = () => ({
  knowledge: t("Knowledge and skills"),
  thinking: t("Thinking, judgement and expression"),
  attitude: t("Attitude to learning"),
});

/** @type {WeakMap<Element, string>} By slot, what it shows, as JSON. */
const shownIn = new WeakMap();
let slots = 0;

/** @template Data @typedef {keyof Data & (string | number)} Field */
/** @typedef {{changed: () => void, redraw: (focus: string) => void}} Editor */

/**
 * One object of the form, such as a criterion. `path` is how the server's remarks name it.
 * @template {object} Data
 */
export class Row {
  /** @param {Editor} editor @param {Data} data */
  constructor(editor, data, path = "") {
    this.editor = editor;
    this.data = data;
    this.path = path;
  }

  /** @param {string | number} key */
  pathOf(key) {
    return this.path ? `${this.path}.${key}` : String(key);
  }

  /** @template {Field<Data>} Key @param {Key} key @returns {Row<Data[Key] & object>} */
  child(key) {
    return new Row(this.editor, /** @type {Data[Key] & object} */ (this.data[key]), this.pathOf(key));
  }

  /** @param {Field<Data>} key @param {unknown} value */
  set(key, value, { redraw = false } = {}) {
    Object.assign(this.data, { [key]: value });
    if (redraw) this.editor.redraw(this.pathOf(key));
    else this.editor.changed();
  }

  /** @param {string} tag @param {Field<Data>} key @param {Properties} properties */
  text(tag, key, properties = {}) {
    /** @param {{target: unknown}} event */
    const oninput = ({ target }) => this.set(key, /** @type {HTMLInputElement} */ (target).value);
    return h(tag, { ...properties, value: this.data[key], "data-field": this.pathOf(key), oninput });
  }

  /**
   * @param {Field<Data>} key
   * @param {(string | number | boolean | null)[][]} options
   * @param {Properties<HTMLSelectElement>} properties
   */
  choice(key, options, properties = {}) {
    // An option's value is text, and the data's need not be.
    const chosen = String(options.findIndex(([value]) => value === this.data[key]));
    return select(
      options.map(([, label], index) => [index, String(label)]),
      chosen,
      (index) => this.set(key, options[Number(index)][0], { redraw: true }),
      { ...properties, "data-field": this.pathOf(key) },
    );
  }

  /** @param {Field<Data>} key @param {string} label */
  tick(key, label) {
    /** @param {{target: HTMLInputElement}} event */
    const onchange = ({ target }) => this.set(key, target.checked);
    return h("label.tick", h("input", { type: "checkbox", checked: this.data[key], onchange }), label);
  }

  /**
   * Where the remarks on a field go; with no key, those on the whole row.
   * @param {string} [key]
   */
  remarks(key) {
    return h(".remarks", {
      id: `remarks-${slots++}`,
      "data-for": key ? this.pathOf(key) : this.path,
      "aria-live": "polite",
    });
  }

  /** @param {string} key @param {string} label @param {Child} control @param {string} [hint] */
  field(key, label, control, hint) {
    return h(".field", h("label.field", h("span.label", label), control), hint && h("small", hint), this.remarks(key));
  }

  /** @param {Field<Data>} key */
  #list(key) {
    return /** @type {unknown[]} */ (this.data[key]);
  }

  /**
   * `focus` is the new row's first field.
   * @param {Field<Data>} key
   * @param {string} label
   * @param {() => unknown} make
   */
  addButton(key, label, make, focus = "") {
    const onclick = () => this.editor.redraw(this.pathOf(`${key}.${this.#list(key).push(make()) - 1}${focus}`));
    return h("button.quiet.add", { onclick, "data-field": this.pathOf(`${key}.add`) }, label);
  }

  /** @param {Field<Data>} key @param {number} index */
  removeButton(key, index, disabled = false) {
    const onclick = () => {
      this.#list(key).splice(index, 1);
      this.editor.redraw(this.pathOf(`${key}.add`));
    };
    return h("button.quiet.remove", { onclick, disabled, "aria-label": t("Remove"), title: t("Remove") }, "✕");
  }
}

/** @param {Row<{aspect: string}>} row @param {string} whenEmpty */
export const aspectChoice = (row, whenEmpty) =>
  row.choice("aspect", [["", whenEmpty], ...ASPECTS.map((aspect) => [aspect, aspectNames()[aspect]])]);

/**
 * Leaves a slot alone unless `shown` has changed, so that a click on one of its buttons is not lost.
 * @param {Element} slot
 * @param {unknown} shown
 * @param {() => Child} draw
 */
export function refill(slot, shown, draw) {
  const signature = JSON.stringify(shown ?? null);
  if (shownIn.get(slot) !== signature) fill(slot, draw());
  shownIn.set(slot, signature);
}

/** @param {HTMLElement} card @param {Row<QuestionForm>} root @param {Remark[]} remarks */
export function showRemarks(card, root, remarks) {
  /** @param {string} path @param {Mend} mend */
  const mendButton = (path, mend) =>
    h(
      "button",
      {
        onclick: () => {
          const parent = path
            .split(".")
            .slice(0, -1)
            .reduce((data, key) => Reflect.get(data, key), root.data);
          Object.assign(parent, mend.changes);
          root.editor.redraw(path);
        },
      },
      said(mend),
    );
  for (const slot of findAll(card, ".remarks")) {
    const here = remarks.filter(({ field }) => field === slot.dataset.for);
    refill(slot, here, () =>
      here.map((remark) =>
        h(
          `p.remark.${remark.level}`,
          h("span", said(remark)),
          remark.mends.map((mend) => mendButton(remark.field, mend)),
        ),
      ),
    );
    const control = card.querySelector(`[data-field="${slot.dataset.for}"]`);
    control?.setAttribute("aria-invalid", String(here.some(({ level }) => level === "fault")));
    control?.setAttribute("aria-describedby", slot.id);
  }
}
