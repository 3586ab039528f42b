import random

import pytest
from english import PROMPT, english_answers

from konkyo import Answer, Budget, Grader
from konkyo._core.rubric import QuestionRubric, Rubric
from konkyo._demo import demo_rubric
from konkyo._files.rubrics import read_rubric
from konkyo._text.words import word_spans

ANYTHING_GOES = Budget(max_error=1, max_auto_error=1)
JAPANESE_PROMPT = next(iter(read_rubric(demo_rubric()).questions.values())).prompt


@pytest.fixture(scope="module")
def graders(demo_answers):
    rubric = Rubric({"q1": QuestionRubric(prompt=PROMPT)})
    return {
        "en": Grader.fit(english_answers(200), model="quick", rubric=rubric, budget=ANYTHING_GOES),
        "ja": Grader.fit(demo_answers, model="quick", rubric=demo_rubric(), budget=ANYTHING_GOES),
    }


@pytest.mark.parametrize(
    ("language", "text", "code"),
    [
        ("en", "lower is the air boiling and pressure point the down goes", "scrambled"),
        ("en", "pressure, lower, boiling, point, water", "keywords"),
        ("en", "pressure lower boiling point water mountain", "keywords"),
        ("en", PROMPT, "prompt"),
        ("en", "the air pressure is lower " * 3, "repetition"),
        ("en", "気圧が低く、沸点が下がるから。", "language"),
        ("en", "La pression atmosphérique diminue avec l'altitude.", "unfamiliar"),
        ("en", " ".join(answer.text for answer in english_answers(4, seed=5)), "length"),
        ("en", "The air pressure is not lower, so the boiling point goes down.", "reversal"),
        ("ja", "上空ほど気圧が低く、空気が膨張して温度が上がり、露点に達して水蒸気が水滴になるから。", "reversal"),
        ("ja", "気圧、沸点、低い、温度、沸騰", "keywords"),
        ("ja", "気圧 沸点 温度 沸騰 山頂", "keywords"),
        ("ja", JAPANESE_PROMPT, "prompt"),
        ("ja", "気圧が低いから" * 4, "repetition"),
        ("ja", "The air pressure is lower.", "language"),
        ("ja", "徳川家康は江戸幕府を開き、参勤交代を定めた。", "unfamiliar"),
    ],
)
def test_a_guard_stops_it_whatever_the_budget(graders, language, text, code):
    (result,) = graders[language].grade([Answer(text=text)])
    assert result.decision == "review"
    assert f"guard.{code}" in [reason.code for reason in result.reasons]


def test_a_saved_model_stops_the_same_reversal_and_quotes_it(graders, tmp_path):
    graders["en"].save(tmp_path / "model")
    negated = ["The air pressure is not lower, so the boiling point goes down."]
    (result,) = Grader.load(tmp_path / "model").predict(negated)
    assert [result] == graders["en"].predict(negated)
    assert "“The air pressure is not lower”" in result.reasons[0].message


def test_shuffled_japanese_is_stopped(graders, demo_answers):
    rng, shuffled = random.Random(0), []
    for text in [answer.text for answer in demo_answers[200:] if len(answer.text) >= 20]:
        words = [text[start:end] for start, end in word_spans(text, "ja")]
        shuffled.append(Answer(text="".join(rng.sample(words, len(words)))))
    assert len(shuffled) > 50
    assert {result.decision for result in graders["ja"].grade(shuffled)} == {"review"}


def test_genuine_answers_pass(graders):
    results = graders["en"].grade(Answer(text=answer.text) for answer in english_answers(300, seed=9))
    assert sum(result.decision == "review" for result in results) <= 6


def test_lists_pass_where_the_markers_credit_lists():
    rng, gases = random.Random(0), ["oxygen", "nitrogen", "argon", "helium", "neon", "methane", "ozone"]
    lists = [rng.sample(gases, 5) for _ in range(120)]
    answers = [Answer(text=", ".join(own), scores={"score": int("argon" in own)}) for own in lists]
    grader = Grader.fit(answers, model="quick", budget=ANYTHING_GOES)
    (result,) = grader.grade([Answer(text="neon, argon, oxygen, ozone, helium")])
    assert "guard.keywords" not in [reason.code for reason in result.reasons]
