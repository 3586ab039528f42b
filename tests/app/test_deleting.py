"""Deleting an exam deletes all that was derived from it."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from app.classroom import RUBRIC, Class, sheet, texts
from scripted_llm import ScriptedServer

from konkyo import Answer, Grader
from konkyo._exam.training import run_job
from konkyo.scorers import _hub
from konkyo.scorers._cache import open_cache
from konkyo.scorers._reader.entailment import Entailment

NOTHING = '{"c1": {"score": 0}, "c2": {"score": 0}}'


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("KONKYO_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def learn(library):
    """One job of the training process, run in this one."""

    def run(group):
        assert run_job(library.folder / group.id, 1, in_groups=True) is None

    return run


def entries(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("SELECT count(*) FROM entries").fetchone()[0]


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def asking(client, llm, count=6):
    group = Class.starting(client, sheet(texts(count)), model="llm")
    group.ok("PUT", "llm", json={"url": llm.url, "name": llm.name})
    return group


def test_replies_go_with_their_exam_and_another_exams_stay(client, library, learn, cache, tmp_path):
    with ScriptedServer(lambda text: NOTHING) as llm:
        doomed, other = asking(client, llm), asking(client, llm)
        learn(doomed), learn(other)
    replies = library.folder / other.id / "cache" / "replies.sqlite"
    assert os.name == "nt" or not any(path.stat().st_mode & 0o077 for path in (replies, *files(cache)))
    assert client.delete(doomed.path).status_code == 204
    assert entries(replies) > 6
    assert client.delete(other.path).status_code == 204
    assert files(tmp_path) == []


def test_readings_go_with_their_exam(client, library, learn, cache, tmp_path, reader_folder, monkeypatch):
    monkeypatch.setattr(_hub, "local_folder", lambda download, name: reader_folder)
    monkeypatch.setattr("konkyo.scorers._reader.entailment._shared", Entailment)
    learn(group := Class.starting(client, sheet(texts(6)), model="reader"))
    question = group.ok("GET", "rubric-form")["questions"][0]
    group.ok("POST", "rubric-form/try", json={"question": question, "text": "A pupil's answer, pasted in."})
    assert entries(library.folder / group.id / "cache" / "readings.sqlite") > 6
    assert client.delete(group.path).status_code == 204
    assert files(tmp_path) == []


def test_an_older_exam_takes_with_it_what_it_left_in_the_shared_cache(client, library, cache):
    for name in ("readings", "replies"):
        open_cache(name).put({b"k" * 16: b"derived from an answer" * 2000})
    with ScriptedServer(lambda text: NOTHING) as llm:
        newer, older = asking(client, llm), asking(client, llm)
        answers = [Answer(question="q1", text=text) for text in texts(3)]
        Grader.fit(answers, model="llm", rubric=RUBRIC, **llm.options).predict(answers)
    shutil.rmtree(library.folder / older.id / "cache")
    before = entries(cache / "replies.sqlite")
    assert client.delete(newer.path).status_code == 204
    assert (entries(cache / "readings.sqlite"), entries(cache / "replies.sqlite")) == (1, before)
    assert client.delete(older.path).status_code == 204
    assert (entries(cache / "readings.sqlite"), entries(cache / "replies.sqlite")) == (0, before - 1)
    assert not any(b"derived from" in path.read_bytes() for path in files(cache))


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions.")
def test_an_older_cache_becomes_its_owners_alone_once_opened(cache):
    cache.mkdir()
    for name in ("readings.sqlite", "replies.sqlite"):
        (cache / name).touch()
        (cache / name).chmod(0o644)
    open_cache("readings").put({b"key": b"value"})
    assert {path.stat().st_mode & 0o777 for path in files(cache)} == {0o600}
