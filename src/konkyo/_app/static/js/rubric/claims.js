// What a claim has besides its text, and a marking guide beside what was understood of it.

import { h } from "../dom.js";
import { said, t } from "../language.js";

/** @import { Row } from "./fields.js" */

/** @type {WeakSet<ClaimForm>} Those whose details stay open when the form is drawn again. */
const opened = new WeakSet();

/** @returns {ClaimForm} */
export const newClaim = () => ({
  text: "",
  points: "1",
  also: "",
  partly: [],
  reject: "",
  only_if: "",
  group: "",
  at_most: "",
});

/** Keep each condition on the statement that it named, once another is removed.
 * @param {ClaimForm[]} claims @param {number} removed Its number, from 1. */
export function renumber(claims, removed) {
  for (const claim of claims) {
    const numbers = (claim.only_if.normalize("NFKC").match(/\d+/g) ?? []).map(Number).filter((n) => n !== removed);
    claim.only_if = numbers.map((n) => (n > removed ? n - 1 : n)).join(", ");
  }
}

/** @param {Row<ClaimForm>} claim */
export function claimTerms(claim) {
  const { data } = claim;
  const isSet = [data.also, data.partly.length, data.reject, data.only_if, data.at_most].some(Boolean);
  const lines = { rows: 1, placeholder: t("one a line") };
  const levels = data.partly.map((_, index) => {
    const level = claim.child("partly").child(index);
    return [
      h(
        ".claim",
        level.text("textarea.grow", "text", { rows: 1, "aria-label": t("Earns part of the points") }),
        level.text("input.points", "points", { "aria-label": t("Part marks §claim") }),
        t("points"),
        claim.removeButton("partly", index),
      ),
      level.remarks("text"),
      level.remarks("points"),
    ];
  });
  return h(
    "details.terms",
    { open: isSet || opened.has(data) },
    h("summary", { onclick: () => opened.add(data) }, t("Other wordings, part marks and conditions")),
    h(
      ".fields",
      claim.field("also", t("Also accept §claim"), claim.text("textarea", "also", lines)),
      claim.field("reject", t("Do not accept §claim"), claim.text("textarea", "reject", lines)),
    ),
    levels.length > 0 && h("span.label", t("Earns part of the points")),
    levels,
    claim.addButton("partly", t("+ Add part marks"), () => ({ text: "", points: "1" }), ".text"),
    h(
      ".fields",
      claim.field("only_if", t("Needs statement no."), claim.text("input", "only_if")),
      claim.field("group", t("Group §claim"), claim.text("input", "group")),
      claim.field("at_most", t("Most points for the group"), claim.text("input", "at_most")),
    ),
  );
}

/** @param {GuideLine[]} lines */
export const guideView = (lines) =>
  lines.map(({ words, kind, meanings }) =>
    h(
      `.guide-line.${kind}-line`,
      h(kind === "unread" ? "mark" : "p.soft", words),
      h(
        kind === "claims" ? "ul" : "div",
        meanings.map((meaning) => h(meaning.code === "claim" ? "li" : "p.remark", said(meaning))),
      ),
    ),
  );
