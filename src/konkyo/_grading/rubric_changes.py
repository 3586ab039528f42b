"""What has been corrected in a rubric since a sheet was marked, and whose marks that touches."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from konkyo._core.records import Answer, Reason, Result, plain_number
from konkyo._core.rubric import Criterion, QuestionRubric, Rubric
from konkyo._files.rubrics import rubric_to_dict
from konkyo._grading.scales import Scale, scales_of
from konkyo.decide._keys import judge

CORRECTED = "rubric_corrected"
_RULES = ""
"""Stands for the rules among the names of criteria."""
_SETTLED = 0.99


def _checksum(part: QuestionRubric) -> str:
    """Of the file format, which leaves out defaults, so that a later release finds the same."""
    data = rubric_to_dict(Rubric({"": part}))["questions"][""]
    return hashlib.blake2b(json.dumps(data, sort_keys=True).encode(), digest_size=4).hexdigest()


def _criterion_checksum(rubric: QuestionRubric, name: str) -> str:
    criterion = replace(rubric.criteria.get(name, Criterion()), aspect=None)
    model_answers = () if criterion.claims or criterion.key else rubric.model_answers
    return _checksum(QuestionRubric(model_answers=model_answers, criteria={"": criterion}))


def checksums(rubric: QuestionRubric, criteria: Iterable[str]) -> dict[str, str]:
    """All that marks rest on: a checksum for each criterion, whatever it is called, and one for the rules."""
    rules = _checksum(QuestionRubric(rules=rubric.rules))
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

    def __init__(self, rubric: QuestionRubric, answers: Sequence[Answer], before: Mapping[str, str]) -> None:
        """`before` holds the earlier `checksums`. It is empty where there are none to compare."""
        self._rubric, self._answers, self.is_known = rubric, answers, bool(before)
        self.checksums = checksums(rubric, {*rubric.criteria, *(name for answer in answers for name in answer.scores)})
        renamed = {checksum for name, checksum in before.items() if name not in self.checksums}
        changed = [
            name
            for name, now in (self.checksums.items() if before else ())
            if (before[name] != now if name in before else name in rubric.criteria and now not in renamed)
        ]
        self.criteria = [name for name in changed if name != _RULES]
        self.has_other_rules = _RULES in changed

    @cached_property
    def _scales(self) -> dict[str, Scale]:
        return scales_of(self._answers, self._rubric)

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
                found[name] = judge(criterion.key, self._scales[name].levels, answer.text).score
        return {name: score for name, score in found.items() if score != answer.scores[name]}

    def contradictions(self, answer: Answer) -> dict[str, float]:
        """The same, for the keys that have been corrected."""
        return self.against_keys(answer, self.criteria)

    def explained(self, answer: Answer, result: Result) -> Result:
        """The result, with a reason on each row that the correction touched, so that all of them can be found."""
        if not (earlier := answer.earlier):
            return result
        reasons = []
        if self and earlier.total is not None and (result.decision == "review" or result.total != earlier.total):
            was = plain_number(earlier.total)
            english, japanese = f"The total was {was} before the rubric", f"採点基準を直す前の合計は {was} 点でした。"
            reasons.append(Reason(CORRECTED, f"{english} was corrected.", japanese))
        elif earlier.result and result.decision == "review":
            reasons += [reason for reason in earlier.result.reasons if reason.code == CORRECTED]
        for name, score in self.contradictions(answer).items():
            english = f"The corrected key suggests {plain_number(score)} for {name}. The person's mark stands."
            japanese = f"直した正答キーでは {name} は {plain_number(score)} 点です。人が付けた点は変えていません。"
            reasons.append(Reason("key.contradicts", english, japanese))
        if not reasons:
            return result
        return replace(result, reasons=(*(own for own in result.reasons if own.code != CORRECTED), *reasons))
