"""Say what was understood of a marking guide, beside the guide's own words."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from konkyo._core.messages import Text, join, tr
from konkyo._core.records import Reason, plain_number
from konkyo._core.rubric import Claim, FullStop, LengthLimit, OnlyIf, QuestionRubric, RequiredEnding, Rule
from konkyo._text.claims import guide_for, missing_rules, unread_in_guide

_MOST_SHOWN = 4


@dataclass(frozen=True)
class GuideLine:
    """Some words of a guide, and what was made of them."""

    words: str
    kind: Literal["claims", "rule", "judged", "unread"]
    meanings: tuple[Reason, ...]
    """The code of each is "claim" for a statement, and "term" for what qualifies the statement before it."""


def _quoted(texts: Iterable[str]) -> Text:
    listed = [tr("“{word}”", word=text.rstrip("。.")) for text in texts]
    more = [tr(" and {n} more §wordings", n=len(listed) - _MOST_SHOWN)] if listed[_MOST_SHOWN:] else []
    return join([join(listed[:_MOST_SHOWN], ", ", ""), *more], "", "")


def _points(points: float) -> Text:
    return tr("1 point §guide") if points == 1 else tr("{n} points §guide", n=plain_number(round(points, 2)))


def terms_in_words(claim: Claim) -> Iterator[Text]:
    """Word what a claim has besides its text and its points."""
    if claim.also:
        yield tr("Or: {wordings}", wordings=_quoted(claim.also))
    for points in dict.fromkeys(level.points for level in claim.partly):
        lesser = _quoted(level.text for level in claim.partly if level.points == points)
        yield tr("{points} for only: {wordings}", points=_points(points), wordings=lesser)
    if claim.reject:
        yield tr("Nothing for: {wordings}", wordings=_quoted(claim.reject))
    if claim.only_if:
        yield tr("Only with statement {numbers}", numbers=join(map(str, claim.only_if), ", ", "・"))
    if claim.at_most:
        yield tr("Group {group}: at most {points} together", group=claim.group, points=_points(claim.at_most))


def rule_in_words(rule: Rule) -> Text:
    if isinstance(rule, OnlyIf):
        return tr("{name} counts only with {others}", name=rule.criterion, others=join(rule.requires, ", ", "・"))
    cost = tr("0 points §table") if rule.penalty == "zero" else tr("{n} off §table", n=plain_number(rule.penalty))
    if isinstance(rule, LengthLimit):
        short = tr("shorter than {limit}: {cost}", limit=rule.minimum, cost=cost) if rule.minimum else ""
        long = tr("longer than {limit}: {cost}", limit=rule.maximum, cost=cost) if rule.maximum else ""
        return join([short, long], "; ", "／")
    if isinstance(rule, RequiredEnding):
        return tr("not ending with {endings}: {cost}", endings=_quoted(rule.endings), cost=cost)
    if isinstance(rule, FullStop):
        return tr("no full stop: {cost}", cost=cost)
    words = join((word for word, *_ in rule.words), ", ", "・")
    if rule.each:
        return tr("for each of {words} that is missing: {cost}", words=words, cost=cost)
    return tr("without {words}: {cost}", words=words, cost=cost)


def guide_lines(question: QuestionRubric, name: str) -> list[GuideLine]:
    """Account for a criterion's guide. Where claims are written, they stand for its points."""
    guide, lines = guide_for(question, name), []
    is_used = not question.criteria[name].claims
    stated: dict[str, list[Reason]] = {}
    is_numbered = any(claim.only_if for claim in guide.claims)
    for place, (claim, words) in enumerate(zip(guide.claims, guide.sources, strict=True), start=1):
        said = join([f"{place}." * is_numbered, claim.text, _points(claim.points)], " ", " ")
        stated.setdefault(words, []).extend(
            [Reason("claim", said), *(Reason("term", t) for t in terms_in_words(claim))]
        )
    lines += [GuideLine(words, "claims", tuple(meanings)) for words, meanings in stated.items() if is_used]
    missing = [rule for _, rule in missing_rules(question)]
    for words, rule in guide.rules:
        said = rule_in_words(rule)
        if rule in missing:
            said = tr("Not yet among the rules, so you mark the answers that break it: {rule}", rule=said)
        else:
            said = tr("Rule: {rule}", rule=said) if rule in question.rules else tr("The rubric's own rule is used.")
        lines.append(GuideLine(words, "rule", (Reason("rule", said),)))
    judged = Reason("judged", tr("You judge this. No suggestion takes it into account until your marks do."))
    lines += [GuideLine(words, "judged", (judged,)) for words in guide.judged]
    held = unread_in_guide(question, name)
    unread = Reason("unread", tr("Not understood, so no mark is automatic") if held else tr("Not understood §guide"))
    # A description that is only a title, such as 内容, is no guide.
    is_guide = is_used and (
        lines or any(char.isdigit() for words in guide.unread for char in words) or guide.unread[1:]
    )
    return lines + [GuideLine(words, "unread", (unread,)) for words in guide.unread if is_guide]
