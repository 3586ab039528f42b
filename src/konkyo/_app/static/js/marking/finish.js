// What the desk shows when no answer is waiting: the offer of an audit, or the result.

import { api, signed } from "../api.js";
import { field, h, once } from "../dom.js";
import { percent, t } from "../language.js";
import { offerNotice } from "../ledger/offer.js";
import { remedies } from "../pages/overview.js";
import { auditResult, missesBudget } from "../progress.js";

/** @param {any} exam @param {any} progress @param {() => Promise<unknown>} refresh */
function auditOffer(exam, progress, refresh) {
  const size = h("input.short", { type: "number", min: 1, max: progress.automatic, value: progress.audit_size });
  const outlook = h("p", { role: "status" });
  const isValid = () => Number.isInteger(size.valueAsNumber) && size.valueAsNumber >= 1;
  size.oninput = () => {
    const n = size.valueAsNumber;
    const key = !isValid() ? "audit.badSize" : n >= progress.automatic ? "audit.all" : "audit.outlook";
    outlook.className = isValid() ? "soft" : "notice bad";
    outlook.textContent = t(key, { n, automatic: progress.automatic, bound: percent(1 - 0.05 ** (1 / n)) });
  };
  size.oninput();
  async function start() {
    if (!isValid()) return size.focus();
    const wanted = { size: Math.min(size.valueAsNumber, progress.automatic) };
    // Where another tab has started it, the desk joins that audit.
    await api("POST", signed(`/exams/${exam.id}/questions/${progress.number}/audit`), wanted).catch((error) => {
      if (error.code !== "not_ready") throw error;
    });
    await refresh();
  }
  return [
    h("h2", t("audit.title")),
    h("p", t("audit.lead", progress)),
    field(t("audit.size"), size),
    outlook,
    h(".actions", h("button.primary", { onclick: once(start) }, t("audit.start"))),
  ];
}

/** @param {any} exam @param {any} progress @param {() => Promise<unknown>} refresh */
export function finishCard(exam, progress, refresh) {
  if (progress.stage === "audit") return h("section.card.finish", auditOffer(exam, progress, refresh));
  if (progress.disputed > 0) {
    return h("section.card.finish", h("h2", t("finish.disputed", progress)), auditResult(progress));
  }
  const next = exam.questions.find((/** @type {{number: number, stage: string}} */ { number, stage }) => number !== progress.number && stage !== "done");
  const go = () => (location.hash = `#/exams/${exam.id}/${next ? `mark/${next.number}` : "export"}`);
  const isOver = missesBudget(progress) && !progress.finalised;
  return h("section.card.finish",
    h("h2", t(isOver ? "finish.over" : "finish.title", progress)),
    h("p", t("finish.counts", progress)),
    progress.by_keys && progress.automatic > 0 && h("p.soft", t("finish.byKeys")),
    auditResult(progress),
    offerNotice(exam, progress, refresh),
    h(".actions",
      isOver && remedies(exam, progress, refresh).slice(1),
      h("button", { class: isOver ? "" : "primary", onclick: go }, next ? t("finish.next", next) : t("go.done"))));
}
