"""The training process's work for a question in groups: learn, and read on through the class for a few seconds."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from konkyo._app.exams.criteria import Criteria, criteria_of
from konkyo._app.exams.exam import Exam, to_json
from konkyo._app.exams.hints import rubric_suggestion, without_strays
from konkyo._app.exams.llm_server import settings_for
from konkyo._app.exams.training import answer_of
from konkyo._app.exams.views import SuggestedMark
from konkyo._core.budget import Budget
from konkyo._core.errors import InputError
from konkyo._core.records import Answer, Mark
from konkyo._core.rubric import Rubric
from konkyo._grading.learning import learn
from konkyo._grading.question import QuestionModel
from konkyo.scorers._base import Settings
from konkyo.scorers._registry import LIGHTEST_MODEL, scorer_class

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
