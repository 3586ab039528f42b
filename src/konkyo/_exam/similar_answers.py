"""Find answers that are alike: near ones to mark together, and variants that the grid shows as one.

Each text keeps its card in the store. So its evidence points into what that student typed, and a rule that is
added later is applied to it, and parts it from the others.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from difflib import SequenceMatcher

import numpy as np

from konkyo._core.records import Span
from konkyo._core.rubric import QuestionRubric
from konkyo._exam.ledger import Criteria, criteria_of, scores_of
from konkyo._exam.store import Transaction
from konkyo._exam.store.records import Card
from konkyo._exam.views import SimilarAnswer
from konkyo._text.batch import Array, TextBatch
from konkyo._text.wording import fold
from konkyo.decide._keys import judge, term_in
from konkyo.decide._rules import apply_rules

_MOST_SIMILAR = 6
_HASHES = 48
_SKETCH_SHINGLE = {"ja": 2, "en": 4}
_LEAST_OVERLAP = 0.68
_LONGEST = 600
"""Nobody can check longer answers against each other at a glance."""
_TEXTS_AT_ONCE = 1000
_MIXERS = np.random.default_rng(0).integers(2**63, size=_HASHES, dtype=np.uint64) | np.uint64(1)
_TOKEN = re.compile(r"[A-Za-z0-9]+|\S")
_ABOUT_PUNCTUATION = re.compile(
    r"句点|句読|文末|表記|字数|[\d一二三四五六七八九十]文?字|抜き出|ぬき出|[書か]き[抜ぬ]|マル|「。」"
    r"|punctuat|full stop|period"
)


# Answers alike enough to be checked and marked together.


def _min_hashes(texts: Sequence[str], language: str) -> Array:
    """Hash each text, so that two agree in about the share of their hashes that they share of their n-grams."""
    batch = TextBatch([text[:_LONGEST] for text in texts])
    shingles = batch.hashes(_SKETCH_SHINGLE[language])
    shingles = shingles ^ (shingles >> np.uint64(32))
    # The largest is taken, so that the zeros past each text's end never are.
    largest = [np.maximum.reduceat(shingles * mixer, batch.starts - 1) for mixer in _MIXERS]
    return np.asarray(np.column_stack(largest) >> np.uint64(24)).astype("<u2")


def store_sketches(db: Transaction, question: int, texts: Mapping[int, str], language: str) -> None:
    """Store the hashes of `texts`, which are by card, and whose numbers must be consecutive."""
    ordered = list(texts.values())
    parts = (ordered[start : start + _TEXTS_AT_ONCE] for start in range(0, len(ordered), _TEXTS_AT_ONCE))
    hashes = b"".join(_min_hashes(part, language).tobytes() for part in parts)
    db.sketches.add(question, min(texts), hashes)


def differences(shown: str, other: str) -> list[Span]:
    """Where `other` departs from `shown`. An empty span is a place where it leaves something out."""
    starts = [*(token.start() for token in _TOKEN.finditer(other)), len(other)]
    edits = SequenceMatcher(None, _TOKEN.findall(shown), _TOKEN.findall(other)).get_opcodes()
    changed = ((starts[first], starts[last]) for kind, _, _, first, last in edits if kind != "equal")
    return [(start, start + len(other[start:end].rstrip())) for start, end in changed]


def similar_to(db: Transaction, card: Card) -> list[SimilarAnswer]:
    """The closest of the answers that need a person and have no marks."""
    if card.blank or card.unshared or len(card.text) > _LONGEST:
        return []
    batches = db.sketches.of(card.question)
    hashes = np.frombuffer(b"".join(stored for _, stored in batches), "<u2").reshape(-1, _HASHES)
    numbers = np.concatenate([first + np.arange(len(stored) // hashes[0].nbytes) for first, stored in batches])
    overlap = np.count_nonzero(hashes == hashes[np.searchsorted(numbers, card.id)], axis=1)
    close = np.flatnonzero(overlap >= _LEAST_OVERLAP * _HASHES)
    ranked = numbers[close[np.argsort(-overlap[close], kind="stable")[:200]]]
    others = db.sketches.unmarked([other for other in ranked.tolist() if other != card.id], _LONGEST, _MOST_SIMILAR)
    return [
        SimilarAnswer(other.id, other.version, other.text, other.copies, differences(card.text, other.text))
        for other in others
    ]


# Answers that differ only in outer spaces or a closing 。, which the grid shows and marks as one card.


def _bare(text: str) -> str:
    return text.strip().removesuffix("。").rstrip()


def _may_test_punctuation(rubric: QuestionRubric) -> bool:
    """Whether a person might take a point off for a 。: the rubric speaks of it, or has a criterion of deductions."""
    said = [rubric.prompt, *rubric.criteria, *(criterion.description for criterion in rubric.criteria.values())]
    deducts = any(score < 0 for criterion in rubric.criteria.values() for score in criterion.scores)
    return deducts or any(_ABOUT_PUNCTUATION.search(fold(text)) for text in said)


def _distinction(card: Card, criteria: Criteria) -> Hashable:
    """All that keeps a card apart from one with the same bare text."""
    text, rubric = card.text, criteria.rubric
    judged = [judge(each.key, each.scores, text) for each in rubric.criteria.values() if each.key]
    # A sentence may be expected to end in a 。, whatever the rubric says.
    is_short = len(judged) == len(rubric.criteria) or term_in(text) is not None
    return (
        _bare(text) if is_short and not _may_test_punctuation(rubric) else text.strip(),
        tuple((found.score, found.settled) for found in judged),
        apply_rules(rubric, text, {}).reasons,
        card.automatic and not card.done,
        frozenset(scores_of(criteria.named(card.marks)).items()),
    )


def group_variants(cards: Iterable[Card], criteria: Criteria) -> list[list[Card]]:
    """Sort one question's cards into those that are shown as one. The first of each is the one to show."""
    by_text: dict[str, list[Card]] = {}
    for card in sorted(cards, key=lambda card: (len(card.text), card.id)):
        by_text.setdefault(_bare(card.text), []).append(card)
    groups: dict[Hashable, list[Card]] = {}
    for text, alike in by_text.items():
        for card in alike:
            apart = (card.id,) if card.unshared else len(alike) > 1 and _distinction(card, criteria)
            groups.setdefault((text, apart), []).append(card)
    return list(groups.values())


def hidden_variants(db: Transaction, question: int, shown: Sequence[int]) -> dict[int, list[Card]]:
    """For each of the `shown` cards, the others that it stands for. There are none outside the grid."""
    hidden: dict[int, list[Card]] = {card: [] for card in shown}
    if (asked := db.question(question)).in_groups:
        for group in group_variants(db.cards.of(question), criteria_of(db, asked.name)):
            if named := [card.id for card in group if card.id in hidden]:
                hidden[named[0]] = [card for card in group if card.id not in named]
    return hidden


def moved_spans(spans: Iterable[Span], text: str, variant: str) -> tuple[Span, ...]:
    """The same words in a variant of the text."""
    shift = variant.index(_bare(variant)) - text.index(_bare(text))
    moved = ((max(start + shift, 0), min(end + shift, len(variant))) for start, end in spans)
    return tuple((start, end) for start, end in moved if start < end)
