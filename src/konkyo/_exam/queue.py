"""Choose the answer that a person should mark next."""

from __future__ import annotations

import threading
import time
from collections.abc import Collection

from konkyo._exam.answer_views import answer_view
from konkyo._exam.ledger import require_open
from konkyo._exam.marks import left_to_others
from konkyo._exam.progress import question_progress
from konkyo._exam.second_marking import blind_view, due_a_second_mark, slipped_in
from konkyo._exam.store import Exam, Transaction
from konkyo._exam.views import Next

_SECONDS_HELD = 300


def next_card(
    db: Transaction, question: int, avoid: Collection[int] = (), marker: str = "", *, at_random: bool = False
) -> int | None:
    """Take from the random sample, then the doubtful answers, the least sure first, and then the audit.

    A model waits for the whole sample, so an answer in `avoid` comes back before its stage is left.
    """
    if db.rubric_of(question).award:
        return None
    barred = marker if db.audits.disputed(question) and db.audits.has_colleagues(marker) else None
    never = left_to_others(db, marker)
    return (
        db.cards.next_in_sample(question, avoid, never)
        or db.cards.next_in_doubt(question, avoid, never, barred, at_random)
        or db.cards.next_in_audit(question, avoid, barred)
    )


def put_off(exam: Exam, number: int, marker: str = "") -> None:
    """Keep an answer for a person who wants to think about it. An audit's marks stay as they were drawn."""
    with exam.writing() as db:
        card = db.card(number)
        require_open(question := db.question(card.question))
        if card.done or question.audit:
            return
        db.cards.update(number, by_hand=True)
        if card.automatic:  # A model marked it while the person was reading it.
            db.ledger.enter(db.ledger.begin("withdraw", question.name, marker), card, given=None)


class Desk:
    """Hands different answers to markers who work at the same time. Only a courtesy: versions catch any clash."""

    def __init__(self) -> None:
        self._held: dict[tuple[str, str], tuple[Collection[int], float]] = {}
        self._lock = threading.RLock()

    def with_others(self, exam: str, marker: str) -> set[int]:
        """The cards that other markers have in view. Those that this marker held are given up."""
        with self._lock:
            moment = time.monotonic()
            self._held = {key: hold for key, hold in self._held.items() if hold[1] > moment and key != (exam, marker)}
            return {card for (held_in, _), (cards, _) in self._held.items() if held_in == exam for card in cards}

    def hold(self, exam: str, marker: str, cards: Collection[int]) -> None:
        with self._lock:
            self._held[exam, marker] = (cards, time.monotonic() + _SECONDS_HELD)

    def next_for(self, exam: Exam, question: int, marker: str, skipped: Collection[int] = ()) -> Next:
        with exam.snapshot() as db:
            # The snapshot begins with the first query, under the lock, so it has every save that freed a card.
            with self._lock:
                avoid = {*self.with_others(exam.id, marker), *skipped}
                if (card := next_card(db, question, avoid, marker)) is not None:
                    self.hold(exam.id, marker, [card])
            if card is not None and (agreed := slipped_in(db, question, marker, skipped)):
                return Next(agreed, question_progress(db, question))
            answer, ahead = None if card is None else answer_view(db, card), []
            if answer and answer.handwriting and (then := next_card(db, question, {*avoid, answer.id}, marker)):
                ahead = [image.position] if (image := db.card(then).image) else []
            return Next(answer, question_progress(db, question), ahead)

    def second_for(self, exam: Exam, question: int, marker: str, skipped: Collection[int] = ()) -> Next:
        """Somebody else's answer, to mark blind."""
        with exam.snapshot() as db:
            due = due_a_second_mark(exam, db, question, marker)
            with self._lock:
                avoid = {*self.with_others(exam.id, marker), *skipped}
                free = [card for card in due if card.id not in avoid] or [card for card in due if card.id in skipped]
                self.hold(exam.id, marker, [card.id for card in free[:1]])
            return Next(blind_view(db, free[0]) if free else None, question_progress(db, question))
