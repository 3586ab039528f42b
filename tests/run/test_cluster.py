"""On a real Ray cluster of two nodes. The last test kills one of them."""

import json
import os
import shutil
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

from konkyo import Grader, InputError, read_sheet
from konkyo._files import write_sheet
from konkyo._files.refusals import check_answer_length
from konkyo._run import ray_cluster
from konkyo._run.ray_cluster import connected
from konkyo._run.tasks import run_tasks
from konkyo._run.work_folder import Work


@pytest.fixture(scope="module")
def address(cluster):
    """One connection for all the tests, so that the workers start once."""
    with connected(cluster.address):
        yield cluster.address


def on(node):
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    return {"scheduling_strategy": NodeAffinitySchedulingStrategy(node.node_id, soft=False)}


def depots(disk):
    return list(disk.glob("konkyo-*"))


def digests(folder):
    return {path.name: sha256(path.read_bytes()).hexdigest() for path in folder.iterdir()}


def test_an_input_error_crosses_back_whole(address):
    with pytest.raises(InputError) as raised:
        list(run_tasks(check_answer_length, ["a" * 60_000], ray=address))
    assert type(raised.value) is InputError
    assert str(raised.value).startswith("the answer has 60,000 characters")
    assert "60,000 文字" in raised.value.message_ja


def test_a_task_whose_process_dies_is_run_again(address, tmp_path):
    died = tmp_path / "died"

    def square(number):
        if number == 3 and not died.exists():
            died.touch()
            os._exit(9)
        return number**2

    assert sorted(run_tasks(square, range(8), ray=address)) == [(number, number**2) for number in range(8)]
    assert died.exists()


def test_files_reach_each_node_without_a_shared_disk(cluster, address, tmp_path, monkeypatch):
    import ray

    monkeypatch.setattr(ray_cluster, "_CHUNK_BYTES", 7)
    wanted = {"config.json": b"", "model.safetensors": bytes(range(100))}
    folder = tmp_path / "encoder"
    folder.mkdir()
    for name, content in (wanted | {"pytorch_model.bin": b"the same weights again"}).items():
        (folder / name).write_bytes(content)
    with ray_cluster.shipping(address) as ship:
        parcels = ship("encoder", folder), ship("vectors", folder / "pytorch_model.bin")
        shutil.rmtree(folder)
        unpack = ray.remote(lambda: [parcel.open() for parcel in parcels])
        for node, disk in zip(cluster.list_all_nodes(), cluster.disks, strict=True):
            encoder, vectors = map(Path, ray.get(unpack.options(**on(node)).remote()))
            assert encoder.is_relative_to(disk.resolve())
            assert {path.name: path.read_bytes() for path in encoder.iterdir()} == wanted
            assert (vectors.name, vectors.read_bytes()) == ("pytorch_model.bin", b"the same weights again")
    assert not any(depots(disk) for disk in cluster.disks)


def test_training_gives_the_same_model(konkyo, address, marked, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    with threadpool_limits(1):
        assert konkyo("train", marked, "--model", "quick", "-o", tmp_path / "here")[0] == 0
    assert konkyo("train", marked, "--model", "quick", "-o", tmp_path / "there", "--ray", address)[0] == 0
    assert digests(tmp_path / "there") == digests(tmp_path / "here")


def test_an_experiment_gives_the_same_figures(konkyo, address, marked, tmp_path):
    sheet = tmp_path / "few.jsonl"
    write_sheet(sheet, [answer for answer in read_sheet(marked) if answer.question == "問2"][:20])
    command = ["reproduce", "explanations", sheet, "--seeds", 2, "--epochs", 1, "--points", 2, "--losses", "uns"]
    command += ["--keep-sparse", "--criteria", next(iter(read_sheet(sheet)[0].scores))]
    assert konkyo(*command, "-o", tmp_path / "here", "--workers", 1)[0] == 0
    assert konkyo(*command, "-o", tmp_path / "there", "--ray", address)[0] == 0
    assert (tmp_path / "there/results.csv").read_bytes() == (tmp_path / "here/results.csv").read_bytes()


def test_grading_gives_the_same_results_and_summary(konkyo, cluster, address, model, sheet):
    command = ["grade", model, sheet, "-o", sheet.with_name("out.csv"), "--max-error", 0.02]
    here, expected = konkyo(*command), sheet.with_name("out.csv").read_bytes()
    sheet.with_name("out.csv").unlink()
    status, said = konkyo(*command, "--ray", address)
    assert status == 0
    assert said.partition("205 answers:")[2] == here[1].partition("205 answers:")[2] != ""
    assert sheet.with_name("out.csv").read_bytes() == expected
    assert not any(depots(disk) for disk in cluster.disks)


@pytest.mark.parametrize("name", ["standard", "reader"])
def test_pretrained_models_travel_to_workers_that_cannot_fetch_them(
    konkyo, address, marked, tmp_path, monkeypatch, encoder_folder, reader_folder, name
):
    from konkyo.scorers import _hub

    answers = [answer for answer in read_sheet(marked) if answer.question == "問2"]
    taught, asked, model = tmp_path / "taught.jsonl", tmp_path / "asked.jsonl", tmp_path / "model"
    write_sheet(taught, [replace(answer, evidence={}) for answer in answers[:50]])
    write_sheet(asked, [replace(answer, scores={}) for answer in answers[50:]])
    rubric = tmp_path / "rubric.json"
    rubric.write_text(json.dumps({"questions": {"問2": {"criteria": {"score": {"claims": ["温度が下がる。"]}}}}}))
    # Only this process knows the names, as if it alone had downloaded them.
    folders = {"example/encoder": encoder_folder, "example/reader": reader_folder}
    monkeypatch.setattr(_hub, "local_folder", lambda _, name: folders[name])
    options = ["encoder", "reader"] if name == "reader" else ["encoder"]
    flags = [f"--{option}=example/{option}" for option in options]

    assert konkyo("train", taught, "-o", model, "--rubric", rubric, "--model", name, *flags, "--ray", address)[0] == 0
    manifest = (model / "konkyo.json").read_text(encoding="utf-8")
    assert all(f'"{option}": "example/{option}"' in manifest for option in options)
    assert konkyo("grade", model, asked, "-o", tmp_path / "there.jsonl", "--ray", address)[0] == 0
    there = [json.loads(line) for line in (tmp_path / "there.jsonl").read_bytes().splitlines()]
    here = Grader.load(model).grade(read_sheet(asked))
    assert [(r["id"], r["total"], r["model"]) for r in there] == [(r.id, r.total, r.model) for r in here]
    # The workers have one thread and this process may have more, which changes the order of sums.
    assert [r["confidence"] for r in there] == pytest.approx([r.confidence for r in here], abs=1e-3)


def test_a_node_killed_midway_loses_and_repeats_no_answer(konkyo, cluster, address, model, sheet, monkeypatch):
    import ray

    here, there = sheet.with_name("here.jsonl"), sheet.with_name("there.jsonl")
    konkyo("grade", model, sheet, "-o", here)
    own_model = shutil.copytree(model, sheet.with_name("model"))

    # With the head's one core taken, the node that is killed is sure to be the one at work.
    @ray.remote(num_cpus=1)
    class Blocker:
        def ready(self):
            return True

    blocker = Blocker.options(**on(cluster.head_node)).remote()
    ray.get(blocker.ready.remote())
    add, added, used_by_the_end = Work.add, [], []

    def add_and_kill(self, number, shard):
        add(self, number, shard)
        added.append(number)
        used_by_the_end[:] = [bool(depots(disk)) for disk in cluster.disks]
        if len(added) == 3:
            assert used_by_the_end == [False, True]
            cluster.remove_node(*cluster.worker_nodes, allow_graceful=False)
            shutil.rmtree(own_model)
            ray.kill(blocker)

    monkeypatch.setattr(Work, "add", add_and_kill)
    assert konkyo("grade", own_model, sheet, "-o", there, "--ray", address)[0] == 0
    assert used_by_the_end == [True, True]
    assert sorted(added) == list(range(11))
    assert [json.loads(line)["id"] for line in there.read_bytes().splitlines()] == [f"{n:03}" for n in range(205)]
    assert there.read_bytes() == here.read_bytes()
