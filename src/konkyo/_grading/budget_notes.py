"""What a user is told about a question's error budget: what is promised, what to expect, and what would help."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise

from konkyo._core.budget import Budget
from konkyo._core.messages import tr
from konkyo._core.records import Reason, plain_number
from konkyo._grading.batches import FEWEST_FOR_A_PROMISE, Finding
from konkyo._grading.held_out import HeldOut, Outlook
from konkyo._grading.scales import Scale
from konkyo._marking.sample import Sample
from konkyo.decide._threshold import answers_needed, is_wrong

_LITTLE_AUTOMATIC = 0.25
_LARGER_SAMPLES = (2, 3, 4)
_STILL_LEARNING = 300

Words = tuple[str, str]

_CONDITIONS: dict[str, Words] = {
    "drawn": (
        "Konkyo drew the marked answers at random.",
        "採点済みの答案は、Konkyo が無作為に選んだものです。",
    ),
    "stated": (
        "You stated that the marked answers are a random sample.",
        "採点済みの答案は、指定のとおり無作為に選ばれたものとして扱います。",
    ),
    "scattered": (
        "Checked: the marked answers lie scattered, and are like the unmarked ones.",
        "採点済みの答案が全体に散らばっていて、未採点の答案と似ていることを確かめました。",
    ),
    "alike": (
        "Checked: these answers are like the ones that the model was tested on.",
        "今回の答案が、モデルを確かめたときの答案と似ていることを確かめました。",
    ),
}
"""Where a limit is promised, what it rests on."""
_NO_PROMISE: dict[str, Words] = {
    "unchecked": (
        f"No limit is promised until a batch of {FEWEST_FOR_A_PROMISE} or more answers proves to be like these.",
        f"誤りの上限は、{FEWEST_FOR_A_PROMISE} 件以上の答案がこれらと似ていると確かめられるまで、保証されません。",
    ),
    "few": (
        f"No limit is promised: fewer than {FEWEST_FOR_A_PROMISE} answers are too few to compare with those.",
        f"今回の答案は {FEWEST_FOR_A_PROMISE} 件未満で、それらと比べられないため、誤りの上限は保証されません。",
    ),
    "older": (
        "No limit is promised, because this older model does not record how they were chosen. Train it again for that.",
        "この古いモデルには答案の選び方の記録がないため、誤りの上限は保証されません。必要なら学習し直してください。",
    ),
}
_TRAITS: dict[str, Words] = {
    "score": ("suggested scores", "提案される得点"),
    "confidence": ("how sure the model is of them", "モデルの確信度"),
    "length": ("length", "長さ"),
    "wording": ("wording", "使われている言葉"),
}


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
            inexact = is_wrong(held_out.differences[held_out.in_sample], 0)
            differing = inexact[wider.confidences > wider.fair_thresholds].mean()
            yield (
                f"If a mark within {tolerance} of yours is good enough (--tolerance {tolerance}), about {share:.0%} "
                f"could be automatic now, and about {differing:.0%} of those marks would differ from yours.",
                f"{tolerance} 点までの差を許すなら（--tolerance {tolerance}）、今のままで約 {share:.0%} を"
                f"自動で確定できますが、そのうち約 {differing:.0%} は先生の採点と食い違います。",
            )
            return


def _note(code: str, *sentences: Words) -> Reason:
    english, japanese = zip(*sentences, strict=True)
    return Reason(code, " ".join(english), "".join(japanese))


def _why_no_sample(basis: str, fault: str) -> Words:
    """Why the marks cannot vouch for the other answers. The arguments are those of a `Finding` that has failed."""
    if basis == "unfinished":
        return "The random sample is not marked in full yet.", "無作為に選んだ答案の採点が、まだ終わっていません。"
    if basis == "together" and fault:
        return (
            f"The marked answers are no random sample: they are bunched by {fault}.",
            f"採点済みの答案が「{fault}」によって偏っていて、無作為に選ばれたとは言えません。",
        )
    if basis == "together":
        return (
            "The marked answers are no random sample: they lie together in the sheet.",
            "採点済みの答案がシートの一部にかたまっていて、無作為に選ばれたとは言えません。",
        )
    english, japanese = _TRAITS[fault]
    if basis == "unlike":
        return (
            f"The marked answers are no random sample: they differ from the unmarked ones in {english}.",
            f"採点済みの答案は、未採点の答案と{japanese}が異なり、無作為に選ばれたとは言えません。",
        )
    return (
        f"These answers differ in {english} from the ones that the model was tested on.",
        f"今回の答案は、モデルを確かめたときの答案と{japanese}が異なります。",
    )


def own_sample_note(basis: str, fault: str) -> Reason:
    """Tell the app's user why it draws a sample, although the sheet has marks."""
    instead = (
        "They still teach the model, and Konkyo has drawn a random sample from the others for you to mark.",
        "これらの採点は学習に使い、無作為標本は残りの答案から選びました。",
    )
    return _note("no_sample", _why_no_sample(basis, fault), instead)


def _no_sample(finding: Finding, is_graded: bool) -> Reason:
    sentences = [
        _why_no_sample(finding.basis, finding.fault),
        ("So the model only suggests.", "そのため、モデルの得点は提案にとどめます。"),
    ]
    if count := len(finding.drawn):
        sentences.append(
            (
                f"Mark the {count:,} drawn at random, whose reasons begin with MARK NEXT, and then repeat this.",
                f"理由の欄が【次に採点】で始まる {count:,} 件（無作為抽出）を採点してから、もう一度実行してください。",
            )
        )
    elif is_graded:
        sentences.append(
            ("Too few are left for a random sample to save work.", "残りが少ないため、無作為抽出は行いません。")
        )
    else:
        sentences.append(
            (
                "Grading a sheet with it draws a random sample for you to mark.",
                "このモデルで答案を採点すると、次に採点する答案が無作為に選ばれます。",
            )
        )
    if finding.basis == "together":
        sentences.append(
            (
                "If you did choose the marked rows at random, say so with --marks-are-random.",
                "実際に無作為に選んだ場合は、--marks-are-random を指定してください。",
            )
        )
    return _note("no_sample", *sentences)


def _fresh_sample(fresh: Outlook) -> Reason:
    checked = (
        f"Checked on a fresh random sample of {fresh.answers} of these answers.",
        f"今回の答案から無作為に選んだ {fresh.answers} 件で確かめました。",
    )
    if fresh.passing:
        return _note("outlook", checked, _promise(fresh.budget))
    again = (
        "The model differs from those marks too often for any to be automatic. `konkyo mark` learns from them afresh.",
        "モデルとの食い違いが多いため、自動では確定しません。`konkyo mark` でこれらの採点から学習し直せます。",
    )
    return _note("little_automatic", checked, again)


def budget_notes(
    held_out: HeldOut, scales: Mapping[str, Scale], sample: Sample, budget: Budget, finding: Finding | None
) -> Iterator[Reason]:
    """What to expect of the automatic marks and, where they will be few, what would help.

    `finding` is about the answers that were graded. Without one, the notes are about the model's own sheet.
    """
    needed = answers_needed(budget)
    is_graded, finding = finding is not None, finding or Finding(sample.basis, sample.fault)
    if finding.fresh:
        yield _fresh_sample(finding.fresh)
        return
    if finding.has_failed and needed and (is_graded or held_out.in_sample.sum() >= needed):
        yield _no_sample(finding, is_graded)
        return
    outlook = held_out.outlook(scales, budget)
    if outlook.passing and finding.basis in _CONDITIONS:
        yield _note("outlook", _trial(outlook), _CONDITIONS[finding.basis], _promise(budget))
    elif outlook.passing:
        yield _note("outlook", _trial(outlook), _NO_PROMISE["older" if sample.lengths is None else finding.basis])
    if needed is None:
        yield Reason("budget", tr("A limit of 0 allows no automatic marks."))
    elif outlook.answers < needed:
        yield Reason(
            "few_marks",
            tr(
                "Nothing is automatic: this error budget needs at least {needed} answers, picked at random and marked "
                "on every criterion, and there are {answers}. Mark more; 100 or more usually pays.",
                needed=needed,
                answers=outlook.answers,
            ),
        )
    elif _is_little(outlook):
        how_little = (
            f"{'Few answers' if outlook.passing else 'Nothing'} can be automatic within this error budget.",
            f"この許容誤り率では、自動で確定できる答案が{'わずかです' if outlook.passing else 'ありません'}。",
        )
        yield _note("little_automatic", how_little, _more_marks(outlook), *_wider_tolerance(held_out, scales, budget))
