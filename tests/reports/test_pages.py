import html
import re
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from konkyo._core.errors import InputError
from konkyo._core.records import Answer, Mark, Reason, Result, UnmetClaim
from konkyo._core.rubric import Criterion, QuestionRubric, Rubric
from konkyo._reports import write_feedback_pages, write_results_page
from konkyo._reports.page import highlight, pens_for

HOSTILE = '</noscript></script><script>document.title="x"</script><img src=x>"\0\x1b\u202e\ud800\n{{7*7}}'
HOSTILE_SHOWN = (
    '</noscript></script><script>document.title="x"</script><img src=x>"⟨U+0000⟩⟨U+001B⟩⟨U+202E⟩⟨U+D800⟩\n{{7*7}}'
)
CRITERIA = {"A": Criterion("Names the cause", (0, 1, 2)), "B": Criterion("Spelling", (-1, 0))}
RUBRIC = Rubric({"q1": QuestionRubric("Why?", ("Low pressure.",), CRITERIA)})


def graded(id, decision="auto", a=2, b=0, text="The pressure falls.", question="q1", name="", **more):
    marks = {"A": Mark(a, 0.996, {0: 0, 1: 0, 2: 1}, ((4, 12),)), "B": Mark(b, 0.8, {-1: 0.2, 0: 0.8})}
    answer = Answer(id=id, question=question, text=text, extra={"氏 名": name})
    return answer, Result(id=id, question=question, total=max(a + b, 0), decision=decision, criteria=marks, **more)


def page(write, tmp_path, *pairs, **options):
    write(tmp_path / "page.html", [answer for answer, _ in pairs], [result for _, result in pairs], **options)
    return (tmp_path / "page.html").read_text(encoding="utf-8")


def english(source):
    kept = re.sub(r'<(style|script)>.*?</\1>|<span class="ja">.*?</span>', "", source, flags=re.S)
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", kept)).split())


def articles(source):
    return [english(article) for article in re.findall(r"<article class=\"\w+\"[ >].*?</article>", source, re.S)]


def test_overlapping_evidence_nests_and_is_tagged():
    assert highlight("𠮟a<cd", {"A": [(0, 3)], "B": [(2, 4)]}, pens_for(["A", "B"])) == (
        '<mark class="c0">𠮟a</mark><mark class="c0"><mark class="c1">&lt;</mark></mark>'
        '<i class="tag c0" data-tag="A"></i><mark class="c1">c</mark><i class="tag c1" data-tag="B"></i>d'
    )


def test_a_long_name_gets_a_letter_that_no_criterion_has():
    assert [pen.tag for pen in pens_for(["誤字脱字", "A", "B", "構成"]).values()] == ["c", "A", "B", "構成"]


spans = st.lists(st.tuples(st.integers(-2, 22), st.integers(-2, 22)), max_size=4)


@settings(derandomize=True, database=None, deadline=None)
@given(st.text("ab<&\"'𠮟気", max_size=20), spans, spans)
def test_exactly_the_evidence_is_marked(text, a, b):
    source = highlight(text, {"A": a, "B": b}, pens_for(["A", "B"]))
    drawn, open_marks = [], []
    for part in re.split("(<[^>]*>)", str(source)):
        if part.startswith("<mark"):
            open_marks.append(part[-4:-2])
        elif part == "</mark>":
            open_marks.pop()
        elif not part.startswith("<"):
            drawn += [(char, "c0" in open_marks, "c1" in open_marks) for char in html.unescape(part)]

    def within(spans, position):
        return any(0 <= start <= position < end <= len(text) for start, end in spans)

    assert drawn == [(char, within(a, position), within(b, position)) for position, char in enumerate(text)]


def test_doubtful_answers_come_first_and_are_not_final(tmp_path):
    doubt = (Reason("unsure", "Not sure of A.", "不確かです。"),)
    source = page(
        write_results_page,
        tmp_path,
        graded("m", "marked", a=0),
        graded("a", a=1),
        graded("r1", "review", confidence=0.7),
        graded("r2", "review", confidence=0.2, reasons=doubt),
        rubric=RUBRIC,
        notes=[Reason("few", "Mark more answers.", "もっと採点してください。")],
    )
    assert articles(source) == [
        "r2 The pressure falls. Not sure of A. A 2 99% B 0 80% Needs review Suggested: 2",
        "r1 The pressure falls. A 2 99% B 0 80% Needs review Suggested: 2",
        "a The pressure falls. A 1 99% B 0 80% 1 / 2 Automatic",
        "m The pressure falls. A 0 B 0 0 / 2 By a person",
    ]
    for words in ("2 of 4 answers need your review.", "Mean 0.5 / 2", "Mark more answers.", "Names the cause"):
        assert words in english(source)


def test_feedback_gathers_a_students_questions(tmp_path):
    reasons = (Reason("rule.full_stop", "No full stop.", "句点"), Reason("guard.copy", "Looks copied.", "写し"))
    pairs = [graded("1", a=1, b=-1, reasons=reasons, name="生徒A"), graded("2", a=0), graded("1", question="q2")]
    first, second = articles(page(write_feedback_pages, tmp_path, *pairs, rubric=RUBRIC))
    assert first.startswith("Feedback 1 生徒A Total 2 / 4 q1")
    assert "A Names the cause pressure △ Partly earned 1 / 2 B Spelling ▼ Points off −1 Rules ▼ No full stop." in first
    assert "A pressure ✓ Earned 2 / 2" in first
    assert "copied" not in first
    assert "A Names the cause × Missed 0 / 2 B Spelling No points off 0" in second


def test_feedback_holds_no_trace_of_a_mark_that_awaits_review(tmp_path):
    sources = {page(write_feedback_pages, tmp_path, graded("s", "review", a=a), rubric=RUBRIC) for a in (0, 2)}
    (source,) = sources
    assert "<mark" not in source
    assert articles(source) == [
        "Feedback s Total Awaiting review q1 Why? The pressure falls. "
        "This answer is awaiting review by a person, and has no score yet."
    ]


def test_two_people_never_share_a_page(tmp_path):
    pairs = [graded("1", name="生徒A"), graded("1", question="q2", name="生徒B"), graded(""), graded("")]
    assert len(articles(page(write_feedback_pages, tmp_path, *pairs))) == 4


@pytest.mark.parametrize("write", [write_results_page, write_feedback_pages])
class TestBothPages:
    def test_language(self, write, tmp_path):
        japanese = graded("1", text="上空ほど気圧が低くなるから。")
        assert '<html lang="ja"' in page(write, tmp_path, japanese)
        assert '<html lang="en"' in page(write, tmp_path, japanese, language="en")
        assert '<html lang="en"' in page(write, tmp_path, graded("1"))

    def test_text_stays_text(self, write, tmp_path):
        pair = graded(
            HOSTILE, text=HOSTILE, question=HOSTILE, name=HOSTILE, reasons=(Reason("rule.x", HOSTILE, HOSTILE),)
        )
        rubric = Rubric({HOSTILE: QuestionRubric(HOSTILE, (HOSTILE,), {"A": Criterion(HOSTILE)})})
        source = page(write, tmp_path, pair, graded("2"), rubric=rubric)
        assert source.count("<script") == 1
        assert not re.search("<img|[\0\x1b\u202e]|https?:", source)

    def test_no_answers_and_no_marks(self, write, tmp_path):
        assert articles(page(write, tmp_path)) == []
        unmarked = Answer(id="1", text=""), Result(id="1", question="q1", total=0, decision="review", criteria={})
        (article,) = articles(page(write, tmp_path, unmarked))
        assert "(blank)" in article
        assert "0" not in article

    def test_results_are_matched_by_id(self, write, tmp_path):
        (one, result_one), (two, result_two) = graded("1", a=0), graded("2")
        in_order = page(write, tmp_path, (one, result_one), (two, result_two))
        assert page(write, tmp_path, (one, result_two), (two, result_one)) == in_order
        with pytest.raises(InputError, match="no result for answer '1'"):
            write(tmp_path / "other.html", [one], [result_two])
        assert not (tmp_path / "other.html").exists()


def test_a_long_scale_is_drawn_in_bands(tmp_path):
    source = page(write_results_page, tmp_path, *(graded(str(score), a=score) for score in range(61)))
    assert "5 0– 5 5– 5 10–" in english(source)
    assert "1 60– Answers by total score" in english(source)


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


def test_paging_filters_and_language_in_a_browser(browser, tmp_path):
    pairs = [graded(f"s{number}", "review" if number < 3 else "auto") for number in range(230)]
    page(write_results_page, tmp_path, *pairs, graded("last", text=HOSTILE, question="q2"))
    tab = browser.new_page()
    tab.goto((tmp_path / "page.html").as_uri())
    rows = tab.locator("article")
    assert rows.count() == 100
    tab.click("[data-step='1']")
    tab.click("[data-step='1']")
    assert (rows.count(), tab.inner_text(".range")) == (31, "201–231 / 231")
    assert rows.last.locator(".text").text_content() == HOSTILE_SHOWN
    tab.click("[data-decision=review]")
    assert rows.count() == 3
    tab.click("[data-decision='']")
    tab.select_option("#question", "1")
    assert rows.count() == 1
    tab.select_option("#question", "")
    tab.fill("#search", "<ＩＭＧ")
    assert rows.locator("b").all_inner_texts() == ["last"]
    tab.click("[data-language=ja]")
    assert (tab.inner_text("h1"), tab.title()) == ("採点結果", "採点結果 · Konkyo")

    without_scripts = browser.new_page(java_script_enabled=False)
    without_scripts.goto((tmp_path / "page.html").as_uri())
    assert without_scripts.locator("article").count() == 231


def test_feedback_prints_a_page_a_student(browser, tmp_path):
    pairs = [graded(str(number), question=question) for question in ("q1", "q2", "q3") for number in range(5)]
    page(write_feedback_pages, tmp_path, *pairs, rubric=RUBRIC)
    tab = browser.new_page()
    tab.goto((tmp_path / "page.html").as_uri())
    assert len(re.findall(rb"/Type /Page\b", tab.pdf(prefer_css_page_size=True))) == 5


@pytest.mark.parametrize("write", [write_feedback_pages, write_results_page])
def test_a_page_says_which_claim_is_missing_and_which_words_contradict_one(write, tmp_path):
    answer, result = graded("1", a=0, text="The pressure\n<b>rises</b>.")
    unmet = UnmetClaim("The pressure falls.", ((4, 25),)), UnmetClaim("The air cools.")
    result.criteria["A"] = Mark(0, 0.9, {0: 0.9, 1: 0.1, 2: 0}, unmet=unmet)
    (shown,) = articles(page(write, tmp_path, (answer, result), rubric=RUBRIC))
    assert "Goes against: The pressure falls. ← pressure <b>rises</b> Missing: The air cools." in shown
