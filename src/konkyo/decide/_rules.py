"""Apply a rubric's mechanical rules to an answer's scores, and add those up by 観点."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from konkyo._core.messages import Text, join, tr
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
from konkyo._core.scan import CHECKED, UNREAD, Scan
from konkyo._text.wording import fold, has_ending, has_full_stop, has_words, measure_length
from konkyo._text.words import is_blank

_UNITS = {
    "characters": tr("characters §length"),
    "characters_with_spaces": tr("characters with spaces §length"),
    "characters_without_punctuation": tr("characters without punctuation §length"),
    "words": tr("words §length"),
}
_NOT_APPLIED = Reason("rule.unread", tr("The handwriting was not read, so no rule on length or words was applied."))

UNCHECKED = "rule.unchecked"

Heading = Aspect | None
"""None gathers the criteria that have no aspect, where others have one."""


class Ruling(NamedTuple):
    scores: Mapping[str, float]
    """Each criterion's score after the "counts only if" rules."""
    total: float
    """Their sum after deductions, and never below 0."""
    reasons: tuple[Reason, ...]


class _Breach(NamedTuple):
    code: str
    fact: Text
    times: int = 1


def apply_rules(question: QuestionRubric, text: str, scores: Mapping[str, float], scan: Scan | None = None) -> Ruling:
    """Apply a question's rules to one answer and its criterion scores. The order of the rules does not matter.

    One misread character can break a rule, so the reading of a `scan` loses nothing until a person has edited it.
    """
    if not question.rules:
        return Ruling(scores, _floored(sum(scores.values())), ())
    scores, reasons = _apply_conditions(question, scores)
    total = sum(scores.values())
    if total <= 0 and is_blank(text):
        # A blank answer breaks every rule of form, and listing them helps nobody.
        return Ruling(scores, 0.0, tuple(reasons))
    if text == UNREAD and not all(isinstance(rule, OnlyIf) for rule in question.rules):
        return Ruling(scores, _floored(total), (*reasons, _NOT_APPLIED))
    is_unchecked = scan is not None and text.strip() == scan.reading.strip()
    written = text.rstrip().rstrip(CHECKED).rstrip() if scan and not is_unchecked else text
    for rule in question.rules:
        if isinstance(rule, OnlyIf) or not (breach := _breach(rule, written)):
            continue
        if is_unchecked:
            reasons.append(_unchecked_reason(breach))
        else:
            penalty: Penalty = "zero" if rule.penalty == "zero" else rule.penalty * breach.times
            total = min(total, 0) if penalty == "zero" else total - penalty
            reasons.append(_reason(breach, penalty))
    return Ruling(scores, _floored(total), tuple(reasons))


def _floored(total: float) -> float:
    return round(total, 9) if total > 0 else 0.0


def counted_scores(question: QuestionRubric, result: Result) -> Mapping[str, float]:
    """The scores that went into a result's total. The result keeps a person's score even where a rule cancels it."""
    if question.award:
        is_given = question.award == "everyone"
        return {name: max(each.scores, default=0) * is_given for name, each in question.criteria.items()}
    return _apply_conditions(question, {name: mark.score for name, mark in result.criteria.items()})[0]


def counted_full_marks(question: QuestionRubric, full_marks: float) -> float:
    """What a question with these full marks adds to the test's: nothing, if it is dropped."""
    return 0 if question.award == "dropped" else full_marks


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
    needs = tr("is earned §rule")
    if rule.at_least is not None:
        needs = tr("scores {points} or more §rule", points=plain_number(rule.at_least))
    message = tr("{criterion} counts only if {missed} {needs}, so it scores {now} instead of {was}.",
        criterion=rule.criterion, missed=missed, needs=needs, now=plain_number(after), was=plain_number(before),
    )  # fmt: skip
    return Reason("rule.only_if", message)


def _breach(rule: LengthLimit | RequiredWords | RequiredEnding | FullStop, text: str) -> _Breach | None:
    match rule:
        case LengthLimit():
            return _length_breach(rule, text)
        case RequiredWords():
            return _words_breach(rule, fold(text))
        case RequiredEnding():
            folded = fold(text)
            if not any(has_ending(folded, ending) for ending in rule.endings):
                endings = _quoted(rule.endings, " or ")
                return _Breach("ending", tr("The answer does not end with {endings}", endings=endings))
        case FullStop():
            if not has_full_stop(text):
                return _Breach("full_stop", tr("The answer has no closing full stop"))
    return None


def _quoted(words: Iterable[str], between: str) -> Text:
    return join((tr('"{word}" §rule', word=word) for word in words), between)


def _length_breach(rule: LengthLimit, text: str) -> _Breach | None:
    length, unit = measure_length(text, rule.count), _UNITS[rule.count]
    # Japanese repeats the bare counter after the limit.
    counter = unit.ja[0]
    if rule.maximum is not None and length > rule.maximum:
        fact = tr(
            "The answer has {length} {unit}, over the limit of {limit}",
            length=length,
            unit=unit,
            limit=rule.maximum,
            counter=counter,
        )
        return _Breach("too_long", fact)
    if rule.minimum is not None and length < rule.minimum:
        fact = tr(
            "The answer has {length} {unit}, under the minimum of {limit}",
            length=length,
            unit=unit,
            limit=rule.minimum,
            counter=counter,
        )
        return _Breach("too_short", fact)
    return None


def _words_breach(rule: RequiredWords, folded: str) -> _Breach | None:
    missing = [spellings[0] for spellings in rule.words if not any(has_words(folded, word) for word in spellings)]
    if not missing:
        return None
    if len(missing) > 1:
        fact = tr("The answer lacks the required words {words}", words=_quoted(missing, ", "))
    else:
        fact = tr("The answer lacks the required word {word}", word=_quoted(missing, ", "))
    return _Breach("required_words", fact, len(missing) if rule.each else 1)


def _reason(breach: _Breach, penalty: Penalty) -> Reason:
    if penalty == "zero":
        cost = tr("it scores 0 §rule")
    elif penalty == 1:
        cost = tr("1 point off §rule")
    else:
        cost = tr("{points} points off §rule", points=plain_number(penalty))
    return Reason(f"rule.{breach.code}", tr("{fact}: {cost}.", fact=breach.fact, cost=cost))


def _unchecked_reason(breach: _Breach) -> Reason:
    message = tr(
        "{fact}, by the machine's reading. Nothing is taken off until you correct the reading, or end it with * to "
        "say that it is right.",
        fact=breach.fact,
    )
    return Reason(UNCHECKED, message)


def heading_name(heading: Heading) -> Text:
    return ASPECT_NAMES[heading] if heading else tr("No aspect")


def headings_of(questions: Iterable[QuestionRubric]) -> list[Heading]:
    """The aspects of these questions, in their customary order; empty where nothing has one."""
    used = {heading for question in questions for heading in headings_in(question)}
    return [heading for heading in (*ASPECT_NAMES, None) if heading in used] if any(used) else []


def headings_in(question: QuestionRubric) -> set[Heading]:
    return set(map(question.aspect_of, question.criteria)) or {question.aspect}


def _split(question: QuestionRubric, result: Result) -> dict[Heading, float]:
    """Split a total by aspect. A deduction comes off the question's aspect, and the rest off the last criteria's."""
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
    """One student's points under each heading of the questions that they answered. None while a part awaits review."""
    sums: defaultdict[Heading, float] = defaultdict(float)
    awaited: set[Heading] = set()
    for question, result in marked:
        if result.decision == "review":
            awaited |= headings_in(question)
            continue
        for heading, points in _split(question, result).items():
            sums[heading] += points
    return {heading: plain_number(points) for heading, points in sums.items()} | dict.fromkeys(awaited)
