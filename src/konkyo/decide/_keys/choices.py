"""Read an answer as the choices that it names: ア・エ, (ア)(エ), アとエ, アエ or イ→エ→ア."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import regex

from konkyo._core.keys import KeyField
from konkyo._core.messages import tr
from konkyo.decide._keys.answer_text import Plain, core, in_hiragana, plain_text

AMONG = KeyField(
    "choices",
    tr("All the choices"),
    tr("such as A-D"),
    tr("Only for a question with choices. Any other of these is then marked wrong at once."),
)

SERIES = (
    "アイウエオカキクケコサシスセソ",
    "あいうえおかきくけこさしすせそ",
    "イロハニホヘト",
    "abcdefgh",
    "ABCDEFGH",
    "①②③④⑤⑥⑦⑧⑨",
    "123456789",
    "○×",
    "正誤",
)
"""The usual sets of symbols, each in its order."""

ARROW = r"[-=ー―—]?[→⇒⇨⟶➔➜➝➞➡⮕]|[-=ー]+>"
_BETWEEN = r"[\s、,·/;&.。]+|\band\b|および|及び"
_BRACKETED = regex.compile(r"[(\[「『]\s?([^()\[\]「」『』]+?)\s?[)\]」』]")
_IN_THAT_ORDER = regex.compile(r"の順[番に]?\Z")
_MIXED_KANA = regex.compile(r"\p{Hiragana}\p{Katakana}|\p{Katakana}\p{Hiragana}")
_ONE_SYMBOL = regex.compile(r"(?i).|[ivx]+|true|false|yes|no")
_RINGS = str.maketrans("〇◯⭕⚪❌✗✘☓", "○○○○××××")
_TYPED_FOR = {"○": ("o", "まる", "丸"), "×": ("x", "ばつ"), "true": ("t",), "false": ("f",)}
_MOST_PICKS = 40


def _bare(choice: str) -> str:
    text = plain_text(choice).translate(_RINGS)
    return found[1] if (found := _BRACKETED.fullmatch(text)) else text


@dataclass(frozen=True)
class Choices:
    """A question's choices, with the ways to write each."""

    written: Mapping[str, str]
    """From a form that has no brackets, in one width, to the choice as the key lists it."""

    def named(self, text: str) -> str | None:
        return self.written.get(_bare(text))

    def picks(self, answer: Plain, *, ordered: bool = False) -> tuple[str, ...] | None:
        """List the choices that the answer names, in its order. None unless it has just one reading as choices."""
        words = core(answer)
        if whole := self.named(answer.text) or self.named(words.text):
            return (whole,)
        text = _IN_THAT_ORDER.sub("", words.text) if ordered else words.text
        text = _BRACKETED.sub(r" \1 ", text.translate(_RINGS)).strip()
        # A choice may hold a separator itself, and the と of a series may be a choice.
        whole_words = [regex.escape(form) for form in sorted(self.written, key=len, reverse=True) if len(form) > 1]
        between = [rf"(?:{'|'.join(whole_words)})(*SKIP)(*FAIL)"] * bool(whole_words)
        between += [ARROW, "[-ー―—]"] * ordered + [_BETWEEN] + ["と"] * ("と" not in self.written)
        if self._are_numbers and regex.search(r"\d[./]\d", text):
            return None
        parts = regex.split("|".join(between), text)
        if not parts[0] or not parts[-1]:
            return None
        parts = list(filter(None, parts))
        if all(part in self.written for part in parts):
            return tuple(self.written[part] for part in parts)
        return self._run_together(parts[0]) if len(parts) == 1 else None

    @property
    def _are_numbers(self) -> bool:
        return any(form.isdigit() for form in self.written)

    def _run_together(self, text: str) -> tuple[str, ...] | None:
        """Read アエ. In アかエ the か is a word, and where there is a choice 12, 123 has two readings."""
        if len(text) > _MOST_PICKS or _MIXED_KANA.search(text) or not all(char in self.written for char in text):
            return None
        if any(len(form) > 1 and form in text for form in self.written):
            return None
        return tuple(self.written[char] for char in text)


def _loose_forms(bare: str) -> Iterator[str]:
    if _ONE_SYMBOL.fullmatch(bare):
        for form in (bare, *_TYPED_FOR.get(bare.lower(), ())):
            small = in_hiragana(form)
            katakana = regex.sub("[ぁ-ゖ]", lambda kana: chr(ord(kana[0]) + 0x60), small)
            yield from (small.lower(), small.upper(), small.title(), katakana)


@lru_cache(maxsize=256)
def choices_of(among: tuple[str, ...], *, any_case: bool = True) -> Choices:
    """Gather the ways to write each choice. A form that two of them share, as 1 does for ① and (1), names neither."""
    written: dict[str, str] = {}
    for is_loose in (True, False):
        owners: dict[str, set[str]] = {}
        for choice in among:
            bare = _bare(choice)
            keeps_case = not any_case and bare.isascii()
            for form in _loose_forms(bare) if is_loose and not keeps_case else [bare]:
                owners.setdefault(form, set()).add(choice)
        written |= {form: choices.pop() for form, choices in owners.items() if len(choices) == 1 and form}
    return Choices(written)


def series_of(symbols: Sequence[str]) -> tuple[str, ...]:
    """Find the usual series that holds all these symbols. Empty if none does."""
    # ① and 1 read alike, so the series is first sought as it is written.
    for given in (set(symbols), set(map(_bare, symbols))):
        if found := next((series for series in SERIES if given and given <= set(series)), None):
            return tuple(found)
    return ()
