import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from papers.keywords import FILLERS, KEY, keyword_answers
from scipy.special import expit

from konkyo import Answer, Grader, InputError
from konkyo._core.progress import silent
from konkyo.explain._explanation import best_threshold, flagged
from konkyo.metrics._evidence import pooled_f1
from konkyo.papers import _ensembles, _scorers, _specs
from konkyo.papers._ensembles import fit_temperature
from konkyo.papers._specs import BILSTM_ATTENTION
from konkyo.papers._tokens import Tokens
from konkyo.papers._trained_network import Trainer
from konkyo.papers._training import LOSSES
from konkyo.scorers._base import Settings, TrainingSet

NEW = [Answer(id="1", text=f"cold wind {KEY} snow"), Answer(id="2", text="thin clouds unheard-of")]


def training_set(answers, **more):
    return TrainingSet(marked=answers, levels=dict.fromkeys(answers[-1].scores, (0.0, 1.0)), language="en", **more)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "bayesian-cnn", "loss": "attn"}, "bayesian-cnn has no attention.*uns, grad"),
        ({"model": "cnn-attention", "loss": "ig"}, "no loss 'ig'"),
        ({"model": "cnn-attention", "epochs": 0}, "--epochs"),
        ({"model": "lstm-attention", "vectors": "a.txt"}, "no use for --vectors"),
        ({"model": "bilstm-attention", "vectors": "a.txt", "corpus": "b.txt"}, "only one"),
        ({"model": "quick", "as_published": True}, "no use for --as-published"),
        ({"model": "bilstm-attention", "loss": "grad"}, "learns from evidence.*--loss uns"),
    ],
)
def test_what_cannot_work_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        Grader.fit([replace(answer, evidence={}) for answer in keyword_answers(8)], **options)


def test_four_answers_without_evidence_are_enough_to_run():
    answers = [Answer(id=str(n), text=f"{KEY} {n}", scores={"A": n // 3}) for n in range(4)]
    grader = Grader.fit(answers, model="bayesian-cnn", epochs=1)
    assert [result.decision for result in grader.grade(NEW)] == ["review", "review"]
    with pytest.raises(InputError, match="cannot give evidence by 'attention'"):
        grader.grade(NEW, method="attention")


def test_held_out_predictions_cannot_learn_random_marks():
    rng = random.Random(0)
    answers = [Answer(id=str(n), text=f"w{n} " * 3, scores={"A": rng.randint(0, 1)}) for n in range(40)]
    fitted, held_out = _scorers.CnnAttentionScorer.cross_fit(
        training_set(answers), Settings(epochs=5, learn_embeddings=True), silent
    )
    scores = [answer.scores["A"] for answer in answers]
    assert np.mean(fitted.predict(answers, None)["A"].chosen == scores) > 0.9
    assert np.mean(held_out["A"].chosen == scores) < 0.7
    assert held_out["A"].probabilities.max() < 0.75


def test_temperature_undoes_overconfidence():
    rng = np.random.default_rng(0)
    odds = rng.normal(size=5000)
    draws = np.stack([0 * odds, 3 * odds], axis=1)[:, None]
    assert fit_temperature(draws, (rng.random(5000) < expit(odds)).astype(int)) == pytest.approx(3, rel=0.1)


@pytest.mark.parametrize(("loss", "method"), [("attn", "attention"), ("grad", "integrated-gradients")])
def test_a_loss_teaches_its_map_the_markers_evidence(loss, method):
    # The marker underlines a word that has no bearing on the score, so only supervision can point there.
    def tokens(seed):
        answers = [
            replace(a, text=f"{a.text} hence", evidence={"A": ((len(a.text) + 1, len(a.text) + 6),)})
            for a in keyword_answers(32, seed)
        ]
        return [Tokens.of(answer, "en", "unidic") for answer in answers]

    def f1(name):
        trainer = Trainer(spec=BILSTM_ATTENTION.with_epochs(10), criterion="A", levels=(0, 1), loss=LOSSES[name])
        classifier, test = trainer.learn(tokens(0)), tokens(1)
        maps = classifier.maps(test, classifier.probabilities(test).argmax(1), method, points=4)
        gold = [own.underlined("A") for own in test]
        return pooled_f1(gold, [flagged(weights, best_threshold(maps, gold))[:-1] for weights in maps])

    assert f1("uns") < 0.6 < 0.9 < f1(loss)


def test_the_sheets_own_words_win():
    text = "気圧が低いから"
    assert Tokens.of(Answer(text=text), "ja", "juman").words == ["気圧", "が", "低い", "から"]
    assert Tokens.of(Answer(text=text, words=((0, 3), (3, 7))), "ja", "juman").words == ["気圧が", "低いから"]


def test_a_model_carries_its_word_vectors(tmp_path):
    pytest.importorskip("gensim")
    rng, words = np.random.default_rng(0), [*FILLERS, *KEY.split(), "thin", "clouds"]
    vectors = tmp_path / "vectors.txt"
    vectors.write_text("".join(f"{word} {' '.join(map(str, rng.normal(size=16)))}\n" for word in words))
    grader = Grader.fit(keyword_answers(32), model="bilstm-attention", vectors=vectors, epochs=4)
    grader.save(tmp_path / "model")
    vectors.write_text("犬 1 2\n", encoding="utf-8")
    assert Grader.load(tmp_path / "model").grade(NEW) == grader.grade(NEW)
    assert [result.total for result in grader.grade(NEW)] == [1, 0]
    with pytest.raises(InputError, match="No word of the answers"):
        Grader.fit(keyword_answers(8), model="bilstm-attention", vectors=vectors)


def test_many_criteria_keep_to_the_size_limit_and_may_be_partly_marked(monkeypatch):
    monkeypatch.setattr(_ensembles, "_QUESTION_BYTES", 3_500_000)
    answers = [
        replace(a, scores={**a.scores, "B": n % 2} if n > 2 else a.scores) for n, a in enumerate(keyword_answers(12))
    ]
    state = torch.get_rng_state()
    fitted, held_out = _scorers.LstmAttentionScorer.cross_fit(
        training_set(answers), Settings(epochs=1, as_published=True), silent
    )
    assert [len(ensemble.members) for ensemble in fitted.ensembles.values()] == [2, 2]
    assert sum(array.nbytes for array in fitted.state()[1].values()) < 3_500_000
    assert held_out["B"].probabilities.sum(1) == pytest.approx(np.ones(12))
    assert torch.equal(state, torch.get_rng_state())


def test_an_unseen_word_gets_its_vector_from_the_encoder(tmp_path):
    # No marked answer has either word, so to learned embeddings the two answers are the same.
    texts, answers = ["cold wind pressures snow", "cold wind cloud snow"], keyword_answers(32)
    learned = Grader.fit(answers, model="cnn-attention", epochs=4, learn_embeddings=True).predict(texts)
    assert learned[0].criteria["A"].probabilities == learned[1].criteria["A"].probabilities
    grader = Grader.fit(answers, model="cnn-attention", epochs=4)
    grader.save(tmp_path / "model")
    derived = Grader.load(tmp_path / "model").predict(texts)
    assert derived == grader.predict(texts)
    assert derived[0].criteria["A"].probabilities[1] > derived[1].criteria["A"].probabilities[1] + 0.2


def test_without_the_encoder_it_learns_embeddings_and_says_so(monkeypatch, tmp_path):
    monkeypatch.setattr(_specs, "ENCODER", replace(_specs.ENCODER, repository=str(tmp_path / "absent")))
    Grader.fit(keyword_answers(8), model="cnn-attention", epochs=1).save(tmp_path / "model")
    assert "since the encoder cannot be had" in Grader.load(tmp_path / "model").notes()["q1"][0].message
    with pytest.raises(InputError, match="no such folder"):
        Grader.fit(keyword_answers(8), model="cnn-attention", epochs=1, encoder=tmp_path / "absent")


def test_epistemic_variance_marks_out_another_questions_answers(tmp_path):
    own = [answer.text for answer in keyword_answers(12, seed=1)]
    others = ["pandas eat bamboo leaves", "she was a kind and caring sister", "the ribosome reads each codon"]

    def variances(**options):
        Grader.fit(keyword_answers(48), model="bayesian-cnn", epochs=5, **options).save(tmp_path / "model")
        found = Grader.load(tmp_path / "model").predict([*own, *others])
        return np.split(np.array([result.criteria["A"].epistemic_variance for result in found]), [len(own)])

    familiar, strange = variances()
    assert strange.min() > 2 * familiar.max()
    familiar, strange = variances(as_published=True)
    assert strange.min() < 2 * familiar.max()
