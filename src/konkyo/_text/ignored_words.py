"""Take a criterion's ignored words out of a text, keep the way back to its offsets, and find mistaken ones."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from konkyo._core.messages import tr
from konkyo._core.records import Reason, Span
from konkyo._core.rubric import QuestionRubric
from konkyo._text.claims import claims_for
from konkyo._text.wording import STOPS, fold
from konkyo._text.words import language_of, morphemes, word_spans

_NOMINAL = ("名詞", "接頭辞", "接尾辞")
_AFTER_A_WORD = re.compile(r"(?:[,、，､:：]|[^\S\n])*")
_AFTER_A_SENTENCE = re.compile(rf"[,、，､:：{STOPS}\s]*")

# Narrower than the reversal guard's cues, which also match such fillers as まず, 無論 and "indeed".
_NEGATION = re.compile(
    r"^[ずぬん不無非未]$|^ずに$|[な無](?:い|く|かっ|けれ)[てたば]?$|ません|\b(?:no|not|never|none|nor|neither|cannot|without)\b|n't\b"
)


def _unspaced(text: str) -> str:
    return fold(text).replace(" ", "")


def _joints(text: str) -> set[int]:
    """The places within compounds such as 水蒸気, which the dictionary cuts into their parts.

    A noun that serves as an adverb joins nothing: 実際気圧が is two words.
    """
    return {
        end
        for (_, end, first), (start, _, second) in pairwise(morphemes(text, "unidic"))
        if end == start and first.startswith(_NOMINAL) and second.startswith(_NOMINAL) and "副詞可能" not in first
    }


def _occurrences(text: str, words: Sequence[Span], wanted: Collection[str], joints: Collection[int]) -> Iterator[Span]:
    """Runs of whole words that neither begin nor end at one of `joints`. The longest wins."""
    folded, first = [_unspaced(text[start:end]) for start, end in words], 0
    while first < len(words):
        run, found = "", None
        for last in range(first, len(words)):
            run += folded[last]
            if not run or not any(word.startswith(run) for word in wanted):
                break
            found = last if run in wanted and words[first][0] not in joints and words[last][1] not in joints else found
        if found is not None:
            yield words[first][0], words[found][1]
        first = (first if found is None else found) + 1


def _kept_places(text: str, gone: Iterable[Span]) -> list[int]:
    """The offsets that stay. A word takes its comma along, or its full stop if it stood alone, to leave no trace."""
    kept: list[int] = []
    position = 0
    for start, end in gone:
        kept += range(position, start)
        written = len(kept)
        while written and text[kept[written - 1]].isspace():
            written -= 1
        opens = not written or text[kept[written - 1]] in STOPS
        tail = (_AFTER_A_SENTENCE if opens else _AFTER_A_WORD).match(text, end)
        position = max(position, tail.end() if tail else end)
        if text[position : position + 1] in f"{STOPS}\n":
            del kept[written:]
    return [*kept, *range(position, len(text))]


@dataclass(frozen=True)
class Omission:
    """A text with some words taken out, and the way between its offsets and the original's."""

    text: str
    """What is left."""
    places: NDArray[np.int64]
    """Where each of its characters stands in the original."""

    @classmethod
    def of(
        cls,
        text: str,
        named: Iterable[str],
        language: str,
        words: Sequence[Span] | None = None,
        *,
        keep_compounds: bool = True,
    ) -> Omission:
        plain = _unspaced(text)
        if not (wanted := {word for word in map(_unspaced, named) if word and word in plain}):
            return cls(text, np.arange(len(text)))
        joints = _joints(text) if keep_compounds and language == "ja" else ()
        kept = _kept_places(text, _occurrences(text, words or word_spans(text, language), wanted, joints))
        return cls("".join(text[place] for place in kept), np.array(kept, np.int64))

    def shortened(self, spans: Iterable[Span]) -> tuple[Span, ...]:
        """Move spans from the original's offsets to those of what is left."""
        moved = (np.searchsorted(self.places, span).tolist() for span in spans)
        return tuple((start, end) for start, end in moved if start < end)

    def restored(self, spans: Iterable[Span]) -> tuple[Span, ...]:
        """Move spans back to the original's offsets. One is cut in two where a word was taken out of it."""
        inside = (self.places[start:end] for start, end in spans)
        runs = (run for places in inside for run in np.split(places, np.flatnonzero(np.diff(places) > 1) + 1))
        return tuple((int(run[0]), int(run[-1]) + 1) for run in runs if len(run))


def _holds(text: str, word: str) -> bool:
    return Omission.of(text, [word], language_of([text])).text != text


def doubtful_words(rubric: QuestionRubric, name: str) -> Iterator[Reason]:
    """Warn of a criterion's ignored words that look mistaken, as far as the rubric alone shows."""
    criterion = rubric.criteria[name]
    if criterion.key and criterion.ignore_words:
        yield Reason(
            "rubric.ignored_beside_key",
            tr("An answer key reads the whole answer, so the words to ignore have no effect."),
        )
        return
    for word in criterion.ignore_words:
        wanted = (*criterion.key_phrases, *(claim.text for claim in claims_for(rubric, name)))
        if _NEGATION.search(fold(word)):
            yield Reason(
                "rubric.ignored_negation",
                tr(
                    "“{word}” looks like a negation. Without it, an answer may be marked as if it said the opposite.",
                    word=word,
                ),
            )
        elif text := next((text for text in wanted if _holds(text, word)), None):
            yield Reason(
                "rubric.ignored_but_wanted",
                tr(
                    "“{word}” is ignored, but is part of “{text}”, which earns points. Right answers may lose them.",
                    word=word,
                    text=text,
                ),
            )


def absent_words(words: Iterable[str], texts: Sequence[str], language: str) -> list[str]:
    return [word for word in words if all(Omission.of(text, [word], language).text == text for text in texts)]


def absence(word: str) -> Reason:
    """The warning that no answer has an ignored word."""
    return Reason(
        "ignored_word_absent", tr("No answer has “{word}” as a whole word. Check how it is typed.", word=word)
    )
