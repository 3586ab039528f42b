import pytest
from app.classroom import Marker, sheet, texts
from fastapi.testclient import TestClient

from konkyo._app.exams.library import Library
from konkyo._app.exams.models import needs_training
from konkyo._app.exams.trainer import Trainer
from konkyo._app.exams.training import train_question
from konkyo._app.web.app import create_app


@pytest.fixture
def library(tmp_path, monkeypatch):
    monkeypatch.setattr("konkyo._app.exams.library.secrets.randbits", lambda bits: 0)
    return Library(tmp_path / "exams")


@pytest.fixture
def client(library, monkeypatch):
    """The app in this process. It trains only when a test says so, by `train`."""
    monkeypatch.setattr(Trainer, "check", lambda self, exam: None)
    with TestClient(create_app(library), base_url="http://127.0.0.1") as client:
        yield client


@pytest.fixture
def marker(client):
    return Marker.starting(client, sheet(texts()))


@pytest.fixture
def train(library):
    def train_if_due(marker):
        exam = library.exam(marker.id)
        with exam.reading() as db:
            is_due = needs_training(db, db.question(1))
        if is_due:
            train_question(exam, 1)
        return is_due

    return train_if_due


@pytest.fixture
def reviewed(marker, train):
    """Nothing is left for a person, and the rest are automatic."""
    marker.mark_while("sample")
    assert train(marker)
    marker.mark_while("review", lambda: train(marker))
    assert marker.progress()["automatic"] > 30
    return marker
