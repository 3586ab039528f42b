"""Where an exam's pictures lie. A stored path is relative to the exam's folder, so that the folder may be moved."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Literal

from konkyo._core.messages import tr
from konkyo._core.scan import Scan
from konkyo._exam.store import Exam, NotFoundError

FOLDER = "paper"


def picture_path(exam_folder: Path, stored: str) -> Path:
    """Find a picture by its stored path. An uploaded sheet may name any file, so none outside the exam is given."""
    root = (exam_folder / FOLDER).resolve()
    if "\0" in stored or not (path := (exam_folder / stored).resolve()).is_relative_to(root) or not path.is_file():
        raise NotFoundError(tr("picture §missing"))
    return path


def located(exam_folder: Path, scan: Scan) -> Scan:
    """Give a scan whose `image_path` and `crop_path` can be opened, or are None."""

    def checked(stored: str) -> str:
        try:
            picture_path(exam_folder, stored)
        except NotFoundError:
            return ""
        return stored

    return replace(scan, folder=str(exam_folder), image=checked(scan.image), crop=checked(scan.crop))


def answer_picture(exam: Exam, position: int, part: Literal["crop", "page"]) -> Path:
    with exam.snapshot() as db:
        if (scan := db.answers.scans([position]).get(position)) is None:
            raise NotFoundError(tr("picture §missing"))
    return picture_path(exam.folder, scan.crop if part == "crop" else scan.image)
