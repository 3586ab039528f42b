"""The HTTP routes: what each is handed, and every refusal in one shape."""

from __future__ import annotations

import errno
import json
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import Depends, FastAPI, Path, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from konkyo._app.routes.bodies import LARGEST_NUMBER
from konkyo._core.errors import InputError
from konkyo._core.records import Reason
from konkyo._exam.library import Library
from konkyo._exam.queue import Desk
from konkyo._exam.store import ConflictError, Exam, NotFoundError
from konkyo._exam.trainer import Trainer
from konkyo._files.refusals import without_flags

# What the routes are handed.


async def _library(request: Request) -> Library:
    library: Library = request.app.state.library
    return library


async def _trainer(request: Request) -> Trainer:
    trainer: Trainer = request.app.state.trainer
    return trainer


async def _desk(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    return desk


TheLibrary = Annotated[Library, Depends(_library)]
TheTrainer = Annotated[Trainer, Depends(_trainer)]
TheDesk = Annotated[Desk, Depends(_desk)]


def _exam(exam_id: str, library: TheLibrary) -> Exam:
    return library.exam(exam_id)


OpenExam = Annotated[Exam, Depends(_exam)]
Marker = Annotated[str, Query(max_length=100, description="Who does it, for the history.")]
Withdrawing = Annotated[Literal["reopen"] | None, Query(description="Agrees to withdraw the automatic marks.")]
Count = Annotated[int, Query(ge=0, le=LARGEST_NUMBER)]
Number = Annotated[int, Path(ge=0, le=LARGEST_NUMBER)]


# Every refusal in one shape.


_LONGEST_MESSAGE = 2000
_NAMES = {
    "name": "名前",
    "marker": "採点者",
    "reason": "理由",
    "size": "件数",
    "sample_size": "標本の件数",
    "text": "文章",
}
"""Of the fields that a person types into."""
_MENDS = {
    "int_": "整数で入力してください",
    "float_": "数値で入力してください",
    "greater_than_equal": "{ge} 以上にしてください",
    "less_than_equal": "{le} 以下にしてください",
    "string_too_short": "空欄にはできません",
    "string_too_long": "{max_length} 文字以内にしてください",
    "too_long": "{max_length} 件以内にしてください",
    "missing": "指定がありません",
}
"""By how the type of Pydantic's error begins."""


@dataclass(frozen=True)
class Refusal:
    """The request changed nothing. The error's message says what to mend."""

    error: Reason


def refusal(
    status: int, code: str, message: str, message_ja: str, headers: Mapping[str, str] | None = None
) -> Response:
    error = Reason(code, message[:_LONGEST_MESSAGE], message_ja[:_LONGEST_MESSAGE])
    # ASCII, because a message may quote half a character from the request.
    return Response(json.dumps({"error": error.to_record()}), status, headers, "application/json")


def _is_full(error: BaseException | None) -> bool:
    is_file_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
    return is_file_full or getattr(error, "sqlite_errorname", "") in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE")


def _storage_refusal(error: BaseException | None) -> Response:
    if _is_full(error):
        return refusal(
            507,
            "storage",
            "The disk that holds the exams is full, so nothing was saved. Make room on it and try again.",
            "試験を保存するディスクに空きがないため、保存していません。空きを作ってから、やり直してください。",
        )
    cause = getattr(error, "strerror", None) or error
    return refusal(
        503,
        "storage",
        f"Could not use the exam's files ({cause}), and nothing was saved. Check the disk and try again.",
        f"試験のファイルを読み書きできず、保存していません（{cause}）。ディスクを確かめて、やり直してください。",
    )


def _in_japanese(fault: Mapping[str, Any]) -> str:
    kind = next((own for own in _MENDS if fault["type"].startswith(own)), None)
    mend = _MENDS[kind].format_map(fault.get("ctx", {})) if kind else "形式が違います"
    name = next((own for own in reversed(fault["loc"][1:]) if isinstance(own, str)), "")
    return f"{_NAMES.get(name) or ('入力' + f'（{name}）' * bool(name))}: {mend}。"


def _for_error(request: Request, error: Exception) -> Response:
    # Writing an output reports a fault of the disk as one of the input, with a path that means nothing here.
    if isinstance(error, InputError) and _is_full(error.__cause__):
        return _storage_refusal(error.__cause__)
    match error:
        case NotFoundError():
            return refusal(404, "not_found", error.message, error.message_ja)
        case ConflictError():
            return refusal(409, error.code, error.message, error.message_ja)
        case InputError():
            return refusal(422, "bad_input", *without_flags(error))
        case RequestValidationError():
            faults = "; ".join(f"{'.'.join(map(str, own['loc']))}: {own['msg']}" for own in error.errors()[:5])
            faults_ja = "".join(dict.fromkeys(map(_in_japanese, error.errors()[:5])))
            return refusal(422, "bad_input", f"{faults}. See /docs.", faults_ja)
        case HTTPException():
            code = "not_found" if error.status_code == 404 else "bad_request"
            message_ja = f"この要求には応じられません（{error.detail}）。"
            return refusal(error.status_code, code, f"{error.detail}. See /docs.", message_ja, error.headers)
    return _storage_refusal(error)


def handle_errors(app: FastAPI) -> None:
    for kind in (InputError, RequestValidationError, HTTPException, sqlite3.DatabaseError, OSError):
        app.add_exception_handler(kind, _for_error)
