// The error budget and the model; starting an exam, and deleting it.

import { api, signed } from "../api.js";
import { ask, field, fill, h, toast } from "../dom.js";
import { wayChoices } from "../grid/way.js";
import { language, t } from "../language.js";

export async function deleteExam(exam, afterwards) {
  const buttons = [["", t("cancel")], ["delete", t("delete.confirm"), "danger"]];
  if (!(await ask(t("delete.title", exam), h("p", t("delete.warning")), buttons))) return;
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

/** Another model or budget takes the automatic marks away, so it asks first. */
function mayWithdraw(exam, { model, budget }) {
  const n = exam.questions.filter(({ finalised }) => !finalised).reduce((sum, own) => sum + own.automatic, 0);
  const isSame = model === exam.model && Object.keys(budget).every((key) => budget[key] === exam.budget[key]);
  return isSame || !n || ask(t("tab.settings"), h("p", t("withdraws", { n })), [["", t("cancel")], ["yes", t("save"), "primary"]]);
}

function modelChoices(models, chosen) {
  const own = (model, key) => model[language === "ja" ? `${key}_ja` : key];
  const radio = (model) => h("label.choice",
    h("input", { type: "radio", name: "model", value: model.name, checked: model.name === chosen }),
    h("span", h("b", own(model, "title")), h("small", own(model, "summary"),
      model.download_megabytes > 0 && ` ${t("model.download", { n: model.download_megabytes })}`)));
  const research = models.filter((model) => model.for_research);
  return [
    models.filter((model) => !model.for_research).map(radio),
    h("details", { open: research.some((model) => model.name === chosen) }, h("summary", t("model.research")), research.map(radio)),
  ];
}

export async function settingsPage({ root, exam, reload, onLeaving }) {
  const { models } = await api("GET", "/models");
  const number = (name, value, unit, max) => field(t(`settings.${name}`),
    h("span.pair", h("input.short", { type: "number", name, value, min: 0, max, step: "any", required: true }), unit),
    t(`settings.${name}Hint`));
  const inPercent = (name) => number(name, Number((exam.budget[name] * 100).toFixed(4)), "%", 100);
  const form = h("form",
    h(".card", field(t("settings.name"), h("input", { name: "exam_name", value: exam.name, required: true, maxLength: 100 }))),
    !exam.started && exam.preview.marked > 0 && h(".card", h("h2", t("settings.marks", exam.preview)),
      choice("checkbox", "marks_are_random", "on", exam.marks_are_random, "settings.random")),
    !exam.started && wayChoices(),
    h(".card", h("h2", t("settings.budget")),
      h(".fields", inPercent("max_error"), inPercent("max_auto_error"), number("tolerance", exam.budget.tolerance, t("points"))),
      choice("checkbox", "confidence", "on", exam.budget.confidence !== null, "settings.confidence")),
    h(".card", h("h2", t("settings.model")),
      ...modelChoices(models, exam.model)),
    h(".actions.end.sticky",
      h("button.danger.first", { type: "button", onclick: remove }, t("delete")),
      h("button.primary", t(exam.started ? "save" : "settings.start"))));
  const save = () => api("PATCH", signed(`/exams/${exam.id}`), { ...changesIn(form, exam), version: exam.started ? exam.version : null });
  const go = (address) => {
    onLeaving(null);
    location.hash = address;
  };
  function remove() {
    return deleteExam(exam, () => go("#/"));
  }
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (!(await mayWithdraw(exam, changesIn(form, exam)))) return;
    event.submitter.disabled = true;
    try {
      await save();
      if (exam.started) {
        await reload();
        toast(t("saved"), "good");
        return;
      }
      await api("POST", `/exams/${exam.id}/grid/start?way=${new FormData(form).get("way")}`);
      go(`#/exams/${exam.id}/mark`);
    } finally {
      event.submitter.disabled = false;
    }
  };
  if (!exam.started) onLeaving(() => form.checkValidity() && save().then(() => true) || form.reportValidity());
  fill(root, h(".narrow", h("h1", t("tab.settings")), h("p.soft", t(exam.started ? "settings.leadStarted" : "settings.lead")), form));
}
