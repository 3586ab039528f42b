// Choosing between groups and a sample.

import { api, marker } from "../api.js";
import { ask, h } from "../dom.js";
import { t } from "../language.js";

export function wayChoices() {
  return h(".card", h("h2", t("way.title")), ["by_size", "groups", "sample"].map((way) => h("label.choice",
    h("input", { type: "radio", name: "way", value: way, checked: way === "by_size" }),
    h("span", h("b", t(`way.${way}`)), h("small", t(`way.${way}Hint`))))));
}

/**
 * The button that changes how a question is marked, once it has started.
 * @param {{id: string}} exam
 * @param {any} progress
 * @param {() => unknown} afterwards
 */
export function wayButton(exam, progress, afterwards) {
  if (progress.marked === progress.answers || progress.finalised) return null;
  const way = progress.in_groups ? "sample" : "groups";
  async function change() {
    // The page may have been open since before the automatic marks were given.
    const { automatic: n } = await api("GET", `/exams/${exam.id}/questions/${progress.number}`);
    const warning = n > 0 && h("p.notice", t("way.withdraws", { n }));
    const body = [h("p", t(`way.${way}Hint`), " ", t("way.marksStay")), warning];
    if (!(await ask(t(`way.${way}`), body, [["", t("cancel")], ["yes", t("way.change"), "primary"]]))) return;
    await api("PUT", `/exams/${exam.id}/grid/${progress.number}/way?${new URLSearchParams({ groups: String(way === "groups"), marker: marker() })}`);
    afterwards();
  }
  return h("button", { onclick: change }, t(`way.to.${way}`));
}
