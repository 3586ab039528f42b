// Everything that has been done to the marks, with undo and redo that first show whose marks they change.

import { api, fetchProgress, marker } from "../api.js";
import { agrees, ask, field, fill, h, pager, toast } from "../dom.js";
import { criterionName, t, when } from "../language.js";
import { sendSigned } from "../students/changes.js";
import { actionNames, effectsTable, reasonInput } from "./effects.js";

const A_PAGE = 50;
const MOST_SHOWN = 200;

/** @type {Wording} */
const verbNames = () => ({ undo: t("Undo §history"), redo: t("Redo") });

/** @param {string} name */
const awardChanges = (name) => ({
  everyone: t("{name} given to everyone", { name }),
  dropped: t("{name} dropped", { name }),
  none: t("{name} counted again", { name }),
});

/** @param {Action} action @param {string} name The question's. */
function whatWasDone({ kind, award, award_only: awardOnly }, name) {
  const awarded = award && awardChanges(name)[award];
  return [!awardOnly && actionNames()[kind], awarded].filter(Boolean).join(" · ");
}

/**
 * "undo", "redo" or nothing. The server has the last word, as it knows what has been built on an action.
 * @param {Action} action
 * @param {Progress} [question]
 */
function moveFor({ at, kind, undone, names }, question) {
  if (names.length) return undone ? "redo" : "undo";
  if (kind === "second") return undone ? "redo" : "undo";
  if (!question || (question.finalised && !(kind === "appeal" && at >= question.finalised.at))) return null;
  if (kind === "rubric") return undone ? null : "undo";
  return ["mark", "appeal", "reading"].includes(kind) ? (undone ? "redo" : "undo") : null;
}

/** @param {Action} action */
const namesIn = ({ kind, names, students }) =>
  names.join(", ") + (students > names.length && names.length && kind !== "unmark" ? ", …" : "");

/** @param {PageContext} context */
export async function historyPage({ root, exam }) {
  const [path, list] = [`/exams/${exam.id}/history`, h("div")];

  /** @param {Action} action @param {boolean} backwards */
  async function effects(action, backwards) {
    /** @type {{students: Effect[]}} */
    const { students } = await api("GET", `${path}/${action.id}?limit=${MOST_SHOWN}`);
    return effectsTable(students, { backwards, total: students.length === MOST_SHOWN ? action.students : 0 });
  }

  /** @param {Action} action @param {"undo" | "redo"} verb @param {number} offset */
  async function moveStudents(action, verb, offset) {
    const body = h("p", `${actionNames()[action.kind]}: ${namesIn(action)}`);
    if (!(await agrees(verb === "undo" ? t("Undo this?") : t("Do this again?"), body, verbNames()[verb]))) return;
    const sent = await sendSigned(({ marker, reopening }) =>
      api("POST", `${path}/${action.id}/${verb}`, { marker, reason: reopening }),
    );
    await load(offset);
    if (sent) toast(verb === "undo" ? t("Undone") : t("Done again"), "good");
  }

  /** @param {Action} action @param {"undo" | "redo"} verb @param {number} offset */
  async function move(action, verb, offset) {
    if (action.names.length) return moveStudents(action, verb, offset);
    const reason = reasonInput();
    const {
      automatic: n,
      by_keys: byKeys,
      in_groups: inGroups,
    } = await fetchProgress(`/exams/${exam.id}/questions/${action.question}`);
    const caveat = action.kind === "rubric" &&
      !action.award_only &&
      !byKeys &&
      !inGroups && [
        n > 0 &&
          h(
            "p.notice",
            t("Unless only names were changed, this withdraws {n} automatic {n:mark|marks} and any audit.", { n }),
          ),
        h("p.soft", t("The model then learns again, so automatic marks may differ from those shown here.")),
      ];
    const reading =
      action.reading.length > 0 &&
      h("p.text", (verb === "undo" ? action.reading.toReversed() : action.reading).join(" → "));
    const body = [caveat, reading, await effects(action, verb === "undo"), field(t("Reason (optional)"), reason)];
    if (!(await agrees(verb === "undo" ? t("Undo this?") : t("Do this again?"), body, verbNames()[verb]))) return;
    await api("POST", `${path}/${action.id}/${verb}`, { marker: marker(), reason: reason.value });
    await load(offset);
    toast(verb === "undo" ? t("Undone") : t("Done again"), "good");
  }

  /** @param {Action} action @param {number} offset */
  function actionRow(action, offset) {
    const question = exam.questions.find(({ number }) => number === action.question);
    const verb = moveFor(action, question);
    const title = [whatWasDone(action, question?.name ?? ""), action.target && t("of no. {n}", { n: action.target })]
      .filter(Boolean)
      .join(" ");
    const renamed = Object.entries(action.renamed).map((names) => names.map(criterionName).join(" → "));
    const about = [
      !action.award && question?.name,
      action.students && t("{n} {n:student|students}", { n: action.students }),
      namesIn(action),
      ...renamed,
      action.reading.join(" → "),
      action.by,
      when(action.at),
    ];
    const show = async () => ask(title, await effects(action, false), [["", t("Close")]]);
    return h(
      "li.card.title",
      { "data-action": action.id },
      h("small.number", action.id),
      h(
        ".grow",
        h("b", title),
        " ",
        action.undone && h("span.badge", t("Undone")),
        h("small.about", about.filter(Boolean).join(" · ")),
        action.reason && h("p.lines", action.reason),
      ),
      action.students > 0 &&
        (!action.names.length || action.kind === "unmark") &&
        h("button.quiet", { onclick: show }, t("Whose marks")),
      verb && h("button", { onclick: () => move(action, verb, offset) }, verbNames()[verb]),
    );
  }

  /** @param {number} offset */
  async function load(offset) {
    /** @type {{total: number, actions: Action[]}} */
    const { total, actions } = await api("GET", `${path}?offset=${offset}&limit=${A_PAGE}`);
    fill(
      list,
      h(
        "ul.history",
        actions.map((action) => actionRow(action, offset)),
      ),
      pager({ offset, size: A_PAGE, total }, load),
    );
  }

  await load(0);
  fill(
    root,
    h(
      ".narrow",
      h("h1", t("History")),
      h("p.soft", t("Every change to a mark is kept here. Undoing one adds a line, and erases nothing.")),
      list,
    ),
  );
}
