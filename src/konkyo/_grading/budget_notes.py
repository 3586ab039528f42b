"""What a user is told about a question's error budget: what is promised, what to expect, and what would help."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise

from konkyo._core.error_budget import Budget
from konkyo._core.messages import Text, join, tr
from konkyo._core.records import Reason, plain_number
from konkyo._grading.batches import FEWEST_FOR_A_PROMISE, Finding
from konkyo._grading.held_out import HeldOut, Outlook
from konkyo._grading.scales import Scale
from konkyo._marking.sample import Sample
from konkyo.decide._threshold import answers_needed, is_wrong

_LITTLE_AUTOMATIC = 0.25
_LARGER_SAMPLES = (2, 3, 4)
_STILL_LEARNING = 300

_CONDITIONS: dict[str, Text] = {
    "drawn": tr("Konkyo drew the marked answers at random."),
    "stated": tr("You stated that the marked answers are a random sample."),
    "scattered": tr("Checked: the marked answers lie scattered, and are like the unmarked ones."),
    "alike": tr("Checked: these answers are like the ones that the model was tested on."),
}
"""Where a limit is promised, what it rests on."""
_NO_PROMISE: dict[str, Text] = {
    "unchecked": tr(
        "No limit is promised until a batch of {fewest_for_a_promise} or more answers proves to be like these.",
        fewest_for_a_promise=FEWEST_FOR_A_PROMISE,
    ),
    "few": tr(
        "No limit is promised: fewer than {fewest_for_a_promise} answers are too few to compare with those.",
        fewest_for_a_promise=FEWEST_FOR_A_PROMISE,
    ),
    "older": tr(
        "No limit is promised, because this older model does not record how they were chosen. Train it again for that."
    ),
}
_TRAITS: dict[str, Text] = {
    "score": tr("suggested scores"),
    "confidence": tr("how sure the model is of them"),
    "length": tr("length"),
    "wording": tr("wording"),
}


def _promise(budget: Budget) -> Text:
    of_all, of_automatic = (f"{100 * limit:g}%" for limit in (budget.max_error, budget.max_auto_error))
    if budget.confidence is not None:
        sure = f"{100 * budget.confidence:g}%"
        return tr(
            "It is {sure} sure that at most {of_automatic} of the automatic marks differ from yours, and as sure "
            "that those are at most {of_all} of all answers.",
            sure=sure,
            of_automatic=of_automatic,
            of_all=of_all,
        )
    if budget.max_auto_error == 1:
        return tr(
            "On average, at most {of_all} of all answers get an automatic mark that differs from yours.", of_all=of_all
        )
    return tr(
        "For about 9 questions in 10, at most {of_automatic} of the automatic marks differ from yours. To know "
        "for this one, check some of them at random.",
        of_automatic=of_automatic,
    )


def _trial(outlook: Outlook) -> Text:
    answers, automatic, wrong = outlook.answers, outlook.automatic, outlook.wrong
    if not automatic:
        return tr(
            "The {answers} marked answers are just enough for automatic marks, with none to spare for a trial.",
            answers=answers,
        )
    of_all, of_automatic = wrong / answers, wrong / automatic
    return tr(
        "Tried on {answers} marked answers, each kept out of the learning and of setting the threshold, it would "
        "mark {automatic} alone, {wrong} of them wrongly: {of_all:.1%} of all answers, and {of_automatic:.1%} of "
        "the automatic ones.",
        answers=answers,
        automatic=automatic,
        wrong=wrong,
        of_all=of_all,
        of_automatic=of_automatic,
    )


def _is_little(outlook: Outlook) -> bool:
    return outlook.passing < _LITTLE_AUTOMATIC * outlook.answers


def _more_marks(outlook: Outlook) -> Text:
    """The estimate takes the model as it is. It will in fact improve, and most of all while marks are few."""
    larger = map(outlook.enlarged, _LARGER_SAMPLES)
    enough = next((sample.answers for sample in larger if not _is_little(sample)), math.inf)
    still_learning = _STILL_LEARNING if 1.5 * outlook.answers <= _STILL_LEARNING else math.inf
    if (target := min(enough, still_learning)) == math.inf:
        return tr("Even its surest marks differ from yours too often, so more marks will help only slowly.")
    more = 10 * math.ceil((target - outlook.answers) / 10)
    if target == enough:
        return tr(
            "About {more} more marks, on answers picked at random, may let a quarter or more be automatic.", more=more
        )
    return tr(
        "About {more} more marks, on answers picked at random, will show whether this question can be learned.",
        more=more,
    )


def _wider_tolerance(held_out: HeldOut, scales: Mapping[str, Scale], budget: Budget) -> Iterator[Text]:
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
            inexact = is_wrong(held_out.differences[held_out.calibrating], 0)
            differing = inexact[wider.confidences > wider.fair_thresholds].mean()
            yield tr(
                "If a mark within {tolerance} of yours is good enough (--tolerance {tolerance}), about "
                "{share:.0%} could be automatic now, and about {differing:.0%} of those marks would differ from "
                "yours.",
                tolerance=tolerance,
                share=share,
                differing=differing,
            )
            return


def _note(code: str, *sentences: Text) -> Reason:
    return Reason(code, join(sentences))


def _why_no_sample(basis: str, fault: str) -> Text:
    """Why the marks cannot vouch for the other answers. The arguments are those of a `Finding` that has failed."""
    if basis == "unfinished":
        return tr("The random sample is not marked in full yet.")
    if basis == "together" and fault:
        return tr("The marked answers are no random sample: they are bunched by {fault}.", fault=fault)
    if basis == "together":
        return tr("The marked answers are no random sample: they lie together in the sheet.")
    trait = _TRAITS[fault]
    if basis == "unlike":
        return tr(
            "The marked answers are no random sample: they differ from the unmarked ones in {trait}.", trait=trait
        )
    return tr("These answers differ in {trait} from the ones that the model was tested on.", trait=trait)


def redrawn_note(basis: str, fault: str) -> Reason:
    """Tell the app's user why it draws a sample, although the sheet has marks."""
    instead = tr("They still teach the model, and Konkyo has drawn a random sample from the others for you to mark.")
    return _note("no_sample", _why_no_sample(basis, fault), instead)


def _no_sample(finding: Finding, is_graded: bool) -> Reason:
    sentences = [
        _why_no_sample(finding.basis, finding.fault),
        tr("So the model only suggests."),
    ]
    if count := len(finding.drawn):
        sentences.append(
            tr(
                "Mark the {count:,} drawn at random, whose reasons begin with MARK NEXT, and then repeat this.",
                count=count,
            )
        )
    elif is_graded:
        sentences.append(tr("Too few are left for a random sample to save work."))
    else:
        sentences.append(tr("Grading a sheet with it draws a random sample for you to mark."))
    if finding.basis == "together":
        sentences.append(tr("If you did choose the marked rows at random, say so with --marks-are-random."))
    return _note("no_sample", *sentences)


def _fresh_sample(fresh: Outlook) -> Reason:
    checked = tr("Checked on a fresh random sample of {answers} of these answers.", answers=fresh.answers)
    if fresh.passing:
        return _note("outlook", checked, _promise(fresh.budget))
    again = tr(
        "The model differs from those marks too often for any to be automatic. `konkyo mark` learns from them afresh."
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
            )
            if outlook.answers == held_out.in_sample.sum()
            else tr(
                "Only copies of marked answers are automatic: for the model, this error budget needs at least {needed} "
                "marked answers that no other in the sample repeats, and there are {answers}.",
                needed=needed,
                answers=outlook.answers,
            ),
        )
    elif _is_little(outlook):
        how_little = (
            tr("Few answers can be automatic within this error budget.")
            if outlook.passing
            else tr("Nothing can be automatic within this error budget.")
        )
        yield _note("little_automatic", how_little, _more_marks(outlook), *_wider_tolerance(held_out, scales, budget))
