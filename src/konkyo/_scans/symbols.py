"""Read a choice or a number, with a confidence that a mark may rest on.

The confidence is the recogniser's absolute probability of the whole reading, in the worse of two views of the writing.
The recogniser skips what it cannot name, so the reading must also account for every mark of the pen.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache
from string import ascii_letters
from typing import NamedTuple

import cv2
import numpy as np

from konkyo._scans.decoding import Frames
from konkyo._scans.ink import Blob, Ink, Rectangle, blobs_of
from konkyo._scans.lines import FRAME, HEIGHT, Line, stacked_fraction
from konkyo._scans.pictures import Picture
from konkyo._scans.recogniser import Recogniser

_LOOK_ALIKES = {
    "ア": "ァ", "イ": "ィ亻", "ウ": "ゥ", "エ": "ェ工", "オ": "ォ才", "カ": "ヵ力", "ケ": "ヶ",
    "タ": "夕", "ト": "卜", "ニ": "二", "ハ": "八", "ロ": "口",
    "あ": "ぁ", "い": "ぃ", "う": "ぅ", "え": "ぇ", "お": "ぉ",
    "○": "〇◯Oo0Ｏ０", "×": "XxＸｘ✕╳", "△": "Δ∆", "0": "Oo〇", "1": "lI|", "-": "−–—―ー一", ".": "、·・",
}  # fmt: skip
_SEPARATORS = " 　,，、.．・→と()（）"
_SAME_IN_BOTH_CASES = "cCsSvVwW"
_VIEWS = ((34, 1.0), (27, 1.15))
"""The height of the writing in each, and how much it is widened."""
_KANA = ([(3, 0), (2, 3), (0, 5)], [(2, 3), (9, 3)], [(6, 3), (6, 6), (3, 9)])
"""The strokes of ケ."""
_LOOPS = {"×": 0, "8": 2, "B": 2, "あ": 3, "お": 2} | dict.fromkeys("①②③④⑤⑥⑦⑧⑨", 4)
"""How many areas a character may enclose, where that is not one."""
_LEAST = 0.2
"""Below this, the writing is more likely something else."""
_BEYOND_DOUBT = 0.999
"""Above this, the second view is not worth its time."""


class Reading(NamedTuple):
    text: str
    confidence: float
    rectangles: Sequence[Rectangle]
    """Of each character, in the ink's arrays."""
    doubts: tuple[str, ...] = ()


@cache
def _kana(height: int) -> Picture:
    image = np.zeros((96, 96), np.uint8)
    for stroke in _KANA:
        cv2.polylines(image, [np.array(stroke, np.int32) * 9 + 7], False, (255,), 7, cv2.LINE_AA)
    small = cv2.resize(image, (4 * FRAME, height), interpolation=cv2.INTER_AREA) / 255
    return np.pad(small, (((HEIGHT - height) // 2, (HEIGHT - height + 1) // 2), (0, 0)))


def frames_after_kana(recogniser: Recogniser, image: Picture, height: int = 34) -> Frames:
    """Read a line as if it followed an upright kana. Alone, ア is read as P or 7, and く as a へ on its side."""
    return Frames(recogniser.frames(np.hstack([_kana(height), image])).table[4:], recogniser.chars)


def _forms(chars: str, any_case: str) -> dict[str, str]:
    """Each character, with those that the recogniser gives for it. No form stands for two of them."""
    forms: dict[str, str] = {}
    for char in dict.fromkeys(chars):
        plain = unicodedata.normalize("NFKC", char)
        found = plain + plain.swapcase() * (char in any_case) + _LOOK_ALIKES.get(plain, "")
        found += "".join(chr(ord(form) + 0xFEE0) for form in found if "!" <= form <= "~")
        found += chr(ord("①") + int(plain) - 1) if plain in "123456789" and "." not in chars else ""
        taken = chars + "".join(forms.values())
        forms[char] = char + "".join(form for form in found if form not in taken)
    return forms


class _Seen(NamedTuple):
    chars: list[str]
    columns: list[int]
    confidence: float


def _seen(recogniser: Recogniser, line: Line, forms: Mapping[str, str], ignored: str) -> _Seen:
    """The likeliest text in these characters. Those in `ignored` are given too, but do not bear on the confidence."""
    is_kana = any("ぁ" <= char <= "ヶ" for char in forms)
    chars, columns, confidence = list[str](), list[int](), 1.0
    for view, (height, stretch) in enumerate(_VIEWS):
        image, sources = line.image(height, stretch)
        frames = frames_after_kana(recogniser, image, height) if is_kana else recogniser.frames(image)
        if not is_kana and "と" in ignored and frames.table[:, recogniser.columns.get("と", [])].sum() > 0.1:
            # The と of BとC needs a kana's context as much as a lone kana does.
            frames = frames_after_kana(recogniser, image, height)
        if not view:
            spikes = frames.folded(
                {"": " 　", **forms, ",": forms.get(",", ignored.strip())}, recogniser.columns
            ).best()
            chars, columns = [spike.char for spike in spikes], [int(sources[int(s.frame * FRAME)]) for s in spikes]
        wanted = [char for char in chars if char in forms]
        confidence = min(confidence, frames.folded({"": ignored, **forms}, recogniser.columns).probability(wanted))
        if not _LEAST < confidence < _BEYOND_DOUBT:
            break
    return _Seen(chars, columns, confidence)


def _groups(blobs: Sequence[Blob], gap: float) -> list[tuple[int, int]]:
    """The stretches of a line that these marks cover, joined where less than `gap` apart."""
    groups: list[tuple[int, int]] = []
    for blob in sorted(blobs):
        if groups and blob.left - groups[-1][1] < gap:
            groups[-1] = groups[-1][0], max(groups[-1][1], blob.right)
        else:
            groups.append((blob.left, blob.right))
    return groups


def _has_skipped(line: Line, columns: Sequence[int]) -> bool:
    """Whether there is writing at which no character was seen."""
    height = line.bounds[3] - line.bounds[1]
    for left, right in _groups([blob for blob in line.blobs if blob.size > 0.4 * height], 1):
        count = sum(left - 0.45 * height < column < right + 0.45 * height for column in columns)
        if right - left > 1.6 * height * count:
            return True
    return False


def _is_crossed_out(line: Line, chars: Sequence[str]) -> bool:
    """A stroke across a character closes more loops than the character has."""
    outlines, nesting = cv2.findContours(line.strokes.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    loops = sum(cv2.contourArea(one) > 6 for one, links in zip(outlines, nesting[0], strict=True) if links[3] >= 0)
    return line.is_crossed_out(1.15) or loops > sum(_LOOPS.get(char, 1) for char in chars)


def read_choice(recogniser: Recogniser, ink: Ink, symbols: Sequence[str]) -> Reading | None:
    """Read one or more of `symbols`. None if the writing seems to be something else."""
    forms = _forms("".join(symbols), ascii_letters)
    ignored = "".join(char for char in _SEPARATORS if char not in forms)
    line = Line(ink.strokes, ink.darkness)
    if has_long_symbols := any(symbol[1:] for symbol in symbols):
        forms[","], ignored = ignored.strip(), " 　"
    seen = _seen(recogniser, line, forms, ignored)
    chars, rectangles = list[str](), list[Rectangle]()
    for char, rectangle in zip(seen.chars, line.rectangles(seen.columns), strict=True):
        if char in forms:
            is_further = bool(chars) and not has_long_symbols
            chars += [","] * is_further + [char]
            rectangles += [rectangle] * (1 + is_further)
    if not chars or seen.confidence < _LEAST:
        return None
    doubts = ["stray"] * (_has_skipped(line, seen.columns) or ink.is_over_print)
    doubts += ["crossed_out"] * _is_crossed_out(line, [char for char in chars if char != ","])
    return Reading("".join(chars), seen.confidence, rectangles, tuple(doubts))


def _small_marks(line: Line, traces: Picture) -> tuple[int, int, int]:
    """Count the marks that may be decimal points, those that may be minus signs, and those that can be neither."""
    left, top, right, bottom = line.bounds
    height = bottom - top
    tall = [blob for blob in line.blobs if blob.height > 0.45 * height]
    pale = [
        b for b in blobs_of(traces)[0] if b.area >= 8 and left - height < b.left < right and top < b.top < bottom + 8
    ]
    points = signs = others = 0
    for blob in [blob for blob in line.blobs if blob not in tall] + pale:
        x, y = blob.left + blob.width / 2, (blob.top + blob.height / 2 - top) / height
        if all(x < digit.left for digit in tall) and blob.width > 1.5 * blob.height and y < 0.8:
            signs += 1
        elif y > 0.55 and blob.width < 0.4 * height and any(x < digit.left + digit.width / 2 for digit in tall):
            points += 1
        elif y > 0.75 and blob.width > 0.4 * height:
            others += 1
        elif blob not in pale and blob.size > 0.15 * height:
            # The top of a 5 is often apart from the rest.
            others += not any(digit.left < blob.right and blob.left < digit.right + 2 for digit in tall)
    return points, signs, others


def _read_digits(recogniser: Recogniser, line: Line, traces: Picture, unit: str) -> Reading | None:
    seen = _seen(recogniser, line, _forms("0123456789.-/," + unit, _SAME_IN_BOTH_CASES), " 　")
    text = "".join(seen.chars)
    if seen.confidence < _LEAST or not re.search("[0-9]", text):
        return None
    found, wanted = _small_marks(line, traces), (text.count(".") + text.count(","), text.count("-"), 0)
    doubts = ["point"] * (found[:2] != wanted[:2]) + ["stray"] * (bool(found[2]) or _has_skipped(line, seen.columns))
    doubts += ["crossed_out"] * _is_crossed_out(line, re.findall(r"\w", text))
    return Reading(text, seen.confidence, line.rectangles(seen.columns), tuple(doubts))


def read_number(recogniser: Recogniser, ink: Ink, unit: str = "") -> Reading | None:
    """Read a number or a fraction, and perhaps `unit` after it. None if the writing seems to be something else."""
    if fraction := stacked_fraction(ink):
        halves = fraction.numerator, fraction.denominator
        top, bottom = (_read_digits(recogniser, line, ink.traces, "") for line in halves)
        if top and bottom:
            rectangles = [*fraction.signs, *top.rectangles, fraction.bar, *bottom.rectangles]
            doubts = tuple(dict.fromkeys(top.doubts + bottom.doubts))
            text = f"{'-' * len(fraction.signs)}{top.text}/{bottom.text}"
            return Reading(text, top.confidence * bottom.confidence, rectangles, doubts)
        return None
    reading = _read_digits(recogniser, Line(ink.strokes, ink.darkness), ink.traces, unit)
    return reading._replace(doubts=("stray",)) if reading and ink.is_over_print else reading
