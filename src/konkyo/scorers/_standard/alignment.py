"""Between the characters of a text and the encoder's tokens."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch

from konkyo._core.records import Answer, neutral_level
from konkyo._text.batch import TextBatch
from konkyo.scorers._base import Array, Levels
from konkyo.scorers._encoders.encoder import Tokens
from konkyo.scorers._encoders.windows import Windows
from konkyo.scorers._parts.underlining import gold_characters
from konkyo.scorers._standard.tagger import Example


def tagging_examples(
    batch: TextBatch, texts: Sequence[Tokens], lower: Sequence[Windows], answers: Sequence[Answer], levels: Levels
) -> list[Example]:
    neutrals = {criterion: neutral_level(own) for criterion, own in levels.items()}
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
    for tokens, own, start in zip(texts, values, batch.starts, strict=True):
        if own is not None:
            sizes = tokens.offsets[:, 1] - tokens.offsets[:, 0]
            positions = np.repeat(tokens.offsets[:, 1] - np.cumsum(sizes), sizes) + np.arange(sizes.sum())
            spread[start + positions] = np.repeat(own / np.maximum(sizes, 1) if shared else own, sizes)
    return spread
