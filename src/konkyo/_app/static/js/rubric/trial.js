// The box in which a teacher tries an answer against what the form holds.

import { fill, h } from "../dom.js";
import { criterionName, said, t } from "../language.js";
import { highlighted } from "../marking/text.js";

/** @param {string} text @param {Trial} trial */
function outcome(text, { criteria, total, automatic, reasons }) {
  const layers = criteria.map(({ evidence }, pen) => ({ pen, spans: evidence }));
  return [
    h("p.text", highlighted(text, layers)),
    h(
      ".pair",
      total !== null && h("b.total", t("{n} {n:point|points}", { n: total })),
      h(`span.badge.${automatic ? "auto" : "review"}`, automatic ? t("Settled at once") : t("You would check it")),
      criteria.map(({ name, score, top }, pen) =>
        h(
          `span.tried.c${pen % 8}`,
          `${criterionName(name)} ${score === null ? t("needs your marks") : `${score} / ${top}`}`,
        ),
      ),
    ),
    h(
      "ul",
      criteria.map(({ unmet }, pen) =>
        unmet.map(({ claim, contradicted_by: words }) =>
          h(
            `li.unmet.c${pen % 8}`,
            words.length
              ? t("“{words}” goes against: {claim}", { claim, words: words.join(" … ") })
              : t("Not found: {claim}", { claim, words: words.join(" … ") }),
          ),
        ),
      ),
    ),
    h(
      "ul.notes",
      reasons.map((reason) => h("li", said(reason))),
    ),
  ];
}

/**
 * `send` resolves to the marks of a text. Keys answer as she types; reading takes seconds, so it waits to be asked.
 * @param {(text: string) => Promise<Trial>} send
 * @param {() => boolean} isInstant
 */
export function trialBox(send, isInstant) {
  const result = h(".result", { "aria-live": "polite" });
  const input = h("textarea.grow", {
    rows: 1,
    maxLength: 2000,
    "aria-label": t("Try an answer"),
    placeholder: t("Type what a student might write"),
  });
  let latest = 0;
  async function run() {
    const [request, text] = [++latest, input.value];
    if (!text.trim()) return fill(result);
    if (!isInstant())
      fill(
        result,
        h("p.learning", t("Reading…")),
        h("small", t("The first time, the reading model is downloaded, which can take some minutes.")),
      );
    const shown = await send(text).then(
      (tried) => outcome(text, tried),
      (error) => h("p.remark.fault", error.message),
    );
    if (request !== latest) return;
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
  const element = h(
    ".trial",
    h("h3", t("Try an answer"), " ", h("small", t("By the rubric above alone, before any of your marks."))),
    h(".pair", input, h("button", { onclick: runAndShow }, t("Mark it"))),
    result,
  );
  return { element, outdate, runIfInstant };
}
