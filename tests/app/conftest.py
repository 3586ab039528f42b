import os
import shutil

import pytest
from app.classroom import Marker, app_of, client_at, client_of, server, sheet, texts
from playwright.sync_api import expect, sync_playwright

from konkyo._exam.library import Library
from konkyo._exam.models import needs_training
from konkyo._exam.trainer import Trainer
from konkyo._exam.training import train_for_groups, train_question

PATIENCE = 120_000


@pytest.fixture
def library(tmp_path, monkeypatch):
    monkeypatch.setattr("konkyo._exam.library.secrets.randbits", lambda bits: 0)
    monkeypatch.setattr("konkyo._exam.library.AUTO_MODEL", "quick")
    return Library(tmp_path / "exams")


@pytest.fixture
def client(library, monkeypatch):
    """The app in this process. It trains only when a test says so, by `train`."""
    monkeypatch.setattr(Trainer, "check", lambda self, exam, watched=None: None)
    with client_of(app_of(library)) as client:
        yield client


@pytest.fixture
def marker(client):
    return Marker.starting(client, sheet(texts()))


@pytest.fixture
def train(library):
    def train_if_due(marker):
        exam = library.exam(marker.id)
        with exam.snapshot() as db:
            is_due = needs_training(db, db.question(1))
        if is_due:
            train_question(exam, 1)
        return is_due

    return train_if_due


@pytest.fixture
def learn(library):
    """For a question in groups."""

    def until_up_to_date(group, question=1):
        exam = library.exam(group.id)
        while True:
            with exam.snapshot() as db:
                if not needs_training(db, db.question(question)):
                    return
            train_for_groups(exam, question)

    return until_up_to_date


@pytest.fixture
def reviewed(marker, train):
    """Nothing is left for a person, and the rest are automatic."""
    marker.mark_while("sample")
    assert train(marker)
    marker.mark_while("review", lambda: train(marker))
    assert marker.progress()["automatic"] > 30
    return marker


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None and not os.environ.get("CI"):
        pytest.skip("There is no chromium on PATH. Install it to test the app's pages.")
    assert chromium, "CI must have chromium on PATH."
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, timeout=PATIENCE)


@pytest.fixture(scope="module")
def link(browser, tmp_path_factory):
    with server(tmp_path_factory.mktemp("server")) as (_, printed):
        yield printed


@pytest.fixture
def api(link):
    with client_at(link) as client:
        yield client


@pytest.fixture
def locale():
    return "en"


@pytest.fixture
def page(browser, link, locale):
    """Fails the test on a script error, a breach of the page's policy, or a request to anywhere else."""
    page, faults, origin = browser.new_page(locale=locale), [], link.split("#")[0]
    page.set_default_timeout(PATIENCE)
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
    page.on("request", lambda request: origin not in request.url and faults.append(request.url))
    page.goto(link)
    page.wait_for_selector(".drop")
    yield page
    page.close()
    assert faults == []
