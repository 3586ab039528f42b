// A newer model's offer to change automatic marks that people have seen.

import { api, marker } from "../api.js";
import { ask, h } from "../dom.js";
import { t } from "../language.js";
import { effectsTable } from "./effects.js";

export function offerNotice(exam, progress, afterwards) {
  if (!progress.offered) return null;
  const path = `/exams/${exam.id}/questions/${progress.number}/offer`;
  async function onclick() {
    const offer = await api("GET", path);
    const body = [h("p", t("offer.lead")), offer.ends_audit && h("p.notice", t("offer.endsAudit")), effectsTable(offer.students)];
    const choice = await ask(t("offer.title"), body, [["", t("cancel")], ["keep", t("offer.keep")], ["take", t("offer.take"), "primary"]]);
    if (!choice) return;
    await api("POST", path, { id: offer.id, take: choice === "take", marker: marker() });
    afterwards();
  }
  return h(".notice.title.offer", h("span.grow", t("offer.notice", { n: progress.offered })), h("button", { onclick }, t("offer.look")));
}
