// The few answers that each short question's key leaves to a person, many questions to a screen.

import { api, asRefusal, fetchExam } from "../api.js";
import { fill, h } from "../dom.js";
import { said, t } from "../language.js";
import { postMarks } from "../marking/conflict.js";
import { fetchAhead, fetchCrops, isUnseen } from "../marking/crops.js";
import { answerBody, handwritingHint, unseenText } from "../marking/handwriting.js";
import { Machine } from "../marking/machine.js";
import { undoCommands } from "../marking/undo.js";
import { withLeftOvers } from "../next-step.js";
import { cropKeys, keyHelp, stateLine } from "./cards.js";
import { copiesBadge, criteriaOf, Footer, scale, standing, studentsOn } from "./controls.js";
import { Memory } from "./memory.js";
import { fitCards, Screen } from "./screen.js";

/** No S or M, which mean something else in the grid. */
const LETTERS = [..."abcdefghijklnopq"];

/**
 * @typedef {import("./controls.js").Criterion} Criterion
 * @typedef {import("./controls.js").GridCard} GridCard
 * @typedef {GridCard & {progress: Progress, rubricVersion: number, criterion: Criterion}} Card
 */

/** A screen on which each card has the one criterion of its own question, so no key acts on all the cards. */
class MixedScreen extends Screen {
  /** @param {GridCard} card */
  scoresOf(card) {
    return [this.scoreOf(card, /** @type {Card} */ (card).criterion)];
  }

  /** @param {GridCard | null} card */
  point(card) {
    super.point(card);
    this.criteria = card ? [/** @type {Card} */ (card).criterion] : [];
  }
}

/** @param {PageContext} context */
export async function leftOverPage({ root, exam, signal }) {
  /** @type {MixedScreen | null} */
  let screen = null;
  const memory = new Memory(exam, 0);
  const { stack } = memory;
  const [tiles, count] = [h("ol.tiles"), h("b", { "data-count": "left" })];
  const [hint, help] = [h("small"), h("p.key-help")];
  const problem = h("p.notice.bad", { role: "alert", hidden: true });
  const footer = new Footer(stack, () => machine);
  const undoing = undoCommands({
    stack,
    machine: () => machine,
    tell: footer.tell,
    moveEdit: (values) => memory.keep(structuredClone(values)),
    moveSave: (verb, save) => memory.move(verb, save).then(load),
    showAgain: load,
  });
  /** @param {string} key */
  const cardAt = (key) => /** @type {Card | undefined} */ (screen?.cards[LETTERS.indexOf(key)]);
  /** @param {string} key */
  const flips = (key) => cardAt(key)?.criterion.levels.length === 2;
  /** @type {Machine} */
  const machine = new Machine(root, signal, {
    command,
    draw,
    flips,
    point: (key) => pointing(key)?.(),
    scoring: {
      scale: () => screen?.criteria[0]?.levels,
      give: (score) => screen?.give(score),
      advance: pointAtUnscored,
    },
  });

  /** @param {MixedScreen} shown @param {Card} card @param {number} index */
  function tile(shown, card, index) {
    const { criterion, progress } = card;
    const { state } = machine;
    const [score] = shown.scoresOf(card);
    const isPointed = card === shown.card;
    /** @param {number} level */
    const give = (level) =>
      machine.click(() => {
        shown.point(card);
        shown.give(level);
      });
    return h(
      "li.tile",
      {
        class: `${standing([criterion], [score])} ${score === (card.suggested[criterion.name]?.score ?? score) ? "" : "corrected"}`,
        "data-answer": card.id,
        "data-question": progress.number,
        "aria-current": isPointed,
      },
      h(
        "p.key-line",
        { title: exam.rubric.questions[progress.name].prompt },
        h("b", progress.name),
        criterion.description,
      ),
      answerBody(card, [], { correct: () => undoing.correct(card) }),
      h(
        "ul.why",
        card.reasons.map((reason) => h("li", said(reason))),
        card.rules.map((reason) => h("li.aside-note", "▼ ", said(reason))),
      ),
      h(
        ".foot",
        h("kbd", LETTERS[index]),
        scale(criterion, (isPointed && state.name === "typing" ? state.score : null) ?? score, give, {
          isPointed,
          tabIndex: -1,
        }),
        h(".aside", copiesBadge(card)),
      ),
    );
  }

  /** Handwriting that was not read has no suggestion, so its scores are typed one after another. */
  function pointAtUnscored() {
    const shown = screen;
    const card = shown?.cards.find((each) => shown.scoresOf(each).includes(null));
    if (card) shown?.point(card);
  }

  function draw() {
    const [shown, { state }] = [screen, machine];
    const n = studentsOn(shown?.cards ?? []);
    footer.draw(
      n ? t("Confirm {n} {n:student|students}", { n }) : t("Next screen"),
      shown && state.name !== "flipped" ? stateLine(shown, state) : null,
    );
    fill(
      tiles,
      shown?.cards.map((card, index) => tile(shown, /** @type {Card} */ (card), index)),
    );
  }

  function fit() {
    if (screen) fitCards(screen, tiles, draw, footer);
  }

  async function load() {
    screen = null;
    exam = await fetchExam(exam.id);
    const questions = withLeftOvers(exam);
    const query = new URLSearchParams(questions.map(({ number }) => ["question", `${number}`]));
    /** @type {{question: number, rubric_version: number, cards: GridCard[]}[]} */
    const found = questions.length ? await api("GET", `${memory.examPath}/short/left?${query}`) : [];
    if (signal.aborted) return;
    const cards = found.flatMap(({ cards: waiting, rubric_version: rubricVersion }, index) => {
      const [criterion] = criteriaOf(exam, questions[index]);
      return waiting.map((card) => ({ ...card, progress: questions[index], rubricVersion, criterion }));
    });
    if (!cards.length) {
      machine.close();
      return location.replace(`#${memory.examPath}/glance`);
    }
    await fetchCrops(cards.slice(0, LETTERS.length));
    if (signal.aborted) return;
    fetchAhead(cards.flatMap(({ handwriting }) => handwriting?.copy ?? []).slice(0, 3 * LETTERS.length));
    const rubrics = exam.questions.map(({ rubric_version: version }) => version);
    memory.judgeBy(rubrics, cards);
    screen = new MixedScreen({ kind: "doubtful", cards: cards.slice(0, LETTERS.length) }, [], memory);
    stack.forgetEdits(screen.name);
    const [kind, text, why] = memory.takeNews() ?? [];
    if (kind && text) footer.tell(kind, text);
    fill(problem, why).hidden = !why;
    fill(count, studentsOn(cards));
    fill(hint, handwritingHint(screen.offered));
    fill(
      help,
      keyHelp([
        [["a", "–", "q"], "flipOrPick"],
        [["0", "–", "9"], "score"],
        [["←", "→", "↑", "↓"], "move"],
        ...cropKeys(screen.offered),
      ]),
    );
    fit();
    pointAtUnscored();
  }

  /** @param {MixedScreen} shown */
  async function confirm(shown) {
    if (shown.cards.some(isUnseen)) return footer.tell("bad", unseenText());
    const letter = LETTERS[shown.cards.findIndex((card) => shown.scoresOf(card).includes(null))];
    if (letter)
      return footer.tell("bad", t("Not saved: give every answer a score, starting with {letter}", { letter }));
    const cards = /** @type {Card[]} */ (shown.cards).map((card) => ({
      ...card,
      seen: {},
      scores: { [card.criterion.name]: Number(shown.scoresOf(card)[0]) },
    }));
    const questions = [...Map.groupBy(cards, ({ progress }) => progress.number)].map(([question, group]) => ({
      question,
      rubric_version: group[0].rubricVersion,
      cards: group.map(({ id, version, scores, suggested }) => ({ answer: id, version, scores, suggested })),
    }));
    try {
      memory.saved(await postMarks(`${memory.examPath}/short/marks`, { questions }), "short", cards);
    } catch (error) {
      const { code, message } = asRefusal(error);
      if (code === "offline") return footer.tell("bad", t("The save was not confirmed. Save again."));
      memory.keep({ news: ["bad", t("Not saved"), message] });
    }
    await load();
  }

  /** @param {string} key @returns {import("../marking/machine.js").Command | undefined} */
  function pointing(key) {
    const [shown, card] = [screen, cardAt(key)];
    if (!shown) return undefined;
    if (LETTERS.includes(key))
      return () => (card ? shown.point(card) : machine.enter({ name: "slip", why: "noCard", typed: key }));
    const columns = () => getComputedStyle(tiles).gridTemplateColumns.split(" ").length;
    return {
      ArrowLeft: () => shown.moveCards(-1),
      ArrowRight: () => shown.moveCards(1),
      Space: () => shown.moveCards(1),
      ArrowUp: () => shown.moveCards(-columns()),
      ArrowDown: () => shown.moveCards(columns()),
      Escape: () => shown.point(null),
    }[key];
  }

  /** @type {import("../marking/machine.js").Page["command"]} */
  function command(key) {
    const [shown, card] = [screen, cardAt(key)];
    if (key === "z" || key === "y") return undoing[key];
    if (key === "Enter") return () => footer.isPaused || footer.run(() => (shown ? confirm(shown) : load()));
    if (shown && card && flips(key)) return () => machine.enter({ name: "flipped", takeBack: shown.flip(card) });
    // With no card picked, a digit must not pass as if it had given a score.
    if (/^\d$/.test(key)) return () => machine.enter({ name: "slip", why: "noCard", typed: key });
    return pointing(key);
  }

  const watcher = new ResizeObserver(fit);
  watcher.observe(tiles);
  tiles.addEventListener("cropdrawn", fit);
  tiles.addEventListener("cropseen", () => footer.pause());
  signal.addEventListener("abort", () => watcher.disconnect());
  fill(
    root,
    h(
      ".grid-page.left-over",
      h(
        ".title",
        h("h1", t("Short answers that are left")),
        h(".meter", h("span", t("Left for you"), " ", count)),
        h("a", { href: `#${memory.examPath}/glance` }, t("Glance over the short answers")),
      ),
      problem,
      h(
        ".screen-head",
        { "data-kind": "doubtful" },
        t("The keys could not settle these. Correct any score that is wrong, and confirm."),
        hint,
      ),
      tiles,
      help,
      footer.element,
    ),
  );
  await machine.open(load);
  footer.pause();
}
