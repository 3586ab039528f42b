(() => {
  const shown = document.getElementById("shown");
  if (!shown) return;
  const each = (selector, act) => document.querySelectorAll(selector).forEach(act);
  const pageSize = Number(shown.dataset.rowsAPage);
  const rest = document.getElementById("rest");
  const rows = [...Array.from(shown.children, (row) => row.outerHTML), ...rest.textContent.split("\n")]
    .filter(Boolean)
    .map((html) => {
      const [, decision, question] = html.match(/^<article class="(\w+)" data-q="(\d+)"/);
      return { html, decision, question };
    });
  rest.remove();

  const ENTITIES = { "&lt;": "<", "&gt;": ">", "&amp;": "&", "&#34;": '"', "&#39;": "'", "&#10;": "\n", "&nbsp;": " " };
  const fold = (text) => text.normalize("NFKC").toLowerCase();
  // The id and the answer are everything up to the end of the first paragraph.
  const wordsOf = (row) => (row.words ??= fold(
    row.html.slice(0, row.html.indexOf("</p>")).replace("</header>", "\n").replace(/<[^>]*>/g, "")
      .replace(/&[#\w]+;/g, (entity) => ENTITIES[entity] ?? entity)));

  const question = document.getElementById("question");
  const search = document.getElementById("search");
  let decision = "";
  let matches = rows;
  let first = 0;

  function show() {
    const page = matches.slice(first, first + pageSize);
    const [from, to, all] = [first + 1, first + page.length, matches.length].map((n) => n.toLocaleString("en"));
    shown.innerHTML = page.map((row) => row.html).join("");
    document.getElementById("nothing").hidden = page.length > 0;
    each(".range", (range) => { range.textContent = page.length ? `${from}–${to} / ${all}` : "0"; });
    each("[data-step='-1']", (button) => { button.disabled = first === 0; });
    each("[data-step='1']", (button) => { button.disabled = first + pageSize >= matches.length; });
  }

  function showFrom(position) {
    first = position;
    show();
    if (shown.getBoundingClientRect().top < 0) shown.parentElement.scrollIntoView();
  }

  function filter() {
    const wanted = fold(search.value).trim();
    matches = rows.filter((row) => (!decision || row.decision === decision)
      && (!question.value || row.question === question.value) && (!wanted || wordsOf(row).includes(wanted)));
    showFrom(0);
  }

  each("[data-decision]", (button) => button.addEventListener("click", () => {
    decision = button.dataset.decision;
    each("[data-decision]", (other) => other.setAttribute("aria-pressed", other === button));
    filter();
  }));
  each("[data-step]", (button) => button.addEventListener("click", () => showFrom(first + pageSize * button.dataset.step)));
  question.addEventListener("change", () => {
    each(".question", (card) => { card.open = card.dataset.q === question.value; });
    filter();
  });
  search.addEventListener("input", filter);
  each(".controls", (controls) => { controls.hidden = false; });
  show();
})();
