// The error budget and the model; starting an exam, and deleting it.

import { api, signed } from "../api.js";
import { ask, field, fill, h, toast } from "../dom.js";
import { wayChoices } from "../grid/way.js";
import { language, said, t } from "../language.js";
import { serverFields } from "./llm-server.js";

export async function deleteExam(exam, afterwards) {
  const buttons = [["", t("cancel")], ["delete", t("delete.confirm"), "danger"]];
  const { questions } = exam.problem ? { questions: [] } : await api("GET", `/exams/${exam.id}`);
  const n = questions.reduce((sum, { marked, automatic }) => sum + marked + automatic, 0);
  const body = [h("p", t("delete.warning")), n > 0 && h("p.notice", t("delete.marks", { n }))];
  if (!(await ask(t("delete.title", exam), body, buttons))) return;
  await api("DELETE", `/exams/${exam.id}`);
  afterwards();
}

function choice(type, name, value, checked, key) {
  return h("label.choice", h("input", { type, name, value, checked }), h("span", h("b", t(key)), h("small", t(`${key}Hint`))));
}

function changesIn(form, exam) {
  const values = new FormData(form);
  const share = (name) => Number((values.get(name) / 100).toFixed(6));
  const limits = { max_error: share("max_error"), max_auto_error: share("max_auto_error") };
  const confidence = values.has("confidence") ? exam.budget.confidence ?? 0.95 : null;
  return {
    name: values.get("exam_name"),
    model: values.get("model"),
    budget: { ...limits, confidence, tolerance: Number(values.get("tolerance")) },
    ...(exam.started ? {} : { marks_are_random: values.has("marks_are_random") }),
  };
}

/** How many automatic marks another model or budget takes away. The page may be older than they are. */
async function countWithdrawn({ id }, { model, budget }) {
  const exam = await api("GET", `/exams/${id}`);
  const isSame = model === exam.model && Object.keys(budget).every((key) => budget[key] === exam.budget[key]);
  return isSame ? 0 : exam.questions.filter(({ finalised }) => !finalised).reduce((sum, { automatic }) => sum + automatic, 0);
}

function modelChoices(models, chosen, server) {
  const own = (model, key) => model[language === "ja" ? `${key}_ja` : key];
  const radio = (model) => h("label.choice",
    h("input", { type: "radio", name: "model", value: model.name, checked: model.name === chosen }),
    h("span", h("b", own(model, "title")), h("small", own(model, "summary"),
      model.download_megabytes > 0 && ` ${t("model.download", { n: model.download_megabytes })}`)));
  const research = models.filter((model) => model.for_research);
  return [
    models.filter((model) => !model.for_research).map(radio),
    server.element,
    h("details", { open: research.some((model) => model.name === chosen) }, h("summary", t("model.research")), research.map(radio)),
  ];
}

async function once(button, work) {
  button.disabled = true;
  await work().finally(() => (button.disabled = false));
}

export async function settingsPage({ root, exam, reload, signal, onLeaving }) {
  const [{ models }, server] = await Promise.all([api("GET", "/models"), serverFields(exam)]);
  const number = (name, value, unit, max) => field(t(`settings.${name}`),
    h("span.pair", h("input.short", { type: "number", name, value, min: 0, max, step: "any", required: true }), unit),
    t(`settings.${name}Hint`));
  const inPercent = (name) => number(name, Number((exam.budget[name] * 100).toFixed(4)), "%", 100);
  const open = !exam.started && (exam.preview.problem ?? exam.preview.doubt);
  const form = h("form",
    open && h(".notice", h("p", h("b", t("settings.notReady"))), h("p", said(open)),
      h("a", { href: `#/exams/${exam.id}/sheet` }, t("settings.toSheet"))),
    h(".card", field(t("settings.name"), h("input", { name: "exam_name", value: exam.name, required: true, pattern: ".*\\S.*", maxLength: 100 }))),
    !exam.started && exam.preview.marked > 0 && h(".card", h("h2", t("settings.marks", exam.preview)),
      choice("checkbox", "marks_are_random", "on", exam.marks_are_random, "settings.random")),
    !exam.started && wayChoices(),
    h(".card", h("h2", t("settings.budget")),
      h(".fields", inPercent("max_error"), inPercent("max_auto_error"), number("tolerance", exam.budget.tolerance, t("points"))),
      choice("checkbox", "confidence", "on", exam.budget.confidence !== null, "settings.confidence")),
    h(".card", h("h2", t("settings.model")),
      ...modelChoices(models, exam.model, server)),
    h(".actions.end.sticky",
      h("button.danger.first", { type: "button", onclick: remove }, t("delete")),
      // Starting is for good, so Enter in a field must not do it.
      exam.started
        ? h("button.primary", t("save"))
        : h("button.primary", { type: "button", disabled: Boolean(open), onclick: ({ target }) => once(target, start) }, t("settings.start"))));
  const wayKey = `way ${exam.id}`;
  if (!exam.started) form.elements.way.value = sessionStorage.getItem(wayKey) ?? form.elements.way.value;
  const showServer = () => server.show(models.some((own) => own.asks_server && own.name === form.elements.model.value));
  showServer();
  form.onchange = () => {
    showServer();
    if (!exam.started) sessionStorage.setItem(wayKey, form.elements.way.value);
  };
  const typed = () => JSON.stringify([changesIn(form, exam), server.typed()]);
  let saved = typed();

  async function save() {
    const changes = changesIn(form, exam);
    if (!form.reportValidity()) return false;
    const n = exam.started ? await countWithdrawn(exam, changes) : 0;
    if (n && !(await ask(t("tab.settings"), h("p", t("withdraws", { n })), [["", t("cancel")], ["yes", t("save"), "primary"]]))) return false;
    await server.save();
    await api("PATCH", signed(`/exams/${exam.id}${n ? "?marks=reopen" : ""}`), { ...changes, version: exam.started ? exam.version : null });
    saved = JSON.stringify([changes, server.typed()]);
    return true;
  }
  const go = (address) => {
    onLeaving(null);
    location.hash = address;
  };
  function remove() {
    return deleteExam(exam, () => go("#/"));
  }
  async function start() {
    if (!(await save())) return;
    await api("POST", `/exams/${exam.id}/grid/start?way=${form.elements.way.value}`);
    go(`#/exams/${exam.id}/mark`);
  }
  form.onsubmit = (event) => {
    event.preventDefault();
    if (exam.started) once(event.submitter, async () => (await save()) && reload().then(() => toast(t("saved"), "good")));
  };
  onLeaving(async () => {
    if (typed() === saved) return true;
    if (!exam.started && form.checkValidity()) return save();
    const buttons = [["", t("settings.stay")], ["leave", t("settings.discard"), "danger"], ["save", t("save"), "primary"]];
    const chosen = await ask(t("settings.unsaved"), null, buttons);
    return chosen === "save" ? save() : Boolean(chosen);
  });
  addEventListener("beforeunload", (event) => typed() !== saved && event.preventDefault(), { signal });
  fill(root, h(".narrow", h("h1", t("tab.settings")), h("p.soft", t(exam.started ? "settings.leadStarted" : "settings.lead")), form));
}
