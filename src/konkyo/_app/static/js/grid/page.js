// The grid: a screen of like answers, its corrections, and one key to confirm it.

import { api, fetchProgress, signed } from "../api.js";
import { Comments } from "../comments/comments.js";
import { fill, h } from "../dom.js";
import { said, t } from "../language.js";
import { fetchAhead, fetchCrops, isUnseen } from "../marking/crops.js";
import { unseenText } from "../marking/handwriting.js";
import { Machine } from "../marking/machine.js";
import { undoCommands } from "../marking/undo.js";
import { chosenQuestion, questionChooser } from "../progress.js";
import { cardView, gridKeys, heading, keyHelp, LETTERS, stateLine } from "./cards.js";
import { criteriaOf, Footer, rubricStrip, studentsOn } from "./controls.js";
import { Memory } from "./memory.js";
import { saveCards } from "./saving.js";
import { fitCards, Screen } from "./screen.js";

const MILLISECONDS_BETWEEN_LOOKS = 2000;
const PIXELS_AN_ARROW = new Map([
  ["ArrowUp", -80],
  ["ArrowDown", 80],
]);

/** @typedef {import("../marking/machine.js").Command} Command */

/** @param {PageContext} context */
export async function gridPage({ root, exam, question, signal, reload }) {
  let progress = chosenQuestion(exam, question);
  /** @type {Screen | null} */
  let screen = null;
  const [criteria, rubricVersion] = [criteriaOf(exam, progress), progress.rubric_version];
  const memory = new Memory(exam, progress.number);
  const { stack } = memory;
  const [head, tiles, help] = [h(".screen-head"), h("ol.tiles"), h("p.key-help")];
  const [meter, learning] = [h(".meter"), h("span.learning", t("Learning…"))];
  const regroup = h(
    "button.quiet.regroup",
    { hidden: true, tabIndex: -1, onclick: () => machine.press("r") },
    t("Use the model's suggestions"),
    h("kbd", "R"),
  );
  const problem = h("p.notice.bad", { role: "alert", hidden: true });
  const footer = new Footer(stack, () => machine);
  const comments = await new Comments(exam, progress, footer.tell, stack).load();
  const undoing = undoCommands({
    stack,
    moveSave,
    machine: () => machine,
    tell: footer.tell,
    moveEdit: (values) => memory.keep(structuredClone(values)),
    moveComment: (verb, step) => comments.move(verb, step),
    showAgain() {
      if (screen) memory.keep({ shown: screen.offered.map(({ id }) => id) });
      return load();
    },
  });
  /** @type {Machine} */
  const machine = new Machine(root, signal, {
    command,
    draw,
    scroll,
    point: (key) => screen && pointing(screen, key)?.(),
    flips: (key) => Boolean(screen?.isRightOrWrong && screen.cards[LETTERS.indexOf(key)]),
    scoring: {
      scale: () => (screen ? criteria[screen.criterion].levels : undefined),
      give: (score) => screen?.give(score),
      advance: () => screen?.advance(),
    },
  });

  function drawProgress() {
    const { marked, left, failure } = progress;
    learning.hidden = !progress.learning;
    fill(
      meter,
      h("progress", { max: marked + left, value: marked }),
      h("span", t("Left for you"), " ", h("b", { "data-count": "left" }, String(left))),
      failure && h("a.badge.review", { href: `#/exams/${exam.id}`, title: said(failure) }, t("Using the quick model")),
    );
  }

  function draw() {
    const n = studentsOn(screen?.due ?? []);
    footer.draw(
      n ? t("Confirm {n} {n:student|students}", { n }) : t("Next screen"),
      screen && stateLine(screen, machine.state),
    );
    const [shown, { scrollTop }] = [screen, tiles];
    fill(head, shown && heading(shown, machine)).dataset.kind = tiles.dataset.kind = shown?.kind ?? "";
    fill(
      tiles,
      shown?.cards.map((card, index) => cardView(shown, card, index, machine, comments, undoing.correct)),
    ).scrollTop = scrollTop;
  }

  function fit() {
    const shown = screen;
    if (!shown) return;
    fitCards(shown, tiles, draw, footer, (card) => machine.isFree && refuseCard(LETTERS[shown.offered.indexOf(card)]));
  }

  /**
   * Stop the keys, or the digit that was meant for a card which is not in view would go to other cards.
   * @param {string} letter
   */
  function refuseCard(letter) {
    machine.enter({ name: "slip", why: "noCard", typed: letter });
  }

  function tellNews() {
    const [kind, text, why] = memory.takeNews() ?? [];
    if (kind && text) footer.tell(kind, text);
    fill(problem, why).hidden = !why;
  }

  /** @param {string[][]} query @returns {Promise<{kind: string, cards: import("./controls.js").GridCard[], progress: Progress, ahead: number[]}>} */
  const fetchScreen = (query) => api("GET", signed(`${memory.path}/screen?${new URLSearchParams(query)}`));

  async function load() {
    [screen, regroup.hidden] = [null, true];
    const found = await fetchScreen([
      ...memory.later.map((id) => ["later", `${id}`]),
      ...memory.shown.map((id) => ["card", `${id}`]),
    ]).catch((error) => {
      tellNews();
      fill(problem, t("The next screen could not be loaded. Press Enter to try again."), " ", error.message).hidden =
        false;
    });
    await fetchCrops(found?.cards ?? []);
    if (signal.aborted) return;
    if (!found) return stack.forgetEdits();
    progress = found.progress;
    if (progress.rubric_version !== rubricVersion) return reload();
    if (!found.cards.length) {
      machine.close();
      return location.replace(memory.address("look"));
    }
    const asked = exam.rubric.questions[progress.name];
    memory.judgeBy([asked.criteria, asked.model_answers], found.cards);
    screen = new Screen(found, criteria, memory);
    stack.forgetEdits(screen.name);
    // Cards that were put off have their turn again once nothing else is left.
    const offered = screen.offered.map(({ id }) => id);
    if (offered.every((id) => memory.later.includes(id)))
      memory.keep({ later: memory.later.filter((id) => !offered.includes(id)) });
    // The news speaks of the cards that come with it, so it waits for them, or for the page that follows.
    tellNews();
    history.replaceState(null, "", memory.address("mark"));
    fill(help, keyHelp(gridKeys(screen)));
    drawProgress();
    tiles.scrollTop = 0;
    fit();
    fetchAhead(found.ahead);
  }

  /**
   * The model has read a screen that came by wording alone. It is rearranged only if the teacher asks.
   * @param {Screen} shown
   */
  async function offerRegrouping(shown) {
    const found = await fetchScreen(shown.offered.map(({ id }) => ["card", `${id}`])).catch(() => shown);
    if (shown === screen && found.kind !== "alike") regroup.hidden = false;
  }

  function loadAfresh() {
    memory.keep({ shown: [] });
    return load();
  }

  /** @param {Screen} shown */
  async function confirm(shown) {
    if (tiles.scrollHeight - tiles.scrollTop > tiles.clientHeight + 2) {
      tiles.scrollBy(0, 0.8 * tiles.clientHeight);
      return footer.tell("", t("Not saved yet: read to the end first"));
    }
    if (shown.due.some(isUnseen)) return footer.tell("bad", unseenText());
    const unscored = shown.due.find((card) => shown.scoresOf(card).includes(null));
    if (unscored)
      return footer.tell(
        "bad",
        t("Not saved: give every answer a score, starting with {letter}", {
          letter: LETTERS[shown.cards.indexOf(unscored)],
        }),
      );
    footer.tell("", shown.due.length ? t("Saving…") : "");
    const outcome = shown.due.length
      ? await saveCards({ memory, page: "mark", rubricVersion }, shown.changes)
      : "saved";
    if (outcome === "saved") return loadAfresh();
    memory.keep({ shown: shown.offered.map(({ id }) => id) });
    return outcome === "outdated" ? reload() : tellNews();
  }

  /** @param {import("../marking/undo.js").Verb} verb @param {import("./memory.js").Save} save */
  async function moveSave(verb, save) {
    await memory.move(verb, save);
    if (save.page === "mark") return load();
    machine.close();
    location.hash = memory.address(save.page);
  }

  /** @param {Screen} shown @param {boolean} wasFlipped */
  async function comment(shown, wasFlipped) {
    const rows = shown.cards.map((card) => ({ value: card, isTicked: shown.group.includes(card) }));
    const note =
      wasFlipped && shown.card
        ? t("Its score stays {score}. To turn it round, press its letter again afterwards.", {
            score: shown.scoresOf(shown.card)[0],
          })
        : "";
    await comments.choose(
      rows.toSorted((a, b) => Number(b.isTicked) - Number(a.isTicked)),
      { isRead: true, note },
    );
    footer.pause();
  }

  /** @param {string} key */
  function scroll(key) {
    const pixels = tiles.scrollHeight > tiles.clientHeight && PIXELS_AN_ARROW.get(key);
    if (pixels) tiles.scrollBy(0, pixels);
    return Boolean(pixels);
  }

  /**
   * The keys that only move the pointer.
   * @param {Screen} shown
   * @param {string} key
   * @returns {Command | undefined}
   */
  function pointing(shown, key) {
    const card = shown.cards[LETTERS.indexOf(key)];
    if (LETTERS.includes(key)) return () => (card ? shown.pick(card) : refuseCard(key));
    const columns = () => getComputedStyle(tiles).gridTemplateColumns.split(" ").length;
    return {
      ArrowLeft: () => shown.moveAlong(-1),
      ArrowRight: () => shown.moveAlong(1),
      Space: () => shown.moveAlong(1),
      ArrowUp: () => shown.moveCards(-columns()),
      ArrowDown: () => shown.moveCards(columns()),
      Escape: () => shown.point(null),
    }[key];
  }

  /** @type {import("../marking/machine.js").Page["command"]} */
  function command(key, origin) {
    const shown = screen;
    if (key === "z" || key === "y") return undoing[key];
    if (key === "Enter") return () => footer.isPaused || footer.run(() => (shown ? confirm(shown) : load()));
    if (!shown) return undefined;
    const card = shown.cards[LETTERS.indexOf(key)];
    if (card && shown.isRightOrWrong) return () => machine.enter({ name: "flipped", takeBack: shown.flip(card) });
    return (
      pointing(shown, key) ??
      {
        m: () => footer.run(() => comment(shown, origin === "flipped")).finally(fit),
        r: () => regroup.hidden || footer.run(loadAfresh),
        s: () => (shown.card ? shown.putOff(shown.card) : footer.tell("", t("Move to an answer first"))),
      }[key]
    );
  }

  const watcher = new ResizeObserver(fit);
  watcher.observe(tiles);
  tiles.addEventListener("cropdrawn", fit);
  tiles.addEventListener("cropseen", () => footer.pause());
  const timer = setInterval(async () => {
    if (!progress.learning || !machine.isFree) return;
    const asked = progress;
    const latest = await fetchProgress(memory.questionPath).catch(() => asked);
    if (progress !== asked) return;
    progress = latest;
    drawProgress();
    if (!progress.learning && screen?.kind === "alike") await offerRegrouping(screen);
  }, MILLISECONDS_BETWEEN_LOOKS);
  signal.addEventListener("abort", () => {
    clearInterval(timer);
    watcher.disconnect();
  });

  fill(
    root,
    h(
      ".grid-page",
      h(
        ".title",
        questionChooser(exam, progress, "mark"),
        regroup,
        learning,
        meter,
        h("a", { href: memory.address("look") }, t("Last look")),
      ),
      rubricStrip(exam, progress, criteria),
      problem,
      head,
      tiles,
      help,
      footer.element,
    ),
  );
  await machine.open(load);
  footer.pause();
}
