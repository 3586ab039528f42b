"""`standard`: ridge, trees and an encoder each give signals, and an ordered logit blends them for each criterion.

The frozen encoder's pooled vectors join the n-grams in the ridge and the trees. Where markers underlined evidence in
enough short answers, a copy of the encoder is also fine-tuned into a tagger.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from scipy import sparse

from konkyo._core.messages import tr
from konkyo._core.progress import Progress, portion
from konkyo._core.records import Answer, neutral_level
from konkyo._core.stored import from_stored, stored_as, to_stored
from konkyo._text.batch import TextBatch
from konkyo.explain._explanation import GRADIENT_METHODS
from konkyo.scorers._base import (
    Array,
    CalibratedScorer,
    Prediction,
    Probe,
    Settings,
    TrainingSet,
    under,
    within,
)
from konkyo.scorers._calibration import OrdinalHead, criteria_arrays, criteria_parts, examples, fit_head, soft_targets
from konkyo.scorers._evidence import (
    CharacterValues,
    fit_underliners,
    has_gold,
    random_values,
    text_probe,
    underlining_chances,
    with_evidence,
)
from konkyo.scorers._hub import ENCODER
from konkyo.scorers._registry import NETWORK_BYTES, ModelInfo
from konkyo.scorers._ridge import NgramMatches, Ridge, Vocabulary

if TYPE_CHECKING:
    from torch import Tensor

    from konkyo.scorers._encoder import Encoder, Tokens
    from konkyo.scorers._standard.pooling import Passes, Pooler
    from konkyo.scorers._standard.tagger import Tagger

# The trees.
_FOREST_FOLDS = 5
_TREES_A_FOLD = 40
_NGRAMS = 600
_MOST_DEPTH = 24

_TEXTS_AT_ONCE = 100


def _telling_ngrams(presence: sparse.csr_array, targets: Array) -> Array:
    """The n-grams that correlate most with the score, among those in three answers or more."""
    counts = np.asarray(presence.sum(axis=0))
    spread = np.sqrt(counts * (1 - counts / len(targets))) + 1e-3
    strength = np.abs((targets - targets.mean()) @ presence) / spread * (counts >= 3)
    return np.argsort(-strength.round(6), kind="stable")[:_NGRAMS]


@stored_as("roots features thresholds children values")
@dataclass(frozen=True)
class Forest:
    """Extremely randomised trees on telling n-grams: they learn "this and that, but not the other", as ridge cannot.

    Every tree's nodes are in flat arrays, since scikit-learn can only store itself as a pickle.
    """

    roots: Array
    features: Array
    """A dense feature's column or, past those, an n-gram's."""
    thresholds: Array
    children: Array
    """[nodes, 2]. A leaf is its own child."""
    values: Array

    @classmethod
    def fit(cls, presence: sparse.csr_array, dense: Array, targets: Array, seed: int) -> tuple[Forest, Array]:
        """Grow trees by fold. Together they are the model, and each fold's predict the answers that it left out."""
        from sklearn.ensemble import ExtraTreesRegressor

        marked, held_out = ~np.isnan(targets), np.zeros(len(targets))
        folds = np.random.default_rng(seed).permutation(len(targets)).argsort(kind="stable")
        folds[marked] = folds[marked].argsort().argsort()
        parts, roots = [], [0]
        for fold in range(_FOREST_FOLDS):
            in_fold = folds % _FOREST_FOLDS == fold
            rows = np.flatnonzero(marked & ~in_fold)
            ngrams = _telling_ngrams(presence[rows], targets[rows])
            table = np.hstack([dense, presence[:, ngrams].toarray()], dtype=np.float32)
            trees = ExtraTreesRegressor(
                _TREES_A_FOLD, max_features=0.2, min_samples_leaf=max(2, len(rows) // 500), max_depth=_MOST_DEPTH,
                random_state=(seed + fold) % 2**32, n_jobs=-1,
            ).fit(table[rows], targets[rows])  # fmt: skip
            # Threads would add the trees up in any order, and so round differently from run to run.
            held_out[in_fold] = trees.set_params(n_jobs=1).predict(table[in_fold]) if in_fold.any() else 0
            columns = np.r_[np.arange(dense.shape[1]), dense.shape[1] + ngrams]
            for tree in (estimator.tree_ for estimator in trees.estimators_):
                children = np.column_stack([tree.children_left, tree.children_right])
                children = np.where(children < 0, np.arange(tree.node_count)[:, None], children) + roots[-1]
                parts.append((columns[np.maximum(tree.feature, 0)], tree.threshold, children, tree.value[:, 0, 0]))
                roots.append(roots[-1] + tree.node_count)
        return cls(np.array(roots[:-1]), *map(np.concatenate, zip(*parts, strict=True))), held_out

    @cached_property
    def _used(self) -> tuple[Array, Array]:
        used, positions = np.unique(self.features, return_inverse=True)
        return used, positions

    def predict(self, presence: sparse.csr_array, dense: Array) -> Array:
        (used, positions), width = self._used, dense.shape[1]
        columns = [dense[:, used[used < width]], presence[:, used[used >= width] - width].toarray()]
        table, rows = np.hstack(columns, dtype=np.float32), np.arange(len(dense))[:, None]
        nodes = np.tile(self.roots, (len(dense), 1))
        for _ in range(_MOST_DEPTH):
            nodes = self.children[nodes, (table[rows, positions[nodes]] > self.thresholds[nodes]).view(np.int8)]
        return np.asarray(self.values[nodes].mean(axis=1))


@dataclass(frozen=True)
class Reading:
    """A batch of texts, as each part of the model sees it."""

    matches: NgramMatches
    tokens: Sequence[Tokens]
    frozen: Sequence[Tensor]
    """The pooler's token vectors, if there is a pooler."""
    tags: Sequence[tuple[Tensor, Tensor]]
    """The tagger's logits and signals, if there is a tagger."""


def _tree_features(matches: NgramMatches, blocks: Sequence[Array]) -> Array:
    return np.hstack([np.log1p(matches.batch.lengths)[:, None], *blocks[:1]])


def _signals(column: int, levels: Sequence[float], linear: Array, trees: Array, tagged: Array | None) -> Array:
    """One criterion's own ridge, trees and tagger; and the other criteria's mean, for traits that go together."""
    parts = [linear[:, column], trees]
    if linear.shape[1] > 1:
        parts.append(np.delete(linear, column, axis=1).mean(axis=1))
    if tagged is not None:
        # Evidence for a deduction lowers the score.
        parts.append(-tagged[:, column] if neutral_level(levels) == levels[-1] else tagged[:, column])
    return np.column_stack(parts)


@dataclass(frozen=True, kw_only=True)
class StandardScorer(CalibratedScorer):
    methods: ClassVar[tuple[str, ...]] = ("contribution", *GRADIENT_METHODS, "random")
    options: ClassVar[frozenset[str]] = frozenset({"encoder"})
    info: ClassVar[ModelInfo] = ModelInfo(
        title=tr("Standard §model"),
        summary=tr("Also learns from meaning. It takes minutes to learn; you can mark meanwhile."),
        downloads=(ENCODER,),
        memory=NETWORK_BYTES,
        uses_gpu=True,
    )

    language: str
    base: Encoder
    passes: Passes
    pooler: Pooler | None
    """None in a cascade of version 1 that has a tagger."""
    tagger: Tagger | None
    vocabulary: Vocabulary
    ridge: Ridge
    forests: Sequence[Forest]
    heads: Mapping[str, OrdinalHead]
    underliners: Mapping[str, Array]
    """For criteria with evidence to learn from, where there is no tagger."""

    @classmethod
    def cross_fit(cls, data: TrainingSet, settings: Settings, progress: Progress) -> tuple[Self, dict[str, Prediction]]:
        from konkyo.scorers._encoder import load_encoder
        from konkyo.scorers._standard.pooling import BLOCK_SHARES, Passes, fit_pooler
        from konkyo.scorers._standard.tagger import Tagger, affordable_epochs, tagging_examples

        base, answers = load_encoder(settings.encoder or ENCODER.repository, settings.device), examples(data)
        batch = TextBatch([answer.text for answer in answers])
        vocabulary, tokens = Vocabulary.of(batch, data.language), base.tokenize(batch.texts)
        matches, targets = vocabulary.match(batch), soft_targets(answers, list(data.levels))

        underlined = any(has_gold(answers, name, neutral_level(levels)) for name, levels in data.levels.items())
        epochs = affordable_epochs(base, tokens) if underlined else 0
        passes = Passes.fastest(base, len(data.marked), epochs > 0)
        reading = portion(progress, 0, 0.1 if epochs else 0.6)
        pooler, pooled, lower = fit_pooler(base, passes, tokens, epochs > 0, data.unmarked, settings.seed, reading)
        tagger, tagged, blocks = None, None, pooler.blocks(pooled)
        if epochs:
            tagging = tagging_examples(batch, tokens, lower, answers, data.levels)
            tagger, tagged = Tagger.fit(base, passes, tagging, epochs, settings.seed, portion(progress, 0.1, 0.9))
        underliners = {} if tagger else fit_underliners(matches, answers, data.levels)

        ridge, linear = Ridge.fit(matches, targets, list(zip(blocks, BLOCK_SHARES, strict=True)))
        forests, heads, held_out = [], {}, {}
        for column, (name, levels) in enumerate(data.levels.items()):
            forest, trees = Forest.fit(
                matches.presence, _tree_features(matches, blocks), targets[:, column], settings.seed
            )
            forests.append(forest)
            heads[name], held_out[name] = fit_head(data, name, _signals(column, levels, linear, trees, tagged))
        scorer = cls(
            language=data.language, base=base, passes=passes, pooler=pooler, tagger=tagger, vocabulary=vocabulary,
            ridge=ridge, forests=forests, heads=heads, underliners=underliners,
        )  # fmt: skip
        return scorer, held_out

    @property
    def pretrained_names(self) -> Mapping[str, str]:
        return {ENCODER.option: self.base.name}

    def read(self, texts: Sequence[str]) -> Reading:
        tokens = self.base.tokenize(texts)
        frozen, lower = self.passes.frozen(self.base, tokens, self.pooler is not None, self.tagger is not None)
        tags = self.tagger.tag_all(lower) if self.tagger else []
        return Reading(self.vocabulary.match(TextBatch(texts)), tokens, frozen, tags)

    def pooled_blocks(self, texts: Sequence[str], progress: Progress) -> list[tuple[Array, float]]:
        """The frozen encoder's features, as a ridge takes them."""
        from konkyo.scorers._standard.pooling import BLOCK_SHARES

        assert self.pooler is not None
        pooled = []
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            tokens = self.base.tokenize(texts[start : start + _TEXTS_AT_ONCE])
            pooled += [self.pooler.pool(text).numpy() for text in self.passes.frozen(self.base, tokens, True, False)[0]]
            progress(tr("Reading §progress"), len(pooled) / len(texts))
        return list(zip(self.pooler.blocks(np.array(pooled)), BLOCK_SHARES, strict=True))

    def score(self, reading: Reading) -> dict[str, Prediction]:
        matches, pooler = reading.matches, self.pooler
        tagged = np.array([signals.cpu().numpy() for _, signals in reading.tags]) if self.tagger else None
        blocks = pooler.blocks(np.array([pooler.pool(s).numpy() for s in reading.frozen])) if pooler else []
        linear, dense = self.ridge.predict(matches, blocks), _tree_features(matches, blocks)
        predictions = {}
        for column, (name, head) in enumerate(self.heads.items()):
            trees = self.forests[column].predict(matches.presence, dense)
            predictions[name] = Prediction(*head.predict(_signals(column, head.levels.tolist(), linear, trees, tagged)))
        return predictions

    def _pooled_weights(self, column: int) -> Tensor:
        assert self.pooler is not None
        return self.pooler.concepts.new_tensor(self.ridge.dense[1:, [column]])

    def _gradient_map(self, tokens: Tokens, criterion: str, method: str) -> Array:
        """A gradient map of the tagger's part in the criterion's score, or else of the pooler's."""
        from konkyo.scorers._standard.tagger import gradient_map

        column = list(self.heads).index(criterion)

        def part(states: Tensor) -> Tensor:
            if self.tagger is None:
                assert self.pooler is not None
                return self.pooler.pool(states) @ self._pooled_weights(column)
            # The trace keeps a map where the blend gives the tagger no weight.
            signals = self.tagger.tag(states)[1][column].cpu()
            return signals @ signals.new_tensor(self.heads[criterion].weights[-len(signals) :, None] + 1e-3)

        if self.tagger is None:
            return gradient_map(self.base, self.base.stack, self.passes.pooled, tokens, part, method)
        return gradient_map(self.base, self.tagger.stack, [self.passes.tuned], tokens, part, method)

    def character_values(self, reading: Reading, name: str, method: str, wanted: Array) -> CharacterValues:
        from konkyo.scorers._standard.tagger import on_characters

        batch, column = reading.matches.batch, list(self.heads).index(name)
        if method == "random":
            return "size", random_values(batch)
        if method == "contribution" and name in self.underliners:
            return "chance", underlining_chances(reading.matches, self.underliners[name])

        def by_token(row: int) -> Array:
            if method != "contribution":
                return self._gradient_map(reading.tokens[row], name, method)
            if self.tagger is not None:
                return reading.tags[row][0][:, column].sigmoid().cpu().numpy()
            assert self.pooler is not None
            return self.pooler.contributions(reading.frozen[row], self._pooled_weights(column))[:, 0].numpy()

        tagging = method == "contribution" and self.tagger is not None
        per_token = [by_token(row) if is_wanted else None for row, is_wanted in enumerate(wanted)]
        values = on_characters(batch, reading.tokens, per_token, shared=not tagging)
        if method != "contribution":
            return "size", values
        return ("chance", values) if tagging else ("push", values + self.ridge.contributions(reading.matches, column))

    def with_evidence(
        self, predictions: Mapping[str, Prediction], heads: Mapping[str, OrdinalHead], reading: Reading, method: str
    ) -> dict[str, Prediction]:
        """Add this model's evidence to anyone's predictions on the levels of `heads`."""
        return with_evidence(
            predictions, heads, reading.matches.batch, self.language,
            lambda criterion, wanted: self.character_values(reading, criterion, method, wanted),
        )  # fmt: skip

    def predict(self, answers: Sequence[Answer], method: str | None) -> dict[str, Prediction]:
        reading = self.read([answer.text for answer in answers])
        predictions = self.score(reading)
        return predictions if method is None else self.with_evidence(predictions, self.heads, reading, method)

    def probe(self, answer: Answer, criterion: str, method: str) -> Probe:
        values = self.character_values(self.read([answer.text]), criterion, method, np.ones(1, bool))

        def predict(texts: list[str]) -> Array:
            return self.score(self.read(texts))[criterion].probabilities

        return text_probe(answer, self.language, self.heads[criterion], values, predict)

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        arrays = {"ngrams": self.vocabulary.keys} | under("ridge", to_stored(self.ridge))
        arrays |= criteria_arrays(self.heads, self.underliners)
        for name, reader in (("pooler", self.pooler), ("tagger", self.tagger)):
            arrays |= under(name, reader.to_arrays()) if reader else {}
        for index, forest in enumerate(self.forests):
            arrays |= under(f"forest{index}", to_stored(forest))
        config = {"language": self.language, "criteria": list(self.heads), "passes": to_stored(self.passes)}
        return config | {"encoder": self.base.name} | self.base.fingerprints, arrays

    @classmethod
    def restore(cls, config: Mapping[str, Any], arrays: Mapping[str, Array], settings: Settings) -> Self:
        from konkyo.scorers._encoder import learned_with
        from konkyo.scorers._standard.pooling import Passes, Pooler
        from konkyo.scorers._standard.tagger import Tagger

        base = learned_with(config, settings.encoder, settings.device)
        passes = Passes.restore(config.get("passes"), base)
        pooler, tagger = within("pooler", arrays), within("tagger", arrays)
        heads, underliners = criteria_parts(config["criteria"], arrays)
        return cls(
            language=config["language"],
            base=base,
            passes=passes,
            pooler=Pooler.from_arrays(pooler) if pooler else None,
            tagger=Tagger(base, passes, tagger) if tagger else None,
            vocabulary=Vocabulary(arrays["ngrams"], config["language"]),
            ridge=from_stored(Ridge, within("ridge", arrays)),
            forests=[from_stored(Forest, within(f"forest{index}", arrays)) for index in range(len(heads))],
            heads=heads,
            underliners=underliners,
        )
