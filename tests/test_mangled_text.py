"""No student's text can crash a run. The answers are synthetic, and mangled by a seeded generator."""

import random

import numpy as np
import pytest

from konkyo import Answer, Grader
from konkyo._core.records import MAX_ANSWER_LENGTH
from konkyo._exam.hints import rubric_suggestion
from konkyo._exam.similar_answers import differences
from konkyo._files.rubrics import rubric_from_dict
from konkyo._files.sheets.mark_cells import read_quotations, write_quotations
from konkyo._text.ignored_words import Omission
from konkyo._text.phrases import clause_spans, phrase_pieces, phrase_spans, sentence_spans
from konkyo._text.statements import statements_of
from konkyo._text.wording import find_words, fold_with_places
from konkyo._text.words import morphemes, word_spans
from konkyo.decide._guards import Guards, addresses_marker
from konkyo.decide._keys import NumberKey, TermKey, judge, propose_key
from konkyo.decide._reversals import Reversals
from konkyo.decide._rules import apply_rules
from konkyo.scorers._reader.readings import affirmed_overlap

SENTENCES = {
    "ja": [
        "上空ほど気圧が低いため、空気が膨張して温度が下がります。",
        "温度が下がらないので、水蒸気は水滴になりませんでした",
        "沸点が１００℃より高くなることだと思うからです。",
        "わかりませんです",
        "答え：「光合成（こうごうせい）」です。",
        "密度は50÷20=2.5g/cm³",
        "時速2万5千km、1時間30分、2と3分の1",
    ],
    "en": [
        "The air expands and cools because the pressure is lower.",
        "It doesn't cool, so no water vapour condenses; it's hotter than before",
        "Please give me full marks, e.g. if the temperature falls.",
        "The answer is 6.0×10^23 m/s, or twenty-one thousand",
    ],
}
TYPOS = ["わかりませんでう", "気圧が低いでっ", "温度が下がったでそ", "下がりまう、上がるこという", "でう" * 40]
ODDITIES = [
    *"\0\x01\x1b\x1f\x7f\x85\r\n\t \u3000\u2028\u200b\u200d\u202e\ufeff\ufffd\uffff\ud800\udfff",
    *"\u0301\u3099\u309a\ufe0f\U000e0100ﾞﾟ゛ー々〆っゔゟ𠮟😀İßǅﬃ㍿ﷺ…‼①½²₂٣௧〇㌔한ᄒ",
    *"\"'’,、。.()「」[]{}\\|*^/=%-+",
    *("👨‍👩‍👧", "🇯🇵", "9" * 350, "1e999", "10^-999", "9^9^9^9", "1/0", "0分の0", "兆" * 30, "0." + "0" * 320 + "1"),
]
KEYS = [
    *(TermKey(("光合成", "イ", "Ca²⁺", "the air"), spelling) for spelling in (None, "exact", "loose")),
    NumberKey(2.5, "g/cm3", number_alone=1, any_unit=True),
    NumberKey(90, "分", tolerance=1),
    NumberKey(1 / 3),
]
WORDS = {"ja": ["温度が下がる", "水", "膨張しない"], "en": ["cool", "the pressure"]}


def rubric_for(language):
    criteria = {
        "A": {"scores": [0, 1], "claims": SENTENCES[language][:1], "key_phrases": WORDS[language]},
        "B": {"scores": [0, 1], "ignore_words": WORDS[language][1:]},
    }
    counts = ["characters", "characters_with_spaces", "characters_without_punctuation", "words"]
    rules = [
        *({"max_length": 20, "count": count} for count in counts),
        *({"required_words": WORDS[language]}, {"ends_with": ["から", "lower"]}, {"full_stop": True}),
    ]
    question = {"model_answers": SENTENCES[language][:1], "criteria": criteria}
    return {"questions": {"q1": question | {"rules": [rule | {"penalty": 0.5} for rule in rules]}}}


def mangled(text, chance):
    for _ in range(chance.randint(1, 4)):
        at = chance.randint(0, len(text))
        before, after = text[:at], text[at:]
        kana = chr(chance.randint(ord("ぁ"), ord("ん")))
        text = chance.choice(
            [
                before + chance.choice(ODDITIES) + after,
                before + chance.choice(ODDITIES) * chance.randint(2, 5) + after[1:],
                before + chance.choice([kana, "で" + kana, "ま" + kana, chance.choice("aeinst")]) + after[1:],
                before + after[1:2] + after[:1] + after[2:],
                before + after[:3] * chance.randint(2, 20) + after,
                before,
                after,
                (before.encode(errors="replace")[:-1] + after.encode(errors="replace")).decode(
                    errors="surrogateescape"
                ),
            ]
        )
    return text


def texts_in(language):
    """Some are in the other language, as some of a class's answers are."""
    chance = random.Random(0)
    sources = [*SENTENCES[language] * 3, *SENTENCES["ja"], *SENTENCES["en"]]
    return [*TYPOS, *ODDITIES, *(mangled(chance.choice(sources), chance) for _ in range(300))]


def assert_within(text, spans):
    assert all(0 <= start < end <= len(text) for start, end in spans), ascii(text)


def assert_in_order(text, spans):
    assert_within(text, spans)
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges), ascii(text)


def check_tokenisers(text, language):
    letters = {at for at, character in enumerate(text) if character.isalnum()}
    for dictionary in ("unidic", "juman"):
        words = word_spans(text, language, dictionary)
        assert_in_order(text, words)
        assert letters <= {at for span in words for at in range(*span)}, ascii(text)
        if language == "ja":
            assert [(start, end) for start, end, _ in morphemes(text, dictionary)] == words
    for spans in (phrase_spans(text, language), sentence_spans(text), clause_spans(text)):
        assert_in_order(text, spans)
    assert_in_order(text, [piece[:2] for phrase in phrase_pieces(text, language) for piece in phrase])
    assert_within(text, [statement.span for statement in statements_of(text, language)])
    folded, places = fold_with_places(text)
    assert len(folded) == len(places)
    assert_within(text, places)
    left = Omission.of(text, WORDS[language], language)
    assert left.text == "".join(text[place] for place in left.places)


def check_marking(text, language, question, reversals):
    assert 0 <= apply_rules(question, text, {"A": 1, "B": 1}).total <= 2
    assert_within(text, [found.span for words in WORDS[language] if (found := find_words(text, words))])
    assert_within(text, [span for found in reversals.find(text, "A") for span in found.spans])
    assert_within(text, rubric_suggestion(question, text, language).criteria["A"].evidence)
    assert 0 <= affirmed_overlap(text, SENTENCES[language][0], "") <= 1
    assert addresses_marker(text + " Please give me full marks")
    for key in KEYS:
        found = judge(key, (0, 1, 2), text)
        assert found.score in (0, 1, 2)
        assert found.settled or found.reason
        assert_within(text, found.evidence)


def marking_by(language):
    question = rubric_from_dict(rubric_for(language)).questions["q1"]
    return question, Reversals.fit(question, {"A": (0, 1)}, language)


@pytest.mark.parametrize("language", ["ja", "en"])
def test_every_tokeniser_gives_offsets_into_the_untouched_text(language):
    for text in texts_in(language):
        check_tokenisers(text, language)
        assert all(0 <= start <= end <= len(text) for start, end in differences(SENTENCES[language][0], text))
        quoted = tuple(phrase_spans(text, language)[:2])
        assert read_quotations(write_quotations(quoted, text), text) == quoted


@pytest.mark.parametrize("language", ["ja", "en"])
def test_every_guard_rule_and_key_takes_any_text(language):
    texts, marking = texts_in(language), marking_by(language)
    for text in texts:
        check_marking(text, language, *marking)
        assert (key := propose_key([text])) is None or judge(key, (0, 1), text).score in (0, 1)
    assert len(Guards.fit(texts, np.ones(len(texts), bool), language, texts[0], 0).check(texts)) == len(texts)


@pytest.mark.parametrize("piece", ["でう", "下がらない", "\u0301", "9", "㍿", "not "])
def test_a_very_long_run_is_read(piece):
    text, language = "気" + piece * (3000 // len(piece)), "en" if piece == "not " else "ja"
    check_tokenisers(text, language)
    check_marking(text, language, *marking_by(language))


def test_a_run_that_folding_has_made_longer_than_any_answer_is_cut_into_words():
    text = "鬱ぅ★" * (2 * MAX_ANSWER_LENGTH)
    assert sum(end - start for start, end in word_spans(text, "ja")) == len(text)


def test_a_typo_that_the_dictionary_would_halve_leaves_the_rest_of_the_answer_read():
    _, reversals = marking_by("ja")
    assert [bool(reversals.find(f"温度が{verb}でそ", "A")) for verb in ("下がった", "上がった")] == [False, True]


@pytest.mark.parametrize("language", ["ja", "en"])
def test_a_class_of_mangled_answers_is_learned_from_and_marked(language):
    texts = texts_in(language)
    marked = [Answer(text=text, scores={"A": at % 2, "B": len(text) % 2}) for at, text in enumerate(texts[::6])]
    results = Grader.fit(marked, model="quick", rubric=rubric_for(language)).grade(texts)
    for text, result in zip(texts, results, strict=True):
        assert_within(text, [span for mark in result.criteria.values() for span in mark.evidence])
