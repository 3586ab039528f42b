// The files that an exam gives back.

import { download } from "../api.js";
import { fill, h, once } from "../dom.js";
import { t } from "../language.js";
import { finaliseButton } from "../ledger/finalising.js";
import { auditWarnings } from "../progress.js";

const FILES = {
  marks: ["marks.xlsx", "marks.csv", "marks.html", "marks.jsonl"],
  gradebook: ["gradebook.xlsx"],
  feedback: ["feedback.html"],
  class: ["class.html"],
  report: ["report.html"],
  history: ["history.csv"],
};
const FORMATS = { xlsx: "Excel", csv: "CSV", html: "HTML", jsonl: "JSONL" };

function fileButton(exam, name) {
  return h("button", { onclick: once(() => download(exam, name)), "data-file": name }, `↓ ${FORMATS[name.split(".")[1]]}`);
}

export function exportPage({ root, exam, reload }) {
  const left = exam.questions.reduce((sum, own) => sum + own.left, 0);
  const warnings = [...auditWarnings(exam.questions), left > 0 && h("p.notice", t("export.left", { n: left }))].filter(Boolean);
  const open = exam.questions.filter(({ finalised }) => !finalised).length;
  fill(root, h(".narrow",
    h("h1", t("tab.export")),
    warnings.length ? warnings : h("p.notice.good", t("export.ready")),
    open > 0 && !left && h(".title", h("p.soft.grow", t("finalise.open", { n: open })), finaliseButton(exam, null, reload)),
    Object.entries(FILES).map(([kind, names]) => h("section.card.file",
      h(".grow", h("h2", t(`file.${kind}`)), h("p.soft", t(`file.${kind}Hint`))),
      h(".actions", names.map((name) => fileButton(exam, name)))))));
}
