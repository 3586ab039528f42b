// Everything that has been done to the marks, with undo and redo that first show whose marks they change.

import { api, marker } from "../api.js";
import { ask, field, fill, h, toast } from "../dom.js";
import { criterionName, t, when } from "../language.js";
import { effectsTable, reasonInput } from "./effects.js";

const A_PAGE = 50;
const MOST_SHOWN = 200;

/** "undo", "redo" or nothing. The server has the last word, as it knows what has been built on an action. */
function moveFor({ at, kind, undone }, question) {
  if (!question || (question.finalised && !(kind === "appeal" && at >= question.finalised.at))) return null;
  if (kind === "rubric") return undone ? null : "undo";
  return ["mark", "appeal"].includes(kind) ? (undone ? "redo" : "undo") : null;
}

export async function historyPage({ root, exam }) {
  const [path, list] = [`/exams/${exam.id}/history`, h("div")];

  async function effects(action, backwards) {
    const { students } = await api("GET", `${path}/${action.id}?limit=${MOST_SHOWN}`);
    return effectsTable(students, { backwards, total: students.length === MOST_SHOWN ? action.students : 0 });
  }

  async function move(action, verb, offset) {
    const reason = reasonInput();
    const { automatic: n, by_keys: byKeys, in_groups: inGroups } = await api("GET", `/exams/${exam.id}/questions/${action.question}`);
    const caveat = action.kind === "rubric" && !byKeys && !inGroups
      && [n > 0 && h("p.notice", t("history.undoRubric", { n })), h("p.soft", t("history.relearns"))];
    const body = [caveat, await effects(action, verb === "undo"), field(t("reason"), reason)];
    if (!(await ask(t(`history.${verb}Title`), body, [["", t("cancel")], ["yes", t(`history.${verb}`), "primary"]]))) return;
    await api("POST", `${path}/${action.id}/${verb}`, { marker: marker(), reason: reason.value });
    await load(offset);
    toast(t(verb === "undo" ? "history.undone" : "history.redone"), "good");
  }

  function actionRow(action, offset) {
    const question = exam.questions.find(({ number }) => number === action.question);
    const verb = moveFor(action, question);
    const title = [t(`kind.${action.kind}`), action.target && t("history.target", { n: action.target })].filter(Boolean).join(" ");
    const renamed = Object.entries(action.renamed).map((names) => names.map(criterionName).join(" → "));
    const about = [question?.name, action.students && t("students", { n: action.students }), ...renamed, action.by, when(action.at)];
    const show = async () => ask(title, await effects(action, false), [["", t("close")]]);
    return h("li.card.title", { "data-action": action.id },
      h("small.number", action.id),
      h(".grow", h("b", title), " ", action.undone && h("span.badge", t("history.undone")),
        h("small.about", about.filter(Boolean).join(" · ")), action.reason && h("p.lines", action.reason)),
      action.students > 0 && h("button.quiet", { onclick: show }, t("history.show")),
      verb && h("button", { onclick: () => move(action, verb, offset) }, t(`history.${verb}`)));
  }

  async function load(offset) {
    const { total, actions } = await api("GET", `${path}?offset=${offset}&limit=${A_PAGE}`);
    const turn = (label, to) =>
      h("button", { disabled: to < 0 || to >= total, onclick: () => load(to).then(() => scrollTo(0, 0)) }, t(label));
    fill(list, h("ul.history", actions.map((action) => actionRow(action, offset))),
      total > A_PAGE && h(".actions.end", turn("previous", offset - A_PAGE), turn("next", offset + A_PAGE)));
  }

  await load(0);
  fill(root, h(".narrow", h("h1", t("tab.history")), h("p.soft", t("history.lead")), list));
}
