// Saving cards, and settling what went wrong: a reply that was lost, or marks that somebody else gave meanwhile.

import { api, marker } from "../api.js";
import { ask, h } from "../dom.js";
import { t } from "../language.js";
import { scoresText } from "../ledger/effects.js";
import { isSavedAlready, latestMark, scoresOf } from "../marking/conflict.js";

const OUTDATED_PAGE = ["conflict", "way", "finalised"];

/** "mine", "theirs", or "" to go back with nothing saved and nothing lost. */
function chooseMarks(clashes) {
  const row = ({ card, now }) => h("tr",
    h("td", h("span.text.clipped", card.text.trim() || t("blank"))),
    h("td", scoresText(scoresOf(now)), h("small.clipped", latestMark(now).marker)),
    h("td", scoresText(card.scores)));
  const head = h("thead", h("tr", h("th"), h("th", t("conflict.earlier")), h("th", t("conflict.yours"))));
  const body = [h("p", t("conflict.lead")), h(".effects", { tabIndex: 0 }, h("table", head, h("tbody", clashes.map(row))))];
  const choices = [["", t("cancel")], ["theirs", t("conflict.theirs")], ["mine", t("conflict.mine")]];
  return ask(t("conflict.title"), body, choices, { unasked: true });
}

/** Each card beside its answer as it now is, or none if the fault lies elsewhere. */
async function compared(memory, cards, rubricVersion) {
  if ((await api("GET", memory.questionPath)).rubric_version !== rubricVersion) return [];
  const pairs = await Promise.all(cards.map(async (card) => ({ card, now: await api("GET", `${memory.examPath}/answers/${card.id}`) })));
  return pairs.some(({ card, now }) => now.version !== card.version) ? pairs : [];
}

async function settle(memory, page, pairs, rubricVersion) {
  // A card's version is the action that last changed it.
  const action = pairs[0].now.version;
  if (pairs.every(({ card, now }) => now.version === action && action !== card.version && isSavedAlready(card, now, marker()))) {
    memory.saved(action, page, pairs.map(({ card }) => card));
    return "saved";
  }
  const taken = pairs.filter(({ card, now }) => now.version !== card.version && now.decision === "marked");
  const clashes = taken.filter(({ card, now }) => Object.entries(scoresOf(now)).some(([name, score]) => card.scores[name] !== score));
  const choice = clashes.length ? await chooseMarks(clashes) : "theirs";
  if (!choice) {
    memory.keep({ news: ["bad", t("notSaved")] });
    return "unsaved";
  }
  const mine = pairs.filter((own) => !taken.includes(own) || (choice === "mine" && clashes.includes(own)));
  const cards = mine.map(({ card, now }) => ({ ...card, version: now.version, wasMarked: now.decision === "marked" }));
  const outcome = cards.length ? await saveCards(memory, page, cards, rubricVersion) : "saved";
  const kept = pairs.filter((own) => !mine.includes(own)).map(({ card }) => card);
  if (outcome === "saved" && kept.length) memory.leftAsMarked(kept, cards.length > 0);
  return outcome;
}

/**
 * Each of `cards` has the `scores` to give it. Resolves to "saved", "unsaved", or "outdated" if the page must be
 * loaded again, and leaves the news in `memory`.
 */
export async function saveCards(memory, page, cards, rubricVersion) {
  try {
    const { id: action } = await api("POST", `${memory.path}/marks`, {
      marker: marker(), rubric_version: rubricVersion,
      cards: cards.map(({ id, version, scores, suggested }) => ({ answer: id, version, scores, suggested })),
    });
    memory.saved(action, page, cards);
    return "saved";
  } catch (error) {
    const pairs = ["offline", "conflict"].includes(error.code) ? await compared(memory, cards, rubricVersion).catch(() => null) : [];
    if (pairs?.length) return settle(memory, page, pairs, rubricVersion);
    // With no reply and no way to look, the marks may or may not have arrived. Sending them again settles it.
    memory.keep({ news: ["bad", t(pairs || error.code !== "offline" ? "notSaved" : "notConfirmed"), error.message] });
    return OUTDATED_PAGE.includes(error.code) ? "outdated" : "unsaved";
  }
}
