import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from konkyo._text.phrases import phrase_spans, whole_phrases


@pytest.mark.parametrize(
    ("language", "divided"),
    [
        ("ja", "気圧が|低くなり|、|沸点が|下がるから|。"),
        ("ja", "水蒸気が|冷やされて|水滴になる|。"),
        ("ja", "二酸化炭素について|勉強していません"),
        ("ja", "「光合成」が|行われるため"),
        ("ja", "密度は|2.5g/cm3である|。"),
        ("ja", "売上高|1億2000万円と|売上|・|利益"),
        ("ja", "お湯が|冷めにくいわけではない"),
        ("en", "The bulb| |is not in a closed path|, |so it doesn't light|."),
        ("en", "Add 2.5 ml| |of vinegar to it|."),
    ],
)
def test_phrases_are_those_that_a_reader_would_mark(language, divided):
    text = divided.replace("|", "")
    wanted = [piece for piece in divided.split("|") if piece.strip("、。・,. ")]
    assert [text[start:end] for start, end in phrase_spans(text, language)] == wanted


def test_a_fragment_grows_to_its_phrase_and_punctuation_to_nothing():
    text = "空気が冷やされ、水滴になり、雲ができる。"
    spans = [(text.index(piece), text.index(piece) + len(piece)) for piece in ("れ", "なり", "。")]
    assert [text[start:end] for start, end in whole_phrases(text, spans, "ja")] == ["冷やされ", "水滴になり"]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.text("気圧が低いなり、。「」 \n\0ｶﾞ𠮟😀the a-'2.5\ud800", max_size=30), st.sampled_from(["ja", "en"]))
def test_phrases_are_in_order_and_leave_out_no_letter(text, language):
    spans = phrase_spans(text, language)
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)
    assert all(start < end for start, end in spans)
    covered = {at for start, end in spans for at in range(start, end)}
    assert all(at in covered for at, char in enumerate(text) if char.isalnum())
