"""The headers of the columns that Konkyo appends, and how it knows them again."""

from __future__ import annotations

import zlib
from collections.abc import Sequence

from konkyo._core.records import LONE_CRITERION
from konkyo._files.layout.columns import QuestionColumns
from konkyo._files.layout.headers import RESULT_PREFIX, Meaning, tidy

_JAPANESE = {
    "decision": "判定", "total": "合計", "score": "得点", "evidence": "根拠", "suggestion": "仮の点",
    "confidence": "確信度", "reasons": "理由", "auto": "自動", "review": "要確認", "marked": "採点済み",
    "reviewed": "確認済み", "to review": "要確認の数", "missing": "答案なし", "unclear": "生徒が不確定",
    "record": "記録", "comment": "コメント",
}  # fmt: skip
_DECISIONS = {_JAPANESE[english]: english for english in ("auto", "review", "reviewed", "marked")}
_FIELDS = ("decision", "total", "score", "evidence", "confidence", "reasons", "record", "comment")


def word(english: str, language: str) -> str:
    return _JAPANESE[english] if language == "ja" else english


def short_name(question: str) -> str:
    """A form's question is named by its whole prompt, which is too long for a header. The checksum keeps it unique."""
    name = tidy(question)
    return name if len(name) <= 32 else f"{name[:24]}~{zlib.crc32(name.encode()):08x}"[:29]


def result_header(field: str, language: str, question: str = "", criterion: str = "") -> str:
    parts = (
        RESULT_PREFIX,
        short_name(question),
        "" if criterion == LONE_CRITERION else criterion,
        word(field, language),
    )
    return " ".join(filter(None, parts))


def decision_in(cell: str) -> str:
    """In English; anything else that a person typed there stays as it is."""
    typed = tidy(cell).lower()
    return _DECISIONS.get(typed, typed)


def says_picked(cell: str) -> bool:
    return cell.strip().lower() in ("true", "yes", "1")


def is_yes_or_no(cell: str) -> bool:
    return says_picked(cell) or cell.strip().lower() in ("false", "no", "0")


def attach_results(questions: Sequence[QuestionColumns], meanings: Sequence[Meaning]) -> None:
    """Where questions stood side by side, each result's header begins with its question's name."""
    fields = {word(field, language): field for field in _FIELDS for language in ("en", "ja")}
    results = [
        (index, subject, fields.get(field))
        for index, meaning in enumerate(meanings)
        if meaning.kind == "result"
        for subject, _, field in [meaning.subject.rpartition(" ")]
    ]
    names = sorted((subject for _, subject, field in results if field == "decision"), key=len, reverse=True)
    owners = {short_name(question.name): question for question in questions} | (
        {} if questions[1:] else {"": questions[0]}
    )
    for index, subject, field in results:
        name = next((name for name in names if not name or f"{subject} ".startswith(f"{name} ")), None)
        if name is None or name not in owners:
            continue
        owner, criterion = owners[name], subject.removeprefix(name).strip() or LONE_CRITERION
        criterion = next((own for own in owner.scores if tidy(own) == criterion), criterion)
        if field == "decision":
            owner.decision = index
        elif field in ("score", "evidence"):
            (owner.result_scores if field == "score" else owner.result_evidence)[criterion] = index
        elif field == "comment":
            owner.comment = index
        elif field is not None:
            setattr(owner, f"result_{field}", index)
