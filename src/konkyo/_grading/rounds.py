"""Marking a sheet that has been marked before: what stays, what a model must still decide, and what it learns from."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from konkyo._core.earlier import HANDED_BACK, HELD_BACK, MARKERS_DISAGREE, Options
from konkyo._core.errors import InputError, listed
from konkyo._core.messages import tr
from konkyo._core.records import Answer, Mark, Reason, Result, by_question
from konkyo._core.rubric import QuestionRubric
from konkyo._grading.question import QuestionModel
from konkyo._grading.rubric_changes import CORRECTED, RubricChange
from konkyo._grading.scales import check_answer
from konkyo._marking.audit import rests_on_a_model
from konkyo._marking.results import Verdict, build_result
from konkyo._marking.sample import is_marked, with_draw_as_sample
from konkyo._marking.second_markers import DISPUTED_TEXT, as_first_marked, is_disputed, with_second_marker
from konkyo._text.words import is_blank
from konkyo.scorers._key import keyed_criteria

Grade = Callable[[Sequence[Answer]], Sequence[Result]]

SAME_TEXT = Reason("same_text", tr("A person gave this mark to the very same answer."))


@dataclass(frozen=True)
class Policy:
    replace_automatic: bool = False
    max_gap: float | None = None


def _earlier_result(answer: Answer) -> Result | None:
    result = answer.earlier.result if answer.earlier else None
    return None if answer.earlier and answer.earlier.waits_for(MARKERS_DISAGREE) else result


def stays(answer: Answer, policy: Policy) -> bool:
    """An automatic mark, unless it is to be replaced; and a person's refusal of one, always."""
    earlier = answer.earlier
    return earlier is not None and (
        earlier.waits_for(HANDED_BACK) or (earlier.is_automatic and not policy.replace_automatic)
    )


def _kept(answer: Answer, earlier: Result, rubric: QuestionRubric) -> Result:
    """The rules act again, since a person may have added a score. A condition cannot: its points are already gone."""
    if answer.scores.keys() >= earlier.criteria.keys() and answer.scores:
        return build_result(answer, rubric)
    if any(reason.code == "earlier" for reason in earlier.reasons) and not answer.scores:
        return earlier
    reasons = tuple(
        reason
        for reason in earlier.reasons
        if not reason.code.startswith("rule.") or (reason.code == "rule.only_if" and not answer.scores)
    )
    verdict = Verdict(earlier.criteria, earlier.confidence, reasons, earlier.decision == "auto")
    return build_result(answer, rubric, verdict, earlier.model)


def scores_in(result: Result) -> dict[str, float]:
    return {criterion: mark.score for criterion, mark in result.criteria.items()}


def is_overwritten(answer: Answer, result: Result) -> bool:
    """Whether a person, other than in an audit, has replaced an automatic mark by another."""
    earlier = answer.earlier
    if earlier is None or earlier.automatic is None or earlier.check:
        return False
    return result.decision == "marked" and scores_in(result) != earlier.automatic.scores


def check_rules_are_known(answer: Answer, rubric: QuestionRubric) -> None:
    if answer.earlier and answer.earlier.had_rules and not rubric.rules:
        raise InputError(
            f"{answer.where}: a rubric's rule changed this total in the earlier run, and this run has no such rule. "
            "Give the same --rubric. To drop the rules, start again from the sheet that you first marked."
        )


def _check_criteria_are_known(answer: Answer, criteria: set[str]) -> None:
    """A kept mark that lacks a criterion would be a total out of less than the others."""
    if not (answer.earlier and answer.earlier.is_automatic and answer.earlier.result):
        return
    if lacking := sorted(criteria - answer.earlier.result.criteria.keys() - answer.scores.keys()):
        raise InputError(
            f"{answer.where}: the earlier automatic mark has no score for {listed(lacking)}. To rename a criterion, "
            "rename it in the rubric and in every header, Konkyo's too. To add one, add --learn-again."
        )


def _is_held_back(result: Result) -> bool:
    return any(reason.code == HELD_BACK for reason in result.reasons)


def _check_marks_are_on_the_scale(answers: Sequence[Answer], rubric: QuestionRubric) -> None:
    """After a scale is corrected, many marks may be off it, and the refusal counts them all."""
    faults = []
    for answer in answers:
        try:
            check_answer(replace(answer, evidence={}, text=""), rubric)
        except InputError as fault:
            faults.append(fault)
    if faults[1:]:
        raise InputError(f"{faults[0].message} In all, {len(faults):,} marks by people are off it.")


def regraded(
    answers: Sequence[Answer], grade: Grade, rubric_of: Callable[[Answer], QuestionRubric], policy: Policy
) -> list[Result]:
    """What a saved model makes of answers, some of which may have a mark from an earlier run."""
    if not any(answer.earlier or answer.second_scores for answer in answers):  # The usual case in a very long sheet.
        return list(grade(answers))
    waiting = [answer for answer in answers if not stays(answer, policy)]
    fresh = iter(grade(waiting) if waiting else ())
    results = (
        _kept(answer, earlier, rubric_of(answer))
        if stays(answer, policy) and (earlier := _earlier_result(answer))
        else next(fresh)
        for answer in answers
    )
    return [with_second_marker(answer, result, policy.max_gap) for answer, result in zip(answers, results, strict=True)]


class Round:
    """One run of `mark`. Once a question has automatic marks, later marks neither move them nor its threshold."""

    def __init__(
        self,
        answers: Sequence[Answer],
        rubrics: Mapping[str, QuestionRubric],
        policy: Policy,
        *,
        lacks_rubric: bool = False,
    ) -> None:
        """With `lacks_rubric`, the earlier run's rubric was left off, which is no correction of it."""
        self._answers, self._rubrics, self._policy = answers, rubrics, policy
        self._criteria: dict[str, set[str]] = {}
        self._settled: set[str] = set()
        self._by_model: set[str] = set()
        self._lacks_rubric = lacks_rubric
        self.changes: dict[str, RubricChange] = {}
        for name, own in by_question(answers).items():
            self._criteria[name] = criteria = set(rubrics[name].criteria)
            before = next((a.earlier.options.rubric for a in own if a.earlier and a.earlier.options), {})
            self.changes[name] = change = RubricChange(rubrics[name], own, {} if lacks_rubric else before)
            if change:
                _check_marks_are_on_the_scale(own, rubrics[name])
            for answer in own:
                check_answer(answer, rubrics[name])
                if not (policy.replace_automatic or change.is_known):
                    check_rules_are_known(answer, rubrics[name])
                earlier = _earlier_result(answer)
                criteria.update(answer.scores, earlier.criteria if earlier else ())
                is_kept = earlier is not None and earlier.decision == "auto" and not policy.replace_automatic
                if is_kept and not is_blank(answer.text) and earlier and SAME_TEXT not in earlier.reasons:
                    self._settled.add(name)
                if is_kept and earlier and rests_on_a_model(earlier):
                    self._by_model.add(name)
            for answer in own if not policy.replace_automatic else ():
                _check_criteria_are_known(answer, criteria)
        self._take_draws()
        self._compare_equal_texts()
        self._marked_texts = {(answer.question, answer.text) for answer in answers if self._is_marked(answer)}

    def _take_draws(self) -> None:
        """A draw that is marked in full becomes the sample, unless automatic marks already rest on another."""
        taken = {
            name: iter(rows if name in self.frozen else with_draw_as_sample(rows, self._by_hand(name)))
            for name, rows in by_question(self._answers).items()
        }
        self._answers = [next(taken[answer.question]) for answer in self._answers]

    def _by_hand(self, question: str) -> set[str]:
        return self._criteria[question] - keyed_criteria(self._rubrics[question]).keys()

    @property
    def answers(self) -> Sequence[Answer]:
        return self._answers

    @cached_property
    def frozen(self) -> set[str]:
        """The questions whose model is rebuilt as it was, because automatic marks rest on it."""
        return self._by_model & {answer.question for answer in self._answers if answer.scores and not answer.picked}

    def _is_marked(self, answer: Answer) -> bool:
        return bool(answer.scores) and answer.scores.keys() >= self._criteria[answer.question]

    def _compare_equal_texts(self) -> None:
        """Find the texts on which people differ, and for each of the others an answer that has every score."""
        marked: dict[tuple[str, str], list[Answer]] = {}
        for answer in self._answers:
            if answer.scores and not is_blank(answer.text):
                marked.setdefault((answer.question, answer.text), []).append(answer)
        self._disputed = {key for key, rows in marked.items() if is_disputed(rows)}
        self._agreed = {
            key: whole
            for key, rows in marked.items()
            if key not in self._disputed and (whole := next(filter(self._is_marked, rows), None))
        }

    def _unless_disputed(self, answer: Answer, result: Result) -> Result:
        """A model that learned one side of a dispute must not settle it."""
        if result.decision != "auto" or (answer.question, answer.text) not in self._disputed:
            return result
        return replace(result, decision="review", reasons=(DISPUTED_TEXT, *result.reasons))

    def _is_outdated(self, answer: Answer, earlier: Result) -> bool:
        """Whether what it rested on is gone: a part of the rubric, or the person's mark that it copied."""
        if earlier.decision == "review" and stays(answer, self._policy):
            return False
        if SAME_TEXT in earlier.reasons and (answer.question, answer.text) not in self._marked_texts:
            return True
        return self.changes[answer.question].outdates(answer, earlier)

    def _twin(self, answer: Answer) -> Answer | None:
        """The answer whose mark this one may copy. A mark that a corrected key contradicts is not spread."""
        twin, change = self._agreed.get((answer.question, answer.text)), self.changes[answer.question]
        is_corrected = change.criteria or (answer.earlier and answer.earlier.waits_for(CORRECTED))
        return None if twin and is_corrected and change.against_keys(twin, twin.scores) else twin

    def with_checksums(self, options: Mapping[str, Options]) -> Mapping[str, Options]:
        """Each question's options, with what the next run needs in order to see that its rubric was corrected."""
        if self._lacks_rubric:
            return options
        return {name: replace(one, rubric=self.changes[name].checksums) for name, one in options.items()}

    def _as_audited(self, answer: Answer, result: Result) -> Result:
        """A mark that a correction leaves as it was is still its first model's, so rewording buries no audit."""
        earlier = answer.earlier
        if self._policy.replace_automatic or not (earlier and earlier.audited and earlier.result):
            return result
        is_same = result.decision == earlier.result.decision == "auto" and scores_in(result) == scores_in(
            earlier.result
        )
        return replace(result, model=earlier.result.model) if is_same and result.model else result

    def explained(self, results: Sequence[Result]) -> list[Result]:
        """The final results, with a reason on each row that a corrected rubric touched."""
        pairs = zip(self._answers, results, strict=True)
        return [
            self.changes[answer.question].explained(answer, self._as_audited(answer, result))
            for answer, result in pairs
        ]

    def _without_model(self, answer: Answer, may_copy: bool) -> Result | None:
        rubric, earlier = self._rubrics[answer.question], _earlier_result(answer)
        if self._is_marked(answer):
            return build_result(answer, rubric)
        if earlier and (_is_held_back(earlier) or self._is_outdated(answer, earlier)):
            earlier = None
        if earlier and stays(answer, self._policy):
            return _kept(answer, earlier, rubric)
        if may_copy and not answer.scores and (twin := self._twin(answer)):
            marks = {
                name: Mark(score, 1.0, {score: 1.0}, tuple(twin.evidence.get(name, ())))
                for name, score in twin.scores.items()
            }
            return build_result(answer, rubric, Verdict(marks, 1.0, (SAME_TEXT,), True))
        return _kept(answer, earlier, rubric) if earlier and answer.question in self._settled else None

    def teaching(self) -> list[Answer]:
        """The answers as they were when the standing automatic marks were given, so that the same model results."""
        return [
            replace(answer, scores={}, second_scores={}, evidence={}, picked=False)
            if answer.picked and answer.earlier and not answer.earlier.taught and answer.question in self.frozen
            else as_first_marked(answer)
            for answer in self._answers
        ]

    def as_learned(self, model_of: Callable[[Answer], QuestionModel]) -> list[Answer]:
        """The answers, with a note on each mark that only taught its model, so that the next run can rebuild that."""

        def noted(answer: Answer) -> Answer:
            if answer.question in self.frozen or not answer.scores:
                return answer
            model = model_of(answer)
            is_set_aside = is_marked(answer, model.needed) and model.calibrated_by(answer) is False
            if not (answer.picked or is_set_aside):
                return answer
            return replace(answer, picked=True, earlier=answer.earlier and replace(answer.earlier, taught=True))

        return [noted(answer) for answer in self._answers]

    def results(self, grade: Grade, may_copy: bool = True) -> list[Result]:
        """`grade` is called only if some answer needs a model. `may_copy` lets one take the mark of the same text."""
        known = [self._without_model(answer, may_copy) for answer in self._answers]
        waiting = [answer for answer, result in zip(self._answers, known, strict=True) if result is None]
        fresh = iter(grade(waiting) if waiting else ())
        return [
            with_second_marker(answer, result or self._unless_disputed(answer, next(fresh)), self._policy.max_gap)
            for answer, result in zip(self._answers, known, strict=True)
        ]
