from itertools import permutations

import pytest

from konkyo._core.rubric import Criterion, FullStop, LengthLimit, OnlyIf, QuestionRubric, RequiredEnding, RequiredWords
from konkyo._text.wording import measure_length
from konkyo.decide._rules import apply_rules


def ruling(text, *rules, scores=None, criteria=None):
    return apply_rules(QuestionRubric(criteria=criteria or {}, rules=rules), text, scores or {"A": 3})


@pytest.mark.parametrize(
    ("text", "count", "length"),
    [
        ("気圧が、低い。", "characters", 7),
        ("\u3000気圧 が\r\n低い\u200b\0\n", "characters", 5),
        ("ｶﾞか\u3099𠮟葛\U000e0100👨‍👩‍👧…", "characters", 6),
        ("🇯🇵🇬🇧" * 2, "characters", 4),
        ("100％", "characters", 4),
        (" a b\u3000c\nd ", "characters_with_spaces", 6),
        ("「コーヒー」、だ。", "characters_without_punctuation", 5),
        ("It's a well-known fact - really.", "words", 5),
    ],
)
def test_counting(text, count, length):
    assert measure_length(text, count) == length


@pytest.mark.parametrize(("length", "codes"), [(2, ["rule.too_short"]), (3, []), (5, []), (6, ["rule.too_long"])])
def test_length_limits_are_inclusive(length, codes):
    result = ruling("あ" * length, LengthLimit(1, 3, 5))
    assert ([reason.code for reason in result.reasons], result.total) == (codes, 3 - len(codes))


def test_a_reason_gives_the_count_and_the_cost():
    (reason,) = ruling("あいうえおか", LengthLimit("zero", maximum=5)).reasons
    assert reason.message == "The answer has 6 characters, over the limit of 5: it scores 0."
    assert reason.message_ja == "6字で、上限の5字を超えています（0点）。"


@pytest.mark.parametrize(
    ("word", "text", "found"),
    [
        ("気圧", "大気\n圧が", True),
        ("DNA", "ｄｎａの複製", True),
        ("ガス", "ｶﾞｽ", True),
        ("ion", "a station", False),
        ("ion", "a station, an Ion.", True),
        ("dew point", "the dew\n point", True),
        ("100", "1000円", False),
        ("露点", "ろてん", False),
        ("下がる", "気温が下がり、雲ができる", True),
        ("下がる", "気温が下がらない", True),
        ("下がる", "下から上がる", False),
        ("expand", "the air is expanding", True),
    ],
)
def test_required_words(word, text, found):
    assert ruling(text, RequiredWords(1, ((word,),))).total == (3 if found else 2)


@pytest.mark.parametrize(("each", "total"), [(False, 2.5), (True, 2)])
def test_missing_words_cost_once_or_each(each, total):
    result = ruling("ふくらむ", RequiredWords(0.5, (("気圧",), ("膨張", "ふくらむ"), ("露点",)), each))
    assert result.total == total
    assert "「気圧」「露点」" in result.reasons[0].message_ja


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("低いから。", []),
        ("「低いため．」\u3000\n", []),
        ("低いから", ["rule.full_stop"]),
        ("低いから、", ["rule.ending", "rule.full_stop"]),
        ("低いからです。", ["rule.ending"]),
        ("低いから。冷える", ["rule.ending", "rule.full_stop"]),
    ],
)
def test_ending_and_full_stop_are_judged_apart(text, codes):
    result = ruling(text, RequiredEnding(1, ("〜から。", "ため")), FullStop(1))
    assert [reason.code for reason in result.reasons] == codes


def test_the_total_is_floored_and_exact():
    assert ruling("x", FullStop(5)).total == 0
    assert ruling("x", scores={"A": 1, "誤字": -2}).total == 0
    assert ruling("x", scores={"A": 0.1, "B": 0.2}) == ({"A": 0.1, "B": 0.2}, 0.3, ())
    assert ruling("x", FullStop("zero"), LengthLimit(1, 5))[:2] == ({"A": 3}, 0)


def test_a_blank_answer_collects_no_reasons():
    assert ruling(" ", FullStop(1), LengthLimit(1, 5), scores={"A": 0}).reasons == ()


@pytest.mark.parametrize("rules", list(permutations([OnlyIf("B", ("A",)), OnlyIf("C", ("B",))])))
def test_conditions_chain_in_any_order(rules):
    given = {"A": 0, "B": 2, "C": 1, "D": 1}
    result = ruling("x", *rules, scores=given)
    assert result[:2] == ({"A": 0, "B": 0, "C": 0, "D": 1}, 1)
    assert [reason.code for reason in result.reasons] == ["rule.only_if"] * 2
    assert given["B"] == 2


@pytest.mark.parametrize(("a", "b", "total"), [(1, 1, 2), (1, 0, 0), (0, 1, 0)])
def test_criteria_that_need_each_other(a, b, total):
    assert ruling("x", OnlyIf("A", ("B",)), OnlyIf("B", ("A",)), scores={"A": a, "B": b}).total == total


@pytest.mark.parametrize(
    ("scale", "score", "at_least", "counts"),
    [
        ((0, 1, 2), 1, None, True),
        ((0, 1, 2), 1, 2, False),
        ((1, 2, 3), 1, None, False),
        ((-1, 0), 0, None, True),
        ((-1, 0), -1, None, False),
    ],
)
def test_what_counts_as_earned(scale, score, at_least, counts):
    criteria = {"A": Criterion(scores=scale)}
    result = ruling("x", OnlyIf("B", ("A",), at_least), scores={"A": score, "B": 2}, criteria=criteria)
    assert result.scores["B"] == (2 if counts else 0)


def test_a_condition_on_an_unmarked_criterion_takes_nothing():
    assert ruling("x", OnlyIf("B", ("A",)), scores={"B": 2}).total == 2
