"""A layout in one line, so that a wrong guess is seen."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from konkyo._files.layout.columns import Layout
from konkyo._files.limits import shown
from konkyo._files.options import ReadOptions
from konkyo._files.scores import Notation

_ROLES: dict[str, tuple[str, str]] = {
    "id": ("ids", "ID"),
    "name": ("names", "氏名"),
    "question": ("questions", "設問"),
    "text": ("answers", "解答"),
    "score": ("scores", "得点"),
    "second_score": ("second scores", "第二採点"),
    "evidence": ("evidence", "根拠"),
    "comment": ("comments", "コメント"),
    "unused marks": ("NOT READ, though they look like marks:", "得点に見えますが読んでいない列"),
    "carried": ("not used", "使わない列"),
}


def _some(names: Sequence[str]) -> str:
    return ", ".join(shown(name, 24) for name in names[:4]) + (f" +{len(names) - 4}" if names[4:] else "")


def describe_layout(layout: Layout, notations: Iterable[Notation]) -> tuple[str, str]:
    """In English and in Japanese."""
    parts = [(f"{layout.export} export", f"{layout.export} の書き出し")] if layout.export else []
    if layout.header_row > 1:
        parts.append((f"header in row {layout.header_row}", f"見出しは {layout.header_row} 行目"))
    columns = layout.columns()
    roles: dict[int, str] = {index: column.role for index, column in enumerate(columns)}
    comments = [question.comment for question in layout.questions if question.comment is not None]
    for role, indexes in (
        ("name", layout.names),
        ("comment", comments),
        ("question", [question.prompt for question in layout.questions if question.prompt is not None]),
        ("", layout.own_columns),
        ("unused marks", layout.unused_marks),
    ):
        roles |= {index: role for index in indexes if roles[index] == "carried"}
    for role in _ROLES:
        named = [column for index, column in enumerate(columns) if roles[index] == role]
        names = [column.header or column.letter for column in named if column.header or role != "carried"]
        if names:
            parts.append(_in_role(role, names))
        elif role == "id":
            parts.append(("ids counted from 1", "ID は 1 からの連番"))
        elif role == "score":
            parts.append(("no score column", "得点の列なし"))
    parts += _grades(notations)
    if layout.blanks_are_absent:
        parts.append(
            ("a question with no answer and no mark was not asked", "解答も得点も空欄の設問は出題なしとして扱います")
        )
    if layout.results:
        parts.append(("earlier automatic marks not taken for a person's", "前回の自動採点は人の採点に含めず"))
    return _joined(parts)


def describe_keys(options: ReadOptions, unused_marks: Sequence[str], notations: Iterable[Notation]) -> tuple[str, str]:
    """What there is to say of JSON records, beyond the keys that speak for themselves."""
    by_role = {
        "question": [options.question_column] if options.question_column else [],
        "score": [flag.rpartition("=")[2] for flag in options.score_columns],
        "unused marks": unused_marks,
    }
    return _joined([*(_in_role(role, names) for role, names in by_role.items() if names), *_grades(notations)])


def _in_role(role: str, names: Sequence[str]) -> tuple[str, str]:
    return f"{_ROLES[role][0]} {_some(names)}", f"{_ROLES[role][1]}は {_some(names)}"


def _grades(notations: Iterable[Notation]) -> list[tuple[str, str]]:
    scales = dict.fromkeys(notation.describe() for notation in notations if notation.points)
    return [(f"grades {grades}", f"評価は {grades}") for grades in scales]


def _joined(parts: Sequence[tuple[str, str]]) -> tuple[str, str]:
    return "; ".join(part[0] for part in parts), "、".join(part[1] for part in parts)
