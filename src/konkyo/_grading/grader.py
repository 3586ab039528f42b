"""The public `Grader`."""

from __future__ import annotations

from dataclasses import replace
from os import PathLike

from konkyo._core.budget import Budget, as_budget
from konkyo._core.errors import as_path, as_whole_number
from konkyo._core.progress import Progress, silent
from konkyo._core.records import Answer, Reason
from konkyo._grading.learning import learn
from konkyo._grading.model_folder import read_folder, write_folder
from konkyo._grading.model_set import ModelSet, without_marks
from konkyo._grading.python_values import Answers, Results, RubricSource, as_answer, as_answers, as_rubric
from konkyo._grading.scales import check_answer
from konkyo.explain._explanation import Explanations
from konkyo.scorers._base import Scorer, Settings
from konkyo.scorers._registry import DEFAULT_MODEL

Place = str | PathLike[str] | None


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

        Answers that are unlike the model's sample all get `review`, and some of them the reason `sample`: mark those,
        and grade them all again. The list's `notes()` say what was found, and its `to_frame()` gives a data frame.

        >>> [result.decision for result in grader.grade([marked[0], "The air pressure is low at 99 m."])]
        ['marked', 'auto']
        """
        given = as_answers(answers)
        return self.checked_results(given, budget, method, progress)

    def predict(
        self, answers: Answers, *, budget: Budget | None = None, method: str | None = None, progress: Progress = silent
    ) -> Results:
        """As `grade`, but from the model alone, whatever marks the answers carry.

        >>> grader.predict([Answer(text="It is very cold at 99 m.", scores={"A": 1})])[0].total
        0.0
        """
        given = as_answers(answers)
        return self.checked_results([without_marks(answer) for answer in given], budget, method, progress, given=given)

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
