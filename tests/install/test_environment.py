"""What `./run` asks pip for, and what is said where an extra is absent."""

import runpy
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from konkyo import InputError
from konkyo.papers._word_vectors import read_vectors, train_vectors

ROOT = Path(__file__).parents[2]


@pytest.fixture
def set_up(tmp_path, monkeypatch):
    """Runs the script with a pip that notes each request, and grants those that hold none of `refused`."""
    main = runpy.run_path(str(ROOT / "scripts/environment.py"))["main"]
    monkeypatch.delenv("KONKYO_TORCH_INDEX", raising=False)
    monkeypatch.setattr(sys, "platform", "linux")

    def run(*arguments, refused=(), gpu=None):
        asked = []

        def install(*request, quietly=False):
            asked.append(" ".join(request))
            return not any(asked[-1].endswith(word) for word in refused)

        monkeypatch.setattr("shutil.which", lambda name: gpu)
        main.__globals__.update(FOLDER=tmp_path, PYTHON=Path(sys.executable), create=lambda: None, install=install)
        main("requirements.txt", *arguments)
        return asked

    return run


def test_word_vectors_add_the_papers_extra_once(set_up):
    assert "-r requirements.txt" in set_up("demo")[-1]
    assert set_up("mark", "vectors.csv") == []
    assert "-r requirements-papers.txt" in set_up("train", "--vectors=a.bin")[-1]
    assert set_up("reproduce", "--corpus", "a.txt") == []


def test_with_no_gpu_the_cpu_build_of_pytorch_comes_first(set_up):
    *_, torch, rest = set_up(refused=["--no-index", "+cpu"])
    assert "+cpu --index-url" in torch
    assert "-r requirements.txt" in rest


def test_the_default_build_is_taken_if_the_cpu_build_cannot_be_had(set_up, capsys):
    assert "-r requirements.txt" in set_up(refused=["--no-index", "cpu"])[-1]
    assert "Taking the default build" in capsys.readouterr().err


def test_a_gpu_gets_the_default_build(set_up):
    assert set_up(gpu="/usr/bin/nvidia-smi") == ["-r requirements.txt --editable ."]


def test_the_pins_cover_the_dependencies_and_leave_out_the_extra():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = dict(line.split("==") for line in (ROOT / "requirements.txt").read_text().splitlines() if "==" in line)
    assert [str(own) for own in map(Requirement, project["dependencies"]) if pins[own.name] not in own.specifier] == []
    assert not {Requirement(own).name for own in project["optional-dependencies"]["papers"]} & set(pins)


@pytest.mark.parametrize("use", [read_vectors, lambda path: train_vectors(path, "ja", 0)])
def test_the_absent_extra_is_named_with_its_command(monkeypatch, use):
    monkeypatch.setitem(sys.modules, "gensim", None)
    with pytest.raises(InputError, match=r"pip install '\.\[papers\]'"):
        use(Path(__file__))
