"""A rubric file to its text."""

from __future__ import annotations

from pathlib import Path

from konkyo._files.decoding import choose_encoding
from konkyo._files.rubrics.nodes import Place
from konkyo._files.rubrics.syntax import MAX_SIZE, too_large


def file_text(path: Path) -> str:
    place = Place(str(path))
    try:
        with path.open("rb") as file:
            content = file.read(MAX_SIZE + 1)
    except OSError as error:
        raise place.refusal(
            f"cannot read the rubric ({error.strerror}). Check the path, or draft one with `konkyo rubric`.",
            "採点基準を開けません。パスを確かめるか、`konkyo rubric` で下書きを作ってください。",
        ) from None
    if len(content) > MAX_SIZE:
        raise too_large(place)
    if content.startswith(b"PK\x03\x04"):
        raise place.refusal(
            "this is an Excel or Word file, but a rubric is YAML or JSON text. Draft one with `konkyo rubric`.",
            "Excel や Word のファイルは採点基準に使えません。`konkyo rubric` で YAML の下書きを作ってください。",
        )
    try:
        text = content.decode(choose_encoding(path))
    except UnicodeError:
        raise place.refusal(
            "cannot tell the file's encoding. Save it as UTF-8 text.",
            "文字コードを判別できません。UTF-8 のテキストとして保存してください。",
        ) from None
    if not text.lstrip("\ufeff").strip():
        raise place.refusal(
            "the file is empty. Save the rubric again, or draft one with `konkyo rubric`.",
            "ファイルが空です。保存し直すか、`konkyo rubric` で下書きを作ってください。",
        )
    return text
