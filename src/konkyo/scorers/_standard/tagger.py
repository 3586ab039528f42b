"""The encoder, fine-tuned to underline as the markers do, and gradient maps of its part in a score."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from konkyo._core.messages import tr
from konkyo._core.progress import Progress, portion
from konkyo._core.records import Answer, neutral_level
from konkyo._text.batch import TextBatch
from konkyo.explain._attributions import feature_map
from konkyo.scorers._base import Array, Levels
from konkyo.scorers._encoder import Encoder, Tokens, Windows, read
from konkyo.scorers._evidence import gold_characters
from konkyo.scorers._layers import Stack, learning_arithmetic
from konkyo.scorers._standard.pooling import Passes

_Outcome = TypeVar("_Outcome")
_SECONDS_BETWEEN_REPORTS = 0.25

SIGNALS = 3
_FOLDS = 3
_FEWEST_ANSWERS = 40
_WORK_AN_ANSWER = 205 * 21e6
"""Tokens times weights to spend on each marked answer in each fold: 300 answers take under four minutes in all."""
_LEAST_WORK = 250 * _WORK_AN_ANSWER
_EPOCHS = (2.0, 6.0)
"""With fewer, fine-tuning does not pay; more are not needed."""
_FEWEST_READINGS = 400
"""Answers times epochs: a small sample takes more epochs, to make enough steps."""
_CLOSING_SHARE = 0.75
"""The closing pass over all the answers, as a share of a fold's epochs."""
_MOST_WEIGHTS = 45e6
"""At two bytes each, these must fit a model folder's 100 MB a question."""
_LONGEST = 1024
_TOKENS_A_STEP = 320
_LAYER_RATE, _HEAD_RATE = 1.5e-4, 3e-3
_PLAIN_SHARE = 0.75
"""The share of the answers with no credit, which teach least, that each epoch reads."""

_PATH_POINTS = 16
"""For Integrated Gradients. Each point costs three passes of the encoder."""


def side_by_side(pieces: Sequence[Callable[[Progress], _Outcome]], task: str, progress: Progress) -> list[_Outcome]:
    """Run pieces of training, each in its own thread, and give their outcomes in order.

    Small batches keep whole cores busier than shared ones. `progress` is called from this thread alone, and may raise
    to stop them all.
    """
    threads, done, stopped = torch.get_num_threads(), [0.0] * len(pieces), threading.Event()

    def note(index: int, _: str, share: float) -> None:
        if stopped.is_set():
            raise CancelledError
        done[index] = share

    workers = len(pieces) if threads > 1 else 1
    try:
        with ThreadPoolExecutor(
            workers, initializer=torch.set_num_threads, initargs=(max(1, threads // workers),)
        ) as pool:
            futures = [pool.submit(piece, partial(note, index)) for index, piece in enumerate(pieces)]
            try:
                waiting = set(futures)
                while waiting:
                    finished, waiting = wait(waiting, _SECONDS_BETWEEN_REPORTS, FIRST_EXCEPTION)
                    for future in finished:
                        future.result()
                    progress(task, sum(done) / len(pieces))
            finally:
                stopped.set()
    finally:
        torch.set_num_threads(threads)
    return [future.result() for future in futures]


@dataclass(frozen=True)
class Example:
    lower: Windows
    """What the layers that do not learn make of the text."""
    gold: Tensor
    """[tokens, criteria]: 1 in evidence, 0 outside, NaN where the marker did not say."""
    credit: Tensor
    """[criteria]: the score's distance from the neutral one, from 0 to 1; NaN where unmarked."""


def affordable_epochs(encoder: Encoder, texts: Sequence[Tokens]) -> float:
    """How long to fine-tune; 0 where the answers are too few or too long, or the encoder too large, for it to pay."""
    weights = sum(tensor.numel() for tensor in encoder.stack.weights(0, encoder.stack.depth).values())
    work = weights * sum(len(tokens.ids) + 2 for tokens in texts)
    enough = max(_EPOCHS[1], _FEWEST_READINGS / len(texts))
    epochs = min(enough, max(_LEAST_WORK, _WORK_AN_ANSWER * len(texts)) / work)
    short = np.median([len(tokens.ids) for tokens in texts]) <= _LONGEST / 2
    pays = len(texts) >= _FEWEST_ANSWERS and short and epochs >= _EPOCHS[0] and weights <= _MOST_WEIGHTS
    return epochs if pays else 0


def _loss(logits: Tensor, signals: Tensor, example: Example) -> Tensor:
    gold, credit = example.gold.to(logits.device), example.credit.to(logits.device)
    heavier = torch.tensor(2.0, device=logits.device)
    by_token = binary_cross_entropy_with_logits(logits, gold.nan_to_num(), pos_weight=heavier, reduction="none")
    earned = binary_cross_entropy_with_logits(signals[:, 0], (credit > 0).float(), reduction="none")
    by_answer = 0.5 * earned + 2 * (signals[:, 2] - credit.nan_to_num()) ** 2
    return (5 * (by_token * ~gold.isnan()).sum(dim=0) / max(len(gold), 20) + by_answer * ~credit.isnan()).mean()


def _steps(examples: Sequence[Example], epochs: float, rng: np.random.Generator) -> list[list[Example]]:
    """Batches of like lengths, in random order."""
    steps: list[list[Example]] = []
    examples = [example for example in examples if len(example.gold) <= _LONGEST]
    tokens_left = epochs * sum(len(example.gold) for example in examples)
    while tokens_left > 0:
        drawn = [e for e in examples if e.credit.nan_to_num().any() or rng.random() < _PLAIN_SHARE]
        batches: list[list[Example]] = []
        for example in sorted(drawn, key=lambda e: len(e.gold) * rng.uniform(0.9, 1.1)):
            if not batches or len(example.gold) * (len(batches[-1]) + 0.5) > _TOKENS_A_STEP or len(batches[-1]) >= 8:
                batches.append([])
            batches[-1].append(example)
        for index in rng.permutation(len(batches)):
            if tokens_left > 0:
                steps.append(batches[index])
                tokens_left -= sum(len(example.gold) for example in batches[index])
    return steps


class Tagger:
    """The encoder, fine-tuned once for all criteria to underline as markers do. Its underlining drives its scores."""

    def __init__(self, base: Encoder, passes: Passes, arrays: Mapping[str, Array]) -> None:
        """`arrays` holds the head, and whichever of its own layers differ from the base's."""
        self._passes = passes
        self.weights: dict[str, Tensor] = {}
        for name, pretrained in base.stack.weights(passes.shared, passes.tuned).items():
            start = pretrained.new_tensor(arrays[name]) if name in arrays else pretrained.clone()
            self.weights[name] = torch.nn.Parameter(start, requires_grad=False)
        self.stack = base.stack.variant(passes.arithmetic, dict(self.weights))
        for name in ("head.matrix", "head.bias"):
            self.weights[name] = torch.tensor(arrays[name], dtype=torch.float32, device=base.device)

    @torch.no_grad()
    def tag_all(self, lower: Sequence[Windows]) -> list[tuple[Tensor, Tensor]]:
        return [self.tag(text.joined()) for text in read(self.stack, lower, self._passes.shared, [self._passes.tuned])]

    def tag(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """Each token's logit of being evidence, [tokens, criteria], and the answer's signals, [criteria, SIGNALS]."""
        logits, credits = (states[:, -1] @ self.weights["head.matrix"] + self.weights["head.bias"]).chunk(2, dim=1)
        strongest = logits.amax(dim=0)
        credit = strongest.sigmoid() * (logits.softmax(dim=0) * softplus(credits)).sum(dim=0) / 1.5
        return logits, torch.stack([strongest, logits.sigmoid().sum(dim=0).log1p(), credit], dim=1)

    @torch.enable_grad()
    def _train(self, steps: Sequence[Sequence[Example]], progress: Progress) -> None:
        weights = list(self.weights.values())
        smooth = self.stack.variant(learning_arithmetic(weights[0].device))
        for tensor in weights:
            tensor.requires_grad_()
        groups = [{"params": weights[:-2], "lr": _LAYER_RATE}, {"params": weights[-2:], "lr": _HEAD_RATE}]
        optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
        warm = max(1, len(steps) // 10)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / warm, (len(steps) - step) / max(1, len(steps) - warm))
        )
        for step, batch in enumerate(steps):
            states = read(smooth, [example.lower for example in batch], self._passes.shared, [self._passes.tuned])
            losses = [_loss(*self.tag(text.joined()), example) for text, example in zip(states, batch, strict=True)]
            (torch.stack(losses).sum() / 4).backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            progress(tr("Fine-tuning §progress"), (step + 1) / len(steps))
        for tensor in weights:
            tensor.requires_grad_(False)

    @classmethod
    def fit(
        cls, base: Encoder, passes: Passes, examples: Sequence[Example], epochs: float, seed: int, progress: Progress
    ) -> tuple[Tagger, Array]:
        """Fine-tune by fold, and give each fold's signals for the answers that it left out.

        The model starts from the mean of the folds' weights, and closes with a short pass over all the answers, which
        costs far less than a fourth start from nothing.
        """
        rng, criteria = np.random.default_rng(seed), len(examples[0].credit)
        # Two outputs a criterion: is this token evidence, and how much credit does it give if it is?
        head = {
            "head.matrix": rng.normal(0, 0.6 / base.width**0.5, (base.width, 2 * criteria)),
            "head.bias": np.repeat([-3.0, 1.0], criteria),
        }
        # Dealing in order of credit gives each fold its share of a rare score.
        order = sorted(rng.permutation(len(examples)), key=lambda i: examples[i].credit.nan_to_num().tolist())
        folds = np.argsort(order) % _FOLDS
        plans = [_steps([examples[i] for i in np.flatnonzero(folds != f).tolist()], epochs, rng) for f in range(_FOLDS)]
        held_out = np.zeros((len(examples), criteria, SIGNALS))

        def learn_fold(fold: int, progress: Progress) -> dict[str, Tensor]:
            tagger, rows = cls(base, passes, head), np.flatnonzero(folds == fold).tolist()
            tagger._train(plans[fold], progress)
            for row, (_, signals) in zip(rows, tagger.tag_all([examples[i].lower for i in rows]), strict=True):
                held_out[row] = signals.cpu().numpy()
            return tagger.weights

        pieces = [partial(learn_fold, fold) for fold in range(_FOLDS)]
        learned = side_by_side(pieces, "Fine-tuning", portion(progress, 0, _FOLDS / (_FOLDS + 1)))
        mean = {
            name: np.asarray(sum(weights[name].cpu().numpy() / _FOLDS for weights in learned)) for name in learned[0]
        }
        tagger = cls(base, passes, mean)
        tagger._train(_steps(examples, epochs * _CLOSING_SHARE, rng), portion(progress, _FOLDS / (_FOLDS + 1), 1))
        # Rounded as it will be stored, so that a saved model gives the very same results.
        return cls(base, passes, tagger.to_arrays()), held_out

    def to_arrays(self) -> dict[str, Array]:
        return {name: tensor.half().cpu().numpy() for name, tensor in self.weights.items()}


def tagging_examples(
    batch: TextBatch, texts: Sequence[Tokens], lower: Sequence[Windows], answers: Sequence[Answer], levels: Levels
) -> list[Example]:
    neutrals = {criterion: neutral_level(scale) for criterion, scale in levels.items()}
    gold = np.column_stack([gold_characters(batch, answers, name, neutral) for name, neutral in neutrals.items()])
    reaches = {name: max(abs(level - neutral) for level in levels[name]) for name, neutral in neutrals.items()}
    examples = []
    for answer, tokens, states, start in zip(answers, texts, lower, batch.starts, strict=True):
        by_token = [gold[start + first : start + max(last, first + 1)].max(axis=0) for first, last in tokens.offsets]
        credit = [abs(answer.scores.get(name, np.nan) - neutral) / reaches[name] for name, neutral in neutrals.items()]
        examples.append(Example(states, torch.tensor(np.array(by_token)), torch.tensor(credit, dtype=torch.float32)))
    return examples


def on_characters(batch: TextBatch, texts: Sequence[Tokens], values: Sequence[Array | None], *, shared: bool) -> Array:
    """One value a token to one a character. A token's characters either share its value, or each take it whole."""
    spread = np.zeros(len(batch.codes), np.float32)
    for tokens, by_token, start in zip(texts, values, batch.starts, strict=True):
        if by_token is not None:
            sizes = tokens.offsets[:, 1] - tokens.offsets[:, 0]
            positions = np.repeat(tokens.offsets[:, 1] - np.cumsum(sizes), sizes) + np.arange(sizes.sum())
            spread[start + positions] = np.repeat(by_token / np.maximum(sizes, 1) if shared else by_token, sizes)
    return spread


def gradient_map(
    encoder: Encoder, stack: Stack, depths: Sequence[int], tokens: Tokens, part: Callable[[Tensor], Tensor], method: str
) -> Array:
    """A gradient weight for each token. `part` goes from a text's states at `depths` to its share in the score, [1]."""
    smooth = stack.variant("float32")

    def score(vectors: Tensor, mask: Tensor) -> Tensor:
        found = read(smooth, [encoder.windows(text) for text in vectors.unbind()], 0, depths)
        return torch.stack([part(windows.joined()) for windows in found]).to(vectors.device)

    vectors = encoder.embed(tokens.ids)[None]
    everything = torch.ones(vectors.shape[:2], dtype=torch.bool, device=vectors.device)
    target = torch.zeros(1, dtype=torch.long, device=vectors.device)
    return feature_map(score, vectors, everything, target, method, points=_PATH_POINTS)[0].cpu().numpy()
