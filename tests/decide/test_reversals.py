"""The answers are synthetic and model-labelled."""

import json

import numpy as np
import pytest

from konkyo import Answer
from konkyo._core.rubric import Claim, Criterion, QuestionRubric
from konkyo._text.words import language_of
from konkyo.decide._reversals import Reversals

CLOUD = ("空気が膨張する。", "温度が下がる。")
CLOUD_MODEL = "空気が膨張するので、温度が下がるから。"
BREEZE = ("陸の温度は海より高い。",)
CANDLE = ("酸素がない。",)
CIRCUIT = ("The circuit is closed.", "The current increases.")
METAL = ("Metal heats up faster than wood.",)
SEED = ("The seed does not need light.",)
FRICTION = ("The ball slows down because friction increases.",)


def fitted(claims, marked=(), model_answers=(), prompt=""):
    criterion = Criterion(claims=tuple(Claim(text, 1) for text in claims))
    rubric = QuestionRubric(prompt=prompt, model_answers=model_answers, criteria={"A": criterion})
    answers = [Answer(text=text, scores={"A": score}) for text, score in marked]
    language = language_of([*claims, *model_answers, *(text for text, _ in marked)])
    return Reversals.fit(rubric, {"A": (0, 1, 2)}, language, answers)


def words(text, reversal):
    return [text[start:end] for start, end in reversal.spans]


@pytest.mark.parametrize(
    ("claims", "text", "kind", "caused_by", "claim"),
    [
        (CLOUD, "空気が膨張し、温度は下がらない。", "denial", "温度は下がらない", 1),
        (CLOUD, "空気が膨張し、温度が上がる。", "direction", "温度が上がる", 1),
        (CLOUD, "空気が縮み、温度が低下する。", "direction", "空気が縮み", 0),
        (
            CLOUD,
            "上空で空気が膨張して、そのまわりの温度が少しずつ高くなる。",
            "direction",
            "まわりの温度が少しずつ高くなる",
            1,
        ),
        (CLOUD, "くうきがぼうちょうしないから", "denial", "くうきがぼうちょうしないから", 0),
        (BREEZE, "海の温度は陸より高い。", "comparison", "海の温度は陸より高い", 0),
        (CANDLE, "酸素があるから。", "affirmation", "酸素があるから", 0),
        (CIRCUIT, "The circuit is open, and the current rises.", "direction", "The circuit is open", 0),
        (CIRCUIT, "the current doesnt increse", "denial", "the current doesnt increse", 1),
        (CIRCUIT, "A closed circuit, and so lower current.", "direction", "lower current", 1),
        (METAL, "Wood heats up faster than metal.", "comparison", "Wood heats up faster than metal", 0),
        (SEED, "The seed needs light.", "affirmation", "The seed needs light", 0),
        (("Disagree.",), "I agree because it is hot.", "affirmation", "I agree", 0),
    ],
)
def test_the_rubric_alone_shows_a_sure_reversal_of_one_claim(claims, text, kind, caused_by, claim):
    found = fitted(claims).find(text, "A")
    assert {(r.kind, *words(text, r), r.against) for r in found if r.sure} == {(kind, caused_by, claims[claim])}


@pytest.mark.parametrize(
    ("claims", "text", "kind"),
    [
        (CLOUD, "温度が上がったり下がったりするから。", "both"),
        (CLOUD, "温度が上がるか下がるから。", "both"),
        (CLOUD, "空気が膨張するが、温度は変わらない。", "denial"),
        (CLOUD, "膨張しないから。", "denial"),
        (CLOUD, "ふもとでは温度が高いから。", "direction"),
        (CLOUD, "地面の温度の方が高いから。", "direction"),
        (CLOUD, "空気が縮む場所があるから。", "direction"),
        (CLOUD, "日が当たると温度が上がる。", "direction"),
        (CIRCUIT, "A longer wire has less current.", "direction"),
        (CIRCUIT, "The current would decrease.", "direction"),
        ((CLOUD_MODEL,), "温度が下がるので、空気が膨張する。", "cause"),
        (CIRCUIT, "The current increases or decreases.", "both"),
        (FRICTION, "Friction increases because the ball slows down.", "cause"),
    ],
)
def test_a_hedge_a_swapped_cause_or_another_wording_is_only_a_doubt(claims, text, kind):
    assert {(found.kind, found.sure) for found in fitted(claims).find(text, "A")} == {(kind, False)}


@pytest.mark.parametrize(
    ("claims", "text"),
    [
        (CLOUD, "空気がふくらんで、温度が低くなる。"),
        (CLOUD, "熱の出入りがないまま空気が膨張し、温度が下がる。"),
        (CLOUD, "空気が上昇して膨張し、温度が下がって湿度が上がる。"),
        (CLOUD, "空気が膨張するだけでなく、温度も下がる。"),
        (CLOUD, "高いところでは、空気が膨張する。"),
        (CLOUD, "上昇すると、空気が膨張する。"),
        (CLOUD, "温度の高さに関係なく、空気が膨張する。"),
        (CLOUD, "温度は上がらず、下がる。"),
        (CLOUD, "地上では温度が高いが、上空では温度が下がる。"),
        ((CLOUD_MODEL,), "温度が下がるのは、空気が膨張するからだ。"),
        (("植物は光で育つ。",), "光がないと植物は育たない。"),
        (("Plants need light to grow.",), "Plants do not grow if there is no light."),
        (("The bulb does not light.",), "The gap stops the bulb from lighting."),
        (BREEZE, "海の温度は陸より低い。"),
        (CANDLE, "酸素がなくなるから。"),
        (CIRCUIT, "The circuit is not open, so the current goes up."),
        (CIRCUIT, "There is no gap. The resistance falls and the current increases."),
        (CIRCUIT, "The circuit is closed. If the circuit were open, the current would not increase."),
        (METAL, "Wood heats up slower than metal."),
        (SEED, "Seeds don't need light."),
        (FRICTION, "Friction increases, so the ball slows down."),
        (("Bulb A is connected.",), "Bulb A is connected and bulb B is not connected."),
    ],
)
def test_a_right_answer_passes_with_its_negations_and_antonyms(claims, text):
    assert not fitted(claims).find(text, "A")


def test_a_claim_and_the_model_answer_are_each_named():
    found = fitted(CLOUD, model_answers=(CLOUD_MODEL,)).find("温度が上がる。", "A")
    assert {r.against for r in found if r.sure} == {CLOUD[1], "空気が膨張するので、温度が下がる。"}


def test_a_part_of_the_model_answer_that_another_criterion_claims_is_left_to_that_one():
    criteria = {name: Criterion(claims=(Claim(text, 1),)) for name, text in zip("AB", CLOUD, strict=True)}
    rubric = QuestionRubric(model_answers=(CLOUD_MODEL,), criteria=criteria)
    guard = Reversals.fit(rubric, {"A": (0, 1), "B": (0, 1)}, "ja")
    assert [bool(guard.find("空気が膨張し、温度が上がる。", name)) for name in "AB"] == [False, True]


def test_an_answer_may_repeat_the_prompt():
    text = "水の温度が高くても、空気が膨張する。"
    assert fitted(CLOUD).find(text, "A")
    assert not fitted(CLOUD, prompt="水の温度が高い。雲ができる理由を書け。").find(text, "A")


RIGHT_JA = [
    (f"{where}空気が膨張して、温度が下がるから。", 2) for where in ["", "上空で", "山で", "急に", "そこで", "まず"]
]
RIGHT_EN = [(f"{who} should measure the vinegar.", 2) for who in ["We", "You", "They", "Students", "I", "The group"]]


@pytest.mark.parametrize(
    ("marked", "text", "caused_by"),
    [
        (RIGHT_JA, "空気が膨張せず、温度が下がるから。", "空気が膨張せず"),
        (RIGHT_JA, "空気が膨張して、温度が上がるから。", "温度が上がるから"),
        (RIGHT_EN, "They need not measure the vinegar.", "They need not measure the vinegar"),
        (RIGHT_EN, "They should not weigh it.", "They should not weigh it"),
    ],
)
def test_marks_alone_show_a_reversal_and_never_a_sure_one(marked, text, caused_by):
    (found,) = fitted((), marked).find(text, "A")
    assert (words(text, found), found.against, found.sure) == ([caused_by], None, False)


def test_marks_alone_pass_a_harmless_negation_and_the_right_answers_own():
    assert not fitted((), RIGHT_JA).find("熱が入らないまま空気が膨張して、温度が下がるから。", "A")
    guard = fitted((), [(f"{where}酸素がないから。", 2) for where in ["", "中に", "びんに", "もう", "そこに"]])
    assert not guard.find("酸素がないため。", "A")
    assert guard.find("酸素があるため。", "A")


@pytest.mark.parametrize("claims", [CLOUD, ()], ids=["rubric", "no rubric"])
def test_part_marks_and_a_markers_slip_do_not_wear_it_down(claims):
    text = "空気が膨張して、温度が上がるから。"
    found = fitted(claims, [*RIGHT_JA * 3, *[(text, 1)] * 30, (text, 2)]).find(text, "A")
    assert [(r.kind, r.sure) for r in found] == [("direction", bool(claims))]


def test_a_wording_that_markers_keep_giving_full_marks_is_excused():
    text = "空気が圧縮される。"
    guard = fitted(CLOUD, [(text, 2)] * 3)
    assert not guard.find(text, "A")
    assert guard.find("温度が上がる。", "A")


def test_only_an_answer_that_would_get_credit_is_stopped_and_the_reason_quotes_it():
    stopped, passed = fitted(CLOUD).check(["温度が上がる。"] * 2, {"A": np.array([True, False])})
    (reason,) = stopped
    assert (reason.code, passed) == ("guard.reversal", ())
    assert reason.message == "“温度が上がる” may say the opposite of the rubric's “温度が下がる”."
    assert reason.message_ja == "「温度が上がる」は、採点基準の「温度が下がる」と逆の内容の可能性があります。"


def test_the_reason_holds_nothing_that_a_file_cannot():
    ((reason,),) = fitted(CIRCUIT).check(["The circuit\0\ud800\nis open."], {"A": np.array([True])})
    assert reason.message.startswith("“The circuit is open”")


def test_it_is_stored_whole_and_without_the_students_sentences():
    guard = fitted(CLOUD[:1], RIGHT_JA)
    config, arrays = guard.state()
    assert Reversals.restore(json.loads(json.dumps(config)), arrays) == guard
    assert "温度" not in json.dumps(config, ensure_ascii=False)
