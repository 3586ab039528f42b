// Saying things in Japanese or English. The code has the English, and the server's catalogue has the Japanese.

/** @type {Record<string, string>} By English message, its Japanese. */
const catalogue = await (await fetch("/messages.json")).json();

export let language = localStorage.getItem("language") ?? (navigator.language.startsWith("ja") ? "ja" : "en");

/** @param {string} chosen */
export function setLanguage(chosen) {
  language = chosen;
  localStorage.setItem("language", chosen);
}

/**
 * Give a message in the chosen language. {n} is a value, and {n:one|many} is the English form that fits it. Where the
 * same English has two translations, one of them ends in " §" and a word that tells them apart.
 * @param {string} english Always a literal, so that a test can look it up.
 * @param {object} values
 */
export function t(english, values = {}) {
  const message = language === "ja" ? catalogue[english] : english.split(" §")[0];
  return message.replace(/\{(\w+)(?::([^|}]*)\|([^}]*))?\}/g, (_, name, one, many) => {
    const value = Reflect.get(values, name);
    if (one !== undefined) return value === 1 ? one : many;
    return typeof value === "number" ? value.toLocaleString("en") : value;
  });
}

/**
 * The words of a reason or refusal from the server.
 * @param {Message} reason
 */
export const said = (reason) => (language === "ja" ? reason.message_ja : reason.message);

/** @param {string} name */
export const criterionName = (name) => (name === "score" ? t("Score") : name);

/** @param {string} time */
export const when = (time) => new Date(time).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" });

/**
 * Rounded up, because it shows limits on errors.
 * @param {number} share
 */
export const percent = (share) => `${Math.ceil(share * 1000 - 1e-9) / 10} %`;

/**
 * Describe a criterion. With no description, its claims say what earns it.
 * @param {CriterionRubric} criterion
 */
export function criterionText({ description, claims = [], right_answer: key, note }) {
  const earned = description || claims.map((claim) => (typeof claim === "string" ? claim : claim.text)).join(" ");
  const right = key && t("Right answer: {key}", { key: said(key) });
  return [earned, right, note && t("(Note: {note})", { note })].filter(Boolean).join(" ");
}
