"""A question's 大問, award and unread notes, and names that are written differently. All data is synthetic."""

import pytest

import konkyo
from konkyo._app.rubric_form import question_form, read_form
from konkyo._core.question_names import match_names, section_of
from konkyo._core.records import Answer
from konkyo._core.rubric import QuestionRubric
from konkyo._files.rubrics import draft_to_yaml, parse_rubric, rubric_to_yaml
from konkyo.decide._unread import judge_in

WRITTEN = """
total: 3
questions:
  問2:
    section: 一
    note: 途中式も見る
    unread: [途中式も見る, {text: 似た語も可, affects: others}]
    criteria: {score: {scores: [0, 1]}}
  問1: {marks_only: true, award: 全員正解, criteria: {score: {scores: [0, 2]}}}
"""


def test_the_fields_survive_a_file_a_draft_and_the_form():
    rubric = parse_rubric(WRITTEN)
    assert (list(rubric.questions), rubric.total, rubric.questions["問1"].award) == (["問2", "問1"], 3, "everyone")
    assert [note.affects for note in rubric.questions["問2"].unread] == ["all", "others"]
    assert parse_rubric(rubric_to_yaml(rubric)) == parse_rubric(draft_to_yaml(rubric, "ja")) == rubric
    for name, question in rubric.questions.items():
        assert read_form(question_form(name, question)).rubric == question


def test_a_section_comes_from_the_rubric_or_else_from_the_name():
    names = ["1(2)", "問1-2", "Q3a", "第２問 問１", "Ⅱ①", "問4", "要約", "2(1) 光合成とは何か", "1. A cell has"]
    assert [section_of(name) for name in names] == ["1", "1", "3", "2", "2", "", "", "2", ""]
    assert section_of("1(2)", QuestionRubric(section="漢字")) == "漢字"


@pytest.mark.parametrize("written", ["問1-1", "１（１）", "大問1 (1)", "Q1.1", "一 問一", "1-1 光合成とは何か"])
def test_names_match_however_they_are_written(written):
    assert match_names(["1(1)", "1(2)", "11"], ["氏名", written]) == {"1(1)": written}


def test_names_that_could_be_either_of_two_are_not_matched():
    assert match_names(["1(1)", "1①", "2"], ["1-1", "問2", "Q2"]) == {}
    assert match_names(["1(1)", "1(2)"], ["問1", "問2"]) == {}
    assert match_names(["1(1)", "2(2)"], ["問1", "問2"]) == {"1(1)": "問1", "2(2)": "問2"}


@pytest.mark.parametrize(
    ("affects", "held"),
    [("all", ["12 m", "12.0m", "5 m", "m 12", ""]), ("others", ["12.0m", "5 m", "m 12"]), ("order", ["m 12"])],
)
def test_an_unread_note_holds_what_it_may_affect(affects, held):
    question = {
        "model_answers": ["12 m"],
        "criteria": {"score": {"scores": [0, 1], "key": {"number": 12, "unit": "m"}}},
        "unread": [{"text": "要相談", "affects": affects}],
    }
    answers = [
        Answer(id=str(at), question="q", text=text) for at, text in enumerate(["12 m", "12.0m", "5 m", "m 12", ""])
    ]
    grader = konkyo.Grader.fit(answers, rubric={"questions": {"q": question}}, model="quick")
    results = grader.grade(answers)
    assert [a.text for a, result in zip(answers, results, strict=True) if result.decision == "review"] == held
    assert [a.text for a in answers if not judge_in(grader.by_question["q"].rubric, "score", a.text).settled] == held
