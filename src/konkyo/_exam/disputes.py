"""BRIDGE: import from `audit`, or call `db.audits`."""

from konkyo._exam.audit import open_disputes as open_disputes
from konkyo._exam.audit import require_a_second_person as require_a_second_person
from konkyo._exam.store import Transaction


def disputed(db: Transaction, question: int) -> int:
    return db.audits.disputed(question)


def has_colleagues(db: Transaction, marker: str) -> bool:
    return db.audits.has_colleagues(marker)
