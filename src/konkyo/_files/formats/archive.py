"""A .zip that holds a sheet, as Google Forms and doccano download one."""

from __future__ import annotations

import errno
import shutil
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from konkyo._core.errors import InputError
from konkyo._files.asking import AmbiguityError, Choice
from konkyo._files.formats.decoding import likeliest_encoding
from konkyo._files.limits import MAX_UNPACKED_BYTES, MEGABYTE, shown, too_large

_SHEETS = (".csv", ".tsv", ".xlsx", ".xlsm", ".json", ".jsonl", ".ndjson")
_HAS_PASSWORD, _NAME_IS_UTF_8 = 0x1, 0x800
_MOST_OFFERED = 12
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OverflowError, OSError)


def part_key(name: str) -> str:
    """A part's name without what differs from one program's workbooks to another's: case, slashes and escapes."""
    return unquote(name).replace("\\", "/").lstrip("/").lower()


def part_keys(path: Path) -> list[str]:
    """None where the file is too damaged to say."""
    try:
        with zipfile.ZipFile(path) as archive:
            return list(map(part_key, archive.namelist()))
    except _DAMAGE:
        return []


def _name(member: zipfile.ZipInfo) -> str:
    """Windows and macOS write names in their own encodings, and do not say so."""
    if member.flag_bits & _NAME_IS_UTF_8:
        return member.filename
    raw = member.orig_filename.encode("cp437", "replace")
    return raw.decode(likeliest_encoding(raw), "replace")


def _sheets(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    files = {
        name: member
        for member in archive.infolist()
        for name in [_name(member).replace("\\", "/")]
        if not name.endswith("/") and not PurePosixPath(name).name.startswith((".", "~$"))
    }
    sheets = [name for name in files if name.lower().endswith(_SHEETS)]
    return {name: files[name] for name in sheets or [name for name in files if name.lower().endswith(".txt")]}


def sheet_names(path: Path) -> list[str]:
    """None where the file is too damaged to say."""
    with suppress(*_DAMAGE), zipfile.ZipFile(path) as archive:
        return list(_sheets(archive))
    return []


def _chosen(archive: zipfile.ZipFile, wanted: str | None) -> tuple[str, zipfile.ZipInfo]:
    sheets = list(files := _sheets(archive))
    if not sheets:
        raise InputError(
            "the archive holds no sheet. Save the answers as .xlsx or .csv.",
            "この zip には表がありません。解答を .xlsx か .csv で保存してください。",
        )
    if sheets[1:] and wanted not in sheets:
        raise AmbiguityError(
            "the archive holds several files. Which one has the answers?",
            "この zip にはファイルが複数あります。どれに解答がありますか。",
            [Choice(shown(name), shown(name), {"worksheet": name}) for name in sheets[:_MOST_OFFERED]],
        )
    name = wanted if wanted in sheets else sheets[0]
    return name, files[name]


def unpack_sheet(path: Path, wanted: str | None, target: Path) -> str:
    """Write the archive's one sheet, or the `wanted` one of several, to `target`, and give its name."""
    with target.open("wb") as copy:
        try:
            with zipfile.ZipFile(path) as archive:
                name, member = _chosen(archive, wanted)
                if member.file_size > MAX_UNPACKED_BYTES:
                    limit = f"{MAX_UNPACKED_BYTES // MEGABYTE} MB"
                    raise too_large("the unpacked sheet", "展開後のファイルの大きさ", limit)
                # Only these two methods are unpacked piece by piece, and so stop at the stated size.
                is_usual = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
                if member.flag_bits & _HAS_PASSWORD or not is_usual:
                    raise InputError(
                        "the archive has a password, or an unusual compression. Unpack it, and give the sheet inside.",
                        "この zip はパスワード付きか、特殊な圧縮形式です。展開して、中のファイルを使ってください。",
                    )
                with archive.open(member) as packed:
                    shutil.copyfileobj(packed, copy)
        except InputError:
            raise
        except _DAMAGE as error:
            if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise InputError(
                "the archive cannot be unpacked. Download it again, or unpack it and give the sheet inside.",
                "この zip を展開できません。ダウンロードし直すか、展開して中のファイルを使ってください。",
            ) from error
    return name
