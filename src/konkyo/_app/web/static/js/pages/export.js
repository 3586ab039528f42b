// The files that an exam gives back.

import { download } from "../api.js";
import { fill, h } from "../dom.js";
import { t } from "../language.js";
import { missesBudget } from "../progress.js";

const FILES = {
  marks: ["marks.xlsx", "marks.csv", "marks.html", "marks.jsonl"],
  gradebook: ["gradebook.xlsx"],
  feedback: ["feedback.html"],
  report: ["report.html"],
  history: ["history.csv"],
};
const FORMATS = { xlsx: "Excel", csv: "CSV", html: "HTML", jsonl: "JSONL" };

function fileButton(exam, name) {
  async function onclick({ currentTarget: button }) {
    button.disabled = true;
    await download(exam, name).finally(() => (button.disabled = false));
  }
  return h("button", { onclick, "data-file": name }, `↓ ${FORMATS[name.split(".")[1]]}`);
}

export function exportPage({ root, exam }) {
  const count = (part, applies = () => true) => exam.questions.filter(applies).reduce((sum, own) => sum + own[part], 0);
  const warnings = Object.entries({
    "export.left": count("left"),
    "export.unaudited": count("automatic", ({ audit }) => !audit || audit.bound === null),
    "export.over": count("automatic", (progress) => missesBudget(exam, progress)),
  }).filter(([, n]) => n);
  fill(root, h(".narrow",
    h("h1", t("tab.export")),
    warnings.length ? warnings.map(([key, n]) => h("p.notice", t(key, { n }))) : h("p.notice.good", t("export.ready")),
    Object.entries(FILES).map(([kind, names]) => h("section.card.file",
      h(".grow", h("h2", t(`file.${kind}`)), h("p.soft", t(`file.${kind}Hint`))),
      h(".actions", names.map((name) => fileButton(exam, name)))))));
}
