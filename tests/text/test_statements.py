"""The sentences are synthetic and model-labelled."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from konkyo._text.statements import cue_pattern, spellings_in, statements_of

DENIED = {
    "ja": [
        "沸点は下がらない。", "沸点は下がりません。", "沸点が下がらず、", "沸点は下がらなかったから",
        "沸点が下がることはない。", "沸点が下がるわけではない。", "沸点が下がるとは言えない。",
        "沸点は低下しない。", "沸点の低下は起こらない。",
        "気圧は低くない。", "水滴にはならない。", "酸素がないから。", "酸素なしで",
        "光が当たらない", "ふってんはさがらない",
    ],
    "en": [
        "The bulb does not light.", "the bulb doesnt light", "The bulb won’t light.", "The bulb never lights.",
        "The bulb fails to light.", "No current flows.", "It is not true that the bulb lights.",
        "The path is incomplete.", "The bulb can't get no current.", "The bulb is no longer connected.",
    ],
}  # fmt: skip
AFFIRMED = {
    "ja": [
        "沸点が下がるから。", "沸点が下がるかもしれない。", "沸点が下がるに違いない。", "沸点が下がるのではないか。",
        "沸点が下がらないわけではない。", "温度を下げなければならない。", "沸点が下がるだけでなく、", "空気が少ない。",
    ],
    "en": [
        "The bulb lights.", "Not only does the bulb light.", "No matter what, the bulb lights.", "No, the bulb lights.",
        "The path is not incomplete.", "It lights whether it is wet or not.", "The unit is understood.",
    ],
}  # fmt: skip


@pytest.mark.parametrize(("language", "text"), [(language, text) for language, own in DENIED.items() for text in own])
def test_a_negation_is_read_and_the_cheap_search_for_one_finds_it(language, text):
    assert any(statement.denied for statement in statements_of(text, language))
    assert cue_pattern([], language, links=False).search(text.lower())


@pytest.mark.parametrize(("language", "text"), [(language, text) for language, own in AFFIRMED.items() for text in own])
def test_a_set_phrase_or_a_double_negative_denies_nothing(language, text):
    found = statements_of(text, language)
    assert found
    assert not any(statement.denied for statement in found)


def test_a_negation_stays_in_its_clause():
    found = statements_of("The switch is not closed, so the bulb is dark.", "en")
    assert [(s.word, s.denied, *s.about) for s in found] == [("close", True, "switch"), ("dark", False, "bulb")]
    assert found[0].effect == found[1].clause


@pytest.mark.parametrize(
    ("language", "right", "written"),
    [("ja", "空気が膨張する。", "空気がぼうちょうする。"), ("en", "They are separated.", "They are seperated.")],
)
def test_kana_or_a_slip_of_the_pen_is_read_as_the_rubrics_word(language, right, written):
    (meant,) = statements_of(right, language)
    assert [s.word for s in statements_of(written, language, None, spellings_in([right], language))] == [meant.word]


PIECES = [
    "ない", "が", "は", "の", "より", "高く", "上昇", "不", "から", "、", "。", "𠮟", "\0", "\n", " ", "İ", "に",
    "なる", "not ", "no ", "a ", "the ", "than ", "is ", "that ", "causes ", "because ", "hot ", "and ", "un", ",",
]  # fmt: skip


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), st.sampled_from(["ja", "en"]))
def test_any_text_gives_spans_inside_it(text, language):
    assert all(0 <= s.span[0] < s.span[1] <= len(text) for s in statements_of(text, language))
