"""The students in a few words, so that a wrong id or name is seen before marking starts."""

from __future__ import annotations

from konkyo._files.limits import shown
from konkyo._files.students.roster import Roster

EXAMPLES = 3


def describe_students(roster: Roster, count: int) -> tuple[str, str]:
    """In English and in Japanese. `roster` needs only the first few of the `count` students."""
    examples = ", ".join(shown(student.label, 30) for student in roster.students[:EXAMPLES])
    examples += ", …" if count > EXAMPLES else ""
    english, japanese = f"{count:,} student{'s' * (count > 1)} ({examples})", f"生徒 {count:,} 人（{examples}）"
    if by := ", ".join(shown(header, 24) for header in roster.joined_by):
        english, japanese = f"{english} joined by {by}", f"{japanese}を {by} で照合"
    if lacking := sum(bool(student.missing) for student in roster.students):
        english, japanese = (
            f"{english}, {lacking:,} with an answer missing",
            f"{japanese}、答案の欠けた生徒 {lacking:,} 人",
        )
    if doubtful := sum(len(student.answers) for student in roster.students if student.in_doubt):
        english += f", {doubtful:,} answers left apart because it is unclear whose they are"
        japanese += f"、誰のものか確定できない答案 {doubtful:,} 件は別扱い"
    return english, japanese
