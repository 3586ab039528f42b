"""One question's trained model, and how its predictions become results."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from safetensors.numpy import load, save

from konkyo._core.budget import Budget
from konkyo._core.errors import InputError
from konkyo._core.records import Answer, Mark, Reason, Result, Span
from konkyo._core.rubric import QuestionRubric, Rubric
from konkyo._files.rubrics import rubric_from_dict, rubric_to_dict
from konkyo._grading import reasons as say
from konkyo._grading.budget_notes import budget_notes
from konkyo._grading.held_out import HeldOut, confidences, fingerprints
from konkyo._grading.results import Verdict, build_result
from konkyo._grading.scales import Scale
from konkyo._text.words import is_blank, word_spans
from konkyo.decide._guards import Guards
from konkyo.decide._reversals import Reversals
from konkyo.decide._routing import NOTHING_AUTOMATIC
from konkyo.explain._explanation import Explanation, Explanations
from konkyo.scorers._base import Array, Settings
from konkyo.scorers._calibrated import CalibratedScorer, Prediction, Probe
from konkyo.scorers._choice import Model, stored_model
from konkyo.scorers._parts.arrays import under, within

_DIGITS = 4
_SUREST = 1 - 10**-_DIGITS


def on_whole_scales(found: Mapping[str, Prediction], scales: Mapping[str, Scale], count: int) -> dict[str, Prediction]:
    return {name: s.widen(found[name]) if name in found else s.base_rates(count) for name, s in scales.items()}


def checksum(config: Mapping[str, Any], weights: bytes) -> str:
    return hashlib.sha256(json.dumps(config, sort_keys=True).encode() + weights).hexdigest()


def _marks(prediction: Prediction, scale: Scale) -> list[Mark]:
    table, chosen = prediction.probabilities, prediction.chosen
    sure = np.minimum(table[np.arange(len(chosen)), chosen].round(_DIGITS), _SUREST).tolist()
    rows = (table / table.sum(axis=1, keepdims=True)).round(_DIGITS).tolist()
    levels, evidence = scale.levels, prediction.evidence or [()] * len(chosen)
    epistemic = [None] * len(chosen) if prediction.epistemic is None else prediction.epistemic.round(6).tolist()
    return [
        Mark(levels[level], confidence, dict(zip(levels, row, strict=True)), spans, False, variance)
        for level, confidence, row, spans, variance in zip(
            chosen.tolist(), sure, rows, evidence, epistemic, strict=True
        )
    ]


def _weightless(words: Sequence[Span], prediction: Prediction) -> Probe:
    return Probe(words, np.zeros(len(words)), lambda keeps: np.repeat(prediction.probabilities, len(keeps), axis=0))


@dataclass(frozen=True, kw_only=True)
class QuestionModel:
    model: Model
    language: str
    rubric: QuestionRubric
    scales: Mapping[str, Scale]
    scorer: CalibratedScorer | None
    """None where there was nothing to learn from."""
    guards: Guards | None
    reversals: Reversals | None = None
    """None in a folder of version 1, whose rubric then serves alone."""
    held_out: HeldOut
    blank_is_settled: bool
    stored_checksum: str | None = None
    _thresholds: dict[Budget, float] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def name(self) -> str:
        """Names these very weights in every result, so that an appeal can be traced to them."""
        try:
            digest = self.stored_checksum or checksum(*self.pack())
        except InputError:
            # A scorer that cannot be stored is known by what it predicted.
            digest = checksum(*replace(self, scorer=None).pack())
        return f"{self.model.name}-{digest[:12]}"

    def notes(self, budget: Budget) -> list[Reason]:
        notes = list(say.scale_notes(self.scales))
        if self.scorer is None:
            return [say.NOTHING_LEARNED, *notes]
        return [*budget_notes(self.held_out, self.scales, budget), *notes]

    def _threshold(self, budget: Budget) -> float:
        if budget not in self._thresholds:
            self._thresholds[budget] = self.held_out.outlook(self.scales, budget).threshold
        return self._thresholds[budget]

    @cached_property
    def _reversal_guard(self) -> Reversals:
        levels = {name: scale.levels for name, scale in self.scales.items()}
        return self.reversals or Reversals.fit(self.rubric, levels, self.language)

    def _guarded(self, texts: Sequence[str], predictions: Mapping[str, Prediction]) -> list[tuple[Reason, ...]]:
        credited = {name: np.take(s.levels, predictions[name].chosen) > s.neutral for name, s in self.scales.items()}
        unusual = self.guards.check(texts) if self.guards else [()] * len(texts)
        return [(*one, *other) for one, other in zip(unusual, self._reversal_guard.check(texts, credited), strict=True)]

    def _verdicts(
        self,
        predictions: Mapping[str, Prediction],
        guarded: Sequence[tuple[Reason, ...]],
        budget: Budget,
        own_thresholds: Array | None = None,
    ) -> list[Verdict]:
        if not predictions:
            return [Verdict({}, 0.0, (say.NOTHING_LEARNED,), False)] * len(guarded)
        unmarked = [say.unmarked_criterion(name) for name, scale in self.scales.items() if not scale.seen]
        always = tuple(unmarked) if self.scorer else (say.NOTHING_LEARNED,)
        threshold = self._threshold(budget)
        if not always and threshold == NOTHING_AUTOMATIC:
            always = (say.NONE_AUTOMATIC,)
        reasons = [(*own, *always) for own in guarded]
        names, columns = list(predictions), [_marks(predictions[name], self.scales[name]) for name in predictions]
        sure = confidences(predictions, self.scales, budget.tolerance)
        if not always:
            each = np.array([[mark.confidence for mark in column] for column in columns])
            weakest, percents = each.argmin(axis=0).tolist(), (100 * each.min(axis=0)).astype(int).tolist()
            for row in np.flatnonzero(sure <= (threshold if own_thresholds is None else own_thresholds)).tolist():
                reasons[row] += (say.doubtful(names[weakest[row]], percents[row]),)
            for name, scale in self.scales.items():
                chosen = predictions[name].chosen
                for row in np.flatnonzero(np.array(scale.counts)[chosen] < say.FEWEST_EXAMPLES).tolist():
                    reasons[row] += (say.rare_score(name, scale.levels[chosen[row]], scale.counts[chosen[row]]),)
        rounded = np.minimum(sure.round(_DIGITS), _SUREST).tolist()
        return [
            Verdict(dict(zip(names, marks, strict=True)), confidence, why, not why)
            for marks, confidence, why in zip(zip(*columns, strict=True), rounded, reasons, strict=True)
        ]

    def _blank_verdict(self, budget: Budget) -> Verdict:
        marks = {}
        for name, scale in self.scales.items():
            certain = {level: float(level == scale.neutral) for level in scale.levels}
            even = dict.fromkeys(scale.levels, 1 / len(scale.levels))
            chances = certain if self.blank_is_settled else even
            marks[name] = Mark(scale.neutral, 1.0 if self.blank_is_settled else min(0.5, even[scale.neutral]), chances)
        automatic = self.blank_is_settled and min(budget.max_error, budget.max_auto_error) > 0
        return Verdict(marks, float(self.blank_is_settled), (say.BLANK,), automatic)

    def _is_marked(self, answer: Answer) -> bool:
        return bool(answer.scores) and answer.scores.keys() >= self.scales.keys()

    def _result(self, answer: Answer, verdict: Verdict | None) -> Result:
        return build_result(answer, self.rubric, verdict, self.name)

    def grade(self, answers: Sequence[Answer], budget: Budget, method: str | None) -> list[Result]:
        """Identical answers are predicted once, and so always get the same marks."""
        distinct = {(a.text, a.words): a for a in answers if not self._is_marked(a) and not is_blank(a.text)}
        verdicts = {}
        if distinct:
            found = self.scorer.predict(list(distinct.values()), self.model.method(method)) if self.scorer else {}
            predictions = on_whole_scales(found, self.scales, len(distinct))
            guarded = self._guarded([text for text, _ in distinct], predictions)
            verdicts = dict(zip(distinct, self._verdicts(predictions, guarded, budget), strict=True))
        blank = self._blank_verdict(budget)
        return [
            self._result(a, None if self._is_marked(a) else verdicts.get((a.text, a.words), blank)) for a in answers
        ]

    def explain(self, answer: Answer, method: str | None) -> Explanations:
        """A criterion that was not learned, like a blank answer, rests on no word."""
        method, explanations = self.model.method(method), Explanations()
        learned = self.scorer.predict([answer], None) if self.scorer and not is_blank(answer.text) else {}
        for name, prediction in on_whole_scales(learned, self.scales, 1).items():
            scale = self.scales[name]
            if self.scorer and name in learned:
                probe = self.scorer.probe(answer, name, method)
            else:
                probe = _weightless(word_spans(answer.text, self.language), prediction)
            explanations[name] = Explanation(
                text=answer.text, criterion=name, method=method, words=probe.words, weights=probe.weights,
                score=scale.neutral if is_blank(answer.text) else scale.levels[prediction.chosen[0]],
                predict=probe.predict,
            )  # fmt: skip
        return explanations

    def learned_from(self, answers: Sequence[Answer]) -> list[bool]:
        """Whether each answer, by id and text, was among the marked ones."""
        return [row is not None for row in self._held_out_rows(answers)]

    def _held_out_rows(self, answers: Sequence[Answer]) -> list[int | None]:
        rows = {key: row for row, key in enumerate(zip(self.held_out.ids, self.held_out.texts, strict=True))}
        keys = zip(fingerprints([a.id for a in answers]), fingerprints([a.text for a in answers]), strict=True)
        return [rows.get(key) for key in keys]

    def held_out_results(self, answers: Sequence[Answer], budget: Budget) -> list[Result | None]:
        """What each answer gets when kept out of learning and threshold, with no evidence or guards; None if new."""
        thresholds = self.held_out.fair_thresholds(self.scales, budget)
        verdicts = self._verdicts(self.held_out.predictions, [()] * len(self.held_out.ids), budget, thresholds)
        return [
            None if row is None else self._result(replace(answer, scores={}), verdicts[row])
            for answer, row in zip(answers, self._held_out_rows(answers), strict=True)
        ]

    def pack(self) -> tuple[dict[str, Any], bytes]:
        """Plain JSON and safetensors bytes."""
        config: dict[str, Any] = {
            "model": self.model.name,
            "language": self.language,
            "rubric": rubric_to_dict(Rubric({"question": self.rubric})),
            "scales": [{"criterion": name, **asdict(scale)} for name, scale in self.scales.items()],
            "blank_is_settled": self.blank_is_settled,
        }
        arrays = under("held_out", self.held_out.to_arrays())
        for key, part in (("scorer", self.scorer), ("guards", self.guards), ("reversals", self.reversals)):
            if part is not None:
                config[key], own = part.state()
                arrays |= under(key, own)
        return config, save({name: np.require(array, requirements="C") for name, array in arrays.items()})

    @classmethod
    def unpack(
        cls, config: Mapping[str, Any], weights: bytes, settings: Settings, own: Iterable[object] = ()
    ) -> QuestionModel:
        """`own` holds the scorer classes that the user has written."""
        arrays = load(weights)
        scales = {s["criterion"]: Scale(tuple(s["levels"]), tuple(s["counts"])) for s in config["scales"]}
        learned, guard = "scorer" in config, config.get("reversals")
        model = stored_model(config["model"], own)
        return cls(
            model=model,
            language=config["language"],
            rubric=rubric_from_dict(config["rubric"], "the model's rubric").questions["question"],
            scales=scales,
            scorer=model.scorer.restore(config["scorer"], within("scorer", arrays), settings) if learned else None,
            guards=Guards.restore(config["guards"], within("guards", arrays)) if learned else None,
            reversals=Reversals.restore(guard, within("reversals", arrays)) if guard else None,
            held_out=HeldOut.from_arrays(within("held_out", arrays), list(scales)),
            blank_is_settled=config["blank_is_settled"],
            stored_checksum=checksum(config, weights),
        )
