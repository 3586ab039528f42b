"""One question's trained model, and how its predictions become results."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from safetensors.numpy import load, save

from konkyo._core.error_budget import Budget
from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import Answer, Mark, Reason, Result, Span
from konkyo._core.rubric import FORMAT_VERSION, QuestionRubric, Rubric
from konkyo._files.rubrics import rubric_from_dict, rubric_to_dict
from konkyo._grading import verdicts
from konkyo._grading.held_out import HeldOut, difference_from_marker
from konkyo._grading.scales import Scale, needed_criteria, with_scales
from konkyo._marking.absence import with_absent_results
from konkyo._marking.blanks import blank_verdict
from konkyo._marking.likeness import Profile, Traits, values_of, words_of
from konkyo._marking.readings import as_read, held_to_reading
from konkyo._marking.results import Verdict, build_result
from konkyo._marking.sample import Sample
from konkyo._text.batch import fingerprints
from konkyo._text.words import is_blank, word_spans
from konkyo.decide._guards import Guards
from konkyo.decide._reversals import Reversals
from konkyo.decide._threshold import NOTHING_AUTOMATIC
from konkyo.explain._explanation import Explanation, Explanations
from konkyo.scorers._base import Array, Prediction, Probe, Settings, under, within
from konkyo.scorers._choice import Model, stored_model
from konkyo.scorers._ignoring import Ignoring, Trained
from konkyo.scorers._key import KeyScorer


def on_whole_scales(found: Mapping[str, Prediction], scales: Mapping[str, Scale], count: int) -> dict[str, Prediction]:
    return {name: s.widen(found[name]) if name in found else s.base_rates(count) for name, s in scales.items()}


def checksum(config: Mapping[str, Any], weights: bytes) -> str:
    return hashlib.sha256(json.dumps(config, sort_keys=True).encode() + weights).hexdigest()


def _weightless(words: Sequence[Span], prediction: Prediction) -> Probe:
    return Probe(words, np.zeros(len(words)), lambda keeps: np.repeat(prediction.probabilities, len(keeps), axis=0))


@dataclass(frozen=True, kw_only=True)
class QuestionModel:
    model: Model
    language: str
    rubric: QuestionRubric
    scales: Mapping[str, Scale]
    scorer: Trained | None
    """None where there was nothing to learn from."""
    keys: KeyScorer | None = None
    """For the criteria that have an answer key."""
    guards: Guards | None
    reversals: Reversals | None = None
    """None in a folder of version 1, whose rubric then serves alone."""
    held_out: HeldOut
    blank_is_settled: bool
    tested_on_scans: bool = False
    """Its whole sample was handwritten, so its error budget counts the recogniser's errors."""
    sample: Sample = field(default_factory=Sample)
    """No part of the weights, nor of the name that they give."""
    least_confidence: float = 0
    """What an automatic mark must exceed under any budget, where earlier models were tested on the same sample."""
    stored_checksum: str | None = None
    rubric_version: int = FORMAT_VERSION
    """As it was stored. It is part of the checksum, so a model that is loaded and saved again must keep it."""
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

    @cached_property
    def _keyed(self) -> Collection[str]:
        return self.keys.criteria.keys() if self.keys else ()

    @cached_property
    def _read(self) -> Collection[str]:
        """The criteria that the scorer can suggest from the rubric alone."""
        return self.model.scorer.readable(with_scales(self.rubric, self.scales)) if self.scorer else ()

    @cached_property
    def _learned(self) -> dict[str, Scale]:
        return {name: scale for name, scale in self.scales.items() if name not in self._keyed}

    @cached_property
    def needed(self) -> Collection[str]:
        return needed_criteria(self.scales, self.rubric)

    def notes(self, on_budget: Iterable[Reason]) -> list[Reason]:
        """What to know of the model. `on_budget` is read only if the model has an error budget."""
        if self.rubric.marks_only:
            return []
        choice = [self.model.why] if self.model.why else []
        if self.keys and not self._learned:
            return [*choice, *self.keys.disputes]
        notes = [*verdicts.scale_notes({n: s for n, s in self._learned.items() if n not in self._read})]
        notes += self.keys.disputes if self.keys else ()
        if self.scorer is None:
            return [verdicts.NOTHING_LEARNED, *notes]
        understood = [*self.scorer.how_it_learned, *self.model.scorer.notes(with_scales(self.rubric, self.scales))]
        return [*choice, *understood, *on_budget, *notes]

    def threshold(self, budget: Budget) -> float:
        if budget not in self._thresholds:
            self._thresholds[budget] = self.held_out.outlook(self.scales, budget).threshold
        threshold = self._thresholds[budget]
        return max(threshold, self.least_confidence) if self.least_confidence else threshold

    @cached_property
    def _reversal_guard(self) -> Reversals:
        levels = {name: scale.levels for name, scale in self.scales.items()}
        return self.reversals or Reversals.fit(self.rubric, levels, self.language)

    def _guarded(self, texts: Sequence[str], predictions: Mapping[str, Prediction]) -> list[tuple[Reason, ...]]:
        credited = {name: np.take(s.levels, predictions[name].chosen) > s.neutral for name, s in self.scales.items()}
        unusual = self.guards.check(texts) if self.guards else [()] * len(texts)
        return [(*one, *other) for one, other in zip(unusual, self._reversal_guard.check(texts, credited), strict=True)]

    def _obstacles(self, budget: Budget) -> tuple[Reason, ...]:
        """What keeps every answer from being automatic."""
        if self._learned and self.scorer is None:
            return (verdicts.NOTHING_LEARNED,)
        unmarked = [name for name, scale in self._learned.items() if not scale.seen]
        if unmarked:
            return tuple(
                dict.fromkeys(
                    verdicts.SUGGESTED if n in self._read else verdicts.unmarked_criterion(n) for n in unmarked
                )
            )
        return (verdicts.NONE_AUTOMATIC,) if self.threshold(budget) == NOTHING_AUTOMATIC else ()

    def _verdicts(
        self,
        found: Mapping[str, Prediction],
        guarded: Sequence[tuple[Reason, ...]],
        budget: Budget,
        limit: float | Array,
    ) -> list[Verdict]:
        obstacles: tuple[Reason, ...]
        if self.keys and found.keys() == self._keyed:
            obstacles = () if min(budget.max_error, budget.max_auto_error) > 0 else (verdicts.NONE_AUTOMATIC,)
        else:
            obstacles = self._obstacles(budget)
        return verdicts.verdicts_on(found, self.scales, self._keyed, guarded, obstacles, limit, budget.tolerance)

    def _is_marked(self, answer: Answer) -> bool:
        return bool(answer.scores) and answer.scores.keys() >= self.scales.keys()

    def _result(self, answer: Answer, verdict: Verdict | None) -> Result:
        if verdict and answer.scan:
            verdict = held_to_reading(verdict, answer, self.rubric, self.tested_on_scans)
        return build_result(answer, self.rubric, verdict, self.name)

    def _predict(self, answers: Sequence[Answer], method: str | None) -> dict[str, Prediction]:
        """Only the criteria that have a scorer or a key."""
        parts = (part.predict(answers, method) for part in (self.scorer, self.keys) if part)
        return {name: prediction for part in parts for name, prediction in part.items()}

    def _by_model(self, answers: Sequence[Answer], budget: Budget, method: str | None) -> list[Verdict]:
        predictions = on_whole_scales(self._predict(answers, method), self.scales, len(answers))
        guarded = self._guarded([answer.text for answer in answers], predictions)
        return self._verdicts(predictions, guarded, budget, self.threshold(budget))

    def _by_keys(self, answers: Sequence[Answer], budget: Budget, method: str | None) -> list[Verdict]:
        assert self.keys is not None
        return self._verdicts(self.keys.predict(answers, method), [()] * len(answers), budget, NOTHING_AUTOMATIC)

    def grade(
        self, answers: Sequence[Answer], budget: Budget, method: str | None, *, evidence: bool = True
    ) -> list[Result]:
        """Mark answers as if they were like the sample. Identical ones are predicted once, so get the same marks."""
        if any(answer.absent for answer in answers):
            present = [answer for answer in answers if not answer.absent]
            return with_absent_results(answers, self.grade(present, budget, method, evidence=evidence))
        if self.rubric.marks_only:
            unknown = {name: Mark(scale.neutral, 0.0, {scale.neutral: 1.0}) for name, scale in self.scales.items()}
            waiting = Verdict(unknown, 0.0, (verdicts.MARKS_ONLY,), False)
            return [self._result(answer, None if self._is_marked(answer) else waiting) for answer in answers]
        method = self.model.method(method) if evidence else None

        def case(answer: Answer) -> tuple[bool, str, object]:
            only_keys_left = self.keys is not None and answer.scores.keys() >= self._learned.keys()
            return only_keys_left, answer.text, answer.words

        distinct = {case(a): a for a in answers if not self._is_marked(a) and not is_blank(a.text)}
        found: dict[tuple[bool, str, object], Verdict] = {}
        for only_keys_left, judge in ((False, self._by_model), (True, self._by_keys)):
            if cases := {key: answer for key, answer in distinct.items() if key[0] == only_keys_left}:
                found.update(zip(cases, judge(list(cases.values()), budget, method), strict=True))
        levels = {name: scale.levels for name, scale in self.scales.items()}
        blank = blank_verdict(levels, self.blank_is_settled, budget)
        return [self._result(a, None if self._is_marked(a) else found.get(case(a), blank)) for a in answers]

    def explain(self, answer: Answer, method: str | None) -> Explanations:
        """A criterion that was not learned, like a blank answer, rests on no word."""
        method, explanations = self.model.method(method), Explanations()
        learned = {} if is_blank(answer.text) else self._predict([answer], None)
        for name, prediction in on_whole_scales(learned, self.scales, 1).items():
            scale, scorer = self.scales[name], self.keys if name in self._keyed else self.scorer
            if scorer and name in learned:
                probe = scorer.probe(answer, name, method)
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

    def calibrated_by(self, answer: Answer) -> bool | None:
        """Whether an answer was in the sample or only taught; None if the model did not learn from it."""
        (row,) = self._held_out_rows([answer])
        return None if row is None else bool(self.held_out.in_sample[row])

    @cached_property
    def _rows_by_answer(self) -> dict[tuple[int, int], int]:
        return {key: row for row, key in enumerate(zip(self.held_out.ids, self.held_out.texts, strict=True))}

    @cached_property
    def _rows_by_text(self) -> dict[int, int]:
        return {text: row for row, text in enumerate(self.held_out.texts)}

    def _held_out_rows(self, answers: Sequence[Answer]) -> list[int | None]:
        texts = [as_read(answer).text for answer in answers]
        keys = zip(fingerprints([answer.id for answer in answers]), fingerprints(texts), strict=True)
        return [self._rows_by_answer.get(key) for key in keys]

    @cached_property
    def sample_size(self) -> int:
        return int(self.held_out.in_sample.sum())

    @cached_property
    def profile(self) -> Profile:
        found, in_sample = self.held_out.predictions, self.held_out.in_sample
        tables = [(scale.levels, found[name].probabilities[in_sample]) for name, scale in self.scales.items()]
        return Profile(values_of(tables, self.sample.lengths), self.sample.words)

    def traits(self, graded: Sequence[tuple[Answer, Result]]) -> Traits:
        """The traits of graded answers, to set beside the sample's.

        The model is surer of a text that it has learned, so such a text takes its held-out prediction.
        """
        chances: dict[str, list[Any]] = {name: [] for name in self.scales}
        texts = []
        for (answer, result), text in zip(graded, fingerprints([answer.text for answer, _ in graded]), strict=True):
            row = self._rows_by_text.get(text)
            suggested = {name for name, mark in result.criteria.items() if result.model and not mark.by_person}
            if row is None and not suggested >= self.scales.keys():
                continue
            texts.append(answer.text)
            for name, scale in self.scales.items():
                if row is None:
                    chances[name].append([result.criteria[name].probabilities.get(at, 0) for at in scale.levels])
                else:
                    chances[name].append(self.held_out.predictions[name].probabilities[row])
        tables = [(s.levels, np.reshape(chances[name], (-1, len(s.levels)))) for name, s in self.scales.items()]
        return {**values_of(tables, [len(text) for text in texts]), "wording": words_of(texts)}

    def difference(self, answer: Answer, result: Result) -> float:
        """How far the model's own result is from the marks that the answer carries."""
        return difference_from_marker(answer, {name: mark.score for name, mark in result.criteria.items()}, self.rubric)

    def held_out_results(self, answers: Sequence[Answer], budget: Budget) -> list[Result | None]:
        """What each answer gets when kept out of learning and threshold, with no evidence or guards; None if new."""
        thresholds = self.held_out.fair_thresholds(self.scales, budget)
        found = self._verdicts(self.held_out.predictions, [()] * len(self.held_out.ids), budget, thresholds)
        return [
            None if row is None else self._result(replace(answer, scores={}), found[row])
            for answer, row in zip(answers, self._held_out_rows(answers), strict=True)
        ]

    def pack(self) -> tuple[dict[str, Any], bytes]:
        """Plain JSON and safetensors bytes."""
        config: dict[str, Any] = {
            "model": self.model.name,
            "language": self.language,
            "rubric": rubric_to_dict(Rubric({"question": self.rubric})) | {"version": self.rubric_version},
            "scales": [
                {"criterion": name, "levels": scale.levels, "counts": scale.counts}
                for name, scale in self.scales.items()
            ],
            "blank_is_settled": self.blank_is_settled,
        }
        if self.tested_on_scans:
            config["tested_on_scans"] = True
        if self.model.why:
            config["why"] = self.model.why.to_record()
        arrays = under("held_out", self.held_out.to_arrays())
        trained = "ignoring" if isinstance(self.scorer, Ignoring) else "scorer"
        parts = {trained: self.scorer, "keys": self.keys, "guards": self.guards, "reversals": self.reversals}
        for key, part in parts.items():
            if part is not None:
                config[key], part_arrays = part.state()
                arrays |= under(key, part_arrays)
        return config, save({name: np.require(array, requirements="C") for name, array in arrays.items()})

    @classmethod
    def unpack(
        cls, config: Mapping[str, Any], weights: bytes, settings: Settings, user_scorers: Iterable[object] = ()
    ) -> QuestionModel:
        """`user_scorers` holds the scorer classes that the user has written."""
        arrays = load(weights)
        scales = {s["criterion"]: Scale(tuple(s["levels"]), tuple(s["counts"])) for s in config["scales"]}
        model, guard = stored_model(config["model"], user_scorers), config.get("reversals")
        scorer: Trained | None = None
        if "scorer" in config:
            scorer = model.scorer.restore(config["scorer"], within("scorer", arrays), settings)
        elif "ignoring" in config:
            scorer = Ignoring.restore(model.scorer, config["ignoring"], within("ignoring", arrays), settings)
        return cls(
            model=model._replace(why=Reason(**config["why"])) if "why" in config else model,
            language=config["language"],
            rubric=rubric_from_dict(config["rubric"], tr("the model's rubric")).questions["question"],
            scales=scales,
            scorer=scorer,
            keys=KeyScorer.restore(config["keys"], within("keys", arrays), settings) if "keys" in config else None,
            guards=Guards.restore(config["guards"], within("guards", arrays)) if "guards" in config else None,
            reversals=Reversals.restore(guard, within("reversals", arrays)) if guard else None,
            held_out=HeldOut.from_arrays(within("held_out", arrays), list(scales)),
            blank_is_settled=config["blank_is_settled"],
            tested_on_scans=config.get("tested_on_scans", False),
            stored_checksum=checksum(config, weights),
            rubric_version=config["rubric"]["version"],
        )
