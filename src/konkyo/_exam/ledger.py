"""The ledger: an action adds entries, a card's latest entry is its mark, and a criterion is stored under its key."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from konkyo._core.messages import tr
from konkyo._core.records import Answer, Reason, Result
from konkyo._core.rubric import QuestionRubric
from konkyo._exam.store import CARD_COLUMNS, CARD_TABLES, ConflictError, Transaction, now, rows, to_json
from konkyo._exam.store.records import Card, GradedCard
from konkyo._exam.views import ActionKind
from konkyo._marking.audit import FOR_A_SECOND_PERSON
from konkyo._marking.results import Verdict, build_result

# A criterion's name can change. Marks are stored under its key, which cannot.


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


# The one place where a mark changes: an action adds entries, and a card's latest entry is its mark.


Marks = dict[str, Any]
"""By criterion, the fields of a `PersonMark`."""

STATE = ("marks", "aside", "given", "done", "version", "leader")
"""The columns of an entry that say what a card or a student has."""
NO_ENTRY: Mapping[str, Any] = {
    "entry": None, "marks": "{}", "aside": "[]", "given": None, "done": False, "version": 0, "leader": None,
}  # fmt: skip


def scores_of(marks: Marks) -> dict[str, float]:
    return {name: mark["score"] if isinstance(mark, dict) else mark.score for name, mark in marks.items()}  # BRIDGE


def begin(
    db: Transaction,
    kind: ActionKind,
    question: str | None,
    author: str = "",
    reason: str = "",
    *,
    target: int | None = None,
    detail: Mapping[str, object] | None = None,
) -> int:
    """`author` is a person or a model."""
    return db.insert(
        "actions",
        kind=kind,
        at=now(),
        question=question,
        author=author,
        reason=reason,
        target=target,
        detail=to_json(detail or {}),
    )


def by_a_person(action: int, criteria: Criteria, marks: Marks) -> dict[str, Any]:
    """The state that goes with these marks, which are by key. A model never changes a version."""
    return {"marks": to_json(marks), "done": criteria.are_all_in(marks), "version": action}


def enter(db: Transaction, action: int, card: Any, **changes: Any) -> None:
    """Give a card an entry that differs from its latest by `changes`."""
    state = {column: card[column] for column in STATE} | changes
    entry = db.insert("entries", action=action, card=card["id"], previous=card["entry"], **state)
    repeated = {column: state[column] for column in ("done", "version", "leader")}
    db.update("cards", card["id"], entry=entry, automatic=state["given"] is not None, **repeated)


def appeal_of(db: Transaction, answer: Any) -> Any:
    """One student's own latest entry."""
    return db.one("SELECT *, id AS entry FROM entries WHERE id = ?", answer["appeal"]) or NO_ENTRY


def enter_appeal(db: Transaction, action: int, answer: Any, **changes: Any) -> None:
    """As `enter`, for one student alone."""
    latest = appeal_of(db, answer)
    state = {column: latest[column] for column in STATE} | changes
    place = {"card": answer["card"], "answer": answer["position"], "previous": latest["entry"]}
    db.update("answers", answer["position"], appeal=db.insert("entries", action=action, **place, **state))


APPEALS = "answers INDEXED BY answers_on_appeal JOIN entries AS own ON own.id = appeal AND appeal IS NOT NULL"
"""The students who have an entry of their own, with the latest as `own`."""


def appealed_counts(db: Transaction, question: int) -> list[Any]:
    """Each card on which some students have all their marks from an appeal, with their number as `students`."""
    return db.all(
        f"SELECT cards.id, cards.done, automatic, count(*) AS students FROM {APPEALS}"
        " CROSS JOIN cards ON cards.id = answers.card WHERE own.done AND question = ? GROUP BY cards.id",
        question,
    )


def latest(db: Transaction, kind: ActionKind, question: str | None = None) -> int:
    """The last action of a kind, on one question or on any; 0 if there has been none."""
    if question is None:
        return int(db.one("SELECT coalesce(max(id), 0) FROM actions WHERE kind = ?", kind)[0])
    return int(db.one("SELECT coalesce(max(id), 0) FROM actions WHERE kind = ? AND question = ?", kind, question)[0])


def require_open(question: Any) -> None:
    if question["finalised"]:
        raise ConflictError(
            "finalised",
            f"{question['name']} has been finalised, so nothing was changed. Only an appeal changes a mark now.",
            f"{question['name']} は確定済みのため、変更していません。点を直すには「この生徒だけ訂正」を使います。",
        )


def require_rubric(db: Transaction, question: str, version: int | None) -> None:
    """`version` is the `rubric_version` that the page had; None does not ask."""
    if version is not None and latest(db, "rubric", question) > version:
        raise ConflictError(
            "conflict",
            f"The rubric of {question} has changed since this page was opened, so nothing was saved. Look at it again.",
            f"{question} の採点基準が、この画面を開いた後に変更されました。今回の操作は保存していません。"
            "新しい採点基準を確認してください。",
        )


def markers_of(marks: str) -> str:
    return ", ".join(dict.fromkeys(mark["marker"] for mark in json.loads(marks).values()))


# What the ledger holds for a card or a student, as a result record.


_UNMARKED = Reason("unmarked", tr("Nobody has marked it yet."))
_FOR_A_PERSON = Reason("by_hand", tr("This answer is kept for a person to mark."))

CARDS_WITH_RESULTS = (
    f"SELECT {CARD_COLUMNS}, coalesce(given.result, predictions.result) AS result FROM {CARD_TABLES}"
    " JOIN questions ON questions.id = cards.question LEFT JOIN given ON given.id = given"
    " LEFT JOIN predictions ON predictions.run = questions.run AND predictions.card = cards.id"
)
"""`result` is the automatic mark, or failing that the latest model's suggestion."""


def person_marks(card: Any, criteria: Criteria, appeal: str = "{}") -> Marks:
    """By name. `appeal` holds one student's own marks, which win."""
    return criteria.named(json.loads(card["marks"]) | json.loads(appeal))


def _dispute(card: Card) -> tuple[Reason, ...]:
    return (card.dispute, FOR_A_SECOND_PERSON) if card.dispute and not card.automatic else ()


def _predicted(card: Card, stored: Result, criteria: Criteria) -> Result:
    found = replace(stored, criteria=criteria.named(stored.criteria))
    if dispute := _dispute(card):
        return replace(found, decision="review", reasons=(*dispute, *found.reasons))
    if found.decision == "auto" and not card.automatic:
        return replace(found, decision="review", reasons=(_FOR_A_PERSON, *found.reasons))
    return found


def result_of(card: GradedCard, criteria: Criteria, appeal: Marks | None = None) -> Result:
    """A card's result, or with `appeal` one student's, without an id or question.

    Only the ledger makes a prediction automatic.
    """
    if not isinstance(card, GradedCard):  # BRIDGE
        card = rows.graded_card_from(card)
    if isinstance(appeal, str):  # BRIDGE
        appeal = rows.marks_from(appeal)
    marks = criteria.named(card.marks | (appeal or {}))
    evidence = {name: tuple(mark.evidence or ()) for name, mark in marks.items()}
    answer = Answer(text=card.text, question="", scores=scores_of(marks), evidence=evidence)
    if marks.keys() == criteria.keys.keys():
        return build_result(answer, criteria.rubric)
    if card.result is None:
        return build_result(answer, criteria.rubric, Verdict({}, 0.0, _dispute(card) or (_UNMARKED,), automatic=False))
    predicted = _predicted(card, card.result, criteria)
    if not appeal:
        return predicted
    reasons = tuple(reason for reason in predicted.reasons if not reason.code.startswith("rule."))
    verdict = Verdict(predicted.criteria, predicted.confidence, reasons, predicted.decision == "auto")
    return build_result(answer, criteria.rubric, verdict, predicted.model)
