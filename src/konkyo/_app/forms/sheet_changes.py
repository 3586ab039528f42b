"""What a person can change on the sheet screen. Each change gives the screen as it then stands."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from konkyo._app.exams.attempt import Attempt
from konkyo._app.exams.errors import ConflictError
from konkyo._app.exams.exam import Exam
from konkyo._app.exams.library import safe_file_name
from konkyo._app.exams.rereading import attempt_now, move_rubrics, read_again, require_not_started, take_reading
from konkyo._app.forms.column_roles import Use, with_use, without_columns
from konkyo._app.forms.sheet_view import SheetView, sheet_view
from konkyo._core.errors import InputError
from konkyo._core.files import atomic_file
from konkyo._files import ReadOptions
from konkyo._files.layout.column_flags import listed
from konkyo._files.peeking import peek


def view_of(exam: Exam) -> SheetView:
    with exam.reading() as db:
        require_not_started(db)
        return sheet_view(db, attempt_now(exam, db))


def _change(exam: Exam, changed: Callable[[Attempt], Attempt]) -> SheetView:
    with exam.writing() as db:
        require_not_started(db)
        new = changed(old := attempt_now(exam, db))
        take_reading(exam, db, old, new)
        return sheet_view(db, new)


def set_reading(exam: Exam, reading: ReadOptions, *, fresh_roles: bool) -> SheetView:
    def changed(old: Attempt) -> Attempt:
        is_stale = fresh_roles and peek(old.path, reading).table.headers != old.peek.table.headers
        return Attempt(old.path, without_columns(reading) if is_stale else reading)

    return _change(exam, changed)


def set_use(exam: Exam, index: int, header: str, wanted: Use) -> SheetView:
    def changed(old: Attempt) -> Attempt:
        if old.headers[index : index + 1] != [header]:
            raise ConflictError(
                "conflict",
                "The sheet has been read in another way since this page was opened. Reload it.",
                "この画面を開いた後に、ファイルの読み方が変更されました。再読み込みしてください。",
            )
        taken = [own.name for own in old.layout.questions if own.text != index] if old.layout else []
        if wanted.role == "text" and wanted.question in taken:
            raise InputError("Another question has that name.", "同じ名前の設問がすでにあります。")
        if (new := with_use(old, index, wanted)) is None:
            name = listed(old.headers, [index])
            raise InputError(
                f"{name} cannot have that role beside the other columns' roles. Change those first.",
                f"ほかの列の役割と合わないため、{name} はその役割にできません。先にほかの列を見直してください。",
            )
        return new

    return _change(exam, changed)


def use_spare_rubric(exam: Exam, spare: str, question: str) -> SheetView:
    with exam.writing() as db:
        require_not_started(db)
        move_rubrics(db, {spare: question})
        return sheet_view(db, read_again(exam, db))


def replace_file(exam: Exam, name: str, content: bytes) -> SheetView:
    """The rubric and the settings stay, and so does the reading if the headers are the same."""
    name = safe_file_name(name)
    with exam.writing() as db, TemporaryDirectory(prefix="sheet-", dir=exam.folder) as scratch:
        require_not_started(db)
        old, trial = attempt_now(exam, db), Path(scratch, name)
        trial.write_bytes(content)
        is_alike = old.peek.table.headers and peek(trial, old.options).table.headers == old.peek.table.headers
        # What a person said of the old file's rows and scores is asked again, since these may be others.
        carried = replace(old.options, repeats=None, zeros=None, accept_scores=False)
        new = Attempt(trial, carried if is_alike else ReadOptions())
        new.require_mendable(ask=True)
        db.set(file=name)
        take_reading(exam, db, old, new)
        view, kept = sheet_view(db, new), exam.sheet_path(db)
        with atomic_file(kept) as copy:
            copy.write_bytes(content)
    # A name that differs only in case may be the same file.
    if not old.path.samefile(kept):
        old.path.unlink()
    return view
