"""Latency of the app on one large question, and throughput of the API with many clients at once.

    python bench/app_load.py SHEET [--answers 20000] [--clients 16] [--requests 400]

The sheet's largest question is enlarged by joining halves of its answers, so that no two are identical. A real server
runs on loopback; the clients share its computer.
"""

from __future__ import annotations

import argparse
import http.client
import json
import os
import random
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from app_server import AUTHORISED, running_server

from konkyo import Answer, Grader, read_sheet

MARKED = 300


class Client:
    def __init__(self, url: str, name: str) -> None:
        self.name, self.errors = name, 0
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self._connection = http.client.HTTPConnection(urlsplit(url).netloc)

    def call(self, label: str, method: str, path: str, body: object = None) -> Any:
        content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        started = time.perf_counter()
        self._connection.request(method, f"/v1/{path}", content, {"content-type": "application/json", **AUTHORISED})
        reply = self._connection.getresponse()
        text = reply.read()
        self.seconds[label].append(time.perf_counter() - started)
        self.errors += reply.status >= 400
        return json.loads(text)


def enlarged(answers: Sequence[Answer], count: int) -> dict[str, Answer]:
    """By text. Each takes the marks of the answer that gave its first half."""
    rng, texts = random.Random(0), {answer.text: answer for answer in answers[:count]}
    for _ in range(100 * count):
        if len(texts) == count:
            break
        first, second = rng.choice(answers), rng.choice(answers).text
        texts.setdefault(first.text[: len(first.text) // 2] + second[len(second) // 2 :], first)
    return texts


def measure(title: str, url: str, clients: int, rounds: int, step: Callable[[Client], object]) -> None:
    def work(number: int) -> Client:
        client = Client(url, f"{title[:8]}{number}".replace(" ", ""))
        for _ in range(max(1, rounds // clients)):
            step(client)
        return client

    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        finished = list(pool.map(work, range(clients)))
    elapsed, errors = time.perf_counter() - started, sum(client.errors for client in finished)
    load = f"{os.getloadavg()[0]:.1f}" if hasattr(os, "getloadavg") else ""
    for label in finished[0].seconds:
        times = 1000 * np.concatenate([client.seconds[label] for client in finished])
        median, slow = np.percentile(times, [50, 95])
        cells = (title, clients, label, len(times), f"{median:.0f}", f"{slow:.0f}", f"{len(times) / elapsed:.0f}")
        print("|", " | ".join(map(str, (*cells, errors, load))), "|", flush=True)


def run(url: str, texts: dict[str, Answer], clients: int, rounds: int) -> None:
    records = [
        {"text": text, "scores": own.scores if n < MARKED else {}} for n, (text, own) in enumerate(texts.items())
    ]
    setup = Client(url, "setup")
    sheet = "\n".join(map(json.dumps, records)).encode()
    exam = f"exams/{setup.call('upload', 'POST', 'exams?file=answers.jsonl', sheet)['id']}"
    setup.call("settings", "PATCH", exam, {"marks_are_random": True, "model": "quick"})
    setup.call("start", "POST", f"{exam}/start")
    print(f"{len(texts):,} answers: upload {setup.seconds['upload'][0]:.1f} s, start {setup.seconds['start'][0]:.1f} s")

    def mark(client: Client) -> None:
        answer = client.call("next", "GET", f"{exam}/questions/1/next?marker={client.name}")["answer"]
        marks = {"answer": answer["id"], "version": answer["version"], "scores": texts[answer["text"]].scores}
        client.call("save", "POST", f"{exam}/marks", {**marks, "marker": client.name})

    def grade(client: Client) -> None:
        client.call("grade", "POST", "grade", {"answers": [{"text": random.choice(records)["text"]}]})

    print("| While | Clients | Request | Count | Median ms | 95th percentile ms | A second | Errors | Load average |")
    print("|---" * 9 + "|")
    measure("first training", url, 1, 50, mark)
    while Client(url, "waiting").call("progress", "GET", f"{exam}/questions/1")["learning"]:
        time.sleep(1)
    measure("idle", url, 1, rounds, grade)
    measure("idle", url, clients, rounds, grade)
    measure("retraining", url, 1, rounds, mark)
    measure("retraining", url, clients, rounds, mark)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sheet", type=Path, help="a sheet with marked answers")
    parser.add_argument("--answers", type=int, default=20_000)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--requests", type=int, default=400, help="of each kind, in each row")
    arguments = parser.parse_args()
    marked = [own for own in read_sheet(arguments.sheet) if own.scores]
    largest = statistics.mode(own.question for own in marked)
    answers = [own for own in marked if own.question == largest]
    with tempfile.TemporaryDirectory() as scratch:
        Grader.fit(answers[:MARKED], model="quick").save(Path(scratch, "model"))
        with running_server(Path(scratch), "--grader", str(Path(scratch, "model"))) as url:
            run(url, enlarged(answers, arguments.answers), arguments.clients, arguments.requests)


if __name__ == "__main__":
    main()
