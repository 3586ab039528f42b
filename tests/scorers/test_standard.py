import os
import shutil

import numpy as np
import pytest
import torch
from english import english_answers
from scipy import sparse

from konkyo import Answer, Grader, InputError
from konkyo.scorers._encoder import load_encoder
from konkyo.scorers._hub import ENCODER
from konkyo.scorers._standard import Forest
from konkyo.scorers._standard.pooling import Passes, Pooler
from konkyo.scorers._standard.tagger import Tagger, affordable_epochs

GOOD = "I think that the air pressure is lower, so the boiling point goes down."


@pytest.fixture(scope="module")
def frozen(encoder_folder):
    return Grader.fit(english_answers(80), encoder=encoder_folder)


@pytest.fixture(scope="module")
def tuned(encoder_folder, demo_answers):
    return Grader.fit(demo_answers[:200], encoder=encoder_folder)


@pytest.fixture(scope="module")
def pretrained():
    try:
        return load_encoder(ENCODER.repository, "cpu")
    except InputError:
        if os.environ.get("CI"):
            raise
        pytest.skip("The default encoder cannot be downloaded here.")


def tagger(grader):
    return next(iter(grader.by_question.values())).scorer.tagger


def states(encoder, tokens):
    return Passes.whole(encoder).frozen(encoder, tokens, pooling=True, tagging=False)[0]


def unmarked(answers):
    return [Answer(text=answer.text, id=answer.id) for answer in answers]


def test_it_fine_tunes_only_where_there_is_evidence(frozen, tuned):
    assert tagger(frozen) is None
    assert isinstance(tagger(tuned), Tagger)


@pytest.mark.parametrize(("answers", "epochs"), [(39, 0), (50, 8), (200, 6)])
def test_a_small_sample_takes_more_epochs_and_a_tiny_one_none(encoder_folder, demo_answers, answers, epochs):
    encoder = load_encoder(str(encoder_folder), "cpu")
    assert affordable_epochs(encoder, encoder.tokenize([a.text for a in demo_answers[:answers]])) == epochs


@pytest.mark.parametrize(
    ("marks", "tagging", "pooled", "shared"),
    [(199, False, [6, 12], 0), (199, True, [6, 12], 0), (200, False, [4, 8], 8), (200, True, [2, 4], 4)],
)
def test_layers_are_spared_only_where_there_are_many_marks(pretrained, marks, tagging, pooled, shared):
    passes = Passes.fastest(pretrained, marks, tagging)
    assert (passes.pooled, passes.shared, passes.tuned) == (pooled, shared, 12)


def test_unmarked_answers_add_concepts_to_a_small_sample(encoder_folder):
    answers = english_answers(120)
    alone, helped = (
        Grader.fit([*answers[:20], *rest], encoder=encoder_folder) for rest in ([], unmarked(answers[20:]))
    )
    few, many = (len(grader.by_question["q1"].scorer.pooler.concepts) for grader in (alone, helped))
    assert many > 4 * few


def test_fine_tuning_leaves_the_shared_encoder_alone(tuned, encoder_folder):
    fresh = load_encoder.__wrapped__(str(encoder_folder), "cpu")
    assert load_encoder(str(encoder_folder), "auto").fingerprint == fresh.fingerprint
    assert not any(
        torch.equal(tagger(tuned).weights[name], own)
        for name, own in fresh.stack.weights(1, 2).items()
        if "weight" in name
    )


def test_the_same_seed_gives_the_same_model(tuned, encoder_folder, demo_answers):
    new = unmarked(demo_answers[200:205])
    assert Grader.fit(demo_answers[:200], encoder=encoder_folder).grade(new) == tuned.grade(new)


@pytest.mark.parametrize("method", ["contribution", "saliency", "input-x-gradient", "integrated-gradients", "random"])
def test_every_method_gives_evidence_and_the_same_scores(frozen, tuned, demo_answers, method):
    best = max(demo_answers[:110], key=lambda answer: sum(answer.scores.values()))
    for grader, text in ((frozen, GOOD), (tuned, best.text)):
        (plain,), (explained,) = grader.grade([Answer(text=text)]), grader.grade([Answer(text=text)], method=method)
        assert explained.total == plain.total > 0
        for mark in explained.criteria.values():
            assert bool(mark.evidence) == (mark.score > 0)
            assert all(0 <= start < end <= len(text) for start, end in mark.evidence)


def test_a_long_text_is_read_to_its_end(encoder_folder):
    encoder = load_encoder(str(encoder_folder), "cpu")
    tokens = encoder.tokenize(["a" * 999 + "b", "a" * 999 + "c"])
    first, second = states(encoder, tokens)
    assert len(first) == 1000
    assert tokens[0].offsets[-1].tolist() == [999, 1000]
    assert torch.allclose(first[:800], second[:800], atol=1e-5)
    assert not torch.allclose(first[-1], second[-1], atol=1e-2)


def test_token_contributions_add_up_to_the_score():
    states = torch.randn(30, 2, 8, generator=torch.Generator().manual_seed(0))
    pooler = Pooler.fit([states], 0)
    weights = torch.linspace(-1, 1, len(pooler.pool(states)))[:, None]
    assert pooler.contributions(states, weights).sum().item() == pytest.approx(
        (pooler.pool(states) @ weights).item(), abs=1e-4
    )


def test_the_stored_forest_learns_an_interaction():
    rng = np.random.default_rng(0)
    table = rng.integers(0, 2, (400, 4)).astype(np.float32)
    targets = np.logical_xor(table[:, 0], table[:, 3]).astype(float)
    forest, held_out = Forest.fit(sparse.csr_array(table[:, 1:]), table[:, :1], targets, 0)
    assert forest.predict(sparse.csr_array(table[:, 1:]), table[:, :1]) == pytest.approx(targets, abs=0.05)
    assert held_out == pytest.approx(targets, abs=0.05)


def test_a_moved_encoder_is_named_on_loading_and_another_is_refused(frozen, encoder_folder, tmp_path):
    import transformers

    frozen.save(tmp_path / "model")
    moved = shutil.copytree(encoder_folder, tmp_path / "moved")
    assert Grader.load(tmp_path / "model", encoder=moved).grade([Answer(text=GOOD)]) == frozen.grade(
        [Answer(text=GOOD)]
    )
    other = shutil.copytree(encoder_folder, tmp_path / "other")
    transformers.BertModel(transformers.BertConfig.from_pretrained(other)).save_pretrained(other)
    with pytest.raises(InputError, match="other weights"):
        Grader.load(tmp_path / "model", encoder=other)


@pytest.mark.parametrize("name", ["missing", "."])
def test_an_unusable_encoder_names_both_ways_out(tmp_path, name):
    with pytest.raises(InputError, match=r"(?s)--model quick.*--encoder FOLDER"):
        Grader.fit(english_answers(20), encoder=tmp_path / name)


def test_the_pretrained_tokenizer_neither_truncates_nor_overlaps(pretrained):
    text = "𠮟られた ｶﾞｽ…気圧が低い😀\0\ud800 " * 60 + "最後"
    (tokens,) = pretrained.tokenize([text])
    edges = tokens.offsets.ravel().tolist()
    assert edges == sorted(edges)
    assert edges[-1] == len(text)
    assert len(states(pretrained, [tokens])[0]) == len(tokens.ids) > 512


def test_the_pretrained_encoder_marks_english(pretrained):
    new = english_answers(30, seed=4)
    results = Grader.fit(english_answers(60), device="cpu").grade(unmarked(new))
    assert [{name: mark.score for name, mark in r.criteria.items()} for r in results] == [a.scores for a in new]
