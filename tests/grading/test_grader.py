from dataclasses import replace

import pytest
from english import english_answers

from konkyo import Answer, Budget, Grader, InputError, Result
from konkyo._core.rubric import Criterion, FullStop, OnlyIf, QuestionRubric, Rubric

GOOD = "I think that the air pressure is lower, so the boiling point goes down."
WRONG = "Up on a mountain it is very cold there and the sun is much closer."


def fit(answers, **options):
    return Grader.fit(answers, model="quick", **options)


def grade(grader, text, **options):
    return grader.grade([Answer(text=text)], **options)[0]


def codes(reasons):
    return [reason.code for reason in reasons]


def rescored(answers, change):
    return [replace(answer, scores=change(answer.scores)) for answer in answers]


def rubric(**parts):
    return Rubric({"q1": QuestionRubric(**parts)})


@pytest.fixture(scope="module")
def grader():
    return fit(english_answers(150))


def test_it_marks_each_criterion_and_finds_evidence_without_spans(grader):
    result = grade(grader, GOOD)
    assert (result.total, result.decision, result.reasons) == (2, "auto", ())
    quoted = {name: " ".join(GOOD[start:end] for start, end in mark.evidence) for name, mark in result.criteria.items()}
    assert "pressure" in quoted["pressure"] and "boiling" not in quoted["pressure"]
    assert "boiling" in quoted["boiling"] and "pressure" not in quoted["boiling"]
    assert result.model.startswith("quick-")


def test_no_credit_has_no_evidence(grader):
    assert [(mark.score, mark.evidence) for mark in grade(grader, WRONG).criteria.values()] == [(0, ()), (0, ())]


def test_offsets_index_the_untouched_text(grader):
    text = "😀𠮟 ｶﾞ…\r\n  the AIR PRESSURE is lower and it is very cold there."
    assert any("PRESSURE" in text[start:end] for start, end in grade(grader, text).criteria["pressure"].evidence)


def test_a_persons_marks_are_never_overwritten(grader):
    whole, part = grader.grade(
        [Answer(text=GOOD, scores={"pressure": 0, "boiling": 0}), Answer(text=GOOD, scores={"pressure": 0})]
    )
    assert (whole.decision, whole.total, whole.model) == ("marked", 0, "")
    assert [(mark.score, mark.by_person) for mark in part.criteria.values()] == [(0, True), (1, False)]


def test_records_round_trip(grader):
    result = grade(grader, GOOD)
    assert Result.from_record(result.to_record()) == result
    assert list(result.to_record()["criteria"]["pressure"]["probabilities"]) == ["0", "1"]


def test_the_budget_can_change_without_retraining(grader):
    result = grade(grader, GOOD, budget=Budget(max_error=0.001))
    assert (result.decision, result.total, codes(result.reasons)) == ("review", 2, ["budget"])


def test_a_tolerance_lets_near_misses_through():
    noisy = [replace(a, scores={"score": sum(a.scores.values()) + i % 2}) for i, a in enumerate(english_answers(200))]
    grader = fit(noisy)
    assert grade(grader, GOOD).decision == "review"
    assert "--tolerance 1" in grader.notes()["q1"][-1].message
    assert grade(grader, GOOD, budget=Budget(tolerance=1)).decision == "auto"


def test_a_blank_answer_gets_nothing_and_says_so(grader):
    result = grade(grader, " \n")
    assert (result.total, result.decision, codes(result.reasons)) == (0, "auto", ["blank"])


def test_a_blank_needs_a_person_where_the_scale_has_no_zero():
    grader = fit(rescored(english_answers(60), lambda scores: {"score": 1 + sum(scores.values())}))
    assert (grade(grader, "").total, grade(grader, "").decision) == (1, "review")


def test_ten_marked_answers_give_suggestions_only():
    grader = fit(english_answers(10))
    result = grade(grader, GOOD)
    assert result.decision == "review"
    assert max(mark.confidence for mark in result.criteria.values()) < 0.95
    assert "at least 21" in grader.notes()["q1"][0].message


@pytest.mark.parametrize("count", [1, 2, 3, 4, 5])
def test_a_handful_of_marked_answers_never_crashes(count):
    assert grade(fit(english_answers(count)), GOOD).decision == "review"


def test_a_criterion_with_one_score_is_explained_and_never_certain():
    grader = fit(rescored(english_answers(80), lambda scores: {**scores, "style": 1}))
    mark = grade(grader, GOOD).criteria["style"]
    assert (mark.score, mark.confidence) == (1, pytest.approx(81 / 82, abs=1e-4))
    assert "one_score" in codes(grader.notes()["q1"])


def test_nothing_is_automatic_where_every_mark_is_the_same():
    result = grade(fit(rescored(english_answers(80), lambda scores: {"score": 2})), WRONG)
    assert (result.decision, codes(result.reasons)) == ("review", ["not_learned"])


def test_a_score_seen_once_is_never_automatic():
    answers = rescored(english_answers(100), lambda scores: {"score": sum(scores.values())})
    odd = Answer(text=GOOD + " Vapour escapes more easily.", scores={"score": 9})
    grader = fit([*answers, odd], budget=Budget(max_error=1, max_auto_error=1))
    result = grade(grader, odd.text)
    assert result.total != 9 or result.decision == "review"
    assert "rare_score" in codes(grader.notes()["q1"])


def test_a_question_with_no_marks_goes_to_a_person_while_the_others_are_marked():
    answers = [*english_answers(60), Answer(text=GOOD, question="q2")]
    result = fit(answers).grade(answers)[-1]
    assert (result.decision, result.criteria, codes(result.reasons)) == ("review", {}, ["not_learned"])


def test_a_deduction_shows_evidence_for_the_points_lost():
    grader = fit(rescored(english_answers(100), lambda scores: {"slip": -scores["boiling"]}))
    lost, kept = grade(grader, GOOD), grade(grader, WRONG)
    assert (lost.criteria["slip"].score, lost.total) == (-1, 0)
    assert any("boiling" in GOOD[start:end] for start, end in lost.criteria["slip"].evidence)
    assert kept.criteria["slip"].evidence == ()


def test_rules_are_applied_and_shown():
    grader = fit(english_answers(100), rubric=rubric(rules=(OnlyIf("boiling", ("pressure",)), FullStop(0.5))))
    assert grade(grader, GOOD.rstrip(".")).total == 1.5
    result = grade(grader, "it is very cold there, so the boiling point goes down.")
    assert (result.total, result.criteria["boiling"].score) == (0, 0)
    assert codes(result.reasons)[-1].startswith("rule.")


def test_the_rubric_widens_the_scale_and_an_unmarked_criterion_needs_a_person():
    criteria = {"pressure": Criterion(scores=(0, 1, 2)), "units": Criterion(scores=(0, 1))}
    result = grade(fit(english_answers(100), rubric=rubric(criteria=criteria)), GOOD)
    assert 0 < result.criteria["pressure"].probabilities[2] < 0.02
    assert (result.decision, codes(result.reasons)) == ("review", ["not_learned"])


def test_picked_answers_teach_but_do_not_calibrate():
    grader = fit([replace(answer, picked=row >= 5) for row, answer in enumerate(english_answers(100))])
    result = grade(grader, GOOD)
    assert "there are 5" in grader.notes()["q1"][0].message
    assert (result.decision, result.criteria["pressure"].score) == ("review", 1)


def test_an_answer_that_names_no_question_goes_to_the_only_one():
    grader = fit([replace(answer, question="boil") for answer in english_answers(60)])
    assert grade(grader, GOOD).total == 2
    with pytest.raises(InputError, match="has not learned the question 'q1', only 'boil'"):
        grader.grade([Answer(text=GOOD, question="q1")])


@pytest.mark.parametrize(
    ("answer", "options", "message"),
    [
        (
            Answer(text="x", scores={"a": 3}, origin="a.csv, row 7"),
            {"rubric": rubric(criteria={"a": Criterion(scores=(0, 1))})},
            "a.csv, row 7: the score 3",
        ),
        (Answer(text="x", scores={"a": 1}, evidence={"a": ((0, 2),)}), {}, "lies outside"),
        (Answer(text="x", scores={"a": float("nan")}), {}, "Give a number"),
        (Answer(text="x"), {}, "no marked answers"),
        (Answer(text="x", scores={"a": 1}, question="q9"), {"rubric": rubric()}, "none of the sheet's"),
        (Answer(text="x", scores={"a": 1}), {"loss": "attn"}, "no use for --loss"),
    ],
)
def test_bad_input_is_refused(answer, options, message):
    with pytest.raises(InputError, match=message):
        fit([answer], **options)


def test_a_method_that_cannot_work_is_refused(grader):
    with pytest.raises(InputError, match="contribution, random"):
        grade(grader, GOOD, method="attention")
