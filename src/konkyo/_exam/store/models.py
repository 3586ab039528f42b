"""The queries on models, their predictions and their suggestions. Scores are by criterion's key."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from konkyo._core.earlier import Automatic
from konkyo._core.records import Reason, Result
from konkyo._exam.formats import load
from konkyo._exam.grid import Proposal
from konkyo._exam.store.records import Card, Question
from konkyo._exam.store.rows import (
    APPEALED_STUDENTS,
    CARD_COLUMNS,
    CARD_TABLES,
    Tables,
    card_from,
    now,
    result_from,
    scores_to_json,
    to_json,
)

Scores = dict[str, float]

_WANTED = "(p.automatic AND NOT by_hand)"
"""An answer may have been put off while the model was learning."""
_DIFFERING = (
    f"FROM {CARD_TABLES} JOIN predictions AS p ON p.run = ? AND p.card = cards.id AND p.version = cards.version"
    " LEFT JOIN given ON given.id = given WHERE question = ? AND cards.done = 0 AND NOT blank"
    f" AND given.scores IS NOT CASE WHEN {_WANTED} THEN p.scores END"
)
_OF_QUESTION = "card IN (SELECT id FROM cards WHERE question = ?)"


def _result_scores(record: str | None) -> Scores:
    return {key: mark.score for key, mark in result.criteria.items()} if (result := result_from(record)) else {}


@dataclass(frozen=True, kw_only=True)
class Run:
    """One model of a question, which `learned` from that many cards when the question had these `saves`."""

    id: int
    model: str
    at: str
    learned: int
    calibrating: frozenset[int]
    saves: int
    sample_saves: int
    notes: tuple[Reason, ...]
    keys: dict[str, str] | None
    """Each criterion's key, by the name that the model knows. None where version 1 of the database stored the run."""


class Prediction(NamedTuple):
    card: Card
    result: Result
    automatic: bool


class Change(NamedTuple):
    """A run would give this card another automatic mark, or without `is_automatic` take its mark away."""

    card: Card
    is_automatic: bool


class OfferedChange(NamedTuple):
    """A card's automatic scores before and after an offer is taken. They are empty where it has none."""

    card: Card
    before: Scores
    after: Scores


class Models(Tables):
    """Each run of a model, what it predicted, and the automatic marks that came of it."""

    def run(self, number: int | None) -> Run | None:
        if (row := self._one("SELECT * FROM runs WHERE id = ?", number)) is None:
            return None
        return Run(
            **{name: row[name] for name in ("id", "model", "at", "learned", "saves", "sample_saves")},
            calibrating=frozenset(json.loads(row["calibrating"])),
            notes=tuple(load(Reason, note) for note in json.loads(row["notes"])),
            keys=json.loads(row["keys"]) if row["keys"] else None,
        )

    def name(self, run: int) -> str:
        return str(self._one("SELECT model FROM runs WHERE id = ?", run)[0])

    def runs_up_to(self, question: int, latest: int) -> set[int]:
        return {run for (run,) in self._all("SELECT id FROM runs WHERE question = ? AND id <= ?", question, latest)}

    def add_run(
        self,
        question: Question,
        model: str,
        *,
        learned: int,
        calibrating: Iterable[int],
        notes: Sequence[Reason],
        keys: Mapping[str, str],
    ) -> int:
        """Store a run, and return its number. The question is as it stood when the model began to learn."""
        saves = {"saves": question.saves, "sample_saves": question.sample_saves}
        facts = {"learned": learned, "calibrating": sorted(calibrating), "notes": notes, "keys": keys}
        return self._insert("runs", question=question.id, model=model, at=now(), **saves, **facts)

    def delete_some(self, run: int, most: int) -> bool:
        """Delete some of a run's predictions, or if it has none the run itself. Returns whether the run is left."""
        some = "SELECT rowid FROM predictions WHERE run = ? LIMIT ?"
        if self._run(f"DELETE FROM predictions WHERE rowid IN ({some})", (run, most)).rowcount:
            return True
        self._run("DELETE FROM runs WHERE id = ?", (run,))
        return False

    def add_predictions(self, run: int, predictions: Iterable[Prediction]) -> None:
        rows = (
            (run, card.id, card.version, automatic, found.confidence, to_json(found.to_record()), scores_to_json(found))
            for card, found, automatic in predictions
        )
        self._run_many("INSERT INTO predictions VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def take_confidences(self, question: int, run: int) -> None:
        """Give each card a run's confidence, by which the queue is ordered."""
        confidence = "SELECT confidence FROM predictions WHERE run = ? AND card = cards.id"
        self._run(f"UPDATE cards SET confidence = ({confidence}) WHERE question = ?", (run, question))

    def clear_cards(self, question: int) -> None:
        """Leave a question's cards with no confidence and no held mark."""
        self._run("UPDATE cards SET confidence = NULL, shown = 0 WHERE question = ?", (question,))

    def forget_card(self, card: int) -> None:
        """Drop what any model predicted or suggested for a card."""
        self._run("DELETE FROM predictions WHERE run IN (SELECT id FROM runs) AND card = ?", (card,))
        self._run("DELETE FROM suggestions WHERE card = ?", (card,))

    def changes(self, question: int, run: int) -> list[Change]:
        query = f"SELECT {CARD_COLUMNS}, {_WANTED} AS wanted {_DIFFERING} ORDER BY cards.id"
        return [Change(card_from(row), bool(row["wanted"])) for row in self._all(query, run, question)]

    def offered(self, question: Question) -> list[OfferedChange]:
        results = f"given.result AS standing, CASE WHEN {_WANTED} THEN p.result END AS offered"
        query = f"SELECT {CARD_COLUMNS}, {results} {_DIFFERING} ORDER BY cards.id"
        return [
            OfferedChange(card_from(row), _result_scores(row["standing"]), _result_scores(row["offered"]))
            for row in self._all(query, question.offer, question.id)
        ]

    def students_offered(self, question: Question) -> int:
        if question.offer is None:
            return 0
        return self._count(f"SELECT sum(copies - {APPEALED_STUDENTS}) {_DIFFERING}", question.offer, question.id)

    def mark_from_prediction(self, run: int, card: int, model: str, at: str) -> int:
        """Store a prediction as an automatic mark, and return the number by which an entry gives it."""
        prediction = "SELECT ?, ?, scores, result FROM predictions WHERE run = ? AND card = ?"
        query = f"INSERT INTO given (model, at, scores, result) {prediction}"
        return self._run(query, (model, at, run, card)).lastrowid or 0

    def mark_from_sheet(self, given: Automatic, result: Result) -> int:
        """Store an automatic mark that came in an upload, with the scores that its audit was drawn from."""
        scores = json.dumps({key: float(score) for key, score in given.scores.items()}, sort_keys=True)
        return self._insert("given", model=given.model, at=now(), scores=scores, result=result.to_record())

    def in_force(self, question: int) -> list[str]:
        """The models whose automatic marks count now, the earliest first."""
        query = (
            "SELECT model FROM cards JOIN entries ON entries.id = entry JOIN given ON given.id = given"
            " WHERE question = ? AND cards.done = 0 AND NOT blank GROUP BY model ORDER BY min(given.id)"
        )
        return [model for (model,) in self._all(query, question)]

    def any_unmarked(self, question: int) -> bool:
        """Whether any card with a text lacks a person's mark."""
        return self._exists("SELECT 1 FROM cards WHERE question = ? AND done = 0 AND NOT blank", question)

    def any_for_a_person(self, question: int) -> bool:
        """Whether any card is left for a person."""
        return self._exists("SELECT 1 FROM cards WHERE question = ? AND done = 0 AND automatic = 0", question)


class Suggestions(Tables):
    """What a model suggests in the grid, and its grounds for the scores that a person confirmed."""

    def of(self, question: int) -> dict[int, Result]:
        rows = self._all("SELECT card, result FROM suggestions JOIN cards ON id = card WHERE question = ?", question)
        return {card: Result.from_record(json.loads(result)) for card, result in rows}

    def cards(self) -> set[int]:
        return {card for (card,) in self._all("SELECT card FROM suggestions")}

    def add(self, results: Mapping[int, Result]) -> None:
        rows = ((card, to_json(result.to_record())) for card, result in results.items())
        self._run_many("INSERT INTO suggestions VALUES (?, ?)", rows)

    def clear(self, question: int) -> None:
        self._run(f"DELETE FROM suggestions WHERE {_OF_QUESTION}", (question,))

    def grounds(self, question: int) -> list[tuple[int, str, Proposal]]:
        """Each confirmed suggestion, after its card and its criterion's key."""
        query = "SELECT card, key, score, grounds FROM agreed JOIN cards ON id = card WHERE question = ?"
        # The column has the score, which follows a rescaled criterion.
        return [
            (card, key, replace(load(Proposal, json.loads(grounds)), score=score, rival=None))
            for card, key, score, grounds in self._all(query, question)
        ]

    def keep_grounds(self, card: int, key: str, proposal: Proposal) -> None:
        self._run("INSERT OR REPLACE INTO agreed VALUES (?, ?, ?, ?)", (card, key, proposal.score, to_json(proposal)))

    def rescale_grounds(self, question: int, key: str, scores: Mapping[float, float]) -> None:
        """Move a criterion's grounds from each old score to its new one. Those of other scores go."""
        agreed = f"FROM agreed WHERE key = ? AND {_OF_QUESTION}"
        rows = self._all(f"SELECT card, score, grounds {agreed}", key, question)
        self._run(f"DELETE {agreed}", (key, question))
        moved = [(card, key, scores[score], grounds) for card, score, grounds in rows if score in scores]
        self._run_many("INSERT INTO agreed VALUES (?, ?, ?, ?)", moved)
