"""The headers of the columns that Konkyo appends, and how it knows them again."""

from __future__ import annotations

from collections.abc import Sequence

from konkyo._core.records import LONE_CRITERION
from konkyo._sheets.headers import RESULT_PREFIX, Meaning, tidy
from konkyo._sheets.layout import QuestionColumns

_JAPANESE = {
    "decision": "判定", "total": "合計", "score": "得点", "evidence": "根拠", "suggestion": "仮の点",
    "confidence": "確信度", "reasons": "理由", "auto": "自動", "review": "要確認", "marked": "採点済み",
}  # fmt: skip


def word(english: str, language: str) -> str:
    return _JAPANESE[english] if language == "ja" else english


def result_header(field: str, language: str, question: str = "", criterion: str = "") -> str:
    parts = (RESULT_PREFIX, question, "" if criterion == LONE_CRITERION else criterion, word(field, language))
    return " ".join(filter(None, parts))


def is_left_to_a_person(decision: str) -> bool:
    """Konkyo puts no score of its own on such a row, so a score there is a person's."""
    return decision.strip() in ("review", "marked", _JAPANESE["review"], _JAPANESE["marked"])


def attach_results(questions: Sequence[QuestionColumns], meanings: Sequence[Meaning]) -> None:
    """A question's results begin with its decision, whose header names it where there are several."""
    owner, prefix = None, ""
    for index, meaning in enumerate(meanings):
        if meaning.kind != "result":
            continue
        subject, _, field = meaning.subject.rpartition(" ")
        if field in ("decision", _JAPANESE["decision"]):
            named = [question for question in questions if tidy(question.name) == subject]
            owner, prefix = next(iter(named if subject or questions[1:] else questions), None), subject
            if owner:
                owner.decision = index
        elif field in ("score", _JAPANESE["score"]) and owner and subject.startswith(prefix):
            owner.result_scores[subject.removeprefix(prefix).strip() or LONE_CRITERION] = index
