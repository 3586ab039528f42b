import pytest

from konkyo._core.records import Answer
from konkyo._core.rubric import Criterion, FullStop, OnlyIf, QuestionRubric, Rubric
from konkyo._files.rubrics import draft_rubric, draft_to_yaml, parse_rubric, rubric_notes, rubric_to_yaml

ANSWERS = [
    Answer(text="気圧が低い", scores={"A": 2, "B": 0}, evidence={"A": ((0, 2),)}),
    Answer(text="低い気圧", scores={"A": 2, "B": 0}, evidence={"A": ((0, 2), (2, 4))}),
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
    assert parse_rubric(rubric_to_yaml(draft)) == draft


@pytest.mark.parametrize(("language", "count"), [("ja", 5), ("en", 4)])
@pytest.mark.parametrize("left", ["- {", " - {"])
def test_the_example_rules_work_once_uncommented(language, count, left):
    text = draft_to_yaml(draft_rubric(ANSWERS), language).replace("# - {", left)
    rules = parse_rubric(text).questions["q1"].rules
    assert (len(rules), rules[-2:]) == (count, (FullStop(1), OnlyIf("B", ("A",))))


def test_a_model_answer_that_breaks_a_rule_is_noted():
    question = QuestionRubric(model_answers=("低いから。", "低いから"), rules=(FullStop(1), OnlyIf("B", ("A",))))
    (note,) = rubric_notes(Rubric({"q1": question}))
    assert note.message.startswith('Question "q1": model answer 2 breaks a rule')
