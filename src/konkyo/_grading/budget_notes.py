"""What a user is told about a question's error budget: what to expect, and what would help."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise

from konkyo._core.budget import Budget
from konkyo._core.records import Reason, plain_number
from konkyo._grading.held_out import HeldOut
from konkyo._grading.scales import Scale
from konkyo.decide._routing import answers_needed

_LITTLE_AUTOMATIC = 0.25


def budget_notes(held_out: HeldOut, scales: Mapping[str, Scale], budget: Budget) -> Iterator[Reason]:
    """What to expect of the automatic marks and, where they will be few, what would help."""
    outlook, needed = held_out.outlook(scales, budget), answers_needed(budget)
    if outlook.automatic:
        yield Reason(
            "outlook",
            f"Tried on {outlook.answers} marked answers that it had not learned from, it would mark "
            f"{outlook.automatic} alone, {outlook.wrong} of them wrongly: {outlook.wrong / outlook.answers:.1%} of all "
            f"answers, and {outlook.wrong / outlook.automatic:.1%} of the automatic ones.",
            f"学習に使わずに試した採点済み {outlook.answers} 件のうち {outlook.automatic} 件を自動で確定し、"
            f"誤りは {outlook.wrong} 件でした（全答案の {outlook.wrong / outlook.answers:.1%}、"
            f"自動確定分の {outlook.wrong / outlook.automatic:.1%}）。",
        )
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
    elif outlook.automatic < _LITTLE_AUTOMATIC * outlook.answers:
        steps = [high - low for scale in scales.values() for low, high in pairwise(scale.levels)]
        advice = advice_ja = ""
        for multiple in range(1, len(scales) + 1):
            tolerance = plain_number(budget.tolerance + multiple * min(steps, default=1))
            share = held_out.outlook(scales, replace(budget, tolerance=tolerance)).automatic / outlook.answers
            if share >= _LITTLE_AUTOMATIC:
                advice = f" With --tolerance {tolerance}, about {share:.0%} could be."
                advice_ja = f"--tolerance {tolerance} なら約 {share:.0%} を自動で確定できます。"
                break
        yield Reason(
            "little_automatic",
            f"{'Few answers' if outlook.automatic else 'Nothing'} can be automatic within this error budget. "
            f"More marked answers would help.{advice}",
            f"この許容誤り率では、自動で確定できる答案が{'わずかです' if outlook.automatic else 'ありません'}。"
            f"採点済みの答案を増やすと改善します。{advice_ja}",
        )
