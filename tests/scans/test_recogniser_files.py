"""Finding, fetching and checking the recogniser."""

import hashlib
import shutil

import numpy as np
import pytest
import yaml
from huggingface_hub import constants

from konkyo import InputError
from konkyo._scans import recogniser_files
from konkyo._scans.recogniser import Recogniser
from konkyo._scans.recogniser_files import RECOGNISER, WHEEL_SHA256, find_recogniser
from konkyo.scorers._hub import cache_of


@pytest.fixture
def wheel(tmp_path, monkeypatch):
    """The wheel's file, on a machine with no network and an empty cache."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.delenv("KONKYO_RECOGNISER", raising=False)
    return find_recogniser(download=False)


def test_the_wheels_copy_stands_in_for_a_download_that_fails(wheel, monkeypatch):
    copy = find_recogniser()
    assert hashlib.sha256((copy / "inference.onnx").read_bytes()).hexdigest() == WHEEL_SHA256
    monkeypatch.setattr(recogniser_files, "find_spec", lambda name: None)
    assert find_recogniser() == copy
    (copy / "inference.onnx").write_bytes(b"damaged")
    assert find_recogniser() is None


def test_the_makers_files_are_taken_only_with_their_checksum(wheel, monkeypatch):
    folder = cache_of(RECOGNISER.repository) / "snapshots" / RECOGNISER.revision
    folder.mkdir(parents=True)
    (folder / "inference.onnx").write_bytes(b"weights")
    (folder / "inference.yml").write_text("")
    assert find_recogniser(download=False) == wheel
    monkeypatch.setattr(recogniser_files, "MAKERS_SHA256", hashlib.sha256(b"weights").hexdigest())
    assert find_recogniser() == folder


def test_a_folder_in_the_makers_layout_reads_as_the_file_that_lists_its_characters(wheel, tmp_path, monkeypatch):
    listing = Recogniser(wheel)
    # Renaming the key leaves a model that lists no characters.
    (tmp_path / "inference.onnx").write_bytes(b"unlisted!".join(wheel.read_bytes().rsplit(b"character", 1)))
    settings = {"PostProcess": {"name": "CTCLabelDecode", "character_dict": listing.chars[1:-1]}}
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    (tmp_path / "inference.yml").write_text(yaml.dump(settings, Dumper=dumper, allow_unicode=True), encoding="utf-8")
    monkeypatch.setenv("KONKYO_RECOGNISER", str(tmp_path))
    makers = Recogniser(find_recogniser())
    assert makers.chars == listing.chars
    assert np.array_equal(makers.frames(np.eye(48)).table, listing.frames(np.eye(48)).table)
    (tmp_path / "inference.yml").write_text("PostProcess: {character_dict: [a, b]}")
    with pytest.raises(InputError, match="does not fit"):
        Recogniser(tmp_path)


def test_a_wrong_path_or_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="no recogniser at"):
        find_recogniser(tmp_path / "nowhere")
    with pytest.raises(InputError, match=r"inference\.onnx"):
        Recogniser(shutil.copy(__file__, tmp_path / "model.onnx"))
