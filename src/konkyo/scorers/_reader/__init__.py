"""`reader`: suggestions from the rubric alone, which marks then correct.

Once there are enough marks it holds a `standard` model too. That gives a second opinion, underlines as the markers do,
and marks alone the criteria that have no claims.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from konkyo._core.messages import join, tr
from konkyo._core.progress import Progress, portion
from konkyo._core.records import Answer, Reason, Span, neutral_level, plain_number
from konkyo._core.rubric import QuestionRubric
from konkyo._text.batch import TextBatch
from konkyo._text.claims import claims_by_criterion, model_statements
from konkyo._text.words import join_spans
from konkyo.decide._reversals import Reversals
from konkyo.decide._reversed_claims import Reversal, reversal_reason
from konkyo.scorers._base import Array, CalibratedScorer, Prediction, Probe, Settings, TrainingSet, under, within
from konkyo.scorers._evidence import has_gold, text_probe
from konkyo.scorers._reader.criterion import (
    Batch,
    CriterionReader,
    character_values,
    made_claims,
    reach,
    unmet_claims,
    weightiest_phrases,
)
from konkyo.scorers._reader.entailment import READER, Entailment, learned_with, load_entailment
from konkyo.scorers._reader.readings import Readings, Support
from konkyo.scorers._registry import NETWORK_BYTES, ModelInfo
from konkyo.scorers._ridge import Vocabulary
from konkyo.scorers._standard import StandardScorer

_MARKS_FOR_STANDARD = 40
_ANSWERS_TO_SEE = 60
"""Marked or not: enough to show what is usual in the class."""

Learned = tuple[StandardScorer, Mapping[str, Prediction]]


def derived_claims(rubric: QuestionRubric) -> Iterator[Reason]:
    """Tell the teacher which claims were taken from the rubric's wording, so that they can be corrected."""
    for name, claims in claims_by_criterion(rubric).items():
        if rubric.criteria[name].claims:
            continue
        if tuple(claim.text for claim in claims) == model_statements(rubric):
            how = tr(
                "{name} has no claims, so an answer gets full marks for saying what a model answer says.", name=name
            )
        else:
            priced = (
                tr("“{claim}” ({points})", claim=claim.text, points=plain_number(round(claim.points, 2)))
                for claim in claims
            )
            how = tr(
                "The description of {name} was read as these claims, with their points: {claims}.",
                name=name,
                claims=join(priced, ", "),
            )
        mend = tr("If that is not what you mean, write its claims in the rubric.")
        yield Reason("derived_claims", join([how, mend]))


def _expected(standard: StandardScorer | None, found: Mapping[str, Prediction], name: str) -> Array | None:
    return found[name].probabilities @ standard.heads[name].levels if standard and name in found else None


@dataclass(frozen=True, kw_only=True)
class ReaderScorer(CalibratedScorer):
    methods: ClassVar[tuple[str, ...]] = StandardScorer.methods
    options: ClassVar[frozenset[str]] = StandardScorer.options | {READER.option}
    reads_rubric: ClassVar[bool] = True
    info: ClassVar[ModelInfo] = ModelInfo(
        title=tr("Reader §model"),
        summary=tr(
            "Reads each answer against the rubric, so it suggests marks from the first answer. For short answers."
        ),
        downloads=(READER, *StandardScorer.info.downloads),
        memory=3 * NETWORK_BYTES // 2,
        uses_gpu=True,
        characters_a_second=300,
        retrain_after=(5, 0.2),
    )

    language: str
    prompt: str
    reader: Entailment | None
    """None where no criterion has claims."""
    vocabulary: Vocabulary
    words: Reversals
    """From the rubric alone."""
    criteria: Mapping[str, CriterionReader]
    standard: StandardScorer | None
    underlined: Sequence[str]
    """The criteria whose evidence `standard` finds, since markers have shown it what to underline."""

    @classmethod
    def cross_fit(cls, data: TrainingSet, settings: Settings, progress: Progress) -> tuple[Self, dict[str, Prediction]]:
        unread = data.levels.keys() - claims_by_criterion(data.rubric).keys()
        if unread or (data.levels and len(data.marked) >= _MARKS_FOR_STANDARD):
            learned = StandardScorer.cross_fit(data, settings, portion(progress, 0, 0.3))
            return cls.beside(learned, data, settings, portion(progress, 0.3, 1))
        return cls.beside(None, data, settings, progress)

    @classmethod
    def beside(
        cls, learned: Learned | None, data: TrainingSet, settings: Settings, progress: Progress
    ) -> tuple[Self, dict[str, Prediction]]:
        """Learn the reader, beside any `standard` model that is `learned`, with its held-out predictions."""
        standard, others = learned or (None, {})
        claims = claims_by_criterion(data.rubric)
        distinct = list(dict.fromkeys(data.unmarked))
        places = min(len(distinct), max(0, _ANSWERS_TO_SEE - len(data.marked)))
        sample = [distinct[place * len(distinct) // places] for place in range(places)]
        texts = TextBatch([*(answer.text for answer in data.marked), *sample, *data.rubric.model_answers])
        vocabulary, reader, criteria, held_out = Vocabulary.of(texts, data.language), None, {}, dict(others)
        words = Reversals.fit(data.rubric, {name: data.rubric.criteria[name].scores for name in claims}, data.language)
        if claims:
            reader = load_entailment(settings.reader or READER.repository, settings.device)
            supports = {
                name: Support.of(listed, reach(np.array(data.rubric.criteria[name].scores)))
                for name, listed in claims.items()
            }
            readings = Readings.of(reader, texts.texts, list(supports.values()), data.rubric.prompt, progress)
            seen = Batch(readings, vocabulary.match(texts), words)
            for name, support in supports.items():
                second = _expected(standard, others, name)
                criteria[name], held_out[name] = CriterionReader.cross_fit(name, data, support, seen, second)
        underlined = [name for name in others if has_gold(data.marked, name, neutral_level(data.levels[name]))]
        scorer = cls(
            language=data.language, prompt=data.rubric.prompt, reader=reader, vocabulary=vocabulary, criteria=criteria,
            words=words, standard=standard, underlined=underlined,
        )  # fmt: skip
        return scorer, held_out

    @classmethod
    def notes(cls, rubric: QuestionRubric) -> Sequence[Reason]:
        return list(derived_claims(rubric))

    @property
    def pretrained_names(self) -> Mapping[str, str]:
        names = {READER.option: self.reader.name} if self.reader else {}
        return {**names, **(self.standard.pretrained_names if self.standard else {})}

    def _read(self, texts: Sequence[str]) -> Batch:
        assert self.reader is not None
        readings = Readings.of(self.reader, texts, [each.support for each in self.criteria.values()], self.prompt)
        return Batch(readings, self.vocabulary.match(TextBatch(texts)), self.words)

    def _values(self, readings: Readings, row: int, claim: str, method: str) -> Array:
        assert self.reader is not None
        stance = readings.stances[claim][row]
        return character_values(self.reader, readings.texts[row], stance.wording, stance, method)

    def _evidence(self, readings: Readings, row: int, claims: Sequence[str], method: str) -> tuple[Span, ...]:
        text, spans = readings.texts[row], []
        for claim in claims:
            spans += weightiest_phrases(text, claim, self._values(readings, row, claim, method), self.language)
        return join_spans(text, spans)

    def _explained(
        self, name: str, found: Prediction, reversals: Sequence[Sequence[Reversal]], readings: Readings, method: str
    ) -> Prediction:
        support, shares = self.criteria[name].support, self.criteria[name].shares(found).tolist()
        spans, unmet = [], []
        for row, log_odds in enumerate(support.log_odds(readings)):
            denied = {reversal.against: reversal.spans for reversal in reversals[row] if reversal.against is not None}
            unmet.append(unmet_claims(support, log_odds, shares[row], denied))
            made = [] if name in self.underlined else made_claims(support, log_odds, shares[row], denied)
            spans.append(self._evidence(readings, row, made, method))
        return replace(found, evidence=spans, unmet=unmet)

    def _objections(
        self, name: str, texts: Sequence[str], found: Prediction, reversals: Sequence[Sequence[Reversal]]
    ) -> list[tuple[Reason, ...]]:
        """Why each text needs a person. A sure reversal does even with no credit, unless it is a rival's answer."""
        criterion, is_expected = self.criteria[name], self.words.has_rival(name)
        nothing = criterion.head.levels == neutral_level(criterion.head.levels)
        is_plain = is_expected & (found.probabilities @ nothing > 0.5)
        return [
            (reversal_reason(text, against),)
            if against and (credit or (any(r.sure for r in against) and not plain))
            else ()
            for text, against, credit, plain in zip(
                texts, reversals, criterion.shares(found) > 0, is_plain, strict=True
            )
        ]

    def predict(self, answers: Sequence[Answer], method: str | None) -> dict[str, Prediction]:
        texts, standard = [answer.text for answer in answers], self.standard
        reading = standard.read(texts) if standard else None
        others = standard.score(reading) if standard and reading else {}
        predictions, batch = dict(others), self._read(texts) if self.criteria else None
        for name, criterion in self.criteria.items():
            assert batch is not None
            found, reversals = criterion.predict(batch, _expected(standard, others, name))
            found = replace(found, objections=self._objections(name, texts, found, reversals))
            predictions[name] = self._explained(name, found, reversals, batch.readings, method) if method else found
        if method is None or standard is None or reading is None:
            return predictions
        heads = {**standard.heads, **{name: criterion.head for name, criterion in self.criteria.items()}}
        left = {name: predictions[name] for name in others if name in self.underlined or name not in self.criteria}
        return predictions | (standard.with_evidence(left, heads, reading, method) if left else {})

    def probe(self, answer: Answer, criterion: str, method: str) -> Probe:
        if self.standard is not None and criterion not in self.criteria:
            return self.standard.probe(answer, criterion, method)

        def predict(texts: list[str]) -> Array:
            return self.predict([Answer(text=text) for text in texts], None)[criterion].probabilities

        model = self.criteria[criterion]
        if self.standard is not None and criterion in self.underlined:
            found = self.standard.character_values(
                self.standard.read([answer.text]), criterion, method, np.ones(1, bool)
            )
        else:
            readings, share = (
                self._read([answer.text]).readings,
                model.shares(self.predict([answer], None)[criterion])[0],
            )
            claims = made_claims(model.support, model.support.log_odds(readings)[0], share, {})
            values = [self._values(readings, 0, claim, method) for claim in claims or model.support.claims]
            found = "size", np.pad(np.max(values, axis=0), 1)
        return text_probe(answer, self.language, model.head, found, predict)

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        config: dict[str, Any] = {"language": self.language, "prompt": self.prompt, "underlined": self.underlined}
        config["words"], arrays = self.words.state()
        arrays, config["criteria"] = under("words", arrays) | {"ngrams": self.vocabulary.keys}, []
        for index, criterion in enumerate(self.criteria.values()):
            stored, weights = criterion.state()
            config["criteria"].append(stored)
            arrays |= under(f"criterion{index}", weights)
        if self.reader is not None:
            config |= {"reader": self.reader.name, "reader_fingerprint": self.reader.fingerprint}
            config["arithmetic"] = self.reader.arithmetic
        if self.standard is not None:
            config["standard"], weights = self.standard.state()
            arrays |= under("standard", weights)
        return config, arrays

    @classmethod
    def restore(cls, config: Mapping[str, Any], arrays: Mapping[str, Array], settings: Settings) -> Self:
        reader, standard = None, None
        if "reader" in config:
            reader = learned_with(config, settings.reader, settings.device)
        if "standard" in config:
            standard = StandardScorer.restore(config["standard"], within("standard", arrays), settings)
        criteria = {
            stored["name"]: CriterionReader.restore(stored, within(f"criterion{index}", arrays))
            for index, stored in enumerate(config["criteria"])
        }
        return cls(
            language=config["language"], prompt=config["prompt"], reader=reader, criteria=criteria, standard=standard,
            vocabulary=Vocabulary(arrays["ngrams"], config["language"]), underlined=config["underlined"],
            words=Reversals.restore(config["words"], within("words", arrays)),
        )  # fmt: skip
