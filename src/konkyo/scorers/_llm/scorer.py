"""`llm`: the language model's scores beside `quick`'s, calibrated together on people's marks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.progress import Progress, portion, silent
from konkyo._core.records import Answer, Reason, Span, neutral_level, plain_number
from konkyo._core.rubric import QuestionRubric
from konkyo._core.stored import from_stored, to_stored
from konkyo._text.phrases import whole_phrases
from konkyo.decide._guards import addresses_marker
from konkyo.scorers._base import Array, CalibratedScorer, Prediction, Probe, Settings, TrainingSet, under, within
from konkyo.scorers._calibration import OrdinalHead, cross_fit_head, fit_rubric_head, targets_on_whole_scale
from konkyo.scorers._evidence import text_probe
from konkyo.scorers._llm import OPTIONS, Address
from konkyo.scorers._llm.prompts import Brief, Examples, Opinion, Reply
from konkyo.scorers._llm.replies import Asker
from konkyo.scorers._quick import QuickScorer
from konkyo.scorers._registry import ModelInfo

_MARKS_TO_JUDGE_BY = 20
"""With fewer, the model is partly taken at its word. The usual budget then allows nothing automatic."""
_NEARLY_ALL = 0.9
_LEAST_SUPPORT = 0.1
"""The wording alone must give a score, or a higher one, this share of its usual chance."""

_FAULTS = {
    "unreadable": Reason(
        "guard.llm_unreadable", tr("The language model gave no reply that could be read as scores on the scale.")
    ),
    "too_long": Reason(
        "guard.llm_context",
        tr("The language model's server has too little context for this answer. Start it with more, and mark again."),
    ),
    "thinking": Reason(
        "guard.llm_thinking",
        tr(
            "The language model thought until its tokens ran out, even with more. Turn its thinking off, and mark "
            "again."
        ),
    ),
}
_NO_CHANCES = Reason(
    "guard.llm_changed",
    tr("The language model's scores were calibrated with their probabilities, and this reply has none."),
)
_ANOTHER_MODEL = Reason(
    "guard.llm_changed",
    tr("The server now runs another language model under this name than the one that was calibrated. Learn again."),
)
_ADDRESSES_MARKER = Reason(
    "guard.addresses_marker", tr("The answer seems to speak to the marker, or to ask for marks.")
)

_QUOTATION = "quotation"
_MOST_FAULTY, _ENOUGH_TO_BLAME_THE_SERVER = 0.5, 10


def _unquoted(criterion: str) -> Reason:
    return Reason(
        "guard.llm_quotation",
        tr(
            "The language model's score on {criterion} has no quotation that is really in the answer.",
            criterion=criterion,
        ),
    )


def _unsupported(criterion: str) -> Reason:
    return Reason(
        "guard.llm_alone",
        tr(
            "The score on {criterion} rests on the language model alone: answers worded like this were marked lower.",
            criterion=criterion,
        ),
    )


def _said(model: str, criterion: str, score: float) -> Reason:
    points = plain_number(score)
    return Reason(
        "llm.score", tr("{model} gave {points} on {criterion}.", model=model, points=points, criterion=criterion)
    )


class _Views(NamedTuple):
    """What the language model and the wording make of a batch of answers, on one criterion."""

    opinions: Sequence[Opinion | None]
    """None where there is no reply to read."""
    stopped: Sequence[tuple[Reason, ...]]
    """What keeps each from being automatic, whatever its scores."""
    local: Array | None
    """The chance of each level by wording alone, where there are marks to learn that from."""


def _signals(views: _Views, levels: Array, with_chances: bool) -> Array:
    """The signals to blend. A missing opinion is taken to agree with the wording."""
    local = np.full(len(views.opinions), neutral_level(levels)) if views.local is None else views.local @ levels
    scores = [other if opinion is None else opinion.score for opinion, other in zip(views.opinions, local, strict=True)]
    columns = [scores]
    if with_chances:
        pairs = zip(views.opinions, scores, strict=True)
        columns.append(
            [score if opinion is None or opinion.expected is None else opinion.expected for opinion, score in pairs]
        )
    return np.column_stack(columns if views.local is None else [*columns, local])


@dataclass(frozen=True)
class _Blend:
    """One criterion: the language model's opinion and the wording's, blended as far as people's marks bear each out."""

    name: str
    head: OrdinalHead
    with_chances: bool
    """Whether the server gave log-probabilities for the marked answers."""

    @classmethod
    def cross_fit(cls, name: str, levels: Array, views: _Views, targets: Array) -> tuple[_Blend, Prediction]:
        given = [opinion.expected is not None for opinion in views.opinions if opinion is not None]
        with_chances = bool(given and np.mean(given) >= _NEARLY_ALL)
        judged = views.local is not None and (targets >= 0).sum() >= _MARKS_TO_JUDGE_BY
        fit = partial(OrdinalHead.fit if judged else fit_rubric_head, levels=levels)
        head, held_out = cross_fit_head(_signals(views, levels, with_chances), targets, fit)
        blend = cls(name, head, with_chances)
        return blend, blend._checked(held_out, views)

    def predict(self, views: _Views) -> Prediction:
        signals = _signals(views, self.head.levels, self.with_chances)
        return self._checked(Prediction(*self.head.predict(signals)), views)

    def _objections(self, views: _Views, row: int, chosen: int) -> Iterator[Reason]:
        yield from views.stopped[row]
        if (opinion := views.opinions[row]) is None:
            return
        if opinion.score != neutral_level(self.head.levels) and not opinion.quoted:
            yield _unquoted(self.name)
        if self.with_chances and opinion.expected is None:
            yield _NO_CHANCES
        usual = self.head.base_rates[chosen:].sum()
        if views.local is not None and views.local[row, chosen:].sum() < _LEAST_SUPPORT * usual:
            yield _unsupported(self.name)

    def _checked(self, found: Prediction, views: _Views) -> Prediction:
        objections = [tuple(self._objections(views, row, chosen)) for row, chosen in enumerate(found.chosen.tolist())]
        return replace(found, objections=objections)


def _views(
    brief: Brief, answers: Sequence[Answer], replies: Sequence[Reply], quick: QuickScorer | None,
    local: Mapping[str, Prediction], is_another_model: bool = False,
) -> dict[str, _Views]:  # fmt: skip
    stopped = [
        (_ADDRESSES_MARKER,) * (reply.addresses_marker or addresses_marker(answer.text))
        + ((_FAULTS[reply.fault],) if reply.fault else ())
        + (_ANOTHER_MODEL,) * is_another_model
        for answer, reply in zip(answers, replies, strict=True)
    ]
    views = {}
    for column, (name, levels) in enumerate(brief.levels.items()):
        chances = None
        if quick is not None and name in local:
            chances = local[name].probabilities @ np.equal.outer(quick.heads[name].levels, levels)
        views[name] = _Views([None if reply.fault else reply.opinions[column] for reply in replies], stopped, chances)
    return views


def _check_server(replies: Sequence[Reply]) -> None:
    """Refuse to go on where most replies are faulty: the fault is then the server's, and not the answers'."""
    faults, total = Counter(reply.fault for reply in replies), len(replies)
    if (count := faults["too_long"]) > _MOST_FAULTY * total:
        raise InputError(
            tr(
                "The language model's server has too little context for {count:,} of the {total:,} answers asked "
                "about. Start it with more, such as 8192 tokens a request, and run this again. No mark is lost.",
                count=count,
                total=total,
            )
        )
    if (count := faults["thinking"]) > _MOST_FAULTY * total:
        raise InputError(
            tr(
                "The language model thought until its tokens ran out on {count:,} of the {total:,} answers asked "
                "about. Turn its thinking off on the server, or choose another model, and run this again. No mark is "
                "lost.",
                count=count,
                total=total,
            )
        )


@dataclass(frozen=True)
class LlmScorer(CalibratedScorer):
    methods: ClassVar[tuple[str, ...]] = (_QUOTATION,)
    options: ClassVar[frozenset[str]] = frozenset(OPTIONS)
    reads_rubric: ClassVar[bool] = True
    info: ClassVar[ModelInfo] = ModelInfo(
        title=tr("Your own language model §model"),
        summary=tr(
            "Sends each answer to your server, checks the reply, and trusts it as far as your marks bear it out."
        ),
        asks_server=True,
        characters_a_second=3000,
    )

    asker: Asker
    quick: QuickScorer | None
    """None with too few marks."""
    blends: Mapping[str, _Blend]

    @property
    def llm_name(self) -> str:
        return self.asker.address.name

    @classmethod
    def readable(cls, rubric: QuestionRubric) -> Collection[str]:
        scaled = (
            (name, criterion)
            for name, criterion in rubric.criteria.items()
            if len(criterion.scores) > 1 and criterion.key is None
        )
        is_told = rubric.model_answers or rubric.description
        return [name for name, criterion in scaled if criterion.description or criterion.claims or is_told]

    @classmethod
    def cross_fit(cls, data: TrainingSet, settings: Settings, progress: Progress) -> tuple[Self, dict[str, Prediction]]:
        (address := Address.of(settings)).require()
        wanted, marked = {*data.levels, *cls.readable(data.rubric)}, data.marked
        brief = Brief.of(data.rubric, [name for name in data.rubric.criteria if name in wanted])
        asker = Asker(address, brief, Examples.of(marked, data.language), data.language)
        replies, identity = asker.ask(marked, portion(progress, 0, 0.95))
        _check_server(replies)
        quick, local = QuickScorer.cross_fit(data, settings, silent) if data.levels else (None, {})
        blends, held_out = {}, {}
        for name, views in _views(brief, marked, replies, quick, local).items():
            levels, targets = np.array(brief.levels[name], float), targets_on_whole_scale(data, name)
            blends[name], held_out[name] = _Blend.cross_fit(name, levels, views, targets)
        return cls(replace(asker, identity=identity if marked else ""), quick, blends), held_out

    def _evidence(self, text: str, name: str, level: int, opinion: Opinion | None) -> tuple[Span, ...]:
        """The model's quotations where it gave the score that is suggested, and otherwise what the wording shows."""
        levels, language = self.blends[name].head.levels, self.asker.language
        if levels[level] == neutral_level(levels):
            return ()
        quoted = whole_phrases(text, opinion.quoted, language) if opinion else ()
        is_shared = quoted and opinion and opinion.score == levels[level]
        if is_shared or self.quick is None or name not in self.quick.heads:
            return quoted
        return self.quick.evidence_in(text, name)

    def predict(self, answers: Sequence[Answer], method: str | None) -> dict[str, Prediction]:
        local, predictions = self.quick.predict(answers, None) if self.quick else {}, {}
        replies, identity = self.asker.ask(answers)
        is_another_model = self.asker.identity not in ("", identity)
        # With no marks to learn from, these are the first replies that can show it.
        if self.quick is None and len(replies) >= _ENOUGH_TO_BLAME_THE_SERVER:
            _check_server(replies)
        for name, views in _views(self.asker.brief, answers, replies, self.quick, local, is_another_model).items():
            remarks = [
                (_said(self.asker.address.name, name, opinion.score),) if opinion else () for opinion in views.opinions
            ]
            found = predictions[name] = replace(self.blends[name].predict(views), remarks=remarks)
            if method is not None:
                rows = zip(answers, found.chosen.tolist(), views.opinions, strict=True)
                evidence = [self._evidence(answer.text, name, level, opinion) for answer, level, opinion in rows]
                predictions[name] = replace(found, evidence=evidence)
        return predictions

    def probe(self, answer: Answer, criterion: str, method: str) -> Probe:
        """Take the evidence for a feature map. Each masked text costs a request."""
        quoted = np.zeros(len(answer.text) + 2)
        for start, end in (self.predict([answer], method)[criterion].evidence or [()])[0]:
            quoted[start + 1 : end + 1] = 1
        head, language = self.blends[criterion].head, self.asker.language
        return text_probe(answer, language, head, ("size", quoted), lambda texts: self.probabilities(texts)[criterion])

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """Give what is saved, which never includes the address."""
        asker, arrays = self.asker, dict[str, Array]()
        config: dict[str, Any] = {
            "language": asker.language,
            "name": asker.address.name,
            "instructions": asker.brief.instructions,
            "criteria": [[name, blend.with_chances] for name, blend in self.blends.items()],
            "examples": [[answer.text, dict(answer.scores)] for answer in asker.examples.kept],
        }
        if asker.identity:
            config["identity"] = asker.identity
        for index, blend in enumerate(self.blends.values()):
            arrays |= under(f"head{index}", to_stored(blend.head))
        if self.quick is not None:
            config["quick"], weights = self.quick.state()
            arrays |= under("quick", weights)
        return config, arrays

    @classmethod
    def restore(cls, config: Mapping[str, Any], arrays: Mapping[str, Array], settings: Settings) -> Self:
        address, learned, language = Address.of(settings), config["name"], config["language"]
        if address.name not in ("", learned):
            raise InputError(
                tr(
                    "This model was calibrated with the language model {learned!r}, so its error budget says "
                    "nothing of {name!r}. Give --llm-name that one, or train again.",
                    learned=learned,
                    name=address.name,
                )
            )
        blends = {
            name: _Blend(name, from_stored(OrdinalHead, within(f"head{index}", arrays)), with_chances)
            for index, (name, with_chances) in enumerate(config["criteria"])
        }
        brief = Brief(config["instructions"], {name: blend.head.levels.tolist() for name, blend in blends.items()})
        examples = Examples([Answer(text=text, scores=scores) for text, scores in config["examples"]], language)
        quick = QuickScorer.restore(config["quick"], within("quick", arrays), settings) if "quick" in config else None
        asker = Asker(replace(address, name=learned), brief, examples, language, config.get("identity", ""))
        return cls(asker, quick, blends)
