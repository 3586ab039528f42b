// The error budget and the model; starting an exam, and deleting it.

import { api, fetchExam, signed } from "../api.js";
import { agrees, ask, field, fill, h, toast } from "../dom.js";
import { language, said, t } from "../language.js";
import { wayHints, wayNames } from "../question-actions.js";
import { hasKeptSheets } from "../sheet/files.js";
import { serverFields } from "./llm-server.js";

/** An exam with no more questions than this goes straight to marking. */
const MOST_WITHOUT_OVERVIEW = 3;

/** @type {Wording} */
const limitNames = () => ({
  max_error: t("Of all answers"),
  max_auto_error: t("Of the automatic marks"),
  tolerance: t("Not wrong if within"),
});

/** @type {Wording} */
const limitHints = () => ({
  max_error: t("0 leaves every answer to you."),
  max_auto_error: t("Both limits apply."),
  tolerance: t("Summed over the criteria."),
});

/** @returns {Promise<{models: Model[]}>} */
const fetchModels = () => api("GET", "/models");

/** @param {Exam | ExamSummary} exam @param {Refresh} afterwards */
export async function deleteExam(exam, afterwards) {
  const { questions } = "problem" in exam && exam.problem ? { questions: [] } : await fetchExam(exam.id);
  const n = questions.reduce((sum, { marked, automatic }) => sum + marked + automatic, 0);
  const body = [
    h(
      "p",
      t("Its answers, marks, history and models are deleted for good. Files that you have exported are not touched."),
    ),
    n > 0 && h("p.notice", t("It holds the marks of {n} {n:answer|answers}.", { n })),
  ];
  if (!(await agrees(t("Delete “{name}”?", exam), body, t("Delete for good"), { kind: "danger" }))) return;
  await api("DELETE", `/exams/${exam.id}`);
  afterwards();
}

/** @type {(type: string, name: string, value: string, checked: boolean, title: string, hint: string) => HTMLElement} */
function choice(type, name, value, checked, title, hint) {
  return h("label.choice", h("input", { type, name, value, checked }), h("span", h("b", title), h("small", hint)));
}

/** @param {HTMLFormElement} form @param {Exam} exam */
function changesIn(form, exam) {
  const values = new FormData(form);
  /** @param {string} name */
  const share = (name) => Number((Number(values.get(name)) / 100).toFixed(6));
  const limits = { max_error: share("max_error"), max_auto_error: share("max_auto_error") };
  const confidence = values.has("confidence") ? (exam.budget.confidence ?? 0.95) : null;
  return {
    name: values.get("exam_name"),
    model: values.get("model"),
    budget: { ...limits, confidence, tolerance: Number(values.get("tolerance")) },
    ...(exam.started ? {} : { marks_are_random: values.has("marks_are_random") }),
  };
}

/**
 * How many automatic marks another model or budget takes away. The page may be older than they are.
 * @param {Exam} exam
 * @param {ReturnType<typeof changesIn>} changes
 */
async function countWithdrawn({ id }, { model, budget }) {
  const exam = await fetchExam(id);
  const isSame =
    model === exam.model && Object.entries(budget).every(([key, value]) => value === Reflect.get(exam.budget, key));
  return isSame
    ? 0
    : exam.questions.filter(({ finalised }) => !finalised).reduce((sum, { automatic }) => sum + automatic, 0);
}

/** @param {Model[]} models @param {string} chosen @param {{element: HTMLElement}} server */
function modelChoices(models, chosen, server) {
  /** @param {Model} model @param {"title" | "summary"} key */
  const inLanguage = (model, key) => (language === "ja" ? model[`${key}_ja`] : model[key]);
  /** @param {Model} model */
  const radio = (model) =>
    h(
      "label.choice",
      h("input", { type: "radio", name: "model", value: model.name, checked: model.name === chosen }),
      h(
        "span",
        h("b", inLanguage(model, "title")),
        h(
          "small",
          inLanguage(model, "summary"),
          model.download_megabytes > 0 && ` ${t("It downloads {n} MB, once.", { n: model.download_megabytes })}`,
        ),
      ),
    );
  const research = models.filter((model) => model.for_research);
  return [
    models.filter((model) => !model.for_research).map(radio),
    server.element,
    h(
      "details",
      { open: research.some((model) => model.name === chosen) },
      h("summary", t("Models for research")),
      research.map(radio),
    ),
  ];
}

/** @param {HTMLButtonElement} button @param {() => Promise<unknown>} work */
async function whileDisabled(button, work) {
  button.disabled = true;
  await work().finally(() => (button.disabled = false));
}

/** @param {PageContext} context */
export async function settingsPage({ root, exam, reload, signal, onLeaving }) {
  const [{ models }, server] = await Promise.all([fetchModels(), serverFields(exam)]);
  /** @param {string} name @param {number} value @param {string} unit @param {number} [max] */
  const number = (name, value, unit, max) =>
    field(
      limitNames()[name],
      h("span.pair", h("input.short", { type: "number", name, value, min: 0, max, step: "any", required: true }), unit),
      limitHints()[name],
    );
  /** @param {"max_error" | "max_auto_error"} name */
  const inPercent = (name) => number(name, Number((exam.budget[name] * 100).toFixed(4)), "%", 100);
  const open = !exam.started && (exam.preview.problem ?? exam.preview.doubt);
  const form = h(
    "form",
    open &&
      h(
        ".notice",
        h("p", h("b", t("The sheet needs your answer before marking can start."))),
        h("p", said(open)),
        h("a", { href: `#/exams/${exam.id}/sheet` }, t("Go to the sheet")),
      ),
    h(
      ".card",
      field(
        t("Name of the exam"),
        h("input", { name: "exam_name", value: exam.name, required: true, pattern: ".*\\S.*", maxLength: 100 }),
      ),
    ),
    !exam.started &&
      exam.preview.marked > 0 &&
      h(
        ".card",
        h("h2", t("The {marked} {marked:mark|marks} already in the sheet", exam.preview)),
        choice(
          "checkbox",
          "marks_are_random",
          "on",
          exam.marks_are_random,
          t("These answers were picked at random"),
          t(
            "They then count as the random sample. If they are one class, or the easy ones, leave this off: they are still learned from.",
          ),
        ),
      ),
    !exam.started && wayChoices(),
    h(
      ".card",
      h("h2", t("How many automatic marks may be wrong")),
      h(
        ".fields",
        inPercent("max_error"),
        inPercent("max_auto_error"),
        number("tolerance", exam.budget.tolerance, t("points")),
      ),
      choice(
        "checkbox",
        "confidence",
        "on",
        exam.budget.confidence !== null,
        t("Hold the limits with confidence, not just on average"),
        t("95 % unless set otherwise. You will mark more answers."),
      ),
    ),
    h(".card", h("h2", t("Model")), ...modelChoices(models, exam.model, server)),
    h(
      ".actions.end.sticky",
      h("button.danger.first", { type: "button", onclick: remove }, t("Delete this exam")),
      h("button", { type: "button", onclick: copy }, t("Copy for next year")),
      // Starting is for good, so Enter in a field must not do it.
      exam.started
        ? h("button.primary", t("Save"))
        : h(
            "button.primary",
            { type: "button", disabled: Boolean(open), onclick: ({ target }) => whileDisabled(target, start) },
            t("Start marking"),
          ),
    ),
  );
  /** @param {string} name */
  const radios = (name) => /** @type {RadioNodeList} */ (form.elements.namedItem(name));
  const wayKey = `way ${exam.id}`;
  if (!exam.started) radios("way").value = sessionStorage.getItem(wayKey) ?? radios("way").value;
  const showServer = () =>
    server.show(models.some((model) => model.asks_server && model.name === radios("model").value));
  showServer();
  form.onchange = () => {
    showServer();
    if (!exam.started) sessionStorage.setItem(wayKey, radios("way").value);
  };
  const typed = () => JSON.stringify([changesIn(form, exam), server.typed()]);
  let saved = typed();

  async function save() {
    const changes = changesIn(form, exam);
    if (!form.reportValidity()) return false;
    const n = exam.started ? await countWithdrawn(exam, changes) : 0;
    if (
      n &&
      !(await agrees(
        t("Settings"),
        h(
          "p",
          t(
            "This withdraws the automatic marks of {n} {n:student|students}, and any audit of them. The history keeps them.",
            { n },
          ),
        ),
        t("Save"),
      ))
    )
      return false;
    await server.save();
    await api("PATCH", signed(`/exams/${exam.id}${n ? "?marks=reopen" : ""}`), {
      ...changes,
      version: exam.started ? exam.version : null,
    });
    saved = JSON.stringify([changes, server.typed()]);
    return true;
  }
  /** @param {string} address */
  const go = (address) => {
    onLeaving(null);
    location.hash = address;
  };
  function remove() {
    return deleteExam(exam, () => go("#/"));
  }
  async function copy() {
    const name = h("input", { value: t("{name} (copy)", exam).slice(0, 100), maxLength: 100 });
    const body = [
      h(
        "p",
        t(
          "The copy has the rubric, the settings and your comments. It has no students, answers or marks, and no comment that came from a sheet, names a student or quotes one.",
        ),
      ),
      field(t("Name of the exam"), name),
    ];
    if (!(await agrees(t("Copy for next year"), body, t("Make the copy")))) return;
    /** @type {Exam} */
    const made = await api("POST", `/exams/${exam.id}/copy?name=${encodeURIComponent(name.value.trim() || exam.name)}`);
    location.hash = `#/exams/${made.id}`;
  }
  async function start() {
    if (!(await save())) return;
    await api("POST", `/exams/${exam.id}/grid/start?way=${radios("way").value}`);
    const isWholeTest = Object.keys(exam.rubric.questions).length > MOST_WITHOUT_OVERVIEW;
    // The first page adds the further classes' sheets.
    go(`#/exams/${exam.id}/${isWholeTest || hasKeptSheets(exam) ? "overview" : "mark"}`);
  }
  form.onsubmit = (event) => {
    event.preventDefault();
    if (exam.started)
      whileDisabled(
        /** @type {HTMLButtonElement} */ (event.submitter),
        async () => (await save()) && reload().then(() => toast(t("Saved."), "good")),
      );
  };
  onLeaving(async () => {
    if (typed() === saved) return true;
    if (!exam.started && form.checkValidity()) return save();
    const buttons = [
      ["", t("Stay here")],
      ["leave", t("Leave without saving"), "danger"],
      ["save", t("Save"), "primary"],
    ];
    const chosen = await ask(t("These settings have not been saved"), null, buttons);
    return chosen === "save" ? save() : Boolean(chosen);
  });
  addEventListener("beforeunload", (event) => typed() !== saved && event.preventDefault(), { signal });
  fill(
    root,
    h(
      ".narrow",
      h("h1", t("Settings")),
      h(
        "p.soft",
        exam.started
          ? t("Another budget or model withdraws the automatic marks and their audit. Your own marks stay.")
          : t("The defaults suit most classes, and can be changed later."),
      ),
      form,
    ),
  );
}

function wayChoices() {
  return h(
    ".card",
    h("h2", t("How to mark")),
    ["by_size", "groups", "sample"].map((way) =>
      choice("radio", "way", way, way === "by_size", wayNames()[way], wayHints()[way]),
    ),
  );
}
