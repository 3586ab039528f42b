"""A criterion's name can change. Marks are stored under its key, which cannot."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from konkyo._app.exams.exam import Transaction
from konkyo._core.records import Answer
from konkyo._core.rubric import QuestionRubric

T = TypeVar("T")
_ALL = "SELECT * FROM criteria"


@dataclass(frozen=True)
class Criteria:
    """One question's rubric, and the key of each of its criteria, by name."""

    rubric: QuestionRubric
    keys: Mapping[str, str]

    def named(self, by_key: Mapping[str, T]) -> dict[str, T]:
        return {name: by_key[key] for name, key in self.keys.items() if key in by_key}

    def keyed(self, by_name: Mapping[str, T]) -> dict[str, T]:
        return {self.keys[name]: value for name, value in by_name.items()}

    def are_all_in(self, keys: Iterable[str]) -> bool:
        return set(keys).issuperset(self.keys.values())


def criteria_of(db: Transaction, question: str) -> Criteria:
    rubric = db.rubric.questions[question]
    keys = dict(db.all("SELECT name, key FROM criteria WHERE question = ? AND NOT retired", question))
    return Criteria(rubric, {name: keys.get(name, name) for name in rubric.criteria})


def under_present_names(db: Transaction, sheet: Iterable[Answer]) -> list[Answer]:
    """A sheet's answers, whose columns name criteria by key, without the marks on criteria that have been removed."""
    names = {(own["question"], own["key"]): None if own["retired"] else own["name"] for own in db.all(_ALL)}

    def named(question: str, by_key: Mapping[str, T]) -> dict[str, T]:
        return {name: value for key, value in by_key.items() if (name := names.get((question, key), key))}

    def renamed(answer: Answer) -> Answer:
        scores, second = (named(answer.question, own) for own in (answer.scores, answer.second_scores))
        return replace(answer, scores=scores, second_scores=second, evidence=named(answer.question, answer.evidence))

    return list(map(renamed, sheet) if names else sheet)


def rekeyed(db: Transaction, question: str, old: Criteria, new: QuestionRubric, renamed: Mapping[str, str]) -> Criteria:
    """Give a new rubric's criteria their keys. One that comes back under its last name gets its key back."""
    kept = {name: key for name, key in old.keys.items() if name not in renamed}
    kept |= {name: old.keys[earlier] for earlier, name in renamed.items()}
    retired = dict(db.all("SELECT name, key FROM criteria WHERE question = ? AND retired ORDER BY rowid", question))
    taken, keys = {*old.keys.values(), *(own["key"] for own in db.all(f"{_ALL} WHERE question = ?", question))}, {}
    for name in new.criteria:
        key = kept.get(name) or retired.get(name)
        if key is None:
            key = name
            while key in taken:
                key += "'"
        keys[name] = key
        taken.add(key)
    return Criteria(new, keys)


def store_keys(db: Transaction, question: str, old: Criteria, new: Criteria) -> None:
    rows = [(question, key, name, True) for name, key in old.keys.items()]
    rows += [(question, key, name, False) for name, key in new.keys.items()]
    db.run_many("INSERT OR REPLACE INTO criteria VALUES (?, ?, ?, ?)", rows)
