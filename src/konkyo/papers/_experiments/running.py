"""Run the units that are not yet done, and keep each outcome as it arrives."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from konkyo._core.files import atomic_file
from konkyo._run.model_needs import needs_of, pretrained_files
from konkyo._run.shipping import Parcel, shipping
from konkyo._run.tasks import run_tasks
from konkyo.papers._experiments.units import Outcome, Unit
from konkyo.scorers._registry import scorer_class

Measure = Callable[[Unit], Outcome]


def _on_one_thread(measure: Measure, pretrained: Mapping[str, Parcel], unit: Unit) -> Outcome:
    """Sums depend on how many threads share them, and the figures should not."""
    here: dict[str, Any] = {option: parcel.open() for option, parcel in pretrained.items()}
    unit = replace(unit, settings=replace(unit.settings, **here))
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        return measure(unit)
    finally:
        torch.set_num_threads(threads)


def _finished(measure: Measure, units: Sequence[Unit], ray: str | None, workers: int) -> Generator[tuple[int, Outcome]]:
    settings, models = units[0].settings, [scorer_class(name).info for name in {unit.model for unit in units}]
    # Finding the encoder first also refuses a missing one before the long work.
    files = pretrained_files([info for info in models if not info.instead_of_downloads], asdict(settings))
    with ExitStack() as stack:
        ship = None if ray is None else stack.enter_context(shipping(ray))
        pretrained = {option: ship(option, folder) for option, (_, folder) in files.items()} if ship else {}
        function, needs = partial(_on_one_thread, measure, pretrained), needs_of(models, settings.device)
        yield from run_tasks(function, units, ray=ray, workers=min(workers, len(units)), needs=needs)


def _kept(path: Path) -> Outcome | None:
    try:
        outcome = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None
    return outcome if isinstance(outcome, dict) and "figures" in outcome else None


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def run_units(
    measure: Measure, units: Sequence[Unit], folder: Path, say: Callable[[str], None], *, ray: str | None, workers: int
) -> list[Outcome]:
    """Each unit's outcome, in order. `folder` keeps them, so that the same command resumes after an interruption."""
    paths = [folder / f"{unit.key}.json" for unit in units]
    outcomes = {index: outcome for index, path in enumerate(paths) if (outcome := _kept(path))}
    waiting = [index for index in range(len(units)) if index not in outcomes]
    resumed = f"; resuming, as {len(outcomes)} are already done" if outcomes else ""
    say(f"{len(units)} models to train{resumed}.")
    if waiting:
        started, done, total = time.monotonic(), 0.0, sum(units[index].effort for index in waiting)
        with closing(_finished(measure, [units[index] for index in waiting], ray, workers)) as finished:
            for position, outcome in finished:
                index = waiting[position]
                outcomes[index] = outcome
                with atomic_file(paths[index]) as scratch:
                    scratch.write_text(json.dumps(outcome), encoding="ascii")
                done += units[index].effort
                left = (time.monotonic() - started) * max(0.0, total - done) / done
                say(f"[{len(outcomes)}/{len(units)}] {units[index].label}; about {_duration(left)} left")
    return [outcomes[index] for index in range(len(units))]
