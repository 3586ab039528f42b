// The last look: the class by score, like answers that were marked differently, and changing one's mind.

import { api } from "../api.js";
import { Comments } from "../comments/comments.js";
import { fill, h } from "../dom.js";
import { t } from "../language.js";
import { questionChooser } from "../pages/answers.js";
import { chosenQuestion } from "../progress.js";
import { askWhich } from "./change.js";
import { Memory } from "./memory.js";
import { Footer, answerText, copiesBadge, criteriaOf, listen, rubricStrip, scale, standing, studentsOn } from "./parts.js";
import { saveCards } from "./saving.js";

const MILLISECONDS_AFTER_TYPING = 200;

export async function lookPage({ root, exam, question, signal, reload }) {
  let progress = chosenQuestion(exam, question);
  const [criteria, rubricVersion] = [criteriaOf(exam, progress), progress.rubric_version];
  const memory = new Memory(exam, progress.number);
  if (!progress.in_groups) return location.replace(memory.address("mark"));
  const isNamed = criteria.length > 1;
  const [summary, recent, found, body] = [h("div"), h("div"), h("div"), h(".by-score")];
  const problem = h("p.notice.bad", { role: "alert", hidden: true });
  const search = h("input.grow", { type: "search", maxLength: 200, placeholder: t("look.search"), "aria-label": t("look.search") });
  const following = [...exam.questions.filter(({ number }) => number > progress.number), ...exam.questions]
    .find(({ number, stage }) => number !== progress.number && stage !== "done");
  const footer = new Footer({ undo: () => move("undo"), redo: () => move("redo"), onward });
  const comments = await new Comments(exam, progress, (kind, text) => footer.tell(kind, text)).load();
  const commentButton = (label, cards, ticked) => h("button.quiet", {
    title: t("comment.button"), onclick: () => footer.alone(() => comments.ask(cards, ticked).then(() => footer.pause()).then(load)),
  }, label);

  function onward() {
    location.hash = progress.left ? memory.address("mark") : `#/exams/${exam.id}/${following ? `mark/${following.number}` : "export"}`;
  }

  const give = (finding, what, criterion, score) => footer.alone(async () => {
    const kindred = await finding().catch((error) => {
      if (error.code !== "not_found") throw error;
      memory.keep({ news: ["bad", t("notSaved"), t("look.outdated")] });
      return reload();
    });
    if (!kindred) return;
    const cards = await askWhich(kindred, criterion, score, what);
    footer.pause();
    if (!cards.length) return;
    const changed = cards.map((card) => ({ ...card, scores: { ...card.scores, [criterion.name]: score } }));
    const outcome = await saveCards(memory, "look", changed, rubricVersion);
    if (outcome === "outdated") return reload();
    if (outcome === "saved") {
      comments.settle();
      memory.keep({ shown: cards.map(({ id }) => id) });
    }
    await load();
  });

  function tile(card, differences) {
    const layers = differences ? [{ pen: 7, spans: differences, kind: "difference" }]
      : criteria.map(({ name, pen }) => ({ pen, spans: card.evidence[name], kind: "suggested" }));
    const like = () => api("GET", `${memory.path}/like/${card.id}`);
    return h("li.tile", { class: standing(criteria, criteria.map(({ name }) => card.scores[name])), "data-answer": card.id },
      answerText(card.text, layers),
      h(".foot",
        criteria.map((own) => scale(own, card.scores[own.name],
          (score) => score !== card.scores[own.name] && give(like, t("change.this"), own, score), { isNamed })),
        h(".aside", copiesBadge(card), commentButton(comments.badge(card) || "✎", [card]))));
  }

  const section = (kind, title, hint, tiles) => h(`section.${kind}`, h(".title", h("h2", title), hint), h("ol.tiles", tiles));

  async function drawFound() {
    const words = search.value.trim();
    const finding = () => api("GET", `${memory.path}/with?${new URLSearchParams({ words })}`);
    const kindred = words ? await finding() : [];
    if (words !== search.value.trim()) return;
    const all = kindred.length > 0 && h(".all", h("span.label", t("grid.all")), criteria.map((own) =>
      scale(own, null, (score) => give(finding, t("change.with", { words }), own, score), { isNamed })),
    commentButton(t("comment.button"), kindred.map(({ card }) => card), kindred.filter((own) => own.is_certain).map(({ card }) => card)));
    const title = t("look.found", { words, n: studentsOn(kindred.map(({ card }) => card)) });
    fill(found, words && section("found", title, all, kindred.map(({ card, found: spans }) => tile(card, spans))));
    body.hidden = recent.hidden = Boolean(words);
  }

  function distribution(byTotal, sections) {
    const most = Math.max(...[...byTotal.values()].map(studentsOn));
    return h(".distribution", [...byTotal].map(([total, cards], index) =>
      h("button.quiet", { onclick: () => sections[index].scrollIntoView() },
        h("b", t("look.points", { n: total })),
        h("span.track", h("span", { style: { width: `${100 * studentsOn(cards) / most}%` } })),
        t("look.students", { n: studentsOn(cards) }))));
  }

  async function load() {
    const [kind, text, why] = memory.takeNews() ?? [];
    if (kind) footer.tell(kind, text);
    fill(problem, why).hidden = !why;
    const { cards, mismatches, progress: latest } = await api("GET", `${memory.path}/class`);
    progress = latest;
    if (progress.rubric_version !== rubricVersion) return reload();
    const byId = new Map(cards.map((card) => [card.id, card]));
    const byTotal = Map.groupBy(cards, ({ total }) => total);
    const sections = [...byTotal].map(([n, own]) =>
      section("total", t("look.points", { n }), h("span.soft", t("look.students", { n: studentsOn(own) })), own.map((card) => tile(card))));
    const pairs = mismatches.flatMap((own) => own.cards.map((id, side) => tile(byId.get(id), own.differences[side])));
    const touched = memory.shown.filter((id) => byId.has(id));
    fill(summary, h(".card",
      h("h2", progress.left ? t("look.left", { n: progress.left }) : t("finish.title", progress)),
      h("p.soft", t(progress.finalised ? "look.finalised" : "look.lead")),
      distribution(byTotal, sections)));
    fill(recent, touched.length > 0 && section("recent", t("look.recent"), null, touched.map((id) => tile(byId.get(id)))));
    fill(body,
      pairs.length ? section("mismatches", t("look.mismatches"), h("span.soft", t("look.mismatchesHint")), pairs)
        : cards.length > 0 && h("p.notice.good", t("look.consistent")),
      sections);
    footer.draw({
      canUndo: comments.can("undo") || memory.past.length, canRedo: comments.can("redo") || memory.future.length,
      label: progress.left ? t("look.back") : following ? t("finish.next", following) : t("go.done"),
    });
    if (touched.length) memory.keep({ shown: [] });
    await drawFound();
  }

  function move(way) {
    if (comments.can(way)) return footer.alone(() => comments.move(way).then(load));
    if (!(way === "undo" ? memory.past : memory.future).length) return;
    footer.alone(async () => {
      const { page } = await memory[way]();
      if (page !== "look") return (location.hash = memory.address(page));
      await load();
      (recent.hidden ? found : recent).scrollIntoView({ block: "nearest" });
    });
  }

  let typing;
  search.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(drawFound, MILLISECONDS_AFTER_TYPING);
  };
  // Esc empties the field, and also hands the keys back to the page.
  search.addEventListener("keyup", (event) => event.key === "Escape" && !search.value && search.blur());
  listen(root, signal, (key) => ({
    Enter: () => footer.onward.click(), z: () => move("undo"), y: () => move("redo"), "/": () => search.focus(),
  })[key]);
  fill(root, h(".look-page",
    h(".title", questionChooser(exam, progress, "look"), h("span.soft", t("look.title"))),
    rubricStrip(exam, progress, criteria), problem, summary, h(".title", search), found, recent, body, footer.element));
  await load();
  footer.pause();
}
