"""Turn every error into a reply of one shape, with a status, a code and a message in both languages."""

from __future__ import annotations

import errno
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from konkyo._core.errors import InputError, cause_of
from konkyo._core.messages import Text, in_japanese, tr
from konkyo._core.records import Reason
from konkyo._exam.store import ConflictError, NotFoundError, StorageError
from konkyo._files.refusals import on_screen

_LONGEST_MESSAGE = 2000
_FIELD_NAMES = {
    "name": tr("name §field"),
    "marker": tr("marker §field"),
    "reason": tr("reason §field"),
    "size": tr("size §field"),
    "sample_size": tr("sample_size §field"),
    "text": tr("text §field"),
}
"""Of the fields that a person types into."""


@dataclass(frozen=True)
class Refusal:
    """The request changed nothing. The error's message says what to mend."""

    error: Reason


def refusal(status: int, code: str, message: str, headers: Mapping[str, str] | None = None) -> Response:
    error = Reason(code, Text(message[:_LONGEST_MESSAGE], in_japanese(message)[:_LONGEST_MESSAGE]))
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
            tr("The disk that holds the exams is full, so nothing was saved. Make room on it and try again."),
        )
    cause = cause_of(error)
    return refusal(
        503,
        "storage",
        tr(
            "Could not use the exam's files ({cause}), and nothing was saved. Check the disk and try again.",
            cause=cause,
        ),
    )


def _mend(fault: Mapping[str, Any]) -> Text:
    limits = fault.get("ctx", {})
    match fault["type"]:
        case "greater_than_equal":
            return tr("Enter {limit} or more", limit=limits["ge"])
        case "less_than_equal":
            return tr("Enter {limit} or less", limit=limits["le"])
        case "string_too_short":
            return tr("It cannot be empty")
        case "string_too_long":
            return tr("Enter at most {limit} characters", limit=limits["max_length"])
        case "too_long":
            return tr("Give at most {limit} items", limit=limits["max_length"])
        case kind if kind.startswith("missing"):
            return tr("It is missing")
        case kind if kind.startswith("int_"):
            return tr("Enter a whole number")
        case kind if kind.startswith("float_"):
            return tr("Enter a number")
    return tr("It has the wrong form")


def _for_a_person(fault: Mapping[str, Any]) -> Text:
    name = next((part for part in reversed(fault["loc"][1:]) if isinstance(part, str)), "")
    field = _FIELD_NAMES.get(name) or (tr("The input ({name})", name=name) if name else tr("The input"))
    return tr("{field}: {mend}.", field=field, mend=_mend(fault))


def _invalid(faults: Sequence[Mapping[str, Any]]) -> Text:
    """Say what is wrong with a request. The English is Pydantic's, with the paths that a programmer needs."""
    english = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in faults)
    return Text(f"{english}. See /docs.", "".join(dict.fromkeys(_for_a_person(fault).ja for fault in faults)))


def _for_error(request: Request, error: Exception) -> Response:
    # Writing an output reports a fault of the disk as one of the input, with a path that means nothing here.
    if isinstance(error, InputError) and _is_full(error.__cause__):
        return _storage_refusal(error.__cause__)
    match error:
        case NotFoundError():
            return refusal(404, "not_found", error.text)
        case ConflictError():
            return refusal(409, error.code, error.text)
        case InputError():
            return refusal(422, "bad_input", on_screen(error))
        case RequestValidationError():
            return refusal(422, "bad_input", _invalid(error.errors()[:5]))
        case HTTPException():
            code = "not_found" if error.status_code == 404 else "bad_request"
            return refusal(error.status_code, code, tr("{detail}. See /docs.", detail=error.detail), error.headers)
    return _storage_refusal(error)


def handle_errors(app: FastAPI) -> None:
    for kind in (InputError, RequestValidationError, HTTPException, StorageError, OSError):
        app.add_exception_handler(kind, _for_error)
