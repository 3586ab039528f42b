import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from konkyo._core.rubric import Claim, Criterion, QuestionRubric
from konkyo._text.claims import claims_for
from konkyo._text.phrases import clause_spans, sentence_spans
from konkyo.decide._keys import TermKey


def derived(description):
    rubric = QuestionRubric(criteria={"A": Criterion(description, (0, 1, 2))})
    return [(claim.text, claim.points) for claim in claims_for(rubric, "A")]


@pytest.mark.parametrize(
    ("description", "claims"),
    [
        (
            "空気が膨張すること（1点）と、温度が下がること（1点）を述べている。",
            [("空気が膨張する。", 1), ("温度が下がる。", 1)],
        ),
        ("膨張すること（1点）、温度が下がること（1点）", [("膨張する。", 1), ("温度が下がる。", 1)]),
        ("「光が当たる」という内容が書かれている。（２点）", [("光が当たる。", 2)]),
        (
            "① 根が水を吸うことが書けていれば1点\n② 葉から出ることに触れていれば1点",
            [("根が水を吸う。", 1), ("葉から出る。", 1)],
        ),
        ("光が必要なことと、水が必要なことを説明している（各1点）", [("光が必要だ。", 1), ("水が必要だ。", 1)]),
        ("物価が上がったことを述べている。単に「景気」は不可。", [("物価が上がった。", 2)]),
        (
            "States that ice is lighter (1 point) and that it floats (1 point).",
            [("Ice is lighter.", 1), ("It floats.", 1)],
        ),
        (
            "The answer explains that plants need light and that they grow.",
            [("Plants need light.", 1), ("They grow.", 1)],
        ),
        ("1. Prices rise (0.5 marks)\n2. Demand falls (1.5 marks)", [("Prices rise.", 0.5), ("Demand falls.", 1.5)]),
        ("The air expands.", [("The air expands.", 2)]),
    ],
)
def test_a_description_becomes_plain_statements_with_their_points(description, claims):
    assert derived(description) == claims


@pytest.mark.parametrize(
    "description",
    [
        "",
        "内容",
        "誤字・脱字がない。",
        "気圧に触れている。",
        "筆者の主張を正しく要約できている。",
        "Ideas and content",
        "Uses correct spelling.",
        "Organization of the main ideas.",
        "The essay is well organised.",
    ],
)
def test_a_topic_or_a_remark_on_the_writing_is_no_claim(description):
    assert derived(description) == []


def test_model_answers_stand_in_only_where_no_other_criterion_is_read():
    answers, scale = ("光が当たるから。", "日なたにあるため"), Criterion(scores=(0, 3))
    lone = QuestionRubric("", answers, {"A": scale, "term": Criterion(key=TermKey(("光",)))})
    assert claims_for(lone, "A") == (Claim("光が当たる。", 3), Claim("日なたにある。", 3))
    assert claims_for(lone, "term") == ()
    assert claims_for(QuestionRubric("", answers, {"A": scale, "B": scale}), "A") == ()
    assert claims_for(QuestionRubric("", answers, {"A": Criterion(scores=(-1, 0))}), "A") == ()


def test_written_claims_win():
    own = (Claim("It floats."),)
    assert claims_for(QuestionRubric(criteria={"A": Criterion("Ice is lighter.", claims=own)}), "A") == own


@pytest.mark.parametrize(
    ("text", "clauses"),
    [
        ("山では、気圧が低く、沸点が下がる。だから沸く", ["山では、気圧が低く、", "沸点が下がる。", "だから沸く"]),
        (
            "Mr. Lee got 2.5 g, but it melted because it was hot. ",
            ["Mr. Lee got 2.5 g,", "but it melted", "because it was hot."],
        ),
    ],
)
def test_clauses(text, clauses):
    assert [text[start:end] for start, end in clause_spans(text)] == clauses


@settings(max_examples=200, derandomize=True)
@given(st.lists(st.sampled_from([*"。．、. \n!」低くa1", " but ", ", and "])).map("".join))
def test_no_character_is_lost_or_read_twice(text):
    for spans in (sentence_spans(text), clause_spans(text)):
        assert "".join("".join(text[start:end] for start, end in spans).split()) == "".join(text.split())
