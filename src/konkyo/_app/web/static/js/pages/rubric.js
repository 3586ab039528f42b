// Writing or loading the rubric.

import { api, download } from "../api.js";
import { ask, chooseFile, field, fill, h, toast } from "../dom.js";
import { t } from "../language.js";
import { rulesEditor, splitList } from "./rules.js";

/** A question as its form holds it: criteria in a list, so that they can be renamed. */
function toForm([name, question]) {
  const criteria = Object.entries(question.criteria ?? {}).map(([key, own]) => ({
    name: key,
    description: own.description ?? "",
    scores: (own.scores ?? []).join(", "),
    phrases: (own.key_phrases ?? []).join("\n"),
  }));
  const { prompt = "", model_answers: modelAnswers = [], rules = [] } = structuredClone(question);
  return { name, prompt, modelAnswers: modelAnswers.length ? modelAnswers : [""], criteria, rules };
}

function fromForm({ name, prompt, modelAnswers, criteria, rules }) {
  const names = criteria.map((own) => own.name.trim());
  if (names.includes("") || new Set(names).size < names.length) throw new Error(t("rubric.names", { name }));
  const written = (texts) => texts.filter((text) => text.trim());
  const entries = criteria.map((own, index) => [names[index], {
    description: own.description,
    scores: splitList(own.scores.replace(/\s+/g, ",")),
    key_phrases: written(own.phrases.split("\n")),
  }]);
  return [name, { prompt, model_answers: written(modelAnswers), criteria: Object.fromEntries(entries), rules }];
}

const bound = (tag, owner, key, properties = {}) =>
  h(tag, { ...properties, value: owner[key], oninput: ({ target }) => (owner[key] = target.value) });

function criterionRow(criterion, index, remove) {
  return h(`.criterion-form.c${index % 8}`,
    field(t("rubric.name"), bound("input", criterion, "name")),
    field(t("rubric.description"), bound("textarea", criterion, "description", { rows: 2 })),
    field(t("rubric.scores"), bound("input", criterion, "scores", { placeholder: "0, 1, 2" })),
    field(t("rubric.phrases"), bound("textarea", criterion, "phrases", { rows: 2, placeholder: t("rubric.lines") })),
    h("button.quiet", { onclick: remove, disabled: !remove, "aria-label": t("remove"), title: t("remove") }, "✕"));
}

function questionForm(form, isOpen) {
  const card = h("details.card.question-form", { open: isOpen });
  const then = (change) => () => {
    change();
    draw();
  };
  const freeName = () => [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"].find((name) => !form.criteria.some((own) => own.name === name));
  const addCriterion = () => form.criteria.push({ name: freeName() ?? "", description: "", scores: "0, 1", phrases: "" });
  function draw() {
    fill(card,
      h("summary", form.name),
      field(t("prompt"), bound("textarea", form, "prompt", { rows: 2 })),
      form.modelAnswers.map((_, index) => field(t("modelAnswer"), bound("textarea", form.modelAnswers, index, { rows: 2 }))),
      h("button.quiet", { onclick: then(() => form.modelAnswers.push("")) }, t("rubric.addModelAnswer")),
      h("h3", t("rubric.criteria")),
      form.criteria.map((criterion, index) =>
        criterionRow(criterion, index, form.criteria.length > 1 ? then(() => form.criteria.splice(index, 1)) : null)),
      h("button.quiet", { onclick: then(addCriterion) }, t("rubric.addCriterion")),
      h("h3", t("rubric.rules"), " ", h("small", t("rubric.rulesHint"))),
      rulesEditor(form.rules));
  }
  draw();
  return card;
}

/** Null if the teacher thinks better of it. */
async function send(exam, body, name) {
  const put = (more = "") => api("PUT", `/exams/${exam.id}/rubric?file=${encodeURIComponent(name)}${more}`, body);
  try {
    return await put();
  } catch (error) {
    if (error.code !== "marks_affected") throw error;
    const choice = await ask(t("rubric.affects"), [h("p", error.message), h("p.soft", t("rubric.affectsHint"))],
      [["", t("cancel")], ["keep", t("rubric.keep")], ["reopen", t("rubric.reopen"), "primary"]]);
    return choice ? put(`&marks=${choice}`) : null;
  }
}

export function rubricPage({ root, exam, question, signal, onLeaving }) {
  let forms, savedAs;
  const isEdited = () => JSON.stringify(forms) !== savedAs;
  async function replace(body, name) {
    const saved = await send(exam, body, name);
    if (!saved) return false;
    draw(saved.rubric);
    toast(t("saved"), "good");
    return true;
  }
  const save = async () => !isEdited() || replace({ questions: Object.fromEntries(forms.map(fromForm)) }, t("tab.rubric"));
  const input = chooseFile(".yaml,.yml,.json", (file) => replace(file, file.name));
  function draw(rubric) {
    forms = exam.preview.questions.map((name) => toForm([name, rubric.questions[name]]));
    savedAs = JSON.stringify(forms);
    fill(root, h(".wide",
      h(".title", h("h1.grow", t("tab.rubric")), input,
        h("button", { onclick: () => input.click() }, t("rubric.load")),
        h("button", { onclick: async () => (await save()) && download(exam, "rubric.yaml") }, t("rubric.download"))),
      h("p.soft", t(exam.started ? "rubric.leadStarted" : "rubric.lead")),
      forms.map((form, index) => questionForm(form, index + 1 === (question || 1))),
      h(".actions.end.sticky", exam.started
        ? [h("button", { onclick: () => draw(rubric) }, t("rubric.discard")), h("button.primary", { onclick: save }, t("save"))]
        : h("button.primary", { onclick: () => (location.hash = `#/exams/${exam.id}/settings`) }, t("rubric.next")))));
  }
  draw(exam.rubric);
  onLeaving(save);
  addEventListener("beforeunload", (event) => isEdited() && event.preventDefault(), { signal });
}
