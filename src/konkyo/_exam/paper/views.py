"""What the Paper page shows."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from konkyo._core.records import Reason
from konkyo._exam.paper.pictures import picture_path
from konkyo._exam.paper.plan import (
    OPEN_FATES,
    Account,
    PageAccount,
    PaperAccount,
    Plan,
    account_of,
    blank_picture,
    is_behind,
    plan_of,
    unread_pages,
)
from konkyo._exam.store import Exam, Transaction
from konkyo._exam.views import PaperStanding, PaperStep
from konkyo._scans.boxes import Box
from konkyo._scans.page_order import Backs


@dataclass(frozen=True)
class FileView:
    name: str
    pages: int
    is_blank: bool
    in_use: bool
    """Answers have been taken from it, so it cannot be deleted."""
    fault: Reason | None


@dataclass(frozen=True)
class PaperView:
    """The pile is read once the boxes are accepted, which `is_ready` says. Send `version` back with new boxes."""

    standing: PaperStanding
    files: list[FileView]
    blank_pages: int
    boxes: list[Box]
    is_ready: bool
    version: int
    has_recogniser: bool
    backs: Backs | None
    pages: list[PageAccount]
    papers: list[PaperAccount]
    notes: list[Reason]
    failure: Reason | None


def _step(plan: Plan, account: Account, is_busy: bool, has_roster: bool) -> PaperStep:
    if not plan.is_ready:
        return "boxes" if plan.blank else "blank"
    if not plan.pile() or (account.failure and not is_busy):
        return "pile"
    if any(page.fate in OPEN_FATES for page in account.pages) and not is_busy:
        return "pile"
    is_awaited = any(paper.unconfirmed or (has_roster and not paper.checked) for paper in account.papers)
    return "names" if is_awaited and not is_busy else "done"


def _standing(exam: Exam, db: Transaction, plan: Plan, account: Account) -> PaperStanding:
    total, is_busy = len(plan.pile()), is_behind(db, plan, account)
    # A slice's pictures are there before its records are.
    left = sum(not (exam.folder / folder).is_dir() for folder in unread_pages(db, plan).values())
    step = _step(plan, account, is_busy, bool(db.settings.roster))
    return PaperStanding(step, is_busy, total - left, total, sum(paper.unconfirmed for paper in account.papers))


def paper_standing(exam: Exam, db: Transaction) -> PaperStanding | None:
    return None if db.paper.document("plan") is None else _standing(exam, db, plan_of(db), account_of(db))


def paper_view(exam: Exam) -> PaperView:
    with exam.snapshot() as db:
        plan, account = plan_of(db), account_of(db)
        standing = _standing(exam, db, plan, account)
    known = {page.key: page for page in account.pages if plan.is_ready}
    return PaperView(
        standing=standing,
        files=[FileView(f.name, len(f.keys), f.is_blank, plan.is_using(f), f.fault) for f in plan.files],
        blank_pages=len(plan.blank),
        boxes=plan.boxes,
        is_ready=plan.is_ready,
        version=plan.version,
        has_recogniser=plan.has_recogniser,
        backs=plan.backs,
        pages=[known.get(page.key) or page.unread() for page in plan.pile()],
        papers=account.papers if plan.is_ready else [],
        notes=account.notes,
        failure=None if standing.is_busy else account.failure,
    )


def blank_page(exam: Exam, page: int) -> Path:
    with exam.snapshot() as db:
        blank = plan_of(db).blank
    return picture_path(exam.folder, blank_picture(blank[page - 1]) if 0 < page <= len(blank) else "")


def pile_page(exam: Exam, key: str) -> Path:
    with exam.snapshot() as db:
        return picture_path(exam.folder, next((page.picture for page in account_of(db).pages if page.key == key), ""))
