"""`konkyo reproduce`."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from konkyo._cli.options import (
    AsPublished,
    Device,
    LearnEmbeddings,
    Ray,
    SheetPath,
    flags,
    open_sheet,
    with_sheet_options,
)
from konkyo._cli.overwriting import reserve_output
from konkyo._cli.summary import say
from konkyo._core.errors import InputError
from konkyo._core.files import check_writable
from konkyo._files import ReadOptions

if TYPE_CHECKING:
    from konkyo.papers._experiments import Measure, Outcome, Plan
    from konkyo.scorers._base import Settings

command = typer.Typer(help="Run a paper's experiment on a marked sheet.", no_args_is_help=True)

Seeds = Annotated[int, typer.Option(min=1, metavar="N", help="How many times to repeat it, each with its own seed.")]
Epochs = Annotated[int | None, typer.Option(min=1, metavar="N", help="Passes over the training answers.")]
Losses = Annotated[
    str,
    typer.Option(
        metavar="A,B", help="Of uns, attn, grad and attn+grad. grad50 and attn+grad50 are the slow, literal forms."
    ),
]


class GradientOf(StrEnum):
    logit = "logit"
    loss = "loss"


def _listed(flag: str, *values: str) -> list[str]:
    names = list(dict.fromkeys(name.strip() for value in values for name in value.split(",") if name.strip()))
    if values and not names:
        raise InputError(f"{flag} names nothing. Give it names with commas between them, or leave it out.")
    return names


@dataclass(frozen=True)
class _Shared:
    folder: Path
    criteria: Sequence[str]
    models: Sequence[str]
    settings: Settings
    workers: int
    ray: str | None

    def check_folder(self, files: Sequence[str], *inputs: Path | str | None) -> None:
        for name in files:
            reserve_output(self.folder / name, *(Path(path) for path in inputs if path is not None))
        check_writable(self.folder / "runs" / "any")

    def run(self, measure: Measure, plan: Plan) -> list[Outcome]:
        from konkyo.papers._experiments import run_units

        for note in plan.notes:
            say(f"- {note.message}")
        return run_units(measure, plan.units, self.folder / "runs", say, ray=self.ray, workers=self.workers)


def _shared_flags(
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write. A run there is resumed.")],
    criteria: Annotated[str | None, typer.Option(metavar="A,B", help="Only these criteria.")] = None,
    model: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Add one of `konkyo train`'s models. Repeat for more.")
    ] = None,
    encoder: Annotated[str | None, typer.Option(metavar="NAME", help="Another encoder, or its folder.")] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Models to train at once; by default, one a core.")
    ] = None,
    ray: Ray = None,
    device: Device = "auto",
    as_published: AsPublished = False,
    learn_embeddings: LearnEmbeddings = False,
) -> _Shared:
    from konkyo.scorers._base import Settings

    settings = Settings(device=device, encoder=encoder, as_published=as_published, learn_embeddings=learn_embeddings)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    names = [] if criteria is None else _listed("--criteria", criteria)
    return _Shared(output, names, _listed("--model", *model or ()), settings, workers or cores, ray)


@command.command()
@with_sheet_options
@flags("shared", _shared_flags)
def explanations(
    sheet: SheetPath,
    shared: _Shared,
    read_options: ReadOptions,
    seeds: Seeds = 10,
    epochs: Epochs = None,
    losses: Losses = "uns,attn,grad,attn+grad",
    keep_sparse: Annotated[
        bool, typer.Option("--keep-sparse", help="Keep criteria on which half or more of the answers score 0.")
    ] = False,
    vectors: Annotated[str | None, typer.Option(metavar="FILE", help="word2vec vectors, text or binary.")] = None,
    corpus: Annotated[str | None, typer.Option(metavar="FILE", help="Text to train word2vec on.")] = None,
    points: Annotated[
        int, typer.Option(min=1, max=1000, metavar="N", help="Points of Integrated Gradients in explaining.")
    ] = 50,
    gradient_of: Annotated[GradientOf, typer.Option(help="What the gradient maps differentiate.")] = GradientOf.logit,
) -> None:
    """Sato et al.: how plausible and how faithful five feature maps are, under four losses."""
    from konkyo.papers._experiments import Design
    from konkyo.papers._experiments import explanations as experiment
    from konkyo.papers._experiments import explanations as report

    shared.check_folder(report.FILES, sheet, vectors, corpus)
    design = Design(
        seeds=seeds,
        losses=_listed("--losses", losses),
        more_models=shared.models,
        criteria=shared.criteria,
        keep_sparse=keep_sparse,
        points=points,
        objective=gradient_of.value,
        settings=replace(shared.settings, epochs=epochs, vectors=vectors, corpus=corpus),
    )
    plan = experiment.plan(open_sheet(sheet, read_options), sheet.name, design)
    report.write(shared.folder, plan, shared.run(experiment.measure, plan))
    say(f"Report: {shared.folder / 'report.html'}")


@command.command()
@with_sheet_options
@flags("shared", _shared_flags)
def uncertainty(
    sheet: SheetPath,
    shared: _Shared,
    read_options: ReadOptions,
    seeds: Seeds = 1,
    epochs: Epochs = None,
    losses: Losses = "uns",
    keep_sparse: Annotated[
        bool, typer.Option("--keep-sparse", help="Always so here: this paper skips no criterion for its zeros.")
    ] = False,
    kl_weight: Annotated[
        float | None, typer.Option(metavar="BETA", help="The weight of the Bayesian CNN's KL term.")
    ] = None,
) -> None:
    """Kato: a Bayesian CNN beside two attention networks in 5 folds, and whether its variance foretells error."""
    from konkyo.papers._experiments import Design
    from konkyo.papers._experiments import uncertainty as experiment
    from konkyo.papers._experiments import uncertainty as report

    if kl_weight is not None and not 0 <= kl_weight < math.inf:
        raise InputError(f"--kl-weight is {kl_weight}, but must be a number from 0 up, such as 0.001.")
    shared.check_folder(report.FILES, sheet)
    design = Design(
        seeds=seeds,
        losses=_listed("--losses", losses),
        more_models=shared.models,
        criteria=shared.criteria,
        kl_weight=kl_weight,
        settings=replace(shared.settings, epochs=epochs),
    )
    plan = experiment.plan(open_sheet(sheet, read_options), sheet.name, design)
    report.write(shared.folder, plan, shared.run(experiment.measure, plan))
    say(f"Report: {shared.folder / 'report.html'}")
