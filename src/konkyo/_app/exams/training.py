"""Learn one question from its marks so far, and publish what the model makes of the rest."""

from __future__ import annotations

import json
import shutil
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from konkyo._app.exams.automatic import give_automatic_marks
from konkyo._app.exams.criteria import Criteria, criteria_of
from konkyo._app.exams.exam import Exam, now, to_json
from konkyo._app.exams.ledger import scores_of
from konkyo._app.exams.llm_server import settings_for
from konkyo._app.exams.results import person_marks
from konkyo._app.exams.sample import draw_afresh, has_keys_only, roles_of
from konkyo._core.earlier import Looks
from konkyo._core.records import Answer, Reason, Result
from konkyo._core.rubric import Rubric
from konkyo._grading.grader import Grader
from konkyo._grading.learning import learn
from konkyo._marking.repeated_testing import Look, take_look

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
    results = grader._results([answer_of(card, name, criteria) for card in waiting], budget)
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
        look = take_look(learned[name]._threshold, budget, sure, earlier, standing)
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
    batches = grader._batches(lambda _: grader.budget, lambda _: False)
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


def record_failure(exam: Exam, question: Any, message: str, message_ja: str) -> None:
    """Training is not tried again until somebody asks, or changes a setting. Groups go on with the lightest model."""
    failure = to_json(Reason("training_failed", message, message_ja).to_record())
    with exam.writing() as db:
        db.run(
            "UPDATE questions SET failure = ?, suggested = ? WHERE id = ? AND epoch = ?",
            (failure, question["saves"], question["id"], question["epoch"]),
        )
