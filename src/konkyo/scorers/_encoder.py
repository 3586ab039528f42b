"""The pretrained encoder: text of any length to one vector a token. One copy serves every question."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.progress import Progress, silent
from konkyo.scorers import _hub
from konkyo.scorers._base import Array
from konkyo.scorers._layers import Stack, batches, pick_device, stack_of

_OVERLAP = 12

_WINDOW = 128
"""Tokens read at once. Sentence encoders are trained on no more, and attention's cost grows with its square."""
_SAMPLE = "空気が上昇して温度が下がるから。 Water boils at 100 degrees."


class Windows(NamedTuple):
    """A text of any length, as overlapping windows that an encoder can read."""

    states: Sequence[Tensor]
    """Each with the encoder's special tokens."""
    keeps: Sequence[slice]
    """The tokens that each answers for. The rest is context, which a neighbouring window answers for."""

    @classmethod
    def of(cls, vectors: Tensor, size: int, before: Tensor, after: Tensor) -> Windows:
        count, overlap, states, keeps = len(vectors), min(_OVERLAP, size // 4), [], []
        pieces = 1 if count <= size else -(-count // (size - 2 * overlap))
        for piece in range(pieces):
            first, last = count * piece // pieces, count * (piece + 1) // pieces
            start = max(0, first - overlap)
            states.append(torch.cat([before, vectors[start : last + overlap], after]))
            keeps.append(slice(len(before) + first - start, len(before) + last - start))
        return cls(states, keeps)

    def at(self, depths: int | slice) -> Windows:
        """Some of the depths that `read` was asked for, by their places."""
        return self._replace(states=[states[:, depths] for states in self.states])

    def joined(self) -> Tensor:
        """A row for each of the text's own tokens."""
        return torch.cat([states[keep] for states, keep in zip(self.states, self.keeps, strict=True)])


def read(
    stack: Stack, texts: Sequence[Windows], first: int, depths: Sequence[int], progress: Progress = silent
) -> list[Windows]:
    """Run the layers, from states at the depth `first` to [tokens, depths, width]."""
    every = [states for text in texts for states in text.states]
    if set(depths) == {first}:
        done = {index: states[:, None].expand(-1, len(depths), -1) for index, states in enumerate(every)}
    else:
        done = {}
        for batch in batches([len(states) for states in every], every[0].device) if every else ():
            done.update(zip(batch, stack.run([every[index] for index in batch], first, depths), strict=True))
            progress(tr("Reading §progress"), len(done) / len(every))
    in_order = (done[index] for index in range(len(every)))
    return [text._replace(states=[next(in_order) for _ in text.states]) for text in texts]


@dataclass(frozen=True)
class Tokens:
    """One text's tokens, without the encoder's special ones."""

    ids: Array
    offsets: Array
    """[tokens, 2], into the untouched text, in order and without overlap."""


class Encoder:
    def __init__(self, name: str, device: torch.device, folder: Path | None = None) -> None:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        folder = folder or _hub.local_folder(_hub.ENCODER, name)
        self.name = _hub.recorded_name(name)
        self.device = device
        try:
            self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(folder, local_files_only=True)
            model, loading = transformers.AutoModel.from_pretrained(
                folder, local_files_only=True, dtype=torch.float32, output_loading_info=True
            )
            self._model: Any = (model.get_encoder() if model.config.is_encoder_decoder else model).eval()
            self._model.requires_grad_(False).to(device)
            # transformers draws at random whatever it does not find.
            if absent := sorted(key for key in loading["missing_keys"] if not key.startswith(("pooler", "decoder"))):
                raise ValueError(
                    tr(
                        "its weights file lacks {count} that config.json needs, such as {absent}.",
                        count=len(absent),
                        absent=absent[0],
                    )
                )
            if len(self._tokenizer) <= len(self._tokenizer.all_special_ids):
                raise ValueError(tr("its tokenizer knows no words."))
            if self._tokenizer.vocab_size > len(self._table):
                raise ValueError(tr("its tokenizer has more words than its weights, and so is another model's."))
            self._before, self._after = map(self.embed, self._special_tokens())
            positions = getattr(self._model.config, "max_position_embeddings", None) or 2 * _WINDOW
            self._window = min(_WINDOW, positions - 4)
            self.stack = stack_of(self._model)
            self.stack_in = cache(self.stack.variant)
            sample = self.windows(self.embed(self.tokenize(["a"])[0].ids))
            self.width = read(self.stack, [sample], 0, [self.stack.depth])[0].joined().shape[-1]
        except Exception as error:  # Any folder can be named, and transformers fails on a wrong one in many ways.
            raise _hub.unusable(_hub.ENCODER, name, error) from error

    def _special_tokens(self) -> tuple[list[int], list[int]]:
        bare, framed = (self._tokenizer("a", add_special_tokens=add)["input_ids"] for add in (False, True))
        start = next(i for i in range(len(framed)) if framed[i : i + len(bare)] == bare)
        return framed[:start], framed[start + len(bare) :]

    @property
    def fingerprint(self) -> str:
        """Tells these weights from another encoder's, which would give a trained model nonsense to read."""
        digest = hashlib.sha256()
        for name, weights in self._model.named_parameters():
            # A pooler that the checkpoint lacks is drawn at random, and is never used.
            if "pooler" not in name:
                digest.update(weights.flatten()[:256].cpu().numpy().tobytes())
        return digest.hexdigest()[:16]

    @property
    def fingerprints(self) -> dict[str, str]:
        """Hashes of the weights and the tokenizer, for a stored model. Another of either would give it nonsense."""
        reading = hashlib.sha256(self.tokenize([_SAMPLE])[0].ids.astype("<i8").tobytes()).hexdigest()[:16]
        return {"encoder_fingerprint": self.fingerprint, "tokenizer_fingerprint": reading}

    @property
    def _table(self) -> Tensor:
        table: Tensor = self._model.get_input_embeddings().weight
        return table

    def _align(self, text: str) -> tuple[list[int], list[tuple[int, int]]]:
        """Tokenise word by word, for tokenizers that give no offsets, such as Japanese BERT's."""
        from konkyo._text.words import language_of, word_spans

        ids: list[int] = []
        offsets: list[tuple[int, int]] = []
        for start, end in word_spans(text, language_of([text])):
            pieces = self._tokenizer(text[start:end], add_special_tokens=False)["input_ids"]
            edges = np.linspace(start, end, len(pieces) + 1).round().astype(int).tolist()
            ids += pieces
            offsets += pairwise(edges)
        return ids, offsets

    def tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        # A lone surrogate cannot cross into Rust. "?" takes its place, and so keeps every offset.
        texts = [text.encode("utf-8", "replace").decode() for text in texts]
        if self._tokenizer.is_fast:
            options = {"add_special_tokens": False, "truncation": False, "return_attention_mask": False}
            found = self._tokenizer(texts, return_offsets_mapping=True, verbose=False, **options)
            pairs = list(zip(found["input_ids"], found["offset_mapping"], strict=True))
        else:
            pairs = [self._align(text) for text in texts]
        tokens = []
        for ids, spans in pairs:
            offsets = np.array(spans or [(0, 0)], np.int64)
            # SentencePiece's lone "▁" claims its neighbour's first character.
            offsets[:, 0] = np.maximum.accumulate(offsets[:, 0])
            offsets[:-1, 1] = np.minimum(offsets[:-1, 1], offsets[1:, 0])
            tokens.append(Tokens(np.array(ids or [self._tokenizer.unk_token_id or 0], np.int64), offsets))
        return tokens

    def embed(self, ids: Array | list[int]) -> Tensor:
        """The seam: token vectors before any context, [tokens, width]. Attributions and masking start here."""
        vectors: Tensor = self._model.get_input_embeddings()(torch.as_tensor(ids, dtype=torch.long, device=self.device))
        return vectors

    def windows(self, vectors: Tensor) -> Windows:
        return Windows.of(vectors, self._window, self._before, self._after)


@lru_cache(maxsize=2)
def load_encoder(name: str, device: str, folder: Path | None = None) -> Encoder:
    return Encoder(name, pick_device(device), folder)


def learned_with(stored: Mapping[str, Any], moved: str | None, device: str) -> Encoder:
    """The encoder that a stored model learned with, at whichever revision that was."""
    name = moved or stored["encoder"]

    def load(folder: Path | None) -> Encoder:
        return load_encoder(name, device, folder) if folder else load_encoder(name, device)

    def matches(encoder: Encoder) -> bool:
        # A model from before the tokenizer was recorded has only the weights to go by.
        return all(stored.get(key, value) == value for key, value in encoder.fingerprints.items())

    if encoder := _hub.matching_revision(_hub.ENCODER, name, load, matches):
        return encoder
    raise InputError(
        tr(
            "The encoder {name} has other weights, or another tokenizer, than the one that this model "
            "learned with ({stored}). Give that one with --encoder FOLDER, or train again.",
            name=_hub.recorded_name(name),
            stored=stored["encoder"],
        )
    )
