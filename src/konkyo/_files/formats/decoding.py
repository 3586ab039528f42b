"""Bytes to lines of text, for sheets and rubrics alike."""

from __future__ import annotations

import codecs
import math
import re
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer

from konkyo._files.asking import AmbiguityError
from konkyo._files.limits import MAX_LINE_LENGTH, MEGABYTE, located, shown, too_large

_ENCODINGS = {
    "utf_8": "UTF-8",
    "utf_16": "UTF-16",
    "utf_16_le": "UTF-16-LE",
    "utf_16_be": "UTF-16-BE",
    "utf_32": "UTF-32",
    "cp932": "cp932",
    "euc_jp": "EUC-JP",
    "euc_jis_2004": "EUC-JP",
    "cp1252": "Windows-1252",
}
_SAMPLE_BYTES = MEGABYTE // 4
_MOST_CHAOS = 0.2
"""charset-normalizer's own default."""
_UNDECODED = re.compile("[\udc80-\udcff]")


def encoding_name(encoding: str) -> str:
    return _ENCODINGS.get(encoding, encoding.upper())


def choose_encoding(path: Path, given: str | None = None) -> str:
    """Bytes that fit no encoding count as UTF-8, so that reading them names the first damaged line."""
    return likeliest_encoding(_sample(path)) if given is None else _known_encoding(given)


def likeliest_encoding(data: bytes) -> str:
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=list(_ENCODINGS), threshold=math.inf, preemptive_behaviour=False
    )
    # Valid UTF-8 is no accident, but the library's own order takes "H₂O→CO₂" for chaos and prefers Windows-1252.
    if any(match.encoding == "utf_8" and "\0" not in str(match) for match in matches):
        return "utf_8"
    return next((match.encoding for match in matches if match.bom or match.chaos < _MOST_CHAOS), "utf_8")


def _sample(path: Path) -> bytes:
    """Whole lines, from where the file first leaves ASCII: a streamed file may not fit in memory."""
    with path.open("rb") as file:
        while (sample := file.read(_SAMPLE_BYTES)).isascii() and file.peek(1):
            pass
        sample += file.read(_SAMPLE_BYTES)
        end = max(sample.rfind(b"\n"), sample.rfind(b"\r"))
        # An even length keeps UTF-16 whole.
        return sample[: end + end % 2] if file.peek(1) and end > 0 else sample


def _known_encoding(given: str) -> str:
    try:
        "".encode(given)
        encoding = codecs.lookup(given).name
    except (LookupError, ValueError):
        raise AmbiguityError(
            f"the encoding {shown(given)} is not known. Try utf-8, cp932, euc-jp, utf-16 or cp1252.",
            f"文字コード {shown(given)} は使えません。utf-8、cp932、euc-jp、utf-16、cp1252 などを指定してください。",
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
                    error = too_large("the line", "行の長さ", f"{longest:,} characters", f"{longest:,} 文字")
                    raise located(error, path.name, number, "line")
                yield line.lstrip("\ufeff") if number == 1 else line
    except UnicodeError:
        name = encoding_name(encoding)
        error = AmbiguityError(
            f"this is not valid {name} text. Save the file again as CSV UTF-8, or name its encoding.",
            f"{name} として読めない文字があります。CSV UTF-8 で保存し直すか、文字コードを指定してください。",
            fields=["encoding"],
        )
        raise located(error, path.name, number + 1, "line") from None
