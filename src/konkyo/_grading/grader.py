"""The public `Grader`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from os import PathLike
from pathlib import Path

from konkyo._core.budget import Budget
from konkyo._core.errors import InputError
from konkyo._core.progress import Progress, portion, silent
from konkyo._core.records import Answer, Reason, Result, Unnamed, by_question
from konkyo._core.rubric import QuestionRubric, Rubric
from konkyo._files.rubrics import read_rubric, rubric_notes
from konkyo._grading.folder import read_folder, write_folder
from konkyo._grading.learning import Job, learn_question
from konkyo._grading.question import QuestionModel
from konkyo._grading.scales import check_answer
from konkyo.scorers._base import Settings
from konkyo.scorers._registry import scorer_class

_CHARACTERS_AT_ONCE = 60_000
_ALWAYS_APPLY = ("seed", "device")


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(repr, names))


def rubric_for(question: str, rubric: Rubric) -> QuestionRubric | None:
    if isinstance(question, Unnamed) and len(rubric.questions) == 1:
        return next(iter(rubric.questions.values()))
    return rubric.questions.get(question)


def plan_jobs(answers: Iterable[Answer], model: str, rubric: Rubric | None, settings: Settings) -> list[Job]:
    """Check everything that can be checked before the long work, and make one job a question."""
    accepted = scorer_class(model).options
    for option in fields(settings):
        if option.name not in (*_ALWAYS_APPLY, *accepted) and getattr(settings, option.name) is not None:
            raise InputError(
                f"The model {model} has no use for --{option.name}. Leave it out, or choose another --model."
            )
    if not 0 <= settings.seed < 2**32:
        raise InputError(f"--seed is {settings.seed}, but must be a whole number from 0 to {2**32 - 1}.")
    questions, rubric = by_question(answers), rubric or Rubric()
    if not any(answer.scores for own in questions.values() for answer in own):
        first = next(iter(questions.values()))[0].origin.rpartition(", ")[0] if questions else ""
        raise InputError(
            f"{first or 'The sheet'} has no marked answers to learn from. Mark some in a column named score or 得点 "
            "(100 or more, picked at random, usually pays), or mark them in the browser with `konkyo serve`."
        )
    if rubric.questions and all(rubric_for(name, rubric) is None for name in questions):
        raise InputError(
            f"The rubric's questions ({_listed(rubric.questions)}) are none of the sheet's ({_listed(questions)}). "
            "Give them the same names."
        )
    jobs = []
    for name, own in questions.items():
        own_rubric = rubric_for(name, rubric) or QuestionRubric()
        for answer in own:
            check_answer(answer, own_rubric)
        jobs.append(Job(question=name, answers=own, rubric=own_rubric, model=model, settings=settings))
    return jobs


def choose_method(model: str, method: str | None) -> str:
    offered = scorer_class(model).methods
    if method is not None and method not in offered:
        raise InputError(
            f"The model {model} cannot give evidence by {method!r}. Give --method one of: {', '.join(offered)}."
        )
    return method or offered[0]


def learn_all(jobs: Sequence[Job], progress: Progress = silent) -> dict[str, QuestionModel]:
    return {
        job.question: learn_question(job, portion(progress, done / len(jobs), (done + 1) / len(jobs)))
        for done, job in enumerate(jobs)
    }


def _batches(rows: Iterable[int], answers: Sequence[Answer]) -> Iterator[list[int]]:
    """Bounded memory however many answers there are. Sorting keeps like lengths, and identical answers, together."""
    batch: list[int] = []
    characters = 0
    for row in sorted(rows, key=lambda row: (len(answers[row].text), answers[row].text)):
        if characters > _CHARACTERS_AT_ONCE and answers[row].text != answers[batch[-1]].text:
            yield batch
            batch, characters = [], 0
        batch.append(row)
        characters += len(answers[row].text) + 2
    yield batch


class Grader:
    """Marks the questions that it has learned. Make one with `fit` or `load`."""

    def __init__(self, _questions: Mapping[str, QuestionModel], _budget: Budget) -> None:
        self._questions = dict(_questions)
        self._budget = _budget

    @classmethod
    def fit(
        cls,
        answers: Iterable[Answer],
        *,
        model: str = "standard",
        rubric: Rubric | str | PathLike[str] | None = None,
        budget: Budget | None = None,
        seed: int = 0,
        device: str = "auto",
        encoder: str | PathLike[str] | None = None,
        epochs: int | None = None,
        loss: str | None = None,
        vectors: str | PathLike[str] | None = None,
        corpus: str | PathLike[str] | None = None,
        progress: Progress = silent,
    ) -> Grader:
        """Learn each question from its marked answers. The options are those of `konkyo train`."""
        if rubric is not None and not isinstance(rubric, Rubric):
            rubric = read_rubric(Path(rubric))
        encoder, vectors, corpus = (None if path is None else str(path) for path in (encoder, vectors, corpus))
        settings = Settings(
            seed=seed, device=device, encoder=encoder, epochs=epochs, loss=loss, vectors=vectors, corpus=corpus
        )
        return cls(learn_all(plan_jobs(answers, model, rubric, settings), progress), budget or Budget())

    @property
    def budget(self) -> Budget:
        """The error budget that `grade` keeps to unless it is given another."""
        return self._budget

    @property
    def questions(self) -> tuple[str, ...]:
        return tuple(self._questions)

    def notes(self, budget: Budget | None = None) -> dict[str, list[Reason]]:
        """For each question, what to expect of its automatic marks, and what could not be learned."""
        return {
            name: [*rubric_notes(Rubric({name: question.rubric})), *question.notes(budget or self._budget)]
            for name, question in self._questions.items()
        }

    def _question_of(self, answer: Answer) -> QuestionModel:
        if isinstance(answer.question, Unnamed) and len(self._questions) == 1:
            return next(iter(self._questions.values()))
        if answer.question not in self._questions:
            raise InputError(
                f"{answer.where}: the model has not learned the question {answer.question!r}, only "
                f"{_listed(self._questions)}. Correct the question's name, or train on marked answers to it.",
                f"{answer.where}: 設問 {answer.question!r} は学習されていません"
                f"（学習済み: {_listed(self._questions)}）。"
                "設問名を直すか、この設問の採点済み答案で学習してください。",
            )
        return self._questions[answer.question]

    @property
    def model(self) -> str:
        """The name of the kind of model, such as "standard"."""
        return next(iter(self._questions.values())).model

    def grade(
        self,
        answers: Iterable[Answer],
        *,
        budget: Budget | None = None,
        method: str | None = None,
        progress: Progress = silent,
    ) -> list[Result]:
        """One result for each answer, in order. A person's marks are passed on unchanged."""
        answers, method = list(answers), choose_method(self.model, method)
        rows: dict[str, list[int]] = {}
        for row, answer in enumerate(answers):
            check_answer(answer, self._question_of(answer).rubric)
            rows.setdefault(answer.question, []).append(row)
        results: dict[int, Result] = {}
        done, total = 0, sum(len(answer.text) + 1 for answer in answers)
        for own in rows.values():
            question = self._question_of(answers[own[0]])
            for batch in _batches(own, answers):
                graded = question.grade([answers[row] for row in batch], budget or self._budget, method)
                results.update(zip(batch, graded, strict=True))
                done += sum(len(answers[row].text) + 1 for row in batch)
                progress("Marking", done / total)
        return [results[row] for row in range(len(answers))]

    def save(self, folder: str | PathLike[str]) -> None:
        """Write a model folder, replacing an earlier model there."""
        write_folder(Path(folder), self._questions, self._budget)

    @classmethod
    def load(
        cls, folder: str | PathLike[str], *, device: str = "auto", encoder: str | PathLike[str] | None = None
    ) -> Grader:
        """Open a model folder. `encoder` says where its base encoder now lies, if that has moved."""
        settings = Settings(device=device, encoder=None if encoder is None else str(encoder))
        return cls(*read_folder(Path(folder), settings))
