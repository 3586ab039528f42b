"""Finding words, on synthetic, model-labelled answers."""

import pytest

from konkyo._core.rubric import Criterion, QuestionRubric
from konkyo._exam.hints import rubric_suggestion
from konkyo._text.wording import find_words, fold, has_words


@pytest.mark.parametrize(
    ("words", "text", "typed"),
    [
        ("ガス", "……ｶﾞｽが出る", "ｶﾞｽ"),
        ("水蒸気に", "水が水蒸\n気になる", "水蒸\n気に"),
        ("水蒸気になる", "水が水蒸気になって消える", "水蒸気になっ"),
        ("温度が下がる", "温度が下がり、雲ができる", "温度が下がり"),
        ("下がった", "気温が下がるから", "下がる"),
        ("冷やされる", "空気が冷やされて", "冷やされ"),
        ("低い", "気圧が低くなる", "低く"),
        ("膨張する", "膨張しないが、あとで膨張した", "膨張し"),
        ("膨張しない", "空気は膨張せず縮む", "膨張せず"),
        ("膨張しない", "膨張しません", "膨張しません"),
        ("dew point", "The DEW\n points fall", "DEW\n points"),
        ("condense", "it is condensing", "condensing"),
        ("drop", "it dropped", "dropped"),
        ("dry", "it dries", "dries"),
    ],
)
def test_words_are_found_as_typed_in_any_inflection(words, text, typed):
    (start, end), denied = find_words(text, words)
    assert (text[start:end], denied) == (typed, False)
    assert has_words(fold(text), words)


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("水蒸気に", "水蒸気が水滴になる"),
        ("水蒸気になる", "水蒸気がひえて水になる"),
        ("膨張しない", "膨張して温度が下がる"),
        ("膨張しない", "膨張するから"),
        ("下がる", "下げる"),
        ("光る", "光が当たる"),
        ("ion", "a station"),
        ("car", "she cared for a cart"),
        (" ", "a b"),
    ],
)
def test_other_words_are_not_found(words, text):
    assert find_words(text, words) is None
    assert not has_words(fold(text), words)


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("水蒸気になる", "水蒸気にならない"),
        ("膨張", "膨張はしていません"),
        ("下がる", "下がることはない"),
        ("低い", "低くならない"),
        ("expand", "it doesn’t expand"),
    ],
)
def test_a_denial_is_told_apart(words, text):
    assert find_words(text, words).denied


@pytest.mark.parametrize(
    ("text", "score"), [("水蒸気になって", 1), ("水蒸気がひえて水になる", 0), ("水蒸気にならない", 0)]
)
def test_a_key_phrase_does_not_credit_its_opposite(text, score):
    rubric = QuestionRubric(criteria={"A": Criterion(scores=(0, 1), key_phrases=("水蒸気になる",))})
    assert rubric_suggestion(rubric, text, "ja").criteria["A"].score == score
