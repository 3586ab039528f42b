"""Test the evidence: whether markers would underline it, whether the score rests on it, and any shortcuts.

Each word is tested by deleting it, so the finding does not depend on any feature map. A right answer keeps its score
without a shortcut, though, so the likeliest are also added to answers that earn nothing.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from konkyo._core.messages import tr
from konkyo._core.progress import Progress, silent
from konkyo._core.records import Answer, Span
from konkyo._grading.question import QuestionModel
from konkyo._reports.signoff.cases import Case
from konkyo._text.wording import fold
from konkyo._text.words import is_blank, word_spans
from konkyo.metrics._agreement import Array
from konkyo.metrics._evidence import comprehensiveness, pooled_f1, removal_ratio, sufficiency, word_flags
from konkyo.scorers._base import Probe
from konkyo.scorers._evidence import without_words
from konkyo.scorers._ignoring import Trained

Item = TypeVar("Item")

_SECONDS_A_CHECK = 45
_CHEAP = 5_000_000
"""With this many characters to spend, words can be removed in finer steps."""

_FEWEST_PROBED, _MOST_PROBED = 2, 100

_MOST_ANSWERS_READ = 3000
_FEWEST_ANSWERS, _ANSWERS_A_WORD = 3, 8
_FEWEST_TRIALS, _MOST_TRIALS, _TRIALS_A_SAMPLED_ANSWER = 24, 1600, 20
_MOSTLY_OUTSIDE = 0.75
_SMALLEST_EFFECT = 0.03
"""As a share of the criterion's range."""
_MOST_WORDS, _EXAMPLES = 10, 2
_WORDS_ADDED, _ANSWERS_ADDED_TO = 3, 24
_BATCH = 128


@dataclass(frozen=True)
class Effort:
    """What one check may spend on one criterion."""

    characters: float
    sample: int | None
    """The user's own number of answers, which overrides `characters`."""
    removal_steps: int

    @classmethod
    def shared(cls, characters_a_second: int, criteria: int, sample: int | None) -> Effort:
        characters = _SECONDS_A_CHECK * characters_a_second
        return cls(characters / max(1, criteria), sample, 100 if characters >= _CHEAP else 20)


def shuffled(items: Sequence[Item], seed: int = 0) -> list[Item]:
    return [items[index] for index in np.random.default_rng(seed).permutation(len(items))]


# Is the evidence that is shown what a marker would underline, and what the score rests on?


@dataclass(frozen=True)
class Faithfulness:
    """Means over a random sample of the answers that the model gave credit or a deduction."""

    answers: int
    removal_ratio: float
    random_removal_ratio: float
    comprehensiveness: float
    sufficiency: float


def words_of(answer: Answer, language: str) -> Sequence[Span]:
    return answer.words or word_spans(answer.text, language)


def annotated(cases: Sequence[Case], criterion: str) -> list[Case]:
    """The cases whose marker said where the evidence is, or that there is none; nothing unless some is underlined."""
    found = [case for case in cases if criterion in case.answer.evidence]
    return found if any(case.answer.evidence[criterion] for case in found) else []


def measure_span_f1(cases: Sequence[Case], criterion: str, language: str) -> float | None:
    gold, shown = [], []
    for case in annotated(cases, criterion):
        underlined, highlighted = case.answer.evidence[criterion], case.result.criteria[criterion].evidence
        if underlined or highlighted:
            words = words_of(case.answer, language)
            gold.append(word_flags(words, underlined))
            shown.append(word_flags(words, highlighted))
    return pooled_f1(gold, shown) if gold else None


@dataclass(frozen=True)
class _InSteps:
    """A probe that masks words in equal lots, weightiest first, so an essay takes no more trials than a sentence."""

    probe: Probe
    lots: Array
    weights: Array

    @classmethod
    def of(cls, probe: Probe, steps: int) -> _InSteps:
        ranks = np.argsort(np.argsort(-probe.weights, kind="stable"))
        steps = min(steps, len(ranks))
        return cls(probe, ranks * steps // len(ranks), np.arange(steps, 0, -1))

    def predict(self, keeps: Array) -> Array:
        return self.probe.predict(keeps[:, self.lots])


def _figures(probe: Probe, steps: int, seed: int) -> tuple[list[float], int]:
    """One answer's figures, and how many predictions they took."""
    trials = 0

    def counted(keeps: Array) -> Array:
        nonlocal trials
        trials += len(keeps)
        return probe.predict(keeps)

    real = replace(probe, predict=counted)
    control = replace(real, weights=np.random.default_rng(seed).random(len(probe.weights)))
    removals = [removal_ratio(_InSteps.of(each, steps)) for each in (real, control)]
    figures = [*removals, comprehensiveness(real), sufficiency(real)]
    return figures, trials


def measure_faithfulness(
    cases: Sequence[Case],
    criterion: str,
    neutral: float,
    scorer: Trained,
    method: str,
    effort: Effort,
    progress: Progress = silent,
) -> Faithfulness | None:
    credited = [c.answer for c in cases if c.machine(criterion) != neutral and not is_blank(c.answer.text)]
    rows: list[list[float]] = []
    spent = 0
    drawn = shuffled(credited)[: _MOST_PROBED if effort.sample is None else effort.sample]
    for answer in drawn:
        if effort.sample is None and spent >= effort.characters and len(rows) >= _FEWEST_PROBED:
            break
        probe = scorer.probe(replace(answer, scores={}, second_scores={}, evidence={}), criterion, method)
        if len(probe.weights):
            figures, trials = _figures(probe, effort.removal_steps, seed=len(rows))
            rows.append(figures)
            spent += trials * len(answer.text)
        used = spent / effort.characters if effort.sample is None else 0
        progress(tr("Testing the evidence"), min(1, max(used, len(rows) / len(drawn))))
    return Faithfulness(len(rows), *np.mean(rows, axis=0).tolist()) if rows else None


# Words that hold a score up although the markers do not underline them (Sato's shortcuts).


@dataclass(frozen=True)
class Example:
    id: str
    text: str
    spans: list[Span]
    """Where the word stands."""
    evidence: list[Span]
    """The marker's."""
    score: float
    score_without: float
    effect: float


@dataclass(frozen=True)
class Shortcut:
    word: str
    effect: float
    """The points that it adds to the expected score: the mean over the answers tested."""
    answers: int
    changed: int
    """In how many of them deleting it changes the score given."""
    examples: list[Example]
    added: bool = False
    """It was found by adding it to these answers, which did not have it."""


@dataclass(frozen=True)
class Shortcuts:
    words_tested: int
    answers: int
    kept_without_evidence: int
    """Of `answers`, which both marker and model credit, those whose score survives deleting the marker's evidence."""
    words: list[Shortcut]


class _Deletion(NamedTuple):
    answer: Answer
    spans: Sequence[Span]

    def applied(self) -> Answer:
        words = self.answer.words
        if words is not None:
            words = tuple(word for word, gone in zip(words, word_flags(words, self.spans), strict=True) if not gone)
        return Answer(text=without_words(self.answer.text, self.spans), words=words or None)


def _scores(question: QuestionModel, criterion: str, deletions: Sequence[_Deletion]) -> Array:
    """Each text's expected score and the score given, [texts, 2]. Nothing left earns the neutral score."""
    assert question.scorer is not None
    scale, answers = question.scales[criterion], [deletion.applied() for deletion in deletions]
    written = [answer for answer in dict.fromkeys((a.text, a.words) for a in answers) if not is_blank(answer[0])]
    levels = np.array(scale.seen)
    found: dict[object, Array] = {}
    for start in range(0, len(written), _BATCH):
        batch = written[start : start + _BATCH]
        prediction = question.scorer.predict([Answer(text=t, words=words) for t, words in batch], None)[criterion]
        pairs = np.column_stack([prediction.probabilities @ levels, levels[prediction.chosen]])
        found.update(zip(batch, pairs, strict=True))
    return np.array([found.get((a.text, a.words), [scale.neutral] * 2) for a in answers]).reshape(-1, 2)


def _before_and_after(question: QuestionModel, criterion: str, deletions: Sequence[_Deletion]) -> list[Array]:
    untouched = [_Deletion(deletion.answer, ()) for deletion in deletions]
    return np.split(_scores(question, criterion, [*untouched, *deletions]), 2)


def _occurrences(answer: Answer, criterion: str, language: str) -> Iterator[tuple[str, Span, bool]]:
    words = words_of(answer, language)
    for (start, end), underlined in zip(words, word_flags(words, answer.evidence[criterion]), strict=True):
        word = fold(answer.text[start:end])
        if any(character.isalnum() for character in word):
            yield word, (start, end), bool(underlined)


def _suspects(cases: Sequence[Case], criterion: str, question: QuestionModel) -> dict[str, list[_Deletion]]:
    """Words that markers seldom underline, in answers that the model credits; the most tied to credit come first."""
    neutral = question.scales[criterion].neutral
    present: Counter[str] = Counter()
    underlined: Counter[str] = Counter()
    offered: Counter[str] = Counter()
    deletions: dict[str, list[_Deletion]] = {}
    for case in cases:
        occurrences = list(_occurrences(case.answer, criterion, question.language))
        inside = {word for word, _, is_inside in occurrences if is_inside}
        outside: dict[str, list[Span]] = {}
        for word, span, _ in occurrences:
            if word not in inside:
                outside.setdefault(word, []).append(span)
        present.update([*inside, *outside])
        underlined.update(inside)
        if case.answer.evidence[criterion]:
            offered.update([*inside, *outside])
        if case.machine(criterion) != neutral:
            for word, spans in outside.items():
                deletions.setdefault(word, []).append(_Deletion(case.answer, spans))
    base_rate = np.mean([case.machine(criterion) != neutral for case in cases])

    def surplus(word: str) -> float:
        unmarked = present[word] - underlined[word]
        return float((len(deletions[word]) - base_rate * unmarked) / math.sqrt(unmarked))

    suspects = [
        word
        for word, found in deletions.items()
        if len(found) >= _FEWEST_ANSWERS and underlined[word] <= (1 - _MOSTLY_OUTSIDE) * offered[word]
    ]
    return {word: deletions[word][:_ANSWERS_A_WORD] for word in sorted(suspects, key=surplus, reverse=True)}


def _shortcut(word: str, deletions: Sequence[_Deletion], before: Array, after: Array, criterion: str) -> Shortcut:
    effects, changed = before[:, 0] - after[:, 0], before[:, 1] != after[:, 1]
    clearest = np.lexsort((-effects * np.sign(effects.mean()), ~changed))[:_EXAMPLES]
    examples = [
        Example(
            id=deletions[row].answer.id,
            text=deletions[row].answer.text,
            spans=list(deletions[row].spans),
            evidence=list(deletions[row].answer.evidence[criterion]),
            score=float(before[row, 1]),
            score_without=float(after[row, 1]),
            effect=float(effects[row]),
        )
        for row in clearest
    ]
    return Shortcut(word, float(effects.mean()), len(deletions), int(changed.sum()), examples)


def _with_word(answer: Answer, added: str, criterion: str) -> _Deletion:
    evidence = tuple((start + len(added), end + len(added)) for start, end in answer.evidence[criterion])
    padded = Answer(id=answer.id, text=added + answer.text, evidence={criterion: evidence})
    return _Deletion(padded, [(0, len(added))])


def _by_adding(
    word: str, seen: _Deletion, cases: Sequence[Case], criterion: str, question: QuestionModel
) -> Shortcut | None:
    written = seen.answer.text[slice(*seen.spans[0])]
    plain = (case.answer for case in cases if case.machine(criterion) == question.scales[criterion].neutral)
    lacking = [answer for answer in plain if written not in answer.text and not is_blank(answer.text)]
    added = written + ("、" if question.language == "ja" else ", ")
    if (
        len(padded := [_with_word(answer, added, criterion) for answer in lacking[:_ANSWERS_ADDED_TO]])
        < _FEWEST_ANSWERS
    ):
        return None
    before, after = _before_and_after(question, criterion, padded)
    return replace(_shortcut(word, padded, before, after, criterion), added=True)


def _trials(cases: Sequence[Case], effort: Effort) -> int:
    if effort.sample is not None:
        return effort.sample * _TRIALS_A_SAMPLED_ANSWER
    length = 1 + np.mean([len(case.answer.text) for case in cases])
    # A trial may take two predictions: with the word, and without.
    return int(np.clip(effort.characters / length / 2, _FEWEST_TRIALS, _MOST_TRIALS))


def find_shortcuts(cases: Sequence[Case], criterion: str, question: QuestionModel, effort: Effort) -> Shortcuts | None:
    """None where the markers underlined nothing, as there is then no outside."""
    cases = shuffled(annotated(cases, criterion))[:_MOST_ANSWERS_READ]
    if not cases or effort.sample == 0:
        return None
    scale, trials = question.scales[criterion], _trials(cases, effort)
    erasures = [
        _Deletion(case.answer, case.answer.evidence[criterion])
        for case in cases
        if case.answer.evidence[criterion] and scale.neutral not in (case.machine(criterion), case.first.on(criterion))
    ][: trials // 4]
    whole, erased = (abs(scores[:, 1] - scale.neutral) for scores in _before_and_after(question, criterion, erasures))
    credited = whole > 0

    suspects = _suspects(cases, criterion, question)
    ends = np.cumsum([len(found) for found in suspects.values()], dtype=int)
    tested = list(suspects)[: int(np.sum(ends <= trials - len(erasures)))]
    before, after = _before_and_after(question, criterion, [each for word in tested for each in suspects[word]])
    found, smallest = [], _SMALLEST_EFFECT * np.ptp(scale.levels)
    for word, end in zip(tested, ends, strict=False):
        rows = slice(end - len(suspects[word]), end)
        shortcut = _shortcut(word, suspects[word], before[rows], after[rows], criterion)
        if abs(shortcut.effect) < smallest and word in tested[:_WORDS_ADDED]:
            shortcut = _by_adding(word, suspects[word][0], cases, criterion, question) or shortcut
        if abs(shortcut.effect) >= smallest:
            found.append(shortcut)
    # A word that raises the score is the one that a student could exploit.
    found.sort(key=lambda shortcut: (not shortcut.changed, shortcut.effect < 0, -abs(shortcut.effect)))
    return Shortcuts(len(tested), int(credited.sum()), int(np.sum(credited & (erased >= whole))), found[:_MOST_WORDS])
