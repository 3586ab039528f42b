"""What to suggest for each waiting card, at this moment.

A key decides its own criterion. Otherwise the model's chances are the start, and the marks that it has not learned
from yet correct them among like answers. A card that it has not read starts from the rubric's wording instead, and is
corrected by every mark. So a confirmation shows in the very next screen, however busy the model is.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from konkyo._app.exams.criteria import Criteria
from konkyo._app.exams.grid.views import Kind, Proposal
from konkyo._app.exams.grid.wording import Wording
from konkyo._app.exams.results import person_marks
from konkyo._core.records import Mark, Reason, Result, neutral_level
from konkyo._text.batch import Array

SURE = 0.7
"""Under this chance on any criterion, an answer is doubtful."""
_TRUST_IN_A_HINT = 0.3
_SHARED_BY_ALL = 0.1
"""Added to every likeness, so that marks also say which scores are common."""
_NOISE = 0.3
_REVERSAL = "guard.reversal"


class Suggested(NamedTuple):
    row: int
    kind: Kind
    proposals: dict[str, Proposal]
    confidence: float
    reasons: tuple[Reason, ...]

    @property
    def scores(self) -> tuple[float, ...]:
        return tuple(own.score for own in self.proposals.values())


class _Opinion(NamedTuple):
    """On one criterion of one card."""

    proposal: Proposal | None
    confidence: float = 1.0
    kind: Kind = "sure"
    reason: Reason | None = None


def _corrected(start: Array, given: Mapping[int, int], likeness: Array) -> Array:
    """Kernel ridge on what `start` missed: p = start + K[:, m] (K[m, m] + noise I)⁻¹ (given - start[m])."""
    if not given:
        return start
    marked = list(given)
    missed = np.eye(start.shape[1])[list(given.values())] - start[marked]
    kernel = likeness[:, marked] + _SHARED_BY_ALL
    weights = cho_solve(cho_factor(kernel[marked] + _NOISE * np.eye(len(marked))), missed)
    chances = np.maximum(start + kernel @ weights, 1e-6)
    return np.asarray(chances / chances.sum(axis=1, keepdims=True))


def _chances(name: str, wording: Wording, given: Mapping[int, int], read: Mapping[int, Mark]) -> Array:
    """[cards, levels]."""
    levels = wording.rubric.criteria[name].scores
    start = np.full((len(wording.texts), len(levels)), (1 - _TRUST_IN_A_HINT) / len(levels))
    for row, hints in enumerate(wording.hints):
        start[row, levels.index(hints[name].score) if name in hints else slice(None)] += _TRUST_IN_A_HINT
    chances = _corrected(start / start.sum(axis=1, keepdims=True), given, wording.likeness)
    if read:
        rows = list(read)
        start[rows] = [[mark.probabilities.get(level, 0) for level in levels] for mark in read.values()]
        fresh = {row: level for row, level in given.items() if row in read}
        chances[rows] = _corrected(start, fresh, wording.likeness)[rows]
    return chances


def _opinions(
    name: str, wording: Wording, given: Mapping[int, int], read: Mapping[int, Mark], capped: set[int]
) -> list[_Opinion]:
    """A card that is `capped` is reversed: its likeness to credited answers must not raise the model's score."""
    if name in wording.judgements:
        return [
            _Opinion(Proposal(own.score, own.evidence), 1, "sure", own.reason)
            if own.settled
            else _Opinion(Proposal(own.score, own.evidence), 0.5, "doubtful", own.reason)
            for own in wording.judgements[name]
        ]
    levels, chances, opinions = wording.rubric.criteria[name].scores, _chances(name, wording, given, read), []
    for row, ranked in enumerate(np.argsort(-chances, axis=1, kind="stable").tolist()):
        mark, hint = read.get(row), wording.hints[row].get(name)
        if mark is None:
            score = levels[ranked[0]]
            proposal = Proposal(score, tuple(hint.evidence) if hint and hint.score == score else ())
            opinions.append(_Opinion(proposal if hint or given else None, chances[row, ranked[0]], "alike"))
            continue
        score = min(levels[ranked[0]], mark.score) if row in capped else levels[ranked[0]]
        confidence = float(chances[row, levels.index(score)])
        rival = next((levels[level] for level in ranked if levels[level] != score), None) if confidence < SURE else None
        grounds = (mark.evidence, mark.unmet) if score == mark.score else ((), ())
        opinions.append(_Opinion(Proposal(score, *grounds, rival), confidence, "sure" if rival is None else "doubtful"))
    return opinions


def _together(row: int, opinions: Mapping[str, _Opinion], guards: Sequence[Reason]) -> Suggested:
    kinds = {own.kind for own in opinions.values()} | ({"doubtful"} if guards else set())
    kind: Kind = "doubtful" if "doubtful" in kinds else "alike" if "alike" in kinds else "sure"
    return Suggested(
        row=row,
        kind="reversed" if any(reason.code == _REVERSAL for reason in guards) else kind,
        proposals={name: own.proposal for name, own in opinions.items() if own.proposal},
        confidence=float(np.prod([own.confidence for own in opinions.values()])),
        reasons=(*guards, *(own.reason for own in opinions.values() if own.reason)),
    )


def suggest(cards: Sequence[Any], stored: Mapping[int, str], criteria: Criteria, wording: Wording) -> list[Suggested]:
    """For each card that is not done. `stored` holds the model's results, by card."""
    results = {
        row: Result.from_record(json.loads(stored[card["id"]]))
        for row, card in enumerate(cards)
        if card["id"] in stored
    }
    marks = [person_marks(card, criteria) for card in cards]
    guards = {
        row: [r for r in results[row].reasons if r.code.startswith("guard.")]
        if row in results
        else wording.reversals[row]
        for row, card in enumerate(cards)
        if not card["done"]
    }
    capped = {row for row, own in guards.items() if any(reason.code == _REVERSAL for reason in own)}
    columns = {}
    for name, criterion in criteria.rubric.criteria.items():
        levels, key = criterion.scores, criteria.keys[name]
        given = {
            row: levels.index(own[name]["score"])
            for row, own in enumerate(marks)
            if name in own and not cards[row]["blank"]
        }
        read = {row: result.criteria[key] for row, result in results.items() if key in result.criteria}
        columns[name] = column = _opinions(name, wording, given, read, capped)
        for row in guards:
            if name in marks[row]:
                column[row] = _Opinion(Proposal(marks[row][name]["score"]))
            elif cards[row]["blank"]:
                column[row] = _Opinion(Proposal(neutral_level(levels)))
    return [_together(row, {name: own[row] for name, own in columns.items()}, guards[row]) for row in guards]
