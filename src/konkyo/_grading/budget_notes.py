"""What a user is told about a question's error budget: what is promised, what to expect, and what would help."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise

from konkyo._core.budget import Budget
from konkyo._core.records import Reason, plain_number
from konkyo._grading.held_out import HeldOut, Outlook
from konkyo._grading.scales import Scale
from konkyo.decide._routing import answers_needed

_LITTLE_AUTOMATIC = 0.25
_LARGER_SAMPLES = (2, 3, 4)
_STILL_LEARNING = 300

Words = tuple[str, str]


def _promise(budget: Budget) -> Words:
    of_all, of_automatic = (f"{100 * limit:g}%" for limit in (budget.max_error, budget.max_auto_error))
    if budget.confidence is not None:
        sure = f"{100 * budget.confidence:g}%"
        return (
            f"It is {sure} sure that at most {of_automatic} of the automatic marks differ from yours, and as sure "
            f"that those are at most {of_all} of all answers.",
            f"自動確定した得点が先生の採点と食い違う割合は、自動確定分の {of_automatic} 以下、"
            f"全答案の {of_all} 以下に、それぞれ {sure} の確かさで収まります。",
        )
    if budget.max_auto_error == 1:
        return (
            f"On average, at most {of_all} of all answers get an automatic mark that differs from yours.",
            f"自動確定した得点が先生の採点と食い違う答案は、平均して全答案の {of_all} 以下です。",
        )
    return (
        f"For about 9 questions in 10, at most {of_automatic} of the automatic marks differ from yours. To know for "
        "this one, check some of them at random.",
        f"自動確定した得点が先生の採点と食い違う割合は、およそ 10 問中 9 問で {of_automatic} 以下に収まります。"
        "この設問でどうかは、自動確定分から無作為に選んで確かめてください。",
    )


def _trial(outlook: Outlook) -> Words:
    answers, automatic, wrong = outlook.answers, outlook.automatic, outlook.wrong
    if not automatic:
        return (
            f"The {answers} marked answers are just enough for automatic marks, with none to spare for a trial.",
            f"採点済み {answers} 件は自動確定にぎりぎり足りる数で、試しに使える答案は残っていません。",
        )
    return (
        f"Tried on {answers} marked answers, each kept out of the learning and of setting the threshold, it would mark "
        f"{automatic} alone, {wrong} of them wrongly: {wrong / answers:.1%} of all answers, and "
        f"{wrong / automatic:.1%} of the automatic ones.",
        f"採点済み {answers} 件を、それぞれ学習にもしきい値の決定にも使わずに試すと、{automatic} 件を自動で確定し、"
        f"誤りは {wrong} 件でした（全答案の {wrong / answers:.1%}、自動確定分の {wrong / automatic:.1%}）。",
    )


def _is_little(outlook: Outlook) -> bool:
    return outlook.passing < _LITTLE_AUTOMATIC * outlook.answers


def _more_marks(outlook: Outlook) -> Words:
    """The estimate takes the model as it is. It will in fact improve, and most of all while marks are few."""
    larger = map(outlook.enlarged, _LARGER_SAMPLES)
    enough = next((sample.answers for sample in larger if not _is_little(sample)), math.inf)
    still_learning = _STILL_LEARNING if 1.5 * outlook.answers <= _STILL_LEARNING else math.inf
    if (target := min(enough, still_learning)) == math.inf:
        return (
            "Even its surest marks differ from yours too often, so more marks will help only slowly.",
            "確信度の高い答案でも食い違いが多いため、採点を増やしても改善はゆるやかです。",
        )
    more = 10 * math.ceil((target - outlook.answers) / 10)
    if target == enough:
        return (
            f"About {more} more marks, on answers picked at random, may let a quarter or more be automatic.",
            f"無作為に選んだ答案をあと {more} 件ほど採点すると、4 分の 1 以上を自動で確定できそうです。",
        )
    return (
        f"About {more} more marks, on answers picked at random, will show whether this question can be learned.",
        f"無作為に選んだ答案をあと {more} 件ほど採点すると、この設問を自動で採点できるかどうかが分かります。",
    )


def _wider_tolerance(held_out: HeldOut, scales: Mapping[str, Scale], budget: Budget) -> Iterator[Words]:
    step = min((high - low for scale in scales.values() for low, high in pairwise(scale.levels)), default=1)
    # A tolerance as wide as the scale would call every mark right.
    widest = sum(scale.levels[-1] - scale.levels[0] for scale in scales.values() if scale.levels)
    for multiple in range(1, max(len(scales), 2) + 1):
        tolerance = plain_number(budget.tolerance + multiple * step)
        if tolerance >= widest:
            return
        wider = held_out.outlook(scales, replace(budget, tolerance=tolerance))
        if not _is_little(wider) and wider.automatic:
            share = wider.automatic / wider.answers
            yield (
                f"If a mark within {tolerance} of yours is good enough (--tolerance {tolerance}), about {share:.0%} "
                "could be automatic now.",
                f"{tolerance} 点までの差を許すなら（--tolerance {tolerance}）、今のままで約 {share:.0%} を"
                "自動で確定できます。",
            )
            return


def _note(code: str, *sentences: Words) -> Reason:
    english, japanese = zip(*sentences, strict=True)
    return Reason(code, " ".join(english), "".join(japanese))


def budget_notes(held_out: HeldOut, scales: Mapping[str, Scale], budget: Budget) -> Iterator[Reason]:
    """What to expect of the automatic marks and, where they will be few, what would help."""
    outlook, needed = held_out.outlook(scales, budget), answers_needed(budget)
    if outlook.passing:
        yield _note("outlook", _trial(outlook), _promise(budget))
    if needed is None:
        yield Reason(
            "budget", "A limit of 0 allows no automatic marks.", "許容誤り率が 0 のため、自動では確定しません。"
        )
    elif outlook.answers < needed:
        yield Reason(
            "few_marks",
            f"Nothing is automatic: this error budget needs at least {needed} answers, picked at random and marked on "
            f"every criterion, and there are {outlook.answers}. Mark more; 100 or more usually pays.",
            f"自動では確定しません。この許容誤り率には、無作為に選んで全項目を採点した答案が {needed} 件以上"
            f"必要ですが、現在 {outlook.answers} 件です。100 件以上を目安に採点を増やしてください。",
        )
    elif _is_little(outlook):
        how_little = (
            f"{'Few answers' if outlook.passing else 'Nothing'} can be automatic within this error budget.",
            f"この許容誤り率では、自動で確定できる答案が{'わずかです' if outlook.passing else 'ありません'}。",
        )
        yield _note("little_automatic", how_little, _more_marks(outlook), *_wider_tolerance(held_out, scales, budget))
