import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from konkyo._text.batch import HashIndex, TextBatch
from konkyo._text.words import is_blank, join_spans, language_of, word_spans
from konkyo.scorers._ridge import Vocabulary

awkward = st.text(st.sampled_from(list("気圧が低い𠮟😀ｶﾞ…① \u3000\n\t\0aZİ'9。\ud800\u200b")), max_size=30)
seeded = settings(derandomize=True, max_examples=80, deadline=None)


def words(text, language, dictionary="unidic"):
    return [text[start:end] for start, end in word_spans(text, language, dictionary)]


def test_mecab_words_survive_spaces_and_nul():
    assert words("𠮟る 気圧が\0低い。\n", "ja") == ["𠮟", "る", "気圧", "が", "低い", "。"]


def test_english_words_keep_apostrophes():
    assert words("It doesn't boil, at 100.", "en") == ["It", "doesn't", "boil", ",", "at", "100", "."]


@seeded
@given(awkward, st.sampled_from([("ja", "unidic"), ("ja", "juman"), ("en", "unidic")]))
def test_words_are_ordered_and_lose_no_letter(text, how):
    spans = word_spans(text, *how)
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)
    covered = {i for start, end in spans for i in range(start, end)}
    assert {i for i, char in enumerate(text) if char.isalnum()} <= covered <= set(range(len(text)))


@pytest.mark.parametrize(
    ("texts", "language"),
    [
        (["気圧が低いから。"], "ja"),
        (["TCP は ACK を返す"], "ja"),
        (["The kanji 山 means a mountain."], "en"),
        ([], "en"),
    ],
)
def test_language(texts, language):
    assert language_of(texts) == language


def test_blank_means_nothing_visible():
    assert [is_blank(text) for text in ("", " \u3000\n", "\u200b\0", "0", "-")] == [True, True, True, False, False]


def test_spans_join_across_white_space_only():
    assert join_spans("ab cd,ef", [(6, 8), (0, 2), (3, 5)]) == ((0, 5), (6, 8))


def test_ngram_hashes_never_change():
    """Saved models hold them."""
    assert TextBatch(["気圧が"]).hashes(3)[1] == 7444937208889853929


def test_case_and_width_are_folded():
    assert np.array_equal(TextBatch(["ＡＢ１"]).hashes(2), TextBatch(["ab1"]).hashes(2))


@seeded
@given(st.lists(st.text("ab気圧 ", max_size=12), min_size=1, max_size=4))
def test_ngram_presence_matches_sets_of_substrings(texts):
    batch = TextBatch(texts)
    presence = Vocabulary.of(batch, "ja").match(batch).presence
    grams = [{f" {t} "[i : i + n] for n in range(1, 5) for i in range(len(t) + 3 - n)} for t in texts]
    assert (presence @ presence.T).toarray().tolist() == [[len(a & b) for b in grams] for a in grams]


@seeded
@given(st.lists(awkward, min_size=1, max_size=4))
def test_spread_is_the_coverage_matrix(texts):
    batch = TextBatch(texts)
    matches = Vocabulary.of(batch, "en").match(batch)
    weights = np.random.default_rng(0).normal(size=matches.known)
    assert matches.spread(weights) == pytest.approx(matches.coverage() @ weights, abs=1e-4)


def test_hash_index_finds_keys_that_share_a_slot():
    keys = np.array([5, 6, 9, 2**63, 2**63 + 1], np.uint64)
    asked = np.array([9, 5, 7, 0, 1, 2**63, 2**62, 6], np.uint64)
    assert HashIndex(keys).find(asked).tolist() == [2, 0, 5, 5, 5, 3, 5, 1]
