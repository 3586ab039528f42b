// The team: how each person marks, the marks that need a second look, and withdrawing somebody's work.

import { api, marker } from "../api.js";
import { agrees, field, fill, h, once, select, toast } from "../dom.js";
import { said, t } from "../language.js";
import { reasonInput, scoresText } from "../ledger/effects.js";
import { answerBody } from "../marking/handwriting.js";
import { chosenQuestion, questionChooser } from "../progress.js";

/**
 * @typedef {{marks: number, points: number, interval: number[]}} Leniency
 * @typedef {object} Figures
 * @property {string} name
 * @property {number} marks
 * @property {number} shared
 * @property {number | null} with_model
 * @property {number | null} with_others
 * @property {Leniency | null} leniency
 * @property {Leniency[]} over_time
 * @property {string | null} named
 * @typedef {Pick<Answer, "id" | "version" | "text" | "handwriting"> & {marks: {marker: string, scores: Scores}[], model: Scores}} Queried
 * @typedef {Record<"marked" | "twice" | "agreed" | "doubtful_count" | "disputed_count", number>} Counts
 * @typedef {Counts & {slipping: boolean, doubtful: Queried[], disputed: Queried[]}} SecondLook
 */

/** @type {Wording} */
const faultNames = () => ({ lenient: t("Lenient"), harsh: t("Harsh"), careless: t("Careless") });

/** @param {number | null} value */
const share = (value) => (value === null ? "–" : `${Math.round(value * 100)} %`);

const { format: withSign } = new Intl.NumberFormat("en", {
  signDisplay: "exceptZero",
  minimumFractionDigits: 2,
  maximumFractionDigits: 2,
});

/** @param {PageContext} context @param {string} whose */
async function withdraw({ exam, reload }, whose) {
  const reason = reasonInput();
  const questions = [["", t("Every question")], ...exam.questions.map(({ number, name }) => [number, name])];
  const scope = select(questions, "", () => {});
  const body = [
    h(
      "p",
      t(
        "Others then mark those answers. The models that learned from them are withdrawn too, with their automatic marks and audits. History can put the marks back.",
      ),
    ),
    exam.questions.length > 1 && field(t("Question"), scope),
    field(t("Reason, for the report"), reason),
  ];
  do {
    if (!(await agrees(t("Withdraw the marks of {whose}?", { whose }), body, t("Withdraw"), { kind: "danger" })))
      return;
    if (!reason.value.trim()) toast(t("Give a reason."));
  } while (!reason.value.trim());
  const question = scope.value ? Number(scope.value) : null;
  await api("POST", `/exams/${exam.id}/withdrawals`, { marker: marker(), whose, question, reason: reason.value });
  await reload();
  toast(t("The marks of {whose} are withdrawn.", { whose }), "good");
}

/** @param {PageContext} context @param {Figures[]} markers */
function markersTable(context, markers) {
  const headers = [
    t("Marker §team"),
    t("Marks given"),
    t("Agrees with others"),
    t("Agrees with the model"),
    t("Leniency"),
    t("Over time"),
    "",
  ];
  /** @param {Figures} figures */
  const row = ({ name, named, marks, shared, with_others, with_model, leniency, over_time }) =>
    h(
      "tr",
      { "data-marker": name },
      h("th", name, " ", named && h("span.badge.review", faultNames()[named])),
      h("td", marks),
      h("td", share(with_others), shared > 0 && h("small", ` (${shared})`)),
      h("td", share(with_model)),
      h(
        "td",
        leniency ? [withSign(leniency.points), h("small", ` (${leniency.interval.map(withSign).join(" … ")})`)] : "–",
      ),
      h("td", over_time.map(({ points }) => withSign(points)).join(" → ") || "–"),
      h("td.right", h("button.quiet", { onclick: once(() => withdraw(context, name)) }, t("Withdraw…"))),
    );
  const head = h(
    "tr",
    headers.map((header) => h("th", header)),
  );
  return h(
    "div",
    { style: { overflowX: "auto" } },
    h("table", { style: { whiteSpace: "nowrap" } }, head, markers.map(row)),
  );
}

/** @param {PageContext} context @param {number} question @param {Queried} answer */
function queriedRow({ exam, reload }, question, answer) {
  const given = answer.marks.map((mark) => `${mark.marker || t("Second marker")}: ${scoresText(mark.scores)}`);
  if (Object.keys(answer.model).length) given.push(`${t("Model")}: ${scoresText(answer.model)}`);
  async function uphold() {
    await api("POST", `/exams/${exam.id}/upheld`, { marker: marker(), answer: answer.id, version: answer.version });
    const top = scrollY;
    await reload();
    scrollTo(0, top);
  }
  return h(
    "li.card.title",
    { "data-answer": answer.id },
    h(
      ".grow",
      answerBody(answer, [], { isPlain: true }),
      h(
        "small.about",
        h("b", given[0]),
        given.slice(1).map((one) => ` / ${one}`),
      ),
    ),
    h("button", { onclick: once(uphold) }, t("Keep the mark")),
    h("a", { href: `#/exams/${exam.id}/mark/${question}/${answer.id}` }, t("Change it")),
  );
}

/** @param {PageContext} context @param {Progress} progress @param {SecondLook} look */
function secondLook(context, progress, look) {
  const { exam } = context;
  const box = h("input", { type: "checkbox", checked: look.slipping });
  box.onchange = () =>
    api("PUT", `/exams/${exam.id}/questions/${progress.number}/slipping`, { marker: marker(), on: box.checked }).catch(
      (error) => {
        box.checked = !box.checked;
        throw error;
      },
    );
  const start = () => (location.hash = `#/exams/${exam.id}/second/${progress.number}`);
  /** @param {string} kind @param {string} title @param {Queried[]} answers */
  const list = (kind, title, answers) =>
    answers.length > 0 &&
    h(
      "details",
      { class: kind, open: kind === "disputed" },
      h("summary", h("b", title)),
      h(
        "ul.history",
        answers.map((answer) => queriedRow(context, progress.number, answer)),
      ),
    );
  return [
    questionChooser(exam, progress, "markers"),
    h(
      "section.card",
      h(
        ".title",
        h(
          "p.grow",
          t("Of {marked} marked answers, {twice} have had a second look, and {agreed} have an agreed mark.", look),
        ),
        h("button.primary", { onclick: start, disabled: !look.marked }, t("Mark others' answers blind")),
      ),
      !progress.in_groups &&
        h("label.choice", box, t("Slip an answer with an agreed mark into each marker's queue, about one time in ten")),
    ),
    list("disputed", t("Two markers differ, and the first mark counts: {disputed_count}", look), look.disputed),
    list("doubtful", t("Marks that the model finds unlikely: {doubtful_count}", look), look.doubtful),
  ];
}

/** @param {PageContext} context */
export async function markersPage(context) {
  const { root, exam, question } = context;
  const progress = chosenQuestion(exam, question);
  /** @type {{markers: Figures[], findings: Message[]}} */
  const { markers, findings } = await api("GET", `/exams/${exam.id}/markers`);
  /** @type {SecondLook} */
  const look = await api("GET", `/exams/${exam.id}/questions/${progress.number}/second-look`);
  const note = t(
    "Leniency is in points an answer, beside colleagues' marks on like answers, with a 95% interval. A careless marker is hard to find without second marks.",
  );
  fill(
    root,
    h(
      ".wide",
      h("h1", t("Markers")),
      findings.length > 0 &&
        h(
          ".notice",
          findings.map((finding) => h("p", said(finding))),
        ),
      markers.length
        ? h("section.card", markersTable(context, markers), h("small", note))
        : h("p.soft", t("Nobody has marked anything yet.")),
      markers.length > 0 && secondLook(context, progress, look),
    ),
  );
}
