"""Word vectors: read from word2vec's files, trained on a corpus, or derived from the encoder."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.preprocessing import normalize

from konkyo._core.errors import InputError
from konkyo._text.words import word_spans
from konkyo.scorers._base import Array
from konkyo.scorers._encoder import Encoder, read

# word2vec.
DIMENSIONS = 100
_LONGEST_LINE = 1_000_000
_LARGE_CORPUS_BYTES = 10_000_000

# Vectors from the encoder.
_LONGEST_WORD = 64
_WORDS_AT_ONCE = 1000
_FAINTEST_AXIS = 1e-3


@dataclass(frozen=True)
class WordVectors:
    words: Sequence[str]
    """In lower case, distinct, and commonest first."""
    table: NDArray[Any]

    def cut_to(self, needed: Collection[str], commonest: int = 0) -> WordVectors:
        """Keep the needed words and the commonest. A whole table is far larger than a model may be."""
        rows = [row for row, word in enumerate(self.words) if row < commonest or word in needed]
        return WordVectors([self.words[row] for row in rows], self.table[rows])


def _from_gensim(keyed: Any) -> WordVectors:
    rows: dict[str, int] = {}
    for word, row in keyed.key_to_index.items():
        rows.setdefault(word.lower(), row)
    return WordVectors(list(rows), keyed.vectors[list(rows.values())])


def _usable(path: Path, flag: str) -> Path:
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path given to {flag}.")
    if find_spec("gensim") is None:
        python = ", which needs Python 3.11 to 3.13" if sys.version_info >= (3, 14) else ""
        raise InputError(f"{flag} needs the papers extra{python}. In Konkyo's folder, run: pip install '.[papers]'")
    # gensim would take some relative names for addresses to fetch.
    return path.resolve()


def _layout(path: Path) -> dict[str, bool]:
    """Whether the file has the header "count width", and whether its numbers are binary."""
    from gensim.utils import open as open_unpacked

    with open_unpacked(str(path), "rb") as file:
        header, entry = file.readline(_LONGEST_LINE).split(), file.readline(_LONGEST_LINE).split()
    if len(header) != 2 or not all(part.isdigit() for part in header):
        return {"no_header": True, "binary": False}
    is_text = len(entry) > 1 and all(part.isascii() and part.decode().isprintable() for part in entry[1:])
    return {"no_header": False, "binary": not (is_text and len(entry) - 1 == int(header[1]))}


def read_vectors(path: Path) -> WordVectors:
    """A word2vec file, text or binary, plain or packed with gzip or bzip2."""
    found = _usable(path, "--vectors")
    from gensim.models import KeyedVectors

    try:
        vectors = _from_gensim(
            KeyedVectors.load_word2vec_format(str(found), unicode_errors="replace", **_layout(found))
        )
        if not vectors.table.size or not np.isfinite(vectors.table).all():
            raise ValueError("it has no vectors, or some that are not numbers")
    except (ValueError, EOFError, OSError, MemoryError, TypeError, OverflowError) as error:
        raise InputError(
            f"Cannot read {path} as word2vec vectors: {str(error)[:120]}. Give --vectors a word2vec text or binary "
            "file: a line with the count and the width, then each word with its numbers."
        ) from error
    return vectors


@dataclass(frozen=True)
class _Sentences:
    """Read afresh on each pass, so that a corpus need not fit in memory."""

    path: Path
    language: str

    def __iter__(self) -> Iterator[list[str]]:
        with self.path.open("rb") as file:
            for number, raw in enumerate(file, 1):
                try:
                    line = raw.decode("utf-8-sig")
                except UnicodeDecodeError as error:
                    raise InputError(
                        f"{self.path}, line {number}: it is not UTF-8. Save the corpus as UTF-8."
                    ) from error
                yield [line[start:end].lower() for start, end in word_spans(line, self.language)]


def train_vectors(corpus: Path, language: str, seed: int) -> WordVectors:
    """Skip-gram vectors from plain text, a sentence or paragraph a line. One thread, so that the seed decides them."""
    sentences = _Sentences(_usable(corpus, "--corpus"), language)
    from gensim.models import Word2Vec

    # A small corpus has few words to spare, and needs more passes.
    fewest, epochs = (5, 5) if corpus.stat().st_size > _LARGE_CORPUS_BYTES else (1, 20)
    model = Word2Vec(vector_size=DIMENSIONS, sg=1, min_count=fewest, epochs=epochs, seed=seed, workers=1)
    try:
        model.build_vocab(sentences)
    except OSError as error:
        raise InputError(f"Cannot read {corpus}: {error.strerror}. Check its permissions.") from error
    if len(model.wv) < 2:
        raise InputError(f"{corpus} has too few words to train vectors on. Give --corpus text, a sentence a line.")
    model.train(sentences, total_examples=model.corpus_count, epochs=epochs)
    return _from_gensim(model.wv)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    width: int
    depths: int
    """How many, from the input to the last layer. Low ones tell spellings apart, and high ones join synonyms."""
    whitening: float
    """From 0, which leaves each principal component its spread, to 1, which gives them all the same."""
    size: float
    """The root mean square of a vector's numbers. From small ones, an LSTM cannot even fit its training spans."""


@torch.no_grad()
def _read_alone(encoder: Encoder, words: Sequence[str], count: int) -> Array:
    """[words, count, width]: the mean of each word's pieces, at evenly spaced depths."""
    found, depths = [], np.linspace(0, encoder.stack.depth, count).round().astype(int).tolist()
    for start in range(0, len(words), _WORDS_AT_ONCE):
        pieces = encoder.tokenize([word[:_LONGEST_WORD] for word in words[start : start + _WORDS_AT_ONCE]])
        windows = [encoder.windows(encoder.embed(tokens.ids)) for tokens in pieces]
        found += [text.joined().mean(0) for text in read(encoder.stack, windows, 0, depths)]
    return torch.stack(found).cpu().numpy()


def _directions(states: Array, centre: Array) -> Array:
    return np.hstack([normalize(states[:, depth] - centre[depth]) for depth in range(len(centre))])


@dataclass(frozen=True)
class Derivation:
    """Makes a static vector for any word, seen or not, from the encoder that `standard` reads with."""

    encoder: Encoder
    centre: Array
    axes: Array
    """Onto the principal components of one question's words."""
    size: float

    @classmethod
    def fit(cls, encoder: Encoder, words: Sequence[str], recipe: Recipe) -> tuple[Derivation, Array]:
        """Fit to `words`, and give their vectors, which are narrower than the recipe's where they are few."""
        states = _read_alone(encoder, words, recipe.depths)
        centre = states.mean(axis=0)
        _, spreads, axes = np.linalg.svd(_directions(states, centre), full_matrices=False)
        width = max(1, min(recipe.width, int(np.sum(spreads > _FAINTEST_AXIS))))
        axes = axes[:width].T / spreads[:width].clip(_FAINTEST_AXIS) ** recipe.whitening
        derivation = cls(encoder, centre, axes, recipe.size)
        return derivation, derivation._projected(states)

    def _projected(self, states: Array) -> Array:
        length = self.size * self.axes.shape[1] ** 0.5
        return np.asarray(normalize(_directions(states, self.centre) @ self.axes) * length)

    def vectors(self, words: Sequence[str]) -> Array:
        return self._projected(_read_alone(self.encoder, words, len(self.centre)))
