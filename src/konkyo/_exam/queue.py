"""Which answer a person should mark next."""

from __future__ import annotations

import threading
import time
from collections.abc import Collection

from konkyo._exam import ledger
from konkyo._exam.answer_views import answer_view
from konkyo._exam.disputes import disputed, has_colleagues
from konkyo._exam.progress import question_progress
from konkyo._exam.store import Exam, Transaction, to_json
from konkyo._exam.views import Next

LEAST_SURE_FIRST = "confidence, draw"
"""Before there is a model no answer has a confidence, and this is the random order."""
RANDOM = "draw"
_SECONDS_HELD = 300


def next_card(
    db: Transaction, question: int, avoid: Collection[int] = (), order: str = LEAST_SURE_FIRST, marker: str = ""
) -> int | None:
    """The random sample, then the doubtful answers, then the audit. `avoid` gives way if nothing else is left."""
    own = "question = :question AND done = 0"
    free = "AND id NOT IN (SELECT value FROM json_each(:avoid))"
    others = "AND auditor IS NOT :marker" if disputed(db, question) and has_colleagues(db, marker) else ""
    queues = (
        f"SELECT id FROM cards INDEXED BY cards_in_sample WHERE {own} AND sampled > 0 {free} ORDER BY draw",
        f"SELECT id FROM cards WHERE {own} AND automatic = 0 {others} {free} ORDER BY {order}",
        "SELECT id FROM audited CROSS JOIN cards ON id = card"
        f" WHERE audit = (SELECT audit FROM questions WHERE id = :question) AND {own} {others} {free} ORDER BY draw",
    )
    for queue in queues:
        # A model waits for the whole sample, so a skipped answer comes back before its stage is left.
        for avoided in (sorted(avoid), []):
            values = {"question": question, "avoid": to_json(avoided), "marker": marker}
            if row := db.run(f"{queue} LIMIT 1", values).fetchone():
                return int(row[0])
    return None


def put_off(exam: Exam, number: int, marker: str = "") -> None:
    """Keep an answer for a person who wants to think about it. An audit's marks stay as they were drawn."""
    with exam.writing() as db:
        card = db.card(number)
        question = db.question(card["question"])
        ledger.require_open(question)
        if card["done"] or question["audit"]:
            return
        db.update("cards", number, by_hand=True)
        if card["automatic"]:  # A model marked it while the person was reading it.
            ledger.enter(db, ledger.begin(db, "withdraw", question["name"], marker), card, given=None)


class Desk:
    """Hands different answers to markers who work at the same time. Only a courtesy: versions catch any clash."""

    def __init__(self) -> None:
        self._held: dict[tuple[str, str], tuple[Collection[int], float]] = {}
        self._lock = threading.RLock()

    def with_others(self, exam: str, marker: str) -> set[int]:
        """The cards that other markers have in view. This marker's own are given up."""
        with self._lock:
            moment = time.monotonic()
            self._held = {key: hold for key, hold in self._held.items() if hold[1] > moment and key != (exam, marker)}
            return {card for (own, _), (cards, _) in self._held.items() if own == exam for card in cards}

    def hold(self, exam: str, marker: str, cards: Collection[int]) -> None:
        with self._lock:
            self._held[exam, marker] = (cards, time.monotonic() + _SECONDS_HELD)

    def _hand_out(self, db: Transaction, exam: str, question: int, marker: str, skipped: Collection[int]) -> int | None:
        with self._lock:
            if (
                card := next_card(db, question, {*self.with_others(exam, marker), *skipped}, marker=marker)
            ) is not None:
                self.hold(exam, marker, [card])
            return card

    def next_for(self, exam: Exam, question: int, marker: str, skipped: Collection[int] = ()) -> Next:
        # The view of the exam begins with the first query, under the lock, so it has every save that freed a card.
        with exam.reading() as db:
            card = self._hand_out(db, exam.id, question, marker, skipped)
            return Next(None if card is None else answer_view(db, card), question_progress(db, question))
