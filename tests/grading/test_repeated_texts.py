"""A text that is twice in the sample calibrates only a model that will itself mark such copies."""

import random
from types import SimpleNamespace

import pytest

from konkyo import Answer, Budget, Grader
from konkyo._grading.learning import learn
from konkyo._marking.sample import roles_of
from konkyo.scorers._base import Settings


@pytest.fixture(scope="module")
def sample():
    """Two stock answers, and thirty of a kind each whose marks nobody could foresee."""
    draw = random.Random(0)
    texts = [("the air is thin", 1), ("it is cold", 0)] * 80
    texts += [(f"the air is thin {''.join(draw.choices('abcdefgh', k=6))}", number % 2) for number in range(30)]
    return [Answer(id=str(row), text=text, scores={"A": score}) for row, (text, score) in enumerate(texts)]


def learned(sample, **options):
    return learn(sample, model="quick", rubric=None, settings=Settings(), **options)


def test_copies_earn_no_automatic_marks_for_new_texts(sample, tmp_path):
    Grader(learned(sample, marks_copies=False), Budget()).save(tmp_path / "model")
    (in_mark,), (trained,) = Grader.load(tmp_path / "model").by_question.values(), learned(sample).values()
    assert in_mark.held_out.outlook(in_mark.scales, Budget()).passing == 0
    assert trained.held_out.outlook(trained.scales, Budget()).passing >= 160


def test_a_sheet_and_an_exam_calibrate_on_the_same_texts(sample):
    (model,) = learned(sample, marks_copies=False).values()
    texts = [answer.text for answer in sample]
    cards = [
        SimpleNamespace(id=number, text=text, sampled=texts.count(text), leader=None, done=True)
        for number, text in enumerate(dict.fromkeys(texts), 1)
    ]
    in_exam = [card.text for card in cards if card.id in roles_of(cards).calibrating]
    assert [text for text, counts in zip(texts, model.held_out.calibrating, strict=True) if counts] == in_exam
    assert len(in_exam) == 30
