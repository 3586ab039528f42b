"""The process in which models learn."""

import os
import subprocess
import sys
from functools import partial

import pytest

from konkyo._core.messages import Text
from konkyo._exam.worker import Worker


def test_a_message_comes_back_in_both_languages_and_a_crash_is_an_error():
    worker = Worker()
    try:
        assert worker.call(partial(Text, "No memory.", "メモリ不足です。")).ja == "メモリ不足です。"
        with pytest.raises(ChildProcessError):
            worker.call(partial(os._exit, 1))
    finally:
        worker.kill()


def test_a_busy_worker_ends_with_a_server_that_is_killed():
    job = "import time; print(flush=True); time.sleep(300)"
    script = f"import functools, konkyo._exam.worker as w; w.Worker().call(functools.partial(exec, {job!r}))"
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as server:
        assert server.stdout.readline()
        server.kill()
        # The worker inherits these pipes, which therefore close only when it has gone.
        assert server.communicate(timeout=60) == (b"", b"")


def test_the_worker_imports_nothing_from_the_working_folder(tmp_path, monkeypatch):
    for name in ("pickle", "colorsys"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    monkeypatch.delenv("PYTHONSAFEPATH", raising=False)
    worker = Worker()
    try:
        assert worker.call(partial(eval, "__import__('colorsys').ONE_THIRD")) == 1 / 3
    finally:
        worker.kill()
    assert "PYTHONSAFEPATH" not in os.environ
