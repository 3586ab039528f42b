// Sending a change to the students, which may have to reopen finalised questions first.

import { api, asRefusal, marker } from "../api.js";
import { agrees, field, h, toast } from "../dom.js";
import { t } from "../language.js";
import { reasonInput } from "../ledger/effects.js";

/** @param {ListedStudent} student */
export const fullName = ({ class_name, seat, id, name }) =>
  [seat ? [class_name, seat].filter(Boolean).join("-") : id !== name && id, name].filter(Boolean).join(" ");

/** @param {Exam} exam */
export const doubtNotice = ({ id, in_doubt: n }) =>
  n > 0 &&
  h(
    "p.notice",
    t("{n} {n:paper has|papers have} no total, because it is unclear whose {n:it is|they are}.", { n }),
    " ",
    h("a", { href: `#/exams/${id}/students` }, t("Say whose")),
  );

/** @param {{id: string}} exam @param {File} file */
export const sendRoster = ({ id }, file) =>
  sendSigned((signature) =>
    api("PUT", `/exams/${id}/roster?${new URLSearchParams({ file: file.name, ...signature })}`, file),
  );

/**
 * Send a change under the marker's name. If a finalised question is in its way, ask why to reopen that, and send it again.
 * @template Reply
 * @param {(signature: {marker: string, reopening: string}) => Promise<Reply>} send
 * @returns {Promise<Reply | null>} null if the person thought better of it.
 */
export async function sendSigned(send) {
  try {
    return await send({ marker: marker(), reopening: "" });
  } catch (error) {
    const refusal = asRefusal(error);
    if (refusal.code !== "finalised") throw error;
    const reason = reasonInput();
    const body = [h("p", refusal.message), field(t("Reason for reopening"), reason)];
    while (await agrees(t("Reopen what has been finalised?"), body, t("Reopen and go on"))) {
      if (reason.value.trim()) return send({ marker: marker(), reopening: reason.value });
      toast(t("Give a reason. It stands in the history and the report."));
    }
    return null;
  }
}
