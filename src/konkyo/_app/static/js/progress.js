// How far a question has come, in the forms that several pages show.

import { h, select } from "./dom.js";
import { percent, said, t } from "./language.js";

const STAGES = ["sample", "review", "audit", "done"];
export const COUNTS = /** @type {const} */ (["automatic", "marked", "left"]);

/** @typedef {Pick<Progress, (typeof COUNTS)[number]>} Counts */

/** @type {Wording} */
export const decisionNames = () => ({
  marked: t("Marked by a person §decision"),
  auto: t("Automatic"),
  review: t("Not marked yet"),
});

/** @type {Wording} */
const warningTexts = (values) => ({
  failed: t(
    "{n} automatic {n:mark has|marks have} failed the audit, and {n:is|are} left out of the feedback and the gradebook. Mark them by hand, or learn again.",
    values,
  ),
  failedBefore: t(
    "The last audit failed. {n} automatic {n:mark was|marks were} given afresh, and {n:is|are} left out of the feedback and the gradebook until a new audit.",
    values,
  ),
  unfinished: t("{n} automatic {n:mark has|marks have} not been audited.", values),
  unproven: t(
    "For {n} automatic {n:mark|marks}, the audit could not show that the errors are within your limit.",
    values,
  ),
});

/** @type {Wording} */
const countNames = () => ({ marked: t("By a person"), automatic: t("Automatic"), left: t("Left for you") });

/** @type {Wording} */
const stageNames = () => ({
  sample: t("Random sample"),
  review: t("Doubtful answers"),
  audit: t("Audit"),
  done: t("Done"),
});

/** @type {Wording} */
const outcomeTexts = (values) => ({
  passed: t("That is within your limits: {limit} of the automatic marks, and {ofAll} of all answers.", values),
  nowPassed: t(
    "The automatic marks that remain are within your limits: {limit} of them, and {ofAll} of all answers.",
    values,
  ),
  failed: t("The audit has failed: that is more than your limits allow."),
  unproven: t(
    "That does not show that your limits are met: {limit} of the automatic marks, and {ofAll} of all answers.",
    values,
  ),
});

/**
 * The question in the address, or else the first that is unfinished.
 * @param {Exam} exam
 * @param {number} number
 */
export function chosenQuestion(exam, number) {
  const { questions } = exam;
  return (
    questions.find((progress) => progress.number === number) ??
    questions.find((progress) => progress.stage !== "done") ??
    questions[0]
  );
}

/** @param {Progress} progress */
export const missesBudget = ({ audit, automatic }) =>
  automatic > 0 && ["failed", "unproven"].includes(audit?.outcome ?? "");

/**
 * What should give pause before these questions' marks are handed out.
 * @param {Progress[]} questions
 */
export function auditWarnings(questions) {
  /** @param {Progress} progress */
  const outcomeOf = ({ audit, award, by_keys: byKeys, failed_before: failedBefore }) =>
    failedBefore ? "failedBefore" : (audit?.outcome ?? (byKeys || award ? "passed" : "unfinished"));
  return ["failed", "failedBefore", "unfinished", "unproven"].flatMap((outcome) => {
    const n = questions
      .filter((progress) => outcomeOf(progress) === outcome)
      .reduce((sum, progress) => sum + withdrawable(progress), 0);
    return n ? [h("p.notice", { class: outcome.startsWith("failed") ? "bad" : "" }, warningTexts({ n })[outcome])] : [];
  });
}

/**
 * The grader's notes name a flag of the command line, which here is a setting.
 * @param {Reason} note
 */
export const noteText = (note) => said(note).replace("--tolerance", t("the setting “Not wrong if within” at"));

/** @type {Wording} */
export const awardNames = () => ({ everyone: t("Given to everyone"), dropped: t("Dropped") });

/** @param {Progress} progress */
export const awardBadge = ({ award }) => award && h("span.badge.review", awardNames()[award]);

/**
 * How many students' automatic marks would go with the question's model.
 * @param {Progress} progress
 */
export const withdrawable = ({ automatic, blank }) => automatic - blank;

/** @param {Counts} counts */
export const bar = (counts) =>
  h(
    ".bar",
    COUNTS.map((part) => h(`span.${part}`, { style: { flexGrow: counts[part] } })),
  );

/** @param {Counts} progress */
export function progressBar(progress) {
  return h(
    ".progress",
    bar(progress),
    h(
      ".legend",
      COUNTS.map((part) =>
        h(`span.${part}`, countNames()[part], h("b", { "data-count": part }, progress[part].toLocaleString("en"))),
      ),
    ),
  );
}

/** @param {Progress} progress */
export function stages(progress) {
  const { audit, sample_size: size, sample_left: left } = progress;
  /** @type {Record<string, string | null>} */
  const counts = { sample: `${size - left}/${size}`, audit: audit && `${audit.checked}/${audit.size}` };
  const reached = STAGES.indexOf(progress.stage);
  /** @param {string} stage @param {number} index */
  const passed = (stage, index) => index < reached && (stage !== "audit" || audit);
  /** @param {string} stage */
  const isNeeded = (stage) => !progress.by_keys || (stage === "sample" ? size > 0 : stage !== "audit" || audit);
  return h(
    "ol.stages",
    STAGES.map(
      (stage, index) =>
        isNeeded(stage) &&
        h(
          "li",
          { class: passed(stage, index) ? "passed" : "", "aria-current": index === reached ? "step" : null },
          stageNames()[stage],
          index === reached && counts[stage] && h("b", counts[stage]),
        ),
    ),
  );
}

/** @param {Progress} progress */
export function auditResult(progress) {
  const { audit } = progress;
  if (!audit || audit.bound === null) return null;
  const limits = { limit: percent(audit.budget.max_auto_error), ofAll: percent(audit.budget.max_error) };
  const wrongOfAll = percent((audit.standing_wrong ?? 0) / progress.answers);
  const standing = audit.standing ?? 0;
  const isReplaced = standing < audit.population - audit.size;
  return h(
    ".audit-result",
    { class: audit.outcome === "passed" ? "within" : "over" },
    h(
      "p.bound",
      t("At most {bound} of the {population} automatic marks were wrong, at 95 % confidence", {
        ...audit,
        bound: percent(audit.bound),
      }),
    ),
    h(
      "p",
      t("{errors} of the {size} checked differed from your marks.", audit),
      " ",
      outcomeTexts(limits)[isReplaced && audit.outcome === "passed" ? "nowPassed" : audit.outcome],
    ),
    standing > 0 &&
      h(
        "p",
        t(
          "{standing} of those marks still stand, and at most {standing_wrong} of them are wrong: {wrongOfAll} of all answers.",
          { ...audit, wrongOfAll },
        ),
      ),
    audit.revised > 0 &&
      h(
        "p",
        t(
          "Since the audit, {revised} of the random sample's {sample} marks {revised:has|have} changed. The automatic marks follow the earlier ones.",
          audit,
        ),
      ),
    progress.disputed > 0 &&
      h(
        "p",
        t(
          "{n} {n:answer|answers} on which the auditor differs {n:has|have} no mark until another marker decides. If you mark this exam alone, you are shown both marks.",
          { n: progress.disputed },
        ),
      ),
    audit.overruled > 0 &&
      h(
        "p",
        t(
          "A second look restored {overruled} of the automatic marks. The count of errors stays as the audit found it.",
          audit,
        ),
      ),
    h(
      "small",
      t("Model {model}.", audit),
      audit.earlier_audits > 0 &&
        ` ${t("{n} earlier {n:audit was|audits were} set aside.", { n: audit.earlier_audits })}`,
    ),
  );
}

/** @param {Exam} exam @param {Progress} progress @param {string} page */
export function questionChooser(exam, progress, page) {
  if (exam.questions.length === 1) return h("h1", progress.name);
  /** @param {string} number */
  const go = (number) => (location.hash = `#/exams/${exam.id}/${page}/${number}`);
  const options = exam.questions.map(({ number, name }) => [number, name]);
  return select(options, progress.number, go, { class: "question-chooser", "aria-label": t("Question") });
}
