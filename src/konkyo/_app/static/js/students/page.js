// The students: who is absent, each total, and the files that their answers came in.

import { api } from "../api.js";
import { agrees, ask, chooseFile, field, fill, findAll, h, select, toast } from "../dom.js";
import { t, when } from "../language.js";
import { kindOf } from "../sheet/upload.js";
import { fullName, sendRoster, sendSigned } from "./changes.js";
import { addFile, typePaper } from "./papers.js";

const MOST_ROWS = 500;

/** @param {RosterStudent} student */
function absenceText({ absent, decided, has_paper }) {
  if (!absent) return decided === "by_hand" ? t("Present, set by hand") : "";
  if (decided === "by_hand") return has_paper ? t("Set by hand. The answers are kept") : t("Set by hand");
  if (decided === "stated") return t("The file says so");
  return decided === "inferred" ? t("No question was answered") : t("No paper has come");
}

/** @param {RosterStudent} student */
function totalText({ absent, total, left, in_doubt, missing }) {
  if (absent) return "—";
  if (in_doubt) return h("span.badge.review", t("Unclear whose"));
  return [
    left ? h("small", t("{n} to mark", { n: left })) : h("b", total ?? "—"),
    missing.length > 0 && h("small.lacking", t("No answer to {names}", { names: missing.join(", ") })),
  ];
}

/** @param {PageContext} context */
export async function studentsPage({ root, exam }) {
  const path = `/exams/${exam.id}`;
  /** @type {Students} */
  let view = await api("GET", `${path}/students`);
  let search = "";
  const hasTexts = Object.values(exam.rubric.questions).some(({ marks_only }) => !marks_only);

  /**
   * Wait for a change, and then show the students as they are, whether or not it went through.
   * @param {Promise<unknown>} work
   */
  async function after(work) {
    try {
      await work;
    } finally {
      view = await api("GET", `${path}/students`);
      const key = /** @type {HTMLElement} */ (document.activeElement).dataset.key;
      draw();
      findAll(root, "[data-key]")
        .find(({ dataset }) => dataset.key === key)
        ?.focus({ preventScroll: true });
    }
  }
  /** @param {"POST" | "PATCH"} method @param {string} part @param {object} [body] */
  const change = (method, part, body) =>
    after(sendSigned((signature) => api(method, `${path}/${part}`, { ...signature, ...body })));

  /** @param {RosterStudent} student @param {boolean} absent */
  async function setAbsent(student, absent) {
    const name = fullName(student);
    const warning = absent
      ? student.has_paper && t("{name} has answers. They are kept, but count for nothing while absent.", { name })
      : !student.has_paper &&
        hasTexts &&
        t("{name} has answered nothing, and will score 0 on the written questions. For a late paper, add it instead.", {
          name,
        });
    const label = absent ? t("Mark as absent") : t("Count as present");
    if (warning && !(await agrees(label, h("p", warning), label))) return draw();
    await change("PATCH", `students/${student.number}`, { absent });
  }

  /** @param {RosterStudent} student @param {string} typed */
  function setEstimate(student, typed) {
    const plain = typed.normalize("NFKC").trim();
    if (!/^(\d*\.?\d+)?$/.test(plain)) {
      toast(t("An estimated mark is a number from 0 to {most}.", { most: view.full_marks }));
      return draw();
    }
    return change("PATCH", `students/${student.number}`, { estimate: plain ? Number(plain) : null });
  }

  /** @param {RosterStudent} student */
  async function correct(student) {
    const others = view.students.filter(({ number }) => number !== student.number);
    others.sort((one, other) => Number(one.has_paper) - Number(other.has_paper));
    const options = others.map((other) => [
      other.number,
      other.has_paper ? t("{name} (has a paper: exchange the two)", { name: fullName(other) }) : fullName(other),
    ]);
    const own = student.in_doubt ? [[student.number, t("{name}'s own, as it says", { name: fullName(student) })]] : [];
    const owner = select([["", t("Choose a student")], ...own, ...options], "", () => {});
    const chosen = await ask(
      t("The answers under {name}", { name: fullName(student) }),
      [field(t("Whose are they?"), owner), h("p.soft", t("They keep their marks. History can undo this."))],
      [
        ["", t("Cancel")],
        ["remove", t("Take them away"), "danger"],
        ["move", t("Move them"), "primary"],
      ],
    );
    const to = view.students.find(({ number }) => String(number) === owner.value);
    if (chosen === "remove") await change("POST", `students/${student.number}/remove`);
    else if (chosen && !to) toast(t("No student was chosen, so nothing was changed."));
    else if (chosen && to)
      await change("POST", `students/${student.number}/move`, {
        to: to.number,
        exchange: to.has_paper && to !== student,
      });
  }

  /** @param {SourceSummary} source */
  async function removeSource(source) {
    const text = t(
      "The answers of {students} {students:student|students} will no longer count. History can undo this.",
      source,
    );
    if (await agrees(sourceName(source), h("p", text), t("Take them away"), { kind: "danger" }))
      await change("POST", `sources/${source.id}/remove`);
  }

  /** @param {SourceSummary} source */
  const sourceName = ({ kind, file }) => (kind === "typed" ? t("Typed in: {name}", { name: file }) : file);

  /** @param {RosterStudent} student @param {boolean} hasClasses */
  function row(student, hasClasses) {
    const { number, absent } = student;
    const name = fullName(student);
    const who = [
      hasClasses && h("td", student.class_name),
      h("td", student.seat || student.id),
      h("td", student.name, view.roster && !student.listed && [" ", h("span.badge.review", t("Not on the roster"))]),
    ];
    if (!exam.started) return h("tr", who, h("td", student.decided === "stated" && t("Absent")));
    const box = h("input", {
      type: "checkbox",
      checked: absent,
      "data-key": `absent-${number}`,
      "aria-label": t("{name} is absent", { name }),
      onchange: ({ target }) => setAbsent(student, target.checked),
    });
    const estimate = h("input.short", {
      value: student.estimate ?? "",
      inputMode: "decimal",
      "data-key": `estimate-${number}`,
      "aria-label": t("Estimated mark of {name}", { name }),
      onchange: ({ target }) => setEstimate(student, target.value),
    });
    const canType = hasTexts && (!student.has_paper || (!absent && student.missing.length > 0)) && !student.in_doubt;
    return h(
      "tr",
      { class: absent ? "away" : "", "data-student": number },
      who,
      h("td.right", totalText(student)),
      h("td", h("label.pair", box, h("small", absenceText(student)))),
      h("td", absent && estimate),
      h(
        "td.right",
        canType && h("button.quiet", { onclick: () => after(typePaper(exam, student)) }, t("Type in the paper")),
        (student.has_paper || (student.has_rows && !(absent && student.listed))) &&
          h("button.quiet", { onclick: () => correct(student) }, t("Wrong student…")),
      ),
    );
  }

  function table() {
    const hasClasses = view.students.some(({ class_name }) => class_name);
    const headers = [hasClasses && t("Class"), t("No."), t("Name §student")]
      .filter(Boolean)
      .map((title) => h("th", title));
    const marks = exam.started
      ? [
          h("th.right", t("Total of {most}", { most: view.full_marks })),
          h("th", t("Absent")),
          h("th", t("Estimated mark")),
          h("th"),
        ]
      : h("th");
    /** @param {string} text */
    const bare = (text) => text.normalize("NFKC").toLowerCase().replace(/\s/g, "");
    const found = view.students.filter((student) => bare(`${student.id} ${fullName(student)}`).includes(bare(search)));
    return [
      h(
        "table.register",
        h("thead", h("tr", headers, marks)),
        h(
          "tbody",
          found.slice(0, MOST_ROWS).map((student) => row(student, hasClasses)),
        ),
      ),
      found.length > MOST_ROWS && h("p.soft.more", t("and {n} more", { n: found.length - MOST_ROWS })),
    ];
  }

  function summary() {
    const absent = view.students.filter((student) => student.absent).length;
    /** @type {[string, number | null][]} */
    const figures = [
      [t("Students"), view.students.length],
      [t("Absent"), exam.started ? absent : null],
      [t("Mean of those who sat it"), view.mean],
    ];
    return figures.map(([label, figure]) => figure !== null && h(".figure", label, h("b", figure)));
  }

  const rosterInput = chooseFile(".csv,.tsv,.txt,.xlsx,.xlsm", (file) => after(sendRoster(exam, file)));
  const [buttons, notices, figures] = [h(".actions"), h(".stack"), h(".figures.grow")];
  const [list, sources] = [h(".card.scroll"), h("section.card.stack")];
  const searchBox = h("input", { type: "search", placeholder: t("Find a student"), "aria-label": t("Find a student") });
  searchBox.oninput = () => {
    search = searchBox.value;
    fill(list, table());
  };

  function draw() {
    const unlisted = view.roster ? view.students.filter(({ listed }) => !listed) : [];
    fill(
      buttons,
      h("button", { onclick: () => rosterInput.click() }, view.roster ? t("Replace the roster") : t("Add a roster")),
      exam.started && [
        h("button", { onclick: () => after(typePaper(exam)) }, t("Add a student")),
        h(
          "button.primary",
          { onclick: () => after(addFile(exam, view.students)) },
          t("Add a late paper or another class"),
        ),
      ],
      !exam.started &&
        h("button.primary", { onclick: () => (location.hash = `#/exams/${exam.id}/rubric`) }, t("Next: the rubric")),
    );
    fill(
      notices,
      !view.roster &&
        h(
          "p.soft",
          t("A roster is optional. With one, the students are in its order, and whoever has no paper is absent."),
        ),
      unlisted.length > 0 &&
        h(
          "p.notice",
          t("Not on the roster: {names}. If a number or name was mistyped, move the answers to the right student.", {
            names: unlisted.slice(0, 8).map(fullName).join(", ") + (unlisted.length > 8 ? ", …" : ""),
          }),
        ),
    );
    fill(figures, view.students.length > 0 && summary());
    fill(list, table()).hidden = searchBox.hidden = !view.students.length;
    fill(
      sources,
      h("h2", t("Files")),
      view.roster && h("p", t("Roster: {file}", { file: view.roster })),
      view.sources.map((source) =>
        h(
          ".title",
          h("span.grow", sourceName(source)),
          h("small", `${t("{n} {n:student|students}", { n: source.students })} · ${when(source.added)}`),
          h("button.quiet", { onclick: () => removeSource(source) }, t("Take away…")),
        ),
      ),
    ).hidden = !view.roster && !view.sources.length;
  }

  root.ondrop = ({ dataTransfer }) => {
    const file = dataTransfer?.files[0];
    if (file) after(takeDropped(file));
  };
  /** @param {File} file */
  async function takeDropped(file) {
    if (exam.started && (await kindOf(file)) !== "roster") return addFile(exam, view.students, file);
    const body = h("p", t("{name} is the roster.", file));
    if (!view.roster || (await agrees(t("Replace the roster"), body, t("Replace the roster"))))
      await sendRoster(exam, file);
  }
  fill(
    root,
    h(
      ".wide",
      h(".title", h("h1.grow", t("Students")), buttons, rosterInput),
      notices,
      h(".title", figures, searchBox),
      list,
      sources,
    ),
  );
  draw();
}
