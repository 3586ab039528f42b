"""Write people's marks in the order of their doubt, for a second look."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from konkyo._core.files import atomic_file
from konkyo._core.messages import tr
from konkyo._core.records import LONE_CRITERION, Answer, Mark, plain_number
from konkyo._files.results.tables import Cell, OutputRow, criterion_colour, crop_cell
from konkyo._files.results.writing import output_suffix, write_table
from konkyo._files.sheets.record_sources import write_json_lines

_HEADERS = (
    tr("doubt §check"), tr("id §check"), tr("question §check"), tr("answer §check"), tr("mark §check"),
    tr("marker §check"), tr("other marks §check"), tr("model's mark §check"), tr("evidence §check"),
    tr("like answers marked otherwise §check"), tr("image §check"),
)  # fmt: skip
_TEXT_COLUMN = 3
_LONGEST_LIKE = 300


class LikeAnswer(NamedTuple):
    answer: Answer
    similarity: float


class Doubted(NamedTuple):
    answer: Answer
    doubt: float
    marks: Sequence[tuple[str, Mapping[str, float]]]
    """Everybody's, with who gave each."""
    model: Mapping[str, Mark]
    like: Sequence[LikeAnswer]

    @property
    def counting(self) -> int:
        """The place of the mark that counts."""
        return len(self.marks) - 1 if self.answer.earlier and self.answer.earlier.first else 0

    @property
    def other_marks(self) -> list[tuple[str, Mapping[str, float]]]:
        return [mark for place, mark in enumerate(self.marks) if place != self.counting]


def _plain(scores: Mapping[str, float]) -> dict[str, float]:
    return {name: plain_number(score) for name, score in scores.items()}


def _record(one: Doubted) -> dict[str, Any]:
    answer = one.answer
    return {
        "id": answer.id,
        "question": answer.question,
        "doubt": round(one.doubt, 6),
        "text": answer.text,
        "scores": _plain(answer.scores),
        "marker": one.marks[one.counting][0],
        "other_marks": [{"marker": marker, "scores": _plain(scores)} for marker, scores in one.other_marks],
        "model": {name: mark.to_record() for name, mark in one.model.items()},
        "like": [
            {"id": other.id, "text": other.text, "scores": _plain(other.scores), "similarity": similarity}
            for other, similarity in one.like
        ],
    }


def _in_a_cell(scores: Mapping[str, float]) -> Cell:
    if list(scores) == [LONE_CRITERION]:
        return plain_number(scores[LONE_CRITERION])
    return ", ".join(f"{name} {score}" for name, score in _plain(scores).items())


def _rows(ranked: Sequence[Doubted], language: str) -> Iterator[OutputRow]:
    width = len(_HEADERS) - (not any(one.answer.scan for one in ranked))
    yield OutputRow(1, [header.in_language(language) for header in _HEADERS[:width]], is_header=True)
    for number, one in enumerate(ranked, 2):
        answer = one.answer
        spans = [(span, criterion_colour(at)) for at, mark in enumerate(one.model.values()) for span in mark.evidence]
        like = (f"{other.id} → {_in_a_cell(other.scores)}: {other.text[:_LONGEST_LIKE]}" for other, _ in one.like)
        cells: list[Cell] = [
            round(one.doubt, 3),
            answer.id,
            answer.question,
            answer.text,
            _in_a_cell(answer.scores),
            one.marks[one.counting][0],
            "; ".join(f"{marker} → {_in_a_cell(scores)}".strip(" →") for marker, scores in one.other_marks),
            _in_a_cell({name: mark.score for name, mark in one.model.items()}),
            " | ".join(answer.text[start:end] for (start, end), _ in spans),
            "\n".join(like),
            crop_cell(answer),
        ]
        yield OutputRow(number, cells[:width], highlights={_TEXT_COLUMN: spans})


def write_ranking(path: Path, ranked: Sequence[Doubted], language: str) -> None:
    if output_suffix(path) == ".jsonl":
        with atomic_file(path) as scratch:
            write_json_lines(scratch, map(_record, ranked))
    else:
        write_table(path, _rows(ranked, language))
