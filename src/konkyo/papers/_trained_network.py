"""One trained network of one criterion: its predictions and its feature maps."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor

from konkyo._core.progress import Progress, silent
from konkyo.explain._attributions import FIRST_POINTS, Objective, checked_integrated_map, feature_map
from konkyo.metrics._agreement import qwk
from konkyo.papers._networks import FrozenEmbedding, LearnedEmbedding, Network, NewWords, shifts
from konkyo.papers._specs import NetworkSpec, Pretrained
from konkyo.papers._tokens import Tokens, Vocabulary
from konkyo.papers._training import Example, Loss, length_buckets, mask_of, padded, seeded, train
from konkyo.scorers._base import Array

_TOKENS_AT_ONCE = 4096


def predictive(draws: Array, temperature: float = 1.0) -> Array:
    """From logits [answers, draws, levels] to the predictive distribution [answers, levels]."""
    return np.asarray(softmax(draws / temperature, axis=-1).mean(axis=1))


def _random_map(tokens: Tokens) -> Array:
    weights = np.random.default_rng(tokens.seed).random(len(tokens.words) + 1)
    return np.asarray(weights / weights.sum())


@dataclass
class Classifier:
    network: Network
    vocabulary: Vocabulary
    temperature: float = 1.0
    new_words: NewWords | None = None

    @classmethod
    def untrained(
        cls, spec: NetworkSpec, words: Vocabulary | Pretrained, levels: int, device: torch.device
    ) -> Classifier:
        if isinstance(words, Pretrained):
            network = spec.network(FrozenEmbedding(words.table), words.table.shape[1], levels)
            return cls(network.to(device).eval(), words.vocabulary)
        width = spec.embedding_width
        return cls(spec.network(LearnedEmbedding(len(words.words), width), width, levels).to(device).eval(), words)

    def _embedded(self, answers: Sequence[Tokens], copies: int = 1) -> Iterator[tuple[list[int], Tensor, Tensor]]:
        """Buckets of answers: their indices, vectors and mask."""
        device = next(self.network.parameters()).device
        ids = [self.vocabulary.ids(tokens) for tokens in answers]
        for rows in length_buckets([len(answer) for answer in ids], _TOKENS_AT_ONCE, copies):
            bucket = [ids[row] for row in rows]
            vectors = self.network.embed(padded(bucket, device))
            for place, tokens in enumerate(answers[row] for row in rows):
                for position, word in enumerate(tokens.words):
                    if word in tokens.new_vectors:
                        vectors[place, position] = vectors.new_tensor(tokens.new_vectors[word])
            yield rows, vectors, mask_of(bucket, device)

    @torch.no_grad()
    def draws(self, answers: Sequence[Tokens], keeps: Sequence[Array] | None = None) -> Array:
        """Logits [answers, draws, levels]. A word that its answer's keep-mask leaves out becomes a zero vector."""
        found: dict[int, Array] = {}
        for rows, vectors, mask in self._embedded(answers):
            kept, seeds = mask, [answers[row].seed for row in rows]
            if keeps is not None:
                kept = padded([np.append(keeps[row], 1).astype(np.float32) for row in rows], vectors.device)
                vectors = vectors * kept[..., None]
            logits = self.network.draws(vectors, mask, seeds)
            if self.new_words:
                widths = padded([self.new_words.widths(answers[row]) for row in rows], vectors.device) * kept
                logits += shifts(self.network, vectors, mask, widths, seeds, logits.shape[1:])
            found.update(zip(rows, logits.cpu().numpy(), strict=True))
        return np.array([found[row] for row in range(len(answers))], float)

    def probabilities(self, answers: Sequence[Tokens], keeps: Sequence[Array] | None = None) -> Array:
        return predictive(self.draws(answers, keeps), self.temperature)

    @torch.no_grad()
    def maps(
        self,
        answers: Sequence[Tokens],
        targets: Array,
        method: str,
        points: int | None = None,
        objective: Objective = "logit",
    ) -> list[Array]:
        """Each answer's feature map for its target level, over its words and then the dummy token.

        Without `points`, Integrated Gradients explains the logit, and takes as many as each answer needs.
        """
        if method == "random":
            return [_random_map(tokens) for tokens in answers]
        found: dict[int, Array] = {}
        integrated = method == "integrated-gradients"
        for rows, vectors, mask in self._embedded(answers, (points or FIRST_POINTS) if integrated else 1):
            wanted, logits = torch.as_tensor(targets[rows], device=vectors.device), self.network.logits
            weights = self.network.read(vectors, mask).attention if method == "attention" else None
            if integrated and points is None:
                weights = checked_integrated_map(logits, vectors, mask, wanted, tokens_at_once=_TOKENS_AT_ONCE)
            elif weights is None:
                weights = feature_map(
                    logits, vectors, mask, wanted, method,
                    points=points or 1, objective=objective, tokens_at_once=_TOKENS_AT_ONCE,
                )  # fmt: skip
            found.update(zip(rows, weights.cpu().numpy().astype(float), strict=True))
        return [found[row][: len(tokens.words) + 1] for row, tokens in enumerate(answers)]


@dataclass(frozen=True, kw_only=True)
class Trainer:
    """What a network is to learn, and how."""

    spec: NetworkSpec
    criterion: str
    levels: tuple[float, ...]
    loss: Loss = field(default_factory=Loss)
    pretrained: Pretrained | None = None
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))

    def learn(
        self, answers: Sequence[Tokens], dev: Sequence[Tokens] = (), seed: int = 0, progress: Progress = silent
    ) -> Classifier:
        """Train a network, and keep the epoch with the best QWK on `dev`; the last, if its scores are all one."""
        words = self.pretrained or Vocabulary(word for tokens in answers for word in tokens.words)
        dev_scores = [tokens.answer.scores[self.criterion] for tokens in dev]
        with seeded(seed):
            classifier = Classifier.untrained(self.spec, words, len(self.levels), self.device)

            def dev_qwk() -> float:
                return qwk(dev_scores, np.array(self.levels)[classifier.probabilities(dev).argmax(1)])

            examples = [self._example(tokens, classifier.vocabulary) for tokens in answers]
            judge = dev_qwk if len(set(dev_scores)) > 1 else None
            loss = replace(self.loss, weight=self.spec.evidence_weight)
            train(classifier.network, examples, loss, self.spec.schedule, judge, progress)
        if self.spec.new_word_prior:
            classifier.new_words = NewWords.after(answers, self.spec.new_word_prior)
        return classifier

    def _example(self, tokens: Tokens, vocabulary: Vocabulary) -> Example:
        target = self.levels.index(tokens.answer.scores[self.criterion])
        return Example(vocabulary.ids(tokens), target, tokens.underlined(self.criterion))
