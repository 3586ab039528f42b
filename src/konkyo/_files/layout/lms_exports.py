"""The exports of Google Forms, Microsoft Forms, Moodle and Canvas, whose headers mean something of their own."""

from __future__ import annotations

import re
from collections.abc import Sequence

from konkyo._files.layout.headers import Meaning, fold, meaning_of, tidy
from konkyo._files.scores import parse_number

CANVAS, MOODLE = "Canvas", "Moodle"
_IDENTITY = ("id", "year", "class", "number", "account", "name")
_GOOGLE_PART = re.compile(r"(.+?) ?\[(?:(score|スコア|得点|点数)|feedback|フィードバック)\]", re.I)
_MICROSOFT_PART = re.compile(r"(?:(points|点数|ポイント|得点)|feedback|フィードバック)(?: ?[-–] ?| )(.+)", re.I)
_OTHER = Meaning("other")


def read_export(headers: Sequence[str]) -> tuple[str, list[Meaning]] | None:
    """The service that wrote these headers, and what each means."""
    headers = [tidy(header) for header in headers]
    for name, reader in (
        (CANVAS, _canvas),
        (CANVAS, _canvas_new_quizzes),
        (MOODLE, _moodle),
        ("Microsoft Forms", _microsoft_forms),
        ("Google Forms", _google_forms),
    ):
        if (meanings := reader(headers)) and any(meaning.kind == "text" for meaning in meanings):
            return name, meanings
    return None


def _kept(header: str) -> Meaning:
    """Outside the questions, an export holds who answered; any score there is the whole quiz's."""
    meaning = meaning_of(header)
    return meaning if meaning.kind in (*_IDENTITY, "result") else _OTHER


def _canvas(headers: Sequence[str]) -> list[Meaning] | None:
    """Student analysis: "101: prompt", and then a column whose header is the points possible."""
    meanings = [_kept(header) for header in headers]
    questions = [index for index, header in enumerate(headers[:-1]) if re.match(r"[0-9]+:", header)]
    if all(parse_number(headers[index + 1]) is None for index in questions):
        return None
    for index in questions:
        meanings[index : index + 2] = Meaning("text", headers[index]), Meaning("score", headers[index])
    return _with_added_marks(headers, meanings)


def _canvas_new_quizzes(headers: Sequence[str]) -> list[Meaning] | None:
    """Each question is ItemID, ItemType, the prompt, EarnedPoints and Status."""
    meanings = [_kept(header) for header in headers]
    for index, header in enumerate(headers[1:-1], 1):
        if fold(headers[index - 1]) == "itemtype" and fold(headers[index + 1]) == "earnedpoints":
            meanings[index : index + 2] = Meaning("text", header), Meaning("score", header)
    return meanings


def _moodle(headers: Sequence[str]) -> list[Meaning] | None:
    """The responses report: "Response 1", perhaps between "Question 1" and "Right answer 1"."""
    folded = [fold(header) for header in headers]
    if not any(re.fullmatch(r"(grade|評点)[0-9]+|timetaken|startedon|所要時間|受験完了", header) for header in folded):
        return None
    meanings = [_kept(header) for header in headers]
    for index, header in enumerate(folded):
        if response := re.fullmatch(r"(?:response|解答|回答)([0-9]+)", header):
            meanings[index] = Meaning("text", response[1])
        elif mark := re.fullmatch(r"(?:q|問題?)\.? ?([0-9]+) ?/[0-9.,]+", headers[index], re.I):
            meanings[index] = Meaning("score", mark[1])
    meanings = _with_added_marks(headers, meanings)
    marked = [meaning for meaning in meanings if meaning.kind in ("text", "score")]
    for index, header in enumerate(folded):
        # The quiz's grade is a question's only where there is one question.
        if len(marked) == 1 and re.fullmatch(r"(?:grade|評点)[0-9]+", header):
            meanings[index] = Meaning("score", marked[0].subject)
    return meanings


def _with_added_marks(headers: Sequence[str], meanings: list[Meaning]) -> list[Meaning]:
    """Keep the columns of marks that a teacher added, which stand next to an answer or name what they mark."""
    for index in range(1, len(headers)):
        meaning = meaning_of(headers[index])
        follows = meanings[index - 1].kind in ("text", "score", "evidence")
        is_mark = meaning.kind in ("score", "second", "evidence")
        if meanings[index] is _OTHER and is_mark and (follows or meaning.subject):
            meanings[index] = meaning
    return meanings


def _microsoft_forms(headers: Sequence[str]) -> list[Meaning] | None:
    folded = set(map(fold, headers))
    if not (folded & {"starttime", "開始時刻"} and folded & {"completiontime", "完了時刻"}):
        return None
    parts = [_MICROSOFT_PART.fullmatch(header) for header in headers]
    return _form(headers, [(part[2], bool(part[1])) if part else None for part in parts])


def _google_forms(headers: Sequence[str]) -> list[Meaning] | None:
    parts = [_GOOGLE_PART.fullmatch(header) for header in headers]
    if fold(next(filter(None, headers), "")) not in ("timestamp", "タイムスタンプ") and not any(parts):
        return None
    return _form(headers, [(part[1], bool(part[2])) if part else None for part in parts])


def _is_sentence(meaning: Meaning, headers: Sequence[str]) -> bool:
    """Whether a header only happens to end in a known word, as "Give a reason for the score" does."""
    is_long = meaning.subject.count(" ") > 2 or sum(char > "\u3040" for char in meaning.subject) > 6
    return is_long and meaning.kind != "result" and fold(meaning.subject) not in map(fold, headers)


def _only_sender(earlier: Sequence[Meaning]) -> bool:
    """Whether a column follows just the time and the address, where Google puts a quiz's total."""
    return all(meaning.kind in ("other", "account", "unknown") for meaning in earlier)


def _form(headers: Sequence[str], parts: Sequence[tuple[str, bool] | None]) -> list[Meaning] | None:
    """A form's columns are its questions. `parts` names the question whose score (or else feedback) a column is."""
    quiz = {fold(part[0]) for part in parts if part}
    meanings: list[Meaning] = []
    for header, part in zip(headers, parts, strict=True):
        meaning = meaning_of(header)
        if part:
            is_mark = part[1] and meaning_of(part[0]).kind not in _IDENTITY
            meaning = Meaning("score", part[0]) if is_mark else _OTHER
        elif meaning.kind in _IDENTITY or not header:
            pass
        elif fold(header) in quiz:
            meaning = Meaning("text", header)
        elif meaning.kind == "question" and not quiz:
            return None
        elif meaning.kind == "unknown" or (
            meaning.subject and (meaning.kind == "text" or _is_sentence(meaning, headers))
        ):
            meaning = _OTHER if quiz else Meaning("text", header)
        elif meaning.kind == "total" or (meaning == Meaning("score") and _only_sender(meanings)):
            meaning = _OTHER  # The quiz's total, in which an unmarked answer counts as 0.
        meanings.append(meaning)
    if not quiz and Meaning("text") in meanings:
        return [_OTHER if meaning.kind == "text" and meaning.subject else meaning for meaning in meanings]
    return meanings
