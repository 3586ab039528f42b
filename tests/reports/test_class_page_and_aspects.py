"""The class page, and subtotals by aspect. The answers are synthetic and model-labelled."""

import csv
import html
import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from konkyo import Answer, read_sheet
from konkyo._core.rubric import ASPECT_NAMES, Criterion, FullStop, OnlyIf, QuestionRubric, Rubric
from konkyo._files import write_gradebook
from konkyo._marking.results import build_result
from konkyo._reports import write_class_page, write_feedback_pages
from konkyo.decide._rules import subtotals

MIXED = QuestionRubric(
    criteria={"A": Criterion("気圧", (0, 1), aspect="knowledge"), "B": Criterion("沸点", (0, 1, 2))}, aspect="thinking"
)
PLAIN = QuestionRubric(criteria={"A": Criterion(scores=(0, 1)), "B": Criterion(scores=(0, 1, 2))})


def marked(tmp_path, rows, rubric):
    """A row with no scores awaits review, with full marks suggested."""
    with (tmp_path / "class.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "name", "question", "answer", "A_score", "B_score"), *rows])
    sheet = read_sheet(tmp_path / "class.csv")
    results = [
        build_result(replace(a, scores=a.scores or {"A": 1, "B": 2}), rubric.questions[a.question]) for a in sheet
    ]
    return sheet, [own if a.scores else replace(own, decision="review") for a, own in zip(sheet, results, strict=True)]


def words(source):
    english = re.sub(r'<span class="ja">.*?</span>|<(style|script)>.*?</\1>', "", source, flags=re.S)
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", english)).split())


def class_page(tmp_path, answers, rubric=MIXED):
    rubric = Rubric({"問1": rubric})
    rows = [(f"id{n}x", f"山田 生徒{n}", "問1", *own) for n, own in enumerate(answers)]
    write_class_page(tmp_path / "class.html", *marked(tmp_path, rows, rubric), rubric=rubric)
    return (tmp_path / "class.html").read_text(encoding="utf-8")


def test_the_class_page_counts_each_student_once_and_names_nobody(tmp_path):
    source = class_page(tmp_path, [
        ("山田生徒0です。<b>わかりません", 0, 0),
        *[("山の上は気温が低くて寒いから。", 0, 0)] * 2, ("山の上は気温が低くて寒いから", 0, 0),
        ("山の上は気温が低くて寒いため。", 0, 0), ("山の上は気圧が低くて寒いから。", 1, 1),
        *[("気圧が低く、沸点が下がるから。", 1, 2)] * 3, ("", 0, 0), ("まだ読んでいない答案", "", ""),
    ])  # fmt: skip
    page = words(source)
    for expected in (
        "Not marked yet, and left out: 1 student",
        "10 students · Mean 1.1 / 3 · Median 0 6 0 1 1 2 3 3",
        "A 気圧 40% 4 / 10 – B 沸点 30% 3 / 10 10% 1",
        "Short on a criterion: 6 students · Blank: 1 student 4 students 山の上は気温が低くて寒いから。",
        "3 in the first words, and 1 in like words",
        "1 student 山の上は気圧が低くて寒いから。 B 1 / 2",
        "○○です。<b>わかりません",
        "Knowledge and skills 0.4 / 1 Thinking, judgement and expression 0.7 / 2",
    ):
        assert expected in page
    assert not re.search(r"山田|id\d+x|まだ読んで|沸点が下がる", source)


def test_short_wrong_answers_are_never_joined_and_the_rest_are_counted(tmp_path):
    page = words(class_page(tmp_path, [(text, 0, 0) for text in ("25", "２５", "2.5", *"abcdefghi")], PLAIN))
    assert "2 students 25 A 0 / 1 · B 0 / 2 (12 students have these scores) Show 1 student 2.5" in page
    assert "Other wrong answers: 3 students" in page
    assert "aspect" not in page


def test_answers_written_once_show_each_way_of_falling_short_and_not_the_order_of_the_sheet(tmp_path):
    answers = [*((text, 0, 0) for text in "abcdefghi"), ("x", 0, 2), ("y", 1, 0), ("z", 1, 0)]
    page = words(class_page(tmp_path, answers))
    assert re.findall(r"1 student (\w) [AB]", page)[:3] == ["a", "y", "x"]
    assert words(class_page(tmp_path, answers[::-1])) == page


@pytest.mark.parametrize(
    ("answer", "expected"), [(("正答", 1, 2), "criterion: 0 students"), (("未", "", ""), "left out")]
)
def test_a_class_with_no_wrong_answer_or_no_mark_has_a_page(tmp_path, answer, expected):
    assert expected in words(class_page(tmp_path, [answer]))


def test_the_gradebook_and_feedback_give_the_same_subtotals(tmp_path):
    rubric = Rubric({"q1": replace(MIXED, rules=(FullStop(1),)), "q2": PLAIN})
    rows = [
        ("a", "甲", "q1", "あ。", 1, 2), ("a", "甲", "q2", "い", 0, 1),
        ("b", "乙", "q1", "う", 1, 2), ("b", "乙", "q2", "え", "", ""),
        ("c", "丙", "q2", "お", 1, 1),
    ]  # fmt: skip
    sheet, results = marked(tmp_path, rows, rubric)
    write_gradebook(tmp_path / "book.csv", sheet, results, rubric)
    table = list(csv.reader((tmp_path / "book.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [row[-3:] for row in table] == [
        ["Knowledge and skills", "Thinking, judgement and expression", "No aspect"],
        ["1", "2", "1"], ["1", "1", ""], ["0", "0", "2"],
    ]  # fmt: skip
    write_feedback_pages(tmp_path / "pages.html", sheet, results, rubric=rubric)
    lines = re.findall(r'<dl class="aspects">.*?</dl>', (tmp_path / "pages.html").read_text(encoding="utf-8"), re.S)
    shape = "Knowledge and skills {} / 1 Thinking, judgement and expression {} / 2 No aspect {}"
    expected = [(1, 2, "1 / 3"), (1, 1, "Awaiting review"), (0, 0, "2 / 3")]
    assert list(map(words, lines)) == [shape.format(*own) for own in expected]


ASPECTS = st.sampled_from([None, *ASPECT_NAMES])


@given(
    st.lists(st.tuples(ASPECTS, st.sampled_from([-1, 0, 0.5, 2])), min_size=2, max_size=4),
    ASPECTS,
    st.sets(st.sampled_from([FullStop(0.5), FullStop(3), FullStop("zero"), OnlyIf("1", ("0",))])),
)
def test_subtotals_add_up_to_the_total_and_no_rule_makes_one_negative(marks, aspect, rules):
    criteria = {str(n): Criterion(scores=(-1, 0, 0.5, 2), aspect=own) for n, (own, _) in enumerate(marks)}
    rubric = QuestionRubric(criteria=criteria, rules=tuple(rules), aspect=aspect)
    scores = {str(n): score for n, (_, score) in enumerate(marks)}
    result = build_result(Answer(text="no stop", scores=scores), rubric)
    parts = subtotals([(rubric, result)]).values()
    assert sum(parts) == result.total
    assert min(parts) >= 0 or min(scores.values()) < 0
