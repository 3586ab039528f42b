"""`konkyo demo` and `konkyo download`: the commands that a new user runs once."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import astuple
from pathlib import Path
from typing import Annotated

import typer

from konkyo._cli.commands.scans import scan_files
from konkyo._cli.options import open_sheet
from konkyo._cli.outputs import Outputs, rubric_of
from konkyo._cli.overwriting import reserve_output
from konkyo._cli.summary import Tally, say
from konkyo._core.errors import InputError
from konkyo._core.files import atomic_file, check_writable
from konkyo._core.marked_paper_style import PaperStyle
from konkyo._core.messages import tr
from konkyo._files import ReadOptions
from konkyo._scans.recogniser_files import (
    RECOGNISER,
    copy_recogniser,
    fetch_recogniser,
    find_recogniser,
    take_in_recogniser,
)
from konkyo.scorers import _hub
from konkyo.scorers._hub import cache_of, needed
from konkyo.scorers._registry import LIGHTEST_MODEL, Download, every_download


def demo(
    output: Annotated[Path, typer.Option("--output", "-o", help=tr("The folder to write to."))] = Path("konkyo-demo"),
) -> None:
    from konkyo._demo import DEMO_NOTE, demo_rubric, demo_sheet
    from konkyo._grading.grader import Grader

    outputs = Outputs(output.absolute() / "results.html")
    reserve_output(outputs.results, may_set_aside=True)
    say(DEMO_NOTE.text)
    answers = open_sheet(demo_sheet(), ReadOptions())
    grader = Grader.fit(answers, model=LIGHTEST_MODEL, rubric=demo_rubric(), marks_are_random=True)
    results = grader.grade(answers)
    notes = results.notes()
    outputs.write(answers, results, rubric_of(answers, grader), notes, [DEMO_NOTE])
    outputs.summarise(Tally.of(results), notes)
    _copy_missing([demo_sheet(), demo_rubric()], output)
    say(tr("Open that page in a browser. The sheet and rubric behind it are in the same folder."))
    _demo_on_paper(output / "paper")


def _copy_missing(sources: Iterable[Path], folder: Path) -> None:
    for source in sources:
        # The user may have edited an earlier copy.
        if not (folder / source.name).exists():
            with atomic_file(folder / source.name) as copy:
                copy.write_bytes(source.read_bytes())


def _demo_on_paper(folder: Path) -> None:
    from konkyo._demo import DEMO_NOTE
    from konkyo._demo.synthetic_pile import PileFiles, demo_pile
    from konkyo._grading.grader import Grader

    sheet, files, papers = folder / "answers.jsonl", PileFiles.within(folder), folder.absolute() / "marked-papers.pdf"
    outputs = Outputs(folder.absolute() / "results.html", papers=papers, paper_style=PaperStyle(one_sided=True))
    for path in (outputs.results, papers):
        reserve_output(path, may_set_aside=True)
    say("")
    say(tr("Now a test on paper. Konkyo drew its handwriting, which is neater than a pupil's."))
    with tempfile.TemporaryDirectory() as scratch:
        _copy_missing(astuple(demo_pile(Path(scratch), students=3)), folder)
    if (recogniser := find_recogniser(download=False)) is None:
        say(tr("No handwriting model is at hand, so only the empty boxes are marked. `konkyo download` fetches one."))
    scan_files([files.scans], [files.blank], files.boxes, sheet, files.rubric, files.roster, recogniser)
    answers = open_sheet(sheet, ReadOptions())
    grader = Grader.fit(answers, model=LIGHTEST_MODEL, rubric=files.rubric)
    results = grader.grade(answers)
    outputs.write(answers, results, rubric_of(answers, grader), {}, [DEMO_NOTE])
    automatic = sum(result.decision == "auto" for result in results)
    say(
        tr(
            "{automatic} of {count} answers are marked automatically: {page}",
            automatic=automatic,
            count=len(results),
            page=outputs.results,
        )
    )
    say(tr("The papers as they would go back, with what awaits a person in blue: {path}", path=papers))


def _copy(source: Path, target: Path) -> None:
    for name in needed([path.name for path in source.iterdir()]):
        with atomic_file(target / name) as copy:
            shutil.copyfile(source / name, copy)


def _fetched(download: Download) -> Path:
    try:
        return _hub.hub_folder(download, download.repository)
    except Exception as error:  # The hub's client raises many unrelated types.
        why = str(error).strip().partition("\n")[0][:200]
        raise InputError(
            tr(
                "Cannot download {repository}: {why}\nCheck the network and the disk. The same command resumes.",
                repository=download.repository,
                why=why,
            )
        ) from error


def _take_in(download: Download, folder: Path) -> None:
    source = folder / _hub.carried_name(download)
    if fault := _hub.fault_of(source) if source.is_dir() else tr("there is no such folder."):
        raise InputError(
            tr(
                "Cannot use {source}: {fault} Copy again the whole folder that `konkyo download FOLDER` "
                "wrote, with this version of Konkyo.",
                source=source,
                fault=fault,
            )
        )
    _copy(source, cache_of(download.repository) / "snapshots" / download.revision)


def _say_ready(download: Download, copied: str = "") -> None:
    name, size = download.repository, download.megabytes
    say(tr("Ready: {repository} ({megabytes} MB){copied}", repository=name, megabytes=size, copied=copied))


def download(
    folder: Annotated[
        Path | None, typer.Argument(help=tr("Also copy them here, to carry to a machine with no network."))
    ] = None,
    carried: Annotated[
        Path | None, typer.Option("--from", metavar="FOLDER", help=tr("On that machine: take them from such a folder."))
    ] = None,
) -> None:
    if folder is not None:
        check_writable(folder / "model")
    for download in every_download():
        if carried is not None:
            _take_in(download, carried)
        source = _fetched(download)
        if folder is not None:
            _copy(source, folder / _hub.carried_name(download))
        _say_ready(download)
    if carried is not None and not (carried / _hub.carried_name(RECOGNISER)).exists():
        say(tr("{folder} has no handwriting recogniser. To read scans, write that folder again.", folder=carried))
    else:
        source = take_in_recogniser(carried) if carried else fetch_recogniser()
        if folder is not None:
            copy_recogniser(source, folder / _hub.carried_name(RECOGNISER))
        _say_ready(RECOGNISER, "" if source.name == RECOGNISER.revision else tr(", as copied in rapidocr"))
    if folder is not None:
        say(
            tr(
                "Carry {folder} to the other machine, and there run: konkyo download --from {name}",
                folder=folder,
                name=folder.absolute().name,
            )
        )
