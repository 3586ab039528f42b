"""Which model a question gets. The networks are tiny and random: they can learn from marks, and read nothing."""

from dataclasses import replace

import pytest
from papers.keywords import KEY, keyword_answers

from konkyo import Answer, Grader, InputError
from konkyo._files.rubrics import rubric_from_dict
from konkyo._grading.learning import _plan
from konkyo.scorers import Settings, _choice
from konkyo.scorers import _reader as reader_scorer
from konkyo.scorers import _standard as standard_scorer
from konkyo.scorers._choice import model_for

CLAIMS = {"A": {"claims": [f"There is {KEY}."]}}
MARKED = keyword_answers(48)
UNMARKED = [replace(answer, scores={}, evidence={}) for answer in MARKED]
LONG = [replace(answer, text=answer.text * 20) for answer in MARKED]


def rubric(criteria):
    return {"questions": {"q1": {"criteria": criteria}}}


def use_reader(monkeypatch, folder):
    for module in (_choice, reader_scorer):
        monkeypatch.setattr(module, "READER", replace(module.READER, repository=str(folder)))


@pytest.fixture(autouse=True)
def tiny_defaults(monkeypatch, reader_folder, encoder_folder):
    use_reader(monkeypatch, reader_folder)
    monkeypatch.setattr(standard_scorer, "ENCODER", replace(standard_scorer.ENCODER, repository=str(encoder_folder)))


def planned(answers, criteria, method=None, **settings):
    given = rubric_from_dict(rubric(criteria), "rubric")
    (job,) = _plan(answers, model_for("auto"), given, Settings(**settings), method)
    return job.model.name, job.model.why.message


@pytest.mark.parametrize(
    ("answers", "criteria", "options", "name", "why"),
    [
        (UNMARKED, {"A": {"key": {"accept": ["low"]}}}, {}, "key", "answer key"),
        (UNMARKED, CLAIMS, {}, "reader", "few marks"),
        (MARKED, CLAIMS, {}, "reader", "few marks"),
        (MARKED, {"A": {"description": "Spelling and grammar"}}, {}, "standard", "no claims"),
        (LONG, CLAIMS, {}, "standard", "answers are long"),
        ([replace(answer, scores={}, evidence={}) for answer in LONG], CLAIMS, {}, "reader", "few marks"),
        (MARKED, CLAIMS, {"encoder": "mine"}, "standard", "--encoder"),
        (MARKED, CLAIMS, {"method": "saliency"}, "standard", "--method"),
    ],
)
def test_it_chooses_and_says_why(answers, criteria, options, name, why):
    chosen, message = planned(answers, criteria, **options)
    assert chosen == name
    assert why in message


def test_where_the_reader_cannot_be_had_marks_go_to_standard(monkeypatch, tmp_path):
    use_reader(monkeypatch, tmp_path / "nowhere")
    assert planned(MARKED, CLAIMS) == ("standard", "Model: standard, since the reader cannot be downloaded.")
    with pytest.raises(InputError, match="--reader FOLDER"):
        Grader.fit(UNMARKED, model="auto", rubric=rubric(CLAIMS))
    with pytest.raises(InputError, match="no such folder"):
        planned(MARKED, CLAIMS, reader=str(tmp_path / "mistyped"))


def test_with_no_marks_and_nothing_to_read_it_says_what_to_write():
    with pytest.raises(InputError, match=r"model_answers .* claims .* key"):
        Grader.fit(UNMARKED, model="auto", rubric=rubric({"A": {"scores": [0, 1]}}))
    with pytest.raises(InputError, match="use --model auto"):
        Grader.fit(UNMARKED, model="quick", rubric=rubric(CLAIMS))


@pytest.mark.parametrize(("gain", "winner"), [(0, "standard"), (1e6, "reader")])
def test_with_many_marks_a_trial_decides_and_the_winner_calibrates_on_them_all(monkeypatch, gain, winner):
    for name, value in {"_FEWEST_FOR_A_TRIAL": 40, "_MOST_IN_A_TRIAL": 30, "_CLEAR_GAIN": gain}.items():
        monkeypatch.setattr(_choice, name, value)
    grader = Grader.fit([replace(a, evidence={}) for a in MARKED], model="auto", rubric=rubric(CLAIMS), device="cpu")
    assert grader.models == {"q1": winner}
    assert "48 marked answers" in " ".join(note.message for note in grader.notes()["q1"])


@pytest.mark.parametrize("underlined", [False, True])
def test_a_reader_takes_every_method_of_standard_and_leaves_it_the_criteria_without_claims(underlined, tmp_path):
    marked = [
        replace(a, scores={**a.scores, "B": int("snow" in a.text)}, evidence=a.evidence if underlined else {})
        for a in MARKED[:36]
    ]
    grader = Grader.fit(marked, model="auto", rubric=rubric(CLAIMS | {"B": {"scores": [0, 1]}}), device="cpu")
    grader.save(tmp_path / "model")
    loaded, answer = Grader.load(tmp_path / "model", device="cpu"), Answer(text=f"cold wind {KEY} snow peak")
    assert loaded.model == "reader"
    for method in standard_scorer.StandardScorer.methods:
        (result,) = loaded.grade([answer], method=method)
        assert result == grader.grade([answer], method=method)[0]
        assert [(mark.score, bool(mark.evidence)) for mark in result.criteria.values()] == [(1, True), (1, True)]
        assert loaded.explain(answer, method)["A"].weights.sum() == pytest.approx(1)


def test_a_rubric_with_only_blank_answers_still_gives_a_model():
    grader = Grader.fit([" "], model="auto", rubric=rubric(CLAIMS), device="cpu")
    assert grader.grade(["low pressure"])[0].criteria["A"].probabilities.keys() == {0, 1}
