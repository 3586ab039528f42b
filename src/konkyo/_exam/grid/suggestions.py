"""What to suggest for each waiting card, from its wording, the rubric, the marks so far and any model.

A key decides its own criterion. Otherwise there are two opinions. One starts from the rubric's wording, and every mark
corrects it among like answers. The other is the model's, corrected likewise by the marks that it has not learned from
yet. So a confirmation shows in the very next screen, however busy the model is, and a card is sure only if the two
opinions bear each other out.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from konkyo._core.records import Mark, Reason, Result, neutral_level
from konkyo._core.rubric import Criterion, QuestionRubric, Rubric
from konkyo._exam.grid import Kind, Proposal
from konkyo._exam.hints import rubric_suggestion
from konkyo._exam.ledger import Criteria
from konkyo._exam.store import Transaction
from konkyo._exam.store.records import Card
from konkyo._exam.views import SuggestedMark
from konkyo._files.rubrics import rubric_from_dict, rubric_to_dict
from konkyo._text.batch import Array
from konkyo._text.claims import usual_scores
from konkyo._text.ignored_words import Omission
from konkyo.decide._keys import Judgement
from konkyo.decide._reversals import Reversals
from konkyo.decide._reversed_claims import Reversal, reversal_reason
from konkyo.decide._unread import judge_in
from konkyo.scorers._ridge import likeness

_WEIGHTS_OF_TRAITS = (0.1, 0.3, 0.03)
_SURE = 0.7
"""Under this chance on any criterion, an answer is doubtful."""
_TRUST_IN_A_HINT = 0.3
_TRUST_IN_THE_MODEL = 0.5
_NOISE = 0.3
_OFTEN = 0.2
_WORDS_IN_A_SENTENCE, _NEARLY_RIGHT = 3, 0.9
_REVERSAL = "guard.reversal"


class Wording:
    """What the words and the rubric alone say of a question's cards. Rows are the cards, by number."""

    def __init__(self, texts: Sequence[str], rubric: QuestionRubric, language: str) -> None:
        self.texts, self.rubric, self.language = texts, rubric, language

    @cached_property
    def likeness(self) -> Array:
        return likeness(self.texts, self.language)

    @cached_property
    def _without_ignored(self) -> dict[tuple[str, ...], Wording]:
        """For each criterion's list of words to ignore, the cards as it reads them."""
        return {
            words: Wording(
                [Omission.of(text, words, self.language).text for text in self.texts], self.rubric, self.language
            )
            for words in {
                criterion.ignore_words for criterion in self.rubric.criteria.values() if criterion.ignore_words
            }
        }

    @cached_property
    def hints(self) -> list[dict[str, SuggestedMark]]:
        found = (rubric_suggestion(self.rubric, text, self.language) for text in self.texts)
        return [hint.criteria if hint else {} for hint in found]

    @cached_property
    def judgements(self) -> dict[str, list[Judgement]]:
        """For each criterion that has a key."""
        return {
            name: [judge_in(self.rubric, name, text) for text in self.texts]
            for name, criterion in self.rubric.criteria.items()
            if criterion.key
        }

    @cached_property
    def _found_reversed(self) -> dict[str, list[Sequence[Reversal]]]:
        levels = {name: criterion.scores for name, criterion in self.rubric.criteria.items()}
        guard = Reversals.fit(self.rubric, levels, self.language)
        return {name: [guard.find(text, name) for text in self.texts] for name in levels}

    @cached_property
    def is_reversed(self) -> dict[str, list[bool]]:
        return {name: list(map(bool, found)) for name, found in self._found_reversed.items()}

    @cached_property
    def reversals(self) -> list[Reason | None]:
        rows = (
            [one for by_criterion in row for one in by_criterion]
            for row in zip(*self._found_reversed.values(), strict=True)
        )
        return [reversal_reason(text, found) if found else None for text, found in zip(self.texts, rows, strict=True)]

    def kernel(self, criterion: str) -> Array:
        """[texts, texts]: how much a mark on one says of another. Besides their likeness, marks tell which scores
        are common, what a reversal costs, and whether longer answers earn more.
        """
        read = self._without_ignored.get(self.rubric.criteria[criterion].ignore_words, self)
        lengths = np.log1p([len(text) for text in read.texts])
        longer = (lengths - lengths.mean()) / (lengths.std() or 1)
        traits = np.array([np.ones_like(lengths), self.is_reversed[criterion], longer])
        return np.asarray(read.likeness + traits.T * _WEIGHTS_OF_TRAITS @ traits)


@lru_cache(maxsize=8)
def _wording(texts: tuple[str, ...], rubric: str, language: str) -> Wording:
    return Wording(texts, rubric_from_dict(json.loads(rubric)).questions["question"], language)


def wording_of(db: Transaction, question: int, cards: Sequence[Card]) -> Wording:
    """The wording of all a question's `cards`, by number. It is worked out once for each rubric."""
    rubric = json.dumps(rubric_to_dict(Rubric({"question": db.rubric_of(question)})))
    return _wording(tuple(card.text for card in cards), rubric, db.question(question).language)


class Suggested(NamedTuple):
    row: int
    kind: Kind
    proposals: dict[str, Proposal]
    confidence: float
    reasons: tuple[Reason, ...]

    @property
    def scores(self) -> tuple[float, ...]:
        return tuple(proposal.score for proposal in self.proposals.values())


class _Opinion(NamedTuple):
    """On one criterion of one card."""

    proposal: Proposal | None
    confidence: float = 1.0
    kind: Kind = "sure"
    reason: Reason | None = None


def _corrected(start: Array, given: Mapping[int, int], kernel: Array) -> Array:
    """Kernel ridge on what `start` missed: p = start + K[:, m] (K[m, m] + noise I)⁻¹ (given - start[m])."""
    if not given:
        return start
    marked = list(given)
    missed = np.eye(start.shape[1])[list(given.values())] - start[marked]
    weights = cho_solve(cho_factor(kernel[np.ix_(marked, marked)] + _NOISE * np.eye(len(marked))), missed)
    chances = np.maximum(start + kernel[:, marked] @ weights, 1e-6)
    return np.asarray(chances / chances.sum(axis=1, keepdims=True))


def _from_the_rubric(name: str, wording: Wording) -> Array:
    """[cards, levels]: the chances by the rubric's wording alone."""
    levels = wording.rubric.criteria[name].scores
    start = np.ones((len(wording.texts), len(levels))) / len(levels)
    for row, hints in enumerate(wording.hints):
        if name in hints:
            start[row] *= 1 - _TRUST_IN_A_HINT
            start[row, levels.index(hints[name].score)] += _TRUST_IN_A_HINT
    return start


def _chances(name: str, wording: Wording, given: Mapping[int, int], read: Mapping[int, Mark]) -> Array:
    """[cards, levels]: the chances by both opinions. `given` has people's levels and `read` the model's marks."""
    levels, start, kernel = wording.rubric.criteria[name].scores, _from_the_rubric(name, wording), wording.kernel(name)
    chances = _corrected(start, given, kernel)
    if read:
        rows, by_model = list(read), np.ones_like(start)
        by_model[rows] = [[mark.probabilities.get(level, 0) for level in levels] for mark in read.values()]
        fresh = {row: level for row, level in given.items() if row in read}
        chances[rows] += _TRUST_IN_THE_MODEL * (_corrected(by_model, fresh, kernel) - chances)[rows]
    return chances


def _expected(criterion: Criterion, given: Mapping[int, int]) -> list[float]:
    """The scores worth suggesting: those that the guide's parts add up to, and any that people often give."""
    often = (level for level, count in Counter(given.values()).items() if count >= _OFTEN * len(given))
    return sorted({*usual_scores(criterion), *(criterion.scores[level] for level in often)})


def _on_expected_scores(chances: Array, levels: Sequence[float], expected: Sequence[float]) -> Array:
    """Share the chance of each other score between the expected ones on either side, by their nearness."""
    shares = [np.interp(levels, expected, np.equal(expected, level).astype(float)) for level in levels]
    return np.asarray(chances @ np.transpose(shares))


def _ceilings(name: str, wording: Wording, given: Mapping[int, int]) -> list[float]:
    """The most to suggest for each card. A reversed one gets full marks only once most of its kind were given them."""
    levels, is_reversed = wording.rubric.criteria[name].scores, wording.is_reversed[name]
    forgiven = [level == len(levels) - 1 for row, level in given.items() if is_reversed[row]]
    expected = _expected(wording.rubric.criteria[name], given)
    most = levels[-1] if 2 * sum(forgiven) > 1 + len(forgiven) else expected[max(0, len(expected) - 2)]
    return [most if reverses else levels[-1] for reverses in is_reversed]


def _for_a_doubt(criterion: Criterion, text: str, judged: Judgement) -> Proposal:
    """What a key suggests, except that a sentence with one small slip loses one step of the scale, and not all."""
    levels, spellings = criterion.scores, criterion.key.spellings() if criterion.key else ()
    sentences = (right for right in spellings if len(right.split()) >= _WORDS_IN_A_SENTENCE)
    is_slip = any(SequenceMatcher(None, right, text.strip()).ratio() >= _NEARLY_RIGHT for right in sentences)
    return (
        Proposal(levels[-2])
        if is_slip and levels[2:] and judged.score < levels[-2]
        else Proposal(judged.score, judged.evidence)
    )


def _opinions(
    name: str, wording: Wording, given: Mapping[int, int], read: Mapping[int, Mark], capped: set[int]
) -> list[_Opinion]:
    """Each card's score on one criterion. A `capped` card is reversed, so likeness must not raise the model's score."""
    if name in wording.judgements:
        return [
            _Opinion(Proposal(judged.score, judged.evidence), 1, "sure", judged.reason)
            if judged.settled
            else _Opinion(_for_a_doubt(wording.rubric.criteria[name], text, judged), 0.5, "doubtful", judged.reason)
            for text, judged in zip(wording.texts, wording.judgements[name], strict=True)
        ]
    levels, chances, opinions = wording.rubric.criteria[name].scores, _chances(name, wording, given, read), []
    expected = _expected(wording.rubric.criteria[name], given)
    chances = _on_expected_scores(chances, levels, expected)
    ceilings = _ceilings(name, wording, given)
    for row, ranked in enumerate(np.argsort(-chances, axis=1, kind="stable").tolist()):
        mark, hint = read.get(row), wording.hints[row].get(name)
        score = min(levels[ranked[0]], ceilings[row], mark.score if mark and row in capped else levels[-1])
        score = max(usual for usual in expected if usual <= score)
        confidence = float(chances[row, levels.index(score)])
        proposal = Proposal(score, tuple(hint.evidence) if hint and hint.score == score else ())
        if mark is None:
            opinions.append(_Opinion(proposal if hint or given else None, confidence, "alike"))
            continue
        if score == mark.score:
            proposal = Proposal(score, mark.evidence or proposal.evidence, mark.unmet)
        # The teacher has said which words to expect, so credit with no words to show for it is a guess.
        is_groundless = wording.rubric.criteria[name].key_phrases and score > 0 and not proposal.evidence
        if confidence >= _SURE and not is_groundless:
            opinions.append(_Opinion(proposal, confidence))
        else:
            rival = next((levels[level] for level in ranked if levels[level] != score), None)
            opinions.append(_Opinion(replace(proposal, rival=rival), confidence, "doubtful"))
    return opinions


def _guards(result: Result | None, reversal: Reason | None) -> list[Reason]:
    """A card's warnings. The wording adds a reversal, since a model looks for those only where it gives credit."""
    found = [reason for reason in result.reasons if reason.code.startswith("guard.")] if result else []
    return found if not reversal or any(reason.code == _REVERSAL for reason in found) else [reversal, *found]


def _combined(row: int, opinions: Mapping[str, _Opinion], guards: Sequence[Reason]) -> Suggested:
    kinds = {opinion.kind for opinion in opinions.values()} | ({"doubtful"} if guards else set())
    kind: Kind = "doubtful" if "doubtful" in kinds else "alike" if "alike" in kinds else "sure"
    return Suggested(
        row=row,
        kind="reversed" if any(reason.code == _REVERSAL for reason in guards) else kind,
        proposals={name: opinion.proposal for name, opinion in opinions.items() if opinion.proposal},
        confidence=float(np.prod([opinion.confidence for opinion in opinions.values()])),
        reasons=(*guards, *(opinion.reason for opinion in opinions.values() if opinion.reason)),
    )


def _as_handwritten(found: Suggested, card: Card) -> Suggested:
    """A suggestion is no surer than the reading that it rests on."""
    if card.is_by_eye:
        return found._replace(kind="by_eye", reasons=())
    is_doubted = card.scan and card.scan.doubts and card.text == card.scan.reading
    return found._replace(kind="doubtful") if is_doubted and found.kind == "sure" else found


def suggest(
    cards: Sequence[Card], stored: Mapping[int, Result], criteria: Criteria, wording: Wording
) -> list[Suggested]:
    """Suggest scores for each card that awaits a person. `stored` holds the model's results, by card."""
    results = {row: stored[card.id] for row, card in enumerate(cards) if card.id in stored}
    marks = [criteria.named(card.marks) for card in cards]
    waiting = [row for row, card in enumerate(cards) if not (card.done or card.automatic)]
    guards = {row: _guards(results.get(row), wording.reversals[row]) for row in waiting}
    capped = {row for row, reasons in guards.items() if any(reason.code == _REVERSAL for reason in reasons)}
    columns = {}
    for name, criterion in criteria.rubric.criteria.items():
        levels, key = criterion.scores, criteria.keys[name]
        given = {
            row: levels.index(by_person[name].score)
            for row, by_person in enumerate(marks)
            if name in by_person and not (cards[row].blank or cards[row].is_by_eye)
        }
        read = {row: result.criteria[key] for row, result in results.items() if key in result.criteria}
        columns[name] = column = _opinions(name, wording, given, read, capped)
        for row in guards:
            if name in marks[row]:
                column[row] = _Opinion(Proposal(marks[row][name].score))
            elif cards[row].is_by_eye:
                column[row] = _Opinion(None)
            elif cards[row].blank:
                column[row] = _Opinion(Proposal(neutral_level(levels)))
    found = (_combined(row, {name: column[row] for name, column in columns.items()}, guards[row]) for row in guards)
    return [_as_handwritten(each, cards[each.row]) for each in found]
