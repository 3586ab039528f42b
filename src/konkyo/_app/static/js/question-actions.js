// What can be done to a whole question: finalising, dropping it, a newer model's offer, the way of marking, and remedies.

import { api, fetchProgress, marker, signed } from "./api.js";
import { agrees, ask, field, h } from "./dom.js";
import { t, when } from "./language.js";
import { effectsTable, reasonInput } from "./ledger/effects.js";
import { auditWarnings, withdrawable } from "./progress.js";

/** @type {Wording} */
export const wayNames = () => ({
  by_size: t("By the size of the class"),
  groups: t("In groups"),
  sample: t("By a sample, with automatic marks"),
});

/** @type {Wording} */
export const wayHints = () => ({
  by_size: t("In groups where a question has up to 400 different answers, and by a sample where it has more."),
  groups: t("You see every answer, up to 12 like ones at a time, and correct the suggested scores."),
  sample: t(
    "You mark a random sample and the doubtful answers, one at a time. Konkyo marks the rest, and you audit it.",
  ),
});

/** @type {Wording} */
const switchLabels = () => ({ groups: t("Mark in groups"), sample: t("Mark by a sample") });

/** @type {Wording} */
const remedyNames = () => ({
  sample: t("Enlarge the sample"),
  relearn: t("Learn again"),
  byHand: t("Mark all by hand"),
  allow: t("Allow automatic marks"),
});

/** @type {Wording} */
const remedyHints = () => ({
  sample: t(
    "A larger random sample can show that more answers are safe to mark automatically. Automatic marks are withdrawn until it is marked.",
  ),
  relearn: t(
    "A new model learns from the marks so far. If it would change any automatic mark, you see whose, and decide.",
  ),
  byHand: t("This question's automatic marks become suggestions, and you mark every answer."),
  allow: t("Answers that the model is sure of are marked for you again."),
});

/** @param {Progress} progress */
const isReady = ({ left_distinct: left, audit }) => left === 0 && audit?.outcome !== "unfinished";

/**
 * For one question, or without `progress` for all that are open. Null while any has work left.
 * @param {Exam} exam
 * @param {Progress | null} progress
 * @param {Refresh} afterwards
 */
export function finaliseButton(exam, progress, afterwards) {
  const questions = (progress ? [progress] : exam.questions).filter(({ finalised }) => !finalised);
  if (!questions.length || !questions.every(isReady)) return null;
  const label = progress ? t("Finalise") : t("Finalise the exam");
  async function onclick() {
    const reason = reasonInput();
    const body = [
      h(
        "p",
        t(
          "Its marks, model, rubric and audit are frozen. From then on, a mark can be changed only for one student at a time.",
        ),
      ),
      auditWarnings(questions),
      field(t("Reason (optional)"), reason),
    ];
    if (!(await agrees(t("Finalise {name}?", progress ?? exam), body, label))) return;
    const request = { question: progress?.number, version: exam.version, marker: marker(), reason: reason.value };
    await api("POST", `/exams/${exam.id}/finalise`, request).catch(async (error) => {
      await afterwards();
      throw error;
    });
    afterwards();
  }
  return h("button", { onclick }, label);
}

/** @param {Exam} exam @param {Progress} progress @param {Refresh} afterwards */
export function finalisedLine(exam, { number, finalised }, afterwards) {
  async function onclick() {
    const reason = reasonInput();
    const body = [
      h("p", t("Your name and the reason will stand in the history and the report.")),
      field(t("Reason"), reason),
    ];
    if (!(await agrees(t("Reopen"), body, t("Reopen"), { kind: "danger" }))) return;
    if (!reason.value.trim()) throw new Error(t("Give a reason for reopening it."));
    await api("POST", `/exams/${exam.id}/questions/${number}/reopen`, { marker: marker(), reason: reason.value });
    afterwards();
  }
  return (
    finalised &&
    h(
      ".notice.good.title.finalised",
      h("span.grow", t("Finalised by {by}, {at}", { by: finalised.by, at: when(finalised.at) })),
      h("button.quiet", { onclick }, t("Reopen")),
    )
  );
}

/** @param {Exam} exam @param {Progress} progress @param {Refresh} afterwards */
export function offerNotice(exam, progress, afterwards) {
  if (!progress.offered) return null;
  const path = `/exams/${exam.id}/questions/${progress.number}/offer`;
  async function onclick() {
    /** @type {{id: number, ends_audit: boolean, students: Effect[]}} */
    const offer = await api("GET", path);
    const body = [
      h("p", t("An answer that would have no mark comes back to you.")),
      offer.ends_audit && h("p.notice", t("Taking them sets the audit aside, and a new one is needed.")),
      effectsTable(offer.students),
    ];
    const choice = await ask(t("Take the newer model's marks?"), body, [
      ["", t("Cancel")],
      ["keep", t("Keep the present marks")],
      ["take", t("Replace them"), "primary"],
    ]);
    if (!choice) return;
    await api("POST", path, { id: offer.id, take: choice === "take", marker: marker() });
    afterwards();
  }
  return h(
    ".notice.title.offer",
    h(
      "span.grow",
      t("A newer model would change the automatic marks of {n} {n:student|students}. Nothing has changed yet.", {
        n: progress.offered,
      }),
    ),
    h("button", { onclick }, t("See whose")),
  );
}

/** @type {Wording} */
const awardLabels = () => ({
  everyone: t("Give to everyone"),
  dropped: t("Drop the question"),
  none: t("Count its marks again"),
});

/** @type {Wording} */
const awardHints = () => ({
  everyone: t("Everyone who sat the test gets full marks for it, whatever they wrote."),
  dropped: t("It counts for nobody, and its points come off the test's full marks."),
  none: t("Each student has their own mark again. Any answer that has none comes back to you."),
});

/**
 * The buttons that drop a question or give it to everyone, or the one that takes that back.
 * @param {Exam} exam
 * @param {Progress} progress
 * @param {Refresh} afterwards
 */
export function awardButtons(exam, progress, afterwards) {
  /** @param {Progress["award"]} award */
  function button(award) {
    const kind = award ?? "none";
    async function onclick() {
      const body = [
        h("p", awardHints()[kind]),
        award && h("p.soft", t("The marks so far are kept, so you can take this back.")),
      ];
      if (!(await agrees(progress.name, body, awardLabels()[kind]))) return;
      await api("PUT", `/exams/${exam.id}/questions/${progress.number}/award`, { award, marker: marker() });
      afterwards();
    }
    return h("button", { onclick }, awardLabels()[kind]);
  }
  return !progress.finalised && (progress.award ? button(null) : [button("everyone"), button("dropped")]);
}

/**
 * The button that changes how a question is marked, once it has started.
 * @param {Exam} exam
 * @param {Progress} progress
 * @param {() => unknown} afterwards
 */
export function wayButton(exam, progress, afterwards) {
  if (progress.marked === progress.answers || progress.finalised || (progress.in_groups && !progress.left)) return null;
  const way = progress.in_groups ? "sample" : "groups";
  async function change() {
    // The page may have been open since before the automatic marks were given.
    const n = withdrawable(await fetchProgress(`/exams/${exam.id}/questions/${progress.number}`));
    const warning =
      n > 0 && !progress.by_keys && h("p.notice", t("{n} automatic {n:mark is|marks are} withdrawn.", { n }));
    const body = [h("p", wayHints()[way], " ", t("The marks that people have given stay.")), warning];
    if (!(await agrees(wayNames()[way], body, t("Change")))) return;
    await api(
      "PUT",
      `/exams/${exam.id}/grid/${progress.number}/way?${new URLSearchParams({ groups: String(way === "groups"), marker: marker() })}`,
    );
    afterwards();
  }
  return h("button", { onclick: change }, switchLabels()[way]);
}

/**
 * Each of these can change automatic marks, so each asks first.
 * @param {Exam} exam
 * @param {Progress} progress
 * @param {Refresh} afterwards
 */
export function remedies(exam, progress, afterwards) {
  const path = `/exams/${exam.id}/questions/${progress.number}`;
  /** @param {string} kind @param {(isWarned: boolean) => Promise<unknown>} act @param {Child} [control] */
  const remedy = (kind, act, control) =>
    h(
      "button",
      {
        onclick: async () => {
          // The page may have been open since before the automatic marks were given.
          const n = withdrawable(await fetchProgress(path));
          const warning =
            kind !== "relearn" &&
            n > 0 &&
            h(
              "p.notice",
              t(
                "This withdraws the automatic marks of {n} {n:student|students}, and any audit of them. The history keeps them.",
                { n },
              ),
            );
          if (
            !(await agrees(remedyNames()[kind], [h("p", remedyHints()[kind]), warning, control], remedyNames()[kind]))
          )
            return;
          await act(n > 0);
          afterwards();
        },
      },
      remedyNames()[kind],
    );
  const size = h("input.short", { type: "number", min: progress.sample_size, value: progress.sample_size * 2 });
  /** @param {boolean} isWarned @param {object} changes */
  const change = (isWarned, changes) => api("PATCH", signed(isWarned ? `${path}?marks=reopen` : path), changes);
  /** @param {boolean} isWarned */
  const enlarge = (isWarned) => change(isWarned, { sample_size: Number(size.value) });
  /** @param {boolean} allowed */
  const allow = (allowed) => (/** @type {boolean} */ isWarned) => change(isWarned, { allow_automatic: allowed });
  if (progress.marked === progress.answers || progress.finalised) return [];
  const relearn = () => api("POST", `${path}/model`);
  if (progress.in_groups)
    return [progress.failure && h("button", { onclick: () => relearn().then(afterwards) }, t("Learn again"))];
  return [
    remedy("sample", enlarge, field(t("Random sample"), size)),
    (progress.model || progress.failure) && remedy("relearn", relearn),
    progress.allow_automatic ? remedy("byHand", allow(false)) : remedy("allow", allow(true)),
  ];
}
