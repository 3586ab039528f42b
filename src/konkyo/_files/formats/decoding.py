"""Bytes to lines of text. General detectors misjudge short Japanese files, so only a few encodings compete."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from konkyo._core.errors import InputError
from konkyo._files.limits import MAX_LINE_LENGTH, MEGABYTE, located, shown, too_large

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NAMES = {"euc_jp": "EUC-JP", "euc_jis_2004": "EUC-JP", "cp932": "cp932", "cp1252": "Windows-1252"}
_NON_ASCII_RUN = re.compile(r"[^\x00-\x7f]+")
_WESTERN = re.compile(r"[À-ÿŒœŠšŽž‘’“”„‚–—…•€£¥°±²³µ·«»¿¡§©®™´¼½¾ªº\xa0\xad]{1,3}")
_UNDECODED = re.compile("[\udc80-\udcff]")


def encoding_name(encoding: str) -> str:
    return _NAMES.get(encoding, encoding.upper())


def choose_encoding(path: Path, given: str | None) -> str:
    if given is not None:
        return _known_encoding(given)
    with path.open("rb") as file:
        start = file.read(4096)
        for mark, encoding in _BOMS:
            if start.startswith(mark):
                return encoding
        if wide := _unmarked_utf16(start):
            return wide
        # The first byte that tells encodings apart may come after megabytes of ASCII.
        file.seek(0)
        while (sample := file.read(MEGABYTE // 4) + file.readline(MEGABYTE)) and sample.isascii():
            pass
    return _likeliest(sample, path.name)


def _known_encoding(given: str) -> str:
    try:
        "".encode(given)
        encoding = codecs.lookup(given).name
    except (LookupError, ValueError):
        raise InputError(
            f"--encoding {shown(given)} is not known. Try utf-8, cp932, euc-jp, utf-16 or cp1252.",
            f"--encoding {shown(given)} は使えません。utf-8、cp932、euc-jp、utf-16、cp1252 などを指定してください。",
        ) from None
    # What Windows calls Shift_JIS is cp932, which adds 髙 and ①.
    return "cp932" if encoding == "shift_jis" else encoding


def _unmarked_utf16(start: bytes) -> str | None:
    """In UTF-16 every separator and line end has a zero byte, always on the same side."""
    marks = re.findall(rb"[,;\t\r\n]", start)
    for encoding in ("utf-16-le", "utf-16-be"):
        units = re.findall(r"[,;\t\r\n]", start.decode(encoding, "ignore"))
        if start.count(0) > 3 and len(units) * 2 > len(marks) > 0:
            return encoding
    return None


def _decoded(sample: bytes, encoding: str) -> str | None:
    try:
        return codecs.getincrementaldecoder(encoding)().decode(sample, final=len(sample) < MEGABYTE)
    except UnicodeError:
        return None


def _likeliest(sample: bytes, name: str) -> str:
    if _decoded(sample, "utf-8") is not None:
        return "utf-8"
    lenient = "".join(_NON_ASCII_RUN.findall(sample.decode("utf-8", "replace")))
    if lenient.count("\ufffd") * 3 < len(lenient):
        return "utf-8"  # With damage, whose line `text_lines` will name.
    fits = {
        encoding: _western_share(text) if encoding == "cp1252" else _japanese_share(text)
        for encoding in ("cp932", "euc_jp", "euc_jis_2004", "cp1252")
        if (text := _decoded(sample, encoding)) is not None
    }
    best = max(fits, key=lambda encoding: fits[encoding], default=None)
    if best is None or fits[best] < 0.5:
        error = InputError(
            "cannot tell how the text is encoded. Save it as CSV UTF-8, or name the encoding with --encoding.",
            "文字コードを判別できません。CSV UTF-8 で保存し直すか、--encoding で指定してください。",
        )
        raise located(error, name)
    return best


def _western_share(text: str) -> float:
    """Western text has accents and curly quotes one or two at a time."""
    runs = _NON_ASCII_RUN.findall(text)
    return sum(len(run) for run in runs if _WESTERN.fullmatch(run)) / max(1, sum(map(len, runs)))


def _japanese_share(text: str) -> float:
    """The share of kana, signs and everyday kanji, other than those wedged into a Latin word (don’t as don稚)."""
    likely, count = 0.0, 0
    for run in _NON_ASCII_RUN.finditer(text):
        count += len(run[0])
        neighbours = text[max(0, run.start() - 1) : run.start()] + text[run.end() : run.end() + 1]
        if len(run[0]) <= 2 and re.search("[a-zA-Z]", neighbours) and not re.search("[、-ヿ！-～]", run[0]):
            likely += 0.3 * len(run[0])
            continue
        for char in run[0]:
            code = char.encode("cp932", "ignore")
            likely += 1 if len(code) == 2 and code < b"\x98\x73" else 0.5 if code and char > "\u2000" else 0
    return likely / max(1, count)


def text_lines(path: Path, encoding: str, longest: int = MAX_LINE_LENGTH) -> Iterator[str]:
    """Lines with their own line ends, of any kind."""
    number = 0
    try:
        with path.open(encoding=encoding, errors="surrogateescape", newline="") as file:
            while line := file.readline(longest + 1):
                if not line.isascii() and _UNDECODED.search(line):
                    raise UnicodeError
                number += 1
                if len(line) > longest:
                    error = too_large("the line", "行の長さ", f"{longest:,} characters")
                    raise located(error, path.name, number, "line")
                yield line.lstrip("\ufeff") if number == 1 else line
    except UnicodeError:
        name = encoding_name(encoding)
        error = InputError(
            f"this is not valid {name} text. Save the file again as CSV UTF-8, or name its encoding with --encoding.",
            f"{name} として読めない文字があります。CSV UTF-8 で保存し直すか、--encoding で指定してください。",
        )
        raise located(error, path.name, number + 1, "line") from None
