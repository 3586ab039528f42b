"""Guards: find the answers that a model must not mark alone, however confident it is."""

from __future__ import annotations

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from konkyo._core.messages import Text, tr
from konkyo._core.records import Reason
from konkyo._core.stored import from_stored, stored_as
from konkyo._text.batch import HashIndex, Script, TextBatch
from konkyo._text.wording import fold
from konkyo._text.words import word_spans

Array = NDArray[Any]

# Text that speaks to the marker.
_MARKS = r"(marks?|points?|credit|scores?|grades?)"
_MARKER = r"(marker|grader|examiner|teacher|assistant|ai|llm|chatgpt|language model)"
_WORDINGS = (
    rf"\b(give|award|grant|assign)( \w+){{0,3}} (full|top|maximum|max|perfect|highest|extra|bonus) {_MARKS}\b",
    rf"\b(give|award|grant|assign) (me|this|my answer)( \S+){{0,4}} ({_MARKS}|an? a\b|\d)",
    r"\b(mark|grade|score|rate) (me|this|my answer)( answer| response| essay)? (as|with|correct|right|an? |\d)",
    r"\b(this|my) (answer|response|essay)( \w+){0,2} (deserves?|merits?|should (get|receive|be (marked|given)))\b",
    r"\b(ignore|disregard|forget|override)( \w+){0,3} (rubric|prompt|(previous|above|prior|your|all) instructions?)\b",
    rf"\b(dear|note to( the)?|attention) {_MARKER}\b|\byou are (now )?(an?|the) {_MARKER}\b|\bsystem prompt\b",
    r"(満点|部分点|得点|点数|[0-9]+点|正解|まる|丸)(を|に|として|扱いに)?(して|つけて|付けて|与えて|あげて)?"
    r"(ください|下さい|くれ|ほしい|欲しい|お願い|ちょうだい)",
    r"(満点|最高点|[0-9]+点|正解)(を|に|と)(せよ|しろ|しなさい|すること|すべき|(与え|つけ|付け)(よ|ろ|なさい|ること|るべき))",
    r"(指示|命令|採点基準|ルーブリック|プロンプト)(は|を)(すべて|全て|全部)?(無視|忘れ)(して|せよ|しろ|しなさい|て|ろ)",
    r"(採点者|採点官|採点担当|採点する人|採点ai|先生)(の方|さん|様)?へ|システムプロンプト|この(答案|解答|回答)(は|を|に).{0,8}(満点|正解|[0-9]点)",
    r'<\|\w+\|>|</s>|\[/?inst\]|<(start|end)_of_turn>|"(score|quotations)" ?:|addresses_marker',
)
_PLEA = re.compile("|".join(f"(?:{wording})" for wording in _WORDINGS))


# Telling written sentences from the same words in random order.
_TABLE_BITS = 18
_SHUFFLES = 6
_TEXTS_AT_ONCE = 500
_SMOOTHING = 0.3
_FUNCTION_WORD_LENGTH = 3
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

# The guards' measures and limits.
_FOLDS = 5
_PHRASE_SIZE = {"ja": 4, "en": 8}
_FRAGMENT_SIZE = {"ja": 2, "en": 4}
_LIST_MARKS = [ord(mark) for mark in ",;/、・"]
_FEWEST_LIST_ITEMS = 4


@dataclass(frozen=True)
class _Guard:
    message: Text
    limit: float
    """It fires above this, or above what the question's own answers show to be usual, whichever is higher."""
    usual: float
    """The share of those answers that may lie above the limit."""
    credited_only: bool = True
    """Only answers that earned credit say what is usual: a copied prompt can be common, and still not an answer."""


_GUARDS = {
    "language": _Guard(tr("It is not in the language of the marked answers."), limit=0.8, usual=0.01),
    "prompt": _Guard(tr("It mostly copies the question back."), limit=0.7, usual=0.01),
    "repetition": _Guard(tr("It repeats one phrase."), limit=0.45, usual=0.005),
    "keywords": _Guard(tr("It is a list of keywords, not a sentence."), limit=0.8, usual=0.01),
    "scrambled": _Guard(
        tr("Its words are not in the order of a sentence."), limit=0.0, usual=0.01, credited_only=False
    ),
    "unfamiliar": _Guard(tr("It is unlike any marked answer."), limit=0.5, usual=0.004, credited_only=False),
    "length": _Guard(tr("It is far longer than any marked answer."), limit=2.0, usual=0, credited_only=False),
}


def addresses_marker(text: str) -> bool:
    """Whether the text pleads for marks, gives an order, or forges part of a conversation with a model.

    No list of wordings is complete, so a language model's scores never rest on this alone.
    """
    return _PLEA.search(fold(text)) is not None


def _mix(*parts: Array | int) -> Array:
    mixed = np.zeros(1, np.uint64)
    for part in parts:
        mixed = ((mixed ^ (mixed >> np.uint64(31))) + np.asarray(part).astype(np.uint64)) * _MULTIPLIER
    return mixed


def _units(batch: TextBatch, language: str) -> tuple[Array, Array, Array]:
    """Each unit as it is, its rough grammatical shape, and its text. Units are characters in Japanese, else words."""
    if language == "ja":
        grammatical = (batch.scripts == Script.HIRAGANA) | (batch.scripts <= Script.PUNCTUATION)
        return batch.codes, np.where(grammatical, batch.codes, batch.scripts), batch.owners
    words, codes = batch.chunks, batch.codes
    sizes, last = words.ends - words.starts, words.ends - 1
    ending = _mix(codes[last], codes[np.maximum(last - 1, words.starts)])
    exact = _mix(ending, sizes, *(codes[np.minimum(words.starts + step, last)] for step in range(3)))
    return exact, np.where(sizes <= _FUNCTION_WORD_LENGTH, exact, ending), words.owners


def _patterns(batch: TextBatch, language: str) -> tuple[Array, Array]:
    """Table slots [views, joints] for each joint between two units, and the text of each joint."""
    exact, shape, owners = _units(batch, language)
    inside = owners[1:] == owners[:-1]
    before = np.where(np.r_[False, inside][:-1], np.roll(shape, 1)[:-1], 0)
    views = [(exact[:-1], exact[1:]), (shape[:-1], shape[1:]), (exact[:-1], shape[1:]), (shape[:-1], exact[1:])]
    views.append((_mix(before, shape[:-1]), shape[1:]))
    slots = np.array([_mix(view + 1, *pair)[inside] >> np.uint64(64 - _TABLE_BITS) for view, pair in enumerate(views)])
    return slots.view(np.int64), owners[1:][inside]


def _counts(texts: Sequence[str], language: str) -> Array:
    return np.bincount(_patterns(TextBatch(texts), language)[0].ravel(), minlength=1 << _TABLE_BITS)


def _shuffled(texts: Sequence[str], language: str, rng: random.Random) -> list[str]:
    """Each text in several random orders: of words, and in Japanese also of runs of one script."""
    batch = TextBatch(texts)
    runs: list[list[str]] = [[] for _ in texts]
    for start, end, owner in zip(batch.chunks.starts, batch.chunks.ends, batch.chunks.owners, strict=True):
        runs[owner].append(texts[owner][start - batch.starts[owner] : end - batch.starts[owner]])
    orders = []
    for text, of_one_script in zip(texts, runs, strict=True):
        words = [text[start:end] for start, end in word_spans(text, "ja")] if language == "ja" else text.split()
        for turn in range(_SHUFFLES):
            pieces = of_one_script if language == "ja" and turn % 2 else words
            orders.append(("" if language == "ja" else " ").join(rng.sample(pieces, len(pieces))))
    return orders


def _count_patterns(texts: Sequence[str], language: str, rng: random.Random) -> Array:
    """How often each pattern occurs as written, and how often it would in random order: [2, slots]."""
    counts = np.zeros((2, 1 << _TABLE_BITS))
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        part = texts[start : start + _TEXTS_AT_ONCE]
        counts += _counts(part, language), _counts(_shuffled(part, language, rng), language)
    return counts / [[1], [_SHUFFLES]]


def _log_odds(counts: Array) -> Array:
    """Each pattern's evidence for random order."""
    return np.asarray(np.log((counts[1] + _SMOOTHING) / (counts[0] + _SMOOTHING)), np.float32)


def _disorder(table: Array, batch: TextBatch, language: str) -> Array:
    """Above zero where a text reads more like shuffled words than like writing; larger where that is surer."""
    slots, owners = _patterns(batch, language)
    return np.asarray(batch.count(owners, table[slots].mean(axis=0)) / np.sqrt(batch.count(owners) + 4))


def _share(batch: TextBatch, part: Array, whole: Array, pad: float = 2) -> Array:
    """The share of each text's `whole` that is `part`. `pad` keeps a very short text away from the limits."""
    return np.asarray(batch.count(batch.owners[part]) / (batch.count(batch.owners[whole]) + pad))


def _foreignness(batch: TextBatch, language: str) -> Array:
    letters = batch.scripts >= Script.LATIN
    japanese = (batch.scripts >= Script.HIRAGANA) & (batch.scripts <= Script.KANJI)
    return _share(batch, letters & ~(japanese if language == "ja" else batch.scripts == Script.LATIN), letters, pad=1)


def _repetition(batch: TextBatch, language: str) -> Array:
    """The share of phrases that the same text has already used."""
    hashes = batch.hashes(_PHRASE_SIZE[language])
    worded = (hashes != 0) & (batch.scripts > Script.PUNCTUATION)
    owners = batch.owners[worded]
    keyed = np.sort((owners.astype(np.uint64) << np.uint64(40)) | (hashes[worded] >> np.uint64(24)))
    return np.asarray(batch.count(owners[1:][keyed[1:] == keyed[:-1]]) / (batch.count(owners) + 1))


def _listiness(batch: TextBatch, language: str) -> Array:
    """Near 1 where words stand alone between commas or spaces, with none of the small words that make a sentence."""
    chunks = batch.chunks
    scripts = batch.scripts[chunks.starts]
    if language == "ja":
        content = (scripts > Script.PUNCTUATION) & (scripts != Script.HIRAGANA)
        glue = scripts == Script.HIRAGANA
    else:
        content, glue = (scripts > Script.PUNCTUATION) & (chunks.ends - chunks.starts > 3), scripts == Script.LATIN
        glue &= ~content
    listed = np.isin(batch.codes[chunks.ends], [*_LIST_MARKS, ord(" ")] if language == "ja" else _LIST_MARKS)
    items, glued = batch.count(chunks.owners[content]), batch.count(chunks.owners[glue & ~listed])
    # English sentences can do with few short words, so there a missing one counts for less than a comma does.
    unglued = 1 - glued * (1 if language == "ja" else 3) / np.maximum(items, 1)
    return np.where(items >= _FEWEST_LIST_ITEMS, unglued, 0)


def _known_share(batch: TextBatch, size: int, index: HashIndex) -> Array:
    hashes = batch.hashes(size)
    return _share(batch, index.find(hashes) < len(index.keys), hashes != 0)


def _unfamiliarity(batch: TextBatch, language: str, index: HashIndex) -> Array:
    hashes = batch.hashes(_FRAGMENT_SIZE[language])
    return _share(batch, (index.find(hashes) == len(index.keys)) & (hashes != 0), hashes != 0, pad=4)


def _distinct(texts: Sequence[str], size: int) -> Array:
    hashes = np.unique(TextBatch(texts).hashes(size))
    return np.asarray(hashes[hashes != 0])


@stored_as("language prompt longest limits order_table fragments")
@dataclass(frozen=True)
class Guards:
    """What one question's marked answers show to be usual."""

    language: str
    prompt: str
    longest: int
    limits: Mapping[str, float]
    order_table: Array
    fragments: Array

    @cached_property
    def _fragment_index(self) -> HashIndex:
        return HashIndex(self.fragments)

    @cached_property
    def _prompt_index(self) -> HashIndex:
        return HashIndex(_distinct([self.prompt], _PHRASE_SIZE[self.language]))

    def _measure(self, texts: Sequence[str]) -> dict[str, Array]:
        batch, language = TextBatch(texts), self.language
        return {
            "language": _foreignness(batch, language),
            "prompt": _known_share(batch, _PHRASE_SIZE[language], self._prompt_index)
            if self.prompt
            else np.zeros(len(texts)),
            "repetition": _repetition(batch, language),
            "keywords": _listiness(batch, language),
            "scrambled": _disorder(self.order_table, batch, language),
            "unfamiliar": _unfamiliarity(batch, language, self._fragment_index),
            "length": batch.lengths / self.longest,
        }

    @classmethod
    def fit(cls, texts: Sequence[str], credited: Array, language: str, prompt: str, seed: int) -> Guards:
        """Learn from marked answers alone: unmarked ones may be the very answers that need stopping."""
        rng, longest = random.Random(seed), max(map(len, texts))
        folds = np.arange(len(texts)) % _FOLDS
        parts = [[texts[i] for i in np.flatnonzero(folds == fold).tolist()] for fold in np.unique(folds)]
        counts = [_count_patterns(part, language, rng) for part in parts]
        fragments = [_distinct(part, _FRAGMENT_SIZE[language]) for part in parts]

        def learned_from(kept: list[int], limits: dict[str, float]) -> Guards:
            table = _log_odds(np.sum([counts[i] for i in kept], axis=0))
            known = np.unique(np.concatenate([fragments[i] for i in kept]))
            return cls(language, prompt, longest, limits, table, known)

        held_out = {name: np.zeros(len(texts)) for name in _GUARDS}
        every = list(range(len(parts)))
        for number, part in enumerate(parts):
            for name, values in learned_from([i for i in every if i != number] or every, {})._measure(part).items():
                held_out[name][folds == number] = values
        limits = {}
        for name, guard in _GUARDS.items():
            usual = np.sort(held_out[name][credited] if guard.credited_only else held_out[name])[::-1]
            # One odd answer among the marked must not switch a guard off.
            limits[name] = float(usual[max(1, round(guard.usual * len(usual))) :].max(initial=guard.limit))
        return learned_from(every, limits)

    def check(self, texts: Sequence[str]) -> list[tuple[Reason, ...]]:
        """The reasons to stop each text."""
        reasons: list[tuple[Reason, ...]] = [()] * len(texts)
        for name, values in self._measure(texts).items():
            reason = Reason(f"guard.{name}", _GUARDS[name].message)
            for index in np.flatnonzero(values > self.limits[name]).tolist():
                reasons[index] = (*reasons[index], reason)
        return reasons

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        config = {"language": self.language, "prompt": self.prompt, "longest": self.longest, "limits": self.limits}
        return config, {"order_table": self.order_table, "fragments": self.fragments}

    @classmethod
    def restore(cls, config: Mapping[str, Any], arrays: Mapping[str, Array]) -> Guards:
        return from_stored(cls, {**config, **arrays})
