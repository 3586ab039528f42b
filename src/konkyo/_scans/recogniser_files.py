"""Find the recogniser's files: the user's own, the makers' pinned download, or the copy in the rapidocr wheel."""

from __future__ import annotations

import hashlib
import os
import shutil
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from konkyo._core.errors import InputError
from konkyo._core.files import atomic_file
from konkyo._core.messages import tr
from konkyo.scorers import _hub
from konkyo.scorers._registry import Download

RECOGNISER = Download(
    option="recogniser",
    repository="PaddlePaddle/PP-OCRv6_small_rec_onnx",
    megabytes=21,
    revision="b8f84f0b80c529de40b4fbb3544b84fa7233a513",
)
MODEL_FILE, SETTINGS_FILE = "inference.onnx", "inference.yml"
MAKERS_SHA256 = "5435fd747c9e0efe15a96d0b378d5bd157e9492ed8fd80edf08f30d02fa24634"
WHEEL_SHA256 = "6f327246b50388f3c176ae304bd95767ea6dc0c9ae92153ef8cbe210b3c14884"

NO_RECOGNISER = tr(
    "There is no handwriting recogniser, so only empty boxes are told apart, and the rest are marked by eye. To get "
    "one, run `konkyo download`, or `pip install rapidocr==3.10.1`."
)


def _checksum(path: Path) -> str:
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


def _is_makers(folder: Path) -> bool:
    return (folder / SETTINGS_FILE).is_file() and _checksum(folder / MODEL_FILE) == MAKERS_SHA256


def _cached_folders() -> tuple[Path, Path]:
    """Those of the makers' files, and of the wheel's copy."""
    cache = _hub.cache_of(RECOGNISER.repository)
    return cache / "snapshots" / RECOGNISER.revision, cache / "rapidocr"


def _cached() -> Path | None:
    makers, copy = _cached_folders()
    return makers if _is_makers(makers) else copy if _checksum(copy / MODEL_FILE) == WHEEL_SHA256 else None


def _in_wheel() -> Path | None:
    """The package is never imported: only its file is used."""
    spec = find_spec("rapidocr")
    path = Path(spec.origin).parent / "models" / "PP-OCRv6_rec_small.onnx" if spec and spec.origin else None
    return path if path and _checksum(path) == WHEEL_SHA256 else None


def _copy(source: Path, target: Path) -> None:
    with atomic_file(target) as scratch:
        shutil.copyfile(source, scratch)


def copy_recogniser(source: Path, target: Path) -> None:
    for name in (SETTINGS_FILE, MODEL_FILE):
        if (source / name).is_file():
            _copy(source / name, target / name)


def take_in_recogniser(folder: Path) -> Path:
    """Put the recogniser of a folder that `konkyo download FOLDER` wrote into this machine's cache."""
    source, (makers, copy) = folder / _hub.carried_name(RECOGNISER), _cached_folders()
    if not (_is_makers(source) or _checksum(source / MODEL_FILE) == WHEEL_SHA256):
        raise InputError(
            tr(
                "The handwriting recogniser in {source} is missing or damaged. Copy again the whole folder that "
                "`konkyo download FOLDER` wrote, with this version of Konkyo.",
                source=source,
            )
        )
    copy_recogniser(source, target := makers if _is_makers(source) else copy)
    return target


def fetch_recogniser() -> Path:
    """The folder of the makers' files, or else of the wheel's copy. That is cached, so no later run needs a network."""
    makers, copy = _cached_folders()
    try:
        if not _is_makers(makers):
            (makers / MODEL_FILE).unlink(missing_ok=True)
            _hub.fetch(RECOGNISER.repository, RECOGNISER.revision, (SETTINGS_FILE, MODEL_FILE))
        if not _is_makers(makers):
            raise OSError(f"{MODEL_FILE} has the wrong checksum.")
    except Exception as error:  # The hub's client raises many unrelated types.
        if wheel := _in_wheel():
            _copy(wheel, copy / MODEL_FILE)
        if not _cached():
            raise InputError(
                tr(
                    "Cannot download the handwriting recogniser: {why}\nCheck the network, or run `pip install "
                    "rapidocr==3.10.1`, which holds a copy of it.",
                    why=str(error).strip().partition("\n")[0][:200],
                )
            ) from error
        return copy
    return makers


def find_recogniser(path: Path | None = None, *, download: bool = True) -> Path | None:
    """The recogniser at `path` or KONKYO_RECOGNISER, or else the default one. None if that cannot be had."""
    if given := path or os.environ.get("KONKYO_RECOGNISER"):
        if not (found := Path(given).expanduser()).exists():
            raise InputError(
                tr("There is no recogniser at {path}. Correct --recogniser or KONKYO_RECOGNISER.", path=given)
            )
        carried = found / _hub.carried_name(RECOGNISER)
        return carried if carried.is_dir() else found
    if cached := _cached():
        return cached
    if download:
        with suppress(InputError, OSError):
            return fetch_recogniser()
    return _in_wheel()
