// What a marker needs to know of a criterion, in a line.

import { t } from "../language.js";

function keyText({ accept, number, unit, tolerance }) {
  return accept ? accept.join(t("grid.comma")) : [number, tolerance && `± ${tolerance}`, unit].filter((own) => own || own === 0).join(" ");
}

/** With no description, its claims say what earns it. */
export function criterionText({ description, claims = [], key }) {
  const earned = description || claims.map((claim) => claim.text ?? claim).join(" ");
  return [earned, key && t("rightAnswer", { key: keyText(key) })].filter(Boolean).join(" ");
}
