"""The queries on each question's random sample and on its audits. Scores are by criterion's key."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from konkyo._core.earlier import Automatic
from konkyo._core.error_budget import Budget
from konkyo._exam.formats import load
from konkyo._exam.store.rows import APPEALED_STUDENTS, APPEALS, Tables

Scores = dict[str, float]


def _person_scores(marks: str) -> Scores:
    return {key: mark["score"] for key, mark in json.loads(marks).items()}


class SampledCard(NamedTuple):
    """A card of the random sample, with its scores at an earlier time and now."""

    id: int
    sampled: int
    then: Scores
    now: Scores


class Drawn(NamedTuple):
    """An answer and its place in the random order. One that `came_marked` had its marks before any draw."""

    position: int
    draw: int
    came_marked: bool


class Samples(Tables):
    """Each question's random sample."""

    def population(self, question: int) -> int:
        """How many different answers there are to draw from."""
        return self._count("SELECT count(*) FROM cards WHERE question = ? AND NOT blank", question)

    def first_draws(self, question: int, size: int) -> list[int]:
        """The places in the random order of the first `size` different answers."""
        query = "SELECT draw FROM cards WHERE question = ? AND NOT blank ORDER BY draw LIMIT ?"
        return [draw for (draw,) in self._all(query, question, size)]

    def take_up_to(self, question: int, last: int) -> None:
        """Put in the sample every student up to this place in the random order."""
        students = "SELECT count(*) FROM answers WHERE card = cards.id AND answers.draw <= :last"
        query = f"UPDATE cards SET sampled = ({students}) WHERE question = :question AND NOT blank AND draw <= :last"
        self._run(query, {"last": last, "question": question})

    def clear(self, question: int) -> None:
        self._run("UPDATE cards SET sampled = 0 WHERE question = ?", (question,))

    def put_marked_last(self, question: int) -> None:
        """Move the marked answers to the end of the random order."""
        after = self._count("SELECT max(draw) + 1 FROM answers")
        marked = "SELECT id FROM cards WHERE question = ? AND done"
        self._run(f"UPDATE answers SET draw = draw + ? WHERE card IN ({marked})", (after, question))
        self._run("UPDATE cards SET draw = draw + ? WHERE question = ? AND done", (after, question))

    def next_draw(self, question: int) -> int:
        """The first place after all those of the question's random order."""
        cards = "SELECT id FROM cards WHERE ? IN (question, idle_in)"
        tables = ("answers", "answers_aside")
        return max(
            self._count(f"SELECT max(draw) + 1 FROM {name} WHERE card IN ({cards})", question) for name in tables
        )

    def order(self, question: int) -> list[Drawn]:
        """A question's answers, in the random order."""
        query = (
            "SELECT position, answers.draw, done AND version = 0 AND NOT sampled FROM answers"
            " JOIN cards ON cards.id = card WHERE question = ? ORDER BY answers.draw"
        )
        return [Drawn(position, draw, bool(came_marked)) for position, draw, came_marked in self._all(query, question)]

    def reorder(self, question: int, positions: Sequence[int]) -> None:
        """Give all of a question's answers a new random order."""
        self._run_many("UPDATE answers SET draw = ? WHERE position = ?", enumerate(positions))
        first = "SELECT min(draw) FROM answers WHERE card = cards.id"
        self._run(f"UPDATE cards SET draw = ({first}) WHERE question = ?", (question,))

    def is_marked(self, question: int) -> bool:
        query = "SELECT 1 FROM cards INDEXED BY cards_in_sample WHERE question = ? AND done = 0 AND sampled > 0"
        return not self._exists(query, question)

    def before(self, question: int, action: int) -> list[SampledCard]:
        """The sample's cards that had marks before an action. One that is newer than the action counts as it is now."""
        query = (
            "SELECT cards.id, sampled, marks, (SELECT marks FROM entries AS past WHERE past.card = cards.id"
            " AND past.answer IS NULL AND past.action < ? ORDER BY past.id DESC LIMIT 1) FROM cards"
            " INDEXED BY cards_in_sample JOIN entries ON entries.id = entry WHERE question = ? AND sampled > 0"
        )
        return [
            SampledCard(card, sampled, then, _person_scores(marks))
            for card, sampled, marks, past in self._all(query, action, question)
            if (then := _person_scores(past or marks))
        ]


@dataclass(frozen=True, kw_only=True)
class StoredAudit:
    """An audit as it was drawn. `Audit` explains the counts; `corrected` and `revised` are from before an upload."""

    id: int
    model: str
    at: str
    population: int
    budget: Budget | None
    """None where version 2 of the database stored the audit."""
    redone: int
    corrected: int
    revised: int


class DrawnCard(NamedTuple):
    """A card that an audit drew `draws` times, with its automatic `scores`. The rest is None until it is checked."""

    card: int
    draws: int
    scores: Mapping[str, float]
    wrong: bool | None = None
    difference: float | None = None
    """Version 2 of the database did not keep it."""
    action: int | None = None
    """The auditor's save."""


class Tally(NamedTuple):
    size: int
    checked: int
    errors: int


class Remarked(NamedTuple):
    """A text that had an `automatic` mark, and that a person has since marked for this many `students`."""

    text: str
    by_person: Scores
    automatic: Mapping[str, float]
    students: int


class Disagreement(NamedTuple):
    card: int
    automatic: Scores
    auditor: str


class Membership(NamedTuple):
    """One student's part in the sample and in audits."""

    position: int
    card: int
    is_sampled: bool
    turn: int
    """Their place among the card's students, from 1. Those who appealed first come last: an audit leaves them out."""
    in_audit: bool
    automatic: Automatic | None
    """The last automatic mark that the card had."""


def _audit_from(row: sqlite3.Row) -> StoredAudit:
    plain = {name: row[name] for name in ("id", "model", "at", "population", "redone", "corrected", "revised")}
    return StoredAudit(**plain, budget=load(Budget, json.loads(row["budget"])) if row["budget"] else None)


def _drawn_from(row: sqlite3.Row) -> DrawnCard:
    wrong = None if row["wrong"] is None else bool(row["wrong"])
    return DrawnCard(row["card"], row["draws"], json.loads(row["scores"]), wrong, row["difference"], row["action"])


class Audits(Tables):
    """Audits, the cards that they drew, and the disputes that they left. An `audit` of None has drawn nothing."""

    def of(self, question: int) -> list[StoredAudit]:
        """The earliest first."""
        return list(map(_audit_from, self._all("SELECT * FROM audits WHERE question = ? ORDER BY id", question)))

    def get(self, audit: int) -> StoredAudit:
        return _audit_from(self._one("SELECT * FROM audits WHERE id = ?", audit))

    def add(self, question: int, *, model: str, at: str, population: int, budget: Budget, redone: int = 0) -> int:
        facts = {"model": model, "at": at, "population": population, "budget": budget, "redone": redone}
        return self._insert("audits", question=question, **facts)

    def count_redone(self, audit: int) -> None:
        self._run("UPDATE audits SET redone = redone + 1 WHERE id = ?", (audit,))

    def set_earlier_changes(self, audit: int, *, corrected: int, revised: int) -> None:
        self._update("audits", audit, {"corrected": corrected, "revised": revised})

    def set_population(self, question: int, students: Mapping[int, int]) -> None:
        """Say how many of each card's students the question's audit is about. Other cards have none."""
        self._run("UPDATE cards SET in_audit = 0 WHERE question = ?", (question,))
        self._run_many("UPDATE cards SET in_audit = ? WHERE id = ?", [(n, card) for card, n in students.items()])

    def drawn(self, audit: int) -> list[DrawnCard]:
        return list(map(_drawn_from, self._all("SELECT * FROM audited WHERE audit = ? ORDER BY card", audit)))

    def drawn_card(self, audit: int | None, card: int) -> DrawnCard | None:
        row = self._one("SELECT * FROM audited WHERE audit = ? AND card = ?", audit, card)
        return _drawn_from(row) if row else None

    def add_drawn(self, audit: int, drawn: DrawnCard) -> None:
        self._insert("audited", audit=audit, card=drawn.card, draws=drawn.draws, scores=dict(drawn.scores))
        self.set_check(audit, drawn)

    def set_check(self, audit: int, drawn: DrawnCard) -> None:
        query = "UPDATE audited SET wrong = ?, difference = ?, action = ? WHERE audit = ? AND card = ?"
        self._run(query, (drawn.wrong, drawn.difference, drawn.action, audit, drawn.card))

    def is_unfinished(self, audit: int | None) -> bool:
        return self._exists("SELECT 1 FROM audited WHERE audit = ? AND wrong IS NULL", audit)

    def tally(self, audit: int) -> Tally:
        sums = "total(draws), total(draws * (wrong IS NOT NULL)), total(draws * wrong)"
        return Tally(*map(int, self._one(f"SELECT {sums} FROM audited WHERE audit = ?", audit)))

    def students(self, question: int) -> int:
        return self._count("SELECT sum(copies) FROM cards WHERE question = ?", question)

    def standing(self, question: int) -> int:
        """How many students have a model's automatic mark that counts."""
        automatic = "question = ? AND cards.done = 0 AND automatic = 1 AND NOT blank"
        appealed = f"{APPEALS} CROSS JOIN cards ON cards.id = answers.card WHERE appeals.done AND {automatic}"
        students = self._count(f"SELECT sum(copies) FROM cards WHERE {automatic}", question)
        return students - self._count(f"SELECT count(*) FROM {appealed}", question)

    def has_marks_on_readings(self, question: int) -> bool:
        query = "SELECT 1 FROM cards WHERE question = ? AND done = 0 AND automatic = 1 AND unshared AND NOT blank"
        return self._exists(query, question)

    def later(self, question: int) -> int:
        """How many students have come to share an audited automatic mark since the audit was drawn."""
        beyond = f"max(0, copies - {APPEALED_STUDENTS} - in_audit)"
        return self._count(f"SELECT sum({beyond}) FROM cards WHERE question = ? AND in_audit AND NOT done", question)

    def _remarked(self, query: str, *values: object) -> list[Remarked]:
        return [
            Remarked(text, _person_scores(marks), json.loads(automatic), students)
            for text, marks, automatic, students in self._all(query, *values)
            if automatic
        ]

    def replaced(self, question: int, audit: int, after: int) -> list[Remarked]:
        """The population's cards that people have marked, each for its students who were not drawn or in `appealed`."""
        appellants = (
            "SELECT count(*) FROM answers JOIN entries AS appeals ON appeals.id = appeal"
            " WHERE answers.card = cards.id AND appeals.done AND appeals.version > ?"
        )
        query = (
            "SELECT text, marks, coalesce(audited.scores, given.scores),"
            f" max(0, in_audit - coalesce(draws, 0) - ({appellants})) FROM cards"
            " INDEXED BY cards_replaced JOIN contents ON contents.card = cards.id JOIN entries ON entries.id = entry"
            " LEFT JOIN given ON given.id = given LEFT JOIN audited ON audited.card = cards.id AND audit = ?"
            " WHERE question = ? AND cards.done AND in_audit"
        )
        return self._remarked(query, after, audit, question)

    def appealed(self, question: int, audit: int, after: int) -> list[Remarked]:
        """The population's students who have appealed since an action, up to as many a card as were not drawn."""
        query = (
            "SELECT text, marks, automatic, 1 FROM (SELECT text, appeals.marks,"
            " coalesce(audited.scores, given.scores) AS automatic, in_audit - coalesce(draws, 0) AS undrawn,"
            " row_number() OVER (PARTITION BY cards.id ORDER BY appeals.id) AS turn"
            f" FROM {APPEALS} CROSS JOIN cards ON cards.id = answers.card"
            " JOIN contents ON contents.card = cards.id JOIN entries AS shared ON shared.id = entry"
            " LEFT JOIN given ON given.id = shared.given LEFT JOIN audited ON audited.card = cards.id AND audit = ?"
            " WHERE appeals.version > ? AND question = ? AND appeals.done AND in_audit) WHERE turn <= undrawn"
        )
        return self._remarked(query, audit, after, question)

    def decided(self, audit: int) -> list[Remarked]:
        """The drawn cards on which the auditor differed, with the marks that they have now."""
        query = (
            "SELECT text, marks, scores, draws FROM audited JOIN cards ON cards.id = audited.card"
            " JOIN contents ON contents.card = cards.id JOIN entries ON entries.id = entry"
            " WHERE audit = ? AND difference > 0 AND cards.done"
        )
        return self._remarked(query, audit)

    def disagreements(self, audit: int | None) -> list[Disagreement]:
        """The drawn cards on which the auditor differed, and which are as the auditor left them."""
        query = (
            "SELECT card, scores, author FROM audited JOIN cards ON cards.id = card JOIN actions ON actions.id = action"
            " WHERE audit = ? AND difference > 0 AND done AND version = action"
        )
        return [Disagreement(card, json.loads(scores), author) for card, scores, author in self._all(query, audit)]

    def disputed(self, question: int) -> int:
        """How many cards wait for a second person."""
        cards = "cards INDEXED BY cards_disputed WHERE question = ? AND auditor IS NOT NULL AND NOT done"
        return self._count(f"SELECT count(*) FROM {cards}", question)

    def has_colleagues(self, marker: str) -> bool:
        """Whether anybody else has marked this exam."""
        return self._exists("SELECT 1 FROM actions WHERE kind = 'mark' AND author NOT IN (?, '')", marker)

    def memberships(self, question: int) -> list[Membership]:
        query = (
            "SELECT position, card, row_number() OVER (PARTITION BY card ORDER BY answers.draw) <= sampled,"
            " row_number() OVER (PARTITION BY card ORDER BY appeal IS NOT NULL, appeal DESC, answers.draw),"
            " in_audit, model, scores FROM answers JOIN cards ON cards.id = card LEFT JOIN given ON given.id ="
            " (SELECT given FROM entries WHERE entries.card = cards.id AND given IS NOT NULL ORDER BY id DESC LIMIT 1)"
            " WHERE question = ?"
        )
        return [
            Membership(position, card, bool(is_sampled), turn, turn <= in_audit, automatic)
            for position, card, is_sampled, turn, in_audit, model, scores in self._all(query, question)
            for automatic in [Automatic(model, json.loads(scores)) if scores else None]
        ]
