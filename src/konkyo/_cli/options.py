"""The flags that several commands share, each declared once."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypedDict

import typer

from konkyo._core.error_budget import Budget
from konkyo._core.messages import Text, for_terminal, join, tr
from konkyo._files import ReadOptions, Sheet, SheetStream, load_sheet
from konkyo._files.sheets.options import flag_of
from konkyo._files.sheets.score_checks import check_grades
from konkyo.scorers._registry import AUTO_MODEL, model_names

if TYPE_CHECKING:
    from konkyo._grading.grader import Grader
    from konkyo.scorers._base import Settings


Command = Callable[..., None]

SheetPath = Annotated[Path, typer.Argument(help=tr("Answers in .csv, .xlsx, .json or .jsonl."), show_default=False)]
ModelPath = Annotated[Path, typer.Argument(help=tr("A model folder from `konkyo train`."), show_default=False)]
Device = Annotated[str, typer.Option(metavar="NAME", help=tr("cpu, cuda or mps; auto takes a GPU where there is one."))]
MovedEncoder = Annotated[
    str | None,
    typer.Option("--encoder", metavar="FOLDER", help=tr("Where the model's base encoder lies, if it has moved.")),
]
MovedReader = Annotated[
    str | None, typer.Option("--reader", metavar="FOLDER", help=tr("Where the model's reader lies, if it has moved."))
]
Method = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help=tr(
            "How evidence is found: contribution, attention, saliency, input-x-gradient, "
            "integrated-gradients, quotation or random. Each model offers some, and has a default."
        ),
    ),
]
MaxGap = Annotated[
    float | None,
    typer.Option(
        metavar="POINTS",
        min=0,
        help=tr("Send an answer to a third person if its two markers differ by more than this."),
    ),
]
MarksAreRandom = Annotated[
    bool,
    typer.Option(
        "--marks-are-random",
        help=tr("State that the marked rows are a random sample, although they lie together."),
        rich_help_panel=tr("Error budget"),
    ),
]
RosterPath = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help=tr("The students, in .xlsx or .csv: their order, who was absent, and estimates.")
    ),
]
Ray = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help=tr("Spread the work with Ray: `local`, or a cluster's address."))
]

_ONE, _MANY = str | None, list[str] | None
# By field of ReadOptions: the type, what follows the flag, and its help.
_FLAGS: dict[str, tuple[Any, str | None, str]] = {
    "text_columns": (_MANY, "COLUMN", tr("The answers: a header or a letter. Repeat for each question.")),
    "score_columns": (_MANY, "COLUMN", tr("The marks. Repeat for each criterion; A=COLUMN names it A.")),
    "evidence_columns": (_MANY, "COLUMN", tr("Quotations that earned a mark; A=COLUMN for A's.")),
    "second_score_columns": (_MANY, "COLUMN", tr("A second marker's marks; A=COLUMN for A's.")),
    "id_columns": (_MANY, "COLUMN", tr("The ids. Repeat to join columns, such as class and number.")),
    "student_columns": (_MANY, "COLUMN", tr("Join a student's rows by this column. Repeat to use several.")),
    "name_columns": (_MANY, "COLUMN", tr("The students' names. Repeat for a name in two columns.")),
    "keep_apart": (bool | None, None, tr("Leave answers unjoined where it is unclear whose they are.")),
    "question_column": (_ONE, "COLUMN", tr("Which question each row answers.")),
    "ignore_columns": (_MANY, "COLUMN", tr("Carry a column along unread. Repeat for more.")),
    "marks_only": (_MANY, "COLUMN", tr("A question with marks and no answers, such as a drawing. Repeat for more.")),
    "blanks": (
        _ONE,
        "answers|absent|unasked",
        tr("An empty cell is blank; an empty row is absent; or it was not asked."),
    ),
    "grades": (_ONE, "LIST", tr('Grades from lowest to highest, "C,B,A", or with points, "×=0,△=2,○=5".')),
    "repeats": (_ONE, "last|first|all", tr("Which rows count, where a student sent a form more than once.")),
    "zeros": (_ONE, "marks|unmarked", tr("Whether an export's zeros are marks, or answers that await marking.")),
    "accept_scores": (bool | None, None, tr("Scores far beyond the others are meant, and no slips.")),
    "worksheet": (_ONE, "NAME", tr("The worksheet of a workbook, by name or position; or a file in a .zip.")),
    "worksheets_are": (_ONE, "classes|questions", tr("Read the worksheets of one shape together.")),
    "header_row": (int | None, "N", tr("The row with the column names; 0 if there is none.")),
    "encoding": (_ONE, "NAME", tr("Such as utf-8, cp932, euc-jp, utf-16 or cp1252.")),
    "delimiter": (_ONE, "CHAR", tr("One character, or comma, semicolon or tab.")),
}
_PANEL = tr("Reading the sheet (guessed unless given)")


def flags(parameter: str, build: Callable[..., object]) -> Callable[[Command], Command]:
    """Replace a command's `parameter` with the parameters of `build`, and hand the command what `build` returns."""
    added = inspect.signature(build, eval_str=True).parameters

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command, eval_str=True)
        merged = [p for p in (*signature.parameters.values(), *added.values()) if p.name != parameter]
        merged = [p.replace(kind=inspect.Parameter.KEYWORD_ONLY) for p in merged]

        @functools.wraps(command)
        def with_flags(**values: Any) -> None:
            built = build(**{name: values.pop(name) for name in added})
            command(**values, **{parameter: built})

        with_flags.__signature__ = signature.replace(parameters=merged)  # type: ignore[attr-defined]
        with_flags.__annotations__ = {p.name: p.annotation for p in merged}
        return with_flags

    return decorate


@dataclass(frozen=True)
class BudgetChanges:
    """The limits that the user gave, to lay over a model's own or the defaults."""

    given: dict[str, float]

    def over(self, budget: Budget) -> Budget:
        return replace(budget, **self.given)


def _in_panel(panel: str, metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel=panel)


_LEARNING = tr("Learning §options")
_budget = functools.partial(_in_panel, tr("Error budget"))
_learning = functools.partial(_in_panel, _LEARNING)
_llm = functools.partial(_in_panel, tr("For the model llm"))

LlmUrl = Annotated[str | None, _llm("URL", tr("Your server, such as http://127.0.0.1:8080/v1. Or KONKYO_LLM_URL."))]
LlmName = Annotated[str | None, _llm("NAME", tr("The model's name on that server. Or KONKYO_LLM_NAME."))]
LlmAllow = Annotated[
    str | None, _llm("HOST", tr("Consent to send answers to this other machine. Or KONKYO_LLM_ALLOW."))
]


def _budget_flags(
    max_error: Annotated[
        float | None, _budget("SHARE", tr("Wrong automatic marks, as a share of all answers. 0.05 unless set."))
    ] = None,
    max_auto_error: Annotated[
        float | None,
        _budget("SHARE", tr("Wrong marks, as a share of the automatic ones; kept 9 times in 10. 0.10 unless set.")),
    ] = None,
    confidence: Annotated[
        float | None, _budget("SHARE", tr("Keep both limits with this confidence, such as 0.95."))
    ] = None,
    tolerance: Annotated[
        float | None, _budget("POINTS", tr("The difference, summed over criteria, that is not an error. 0 unless set."))
    ] = None,
) -> BudgetChanges:
    values = {
        "max_error": max_error,
        "max_auto_error": max_auto_error,
        "confidence": confidence,
        "tolerance": tolerance,
    }
    changes = BudgetChanges({name: value for name, value in values.items() if value is not None})
    changes.over(Budget())  # Refuses a bad limit before any long work.
    return changes


def _paper_switch(flag: str, does: str) -> Any:
    return typer.Option(flag, help=does, rich_help_panel=_LEARNING)


AsPublished = Annotated[
    bool, _paper_switch("--as-published", tr("For the papers' models: the paper's own settings, not the tuned ones."))
]
LearnEmbeddings = Annotated[
    bool, _paper_switch("--learn-embeddings", tr("For the papers' models: take no word vectors from the encoder."))
]


@dataclass(frozen=True)
class Training:
    model: str
    rubric: Path | None
    settings: Settings
    given: dict[str, Any]
    """The model and its plain settings, where the user stated them. None marks those that were left off."""

    @property
    def inputs(self) -> list[Path]:
        named = (self.rubric, self.settings.encoder, self.settings.reader, self.settings.vectors, self.settings.corpus)
        return [Path(path) for path in named if path is not None]


def _training_flags(
    model: Annotated[
        str | None,
        _learning(
            "NAME",
            for_terminal(
                tr(
                    "One of: {model_names}. {auto_model} unless set.",
                    model_names=", ".join(model_names()),
                    auto_model=AUTO_MODEL,
                )
            ),
        ),
    ] = None,
    rubric: Annotated[
        Path | None, _learning("FILE", tr("Your table of right answers (.xlsx, .csv), or a rubric in YAML or JSON."))
    ] = None,
    seed: Annotated[int | None, _learning("N", tr("The same seed gives the same result. 0 unless set."))] = None,
    encoder: Annotated[
        str | None, _learning("NAME", tr("For a model that reads with one: a Hugging Face encoder, or its folder."))
    ] = None,
    reader: Annotated[
        str | None, _learning("FOLDER", tr("For the model reader: a local copy of what it downloads."))
    ] = None,
    epochs: Annotated[int | None, _learning("N", tr("For the papers' models: passes over the marked answers."))] = None,
    loss: Annotated[str | None, _learning("NAME", tr("For the papers' models: uns, attn, grad or attn+grad."))] = None,
    vectors: Annotated[str | None, _learning("FILE", tr("For Sato's model: word2vec vectors."))] = None,
    corpus: Annotated[str | None, _learning("FILE", tr("For Sato's model: text to train word2vec on."))] = None,
    as_published: AsPublished = False,
    learn_embeddings: LearnEmbeddings = False,
    device: Device = "auto",
    llm_url: LlmUrl = None,
    llm_name: LlmName = None,
    llm_allow: LlmAllow = None,
) -> Training:
    from konkyo.scorers._base import Settings

    settings = Settings(
        seed=seed or 0,
        device=device,
        encoder=encoder,
        epochs=epochs,
        loss=loss,
        vectors=vectors,
        corpus=corpus,
        as_published=as_published,
        learn_embeddings=learn_embeddings,
        reader=reader,
        llm_url=llm_url,
        llm_name=llm_name,
        llm_allow=llm_allow,
    )
    given: dict[str, Any] = {"model": model, "seed": seed, "epochs": epochs, "loss": loss}
    given |= {"as_published": as_published or None, "learn_embeddings": learn_embeddings or None}
    return Training(AUTO_MODEL if model is None else model, rubric, settings, given)


class Loading(TypedDict):
    """Arguments of `Grader.load`."""

    encoder: str | None
    reader: str | None
    llm_url: str | None
    llm_name: str | None
    llm_allow: str | None


def _loading_flags(
    encoder: MovedEncoder = None,
    reader: MovedReader = None,
    llm_url: LlmUrl = None,
    llm_name: LlmName = None,
    llm_allow: LlmAllow = None,
) -> Loading:
    return Loading(encoder=encoder, reader=reader, llm_url=llm_url, llm_name=llm_name, llm_allow=llm_allow)


with_loading = flags("loading", _loading_flags)
with_budget = flags("budget_changes", _budget_flags)
with_training = flags("training", _training_flags)


def with_sheet_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's `read_options` parameter with the reading flags, and hand it their values."""
    signature = inspect.signature(command, eval_str=True)
    kept = [parameter for name, parameter in signature.parameters.items() if name != "read_options"]
    added = [
        inspect.Parameter(
            f"sheet_{field}",
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[
                kind, typer.Option(flag_of(field), metavar=metavar, help=text, rich_help_panel=_PANEL)
            ],
        )
        for field, (kind, metavar, text) in _FLAGS.items()
    ]

    @functools.wraps(command)
    def with_flags(*arguments: Any, **values: Any) -> None:
        given = {field: values.pop(f"sheet_{field}", None) for field in _FLAGS}
        overrides: dict[str, Any] = {
            field: tuple(value) if isinstance(value, list) else value
            for field, value in given.items()
            if value is not None
        }
        values.setdefault("read_options", ReadOptions(**overrides))
        command(*arguments, **values)

    with_flags.__signature__ = signature.replace(parameters=[*kept, *added])  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in (*kept, *added)}
    return with_flags


def open_sheet(path: Path, read_options: ReadOptions) -> Sheet:
    """Read a sheet, and say how in one line."""
    sheet = load_sheet(path, read_options)
    print(for_terminal(join([sheet.description, Text(".", "。")], "")), file=sys.stderr)
    return sheet


def check_grades_fit_the_model(sheet: SheetStream, read_options: ReadOptions, grader: Grader) -> None:
    """Ask what a sheet's grades are worth, if they may have counted otherwise in the sheet that the model learned."""
    from konkyo._grading.scales import with_scales

    rubrics = {name: with_scales(question.rubric, question.scales) for name, question in grader.by_question.items()}
    check_grades(sheet, read_options, rubrics, of_a_model=True)
