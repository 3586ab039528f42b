"""Tell what kind of file a sheet is by its bytes, and take one out of a .zip."""

from __future__ import annotations

import errno
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from konkyo._core.errors import InputError
from konkyo._core.messages import Text, tr
from konkyo._files.decoding import likeliest_encoding
from konkyo._files.refusals import MAX_UNPACKED_BYTES, MEGABYTE, AmbiguityError, Choice, shown, too_large

_HAS_PASSWORD, _NAME_IS_UTF_8 = 0x1, 0x800
_MOST_OFFERED = 12
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OverflowError, OSError)

Format = str
"""A key of `reading.FORMATS`, or "archive"."""
_KNOWN_BY_BYTES = ("workbook", "json", "delimited")

_PICTURE = tr("a picture")
_BY_START = {
    b"\xd0\xcf\x11\xe0": tr("an old .xls workbook, or one with a password"),
    b"%PDF-": tr("a PDF"),
    b"\x89PNG": _PICTURE,
    b"\xff\xd8\xff": _PICTURE,
    b"GIF89a": _PICTURE,
    b"II*\0": _PICTURE,
    b"MM\0*": _PICTURE,
    b"\x1f\x8b": tr("a compressed file"),
    b"7z\xbc\xaf": tr("a compressed file"),
    b"{\\rtf": tr("a word processor's document"),
}
_BY_PART = {
    "word/document.xml": tr("a Word document"),
    "ppt/presentation.xml": tr("a PowerPoint file"),
    "xl/workbook.bin": tr("an .xlsb workbook"),
    "meta-inf/manifest.xml": tr("an OpenDocument file"),
    "index/document.iwa": tr("a Numbers or Pages file"),
}
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|table|\?xml)\b", re.I)


def part_key(name: str) -> str:
    """A part's name without what differs from one program's workbooks to another's: case, slashes and escapes."""
    return unquote(name).replace("\\", "/").lstrip("/").lower()


def _part_keys(path: Path) -> list[str]:
    """List an archive's parts: none where the file is too damaged to say."""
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


def _sheets(archive: zipfile.ZipFile, suffixes: Iterable[str]) -> dict[str, zipfile.ZipInfo]:
    files = {
        name: member
        for member in archive.infolist()
        for name in [_name(member).replace("\\", "/")]
        if not name.endswith("/") and not PurePosixPath(name).name.startswith((".", "~$"))
    }
    sheets = [name for name in files if name.lower().endswith(tuple(suffixes))]
    return {name: files[name] for name in sheets or [name for name in files if name.lower().endswith(".txt")]}


def sheet_names(path: Path, suffixes: Iterable[str]) -> list[str]:
    """List the sheets in an archive: none where the file is too damaged to say."""
    with suppress(*_DAMAGE), zipfile.ZipFile(path) as archive:
        return list(_sheets(archive, suffixes))
    return []


def _chosen(archive: zipfile.ZipFile, suffixes: Iterable[str], wanted: str | None) -> tuple[str, zipfile.ZipInfo]:
    sheets = list(files := _sheets(archive, suffixes))
    if not sheets:
        raise InputError(tr("the archive holds no sheet. Save the answers as .xlsx or .csv."))
    if sheets[1:] and wanted not in sheets:
        raise AmbiguityError(
            tr("the archive holds several files. Which one has the answers?"),
            [Choice(Text(shown(name)), {"worksheet": name}) for name in sheets[:_MOST_OFFERED]],
        )
    name = wanted if wanted in sheets else sheets[0]
    return name, files[name]


def unpack_sheet(path: Path, suffixes: Iterable[str], wanted: str | None, target: Path) -> str:
    """Write the archive's one sheet, or the `wanted` one of several, to `target`, and give its name."""
    with target.open("wb") as copy:
        try:
            with zipfile.ZipFile(path) as archive:
                name, member = _chosen(archive, suffixes, wanted)
                if member.file_size > MAX_UNPACKED_BYTES:
                    limit = f"{MAX_UNPACKED_BYTES // MEGABYTE} MB"
                    raise too_large(tr("the unpacked sheet"), limit)
                # Only these two methods are unpacked piece by piece, and so stop at the stated size.
                is_usual = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
                if member.flag_bits & _HAS_PASSWORD or not is_usual:
                    raise InputError(
                        tr(
                            "the archive has a password, or an unusual compression. Unpack it, and give the sheet "
                            "inside."
                        )
                    )
                with archive.open(member) as packed:
                    shutil.copyfileobj(packed, copy)
        except InputError:
            raise
        except _DAMAGE as error:
            if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise InputError(
                tr("the archive cannot be unpacked. Download it again, or unpack it and give the sheet inside.")
            ) from error
    return name


def _no_sheet(kind: Text) -> InputError:
    return InputError(
        tr("this is {what}. Save the answers from a spreadsheet as .xlsx without a password, or as .csv.", what=kind)
    )


def format_of(path: Path, suffix: str, by_suffix: Mapping[str, Format]) -> Format:
    """Name a file's format, or refuse one that is no sheet. The usual ones may be misnamed, so their bytes decide."""
    named = by_suffix.get(suffix.lower())
    if named and named not in _KNOWN_BY_BYTES:
        return named
    with path.open("rb") as file:
        start = file.read(64)
    for magic, kind in _BY_START.items():
        if start.startswith(magic):
            raise _no_sheet(kind)
    if (start[:1] == b"\0" and start[4:8] == b"ftyp") or (start[:4] == b"RIFF" and start[8:12] == b"WEBP"):
        raise _no_sheet(_PICTURE)
    if suffix.lower() in (".gsheet", ".gform"):
        raise InputError(
            tr("this is only a link to Google Drive. Open it there, and download the answers as .xlsx or .csv.")
        )
    # Some systems' ".xls" is a web page, which Excel opens all the same.
    if _MARKUP.match(start):
        raise _no_sheet(tr("a web page or an XML file"))
    is_named_workbook = named == "workbook"
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        names = _part_keys(path)
        for part in _BY_PART.keys() & names:
            raise _no_sheet(_BY_PART[part])
        return "workbook" if is_named_workbook or "[content_types].xml" in names else "archive"
    if is_named_workbook:
        return "workbook"
    opening = b"".join(start.lstrip(b"\xef\xbb\xbf").split())
    is_json = named == "json" or opening.startswith((b'{"', b'[{"'))
    return "json" if is_json else "delimited"
