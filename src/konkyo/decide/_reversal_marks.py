"""An answer's statements against what the credited answers agree on. Only counts are kept, under hashes."""

from __future__ import annotations

import hashlib
import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from konkyo._text.statements.antonyms import is_end
from konkyo._text.statements.record import EXISTS, Statement
from konkyo.decide._reversal_record import Kind, Reversal
from konkyo.decide._reversal_rubric import Finding

_FEWEST_AGREEING = 3
_LEAST_SHARE = 0.02
_LEAST_ODDS = 3.0
_LIMIT_WHERE_MOST_DENY = 0.17
_FULL_MARKS_TO_EXCUSE = 3
_STRONG_DOUBT = 0.5
_USUAL = 0.03
"""The share of credited answers that may be stopped."""


def usual_limit(values: Sequence[float], criteria: int) -> float:
    """The value that few further credited answers will exceed, from the value that each marked one has."""
    ranked = [*sorted(values, reverse=True), 0.0, 0.0]
    rank = math.floor(_USUAL / criteria * (len(values) + 1)) - 1
    if rank > 0:
        return ranked[rank]
    # Few answers have yet to show how far a right one goes; but one odd answer must not switch the guard off.
    return min(1.25 * ranked[0], 2 * ranked[1])


@lru_cache(maxsize=1 << 16)
def fingerprint(wording: str) -> int:
    return int.from_bytes(hashlib.blake2b(wording.encode(errors="replace"), digest_size=7).digest())


def _sides(statement: Statement) -> Iterator[tuple[str, str, Kind]]:
    """Each side that the statement takes, with the other side, and what taking the wrong one is called."""
    kind: Kind = "denial" if statement.denied else "affirmation"
    denied = statement.denied
    for topic in [f"{thing} {EXISTS}" for thing in statement.about] if statement.word == EXISTS else [statement.word]:
        yield f"{topic} {denied}", f"{topic} {not denied}", kind
    if statement.modal:
        yield f"{statement.modal} {denied}", f"{statement.modal} {not denied}", kind
    for end in filter(is_end, statement.senses) if statement.opposites and statement.about else ():
        rises = (end[0] == "+") != denied
        for thing in statement.about:
            yield f"{thing} {end[1:]} {rises}", f"{thing} {end[1:]} {not rises}", kind if denied else "direction"


def _taken(statements: Sequence[Statement]) -> set[int]:
    return {fingerprint(side) for statement in statements for side, _, _ in _sides(statement)}


def _total(weighed: Sequence[tuple[float, Reversal]], length: int) -> float:
    """A longer answer has room for more harmless negations."""
    return sum(weight for weight, _ in weighed) / math.sqrt(length + 50)


@dataclass(frozen=True)
class Consensus:
    """What one criterion's credited answers say."""

    counts: Mapping[int, int]
    """How many of them take each side."""
    fewest: int
    """How many must take a side for it to count."""
    limit: float

    def _weighed(self, statements: Sequence[Statement], own: set[int]) -> list[tuple[float, Reversal]]:
        """Each clause that takes a rare side, with the log odds against it. `own` is left out of the counts."""
        clauses: dict[int, tuple[float, Reversal]] = {}
        for statement in statements:
            for side, other_side, kind in () if statement.supposed else _sides(statement):
                ours, theirs = fingerprint(side), fingerprint(other_side)
                against = self.counts.get(theirs, 0) - (theirs in own)
                if against < self.fewest:
                    continue
                odds = against / (self.counts.get(ours, 0) - (ours in own) + 1)
                weight = math.log(odds)
                if odds >= _LEAST_ODDS and weight > clauses.get(statement.clause, (0,))[0]:
                    clauses[statement.clause] = weight, Reversal(kind, (statement.span,))
        return sorted(clauses.values(), key=lambda pair: -pair[0])

    @classmethod
    def fit(cls, credited: Sequence[tuple[Sequence[Statement], int]], criteria: int) -> Consensus:
        """From each credited answer's statements and length. The limit is what they reach, each left out in turn."""
        taken = [_taken(statements) for statements, _ in credited]
        fewest = max(_FEWEST_AGREEING, math.ceil(_LEAST_SHARE * len(credited)))
        unlimited = cls(Counter(side for own in taken for side in own), fewest, 0.0)
        totals = [
            _total(unlimited._weighed(statements, own), length)
            for (statements, length), own in zip(credited, taken, strict=True)
        ]
        # Where right answers often hold a negation, the next one will have it on a word that none of these had.
        denying = sum(any(s.denied for s in statements) for statements, _ in credited) / max(1, len(credited))
        return cls(
            unlimited.counts, fewest, max(usual_limit(totals, criteria), _LIMIT_WHERE_MOST_DENY * min(1, 2 * denying))
        )

    def contested(self, statements: Sequence[Statement]) -> set[str]:
        """The senses in which another answer could go against these statements, with no negation of its own."""
        senses: set[str] = set()
        for statement in statements:
            for side, other_side, kind in _sides(statement):
                agreeing = self.counts.get(fingerprint(side), 0)
                if agreeing >= max(self.fewest, _LEAST_ODDS * (self.counts.get(fingerprint(other_side), 0) + 1)):
                    if kind == "denial":
                        senses |= statement.senses
                    elif kind == "direction":
                        senses |= set(filter(is_end, statement.opposites))
        return senses

    def against(self, statements: Sequence[Statement], length: int) -> list[Reversal]:
        weighed = self._weighed(statements, set())
        return [reversal for _, reversal in weighed] if _total(weighed, length) > self.limit else []


@dataclass(frozen=True)
class Excuses:
    """What seems to go against the rubric, and gets full marks all the same."""

    wordings: Collection[int]
    likeness: float
    """A fainter doubt than this is usual in a right answer."""

    @classmethod
    def fit(cls, full: Sequence[Sequence[Finding]], short: Sequence[Sequence[Finding]], criteria: int) -> Excuses:
        """From the findings in each answer with full marks, and in each other one. A slip or two excuses nothing."""
        allowed, refused = (Counter(w for own in group for w in {f.wording for f in own}) for group in (full, short))
        wordings = frozenset(fingerprint(w) for w in allowed if allowed[w] >= _FULL_MARKS_TO_EXCUSE * (1 + refused[w]))
        doubts = [max((f.likeness for f in own if not f.reversal.sure), default=0) for own in full]
        return cls(wordings, min(usual_limit(doubts, criteria), _STRONG_DOUBT))

    def cover(self, finding: Finding) -> bool:
        faint = not finding.reversal.sure and finding.likeness < self.likeness
        return faint or fingerprint(finding.wording) in self.wordings
