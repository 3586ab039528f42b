"""Evidence can be read alone. The answers are synthetic and model-labelled."""

from dataclasses import replace

import pytest
from english import english_answers

from konkyo import Answer, Grader
from konkyo._text.phrases import phrase_pieces, phrase_spans


def shown(grader, answers):
    found = [
        (answer.text, span)
        for answer, result in zip(answers, grader.predict(answers), strict=True)
        for mark in result.criteria.values()
        for span in mark.evidence
    ]
    assert len(found) > len(answers) / 2
    return found


@pytest.mark.parametrize("language", ["ja", "en"])
@pytest.mark.parametrize("model", ["quick", "standard", "cascade"])
def test_with_no_underlining_it_is_whole_phrases(model, language, demo_answers, encoder_folder):
    answers = [replace(a, evidence={}) for a in (demo_answers if language == "ja" else english_answers(90))[:90]]
    grader = Grader.fit(answers[:60], model=model, **({} if model == "quick" else {"encoder": encoder_folder}))
    for text, (start, end) in shown(grader, answers[60:]):
        starts, ends = zip(*phrase_spans(text, language), strict=True)
        assert start in starts
        assert end in ends


def test_where_markers_underline_clauses_it_is_never_an_ending_or_a_particle_alone(demo_answers):
    for text, (start, end) in shown(Grader.fit(demo_answers[:30], model="quick"), demo_answers[30:]):
        pieces = [piece for phrase in phrase_pieces(text, "ja") for piece in phrase]
        assert start in {piece.start for piece in pieces if not piece.leans}
        assert end in {piece.end for piece in pieces}


@pytest.mark.parametrize(
    ("frame", "noun", "other"),
    [
        ("{}では気圧が低い。", "気圧", "{}では風が強い。"),
        ("At {} the pressure is low.", "pressure", "At {} it is cold."),
    ],
)
def test_where_markers_underline_nouns_it_is_the_noun(frame, noun, other):
    texts = [frame.format(place) for place in range(12)]
    marked = [
        Answer(text=text, scores={"A": 1}, evidence={"A": ((text.index(noun), text.index(noun) + len(noun)),)})
        for text in texts
    ]
    marked += [Answer(text=other.format(place), scores={"A": 0}) for place in range(12)]
    found = shown(Grader.fit(marked, model="quick"), [Answer(text=frame.format(99))])
    assert [text[start:end] for text, (start, end) in found] == [noun]
