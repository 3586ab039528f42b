"""Time the app on a year group's whole test: the upload, each step that a marker repeats, and each export.

    python bench/whole_test_speed.py [--students 320] [--questions 40] [--cpu]

The test is synthetic. One question in ten is written, with answers from the packaged example, and the others have keys
of every kind. The app runs in this process, and no model learns meanwhile: class_speed.py measures that.
The last line is JSON, with the median and the longest time of each step, in milliseconds.
"""

from __future__ import annotations

import argparse
import io
import json
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args
from unittest.mock import patch

import openpyxl
from app_load import enlarged
from fastapi.testclient import TestClient
from public import example_files

from konkyo import read_sheet
from konkyo._app.server import create_app
from konkyo._exam.exports import ExportName
from konkyo._exam.library import Library
from konkyo._exam.trainer import Trainer

SHORT: list[tuple[dict[str, Any], list[str]]] = [
    ({"accept": ["ウ"], "among": list("アイウエ")}, ["ウ", "ア", "イ", "エ", "(ウ)", "ｳ", "イ、ウ"]),
    ({"all_of": ["ア", "エ"], "among": list("アイウエ")}, ["ア、エ", "エ、ア", "アとエ", "ア、ウ", "イ、エ", "ア"]),
    ({"in_order": list("イエアウ")}, ["イ→エ→ア→ウ", "イエアウ", "イ→ア→エ→ウ", "ウ→ア→エ→イ", "エイアウ"]),
    ({"accept": ["専門"], "spelling": "exact"}, ["専門", "専問", "先門", "せんもん", "専間"]),
    ({"accept": ["参勤交代"]}, ["参勤交代", "参勤交替", "さんきんこうたい", "鎖国", "大名行列", "参勤交代制"]),
    ({"number": 2.7, "unit": "g/cm3"}, ["2.7g/cm3", "2.7", *(f"{n / 10}g/cm3" for n in range(3, 30))]),
    ({"expression": "2x+3"}, ["2x+3", "3+2x", "x+x+3", *(f"{a}x{b:+}" for a in (2, 8) for b in range(-3, 8))]),
]
"""Each key, with what students answer, the commonest first."""


def whole_test(students: int, questions: int) -> tuple[bytes, bytes]:
    """A workbook with a row for each student, and its rubric."""
    rng, rubric, columns = random.Random(0), {}, []
    written = list(enlarged([answer for answer in read_sheet(example_files()[0]) if answer.scores], students))
    for number in range(questions):
        key, texts = SHORT[number % len(SHORT)]
        if number % 10 == 9:
            question = {"model_answers": written[:1], "criteria": {"score": {"scores": [0, 2, 4]}}}
            columns.append(rng.sample(written, students))
        else:
            question = {"criteria": {"score": {"scores": [0, 2], "key": key}}}
            weights = [3 * len(texts), *[2] * (len(texts) - 1), 1]
            columns.append(rng.choices([*texts, ""], weights, k=students))
        rubric[f"問{number + 1}"] = question
    book, file = openpyxl.Workbook(), io.BytesIO()
    page = book.worksheets[0]
    page.append(["組", "番号", "氏名", *rubric])
    for student, row in enumerate(zip(*columns, strict=True)):
        page.append([student // 40 + 1, student % 40 + 1, f"生徒{student + 1:03}", *row])
    book.save(file)
    return file.getvalue(), json.dumps({"questions": rubric}).encode()


class Stopwatch:
    """Sends requests, and keeps how long each took under the name of its step."""

    def __init__(self, client: TestClient, clock: Callable[[], float]) -> None:
        self.client, self.clock, self.exam = client, clock, "/v1/exams"
        self.times: dict[str, list[float]] = {}

    def __call__(self, step: str, method: str, path: str, **options: Any) -> Any:
        started = self.clock()
        reply = self.client.request(method, f"{self.exam}{path}", **options).raise_for_status()
        self.times.setdefault(step, []).append(1000 * (self.clock() - started))
        return reply.json() if reply.content and reply.headers.get("content-type") == "application/json" else None


def _as_suggested(cards: list[dict[str, Any]]) -> list[dict[str, Any]]:
    scores = ({"score": card["suggested"].get("score", {"score": 0})["score"]} for card in cards)
    return [{"answer": c["id"], "version": c["version"], "scores": s} for c, s in zip(cards, scores, strict=True)]


def mark(timed: Stopwatch) -> None:
    """Confirm every suggestion, asking for all that the pages would."""
    for question in timed("first page", "GET", "")["questions"]:
        number, signed = question["number"], {"marker": "T", "rubric_version": question["rubric_version"]}
        if question["by_keys"] and question["left"]:
            cards = _as_suggested(timed("left-over screen", "GET", f"/short/left?question={number}")[0]["cards"])
            group = {"question": number, "rubric_version": question["rubric_version"], "cards": cards}
            timed("save", "POST", "/short/marks", json={"marker": "T", "questions": [group]})
        elif not question["by_keys"]:
            while cards := timed("screen", "GET", f"/grid/{number}/screen")["cards"]:
                timed("save", "POST", f"/grid/{number}/marks", json=signed | {"cards": _as_suggested(cards)})
            timed("last look", "GET", f"/grid/{number}/class")
            timed("first page", "GET", "")
            timed("glance", "GET", "/short/counts")
            timed("warnings on keys", "GET", "/short/warnings")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--students", type=int, default=320)
    parser.add_argument("--questions", type=int, default=40)
    parser.add_argument("--cpu", action="store_true", help="count processor time, for a computer that is busy")
    arguments = parser.parse_args()
    sheet, rubric = whole_test(arguments.students, arguments.questions)
    with tempfile.TemporaryDirectory() as folder, patch.object(Trainer, "check"):
        app = create_app(Library(Path(folder)))
        headers = {"authorization": f"Bearer {app.state.access.token}"}
        with TestClient(app, base_url="http://127.0.0.1", headers=headers) as client:
            timed = Stopwatch(client, time.process_time if arguments.cpu else time.perf_counter)
            timed.exam += "/" + timed("upload", "POST", "?file=answers.xlsx", content=sheet)["id"]
            timed("rubric", "PUT", "/rubric", content=rubric)
            timed("start", "POST", "/grid/start")
            timed.times["ready"] = [sum(times[0] for times in timed.times.values())]
            mark(timed)
            timed("finalise", "POST", "/finalise", json={"marker": "T"})
            for name in get_args(ExportName):
                if not name.startswith(("model", "papers")):  # A typed class marked in groups has neither.
                    timed(name, "GET", f"/exports/{name}")
    print(json.dumps({step: [round(statistics.median(ms)), round(max(ms))] for step, ms in timed.times.items()}))


if __name__ == "__main__":
    main()
