import csv
import json
import os
import random
import secrets
import tempfile
from unittest.mock import patch

import pytest

from konkyo import Grader, read_sheet
from konkyo._cli.main import main
from konkyo._demo import demo_sheet
from konkyo._run import work_folder
from konkyo._run.ray_cluster import NO_TPUS, RAY_ENVIRONMENT, without_head_services

_TOKEN = secrets.token_hex(16)


@pytest.fixture
def konkyo(capsys):
    """Run a command in this process, and return its exit status and standard error."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, capsys.readouterr().err

    return run


@pytest.fixture(scope="session")
def marked(tmp_path_factory):
    """Two questions with different criteria."""
    records = [answer.to_record() for answer in read_sheet(demo_sheet()) if answer.scores][:160]
    for record in records[80:]:
        record.update(question="問2", scores={"score": record["scores"]["B"]}, evidence={})
    path = tmp_path_factory.mktemp("marked") / "marked.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.fixture(scope="session")
def model(marked):
    folder = marked.with_name("model")
    Grader.fit(read_sheet(marked), model="quick").save(folder)
    return folder


@pytest.fixture
def sheet(tmp_path, monkeypatch):
    """205 answers in 11 shards, odd ones among them. The second question first comes up in the sixth shard."""
    monkeypatch.setattr(work_folder, "SHARD_ANSWERS", 20)
    chance = random.Random(0)
    texts = [answer.text for answer in read_sheet(demo_sheet())]
    odd = ["", "あ" * 60, "空気が\u2028冷える\x85から\n𠮟", "=1+1"]
    rows = [
        [f"{number:03}", "問2" if number > 100 and number % 2 else "問1", text, f"生徒{number}"]
        for number, text in enumerate([*chance.choices(texts, k=201), *odd])
    ]
    path = tmp_path / "answers.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["id", "question", "text", "memo"], *rows])
    return path


@pytest.fixture(scope="module")
def ray_environment():
    """Keeps Ray on loopback, out of the home folder, and away from any other Ray on this machine."""
    # Not pytest's folder, whose path is too long for a socket's name.
    with tempfile.TemporaryDirectory(prefix="ray") as folder:
        own = {"RAY_TMPDIR": folder, "RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": _TOKEN}
        with patch.dict(os.environ, RAY_ENVIRONMENT | own):
            pytest.importorskip("ray")
            from ray._private import ray_constants

            with patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False):
                yield


@pytest.fixture(scope="module")
def cluster(ray_environment, tmp_path_factory):
    """Two real nodes of one core, each with a temporary folder of its own and no Hugging Face cache."""
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    cluster.disks = [tmp_path_factory.mktemp(name) for name in ("head", "worker")]
    try:
        for disk in cluster.disks:
            own = {"TMPDIR": str(disk), "HF_HOME": str(disk / "hub"), "HF_HUB_OFFLINE": "1"}
            with without_head_services(), patch.dict(os.environ, own):
                cluster.add_node(num_cpus=1, resources=NO_TPUS, node_ip_address="127.0.0.1", include_dashboard=False)
        yield cluster
    finally:
        cluster.shutdown()
