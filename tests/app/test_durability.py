import errno
import os
import sqlite3
from contextlib import closing
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote, urlsplit

import pytest
from app.classroom import Marker, client_at, client_of, server, sheet, texts, truth, wait_for

from konkyo._app.server import create_app
from konkyo._exam import migrations
from konkyo._exam.library import Library
from konkyo._exam.store import Exam, database_uri


def test_saved_marks_survive_a_kill_during_training_and_training_resumes(tmp_path):
    (tmp_path / "class.csv").write_bytes(sheet(texts()))
    with server(tmp_path) as (process, link), client_at(link) as client:
        marker = Marker.starting(client, sheet(texts()))
        marker.mark_while("sample")
        # The training process is still starting up, and marking goes on without it.
        assert marker.mark(marker.next()).status_code == 201
        process.kill()
    with server(tmp_path, str(tmp_path / "class.csv")) as (_, link):
        assert f"#/exams/{marker.id}?token=" in link
        with client_at(link) as client:
            marker = Marker(client, marker.id)
            saved = marker.answers(decision="marked")
            assert len(saved) == 41
            assert all({n: m["score"] for n, m in own["marks"].items()} == truth(own["text"]) for own in saved)
            progress = wait_for(lambda: not (found := marker.progress())["learning"] and found)
            assert (progress["failure"], progress["marked"], progress["automatic"] > 0) == (None, 41, True)
            assert client.delete(marker.path).status_code == 204
            assert list((tmp_path / "exams").iterdir()) == []


def test_commits_wait_for_the_disk(marker, library):
    with library.exam(marker.id).writing() as db:
        assert db._one("PRAGMA synchronous")[0] == 2


@pytest.fixture
def training_client(library):
    with client_of(create_app(library)) as client:
        yield client


def test_a_training_process_that_dies_is_reported_and_deleting_ends_the_next(training_client, library):
    marker, trainer = Marker.starting(training_client, sheet(texts())), training_client.app.state.trainer
    marker.mark_while("sample")
    first = wait_for(lambda: trainer._worker)
    first.kill()
    assert "stopped unexpectedly" in wait_for(lambda: marker.progress()["failure"])["message"]
    assert marker.mark(marker.next()).status_code == 201
    marker.ok("DELETE", "questions/1/model")
    second = wait_for(lambda: trainer._worker is not first and trainer._worker)
    assert training_client.delete(marker.path).status_code == 204
    assert (not second.is_alive(), list(library.folder.iterdir())) == (True, [])
    assert marker.call("GET", "").status_code == 404


def test_a_deletion_that_was_cut_short_is_finished_at_the_next_start(marker, library):
    library.close()
    (library.folder / marker.id).rename(library.folder / f".unfinished-{marker.id}")
    assert list(Library(library.folder).folder.iterdir()) == []


def test_an_older_database_is_upgraded_and_a_newer_one_is_left_alone(marker, library, monkeypatch):
    marker.mark(marker.next())
    library.close()
    with monkeypatch.context() as later:
        later.setattr(migrations, "MIGRATIONS", (*migrations.MIGRATIONS, ("ALTER TABLE exam ADD COLUMN term TEXT;",)))
        assert marker.progress()["marked"] == 1
        library.close()
    assert "Upgrade Konkyo" in marker.call("GET", "").json()["error"]["message"]
    assert "Upgrade Konkyo" in marker.client.get("/v1/exams").json()["exams"][0]["problem"]["message"]
    with closing(sqlite3.connect(library.folder / marker.id / "exam.sqlite")) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (len(migrations.MIGRATIONS) + 1,)


@pytest.mark.parametrize(
    ("path", "opened"),
    [(r"\\school\share\試験 #1\exam.sqlite", "//school/share/"), (r"C:\試験 #1\exam.sqlite", "/C:/")],
)
def test_a_windows_path_has_no_host_in_its_uri(path, opened):
    parts = urlsplit(database_uri(PureWindowsPath(path)))
    assert (parts.netloc, unquote(parts.path), parts.query) == ("", f"{opened}試験 #1/exam.sqlite", "mode=rw")


def test_exams_open_from_a_path_that_begins_as_a_shares_does(tmp_path):
    with closing(Library(Path(f"/{tmp_path}/試験 #1?"))) as library:
        assert library.exam(library.create("class.csv", sheet(texts(2))).id).folder.as_posix().startswith("//")


def test_a_full_disk_is_507_and_names_no_path(marker, library, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(library.folder))

    def connect_without_room(exam, connect=Exam._connect):
        connection = connect(exam)
        connection.execute("PRAGMA max_page_count = 1")
        return connection

    monkeypatch.setattr(os, "fsync", full)
    monkeypatch.setattr(Exam, "_connect", connect_without_room)
    upload = marker.client.post("/v1/exams?file=more.csv", content=sheet(texts(2)))
    for reply in (upload, marker.call("GET", "exports/marks.csv"), marker.group(marker.answers())):
        assert (reply.status_code, "disk" in reply.text, "exams/" in reply.text) == (507, True, False)
    assert (marker.progress()["marked"], library.ids()) == (0, [marker.id])
