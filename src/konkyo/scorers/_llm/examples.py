"""The marked answers that go along with a request: the few that are worded most like the answer to mark."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from konkyo._core.records import Answer
from konkyo._text.batch import TextBatch
from konkyo._text.wording import fold
from konkyo.decide._pleading import addresses_marker
from konkyo.scorers._parts.ngrams import Vocabulary

_A_REQUEST, _BYTES_A_REQUEST = 4, 4000
_MOST_KEPT, _TEXTS_AT_ONCE = 1000, 500


def _wording(text: str) -> str:
    return "".join(filter(str.isalnum, fold(text)))


def _size(text: str) -> int:
    return len(text.encode("utf-8", "replace"))


class Examples:
    def __init__(self, kept: Sequence[Answer], language: str) -> None:
        self.kept, batch = kept, TextBatch([answer.text for answer in kept])
        self._wordings, self._vocabulary = [_wording(answer.text) for answer in kept], Vocabulary.of(batch, language)
        self._presence = self._vocabulary.match(batch).presence

    @classmethod
    def of(cls, marked: Sequence[Answer], language: str) -> Examples:
        """From the random sample alone, so that marking the reviews changes no request and every kept reply serves.

        One that addresses the marker would speak in other students' turns.
        """
        distinct = {_wording(a.text): a for a in marked if not a.picked and _size(a.text) <= _BYTES_A_REQUEST}
        usable = [Answer(text=a.text, scores=a.scores) for a in distinct.values() if not addresses_marker(a.text)]
        return cls(usable[:: len(usable) // _MOST_KEPT + 1], language)

    def _taken(self, text: str, order: Sequence[int]) -> list[Answer]:
        """Never the answer itself, or its twin: its reply then calibrates as that of a new answer would."""
        wording, taken, room = _wording(text), [], _BYTES_A_REQUEST
        for row in [row for row in order[: _A_REQUEST + 1] if self._wordings[row] != wording][:_A_REQUEST]:
            if (size := _size(self.kept[row].text)) <= room:
                taken.append(self.kept[row])
                room -= size
        return taken

    def near(self, texts: Sequence[str]) -> Iterator[list[Answer]]:
        lengths = np.sqrt(np.diff(self._presence.indptr) + 1)
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            own = texts[start : start + _TEXTS_AT_ONCE]
            shared = (self._vocabulary.match(TextBatch(own)).presence @ self._presence.T).toarray()
            yield from map(self._taken, own, np.argsort(-shared / lengths, axis=1, kind="stable").tolist())
