"""`guard.reversal`: find an answer that has the right words, and says the reverse with them.

It is set against the rubric, and against what the credited answers agree on. Of those only hashed counts are kept.
"""

from __future__ import annotations

import hashlib
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from konkyo._core.records import Answer, Reason, neutral_level
from konkyo._core.rubric import QuestionRubric
from konkyo._core.stored import from_stored, stored_as, to_stored
from konkyo._text.claims import claims_for, model_statements
from konkyo._text.statements import beginnings_of, cue_pattern, sentences, spellings_in, statements_of
from konkyo._text.statements.record import EXISTS, Statement, is_end
from konkyo.decide._reversed_claims import Finding, Kind, Reversal, RightStatements, Source, reversal_reason

Array = NDArray[Any]

_FEWEST_AGREEING = 3
_LEAST_SHARE = 0.02
_LEAST_ODDS = 3.0
_LIMIT_WHERE_MOST_DENY = 0.17
_FULL_MARKS_TO_EXCUSE = 3
_STRONG_DOUBT = 0.5
_USUAL = 0.03
"""The share of credited answers that may be stopped."""


_MOST_MARKED = 1000


def _usual_limit(values: Sequence[float], criteria: int) -> float:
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
    """Add up the weights, discounted by length: a longer answer has room for more harmless negations."""
    return sum(weight for weight, _ in weighed) / math.sqrt(length + 50)


@dataclass(frozen=True)
class _Consensus:
    """What one criterion's credited answers say."""

    counts: Mapping[int, int]
    """How many of them take each side."""
    fewest: int
    """How many must take a side for it to count."""
    limit: float

    def _weighed(self, statements: Sequence[Statement], left_out: set[int]) -> list[tuple[float, Reversal]]:
        """Each clause that takes a rare side, with the log odds against it. The sides in `left_out` count one less."""
        clauses: dict[int, tuple[float, Reversal]] = {}
        for statement in statements:
            for side, other_side, kind in () if statement.supposed else _sides(statement):
                ours, theirs = fingerprint(side), fingerprint(other_side)
                against = self.counts.get(theirs, 0) - (theirs in left_out)
                if against < self.fewest:
                    continue
                odds = against / (self.counts.get(ours, 0) - (ours in left_out) + 1)
                weight = math.log(odds)
                if odds >= _LEAST_ODDS and weight > clauses.get(statement.clause, (0,))[0]:
                    clauses[statement.clause] = weight, Reversal(kind, (statement.span,))
        return sorted(clauses.values(), key=lambda pair: -pair[0])

    @classmethod
    def fit(cls, credited: Sequence[tuple[Sequence[Statement], int]], criteria: int) -> _Consensus:
        """Learn from each credited answer's statements and length. The limit is what they reach, each left out."""
        taken = [_taken(statements) for statements, _ in credited]
        fewest = max(_FEWEST_AGREEING, math.ceil(_LEAST_SHARE * len(credited)))
        unlimited = cls(Counter(side for sides in taken for side in sides), fewest, 0.0)
        totals = [
            _total(unlimited._weighed(statements, sides), length)
            for (statements, length), sides in zip(credited, taken, strict=True)
        ]
        # Where right answers often hold a negation, the next one will have it on a word that none of these had.
        denying = sum(any(s.denied for s in statements) for statements, _ in credited) / max(1, len(credited))
        return cls(
            unlimited.counts, fewest, max(_usual_limit(totals, criteria), _LIMIT_WHERE_MOST_DENY * min(1, 2 * denying))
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
class _Excuses:
    """What seems to go against the rubric, and gets full marks all the same."""

    wordings: Collection[int]
    likeness: float
    """A fainter doubt than this is usual in a right answer."""

    @classmethod
    def fit(cls, full: Sequence[Sequence[Finding]], short: Sequence[Sequence[Finding]], criteria: int) -> _Excuses:
        """Learn from the findings in the answers with full marks, and in the others. A slip or two excuses nothing."""
        allowed, refused = (
            Counter(w for findings in group for w in {f.wording for f in findings}) for group in (full, short)
        )
        wordings = frozenset(fingerprint(w) for w in allowed if allowed[w] >= _FULL_MARKS_TO_EXCUSE * (1 + refused[w]))
        doubts = [max((f.likeness for f in findings if not f.reversal.sure), default=0) for findings in full]
        return cls(wordings, min(_usual_limit(doubts, criteria), _STRONG_DOUBT))

    def cover(self, finding: Finding) -> bool:
        faint = not finding.reversal.sure and finding.likeness < self.likeness
        return faint or fingerprint(finding.wording) in self.wordings


class _Learned(NamedTuple):
    consensus: _Consensus
    excuses: _Excuses


@stored_as("claims model_answers language prompt criteria beginnings")
@dataclass(frozen=True)
class Reversals:
    """What one question's right answers say: by its rubric, and by its marks where there are any.

    >>> guard = Reversals.fit(QuestionRubric(model_answers=("沸点が下がるから。",)), {"A": (0, 1)}, "ja")
    >>> [(found.kind, found.spans, found.against, found.sure) for found in guard.find("沸点は上昇するから。", "A")]
    [('direction', ((0, 9),), '沸点が下がる。', True)]
    """

    claims: Mapping[str, Sequence[str]]
    """For each criterion that has a right answer."""
    model_answers: Sequence[str]
    language: str
    prompt: str
    learned: Mapping[str, _Learned]
    beginnings: Sequence[str]
    """The first letters of the words that would go against the credited answers."""

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return spellings_in([self.prompt, *chain(*self.claims.values()), *self.model_answers], self.language)

    def _read(self, text: str) -> list[Statement]:
        return statements_of(text, self.language, None, self._spellings)

    @cached_property
    def _rubric(self) -> dict[str, RightStatements]:
        claims = list(chain(*self.claims.values()))
        sources = {t: Source(t, self._read(t), t in claims) for t in [self.prompt, *claims, *self.model_answers]}
        right = {name: dict.fromkeys([*texts, *self.model_answers]) for name, texts in self.claims.items()}
        return {
            name: RightStatements(
                [sources[t] for t in texts], [source for t, source in sources.items() if t not in texts]
            )
            for name, texts in right.items()
            if texts
        }

    @cached_property
    def _cues(self) -> re.Pattern[str]:
        right = [s for rubric in self._rubric.values() for source in rubric.sources for s in source.statements]
        senses = {sense for s in right for sense in s.opposites | (s.senses if s.denied or s.than else set())}
        links = any(statement.effect is not None for statement in right)
        return cue_pattern({*self.beginnings, *beginnings_of(senses, self.language)}, self.language, links)

    @classmethod
    def fit(
        cls, rubric: QuestionRubric, levels: Mapping[str, Sequence[float]], language: str, marked: Sequence[Answer] = ()
    ) -> Reversals:
        """Learn the criteria whose scales are in `levels`, but for keys, and deductions, which have no right answer."""
        keyed = {name for name, criterion in rubric.criteria.items() if criterion.key}
        levels = {name: scale for name, scale in levels.items() if name not in keyed}
        credits = [name for name, scale in levels.items() if len(scale) < 2 or max(scale) > 0]
        claims = {name: [claim.text for claim in claims_for(rubric, name)] for name in credits}
        unmarked = cls(claims, list(model_statements(rubric)), language, rubric.prompt, {}, [])
        read = [(answer, unmarked._read(answer.text)) for answer in marked[:_MOST_MARKED]]
        learned, senses = {}, set[str]()
        for name, scale in levels.items():
            scored = [(a.scores[name], len(a.text), statements) for a, statements in read if name in a.scores]
            if not scored or max(scale) <= (nothing := neutral_level(scale)):
                continue
            # An answer with half marks may be half reversed, and so is no guide to what is right.
            good = [(statements, length) for score, length, statements in scored if score > (nothing + max(scale)) / 2]
            consensus = _Consensus.fit(good, len(levels))
            senses.update(*(consensus.contested(statements) for statements, _ in good))
            findings = [(score, unmarked._findings(name, statements)) for score, _, statements in scored]
            full, short = ([f for score, f in findings if (score == max(scale)) == side] for side in (True, False))
            learned[name] = _Learned(consensus, _Excuses.fit(full, short, len(levels)))
        return replace(unmarked, learned=learned, beginnings=sorted(beginnings_of(senses, language)))

    def _findings(self, criterion: str, statements: Sequence[Statement]) -> list[Finding]:
        return self._rubric[criterion].against(statements) if criterion in self._rubric else []

    def _find(self, text: str, criteria: Sequence[str]) -> list[Reversal]:
        if not criteria or not self._cues.search(text.lower()):
            return []
        every = sentences(text)
        cued = [(start, end) for start, end in every if self._cues.search(text[start:end].lower())]
        statements = statements_of(text, self.language, cued, self._spellings)
        found = []
        for name in criteria:
            findings = self._findings(name, statements)
            if findings and len(cued) < len(every):
                findings = self._findings(name, self._read(text))
            learned = self.learned.get(name)
            unexcused = [finding.reversal for finding in findings if not (learned and learned.excuses.cover(finding))]
            found += unexcused or (learned.consensus.against(statements, len(text)) if learned else [])
        return list(dict.fromkeys(found))

    def find(self, text: str, criterion: str) -> Sequence[Reversal]:
        """Where the text goes against this criterion's right answer, whatever score it would get."""
        return self._find(text, [criterion])

    def has_rival(self, criterion: str) -> bool:
        """Whether another criterion asks for the reverse of this one, as "sales fell" does of "sales rose"."""
        others = (claim for name, claims in self.claims.items() if name != criterion for claim in claims)
        return any(found.sure for claim in others for found in self.find(claim, criterion))

    def check(self, texts: Sequence[str], credited: Mapping[str, Array]) -> list[tuple[Reason, ...]]:
        """The reason to stop each text, if any. Only one that is `credited` on a criterion can be stopped for it."""
        columns = {name: column.tolist() for name, column in credited.items()}
        found = (self._find(text, [name for name in columns if columns[name][row]]) for row, text in enumerate(texts))
        return [
            (reversal_reason(text, reversals),) if reversals else ()
            for text, reversals in zip(texts, found, strict=True)
        ]

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        config = to_stored(self)
        config["criteria"], arrays = [], {}
        for index, (name, (consensus, excuses)) in enumerate(self.learned.items()):
            config["criteria"].append([name, consensus.fewest, consensus.limit, excuses.likeness])
            arrays[f"counts.{index}"] = np.array(sorted(consensus.counts.items()), np.int64).reshape(-1, 2)
            arrays[f"wordings.{index}"] = np.array(sorted(excuses.wordings), np.int64)
        return config, arrays

    @classmethod
    def restore(cls, config: Mapping[str, Any], arrays: Mapping[str, Array]) -> Reversals:
        learned = {
            name: _Learned(
                _Consensus(dict(arrays[f"counts.{index}"].tolist()), fewest, limit),
                _Excuses(frozenset(arrays[f"wordings.{index}"].tolist()), likeness),
            )
            for index, (name, fewest, limit, likeness) in enumerate(config["criteria"])
        }
        return from_stored(cls, {**config, "criteria": learned})
