"""Answers alike enough to be checked and marked together."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any

import numpy as np

from konkyo._app.exams.exam import Transaction, to_json
from konkyo._app.exams.views import SimilarAnswer
from konkyo._core.records import Span
from konkyo._text.batch import Array, TextBatch

MOST_SIMILAR = 6
_HASHES = 48
_SHINGLE = {"ja": 2, "en": 4}
_LEAST_OVERLAP = 0.68
_LONGEST = 600
"""Nobody can check longer answers against each other at a glance."""
_TEXTS_AT_ONCE = 1000
_MIXERS = np.random.default_rng(0).integers(2**63, size=_HASHES, dtype=np.uint64) | np.uint64(1)
_TOKEN = re.compile(r"[A-Za-z0-9]+|\S")


def _min_hashes(texts: Sequence[str], language: str) -> Array:
    """Two texts agree in about the share of these that they share of their n-grams."""
    batch = TextBatch([text[:_LONGEST] for text in texts])
    shingles = batch.hashes(_SHINGLE[language])
    shingles = shingles ^ (shingles >> np.uint64(32))
    # The largest is taken, so that the zeros past each text's end never are.
    largest = [np.maximum.reduceat(shingles * mixer, batch.starts - 1) for mixer in _MIXERS]
    return np.asarray(np.column_stack(largest) >> np.uint64(24)).astype("<u2")


def store_sketches(db: Transaction, question: int, texts: Mapping[int, str], language: str) -> None:
    """`texts` are by card, whose numbers must be consecutive."""
    ordered = list(texts.values())
    parts = (ordered[start : start + _TEXTS_AT_ONCE] for start in range(0, len(ordered), _TEXTS_AT_ONCE))
    hashes = b"".join(_min_hashes(part, language).tobytes() for part in parts)
    db.insert("sketches", question=question, first_card=min(texts), hashes=hashes)


def differences(shown: str, other: str) -> list[Span]:
    """Where `other` departs from `shown`. An empty span is a place where it leaves something out."""
    starts = [*(token.start() for token in _TOKEN.finditer(other)), len(other)]
    edits = SequenceMatcher(None, _TOKEN.findall(shown), _TOKEN.findall(other)).get_opcodes()
    changed = ((starts[first], starts[last]) for kind, _, _, first, last in edits if kind != "equal")
    return [(start, start + len(other[start:end].rstrip())) for start, end in changed]


def similar_to(db: Transaction, card: Any) -> list[SimilarAnswer]:
    """The closest of the answers that need a person and have no marks."""
    if card["blank"] or len(card["text"]) > _LONGEST:
        return []
    first, stored = db.one("SELECT first_card, hashes FROM sketches WHERE question = ?", card["question"])
    hashes = np.frombuffer(stored, "<u2").reshape(-1, _HASHES)
    overlap = np.count_nonzero(hashes == hashes[card["id"] - first], axis=1)
    close = np.flatnonzero(overlap >= _LEAST_OVERLAP * _HASHES)
    ranked = close[np.argsort(-overlap[close], kind="stable")[:200]] + first
    rows = db.all(
        "SELECT cards.id, cards.version, text, copies FROM json_each(?) AS ranked"
        " CROSS JOIN cards ON cards.id = ranked.value CROSS JOIN contents ON contents.card = cards.id"
        " CROSS JOIN entries ON entries.id = entry"
        " WHERE cards.id != ? AND marks = '{}' AND NOT (automatic OR blank) AND length(text) <= ? LIMIT ?",
        to_json(ranked.tolist()),
        card["id"],
        _LONGEST,
        MOST_SIMILAR,
    )
    return [SimilarAnswer(**row, differences=differences(card["text"], row["text"])) for row in rows]
