"""Drafting claims and keys, on synthetic, model-labelled answers."""

import pytest

from konkyo._core.errors import InputError
from konkyo._core.records import Answer
from konkyo._core.rubric import Claim, Criterion, QuestionRubric, Rubric
from konkyo._demo import demo_rubric
from konkyo._files.rubrics import draft_to_yaml, parse_rubric, propose_rubric, read_rubric
from konkyo.decide._keys import NumberKey, TermKey


def drafted(marks=(("x", None),), extra=None, **written):
    answers = [
        Answer(text=text, question="q", scores={} if score is None else {"score": score}, extra=extra or {})
        for text, score in marks
    ]
    draft = propose_rubric(answers, Rubric({"q": QuestionRubric(**written)}))
    for language in ("ja", "en"):
        assert parse_rubric(draft_to_yaml(draft.rubric, language, draft.sources)) == draft.rubric
    return draft.rubric.questions["q"].criteria.get("score"), draft.sources.get(("q", "score"))


@pytest.mark.parametrize(
    ("model_answers", "key"),
    [
        (["光合成。", "こうごうせい", "コウゴウセイ"], TermKey(("光合成", "こうごうせい", "コウゴウセイ"))),
        (["光合成です。"], TermKey(("光合成", "光合成です。"))),
        (["マルコ・ポーロ"], TermKey(("マルコ・ポーロ",))),
        (["質量保存の法則"], TermKey(("質量保存の法則",))),
        (["三権分立"], TermKey(("三権分立",))),
        (["carbon dioxide", "CO₂"], TermKey(("carbon dioxide", "CO₂"))),
        (["50÷20=2.5（g/cm3）", "2.5 g/cm³"], NumberKey(2.5, "g/cm3")),
        (["x = −1/3"], NumberKey(-1 / 3)),
        (["3", "-3"], None),
        (["沸点が下がるから。"], None),
        (["It expands."], None),
        (["蒸発", "水が気体になる"], None),
    ],
)
def test_model_answers_give_a_key_or_else_claims(model_answers, key):
    criterion, source = drafted(model_answers=tuple(model_answers))
    assert (criterion.key, bool(criterion.claims), source) == (key, key is None, "model_answers")


def test_a_description_gives_claims_with_their_points():
    described = Criterion("空気が膨張すること（1点）と、温度が下がること（2点）を述べている。", (0, 1, 2, 3))
    criterion, source = drafted(criteria={"score": described})
    assert (criterion.claims, source) == ((Claim("空気が膨張する。", 1), Claim("温度が下がる。", 2)), "description")


def test_a_column_of_model_answers_is_used():
    assert drafted(extra={"模範解答": "光合成"})[0].key == TermKey(("光合成",))


def test_marks_give_a_quantity_and_the_score_for_its_number_alone():
    marks = [("2.5g/cm3", 2), ("50÷20=2.5 g/cm³", 2), ("2.5", 1), ("2.5g", 1), ("0.4g/cm3", 0)]
    assert drafted(marks) == (Criterion(scores=(0, 1, 2), key=NumberKey(2.5, "g/cm3", number_alone=1)), "marks")


def test_a_spelling_that_was_credited_once_is_left_to_a_person():
    marks = [*[("光合成", 1)] * 5, *[("こうごうせい。", 1)] * 2, ("光合性", 1), ("呼吸", 0)]
    assert drafted(marks)[0].key == TermKey(("光合成", "こうごうせい"))


def test_a_key_that_the_marks_contradict_is_not_drafted():
    assert drafted([("12", 1), ("12", 1), ("12", 0), ("13", 0)], model_answers=("12",))[0].key is None


def test_marks_give_the_most_typical_right_answer_as_a_claim():
    right = [
        "山は寒いから。",
        "気圧が低いと沸点が下がるから。",
        "気圧が低く沸点が下がるため。",
        "気圧が低いと沸点も下がる。",
    ]
    criterion, source = drafted([*((text, 2) for text in right), ("気圧が高いから。", 0)])
    assert (criterion.claims, source) == ((Claim("気圧が低いと沸点が下がる。", 2),), "marks")


def test_what_is_written_stays_and_deductions_get_nothing():
    own = Criterion("a: b\n#c", (0, 1), key=TermKey(("ア、ウ", "no")), aspect="knowledge")
    assert drafted(criteria={"score": own}, model_answers=("イ",), prompt=" why? ") == (own, None)
    assert drafted([("誤字がある。", 0), ("誤字がある。", 0), ("x", -1)])[1] is None


def test_a_sheet_that_names_no_question_takes_the_rubrics_only_one():
    given = read_rubric(demo_rubric())
    draft = propose_rubric([Answer(text="x")], given)
    (question,) = parse_rubric(draft_to_yaml(draft.rubric, "ja", draft.sources)).questions.values()
    assert question.rules == given.questions["問1"].rules
    assert all(criterion.claims for criterion in question.criteria.values())
    with pytest.raises(InputError, match="same names"):
        propose_rubric([Answer(text="x", question="問2")], given)
