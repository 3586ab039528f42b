// What a marker needs to know of a criterion, in a line.

import { t } from "../language.js";

/** @param {{accept?: string[], number?: number, unit?: string, tolerance?: number}} key */
function keyText({ accept, number, unit, tolerance }) {
  return accept ? accept.join(t("grid.comma")) : [number, tolerance && `± ${tolerance}`, unit].filter((part) => part || part === 0).join(" ");
}

/**
 * Describe a criterion. With no description, its claims say what earns it.
 * @param {{description?: string, claims?: any[], key?: Parameters<typeof keyText>[0]}} criterion
 */
export function criterionText({ description, claims = [], key }) {
  const earned = description || claims.map((claim) => claim.text ?? claim).join(" ");
  return [earned, key && t("rightAnswer", { key: keyText(key) })].filter(Boolean).join(" ");
}
