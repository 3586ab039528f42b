// One question's form. It edits `form` in place, and the server says what each change means.

import { api } from "../api.js";
import { fill, findAll, h, toast } from "../dom.js";
import { t } from "../language.js";
import { criterionForm, newCriterion, showDerived } from "./criterion.js";
import { aspectChoice, Row, showRemarks } from "./fields.js";
import { addRule, ruleRows, showEffects } from "./rules.js";
import { trialBox } from "./trial.js";

const PAUSE = 300;

/**
 * @param {string} path
 * @param {QuestionForm} form
 * @param {{open: boolean, kinds: KeyKind[], signal: AbortSignal, onchange: () => void}} options
 */
export function questionEditor(path, form, { open, kinds, signal, onchange }) {
  const [fields, rules, scales] = [h(".question-fields"), h(".rules"), h("small.scales")];
  const trial = trialBox(
    (text) => api("POST", `${path}/try`, { question: form, text }),
    () => form.criteria.every(({ key }) => key.kind !== "written"),
  );
  const card = h("details.card.question-form", { open }, h("summary", form.name, scales), fields, trial.element);
  const hasGuide = form.description !== "";
  const question = new Row({ changed, redraw }, form);
  let [timer, edits, names] = [0, 0, ""];
  // A pasted guide brings its rules along. One that is being typed is unfinished, so its rules are only offered.
  let isPasted = false;
  fields.addEventListener("paste", ({ target }) => {
    isPasted = target instanceof HTMLElement && Boolean(target.dataset.field?.endsWith("description"));
  });

  /** Resolves to the remarks and the rules' effects. They are shown only if the form is still as it was sent. */
  async function check() {
    clearTimeout(timer);
    const sent = edits;
    /** @type {FormCheck} */
    const found = await api("POST", `${path}/check`, form);
    const { remarks, effects, offered } = found;
    if (sent !== edits) return { remarks, effects };
    const takesRules = isPasted && offered.length > 0;
    isPasted = false;
    if (takesRules) {
      form.rules.push(...offered);
      drawRules();
      changed(0);
      return { remarks, effects };
    }
    showRemarks(card, question, remarks);
    showDerived(card, question, found);
    showEffects(card, form, effects);
    return { remarks, effects };
  }
  const checkQuietly = () => check().catch((error) => signal.aborted || toast(error.message));

  function changed(pause = PAUSE) {
    edits++;
    onchange();
    drawScales();
    trial.outdate();
    // A condition lists the criteria by name.
    if (names !== JSON.stringify(form.criteria.map(({ name }) => name))) drawRules();
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (signal.aborted) return;
      checkQuietly();
      trial.runIfInstant();
    }, pause);
  }

  /** A folded question's guessed scores would otherwise never be seen. */
  const drawScales = () =>
    fill(
      scales,
      `${t("Scores")} ${form.criteria.map(({ scores }) => scores).join(" + ")}　${form.model_answers[0]?.slice(0, 40) ?? ""}`,
      form.unread.length > 0 && h("span.badge.review", t("A note was not understood")),
    );

  /** The table's own note, and each part of it that holds answers back until the teacher has dealt with it. */
  function tableNotes() {
    const unread = form.unread.map(({ text }, index) => {
      const onclick = () => {
        form.unread.splice(index, 1);
        redraw("prompt");
      };
      const button = h("button.quiet", { onclick }, t("It is in the key now, or changes no mark"));
      return h("p.unread", t("Not understood, so you mark what it may affect: "), h("mark", text), button);
    });
    return [form.note && h("p.soft.lines", t("Note in your table: {note}", { note: form.note })), unread];
  }

  function drawRules() {
    names = JSON.stringify(form.criteria.map(({ name }) => name));
    fill(rules, ruleRows(question));
  }

  function draw() {
    const modelAnswers = question.child("model_answers");
    drawRules();
    fill(
      fields,
      tableNotes(),
      h(
        ".asked",
        question.field("prompt", t("Question §prompt"), question.text("textarea", "prompt", { rows: 2 })),
        question.field("aspect", t("Aspect"), aspectChoice(question, t("None"))),
      ),
      form.model_answers.map((_, index) =>
        modelAnswers.field(String(index), t("Model answer"), modelAnswers.text("textarea", index, { rows: 2 })),
      ),
      question.addButton("model_answers", t("+ Add a model answer"), () => ""),
      hasGuide && question.field("description", t("Marking guide"), question.text("textarea", "description")),
      h("h3", t("Criteria")),
      form.criteria.map((_, index) => criterionForm(question, index, kinds)),
      question.addButton("criteria", t("+ Add a criterion"), () => newCriterion(form), ".name"),
      h("h3", t("Rules"), " ", h("small", t("Applied to the total for you. Do not deduct for them yourself."))),
      rules,
      addRule(question),
    );
  }

  /** @param {string} field */
  const focus = (field) => findAll(card, `[data-field="${field}"]`)[0]?.focus();

  /** @param {string} field */
  function redraw(field) {
    draw();
    focus(field);
    changed(0);
  }

  /** @param {{field: string}} remark */
  function pointAt({ field }) {
    card.open = true;
    card.querySelector(`[data-for="${field}"]`)?.scrollIntoView({ block: "center" });
    focus(field);
  }

  draw();
  drawScales();
  // This also fires for a card that starts open.
  card.ontoggle = () => card.open && checkQuietly();
  return { form, card, check, pointAt };
}
