"""The questions to ask where two students could be one, or one two."""

from __future__ import annotations

from collections.abc import Sequence

from konkyo._files.asking import AmbiguityError, Choice
from konkyo._files.limits import shown

_APART = Choice("To leave those answers unjoined", "その答案をまとめずに別々にする", {"keep_apart": True})


def _by(columns: Sequence[str], label: str, label_ja: str) -> Choice:
    return Choice(label, label_ja, {"student_columns": tuple(columns)})


def namesakes(who: str, question: str, numbers: Sequence[str]) -> AmbiguityError:
    choices = [_APART]
    if numbers:
        column = shown(numbers[-1])
        choices.insert(0, _by(numbers, f"If {column} is each student's own", f"{column} は生徒ごとに決まった番号"))
    return AmbiguityError(
        f"{shown(who)} has two answers to {shown(question)}, so they may be two students, and their questions cannot "
        "be joined. Add a column of student ids, or remove the row that does not count.",
        f"{shown(who)} の答案が設問 {shown(question)} に二つあります。同じ名前の別人かもしれず、設問どうしを"
        "結び付けられません。学籍番号の列を足すか、不要な行を除いてください。",
        choices,
    )


def two_names(identifier: str, names: Sequence[str], ids: Sequence[str], both: Sequence[str]) -> AmbiguityError:
    first, second = map(shown, names[:2])
    return AmbiguityError(
        f"the id {shown(identifier)} stands beside both {first} and {second}. Are they one student?",
        f"ID {shown(identifier)} に {first} と {second} の二つの名前があります。同じ生徒ですか。",
        [_by(ids, "If they are one", "同じ生徒"), _by(both, "If they are two", "別の生徒")],
    )


def two_ids(name: str, identifiers: Sequence[str], ids: Sequence[str], names: Sequence[str]) -> AmbiguityError:
    first, second = map(shown, identifiers[:2])
    return AmbiguityError(
        f"{shown(name)} answers some questions under the id {first} and others under {second}. Is that one student?",
        f"{shown(name)} の ID が、設問によって {first} と {second} に分かれています。同じ生徒ですか。",
        [
            _by(names, "If they are one, to go by names", "同じ生徒（名前でまとめる）"),
            _by(ids, "If they are two", "別の生徒"),
        ],
    )


def like_names(first: str, second: str, names: Sequence[str]) -> AmbiguityError:
    return AmbiguityError(
        f"{shown(first)} and {shown(second)} each lack the other's questions. If they are one student, spell the name "
        "alike on every row.",
        f"{shown(first)} と {shown(second)} は、互いに相手の設問の答案がありません。同じ生徒なら、"
        "名前の書き方をそろえてください。",
        [_by(names, "If they are two", "別の生徒")],
    )


def running_number(numbers: Sequence[str]) -> AmbiguityError:
    column = shown(numbers[-1])
    return AmbiguityError(
        f"{column} may only count each question's answers, and no other column says who wrote them. "
        "Does a student keep one number in every question?",
        f"{column} は設問ごとの通し番号かもしれず、ほかに生徒を示す列がありません。"
        "同じ生徒はどの設問でも同じ番号ですか。",
        [_by(numbers, "If each keeps one number", "同じ番号"), _APART],
    )
