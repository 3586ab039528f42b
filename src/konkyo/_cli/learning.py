"""Learn for `train` and `mark`, with the options that were given over those that the sheet's records carry."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from konkyo._cli.options import BudgetChanges, Training, open_sheet
from konkyo._cli.summary import progress_bar, say, say_requests
from konkyo._core.earlier import Options
from konkyo._core.error_budget import Budget
from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import Answer, by_question
from konkyo._core.rubric import Award, Rubric
from konkyo._files import ReadOptions, Sheet
from konkyo._files.sheets.options import flag_of
from konkyo.scorers._registry import AUTO_MODEL, scorer_class

if TYPE_CHECKING:
    from konkyo._grading.grader import Grader


_OF_READING = ("grades", "blanks", "marks_only")
_OF_SETTINGS = ("seed", "epochs", "loss", "as_published", "learn_embeddings")
_FILES = ("encoder", "reader", "vectors", "corpus")
_OF_ANY_MODEL = (*_OF_READING, "seed", "max_gap", "rubric")


def _as_flags(options: Mapping[str, Any]) -> str:
    return " ".join(
        flag_of(name) if value is True else f"{flag_of(name)} {value:{'g' if isinstance(value, float) else ''}}"
        for name, value in options.items()
    )


def _differences(budget: Budget, other: Budget) -> dict[str, Any]:
    return {name: value for name, value in asdict(budget).items() if value != getattr(other, name)}


def _among(options: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: options[name] for name in names if name in options}


def _options_in(answers: Iterable[Answer]) -> dict[str, Options]:
    """By question, the options of the run that wrote its rows."""
    found: dict[str, Options] = {}
    for answer in answers:
        if answer.earlier and answer.earlier.options:
            found.setdefault(answer.question, answer.earlier.options)
    return found


def open_with_earlier_options(path: Path, read_options: ReadOptions) -> tuple[Sheet, ReadOptions]:
    """Read a sheet, and read it again if its records say that its grades or blanks meant something else."""
    sheet = open_sheet(path, read_options)
    earlier = next(iter(_options_in(sheet).values()), Options())
    left_off = _among(earlier.flags, (name for name in _OF_READING if not getattr(read_options, name)))
    if not left_off:
        return sheet, read_options
    read_options = replace(read_options, **left_off)
    return open_sheet(path, read_options), read_options


def grading_options(sheet: Iterable[Answer], budget: Budget, limits: BudgetChanges, marks_are_random: bool) -> Options:
    """The options for `grade`, whose model has a `budget`. The first row speaks for a sheet that may be very long."""
    earlier = next(iter(_options_in(islice(sheet, 1)).values()), Options(budget=budget))
    is_random = marks_are_random or earlier.marks_are_random
    return replace(earlier, budget=limits.over(earlier.budget), marks_are_random=is_random, rubric={})


@dataclass(frozen=True)
class RunOptions:
    """The options of one run of `mark`."""

    by_question: dict[str, Options]
    training: Training
    method: str | None
    max_gap: float | None
    carried: Mapping[str, Any]
    """The options that were left off, and come from the records."""
    missing: Mapping[str, str]
    """Those that were left off, and that a record must not supply."""
    unchanged: Mapping[str, Mapping[str, Any]]
    """By question, the limits that were given, but that its automatic marks were not decided under."""

    def learn(self, sheet: Sheet, ray: str | None, frozen: Collection[str], awards: Mapping[str, Award]) -> Grader:
        """Learn for `mark`, unless a file was left off: a model without it would give other marks."""
        if self.missing:
            raise InputError(
                tr(
                    "{name} was marked with {missing}, and this run has to learn. Give that again. To do without "
                    "it, start again from the sheet that you first marked.",
                    name=sheet.path.name,
                    missing=_as_flags(self.missing),
                )
            )
        questions = list(self.by_question.values())
        stated = all(options.marks_are_random for options in questions)
        return learn_from_flags(
            sheet,
            self.training,
            questions[0].budget,
            ray,
            self.method,
            marking=True,
            marks_are_random=stated,
            frozen=frozen,
            awards=awards,
        )

    def remarks(self) -> Iterator[str]:
        if self.carried:
            yield tr("As in the earlier run: {carried}.", carried=_as_flags(self.carried))
        for name, limits in self.unchanged.items():
            yield (
                tr(
                    "{name} keeps the limits that its automatic marks were given under. To decide them afresh "
                    "with {limits}, add --learn-again.",
                    name=name,
                    limits=_as_flags(limits),
                )
            )


def run_options(
    sheet: Sheet,
    training: Training,
    limits: BudgetChanges,
    reading: ReadOptions,
    *,
    method: str | None,
    max_gap: float | None,
    learn_again: bool,
    marks_are_random: bool = False,
) -> RunOptions:
    """Lay the given options over the recorded ones. A question whose automatic marks stay keeps its limits."""
    from konkyo._marking.audit import rests_on_a_model
    from konkyo._marking.results import is_final

    recorded = _options_in(sheet)
    first = next(iter(recorded.values()), Options())
    stated = {"method": method, "max_gap": max_gap, **{name: getattr(reading, name) or None for name in _OF_READING}}
    given = {name: value for name, value in (stated | training.given).items() if value is not None}
    files = {"rubric": training.rubric, **{name: getattr(training.settings, name) for name in _FILES}}
    named = {name: Path(path).name for name, path in files.items() if path is not None}
    flags, to_repeat = dict(first.flags), dict(first.to_repeat)
    if given.get("model") not in (None, (flags | to_repeat).get("model", AUTO_MODEL)):
        flags, to_repeat = _among(flags, _OF_ANY_MODEL), _among(to_repeat, _OF_ANY_MODEL)
    carried = {name: value for name, value in flags.items() if name not in given}
    missing = {name: value for name, value in to_repeat.items() if name not in given | named}
    flags, to_repeat = flags | given, missing | named
    settings = replace(training.settings, **_among(flags, _OF_SETTINGS))
    training = replace(training, model=flags.get("model", training.model), settings=settings)
    if scorer_class(training.model).info.asks_server:
        to_repeat["model"] = flags.pop("model")

    standing = {a.question for a in sheet if a.earlier and a.earlier.result and rests_on_a_model(a.earlier.result)}
    final = {answer.question for answer in sheet if is_final(answer)}
    by_question, unchanged = {}, {}
    for name in dict.fromkeys(answer.question for answer in sheet):
        earlier = recorded.get(name, Options(budget=first.budget))
        budget = earlier.budget if name in final else limits.over(earlier.budget)
        if budget != earlier.budget and name in recorded and name in standing and not learn_again:
            unchanged[name], budget = _differences(budget, earlier.budget), earlier.budget
        carried |= {key: value for key, value in _differences(budget, Budget()).items() if key not in limits.given}
        is_random = marks_are_random or earlier.marks_are_random
        by_question[name] = replace(
            earlier, budget=budget, marks_are_random=is_random, flags=flags, to_repeat=to_repeat
        )
    return RunOptions(by_question, training, flags.get("method"), flags.get("max_gap"), carried, missing, unchanged)


def _in_first_order(sheet: Sheet) -> list[Answer]:
    """Undo any sorting for review, since the order decides the folds and so the model."""
    from konkyo._marking.sample import first_place

    return [answer for part in sheet.stream.parts or [sheet.stream] for answer in sorted(part, key=first_place)]


def learn_from_flags(
    sheet: Sheet,
    training: Training,
    budget: Budget,
    ray: str | None,
    method: str | None = None,
    *,
    marking: bool,
    marks_are_random: bool,
    frozen: Collection[str] = (),
    awards: Mapping[str, Award] | None = None,
) -> Grader:
    """Learn a sheet, whose other answers are marked next if `marking`. The `frozen` questions' samples were checked."""
    from konkyo._files.rubrics import read_rubric
    from konkyo._grading.grader import Grader
    from konkyo._grading.learning import learn, rubrics_of
    from konkyo._marking.awards import with_standing_awards
    from konkyo._run.ray_cluster import check_ray
    from konkyo._run.training import learn_on_ray

    check_ray(ray)
    rubric = read_rubric(training.rubric) if training.rubric else None
    if awards:
        rubric = Rubric(with_standing_awards(rubrics_of(by_question(sheet), rubric or Rubric()), awards))
    has_draws = any(answer.earlier and answer.earlier.drawn for answer in sheet)
    if (picked := sum(answer.picked for answer in sheet if answer.earlier)) and not has_draws:
        say(
            tr(
                "{picked:,} answers were marked after an earlier run. They teach the model, but the error "
                "budget rests on the others. If you chose them at random, change their decision to `marked` "
                "(採点済み).",
                picked=picked,
            )
        )
    if scorer_class(training.model).info.asks_server:
        asked = {(a.question, a.text) for a in sheet if a.text.strip() and (marking or a.scores)}
        say_requests(len(asked), training.settings.llm_url)
    with progress_bar() as progress:
        run = None if ray is None else partial(learn_on_ray, ray)
        learned = learn(
            _in_first_order(sheet),
            model=training.model,
            rubric=rubric,
            settings=training.settings,
            method=method,
            progress=progress,
            run=run,
            marks_are_random=marks_are_random,
            bases=dict.fromkeys(frozen, "unchecked"),
            marks_copies=not marking,
        )
    grader = Grader(learned, budget)
    if not marking:
        grader.check_samples(sheet)
    return grader
