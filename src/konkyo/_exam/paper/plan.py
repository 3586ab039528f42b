"""What is stored about an exam on paper: its files, blank and boxes, what people said of its pages, and their fates."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from konkyo._core.messages import tr
from konkyo._core.records import Reason
from konkyo._core.rubric import QuestionRubric
from konkyo._core.stored import stored_as
from konkyo._exam.formats import dump, load
from konkyo._exam.paper.pictures import FOLDER
from konkyo._exam.store import Transaction
from konkyo._marking.readings import expected_in
from konkyo._scans.boxes import Box
from konkyo._scans.page_order import Backs

OPEN_FATES = ("foreign", "edition", "ambiguous", "cut", "unreadable", "loose")
"""Such a page waits for a person, and may be anybody's."""


@stored_as("name keys fault is_blank replaces")
@dataclass
class PaperFile:
    name: str
    keys: list[str]
    """Of its pages."""
    fault: Reason | None = None
    is_blank: bool = False
    replaces: str = ""
    """The key of the page whose place in the pile it takes."""

    @property
    def path(self) -> str:
        return f"{FOLDER}/files/{self.name}"


@stored_as("student apart name is_unlisted checked with_others use_as skip")
@dataclass(frozen=True)
class Decision:
    """What a person has said of a page."""

    student: int = 0
    """The student's number. It may be that of a paper which is nobody's yet."""
    apart: str = ""
    """It is nobody's on the roster, whatever was read. This is the key of its paper's first page."""
    name: str = ""
    """The name of somebody whom the roster lacks, or of anybody where there is none."""
    is_unlisted: bool = False
    """There was a roster when that name was given."""
    checked: bool = False
    with_others: bool = False
    """It was said of a whole paper, and so rests on how that paper's pages were joined."""
    use_as: int | None = None
    skip: bool = False


@stored_as("student folder")
@dataclass(frozen=True)
class Entered:
    """Whom a page's answers were last given to, or 0 if they were taken out, and the folder that they came from."""

    student: int
    folder: str


class PilePage(NamedTuple):
    key: str
    file: PaperFile
    number: int
    """In its file, from 1."""

    def unread(self) -> PageAccount:
        return PageAccount(
            self.key, self.file.name, self.number, "waiting", Reason("waiting", tr("not read yet §page"))
        )


@stored_as("files blank boxes is_ready version has_recogniser backs decisions entered stand_ins reopened")
@dataclass
class Plan:
    files: list[PaperFile] = field(default_factory=list)
    blank: list[str] = field(default_factory=list)
    """The checksum of each of its pages, which names that page's picture."""
    boxes: list[Box] = field(default_factory=list)
    is_ready: bool = False
    """A person has accepted the boxes, so the pile is read."""
    version: int = 0
    """Of the blank and the boxes."""
    has_recogniser: bool = False
    backs: Backs | None = None
    decisions: dict[str, Decision] = field(default_factory=dict)
    entered: dict[str, Entered] = field(default_factory=dict)
    stand_ins: dict[str, int] = field(default_factory=dict)
    """By the key of its first page, the student who stands for a paper that is nobody's on the roster."""
    reopened: list[str] = field(default_factory=list)
    """The questions whose boxes have changed, and whose marks a person has agreed to give again."""

    def decision(self, key: str) -> Decision:
        return self.decisions.get(key, Decision())

    def is_using(self, file: PaperFile) -> bool:
        """Whether answers have ever been taken from a file."""
        return not self.entered.keys().isdisjoint(file.keys)

    def is_entered(self, key: str, folder: str) -> bool:
        """Whether the answers that count are already those of this reading of a page."""
        return key in self.entered and bool(self.entered[key].student) and self.entered[key].folder == folder

    def pile(self) -> list[PilePage]:
        """Every page but the blank's, in the order of scanning. A new scan follows the page that it replaces."""
        files, following = [file for file in self.files if not file.is_blank], dict[str, list[PaperFile]]()
        keys = {key for file in files for key in file.keys}
        for file in files:
            following.setdefault(file.replaces if file.replaces in keys else "", []).append(file)

        def in_place_of(replaced: str) -> Iterator[PilePage]:
            for file in following.get(replaced, ()):
                for number, key in enumerate(file.keys, 1):
                    yield PilePage(key, file, number)
                    yield from in_place_of(key)

        return list(in_place_of(""))


@stored_as("key file page fate label sheet picture student note twin marks is_decided")
@dataclass(frozen=True)
class PageAccount:
    """What became of a page. It is `waiting` until it has been read, and needs a person if it has a `note`."""

    key: str
    file: str
    page: int
    fate: str
    label: Reason
    sheet: int | None = None
    """The page of the blank that it is, or is most like."""
    picture: str = ""
    student: int = 0
    note: Reason | None = None
    twin: str = ""
    """The key of the page that it is a second scan of."""
    marks: int = 0
    """How many of a person's marks wait with it, while it is in no paper."""
    is_decided: bool = False
    """A person has said something of it, which can be taken back."""


@stored_as("student id name pages sheets missing listed unconfirmed checked is_loose read candidates doubt")
@dataclass(frozen=True)
class PaperAccount:
    """One paper. Its `student` stands in for the real one unless it is `listed`."""

    student: int
    id: str
    name: str
    pages: list[str]
    sheets: list[int]
    missing: list[int]
    listed: bool
    unconfirmed: bool
    checked: bool
    """A person has said whose it is."""
    is_loose: bool
    """It lacks the first page, and so may be part of another."""
    read: str
    candidates: list[int]
    doubt: Reason | None


@stored_as("basis pages papers notes failure")
@dataclass
class Account:
    basis: str = ""
    """Sums up all that it was drawn from."""
    pages: list[PageAccount] = field(default_factory=list)
    papers: list[PaperAccount] = field(default_factory=list)
    notes: list[Reason] = field(default_factory=list)
    failure: Reason | None = None


def plan_of(db: Transaction) -> Plan:
    return load(Plan, json.loads(db.paper.document("plan") or "{}"))


def keep_plan(db: Transaction, plan: Plan) -> None:
    db.paper.keep("plan", json.dumps(dump(plan)))


def account_of(db: Transaction) -> Account:
    return load(Account, json.loads(db.paper.document("account") or "{}"))


def keep_account(db: Transaction, account: Account) -> None:
    db.paper.keep("account", json.dumps(dump(account)))


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def blank_picture(checksum: str) -> str:
    return f"{FOLDER}/blank/{checksum}.png"


def reading_folder(db: Transaction, plan: Plan) -> str:
    """Name the folder for this way of reading the pile. Another way has another, so no answer's picture changes."""
    questions = db.rubric.questions
    expected = [tuple(expected_in(questions.get(box.question, QuestionRubric()))) for box in plan.boxes]
    return f"{FOLDER}/pages/{_digest(plan.blank, plan.boxes, expected, plan.has_recogniser)}"


def page_folders(db: Transaction, plan: Plan) -> dict[str, str]:
    """By key, the folder of each page of the pile, as it is now to be read."""
    base = reading_folder(db, plan)
    said = ((page.key, plan.decision(page.key).use_as) for page in plan.pile())
    return {key: f"{base}-{use_as}/{key}" if use_as else f"{base}/{key}" for key, use_as in said}


def unread_pages(db: Transaction, plan: Plan) -> dict[str, str]:
    folders = page_folders(db, plan)
    read = db.paper.read_among(folders.values())
    return {key: folder for key, folder in folders.items() if folder not in read}


def basis_of(db: Transaction, plan: Plan) -> str:
    unread = list(unread_pages(db, plan))
    return _digest(plan, reading_folder(db, plan), unread, db.students.everyone(), db.paper.ownership())


def is_behind(db: Transaction, plan: Plan, account: Account) -> bool:
    """Whether there are pages to read, or the account is out of date. After a failure, something must change first."""
    if not plan.is_ready:
        return False
    return account.basis != basis_of(db, plan) or (not account.failure and bool(unread_pages(db, plan)))
