// How far a question has come, in the forms that several pages show.

import { h } from "./dom.js";
import { percent, said, t } from "./language.js";

const STAGES = ["sample", "review", "audit", "done"];

/** The question in the address, or else the first that is unfinished. */
export function chosenQuestion(exam, number) {
  const { questions } = exam;
  return questions.find((own) => own.number === number) ?? questions.find((own) => own.stage !== "done") ?? questions[0];
}

export const missesBudget = ({ audit, automatic }) => automatic > 0 && ["failed", "unproven"].includes(audit?.outcome);

/** What should give pause before these questions' marks are handed out. */
export function auditWarnings(questions) {
  const outcomeOf = ({ audit, by_keys: byKeys, failed_before: failedBefore }) =>
    failedBefore ? "failedBefore" : (audit?.outcome ?? (byKeys ? "passed" : "unfinished"));
  const warnings = { failed: "export.failed", failedBefore: "export.failedBefore", unfinished: "export.unaudited", unproven: "export.over" };
  return Object.entries(warnings).flatMap(([outcome, key]) => {
    const n = questions.filter((own) => outcomeOf(own) === outcome).reduce((sum, own) => sum + own.automatic, 0);
    return n ? [h("p.notice", { class: outcome.startsWith("failed") ? "bad" : "" }, t(key, { n }))] : [];
  });
}

/** The grader's notes name a flag of the command line, which here is a setting. */
export const noteText = (note) => said(note).replace("--tolerance", t("toleranceSetting"));

export function progressBar(progress) {
  const parts = ["marked", "automatic", "left"];
  return h(".progress",
    h(".bar", parts.map((part) => h(`span.${part}`, { style: { flexGrow: progress[part] } }))),
    h(".legend", parts.map((part) =>
      h(`span.${part}`, t(`count.${part}`), h("b", { "data-count": part }, progress[part].toLocaleString("en"))))));
}

export function stages(progress) {
  const { audit, sample_size: size, sample_left: left } = progress;
  const counts = { sample: `${size - left}/${size}`, audit: audit && `${audit.checked}/${audit.size}` };
  const reached = STAGES.indexOf(progress.stage);
  const passed = (stage, index) => index < reached && (stage !== "audit" || audit);
  const isNeeded = (stage) => !progress.by_keys || (stage === "sample" ? size > 0 : stage !== "audit" || audit);
  return h("ol.stages", STAGES.map((stage, index) => isNeeded(stage) &&
    h("li", { class: passed(stage, index) ? "passed" : "", "aria-current": index === reached ? "step" : null },
      t(`stage.${stage}`), index === reached && counts[stage] && h("b", counts[stage]))));
}

export function auditResult(progress) {
  const { audit } = progress;
  if (!audit || audit.bound === null) return null;
  const limits = { limit: percent(audit.budget.max_auto_error), ofAll: percent(audit.budget.max_error) };
  const wrongOfAll = percent(audit.standing_wrong / progress.answers);
  const isReplaced = audit.standing < audit.population - audit.size;
  return h(".audit-result", { class: audit.outcome === "passed" ? "within" : "over" },
    h("p.bound", t("audit.bound", { ...audit, bound: percent(audit.bound) })),
    h("p", t("audit.found", audit), " ", t(`audit.${isReplaced && audit.outcome === "passed" ? "nowPassed" : audit.outcome}`, limits)),
    audit.standing > 0 && h("p", t("audit.standing", { ...audit, wrongOfAll })),
    audit.revised > 0 && h("p", t("audit.revised", audit)),
    progress.disputed > 0 && h("p", t("audit.disputed", { n: progress.disputed })),
    audit.overruled > 0 && h("p", t("audit.overruled", audit)),
    h("small", t("audit.model", audit), audit.earlier_audits > 0 && ` ${t("audit.earlier", { n: audit.earlier_audits })}`));
}
