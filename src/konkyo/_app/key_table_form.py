"""A teacher's table of right answers as the page corrects it, and what each of its rows is understood to mean."""

from __future__ import annotations

import json
from collections import Counter
from dataclasses import asdict, dataclass, replace
from typing import Annotated

from pydantic import Field

from konkyo._app.rubric_form import Fields, UnreadForm
from konkyo._core.messages import Text, tr
from konkyo._core.question_names import match_names
from konkyo._core.records import Reason, plain_number
from konkyo._core.rubric import QuestionRubric, Rubric, UnreadNote
from konkyo._exam.store import Exam
from konkyo._exam.upload import is_bare
from konkyo._files.rubrics import rubric_to_dict
from konkyo._files.rubrics.guide_lines import GuideLine, guide_lines
from konkyo._files.rubrics.key_table.remarks import counted_points, marking_in_words, name_remarks, total_remarks
from konkyo._files.rubrics.key_table.table import KINDS, MOST_QUESTIONS, KeyTable, TableRow

_MOST_NOTES = 100


class RowForm(Fields):
    name: str
    section: str = ""
    prompt: str = ""
    answer: str = ""
    points: str = ""
    aspect: str = ""
    kind: str = ""
    choices: str = ""
    note: str = ""
    doubts: list[UnreadForm] = Field(default_factory=list, max_length=_MOST_NOTES)
    ignored: list[str] = Field(default_factory=list, max_length=_MOST_NOTES)
    skipped: bool = False
    """The question keeps the rubric that it has."""


class TableForm(Fields):
    rows: Annotated[list[RowForm], Field(min_length=1, max_length=MOST_QUESTIONS)]
    total: Annotated[float, Field(ge=0, le=1_000_000)] | None = None
    language: str = "ja"
    notes: list[str] = Field(default_factory=list, max_length=_MOST_NOTES)


@dataclass(frozen=True)
class Upload:
    """`table` is None for a file that is no table of right answers."""

    table: TableForm | None = None
    remarks: tuple[Reason, ...] = ()


@dataclass(frozen=True)
class RowCheck:
    kind: str
    marking: Reason
    guide: list[GuideLine]
    unread: list[str]
    remarks: list[Reason]
    fault: Reason | None
    question: str | None
    """The exam's question that the row is for."""
    replaces: Reason | None
    """How that question is marked now, if the row would change it."""


@dataclass(frozen=True)
class TableCheck:
    rows: list[RowCheck]
    remarks: list[Reason]
    points: float
    kinds: list[Reason]
    spare_questions: list[str]
    """The exam's questions that no row is for."""
    rubric: str
    """As JSON text, since a browser would sort the names of an object."""


def upload_of(table: KeyTable) -> Upload:
    fields = {name: value for name, value in asdict(table).items() if name != "remarks"}
    return Upload(TableForm.model_validate(fields), tuple(table.remarks))


def _table_in(form: TableForm) -> KeyTable:
    rows = [
        TableRow(
            **row.model_dump(exclude={"skipped", "doubts"}),
            doubts=[UnreadNote(doubt.text, doubt.affects) for doubt in row.doubts],
        )
        for row in form.rows
    ]
    return KeyTable(rows, form.total, form.language, form.notes)


def _present(question: QuestionRubric) -> Text:
    return tr(
        "{marking} ({points} points)", marking=marking_in_words(question), points=plain_number(question.full_marks)
    )


def check_table(exam: Exam, form: TableForm) -> TableCheck:
    """Say what each row means for this exam, and give the rubric that accepting them would save."""
    from konkyo._files.rubrics.key_table.questions import understand

    with exam.snapshot() as db:
        present, has_sheet = db.rubric.questions, bool(db.settings.file)
    understood, names = understand(_table_in(form)), Counter(row.name for row in form.rows)
    matched, rows, questions = match_names(names, present), [], {}
    for row, found in zip(form.rows, understood, strict=True):
        name = matched.get(row.name) or (row.name if found.question.marks_only or not has_sheet else None)
        old, new = present.get(name or ""), found.question
        # A question that was dropped or given to everyone in the app stays so.
        new = replace(new, award=new.award or old.award) if old else new
        fault = found.fault or (tr("Another row is for this question.") if names[row.name] > 1 else None)
        if name and not (row.skipped or fault):
            questions[name] = new
        unread = [note.text for note in new.unread]
        rows.append(
            RowCheck(
                kind=found.kind,
                marking=Reason("marking", marking_in_words(new)),
                guide=[line for each in new.criteria for line in guide_lines(new, each) if line.words not in unread],
                unread=unread,
                remarks=[Reason("remark", remark) for remark in found.remarks],
                fault=Reason("fault", fault) if fault else None,
                question=name,
                replaces=Reason("present", _present(old)) if old and old != new and not is_bare(old) else None,
            )
        )
    whole = Rubric({row.name: found.question for row, found in zip(form.rows, understood, strict=True)}, form.total)
    return TableCheck(
        rows=rows,
        remarks=[*total_remarks(whole), *name_remarks(whole, present if has_sheet else ())],
        points=counted_points(whole.questions.values()),
        kinds=[Reason(kind, title) for kind, title in KINDS.items()],
        spare_questions=[name for name in present if name not in matched.values()],
        rubric=json.dumps(rubric_to_dict(Rubric(questions, form.total)), ensure_ascii=False),
    )
