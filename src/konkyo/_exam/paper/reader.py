"""Read each exam's pile in the background, a slice at a time, so that marking can start on the first papers."""

from __future__ import annotations

import os
import time
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

from konkyo._core.errors import InputError
from konkyo._core.files import make_tree_private
from konkyo._core.messages import tr
from konkyo._core.records import Reason
from konkyo._exam.library import Library
from konkyo._exam.paper.pictures import FOLDER, picture_path
from konkyo._exam.paper.plan import (
    account_of,
    basis_of,
    blank_picture,
    is_behind,
    keep_account,
    plan_of,
    reading_folder,
    unread_pages,
)
from konkyo._exam.paper.sheet import find_model, sources_of
from konkyo._exam.paper.sorting import enter_in_advance, enter_pile, is_rereading, sort_pile
from konkyo._exam.standing import ANYBODY
from konkyo._exam.store import ConflictError, Exam
from konkyo._exam.trainer import Background, Trainer

_FIRST_SLICE, _LARGEST_SLICE = 8, 48
"""In pages. A small one shows something soon, and large ones spend less on sorting the pile."""
_ANSWERS_AT_ONCE = 300
_PAUSE = 0.12
"""Seconds between two steps of entering. SQLite lets a waiting writer try again every tenth of a second."""
_NICENESS = 5
_DIED = tr("Reading stopped unexpectedly, perhaps for lack of memory. Try again.")


def _read_pages(exam: Exam) -> None:
    """Read the next slice. Each page's record is on the disk as soon as it is made, so a kill loses none."""
    import numpy as np
    from PIL import Image

    from konkyo._scans.batch import blank_for_pile, scan_pile
    from konkyo._scans.blank import Blank
    from konkyo._scans.papers import Correction

    with exam.snapshot() as db:
        plan = plan_of(db)
        rubric, unread, base = db.rubric, unread_pages(db, plan), reading_folder(db, plan)
    if not unread:
        return
    sources = sources_of(exam.folder, plan)
    first = next(iter(unread))
    folder, use_as = PurePosixPath(unread[first]).parent, plan.decision(first).use_as
    alike = [one for one in sources if one.key in unread and plan.decision(one.key).use_as == use_as]
    chosen = alike[: min(_LARGEST_SLICE, max(_FIRST_SLICE, len(sources) - len(unread)))]
    (exam.folder / base).mkdir(mode=0o700, parents=True, exist_ok=True)
    pictures = [picture_path(exam.folder, blank_picture(checksum)) for checksum in plan.blank]
    blank = Blank([np.array(Image.open(path)) for path in pictures])
    blank = blank_for_pile(blank, plan.boxes, sources, exam.folder / base)
    model, said = find_model() if plan.has_recogniser else None, {one.key: Correction(use_as=use_as) for one in chosen}
    records = scan_pile(chosen, exam.folder / folder, blank, plan.boxes, rubric, model, said)
    # A slice that ended within a paper would put the order in doubt. The rest are kept, and open the next one.
    ends = [count for count, record in enumerate(records, 1) if record.sheet == max(box.page for box in plan.boxes)]
    if len(chosen) < len(alike) and ends and 2 * ends[-1] > len(records):
        del records[ends[-1] :]
    make_tree_private(exam.folder / FOLDER)
    with exam.writing() as db:
        for record in records:
            db.paper.add_record(unread[record.source.key], record.to_record())


def _enter_pages(exam: Exam) -> None:
    with exam.snapshot() as db:
        if not (plan := plan_of(db)).is_ready or is_rereading(db, plan):
            return
        basis, sorting = basis_of(db, plan), sort_pile(db, plan)
    while True:
        with exam.writing() as db:
            # If a person has changed something meanwhile, the next turn sorts the pile again.
            if basis_of(db, plan_of(db)) != basis:
                return
            if not enter_in_advance(db, sorting, _ANSWERS_AT_ONCE, ANYBODY):
                enter_pile(db, sorting, ANYBODY)
                return
            basis = basis_of(db, plan_of(db))
        time.sleep(_PAUSE)


def take_turn(exam: Exam) -> Reason | None:
    """Read a slice and enter all that has been read, or say why that cannot be done."""
    try:
        _read_pages(exam)
        _enter_pages(exam)
    except InputError as error:
        return Reason(error.code if isinstance(error, ConflictError) else "failed", error.text)
    return None


def _job(folder: Path) -> Reason | None:
    with suppress(AttributeError, OSError):  # Windows has no such priorities.
        os.setpriority(os.PRIO_PROCESS, 0, _NICENESS)
    with closing(Exam(folder)) as exam:
        return take_turn(exam)


def has_work(exam: Exam) -> bool:
    with exam.snapshot() as db:
        return db.paper.document("plan") is not None and is_behind(db, plan_of(db), account_of(db))


def record_failure(exam: Exam, failure: Reason) -> None:
    with exam.writing() as db:
        keep_account(db, replace(account_of(db), basis=basis_of(db, plan_of(db)), failure=failure))


class PileReader(Background):
    """It has a worker of its own, so that models learn and pages are read side by side."""

    def __init__(self, library: Library, trainer: Trainer) -> None:
        super().__init__(library, "reader")
        self._trainer = trainer

    def start(self) -> None:
        """Go on with any pile that the last run left unfinished."""
        super().start()
        for identifier in self._library.ids():
            if (self._library.folder / identifier / FOLDER).is_dir():
                self.check(identifier)

    def _bring_up_to_date(self, exam: Exam) -> None:
        failure = self._work(exam, partial(has_work, exam), partial(_job, exam.folder), Reason("failed", _DIED))
        if failure:
            record_failure(exam, failure)
        elif has_work(exam):
            self.check(exam.id)
        self._trainer.check(exam.id)
