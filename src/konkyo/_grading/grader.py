"""The public `Grader`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike

from konkyo._core.budget import Budget, as_budget
from konkyo._core.errors import InputError, as_path, as_whole_number, listed
from konkyo._core.messages import tr
from konkyo._core.progress import Progress, silent
from konkyo._core.records import Answer, Reason, Result, Unnamed
from konkyo._core.rubric import Rubric
from konkyo._files.rubrics import rubric_notes
from konkyo._grading.batches import Batches, Finding
from konkyo._grading.budget_notes import budget_notes
from konkyo._grading.learning import learn
from konkyo._grading.model_folder import read_folder, write_folder
from konkyo._grading.python_values import Answers, Results, RubricSource, as_answer, as_answers, as_rubric
from konkyo._grading.question import QuestionModel
from konkyo._grading.scales import check_answer
from konkyo._marking.likeness import Traits
from konkyo._marking.sample import Basis
from konkyo.explain._explanation import Explanations
from konkyo.scorers._base import Scorer, Settings
from konkyo.scorers._llm.server import answers_a_batch
from konkyo.scorers._registry import DEFAULT_MODEL, ModelInfo

_CHARACTERS_AT_ONCE = 60_000
_SECONDS_AT_ONCE = 6
_ENOUGH_TO_COMPARE = 500

Place = str | PathLike[str] | None


def _batches(rows: Iterable[int], answers: Sequence[Answer], info: ModelInfo) -> Iterator[list[int]]:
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


def _place(name: str, value: Place) -> str | None:
    return value if value is None or isinstance(value, str) else str(as_path(name, value))


def _without_marks(answer: Answer) -> Answer:
    return replace(answer, scores={}, second_scores={}, evidence={})


class Grader:
    """Marks the questions that it has learned. Make one with `fit` or `load`. docs/reference/models.md has the methods.

    Wherever it takes answers, they can be a sheet from `read_sheet`, a pandas data frame, or a list of `Answer`s or of
    plain strings. An answer that names no question goes to the model's only one.

    >>> right = [Answer(text=f"The air pressure is low at {height} m.", scores={"A": 1}) for height in range(20)]
    >>> wrong = [Answer(text=f"It is very cold at {height} m.", scores={"A": 0}) for height in range(20)]
    >>> grader = Grader.fit(right + wrong, model="quick")
    >>> grader.models
    {'q1': 'quick'}
    """

    def __init__(self, _questions: Mapping[str, QuestionModel], _budget: Budget) -> None:
        self._questions = dict(_questions)
        self._budget = _budget

    @classmethod
    def fit(
        cls,
        answers: Answers,
        *,
        model: str | type[Scorer] | object = DEFAULT_MODEL,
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
        file's path, or a dict with the same keys. With `model="auto"`, a rubric that says what is right needs no marks.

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
        given = as_answers(answers)
        learned = learn(
            given,
            model=model,
            rubric=as_rubric(rubric),
            settings=settings,
            progress=progress,
            marks_are_random=marks_are_random,
        )
        grader = cls(learned, budget)
        grader._check_samples(given)
        return grader

    def _check_samples(self, answers: Sequence[Answer]) -> None:
        """Compare each sample with the unmarked answers of its own sheet, and remember one that is unlike them."""
        # A language model would get requests that nobody was told of. `grade` checks its batches all the same.
        testable = {
            name
            for name, question in self._questions.items()
            if question.sample.basis in ("scattered", "stated") and not question.model.scorer.info.asks_server
        }
        batches = Batches(self._question_of, self._unaided, lambda _: self._budget, lambda _: False, _ENOUGH_TO_COMPARE)
        for position, answer in enumerate(answers):
            if answer.question in testable:
                batches.add(position, answer)
        positions = batches.positions()
        batches.check(dict(zip(positions, self._unaided([answers[at] for at in positions], self._budget), strict=True)))
        self._remember(batches.findings)

    def _remember(self, findings: Mapping[str, Finding]) -> None:
        """A sample that proved unlike its own sheet must not vouch for a later batch."""
        for name, finding in findings.items():
            if finding.basis == "unlike":
                self._set_basis(name, "unlike", finding.fault)

    def _trust_samples(self) -> None:
        """Take the user's word that the marks which lay together were a random sample."""
        for name, question in self._questions.items():
            if question.sample.basis == "together":
                self._set_basis(name, "stated")

    def _set_basis(self, name: str, basis: Basis, fault: str = "") -> None:
        question = self._questions[name]
        self._questions[name] = replace(question, sample=question.sample._replace(basis=basis, fault=fault))

    @property
    def budget(self) -> Budget:
        """The error budget that `grade` keeps to unless it is given another."""
        return self._budget

    @property
    def questions(self) -> tuple[str, ...]:
        return tuple(self._questions)

    @property
    def models(self) -> dict[str, str]:
        """The name of each question's kind of model."""
        return {str(name): question.model.name for name, question in self._questions.items()}

    @property
    def model(self) -> str:
        """The name of the kind of model; where the questions have different ones, their names joined by "+"."""
        return "+".join(dict.fromkeys(self.models.values()))

    @property
    def _asks_server(self) -> bool:
        return any(question.model.scorer.info.asks_server for question in self._questions.values())

    def notes(self, budget: Budget | None = None) -> dict[str, list[Reason]]:
        """For each question, what to expect of its automatic marks, and what could not be learned.

        >>> [note.code for note in grader.notes()["q1"]]
        ['outlook']
        """
        limits = as_budget(budget, self._budget)
        return self._notes(lambda _: limits, {})

    def _notes(self, budget_of: Callable[[str], Budget], findings: Mapping[str, Finding]) -> dict[str, list[Reason]]:
        if len(self._questions) == 1:  # Its answers may name no question.
            findings = dict(zip(self._questions, findings.values(), strict=False))
        return {
            name: [
                *rubric_notes(Rubric({name: question.rubric})),
                *question.notes(
                    budget_notes(
                        question.held_out, question.scales, question.sample, budget_of(name), findings.get(name)
                    )
                ),
            ]
            for name, question in self._questions.items()
        }

    def _question_of(self, answer: Answer) -> QuestionModel:
        if isinstance(answer.question, Unnamed) and len(self._questions) == 1:
            return next(iter(self._questions.values()))
        if answer.question not in self._questions:
            raise InputError(
                tr(
                    "{where}: the model has not learned the question {question!r}, only {questions}. Correct the "
                    "question's name, or train on marked answers to it.",
                    where=answer.where,
                    question=answer.question,
                    questions=listed(self._questions),
                )
            )
        return self._questions[answer.question]

    def _methods(self, wanted: str | None) -> list[str]:
        """The ways in which the questions find evidence. It refuses one that any of them lacks."""
        return list(dict.fromkeys(question.model.method(wanted) for question in self._questions.values()))

    def _results(
        self,
        answers: Sequence[Answer],
        budget: Budget,
        method: str | None = None,
        progress: Progress = silent,
        *,
        evidence: bool = True,
    ) -> list[Result]:
        """The results as if the answers were like the sample. `Batches` must check that before anybody sees them."""
        self._methods(method)
        rows: dict[str, list[int]] = {}
        for row, answer in enumerate(answers):
            check_answer(answer, self._question_of(answer).rubric)
            rows.setdefault(answer.question, []).append(row)
        results: dict[int, Result] = {}
        done, total = 0, sum(len(answer.text) + 1 for answer in answers)
        for own in rows.values():
            question = self._question_of(answers[own[0]])
            for batch in _batches(own, answers, question.model.scorer.info):
                graded = question.grade([answers[row] for row in batch], budget, method, evidence=evidence)
                results.update(zip(batch, graded, strict=True))
                done += sum(len(answers[row].text) + 1 for row in batch)
                progress("Marking", done / total)
        return [results[row] for row in range(len(answers))]

    def _unaided(self, answers: Sequence[Answer], budget: Budget) -> list[Result]:
        return self._results([_without_marks(answer) for answer in answers], budget, evidence=False)

    def _batches(self, budget_of: Callable[[str], Budget], stays: Callable[[Answer], bool]) -> Batches:
        return Batches(self._question_of, self._unaided, budget_of, stays)

    def _checked(
        self,
        answers: Sequence[Answer],
        budget: Budget | None,
        method: str | None,
        progress: Progress = silent,
        *,
        given: Sequence[Answer] = (),
        recent: dict[str, Traits] | None = None,
    ) -> Results:
        """`given` is the sheet that the answers came from, and `recent` is as in `Batches.check`."""
        limits = as_budget(budget, self._budget)
        batches = self._batches(lambda _: limits, lambda _: False)
        results = batches.checked(answers, self._results(answers, limits, method, progress), recent)
        return Results(results, given or answers, partial(self._notes, lambda _: limits, batches.findings))

    def grade(
        self, answers: Answers, *, budget: Budget | None = None, method: str | None = None, progress: Progress = silent
    ) -> Results:
        """A list of one result for each answer, in order. A person's marks are passed on unchanged.

        Answers that are unlike the model's sample all get `review`, and some of them the reason `sample`: mark those,
        and grade them all again. The list's `notes()` say what was found, and its `to_frame()` gives a data frame.

        >>> [result.decision for result in grader.grade([marked[0], "The air pressure is low at 99 m."])]
        ['marked', 'auto']
        """
        given = as_answers(answers)
        return self._checked(given, budget, method, progress)

    def predict(
        self, answers: Answers, *, budget: Budget | None = None, method: str | None = None, progress: Progress = silent
    ) -> Results:
        """As `grade`, but from the model alone, whatever marks the answers carry.

        >>> grader.predict([Answer(text="It is very cold at 99 m.", scores={"A": 1})])[0].total
        0.0
        """
        given = as_answers(answers)
        return self._checked([_without_marks(answer) for answer in given], budget, method, progress, given=given)

    def explain(self, answer: Answer | str, method: str | None = None) -> Explanations:
        """A dict of each criterion's `konkyo.explain.Explanation`: a weight for every word. A notebook draws it.

        >>> grader.explain("The air pressure is low at 99 m.")["A"].top(1)[0][0]
        'pressure'
        """
        bare = _without_marks(as_answer(answer))
        question = self._question_of(bare)
        check_answer(bare, question.rubric)
        return question.explain(bare, method)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write a model folder, replacing an earlier model there. docs/reference/commands.md has the format.

        >>> grader.save(folder)
        """
        write_folder(as_path("folder", folder), self._questions, self._budget)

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
