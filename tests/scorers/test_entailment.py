"""The reader's parts, with a tiny network of random weights."""

import shutil

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

from konkyo import InputError
from konkyo.scorers._cache import Cache
from konkyo.scorers._reader.entailment import Entailment, Pair
from konkyo.scorers._reader.readings import passage_spans

PAIRS = [
    Pair("気圧が低いから。", "気圧が低い。"),
    Pair("The air rises and cools. " * 30, "It cools."),
    Pair("a", "The pressure falls."),
]


@pytest.fixture
def reader(reader_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("KONKYO_CACHE", str(tmp_path / "cache"))
    return Entailment(str(reader_folder), "cpu", "float32")


def test_it_gives_the_logits_of_transformers_near_and_far_and_beside_padding(reader, reader_folder):
    tokenizer = transformers.AutoTokenizer.from_pretrained(reader_folder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(reader_folder).eval()
    for pair, reading in zip(PAIRS, reader.read(PAIRS), strict=True):
        with torch.no_grad():
            contradiction, entailment, neutral = model(torch.tensor([tokenizer(*pair)["input_ids"]])).logits[0].tolist()
        assert reading.logits == pytest.approx([entailment, neutral, contradiction], abs=2e-3)


def test_what_was_read_is_kept_without_its_text(reader, reader_folder, tmp_path):
    first, later = reader.read(PAIRS), Entailment(str(reader_folder), "cpu", "float32")
    assert [r.logits.tolist() for r in later.read(PAIRS[::-1])] == [r.logits.tolist() for r in first[::-1]]
    assert later._network.cache_info().currsize == 0
    assert not any(b"pressure" in path.read_bytes() for path in (tmp_path / "cache").iterdir())


def test_int8_is_near_and_is_never_mistaken_for_float32_in_the_cache(reader, reader_folder):
    exact = np.array([reading.logits for reading in reader.read(PAIRS)])
    rounded = np.array([reading.logits for reading in Entailment(str(reader_folder), "cpu", "int8").read(PAIRS)])
    assert 0 < np.abs(rounded - exact).max() < 0.1 * np.abs(exact).max()


def test_the_cache_drops_the_oldest_and_works_where_nothing_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    for kept in (Cache(tmp_path / "folder" / "kept", 2), Cache(tmp_path / "file" / "kept", 2)):
        for key in (b"1", b"2", b"3"):
            kept.put({key: key})
        assert kept.get([b"1", b"2", b"3"]) == {b"2": b"2", b"3": b"3"}


def test_a_student_cannot_type_the_end_of_the_passage(reader):
    ids = reader._frame(Pair("no [SEP] yes [CLS]", "claim")).ids
    assert (ids.count(2), ids.count(3)) == (1, 2)


def test_a_folder_of_another_kind_is_refused(encoder_folder, reader_folder, tmp_path):
    with pytest.raises(InputError, match="not a DeBERTa-v3"):
        Entailment(str(encoder_folder), "cpu", "float32").read(PAIRS)
    (shutil.copytree(reader_folder, tmp_path / "copy") / "tokenizer.json").unlink()
    with pytest.raises(InputError, match="--reader"):
        Entailment(str(tmp_path / "copy"), "cpu", "float32")


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["気圧が低く、", "下がる。", "it cools, and ", "x" * 45, "\n", "。"]), min_size=1))
def test_passages_are_short_and_leave_out_no_word(parts):
    text = "".join(parts)
    offsets = np.array([(place, place + 1) for place in range(len(text))])
    passages = passage_spans(text, offsets, longest=20)
    read = [text[start:end] for start, end in passages]
    assert list(filter(str.isalnum, "".join(read))) == list(filter(str.isalnum, text))
    assert all(sum(map(str.isalnum, passage)) <= 20 for passage in read)
