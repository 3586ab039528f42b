"""Find a text file's encoding and read its lines, for sheets and rubrics alike."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

import chardet

from konkyo._core.messages import tr
from konkyo._files.refusals import MAX_LINE_LENGTH, MEGABYTE, AmbiguityError, located, long_line, shown

_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-8-sig": "UTF-8",
    "utf-16": "UTF-16",
    "utf-16-le": "UTF-16-LE",
    "utf-16-be": "UTF-16-BE",
    "utf-32": "UTF-32",
    "cp932": "cp932",
    "euc_jis_2004": "EUC-JP",
    "cp1252": "Windows-1252",
}
_SAMPLE_BYTES = MEGABYTE // 4
_UNDECODED = re.compile("[\udc80-\udcff]")


def encoding_name(encoding: str) -> str:
    return _ENCODINGS.get(encoding, encoding.upper())


def choose_encoding(path: Path, given: str | None = None) -> str:
    if given is not None:
        return _known_encoding(given)
    # A streamed file may not fit in memory, so the sample is its first lines that are more than plain ASCII.
    sample = bytearray()
    with path.open("rb") as file:
        while len(sample) <= _SAMPLE_BYTES and (line := file.readline(2 * _SAMPLE_BYTES)):
            if not line.isascii() or b"\0" in line:
                sample += line
    return likeliest_encoding(bytes(sample))


def likeliest_encoding(data: bytes) -> str:
    """Name the encoding of some bytes. Those that fit none count as UTF-8, so that reading names the damaged line."""
    found = chardet.detect(
        data, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS, no_match_encoding="utf-8", compat_names=False
    )
    return found["encoding"] or "utf-8"


def _known_encoding(given: str) -> str:
    try:
        "".encode(given)
        encoding = codecs.lookup(given).name
    except (LookupError, ValueError):
        raise AmbiguityError(
            tr("the encoding {given} is not known. Try utf-8, cp932, euc-jp, utf-16 or cp1252.", given=shown(given)),
            fields=["encoding"],
        ) from None
    # What Windows calls Shift_JIS is cp932, which adds 髙 and ①.
    return "cp932" if encoding == "shift_jis" else encoding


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
                    raise located(long_line(longest), path.name, number, "line")
                yield line.lstrip("\ufeff") if number == 1 else line
    except UnicodeError:
        name = encoding_name(encoding)
        error = AmbiguityError(
            tr("this is not valid {name} text. Save the file again as CSV UTF-8, or name its encoding.", name=name),
            fields=["encoding"],
        )
        raise located(error, path.name, number + 1, "line") from None


def most_occurrences(path: Path, *marks: bytes) -> int:
    """Count each of some single bytes in a file, far faster than it can be parsed, and give the highest count."""
    counts = [0] * len(marks)
    with path.open("rb") as file:
        while chunk := file.read(4 * MEGABYTE):
            counts = [count + chunk.count(mark) for count, mark in zip(counts, marks, strict=True)]
    return max(counts)
