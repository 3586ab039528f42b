"""The one suite that every model passes."""

from dataclasses import replace

import numpy as np
import pytest
from papers.keywords import KEY, keyword_answers
from scripted_llm import ScriptedServer, by_phrase

from konkyo import Answer, Grader
from konkyo._core.messages import in_japanese
from konkyo.scorers._registry import model_names, scorer_class

MARKED = keyword_answers(64)
TRUTH = keyword_answers(20, seed=1)
NEW = [Answer(id=answer.id, text=answer.text) for answer in TRUTH]
RUBRIC = {"questions": {"q1": {"criteria": {"A": {"claims": [f"There is {KEY}."]}}}}}
CREDITED = Answer(id="c", text=f"cold wind {KEY} snow peak")


@pytest.fixture(scope="module", params=model_names())
def grader(request):
    name, accepted = request.param, scorer_class(request.param).options
    options = {"epochs": 8} if "epochs" in accepted else {}
    for option in accepted & {"encoder", "reader"}:
        options[option] = request.getfixturevalue(f"{option}_folder")
    with ScriptedServer(by_phrase(KEY)) as server:
        if "llm_url" in accepted:
            options |= server.options
        yield Grader.fit(MARKED, model=name, rubric=RUBRIC, device="cpu", **options)


@pytest.fixture
def question(grader):
    return grader.by_question["q1"]


def test_it_describes_itself_in_both_languages(question):
    info = question.model.scorer.info
    assert all([info.title, in_japanese(info.title), info.summary, info.summary.ja])
    assert {download.option for download in info.downloads} <= question.model.scorer.options


def test_it_explains_itself_and_gives_a_variance(grader):
    explanation, mark = grader.explain(CREDITED)["A"], grader.predict([CREDITED])[0].criteria["A"]
    assert (explanation.score, len(explanation.words), len(explanation.weights)) == (1, 6, 6)
    assert mark.variance == pytest.approx(mark.probabilities[0] * mark.probabilities[1], abs=1e-3)
    if grader.model == "bayesian-cnn":
        assert mark.epistemic_variance >= 0
        assert mark.epistemic_variance + mark.aleatoric_variance == pytest.approx(mark.variance, abs=1e-4)
    else:
        assert (mark.epistemic_variance, mark.aleatoric_variance) == (None, None)


def test_it_learns(grader):
    assert np.mean([r.total == a.scores["A"] for r, a in zip(grader.grade(NEW), TRUTH, strict=True)]) >= 0.9


def test_its_held_out_predictions_let_the_budget_automate(grader, question):
    held_out = question.held_out.predictions["A"]
    assert held_out.probabilities.sum(1) == pytest.approx(np.ones(len(MARKED)))
    assert np.mean(held_out.chosen == [answer.scores["A"] for answer in MARKED]) >= 0.9
    assert question.held_out.outlook(question.scales, grader.budget).automatic > len(MARKED) / 2


def test_padding_and_batching_change_nothing(question):
    answers = [*NEW[:3], Answer(text=f"{KEY} " + "water pot " * 15), Answer(text="sun")]
    method = question.scorer.methods[0]
    together = question.scorer.predict(answers, method)["A"]
    for row, answer in enumerate(answers):
        alone = question.scorer.predict([answer], method)["A"]
        assert alone.probabilities[0] == pytest.approx(together.probabilities[row], abs=1e-4)
        assert (alone.chosen[0], alone.evidence[0]) == (together.chosen[row], together.evidence[row])


def test_saving_and_loading_change_nothing(grader, tmp_path):
    grader.save(tmp_path / "model")
    assert grader.grade(NEW) == Grader.load(tmp_path / "model", device="cpu").grade(NEW)


def test_every_method_gives_evidence_for_credit_only_and_leaves_the_score(grader, question):
    answers = [CREDITED, replace(CREDITED, id="n", text="cold wind thin clouds snow")]
    for method in question.scorer.methods:
        credited, nothing = (result.criteria["A"] for result in grader.grade(answers, method=method))
        assert (credited.score, nothing.score, nothing.evidence) == (1, 0, ())
        assert credited.evidence
        assert all(0 <= start < end <= len(CREDITED.text) for start, end in credited.evidence)


def test_its_default_evidence_finds_the_key_phrase(grader):
    spans = grader.grade([CREDITED])[0].criteria["A"].evidence
    assert {word for start, end in spans for word in CREDITED.text[start:end].split()} & set(KEY.split())


def test_a_probe_masks_the_input_of_the_model_that_grades(question):
    graded = question.scorer.predict([CREDITED], None)["A"].probabilities[0]
    for method in question.scorer.methods:
        probe = question.scorer.probe(CREDITED, "A", method)
        assert len(probe.weights) == len(probe.words) == 6
        assert probe.weights.min() >= 0 < probe.weights.sum() <= 1 + 1e-6
    whole, without_key = probe.predict(np.array([[1, 1, 1, 1, 1, 1], [1, 1, 0, 0, 1, 1]], bool))
    assert whole == pytest.approx(graded, abs=1e-4)
    assert without_key[1] < whole[1]


def test_odd_text_is_graded(grader):
    texts = ["\x00low\ud800 pressure", "𠮟😀ｶﾞ…", "?", f"{KEY} " * 150]
    for result in grader.grade([Answer(id=str(number), text=text) for number, text in enumerate(texts)]):
        assert sum(result.criteria["A"].probabilities.values()) == pytest.approx(1, abs=1e-3)
