"""Time and peak memory of `konkyo grade` as the number of answers grows.

    python bench/scale.py SHEET [--model quick] [--sizes 100000 1000000] [--format jsonl]
    python bench/scale.py SHEET --marks 7500 15000 30000

It trains on one question of SHEET, and grades distinct answers made by joining the start of one real answer to the
end of another. Figures are those of the whole `konkyo grade` process, start-up included. It needs Linux or macOS.
With --marks it times `konkyo train` instead, on such answers with the real ones' scores dealt out among them.
"""

from __future__ import annotations

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

KONKYO = (sys.executable, "-m", "konkyo")
_REPEATS_BEFORE_GIVING_UP = 10_000


class Cost(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float


def distinct_answers(texts: Sequence[str], seed: int) -> Iterator[str]:
    """As long as the real ones on average. None is repeated, since `grade` predicts a repeat only once."""
    chance, seen, repeats = random.Random(seed), set[int](), 0
    while repeats < _REPEATS_BEFORE_GIVING_UP:
        first, second = chance.choice(texts), chance.choice(texts)
        text = first[: chance.randint(1, len(first))] + second[chance.randrange(len(second)) :]
        repeats = repeats + 1 if hash(text) in seen else 0
        if not repeats:
            seen.add(hash(text))
            yield text
    sys.exit(f"The sheet's answers give only {len(seen):,} distinct ones. Use a larger sheet, or smaller --sizes.")


def write_answers(path: Path, question: str, texts: Sequence[str], size: int, seed: int) -> None:
    made = enumerate(islice(distinct_answers(texts, seed), size), 1)
    rows = ({"id": str(number), "question": question, "text": text} for number, text in made)
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            writer = csv.DictWriter(file, ["id", "question", "text"])
            writer.writeheader()
            writer.writerows(rows)
        else:
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def write_marked(path: Path, real: Path, texts: Sequence[str], size: int, seed: int) -> None:
    records = [record for record in map(json.loads, real.read_bytes().splitlines()) if record.get("scores")]
    with path.open("w", encoding="utf-8") as file:
        for number, (text, record) in enumerate(zip(islice(distinct_answers(texts, seed), size), cycle(records))):
            row = {"id": str(number), "question": record["question"], "text": text, "scores": record["scores"]}
            file.write(json.dumps(row, ensure_ascii=False) + "\n")


def run(*arguments: object) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen([*KONKYO, *map(str, arguments)], stderr=subprocess.PIPE, text=True)
    assert process.stderr is not None
    said = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(said)
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - started, peak_bytes / 1e6)


def one_question(sheet: Path, question: str | None, folder: Path) -> tuple[Path, str, list[str]]:
    """That question's rows as a sheet of their own, its name, and its texts."""
    clean = folder / "clean.jsonl"
    run("convert", sheet, "-o", clean)
    records = [json.loads(line) for line in clean.read_bytes().splitlines()]
    own = [record for record in records if record["question"] == (question or records[0]["question"])]
    if not own:
        sys.exit(f"{sheet} has no question {question!r}.")
    clean.write_text("".join(json.dumps(record) + "\n" for record in own))
    return clean, own[0]["question"], [record["text"] for record in own if record["text"].strip()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sheet", type=Path)
    parser.add_argument("--question", help="the first, unless given")
    parser.add_argument("--model", default="quick")
    parser.add_argument("--grader", type=Path, help="a model folder that has learned the question, to skip training")
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--marks", type=int, nargs="+", help="numbers of marked answers to time training on")
    parser.add_argument("--format", choices=["jsonl", "csv"], default="jsonl", help="of the answers and the results")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    # A child's peak starts from its parent's memory, so the generator's set of seen answers lives in another process.
    with tempfile.TemporaryDirectory() as name, ProcessPoolExecutor(1, get_context("spawn")) as generator:
        folder = Path(name)
        marked, question, texts = one_question(options.sheet, options.question, folder)
        model, answers, results = folder / "model", *(folder / f"{n}.{options.format}" for n in ("answers", "results"))
        print(f"{options.format}; answers of {sum(map(len, texts)) / len(texts):.0f} characters on average")
        if options.marks:
            print("\n| Marks | CPU s | Wall s | Peak MB |\n" + "|---:" * 4 + "|")
            for size in options.marks:
                generator.submit(write_marked, folder / "many.jsonl", marked, texts, size, options.seed).result()
                cpu, wall, peak = run("train", folder / "many.jsonl", "-o", model, "--model", options.model)
                print(f"| {size:,} | {cpu:.1f} | {wall:.1f} | {peak:,.0f} |", flush=True)
            return
        if not options.grader:
            training = run("train", marked, "-o", model, "--model", options.model)
            print(f"Training {options.model}: {training.cpu_seconds:.0f} CPU s, {training.peak_megabytes:,.0f} MB")
        print("\n| Answers | CPU s | Wall s | Answers a CPU second | Peak MB | Results MB |\n" + "|---:" * 6 + "|")
        for size in options.sizes:
            generator.submit(write_answers, answers, question, texts, size, options.seed).result()
            cpu, wall, peak = run("grade", options.grader or model, answers, "-o", results)
            written = results.stat().st_size / 1e6
            print(
                f"| {size:,} | {cpu:.1f} | {wall:.1f} | {size / cpu:,.0f} | {peak:,.0f} | {written:,.0f} |", flush=True
            )


if __name__ == "__main__":
    main()
