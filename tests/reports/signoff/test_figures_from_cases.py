"""Each part of the report, on results whose right figures can be counted."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest

from konkyo._core.error_budget import Budget
from konkyo._core.records import Answer, Mark, Reason, Result
from konkyo._reports.signoff import findings
from konkyo._reports.signoff.cases import Case, Scores
from konkyo._reports.signoff.doubtful_marks import find_doubtful_marks
from konkyo._reports.signoff.evidence import Effort, measure_faithfulness, measure_span_f1
from konkyo._reports.signoff.measures import Point, compare, gain_from_more, measure_automatic
from konkyo.scorers._base import Probe


def case(human, machine, sure=0.9, *, decision="auto", reason=None, second=None, shown=(), **answer):
    chances = {level: sure if level == machine else (1 - sure) / 3 for level in range(4)}
    result = Result(
        id="",
        question="q",
        total=machine,
        decision=decision,
        criteria={"A": Mark(machine, sure, chances, shown)},
        reasons=(Reason(reason, "", ""),) if reason else (),
        confidence=sure,
    )
    other = Scores({} if second is None else {"A": second}, second)
    return Case(Answer(**{"text": "text", **answer}), result, Scores({"A": human}, human), other)


ROUTED = [
    case(1, 1, 0.95),
    case(2, 0, 0.9),
    case(1, 1, 0.9),
    case(0, 1, 0.8),
    case(3, 2, 0.5, decision="review", reason="low_confidence"),
    case(0, 3, 0.99, decision="review", reason="guard.keywords"),
]


def test_both_error_rates_and_their_direction():
    found = measure_automatic(ROUTED, Budget())
    assert (found.automatic, found.wrong, found.under_marked, found.over_marked, found.guarded) == (4, 2, 1, 1, 1)
    assert (found.wrong_of_all, found.wrong_of_automatic) == (2 / 6, 2 / 4)
    assert (found.under_marked_of_all, found.under_marked_of_automatic) == (1 / 6, 1 / 4)
    assert found.wrong_of_automatic_interval == pytest.approx(tuple(binomtest(2, 4).proportion_ci()))
    assert measure_automatic(ROUTED, Budget(tolerance=1)).wrong == 1


def test_the_curve_keeps_ties_together_and_never_includes_a_guarded_answer():
    curve = measure_automatic(ROUTED, Budget()).curve
    counts = [(6 * point.share, 6 * point.wrong_of_all, 6 * point.under_marked_of_all) for point in curve]
    assert np.round(counts).tolist() == [[1, 0, 0], [3, 1, 1], [4, 2, 1], [5, 3, 2]]


@pytest.mark.parametrize(("wrong", "codes"), [(5, []), (7, ["near_budget"]), (30, ["over_budget"] * 2)])
def test_only_a_clear_excess_over_the_budget_is_a_flag(wrong, codes):
    found = measure_automatic([case(1, 0)] * wrong + [case(1, 1)] * (100 - wrong), Budget())
    assert [finding.code for finding in findings.budget_findings(found, Budget())] == codes


def test_a_harsh_model_is_flagged_three_ways():
    cases = [case(score, score // 2, second=score) for score in (0, 1, 2, 3)] * 10
    figures = compare(cases, "A", None)
    assert figures.qwk == pytest.approx(0.4)
    assert figures.degradation == pytest.approx(-0.6)
    flags = {flag.code: flag.message for flag in findings.agreement_flags("A", figures)}
    assert list(flags) == ["low_qwk", "degradation", "mean_difference"]
    assert "harsher than the marker, by 1.00 points" in flags["mean_difference"]


@pytest.mark.parametrize(
    ("change", "codes"),
    [
        ({"qwk": 0.70, "degradation": -0.10, "smd": -0.15}, []),
        ({"degradation": 0.3}, []),
        ({"qwk": 0.699}, ["low_qwk"]),
        ({"degradation": -0.101}, ["degradation"]),
        ({"smd": 0.151}, ["mean_difference"]),
    ],
)
def test_the_limits(change, codes):
    figures = replace(compare([case(0, 0), case(1, 1)], "A", None), **change)
    assert [flag.code for flag in findings.agreement_flags("A", figures)] == codes


def test_a_group_that_is_marked_down_is_flagged_unless_it_is_tiny():
    def group(name, loss, times):
        return [case(score, score - loss, extra={"school": name}) for score in (1, 2, 3)] * times

    figures = compare(group("fair", 0, 100) + group("harmed", 1, 5) + group("tiny", 1, 1), "A", "school")
    assert figures.groups["harmed"].dsm < -1
    assert [(flag.code, flag.group) for flag in findings.agreement_flags("A", figures)] == [
        ("group_difference", "harmed")
    ]


def test_span_f1_pools_words_and_skips_answers_that_are_not_annotated():
    text = "aa bb cc dd"
    cases = [
        case(1, 1, text=text, evidence={"A": ((0, 5),)}, shown=((3, 8),)),
        case(0, 1, text=text, evidence={"A": ()}, shown=((0, 2),)),
        case(1, 1, text=text, shown=((0, 11),)),
    ]
    assert measure_span_f1(cases, "A", "en") == pytest.approx(2 * 1 / (2 + 3))
    assert measure_span_f1(cases[1:], "A", "en") is None


class RestsOnOneWord:
    """Of 200 words, the first alone earns the mark."""

    trials = 0

    def probe(self, answer, criterion, method):
        def predict(keeps):
            self.trials += len(keeps)
            return np.where(keeps[:, :1], [0.1, 0.9], [0.8, 0.2])

        return Probe([(i, i + 1) for i in range(200)], np.eye(200)[0], predict)


def test_faithfulness_stays_within_its_effort():
    scorer, cases = RestsOnOneWord(), [case(1, 1, text="x" * 200)] * 500
    found = measure_faithfulness(cases, "A", 0, scorer, "any", Effort(200 * 400, None, 20))
    assert (found.removal_ratio, found.comprehensiveness, found.sufficiency) == pytest.approx((1 / 20, 0.7, 0))
    assert found.random_removal_ratio > 0.25
    assert 400 <= scorer.trials < 400 + 52
    assert measure_faithfulness(cases, "A", 0, scorer, "any", Effort(1, 7, 20)).answers == 7


def test_only_marks_that_the_model_finds_unlikely_are_contradicted():
    cases = [case(3, 0, 0.97, id="slip"), case(1, 0, 0.6, id="close"), case(1, 0, 0.91, id="tail"), case(0, 0, 0.99)]
    assert [(doubt.id, doubt.chance) for doubt in find_doubtful_marks(cases).contradicted] == [("slip", 0.01)]


def test_like_answers_with_unlike_marks():
    long = "上空ほど気圧が低いため、空気が膨張して温度が下がり、水蒸気が水滴に変わるから"
    texts = [("ＡＢＣ。", 1), ("abc", 1), ("Abc ", 0), (long, 2), (long + "です", 0), ("-1.5", 1), ("15", 0), ("", 0)]
    found = find_doubtful_marks([case(s, s, text=text, id=str(i)) for i, (text, s) in enumerate(texts)]).inconsistent
    assert [[(one.id, one.copies) for one in pair.answers] for pair in found] == [
        [("0", 2), ("2", 1)],
        [("3", 1), ("4", 1)],
    ]


def test_the_report_pairs_short_answers_as_the_last_look_does():
    texts = [("山では気圧が低く沸点が下がるから", 1), ("山では気圧が低く沸点が下がるため", 0), ("寒い", 0), ("不明", 0)]
    found = find_doubtful_marks([case(s, s, text=text, id=str(i)) for i, (text, s) in enumerate(texts)]).inconsistent
    assert [[one.id for one in pair.answers] for pair in found] == [["0", "1"]]


def test_the_gain_is_read_where_the_model_stands():
    points = [Point(size, 0.9 - 2 / size**0.5) for size in (50, 100, 200, 400)]
    assert gain_from_more(points, 300) == pytest.approx(2 / 300**0.5 - 2 / 400**0.5)
    assert gain_from_more([Point(50, 0.7), Point(100, 0.6)], 100) == 0
