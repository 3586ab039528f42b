// Saving the answer on the desk, and settling a clash with another marker.

import { asRefusal, fetchAnswer, fetchProgress } from "../api.js";
import { criterionName, t } from "../language.js";
import { scoresText } from "../ledger/effects.js";
import { chooseForAll, merge, postMarks, scoresOf } from "./conflict.js";

/** @type {Wording} */
const saveTexts = (values) => ({
  saved: t("✓ Saved no. {id}: {scores}", values),
  described: t("No. {id}: {scores}", values),
  undone: t("Undid no. {id}: {scores}", values),
  redone: t("✓ Saved no. {id} again: {scores}", values),
});

/**
 * @typedef {import("./undo.js").Save & {answer: number, scores: Scores, others: number}} Save
 * @typedef {{answer: number, version: number}} Seen
 * @typedef {Seen & {scores: Scores, evidence: Record<string, Span[]>,
 *   together: Seen[], replacing?: boolean}} Request
 * @typedef {{examPath: string, questionPath: string, rubricVersion: number, onRefusal: () => void}} Place
 * @typedef {{save: Save | null, text: string}} Outcome `save` is null if the other's marks stand.
 */

/**
 * Describe a save, or what has become of it.
 * @param {"saved" | "described" | "undone" | "redone"} event
 * @param {Save} save
 */
export function saveText(event, { answer, scores, others }) {
  return (
    saveTexts({ id: String(answer), scores: scoresText(scores) })[event] +
    (others ? t(", with {n} similar {n:answer|answers}", { n: others }) : "")
  );
}

/** @param {Answer[]} answers */
const asSeenNow = (answers) => answers.map(({ id, version }) => ({ answer: id, version }));

/**
 * The request as it would be on top of the other marker's work: what this marker left alone is now the other's.
 * @param {Request} request
 * @param {Answer} seen
 * @param {Answer} now
 */
function rebased(request, seen, now) {
  const { scores, adopted, isSaved, clashes } = merge(scoresOf(seen), request.scores, scoresOf(now));
  /** @param {string} name */
  const isUntouched = (name) =>
    request.scores[name] === seen.marks[name]?.score &&
    String(request.evidence[name] ?? "") === String(seen.marks[name].evidence ?? "");
  const spans = Object.keys(scores).map((name) => [
    name,
    now.marks[name] && (adopted.includes(name) || isUntouched(name))
      ? now.marks[name].evidence
      : request.evidence[name],
  ]);
  const evidence = Object.fromEntries(spans.filter(([, found]) => found));
  const isUnderlined = Object.keys(scores).some(
    (name) => scores[name] === seen.marks[name]?.score && !isUntouched(name),
  );
  return {
    request: { ...request, version: now.version, scores, evidence },
    adopted,
    clashes,
    isSaved: isSaved && !isUnderlined,
  };
}

/**
 * @param {Place} place
 * @param {Answer} seen
 * @param {Request} sent
 * @param {unknown} refusal Thrown again if no answer has changed, for then its cause lies elsewhere.
 * @returns {Promise<Outcome | null>}
 */
async function settle(place, seen, sent, refusal) {
  const [main, ...ticked] = await Promise.all(
    [sent, ...sent.together].map(({ answer }) => fetchAnswer(place.examPath, answer)),
  );
  const { request, adopted, isSaved, clashes } = rebased(sent, seen, main);
  const isChanged = main.version !== sent.version;
  if (!isChanged && ticked.every(({ version }, index) => version === sent.together[index].version)) throw refusal;
  const isReopened = seen.decision === "marked" && main.decision !== "marked";
  const taken = ticked.filter(
    (answer, index) => answer.version !== sent.together[index].version && Object.keys(answer.marks).length,
  );
  const disputed = [
    ...(clashes || isReopened ? [main] : []),
    ...taken.filter((answer) => merge({}, request.scores, scoresOf(answer)).clashes),
  ];
  const choice = disputed.length ? await chooseForAll(request.scores, disputed) : "agreed";
  if (!choice) return null;
  if (choice === "mine") return saveAnswer(place, main, { ...request, together: asSeenNow(ticked), replacing: true });
  const free = ticked.filter((answer) => answer.decision !== "marked" && !disputed.includes(answer));
  const id = String(main.id);
  if (disputed.includes(main))
    return {
      save: null,
      text:
        t("No. {id} keeps the other's marks.", { id }) +
        (free.length ? t(" The {n} ticked {n:is|are} still to be marked.", { n: free.length }) : ""),
    };
  if (isChanged && isSaved && !free.length)
    return { save: null, text: t("No. {id} was already marked, with the same scores.", { id }) };
  const outcome = await saveAnswer(place, main, { ...request, together: asSeenNow(free) });
  if (outcome && adopted.length)
    outcome.text += ` · ${t("Somebody else has changed {names} meanwhile, and that stays", { names: adopted.map(criterionName).join(t(", ")) })}`;
  return outcome;
}

/**
 * Save one answer, and those that are ticked with it. Resolves to null if the marker goes back to it unsaved.
 * @param {Place} place
 * @param {Answer} seen The answer as the page showed it.
 * @param {Request} request
 * @returns {Promise<Outcome | null>}
 */
export async function saveAnswer(place, seen, request) {
  try {
    const action = await postMarks(`${place.examPath}/marks`, { ...request, rubric_version: place.rubricVersion });
    /** @type {Save} */
    const save = {
      kind: "save",
      action,
      answer: request.answer,
      scores: request.scores,
      others: request.together.length,
    };
    return { save, text: saveText("saved", save) };
  } catch (error) {
    place.onRefusal();
    if (asRefusal(error).code !== "conflict") throw error;
    if ((await fetchProgress(place.questionPath)).rubric_version !== place.rubricVersion) throw error;
    return settle(place, seen, request, error);
  }
}
