"""The worker's jobs: learn one question from its marks so far, and store what the model makes of the rest.

Marking goes on meanwhile. The long work holds no lock, and its results count only if they still apply.
"""

from __future__ import annotations

import shutil
import time
import traceback
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from konkyo._core.earlier import SampleTests
from konkyo._core.error_budget import Budget
from konkyo._core.errors import InputError
from konkyo._core.messages import Text, tr
from konkyo._core.records import Answer, Mark, Reason, Result
from konkyo._core.rubric import Rubric
from konkyo._exam.hints import rubric_suggestion, without_strays
from konkyo._exam.ledger import Criteria, answer_of, criteria_of
from konkyo._exam.library import exam_caches, settings_for
from konkyo._exam.models import give_automatic_marks
from konkyo._exam.sample import draw_afresh, has_keys_only, is_late
from konkyo._exam.store import Exam, Transaction
from konkyo._exam.store.models import Prediction
from konkyo._exam.store.records import Card, Question
from konkyo._exam.views import SuggestedMark
from konkyo._grading.grader import Grader
from konkyo._grading.learning import learn
from konkyo._grading.question import QuestionModel
from konkyo._marking.repeated_testing import Earned, choose_automatic
from konkyo._marking.sample import roles_of
from konkyo.scorers._base import Settings
from konkyo.scorers._registry import LIGHTEST_MODEL, scorer_class

_ROWS_A_WRITE = 500
"""A marker's save waits for at most one such write."""
_AT_ONCE = 12
_SECONDS_A_TURN = 5
"""After this, newer marks or another question get their turn at the grid's model."""


def _in_random_order(cards: Iterable[Card]) -> list[Card]:
    return sorted(cards, key=lambda card: card.draw)


def _still_applies(db: Transaction, question: Question) -> bool:
    """Whether a model that began to learn from the question in this state is still wanted."""
    return db.question(question.id).epoch == question.epoch


def train_question(exam: Exam, number: int) -> None:
    """Learn a question that has a sample, and give or offer the automatic marks that its budget allows."""
    with exam.snapshot() as db:
        question, settings = db.question(number), db.settings
        budget = db.budget_of(question)
        criteria, cards = criteria_of(db, question.name), _in_random_order(db.cards.of(number))
        last = db.models.run(question.run)
    name, roles = question.name, roles_of(cards)
    waiting = [card for card in cards if not card.done]
    answers = [
        *(replace(answer_of(c, name, criteria), picked=c.id not in roles.calibrating) for c in roles.teaching),
        *(Answer(id=str(card.id), question=name, text=card.text, scan=card.scan) for card in waiting),
    ]
    rubric = Rubric({name: criteria.rubric})
    learned = learn(
        answers,
        model=settings.model,
        rubric=rubric,
        settings=settings_for(exam, settings.model),
        bases={name: question.basis},
    )
    grader = Grader(learned, budget)
    results = grader.unchecked_results([answer_of(card, name, criteria) for card in waiting], budget)
    if question.untested and not _sample_holds(exam, question, grader, answers, results):
        return
    earned: Earned[int] = Earned(None, question.thresholds_tried, question.allowance)
    if question.allow_automatic:
        sure = {
            card.id: result.confidence
            for card, result in zip(waiting, results, strict=True)
            if result.decision == "auto" and not (card.by_hand or card.sampled or is_late(question, card))
        }
        # A key passes no test by luck, so each test of one is a first.
        is_new = has_keys_only(criteria.rubric) or bool(last and last.sample_saves != question.sample_saves)
        earlier = SampleTests() if is_new else SampleTests(question.thresholds_tried, question.allowance)
        is_wanted = question.asked or question.decider is None
        standing = None if is_wanted else sum(card.automatic for card in waiting)
        earned = choose_automatic(learned[name].threshold, budget, sure, earlier, standing)
    with exam.writing() as db:
        run = db.models.add_run(
            question,
            learned[name].name,
            learned=len(roles.teaching),
            calibrating=roles.calibrating,
            notes=grader.notes()[name],
            keys=criteria.keys,
        )
    grader.save(exam.model_folder(run))
    predictions = [
        Prediction(card, replace(result, criteria=criteria.keyed(result.criteria)), card.id in (earned.automatic or ()))
        for card, result in zip(waiting, results, strict=True)
    ]
    for start in range(0, len(predictions), _ROWS_A_WRITE):
        with exam.writing() as db:
            db.models.add_predictions(run, predictions[start : start + _ROWS_A_WRITE])
    _publish(exam, question, run, earned)
    _clear_other_runs(exam, number, run)


def _sample_holds(
    exam: Exam, question: Question, grader: Grader, answers: Sequence[Answer], results: Sequence[Result]
) -> bool:
    """Test a sample that came in the sheet against the unmarked answers, which come last and have the `results`."""
    batches = grader.batches(lambda _: grader.budget, lambda _: False)
    for position, answer in enumerate(answers):
        batches.add(position, answer)
    batches.check(dict(enumerate(results, len(answers) - len(results))))
    failed = [finding for finding in batches.findings.values() if finding.has_failed]
    with exam.writing() as db:
        if not _still_applies(db, question):
            return False
        if failed:
            draw_afresh(db, question.id, "unlike", failed[0].fault)
        else:
            db.update_question(question.id, untested=False)
    return not failed


def _publish(exam: Exam, trained: Question, run: int, earned: Earned[int]) -> None:
    """Put all of a run's predictions into effect at once, or none."""
    with exam.writing() as db:
        if not _still_applies(db, trained):
            return
        db.models.take_confidences(trained.id, run)
        if earned.automatic is not None:
            give_automatic_marks(db, db.question(trained.id), run)
        db.update_question(trained.id, run=run, asked=False, thresholds_tried=earned.tests, allowance=earned.allowance)


def _clear_other_runs(exam: Exam, number: int, latest: int) -> None:
    with exam.snapshot() as db:
        question = db.question(number)
        unused = db.models.runs_up_to(number, latest) - {question.run, question.decider, question.offer}
    for run in unused:
        shutil.rmtree(exam.model_folder(run), ignore_errors=True)
        is_left = True
        while is_left:
            with exam.writing() as db:
                is_left = db.models.delete_some(run, 4 * _ROWS_A_WRITE)


def _learned(answers: Sequence[Answer], model: str, criteria: Criteria, settings: Settings) -> QuestionModel | None:
    """Learn the grid's model. None if there are no marks and it cannot start without them; the wording then serves."""
    # The rules act on the total when the marks are given, and must not act on the suggestions as well.
    rubric = Rubric({answers[0].question: replace(criteria.rubric, rules=())})
    try:
        return learn(answers, model=model, rubric=rubric, settings=settings)[answers[0].question]
    except InputError:
        if any(answer.scores for answer in answers):
            raise
        return None


def _with_key_phrases(mark: Mark, hint: SuggestedMark | None) -> Mark:
    """Take the teacher's phrases as evidence where they account for the score: a few marks teach nothing better."""
    return replace(mark, evidence=tuple(hint.evidence)) if hint and hint.evidence and hint.score == mark.score else mark


def _graded(model: QuestionModel, cards: Sequence[Card], criteria: Criteria, language: str) -> dict[int, Result]:
    """Grade cards, leaving out the criteria on which the model can only say what is commonest."""
    read = model.model.scorer.readable(criteria.rubric) if model.scorer else ()
    learned = [name for name, scale in model.scales.items() if scale.is_learnable and name not in read]
    results, graded = model.grade([Answer(text=card.text, scan=card.scan) for card in cards], Budget(), None), {}
    for card, result in zip(cards, results, strict=True):
        hints = found.criteria if (found := rubric_suggestion(criteria.rubric, card.text, language)) else {}
        marks = {}
        for name in (*read, *learned):
            mark = result.criteria[name]
            mark = replace(mark, evidence=without_strays(criteria.rubric, name, card.text, mark.evidence))
            marks[name] = mark if name in read else _with_key_phrases(mark, hints.get(name))
        graded[card.id] = replace(result, criteria=criteria.keyed(marks))
    return graded


def _store_suggestions(
    exam: Exam, question: Question, results: Mapping[int, Result], *, replacing: bool, is_last: bool
) -> None:
    """Store suggestions. A marked card keeps one until a model has learned from it, which tells the fresh marks."""
    with exam.writing() as db:
        if not _still_applies(db, question):
            return
        if replacing:
            db.suggestions.clear(question.id)
        db.suggestions.add(results)
        db.update_question(question.id, suggested=question.saves if is_last else None)


def train_for_groups(exam: Exam, number: int) -> None:
    """Learn a question that is marked in groups, and suggest marks for a few seconds.

    A slow model remembers what it has read, so each turn takes those cards again and as many new ones.
    """
    with exam.snapshot() as db:
        question, chosen = db.question(number), db.settings.model
        criteria, stored = criteria_of(db, question.name), db.suggestions.cards()
        cards = _in_random_order(card for card in db.cards.of(number) if not (card.blank or card.is_by_eye))
    name = LIGHTEST_MODEL if question.failure else chosen
    waiting = [card for card in cards if not card.done]
    is_slow = scorer_class(name).reads_rubric
    known = [card for card in waiting if card.id in stored or not is_slow]
    new = [card for card in waiting if card.id not in stored and is_slow][: max(_AT_ONCE, len(known))]
    answers = [
        *(replace(answer_of(card, question.name, criteria), picked=True) for card in cards if card.done),
        *(Answer(question=question.name, text=card.text, scan=card.scan) for card in (*known, *new)),
    ]
    model = _learned(answers, name, criteria, settings_for(exam, name)) if waiting else None
    if model is None:
        _store_suggestions(exam, question, {}, replacing=True, is_last=True)
        return
    deadline, left = time.monotonic() + _SECONDS_A_TURN, len(waiting)
    parts = [[*known, *new[:_AT_ONCE]], *(new[n : n + _AT_ONCE] for n in range(_AT_ONCE, len(new), _AT_ONCE))]
    for part in parts:
        left -= len(part)
        graded = _graded(model, part, criteria, question.language)
        _store_suggestions(exam, question, graded, replacing=part is parts[0], is_last=not left)
        if time.monotonic() > deadline:
            return


def run_job(folder: Path, number: int, *, in_groups: bool) -> Text | None:
    """Train one question, in the worker. Returns what went wrong, if anything."""
    try:
        with closing(Exam(folder)) as exam, exam_caches(exam.folder):
            (train_for_groups if in_groups else train_question)(exam, number)
    except InputError as error:
        return error.text
    except Exception as error:
        traceback.print_exc()
        return tr("Training failed: {error!r}", error=error)
    return None


def record_failure(exam: Exam, question: Question, message: Text) -> None:
    """Stop training a question until somebody asks, or changes a setting. Groups go on with the lightest model."""
    with exam.writing() as db:
        if _still_applies(db, question):
            db.update_question(question.id, failure=Reason("training_failed", message), suggested=question.saves)
