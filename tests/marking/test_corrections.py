"""A person's mark under a corrected criterion. The answers are synthetic and model-labelled."""

import pytest

from konkyo._core.rubric import Claim, Criterion, QuestionRubric
from konkyo._marking.corrections import correction_of
from konkyo.decide._keys import NumberKey, TermKey

PERSON = None
EXPANDS, COOLS, SHRINKS = map(Claim, ("空気が膨張する。", "温度が下がる。", "空気が縮む。"))


def term(*accept, scores=(0, 1)):
    return Criterion(scores=scores, key=TermKey(accept))


def number(value, **more):
    return Criterion(scores=(0, 1, 2), key=NumberKey(value, "g", **more))


def written(*claims, scores=(0, 1, 2), **more):
    return Criterion(scores=scores, claims=claims, **more)


def correction(old, new, models=((), ())):
    before, after = (QuestionRubric("", said, {"A": one}) for said, one in zip(models, (old, new), strict=True))
    return correction_of(before, "A", after, "A")


@pytest.mark.parametrize(
    ("old", "new", "cases"),
    [
        (
            term("イ"),
            term("ウ"),
            [("イ", 1, 0), ("ウ", 0, 1), ("ア", 0, 0), ("", 0, 0), ("ウ", 1, 1), ("イ", 0, 0), ("ア", 1, PERSON)],
        ),
        (term("光合成"), term("呼吸"), [("呼吸", 0, 1), ("光合性", 1, PERSON), ("respiration", 0, PERSON)]),
        (
            term("光合成"),
            term("光合成", "炭酸同化"),
            [("炭酸同化", 0, 1), ("光合成", 1, 1), ("光合性", 1, 1), ("蒸散", 0, 0), ("炭酸同化作用", 0, PERSON)],
        ),
        (number(2.5), number(3.5), [("2.5 g", 2, 0), ("3.5 g", 0, 2), ("9 g", 0, 0), ("2.4 g", 1, PERSON)]),
        (number(2.5), number(2.5, tolerance=0.1), [("2.45 g", 0, 2), ("9 g", 1, 1), ("2.45 g", 1, PERSON)]),
        (term("イ"), term("イ", scores=(0, 3)), [("イ", 1, 3), ("ア", 0, 0), ("ア", 1, 3)]),
        (term("イ"), term("ウ", scores=(0, 1, 2)), [("イ", 1, 0), ("ウ", 0, 2), ("ウ", 1, PERSON)]),
        (written(scores=(0, 1)), term("イ"), [("イ", 1, 1), ("イ", 0, PERSON), ("どれでもない", 0, 0)]),
        (term("イ"), written(scores=(0, 1)), [("イ", 1, PERSON), ("", 0, 0)]),
        (written(EXPANDS), written(SHRINKS), [("膨張", 2, PERSON), ("縮む", 0, PERSON), (" ", 0, 0)]),
        (written(EXPANDS), written(EXPANDS, COOLS), [("膨張", 2, 2), ("冷える", 0, PERSON), ("膨張", 1, PERSON)]),
        (written(EXPANDS, COOLS), written(COOLS), [("膨張", 2, PERSON), ("風", 0, 0)]),
        (written(), written(description="Says where."), [("風", 0, PERSON)]),
        (written(EXPANDS), written(EXPANDS, scores=(0, 2, 4)), [("a", 0, 0), ("a", 1, 2), ("a", 2, 4)]),
        (written(), written(scores=(0, 2)), [("a", 0, 0), ("a", 1, PERSON), ("a", 2, 2)]),
        (written(), written(scores=(0, 1, 2, 3)), [("a", 2, PERSON), ("a", 0, PERSON), ("", 0, 0)]),
    ],
)
def test_a_mark_changes_only_where_the_new_one_is_certain(old, new, cases):
    assert [(text, score, correction(old, new).score_for(text, score)) for text, score, _ in cases] == cases


def test_a_model_answer_counts_where_it_is_the_claim():
    models = ("空気が縮むから。",), ("空気が膨張するから。",)
    assert correction(written(), written(), models).score_for("縮む", 2) is PERSON
    assert correction(written(EXPANDS), written(EXPANDS), models) is None
    assert correction(written(), written(), ((), models[1])) is None
    assert correction(written(), written(key_phrases=("膨張",), aspect="thinking")) is None
