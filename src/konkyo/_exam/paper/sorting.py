"""Sort the pages that have been read into papers, give each its student, and take a person's word on any of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import Answer, Reason
from konkyo._core.scan import OWN_ID, Scan
from konkyo._exam.additions import new_student
from konkyo._exam.paper.entering import (
    PageAnswer,
    Placed,
    answers_by_page,
    enter_pages,
    follow_people,
    has_persons_work,
    latest_answers,
    set_doubts,
)
from konkyo._exam.paper.plan import (
    OPEN_FATES,
    Account,
    Backs,
    Decision,
    PageAccount,
    PaperAccount,
    Plan,
    basis_of,
    keep_account,
    keep_plan,
    page_folders,
    plan_of,
    unread_pages,
)
from konkyo._exam.rosters import as_student
from konkyo._exam.standing import Signer, held_answers, student_of
from konkyo._exam.store import ConflictError, NotFoundError, Transaction
from konkyo._files import Roster
from konkyo._files.refusals import shown

if TYPE_CHECKING:
    from konkyo._scans.papers import Page, Paper, Pile
    from konkyo._scans.pile import PageRecord

_HAS_ANSWERS = tr("It seems to be the paper of a student who has answers from another file. Say whose it is.")


@dataclass(frozen=True)
class Sorted:
    """A pile as it now stands, which is yet to be entered."""

    plan: Plan
    pile: Pile
    folders: Mapping[str, str]
    unread: frozenset[str]
    numbers: Mapping[str, int]
    """By the id that the pile knows them by, the students whom a paper may go to."""
    heads: Mapping[str, str]
    """By the id of a paper that is nobody's, the key of its first page."""
    earlier: Mapping[str, Sequence[PageAnswer]]


def is_rereading(db: Transaction, plan: Plan) -> bool:
    """Whether pages whose answers count wait to be read again. Until then, the pile cannot be sorted."""
    return any(plan.entered[key].student for key in unread_pages(db, plan) if key in plan.entered)


def _records(db: Transaction, plan: Plan, folders: Mapping[str, str]) -> list[PageRecord]:
    """A page that has not been read passes for an unreadable one, so that no paper is joined across it."""
    from konkyo._scans.pages import Source
    from konkyo._scans.pile import PageRecord

    stored, records, files = db.paper.records(list(folders.values())), [], dict[str, str]()
    for key, file, number in plan.pile():
        # The order of a file says which pages belong together, so a new scan counts as part of the old one's.
        files[key] = files.get(file.replaces, file.name)
        record = PageRecord.from_record(stored[folders[key]]) if folders[key] in stored else None
        source = Source(files[key], number, key, record.source.fault if record else None)
        records.append(replace(record, source=source) if record else PageRecord(source, misfit="unreadable"))
    return records


def sort_pile(db: Transaction, plan: Plan, earlier: Mapping[str, Sequence[PageAnswer]] | None = None) -> Sorted:
    """Work out whose each page is. It writes nothing, so the slow part needs no lock."""
    from konkyo._scans.papers import Correction, assemble, own_ids

    earlier, everyone = earlier or answers_by_page(db), db.students.roster()
    follow_people(plan, earlier, {student.number for student in everyone if student.listed})
    folders, standing_in = page_folders(db, plan), {number: key for key, number in plan.stand_ins.items()}
    records = _records(db, plan, folders)
    own = dict(zip(folders, own_ids(records), strict=True))
    students = [student for student in everyone if student.number not in standing_in]
    counts = Counter(student.id for student in students)
    ids = {one.number: one.id if one.id and counts[one.id] == 1 else f"{one.label} #{one.number}" for one in students}
    listed = [replace(as_student(student, {}), id=ids[student.number]) for student in students]
    roster = Roster(students=listed, questions=(), joined_by=(), names=(), details=(), ids=()) if listed else None

    def correction(said: Decision) -> Correction:
        is_apart = said.is_unlisted or not db.settings.roster
        paper = own.get(said.apart if said.apart and is_apart else standing_in.get(said.student, ""))
        return Correction(paper or ids.get(said.student, ""), said.use_as, said.skip)

    corrections = {key: correction(said) for key, said in plan.decisions.items()}
    pile = assemble(records, plan.boxes, roster, corrections, plan.backs)
    numbers, heads = {name: number for number, name in ids.items()}, {name: key for key, name in own.items()}
    return Sorted(plan, pile, folders, frozenset(unread_pages(db, plan)), numbers, heads, earlier)


def _keys(paper: Paper) -> list[str]:
    return [record.source.key for record in paper.pages]


def _answered_elsewhere(db: Transaction, sorting: Sorted) -> set[int]:
    """The students who have a counting answer from a sheet, or a typed one, to a question that has a box."""
    others = {source.id for source in db.sources.all() if source.kind in ("sheet", "typed")}
    names = {box.question for box in sorting.plan.boxes if box.role == "answer"}
    boxed = {one.id for one in db.questions() if one.name in names and not db.rubric_of(one.id).marks_only}
    held = held_answers(db, list(sorting.numbers.values())) if others else {}
    return {
        n for n, all_ in held.items() if any(a.source in others and a.question in boxed and not a.aside for a in all_)
    }


def _paper_account(
    db: Transaction, sorting: Sorted, paper: Paper, pages: Mapping[str, Page], barred: set[int]
) -> PaperAccount:
    """Find a paper's student, or give it a stand-in."""
    plan, keys = sorting.plan, _keys(paper)
    said, note = [plan.decision(key) for key in keys], pages[keys[0]].note
    found = sorting.numbers.get(paper.id)
    student = None if found in barred else found
    # A name that was typed before there was a roster may be that of somebody on it.
    name = next((one.name for one in said if one.name and (one.is_unlisted or not db.settings.roster)), "")
    is_checked = said[0].checked and bool(said[0].student or said[0].is_unlisted or not db.settings.roster)
    unconfirmed = student is None and not name and (paper.unconfirmed or found is not None)
    if unconfirmed and not sorting.numbers and is_checked:
        unconfirmed = False
    if student is None:
        head = sorting.heads.get(paper.id, keys[0])
        if head not in plan.stand_ins:
            taken = {one.id for one in db.students.everyone()}
            free = next(new for n in range(1, len(taken) + 2) if (new := f"{OWN_ID}{n}") not in taken)
            plan.stand_ins[head] = new_student(db, id=free, in_doubt=True)
        db.students.update(student := plan.stand_ins[head], name=name)
    stored, doubt = student_of(db, student), _HAS_ANSWERS if found in barred else note
    return PaperAccount(
        student=student,
        id=stored.id,
        name=stored.name,
        pages=keys,
        sheets=[record.sheet or 0 for record in paper.pages],
        missing=list(paper.missing),
        listed=student == found,
        unconfirmed=unconfirmed,
        checked=is_checked and not unconfirmed,
        is_loose=unconfirmed and pages[keys[0]].fate == "loose",
        read=next(filter(None, (pages[key].name for key in keys)), ""),
        candidates=[sorting.numbers[one] for one in paper.candidates if one in sorting.numbers],
        doubt=Reason("doubt", doubt) if doubt and unconfirmed else None,
    )


def _placed(sorting: Sorted, paper: Paper, student: int) -> dict[str, Placed]:
    from konkyo._scans.papers import answer_records

    placed, origins = {}, {page.key: page.file.name for page in sorting.plan.pile()}
    for record in paper.pages:
        key, alone = record.source.key, replace(paper, pages=(record,), unconfirmed=False)
        if sorting.plan.is_entered(key, sorting.folders[key]):
            placed[key] = Placed(student, sorting.folders[key], record.sheet or 0, ())
            continue
        rows = answer_records(alone, sorting.plan.boxes, str(PurePosixPath(sorting.folders[key]).parent))
        scans = ((row, Scan.from_record(row["scan"] | {"file": origins[key]}, row["text"])) for row in rows)
        answers = [Answer(question=row["question"], text=row["text"], scan=scan) for row, scan in scans]
        placed[key] = Placed(student, sorting.folders[key], record.sheet or 0, answers)
    return placed


def _page_accounts(sorting: Sorted, papers: Sequence[PaperAccount]) -> list[PageAccount]:
    from konkyo._scans.papers import FATES

    paper_of, accounts = {key: paper for paper in papers for key in paper.pages}, []
    for origin, page in zip(sorting.plan.pile(), sorting.pile.pages, strict=True):
        key, file, number = origin
        said, paper = sorting.plan.decision(key), paper_of.get(key)
        if key in sorting.unread:
            accounts.append(origin.unread())
            continue
        fate = page.fate if paper is None or paper.is_loose else "unconfirmed" if paper.unconfirmed else "placed"
        note = paper.doubt if paper else page.note and Reason(fate, page.note)
        accounts.append(
            PageAccount(
                key,
                file.name,
                number,
                fate,
                Reason(fate, FATES[fate]),
                sheet=page.record.sheet,
                picture=page.record.image and f"{PurePosixPath(sorting.folders[key]).parent}/{page.record.image}",
                student=paper.student if paper else 0,
                note=note or None,
                twin=page.twin,
                marks=0 if paper else sum(one.held.is_marked for one in latest_answers(sorting.earlier.get(key, ()))),
                is_decided=said != Decision(),
            )
        )
    return accounts


def enter_pile(db: Transaction, sorting: Sorted, signer: Signer) -> Account:
    """Give the exam the sorted pile's answers, and store the account of every page."""
    plan, pile, barred = sorting.plan, sorting.pile, _answered_elsewhere(db, sorting)
    by_key = {page.record.source.key: page for page in pile.pages}
    papers = [_paper_account(db, sorting, paper, by_key, barred) for paper in pile.papers]
    placed: dict[str, Placed] = {}
    for paper, account in zip(pile.papers, papers, strict=True):
        placed |= _placed(sorting, paper, account.student)
    enter_pages(db, plan, placed, sorting.earlier, signer)
    pages = _page_accounts(sorting, papers)
    is_open = any(page.fate in ("waiting", "unconfirmed", *OPEN_FATES) for page in pages)
    doubts = {paper.student: paper.unconfirmed or (is_open and bool(paper.missing)) for paper in papers}
    set_doubts(db, doubts, is_open, signer)
    keep_plan(db, plan)
    notes = [Reason("pile", note) for note in pile.notes if not sorting.unread]
    keep_account(db, whole := Account(basis_of(db, plan), pages, papers, notes))
    return whole


# A person's word.


@dataclass(frozen=True)
class Word:
    """What is said of some pages, which make one paper if it says whose they are. Whatever is None stays."""

    pages: Sequence[str]
    student: int | None = None
    """0 takes back what was said, and leaves it to the reading."""
    name: str | None = None
    """Of somebody who is not on the roster. With "", the paper is nobody's yet, or with no roster keeps its number."""
    use_as: int | None = None
    """0 takes it back."""
    skip: bool | None = None


def _decided(said: Decision, word: Word, has_roster: bool) -> Decision:
    if word.student is not None:
        said = replace(said, student=word.student, apart="", name="", checked=bool(word.student))
    if word.name is not None:
        is_checked = bool(word.name) or not has_roster
        said = replace(said, student=0, apart=word.pages[0], name=word.name, is_unlisted=has_roster, checked=is_checked)
    if word.use_as is not None:
        said = replace(said, use_as=word.use_as or None, skip=False)
    return said if word.skip is None else replace(said, skip=word.skip)


def require_consent(db: Transaction, answers: Iterable[PageAnswer]) -> None:
    """Refuse to take out pages that have a person's marks, and say how many those are."""
    if count := sum(has_persons_work(db, one) for one in answers if not one.held.removed):
        raise ConflictError(
            "marks_affected",
            tr(
                "A person's marks on {count:,} answers would stop counting. They come back if you take this back.",
                count=count,
            ),
        )


def _require_honoured(db: Transaction, words: Sequence[Word], account: Account, before: Mapping[str, int]) -> None:
    """Refuse to give a student a second paper. `before` has the pages whose students a person had confirmed."""
    owners = {key: paper.student for paper in account.papers for key in paper.pages}
    spoken = {key: word.student for word in words for key in word.pages if word.student}
    takers = set(spoken.values())
    others = {key: n for key, n in before.items() if n in takers and not any(key in word.pages for word in words)}
    for key, student in (others | spoken).items():
        if student and owners.get(key, student) != student:
            raise ConflictError(
                "two_papers",
                tr(
                    "{who} has that page of the paper already, so nothing was changed. Swap the two, or leave one out.",
                    who=shown(student_of(db, student).label),
                ),
            )


def open_plan(db: Transaction) -> Plan:
    if not (plan := plan_of(db)).is_ready:
        raise ConflictError("not_ready", tr("The boxes have not been accepted yet, so no page has been read."))
    if is_rereading(db, plan):
        raise ConflictError("not_ready", tr("Some pages are being read again. Try once more when that is done."))
    return plan


def decide(db: Transaction, words: Sequence[Word], signer: Signer, *, is_agreed: bool = False) -> None:
    """Take a person's word on pages, all or nothing. A page that is given another number is read again first."""
    plan, everyone, earlier = open_plan(db), db.students.roster(), answers_by_page(db)
    follow_people(plan, earlier, {student.number for student in everyone if student.listed})
    known, has_roster = {page.key for page in plan.pile()}, bool(db.settings.roster)
    before = {key: one.student for key, one in plan.entered.items() if plan.decision(key).checked}
    for word in words:
        if not known.issuperset(word.pages):
            raise NotFoundError(tr("page §missing"))
        if word.student and student_of(db, word.student).gone:
            raise NotFoundError(tr("student §missing"))
        if (word.use_as or 0) > len(plan.blank):
            raise InputError(tr("The blank has no page {page}.", page=word.use_as))
        for key in word.pages:
            plan.decisions[key] = _decided(plan.decision(key), word, has_roster)
            # To bring a page back is to take back its new scan.
            for new in (new for file in plan.files if file.replaces == key and word.skip is False for new in file.keys):
                plan.decisions[new] = replace(plan.decision(new), skip=True)
    folders = page_folders(db, plan)
    if not is_agreed:
        leaving = (key for key, one in plan.entered.items() if plan.decision(key).skip or folders[key] != one.folder)
        require_consent(db, (one for key in leaving for one in earlier.get(key, ())))
    if is_rereading(db, plan):
        keep_plan(db, plan)
    else:
        _require_honoured(db, words, enter_pile(db, sort_pile(db, plan, earlier), signer), before)


def set_backs(db: Transaction, backs: Backs | None, signer: Signer) -> None:
    """Take a person's word on how a two-sided pile was scanned."""
    enter_pile(db, sort_pile(db, replace(open_plan(db), backs=backs)), signer)
