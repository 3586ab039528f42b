"""Every refusal in one shape."""

from __future__ import annotations

import errno
import json
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from konkyo._app.exams.errors import ConflictError, NotFoundError
from konkyo._core.errors import InputError
from konkyo._core.records import Reason

_LONGEST_MESSAGE = 2000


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


def _for_error(request: Request, error: Exception) -> Response:
    match error:
        case NotFoundError():
            return refusal(404, "not_found", error.message, error.message_ja)
        case ConflictError():
            return refusal(409, error.code, error.message, error.message_ja)
        case InputError():
            return refusal(422, "bad_input", error.message, error.message_ja)
        case RequestValidationError():
            faults = "; ".join(f"{'.'.join(map(str, own['loc']))}: {own['msg']}" for own in error.errors()[:5])
            return refusal(422, "bad_input", f"{faults}. See /docs.", f"入力の形式が違います（{faults}）。")
        case HTTPException():
            code = "not_found" if error.status_code == 404 else "bad_request"
            message_ja = f"この要求には応じられません（{error.detail}）。"
            return refusal(error.status_code, code, f"{error.detail}. See /docs.", message_ja, error.headers)
    is_full = getattr(error, "errno", None) == errno.ENOSPC or getattr(error, "sqlite_errorname", "") == "SQLITE_FULL"
    return refusal(
        507 if is_full else 503,
        "storage",
        f"Could not use the exam's files ({error}), and nothing was saved. Check the disk's space and try again.",
        f"試験のファイルを読み書きできず、保存していません（{error}）。ディスクの空きを確かめて、やり直してください。",
    )


def handle_errors(app: FastAPI) -> None:
    for kind in (InputError, RequestValidationError, HTTPException, sqlite3.DatabaseError, OSError):
        app.add_exception_handler(kind, _for_error)
