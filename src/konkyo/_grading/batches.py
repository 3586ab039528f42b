"""Comparing the answers that are being marked with the model's sample, and holding marks back where they differ.

It runs on finished results, and only ever turns `auto` into `review`. So it serves a list, a stream and Ray alike.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np

from konkyo._core.earlier import HELD_BACK, is_awarded
from konkyo._core.error_budget import Budget
from konkyo._core.records import Answer, Result
from konkyo._grading import verdicts
from konkyo._grading.held_out import Outlook
from konkyo._grading.question import QuestionModel
from konkyo._marking import sample as rule
from konkyo._marking.likeness import RISK, RISK_IF_TRUSTED, Traits, difference_between, joined, profile_of
from konkyo._text.words import is_blank
from konkyo.decide._threshold import answers_needed, is_wrong

FEWEST_FOR_A_PROMISE = 100
_KEPT = 1000
"""Of each kind of row. A larger batch is judged by a random part of it, which is still far larger than a sample."""
_RECENT = 500
_LARGEST_CLASS = 400

Arrival = Literal["decided", "held_back", "new"]

Predict = Callable[[Sequence[Answer], Budget], Sequence[Result]]
"""The model's own results for answers, whatever marks they carry."""


class _Row(NamedTuple):
    order: int
    """Its place in the draw, negated, so that a heap drops the last."""
    position: int
    answer: Answer


@dataclass(frozen=True)
class Finding:
    """What a batch's automatic marks rest on, or why it has none."""

    basis: rule.Basis | Literal["alike", "few", "fresh", "drifted"]
    """The sample's own; or the batch is like the sample, is too small to tell, has a sample of its own, or differs."""
    fault: str = ""
    drawn: frozenset[int] = frozenset()
    """The positions of the answers to mark next."""
    fresh: Outlook | None = None

    @property
    def has_failed(self) -> bool:
        return self.basis in (*rule.FAILED, "drifted")


@dataclass
class _Batch:
    """One question's written answers that arrived together, apart from the model's own sample."""

    unmarked: list[_Row] = field(default_factory=list)
    reviewed: list[_Row] = field(default_factory=list)
    marked: list[_Row] = field(default_factory=list)
    """Not picked for their doubt, and new to the model: perhaps a fresh sample."""
    waiting: int = 0
    """How many are unmarked, be they kept or not."""


@dataclass
class _Question:
    model: QuestionModel
    budget: Budget
    batches: dict[Arrival, _Batch] = field(default_factory=dict)
    drawn: list[_Row] = field(default_factory=list)
    sampled: int = 0
    """How many of the model's own sample the sheet holds."""

    def worth_checking(self) -> Iterator[tuple[Arrival, _Batch]]:
        """Leaves out a class with too few marks for anything to be automatic, where no sample would pay."""
        needed = answers_needed(self.budget)
        for arrival, batch in self.batches.items():
            if needed and (self.model.sample_size >= needed or batch.waiting > _LARGEST_CLASS):
                yield arrival, batch


def _arrival(answer: Answer) -> Arrival:
    """Late answers are judged by themselves, or the earlier ones would hide how they differ."""
    if answer.earlier is None:
        return "new"
    return "held_back" if answer.earlier.waits_for(HELD_BACK) else "decided"


def _is_guarded(result: Result) -> bool:
    return any(reason.code.startswith("guard.") for reason in result.reasons)


class Batches:
    """Takes a sheet's answers one by one, keeps a bounded, random part of each batch, and checks that."""

    def __init__(
        self,
        model_of: Callable[[Answer], QuestionModel],
        predict: Predict,
        budget_of: Callable[[str], Budget],
        stays: Callable[[Answer], bool],
        most: int = _KEPT,
    ) -> None:
        """`stays` tells the answers that keep an earlier run's result. `most` rows of each kind are kept."""
        self._model_of, self._predict, self._budget_of = model_of, predict, budget_of
        self._stays, self._most = stays, most
        self._questions: dict[str, _Question] = {}
        self._findings: dict[tuple[str, Arrival], Finding] = {}

    def add(self, position: int, answer: Answer) -> None:
        if answer.question not in self._questions:
            self._questions[answer.question] = _Question(self._model_of(answer), self._budget_of(answer.question))
        question = self._questions[answer.question]
        if question.model.scorer is None or answer.absent or is_blank(answer.text):
            return
        is_marked = rule.is_marked(answer, question.model.needed)
        calibrated = question.model.calibrated_by(answer) if is_marked else None
        if calibrated:
            question.sampled += 1
            return
        row = _Row(-rule.place_in_draw(answer), position, answer)
        if rule.draw_number(answer):
            question.drawn.append(row)
        batch = question.batches.setdefault(_arrival(answer), _Batch())
        batch.waiting += not is_marked
        is_review = answer.picked or calibrated is False
        rows = batch.unmarked if not is_marked else batch.reviewed if is_review else batch.marked
        (heapq.heappush if len(rows) < self._most else heapq.heappushpop)(rows, row)

    def positions(self) -> list[int]:
        """The answers whose results `check` needs."""
        batches = [batch for question in self._questions.values() for _, batch in question.worth_checking()]
        return [row.position for batch in batches for row in batch.unmarked]

    def check(self, results: Mapping[int, Result], recent: dict[str, Traits] | None = None) -> None:
        """Judge each batch, from the results at `positions`.

        Where answers come a few at a time, `recent` has each question's latest traits, and gains this batch's.
        """
        for name, question in self._questions.items():
            for arrival, batch in question.worth_checking():
                pairs = [(row, results[row.position]) for row in sorted(batch.unmarked, reverse=True)]
                if not (undecided := [row for row, result in pairs if self._is_open(row.answer, result)]):
                    continue
                usual, guarded = (
                    question.model.traits([(row.answer, found) for row, found in pairs if _is_guarded(found) == wanted])
                    for wanted in (False, True)
                )
                if recent is not None:
                    so_far = joined(recent[name], usual) if name in recent else usual
                    recent[name] = {trait: values[-_RECENT:] for trait, values in so_far.items()}
                checker = _Checker(question, batch, arrival, usual, guarded, self._predict)
                self._findings[name, arrival] = checker.finding(undecided, recent[name] if recent else None)

    def _is_open(self, answer: Answer, result: Result) -> bool:
        """Whether a model decided the result in this run, as against a key, a person, a blank or an earlier run."""
        by_model = any(not (mark.by_key or mark.by_person) for mark in result.criteria.values())
        is_settled = is_blank(answer.text) or is_awarded(result) or self._stays(answer)
        return by_model and bool(result.model) and not is_settled

    @property
    def findings(self) -> dict[str, Finding]:
        """Each checked question's. Of several batches, it is about the latest, unless another failed."""
        ranked = sorted(self._findings.items(), key=lambda item: (item[1].has_failed, item[0][1]))
        findings: dict[str, Finding] = {}
        for (name, _), finding in ranked:
            findings[name] = replace(finding, drawn=finding.drawn | findings.get(name, finding).drawn)
        return findings

    @property
    def changes_results(self) -> bool:
        return any(finding.has_failed or finding.fresh for finding in self._findings.values())

    def decided(self, position: int, answer: Answer, result: Result) -> Result:
        """The result that stands once its batch has been checked."""
        finding = self._findings.get((answer.question, _arrival(answer)))
        if finding is None or not self._is_open(answer, result):
            return result
        if finding.has_failed:
            first = (verdicts.DRAWN, verdicts.HELD_BACK) if position in finding.drawn else (verdicts.HELD_BACK,)
            # These speak of a threshold, which the sample does not support.
            others = [reason for reason in result.reasons if reason.code not in ("low_confidence", "budget")]
            return replace(result, decision="review", reasons=(*first, *others))
        if finding.fresh and result.decision == "auto" and result.confidence <= finding.fresh.threshold:
            name, mark = min(result.criteria.items(), key=lambda item: item[1].confidence)
            doubt = verdicts.doubtful(name, int(100 * mark.confidence))
            return replace(result, decision="review", reasons=(doubt, *result.reasons))
        return result

    def checked(
        self, answers: Sequence[Answer], results: Sequence[Result], recent: dict[str, Traits] | None = None
    ) -> list[Result]:
        """`add`, `check` and `decided` in one, for answers that are all at hand."""
        for position, answer in enumerate(answers):
            self.add(position, answer)
        self.check(dict(enumerate(results)), recent)
        return [self.decided(position, *pair) for position, pair in enumerate(zip(answers, results, strict=True))]


@dataclass(frozen=True)
class _Checker:
    question: _Question
    batch: _Batch
    arrival: Arrival
    traits: Traits
    """Of its unmarked answers that could be automatic."""
    guarded: Traits
    predict: Predict

    def finding(self, undecided: Sequence[_Row], recent: Traits | None) -> Finding:
        """`undecided` has the answers that the sample must vouch for, in the order of the draw."""
        model = self.question.model
        drawn = rule.latest_draw([row.answer for row in self.question.drawn])
        # A draw speaks for the answers that it was drawn from, and not for any that came after it was marked.
        is_ours = self.arrival == "decided" or (self.arrival == "held_back" and any(map(rule.is_flagged, drawn)))
        lacking = {id(answer) for answer in rule.lacking_marks(drawn, model.needed)}
        if drawn and is_ours and not lacking and model.calibrated_by(drawn[0]) is None:
            return self._by_fresh_sample([answer for answer in drawn if rule.is_marked(answer, model.needed)])
        finding = Finding(*model.sample[:2]) if model.sample.basis in rule.FAILED else self._compared(recent)
        if not finding.has_failed:
            return finding
        if positions := frozenset(row.position for row in self.question.drawn if is_ours and id(row.answer) in lacking):
            return Finding("unfinished", drawn=positions)
        if fresh := self._fresh_marks():
            return self._by_fresh_sample(fresh)
        distinct = len({row.answer.text for row in undecided}) * self.batch.waiting // len(self.batch.unmarked)
        size = rule.usual_size(distinct, self.question.budget)
        return replace(finding, drawn=frozenset(row.position for row in undecided[:size] if size < distinct))

    def _compared(self, recent: Traits | None) -> Finding:
        model, batch = self.question.model, self.batch
        sample, ours = model.sample, model.profile
        is_its_sheet = sample.basis != "unchecked" and self.question.sampled >= model.sample_size
        is_few = batch.waiting < FEWEST_FOR_A_PROMISE or sample.lengths is None
        is_trusted = sample.basis != "scattered" if is_its_sheet else is_few
        risk = RISK_IF_TRUSTED if is_trusted else RISK
        trait = difference_between(ours, self.traits, risk)
        # Guards and reviews take the doubtful answers out of a batch. What is left may be unlike a sample of it all.
        if trait and (batch.reviewed or len(self.guarded["score"])):
            last = min(batch.unmarked).order if batch.waiting > len(batch.unmarked) else -math.inf
            reviewed = self._traits([row for row in batch.reviewed if row.order > last])
            trait = difference_between(ours, joined(joined(self.traits, self.guarded), reviewed), risk)
        if recent is not None and not trait:
            is_long = len(recent["score"]) >= FEWEST_FOR_A_PROMISE and sample.lengths is not None
            trait = difference_between(ours, recent, RISK if is_long else RISK_IF_TRUSTED)
        if trait:
            return Finding("unlike" if is_its_sheet else "drifted", trait)
        return Finding(sample.basis if is_its_sheet else "few" if is_few else "alike")

    def _traits(self, rows: Sequence[_Row]) -> Traits:
        answers = [row.answer for row in rows]
        return self.question.model.traits(list(zip(answers, self.predict(answers, self.question.budget), strict=True)))

    def _fresh_marks(self) -> list[Answer]:
        """The marks that the model has not learned from, if they pass for a random sample of this batch."""
        rows = sorted([*self.batch.marked, *self.batch.unmarked], key=lambda row: row.position)
        marked = [rule.is_marked(row.answer, self.question.model.needed) for row in rows]
        scattered, fault = rule.scattered_marks([row.answer for row in rows], marked)
        sample = list(compress(rows, scattered))
        if fault is not None or len(sample) < rule.FEWEST_FRESH:
            return []
        is_unlike = difference_between(profile_of(self._traits(sample)), joined(self.traits, self.guarded), RISK)
        return [] if is_unlike else [row.answer for row in sample]

    def _by_fresh_sample(self, fresh: Sequence[Answer]) -> Finding:
        """A fresh sample can only narrow the automatic marks: what the model's own threshold stops, stays stopped."""
        model, budget = self.question.model, self.question.budget
        results = self.predict(fresh, budget)
        sure = np.array([result.confidence if result.decision == "auto" else -np.inf for result in results])
        differences = np.array([model.difference(*pair) for pair in zip(fresh, results, strict=True)])
        return Finding("fresh", fresh=Outlook(budget, sure, is_wrong(differences, budget.tolerance)))
