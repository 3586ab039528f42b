"""Take an exam's scans, choose its blank among them, and keep its boxes."""

from __future__ import annotations

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Literal

from konkyo._core.errors import InputError, listed
from konkyo._core.files import atomic_file, blaming, make_private
from konkyo._core.messages import Text, tr
from konkyo._core.records import Reason
from konkyo._core.rubric import QuestionRubric, Rubric
from konkyo._exam.library import safe_file_name
from konkyo._exam.paper.entering import answers_by_page, has_persons_work
from konkyo._exam.paper.pictures import FOLDER, picture_path
from konkyo._exam.paper.plan import PaperFile, PilePage, Plan, blank_picture, keep_plan, plan_of
from konkyo._exam.paper.sorting import require_consent
from konkyo._exam.rubric_changes import change_rubric
from konkyo._exam.settings import start_with_method
from konkyo._exam.standing import Signer, require_open_or_reopen
from konkyo._exam.store import ConflictError, Exam, NotFoundError, Transaction
from konkyo._files.refusals import prefixed
from konkyo._scans.boxes import Box, boxed_questions, check_box, name_boxes

if TYPE_CHECKING:
    from konkyo._scans.pages import Source

Marks = Literal["keep", "reopen"]
"""What becomes of a person's marks on a question whose box changes."""


def _place(exam_folder: Path, stored: str) -> Path:
    """Make the folders for a new file."""
    path = exam_folder / stored
    with blaming(path):
        for folder in (exam_folder / FOLDER, path.parent):
            folder.mkdir(mode=0o700, exist_ok=True)
    return path


def find_model(*, download: bool = False) -> Path | None:
    from konkyo._scans.recogniser_files import fetch_recogniser, find_recogniser

    return find_recogniser(download=False) or (fetch_recogniser() if download else None)


def take_recogniser(exam: Exam) -> None:
    """Download the recogniser. Pages that were read without it are then read again."""
    find_model(download=True)
    with exam.writing() as db:
        keep_plan(db, replace(plan_of(db), has_recogniser=True))


# The files.


def _free_name(plan: Plan, name: str) -> str:
    """A phone calls every photograph by one name."""
    path, taken = PurePath(safe_file_name(name)), {file.name.casefold() for file in plan.files}
    names = (f"{path.stem} ({n}){path.suffix}" if n > 1 else path.name for n in count(1))
    return next(new for new in names if new.casefold() not in taken)


def add_file(exam: Exam, upload: Path, replaces: str = "", *, is_agreed: bool = False) -> None:
    """Put a file on the pile, without decoding it. One that cannot be opened is listed too, with the reason."""
    from konkyo._scans.pages import MAX_PAGES, list_pages

    try:
        sources = list_pages([upload])
    except InputError:
        sources = None
    has_recogniser = find_model() is not None
    with exam.writing() as db:
        plan = plan_of(db)
        if sources is None or len(plan.pile()) + len(sources) > MAX_PAGES:
            raise InputError(
                tr("With {path}, the pile has over {most:,} pages. Scan it in parts.", path=upload.name, most=MAX_PAGES)
            )
        if not sources:
            raise InputError(tr("{name} has no pages.", name=upload.name))
        keys, fault = [source.key for source in sources], sources[0].fault
        if same := next((file for file in plan.files if file.keys == keys), None):
            raise ConflictError(
                "conflict", tr("{name} is here already, as {earlier}.", name=upload.name, earlier=same.name)
            )
        if replaces:
            if replaces not in (page.key for page in plan.pile()):
                raise NotFoundError(tr("page §missing"))
            require_consent(db, () if is_agreed else answers_by_page(db, [replaces])[replaces])
            old = plan.decision(replaces)
            plan.decisions[replaces] = replace(old, skip=True)
            if len(keys) == 1 and (entered := plan.entered.get(replaces)) and old.checked:
                plan.decisions[keys[0]] = replace(old, student=entered.student, apart="", use_as=None, skip=False)
        file = PaperFile(
            _free_name(plan, upload.name), keys, Reason("unreadable", fault) if fault else None, replaces=replaces
        )
        with atomic_file(_place(exam.folder, file.path)) as scratch:
            shutil.copyfile(upload, scratch)
            make_private(scratch)
        plan.files.append(file)
        plan.has_recogniser |= has_recogniser
        keep_plan(db, plan)


def _file_named(plan: Plan, name: str) -> PaperFile:
    if (file := next((file for file in plan.files if file.name == name), None)) is None:
        raise NotFoundError(tr("file §missing"))
    return file


def _require_unused(plan: Plan, file: PaperFile) -> None:
    if plan.is_using(file):
        raise ConflictError(
            "conflict", tr("Answers have been taken from {name}, so it stays. Leave out its pages.", name=file.name)
        )


def remove_file(exam: Exam, name: str) -> None:
    """Delete a file that gave no answers, with its pictures."""
    with exam.writing() as db:
        _require_unused(plan := plan_of(db), file := _file_named(plan, name))
        plan.files.remove(file)
        plan.decisions = {key: said for key, said in plan.decisions.items() if key not in file.keys}
        keep_plan(db, plan)
        pictures = [found for found in (exam.folder / FOLDER).glob("pages/*/*") if found.name in file.keys]
        db.paper.forget([found.relative_to(exam.folder).as_posix() for found in pictures])
    (exam.folder / FOLDER / "files" / safe_file_name(name)).unlink(missing_ok=True)
    for folder in pictures:
        shutil.rmtree(folder, ignore_errors=True)


def sources_of(exam_folder: Path, plan: Plan) -> list[Source]:
    """The pile's pages, for loading."""
    from konkyo._scans.pages import Source

    def source(page: PilePage) -> Source:
        try:
            path, fault = picture_path(exam_folder, page.file.path), page.file.fault.text if page.file.fault else None
        except NotFoundError as error:
            path, fault = Path(), error.text
        return Source(str(path), page.number, page.key, fault)

    return list(map(source, plan.pile()))


# The blank.


def _named(boxes: Sequence[Box], rubric: Rubric) -> list[Box]:
    """Name boxes after the questions only if they are as many: a name that is one place out would mark wrongly."""
    answers = sum(box.role == "answer" for box in boxes)
    questions = boxed_questions(rubric, boxes) if rubric.questions else list(map(str, range(1, answers + 1)))
    return name_boxes(boxes, questions if len(questions) == answers else [""] * answers)


def set_blank(exam: Exam, names: Sequence[str], page_count: int = 1) -> None:
    """Take these files for the blank, or with none compute one from the pile, and find its boxes."""
    from konkyo._scans.blank import compute_blank, open_blank, save_pages
    from konkyo._scans.box_finding import find_boxes
    from konkyo._scans.recogniser import Recogniser

    with exam.snapshot() as db:
        plan = plan_of(db)
    paths = [picture_path(exam.folder, _file_named(plan, name).path) for name in names]
    try:
        pages = (open_blank(paths) if paths else compute_blank(sources_of(exam.folder, plan), page_count)).pages
    except InputError as error:
        folder = str(paths[0].with_name("x"))[:-1] if paths else ""
        raise InputError(Text(*(text.replace(folder, "") for text in (error.message, error.message_ja)))) from None
    checksums = [hashlib.sha256(page.tobytes()).hexdigest()[:12] for page in pages]
    for checksum, page in zip(checksums, pages, strict=True):
        save_pages(path := _place(exam.folder, blank_picture(checksum)), [page])
        make_private(path)
    model = find_model()
    found = find_boxes(pages, None, Recogniser(model) if model else None)
    with exam.writing() as db:
        plan = plan_of(db)
        for name in names:
            _require_unused(plan, _file_named(plan, name))
        for file in plan.files:
            file.is_blank = file.name in names
        same = {page for page, pair in enumerate(zip(plan.blank, checksums, strict=False), 1) if pair[0] == pair[1]}
        boxes = [*(box for box in plan.boxes if box.page in same), *(box for box in found if box.page not in same)]
        if same:
            boxes = [box if box.page in same else replace(box, question="") for box in boxes]
        plan.boxes = sorted(boxes, key=lambda box: box.page) if same else _named(boxes, db.rubric)
        plan.blank, plan.is_ready, plan.version = checksums, False, plan.version + 1
        plan.has_recogniser |= model is not None
        plan.decisions = {key: replace(said, use_as=None) for key, said in plan.decisions.items()}
        keep_plan(db, plan)


def copy_sheet(source: Exam, plan: Plan, target: Exam, db: Transaction) -> None:
    """Give a new exam the blank and the boxes. Of the files, not even the blank's goes: it may be a pupil's paper."""
    for stored in map(blank_picture, plan.blank):
        shutil.copyfile(picture_path(source.folder, stored), _place(target.folder, stored))
    if plan.blank:
        keep_plan(db, Plan(blank=plan.blank, boxes=plan.boxes, has_recogniser=plan.has_recogniser))


# The boxes.


@dataclass(frozen=True)
class BoxChange:
    """What new boxes would do: the questions whose answers are cut out anew, and how many of those a person marked."""

    questions: list[str]
    answers: int
    marked: int


def _box_change(db: Transaction, plan: Plan, boxes: Sequence[Box]) -> BoxChange:
    places = {box.question: (box.page, (box.left, box.top, box.width, box.height)) for box in boxes}
    before = {box.question: (box.page, (box.left, box.top, box.width, box.height)) for box in plan.boxes}
    moved = [
        one
        for on_page in answers_by_page(db, plan.entered).values()
        for one in on_page
        if not one.held.removed and places.get(one.question) != (one.scan.sheet, one.scan.box)
        # Marks that were kept through an earlier change are not asked about again.
        if not plan.is_ready or places.get(one.question) != before.get(one.question)
    ]
    names = {one.question for one in moved}
    marked = sum(has_persons_work(db, one) for one in moved)
    return BoxChange([name for name in db.rubric.questions if name in names], len(moved), marked)


def preview_boxes(exam: Exam, boxes: Sequence[Box]) -> BoxChange:
    with exam.snapshot() as db:
        return _box_change(db, plan_of(db), boxes)


def _checked_plan(db: Transaction, boxes: Sequence[Box], version: int | None, *, is_draft: bool) -> Plan:
    if not (plan := plan_of(db)).blank:
        raise ConflictError("not_ready", tr("There is no blank yet. Give the empty answer sheet first."))
    if version not in (None, plan.version) or (is_draft and plan.is_ready):
        raise ConflictError("conflict", tr("The boxes have been changed elsewhere, so nothing was saved. Reload."))
    for index, box in enumerate(boxes):
        try:
            check_box(replace(box, role="name") if is_draft else box, boxes[:index], len(plan.blank))
        except InputError as error:
            raise prefixed(error, tr("Box {number}: ", number=index + 1)) from None
    if is_draft:
        return plan
    if not (names := [box.question for box in boxes if box.role == "answer"]):
        raise InputError(tr("There is no box for an answer. Draw one for each question."))
    if db.rubric.questions and (unknown := [name for name in names if name not in db.rubric.questions]):
        raise InputError(tr("The rubric lacks these boxes: {names}.", names=listed(unknown)))
    return plan


def keep_draft(exam: Exam, boxes: Sequence[Box], version: int | None) -> None:
    """Keep boxes that are still being drawn. They may lack their names."""
    with exam.writing() as db:
        plan = _checked_plan(db, boxes, version, is_draft=True)
        keep_plan(db, replace(plan, boxes=list(boxes), version=plan.version + 1))


def set_boxes(exam: Exam, boxes: Sequence[Box], version: int | None, marks: Marks | None, signer: Signer) -> None:
    """Accept the boxes, and start marking if that has not started. With no rubric, their names make the questions."""
    with exam.snapshot() as db:
        _checked_plan(db, boxes, version, is_draft=False)
        has_questions, is_started = bool(db.rubric.questions), db.settings.started
    if not has_questions:
        questions = {box.question: QuestionRubric() for box in boxes if box.role == "answer"}
        change_rubric(exam, Rubric(questions), marker=signer.marker)
    if not is_started:
        start_with_method(exam, "by_size")
    with exam.writing() as db:
        change = _box_change(db, plan := _checked_plan(db, boxes, version, is_draft=False), boxes)
        if change.marked and marks is None:
            raise ConflictError(
                "marks_affected",
                tr(
                    "A person has marked {count:,} of the answers in the boxes that change, so nothing was changed. "
                    "Say whether to keep or reopen those marks.",
                    count=change.marked,
                ),
            )
        if marks != "keep":
            require_open_or_reopen(db, [one.id for one in db.questions() if one.name in change.questions], signer)
            plan.reopened = list(dict.fromkeys([*plan.reopened, *change.questions]))
        keep_plan(db, replace(plan, boxes=list(boxes), is_ready=True, version=plan.version + 1))
