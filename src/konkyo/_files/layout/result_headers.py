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
}  # fmt: skip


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


def _is_one_of(decision: str, *words: str) -> bool:
    return any(decision.strip().lower() in (english, _JAPANESE[english]) for english in words)


def is_left_to_a_person(decision: str) -> bool:
    """Konkyo puts no score of its own on such a row, so a score there is a person's."""
    return _is_one_of(decision, "review", "reviewed", "marked")


def was_sorted_by_a_model(decision: str) -> bool:
    """A person who marks such a row chose it by the model's verdict, so it is no part of a random sample."""
    return _is_one_of(decision, "auto", "review", "reviewed")


def says_picked(cell: str) -> bool:
    return cell.strip().lower() in ("true", "yes", "1")


def is_yes_or_no(cell: str) -> bool:
    return says_picked(cell) or cell.strip().lower() in ("false", "no", "0")


def attach_results(questions: Sequence[QuestionColumns], meanings: Sequence[Meaning]) -> None:
    """Where questions stood side by side, each result's header begins with its question's name."""
    fields = {word(field, language): field for field in ("decision", "total", "score") for language in ("en", "ja")}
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
        if field == "decision":
            owner.decision = index
        elif field == "total":
            owner.result_total = index
        elif field == "score":
            owner.result_scores[next((own for own in owner.scores if tidy(own) == criterion), criterion)] = index
