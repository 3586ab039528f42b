"""Feed mutated sheets to one parser, and report anything but a clean read or a clean refusal.

    python bench/fuzz_sheets.py delimited|workbook|json|archive [--seconds 600] [--seed 0] [--keep FOLDER]

A sheet that is read must also survive being written back with results. Each case is seeded by its number.
Where the reader asks a question, it is given one of its own choices. The app's sheet screen shows what it
can of a file that was refused, so that reading is tried too.
"""

import argparse
import io
import json
import random
import re
import sys
import tempfile
import time
import traceback
import zipfile
from collections import Counter
from pathlib import Path

from konkyo._core.errors import InputError
from konkyo._core.records import Mark, Result
from konkyo._files import AmbiguityError, ReadOptions, load_sheet, read_sheet, write_results, write_sheet
from konkyo._files.sheets.reading import sample_file

SAMPLES = Path(__file__).resolve().parent.parent / "tests" / "files" / "sheets" / "samples"
SUFFIXES = {
    "delimited": (".csv", ".txt", ".tsv"),
    "workbook": (".xlsx",),
    "json": (".json", ".jsonl"),
    "archive": (".zip",),
}
SLOW_SECONDS = 5
PIECES = [
    *(piece.encode() for piece in (
        *"\",;\t\n\r\x00|=[]{}<>&/:'_ -.0\\", "\r\n", '""', "\ufeff", "𠮟", "○", "２", "²", "½", "1e999", "-1",
        "9" * 30, "NaN", "null", "true", "[]", "{}", "\\ud800", "_xD800_", "_x0000_", "id", "answer", "score",
        "A_score", "問1", "A_evidence", "得点", "組", "番号", "question", "Timestamp", " [Score]", "Konkyo: decision",
        "Konkyo: score", "review", "Total", "[0:1]", "sep=;", ' t="s"', ' t="b"', ' s="9"', "<f/>", "<row/>", "<c/>",
        "XFD1048576",
        '<mergeCell ref="A1:A9"/>', "<!DOCTYPE a>", "#NAME?", ' t="e"', "-- / 0", "<p>", "<![", "<Unanswered>", "合計",
        "avg", "田中_score", "grade", "配点", "模範解答", "1組", "annotator", '[{"rating": 1}]', '<rPh sb="0"/>',
    )),
    b"\xff\xfe", b"\x81", b"\xa4\xa2",
]  # fmt: skip
VALUES = [None, True, -1, 0, 3, 2.5, 10**400, float("nan"), "", "1", "A", "\ud800", [], {}, [[0, 1]], [[]], {"A": 1}]
KEYS = [
    "text",
    "id",
    "scores",
    "evidence",
    "words",
    "extra",
    "label",
    "labels",
    "entities",
    "data",
    "mecab",
    "rating",
    "grade",
    "cats",
    "annotator",
    "annotation_id",
    "score_me",
    "Q#",
]


def mutated_bytes(data, rng, donors):
    data = bytearray(data)
    for _ in range(rng.choice((1, 1, 2, 3, 8))):
        at, length = rng.randint(0, len(data)), rng.choice((0, 1, 1, 4, 30))
        words = [match.span() for match in re.finditer(rb"[\w\x80-\xff]+", data)]
        donor = rng.choice(donors)
        start = rng.randrange(len(donor))
        match rng.randrange(7):
            case 0:
                data[at : at + length] = b""
            case 1:
                data[at : at + length] = rng.randbytes(rng.randint(1, 3))
            case 2:
                data[at : at + length] = donor[start : start + rng.randint(1, 80)]
            case 3:
                data[at:at] = data[at : at + length] * rng.choice((1, 2, 300))
            case 4 | 5 if words:
                data[slice(*rng.choice(words))] = rng.choice(PIECES)
            case _:
                data[at : at + length] = rng.choice(PIECES)
    return bytes(data)


def mutated_value(value, rng):
    if isinstance(value, dict) and value and rng.random() < 0.95:
        key = rng.choice(list(value) if rng.random() < 0.8 else KEYS)
        if rng.random() < 0.1:
            return {name: item for name, item in value.items() if name != key}
        return value | {key: mutated_value(value.get(key), rng)}
    if isinstance(value, list) and value and rng.random() < 0.9:
        at = rng.randrange(len(value))
        return [*value[:at], mutated_value(value[at], rng), *value[at + 1 :]]
    return rng.choice(VALUES)


def mutated_workbook(data, rng):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    name = rng.choice([*parts, *[name for name in parts if "sheet1" in name or "sharedStrings" in name] * 6])
    # Most random edits only break the XML, so half of them keep to its values.
    values = [match.span(match.lastindex) for match in re.finditer(rb'="([^"]*)"|>([^<]+)<', parts[name])]
    if values and rng.random() < 0.5:
        start, end = rng.choice(values)
        parts[name] = parts[name][:start] + rng.choice(PIECES) + parts[name][end:]
    else:
        parts[name] = mutated_bytes(parts[name], rng, list(parts.values()))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return packed.getvalue()


def zipped(files, rng):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", rng.choice((zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED))) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, archive.compression)
    return packed.getvalue()


def case(parser, seeds, rng):
    data = rng.choice(seeds)
    if parser == "workbook" and rng.random() < 0.85:
        return mutated_workbook(data, rng)
    if parser == "archive" and rng.random() < 0.3:
        member = rng.choice(("a.csv", "../a.json", "/a.xlsx", "表\n.tsv", "a.csv/", "a.zip"))
        return zipped({member: rng.choice((data, mutated_bytes(data, rng, seeds)))}, rng)
    if parser == "json" and rng.random() < 0.6:
        records = json.loads(data) if data.startswith(b"[") else [json.loads(line) for line in data.splitlines()]
        return "\n".join(json.dumps(mutated_value(record, rng)) for record in records).encode()
    return mutated_bytes(data, rng, seeds)


def give_back(sheet, path):
    results = [
        Result(
            id=answer.id,
            question=answer.question,
            total=1,
            decision="review",
            criteria={"score": Mark(1, 0.5, {}, ((0, 1),) if answer.text else ())},
        )
        for answer in sheet
    ]
    write_results(path, sheet, results)


def read_or_peek(path, options):
    try:
        return load_sheet(path, options)
    except InputError:
        sample_file(path, options)
        raise


def read_answering(path, rng):
    """Where the reader asks, take one of its choices."""
    options = ReadOptions()
    for _ in range(3):
        try:
            return read_or_peek(path, options)
        except AmbiguityError as question:
            if not question.choices or not question.message.isprintable():
                raise
            options = rng.choice(question.choices).applied_to(options)
    return read_or_peek(path, options)


def seed_files(parser, folder):
    """The samples, and what Konkyo writes from them."""
    paths = [path for path in sorted(SAMPLES.iterdir()) if path.stem not in ("expected", ".gitattributes")]
    seeds = [path.read_bytes() for path in paths if path.suffix in SUFFIXES[parser]]
    if parser == "archive":
        rng = random.Random(0)
        beside = [{}, {"__MACOSX/._a.csv": b"x", "read me.txt": b"x"}, {"other.csv": b"answer\nx\n"}]
        return seeds + [zipped({path.name: path.read_bytes()} | rng.choice(beside), rng) for path in paths]
    for name in ("criteria.csv", "canvas.csv", "riken.json"):
        sheet, written = read_sheet(SAMPLES / name), folder / f"seed{SUFFIXES[parser][-(parser == 'json')]}"
        if parser == "json":
            write_sheet(written, sheet)
        else:
            give_back(sheet, written)
        seeds.append(written.read_bytes())
    return seeds


def main():
    arguments = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    arguments.add_argument("parser", choices=SUFFIXES)
    arguments.add_argument("--seconds", type=float, default=600)
    arguments.add_argument("--seed", type=int, default=0)
    arguments.add_argument("--keep", type=Path, help="save one input for each fault here")
    options = arguments.parse_args()
    outcomes, faults = Counter(), Counter()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        seeds, path = seed_files(options.parser, folder), folder / f"case{SUFFIXES[options.parser][0]}"
        began = time.monotonic()
        while time.monotonic() - began < options.seconds:
            number = outcomes.total()
            rng = random.Random(f"{options.seed}-{number}")
            path.write_bytes(case(options.parser, seeds, rng))
            started, outcome, fault = time.process_time(), "read", ""
            try:
                sheet = read_answering(path, rng)
                assert sheet.description.isprintable()
                if rng.random() < 0.2:
                    give_back(sheet, folder / f"out{'.xlsx' if options.parser == 'workbook' else '.csv'}")
                    write_sheet(folder / "out.jsonl", sheet)
            except InputError as error:
                outcome = "refused"
                if not error.message.isprintable():
                    fault = "a message with control characters"
            except Exception as error:
                where = traceback.extract_tb(error.__traceback__)[-1]
                outcome, fault = "crashed", f"{type(error).__name__} at {Path(where.filename).name}:{where.lineno}"
            if time.process_time() - started > SLOW_SECONDS:
                fault = f"over {SLOW_SECONDS} s"
            outcomes[outcome] += 1
            if fault and not faults[fault]:
                print(f"case {number}: {fault}", flush=True)
                if options.keep:
                    options.keep.mkdir(parents=True, exist_ok=True)
                    (options.keep / f"{number}{path.suffix}").write_bytes(path.read_bytes())
            faults[fault] += bool(fault)
    print(
        f"{options.parser}: {outcomes.total():,} cases in {time.monotonic() - began:.0f} s "
        f"({time.process_time():.0f} s of CPU): {outcomes['read']:,} read, {outcomes['refused']:,} refused, "
        f"{faults.total():,} faults"
    )
    return bool(faults.total())


if __name__ == "__main__":
    sys.exit(main())
