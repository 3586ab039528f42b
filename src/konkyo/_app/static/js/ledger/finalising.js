// Freezing a question or the whole exam, and taking that back.

import { api, marker } from "../api.js";
import { ask, field, h } from "../dom.js";
import { t, when } from "../language.js";
import { auditWarnings } from "../progress.js";
import { reasonInput } from "./effects.js";

const isReady = ({ left_distinct: left, audit }) => left === 0 && audit?.outcome !== "unfinished";

/** For one question, or without `progress` for all that are open. Null while any has work left. */
export function finaliseButton(exam, progress, afterwards) {
  const questions = (progress ? [progress] : exam.questions).filter(({ finalised }) => !finalised);
  if (!questions.length || !questions.every(isReady)) return null;
  const label = t(progress ? "finalise.question" : "finalise.exam");
  async function onclick() {
    const reason = reasonInput();
    const body = [h("p", t("finalise.lead")), auditWarnings(questions), field(t("reason"), reason)];
    if (!(await ask(t("finalise.title", progress ?? exam), body, [["", t("cancel")], ["yes", label, "primary"]]))) return;
    const request = { question: progress?.number, version: exam.version, marker: marker(), reason: reason.value };
    await api("POST", `/exams/${exam.id}/finalise`, request).catch(async (error) => {
      await afterwards();
      throw error;
    });
    afterwards();
  }
  return h("button", { onclick }, label);
}

export function finalisedLine(exam, { number, finalised }, afterwards) {
  async function onclick() {
    const reason = reasonInput();
    const body = [h("p", t("reopen.lead")), field(t("reopen.reason"), reason)];
    if (!(await ask(t("reopen.button"), body, [["", t("cancel")], ["yes", t("reopen.button"), "danger"]]))) return;
    if (!reason.value.trim()) throw new Error(t("reopen.needsReason"));
    await api("POST", `/exams/${exam.id}/questions/${number}/reopen`, { marker: marker(), reason: reason.value });
    afterwards();
  }
  return finalised && h(".notice.good.title.finalised",
    h("span.grow", t("finalise.done", { by: finalised.by, at: when(finalised.at) })),
    h("button.quiet", { onclick }, t("reopen.button")));
}
