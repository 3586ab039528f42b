"""Gather the records of a pile's pages into papers, and account for every page. There is no I/O here.

Pages join by the names on them, by an order that leaves no doubt, or because a person says so. Whatever else is left
stays apart, and is named.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from itertools import combinations, count, groupby
from pathlib import PurePath
from typing import Any, Literal

import numpy as np
from scipy import sparse

from konkyo._core.messages import Text, join, tr
from konkyo._core.scan import UNREAD
from konkyo._files.sheets.students import Roster
from konkyo._scans.boxes import Box
from konkyo._scans.names import Identity, identify
from konkyo._scans.page_order import Backs, certain_runs, interleaved
from konkyo._scans.pages import original_key, page_name
from konkyo._scans.pile import PageRecord

Fate = Literal[
    "placed", "unconfirmed", "loose", "doubled", "empty", "skipped", "foreign", "edition", "ambiguous", "cut",
    "unreadable",
]  # fmt: skip
"""The first three are in a paper: one with a student, one that waits for its student, and a page by itself."""
FATES: dict[Fate, Text] = {
    "placed": tr("placed §page"),
    "unconfirmed": tr("waiting for a name §page"),
    "loose": tr("in no paper §page"),
    "doubled": tr("scanned twice §page"),
    "empty": tr("empty §page"),
    "skipped": tr("skipped §page"),
    "foreign": tr("foreign §page"),
    "edition": tr("of another edition §page"),
    "ambiguous": tr("like several pages §page"),
    "cut": tr("cut off §page"),
    "unreadable": tr("unreadable §page"),
}

OWN_ID = "paper-"
"""Starts the id of a paper whose student is not known."""
_SAME_WRITING, _SAME_IN_A_BOX = 0.88, 0.85
"""Cosines between fingerprints."""
_LEAST_IN_A_BOX = 30
_LEAST_WRITING = 60
"""In a fingerprint's cells. Two pupils may well write one stroke alike."""
_UNPLACED = ("foreign", "edition", "ambiguous", "cut", "unreadable")


@dataclass(frozen=True, slots=True)
class Correction:
    """What a person says of a page."""

    student: str = ""
    """A student's id, or the id of the paper that it belongs to."""
    use_as: int | None = None
    """Its page of the blank. The page must have been scanned with this."""
    skip: bool = False


@dataclass(frozen=True, slots=True)
class Page:
    """What became of one page."""

    record: PageRecord
    fate: Fate
    paper: str = ""
    note: Text | None = None
    """What is wrong, and how to put it right. None where nobody need look."""
    name: str = ""
    """What was read in its boxes for the number and the name."""
    candidates: tuple[str, ...] = ()
    twin: str = ""
    """The key of the page that it is a second scan of."""


@dataclass(frozen=True, slots=True)
class Paper:
    id: str
    """The student's, or one of its own that starts with "paper-"."""
    pages: tuple[PageRecord, ...]
    """In the blank's order."""
    missing: tuple[int, ...] = ()
    """The blank's pages with answers that it lacks."""
    unconfirmed: bool = False
    candidates: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Pile:
    papers: list[Paper]
    pages: list[Page]
    """One for each record, in their order."""
    notes: list[Text] = field(default_factory=list)
    """About the pile as a whole."""


def _named(record: PageRecord) -> Text:
    return page_name(record.source.file, record.source.page)


def _misfit_note(record: PageRecord, fate: Fate) -> Text | None:
    match fate:
        case "foreign":
            return tr("It is no page of this answer sheet, or is too blurred to tell.")
        case "edition":
            return tr(
                "It is like page {page} of the blank, but its print differs. It may be another edition, or be folded.",
                page=record.sheet,
            )
        case "ambiguous":
            return tr("It fits several pages of the blank equally well. Say which it is.")
        case "cut":
            return tr("Some of its boxes lie outside the picture. Scan it again.")
    return record.source.fault


def _other_editions(records: Mapping[int, PageRecord]) -> tuple[set[int], bool]:
    """Among copies of one page, find those whose print differs where the others have the blank's.

    Also say whether nearly all differ in some place, as they do by a serial number, or if the blank is the wrong one.
    """
    near = Counter(
        tile
        for record in records.values()
        for tile in {(x + dx, y + dy) for x, y in record.changes for dx in (-1, 0, 1) for dy in (-1, 0, 1)}
    )
    usual = [tile for tile, times in near.items() if times >= len(records) - max(len(records) > 2, len(records) // 8)]
    # The higher digits of a serial number differ on only some copies.
    excused = {(x + dx, y) for x, y in usual for dx in range(-2, 3)}
    return {index for index, record in records.items() if not excused.issuperset(record.changes)}, bool(usual)


def _agree_in_every_box(one: PageRecord, other: PageRecord, boxes: Sequence[Box]) -> bool:
    """Whether no box tells two pages apart, as the name does where two pupils' answers look the same."""
    pages = np.array([one.writing(), other.writing()], np.float32)
    for left, top, right, bottom in (box.pixels(pages.shape[1:]) for box in boxes if box.page == one.sheet):
        first, second = pages[:, top:bottom, left:right].reshape(2, -1)
        is_written = max(first.sum(), second.sum()) >= _LEAST_IN_A_BOX
        if is_written and first @ second <= _SAME_IN_A_BOX * np.linalg.norm(first) * np.linalg.norm(second):
            return False
    return True


def _doubles(records: Mapping[int, PageRecord], boxes: Sequence[Box]) -> dict[int, int]:
    """Among copies of one page, give the earlier scan of each that has the very same writing."""
    indices = list(records)
    rows = sparse.vstack(
        [sparse.csr_matrix(record.writing().reshape(1, -1), dtype=np.float32) for record in records.values()]
    )
    lengths = np.sqrt(np.asarray(rows.multiply(rows).sum(1))).ravel()
    rows = sparse.diags((rows.getnnz(1) >= _LEAST_WRITING) / np.maximum(lengths, 1)) @ rows
    first_copies: dict[str, int] = {}
    found = {}
    for start in range(0, len(indices), 200):
        likeness = (rows[start : start + 200] @ rows[: start + 200].T).toarray()
        for position, row in enumerate(likeness, start):
            index = indices[position]
            earlier = first_copies.setdefault(original_key(records[index].source.key), index)
            if earlier == index:
                alike = (indices[at] for at in np.argsort(-row[:position])[:3] if row[at] > _SAME_WRITING)
                earlier = next((i for i in alike if _agree_in_every_box(records[i], records[index], boxes)), index)
            if earlier != index:
                found[index] = earlier
    return found


class _Assembly:
    """The steps from records to papers. A page is known by its index among the records."""

    def __init__(
        self, records: Sequence[PageRecord], boxes: Sequence[Box], corrections: Mapping[str, Correction]
    ) -> None:
        self.records, self.boxes = records, boxes
        self.said = [corrections.get(record.source.key, Correction()) for record in records]
        self.pages = [Page(record, record.misfit or "placed") for record in records]
        self.notes: list[Text] = []
        self.needed = sorted({box.page for box in boxes})
        self.identities: dict[int, Identity] = {}
        self.own_ids = own_ids(records)

    def placed(self, sheet: int | None = None) -> dict[int, PageRecord]:
        placed = {index: page.record for index, page in enumerate(self.pages) if page.fate == "placed"}
        return {index: record for index, record in placed.items() if sheet in (None, record.sheet)}

    def set_aside(self) -> None:
        """Take out the pages that give no answers."""
        for index, (record, said) in enumerate(zip(self.records, self.said, strict=True)):
            if said.skip:
                self.pages[index] = Page(record, "skipped")
            elif record.misfit:
                self.pages[index] = Page(record, record.misfit, note=_misfit_note(record, record.misfit))
        for sheet in sorted({record.sheet or 0 for record in self.placed().values()}):
            checked = {index: record for index, record in self.placed(sheet).items() if record.use_as is None}
            odd, all_differ = _other_editions(checked)
            for index in odd:
                self.pages[index] = Page(checked[index], "edition", note=_misfit_note(checked[index], "edition"))
            if all_differ:
                message = tr(
                    "The scans of page {page} differ from the blank in a little of their print. Check that it is the "
                    "right blank.",
                    page=sheet,
                )
                self.notes.append(message)
            for index, earlier in _doubles(self.placed(sheet), self.boxes).items():
                if self.records[index].use_as is None:
                    note = tr("It is a second scan of {page}, and is left out.", page=_named(self.records[earlier]))
                    twin = self.records[earlier].source.key
                    self.pages[index] = Page(self.records[index], "doubled", note=note, twin=twin)

    def check_corrections(self) -> None:
        """Set aside a person's word for a paper that does not exist, lest it pass for a student's id."""
        papers = {self.own_ids[index] for index in self.placed()}
        for index, said in enumerate(self.said):
            if said.student.startswith(OWN_ID) and said.student not in papers:
                self.said[index] = replace(said, student="")
                page = _named(self.records[index])
                self.notes.append(
                    tr("{page} is given to {paper}, but there is no such paper.", page=page, paper=said.student)
                )

    def read_names(self, roster: Roster | None) -> None:
        items = {}
        for index, record in self.placed().items():
            if found := [(box, reading) for box, reading in _readings(record, self.boxes) if box.role != "answer"]:
                items[index] = found
                name = " ".join(filter(None, (reading["text"] for _, reading in found)))
                self.pages[index] = replace(self.pages[index], name=name)
        if roster is not None:
            self.identities = dict(zip(items, identify(list(items.values()), roster), strict=True))

    def _streams(self, backs: Backs | None) -> list[list[int]]:
        """Part the pile where its order says nothing: between files, unless they are the images of one folder."""
        kept = [index for index, page in enumerate(self.pages) if page.fate not in ("doubled", "skipped")]
        if backs in ("same", "reversed"):
            sheets = [self.records[index].sheet if self.pages[index].fate == "placed" else None for index in kept]
            if (order := interleaved(sheets, backs == "reversed")) is not None:
                return [[kept[position] for position in order]]
            message = tr(
                "The fronts and the backs are not as many, or are mixed, so they are not paired by their order. Scan "
                "the missing pages in their places, or skip the extra ones."
            )
            self.notes.append(message)
            return []
        lengths = Counter(record.source.file for record in self.records)

        def stream(index: int) -> object:
            file = self.records[index].source.file
            return file if lengths[file] > 1 else PurePath(file).parent

        return [list(indices) for _, indices in groupby(kept, stream)]

    def _disagree(self, one: int, other: int) -> bool:
        """Whether two pages seem to bear the names of two students."""
        if one in self.identities and other in self.identities:
            first, second = self.identities[one], self.identities[other]
            if first.student and second.student:
                return first.student != second.student
            if first.candidates and second.candidates:
                return first.candidates[0] != second.candidates[0]
        names = [self.pages[index].name.replace(UNREAD, "").replace(" ", "") for index in (one, other)]
        return all(names) and SequenceMatcher(None, names[0], names[1]).ratio() < 0.6

    def runs(self, backs: Backs | None) -> list[list[int]]:
        """Group every placed page: in a run where the order is certain, and otherwise alone."""
        placed = self.placed()
        counts = Counter(record.sheet or 0 for record in placed.values())
        # A page with no boxes, such as a cover, takes part only if it was scanned with most papers.
        expected = {*self.needed, *(sheet for sheet in counts if 2 * counts[sheet] > max(counts.values()))}
        runs: list[list[int]] = []
        for stream in self._streams(backs) if len(expected) > 1 else ():
            sheets: dict[int, int | None] = {index: None for index in stream if self.pages[index].fate in _UNPLACED}
            sheets |= {i: placed[i].sheet for i in stream if i in placed and placed[i].sheet in expected}
            order = [index for index in stream if index in sheets]
            positions = certain_runs([sheets[i] for i in order], expected, None if backs is None else backs == "first")
            found = [[order[at] for at in run] for run in positions]
            agreed = [run for run in found if not any(self._disagree(*pair) for pair in combinations(run, 2))]
            runs += agreed if len(agreed) >= 0.7 * len(found) else []
        taken = {index for run in runs for index in run}
        return sorted([*runs, *([index] for index in placed if index not in taken)], key=min)

    def _claims(self, run: Sequence[int]) -> set[str]:
        """Give whom the pages of a run belong to, by a person's word or else by their names."""
        said = {self.said[index].student for index in run} - {""}
        read = {identity.student for i in run if (identity := self.identities.get(i)) and not self.said[i].student}
        return said | {student for student in read if student}

    def _by_same_name(self, runs: list[list[int]]) -> list[list[int]]:
        """With no roster, join lone pages whose names were read alike, letter for letter, and like no other page's."""
        seen = Counter((self.pages[index].name, record.sheet) for index, record in self.placed().items())
        twice = {name for (name, _), times in seen.items() if times > 1}
        joined: dict[object, list[int]] = {}
        for run in runs:
            name = self.pages[run[0]].name
            is_sure = len(run) == 1 and len(name) > 2 and UNREAD not in name and name not in twice
            joined.setdefault(name if is_sure else run[0], []).extend(run)
        return list(joined.values())

    def owners(self, runs: list[list[int]], has_roster: bool) -> dict[str, list[int]]:
        """Join the runs of one student, by the id of their paper. Where two claim one page, a person's word wins."""
        runs = runs if has_roster else self._by_same_name(runs)
        runs = [part for run in runs for part in ([[i] for i in run] if len(self._claims(run)) > 1 else [run])]
        runs = [sorted(run, key=lambda index: self.records[index].sheet or 0) for run in runs]
        by_own_id = {self.own_ids[index]: run for run in runs for index in run}

        def owner(run: list[int]) -> str:
            for _ in runs:
                claim = next(iter(self._claims(run)), self.own_ids[run[0]])
                if by_own_id.get(claim, run) is run:
                    break
                run = by_own_id[claim]
            return claim

        claimed: dict[str, list[list[int]]] = {}
        for run in runs:
            claimed.setdefault(owner(run), []).append(run)
        papers: dict[str, list[int]] = {}
        for name, rivals in claimed.items():
            for run in rivals:
                clashes = [other for other in rivals if other is not run and self._sheets(run) & self._sheets(other)]
                wins = self._is_said(run) and not any(map(self._is_said, clashes))
                if name == self.own_ids[run[0]] or not clashes or (wins and name not in by_own_id):
                    papers.setdefault(name, []).extend(run)
                    continue
                papers.setdefault(self.own_ids[run[0]], []).extend(run)
                note = tr(
                    "It is given to {student}, but so is {page}. Skip one of them, or say whose each is.",
                    student=name,
                    page=_named(self.records[clashes[0][0]]),
                )
                self.pages[run[0]] = replace(self.pages[run[0]], note=note)
        return papers

    def _sheets(self, run: Sequence[int]) -> set[int | None]:
        return {self.records[index].sheet for index in run}

    def _is_said(self, run: Sequence[int]) -> bool:
        return any(self.said[index].student for index in run)

    def paper(self, name: str, indices: list[int], has_roster: bool) -> Paper | None:
        """Make one paper, and give its pages their fates. Pages with no box that joined nobody make none."""
        indices = sorted(indices, key=lambda index: self.records[index].sheet or 0)
        sheets = self._sheets(indices)
        if not sheets & set(self.needed):
            for index in indices:
                self.pages[index] = Page(self.records[index], "skipped")
            return None
        is_nameless = any(name == self.own_ids[index] for index in indices)
        is_loose = is_nameless and self.needed[0] not in sheets
        clash = next(filter(None, (self.pages[index].note for index in indices)), None)
        is_unconfirmed = is_loose or (is_nameless and (has_roster or clash is not None))
        identities = [self.identities[index] for index in indices if index in self.identities]
        candidates = tuple(dict.fromkeys(student for identity in identities for student in identity.candidates))
        missing = tuple(sorted({box.page for box in self.boxes if box.role == "answer"} - sheets))
        notes = []
        if is_loose:
            notes.append(clash or tr("It is not certain whose paper this page belongs to. Say whose it is."))
        elif is_unconfirmed:
            doubt = next((identity.doubt for identity in identities if identity.doubt), "")
            notes.append(clash or join([doubt, tr("Say whose paper this is.")]))
        if missing and not is_loose:
            notes.append(tr("The paper {paper} lacks page {pages}.", paper=name, pages=", ".join(map(str, missing))))
        fate: Fate = "loose" if is_loose else "unconfirmed" if is_unconfirmed else "placed"
        for index in indices:
            note = join(notes) if notes and index == indices[0] else None
            likely = candidates if is_unconfirmed else ()
            self.pages[index] = replace(self.pages[index], fate=fate, paper=name, note=note, candidates=likely)
        records = tuple(self.records[index] for index in indices)
        return Paper(name, records, missing, is_unconfirmed, candidates if is_unconfirmed else ())


def own_ids(records: Sequence[PageRecord]) -> list[str]:
    """Name each page for its place in its file, so that a paper's id outlasts a correction or a further file."""
    ids: dict[str, None] = {}
    for record in records:
        stem, page = PurePath(record.source.file).stem, record.source.page
        name = f"{OWN_ID}{stem}" + f"-p{page}" * (page > 1)
        ids[next(new for n in count(1) if (new := name + f"-{n}" * (n > 1)) not in ids)] = None
    return list(ids)


def _readings(record: PageRecord, boxes: Sequence[Box]) -> Iterator[tuple[Box, Mapping[str, Any]]]:
    return zip((box for box in boxes if box.page == record.sheet), record.readings, strict=True)


def assemble(
    records: Sequence[PageRecord],
    boxes: Sequence[Box],
    roster: Roster | None = None,
    corrections: Mapping[str, Correction] | None = None,
    backs: Backs | None = None,
) -> Pile:
    """Gather pages into papers.

    `records` are in the order of scanning, and `corrections` are by each page's key. `backs` is a person's word on
    how a two-sided pile was scanned.
    """
    assembly = _Assembly(records, boxes, corrections or {})
    assembly.set_aside()
    assembly.check_corrections()
    assembly.read_names(roster)
    owners = assembly.owners(assembly.runs(backs), roster is not None)
    papers = [assembly.paper(name, indices, roster is not None) for name, indices in owners.items()]
    return Pile([paper for paper in papers if paper], assembly.pages, assembly.notes)


def answer_records(paper: Paper, boxes: Sequence[Box], folder: str) -> Iterator[dict[str, Any]]:
    """Give a paper's rows of a JSON Lines sheet. `folder` is the pile's, as seen from the sheet."""
    for record in paper.pages:
        for box, reading in _readings(record, boxes):
            if box.role != "answer":
                continue
            scan = {
                "file": record.source.file,
                "page": record.source.page,
                "sheet": record.sheet,
                "box": [box.left, box.top, box.width, box.height],
                **{key: value for key, value in reading.items() if key != "text"},
                "image": f"{folder}/{record.image}",
                "crop": f"{folder}/{reading['crop']}",
            }
            if paper.unconfirmed:
                scan |= {"unconfirmed": True, "candidates": list(paper.candidates)}
            yield {"id": paper.id, "question": box.question, "text": reading["text"], "scan": scan}
