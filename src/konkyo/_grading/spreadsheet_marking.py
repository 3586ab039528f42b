"""Mark a sheet, which may be an earlier run's output: what stays, what a model decides, and what it learns from."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

from konkyo._core.earlier import HANDED_BACK, HELD_BACK, MARKERS_DISAGREE, Options, SampleTests
from konkyo._core.errors import InputError, listed
from konkyo._core.messages import tr
from konkyo._core.progress import Progress
from konkyo._core.records import Answer, Mark, Reason, Result, by_question
from konkyo._core.rubric import QuestionRubric
from konkyo._grading.batches import Finding
from konkyo._grading.model_set import ModelSet
from konkyo._grading.question import QuestionModel
from konkyo._grading.scales import check_answer, scales_of
from konkyo._marking.absence import as_unanswered, with_absent_results
from konkyo._marking.audit import rests_on_a_model
from konkyo._marking.awards import with_award
from konkyo._marking.corrections import CORRECTED, RubricChange
from konkyo._marking.readings import sharing_key
from konkyo._marking.repeated_testing import choose_automatic, sample_checksum
from konkyo._marking.results import Verdict, build_result, is_final, require_final_marks, scores_in
from konkyo._marking.sample import is_marked, with_draw_as_sample
from konkyo._marking.second_markers import DISPUTED_TEXT, SAME_TEXT, as_first_marked, is_disputed, with_second_marker
from konkyo._text.words import is_blank
from konkyo.scorers._key import keyed_criteria

Grade = Callable[[Sequence[Answer]], Sequence[Result]]

_RETESTED = Reason(
    "retested",
    tr(
        "An earlier model was tested on the same sample, and this one has not passed the stricter test for marking "
        "more."
    ),
)


@dataclass(frozen=True)
class Policy:
    """What a run does with earlier automatic marks, and with two markers who differ."""

    replace_automatic: bool = False
    max_gap: float | None = None

    def replaces(self, answer: Answer) -> bool:
        return self.replace_automatic and not is_final(answer)


class MarkedSheet(NamedTuple):
    """What a round gives."""

    answers: Sequence[Answer]
    results: list[Result]
    options: Mapping[str, Options]
    """By question, for the rows to carry to the next run."""
    findings: Mapping[str, Finding]
    """On the sample, for each question that a model has just marked."""
    used_a_model: bool


def _shared(answer: Answer) -> tuple[str, Hashable]:
    return answer.question, sharing_key(answer)


def _earlier_result(answer: Answer) -> Result | None:
    result = answer.earlier.result if answer.earlier else None
    return None if answer.earlier and answer.earlier.waits_for(MARKERS_DISAGREE) else result


def stays(answer: Answer, policy: Policy) -> bool:
    """Whether an earlier result stays: an automatic mark unless it is replaced, and a person's refusal of one."""
    earlier = answer.earlier
    return earlier is not None and (
        earlier.waits_for(HANDED_BACK) or (earlier.is_automatic and not policy.replaces(answer))
    )


def _kept(answer: Answer, earlier: Result, rubric: QuestionRubric) -> Result:
    """An earlier result, with the rules applied again. A condition is not: its points are already gone."""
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


def _check_rules_are_known(answer: Answer, rubric: QuestionRubric) -> None:
    if answer.earlier and answer.earlier.had_rules and not (rubric.rules or rubric.award or answer.earlier.award):
        raise InputError(
            tr(
                "{where}: a rubric's rule changed this total in the earlier run, and this run has no such "
                "rule. Give the same --rubric. To drop the rules, start again from the sheet that you first "
                "marked.",
                where=answer.where,
            )
        )


def _check_award_is_known(answer: Answer, rubric: QuestionRubric) -> None:
    if answer.earlier and answer.earlier.award and not rubric.award:
        raise InputError(
            tr(
                "{where}: {question} was dropped or given to everyone, and this model would count its marks again. "
                "Use `konkyo mark`, which keeps that or takes it back.",
                where=answer.where,
                question=answer.question,
            )
        )


def _check_criteria_are_known(answer: Answer, criteria: set[str]) -> None:
    """Refuse a kept mark that lacks a criterion, whose total would be out of less than the others."""
    if not (answer.earlier and answer.earlier.is_automatic and answer.earlier.result):
        return
    if lacking := sorted(criteria - answer.earlier.result.criteria.keys() - answer.scores.keys()):
        raise InputError(
            tr(
                "{where}: the earlier automatic mark has no score for {lacking}. To rename a criterion, "
                "rename it in the rubric and in every header, Konkyo's too. To add one, add --learn-again.",
                where=answer.where,
                lacking=listed(lacking),
            )
        )


def _is_held_back(result: Result) -> bool:
    return any(reason.code == HELD_BACK for reason in result.reasons)


def _check_marks_are_on_the_scale(answers: Sequence[Answer], rubric: QuestionRubric) -> None:
    """Refuse the marks that are off a corrected scale, and count them all."""
    faults = []
    for answer in answers:
        try:
            check_answer(replace(answer, evidence={}, text=""), rubric)
        except InputError as fault:
            faults.append(fault)
    if faults[1:]:
        raise InputError(
            tr("{message} In all, {count:,} marks by people are off it.", message=faults[0].text, count=len(faults))
        )


def regraded(
    answers: Sequence[Answer], grade: Grade, rubric_of: Callable[[Answer], QuestionRubric], policy: Policy
) -> list[Result]:
    """What a saved model makes of answers, some of which may have a mark from an earlier run."""

    def unchecked(answer: Answer, result: Result) -> Result:
        # Under an award no batch is checked, so a model's fresh mark must not stand if the award is taken back.
        return replace(result, decision="review") if rubric_of(answer).award and rests_on_a_model(result) else result

    if any(answer.absent for answer in answers):
        present = [answer for answer in answers if not answer.absent]
        return with_absent_results(answers, regraded(present, grade, rubric_of, policy))
    if not any(answer.earlier or answer.second_scores for answer in answers):  # The usual case in a very long sheet.
        return [with_award(unchecked(a, r), rubric_of(a)) for a, r in zip(answers, grade(answers), strict=True)]
    for answer in answers:
        _check_award_is_known(answer, rubric_of(answer))
    waiting = [answer for answer in answers if not stays(answer, policy)]
    fresh = iter(grade(waiting) if waiting else ())
    results = (
        _kept(answer, earlier, rubric_of(answer))
        if stays(answer, policy) and (earlier := _earlier_result(answer))
        else unchecked(answer, next(fresh))
        for answer in answers
    )
    pairs = zip(answers, results, strict=True)
    final = [with_award(with_second_marker(a, result, policy.max_gap), rubric_of(a)) for a, result in pairs]
    require_final_marks(answers, final)
    return final


def _terms(options: Options) -> object:
    return options.budget, options.marks_are_random, {**options.flags, **options.to_repeat}.get("model")


def _earlier_tests(rows: Sequence[Answer], options: Options) -> SampleTests:
    """The tests so far. None count once the sample, the limits, the rubric or the kind of model has changed."""
    sample, earlier = sample_checksum(rows), [(answer, answer.earlier) for answer in rows if answer.earlier]
    recorded = next((row.options for _, row in earlier if row.options), None)
    if recorded is None:
        # An older record kept no count, but its automatic marks came from a first test.
        automatic = {
            answer.text: row.result.model for answer, row in earlier if row.result and rests_on_a_model(row.result)
        }
        return SampleTests(int(bool(automatic)), len(automatic), sample, next(iter(automatic.values()), ""))
    is_same_test = recorded.tests.sample == sample and _terms(recorded) == _terms(options)
    is_same_test &= not (recorded.rubric and options.rubric) or recorded.rubric == options.rubric
    return recorded.tests if is_same_test else SampleTests(sample=sample)


def _tests_after(
    model: QuestionModel, options: Options, earlier: SampleTests, sure: Mapping[str, float], kept: int
) -> SampleTests:
    """Count a model's test. `sure` has the confidence of each text that passes the budget's, and `kept` texts stay."""
    if earlier.model == model.name:
        return earlier
    earned = choose_automatic(model.threshold, options.budget, sure, earlier)
    chosen = earned.automatic or set()
    least = min((sure[text] for text in chosen), default=1.0) if len(chosen) < len(sure) else 0
    return SampleTests(earned.tests, max(earned.allowance, kept), earlier.sample, model.name, least)


def _earned_texts(sure: Mapping[str, float], tests: SampleTests) -> set[str]:
    if not tests.least_confidence:
        return set(sure)
    # Many texts may share the least confidence, so the allowance cuts among them.
    surest = sorted(sure, key=lambda text: (-sure[text], text))[: tests.allowance]
    return {text for text in surest if sure[text] >= tests.least_confidence}


def _with_repeated_testing(
    answers: Sequence[Answer],
    results: Sequence[Result],
    afresh: Collection[int],
    models: Mapping[str, QuestionModel],
    options: Mapping[str, Options],
) -> tuple[list[Result], dict[str, Options]]:
    """Send to review the fresh automatic marks that their model has not earned, and count its test in the options.

    `afresh` holds the `id` of each answer that the model has just decided.
    """

    def is_fresh(answer: Answer) -> bool:
        return id(answer) in afresh

    final, options = {id(answer): result for answer, result in zip(answers, results, strict=True)}, dict(options)
    for name, rows in by_question(answers).items():
        if not any(map(is_fresh, rows)):
            continue
        automatic = [answer for answer in rows if rests_on_a_model(final[id(answer)])]
        sure = {answer.text: final[id(answer)].confidence for answer in automatic if is_fresh(answer)}
        kept = len({answer.text for answer in automatic if not is_fresh(answer)})
        tests = _tests_after(models[name], options[name], _earlier_tests(rows, options[name]), sure, kept)
        options[name] = replace(options[name], tests=tests)
        earned = _earned_texts(sure, tests)
        for answer in filter(is_fresh, automatic):
            if answer.text not in earned:
                result = final[id(answer)]
                final[id(answer)] = replace(result, decision="review", reasons=(_RETESTED, *result.reasons))
    return list(final.values()), options


def as_tested(models: Mapping[str, QuestionModel], options: Mapping[str, Options]) -> dict[str, QuestionModel]:
    """The models to save, each held to the confidence that its test earned."""
    least = {(name, question.tests.model): question.tests.least_confidence for name, question in options.items()}
    return {name: replace(model, least_confidence=least.get((name, model.name), 0)) for name, model in models.items()}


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
        self._everyone, answers = answers, [answer for answer in answers if not answer.absent]
        self._answers, self._rubrics, self._policy = answers, rubrics, policy
        self._criteria: dict[str, set[str]] = {}
        self._settled: set[str] = set()
        self._by_model: set[str] = set()
        self._lacks_rubric = lacks_rubric
        self.changes: dict[str, RubricChange] = {}
        for name, rows in by_question(answers).items():
            self._read_question(name, rows)
        self._take_draws()
        self._compare_equal_texts()
        self._marked_texts = {_shared(answer) for answer in answers if self._is_marked(answer)}

    def _read_question(self, name: str, rows: Sequence[Answer]) -> None:
        """Check one question's rows against its rubric, and note which kinds of automatic mark stay in it."""
        rubric, policy = self._rubrics[name], self._policy
        self._criteria[name] = criteria = set(rubric.criteria)
        before = next((row.earlier.options.rubric for row in rows if row.earlier and row.earlier.options), {})
        scales = cache(lambda: scales_of(rows, rubric))
        change = RubricChange(rubric, rows, {} if self._lacks_rubric else before, lambda key: scales()[key].levels)
        self.changes[name] = change
        if change:
            _check_marks_are_on_the_scale(rows, rubric)
        for answer in rows:
            check_answer(answer, rubric)
            if not (policy.replaces(answer) or change.is_known):
                _check_rules_are_known(answer, rubric)
            earlier = _earlier_result(answer)
            criteria.update(answer.scores, earlier.criteria if earlier else ())
            if earlier and earlier.decision == "auto" and not policy.replaces(answer):
                if not is_blank(answer.text) and SAME_TEXT not in earlier.reasons:
                    self._settled.add(name)
                if rests_on_a_model(earlier):
                    self._by_model.add(name)
        for answer in rows:
            if not policy.replaces(answer):
                _check_criteria_are_known(answer, criteria)

    def _take_draws(self) -> None:
        """A draw that is marked in full becomes the sample, unless automatic marks already rest on another."""
        taken = {
            name: iter(rows if name in self.frozen else with_draw_as_sample(rows, self._by_hand(name)))
            for name, rows in by_question(self._answers).items()
        }
        self._answers = [next(taken[answer.question]) for answer in self._answers]

    def _by_hand(self, question: str) -> set[str]:
        return self._criteria[question] - keyed_criteria(self._rubrics[question]).keys()

    @cached_property
    def frozen(self) -> set[str]:
        """The questions whose model is rebuilt as it was, because automatic marks rest on it."""
        return self._by_model & {answer.question for answer in self._answers if answer.scores and not answer.picked}

    def _is_marked(self, answer: Answer) -> bool:
        return bool(answer.scores) and answer.scores.keys() >= self._criteria[answer.question]

    def _compare_equal_texts(self) -> None:
        """Find the texts on which people differ, and for each of the others an answer that has every score."""
        marked: dict[tuple[str, Hashable], list[Answer]] = {}
        for answer in self._answers:
            if answer.scores and not (is_blank(answer.text) or self._rubrics[answer.question].marks_only):
                marked.setdefault(_shared(answer), []).append(answer)
        self._disputed = {key for key, rows in marked.items() if is_disputed(rows)}
        self._agreed = {
            key: whole
            for key, rows in marked.items()
            if key not in self._disputed and (whole := next(filter(self._is_marked, rows), None))
        }

    def _unless_disputed(self, answer: Answer, result: Result) -> Result:
        """Send a disputed text to review, since a model that learned one side must not settle it."""
        if result.decision != "auto" or _shared(answer) not in self._disputed:
            return result
        return replace(result, decision="review", reasons=(DISPUTED_TEXT, *result.reasons))

    def _is_outdated(self, answer: Answer, earlier: Result) -> bool:
        """Whether what it rested on is gone: a part of the rubric, or the person's mark that it copied."""
        if earlier.decision == "review" and stays(answer, self._policy):
            return False
        if SAME_TEXT in earlier.reasons and _shared(answer) not in self._marked_texts:
            return True
        return self.changes[answer.question].outdates(answer, earlier)

    def _twin(self, answer: Answer) -> Answer | None:
        """The answer whose mark this one may copy. A mark that a corrected key contradicts is not spread."""
        twin, change = self._agreed.get(_shared(answer)), self.changes[answer.question]
        is_corrected = change.criteria or (answer.earlier and answer.earlier.waits_for(CORRECTED))
        return None if twin and is_corrected and change.against_keys(twin, twin.scores) else twin

    def _with_checksums(self, options: Mapping[str, Options]) -> Mapping[str, Options]:
        """Each question's options, with what the next run needs in order to see that its rubric was corrected."""
        if self._lacks_rubric:
            return options
        return {**options, **{name: replace(options[name], rubric=one.checksums) for name, one in self.changes.items()}}

    def _as_audited(self, answer: Answer, result: Result) -> Result:
        """Credit a mark that a correction leaves as it was to its first model, so that rewording buries no audit."""
        earlier = answer.earlier
        if self._policy.replaces(answer) or not (earlier and earlier.audited and earlier.result):
            return result
        is_same = result.decision == earlier.result.decision == "auto" and scores_in(result) == scores_in(
            earlier.result
        )
        return replace(result, model=earlier.result.model) if is_same and result.model else result

    def _explained(self, results: Sequence[Result]) -> list[Result]:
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

    def _among_the_absent(self, present: Sequence[Answer]) -> list[Answer]:
        remaining = iter(present)
        return [answer if answer.absent else next(remaining) for answer in self._everyone]

    def teaching(self) -> list[Answer]:
        """The answers as they were when the standing automatic marks were given, so that the same model results."""
        present = [
            replace(answer, scores={}, second_scores={}, evidence={}, picked=False)
            if answer.picked and answer.earlier and not answer.earlier.taught and answer.question in self.frozen
            else as_first_marked(answer)
            for answer in self._answers
        ]
        return list(map(as_unanswered, self._among_the_absent(present)))

    def _as_learned(self, model_of: Callable[[Answer], QuestionModel]) -> list[Answer]:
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

    def _results(self, grade: Grade, may_copy: bool) -> list[Result]:
        """Give `grade` only the answers that need a model. `may_copy` lets one take the mark of the same text."""
        known = [self._without_model(answer, may_copy) for answer in self._answers]
        waiting = [answer for answer, result in zip(self._answers, known, strict=True) if result is None]
        fresh = iter(grade(waiting) if waiting else ())
        return [
            with_second_marker(answer, result or self._unless_disputed(answer, next(fresh)), self._policy.max_gap)
            for answer, result in zip(self._answers, known, strict=True)
        ]

    def mark(
        self,
        learned: Callable[[], ModelSet],
        options: Mapping[str, Options],
        method: str | None,
        progress_bar: Callable[[], AbstractContextManager[Progress]],
    ) -> MarkedSheet:
        """Give every answer its result. `learned` gives the models, and is called only if some answer needs one."""
        answers, options, afresh = self._answers, self._with_checksums(options), set[int]()

        def grade(waiting: Sequence[Answer]) -> Sequence[Result]:
            models, graded = learned(), {}
            afresh.update(map(id, waiting))
            for budget in {options[answer.question].budget for answer in waiting}:
                under_it = [answer for answer in waiting if options[answer.question].budget == budget]
                with progress_bar() as progress:
                    graded[budget] = iter(models.unchecked_results(under_it, budget, method, progress))
            return [next(graded[options[answer.question].budget]) for answer in waiting]

        budgets = {name: question.budget for name, question in options.items()}
        may_copy = all(budget.max_error and budget.max_auto_error for budget in budgets.values())
        results, findings = self._results(grade, may_copy), {}
        if afresh:
            models = learned()
            batches = models.batches(budgets.__getitem__, lambda answer: id(answer) not in afresh)
            results, findings = batches.checked(answers, results), batches.findings
            models.remember_findings(findings)
            results, options = _with_repeated_testing(answers, results, afresh, models.by_question, options)
            answers = self._as_learned(models.model_of)
        results = [with_award(result, self._rubrics[a.question]) for a, result in zip(answers, results, strict=True)]
        require_final_marks(answers, results)
        results = with_absent_results(self._everyone, self._explained(results))
        return MarkedSheet(self._among_the_absent(answers), results, options, findings, bool(afresh))
