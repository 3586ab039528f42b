"""A column's role on the sheet screen, and the reading that gives it another."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

from konkyo._core.errors import InputError
from konkyo._core.records import DEFAULT_QUESTION, LONE_CRITERION
from konkyo._exam.upload import Attempt
from konkyo._files import ReadOptions
from konkyo._files.sheets.layout.columns import column_letter, find_column, reference, subject_and_column
from konkyo._files.sheets.layout.headers import meaning_of

Role = Literal[
    "student", "name", "id", "question", "text", "score", "second_score", "evidence", "comment", "carried", "guess"
]
"""An `id` tells answers apart, and is no student's. `guess` stands where the sheet cannot be read far enough to say."""

MARKS: tuple[Role, ...] = ("score", "second_score", "evidence")
_FIELDS: dict[Role, str] = {
    "carried": "ignore_columns",
    "id": "id_columns",
    "student": "student_columns",
    "name": "name_columns",
    "question": "question_column",
    "text": "text_columns",
    "score": "score_columns",
    "second_score": "second_score_columns",
    "evidence": "evidence_columns",
}
"""Where several name one column, the last gives its role."""
_ROLE_OF_KEY: dict[str, Role] = {"id": "student", "question": "question", "text": "text", "score": "score"}
_PLACE_IN_ID = {"year": 0, "class": 1, "number": 3, "id": 3}


@dataclass(frozen=True)
class Use:
    role: Role
    question: str = ""
    criterion: str = ""


def without_columns(options: ReadOptions) -> ReadOptions:
    unnamed: dict[str, Any] = {field: getattr(ReadOptions(), field) for field in _FIELDS.values()}
    return replace(options, **unnamed)


def _index(value: str, headers: Sequence[str]) -> int | None:
    with suppress(InputError):
        return find_column(subject_and_column(value, headers)[1], headers, "")
    return None


def chosen_roles(attempt: Attempt) -> dict[int, Role]:
    headers = attempt.headers
    return {
        index: "student" if role == "id" and not attempt.options.student_columns else role
        for role, field in _FIELDS.items()
        for value in attempt.options.named_by(field)
        if (index := _index(value, headers)) is not None
    }


def uses_of(attempt: Attempt) -> list[Use]:
    layout, sheet, chosen = attempt.layout, attempt.sheet, chosen_roles(attempt)
    if layout is None:
        guesses = {kind: role for kind, role in _ROLE_OF_KEY.items() if sheet and role not in chosen.values()}
        name_keys = sheet.roster.names if sheet else ()
        return [
            Use(chosen.get(at) or ("name" if key in name_keys else guesses.get(meaning_of(key).kind, "guess")))
            for at, key in enumerate(attempt.headers)
        ]
    uses = [Use("carried" if c.role == "result" else c.role, c.question, c.criterion) for c in layout.columns()]
    if sheet:
        labels = layout.carried_labels()
        ids, names = ([labels.index(label) for label in group] for group in (sheet.roster.ids, sheet.roster.names))
    else:
        ids, names = [at for at, role in chosen.items() if role == "student"] or [*layout.ids], [*layout.names]
    further: dict[Role, Sequence[int | None]] = {
        "comment": [question.comment for question in layout.questions],
        "question": [question.prompt for question in layout.questions],
        "student": ids,
        "name": names,
    }
    for role, indexes in further.items():
        for index in indexes:
            if index is not None:
                uses[index] = Use(role)
    return uses


class _Change:
    """The readings that may give a column its new use, from the one that says least."""

    def __init__(self, attempt: Attempt, index: int, wanted: Use) -> None:
        self._attempt, self._index, self._wanted = attempt, index, wanted
        self._headers, self._uses = attempt.headers, uses_of(attempt)
        was = self._uses[index]
        # Marks that are named would otherwise pass to the next question.
        its_marks = self._marks_of(self._uses, was) if was.role == "text" != wanted.role and was.question else []
        self._released = self._without({index, *its_marks}) if self._having("text") else self._without({index})

    def _reference(self, index: int) -> str:
        return self._headers[index] if self._has_keys() else reference(self._headers, index)

    def _has_keys(self) -> bool:
        return self._attempt.layout is None and self._attempt.file_sample.has_keys

    def _having(self, role: Role) -> list[int]:
        """Find the other columns that have a role."""
        roles = dict(enumerate(use.role for use in self._uses)) if self._attempt.layout else chosen_roles(self._attempt)
        return sorted(index for index, found in roles.items() if found == role and index != self._index)

    @staticmethod
    def _marks_of(uses: Sequence[Use], text: Use) -> list[int]:
        return [index for index, use in enumerate(uses) if use.role in MARKS and use.question == text.question]

    def _without(self, indexes: set[int]) -> ReadOptions:
        options = self._attempt.options
        for field in _FIELDS.values():
            kept = [value for value in options.named_by(field) if _index(value, self._headers) not in indexes]
            options = _with_values(options, field, kept)
        return options

    def _naming(self, options: ReadOptions, field: str, indexes: Sequence[int]) -> ReadOptions:
        """Naming any column for a role replaces every guess of that role, so `indexes` are all that have it."""
        given = {_index(value, self._headers): value for value in options.named_by(field)}
        return _with_values(options, field, [given.get(index) or self._reference(index) for index in indexes])

    def readings(self) -> Iterator[ReadOptions]:
        role, index, released = self._wanted.role, self._index, self._released
        if self._attempt.layout and (self._wanted.question or self._wanted.criterion):
            yield self._spelled_out(self._wanted)
            return
        yield self._with_guessed_marks(released) if role == "text" else released
        together = sorted([*self._having(role), index])
        if role == "carried":
            yield replace(released, ignore_columns=(*released.ignore_columns, self._reference(index)))
        elif role == "student":
            together.sort(key=lambda at: _PLACE_IN_ID.get(meaning_of(self._headers[at]).kind, 2))
            references = tuple(map(self._reference, together))
            heeded = tuple(name for name in released.ignore_columns if _index(name, self._headers) not in together)
            # As ids they are still checked against the names, which columns that are said to be the student's are not.
            yield replace(released, id_columns=references, student_columns=(), ignore_columns=heeded)
            yield replace(released, student_columns=references)
        elif role in _FIELDS:
            is_one = role == "question" or (role == "text" and (self._has_keys() or bool(self._having("question"))))
            named = self._naming(released, _FIELDS[role], [index] if is_one else together)
            yield self._with_guessed_marks(named) if role == "text" else named
            if role in MARKS and self._attempt.layout and (texts := self._having("text")):
                nearest = self._uses[max((at for at in texts if at < index), default=texts[0])]
                yield self._spelled_out(replace(self._wanted, question=nearest.question))

    def _with_guessed_marks(self, options: ReadOptions) -> ReadOptions:
        """A question that comes back brings its marks, even where the other questions' have been named since."""
        if not any(options.named_by(_FIELDS[role]) for role in MARKS):
            return options
        guessed = uses_of(Attempt(self._attempt.path, without_columns(options)))
        if len(guessed) != len(self._uses) or (text := guessed[self._index]).role != "text":
            return options
        for index in self._marks_of(guessed, text):
            field = _FIELDS[guessed[index].role]
            if (
                options.named_by(field)
                and self._uses[index].role == "carried"
                and index not in chosen_roles(self._attempt)
            ):
                options = _with_values(options, field, [*options.named_by(field), self._reference(index)])
        return options

    def _spelled_out(self, wanted: Use) -> ReadOptions:
        """Every question and criterion by name, for a column that its header and its place do not settle."""
        was, uses = self._uses[self._index], list(self._uses)
        if wanted.role == "text":
            for index in self._marks_of(uses, was) if was.role == "text" else ():
                uses[index] = replace(uses[index], question=wanted.question)
        elif not wanted.criterion:
            scored = [uses[at].criterion for at in self._having("score") if uses[at].question == wanted.question]
            header = self._headers[self._index] or column_letter(self._index)
            wanted = replace(
                wanted, criterion=(header if wanted.role == "score" else scored[0]) if scored else LONE_CRITERION
            )
        uses[self._index] = wanted
        options = self._released

        def value(index: int, use: Use) -> str:
            subject = f"{use.question} {use.criterion}".strip()
            return f"{subject.replace('=', '＝')}={self._reference(index)}".removeprefix("=")

        spelled: tuple[Role, ...] = ("text", *MARKS)
        for role in spelled:
            options = _with_values(
                options, _FIELDS[role], [value(index, use) for index, use in enumerate(uses) if use.role == role]
            )
        return options

    def is_made_by(self, attempt: Attempt) -> bool:
        uses, wanted = uses_of(attempt), self._wanted
        if attempt.headers != self._headers:
            return False
        got = uses[self._index]
        if wanted.role == "student":
            students = {index for index, use in enumerate(uses) if use.role == "student"}
            return students >= {self._index, *self._having("student")}
        is_placed = wanted.role == "text" or (
            wanted.question in ("", got.question) and wanted.criterion in ("", got.criterion)
        )
        return is_placed and (got.role == wanted.role or (wanted.role, got.role) == ("id", "student"))


def _with_values(options: ReadOptions, field: str, values: Sequence[str]) -> ReadOptions:
    changed: dict[str, Any] = {field: next(iter(values), None) if field == "question_column" else tuple(values)}
    return replace(options, **changed)


def _still_named(old: Attempt, new: Attempt) -> Attempt:
    """A question that is left alone, or without the column that named it, would otherwise become "q1"."""
    if not (old.sheet and new.layout) or new.layout.question_names or new.layout.questions[1:]:
        return new
    (lone,), names = new.layout.questions, {answer.question for answer in old.sheet}
    name = uses_of(old)[lone.text].question or (names.pop() if len(names) == 1 else "")
    if lone.name != DEFAULT_QUESTION or name in ("", DEFAULT_QUESTION) or uses_of(old)[lone.text].role != "text":
        return new
    return with_use(new, lone.text, Use("text", name)) or new


def with_use(attempt: Attempt, index: int, wanted: Use) -> Attempt | None:
    """The first reading that does it and can be read, or else one that is on its way there. None if none does it."""
    change, unreadable = _Change(attempt, index, wanted), []
    for options in change.readings():
        tried = Attempt(attempt.path, options)
        if change.is_made_by(tried):
            if tried.sheet:
                return tried if wanted.question else _still_named(attempt, tried)
            unreadable.append(tried)
    return min(unreadable, key=lambda tried: tried.layout is None, default=None)
