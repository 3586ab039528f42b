"""What an experiment covers: which criteria, and which models with which losses."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from konkyo._core.errors import InputError
from konkyo._core.records import Answer, Reason, by_question, neutral_level
from konkyo._core.rubric import QuestionRubric
from konkyo._grading.scales import check_answer, scales_of
from konkyo._text.words import is_blank, language_of
from konkyo.explain._attributions import Objective
from konkyo.papers._models.specs import BILSTM_ATTENTION, SPECS
from konkyo.papers._training.losses import loss_named
from konkyo.scorers._base import Settings
from konkyo.scorers._registry import scorer_class

FEWEST_ANSWERS = 10
_STRANGERS = 100


@dataclass(frozen=True, kw_only=True)
class Design:
    """The user's choices. None leaves the choice to the paper."""

    seeds: int
    losses: Sequence[str]
    more_models: Sequence[str] = ()
    criteria: Sequence[str] = ()
    keep_sparse: bool = True
    points: int = 50
    objective: Objective = "logit"
    kl_weight: float | None = None
    settings: Settings = field(default_factory=Settings)

    def models(self, own: Sequence[str]) -> list[str]:
        """The paper's own models and the added ones, once every choice is known to be usable."""
        models = list(dict.fromkeys([*own, *self.more_models]))
        accepted = {option for model in models for option in scorer_class(model).options}
        for option in ("vectors", "corpus"):
            if getattr(self.settings, option) is not None and option not in accepted:
                raise InputError(
                    f"None of {', '.join(models)} has a use for --{option}. Leave it out, or add a --model."
                )
        for name in self.losses:
            loss_named(name)
        BILSTM_ATTENTION.with_epochs(self.settings.epochs)
        return models


@dataclass(frozen=True, kw_only=True)
class Criterion:
    """One criterion of one question, with the answers that are marked on it."""

    question: str
    name: str
    language: str
    levels: tuple[float, ...]
    answers: Sequence[Answer]
    strangers: Sequence[Answer] = ()
    """A sample of the sheet's answers to other questions."""

    @property
    def label(self) -> str:
        return f"{self.question} / {self.name}"

    @property
    def scores(self) -> list[float]:
        return [answer.scores[self.name] for answer in self.answers]

    @property
    def is_underlined(self) -> bool:
        return any(answer.evidence.get(self.name) for answer in self.answers)


def _alone(answer: Answer, name: str) -> Answer:
    evidence = {name: answer.evidence[name]} if name in answer.evidence else {}
    scores = {name: answer.scores[name]}
    return Answer(id=answer.id, text=answer.text, words=answer.words, scores=scores, evidence=evidence)


def _strangers(answers: Sequence[Answer], own: Sequence[Answer]) -> list[Answer]:
    familiar = {answer.text for answer in own}
    others = [answer for answer in answers if answer.text not in familiar and not is_blank(answer.text)]
    drawn = np.random.default_rng(0).permutation(len(others))[:_STRANGERS].tolist()
    return [Answer(text=others[row].text, words=others[row].words) for row in drawn]


def _all_criteria(answers: Sequence[Answer]) -> Iterator[Criterion]:
    for question, own in by_question(answers).items():
        for answer in own:
            check_answer(answer, QuestionRubric())
        language = language_of(answer.text for answer in own if answer.scores)
        strangers = _strangers(answers, own)
        for name, scale in scales_of(own, QuestionRubric()).items():
            marked = [_alone(answer, name) for answer in own if name in answer.scores and not is_blank(answer.text)]
            yield Criterion(
                question=str(question), name=name, language=language, levels=scale.seen, answers=marked,
                strangers=strangers,
            )  # fmt: skip


def _why_skipped(criterion: Criterion, keep_sparse: bool) -> Reason | None:
    label, count = criterion.label, len(criterion.answers)
    if count < FEWEST_ANSWERS:
        return Reason(
            "skipped",
            f"Skipped {label}: it has {count} marked answers, and needs {FEWEST_ANSWERS}. Mark more.",
            f"{label} は除外しました。採点済みの答案が {count} 件で、{FEWEST_ANSWERS} 件に足りません。",
        )
    if len(criterion.levels) < 2:
        return Reason(
            "skipped",
            f"Skipped {label}: every answer has the same score. Mark some that deserve another.",
            f"{label} は除外しました。すべての答案が同じ得点です。",
        )
    zeros = criterion.scores.count(neutral_level(criterion.levels))
    if not keep_sparse and 2 * zeros >= count:
        return Reason(
            "skipped",
            f"Skipped {label}: {zeros} of its {count} answers earn nothing. --keep-sparse keeps it.",
            f"{label} は除外しました。{count} 件中 {zeros} 件が 0 点です（--keep-sparse で対象にできます）。",
        )
    return None


def choose_criteria(answers: Sequence[Answer], design: Design, sheet: str) -> tuple[list[Criterion], list[Reason]]:
    """Those to run, and a note on each that is skipped."""
    found = list(_all_criteria(answers))
    if not found:
        raise InputError(f"{sheet} has no marked answers. Give a sheet with scores, in a column named score or 得点.")
    names = dict.fromkeys(criterion.name for criterion in found)
    if unknown := [name for name in design.criteria if name not in names]:
        raise InputError(f"{sheet} has no criterion {unknown[0]!r}. Give --criteria some of: {', '.join(names)}.")
    wanted = [criterion for criterion in found if criterion.name in (design.criteria or names)]
    reasons = [_why_skipped(criterion, design.keep_sparse) for criterion in wanted]
    notes = [reason for reason in reasons if reason]
    if len(notes) == len(wanted):
        raise InputError("\n".join([f"{sheet} has no criterion to experiment on.", *(n.message for n in notes)]))
    return [criterion for criterion, reason in zip(wanted, reasons, strict=True) if not reason], notes


def pairings(
    criterion: Criterion, models: Sequence[str], losses: Sequence[str]
) -> tuple[list[tuple[str, str]], list[Reason]]:
    """Each model with each loss that it can learn by here, and notes on the rest. `standard` and `quick` take none."""
    pairs, notes = [], []
    for model in models:
        for name in losses if model in SPECS else [""]:
            if name and not SPECS[model].can_learn(loss_named(name)):
                english = f"{model} has no attention, so it was not trained with the loss {name}."
                notes.append(Reason("skipped", english, f"{model} には注意層がないため、損失 {name} は省きました。"))
            elif name and loss_named(name).needs_evidence and not criterion.is_underlined:
                english = f"{criterion.label} has no marked evidence, so only the loss uns can be used on it."
                notes.append(
                    Reason("skipped", english, f"{criterion.label} は根拠箇所がないため、損失は uns に限ります。")
                )
            else:
                pairs.append((model, name))
    return pairs, notes
