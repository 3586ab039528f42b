"""Grade a sheet shard by shard, here or on Ray, into its work folder."""

from __future__ import annotations

import hashlib
import json
import zlib
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, replace
from functools import lru_cache, partial
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

from konkyo._core.error_budget import Budget
from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.progress import Progress, portion, silent
from konkyo._core.records import Answer
from konkyo._files import ReadOptions, Sheet, SheetStream, load_sheet, open_stream
from konkyo._files.sheets.sheet import Entry, no_answers
from konkyo._grading.attendance import Suspects
from konkyo._grading.batches import Batches
from konkyo._grading.grader import Grader
from konkyo._grading.model_folder import read_folder
from konkyo._grading.scales import check_answer
from konkyo._grading.spreadsheet_marking import Policy, regraded, stays
from konkyo._marking.second_markers import Markers
from konkyo._run.ray_cluster import Parcel, shipping
from konkyo._run.tasks import run_tasks
from konkyo._run.training import needs_of, pretrained_files
from konkyo._run.work_folder import GradedShard, Work, cut_into_shards
from konkyo.scorers._base import Settings

LARGEST_WHOLE = 4 * 2**20
"""Bytes. A sheet that is held whole is read once, and its layout is guessed from every row, not the first few."""
_ENTRIES_BETWEEN_CHECKS = 500


def _stamp(path: Path) -> tuple[int, int]:
    with suppress(OSError):
        status = path.stat()
        return status.st_size, status.st_mtime_ns
    return 0, 0


def _watched(stream: SheetStream, stamp: tuple[int, int]) -> SheetStream:
    """A stream is read several times over, perhaps hours apart, and must be the same each time."""

    def check() -> None:
        if _stamp(stream.path) != stamp:
            raise InputError(
                tr(
                    "{path} changed while it was being marked. Run the command again on the final file.",
                    path=stream.path,
                )
            )

    def entries() -> Iterator[Entry]:
        check()
        for number, entry in enumerate(stream.entries()):
            if number % _ENTRIES_BETWEEN_CHECKS == 0:
                check()
            yield entry
        check()

    return replace(stream, entries=entries)


def open_source(path: Path, options: ReadOptions, *, may_stream: bool) -> Sheet | SheetStream:
    stamp = _stamp(path)
    if may_stream and stamp[0] > LARGEST_WHOLE:
        return _watched(open_stream(path, options), stamp)
    return load_sheet(path, options)


@dataclass(frozen=True, kw_only=True)
class Marking:
    """A loaded model, and the choices that it marks with."""

    grader: Grader
    budget: Budget
    method: str | None
    policy: Policy
    folder: Path
    device: str


@dataclass(frozen=True)
class Survey:
    shard_sizes: Sequence[int]
    marked: int
    questions: int
    markers: Markers
    automatic: int
    """From an earlier run."""
    batches: Batches
    suspects: Suspects
    absent: int
    """A checksum of the absent students' answers, which a roster can change."""


def survey(sheet: Sheet | SheetStream, marking: Marking) -> Survey:
    """Read the sheet through, so that a bad last row is refused now and not after hours of grading."""
    sizes: list[int] = []
    questions: set[str] = set()
    marked, automatic, markers, grader, positions = 0, 0, Markers(), marking.grader, count()
    batches = grader.batches(lambda _: marking.budget, partial(stays, policy=marking.policy))
    suspects, absent = Suspects(), 0
    for shard in cut_into_shards(sheet):
        sizes.append(len(shard))
        for answer in shard:
            check_answer(answer, grader.model_of(answer).rubric)
            questions.add(answer.question)
            marked += bool(answer.scores)
            automatic += bool(answer.earlier and answer.earlier.is_automatic and not answer.scores)
            markers.add(answer)
            suspects.add(answer)
            absent = zlib.crc32(ascii(answer.id).encode(), absent) if answer.absent else absent
            batches.add(next(positions), answer)
    if not sizes:
        raise no_answers(sheet.path.name)
    return Survey(sizes, marked, len(questions), markers, automatic, batches, suspects, absent)


def run_key(sheet: Path, options: ReadOptions, found: Survey, marking: Marking) -> str:
    """Changes with anything that could change a result, and with nothing else: a run may resume on other machines."""
    with sheet.open("rb") as file:
        content = hashlib.file_digest(file, "sha256").hexdigest()
    reading = [content, sheet.suffix, asdict(options), found.shard_sizes]
    weights = {name: question.name for name, question in marking.grader.by_question.items()}
    parts = [
        version("konkyo"),
        reading,
        weights,
        asdict(marking.budget),
        marking.grader.evidence_methods(marking.method),
        asdict(marking.policy),
        found.absent,
    ]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _grade_shard(
    grader: Grader,
    budget: Budget,
    method: str | None,
    policy: Policy,
    answers: Sequence[Answer],
    progress: Progress = silent,
) -> GradedShard:
    grade = partial(grader.unchecked_results, budget=budget, method=method, progress=progress)
    return GradedShard.of(regraded(answers, grade, lambda answer: grader.model_of(answer).rubric, policy))


@lru_cache(maxsize=1)
def _worker_grader(model: Parcel, pretrained: tuple[tuple[str, Parcel], ...], device: str) -> Grader:
    here: dict[str, Any] = {option: parcel.open() for option, parcel in pretrained}
    return Grader(*read_folder(Path(model.open()), Settings(device=device, **here)))


def _grade_on_worker(
    model: Parcel,
    pretrained: tuple[tuple[str, Parcel], ...],
    device: str,
    budget: Budget,
    method: str | None,
    policy: Policy,
    answers: Sequence[Answer],
) -> GradedShard:
    return _grade_shard(_worker_grader(model, pretrained, device), budget, method, policy, answers)


def _spread(marking: Marking, shards: Iterable[list[Answer]], address: str) -> Generator[tuple[int, GradedShard]]:
    questions, device = marking.grader.by_question.values(), marking.device
    models = [question.model.scorer.info for question in questions]
    scorers = [question.scorer for question in questions if question.scorer]
    names = {option: name for scorer in scorers for option, name in scorer.pretrained_names.items()}
    files = pretrained_files(models, names)
    needs = needs_of(models, device)
    # Carried columns hold names and the like, which no worker needs.
    bare = ([replace(a, extra={}, comment="") if a.extra or a.comment else a for a in shard] for shard in shards)
    with shipping(address) as ship:
        pretrained = tuple((option, ship(option, folder)) for option, (_, folder) in files.items())
        model = ship("model", marking.folder)
        function = partial(_grade_on_worker, model, pretrained, device, marking.budget, marking.method, marking.policy)
        yield from run_tasks(function, bare, ray=address, needs=needs)


def grade_remaining(
    sheet: Sheet | SheetStream, found: Survey, marking: Marking, work: Work, ray: str | None, progress: Progress
) -> None:
    """Grade the shards that `work` lacks. Progress counts only those, so that the time left is right."""
    numbers = [number for number in range(len(found.shard_sizes)) if number not in work.finished]
    if not numbers:
        return
    done, total = 0, sum(found.shard_sizes[number] for number in numbers)
    wanted = set(numbers)
    shards = (shard for number, shard in enumerate(cut_into_shards(sheet)) if number in wanted)

    def grade_here(answers: Sequence[Answer]) -> GradedShard:
        share = portion(progress, done / total, (done + len(answers)) / total)
        return _grade_shard(marking.grader, marking.budget, marking.method, marking.policy, answers, share)

    progress(tr("Marking §progress"), 0)
    with closing(run_tasks(grade_here, shards) if ray is None else _spread(marking, shards, ray)) as graded:
        for index, shard in graded:
            work.add(numbers[index], shard)
            done += found.shard_sizes[numbers[index]]
            progress(tr("Marking §progress"), done / total)


def check_batches(sheet: Sheet | SheetStream, found: Survey, work: Work) -> None:
    """Compare the graded answers with the model's sample, and hold back the marks that it cannot vouch for."""
    batches, positions = found.batches, count()
    batches.check(work.results_at(batches.positions()))
    if batches.changes_results:
        results = work.results()
        work.supersede(
            GradedShard.of([batches.decided(next(positions), answer, next(results)) for answer in shard])
            for shard in cut_into_shards(sheet)
        )
