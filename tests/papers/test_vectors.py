import gzip

import numpy as np
import pytest

from konkyo import InputError
from konkyo.papers._word_vectors import read_vectors, train_vectors

pytest.importorskip("gensim")

TABLE = {"気圧": [1.0, 2.0], "Low": [0.5, -1.0], "low": [9.0, 9.0]}
LINES = "".join(f"{word} {first} {second}\n" for word, (first, second) in TABLE.items()).encode()
BINARY = b"".join(word.encode() + b" " + np.array(row, "<f4").tobytes() + b"\n" for word, row in TABLE.items())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", b"3 2\n" + LINES),
        ("a.vec", LINES),
        ("a.txt", b"3 2\n" + BINARY),
        ("a.gz", gzip.compress(b"3 2\n" + BINARY)),
    ],
    ids=["text", "no header", "binary", "gzip"],
)
def test_any_word2vec_file_is_read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    vectors = read_vectors(tmp_path / name)
    assert vectors.words == ["気圧", "low"]
    assert vectors.table.tolist() == [[1, 2], [0.5, -1]]
    assert vectors.cut_to({"low"}).table.tolist() == [[0.5, -1]]
    assert vectors.cut_to(set(), commonest=1).words == ["気圧"]


@pytest.mark.parametrize("content", [b"", b"just some words\n", b"9 2\n" + LINES, b"1 2\na nan 1\n", b"\x80\x04\x95"])
def test_other_files_are_refused(tmp_path, content):
    (tmp_path / "bad.txt").write_bytes(content)
    with pytest.raises(InputError, match=r"bad\.txt.*--vectors"):
        read_vectors(tmp_path / "bad.txt")


def test_trained_vectors_put_like_words_together(tmp_path):
    corpus = tmp_path / "corpus.txt"
    corpus.write_text("犬が走る\n猫が走る\n本を読む\n新聞を読む\n" * 300, encoding="utf-8")
    vectors = train_vectors(corpus, "ja", seed=1)
    unit = dict(zip(vectors.words, vectors.table / np.linalg.norm(vectors.table, axis=1, keepdims=True), strict=True))
    assert vectors.table.shape == (8, 100)
    assert unit["犬"] @ unit["猫"] > unit["犬"] @ unit["本"]
    assert np.array_equal(vectors.table, train_vectors(corpus, "ja", seed=1).table)


def test_a_bad_corpus_is_refused(tmp_path):
    corpus = tmp_path / "corpus.txt"
    with pytest.raises(InputError, match="--corpus"):
        train_vectors(corpus, "ja", 0)
    corpus.write_bytes(b"fine\n" + "気圧".encode("cp932"))
    with pytest.raises(InputError, match=r"line 2.*UTF-8"):
        train_vectors(corpus, "ja", 0)
