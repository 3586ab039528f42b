"""The queries on cards, on the students who wrote them, and on the hashes that find similar ones."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, Unpack

from konkyo._core.records import Decision, Reason
from konkyo._exam.store.records import (
    Card,
    CardChanges,
    GradedCard,
    StudentAnswer,
)
from konkyo._exam.store.rows import (
    AMONG,
    APPEALED_STUDENTS,
    APPEALS,
    CARD_COLUMNS,
    CARD_TABLES,
    GRADED_CARDS,
    STUDENT_ANSWERS,
    Tables,
    card_from,
    graded_card_from,
    student_answer_from,
    to_json,
)
from konkyo._files.sheets.students import comparable

_CARDS = f"SELECT {CARD_COLUMNS} FROM {CARD_TABLES}"
_LEFT_IN_SAMPLE = "cards INDEXED BY cards_in_sample WHERE question = ? AND done = 0 AND sampled > 0"
_NOT_DISPUTED_BY = "AND auditor IS NOT ?2"
_HAS_ID = "(:key != '' AND student_key = :key)"
_IS_SOUGHT = "(:key != '' AND (student_key = :key OR instr(name_key, :key) OR answers.id = :search))"
_DECISIONS = {
    None: "1",
    "marked": "cards.done",
    "auto": "NOT cards.done AND cards.automatic",
    "review": "NOT cards.done AND NOT cards.automatic",
}
_STUDENT_DECISIONS = _DECISIONS | {
    "marked": f"(cards.done OR {APPEALED_STUDENTS})",
    "auto": f"{_DECISIONS['auto']} AND {APPEALED_STUDENTS} < copies",
}
"""A mark that was given on appeal is a person's, whoever marked the card."""


class Tally(NamedTuple):
    """How many cards, and how many students who wrote them, are in one state."""

    done: bool
    automatic: bool
    blank: bool
    students: int
    cards: int


class CardScope(NamedTuple):
    """The cards that meet every condition that is given."""

    numbers: Collection[int] | None
    question: int | None
    only_appealed: bool


def _unseen(scope: CardScope) -> tuple[str, list[object]]:
    condition, values = "done = 0 AND automatic = 1 AND NOT shown", list[object]()
    if scope.numbers is not None:
        condition, values = f"{condition} AND id {AMONG}", [to_json(list(scope.numbers))]
    if scope.question is not None:
        condition, values = f"{condition} AND question = ?", [*values, scope.question]
    return f"{condition} AND {APPEALED_STUDENTS}" if scope.only_appealed else condition, values


class Cards(Tables):
    """Each question's different answers. Lists are in the order of the cards' numbers."""

    def find(self, number: int) -> Card | None:
        row = self._one(f"{_CARDS} WHERE cards.id = ?", number)
        return card_from(row) if row else None

    def of(self, question: int) -> list[Card]:
        return list(map(card_from, self._all(f"{_CARDS} WHERE question = ? ORDER BY cards.id", question)))

    def to_settle(self, question: int) -> list[Card]:
        """Those that a key may yet settle, and those that bear on that: the blanks, and those that a person marked."""
        query = f"{_CARDS} WHERE question = ? AND (blank OR cards.done OR NOT (automatic OR by_hand)) ORDER BY cards.id"
        return list(map(card_from, self._all(query, question)))

    def automatic(self, question: int) -> list[Card]:
        """Those that have an automatic mark, even beneath a person's."""
        return list(map(card_from, self._all(f"{_CARDS} WHERE question = ? AND automatic ORDER BY cards.id", question)))

    def graded(self, numbers: Iterable[int]) -> list[GradedCard]:
        rows = self._all(f"{GRADED_CARDS} WHERE cards.id {AMONG} ORDER BY cards.id", to_json(list(numbers)))
        return list(map(graded_card_from, rows))

    def graded_of(self, question: int) -> list[GradedCard]:
        return list(map(graded_card_from, self._all(f"{GRADED_CARDS} WHERE question = ? ORDER BY cards.id", question)))

    def questions(self) -> dict[int, int]:
        """Each card's question."""
        return dict(self._all("SELECT id, question FROM cards"))

    def by_student(self) -> list[list[int]]:
        """The cards of each student who has answered."""
        rows = self._all("SELECT json_group_array(card) FROM answers GROUP BY writer")
        return [json.loads(cards) for (cards,) in rows]

    def count(self, question: int) -> int:
        return self._count("SELECT count(*) FROM cards WHERE question = ?", question)

    def tallies(self, question: int) -> list[Tally]:
        """One for each state that some of the question's cards are in."""
        query = "SELECT done, automatic, blank, sum(copies), count(*) FROM cards WHERE question = ? GROUP BY 1, 2, 3"
        rows = self._all(query, question)
        return [Tally(bool(done), bool(automatic), bool(blank), *counts) for done, automatic, blank, *counts in rows]

    def left_in_sample(self, question: int) -> int:
        return self._count(f"SELECT count(*) FROM {_LEFT_IN_SAMPLE}", question)

    def has_automatic_marks(self, question: int) -> bool:
        return self._exists("SELECT 1 FROM cards WHERE question = ? AND automatic AND NOT blank", question)

    def with_the_text_of(self, card: Card) -> list[int]:
        """The card and its twins, which are apart because people in the sheet marked them differently."""
        query = "SELECT id FROM cards JOIN contents ON card = id WHERE question = ? AND text = ? AND NOT unshared"
        return [card.id] if card.unshared else [number for (number,) in self._all(query, card.question, card.text)]

    def _first(
        self, waiting: str, values: Sequence[object], avoid: Collection[int], never: Collection[int], order: str
    ) -> int | None:
        query = f"SELECT id FROM {waiting} AND id NOT {AMONG} ORDER BY {order} LIMIT 1"
        row = self._one(query, *values, to_json([*avoid, *never])) or self._one(query, *values, to_json([*never]))
        return int(row[0]) if row else None

    def next_in_sample(self, question: int, avoid: Collection[int], never: Collection[int]) -> int | None:
        """The sample's first unmarked card. Here and below, only `avoid` gives way if nothing else is left."""
        return self._first(_LEFT_IN_SAMPLE, [question], avoid, never, "draw")

    def next_in_doubt(
        self, question: int, avoid: Collection[int], never: Collection[int], barred: str | None, at_random: bool
    ) -> int | None:
        """The least sure card that needs a person, other than those that the `barred` auditor disputes.

        Before there is a model no card has a confidence, and they come in the random order.
        """
        waiting = f"cards WHERE question = ?1 AND done = 0 AND automatic = 0 {_NOT_DISPUTED_BY * (barred is not None)}"
        values = [question] if barred is None else [question, barred]
        return self._first(waiting, values, avoid, never, "draw" if at_random else "confidence, draw")

    def next_in_audit(self, question: int, avoid: Collection[int], barred: str | None) -> int | None:
        waiting = (
            "audited CROSS JOIN cards ON id = card WHERE audit = (SELECT audit FROM questions WHERE id = ?1)"
            f" AND question = ?1 AND done = 0 {_NOT_DISPUTED_BY * (barred is not None)}"
        )
        return self._first(waiting, [question] if barred is None else [question, barred], avoid, (), "draw")

    def _with_words(self, question: int, key: str) -> list[int]:
        """Those whose text holds the key whatever its width, case or spacing, which SQLite cannot fold."""
        texts = "SELECT card, text FROM contents JOIN cards ON id = card WHERE question = ?"
        return [card for card, text in self._all(texts, question) if key in comparable(text)] if key else []

    def search(
        self, question: int, decision: Decision | None, search: str, offset: int, limit: int, *, by_student: bool
    ) -> tuple[int, list[GradedCard]]:
        """How many cards match, and a page of them: by a whole id, then by part of a name, then by words in the text.

        Otherwise the latest marked come first. With `by_student`, any of a card's students may have the decision.
        """
        with_id, with_student = (
            f"cards.id IN (SELECT card FROM named_answers AS answers WHERE {match})" for match in (_HAS_ID, _IS_SOUGHT)
        )
        where = (
            f"WHERE cards.question = :question AND {(_STUDENT_DECISIONS if by_student else _DECISIONS)[decision]}"
            f" AND (:search = '' OR cards.id IN (SELECT value FROM json_each(:with_words)) OR {with_student})"
        )
        key = comparable(search)
        values = {"question": question, "search": search, "key": key, "offset": offset, "limit": limit}
        values["with_words"] = to_json(self._with_words(question, key))
        (total,) = self._run(f"SELECT count(*) FROM {CARD_TABLES} {where}", values).fetchone()
        order = f"{with_id} DESC, {with_student} DESC, cards.version DESC, cards.id"
        rows = self._run(f"{GRADED_CARDS} {where} ORDER BY {order} LIMIT :limit OFFSET :offset", values)
        return total, list(map(graded_card_from, rows))

    def add(
        self,
        question: int,
        text: str,
        draw: int,
        *,
        blank: bool,
        by_hand: bool,
        unshared: bool,
        dispute: Reason | None = None,
        second: Mapping[str, float] | None = None,
    ) -> int:
        """Add a card. It needs its answers next, and its first entry in the ledger."""
        kind = {"blank": blank, "by_hand": by_hand, "unshared": unshared, "dispute": dispute}
        card = self._insert("cards", question=question, copies=0, draw=draw, done=False, version=0, **kind)
        self._insert("contents", card=card, text=text, second=dict(second or {}))
        return card

    def all_texts(self, question: int) -> list[tuple[str, int]]:
        """Each card's text and how many students it has, idle cards among them."""
        query = "SELECT text, copies FROM cards JOIN contents ON card = id WHERE ? IN (question, idle_in)"
        return list(map(tuple, self._all(query, question)))

    def to_share(self, question: int, texts: Collection[str]) -> list[Card]:
        """Those that an answer with one of these texts might join, and the blank ones."""
        query = f"{_CARDS} WHERE question = ? AND NOT unshared AND (blank OR text {AMONG}) ORDER BY cards.id"
        return list(map(card_from, self._all(query, question, to_json(list(texts)))))

    def update(self, number: int, **changes: Unpack[CardChanges]) -> None:
        self._update("cards", number, changes)

    def set_text(self, number: int, text: str, *, blank: bool) -> None:
        """Only for a corrected reading, whose card nobody shares."""
        self._update("contents", number, {"text": text})
        self._update("cards", number, {"blank": blank})

    def has_unseen_marks(self, scope: CardScope) -> bool:
        condition, values = _unseen(scope)
        return self._exists(f"SELECT 1 FROM cards WHERE {condition}", *values)

    def hold_unseen_marks(self, scope: CardScope) -> None:
        condition, values = _unseen(scope)
        self._run(f"UPDATE cards SET shown = 1 WHERE {condition}", values)

    def hold_automatic_marks(self, question: int) -> None:
        """Count all of a question's automatic marks as seen, so that no model changes them unasked."""
        self._run("UPDATE cards SET shown = automatic WHERE question = ?", (question,))


class Copies(Tables):
    """Each student's copy of a card, with their appeal. Lists are in the sheet's order."""

    def _where(self, condition: str, *values: object) -> list[StudentAnswer]:
        rows = self._all(f"{STUDENT_ANSWERS} WHERE {condition} ORDER BY position", *values)
        return list(map(student_answer_from, rows))

    def find(self, position: int) -> StudentAnswer | None:
        return next(iter(self._where("position = ?", position)), None)

    def all(self) -> list[StudentAnswer]:
        return self._where("1")

    def of_cards(self, cards: Iterable[int]) -> list[StudentAnswer]:
        return self._where(f"answers.card {AMONG}", to_json(list(cards)))

    def of_question(self, question: int) -> list[StudentAnswer]:
        return self._where("answers.card IN (SELECT id FROM cards WHERE question = ?)", question)

    def on_appeal(self, question: int) -> list[StudentAnswer]:
        """Those who have ever appealed."""
        appealed = f"SELECT position FROM {APPEALS} CROSS JOIN cards ON cards.id = answers.card WHERE question = ?"
        return self._where(f"position IN ({appealed})", question)

    def count_appeals(self, card: int) -> int:
        """How many of a card's students have any mark from an appeal."""
        return self._count(f"SELECT count(*) FROM {APPEALS} WHERE answers.card = ? AND marks != '{{}}'", card)

    def first_of(self, card: int, search: str, limit: int) -> list[tuple[StudentAnswer, bool]]:
        """Some of a card's students, each with whether the search names them. Those come first, and then appeals."""
        query = (
            f"SELECT *, {_IS_SOUGHT} AS sought FROM ({STUDENT_ANSWERS}) AS answers WHERE card = :card"
            f" ORDER BY {_HAS_ID} DESC, sought DESC, coalesce(marks, '{{}}') = '{{}}', position LIMIT :limit"
        )
        rows = self._run(query, {"card": card, "search": search, "key": comparable(search), "limit": limit})
        return [(student_answer_from(row), bool(row["sought"])) for row in rows]


class UnmarkedCard(NamedTuple):
    id: int
    version: int
    text: str
    copies: int


class Sketches(Tables):
    """The hashes by which similar answers are found: for each batch of a question's cards, theirs end to end."""

    def add(self, question: int, first_card: int, hashes: bytes) -> None:
        self._insert("sketches", question=question, first_card=first_card, hashes=hashes)

    def of(self, question: int) -> list[tuple[int, bytes]]:
        """The number of each batch's first card, and the batch's hashes."""
        query = "SELECT first_card, hashes FROM sketches WHERE question = ? ORDER BY first_card"
        return list(map(tuple, self._all(query, question)))

    def unmarked(self, ranked: Sequence[int], longest: int, limit: int) -> list[UnmarkedCard]:
        """The first of these cards that need a person, have no marks, and have a typed text of up to `longest`."""
        rows = self._all(
            "SELECT cards.id, cards.version, text, copies FROM json_each(?) AS ranked"
            " CROSS JOIN cards ON cards.id = ranked.value CROSS JOIN contents ON contents.card = cards.id"
            " CROSS JOIN entries ON entries.id = entry"
            " WHERE marks = '{}' AND copies AND NOT (automatic OR blank OR unshared) AND length(text) <= ? LIMIT ?",
            to_json(list(ranked)),
            longest,
            limit,
        )
        return [UnmarkedCard(*row) for row in rows]
