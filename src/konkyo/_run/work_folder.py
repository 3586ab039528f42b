"""Cut a sheet into shards, and keep the graded ones beside the output, so that a killed run can go on."""

from __future__ import annotations

import json
import shutil
import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from konkyo._core.errors import InputError, cause_of
from konkyo._core.files import atomic_file, put_in_place
from konkyo._core.messages import tr
from konkyo._core.records import Answer, Decision, Result
from konkyo._files import Sheet, SheetStream, write_results
from konkyo._files.results.result_table import criteria_of

# The edges depend on the sheet alone, so that every run, resumed or spread, grades the same batches.
SHARD_ANSWERS = 2_000
SHARD_CHARACTERS = 250_000

# Many readers would take these three for line ends.
_LINE_ENDS = {"\x85": "\\u0085", "\u2028": "\\u2028", "\u2029": "\\u2029"}

_DATABASE = "shards.sqlite"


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


def work_folder(output: Path) -> Path:
    return output.with_name(f"{output.name}.unfinished")


class Work:
    """The shards graded so far. Each is saved whole or not at all, and only once."""

    def __init__(self, output: Path, database: sqlite3.Connection, key: str) -> None:
        self._output, self._database, self._key = output, database, key
        database.executescript(
            # The lock is held until the process ends, however it ends.
            "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE;"
            "CREATE TABLE IF NOT EXISTS shards (number INTEGER PRIMARY KEY, key TEXT, outline TEXT, results BLOB);"
            "COMMIT;"
        )
        self.dropped_other_run = database.execute("DELETE FROM shards WHERE key != ?", (key,)).rowcount > 0
        self._table = "shards"
        self.finished: set[int] = {number for (number,) in database.execute("SELECT number FROM shards")}

    def add(self, number: int, shard: GradedShard) -> None:
        row = (number, self._key, json.dumps(asdict(shard.outline)), shard.compressed)
        self._database.execute("INSERT INTO shards VALUES (?, ?, ?, ?)", row)
        self.finished.add(number)

    def supersede(self, shards: Iterable[GradedShard]) -> None:
        """Give these shards from now on. A run that resumes starts from the graded ones again."""
        self._database.execute("CREATE TABLE IF NOT EXISTS checked (number INTEGER PRIMARY KEY, outline, results)")
        self._database.execute("DELETE FROM checked")
        for number, shard in enumerate(shards):
            row = (number, json.dumps(asdict(shard.outline)), shard.compressed)
            self._database.execute("INSERT INTO checked VALUES (?, ?, ?)", row)
        self._table = "checked"

    def outlines(self) -> Iterator[Outline]:
        for (outline,) in self._database.execute(f"SELECT outline FROM {self._table} ORDER BY number"):
            yield Outline(**json.loads(outline))

    def _shards(self) -> Iterator[GradedShard]:
        for outline, results in self._database.execute(f"SELECT outline, results FROM {self._table} ORDER BY number"):
            yield GradedShard(Outline(**json.loads(outline)), results)

    def results(self) -> Iterator[Result]:
        for shard in self._shards():
            yield from shard.results()

    def results_at(self, positions: Iterable[int]) -> dict[int, Result]:
        """Some of the results, by position, without parsing the rest."""
        wanted = set(positions)
        lines = (line for shard in self._shards() for line in shard.json_lines().splitlines()) if wanted else ()
        return {at: Result.from_record(json.loads(line)) for at, line in enumerate(lines) if at in wanted}

    def write_output(self, sheet: Sheet | SheetStream) -> None:
        """Write .jsonl or .csv a shard at a time. It is built in the work folder, so a kill strands nothing outside."""
        draft = work_folder(self._output) / self._output.name
        if draft.suffix.lower() == ".jsonl":
            with atomic_file(draft) as scratch, scratch.open("wb") as file:
                file.writelines(shard.json_lines() for shard in self._shards())
        else:
            write_results(draft, sheet, self.results(), criteria=joined_criteria(self.outlines()))
        put_in_place([(draft, self._output)])


def _prepare(folder: Path) -> None:
    """The folder is deleted at the end, so it must be one of ours."""
    try:
        ours = (folder / _DATABASE).is_file() or not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
        if folder.is_symlink() or not ours:
            raise InputError(
                tr(
                    "{folder} is in the way: work in progress goes there. Move it, or give -o another name.",
                    folder=folder,
                )
            )
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            tr("Cannot write {folder}: {strerror}. Give -o another path.", folder=folder, strerror=cause_of(error))
        ) from error


def _explain(error: sqlite3.Error | zlib.error, folder: Path) -> InputError:
    if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
        return InputError(
            tr("Another run is working in {folder}. Wait for it, or give -o another name.", folder=folder)
        )
    if isinstance(error, sqlite3.OperationalError):
        return InputError(
            tr(
                "Cannot write in {folder}: {error}. Make room and run again, or give -o another path.",
                folder=folder,
                error=error,
            )
        )
    return InputError(
        tr(
            "The unfinished work in {folder} is damaged ({error}). Delete that folder, and run again.",
            folder=folder,
            error=error,
        )
    )


@contextmanager
def open_work(output: Path, key: str) -> Iterator[Work]:
    """Take up what a run with the same `key` left. The folder outlives the block only on failure, with work in it."""
    folder = work_folder(output)
    _prepare(folder)
    spent = False
    try:
        with closing(sqlite3.connect(folder / _DATABASE, timeout=0, isolation_level=None)) as database:
            work = Work(output, database, key)
            try:
                yield work
                spent = True
            finally:
                spent = spent or not work.finished
    except (sqlite3.Error, zlib.error) as error:
        raise _explain(error, folder) from error
    finally:
        if spent:
            shutil.rmtree(folder, ignore_errors=True)
