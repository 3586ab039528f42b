"""What becomes of a person's mark when its criterion's key, claims, description or scale is corrected.

A mark is changed only where the new one is certain. Any other that the correction casts doubt on goes back to a person.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from konkyo._core.records import neutral_level
from konkyo._core.rubric import Criterion, NumberKey, QuestionRubric, TermKey
from konkyo._text.claims import claims_for
from konkyo._text.words import is_blank
from konkyo.decide._keys import Judgement, judge


def _claims(criterion: Criterion, top: float = 1) -> set[tuple[str, float]]:
    return {(claim.text, round(claim.points / (top or 1), 9)) for claim in criterion.claims}


def _finding(judgement: Judgement) -> tuple[bool, str | None]:
    return judgement.settled, judgement.reason.code if judgement.reason else None


@dataclass(frozen=True)
class Correction:
    """One criterion before and after, each with its scale and the claims that it states or implies."""

    old: Criterion
    new: Criterion

    @property
    def steps(self) -> dict[float, float]:
        """Each old score that has a certain place on the new scale, with that place.

        A scale with as many steps is only revalued, and one that loses inner steps keeps the others.
        """
        old, new = self.old.scores, self.new.scores
        if len(old) == len(new):
            return dict(zip(old, new, strict=True))
        is_thinned = set(new) < set(old) and (old[0], old[-1]) == (new[0], new[-1])
        return {score: score for score in new} if is_thinned else {}

    def score_for(self, text: str, score: float) -> float | None:
        """The mark that an answer which had `score` has now, or None if a person must decide."""
        if self.new.key:
            return self._by_key(text, score)
        if is_blank(text) and score == neutral_level(self.old.scores):
            return neutral_level(self.new.scores)
        is_reworded = self.old.key or self.old.description != self.new.description
        return None if is_reworded or self._is_doubted_by_claims(score) else self.steps.get(score)

    def _is_doubted_by_claims(self, score: float) -> bool:
        """Claims add up, so one more cannot lower full marks, and one fewer cannot raise no marks."""
        old, new = self.old, self.new
        before, after = _claims(old, old.scores[-1]), _claims(new, new.scores[-1])
        if before == after or _claims(old) == _claims(new):
            return False
        if score == old.scores[-1]:
            return not set() < before < after
        return not (score == old.scores[0] and set() < after < before)

    @property
    def _has_another_right_answer(self) -> bool:
        """False where the key only takes more spellings, or the same quantity more or less strictly."""
        old, new = self.old.key, self.new.key
        if self.old.description != self.new.description:
            return True
        if isinstance(old, TermKey) and isinstance(new, TermKey):
            return not set(old.accept) <= set(new.accept)
        if isinstance(old, NumberKey) and isinstance(new, NumberKey):
            return (old.number, old.unit) != (new.number, new.unit)
        return old != new

    def _by_key(self, text: str, score: float) -> float | None:
        assert self.new.key is not None
        now, carried = judge(self.new.key, self.new.scores, text), self.steps.get(score)
        if now.settled and carried == now.score:
            return carried
        if self.old.key is None:
            return None if now.settled or self.old.description != self.new.description else carried
        was = judge(self.old.key, self.old.scores, text)
        if now.settled and score == was.score:
            return now.score
        # The person judged this one, and that stands only if the key says of it what it said then.
        is_alike = _finding(was) == _finding(now) and self.steps.get(was.score) == now.score
        return carried if is_alike and not self._has_another_right_answer else None


def correction_of(old: QuestionRubric, old_name: str, new: QuestionRubric, new_name: str) -> Correction | None:
    """Compare one criterion in two rubrics, both of which give its scale. None if no mark rests on what changed."""
    before, after = (
        Criterion(criterion.description, criterion.scores, claims=criterion.claims, key=criterion.key)
        for criterion in (old.criteria[old_name], new.criteria[new_name])
    )
    claimed = claims_for(old, old_name)
    # A first model answer only writes down what the person has been marking by.
    if before == after and (old.model_answers == new.model_answers or not claimed):
        return None
    before, after = replace(before, claims=claimed), replace(after, claims=claims_for(new, new_name))
    return None if before == after else Correction(before, after)
