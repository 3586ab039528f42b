"""Apply a rubric's mechanical rules to an answer's scores, and add those up by 観点."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from konkyo._core.records import Reason, Result, neutral_level, plain_number
from konkyo._core.rubric import (
    ASPECT_NAMES,
    Aspect,
    FullStop,
    LengthLimit,
    OnlyIf,
    Penalty,
    QuestionRubric,
    RequiredEnding,
    RequiredWords,
)
from konkyo._text.wording import fold, has_ending, has_full_stop, has_words, measure_length
from konkyo._text.words import is_blank

# The mechanical rules of an exam, applied exactly.


_UNITS = {
    "characters": ("characters", "字"),
    "characters_with_spaces": ("characters with spaces", "字（空白を含む）"),
    "characters_without_punctuation": ("characters without punctuation", "字（句読点・記号を除く）"),
    "words": ("words", "語"),
}


class Ruling(NamedTuple):
    scores: Mapping[str, float]
    """Each criterion's score after the "counts only if" rules."""
    total: float
    """Their sum after deductions, and never below 0."""
    reasons: tuple[Reason, ...]


class _Breach(NamedTuple):
    code: str
    fact: str
    fact_ja: str
    times: int = 1


def apply_rules(question: QuestionRubric, text: str, scores: Mapping[str, float]) -> Ruling:
    """Apply a question's rules to one answer and its criterion scores. The order of the rules does not matter."""
    if not question.rules:
        return Ruling(scores, _floored(sum(scores.values())), ())
    scores, reasons = _apply_conditions(question, scores)
    total = sum(scores.values())
    if total <= 0 and is_blank(text):
        # A blank answer breaks every rule of form, and listing them helps nobody.
        return Ruling(scores, 0.0, tuple(reasons))
    for rule in question.rules:
        if not isinstance(rule, OnlyIf) and (breach := _breach(rule, text)):
            penalty: Penalty = "zero" if rule.penalty == "zero" else rule.penalty * breach.times
            total = min(total, 0) if penalty == "zero" else total - penalty
            reasons.append(_reason(breach, penalty))
    return Ruling(scores, _floored(total), tuple(reasons))


def _floored(total: float) -> float:
    return round(total, 9) if total > 0 else 0.0


def counted_scores(question: QuestionRubric, result: Result) -> Mapping[str, float]:
    """A result keeps a person's score even where a rule cancels it. These are what went into the total."""
    return _apply_conditions(question, {name: mark.score for name, mark in result.criteria.items()})[0]


def _no_credit(question: QuestionRubric, name: str) -> float:
    criterion = question.criteria.get(name)
    return neutral_level(criterion.scores) if criterion and criterion.scores else 0.0


def _is_earned(question: QuestionRubric, name: str, score: float, at_least: float | None) -> bool:
    if at_least is not None:
        return score >= at_least
    criterion, no_credit = question.criteria.get(name), _no_credit(question, name)
    # On a scale of deductions, the best that an answer can do is to lose nothing.
    only_deducts = bool(criterion and criterion.scores and criterion.scores[-1] <= 0)
    return score >= no_credit if only_deducts else score > no_credit


def _apply_conditions(question: QuestionRubric, given: Mapping[str, float]) -> tuple[dict[str, float], list[Reason]]:
    scores = dict(given)
    reasons: list[Reason] = []
    waiting = [rule for rule in question.rules if isinstance(rule, OnlyIf) and rule.criterion in scores]
    # Losing one criterion can cost another, so go round until nothing changes.
    while True:
        unmet = {
            rule: missed
            for rule in waiting
            for missed in rule.requires
            if missed in scores and not _is_earned(question, missed, scores[missed], rule.at_least)
        }
        if not unmet:
            return scores, reasons
        waiting = [rule for rule in waiting if rule not in unmet]
        for rule, missed in unmet.items():
            if scores[rule.criterion] != (no_credit := _no_credit(question, rule.criterion)):
                reasons.append(_condition_reason(rule, missed, scores[rule.criterion], no_credit))
                scores[rule.criterion] = no_credit


def _condition_reason(rule: OnlyIf, missed: str, before: float, after: float) -> Reason:
    was, now = plain_number(before), plain_number(after)
    needs, needs_ja = "is earned", "で得点した"
    if rule.at_least is not None:
        needs, needs_ja = f"scores {plain_number(rule.at_least)} or more", f"が{plain_number(rule.at_least)}点以上の"
    return Reason(
        "rule.only_if",
        f"{rule.criterion} counts only if {missed} {needs}, so it scores {now} instead of {was}.",
        f"観点{rule.criterion}は観点{missed}{needs_ja}場合のみ数えるため、{was}点ではなく{now}点です。",
    )


def _breach(rule: LengthLimit | RequiredWords | RequiredEnding | FullStop, text: str) -> _Breach | None:
    match rule:
        case LengthLimit():
            return _length_breach(rule, text)
        case RequiredWords():
            return _words_breach(rule, fold(text))
        case RequiredEnding():
            folded = fold(text)
            if not any(has_ending(folded, ending) for ending in rule.endings):
                listed = " or ".join(f'"{ending}"' for ending in rule.endings)
                listed_ja = "".join(f"「{ending}」" for ending in rule.endings)
                return _Breach("ending", f"The answer does not end with {listed}", f"文末が{listed_ja}ではありません")
        case FullStop():
            if not has_full_stop(text):
                return _Breach("full_stop", "The answer has no closing full stop", "文末に句点がありません")
    return None


def _length_breach(rule: LengthLimit, text: str) -> _Breach | None:
    length, (unit, unit_ja) = measure_length(text, rule.count), _UNITS[rule.count]
    if rule.maximum is not None and length > rule.maximum:
        return _Breach(
            "too_long",
            f"The answer has {length} {unit}, over the limit of {rule.maximum}",
            f"{length}{unit_ja}で、上限の{rule.maximum}{unit_ja[0]}を超えています",
        )
    if rule.minimum is not None and length < rule.minimum:
        return _Breach(
            "too_short",
            f"The answer has {length} {unit}, under the minimum of {rule.minimum}",
            f"{length}{unit_ja}で、下限の{rule.minimum}{unit_ja[0]}に届きません",
        )
    return None


def _words_breach(rule: RequiredWords, folded: str) -> _Breach | None:
    missing = [spellings[0] for spellings in rule.words if not any(has_words(folded, word) for word in spellings)]
    if not missing:
        return None
    listed, listed_ja = ", ".join(f'"{word}"' for word in missing), "".join(f"「{word}」" for word in missing)
    return _Breach(
        "required_words",
        f"The answer lacks the required {'words' if len(missing) > 1 else 'word'} {listed}",
        f"指定語句{listed_ja}が使われていません",
        len(missing) if rule.each else 1,
    )


def _reason(breach: _Breach, penalty: Penalty) -> Reason:
    if penalty == "zero":
        cost, cost_ja = "it scores 0", "0点"
    else:
        points = plain_number(penalty)
        cost, cost_ja = f"{points} {'point' if points == 1 else 'points'} off", f"{points}点減点"
    return Reason(f"rule.{breach.code}", f"{breach.fact}: {cost}.", f"{breach.fact_ja}（{cost_ja}）。")


# Subtotals by 観点. They are a view of the marks, and add up to the total.


Heading = Aspect | None
"""None gathers the criteria that have no aspect, where others have one."""


def heading_names(heading: Heading) -> tuple[str, str]:
    return ASPECT_NAMES[heading] if heading else ("No aspect", "観点の指定なし")


def headings_of(questions: Iterable[QuestionRubric]) -> list[Heading]:
    """In their customary order; empty where nothing has an aspect."""
    used = {heading for question in questions for heading in headings_in(question)}
    return [heading for heading in (*ASPECT_NAMES, None) if heading in used] if any(used) else []


def headings_in(question: QuestionRubric) -> set[Heading]:
    return set(map(question.aspect_of, question.criteria)) or {question.aspect}


def _split(question: QuestionRubric, result: Result) -> dict[Heading, float]:
    """A rule's deduction comes off the question's own aspect, and what that cannot bear off the last criteria's."""
    parts = dict.fromkeys(headings_in(question), 0.0)
    if result.total == 0:
        return parts
    scores = counted_scores(question, result)
    for name, score in scores.items():
        parts[question.aspect_of(name)] = parts.get(question.aspect_of(name), 0) + score
    owed = sum(scores.values()) - result.total
    for heading in (question.aspect, *map(question.aspect_of, reversed(list(question.criteria)))):
        if (taken := min(owed, parts.get(heading, 0))) > 0:
            parts[heading] -= taken
            owed -= taken
    return parts


def subtotals(marked: Iterable[tuple[QuestionRubric, Result]]) -> dict[Heading, float | None]:
    """One student's, under the headings of the questions that they answered. None while a part awaits review."""
    sums: defaultdict[Heading, float] = defaultdict(float)
    awaited: set[Heading] = set()
    for question, result in marked:
        if result.decision == "review":
            awaited |= headings_in(question)
            continue
        for heading, points in _split(question, result).items():
            sums[heading] += points
    return {heading: plain_number(points) for heading, points in sums.items()} | dict.fromkeys(awaited)
