// Asking before a page with unsaved work is left.

import { ask } from "./dom.js";
import { t } from "./language.js";

export function guardUnsaved({ onLeaving, signal }, isUnsaved, words = "unsaved.marks") {
  const choices = [["", t("unsaved.stay"), "primary"], ["leave", t("unsaved.leave")]];
  onLeaving(async () => !isUnsaved() || Boolean(await ask(t(words), null, choices)));
  addEventListener("beforeunload", (event) => isUnsaved() && event.preventDefault(), { signal });
}
