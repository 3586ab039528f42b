// Writing or loading the rubric. What is typed stays in this tab until it is saved or discarded.

import { api, asRefusal, download, signed } from "../api.js";
import { ask, chooseFile, fill, h, toast } from "../dom.js";
import { t } from "../language.js";
import { askRemarking, remarkedNotice } from "../ledger/remarking.js";
import { questionEditor } from "./question.js";
import { ruleNames } from "./rules.js";
import { dropKeyTable, showTable, takeKeyTable, waitingTable } from "./table.js";

const FEWEST_TO_DOUBT_A_RULE = 3;

/**
 * @typedef {{version: number, marks?: string, previewed?: number, reopening?: string, replacing?: boolean}} Choices
 * @typedef {(choices: Choices) => Promise<RubricForms>} Put
 * @typedef {(choices: Choices) => Promise<Remarking>} PreviewOf
 * @typedef {RubricForms & {names: string[]}} Draft The edited forms, and the names that all questions had then.
 */

/**
 * Sends a change, and asks what only the teacher can decide. Resolves to the saved `forms` and the `preview` that she
 * agreed to, or to null if she thinks better of it.
 * @param {Exam} exam
 * @param {{put: Put, previewOf: PreviewOf}} requests
 * @param {Choices} choices
 * @param {Remarking} [preview]
 * @returns {Promise<{forms: RubricForms, preview?: Remarking} | null>}
 */
async function settled(exam, requests, choices, preview) {
  try {
    return { forms: await requests.put(choices), preview };
  } catch (error) {
    const { code, message } = asRefusal(error);
    if (["marks_affected", "finalised"].includes(code)) {
      const chosen = await askRemarking(exam, (marks) => requests.previewOf({ ...choices, marks }), {
        isAgain: Boolean(preview),
      });
      if (!chosen) return null;
      const { marks, reopening } = chosen;
      return settled(
        exam,
        requests,
        { ...choices, marks, reopening, previewed: chosen.preview.version },
        chosen.preview,
      );
    }
    if (code !== "conflict" || choices.replacing) throw error;
    const replace = await ask(
      t("The rubric was changed elsewhere"),
      [h("p", message), h("p.soft", t("To see the other version, cancel and choose Discard changes."))],
      [
        ["", t("Cancel")],
        ["replace", t("Replace it with mine"), "danger"],
      ],
    );
    return replace ? settled(exam, requests, { version: choices.version, replacing: true }) : null;
  }
}

/**
 * A draft's forms under the names that their questions now have: another choice of columns can rename one.
 * @param {Draft} draft
 * @param {string[]} names
 */
function underPresentNames(draft, names) {
  /** @param {string} name */
  const present = (name) => {
    const inItsPlace = draft.names.length === names.length && names[draft.names.indexOf(name)];
    return inItsPlace && !names.includes(name) && !draft.names.includes(inItsPlace) ? inItsPlace : name;
  };
  return draft.questions.map((form) => ({ ...form, name: present(form.name) }));
}

/** @param {PageContext} context */
export async function rubricPage({ root, exam, question, signal, onLeaving }) {
  const [path, draftKey] = [`/exams/${exam.id}/rubric-form`, `rubric ${exam.id}`];
  const status = h("span.soft.first", { role: "status" });
  /** @type {QuestionForm[]} */
  let saved = [];
  /** @type {QuestionForm[]} */
  let setAside = [];
  /** @type {ReturnType<typeof questionEditor>[]} */
  let editors = [];
  /** @type {Promise<boolean> | null} */
  let saving = null;
  let version = 0;
  const edited = () => editors.filter(({ form }, index) => JSON.stringify(form) !== JSON.stringify(saved[index]));

  function keepDraft() {
    const questions = [...edited().map(({ form }) => form), ...setAside];
    if (questions.length)
      sessionStorage.setItem(draftKey, JSON.stringify({ questions, version, names: saved.map(({ name }) => name) }));
    else sessionStorage.removeItem(draftKey);
    fill(status, edited().length > 0 && t("Not saved yet"));
  }

  /** Shows the first fault, if there is one. */
  async function hasFault() {
    const faults = await Promise.all(
      edited().map(async (editor) => ({
        editor,
        fault: (await editor.check()).remarks.find(({ level }) => level === "fault"),
      })),
    );
    const { editor, fault } = faults.find((found) => found.fault) ?? {};
    if (fault) editor?.pointAt(fault);
    return Boolean(fault);
  }

  /** A new rule that every answer breaks is far likelier to be mistyped than meant. */
  async function mayPenaliseAll() {
    for (const editor of edited()) {
      const { form } = editor;
      const before = saved.find(({ name }) => name === form.name)?.rules.map((rule) => JSON.stringify(rule));
      const [row] =
        Object.entries((await editor.check()).effects).find(
          ([place, { count, total }]) =>
            count === total &&
            total >= FEWEST_TO_DOUBT_A_RULE &&
            !before?.includes(JSON.stringify(form.rules[Number(place)])),
        ) ?? [];
      if (!row) continue;
      const words = h(
        "p",
        t("No answer to “{question}” meets the rule “{rule}”. Is it typed as you meant?", {
          question: form.name,
          rule: ruleNames()[form.rules[Number(row)].kind],
        }),
      );
      if (
        await ask(t("Every answer would lose points"), words, [
          ["", t("Mend it"), "primary"],
          ["keep", t("Save it as it is")],
        ])
      )
        continue;
      editor.pointAt({ field: `rules.${row}` });
      return false;
    }
    return true;
  }

  /** @param {Put} put @param {PreviewOf} previewOf */
  async function send(put, previewOf) {
    // Typing during the save would be drawn over.
    root.inert = true;
    const sent = await settled(exam, { put, previewOf }, { version }).finally(() => (root.inert = false));
    if (!sent) return false;
    draw(sent.forms);
    const notice = sent.preview && remarkedNotice(exam, sent.preview);
    if (notice) {
      root.querySelector(".title")?.after(notice);
      scrollTo(0, 0);
    }
    toast(t("Saved."), "good");
    return true;
  }

  async function saveOnce() {
    if (!edited().length) return true;
    if (await hasFault()) {
      toast(t("Something in the rubric needs mending"));
      return false;
    }
    if (!(await mayPenaliseAll())) return false;
    const questions = edited().map(({ form }) => form);
    return send(
      (choices) => api("PUT", signed(path), { questions, ...choices }),
      (choices) => api("POST", `${path}/preview`, { questions, ...choices }),
    );
  }
  const save = () => (saving ??= saveOnce().finally(() => (saving = null)));

  const mayDiscard = async () =>
    !edited().length ||
    ask(t("Discard what you have typed?"), h("p", t("Your changes since the last save will be lost.")), [
      ["", t("Cancel")],
      ["discard", t("Discard"), "danger"],
    ]);

  /** Sends a rubric file, and resolves to whether it was saved. @param {File} file */
  function sendFile(file) {
    /** @param {string} route @param {object} query */
    const address = (route, query) =>
      `/exams/${exam.id}/${route}?${new URLSearchParams(Object.entries({ file: file.name, ...query }).map(([name, value]) => [name, String(value)]))}`;
    /** @type {Put} */
    const put = async ({ replacing, version: seen, ...choices }) => {
      await api("PUT", signed(address("rubric", replacing ? choices : { ...choices, version: seen })), file);
      return api("GET", path);
    };
    return send(put, ({ marks }) => api("POST", address("rubric/preview", { marks }), file));
  }

  /** Shows the table that waits, if there is one. Accepted, it is saved as any rubric file is. */
  async function offerTable() {
    const waiting = waitingTable(exam);
    if (!waiting) return false;
    /** @param {File} rubric @param {boolean} start */
    async function accept(rubric, start) {
      if (!(await sendFile(rubric))) return;
      dropKeyTable();
      if (start) await api("POST", `/exams/${exam.id}/grid/start`);
      if (start || !(exam.started || exam.preview.answers)) location.hash = `#/exams/${exam.id}`;
    }
    async function cancel() {
      dropKeyTable();
      draw(await api("GET", path));
    }
    await showTable({ root, exam, signal }, waiting, { accept, cancel });
    return true;
  }

  /** @param {File} file */
  async function load(file) {
    // The server's words for these would send the teacher to the command line.
    if (!file.size || /\.(pdf|docx?|jtd)$/i.test(file.name)) {
      return toast(
        t(
          "{name} is neither a table of right answers nor a rubric file. Paste its table on this page, or its wording into the fields below.",
          { name: file.name },
        ),
      );
    }
    if (!(await mayDiscard())) return;
    const isTable = /\.(xls[xm]?|ods|[ct]sv)$/i.test(file.name);
    if (await takeKeyTable(file, { exam: exam.id, meant: isTable })) {
      draw({ questions: saved, version });
      return offerTable();
    }
    const before = saved.map((form) => JSON.stringify(form));
    const isLoaded = await sendFile(file);
    const unchanged = saved.filter((form) => before.includes(JSON.stringify(form))).map(({ name }) => name);
    if (isLoaded && unchanged.length)
      root
        .querySelector(".title")
        ?.after(
          h(
            "p.notice",
            t("The file changed nothing in {questions}. It applies only to questions of the same name.", {
              questions: unchanged.join(", "),
            }),
          ),
        );
  }
  const input = chooseFile(".xlsx,.xlsm,.csv,.tsv,.txt,.yaml,.yml,.json", load);

  /** Cells that are pasted outside the fields are a table. @param {ClipboardEvent} event */
  function paste({ target, clipboardData }) {
    const text = clipboardData?.getData("text/plain") ?? "";
    if (document.querySelector("dialog") || (target instanceof Element && target.matches("input, textarea"))) return;
    if (text.includes("\t")) load(new File(["\ufeff", text], `${t("Pasted table")}.tsv`));
  }

  async function leave() {
    if (!(await hasFault())) return save();
    const choice = await ask(
      t("Something in the rubric needs mending"),
      h(
        "p",
        t("Your changes cannot be saved or used as they are. If you leave, they wait here until you close this tab."),
      ),
      [
        ["", t("Mend it"), "primary"],
        ["leave", t("Leave for now")],
      ],
    );
    return Boolean(choice);
  }

  /** @param {RubricForms} latest @param {Draft | null} [draft] */
  function draw(latest, draft) {
    /** @param {number} index */
    const wasOpen = (index) => editors[index]?.card.open ?? index + 1 === (question || 1);
    saved = latest.questions;
    const names = saved.map(({ name }) => name);
    const typed = draft ? underPresentNames(draft, names) : setAside;
    // What was typed for a question whose column is out of use waits for it.
    setAside = typed.filter(({ name }) => !names.includes(name));
    version = draft && typed.length > setAside.length ? draft.version : latest.version;
    editors = saved
      .map((form) => structuredClone(typed.find(({ name }) => name === form.name) ?? form))
      .map((form, index) => questionEditor(path, form, { open: wasOpen(index), kinds, signal, onchange: keepDraft }));
    for (const { card } of edited()) card.open = true;
    keepDraft();
    fill(
      root,
      h(
        ".wide",
        h(
          ".title",
          h("h1.grow", t("Rubric")),
          input,
          h("button", { onclick: () => input.click() }, t("Load a file")),
          h("button", { onclick: async () => (await save()) && download(exam, "rubric.yaml") }, t("Save as a file")),
        ),
        h(
          "p.soft",
          exam.started
            ? t(
                "Correct a key, a claim or a scale, and the marks can be corrected with it. Before any mark changes, you see whose.",
              )
            : t(
                "Only the scores are needed. Say what a right answer is, and you get suggestions from the first answer on.",
              ),
        ),
        h(
          "p.soft",
          t("Have a table of right answers and points? Drop its Excel or CSV file here, or paste its cells."),
        ),
        editors.map(({ card }) => card),
        h(
          ".actions.end.sticky",
          status,
          h(
            "button",
            { onclick: async () => (await mayDiscard()) && draw(await api("GET", path)) },
            t("Discard changes"),
          ),
          exam.started
            ? h("button.primary", { onclick: save }, t("Save"))
            : h(
                "button.primary",
                {
                  onclick: async () => {
                    if (await save()) location.hash = `#/exams/${exam.id}/settings`;
                  },
                },
                t("Next: settings"),
              ),
        ),
      ),
    );
  }

  /** @type {[RubricForms, KeyKind[]]} */
  const [latest, kinds] = await Promise.all([api("GET", path), api("GET", `${path}/key-kinds`)]);
  if (signal.aborted) return;
  // A sheet that cannot be read has no questions for the moment, and that must not cost the draft.
  if (!latest.questions.length && exam.preview.problem) {
    return fill(
      root,
      h(
        ".narrow",
        h("p.notice", t("The sheet could not be read. Check its columns first.")),
        h("a", { href: `#/exams/${exam.id}/sheet` }, t("Go to the sheet")),
      ),
    );
  }
  draw(latest, JSON.parse(sessionStorage.getItem(draftKey) ?? "null"));
  // The page is not in the document yet.
  if (!(await offerTable()) && question > 1) setTimeout(() => editors[question - 1]?.card.scrollIntoView());
  onLeaving(leave);
  addEventListener("paste", paste, { signal });
  addEventListener("drop", ({ dataTransfer }) => dataTransfer?.files[0] && load(dataTransfer.files[0]), { signal });
  addEventListener("beforeunload", (event) => edited().length && event.preventDefault(), { signal });
}
