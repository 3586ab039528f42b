import itertools
import math
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from konkyo import InputError
from konkyo._files.refusals import check_answer_length
from konkyo._run import ray_cluster
from konkyo._run.ray_cluster import resources_for
from konkyo._run.tasks import Needs, run_tasks


@pytest.mark.parametrize("workers", [1, 2])
def test_each_result_comes_once_with_its_index(workers):
    found = run_tasks(math.factorial, range(9), workers=workers)
    assert sorted(found) == [(n, math.factorial(n)) for n in range(9)]


@pytest.mark.parametrize("workers", [1, 2])
def test_tasks_are_read_only_a_little_ahead(workers):
    endless = itertools.count()
    with closing(run_tasks(abs, endless, workers=workers)) as found:
        next(found)
    assert next(endless) <= 2 * workers


def test_an_input_error_crosses_back_in_both_languages():
    with pytest.raises(InputError, match="60,000 characters") as raised:
        list(run_tasks(check_answer_length, ["", "a" * 60_000], workers=2))
    assert "60,000 文字" in raised.value.message_ja


def test_a_dead_process_is_explained():
    with pytest.raises(InputError, match="fewer workers"):
        list(run_tasks(os._exit, [1], workers=2))


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_leaves_no_orphans(stop):
    script = (
        "import signal, time; from konkyo._run.tasks import run_tasks\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "for _ in run_tasks(time.sleep, [0, 300, 300, 300], workers=2): print(flush=True)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(getattr(signal, stop))
        # The workers inherit these pipes, which therefore close only when the last has gone.
        process.communicate(timeout=120)
    assert process.returncode == -getattr(signal, stop)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(ray_cluster, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install '\.\[ray\]'"):
        list(run_tasks(abs, [1], ray="local"))


@pytest.mark.parametrize("address", ["", "auto", "127.0.0.1", "127.0.0.1:port", "127.0.0.1:99999", "ray://127.0.0.1:1"])
def test_a_malformed_address_is_refused(address, monkeypatch):
    monkeypatch.setattr(ray_cluster, "find_spec", lambda name: True)
    with pytest.raises(InputError, match="HOST:PORT"):
        ray_cluster.check_ray(address)


def test_an_address_where_nothing_listens_is_refused(konkyo, model, sheet, monkeypatch):
    monkeypatch.setattr(ray_cluster, "find_spec", lambda name: True)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        status, said = konkyo("grade", model, sheet, "-o", sheet.with_name("out.jsonl"), "--ray", address)
    assert status == 2
    assert f"No Ray cluster answers at {address}" in said
    assert list(sheet.parent.iterdir()) == [sheet]


def test_a_web_server_is_not_taken_for_a_cluster(monkeypatch):
    monkeypatch.setattr(ray_cluster, "find_spec", lambda name: True)
    with socket.create_server(("127.0.0.1", 0)) as server:

        def answer():
            with server.accept()[0] as link:
                link.recv(100)
                link.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

        threading.Thread(target=answer, daemon=True).start()
        with pytest.raises(InputError, match="something else is listening"):
            ray_cluster.check_ray(f"127.0.0.1:{server.getsockname()[1]}")


@pytest.mark.parametrize(("count", "cores"), [(1, 4), (3, 4), (4, 3), (5, 2), (7, 1), (None, 1)])
def test_a_few_tasks_share_the_cores(count, cores):
    assert resources_for(Needs(), count, [{"CPU": 4}, {"CPU": 9}])["num_cpus"] == cores


def test_a_task_never_asks_for_more_than_the_cluster_has():
    needs, small, with_gpu = Needs(memory=200, gpu=True), {"CPU": 1, "memory": 50}, {"CPU": 8, "memory": 900, "GPU": 1}
    assert resources_for(needs, None, [small]) == {"num_cpus": 1, "num_gpus": 0, "memory": 50}
    assert resources_for(needs, None, [small, with_gpu]) == {"num_cpus": 1, "num_gpus": 1, "memory": 200}
