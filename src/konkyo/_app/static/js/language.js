// The interface's words, in Japanese or English.

import commentWords from "./words/comments.js";
import gridWords from "./words/grid.js";
import ledgerWords from "./words/ledger.js";
import markingWords from "./words/marking.js";
import pageWords from "./words/pages.js";
import rubricWords from "./words/rubric.js";
import sheetWords from "./words/sheet.js";

const WORDS = { ...pageWords, ...sheetWords, ...rubricWords, ...markingWords, ...commentWords, ...ledgerWords, ...gridWords };

export let language = localStorage.getItem("language") ?? (navigator.language.startsWith("ja") ? "ja" : "en");

export function setLanguage(chosen) {
  language = chosen;
  localStorage.setItem("language", chosen);
}

/** {n} is a value, and {n:one|many} is the English form that fits it. */
export function t(key, values = {}) {
  return WORDS[key][language === "ja" ? 1 : 0].replace(/\{(\w+)(?::([^|}]*)\|([^}]*))?\}/g, (_, name, one, many) => {
    if (one !== undefined) return values[name] === 1 ? one : many;
    return typeof values[name] === "number" ? values[name].toLocaleString("en") : values[name];
  });
}

/** The words of a reason or refusal from the server. */
export const said = (reason) => (language === "ja" ? reason.message_ja : reason.message);

export const criterionName = (name) => (name === "score" ? t("score") : name);

export const when = (time) => new Date(time).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" });

/** Rounded up, because it shows limits on errors. */
export const percent = (share) => `${Math.ceil(share * 1000 - 1e-9) / 10} %`;
