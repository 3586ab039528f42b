"""Every kind of model, as each version of the folder stored it. Never remake an archive: add one for a new version.

The answers are synthetic and model-labelled, and the pretrained networks are tiny ones with random weights.
"""

import json
import tarfile
from pathlib import Path

import pytest
from papers.keywords import KEY
from scripted_llm import ScriptedServer, by_phrase

from konkyo import Grader, read_sheet

STORED = [
    (1, "", "cascade"),
    *((2, "", name) for name in ["quick", "standard", "cascade", "reader", "llm"]),
    *((3, "", name) for name in ["quick", "llm", "ignoring"]),
    (1, "_papers", "bayesian-cnn"),
    *((2, "_papers", name) for name in ["bayesian-cnn", "ignoring"]),
]
# Another processor may round one of int8's values the other way.
CLOSE = {1: 2e-3, 2: 2e-2, 3: 2e-3}


@pytest.mark.parametrize(("version", "part", "name"), STORED)
def test_a_model_folder_keeps_its_scores_and_probabilities(version, part, name, tmp_path):
    with tarfile.open(Path(__file__).with_name("models") / f"version-{version}{part}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    places = {"encoder": tmp_path / "encoder", "reader": tmp_path / "reader"}
    with ScriptedServer(by_phrase(KEY)) as server:
        grader = Grader.load(
            tmp_path / f"model-{name}", device="cpu", llm_url=server.url, llm_name="scripted", **places
        )
        results = grader.grade(read_sheet(tmp_path / "answers.jsonl"))
    expected = map(json.loads, (tmp_path / f"model-{name}.jsonl").read_text().splitlines())
    for found, stored in zip((result.to_record() for result in results), expected, strict=True):
        assert (found["total"], found["model"]) == (stored["total"], stored["model"])
        assert found["decision"] in ("review", stored["decision"])
        for criterion, mark in stored["criteria"].items():
            chances = found["criteria"][criterion]["probabilities"]
            assert chances == pytest.approx(mark["probabilities"], abs=CLOSE[version])


def test_a_model_whose_rubric_is_of_an_older_version_keeps_its_name_when_saved_again(tmp_path):
    with tarfile.open(Path(__file__).with_name("models") / "version-3.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    Grader.load(tmp_path / "model-quick").save(tmp_path / "again")
    results = Grader.load(tmp_path / "again").grade(read_sheet(tmp_path / "answers.jsonl"))
    expected = map(json.loads, (tmp_path / "model-quick.jsonl").read_text().splitlines())
    assert [result.model for result in results] == [stored["model"] for stored in expected]
