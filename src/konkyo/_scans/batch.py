"""Scan a whole pile into a folder, so that a run that was killed resumes, and a person can correct it in a table."""

from __future__ import annotations

import hashlib
import json
import os
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from zipfile import BadZipFile

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from konkyo._core.errors import InputError
from konkyo._core.files import atomic_file, blaming, make_private
from konkyo._core.messages import tr
from konkyo._core.progress import Progress, silent
from konkyo._core.rubric import Rubric
from konkyo._files.refusals import located, shown
from konkyo._files.sheets.delimited import write_delimited
from konkyo._files.sheets.students import Roster
from konkyo._scans.blank import Blank, without_writing
from konkyo._scans.boxes import Box
from konkyo._scans.pages import Source
from konkyo._scans.papers import FATES, OWN_ID, Correction, Pile, answer_records
from konkyo._scans.pile import PageRecord, Scanner
from konkyo._scans.recogniser import Recogniser
from konkyo._scans.tables import plain, read_rows
from konkyo._text.words import language_of

PAGES_FILE = "pages.csv"
_COLUMNS = (
    "file",
    "page",
    "student",
    "use_as",
    "result",
    "paper",
    "sheet",
    "name_read",
    "likely",
    "note",
    "image",
    "key",
)
_SKIP = ("skip", "除外")
_MOST_THREADS = 4
"""Each holds a page and a recogniser in memory."""


def folder_of(sheet: Path) -> Path:
    """Give the folder that holds the pictures of a sheet of scanned answers."""
    return sheet.with_name(f"{sheet.stem}-scans")


def _settings_digest(blank: Blank, boxes: Sequence[Box], rubric: Rubric | None, recogniser: Path | None) -> str:
    """Sum up all that a page's record depends on, besides the page."""
    from importlib.metadata import version

    files = [] if recogniser is None else sorted(recogniser.glob("*")) if recogniser.is_dir() else [recogniser]
    model = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    digest = hashlib.sha256(repr((version("konkyo"), boxes, rubric, model)).encode())
    for page in blank.pages:
        digest.update(page.tobytes())
    return digest.hexdigest()


def blank_for_pile(blank: Blank, boxes: Sequence[Box], sources: Sequence[Source], folder: Path) -> Blank:
    """Give the blank `without_writing`. It is kept, so that late papers do not change it and have all read again."""
    basis = [source.key for source in sources] if len(sources) < 10 * len(blank.pages) else []
    settings, path = _settings_digest(blank, boxes, None, None) + "".join(basis), folder / "blank.npz"
    with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile), np.load(path) as kept:
        if kept["settings"] == settings:
            return Blank([kept[f"arr_{index}"] for index in range(len(blank.pages))], bool(kept["had_writing"]))
    blank = without_writing(blank, boxes, sources)
    with atomic_file(path) as scratch:
        np.savez_compressed(scratch, *blank.pages, settings=settings, had_writing=blank.had_writing)
    make_private(folder)
    return blank


def scan_pile(
    sources: Sequence[Source],
    folder: Path,
    blank: Blank,
    boxes: Sequence[Box],
    rubric: Rubric | None = None,
    recogniser: Path | None = None,
    corrections: Mapping[str, Correction] | None = None,
    progress: Progress = silent,
) -> list[PageRecord]:
    """Give each page's record. It is kept in `folder` as soon as it is made, and is not made again."""
    settings, mine = _settings_digest(blank, boxes, rubric, recogniser), threading.local()
    with blaming(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def record_of(source: Source) -> PageRecord:
        path, use_as = folder / source.key / "record.json", (corrections or {}).get(source.key, Correction()).use_as
        with suppress(OSError, ValueError, LookupError, TypeError):
            kept = json.loads(path.read_bytes())
            record = PageRecord.from_record(kept["record"])
            pictures = [record.image, *(reading["crop"] for reading in record.readings)]
            is_whole = all((folder / picture).stat().st_size for picture in pictures)
            if is_whole and (kept["settings"], record.use_as) == (settings, use_as):
                return replace(record, source=source)
        if not hasattr(mine, "scanner"):
            mine.scanner = Scanner(blank, boxes, rubric, Recogniser(recogniser) if recogniser else None)
        with blaming(path):
            path.unlink(missing_ok=True)
        scanner: Scanner = mine.scanner
        record = scanner.scan(source, folder, use_as)
        if record.misfit != "unreadable":
            with atomic_file(path) as scratch:
                scratch.write_text(json.dumps({"settings": settings, "record": record.to_record()}), encoding="ascii")
        return record

    cv2.setNumThreads(1)  # Pages side by side use the cores better.
    pool, records = ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1)), []
    try:
        with threadpool_limits(1):
            for record in pool.map(record_of, sources):
                records.append(record)
                progress(tr("Reading pages"), len(records) / len(sources))
    finally:
        pool.shutdown(cancel_futures=True)
    return records


def write_answers(path: Path, pile: Pile, boxes: Sequence[Box]) -> None:
    with atomic_file(path) as scratch, scratch.open("w", encoding="utf-8", errors="backslashreplace") as file:
        for paper in pile.papers:
            for record in answer_records(paper, boxes, folder_of(path).name):
                file.write(json.dumps(record, ensure_ascii=False) + "\n")


def write_pages(path: Path, pile: Pile, corrections: Mapping[str, Correction]) -> None:
    """Write what became of each page. A person's corrections stay, even those of pages that this run was not given."""

    def said(key: str) -> tuple[str, str | int]:
        correction = corrections.get(key, Correction())
        return correction.student, _SKIP[0] if correction.skip else correction.use_as or ""

    texts = (reading["text"] for page in pile.pages for reading in page.record.readings)
    language = language_of(texts)
    rows: list[Sequence[str | float]] = [_COLUMNS]
    for page in pile.pages:
        record, source = page.record, page.record.source
        note = page.note.in_language(language) if page.note else ""
        found = (
            FATES[page.fate].in_language(language),
            page.paper,
            record.sheet or "",
            page.name,
            " ".join(page.candidates[:3]),
            note,
        )
        cells = (source.file, source.page, *said(source.key), *found, record.image, source.key)
        rows.append([cell.encode(errors="replace").decode() if isinstance(cell, str) else cell for cell in cells])
    given = {page.record.source.key for page in pile.pages}
    rows += [("", "", *said(key), *[""] * (len(_COLUMNS) - 5), key) for key in corrections if key not in given]
    with atomic_file(path) as scratch:
        write_delimited(scratch, rows)


def _listed(typed: str, roster: Roster) -> str:
    """Give the id of the one student whom a person means by an id, a name or a number."""

    def bare(text: str) -> str:
        return "".join(plain(text).split()).lstrip("0")

    for field in ("id", "name", "number"):
        if (
            len(meant := [student.id for student in roster.students if bare(getattr(student, field)) == bare(typed)])
            == 1
        ):
            return meant[0]
    raise InputError(
        tr(
            "{student} is not exactly one student of the roster. Give the id or the name as it has them.",
            student=shown(typed),
        )
    )


def _correction(row: Mapping[str, str], page_count: int, roster: Roster | None) -> Correction:
    use_as, student = plain(row["use_as"]), row["student"]
    if use_as not in ("", *_SKIP, *map(str, range(1, page_count + 1))):
        raise InputError(
            tr(
                "use_as is {value}. Give a page of the blank, from 1 to {count}, or skip.",
                value=shown(row["use_as"]),
                count=page_count,
            )
        )
    student = _listed(student, roster) if roster and student and not student.startswith(OWN_ID) else student
    return Correction(student, int(use_as) if use_as.isdigit() else None, use_as in _SKIP)


def read_corrections(path: Path, page_count: int, roster: Roster | None = None) -> dict[str, Correction]:
    """Read what a person typed into pages.csv, by each page's key."""
    corrections = {}
    for number, row in read_rows(path, ("student", "use_as", "key")) if path.exists() else ():
        try:
            if (correction := _correction(row, page_count, roster)) == Correction():
                continue
            if not row["key"]:
                raise InputError(tr("the row has no key, so its page is not known. Type in the row that Konkyo wrote."))
            corrections[row["key"]] = correction
        except InputError as error:
            raise located(error, path.name, number) from None
    return corrections


def read_papers(path: Path) -> dict[str, dict[int, str]]:
    """Read from pages.csv, by each page's key, the pictures of the paper that it is in, by the blank's pages."""
    in_a_paper = {FATES[fate].in_language(language) for fate in ("placed", "unconfirmed") for language in ("en", "ja")}
    papers: dict[str, dict[int, str]] = {}
    by_key = {}
    for _, row in read_rows(path, ("result", "paper", "sheet", "image", "key")):
        if row["result"] in in_a_paper and row["paper"] and row["sheet"].isdecimal():
            by_key[row["key"]] = papers.setdefault(row["paper"], {})
            by_key[row["key"]][int(row["sheet"])] = row["image"]
    return by_key
