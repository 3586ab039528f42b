"""What kind of file this is, by its bytes."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Literal

from konkyo._core.errors import InputError
from konkyo._files.formats.archive import part_keys

Format = Literal["workbook", "archive", "json", "delimited"]

_PICTURE = ("a picture", "画像")
_BY_START = {
    b"\xd0\xcf\x11\xe0": ("an old .xls workbook, or one with a password", "古い .xls 形式か、パスワード付きのブック"),
    b"%PDF-": ("a PDF", " PDF "),
    b"\x89PNG": _PICTURE,
    b"\xff\xd8\xff": _PICTURE,
    b"GIF89a": _PICTURE,
    b"II*\0": _PICTURE,
    b"MM\0*": _PICTURE,
    b"\x1f\x8b": ("a compressed file", "圧縮ファイル"),
    b"7z\xbc\xaf": ("a compressed file", "圧縮ファイル"),
    b"{\\rtf": ("a word processor's document", "文書ファイル"),
}
_BY_PART = {
    "word/document.xml": ("a Word document", " Word の文書"),
    "ppt/presentation.xml": ("a PowerPoint file", " PowerPoint のファイル"),
    "xl/workbook.bin": ("an .xlsb workbook", " .xlsb 形式のブック"),
    "meta-inf/manifest.xml": ("an OpenDocument file", " OpenDocument 形式のファイル"),
    "index/document.iwa": ("a Numbers or Pages file", " Numbers か Pages のファイル"),
}
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|table|\?xml)\b", re.I)


def _no_sheet(kind: tuple[str, str]) -> InputError:
    return InputError(
        f"this is {kind[0]}. Save the answers from a spreadsheet as .xlsx without a password, or as .csv.",
        f"これは{kind[1]}です。答案を表計算ソフトで、パスワードなしの .xlsx か .csv として保存してください。",
    )


def format_of(path: Path, suffix: str) -> Format:
    with path.open("rb") as file:
        start = file.read(64)
    for magic, kind in _BY_START.items():
        if start.startswith(magic):
            raise _no_sheet(kind)
    if (start[:1] == b"\0" and start[4:8] == b"ftyp") or (start[:4] == b"RIFF" and start[8:12] == b"WEBP"):
        raise _no_sheet(_PICTURE)
    if suffix.lower() in (".gsheet", ".gform"):
        raise InputError(
            "this is only a link to Google Drive. Open it there, and download the answers as .xlsx or .csv.",
            "これは Google ドライブへのリンクです。開いてから、答案を .xlsx か .csv でダウンロードしてください。",
        )
    # Some systems' ".xls" is a web page, which Excel opens all the same.
    if _MARKUP.match(start):
        raise _no_sheet(("a web page or an XML file", "ウェブページか XML のファイル"))
    is_named_workbook = suffix.lower() in (".xlsx", ".xlsm")
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        names = part_keys(path)
        for part in _BY_PART.keys() & names:
            raise _no_sheet(_BY_PART[part])
        return "workbook" if is_named_workbook or "[content_types].xml" in names else "archive"
    if is_named_workbook:
        return "workbook"
    opening = b"".join(start.lstrip(b"\xef\xbb\xbf").split())
    is_json = suffix.lower() in (".json", ".jsonl", ".ndjson") or opening.startswith((b'{"', b'[{"'))
    return "json" if is_json else "delimited"
