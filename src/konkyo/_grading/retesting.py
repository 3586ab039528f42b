"""Repeated testing in a spreadsheet: each model that `mark` learns from the same sample pays for those before it."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from konkyo._core.earlier import Looks, Options
from konkyo._core.messages import tr
from konkyo._core.records import Answer, Reason, Result, by_question
from konkyo._grading.question import QuestionModel
from konkyo._marking.audit import rests_on_a_model
from konkyo._marking.repeated_testing import sample_checksum, take_look

RETESTED = Reason(
    "retested",
    tr(
        "An earlier model was tested on the same sample, and this one has not passed the stricter test for marking "
        "more."
    ),
)


def _terms(options: Options) -> object:
    return options.budget, options.marks_are_random, {**options.flags, **options.to_repeat}.get("model")


def _earlier_looks(rows: Sequence[Answer], options: Options) -> Looks:
    """None count once the sample, the limits, the rubric or the kind of model is no longer what was tested."""
    sample, earlier = sample_checksum(rows), [(answer, answer.earlier) for answer in rows if answer.earlier]
    recorded = next((row.options for _, row in earlier if row.options), None)
    if recorded is None:
        # An older record kept no count, but its automatic marks came from a first look.
        automatic = {
            answer.text: row.result.model for answer, row in earlier if row.result and rests_on_a_model(row.result)
        }
        return Looks(int(bool(automatic)), len(automatic), sample, next(iter(automatic.values()), ""))
    is_same_test = recorded.looks.sample == sample and _terms(recorded) == _terms(options)
    is_same_test &= not (recorded.rubric and options.rubric) or recorded.rubric == options.rubric
    return recorded.looks if is_same_test else Looks(sample=sample)


def _looks_after(model: QuestionModel, options: Options, earlier: Looks, sure: Mapping[str, float], kept: int) -> Looks:
    """`sure` has the confidence of each text that passes the budget's own test, and `kept` texts stay automatic."""
    if earlier.model == model.name:
        return earlier
    look = take_look(model.threshold, options.budget, sure, earlier)
    chosen = look.automatic or set()
    least = min((sure[text] for text in chosen), default=1.0) if len(chosen) < len(sure) else 0
    return Looks(look.looks, max(look.allowance, kept), earlier.sample, model.name, least)


def _earned(sure: Mapping[str, float], looks: Looks) -> set[str]:
    if not looks.least_confidence:
        return set(sure)
    # Many texts may share the least confidence, so the allowance cuts among them.
    surest = sorted(sure, key=lambda text: (-sure[text], text))[: looks.allowance]
    return {text for text in surest if sure[text] >= looks.least_confidence}


def with_repeated_testing(
    answers: Sequence[Answer],
    results: Sequence[Result],
    afresh: Collection[int],
    models: Mapping[str, QuestionModel],
    options: Mapping[str, Options],
) -> tuple[list[Result], dict[str, Options]]:
    """Send to review the fresh automatic marks that their model has not earned, and count its look in the options.

    `afresh` holds the `id` of each answer that the model has just decided.
    """

    def is_fresh(answer: Answer) -> bool:
        return id(answer) in afresh

    final, options = {id(answer): result for answer, result in zip(answers, results, strict=True)}, dict(options)
    for name, rows in by_question(answers).items():
        if not any(map(is_fresh, rows)):
            continue
        automatic = [answer for answer in rows if rests_on_a_model(final[id(answer)])]
        sure = {answer.text: final[id(answer)].confidence for answer in automatic if is_fresh(answer)}
        kept = len({answer.text for answer in automatic if not is_fresh(answer)})
        looks = _looks_after(models[name], options[name], _earlier_looks(rows, options[name]), sure, kept)
        options[name] = replace(options[name], looks=looks)
        earned = _earned(sure, looks)
        for answer in filter(is_fresh, automatic):
            if answer.text not in earned:
                result = final[id(answer)]
                final[id(answer)] = replace(result, decision="review", reasons=(RETESTED, *result.reasons))
    return list(final.values()), options


def as_tested(models: Mapping[str, QuestionModel], options: Mapping[str, Options]) -> dict[str, QuestionModel]:
    """The models to save, each held to the confidence that its test earned."""
    least = {(name, one.looks.model): one.looks.least_confidence for name, one in options.items()}
    return {name: replace(one, least_confidence=least.get((name, one.name), 0)) for name, one in models.items()}
