"""The words in which schools write that a student was absent, or sat the test."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

_ABSENT = re.compile(
    "(?:[公病事]?欠|欠[席試課]|けっせき|出停|出席停止|忌引き?|(?:未|不)受験|休み|お休み|休学|長欠|不参加)(?:者|扱い?)?"
    "|abs(?:ent)?|absentee|excused(?:absence)?|noshow|didnotsit|didnotattend|notpresent"
)
_PRESENT = re.compile("出席?|受験済?み?|遅刻?|早退?|別室(?:受験)?|追試済み?|present|attended|sat|here|late")
_WITH_A_REASON = re.compile(r"(?<=\w)\s*[(\[][^()\[\]]*[)\]]$")
_YES = frozenset(("○", "〇", "◯", "●", "✓", "✔", "レ", "1", "true", "yes", "y", "はい"))
_NO = frozenset(("×", "✕", "✗", "x", "0", "false", "no", "n", "いいえ"))
_LONGEST = 30


def _bare(cell: str) -> str:
    return re.sub(r"[\W_]", "", _WITH_A_REASON.sub("", unicodedata.normalize("NFKC", cell).strip())).casefold()


@lru_cache(maxsize=4096)
def _word_in(cell: str) -> bool | None:
    bare = _bare(cell)
    return True if _ABSENT.fullmatch(bare) else False if _PRESENT.fullmatch(bare) else None


def absence_in(cell: str) -> bool | None:
    """True for a cell such as 欠席 or 公欠（大会）, False for one such as 出席, and None for any other."""
    return _word_in(cell) if 0 < len(cell) <= _LONGEST else None


def says_absent(cell: str) -> bool:
    return absence_in(cell) is True


def absence_under(header: str, cell: str) -> bool | None:
    """What a cell in a column of attendance says. A tick means what the header does: ○ under 欠席 is an absence."""
    if (said := absence_in(cell)) is not None:
        return said
    sign, headed = unicodedata.normalize("NFKC", cell).strip().casefold(), absence_in(header)
    if sign in ("a", "p"):
        return sign == "a"
    # Under 出欠, schools use 1 and 0 both ways.
    if sign not in _YES | _NO or (headed is None and sign.isdecimal()):
        return None
    return (sign in _YES or None) if headed else sign in _NO
