"""Read and write a mark's cells: scores as people type them, and evidence as quotations."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TypeVar

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import Span, plain_number
from konkyo._files.refusals import MAX_SCORE, AmbiguityError, Choice, shown
from konkyo._text.wording import fold_with_places

_Key = TypeVar("_Key")

_DIGITS = r"(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)"
_UNIT = r"(?:点|points?|pts?\.?|marks?|%)"
_NUMBER = re.compile(
    rf"(?:{_DIGITS}点(?:満点)?中)?(?P<sign>[-+▲]?)(?P<digits>{_DIGITS}(?:e[-+]?[0-9]{{1,2}})?){_UNIT}?"
    rf"(?:(?:/|outof|of){_DIGITS}{_UNIT}?(?:満点)?)?"
)
_UNMARKED = re.compile(
    rf"-*(?:/{_DIGITS})?|n/?a|nan|null|none|notyetgraded|requiresgrading|needsgrading|ungraded|unmarked|absent"
    "|未|未採点|未評定|未評価|未受験|未提出|要評定|評定が必要|欠席?|公欠"
)
_LOOKALIKES = str.maketrans("−‐‑–—―ー〇◯⭕✕✖✗✘☓❌✔", "-------○○○××××××✓", "\ufe0e\ufe0f")
# Each is in rising order. A grade keeps its points whichever others a sheet happens to hold, as far as can be.
_SCALES = (
    "× △ ○ ◎", "× ✓", "c b a s", "d c b a s", "e d c b a s", "f d c b a s", "f e d c b a s",
    "不可 可 良 優 秀", "誤 正", "不正解 正解", "誤答 正答", "不合格 合格", "false true", "no yes", "fail pass",
    "incorrect correct", "incorrect partial correct", "incorrect partiallycorrect correct",
)  # fmt: skip

NO_EVIDENCE = "[]"
NOT_ANNOTATED = "[?]"
_MOST_TRIES = 200
_PINNED = re.compile(r"(.*)\[([0-9]{1,6}):([0-9]{1,6})\]", re.S)
_STRAIGHT = str.maketrans("‘’“”–—", "''\"\"--")


@lru_cache(maxsize=4096)
def _key(cell: str) -> str:
    cell = re.sub(r"([0-9]*)\s*½", lambda match: f"{match[1]}.5", cell[:200])
    cell = unicodedata.normalize("NFKC", cell).translate(_LOOKALIKES).casefold()
    cell = {"x": "×", "o": "○", "▲": "△"}.get(cell.strip(), cell)
    # A space between digits stays, so that "1 2" is refused and not read as 12.
    return re.sub(r"(?<![0-9])\s+|\s+(?![0-9])", "", cell)


@lru_cache(maxsize=4096)
def parse_number(cell: str) -> float | None:
    match = _NUMBER.fullmatch(_key(cell)) if len(cell) < 40 else None
    if not match or re.fullmatch("[1-9][0-9]{0,2},[0-9]{3}", match["digits"]):
        return None
    value = float(match["digits"].replace(",", "."))
    return None if value > MAX_SCORE else plain_number(-value if match["sign"] in ("-", "▲") else value)


def is_unmarked(cell: str) -> bool:
    return not cell or bool(_UNMARKED.fullmatch(_key(cell)))


@dataclass(frozen=True, slots=True)
class Notation:
    """How one column writes its scores. With no grades, they are numbers."""

    points: Mapping[str, float] = field(default_factory=dict)
    spellings: Mapping[float, str] = field(default_factory=dict)
    mixes_numbers: bool = True

    def read(self, cell: str) -> float | None:
        """None for an answer that nobody has marked."""
        if not cell:
            return None
        if self.points and _key(cell) in self.points:
            return self.points[_key(cell)]
        number = parse_number(cell)
        if number is not None and self.mixes_numbers:
            return number
        if is_unmarked(cell):
            return None
        if number is not None or any(_key(cell) in scale.split() for scale in _SCALES):
            raise AmbiguityError(
                tr(
                    "{cell} does not fit its column's other marks. Retype it, or say what each grade is worth.",
                    cell=shown(cell),
                ),
                fields=["grades"],
            )
        if re.match(r"\d{4}-\d\d-\d\d|\d+月\d+日|\d+-[A-Za-z]{3}$", cell):
            raise InputError(
                tr(
                    "{cell} is a date, not a score: spreadsheets turn 2/3 into one. Type the points alone.",
                    cell=shown(cell),
                )
            )
        raise AmbiguityError(
            tr(
                "{cell} is not a score. Type a number, leave the cell empty, or say what each grade is worth.",
                cell=shown(cell),
            ),
            fields=["grades"],
        )

    def points_of(self, grade: str) -> float | None:
        return self.points.get(_key(grade))

    def write(self, score: float) -> str | float:
        return self.spellings.get(score, plain_number(score))

    def describe(self) -> str:
        return " ".join(f"{grade}={plain_number(points)}" for points, grade in self.spellings.items())


NUMBERS = Notation()


def given_notation(grades: str) -> Notation:
    """Read --grades."""
    entries = [entry.strip().replace("＝", "=").partition("=") for entry in re.split("[,、，]", grades)]
    points = {grade.strip(): parse_number(value) if sign else rank for rank, (grade, sign, value) in enumerate(entries)}
    valid = {grade: value for grade, value in points.items() if grade and value is not None}
    if len(valid) < len(entries) or len({sign for _, sign, _ in entries}) > 1 or not (entries[0][1] or entries[1:]):
        raise AmbiguityError(
            tr(
                'the grades {grades} cannot be read. List them from lowest to highest, "C,B,A", or with points, '
                '"×=0,△=2,○=5".',
                grades=shown(grades),
            ),
            fields=["grades"],
        )
    spellings = {value: grade for grade, value in reversed(valid.items())}
    return Notation(
        {_key(grade): value for grade, value in valid.items()}, dict(sorted(spellings.items())), bool(entries[0][1])
    )


def guess_notation(cells: Iterable[str], given: Notation | None) -> Notation:
    marks = [cell for cell in cells if not is_unmarked(cell)]
    typed = {_key(cell): cell.strip() for cell in marks}
    if given is not None:
        return given if not marks or given.points.keys() & typed else NUMBERS
    if typed.keys() - {"0"} == {"1/2", "1"}:
        raise AmbiguityError(
            tr('"1/2" beside "1" may be half a point, or 1 out of 2.'),
            [
                Choice(tr("If half a point"), {"grades": "1/2=0.5"}),
                Choice(tr("If 1 out of 2"), {"grades": "1/2=1"}),
            ],
        )
    scale = max((scale.split() for scale in _SCALES), key=lambda scale: len(typed.keys() & scale))
    if sum(_key(cell) in scale for cell in marks) * 2 <= len(marks):
        return NUMBERS
    points = {grade: rank for rank, grade in enumerate(scale)}
    unused_top = {"◎", "s", "秀"} - typed.keys()
    spellings: dict[float, str] = {
        rank: typed.get(grade, grade.upper()) for grade, rank in points.items() if grade not in unused_top
    }
    return Notation(points, spellings, mixes_numbers=False)


def out_of(notation: Notation, cells: Iterable[str], full_marks: float) -> Notation:
    """Where marks only say right or wrong, right is worth the full marks that the sheet states."""
    is_ticked = "○" in notation.points and not {"△", "◎"}.intersection(map(_key, cells))
    if not (is_ticked or len(notation.points) == 2):
        return notation
    wrong, right = notation.spellings[0], notation.spellings[max(notation.spellings)]
    return Notation({_key(wrong): 0, _key(right): full_marks}, {0: wrong, full_marks: right}, mixes_numbers=False)


def guess_notations(columns: Mapping[_Key, Sequence[str]], grades: str | None) -> dict[_Key, Notation]:
    """An A is worth the same in every column, though only one of them may hold a D."""
    given = None if grades is None else given_notation(grades)
    notations = {key: guess_notation(cells, given) for key, cells in columns.items()}
    lettered = [key for key, notation in notations.items() if "a" in notation.points]
    return notations | dict.fromkeys(lettered, guess_notation((c for key in lettered for c in columns[key]), given))


def read_quotations(cell: str, text: str) -> tuple[Span, ...] | None:
    """None where the cell says that nobody has looked. A quotation is sought after the one before it, then anywhere."""
    cell = cell.strip()
    if cell in (NO_EVIDENCE, NOT_ANNOTATED):
        return () if cell == NO_EVIDENCE else None
    spans: list[Span] = []
    for piece in re.split("[|｜]", cell):
        if quotation := piece.strip():
            span = _find(quotation, text, spans[-1][1] if spans else 0)
            if span is None and not spans and cell in ("-", "ー", "－", "なし", "none", "None"):
                return ()
            if span is None:
                raise InputError(
                    tr(
                        'the evidence {quotation} is not in the answer. Copy the words from it exactly, with "|" '
                        "between quotations.",
                        quotation=shown(quotation),
                    )
                )
            spans.append(span)
    return tuple(spans)


def _find(quotation: str, text: str, after: int) -> Span | None:
    if pinned := _PINNED.fullmatch(quotation):
        start, end = int(pinned[2]), int(pinned[3])
        if start < end <= len(text) and _without_bars(text[start:end]) == pinned[1].strip():
            return start, end
    unwrapped = quotation[1:-1] if re.fullmatch(r'[「『"“].+[」』"”]', quotation, re.S) else quotation
    for words in (quotation, unwrapped):
        if (start := _position(words, text, after)) >= 0:
            return start, start + len(words)
    # People retype quotations, with other widths, capitals and line breaks.
    folded, origins = _folded(text)
    words = _folded(unwrapped)[0]
    start = _position(words, folded, bisect_left(origins, (after, 0))) if words else -1
    return (origins[start][0], origins[start + len(words) - 1][1]) if start >= 0 else None


def _position(words: str, text: str, after: int) -> int:
    """Prefer whole words, so that "air" is not found inside "fair"."""
    first = -1
    for start in (after, 0):
        position = text.find(words, start)
        for _ in range(_MOST_TRIES):
            if position < 0:
                break
            end = position + len(words)
            if not inside_word(text, position) and not inside_word(text, end):
                return position
            first = position if first < 0 else first
            position = text.find(words, position + 1)
    return first


def inside_word(text: str, position: int) -> bool:
    pair = text[position - 1 : position + 1] if position else ""
    return len(pair) == 2 and pair.isascii() and pair.isalnum()


@lru_cache(maxsize=4)
def _folded(text: str) -> tuple[str, list[Span]]:
    """The text without width, case or spacing, and where each of its characters came from."""
    folded, places = fold_with_places(text)
    origins = [place for character, place in zip(folded, places, strict=True) if character != " "]
    return folded.replace(" ", "").translate(_STRAIGHT), origins


def _without_bars(words: str) -> str:
    return re.sub("[|｜]", "¦", words).strip()


def write_quotations(spans: Sequence[Span], text: str) -> str:
    """Plain quotations where they lead back to the same spans; otherwise each is pinned, as in "気圧 [12:14]"."""
    plain = "|".join(text[start:end] for start, end in spans)
    try:
        if read_quotations(plain, text) == tuple(spans):
            return plain
    except InputError:
        pass
    return "|".join(f"{_without_bars(text[start:end])} [{start}:{end}]" for start, end in spans)
