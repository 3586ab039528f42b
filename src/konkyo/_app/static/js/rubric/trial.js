// The box in which a teacher tries an answer against what the form holds.

import { fill, h } from "../dom.js";
import { criterionName, said, t } from "../language.js";
import { highlighted } from "../marking/text.js";

function outcome(text, { criteria, total, automatic, reasons }) {
  const layers = criteria.map(({ evidence }, pen) => ({ pen, spans: evidence }));
  return [
    h("p.text", highlighted(text, layers)),
    h(".pair",
      total !== null && h("b.total", t("trial.total", { n: total })),
      h(`span.badge.${automatic ? "auto" : "review"}`, t(automatic ? "trial.automatic" : "trial.review")),
      criteria.map(({ name, score, top }, pen) => h(`span.tried.c${pen % 8}`,
        `${criterionName(name)} ${score === null ? t("trial.nothing") : `${score} / ${top}`}`))),
    h("ul", criteria.map(({ unmet }, pen) => unmet.map(({ claim, contradicted_by: words }) =>
      h(`li.unmet.c${pen % 8}`, t(words.length ? "trial.contradicted" : "trial.missing", { claim, words: words.join(" … ") }))))),
    h("ul.notes", reasons.map((reason) => h("li", said(reason)))),
  ];
}

/** `send` resolves to the marks of a text. Keys answer as she types; reading takes seconds, so it waits to be asked. */
export function trialBox(send, isInstant) {
  const result = h(".result", { "aria-live": "polite" });
  const input = h("textarea.grow", { rows: 1, maxLength: 2000, "aria-label": t("trial.title"), placeholder: t("trial.example") });
  let latest = 0;
  async function run() {
    const [own, text] = [++latest, input.value];
    if (!text.trim()) return fill(result);
    if (!isInstant()) fill(result, h("p.learning", t("trial.reading")), h("small", t("trial.readingHint")));
    const shown = await send(text).then((tried) => outcome(text, tried), (error) => h("p.remark.fault", error.message));
    if (own !== latest) return;
    result.classList.remove("outdated");
    fill(result, shown);
  }
  // The box ends the page, so its result would lie under the save bar.
  async function runAndShow() {
    const reveal = () => element.contains(document.activeElement) && result.scrollIntoView({ block: "nearest" });
    const running = run();
    reveal();
    await running;
    reveal();
  }
  function outdate() {
    latest++;
    if (result.querySelector(".learning")) fill(result);
    result.classList.add("outdated");
  }
  const runIfInstant = () => isInstant() && runAndShow();
  function refresh() {
    outdate();
    runIfInstant();
  }
  input.oninput = (event) => event.isComposing || refresh();
  input.addEventListener("compositionend", refresh);
  input.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    runAndShow();
  };
  const element = h(".trial", h("h3", t("trial.title"), " ", h("small", t("trial.hint"))),
    h(".pair", input, h("button", { onclick: runAndShow }, t("trial.run"))), result);
  return { element, outdate, runIfInstant };
}
