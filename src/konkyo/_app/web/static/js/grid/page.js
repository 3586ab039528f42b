// The grid: a screen of like answers, its corrections, and one key to confirm it.

import { api, signed } from "../api.js";
import { Comments } from "../comments/comments.js";
import { fill, h } from "../dom.js";
import { said, t } from "../language.js";
import { questionChooser } from "../pages/answers.js";
import { chosenQuestion } from "../progress.js";
import { LETTERS, cardView, heading, keyHelp } from "./cards.js";
import { Memory } from "./memory.js";
import { Footer, criteriaOf, listen, rubricStrip, studentsOn } from "./parts.js";
import { saveCards } from "./saving.js";
import { Screen } from "./screen.js";

const MILLISECONDS_BETWEEN_LOOKS = 2000;
const SCORE_KEY = /^[-.\d]$/;

export async function gridPage({ root, exam, question, signal, reload }) {
  let progress = chosenQuestion(exam, question);
  let screen = null;
  const [criteria, rubricVersion] = [criteriaOf(exam, progress), progress.rubric_version];
  const memory = new Memory(exam, progress.number);
  const [head, tiles, help] = [h(".screen-head"), h("ol.tiles"), h("p.key-help")];
  const [meter, learning] = [h(".meter"), h("span.learning", t("learning"))];
  const regroup = h("button.quiet.regroup", {
    hidden: true, tabIndex: -1, onclick: () => footer.alone(() => {
      memory.keep({ shown: [] });
      return load();
    }),
  }, t("grid.regroup"), h("kbd", "R"));
  const problem = h("p.notice.bad", { role: "alert", hidden: true });
  const footer = new Footer({ undo: () => move("undo"), redo: () => move("redo"), onward: () => footer.alone(confirm) });
  const comments = await new Comments(exam, progress, (kind, text) => footer.tell(kind, text)).load();
  const comment = () => screen && footer.alone(() => comments.ask(screen.cards, screen.group).then(() => footer.pause()).finally(fit));

  function drawProgress() {
    const { marked, left, failure } = progress;
    learning.hidden = !progress.learning;
    fill(meter, h("progress", { max: marked + left, value: marked }), h("span", t("count.left"), " ", h("b", { "data-count": "left" }, String(left))),
      failure && h("a.badge.review", { href: `#/exams/${exam.id}`, title: said(failure) }, t("grid.lighter")));
  }

  function draw() {
    const n = studentsOn(screen?.toConfirm ?? []);
    footer.draw({
      canUndo: comments.can("undo") || screen?.canStepBack || memory.past.length,
      canRedo: comments.can("redo") || screen?.canStepOn || memory.future.length,
      label: n ? t("grid.confirm", { n }) : t("grid.onward"),
    });
    const { scrollTop } = tiles;
    fill(head, screen && heading(screen, change, comment)).dataset.kind = tiles.dataset.kind = screen?.kind ?? "";
    fill(tiles, screen?.cards.map((card, index) => cardView(screen, card, index, change, comments))).scrollTop = scrollTop;
  }

  /** Cards that would lie below the window's edge are left for another screen, so that none is confirmed unseen. */
  function fit() {
    if (!screen) return;
    const before = screen.cards.length;
    screen.cards = [...screen.offered];
    draw();
    while (screen.cards.length > 1 && tiles.scrollHeight > tiles.clientHeight) {
      screen.cards.pop();
      tiles.lastChild.remove();
    }
    if (screen.card && !screen.cards.includes(screen.card)) screen.point(null);
    if (screen.cards.length > before) footer.pause();
    draw();
  }

  function change(act) {
    if (footer.isBusy || !screen) return;
    const { slip } = screen;
    act();
    if (slip && !screen.slip) footer.tell("", "");
    comments.settle();
    draw();
  }

  function tellNews() {
    const [kind, text, why] = memory.takeNews() ?? [];
    if (kind) footer.tell(kind, text);
    fill(problem, why).hidden = !why;
  }

  async function load() {
    [screen, regroup.hidden] = [null, true];
    comments.settle();
    const query = new URLSearchParams([...memory.later.map((id) => ["later", id]), ...memory.shown.map((id) => ["card", id])]);
    const found = await api("GET", signed(`${memory.path}/screen?${query}`)).catch((error) => {
      tellNews();
      fill(problem, t("grid.notLoaded"), " ", error.message).hidden = false;
      draw();
    });
    if (!found || signal.aborted) return;
    progress = found.progress;
    if (progress.rubric_version !== rubricVersion) return reload();
    if (!found.cards.length) return location.replace(memory.address("look"));
    // Cards that were put off have their turn again once nothing else is left.
    if (found.cards.every(({ id }) => memory.later.includes(id))) memory.keep({ later: memory.later.filter((id) => !found.cards.some((own) => own.id === id)) });
    // The news speaks of the cards that come with it, so it waits for them, or for the page that follows.
    tellNews();
    screen = new Screen(found, criteria, memory);
    history.replaceState(null, "", memory.address("mark"));
    fill(help, keyHelp(screen));
    drawProgress();
    tiles.scrollTop = 0;
    fit();
  }

  /** The model has read a screen that came by wording alone. It is rearranged only if the teacher asks. */
  async function offerRegrouping(own) {
    const query = new URLSearchParams(own.offered.map(({ id }) => ["card", id]));
    const found = await api("GET", signed(`${memory.path}/screen?${query}`)).catch(() => own);
    if (own === screen && found.kind !== "alike") regroup.hidden = false;
  }

  async function confirm() {
    if (!screen) return load();
    screen.endTyping();
    if (screen.slip) return tellSlip();
    if (tiles.scrollHeight - tiles.scrollTop > tiles.clientHeight + 2) {
      tiles.scrollBy(0, 0.8 * tiles.clientHeight);
      return footer.tell("", t("grid.readOn"));
    }
    const unscored = screen.cards.find((card) => !screen.isPutOff(card) && !screen.isComplete(card));
    if (unscored) return footer.tell("bad", t("grid.unscored", { letter: LETTERS[screen.cards.indexOf(unscored)] }));
    footer.tell("", screen.toConfirm.length ? t("saving") : "");
    const outcome = screen.toConfirm.length ? await saveCards(memory, "mark", screen.toConfirm, rubricVersion) : "saved";
    if (outcome !== "saved") {
      memory.keep({ shown: screen.offered.map(({ id }) => id) });
      return outcome === "outdated" ? reload() : tellNews();
    }
    memory.keep({ shown: [] });
    await load();
  }

  function move(way) {
    const isUndo = way === "undo";
    if (comments.can(way)) return footer.alone(() => comments.move(way).finally(draw));
    if (isUndo ? screen?.canStepBack : screen?.canStepOn) return change(isUndo ? screen.stepBack : screen.stepOn);
    if (!(isUndo ? memory.past : memory.future).length) return;
    footer.alone(async () => {
      const { page } = await memory[way]().finally(draw);
      if (page === "mark") await load();
      else location.hash = memory.address(page);
    });
  }

  function tellSlip() {
    footer.tell("bad", t("grid.offScale", { typed: screen.slip }));
    draw();
  }

  function type(character) {
    screen.type(character);
    if (screen.slip) tellSlip();
    else footer.tell("", "");
  }

  /** After a slip the keys wait, or else the next digits would go to the wrong criteria, and Enter would save them. */
  function commandFor(key) {
    const command = commandWithNoSlip(key);
    if (!screen || !command) return command;
    return () => {
      if (["Backspace", "Escape", "z"].includes(key)) {
        if (screen.slip) return change(() => screen.point(screen.card, screen.criterion));
      } else if (!SCORE_KEY.test(key)) screen.endTyping();
      return screen.slip ? tellSlip() : command();
    };
  }

  function commandWithNoSlip(key) {
    const whole = {
      Enter: () => footer.onward.click(), m: comment, z: () => move("undo"), y: () => move("redo"),
      r: () => regroup.hidden || regroup.click(),
    }[key];
    if (whole || !screen) return whole;
    const columns = getComputedStyle(tiles).gridTemplateColumns.split(" ").length;
    const isLong = tiles.scrollHeight > tiles.clientHeight;
    const vertical = (by) => () => (isLong ? tiles.scrollBy(0, 80 * by) : screen.moveCards(by * columns));
    const card = screen.cards[LETTERS.indexOf(key)];
    const act = card ? () => screen.press(card) : SCORE_KEY.test(key) ? () => type(key) : {
      ArrowLeft: () => screen.moveAlong(-1),
      ArrowRight: () => screen.moveAlong(1),
      " ": () => screen.moveAlong(1),
      ArrowUp: vertical(-1),
      ArrowDown: vertical(1),
      Backspace: () => screen.point(screen.card, screen.criterion),
      Escape: () => screen.point(null),
      s: () => (screen.card ? screen.putOff(screen.card) : footer.tell("", t("grid.pickFirst"))),
    }[key];
    return act && (() => change(act));
  }

  listen(root, signal, commandFor);
  const watcher = new ResizeObserver(fit);
  watcher.observe(tiles);
  const timer = setInterval(async () => {
    if (!progress.learning || footer.isBusy) return;
    const asked = progress;
    const latest = await api("GET", memory.questionPath).catch(() => asked);
    if (progress !== asked) return;
    progress = latest;
    drawProgress();
    if (!progress.learning && screen?.kind === "alike") await offerRegrouping(screen);
  }, MILLISECONDS_BETWEEN_LOOKS);
  signal.addEventListener("abort", () => {
    clearInterval(timer);
    watcher.disconnect();
  });

  fill(root, h(".grid-page",
    h(".title", questionChooser(exam, progress, "mark"), regroup, learning, meter, h("a", { href: memory.address("look") }, t("look.title"))),
    rubricStrip(exam, progress, criteria), problem, head, tiles, help, footer.element));
  await load();
  footer.pause();
}
