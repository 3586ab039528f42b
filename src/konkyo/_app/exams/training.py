"""Learn one question from its marks so far, and publish what the model makes of the rest."""

from __future__ import annotations

import json
import shutil
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from konkyo._app.exams.exam import Exam, now, to_json
from konkyo._app.exams.marking import scores_of
from konkyo._app.exams.sample import roles_of
from konkyo._core.records import Answer, Reason, Result
from konkyo._core.rubric import Rubric
from konkyo._grading.grader import Grader
from konkyo._grading.learning import learn
from konkyo.scorers._base import Settings

_ROWS_A_WRITE = 500
"""A marker's save waits for at most one such write."""
_CARDS = "SELECT * FROM cards JOIN contents ON card = id WHERE question = ? ORDER BY draw"


def answer_of(card: Any, question: str) -> Answer:
    marks = json.loads(card["marks"])
    return Answer(
        id=str(card["id"]),
        question=question,
        text=card["text"],
        scores=scores_of(marks),
        evidence={n: tuple(map(tuple, mark["evidence"])) for n, mark in marks.items() if mark["evidence"] is not None},
        second_scores=json.loads(card["second"]),
    )


def train_question(exam: Exam, number: int) -> None:
    """Marking goes on meanwhile: the long work holds no lock, and its results count only if they still apply."""
    with exam.reading() as db:
        question, settings, budget, rubric = db.question(number), db.settings, db.budget, db.rubric_of(number)
        cards = db.all(_CARDS, number)
    name, roles = question["name"], roles_of(cards)
    waiting = [card for card in cards if not card["done"]]
    answers = [
        *(replace(answer_of(card, name), picked=card["id"] not in roles.calibrating) for card in roles.teaching),
        *(Answer(id=str(card["id"]), question=name, text=card["text"]) for card in waiting),
    ]
    learned = learn(answers, model=settings["model"], rubric=Rubric({name: rubric}), settings=Settings(device="auto"))
    grader = Grader(learned, budget)
    results = grader.grade(answer_of(card, name) for card in waiting)
    model, notes = learned[name].name, [note.to_record() for note in grader.notes()[name]]
    with exam.writing() as db:
        run = db.insert(
            "runs",
            question=number,
            model=model,
            at=now(),
            learned=len(roles.teaching),
            calibrating=to_json(sorted(roles.calibrating)),
            saves=question["saves"],
            sample_saves=question["sample_saves"],
            notes=to_json(notes),
        )
    grader.save(exam.model_folder(run))
    _store_predictions(exam, run, waiting, results)
    _publish(exam, question, run)
    _clear_other_runs(exam, number, run)


def _store_predictions(exam: Exam, run: int, cards: Sequence[Any], results: Sequence[Result]) -> None:
    rows = [
        (run, card["id"], card["version"], result.decision == "auto", result.confidence, to_json(result.to_record()))
        for card, result in zip(cards, results, strict=True)
    ]
    for start in range(0, len(rows), _ROWS_A_WRITE):
        with exam.writing() as db:
            db.run_many("INSERT INTO predictions VALUES (?, ?, ?, ?, ?, ?)", rows[start : start + _ROWS_A_WRITE])


def _publish(exam: Exam, question: Any, run: int) -> None:
    """All of a run's predictions take effect at once, or none does."""
    with exam.writing() as db:
        if db.question(question["id"])["epoch"] != question["epoch"]:
            return
        db.run(
            "UPDATE cards SET (automatic, confidence) = ("
            "  SELECT coalesce(max(p.automatic AND p.version = cards.version), 0) AND :allowed"
            "    AND NOT (cards.done OR cards.by_hand OR cards.sampled), max(p.confidence)"
            "  FROM predictions AS p WHERE p.run = :run AND p.card = cards.id"
            ") WHERE question = :question",
            {"allowed": question["allow_automatic"], "run": run, "question": question["id"]},
        )
        db.update("questions", question["id"], run=run)


def _clear_other_runs(exam: Exam, question: int, latest: int) -> None:
    with exam.reading() as db:
        current = db.question(question)["run"]
        stale = db.all("SELECT id FROM runs WHERE question = ? AND id <= ? AND id IS NOT ?", question, latest, current)
    for (run,) in stale:
        shutil.rmtree(exam.model_folder(run), ignore_errors=True)
        while True:
            with exam.writing() as db:
                some = "SELECT rowid FROM predictions WHERE run = ? LIMIT ?"
                if not db.run(f"DELETE FROM predictions WHERE rowid IN ({some})", (run, 4 * _ROWS_A_WRITE)).rowcount:
                    db.run("DELETE FROM runs WHERE id = ?", (run,))
                    break


def record_failure(exam: Exam, question: Any, message: str, message_ja: str) -> None:
    """Training is not tried again until somebody asks, or changes a setting."""
    failure = to_json(Reason("training_failed", message, message_ja).to_record())
    with exam.writing() as db:
        db.run(
            "UPDATE questions SET failure = ? WHERE id = ? AND epoch = ?", (failure, question["id"], question["epoch"])
        )
