"""The bytes of a rubric file to text."""

from __future__ import annotations

import codecs
import re

from konkyo._rubrics.nodes import Place

_KANA = re.compile("[\u3041-\u30ff]")


def decode(content: bytes, place: Place) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encodings = ["utf-16"]
    elif b"\0" in content[:2]:
        encodings = ["utf-16-be" if content[0] == 0 else "utf-16-le"]
    else:
        encodings = ["utf-8", "euc_jp", "cp932"]
    for encoding in encodings:
        try:
            text = content.decode(encoding)
        except UnicodeDecodeError:
            continue
        if encoding.startswith("utf") or _KANA.search(text):
            return text
    raise place.refusal(
        "cannot tell the file's encoding. Save it as UTF-8 text.",
        "文字コードを判別できません。UTF-8 のテキストとして保存してください。",
    )
