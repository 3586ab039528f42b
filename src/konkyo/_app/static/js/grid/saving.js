// Saving cards, and settling what went wrong: a reply that was lost, or marks that somebody else gave meanwhile.

import { asRefusal, fetchAnswer, fetchProgress } from "../api.js";
import { criterionName, t } from "../language.js";
import { chooseForEach, merge, postMarks, scoresOf } from "../marking/conflict.js";

const OUTDATED_PAGE = ["conflict", "way", "finalised"];

/**
 * @typedef {{id: number, version: number, copies: number, scores: Scores, seen: Scores, suggested?: object}} Change
 *   A card with the `scores` to give it, and the saved scores that were `seen` with that `version`.
 * @typedef {{memory: import("./memory.js").Memory, page: import("./memory.js").PageName, rubricVersion: number}} Place
 * @typedef {"saved" | "unsaved" | "outdated"} Outcome An outdated page must be loaded again.
 * @typedef {{card: Change, now: Answer}} Pair
 */

/**
 * Each card beside its answer as it now is, or none if no card has changed.
 * @param {Place} place
 * @param {Change[]} cards
 * @returns {Promise<Pair[]>}
 */
async function compared({ memory, rubricVersion }, cards) {
  if ((await fetchProgress(memory.questionPath)).rubric_version !== rubricVersion) return [];
  const pairs = await Promise.all(
    cards.map(async (card) => ({ card, now: await fetchAnswer(memory.examPath, card.id) })),
  );
  return pairs.some(({ card, now }) => now.version !== card.version) ? pairs : [];
}

/**
 * Save what does not clash with the other marker's work, and ask about what does.
 * @param {Place} place
 * @param {Pair[]} pairs
 * @returns {Promise<Outcome>}
 */
async function settle(place, pairs) {
  const { memory, page } = place;
  if (page === "look" && pairs.some(({ now }) => now.decision === "review")) {
    memory.keep({
      news: [
        "bad",
        t("Not saved"),
        t("That answer has been reopened since this page was shown. This is the class as it now stands."),
      ],
    });
    return "outdated";
  }
  const merged = pairs.map(({ card, now }) => {
    const seen = now.decision === "marked" ? scoresOf(now) : {};
    return { card, now, seen, ...merge(card.seen, card.scores, seen) };
  });
  const disputed = merged.filter(({ clashes }) => clashes);
  const choice = disputed.length ? await chooseForEach(disputed) : "theirs";
  memory.keep({ news: choice ? null : ["bad", t("Not saved")] });
  if (!choice) return "unsaved";
  const mine = merged.filter(({ isSaved, clashes }) => !isSaved && (!clashes || choice === "mine"));
  if (mine.length) {
    const outcome = await saveCards(
      place,
      mine.map(({ card, now, seen, scores }) => ({ ...card, version: now.version, seen, scores })),
    );
    if (outcome !== "saved") return outcome;
  } else {
    memory.stack.forgetEdits();
    memory.stack.addNothing();
  }
  const kept = merged.filter((pair) => !mine.includes(pair)).map(({ card }) => card);
  if (kept.length) memory.leftAsMarked(kept);
  const adopted = [...new Set(mine.flatMap((pair) => pair.adopted))];
  if (adopted.length)
    memory.addNews(
      t("Somebody else has changed {names} meanwhile, and that stays", {
        names: adopted.map(criterionName).join(t(", ")),
      }),
    );
  return "saved";
}

/**
 * Save cards as one action, and leave the news in the page's memory.
 * @param {Place} place
 * @param {Change[]} cards
 * @param {boolean} isRepeat True when it is sent again to learn whose save has changed the cards.
 * @returns {Promise<Outcome>}
 */
export async function saveCards(place, cards, isRepeat = false) {
  const { memory, page, rubricVersion } = place;
  const marks = cards.map(({ id, version, scores, suggested }) => ({ answer: id, version, scores, suggested }));
  try {
    memory.saved(await postMarks(`${memory.path}/marks`, { rubric_version: rubricVersion, cards: marks }), page, cards);
    return "saved";
  } catch (error) {
    const { code, message } = asRefusal(error);
    const mayCompare = code === "conflict" || (code === "offline" && !isRepeat);
    const pairs = mayCompare ? await compared(place, cards).catch(() => null) : null;
    if (pairs?.length) return code === "conflict" ? settle(place, pairs) : saveCards(place, cards, true);
    // With no reply and no way to look, the marks may or may not have arrived. Sending them again settles it.
    memory.keep({
      news: [
        "bad",
        pairs || code !== "offline" ? t("Not saved") : t("The save was not confirmed. Save again."),
        message,
      ],
    });
    return OUTDATED_PAGE.includes(code) ? "outdated" : "unsaved";
  }
}
