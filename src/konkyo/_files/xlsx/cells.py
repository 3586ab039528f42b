"""A workbook's cell as the text that its user sees: numbers in their formats, superscripts and furigana."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import groupby

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._files.xlsx import Attributes, XmlReader

_MAX_CELL_LENGTH = 32_767
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")

# A date whose look depends on the computer's language is given as yyyy-mm-dd. Excel spells out any currency but $.
BUILT_IN = dict.fromkeys(map(str, (14, *range(27, 37), *range(50, 59))), "yyyy-mm-dd") | {
    "1": "0", "2": "0.00", "3": "#,##0", "4": "#,##0.00", "9": "0%", "10": "0.00%", "11": "0.00E+00", "12": "# ?/?",
    "13": "# ??/??", "15": "d-mmm-yy", "16": "d-mmm", "17": "mmm-yy", "18": "h:mm AM/PM", "19": "h:mm:ss AM/PM",
    "20": "h:mm", "21": "h:mm:ss", "22": "yyyy-mm-dd h:mm", "32": 'h"時"mm"分"', "33": 'h"時"mm"分"ss"秒"',
    "37": "#,##0;(#,##0)", "38": "#,##0;(#,##0)", "39": "#,##0.00;(#,##0.00)", "40": "#,##0.00;(#,##0.00)",
    "5": "$#,##0;($#,##0)", "6": "$#,##0;($#,##0)", "7": "$#,##0.00;($#,##0.00)", "8": "$#,##0.00;($#,##0.00)",
    "41": "#,##0;(#,##0)", "42": "$#,##0;$(#,##0)", "43": "#,##0.00;(#,##0.00)", "44": "$#,##0.00;$(#,##0.00)",
    "45": "mm:ss", "46": "[h]:mm:ss", "47": "mm:ss.0", "55": 'yyyy"年"m"月"', "56": 'm"月"d"日"',
}  # fmt: skip
_TOKEN = re.compile(
    r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|y+|m+|d+|h+|s+'
    r"|(?:[#0?]+\\? +)?[#0?]+/(?:[#?0]+|[1-9][0-9]*)|(?:[#0?][#0?,]*\.?[#0?]*|\.[#0?]+)(?:e[-+]0+)?|.",
    re.I | re.S,
)
_DIGITS = re.compile(r"\.?[#0?]|general", re.I)
_TIME = re.compile(r"y+|m+|d+|h+|s+|\[h+\]|am/pm", re.I)
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_LAST_DAY = 2_900_000
_WIDE = Context(prec=40)

BASELINE = "baseline"
# By position: the sign that leads text which Unicode cannot raise or lower, and the characters that it can.
_SCRIPTS = {
    "superscript": (
        "^",
        dict(
            zip("0123456789+-−=()abcdefghijklmnoprstuvwxyz", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ", strict=True)
        ),
    ),
    "subscript": (
        "_",
        dict(zip("0123456789+-−=()aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True)),
    ),
}
_NARROW = str.maketrans({chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)})


def unescaped(runs: Sequence[str]) -> str:
    """XML cannot hold control characters, so workbooks write a carriage return as _x000D_, within one run of text."""
    if "_x" not in (text := "".join(runs)):
        return text
    text = "".join(_ESCAPE.sub(lambda match: chr(int(match[1], 16)), run) for run in runs)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def escaped(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def check_cell_length(text: str, row: int) -> None:
    """Refuse what Excel would call damage. It counts UTF-16 units, of which an emoji or 𠮟 takes two."""
    if len(text) * 2 <= _MAX_CELL_LENGTH:
        return
    if (length := len(text.encode("utf-16-le", "surrogatepass")) // 2) > _MAX_CELL_LENGTH:
        raise InputError(
            tr(
                "Row {row} has a cell of {length:,} characters as Excel counts them, and a workbook's cell holds "
                "{max_cell_length:,}. Write .csv or .jsonl instead.",
                row=row,
                length=length,
                max_cell_length=_MAX_CELL_LENGTH,
            )
        )


@lru_cache(maxsize=256)
def _sections(code: str) -> list[list[str]]:
    """A format's tokens: for positive numbers, and perhaps for negative ones and for zero."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[:255]):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


@lru_cache(maxsize=256)
def _is_date(code: str) -> bool:
    return any(_TIME.fullmatch(token) for token in _sections(code)[0])


def _moment(value: float, from_1904: bool) -> datetime:
    return (datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30)) + timedelta(seconds=round(value * 86_400))


def plain_text(value: float, code: str, from_1904: bool) -> str:
    """The value in full, as scores and ids need it: a mark of 0.5 is no 1, nor "1 out of 2", whatever is shown."""
    if code.endswith("%"):
        return f"{value * 100:.15g}%"
    if code and 0 <= value < _LAST_DAY and _is_date(code):
        moment = _moment(value, from_1904)
        return str(moment.time() if value < 1 else moment).removesuffix(" 00:00:00")
    if value.is_integer() and abs(value) < 1e20:
        # The format 000 is how a workbook keeps the zeros of an id.
        zeros = re.fullmatch("(0{1,30})(?:_.)?", code)
        return str(int(value)).zfill(len(zeros[1]) if zeros and value >= 0 else 0)
    return f"{value:.15g}"


def shown_text(value: float, code: str, from_1904: bool) -> str | None:
    """What a spreadsheet shows, without its padding. None for a format that hides it, or is a rare one."""
    sections = _sections(code)
    if not abs(value) < 1e15 or re.search(r"\[(?:[<>=]|DBNum)", code, re.I):
        return None
    if _is_date(code):
        return _date(value, sections[0], from_1904) if 0 <= value < _LAST_DAY else None
    place = 1 if value < 0 and sections[1:] else 2 if value == 0 and sections[2:] else 0
    tokens = sections[place]
    patterns = [token for token in tokens if _DIGITS.match(token)]
    if len(patterns) != 1 or patterns[0].endswith(","):
        return None
    size = Decimal(f"{abs(value):.15g}") * 100 ** min(1, tokens.count("%"))
    before, after = tokens[: (at := tokens.index(patterns[0]))], tokens[at + 1 :]
    text = ("".join(map(_literal, before)) + _number(size, patterns[0]) + "".join(map(_literal, after))).strip()
    # A format may tell a negative number by its colour alone, which text cannot.
    return f"-{text}" if value < 0 and not (place and re.search("[-−(▲△]", text)) else text


def _literal(token: str) -> str:
    if token[1:] and token[0] == "[":
        return token[2:-1].partition("-")[0] if token[1] == "$" else ""
    return {'"': token[1:-1], "\\": token[1:], "_": "", "*": ""}.get(token[0], token)


def _number(size: Decimal, pattern: str) -> str:
    if pattern.lower() == "general":
        return f"{float(size):.15g}"
    if "/" in pattern:
        return _fraction(Fraction(size), pattern)
    pattern, _, exponent = pattern.upper().partition("E")
    whole, point, decimals = pattern.partition(".")
    step, suffix = Decimal(10) ** -min(len(decimals), 12), ""
    if exponent:
        power = size.adjusted() if size else 0
        power += size.scaleb(-power).quantize(step, ROUND_HALF_UP) >= 10
        size, suffix = size.scaleb(-power), f"E{power:+0{len(exponent)}}"
    units, _, rest = f"{size.quantize(step, ROUND_HALF_UP, _WIDE):{',' * (',' in whole)}f}".partition(".")
    rest = rest.rstrip("0").ljust(decimals.count("0"), "0")
    units = units.lstrip("0").zfill(whole.count("0")) or ("" if rest else "0")
    return f"{units}{point * bool(rest)}{rest}{suffix}"


def _fraction(size: Fraction, pattern: str) -> str:
    above, _, below = pattern.partition("/")
    if below[0] in "123456789":
        denominator = int(below)
        numerator = int(size * denominator + Fraction(1, 2))
    else:
        numerator, denominator = size.limit_denominator(10 ** len(below) - 1).as_integer_ratio()
    whole, numerator = divmod(numerator, denominator) if " " in above else (0, numerator)
    return f"{whole or ''} {numerator}/{denominator}".strip() if numerator else str(whole)


def _date(value: float, tokens: Sequence[str], from_1904: bool) -> str | None:
    """A spreadsheet takes an answer of 1/3 or 2:3 for a date or a time, and may still show it much as it was typed."""
    if any(token.lower() in ("e", "g", "a", "ddd", "dddd", "[$-f800]") or _DIGITS.match(token) for token in tokens):
        return None  # Eras, days of the week, the computer's own format, and parts of a second.
    moment = _moment(value, from_1904)
    units = [token.strip("[").lower()[0] if _TIME.fullmatch(token) else "" for token in tokens]
    hour = (moment.hour - 1) % 12 + 1 if "a" in units else moment.hour
    numbers = {"m": moment.month, "d": moment.day, "h": hour, "s": moment.second}

    def part(at: int, token: str) -> str:
        unit = units[at]
        if not unit:
            return _literal(token)
        if token[0] == "[":
            return str(round(value * 86_400) // 3600)
        if unit == "a":
            return "AM" if moment.hour < 12 else "PM"
        if unit == "y":
            return str(moment.year)[0 if token[2:] else 2 :]
        if unit == "m" and token[2:]:
            return _MONTHS[moment.month - 1][: None if token[3:] else 3]
        is_minute = unit == "m" and ("".join(units[:at]).endswith("h") or "".join(units[at + 1 :]).startswith("s"))
        return str(moment.minute if is_minute else numbers[unit]).zfill(min(2, len(token)))

    return "".join(part(at, token) for at, token in enumerate(tokens)).strip()


def _shown_characters(text: str, position: str) -> list[str]:
    """What stands for each character of a run: ³ for a raised 3, or else a part of ^(1/2)."""
    if position not in _SCRIPTS:
        return list(text)
    sign, forms = _SCRIPTS[position]
    if all(char in forms or char.isspace() for char in text.translate(_NARROW)):
        return [forms.get(char, char) for char in text.translate(_NARROW)]
    if len(text) == 1:
        return [sign + text]
    return [f"{sign}({text[0]}", *text[1:-1], f"{text[-1]})"]


@dataclass(slots=True)
class RichText:
    """One string, gathered from its elements as they stream past."""

    runs: list[tuple[str | None, list[str]]] = field(default_factory=list)
    """Each with its position, or None where it has the cell's font."""
    readings: list[tuple[Attributes, list[str]]] = field(default_factory=list)
    """The furigana that Japanese Excel stores beside what was typed."""
    reading_look: Attributes | None = None
    _position: str | None = None

    def start(self, path: Sequence[str], attributes: Attributes) -> None:
        name = path[-1]
        if name == "t" and "rPh" not in path:
            self.runs.append((self._position, []))
            self._position = None
        elif name == "rPr":
            self._position = BASELINE
        elif name == "vertAlign":
            self._position = attributes.get("val", BASELINE)
        elif name == "rPh":
            self.readings.append((attributes, []))
        elif name == "phoneticPr":
            self.reading_look = attributes

    def text(self, path: Sequence[str], text: str) -> None:
        if path[-1] == "t" and (found := self.readings if "rPh" in path else self.runs):
            found[-1][1].append(text)

    def stored(self) -> str:
        return unescaped(["".join(pieces) for _, pieces in self.runs])

    def _stretches(self, cell_position: str) -> list[tuple[str, str]]:
        """The text, cut where its position changes. Excel keeps the first run's font as the cell's."""
        groups = groupby(self.runs, key=lambda run: run[0] or cell_position)
        stretches = [(position, unescaped(["".join(run[1]) for run in runs])) for position, runs in groups]
        return [(position, text) for position, text in stretches if text]

    def has_scripts(self, cell_position: str) -> bool:
        """Text that is all raised has nothing to stand above, and so is only small."""
        return len(self.runs) > 1 and len(self._stretches(cell_position)) > 1

    def characters(self, cell_position: str) -> Iterator[tuple[str, str, str]]:
        """Each character as it is stored, its position, and what stands for it in the answer's text."""
        for position, text in self._stretches(cell_position):
            for char, shown in zip(text, _shown_characters(text, position), strict=True):
                yield char, position, shown

    def shown(self, cell_position: str) -> str:
        return "".join(shown for _, _, shown in self.characters(cell_position))


class SharedStrings(XmlReader):
    """The workbook's table of strings."""

    def __init__(self, *, with_furigana: bool = False) -> None:
        super().__init__()
        self.strings: list[str] = []
        self.rich: dict[int, RichText] = {}
        """Only those of several runs, or with furigana that is wanted, to save memory."""
        self._current, self._with_furigana = RichText(), with_furigana

    def start(self, name: str, attributes: Attributes) -> None:
        self._current.start(self.path, attributes)

    def text(self, text: str) -> None:
        self._current.text(self.path, text)

    def end(self, name: str) -> None:
        if name == "si":
            if self._current.runs[1:] or (self._with_furigana and self._current.readings):
                self.rich[len(self.strings)] = self._current
            self.strings.append(self._current.stored())
            self._current = RichText()
