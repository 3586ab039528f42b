"""A synthetic, model-labelled class that is easy to learn, and ways to mark it."""

import csv
import io
import itertools
import json
import os
import random
import re
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
from fastapi.testclient import TestClient

from konkyo._app.server import create_app, open_library

RUBRIC = {
    "questions": {
        "q1": {
            "prompt": "Why do clouds form over a hill?",
            "criteria": {
                "A": {"description": "The air expands.", "scores": [0, 1], "key_phrases": ["expands"]},
                "B": {"description": "Vapour condenses.", "scores": [0, 2], "key_phrases": ["condenses"]},
            },
        }
    }
}
_SEEDED = "import secrets, konkyo._cli.main as cli; secrets.randbits = lambda bits: 0; cli.main()"
_OPENINGS = ["I think that", "We saw that", "It is clear that", "The book says that", "On a hill", "In the morning"]
_FIRST = ["the air expands as it rises", "the wind blows from the sea"]
_SECOND = ["the vapour condenses into drops", "the birds fly to the south"]
_ENDINGS = ["and so we get a cloud", "and that is the reason", "at the top of it", "as we all know", "in the end"]


def texts(count=120):
    every = [f"{a} {b} and {c} {d}." for a, b, c, d in itertools.product(_OPENINGS, _FIRST, _SECOND, _ENDINGS)]
    return random.Random(0).sample(every, count)


def truth(text):
    return {"A": int("expands" in text), "B": 2 * ("condenses" in text)}


def as_csv(rows):
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    return out.getvalue().encode()


def sheet(answers):
    return as_csv([("id", "name", "answer"), *((f"s{n:03}", f"Pupil{n:03}", text) for n, text in enumerate(answers))])


def wait_for(condition, seconds=300):
    """The limit is only there to end a test that would hang."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return found


class Marker:
    """One exam, through the HTTP API."""

    def __init__(self, client, exam):
        self.client, self.id, self.path = client, exam, f"/v1/exams/{exam}"

    @classmethod
    def starting(cls, client, content, rubric=RUBRIC, file="class.csv", start="start", **settings):
        marker = cls(client, client.post(f"/v1/exams?file={file}", content=content).json()["id"])
        marker.ok("PUT", "rubric", content=json.dumps(rubric))
        marker.ok("PATCH", "", json={"model": "quick", **settings})
        marker.call("POST", start).raise_for_status()
        return marker

    def call(self, method, path, **options):
        return self.client.request(method, f"{self.path}/{path}".rstrip("/"), **options)

    def ok(self, method, path, **options):
        reply = self.call(method, path, **options)
        assert reply.is_success, reply.text
        return reply.json()

    def next(self, marker="one"):
        return self.ok("GET", f"questions/1/next?marker={marker}")["answer"]

    def progress(self):
        return self.ok("GET", "questions/1")

    def answers(self, **filters):
        return self.ok("GET", "questions/1/answers", params={"limit": 200, **filters})["answers"]

    def mark(self, answer, scores=None, marker="one", **more):
        body = {"answer": answer["id"], "version": answer["version"], "marker": marker}
        return self.call("POST", "marks", json={**body, "scores": scores or truth(answer["text"]), **more})

    def mark_while(self, stage, after_each=lambda: None):
        while True:
            found = self.ok("GET", "questions/1/next?marker=one")
            if found["progress"]["stage"] != stage or found["answer"] is None:
                return
            assert self.mark(found["answer"]).status_code == 201
            after_each()

    def group(self, answers, scores=truth, marker="one"):
        marked = [{"answer": own["id"], "version": own["version"], "scores": scores(own["text"])} for own in answers]
        return self.call("POST", "groups", json={"marker": marker, "answers": marked})

    def signed(self, path, **more):
        return self.call("POST", path, json={"marker": "head", **more})

    def student(self, identifier):
        (found, *_) = self.answers(search=identifier, students=True)
        return self.ok("GET", f"copies/{found['students'][0]['number']}")

    def appeal(self, identifier, scores, **more):
        seen = self.student(identifier)
        return self.signed("appeals", number=seen["copy"]["number"], version=seen["version"], scores=scores, **more)

    def rename(self, before, after, **params):
        rubric = self.ok("GET", "")["rubric"]
        question = rubric["questions"]["q1"]
        question["criteria"] = {after if name == before else name: own for name, own in question["criteria"].items()}
        params = params or {"renamed": json.dumps({"q1": {before: after}})}
        return self.call("PUT", "rubric", params=params, content=json.dumps(rubric))

    def export(self, name):
        reply = self.call("GET", f"exports/{name}")
        assert reply.status_code == 200, reply.text
        return reply.content

    def table(self, name):
        return list(csv.DictReader(io.StringIO(self.export(name).decode("utf-8-sig"))))


class Class(Marker):
    """An exam that is marked in groups."""

    @classmethod
    def starting(cls, client, content, rubric=RUBRIC, way="groups", **settings):
        return super().starting(client, content, rubric, start=f"grid/start?way={way}", **settings)

    def screen(self, **params):
        return self.ok("GET", "grid/1/screen", params=params)

    def confirm(self, cards, scores=truth):
        cards = [
            {
                "answer": c["id"],
                "version": c["version"],
                "scores": scores(c["text"]),
                "suggested": c.get("suggested", {}),
            }
            for c in cards
        ]
        body = {"marker": "one", "rubric_version": self.progress()["rubric_version"], "cards": cards}
        return self.call("POST", "grid/1/marks", json=body)


def totals(marker):
    """Of the students who have a mark."""
    results = map(json.loads, marker.export("marks.jsonl").splitlines())
    return {own["id"]: own["total"] for own in results if own["decision"] != "review"}


_SITE = []


def app_of(library):
    """The one site of this process, with these exams. Building its routes takes longer than most tests do."""
    if not _SITE:
        _SITE.append(create_app(library))
    open_library(_SITE[0], library)
    return _SITE[0]


def client_of(app):
    """A client of an app in this process, with its token."""
    return TestClient(app, base_url="http://127.0.0.1", headers={"authorization": f"Bearer {app.state.access.token}"})


def client_at(link):
    """A client of a real server, from the link that it printed."""
    headers = {"authorization": f"Bearer {link.split('?token=')[1]}"}
    return httpx.Client(base_url=link.split("#")[0], headers=headers, trust_env=False, timeout=None)


@contextmanager
def server(folder, *options, token=""):
    """A real `konkyo serve`, with a fixed random order: yields its process and the link that it printed."""
    command = [sys.executable, "-c", _SEEDED, "serve", "--port", "0", "--data", str(folder / "exams"), *options]
    environment = {**os.environ, "KONKYO_TOKEN": token}
    log = folder / "server.log"
    with log.open("wb") as output, subprocess.Popen(command, stderr=output, env=environment) as process:

        def link():
            said = log.read_text(encoding="utf-8")
            assert process.poll() is None, said
            return re.search(r"is at (\S+)\s", said)

        try:
            yield process, wait_for(link)[1]
        finally:
            process.terminate()
            process.wait()
    assert "Traceback" not in log.read_text(encoding="utf-8")
