"""The public `Grader`: what a Python caller may give it, and the results that come back."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias

from konkyo._core.error_budget import Budget, as_budget
from konkyo._core.errors import InputError, as_path, as_whole_number, wrong_argument
from konkyo._core.progress import Progress, silent
from konkyo._core.records import LONE_CRITERION, Answer, Reason, Result
from konkyo._core.rubric import Rubric
from konkyo._files import Sheet, read_sheet
from konkyo._files.rubrics import read_rubric, rubric_from_dict
from konkyo._files.rubrics.key_table.remarks import total_remarks
from konkyo._files.sheets.record_sources import is_frame, is_missing
from konkyo._grading.attendance import with_absences
from konkyo._grading.learning import learn, rubrics_for
from konkyo._grading.model_folder import read_folder, write_folder
from konkyo._grading.model_set import ModelSet, without_marks
from konkyo._grading.scales import check_answer
from konkyo.explain._explanation import Explanations
from konkyo.scorers._base import Scorer, Settings
from konkyo.scorers._registry import AUTO_MODEL

if TYPE_CHECKING:
    import pandas


Answers: TypeAlias = "Iterable[Answer | str] | pandas.DataFrame"
RubricSource: TypeAlias = Rubric | Mapping[str, object] | str | os.PathLike[str] | None

Place = str | PathLike[str] | None


def as_answer(given: object, name: str = "answer", id: str = "") -> Answer:
    if isinstance(given, Answer) and isinstance(given.text, str):
        return given
    if isinstance(given, str) or is_missing(given):
        return Answer(id=id, text=str(given) if isinstance(given, str) else "")
    raise wrong_argument(name, given, "Give the answer's text as a string, or a konkyo.Answer that holds one.")


def as_answers(given: object) -> Sequence[Answer]:
    """Plain strings are numbered from 1."""
    if is_frame(given):
        return read_sheet(given)
    if isinstance(given, Sheet):
        return given
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        mend = "Give a list of answers or of strings, a data frame, or what konkyo.read_sheet(path) returns."
        raise wrong_argument("answers", given, mend)
    return [as_answer(answer, f"answers[{row}]", str(row + 1)) for row, answer in enumerate(given)]


def as_rubric(given: object) -> Rubric | None:
    """Take a rubric in any of its forms, and warn if its points miss its stated total."""
    rubric = _rubric_in(given)
    for remark in total_remarks(rubric) if rubric else ():
        warnings.warn(remark.message, stacklevel=3)
    return rubric


def _rubric_in(given: object) -> Rubric | None:
    if given is None or isinstance(given, Rubric):
        return given
    if isinstance(given, Mapping):
        return rubric_from_dict(dict(given))
    if isinstance(given, str | os.PathLike):
        return read_rubric(given)
    raise wrong_argument("rubric", given, "Give a rubric file's path, or a dict with the same keys.")


def _row(result: Result, text: str) -> dict[str, object]:
    row: dict[str, object] = {name: getattr(result, name) for name in ("id", "question", "decision", "total")}
    for name, mark in result.criteria.items():
        row |= {
            name if name == LONE_CRITERION else f"{name}_score": mark.score,
            f"{name}_confidence": mark.confidence,
            f"{name}_variance": mark.variance,
            f"{name}_evidence": [text[start:end] for start, end in mark.evidence],
        }
    return row | {
        "confidence": result.confidence,
        "reasons": [why.code for why in result.reasons],
        "model": result.model,
    }


class Results(list[Result]):
    """A plain list of results, with `to_frame` and `notes`."""

    def __init__(
        self,
        results: Iterable[Result] = (),
        answers: Sequence[Answer] = (),
        notes: Callable[[], dict[str, list[Reason]]] = dict,
    ) -> None:
        super().__init__(results)
        self._notes = notes
        labels = answers.frame_index() if isinstance(answers, Sheet) else None
        self._index, self._texts = labels, [answer.text for answer in answers]
        self._as_graded = tuple(self)

    def notes(self) -> dict[str, list[Reason]]:
        """As `Grader.notes`, for these very answers: whether they are like the sample, and so what is promised."""
        return self._notes()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy takes the notes along, and leaves the model behind."""
        return Results, (list(self),), {**vars(self), "_notes": self.notes().copy}

    def to_frame(self) -> pandas.DataFrame:
        """A row a result, in the order of the answers. Those from a data frame keep its index, and so join to it."""
        try:
            import pandas
        except ImportError as error:
            raise InputError("to_frame needs pandas. Install it with `pip install pandas`.") from error
        if tuple(self) != self._as_graded:
            raise InputError("This list has been changed since it was graded. Call to_frame first, and change that.")
        return pandas.DataFrame(list(map(_row, self, self._texts)), index=self._index)


def _place(name: str, value: Place) -> str | None:
    return value if value is None or isinstance(value, str) else str(as_path(name, value))


class Grader(ModelSet):
    """Marks the questions that it has learned. Make one with `fit` or `load`. docs/reference/models.md has the methods.

    Wherever it takes answers, they can be a sheet from `read_sheet`, a pandas data frame, or a list of `Answer`s or of
    plain strings. An answer that names no question goes to the model's only one.

    >>> right = [Answer(text=f"The air pressure is low at {height} m.", scores={"A": 1}) for height in range(20)]
    >>> wrong = [Answer(text=f"It is very cold at {height} m.", scores={"A": 0}) for height in range(20)]
    >>> grader = Grader.fit(right + wrong, model="quick")
    >>> grader.models
    {'q1': 'quick'}
    """

    @classmethod
    def fit(
        cls,
        answers: Answers,
        *,
        model: str | type[Scorer] | object = AUTO_MODEL,
        rubric: RubricSource = None,
        budget: Budget | None = None,
        marks_are_random: bool = False,
        seed: int = 0,
        device: str = "auto",
        encoder: Place = None,
        epochs: int | None = None,
        loss: str | None = None,
        vectors: Place = None,
        corpus: Place = None,
        as_published: bool = False,
        learn_embeddings: bool = False,
        reader: Place = None,
        llm_url: str | None = None,
        llm_name: str | None = None,
        llm_allow: str | None = None,
        progress: Progress = silent,
    ) -> Grader:
        """Learn each question from its marked answers. The options are those of `konkyo train`.

        `model` is a name, a subclass of `konkyo.scorers.Scorer`, or a scikit-learn pipeline over texts. `rubric` is a
        file's path, or a dict with the same keys. With the default model, a rubric that says what is right
        needs no marks.

        Marked answers that lie together, or are unlike the unmarked ones, teach the model but allow no automatic marks.
        `marks_are_random` states that they are a random sample, wherever they lie.

        >>> rubric = {"questions": {"q1": {"criteria": {"A": {"scores": [0, 1]}}}}}
        >>> Grader.fit(marked, model="quick", rubric=rubric, budget=Budget(max_error=0.02)).questions
        ('q1',)
        """
        budget = as_budget(budget, Budget())
        settings = Settings(
            seed=as_whole_number("seed", seed),
            device=device,
            encoder=_place("encoder", encoder),
            epochs=None if epochs is None else as_whole_number("epochs", epochs),
            loss=loss,
            vectors=_place("vectors", vectors),
            corpus=_place("corpus", corpus),
            as_published=as_published,
            learn_embeddings=learn_embeddings,
            reader=_place("reader", reader),
            llm_url=llm_url,
            llm_name=llm_name,
            llm_allow=llm_allow,
        )
        given, read = as_answers(answers), as_rubric(rubric)
        given = with_absences(given, rubrics_for(given, read))
        learned = learn(
            given,
            model=model,
            rubric=read,
            settings=settings,
            progress=progress,
            marks_are_random=marks_are_random,
        )
        grader = cls(learned, budget)
        grader.check_samples(given)
        return grader

    @property
    def questions(self) -> tuple[str, ...]:
        return tuple(self.by_question)

    @property
    def models(self) -> dict[str, str]:
        """The name of each question's kind of model."""
        return {str(name): question.model.name for name, question in self.by_question.items()}

    @property
    def model(self) -> str:
        """The name of the kind of model; where the questions have different ones, their names joined by "+"."""
        return "+".join(dict.fromkeys(self.models.values()))

    def notes(self, budget: Budget | None = None) -> dict[str, list[Reason]]:
        """For each question, what to expect of its automatic marks, and what could not be learned.

        >>> [note.code for note in grader.notes()["q1"]]
        ['outlook']
        """
        limits = as_budget(budget, self._budget)
        return self.notes_on(lambda _: limits, {})

    def grade(
        self, answers: Answers, *, budget: Budget | None = None, method: str | None = None, progress: Progress = silent
    ) -> Results:
        """A list of one result for each answer, in order. A person's marks are passed on unchanged.

        A student who is stated to be absent, or answered none of several questions, gets `absent` and a total of NaN.
        Answers that are unlike the model's sample all get `review`, and some of them the reason `sample`: mark those,
        and grade them all again. The list's `notes()` say what was found, and its `to_frame()` gives a data frame.

        >>> [result.decision for result in grader.grade([marked[0], "The air pressure is low at 99 m."])]
        ['marked', 'auto']
        """
        given = as_answers(answers)
        return self._graded(given, with_absences(given, self.rubrics_for(given)), budget, method, progress)

    def predict(
        self, answers: Answers, *, budget: Budget | None = None, method: str | None = None, progress: Progress = silent
    ) -> Results:
        """As `grade`, but from the model alone, whatever marks the answers carry.

        >>> grader.predict([Answer(text="It is very cold at 99 m.", scores={"A": 1})])[0].total
        0.0
        """
        given = as_answers(answers)
        bare = [without_marks(answer) for answer in with_absences(given, self.rubrics_for(given))]
        return self._graded(given, bare, budget, method, progress)

    def _graded(
        self,
        given: Sequence[Answer],
        answers: Sequence[Answer],
        budget: Budget | None,
        method: str | None,
        progress: Progress,
    ) -> Results:
        limits = as_budget(budget, self.budget)
        batches = self.batches(lambda _: limits, lambda _: False)
        results = batches.checked(answers, self.unchecked_results(answers, limits, method, progress))
        return Results(
            self.with_awards(answers, results), given, partial(self.notes_on, lambda _: limits, batches.findings)
        )

    def explain(self, answer: Answer | str, method: str | None = None) -> Explanations:
        """A dict of each criterion's `konkyo.explain.Explanation`: a weight for every word. A notebook draws it.

        >>> grader.explain("The air pressure is low at 99 m.")["A"].top(1)[0][0]
        'pressure'
        """
        bare = without_marks(as_answer(answer))
        question = self.model_of(bare)
        check_answer(bare, question.rubric)
        return question.explain(bare, method)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write a model folder, replacing an earlier model there. docs/reference/commands.md has the format.

        >>> grader.save(folder)
        """
        write_folder(as_path("folder", folder), self.by_question, self._budget)

    @classmethod
    def load(
        cls,
        folder: str | PathLike[str],
        *,
        device: str = "auto",
        encoder: Place = None,
        reader: Place = None,
        scorer: type[Scorer] | None = None,
        llm_url: str | None = None,
        llm_name: str | None = None,
        llm_allow: str | None = None,
    ) -> Grader:
        """Open a model folder. `encoder` and `reader` say where its pretrained models now lie, if they have moved.

        A model that was trained with a `Scorer` of your own needs that class as `scorer`. A folder never names a
        language model's server, so the `llm` options are needed again.

        >>> grader.save(folder)
        >>> Grader.load(folder).model
        'quick'
        """
        settings = Settings(device=device, encoder=_place("encoder", encoder), reader=_place("reader", reader))
        settings = replace(settings, llm_url=llm_url, llm_name=llm_name, llm_allow=llm_allow)
        return cls(*read_folder(as_path("folder", folder), settings, [] if scorer is None else [scorer]))
