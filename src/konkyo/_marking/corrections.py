"""What becomes of the marks when a rubric is corrected.

An exam keeps the old rubric, so a `Correction` can carry a person's mark over where the new one is certain; any other
that it casts doubt on goes back to a person. A spreadsheet keeps only checksums, so a `RubricChange` knows which
criteria changed and not how: it has their automatic marks decided afresh, and only points out a person's.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from konkyo._core.messages import tr
from konkyo._core.records import Answer, Reason, Result, neutral_level, plain_number
from konkyo._core.rubric import Claim, Criterion, QuestionRubric, Rubric
from konkyo._core.scan import Scan
from konkyo._files.rubrics.writing import rubric_to_dict
from konkyo._text.claims import claims_for, guide_text
from konkyo._text.words import is_blank
from konkyo.decide._keys import Judgement, judge
from konkyo.decide._unread import unread_reason

CORRECTED = "rubric_corrected"
_RULES = ""
"""Stands for the rules among the names of criteria."""
_SETTLED = 0.99
_CLEARLY_READ = 0.9


def _claims(criterion: Criterion, top: float = 1) -> set[Claim]:
    return {replace(claim, points=round(claim.points / (top or 1), 9)) for claim in criterion.claims}


def _finding(judgement: Judgement) -> tuple[bool, str | None]:
    return judgement.settled, judgement.reason.code if judgement.reason else None


@dataclass(frozen=True)
class Correction:
    """One criterion before and after, each with its scale and the claims that it states or implies."""

    old: Criterion
    new: Criterion
    question: QuestionRubric = field(default_factory=QuestionRubric)
    """The new one, whose unread notes keep its key from changing a mark."""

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

    def score_for(self, text: str, score: float, scan: Scan | None = None) -> float | None:
        """The mark that an answer which had `score` has now, or None if a person must decide."""
        if self.new.key:
            return self._by_key(text, score) if scan is None else self._of_an_image(text, score, scan)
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
        is_kept = old and new and type(old) is type(new) and new.keeps_right_answer(old)
        return not is_kept or self.old.description != self.new.description

    def _of_an_image(self, text: str, score: float, scan: Scan) -> float | None:
        """A person marked the handwriting, so its reading can show that the mark stands, but never give another."""
        old, new, carried = self.old.key, self.new.key, self.steps.get(score)
        if old == new and self.old.description == self.new.description:
            return carried
        takes_more = old and new and set(old.spellings()) < set(new.spellings())
        stays_right = takes_more and score == self.old.scores[-1]
        is_clear = text != scan.reading or (not scan.doubts and scan.confidence >= _CLEARLY_READ)
        return carried if (stays_right or is_clear) and self._by_key(text, score) == carried else None

    def _by_key(self, text: str, score: float) -> float | None:
        assert self.new.key is not None
        now, carried = judge(self.new.key, self.new.scores, text), self.steps.get(score)
        if now.settled and carried == now.score:
            return carried
        if now.settled and unread_reason(self.question, text):
            return None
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
    if before == after and (
        (old.model_answers, old.description) == (new.model_answers, new.description) or not claimed
    ):
        return None
    before, after = replace(before, claims=claimed), replace(after, claims=claims_for(new, new_name))
    return None if before == after else Correction(before, after, new)


def _checksum(part: QuestionRubric) -> str:
    """A checksum of the part as a file would hold it, which leaves out defaults, so that later releases agree."""
    data = rubric_to_dict(Rubric({"": part}))["questions"][""]
    return hashlib.blake2b(json.dumps(data, sort_keys=True).encode(), digest_size=4).hexdigest()


def _criterion_checksum(rubric: QuestionRubric, name: str) -> str:
    criterion = replace(rubric.criteria.get(name, Criterion()), aspect=None, description=guide_text(rubric, name))
    model_answers = () if criterion.claims or criterion.key else rubric.model_answers
    return _checksum(QuestionRubric(model_answers=model_answers, criteria={"": criterion}, unread=rubric.unread))


def _checksums(rubric: QuestionRubric, criteria: Iterable[str]) -> dict[str, str]:
    """All that marks rest on: a checksum for each criterion, whatever it is called, and one for the rules."""
    rules = _checksum(QuestionRubric(award=rubric.award, rules=rubric.rules))
    return {_RULES: rules} | {name: _criterion_checksum(rubric, name) for name in sorted(criteria)}


def _key_finds_otherwise(answer: Answer, earlier: Result, name: str, criterion: Criterion) -> bool:
    mark = earlier.criteria[name]
    if criterion.key is None or not mark.by_key:
        return False
    found = judge(criterion.key, criterion.scores or sorted(mark.probabilities), answer.text)
    # A rule may have taken the score away, but the probabilities are as the key gave them.
    settled_on = next((score for score, chance in mark.probabilities.items() if chance > _SETTLED), None)
    return settled_on != (found.score if found.settled else None)


class RubricChange:
    """How one question's rubric differs from the one that its rows were marked under."""

    def __init__(
        self,
        rubric: QuestionRubric,
        answers: Sequence[Answer],
        before: Mapping[str, str],
        levels_of: Callable[[str], Sequence[float]],
    ) -> None:
        """`before` holds the earlier `checksums`. It is empty where there are none to compare.

        `levels_of` gives a criterion's scale, which the rubric may leave to the marks.
        """
        self._rubric, self._levels_of, self.is_known = rubric, levels_of, bool(before)
        self.checksums = _checksums(rubric, {*rubric.criteria, *(name for answer in answers for name in answer.scores)})
        renamed = {checksum for name, checksum in before.items() if name not in self.checksums}
        changed = [
            name
            for name, now in (self.checksums.items() if before else ())
            if (before[name] != now if name in before else name in rubric.criteria and now not in renamed)
        ]
        self.criteria = [name for name in changed if name != _RULES]
        self.has_other_rules = _RULES in changed

    def __bool__(self) -> bool:
        return bool(self.criteria) or self.has_other_rules

    def outdates(self, answer: Answer, earlier: Result) -> bool:
        """Whether an automatic mark or a suggestion must be decided afresh.

        Other rules are simply applied to a mark again, but a condition has already taken its points away. The mark
        itself is compared with the key and the scale too, since a sheet may have no checksums.
        """
        if self.has_other_rules and any(reason.code == "rule.only_if" for reason in earlier.reasons):
            return True
        for name in earlier.criteria.keys() - answer.scores.keys():
            criterion = self._rubric.criteria.get(name, Criterion())
            is_off_scale = bool(criterion.scores) and earlier.criteria[name].score not in criterion.scores
            if name in self.criteria or is_off_scale or _key_finds_otherwise(answer, earlier, name, criterion):
                return True
        return False

    def against_keys(self, answer: Answer, criteria: Iterable[str]) -> dict[str, float]:
        """What each of these criteria's keys gives or suggests, where a person gave something else."""
        found = {}
        for name in criteria:
            criterion = self._rubric.criteria.get(name, Criterion())
            if criterion.key is not None and name in answer.scores:
                found[name] = judge(criterion.key, self._levels_of(name), answer.text).score
        return {name: score for name, score in found.items() if score != answer.scores[name]}

    def contradictions(self, answer: Answer) -> dict[str, float]:
        """What the corrected keys give or suggest, where a person gave something else."""
        return self.against_keys(answer, self.criteria)

    def explained(self, answer: Answer, result: Result) -> Result:
        """The result, with a reason on each row that the correction touched, so that all of them can be found."""
        if not (earlier := answer.earlier):
            return result
        reasons = []
        if self and earlier.total is not None and (result.decision == "review" or result.total != earlier.total):
            was = plain_number(earlier.total)
            reasons.append(Reason(CORRECTED, tr("The total was {was} before the rubric was corrected.", was=was)))
        elif earlier.result and result.decision == "review":
            reasons += [reason for reason in earlier.result.reasons if reason.code == CORRECTED]
        for name, score in self.contradictions(answer).items():
            suggestion = tr(
                "The corrected key suggests {score} for {name}. The person's mark stands.",
                score=plain_number(score),
                name=name,
            )
            reasons.append(Reason("key.contradicts", suggestion))
        if not reasons:
            return result
        return replace(result, reasons=(*(reason for reason in result.reasons if reason.code != CORRECTED), *reasons))
