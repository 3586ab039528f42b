"""Learn one question from its marks so far, and publish what the model makes of the rest."""

from __future__ import annotations

import json
import shutil
import time
import traceback
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from konkyo._core.budget import Budget
from konkyo._core.earlier import Looks
from konkyo._core.errors import InputError
from konkyo._core.messages import Text, tr
from konkyo._core.records import Answer, Mark, Reason, Result
from konkyo._core.rubric import Rubric
from konkyo._exam.hints import rubric_suggestion, without_strays
from konkyo._exam.ledger import Criteria, criteria_of, person_marks, scores_of
from konkyo._exam.library import exam_caches, settings_for
from konkyo._exam.models import give_automatic_marks
from konkyo._exam.sample import draw_afresh, has_keys_only, roles_of
from konkyo._exam.store import Exam, now, to_json
from konkyo._exam.views import SuggestedMark
from konkyo._grading.grader import Grader
from konkyo._grading.learning import learn
from konkyo._grading.question import QuestionModel
from konkyo._marking.repeated_testing import Look, take_look
from konkyo.scorers._base import Settings
from konkyo.scorers._registry import LIGHTEST_MODEL, scorer_class

# Learn one question from its marks so far, and publish what the model makes of the rest.


_ROWS_A_WRITE = 500
"""A marker's save waits for at most one such write."""


def answer_of(card: Any, question: str, criteria: Criteria) -> Answer:
    marks, second = person_marks(card, criteria), criteria.named(json.loads(card["second"]))
    # A second mark is of the criterion as the sheet meant it.
    still_meant = {name for name, mark in marks.items() if mark["how"] == "sheet" or not card["by_hand"]}
    return Answer(
        id=str(card["id"]),
        question=question,
        text=card["text"],
        scores=scores_of(marks),
        evidence={n: tuple(map(tuple, mark["evidence"])) for n, mark in marks.items() if mark["evidence"] is not None},
        second_scores={n: s for n, s in second.items() if n in still_meant and s in criteria.rubric.criteria[n].scores},
    )


def train_question(exam: Exam, number: int) -> None:
    """Marking goes on meanwhile: the long work holds no lock, and its results count only if they still apply."""
    with exam.reading() as db:
        question, settings = db.question(number), db.settings
        budget = db.budget_of(question)
        criteria, cards = criteria_of(db, question["name"]), db.cards("question = ? ORDER BY draw", number)
        last = db.one("SELECT sample_saves FROM runs WHERE id = ?", question["run"])
    name, roles = question["name"], roles_of(cards)
    waiting = [card for card in cards if not card["done"]]
    answers = [
        *(replace(answer_of(c, name, criteria), picked=c["id"] not in roles.calibrating) for c in roles.teaching),
        *(Answer(id=str(card["id"]), question=name, text=card["text"]) for card in waiting),
    ]
    rubric = Rubric({name: criteria.rubric})
    learned = learn(
        answers,
        model=settings["model"],
        rubric=rubric,
        settings=settings_for(exam, settings["model"]),
        bases={name: question["basis"]},
    )
    grader = Grader(learned, budget)
    results = grader.unchecked_results([answer_of(card, name, criteria) for card in waiting], budget)
    if question["untested"] and not _sample_holds(exam, question, grader, answers, results):
        return
    look: Look[int] = Look(None, question["looks"], question["allowance"])
    if question["allow_automatic"]:
        sure = {
            card["id"]: result.confidence
            for card, result in zip(waiting, results, strict=True)
            if result.decision == "auto" and not card["by_hand"] and not card["sampled"]
        }
        # A key passes no test by luck, so each look at one is a first.
        is_new = has_keys_only(criteria.rubric) or bool(last and last["sample_saves"] != question["sample_saves"])
        earlier = Looks() if is_new else Looks(question["looks"], question["allowance"])
        is_wanted = question["asked"] or question["decider"] is None
        standing = None if is_wanted else sum(card["automatic"] for card in waiting)
        look = take_look(learned[name].threshold, budget, sure, earlier, standing)
    with exam.writing() as db:
        run = db.insert(
            "runs",
            question=number,
            model=learned[name].name,
            at=now(),
            learned=len(roles.teaching),
            calibrating=to_json(sorted(roles.calibrating)),
            saves=question["saves"],
            sample_saves=question["sample_saves"],
            notes=to_json([note.to_record() for note in grader.notes()[name]]),
            keys=to_json(criteria.keys),
        )
    grader.save(exam.model_folder(run))
    by_key = [replace(result, criteria=criteria.keyed(result.criteria)) for result in results]
    _store_predictions(exam, run, waiting, by_key, look.automatic or set())
    _publish(exam, question, run, look)
    _clear_other_runs(exam, number, run)


def _sample_holds(
    exam: Exam, question: Any, grader: Grader, answers: Sequence[Answer], results: Sequence[Result]
) -> bool:
    """Test a sample that came in the sheet against the unmarked answers, which come last and have the `results`."""
    batches = grader.batches(lambda _: grader.budget, lambda _: False)
    for position, answer in enumerate(answers):
        batches.add(position, answer)
    batches.check(dict(enumerate(results, len(answers) - len(results))))
    failed = [finding for finding in batches.findings.values() if finding.has_failed]
    with exam.writing() as db:
        if db.question(question["id"])["epoch"] != question["epoch"]:
            return False
        if failed:
            draw_afresh(db, question["id"], "unlike", failed[0].fault)
        else:
            db.update("questions", question["id"], untested=False)
    return not failed


def _store_predictions(
    exam: Exam, run: int, cards: Sequence[Any], results: Sequence[Result], automatic: set[int]
) -> None:
    rows = [
        (run, card["id"], card["version"], card["id"] in automatic, result.confidence, to_json(result.to_record()), own)
        for card, result in zip(cards, results, strict=True)
        for own in [json.dumps({key: float(mark.score) for key, mark in result.criteria.items()}, sort_keys=True)]
    ]
    for start in range(0, len(rows), _ROWS_A_WRITE):
        with exam.writing() as db:
            db.run_many("INSERT INTO predictions VALUES (?, ?, ?, ?, ?, ?, ?)", rows[start : start + _ROWS_A_WRITE])


def _publish(exam: Exam, trained: Any, run: int, look: Look[int]) -> None:
    """All of a run's predictions take effect at once, or none does."""
    with exam.writing() as db:
        if (question := db.question(trained["id"]))["epoch"] != trained["epoch"]:
            return
        db.run(
            "UPDATE cards SET confidence = (SELECT confidence FROM predictions WHERE run = ? AND card = cards.id)"
            " WHERE question = ?",
            (run, question["id"]),
        )
        if look.automatic is not None:
            give_automatic_marks(db, question, run)
        db.update("questions", question["id"], run=run, asked=False, looks=look.looks, allowance=look.allowance)


def _clear_other_runs(exam: Exam, question: int, latest: int) -> None:
    with exam.reading() as db:
        in_use = {db.question(question)[role] for role in ("run", "decider", "offer")}
        earlier = {run for (run,) in db.all("SELECT id FROM runs WHERE question = ? AND id <= ?", question, latest)}
    for run in earlier - in_use:
        shutil.rmtree(exam.model_folder(run), ignore_errors=True)
        while True:
            with exam.writing() as db:
                some = "SELECT rowid FROM predictions WHERE run = ? LIMIT ?"
                if not db.run(f"DELETE FROM predictions WHERE rowid IN ({some})", (run, 4 * _ROWS_A_WRITE)).rowcount:
                    db.run("DELETE FROM runs WHERE id = ?", (run,))
                    break


def record_failure(exam: Exam, question: Any, message: Text) -> None:
    """Training is not tried again until somebody asks, or changes a setting. Groups go on with the lightest model."""
    failure = to_json(Reason("training_failed", message).to_record())
    with exam.writing() as db:
        db.run(
            "UPDATE questions SET failure = ?, suggested = ? WHERE id = ? AND epoch = ?",
            (failure, question["saves"], question["id"], question["epoch"]),
        )


# The training process's work for a question in groups: learn, and read on through the class for a few seconds.


_AT_ONCE = 12
_SECONDS_A_TURN = 5
"""After this, newer marks or another question get their turn."""


def _learned(answers: Sequence[Answer], model: str, criteria: Criteria, settings: Settings) -> QuestionModel | None:
    """None with no marks, if the model cannot start from this rubric or cannot be had. Wording then serves."""
    # The rules act on the total when the marks are given, and must not act on the suggestions as well.
    rubric = Rubric({answers[0].question: replace(criteria.rubric, rules=())})
    try:
        return learn(answers, model=model, rubric=rubric, settings=settings)[answers[0].question]
    except InputError:
        if any(answer.scores for answer in answers):
            raise
        return None


def _with_key_phrases(mark: Mark, hint: SuggestedMark | None) -> Mark:
    """Where the teacher's own phrases account for the score, they are better evidence than a few marks can teach."""
    return replace(mark, evidence=tuple(hint.evidence)) if hint and hint.evidence and hint.score == mark.score else mark


def _graded(model: QuestionModel, cards: Sequence[Any], criteria: Criteria, language: str) -> dict[int, str]:
    """Without the criteria on which the model can only say what is commonest."""
    read = model.model.scorer.readable(criteria.rubric) if model.scorer else ()
    learned = [name for name, scale in model.scales.items() if scale.is_learnable and name not in read]
    results, graded = model.grade([Answer(text=card["text"]) for card in cards], Budget(), None), {}
    for card, result in zip(cards, results, strict=True):
        hints = found.criteria if (found := rubric_suggestion(criteria.rubric, card["text"], language)) else {}
        marks = {}
        for name in (*read, *learned):
            mark = result.criteria[name]
            mark = replace(mark, evidence=without_strays(criteria.rubric, name, card["text"], mark.evidence))
            marks[name] = mark if name in read else _with_key_phrases(mark, hints.get(name))
        graded[card["id"]] = to_json(replace(result, criteria=criteria.keyed(marks)).to_record())
    return graded


def _store(exam: Exam, question: Any, results: Mapping[int, str], *, replacing: bool, is_last: bool) -> None:
    """A marked card keeps its row until a model has learned from it: that is how `suggest` tells the fresh marks."""
    with exam.writing() as db:
        if db.question(question["id"])["epoch"] != question["epoch"]:
            return
        if replacing:
            db.run("DELETE FROM suggestions WHERE card IN (SELECT id FROM cards WHERE question = ?)", (question["id"],))
        db.run_many("INSERT INTO suggestions VALUES (?, ?)", results.items())
        db.update("questions", question["id"], suggested=question["saves"] if is_last else None)


def read_on(exam: Exam, number: int) -> None:
    """What a reader has read it remembers, so each turn takes those cards again and as many new ones."""
    with exam.reading() as db:
        question, chosen = db.question(number), db.settings["model"]
        criteria, cards = (
            criteria_of(db, question["name"]),
            db.cards("question = ? AND NOT blank ORDER BY draw", number),
        )
        stored = {card for (card,) in db.all("SELECT card FROM suggestions")}
    name = LIGHTEST_MODEL if question["failure"] else chosen
    waiting = [card for card in cards if not card["done"]]
    is_slow = scorer_class(name).reads_rubric
    known = [card for card in waiting if card["id"] in stored or not is_slow]
    new = [card for card in waiting if card["id"] not in stored and is_slow][: max(_AT_ONCE, len(known))]
    answers = [
        *(replace(answer_of(card, question["name"], criteria), picked=True) for card in cards if card["done"]),
        *(Answer(question=question["name"], text=card["text"]) for card in (*known, *new)),
    ]
    model = _learned(answers, name, criteria, settings_for(exam, name)) if waiting else None
    if model is None:
        _store(exam, question, {}, replacing=True, is_last=True)
        return
    deadline, left = time.monotonic() + _SECONDS_A_TURN, len(waiting)
    parts = [[*known, *new[:_AT_ONCE]], *(new[n : n + _AT_ONCE] for n in range(_AT_ONCE, len(new), _AT_ONCE))]
    for part in parts:
        left -= len(part)
        graded = _graded(model, part, criteria, question["language"])
        _store(exam, question, graded, replacing=part is parts[0], is_last=not left)
        if time.monotonic() > deadline:
            return


def run_job(folder: Path, number: int, *, in_groups: bool) -> Text | None:
    """Train one question, in the worker. Returns what went wrong, if anything."""
    try:
        with closing(Exam(folder)) as exam, exam_caches(exam.folder):
            (read_on if in_groups else train_question)(exam, number)
    except InputError as error:
        return error.text
    except Exception as error:
        traceback.print_exc()
        return tr("Training failed: {error!r}", error=error)
    return None
