"""The flags that name columns, applied over what the headers seem to mean."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from konkyo._files.asking import AmbiguityError
from konkyo._files.layout.columns import column_index, column_letter
from konkyo._files.layout.headers import ABOUT_STUDENT, Kind, Meaning, fold
from konkyo._files.limits import shown
from konkyo._files.options import ReadOptions


def listed(headers: Sequence[str], indexes: Sequence[int] | None = None) -> str:
    """Columns for a message, each with the letter that a flag can use."""
    indexes = [index for index, header in enumerate(headers) if header] if indexes is None else indexes
    names = [
        f"{shown(headers[index], 40)} ({column_letter(index)})" if headers[index] else column_letter(index)
        for index in indexes[:12]
    ]
    return ", ".join(names) + (", …" if indexes[12:] else "")


@lru_cache(maxsize=4)
def _by_folded_name(headers: tuple[str, ...]) -> dict[str, list[int]]:
    """A question may name every one of a wide sheet's columns, and must not fold all the headers for each."""
    found: dict[str, list[int]] = {}
    for index, header in enumerate(headers):
        found.setdefault(fold(header), []).append(index)
    return found


def _matching(name: str, headers: Sequence[str]) -> list[int]:
    same = _by_folded_name(tuple(headers)).get(fold(name), [])
    exact, alike = [index for index in same if headers[index] == name], same if fold(name) else []
    lettered = [column_index(name)] if re.fullmatch("[A-Z]{1,3}", name) else []
    return exact or alike or [index for index in lettered if index < len(headers)]


def reference(headers: Sequence[str], index: int) -> str:
    """What names a column in `ReadOptions`: its header where that is plain and its own, or else its letter."""
    header, letter = headers[index], column_letter(index)
    is_plain = len(header) <= 30 and header.isprintable() and not re.search(r"""[="$`!\\]""", header)
    is_letter_taken = _matching(letter, headers) != [index]
    return header if header and (is_plain or is_letter_taken) and _matching(header, headers) == [index] else letter


def find_column(name: str, headers: Sequence[str], field: str) -> int:
    """`field` is the one of `ReadOptions` that names it."""
    found = _matching(name.strip(), headers)
    if len(found) > 1:
        raise AmbiguityError(
            f"{shown(name)} fits several columns: {listed(headers, found)}. Give the letter of one.",
            f"{shown(name)} に当たる列が複数あります: {listed(headers, found)}。列の記号で指定してください。",
            fields=[field],
        )
    if not found:
        raise AmbiguityError(
            f"{shown(name)} is not a column. Give a header or a letter from: {listed(headers)}.",
            f"{shown(name)} という列はありません。次の見出しか列の記号を指定してください: {listed(headers)}。",
            fields=[field],
        )
    return found[0]


def subject_and_column(value: str, headers: Sequence[str]) -> tuple[str, str]:
    """Of COLUMN, or of SUBJECT=COLUMN."""
    subject, _, name = ("", "", value) if "=" not in value or value in headers else value.partition("=")
    return subject, name


def apply_flags(meanings: Sequence[Meaning], headers: Sequence[str], options: ReadOptions) -> list[Meaning]:
    """A flag replaces every guess of its kind."""
    flags: list[tuple[str, Kind, tuple[Kind, ...]]] = [
        ("id_columns", "id", ("id",)),
        ("question_column", "question", ("question", "prompt")),
        ("text_columns", "text", ()),
        ("score_columns", "score", ("score", "grade", "total")),
        ("evidence_columns", "evidence", ("evidence",)),
        ("second_score_columns", "second", ("second",)),
        ("ignore_columns", "other", ()),
    ]
    chosen: dict[int, Meaning] = {}
    replaced: set[Kind] = set()
    for field, kind, guesses in flags:
        values = options.named_by(field)
        for value in filter(None, values):
            subject, name = subject_and_column(value, headers)
            index = find_column(name, headers, field)
            if index in chosen:
                raise AmbiguityError(
                    f"{listed(headers, [index])} is named twice. Give it one role.",
                    f"{listed(headers, [index])} が重ねて指定されています。役割は一つにしてください。",
                    fields=[field],
                )
            if not subject and meanings[index].kind in (kind, *guesses):
                subject = meanings[index].subject
            elif not subject and len(values) > 1:
                subject = headers[index] or column_letter(index)
            chosen[index] = Meaning(kind, subject.strip(), flagged=True)
            replaced.update(guesses)
    # A form asks who the student is in the way that it asks a question.
    for field in ("name_columns", "student_columns"):
        for index in (find_column(name, headers, field) for name in options.named_by(field)):
            if meanings[index].kind not in ABOUT_STUDENT:
                chosen.setdefault(index, Meaning("other", flagged=True))
    return [
        chosen.get(index, Meaning("other") if meaning.kind in replaced else meaning)
        for index, meaning in enumerate(meanings)
    ]
