"""The models of an exam's questions, with their error budget: what every route grades with."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from konkyo._core.error_budget import Budget
from konkyo._core.errors import InputError, listed
from konkyo._core.messages import tr
from konkyo._core.progress import Progress, silent
from konkyo._core.records import Answer, Reason, Result, Unnamed
from konkyo._core.rubric import QuestionRubric, Rubric
from konkyo._files.rubrics import rubric_notes
from konkyo._grading.batches import Batches, Finding
from konkyo._grading.budget_notes import budget_notes
from konkyo._grading.question import QuestionModel
from konkyo._grading.scales import check_answer
from konkyo._marking.awards import with_award
from konkyo._marking.likeness import Traits
from konkyo._marking.sample import Basis
from konkyo.scorers._llm import answers_a_batch
from konkyo.scorers._registry import ModelInfo

_CHARACTERS_AT_ONCE = 60_000
_SECONDS_AT_ONCE = 6
_ENOUGH_TO_COMPARE = 500


def _chunks(rows: Iterable[int], answers: Sequence[Answer], info: ModelInfo) -> Iterator[list[int]]:
    """Bounded memory however many answers there are. Sorting keeps like lengths, and identical answers, together."""
    batch: list[int] = []
    characters, most = 0, min(_CHARACTERS_AT_ONCE, _SECONDS_AT_ONCE * info.characters_a_second)
    most_answers = answers_a_batch() if info.asks_server else len(answers)
    for row in sorted(rows, key=lambda row: (len(answers[row].text), answers[row].text)):
        if (characters > most or len(batch) >= most_answers) and answers[row].text != answers[batch[-1]].text:
            yield batch
            batch, characters = [], 0
        batch.append(row)
        characters += len(answers[row].text) + 2
    yield batch


def without_marks(answer: Answer) -> Answer:
    return replace(answer, scores={}, second_scores={}, evidence={})


class ModelSet:
    """A model for each question. `Grader` adds the public interface, and none of the names here belongs to that."""

    def __init__(self, models: Mapping[str, QuestionModel], budget: Budget) -> None:
        self.by_question = dict(models)
        self._budget = budget

    @property
    def budget(self) -> Budget:
        """The error budget that `grade` keeps to unless it is given another."""
        return self._budget

    @property
    def asks_server(self) -> bool:
        return any(question.model.scorer.info.asks_server for question in self.by_question.values())

    def model_of(self, answer: Answer) -> QuestionModel:
        if isinstance(answer.question, Unnamed) and len(self.by_question) == 1:
            return next(iter(self.by_question.values()))
        if answer.question not in self.by_question:
            raise InputError(
                tr(
                    "{where}: the model has not learned the question {question!r}, only {questions}. Correct the "
                    "question's name, or train on marked answers to it.",
                    where=answer.where,
                    question=answer.question,
                    questions=listed(self.by_question),
                )
            )
        return self.by_question[answer.question]

    def rubrics_for(self, answers: Iterable[Answer]) -> dict[str, QuestionRubric]:
        """The rubric of each of these answers' questions."""
        return {name: self.model_of(one).rubric for name, one in {one.question: one for one in answers}.items()}

    def evidence_methods(self, wanted: str | None) -> list[str]:
        """The ways in which the questions find evidence. It refuses one that any of them lacks."""
        return list(dict.fromkeys(question.model.method(wanted) for question in self.by_question.values()))

    def unchecked_results(
        self,
        answers: Sequence[Answer],
        budget: Budget,
        method: str | None = None,
        progress: Progress = silent,
        *,
        evidence: bool = True,
    ) -> list[Result]:
        """The results as if the answers were like the sample. `Batches` must check that before anybody sees them."""
        self.evidence_methods(method)
        rows: dict[str, list[int]] = {}
        for row, answer in enumerate(answers):
            check_answer(answer, self.model_of(answer).rubric)
            rows.setdefault(answer.question, []).append(row)
        results: dict[int, Result] = {}
        done, total = 0, sum(len(answer.text) + 1 for answer in answers)
        for positions in rows.values():
            question = self.model_of(answers[positions[0]])
            for batch in _chunks(positions, answers, question.model.scorer.info):
                graded = question.grade([answers[row] for row in batch], budget, method, evidence=evidence)
                results.update(zip(batch, graded, strict=True))
                done += sum(len(answers[row].text) + 1 for row in batch)
                progress(tr("Marking §progress"), done / total)
        return [results[row] for row in range(len(answers))]

    def _unaided(self, answers: Sequence[Answer], budget: Budget) -> list[Result]:
        return self.unchecked_results([without_marks(answer) for answer in answers], budget, evidence=False)

    def batches(self, budget_of: Callable[[str], Budget], stays: Callable[[Answer], bool]) -> Batches:
        return Batches(self.model_of, self._unaided, budget_of, stays)

    def checked_results(
        self, answers: Sequence[Answer], budget: Budget, method: str | None, recent: dict[str, Traits]
    ) -> list[Result]:
        """Mark answers that come a few at a time. `recent` has the traits of the latest, as in `Batches.check`."""
        results = self.unchecked_results(answers, budget, method)
        checked = self.batches(lambda _: budget, lambda _: False).checked(answers, results, recent)
        return self.with_awards(answers, checked)

    def with_awards(self, answers: Sequence[Answer], results: Sequence[Result]) -> list[Result]:
        pairs = zip(answers, results, strict=True)
        return [with_award(result, self.model_of(answer).rubric) for answer, result in pairs]

    def notes_on(self, budget_of: Callable[[str], Budget], findings: Mapping[str, Finding]) -> dict[str, list[Reason]]:
        if len(self.by_question) == 1:  # Its answers may name no question.
            findings = dict(zip(self.by_question, findings.values(), strict=False))
        return {
            name: [
                *rubric_notes(Rubric({name: question.rubric})),
                *question.notes(
                    budget_notes(
                        question.held_out, question.scales, question.sample, budget_of(name), findings.get(name)
                    )
                ),
            ]
            for name, question in self.by_question.items()
        }

    def check_samples(self, answers: Sequence[Answer]) -> None:
        """Compare each sample with the unmarked answers of its own sheet, and remember one that is unlike them."""
        # A language model would get requests that nobody was told of. `grade` checks its batches all the same.
        testable = {
            name
            for name, question in self.by_question.items()
            if question.sample.basis in ("scattered", "stated") and not question.model.scorer.info.asks_server
        }
        batches = Batches(self.model_of, self._unaided, lambda _: self._budget, lambda _: False, _ENOUGH_TO_COMPARE)
        for position, answer in enumerate(answers):
            if answer.question in testable:
                batches.add(position, answer)
        positions = batches.positions()
        batches.check(dict(zip(positions, self._unaided([answers[at] for at in positions], self._budget), strict=True)))
        self.remember_findings(batches.findings)

    def remember_findings(self, findings: Mapping[str, Finding]) -> None:
        """A sample that proved unlike its own sheet must not vouch for a later batch."""
        for name, finding in findings.items():
            if finding.basis == "unlike":
                self._set_basis(name, "unlike", finding.fault)

    def trust_samples(self) -> None:
        """Take the user's word that the marks which lay together were a random sample."""
        for name, question in self.by_question.items():
            if question.sample.basis == "together":
                self._set_basis(name, "stated")

    def _set_basis(self, name: str, basis: Basis, fault: str = "") -> None:
        question = self.by_question[name]
        self.by_question[name] = replace(question, sample=question.sample._replace(basis=basis, fault=fault))
