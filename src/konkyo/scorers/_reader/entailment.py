"""The pretrained reader: what it makes of a passage of an answer, set against one claim."""

from __future__ import annotations

import hashlib
import json
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.progress import Progress, silent
from konkyo.scorers import _hub
from konkyo.scorers._base import Array
from konkyo.scorers._cache import open_cache
from konkyo.scorers._registry import Download

if TYPE_CHECKING:
    from torch import Tensor

    from konkyo.scorers._layers import Arithmetic
    from konkyo.scorers._reader.network import Deberta

READER = Download(
    option="reader",
    repository="MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
    megabytes=560,
    revision="b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
)

_PATH_POINTS = 16
_LAYOUT = b"1"
"""Part of every cache key. Change it with what a `Reading` holds."""


class Pair(NamedTuple):
    passage: str
    claim: str


class Reading(NamedTuple):
    logits: Array
    """Entailment, neutral, contradiction."""
    features: Array
    """[3, width]: the pair's summary, the mean of the passage's tokens, and the mean of the claim's."""
    likeness: Array
    """For each token of the passage, its highest cosine with a token of the claim."""


class _Framed(NamedTuple):
    ids: list[int]
    passage: slice
    claim: slice


class Entailment:
    """Reads passages against claims. The weights are loaded only when a pair is not in the cache."""

    def __init__(self, name: str, device: str, arithmetic: Arithmetic, folder: Path | None = None) -> None:
        from safetensors import safe_open
        from tokenizers import Tokenizer

        self._folder, self._device = folder or _hub.local_folder(READER, name), device
        self.name, self.arithmetic, self._network = _hub.recorded_name(name), arithmetic, cache(self._load)
        try:
            self._config = json.loads((self._folder / "config.json").read_bytes())
            self._width: int = self._config["hidden_size"]
            self._tokenizer = Tokenizer.from_file(str(self._folder / "tokenizer.json"))
            self._tokenizer.no_truncation()
            self._tokenizer.no_padding()
            special = {token.content: index for index, token in self._tokenizer.get_added_tokens_decoder().items()}
            self._first, self._between, self._unknown = (int(special[name]) for name in ("[CLS]", "[SEP]", "[UNK]"))
            with safe_open(self._folder / "model.safetensors", "np") as weights:
                samples = [weights.get_slice(key)[:1].tobytes() for key in sorted(weights.keys())]
        except Exception as error:  # Any folder can be named, and these libraries raise bare exceptions.
            raise _hub.unusable(READER, name, error) from error
        self.fingerprint = hashlib.sha256(b"".join(samples)).hexdigest()[:16]

    def _load(self, arithmetic: Arithmetic) -> Deberta:
        from safetensors.torch import load_file

        from konkyo.scorers._layers import pick_device
        from konkyo.scorers._reader.network import Deberta

        try:
            weights = load_file(self._folder / "model.safetensors")
            return Deberta(self._config, weights, pick_device(self._device), arithmetic)
        except (KeyError, ValueError) as error:
            why = tr("it lacks {error}.", error=error) if isinstance(error, KeyError) else error
            raise _hub.unusable(READER, self.name, why) from error

    def _encode(self, text: str) -> tuple[list[int], Array]:
        # Folded a character at a time, so that offsets hold. A lone surrogate cannot cross into Rust.
        folded = (unicodedata.normalize("NFKC", character) for character in text)
        plain = "".join(new if len(new) == 1 else old for new, old in zip(folded, text, strict=True))
        found = self._tokenizer.encode(plain.encode("utf-8", "replace").decode(), add_special_tokens=False)
        # A student who types "[SEP]" must not be able to end the passage.
        ids = [self._unknown if token in (self._first, self._between) else token for token in found.ids]
        offsets = np.array(found.offsets or [(0, 0)], np.int64)
        # SentencePiece's lone "▁" claims its neighbour's first character.
        offsets[:-1, 1] = np.minimum(offsets[:-1, 1], offsets[1:, 0])
        return ids or [self._unknown], offsets

    def offsets(self, text: str) -> Array:
        """[tokens, 2], into the untouched text."""
        return self._encode(text)[1]

    def _frame(self, pair: Pair) -> _Framed:
        passage, claim = (self._encode(text)[0] for text in pair)
        ids = [self._first, *passage, self._between, *claim, self._between]
        return _Framed(ids, slice(1, 1 + len(passage)), slice(2 + len(passage), len(ids) - 1))

    def _key(self, pair: Pair) -> bytes:
        return hashlib.blake2b(
            _LAYOUT + ascii((self.fingerprint, self.arithmetic, *pair)).encode(), digest_size=16
        ).digest()

    def _read_batch(self, pairs: Sequence[_Framed]) -> Iterator[bytes]:
        import torch
        from torch.nn.functional import normalize

        network = self._network(self.arithmetic)
        with torch.no_grad():
            outputs = network.read([network.embed(torch.tensor(pair.ids)) for pair in pairs])
        for pair, logits, summary, states in zip(pairs, *outputs, strict=True):
            passage, claim = states[pair.passage], states[pair.claim]
            likeness = (normalize(passage) @ normalize(claim).T).amax(dim=1)
            packed = torch.cat([logits, summary, passage.mean(dim=0), claim.mean(dim=0), likeness])
            yield packed.cpu().numpy().astype("<f2").tobytes()

    def _unpack(self, value: bytes) -> Reading:
        logits, features, likeness = np.split(np.frombuffer(value, "<f2"), [3, 3 + 3 * self._width])
        return Reading(logits.astype(float), features.reshape(3, -1), likeness.astype(np.float32))

    def read(self, pairs: Sequence[Pair], progress: Progress = silent) -> list[Reading]:
        """Read each distinct pair once, in batches of like length, and keep it as soon as it is read."""
        from konkyo.scorers._layers import batches

        kept, keys = open_cache("readings"), {pair: self._key(pair) for pair in pairs}
        known = kept.get(list(keys.values()))
        waiting = [(key, self._frame(pair)) for pair, key in keys.items() if key not in known]
        lengths, done = [len(framed.ids) for _, framed in waiting], 0
        for batch in batches(lengths, self._network(self.arithmetic).device) if waiting else ():
            progress(tr("Reading §progress"), done / sum(lengths))
            batch_keys, framed = zip(*(waiting[index] for index in batch), strict=True)
            fresh = dict(zip(batch_keys, self._read_batch(framed), strict=True))
            kept.put(fresh)
            known |= fresh
            done += sum(lengths[index] for index in batch)
        readings = {pair: self._unpack(known[key]) for pair, key in keys.items()}
        return [readings[pair] for pair in pairs]

    def gradient_map(self, pair: Pair, method: str) -> Array:
        """A weight for each token of the passage, in the log odds of entailment against contradiction."""
        import torch

        from konkyo.explain._attributions import feature_map

        framed, network = self._frame(pair), self._network("float32")
        whole = network.embed(torch.tensor([framed.ids]))

        def support(passages: Tensor, _: Tensor) -> Tensor:
            frames = whole.expand(len(passages), -1, -1)
            vectors = torch.cat([frames[:, :1], passages, frames[:, framed.passage.stop :]], dim=1)
            logits = network.read(vectors.unbind()).logits
            return logits[:, :1] - logits[:, 2:]

        passage = whole[:, framed.passage]
        everything, target = torch.ones_like(passage[..., 0], dtype=torch.bool), whole.new_zeros(1, dtype=torch.long)
        weights = feature_map(support, passage, everything, target, method, points=_PATH_POINTS, tokens_at_once=256)
        return weights[0].cpu().numpy()


_shared = lru_cache(maxsize=1)(Entailment)


def load_entailment(name: str, device: str, arithmetic: Arithmetic | None = None) -> Entailment:
    """Load the reader; with no `arithmetic`, in the best for a new model."""
    from konkyo.scorers._layers import best_arithmetic, pick_device

    return _shared(name, device, arithmetic or best_arithmetic(pick_device(device)))


def learned_with(stored: Mapping[str, Any], moved: str | None, device: str) -> Entailment:
    """Load the reader that a stored model learned with, at whichever revision that was."""
    name, arithmetic = moved or stored["reader"], stored["arithmetic"]

    def load(folder: Path | None) -> Entailment:
        return _shared(name, device, arithmetic, folder) if folder else load_entailment(name, device, arithmetic)

    if reader := _hub.matching_revision(
        READER, name, load, lambda one: one.fingerprint == stored["reader_fingerprint"]
    ):
        return reader
    raise InputError(
        tr(
            "The reader {name} has other weights than the one that this model learned with ({stored}). Give "
            "that one with --reader FOLDER, or train again.",
            name=_hub.recorded_name(name),
            stored=stored["reader"],
        )
    )
