"""The pictures that a sheet of scanned answers names, such as the output of `konkyo scan`.

A sheet may name any file. So the exam stores a name of its own for each, and only `konkyo serve SHEET` copies a picture
there, from the folder that the sheet lies in.
"""

from __future__ import annotations

import hashlib
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from konkyo._core.messages import tr
from konkyo._core.records import Answer, Reason
from konkyo._core.scan import NO_PICTURE
from konkyo._exam.paper.pictures import FOLDER

_SIGNATURES = {".jpg": b"\xff\xd8\xff", ".jpeg": b"\xff\xd8\xff", ".png": b"\x89PNG"}


def _stored_name(checksum: str, named: str) -> str:
    """Where the exam keeps the picture that the sheet with this checksum names so."""
    if (suffix := Path(named).suffix.lower()) not in _SIGNATURES:
        return ""
    digest = hashlib.sha256(f"{checksum} {named}".encode(errors="replace")).hexdigest()
    return f"{FOLDER}/sheets/{digest[:32]}{suffix}"


def _picture_in(folder: Path, named: str) -> Path | None:
    with suppress(OSError, ValueError, RuntimeError):
        if (path := (folder / named).resolve()).is_relative_to(folder) and path.is_file():
            with path.open("rb") as file:
                return path if file.read(4).startswith(_SIGNATURES[Path(named).suffix.lower()]) else None
    return None


def copy_pictures(exam_folder: Path, sheet: Path, checksum: str, answers: Iterable[Answer]) -> None:
    """Copy the crops and pages that lie in the sheet's own folder, or below it, and that the exam lacks."""
    folder = sheet.absolute().parent.resolve()
    for named in {name for answer in answers if answer.scan for name in (answer.scan.crop, answer.scan.image)}:
        if not ((stored := _stored_name(checksum, named)) and (source := _picture_in(folder, named))):
            continue
        # Thousands of files are too many to flush one by one, so one that a crash cut short is copied again.
        if not (copy := exam_folder / stored).exists() or copy.stat().st_size < source.stat().st_size:
            copy.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            copy.touch(mode=0o600)
            shutil.copyfile(source, copy)


def with_stored_pictures(exam_folder: Path, checksum: str, answer: Answer) -> Answer:
    """The answer with the exam's names for its pictures. With no crop there, its reading settles nothing."""
    if (scan := answer.scan) is None:
        return answer
    crop, image = _stored_name(checksum, scan.crop), _stored_name(checksum, scan.image)
    doubts = [doubt for doubt in scan.doubts if doubt != NO_PICTURE]
    doubts += [NO_PICTURE] * (not (exam_folder / crop).is_file())
    return replace(answer, scan=replace(scan, folder="", crop=crop, image=image, doubts=tuple(doubts)))


def missing_pictures(exam_folder: Path, checksum: str, answers: Iterable[Answer]) -> list[Reason]:
    """A warning, if any of a sheet's handwritten answers has no picture in the exam."""
    scans = (with_stored_pictures(exam_folder, checksum, answer).scan for answer in answers)
    if not (count := sum(NO_PICTURE in scan.doubts for scan in scans if scan)):
        return []
    message = tr(
        "{count:,} answers are a machine's readings of handwriting, and their pictures are not here. None of them gets "
        "an automatic mark or a suggestion, so you would mark them from the paper. To see the handwriting, keep the "
        "sheet beside its folder of scans, and open it with `konkyo serve FILE`.",
        count=count,
    )
    return [Reason(NO_PICTURE, message)]
