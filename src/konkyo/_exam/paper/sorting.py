"""Sort the pages that have been read into papers, give each its student, and take a person's word on any of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import Answer, Reason
from konkyo._core.scan import OWN_ID, Scan
from konkyo._exam.additions import new_student
from konkyo._exam.paper.entering import (
    Holders,
    PageAnswer,
    Placed,
    answers_by_page,
    await_papers,
    enter_pages,
    follow_people,
    has_persons_work,
    latest_answers,
    set_doubts,
)
from konkyo._exam.paper.plan import (
    OPEN_FATES,
    Account,
    Decision,
    Entered,
    PageAccount,
    PaperAccount,
    Plan,
    account_of,
    basis_of,
    keep_account,
    keep_plan,
    page_folders,
    plan_of,
    unread_pages,
)
from konkyo._exam.rosters import as_student
from konkyo._exam.standing import Signer, student_of
from konkyo._exam.store import ConflictError, Exam, NotFoundError, Transaction
from konkyo._files import Roster
from konkyo._files.refusals import shown
from konkyo._scans.page_order import Backs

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
    holders: Holders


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


def sort_pile(db: Transaction, plan: Plan, holders: Holders | None = None) -> Sorted:
    """Work out whose each page is. It writes nothing, so the slow part needs no lock."""
    from konkyo._scans.papers import Correction, assemble, own_ids

    holders, everyone = holders or db.paper.holders(), db.students.roster()
    follow_people(plan, holders, {student.number for student in everyone if student.listed})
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
    return Sorted(plan, pile, folders, frozenset(unread_pages(db, plan)), numbers, heads, holders)


def _keys(paper: Paper) -> list[str]:
    return [record.source.key for record in paper.pages]


def _answered_elsewhere(db: Transaction, sorting: Sorted) -> set[int]:
    """The students who have a counting answer from a sheet, or a typed one, to a question that has a box."""
    others = {source.id for source in db.sources.all() if source.kind in ("sheet", "typed")}
    names = {box.question for box in sorting.plan.boxes if box.role == "answer"}
    boxed = {one.id for one in db.questions() if one.name in names and not db.rubric_of(one.id).marks_only}
    return db.paper.answered_from(others, boxed)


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


def _placed(db: Transaction, sorting: Sorted, paper: Paper, student: int) -> dict[str, Placed]:
    from konkyo._scans.papers import answer_records

    plan, placed, origins = sorting.plan, {}, {key: file.name for file in sorting.plan.files for key in file.keys}
    # Such a picture is left out beside a typed mark, so a page that changes hands may lack it.
    marks_only = {name for name, question in db.rubric.questions.items() if question.marks_only}
    for record in paper.pages:
        key, alone = record.source.key, replace(paper, pages=(record,), unconfirmed=False)
        rows = list(answer_records(alone, plan.boxes, str(PurePosixPath(sorting.folders[key]).parent)))
        if plan.is_entered(key, sorting.folders[key]):
            rows = [row for row in rows if row["question"] in marks_only and plan.entered[key].student != student]
        scans = ((row, Scan.from_record(row["scan"] | {"file": origins[key]}, row["text"])) for row in rows)
        answers = [Answer(question=row["question"], text=row["text"], scan=scan) for row, scan in scans]
        placed[key] = Placed(student, sorting.folders[key], record.sheet or 0, answers)
    return placed


def _page_accounts(db: Transaction, sorting: Sorted, papers: Sequence[PaperAccount]) -> list[PageAccount]:
    from konkyo._scans.papers import FATES

    paper_of, accounts = {key: paper for paper in papers for key in paper.pages}, []
    earlier = answers_by_page(db, sorting.plan.entered.keys() - paper_of.keys(), sorting.holders)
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
                marks=sum(one.held.is_marked for one in latest_answers(earlier.get(key, ()))),
                is_decided=said != Decision(),
            )
        )
    return accounts


def _enter_papers(
    db: Transaction, sorting: Sorted, papers: Mapping[int, Paper], students: Collection[int], signer: Signer
) -> None:
    placed: dict[str, Placed] = {}
    for student, paper in papers.items():
        placed |= _placed(db, sorting, paper, student) if student in students else {}
    enter_pages(db, sorting.plan, placed, students, sorting.holders, signer)


def _affected(sorting: Sorted, papers: Mapping[int, Paper]) -> set[int]:
    """The students who gain or lose a page, or have one that has been read again."""
    now = {key: Entered(student, sorting.folders[key]) for student, paper in papers.items() for key in _keys(paper)}
    before = {key: one for key, one in sorting.plan.entered.items() if one.student}
    return {one.student for _, one in now.items() ^ before.items()}


def enter_in_advance(db: Transaction, sorting: Sorted, most: int, signer: Signer) -> bool:
    """Enter about `most` answers of papers that take no page from anybody, and say whether there were more than that.

    So a large slice is entered in short steps, between which markers can save.
    """
    plan, barred = sorting.plan, _answered_elsewhere(db, sorting)
    by_key, held = {page.record.source.key: page for page in sorting.pile.pages}, dict[int, set[str]]()
    for key, entered in plan.entered.items():
        held.setdefault(entered.student, set()).add(key)
    papers: dict[int, Paper] = {}
    doubts: dict[int, bool] = {}
    for paper in sorting.pile.papers:
        keys = set(_keys(paper))
        if all(plan.is_entered(key, sorting.folders[key]) for key in keys):
            continue
        if sum(len(page.readings) for one in papers.values() for page in one.pages) >= most:
            _enter_papers(db, sorting, papers, papers.keys(), signer)
            set_doubts(db, doubts, signer)
            keep_plan(db, plan)
            return True
        account = _paper_account(db, sorting, paper, by_key, barred)
        if held.get(account.student, set()) == keys & plan.entered.keys():
            papers[account.student], doubts[account.student] = paper, account.unconfirmed or bool(account.missing)
    return False


def enter_pile(db: Transaction, sorting: Sorted, signer: Signer) -> Account:
    """Give the exam the sorted pile's answers, and store the account of every page."""
    plan, pile, barred = sorting.plan, sorting.pile, _answered_elsewhere(db, sorting)
    by_key = {page.record.source.key: page for page in pile.pages}
    papers = [_paper_account(db, sorting, paper, by_key, barred) for paper in pile.papers]
    by_student = {account.student: paper for paper, account in zip(pile.papers, papers, strict=True)}
    _enter_papers(db, sorting, by_student, _affected(sorting, by_student), signer)
    plan.reopened = []
    pages = _page_accounts(db, sorting, papers)
    is_open = any(page.fate in ("waiting", "unconfirmed", *OPEN_FATES) for page in pages)
    doubts = {paper.student: paper.unconfirmed or (is_open and bool(paper.missing)) for paper in papers}
    set_doubts(db, doubts, signer)
    await_papers(db, doubts, is_open, signer)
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
    if word.student is not None or word.name is not None:
        said = replace(said, with_others=len(word.pages) > 1 and said.checked)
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


def _open_plan(db: Transaction) -> Plan:
    if not (plan := plan_of(db)).is_ready:
        raise ConflictError("not_ready", tr("The boxes have not been accepted yet, so no page has been read."))
    if is_rereading(db, plan):
        raise ConflictError("not_ready", tr("Some pages are being read again. Try once more when that is done."))
    return plan


@contextmanager
def _changing(
    exam: Exam, change: Callable[[Transaction, Plan], None]
) -> Iterator[tuple[Transaction, Plan, Sorted | None]]:
    """Take the lock, and give the changed plan with its sorted pile, which is None if pages must be read again first.

    The pile is sorted beforehand, and under the lock only if something has changed meanwhile.
    """

    def prepare(db: Transaction) -> tuple[Plan, Sorted | None]:
        plan, holders = _open_plan(db), db.paper.holders()
        follow_people(plan, holders, {student.number for student in db.students.roster() if student.listed})
        change(db, plan)
        return plan, None if is_rereading(db, plan) else sort_pile(db, plan, holders)

    with exam.snapshot() as db:
        basis, prepared = basis_of(db, plan_of(db)), prepare(db)
    with exam.writing() as db:
        yield db, *(prepared if basis_of(db, plan_of(db)) == basis else prepare(db))


def _take_words(db: Transaction, plan: Plan, words: Sequence[Word]) -> None:
    known, has_roster = {page.key for page in plan.pile()}, bool(db.settings.roster)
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


def decide(exam: Exam, words: Sequence[Word], signer: Signer, *, is_agreed: bool = False) -> None:
    """Take a person's word on pages, all or nothing. A page that is given another number is read again first."""
    with _changing(exam, lambda db, plan: _take_words(db, plan, words)) as (db, plan, sorting):
        folders = page_folders(db, plan)
        if not is_agreed:
            said = plan.entered.items()
            leaving = [
                key for key, one in said if one.student and (plan.decision(key).skip or folders[key] != one.folder)
            ]
            require_consent(db, (one for answers in answers_by_page(db, leaving).values() for one in answers))
        if sorting is None:
            keep_plan(db, plan)
            return
        before = {key: one.student for key, one in plan.entered.items() if plan.decision(key).checked}
        _require_honoured(db, words, enter_pile(db, sorting, signer), before)


def set_backs(exam: Exam, backs: Backs | None, signer: Signer) -> None:
    """Take a person's word on how a two-sided pile was scanned.

    A back with no name that was confirmed along with its front was joined by the old order, and so follows the new.
    """

    def change(db: Transaction, plan: Plan) -> None:
        named = {min(box.page for box in plan.boxes), *(box.page for box in plan.boxes if box.role != "answer")}
        for page in account_of(db).pages if backs != plan.backs else ():
            if (said := plan.decision(page.key)).with_others and page.sheet not in named:
                plan.decisions[page.key] = Decision(use_as=said.use_as, skip=said.skip)
        plan.backs = backs

    with _changing(exam, change) as (db, _, sorting):
        assert sorting
        enter_pile(db, sorting, signer)
