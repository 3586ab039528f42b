// What the desk shows when no answer is waiting: the offer of an audit, or the result.

import { api, signed } from "../api.js";
import { field, h, once } from "../dom.js";
import { percent, t } from "../language.js";
import { nextStep } from "../next-step.js";
import { auditResult, missesBudget, withdrawable } from "../progress.js";
import { offerNotice, remedies } from "../question-actions.js";

/** @param {Exam} exam @param {Progress} progress @param {() => Promise<unknown>} refresh */
function auditOffer(exam, progress, refresh) {
  const automatic = withdrawable(progress);
  const size = h("input.short", { type: "number", min: 1, max: automatic, value: progress.audit_size });
  const outlook = h("p", { role: "status" });
  const isValid = () => Number.isInteger(size.valueAsNumber) && size.valueAsNumber >= 1;
  function showOutlook() {
    const n = size.valueAsNumber;
    const values = { n, automatic, bound: percent(1 - 0.05 ** (1 / n)) };
    outlook.className = isValid() ? "soft" : "notice bad";
    outlook.textContent = !isValid()
      ? t("Give a whole number from 1 to {automatic}.", values)
      : n >= automatic
        ? t("That is all of them, so you will know the exact number of errors.")
        : t("If all {n} agree with you, at most {bound} of the automatic marks are wrong, at 95 % confidence.", values);
  }
  size.oninput = showOutlook;
  showOutlook();
  async function start() {
    if (!isValid()) return size.focus();
    const wanted = { size: Math.min(size.valueAsNumber, automatic) };
    // Where another tab has started it, the desk joins that audit.
    await api("POST", signed(`/exams/${exam.id}/questions/${progress.number}/audit`), wanted).catch((error) => {
      if (error.code !== "not_ready") throw error;
    });
    await refresh();
  }
  return [
    h("h2", t("No doubtful answers are left. Now check the automatic marks.")),
    h(
      "p",
      t(
        "Konkyo marked {automatic} {automatic:answer|answers} alone. Mark some of them, drawn at random, without seeing its marks. The model is held as it is from now on.",
        { automatic },
      ),
    ),
    field(t("Answers to check"), size),
    outlook,
    h(".actions", h("button.primary", { onclick: once(start) }, t("Start the audit"))),
  ];
}

/** @param {Exam} exam @param {Progress} progress @param {() => Promise<unknown>} refresh */
export function finishCard(exam, progress, refresh) {
  if (progress.stage === "audit") return h("section.card.finish", auditOffer(exam, progress, refresh));
  // Such answers are an auditor's disputes, or those whose marks by this marker were withdrawn.
  if (progress.disputed > 0 || progress.left > 0) {
    return h(
      "section.card.finish",
      h("h2", t("{name} is waiting for another marker", progress)),
      auditResult(progress),
    );
  }
  const next = nextStep(exam, progress.number);
  const go = () => (location.hash = next.address);
  const isOver = missesBudget(progress) && !progress.finalised;
  return h(
    "section.card.finish",
    h(
      "h2",
      isOver ? t("{name}: decide what to do with the automatic marks", progress) : t("{name} is finished", progress),
    ),
    h("p", t("Of {answers} answers, {marked} have a person's marks and {automatic} have automatic ones.", progress)),
    progress.by_keys &&
      progress.automatic > 0 &&
      !progress.audit &&
      (progress.audit_size > 0
        ? h(
            "details",
            h("summary", t("The keys marked a machine's readings. Audit them against the handwriting")),
            auditOffer(exam, progress, refresh).slice(2),
          )
        : h("p.soft", t("The answer keys gave the automatic marks, so they need no random sample and no audit."))),
    auditResult(progress),
    offerNotice(exam, progress, refresh),
    h(
      ".actions",
      isOver && remedies(exam, progress, refresh).slice(1),
      h("button", { class: isOver ? "" : "primary", onclick: go }, next.label),
    ),
  );
}
