// The last look: the class by score, like answers that were marked differently, and changing one's mind.

import { api } from "../api.js";
import { Comments } from "../comments/comments.js";
import { fill, h } from "../dom.js";
import { said, t } from "../language.js";
import { appealTile } from "../ledger/student.js";
import { fetchCrops } from "../marking/crops.js";
import { answerBody, sizeTiles } from "../marking/handwriting.js";
import { Machine } from "../marking/machine.js";
import { undoCommands } from "../marking/undo.js";
import { nextStep } from "../next-step.js";
import { chosenQuestion, questionChooser } from "../progress.js";
import { copiesBadge, criteriaOf, Footer, rubricStrip, scale, standing, studentsOn } from "./controls.js";
import { Memory } from "./memory.js";
import { askWhich, kindredRows } from "./rescoring.js";
import { saveCards } from "./saving.js";

const MILLISECONDS_AFTER_TYPING = 200;
const CROPS_AT_ONCE = 18;

/**
 * @typedef {import("./controls.js").MarkedCard} Card
 * @typedef {import("./controls.js").Kindred} Kindred
 * @typedef {import("./controls.js").Criterion} Criterion
 * @typedef {{total: number, copies: number, tile: HTMLElement}} Entry A card, or one student who has appealed.
 */

/**
 * How many students have a card's scores: those who have appealed have their own.
 * @param {Card} card
 */
const unappealed = ({ copies, appealed }) => ({ copies: copies - appealed });

/** @param {PageContext} context */
export async function lookPage({ root, exam, question, signal, reload }) {
  let progress = chosenQuestion(exam, question);
  const [criteria, rubricVersion] = [criteriaOf(exam, progress), progress.rubric_version];
  const memory = new Memory(exam, progress.number);
  if (!progress.in_groups) return location.replace(memory.address("mark"));
  const { stack } = memory;
  const isNamed = criteria.length > 1;
  const [summary, recent, found, body] = [h("div"), h("div"), h("div"), h(".by-score")];
  const problem = h("p.notice.bad", { role: "alert", hidden: true });
  const search = h("input.grow", {
    type: "search",
    maxLength: 200,
    placeholder: t("Find the answers with these words"),
    "aria-label": t("Find the answers with these words"),
  });
  const following = nextStep(exam, progress.number);
  const footer = new Footer(stack, () => machine);
  const comments = await new Comments(exam, progress, footer.tell, stack).load();
  const undoing = undoCommands({
    stack,
    moveSave,
    machine: () => machine,
    tell: footer.tell,
    moveComment: (verb, step) => comments.move(verb, step).then(load),
    showAgain: load,
  });
  /** @type {Machine} */
  const machine = new Machine(root, signal, {
    command: (key) =>
      ({ z: undoing.z, y: undoing.y, Enter: () => footer.isPaused || onward(), "/": () => search.focus() })[key],
    draw: () => footer.draw(progress.left ? t("Go on marking") : following.label),
  });

  /** @param {Child} label @param {() => Promise<void>} ask */
  const commentButton = (label, ask) =>
    h(
      "button.quiet",
      {
        title: t("Comment"),
        onclick: () =>
          footer.run(() =>
            ask()
              .then(() => footer.pause())
              .then(load),
          ),
      },
      label,
    );

  function onward() {
    location.hash = progress.left ? memory.address("mark") : following.address;
  }

  /**
   * Offer a score to the answers of a kind. A card is changed as the page has `shown` it, and not as it has just been
   * found, so that what another marker has done since comes to light.
   * @param {{finding: () => Promise<Kindred[]>, shown: Card[], what: string}} kind
   * @param {Criterion} criterion
   * @param {number} score
   */
  const give = ({ finding, shown, what }, criterion, score) =>
    footer.run(async () => {
      const kindred = await finding().catch((error) => {
        if (error.code !== "not_found") throw error;
        memory.keep({
          news: [
            "bad",
            t("Not saved"),
            t("That answer has been reopened since this page was shown. This is the class as it now stands."),
          ],
        });
        return reload();
      });
      if (!kindred) return;
      const asShown = kindred.map((one) => ({ ...one, card: shown.find(({ id }) => id === one.card.id) ?? one.card }));
      const cards = await askWhich(asShown, criterion, score, what);
      footer.pause();
      if (!cards.length) return;
      const changes = cards.map((card) => ({
        ...card,
        ...unappealed(card),
        seen: card.scores,
        scores: { ...card.scores, [criterion.name]: score },
      }));
      const outcome = await saveCards({ memory, page: "look", rubricVersion }, changes);
      if (outcome === "outdated") return reload();
      if (outcome === "saved") memory.keep({ shown: cards.map(({ id }) => id) });
      await load();
    });

  /** @param {Card} card @param {Span[]} [differences] Highlighted in place of the evidence. */
  function tile(card, differences) {
    const layers = differences
      ? [{ pen: 7, spans: differences, kind: "difference" }]
      : criteria.map(({ name, pen }) => ({ pen, spans: card.evidence[name], kind: "suggested" }));
    const like = { finding: () => api("GET", `${memory.path}/like/${card.id}`), shown: [card], what: t("This answer") };
    return h(
      "li.tile",
      {
        class: standing(
          criteria,
          criteria.map(({ name }) => card.scores[name]),
        ),
        "data-answer": card.id,
      },
      answerBody(card, layers, { correct: progress.finalised ? undefined : () => undoing.correct(card) }),
      h(
        "ul.why",
        card.rules.map((rule) => h("li.aside-note", "▼ ", said(rule))),
      ),
      h(
        ".foot",
        criteria.map((criterion) =>
          scale(
            criterion,
            card.scores[criterion.name],
            (score) => score !== card.scores[criterion.name] && give(like, criterion, score),
            { isNamed },
          ),
        ),
        h(
          ".aside",
          copiesBadge(unappealed(card)),
          commentButton(comments.badge(card) || "✎", () => comments.ask([card])),
        ),
      ),
    );
  }

  /** @type {(kind: string, title: string, hint: Child, tiles: HTMLElement[]) => HTMLElement} */
  const section = (kind, title, hint, tiles) =>
    h(`section.${kind}`, h(".title", h("h2", title), hint), h("ol.tiles", tiles));

  async function drawFound() {
    const words = search.value.trim();
    const finding = () => api("GET", `${memory.path}/with?${new URLSearchParams({ words })}`);
    /** @type {Kindred[]} */
    const kindred = words ? await finding() : [];
    if (words !== search.value.trim()) return;
    const kind = { finding, shown: kindred.map(({ card }) => card), what: t("Answers with “{words}”", { words }) };
    // A comment reaches those who have appealed too.
    const rows = kindredRows(kindred).map((row) => ({
      ...row,
      students: row.students.map(({ id, name }) => ({ id, name })),
    }));
    const all =
      kindred.length > 0 &&
      h(
        ".all",
        h("span.label", t("All of these")),
        criteria.map((criterion) => scale(criterion, null, (score) => give(kind, criterion, score), { isNamed })),
        commentButton(t("Comment"), () => comments.choose(rows)),
      );
    const title = t("“{words}”: {n} {n:student|students}", { words, n: studentsOn(kind.shown) });
    fill(
      found,
      words &&
        section(
          "found",
          title,
          all,
          kindred.map(({ card, found: spans }) => tile(card, spans)),
        ),
    );
    body.hidden = recent.hidden = Boolean(words);
  }

  /** @param {Map<number, Entry[]>} byTotal @param {HTMLElement[]} sections */
  function distribution(byTotal, sections) {
    const most = Math.max(...[...byTotal.values()].map(studentsOn));
    return h(
      ".distribution",
      [...byTotal].map(([total, cards], index) =>
        h(
          "button.quiet",
          { onclick: () => sections[index].scrollIntoView() },
          h("b", t("{n} {n:point|points}", { n: total })),
          h("span.track", h("span", { style: { width: `${(100 * studentsOn(cards)) / most}%` } })),
          t("{n} {n:student|students}", { n: studentsOn(cards) }),
        ),
      ),
    );
  }

  async function load() {
    if (signal.aborted) return;
    const [kind, text, why] = memory.takeNews() ?? [];
    if (kind && text) footer.tell(kind, text);
    fill(problem, why).hidden = !why;
    /** @type {{cards: Card[], appeals: Appeal[], mismatches: {cards: number[], differences: Span[][]}[], progress: Progress}} */
    const { cards, appeals, mismatches, progress: latest } = await api("GET", `${memory.path}/class`);
    progress = latest;
    if (progress.rubric_version !== rubricVersion) return reload();
    await fetchCrops(cards.slice(0, CROPS_AT_ONCE));
    for (const part of [body, recent, found]) sizeTiles(part, cards);
    /** @type {(id: number, differences?: Span[]) => HTMLElement[]} */
    const tileOf = (id, differences) => cards.filter((card) => card.id === id).map((card) => tile(card, differences));
    /** @type {Entry[]} */
    const entries = [
      ...cards.map((card) => ({ total: card.total, ...unappealed(card), tile: tile(card) })),
      ...appeals.map((appeal) => ({ total: appeal.total, copies: 1, tile: appealTile(exam, progress.number, appeal) })),
    ];
    const byTotal = Map.groupBy(
      entries.sort((a, b) => b.total - a.total),
      ({ total }) => total,
    );
    const sections = [...byTotal].map(([n, alike]) =>
      section(
        "total",
        t("{n} {n:point|points}", { n }),
        h("span.soft", t("{n} {n:student|students}", { n: studentsOn(alike) })),
        alike.map((entry) => entry.tile),
      ),
    );
    const pairs = mismatches.flatMap((pair) => pair.cards.flatMap((id, side) => tileOf(id, pair.differences[side])));
    const touched = memory.shown.flatMap((id) => tileOf(id));
    fill(
      summary,
      h(
        ".card",
        h(
          "h2",
          progress.left
            ? t("{n} {n:student is|students are} not marked yet", { n: progress.left })
            : t("{name} is finished", progress),
        ),
        h(
          "p.soft",
          progress.finalised
            ? t("These marks are final. To correct one, open the student under Answers.")
            : t(
                "To change your mind, press another score, or search for the words. You see whom it affects before it is saved.",
              ),
        ),
        distribution(byTotal, sections),
      ),
    );
    fill(recent, touched.length > 0 && section("recent", t("Just changed"), null, touched));
    fill(
      body,
      pairs.length
        ? section(
            "mismatches",
            t("Alike, but marked differently"),
            h("span.soft", t("Check that the highlighted difference earns it.")),
            pairs,
          )
        : cards.length > 0 && h("p.notice.good", t("No two very similar answers have different scores.")),
      sections,
    );
    if (touched.length) memory.keep({ shown: [] });
    await drawFound();
  }

  /** @param {import("../marking/undo.js").Verb} verb @param {import("./memory.js").Save} save */
  async function moveSave(verb, save) {
    await memory.move(verb, save);
    if (save.page !== "look") {
      machine.close();
      location.hash = memory.address(save.page);
      return;
    }
    await load();
    (recent.hidden ? found : recent).scrollIntoView({ block: "nearest" });
  }

  let typing = 0;
  search.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(drawFound, MILLISECONDS_AFTER_TYPING);
  };
  // Esc empties the field, and also hands the keys back to the page.
  search.addEventListener(
    "keyup",
    (/** @type {KeyboardEvent} */ event) => event.key === "Escape" && !search.value && search.blur(),
  );
  stack.forgetEdits();
  fill(
    root,
    h(
      ".look-page",
      h(".title", questionChooser(exam, progress, "look"), h("span.soft", t("Last look"))),
      rubricStrip(exam, progress, criteria),
      problem,
      summary,
      h(".title", search),
      found,
      recent,
      body,
      footer.element,
    ),
  );
  await machine.open(load);
  footer.pause();
}
