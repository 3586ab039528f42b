"""Read the ledger back: an exam's actions, whom each affected, and what happened to a student's marks."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from konkyo._core.records import Result, plain_number
from konkyo._exam import ledger
from konkyo._exam.answer_views import COPIES
from konkyo._exam.audit import is_unfinished
from konkyo._exam.ledger import criteria_of
from konkyo._exam.models import differing, showing
from konkyo._exam.store import Exam, NotFoundError, Transaction
from konkyo._exam.views import Action, ActionPage, Change, Effect, Effects, Offer

# The ledger read back: what happened to a student's marks, and what an action did.


HEADERS = (
    *("id", "question", "criterion", "score", "status", "by", "how", "at"),
    *("student", "name", "previous_score", "change", "changed_by", "changed_at", "reason"),
)
ENTRIES = (
    "SELECT entries.*, kind, actions.at, author, reason, model, given.at AS given_at, scores FROM entries"
    " JOIN actions ON actions.id = action LEFT JOIN given ON given.id = given"
)


class Step(NamedTuple):
    """An entry, and the marks that counted for one student before and after it, by key."""

    entry: Any
    before: ledger.Marks
    after: ledger.Marks


def _marks_in(entry: Any) -> ledger.Marks:
    marks: ledger.Marks = json.loads(entry["marks"])
    if entry["given"] is None or entry["done"]:
        return marks
    by_model = {"marker": entry["model"], "how": "auto", "at": entry["given_at"]}
    return {key: {"score": score, **by_model} for key, score in json.loads(entry["scores"]).items()} | marks


def steps(entries: Sequence[Any], student: int | None) -> Iterator[Step]:
    """From all of a card's entries, in order. With None, for a student who has never appealed."""
    shared: ledger.Marks = {}
    own: ledger.Marks = {}
    for entry in entries:
        before = shared | own
        if entry["answer"] is None:
            shared = _marks_in(entry)
        elif entry["answer"] == student:
            own = _marks_in(entry)
        if shared | own != before:
            yield Step(entry, before, shared | own)


def names_by_key(db: Transaction, question: str) -> dict[str, str]:
    """The rubric's criteria in its order, and then those that it once had."""
    live = {key: name for name, key in criteria_of(db, question).keys.items()}
    earlier = dict(db.all("SELECT key, name FROM criteria WHERE question = ? AND retired", question))
    return live | {key: f"({name})" if name in live.values() else name for key, name in earlier.items()}


def _named(marks: ledger.Marks, names: Mapping[str, str]) -> dict[str, Any]:
    return {names.get(key, key): marks[key] for key in {**names, **marks} if key in marks}


def change_of(step: Step, names: Mapping[str, str]) -> Change:
    entry, before, after = step.entry, _named(step.before, names), _named(step.after, names)
    given_by = ", ".join(dict.fromkeys(mark["marker"] for mark in after.values()))
    scores = ledger.scores_of(before), ledger.scores_of(after)
    return Change(entry["action"], entry["kind"], entry["at"], entry["author"], entry["reason"], *scores, given_by)


def entries_of(db: Transaction, card: int) -> list[Any]:
    return db.all(f"{ENTRIES} WHERE card = ? ORDER BY entries.id", card)


def changes_for(db: Transaction, question: Any, answer: Any) -> list[Change]:
    names = names_by_key(db, question["name"])
    return [change_of(step, names) for step in steps(entries_of(db, answer["card"]), answer["position"])]


def _lines(found: Sequence[Step], names: Mapping[str, str]) -> list[tuple[str, Any, str, Any, Any]]:
    """Each change to one criterion: its name, the mark, its status, the mark before, and the entry."""
    changes = [
        (name, after.get(name), before.get(name), step.entry)
        for step in found
        for before, after in [(_named(step.before, names), _named(step.after, names))]
        for name in after | before
        if after.get(name) != before.get(name)
    ]
    last = {change[0]: place for place, change in enumerate(changes)}
    return [
        (name, mark, "removed" if mark is None else "current" if last[name] == place else "replaced", before, entry)
        for place, (name, mark, before, entry) in enumerate(changes)
    ]


def history_rows(db: Transaction) -> Iterator[Sequence[str | float]]:
    """For each student, a row for every mark on a criterion that was ever given or taken away, in order."""
    entries: dict[int, list[Any]] = {}
    for entry in db.run(f"{ENTRIES} ORDER BY entries.id"):
        entries.setdefault(entry["card"], []).append(entry)
    questions = {own["id"]: (own["name"], names_by_key(db, own["name"])) for own in db.questions()}
    yield HEADERS
    for answer in db.all("SELECT answers.*, question FROM answers JOIN cards ON cards.id = card ORDER BY position"):
        question, names = questions[answer["question"]]
        for name, mark, status, before, entry in _lines([*steps(entries[answer["card"]], answer["position"])], names):
            given: tuple[str | float, ...] = ("", status, entry["author"], entry["kind"], entry["at"])
            if mark is not None:
                how = "identical" if answer["is_copy"] and mark["how"] not in ("auto", "appeal") else mark["how"]
                given = (plain_number(mark["score"]), status, mark["marker"], how, mark["at"])
            previous = "" if before is None else plain_number(before["score"])
            change = (entry["kind"], entry["author"], entry["at"], entry["reason"])
            yield (answer["id"], question, name, *given, answer["student"], answer["name"], previous, *change)


# An exam's actions, the latest first, and the students whom an action or a model's offer affects.


_COUNTED = (
    "SELECT actions.*, questions.id AS number, (SELECT total(CASE WHEN answer IS NULL THEN copies ELSE 1 END)"
    " FROM (SELECT DISTINCT card, answer FROM entries WHERE action = actions.id AND (kind != 'sheet' OR marks != '{}'))"
    " JOIN cards ON cards.id = card) AS students FROM actions LEFT JOIN questions ON name = actions.question"
)


def _action(row: Any) -> Action:
    return Action(
        id=row["id"],
        kind=row["kind"],
        at=row["at"],
        by=row["author"],
        reason=row["reason"],
        question=row["number"],
        students=int(row["students"]),
        undone=bool(row["undone"]),
        target=row["target"],
        renamed=json.loads(row["detail"]).get("renamed", {}),
    )


def list_actions(exam: Exam, question: int | None, offset: int, limit: int) -> ActionPage:
    with exam.reading() as db:
        name = None if question is None else db.question(question)["name"]
        # Before the sheet's own marks there is only the setting up.
        where = (
            "WHERE actions.id >= (SELECT min(id) FROM actions WHERE kind = 'sheet')"
            " AND (?1 IS NULL OR coalesce(actions.question, ?1) = ?1)"
        )
        (total,) = db.one(f"SELECT count(*) FROM actions {where}", name)
        rows = db.all(f"{_COUNTED} {where} ORDER BY actions.id DESC LIMIT ?2 OFFSET ?3", name, limit, offset)
        return ActionPage(total, list(map(_action, rows)))


def _effect(answer: Any, text: str, before: dict[str, float], after: dict[str, float]) -> Effect:
    return Effect(answer["position"], answer["student"], answer["name"], text, before, after)


def _effects(db: Transaction, action: int) -> Iterator[Effect]:
    for (number,) in db.all("SELECT DISTINCT card FROM entries WHERE action = ? ORDER BY card", action):
        card, entries = db.card(number), entries_of(db, number)
        question = db.question(card["question"])
        if card["automatic"] and not card["done"] and is_unfinished(db, question):
            continue  # The audit is blind.
        names = names_by_key(db, question["name"])
        for answer in db.all("SELECT * FROM answers WHERE card = ? ORDER BY position", number):
            if own := [step for step in steps(entries, answer["position"]) if step.entry["action"] == action]:
                change = change_of(own[-1]._replace(before=own[0].before), names)
                yield _effect(answer, card["text"], change.before, change.after)


def action_view(exam: Exam, number: int, limit: int) -> Effects:
    with showing(exam, "id IN (SELECT card FROM entries WHERE action = ?)", number) as db:
        if (row := db.one(f"{_COUNTED} WHERE actions.id = ?", number)) is None:
            raise NotFoundError("action", "操作")
        return Effects(_action(row), list(islice(_effects(db, number), limit)))


def offer_view(exam: Exam, number: int) -> Offer:
    """Every student whose mark would change. A student who has appealed keeps theirs."""
    with exam.reading() as db:
        question, effects = db.question(number), []
        if question["offer"] is None:
            raise NotFoundError("offer", "提案")
        criteria = criteria_of(db, question["name"])

        def scores(record: str | None) -> dict[str, float]:
            marks = Result.from_record(json.loads(record)).criteria if record else {}
            return {name: mark.score for name, mark in criteria.named(marks).items()}

        for card in differing(db, question, question["offer"]):
            before, after = scores(card["standing"]), scores(card["result"] if card["wanted"] else None)
            students = db.all(
                f"{COPIES} WHERE answers.card = ? AND NOT coalesce(done, 0) ORDER BY position", card["id"]
            )
            effects += [_effect(answer, card["text"], before, after) for answer in students]
        (model,) = db.one("SELECT model FROM runs WHERE id = ?", question["offer"])
        return Offer(question["offer"], model, bool(question["audit"]), effects)
