"""A sheet cut into shards, and a shard's results in the form in which they are sent and kept."""

from __future__ import annotations

import json
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from konkyo._core.records import Answer, Decision, Result
from konkyo._files.results.result_table import criteria_of

# The edges depend on the sheet alone, so that every run, resumed or spread, grades the same batches.
SHARD_ANSWERS = 2_000
SHARD_CHARACTERS = 250_000

# Many readers would take these three for line ends.
_LINE_ENDS = {"\x85": "\\u0085", "\u2028": "\\u2028", "\u2029": "\\u2029"}


def cut_into_shards(answers: Iterable[Answer]) -> Iterator[list[Answer]]:
    shard: list[Answer] = []
    characters = 0
    for answer in answers:
        shard.append(answer)
        characters += len(answer.text)
        if len(shard) == SHARD_ANSWERS or characters >= SHARD_CHARACTERS:
            yield shard
            shard, characters = [], 0
    if shard:
        yield shard


@dataclass(frozen=True)
class Outline:
    """What a table's header and the closing summary need to know of a shard, without reading its results."""

    criteria: Mapping[str, Sequence[str]]
    kinds: Sequence[tuple[Decision, Sequence[str], int]]
    """A decision, the codes of its reasons, and how many results have them."""


@dataclass(frozen=True)
class GradedShard:
    """Workers do the encoding, so that the one process that gathers from them all has little to do."""

    outline: Outline
    compressed: bytes

    @classmethod
    def of(cls, results: Sequence[Result]) -> GradedShard:
        encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
        text = "".join([f"{encode(result.to_record())}\n" for result in results])
        for character, escape in _LINE_ENDS.items():
            text = text.replace(character, escape)
        kinds = Counter((result.decision, tuple(reason.code for reason in result.reasons)) for result in results)
        outline = Outline(criteria_of(results), [(*kind, count) for kind, count in kinds.items()])
        return cls(outline, zlib.compress(text.encode(), level=1))

    def json_lines(self) -> bytes:
        return zlib.decompress(self.compressed)

    def results(self) -> Iterator[Result]:
        for line in self.json_lines().splitlines():
            yield Result.from_record(json.loads(line))


def joined_criteria(outlines: Iterable[Outline]) -> dict[str, list[str]]:
    joined: dict[str, list[str]] = {}
    for outline in outlines:
        for question, names in outline.criteria.items():
            joined[question] = list(dict.fromkeys([*joined.get(question, ()), *names]))
    return joined
