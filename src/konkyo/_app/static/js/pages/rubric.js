// Writing or loading the rubric. What is typed stays in this tab until it is saved or discarded.

import { api, download, signed } from "../api.js";
import { ask, chooseFile, fill, h, toast } from "../dom.js";
import { t } from "../language.js";
import { askRemarking, remarkedNotice } from "../ledger/remarking.js";
import { questionEditor } from "../rubric/question.js";

const FEWEST_TO_DOUBT_A_RULE = 3;

/**
 * Sends a change, and asks what only the teacher can decide. Resolves to the saved `forms` and the `preview` that she
 * agreed to, or to null if she thinks better of it.
 */
async function settled(exam, requests, choices, preview) {
  try {
    return { forms: await requests.put(choices), preview };
  } catch (error) {
    if (["marks_affected", "finalised"].includes(error.code)) {
      const chosen = await askRemarking(exam, (marks) => requests.previewOf({ ...choices, marks }), { isAgain: Boolean(preview) });
      return chosen && settled(exam, requests, { ...choices, marks: chosen.marks, previewed: chosen.preview.version }, chosen.preview);
    }
    if (error.code !== "conflict" || choices.replacing) throw error;
    const replace = await ask(t("rubric.conflict"), [h("p", error.message), h("p.soft", t("rubric.conflictHint"))],
      [["", t("cancel")], ["replace", t("rubric.overwrite"), "danger"]]);
    return replace ? settled(exam, requests, { version: choices.version, replacing: true }) : null;
  }
}

/** A draft's forms under the names that their questions now have: another choice of columns can rename one. */
function underPresentNames(draft, names) {
  const present = (name) => {
    const inItsPlace = draft.names.length === names.length && names[draft.names.indexOf(name)];
    return inItsPlace && !names.includes(name) && !draft.names.includes(inItsPlace) ? inItsPlace : name;
  };
  return draft.questions.map((form) => ({ ...form, name: present(form.name) }));
}

export async function rubricPage({ root, exam, question, signal, onLeaving }) {
  const [path, draftKey] = [`/exams/${exam.id}/rubric-form`, `rubric ${exam.id}`];
  const status = h("span.soft.first", { role: "status" });
  let saved, version, editors = [], setAside = [], saving = null;
  const edited = () => editors.filter(({ form }, index) => JSON.stringify(form) !== JSON.stringify(saved[index]));

  function keepDraft() {
    const questions = [...edited().map(({ form }) => form), ...setAside];
    if (questions.length) sessionStorage.setItem(draftKey, JSON.stringify({ questions, version, names: saved.map(({ name }) => name) }));
    else sessionStorage.removeItem(draftKey);
    fill(status, edited().length > 0 && t("rubric.unsaved"));
  }

  /** Shows the first fault, if there is one. */
  async function hasFault() {
    const faults = await Promise.all(edited().map(async (editor) =>
      [editor, (await editor.check()).remarks.find(({ level }) => level === "fault")]));
    const [editor, fault] = faults.find(([, own]) => own) ?? [];
    editor?.pointAt(fault);
    return Boolean(editor);
  }

  /** A new rule that every answer breaks is far likelier to be mistyped than meant. */
  async function mayPenaliseAll() {
    for (const editor of edited()) {
      const { form } = editor;
      const before = saved.find(({ name }) => name === form.name).rules.map((rule) => JSON.stringify(rule));
      const [row] = Object.entries((await editor.check()).effects).find(([own, { count, total }]) =>
        count === total && total >= FEWEST_TO_DOUBT_A_RULE && !before.includes(JSON.stringify(form.rules[own]))) ?? [];
      if (!row) continue;
      const words = h("p", t("rubric.everyoneHint", { question: form.name, rule: t(`rule.${form.rules[row].kind}`) }));
      if (await ask(t("rubric.everyone"), words, [["", t("rubric.mend"), "primary"], ["keep", t("rubric.everyoneKeep")]])) continue;
      editor.pointAt({ field: `rules.${row}` });
      return false;
    }
    return true;
  }

  async function send(put, previewOf) {
    // Typing during the save would be drawn over.
    root.inert = true;
    const sent = await settled(exam, { put, previewOf }, { version }).finally(() => (root.inert = false));
    if (!sent) return false;
    draw(sent.forms);
    const notice = sent.preview && remarkedNotice(exam, sent.preview);
    if (notice) {
      root.querySelector(".title").after(notice);
      scrollTo(0, 0);
    }
    toast(t("saved"), "good");
    return true;
  }

  async function saveOnce() {
    if (!edited().length) return true;
    if (await hasFault()) {
      toast(t("rubric.faults"));
      return false;
    }
    if (!(await mayPenaliseAll())) return false;
    const questions = edited().map(({ form }) => form);
    return send((choices) => api("PUT", signed(path), { questions, ...choices }),
      (choices) => api("POST", `${path}/preview`, { questions, ...choices }));
  }
  const save = () => (saving ??= saveOnce().finally(() => (saving = null)));

  const mayDiscard = async () => !edited().length || ask(t("rubric.discardTitle"), h("p", t("rubric.discardHint")),
    [["", t("cancel")], ["discard", t("rubric.discardConfirm"), "danger"]]);

  async function load(file) {
    // The server's words for these would send the teacher to the command line.
    if (!file.size || (await file.slice(0, 4).text()) === "PK\x03\x04" || /\.(pdf|doc|xls|jtd)$/i.test(file.name)) {
      return toast(t("rubric.notAFile", { name: file.name }));
    }
    const before = saved.map((form) => JSON.stringify(form));
    const address = (route, query) => `/exams/${exam.id}/${route}?${new URLSearchParams({ file: file.name, ...query })}`;
    const put = async ({ replacing, version: seen, ...choices }) => {
      await api("PUT", signed(address("rubric", replacing ? choices : { ...choices, version: seen })), file);
      return api("GET", path);
    };
    const isLoaded = (await mayDiscard()) && (await send(put, ({ marks }) => api("POST", address("rubric/preview", { marks }), file)));
    const unchanged = saved.filter((form) => before.includes(JSON.stringify(form))).map(({ name }) => name);
    if (isLoaded && unchanged.length) root.querySelector(".title").after(h("p.notice", t("rubric.unchanged", { questions: unchanged.join(", ") })));
  }
  const input = chooseFile(".yaml,.yml,.json", load);

  async function leave() {
    if (!(await hasFault())) return save();
    const choice = await ask(t("rubric.faults"), h("p", t("rubric.leaveHint")),
      [["", t("rubric.mend"), "primary"], ["leave", t("rubric.leave")]]);
    return Boolean(choice);
  }

  function draw(latest, draft) {
    const wasOpen = (index) => editors[index]?.card.open ?? index + 1 === (question || 1);
    saved = latest.questions;
    const names = saved.map(({ name }) => name);
    const typed = draft ? underPresentNames(draft, names) : setAside;
    // What was typed for a question whose column is out of use waits for it.
    setAside = typed.filter(({ name }) => !names.includes(name));
    version = typed.length > setAside.length ? draft.version : latest.version;
    editors = saved.map((form) => structuredClone(typed.find(({ name }) => name === form.name) ?? form)).map((form, index) =>
      questionEditor(path, form, { open: wasOpen(index), signal, onchange: keepDraft }));
    for (const { card } of edited()) card.open = true;
    keepDraft();
    fill(root, h(".wide",
      h(".title", h("h1.grow", t("tab.rubric")), input,
        h("button", { onclick: () => input.click() }, t("rubric.load")),
        h("button", { onclick: async () => (await save()) && download(exam, "rubric.yaml") }, t("rubric.download"))),
      h("p.soft", t(exam.started ? "rubric.leadStarted" : "rubric.lead")),
      editors.map(({ card }) => card),
      h(".actions.end.sticky", status,
        h("button", { onclick: async () => (await mayDiscard()) && draw(await api("GET", path)) }, t("rubric.discard")),
        exam.started
          ? h("button.primary", { onclick: save }, t("save"))
          : h("button.primary", { onclick: async () => (await save()) && (location.hash = `#/exams/${exam.id}/settings`) }, t("rubric.next")))));
  }

  const latest = await api("GET", path);
  if (signal.aborted) return;
  // A sheet that cannot be read has no questions for the moment, and that must not cost the draft.
  if (!latest.questions.length) {
    return fill(root, h(".narrow", h("p.notice", t("rubric.noQuestions")), h("a", { href: `#/exams/${exam.id}/sheet` }, t("settings.toSheet"))));
  }
  draw(latest, JSON.parse(sessionStorage.getItem(draftKey)));
  onLeaving(leave);
  addEventListener("beforeunload", (event) => edited().length && event.preventDefault(), { signal });
}
