import pytest

from konkyo._core.errors import InputError
from konkyo._core.records import Answer
from konkyo._core.rubric import Criterion, FullStop, OnlyIf, QuestionRubric, Rubric
from konkyo._rubrics import check_rubric, draft_rubric, draft_to_yaml, parse_rubric

ANSWERS = [
    Answer(text="気圧が低い", scores={"A": 2, "B": 0}, evidence={"A": ((0, 2),)}),
    Answer(text="低い気圧", scores={"A": 2, "B": 0}, evidence={"A": ((0, 2), (2, 4))}, origin="s.csv, row 3"),
    Answer(text="風", scores={"A": 0}, second_scores={"A": 0.5}),
    Answer(text="まだ", question="010"),
]


def test_a_draft_holds_the_scales_and_the_repeated_evidence():
    criteria = {"A": Criterion(scores=(0, 0.5, 2), key_phrases=("気圧",)), "B": Criterion()}
    assert draft_rubric(ANSWERS) == Rubric({"q1": QuestionRubric(criteria=criteria), "010": QuestionRubric()})


@pytest.mark.parametrize("language", ["ja", "en"])
@pytest.mark.parametrize("name", ["q", "Why: #1?\nSay.", "問" * 1500, "null", "\u202e\0", "問\u30001"], ids=range(6))
def test_a_commented_draft_reads_back(language, name):
    draft = draft_rubric([*ANSWERS, Answer(text="x", question=name, scores={name: 1, "B": 1})])
    assert parse_rubric(draft_to_yaml(draft, language)) == draft


@pytest.mark.parametrize(("language", "count"), [("ja", 5), ("en", 4)])
@pytest.mark.parametrize("left", ["- {", " - {"])
def test_the_example_rules_work_once_uncommented(language, count, left):
    text = draft_to_yaml(draft_rubric(ANSWERS), language).replace("# - {", left)
    rules = parse_rubric(text).questions["q1"].rules
    assert (len(rules), rules[-2:]) == (count, (FullStop(1), OnlyIf("B", ("A",))))


def test_a_draft_fits_its_sheet():
    assert check_rubric(draft_rubric(ANSWERS), ANSWERS) == ()


def test_a_mark_off_the_scale_is_refused():
    rubric = Rubric({"q1": QuestionRubric(criteria={"A": Criterion(scores=(0, 1))})})
    with pytest.raises(InputError, match=r's.csv, row 3: "A" scores 2, but the rubric allows \[0, 1\]'):
        check_rubric(rubric, ANSWERS[1:])


def test_what_does_not_fit_is_noted():
    rubric = Rubric({"q1": QuestionRubric("", ("低いから",), {"a": Criterion()}, (FullStop(1),))})
    assert [note.code for note in check_rubric(rubric, ANSWERS)] == [
        "rubric.criterion_unmarked",
        "rubric.model_answer_breaks_rule",
        "rubric.question_missing",
    ]
