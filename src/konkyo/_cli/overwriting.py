"""The one guard on every file that a command writes: nothing that a person typed is overwritten.

Each output leaves a receipt, the SHA-256 of its bytes, in the user's cache folder. A file that matches a receipt is
Konkyo's untouched work, and may be replaced. Any other may hold a person's, whatever its format, and even if it can no
longer be read. A receipt also lists the edited sheets that the output was made from. Where no receipt was ever kept,
or it is lost, the file's content must show that it is untouched.
"""

from __future__ import annotations

import csv
import hashlib
import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from konkyo._cli.summary import say
from konkyo._core.errors import InputError, cause_of
from konkyo._core.files import before_replacing, check_writable, refuse_overwriting
from konkyo._core.messages import Text, join, tr
from konkyo._core.records import Result
from konkyo._core.rubric import QuestionRubric
from konkyo._files import SHEET_SUFFIXES, read_sheet, write_results
from konkyo._files.results.record import unseal
from konkyo.scorers._cache import cache_folder

# A page that a browser saved, such as a class page with answers unticked, has lost the line end before <head>.
_PAGE = re.compile(rb'\s*<!doctype html>\n<html [^\n]*data-title-en="[^\n]* \xc2\xb7 Konkyo"[^\n]*>\n<head>\n')
_LARGEST_SHEET = 20_000_000

Edits = dict[str, str]
"""Outputs that a person typed into: the SHA-256 of each, by its path."""
_ATTRIBUTE = "user.konkyo.sha256"


def _is_result(line: str) -> bool:
    record = json.loads(line)
    result = Result.from_record(record)
    adds_up = abs(result.total - max(0, sum(mark.score for mark in result.criteria.values()))) < 1e-6
    return result.to_record() == record and (adds_up or bool(result.reasons))


def _cells(path: Path) -> Iterator[tuple[object, ...]]:
    """All that can be typed, with its place. Sound records count as equal, since each version writes its own."""

    def plain(value: object) -> object:
        return ... if isinstance(value, str) and unseal(value) else value

    if path.suffix.lower() == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield from (tuple(map(plain, row)) for row in csv.reader(file))
        return
    from openpyxl import load_workbook

    for worksheet in load_workbook(path):
        for row in worksheet.iter_rows():
            for cell in row:
                if cell.value is not None or cell.comment:
                    yield worksheet.title, cell.coordinate, plain(cell.value), cell.comment and cell.comment.text


def _follows_from(output: Path, source: Path) -> bool:
    """Whether the source sheet and the output's records give every cell of the output again."""
    from konkyo._marking.results import build_result

    sheet = read_sheet(source)
    results = [
        (written.earlier and written.earlier.result) or build_result(given, QuestionRubric())
        for given, written in zip(sheet, read_sheet(output), strict=True)
    ]
    with tempfile.TemporaryDirectory() as folder:
        write_results(again := Path(folder) / output.name, sheet, results)
        return list(_cells(again)) == list(_cells(output))


def is_untouched(output: Path, inputs: Sequence[Path]) -> bool:
    """True for Konkyo's pages and result records, and for results beside an input's rows that match their records."""
    suffix = output.suffix.lower()
    try:
        if suffix == ".html":
            page = output.read_bytes()
            return bool(_PAGE.match(page)) and page.rstrip().endswith(b"</html>")
        if suffix == ".jsonl":
            with output.open(encoding="utf-8") as file:
                return all(map(_is_result, file))
        source = next((path for path in inputs if path.is_file()), None)
        is_sheet = suffix in SHEET_SUFFIXES and output.stat().st_size <= _LARGEST_SHEET
        return is_sheet and source is not None and _follows_from(output, source)
    except Exception:  # Whatever keeps a file from being read, nothing has been shown.
        return False


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _path_digest(path: Path) -> str:
    return hashlib.sha256(os.fsencode(os.path.normcase(path.resolve()))).hexdigest()


def _read_receipt(name: str) -> Edits | None:
    try:
        return dict(json.loads((cache_folder() / "receipts" / name).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def _stamp(path: Path) -> str | None:
    """The digest that the file had when Konkyo wrote it, where the disk keeps that."""
    if sys.platform == "linux":
        with suppress(OSError):
            return os.getxattr(path, _ATTRIBUTE).decode(errors="replace")
    return None


def _receipt_of(path: Path, digest: str) -> Edits | None:
    """None unless Konkyo wrote these very bytes."""
    receipt = _read_receipt(digest)
    return {} if receipt is None and _stamp(path) == digest else receipt


def _shown_untouched(path: Path, inputs: Sequence[Path]) -> str | None:
    """The digest of a file of which no record is left, if its content shows that nobody typed in it."""
    if not path.is_file() or _stamp(path) or _read_receipt(_path_digest(path)) is not None:
        return None
    digest = _digest(path)
    return digest if _read_receipt(digest) is None and is_untouched(path, inputs) else None


def _write_receipt(scratch: Path, target: Path, edits: Edits) -> None:
    """A receipt that cannot be kept costs no more than a refusal next time."""
    digest, folder = _digest(scratch), cache_folder() / "receipts"
    if sys.platform == "linux":  # A job in a container keeps its outputs, and loses its cache.
        with suppress(OSError):
            os.setxattr(scratch, _ATTRIBUTE, digest.encode())
    with suppress(OSError):
        for level in (folder.parent, folder):
            level.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in (digest, _path_digest(target)):
            (folder / name).touch(mode=0o600)
            (folder / name).write_text(json.dumps(edits), encoding="ascii")


def _edits_in(sheet: Path) -> Edits:
    """The edited outputs whose typing this input holds, itself included."""
    if sheet.suffix.lower() not in SHEET_SUFFIXES or not sheet.is_file():
        return {}
    try:
        digest = _digest(sheet)
    except OSError:  # Reading it as a sheet will say why.
        return {}
    if (untouched := _receipt_of(sheet, digest)) is not None:
        return untouched
    before = _read_receipt(_path_digest(sheet))
    return {} if before is None else before | {str(sheet.resolve()): digest}


def _is_gone(edited: Path) -> bool:
    return not edited.is_file() or _receipt_of(edited, _digest(edited)) is not None


@dataclass(frozen=True)
class _Output:
    path: Path
    edits: Edits
    """Those that the command's inputs hold."""
    may_set_aside: bool
    advice: str
    untouched: str | None
    """The digest of the file that is there, if it needs no receipt."""

    def holds_typing(self) -> bool:
        """Whether the file that is there must be kept under another name. Refuses one that must stay where it is."""
        path = self.path
        if not path.is_file() or not path.stat().st_size:
            return False
        digest = _digest(path)
        if (receipt := _receipt_of(path, digest)) is not None:
            for source, typed in receipt.items():
                if source not in self.edits and typed not in self.edits.values() and _is_gone(Path(source)):
                    raise self._refusal(
                        tr("holds what a person typed into {name}, which is gone", name=Path(source).name)
                    )
            return False
        if digest == self.untouched:
            # A page or a record is known only by its form, which an edit may leave as it was.
            return path.suffix.lower() in (".html", ".jsonl")
        if self.may_set_aside or digest in self.edits.values():
            return True
        if _read_receipt(_path_digest(path)) is None:
            raise self._refusal(tr("may hold a person's work, since Konkyo has no record of writing it"))
        raise self._refusal(tr("has been changed since Konkyo wrote it"))

    def _refusal(self, why: Text) -> InputError:
        refusal = tr(
            "{path} {why}, and this run would erase it. Give the output another name, or delete that file to "
            "start again.",
            path=self.path,
            why=why,
        )
        return InputError(join([refusal, self.advice]))

    def set_aside(self) -> None:
        names = (f"{self.path.stem}.earlier{f'-{number}' * (number > 1)}" for number in count(1))
        copy = next(name for name in map(self.path.with_stem, names) if not os.path.lexists(name))
        shutil.copy2(self.path, copy)
        say(tr("{path} may hold a person's work, so it is kept as {copy}.", path=self.path, copy=copy))


_outputs: ContextVar[dict[Path, _Output]] = ContextVar("outputs")


def reserve_output(path: Path, *inputs: Path | None, may_set_aside: bool = False, advice: str = "") -> None:
    """Check before the long work that a file can be written and would erase nothing, and check again as it is written.

    A file that a person has changed is refused. It is kept under another name instead with `may_set_aside`, or if an
    input was made from it, as when two files take turns. `advice` ends a refusal.
    """
    refuse_overwriting(path, *inputs)
    if path.is_dir():
        raise InputError(tr("{path} is a folder. Give the output the name of a file.", path=path))
    check_writable(path)
    edits = {source: typed for sheet in filter(None, inputs) for source, typed in _edits_in(sheet).items()}
    try:
        output = _Output(path, edits, may_set_aside, advice, _shown_untouched(path, [*filter(None, inputs)]))
        output.holds_typing()
    except OSError as error:
        raise InputError(
            tr(
                "Cannot read {path}, which this run would erase: {strerror}. Give the output another name.",
                path=path,
                strerror=cause_of(error),
            )
        ) from error
    _outputs.get()[path.absolute()] = output


def _guard(scratch: Path, target: Path) -> None:
    if output := _outputs.get().get(target.absolute()):
        if output.holds_typing():
            output.set_aside()
        _write_receipt(scratch, target, output.edits if target.suffix.lower() in SHEET_SUFFIXES else {})


@contextmanager
def guarding_outputs() -> Iterator[None]:
    """Guard the outputs that a command reserves within the block."""
    token = _outputs.set({})
    try:
        with before_replacing(_guard):
            yield
    finally:
        _outputs.reset(token)
