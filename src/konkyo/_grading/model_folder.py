"""The model folder: `konkyo.json`, and one safetensors file a question."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, get_args

from konkyo._core.error_budget import Budget
from konkyo._core.errors import InputError, cause_of
from konkyo._core.files import atomic_folder, check_writable, restore_folder
from konkyo._core.messages import tr
from konkyo._grading.question import QuestionModel, checksum
from konkyo._marking.likeness import TRAITS
from konkyo._marking.sample import Basis, Sample
from konkyo.scorers._base import Settings

FORMAT, VERSION = "konkyo-model", 3
MANIFEST = "konkyo.json"
_WORD_COUNTS = r"(?:\d+:\d+(?: |$))*"
_LARGEST_MANIFEST = 200_000_000
_LARGEST_WEIGHTS = 2_000_000_000


def _weights_name(index: int) -> str:
    return f"question-{index + 1}.safetensors"


def check_replaceable(folder: Path) -> None:
    """Saving replaces a whole folder, so it must hold nothing but an earlier model."""
    restore_folder(folder)
    check_writable(folder)
    if folder.is_file():
        raise InputError(tr("{folder} is a file, and a model is a folder. Give -o another name.", folder=folder))
    for path in folder.iterdir() if folder.exists() else ():
        ours = (folder / MANIFEST).exists() and (path.name == MANIFEST or path.match("question-*.safetensors"))
        if not ours and path.name != ".DS_Store":
            raise InputError(
                tr(
                    "{folder} holds {name}, which saving a model there would lose. Give -o a new folder.",
                    folder=folder,
                    name=path.name,
                )
            )


def _sample_entry(sample: Sample) -> dict[str, str] | None:
    """Numbers are joined by spaces, which keeps the manifest short enough to read."""
    if sample.lengths is None or sample.words is None:
        return None
    lengths, words = " ".join(map(str, sample.lengths)), " ".join(f"{word}:{n}" for word, n in sample.words.items())
    return {"basis": sample.basis, "fault": sample.fault, "lengths": lengths, "words": words}


def write_folder(folder: Path, questions: Mapping[str, QuestionModel], budget: Budget) -> None:
    check_replaceable(folder)
    with atomic_folder(folder) as scratch:
        entries: list[dict[str, Any]] = []
        for index, (name, question) in enumerate(questions.items()):
            config, weights = question.pack()
            (scratch / _weights_name(index)).write_bytes(weights)
            sample = _sample_entry(question.sample)
            entries.append({"question": name, "sha256": checksum(config, weights), "config": config, "sample": sample})
            if question.least_confidence:
                entries[-1]["least_confidence"] = question.least_confidence
        manifest = {"format": FORMAT, "version": VERSION, "budget": asdict(budget), "questions": entries}
        text = json.dumps(manifest, ensure_ascii=False, indent=1)
        (scratch / MANIFEST).write_text(text, encoding="utf-8", errors="backslashreplace")


def _damaged(path: Path, fault: str) -> InputError:
    return InputError(
        tr("{path} is damaged: {fault}. Copy the model folder again, or train it anew.", path=path, fault=fault)
    )


def _read(path: Path, limit: int) -> bytes:
    try:
        if not path.is_file() or path.stat().st_size > limit:
            raise _damaged(path, tr("it is missing, or far too large"))
        return path.read_bytes()
    except OSError as error:
        raise InputError(
            tr("Cannot read {path}: {strerror}. Check its permissions.", path=path, strerror=cause_of(error))
        ) from error


def _read_manifest(folder: Path) -> Any:
    restore_folder(folder)
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(
            tr(
                "{folder} is not a model folder: it has no {manifest}. Make one with `konkyo train`.",
                folder=folder,
                manifest=MANIFEST,
            )
        )
    try:
        manifest = json.loads(_read(path, _LARGEST_MANIFEST))
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise _damaged(path, tr("it is not JSON")) from error
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT or type(manifest.get("version")) is not int:
        raise _damaged(path, tr("it does not describe a Konkyo model"))
    if manifest["version"] > VERSION:
        raise InputError(
            tr(
                "{path} has format version {manifest}, which is newer than this Konkyo reads ({version}). "
                "Upgrade Konkyo.",
                path=path,
                manifest=manifest["version"],
                version=VERSION,
            )
        )
    return manifest


def _sample_in(entry: Mapping[str, Any], folder: Path) -> Sample:
    basis, fault = entry["basis"], entry["fault"]
    is_known = basis in get_args(Basis) and (basis != "unlike" or fault in TRAITS)
    if not (is_known and re.fullmatch(r"[\d ]*", entry["lengths"]) and re.fullmatch(_WORD_COUNTS, entry["words"])):
        raise _damaged(folder / MANIFEST, tr("its record of the sample is malformed"))
    words = {int(word): int(count) for word, count in (pair.split(":") for pair in entry["words"].split())}
    return Sample(basis, str(fault), [int(length) for length in entry["lengths"].split()], words)


def read_folder(
    folder: Path, settings: Settings, user_scorers: Sequence[object] = ()
) -> tuple[dict[str, QuestionModel], Budget]:
    manifest, questions = _read_manifest(folder), {}
    try:
        for index, entry in enumerate(manifest["questions"]):
            weights = _read(folder / _weights_name(index), _LARGEST_WEIGHTS)
            if checksum(entry["config"], weights) != entry["sha256"]:
                raise _damaged(
                    folder / _weights_name(index), tr("it does not match its entry in {manifest}", manifest=MANIFEST)
                )
            question = QuestionModel.unpack(entry["config"], weights, settings, user_scorers)
            sample = _sample_in(entry["sample"], folder) if entry.get("sample") else Sample()
            least = entry.get("least_confidence", 0)
            if not 0 <= least <= 1:
                raise _damaged(folder / MANIFEST, tr("its least confidence is not between 0 and 1"))
            questions[entry["question"]] = replace(question, sample=sample, least_confidence=least)
        if not questions:
            raise _damaged(folder / MANIFEST, tr("it lists no question"))
        return questions, Budget(**manifest["budget"])
    except (KeyError, TypeError) as error:
        raise _damaged(folder / MANIFEST, tr("an entry is missing or malformed ({error})", error=error)) from error
