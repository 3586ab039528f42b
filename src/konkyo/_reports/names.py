"""Mask the names in an answer that a whole class will read: the writer's, a classmate's, whole or in part."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from konkyo._core.records import Span
from konkyo._files import Student
from konkyo._text.wording import fold, fold_with_places, is_whole
from konkyo._text.words import join_spans, language_of, morphemes

_MASK = "○○"
_BETWEEN_PARTS = re.compile(r"[\s,，、・･=＝()（）/]+")
_HONORIFIC = re.compile("さん|くん|君|ちゃん|先輩|先生")
_SIGNED_BEFORE = re.compile(r"(?:\A|[。.!?(]|by|私は|僕は|名前は|番)\Z")
_SIGNED_AFTER = re.compile(r"(?:です|より)?(?:[。.)]|\Z)")
_EMAIL = re.compile(r"[a-z0-9._+-]{1,64}@[a-z0-9-]+(?:\.[a-z0-9-]+)+")
_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}
_SHORTEST_ID, _SHORTEST_IN_KANA = 5, 3
_ENGLISH_WORD = re.compile(
    "an|bill|black|brown|de|do|field|gray|green|grey|he|hill|hope|long|low|mark|may|moon|park|price|rain|rice|rich"
    "|rock|rose|sky|snow|so|spring|stone|strong|summer|sun|white|will|winter|wood|young"
)
"""Names that, in small letters, are everyday words."""


class _Word(NamedTuple):
    start: int
    end: int
    name: str
    """姓, 名 or 一般 where the dictionary takes it for a person's name; otherwise empty."""
    reading: str


def _words(text: str) -> list[_Word]:
    entries = ((start, end, [*entry.split(","), ""]) for start, end, entry in morphemes(text, "unidic"))
    return [_Word(start, end, fields[3] * (fields[2] == "人名"), fields[6]) for start, end, fields in entries]


def _plain(text: str) -> str:
    return fold(text).translate(_HIRAGANA)


def _parts(name: str) -> Iterator[str]:
    """The family and given names. The dictionary splits 山田太郎, and tells that 山田 is also written やまだ."""
    parts = [fold(part) for part in _BETWEEN_PARTS.split(name) if part]
    yield from parts
    for part in (part for part in parts if language_of([part]) == "ja"):
        words = _words(part)
        if words[0].name == "姓" or (len(parts) == 1 and len(part) > 2):
            cut = words[0].end if words[0].name == "姓" else 2
            yield from (part[:cut], part[cut:])
        yield from (word.reading for word in words if word.name and len(word.reading) >= _SHORTEST_IN_KANA)


def _occurrences(text: str, sought: Iterable[str]) -> Iterator[tuple[str, int, int]]:
    for word in (word for word in sought if word in text):
        spans = (found.span() for found in re.finditer(re.escape(word), text))
        yield from ((word, start, end) for start, end in spans if is_whole(text, start, end))


class Names:
    """The names, ids and e-mail addresses of a class."""

    def __init__(self, students: Iterable[Student]) -> None:
        self._whole, self._parts = set[str](), set[str]()
        for student in students:
            parts = [part for part in _BETWEEN_PARTS.split(student.name) if part]
            if len(parts) > 1:
                orders = (parts, parts[::-1])
                self._whole |= {_plain(gap.join(order)) for order in orders for gap in ("", " ", ", ", "・")}
            if len(student.id) >= _SHORTEST_ID:
                self._whole.add(_plain(student.id))
            named = (_plain(part) for part in _parts(student.name))
            # An initial, a lone kana or a number names nobody.
            self._parts |= {part for part in named if not re.fullmatch(r"[a-zぁ-ゖ]?\.?|\d+", part)}

    def masked(self, text: str, subject: str) -> str:
        """Put ○○ for each name. A word of `subject`, the question and its rubric, stays, as 織田 does in history."""
        folded, places = fold_with_places(text)
        plain, subject, words = folded.translate(_HIRAGANA), _plain(subject), _words(folded)
        starts, ends = {word.start for word in words}, {word.end for word in words}
        tagged = {(word.start, word.end) for word in words if word.name}

        def is_name(part: str, start: int, end: int) -> bool:
            if honorific := _HONORIFIC.match(plain, end):
                return part + honorific[0] not in subject
            if any(_occurrences(subject, [part])):
                return False
            if language_of([part]) != "ja":
                return not _ENGLISH_WORD.fullmatch(part) or text[places[start][0]].isupper()
            if len(part) > 1:
                # A name in kanji is found even where the dictionary cuts it wrongly.
                return not re.search("[ぁ-ゖ]", part) or (start in starts and end in ends)
            # 森 and 光 are words too, so one kanji must be used as a name, or as a signature after other words.
            is_signature = _SIGNED_BEFORE.search(plain, 0, start) and _SIGNED_AFTER.match(plain, end)
            return (start, end) in tagged or bool(is_signature and len(words) > 3)

        found: list[Span] = [email.span() for email in _EMAIL.finditer(plain)]
        found += [(start, end) for _, start, end in _occurrences(plain, self._whole)]
        found += [(start, end) for part, start, end in _occurrences(plain, self._parts) if is_name(part, start, end)]
        # Somebody whom the sheet does not list, or lists by number alone.
        found += [span for span in tagged if _HONORIFIC.match(plain, span[1]) and is_name(plain[slice(*span)], *span)]
        for start, end in reversed(join_spans(text, ((places[start][0], places[end - 1][1]) for start, end in found))):
            text = text[:start] + _MASK + text[end:]
        return text
