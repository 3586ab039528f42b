"""What the students wrote for one question, with no names, whether or not marking has started."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from konkyo._app.exams.criteria import criteria_of, under_present_names
from konkyo._app.exams.errors import NotFoundError
from konkyo._app.exams.exam import Exam


class Written(NamedTuple):
    text: str
    scores: Mapping[str, float]
    """A person's."""
    copies: int


def written_for(exam: Exam, question: str) -> list[Written]:
    with exam.reading() as db:
        if question not in db.rubric.questions:
            raise NotFoundError("question", "設問")
        if not db.settings["started"]:
            answers = (own for own in under_present_names(db, exam.load_sheet(db)) if own.question == question)
            counts = Counter((answer.text, tuple(answer.scores.items())) for answer in answers)
            return [Written(text, dict(scores), copies) for (text, scores), copies in counts.items()]
        criteria = criteria_of(db, question)
        return [
            Written(
                card["text"],
                {name: mark["score"] for name, mark in criteria.named(json.loads(card["marks"])).items()},
                card["copies"],
            )
            for card in db.cards("question = (SELECT id FROM questions WHERE name = ?)", question)
        ]
