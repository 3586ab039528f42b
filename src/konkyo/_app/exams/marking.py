"""A person's marks: saving them, and taking them back."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from konkyo._app.exams.audit import is_being_audited, record_check
from konkyo._app.exams.errors import ConflictError, NotFoundError
from konkyo._app.exams.exam import Exam, Transaction, now, to_json
from konkyo._app.exams.views import How, PersonMark
from konkyo._core.errors import InputError
from konkyo._core.records import Answer, Span
from konkyo._core.rubric import QuestionRubric
from konkyo._grading.scales import check_answer
from konkyo._text.words import join_spans

Marks = dict[str, Any]
"""By criterion, the fields of a `PersonMark`."""


class Seen(NamedTuple):
    """A card, and the version of it that the marker was looking at."""

    id: int
    version: int


def scores_of(marks: Marks) -> dict[str, float]:
    return {name: mark["score"] for name, mark in marks.items()}


def write_marks(
    db: Transaction, action: int, card: Any, marks: Marks, leader: int | None, version: int | None = None
) -> None:
    """The one place where a card's marks change. What was there before stays in the history."""
    question = db.question(card["question"])
    done = marks.keys() >= db.rubric.questions[question["name"]].criteria.keys()
    db.insert(
        "changes",
        action=action,
        card=card["id"],
        marks_before=card["marks"],
        marks_after=to_json(marks),
        version_before=card["version"],
        leader_before=card["leader"],
    )
    db.update("contents", card["id"], marks=to_json(marks))
    db.update("cards", card["id"], done=done, leader=leader, version=action if version is None else version)
    if is_being_audited(db, question, card["id"]):
        record_check(db, question, card, scores_of(marks) if done else None)
    else:
        # Should the mark be undone, the answer goes back to a person.
        db.update("cards", card["id"], automatic=False)
    sample_saves = question["sample_saves"] + bool(card["sampled"])
    db.update("questions", question["id"], saves=question["saves"] + 1, sample_saves=sample_saves)


def _unchanged_card(db: Transaction, seen: Seen) -> Any:
    card = db.card(seen.id)
    if card["version"] != seen.version:
        markers = ", ".join(dict.fromkeys(mark["marker"] for mark in json.loads(card["marks"]).values()))
        raise ConflictError(
            "conflict",
            f"Answer {seen.id} has been changed{f' by {markers}' * bool(markers)} since you saw it, "
            "so nothing was saved. Look at it again.",
            f"答案 {seen.id} は、表示した後に{f' {markers} さんによって' * bool(markers)}変更されました。"
            "今回の操作は保存していません。もう一度確認してください。",
        )
    return card


def _check(card: Any, rubric: QuestionRubric, scores: Mapping[str, float], evidence: Mapping[str, list[Span]]) -> None:
    if scores.keys() != rubric.criteria.keys() or not evidence.keys() <= scores.keys():
        names = ", ".join(rubric.criteria)
        raise InputError(
            f"answer {card['id']}: give a score for each of {names}, and for nothing else. The rubric may have "
            "changed; load the answer again.",
            f"答案 {card['id']}: {names} のすべてに点を付けてください。"
            "採点基準が変わった場合は、再読み込みしてください。",
        )
    spans = {name: tuple(own) for name, own in evidence.items()}
    check_answer(Answer(text=card["text"], scores=scores, evidence=spans, origin=f"answer {card['id']}"), rubric)


def _quoted_in(other: str, text: str, spans: Sequence[Span] | None) -> list[Span] | None:
    """The same words in a similar answer; None unless all of them are there."""
    found = [(other.find(text[start:end]), end - start) for start, end in spans or ()]
    if spans is None or any(start < 0 for start, _ in found):
        return None
    return list(join_spans(other, ((start, start + length) for start, length in found)))


def save_marks(
    exam: Exam,
    seen: Seen,
    marker: str,
    scores: Mapping[str, float],
    evidence: Mapping[str, list[Span]] | None = None,
    together: Sequence[Seen] = (),
) -> int:
    """Mark a card, and give the same scores to those in `together`. Returns the action, for `undo`."""
    evidence = evidence or {}
    with exam.writing() as db:
        card, at = _unchanged_card(db, seen), now()
        question, text = db.question(card["question"]), card["text"]
        _check(card, db.rubric_of(question["id"]), scores, evidence)
        how: How = "audit" if is_being_audited(db, question, seen.id) else "sample" if card["sampled"] else "review"
        spans = {name: list(join_spans(text, (s for s in own if s[0] < s[1]))) for name, own in evidence.items()}
        action, earlier, marks = db.insert("actions", kind="mark", at=at), json.loads(card["marks"]), {}
        for name, score in scores.items():
            mark = json.loads(to_json(asdict(PersonMark(score, spans.get(name), marker, how, at))))
            kept = name in earlier and all(earlier[name][key] == mark[key] for key in ("score", "evidence"))
            marks[name] = earlier[name] if kept else mark
        write_marks(db, action, card, marks, card["leader"])
        for other in (_unchanged_card(db, own) for own in together):
            if other["question"] != question["id"] or other["done"] or is_being_audited(db, question, other["id"]):
                raise InputError(
                    f"answer {other['id']} is marked, is being audited or answers another question. Mark it alone.",
                    f"答案 {other['id']} は採点済みか、検査中か、別の設問の答案です。まとめずに採点してください。",
                )
            shared = {
                name: asdict(PersonMark(score, _quoted_in(other["text"], text, spans.get(name)), marker, "group", at))
                for name, score in scores.items()
            }
            write_marks(db, action, other, shared | json.loads(other["marks"]), card["leader"] or seen.id)
        return action


def undo(exam: Exam, action: int) -> int:
    """Put back what a save replaced, unless somebody has built on it since. Returns the card that was shown."""
    with exam.writing() as db:
        changes = db.all(
            "SELECT changes.* FROM changes JOIN actions ON id = action WHERE id = ? AND kind = 'mark'"
            " ORDER BY changes.rowid",
            action,
        )
        if not changes:
            raise NotFoundError("mark", "採点")
        if db.one("SELECT 1 FROM actions WHERE id > ? AND kind = 'rubric'", action):
            raise ConflictError(
                "conflict",
                "The criteria have changed since, so this cannot be undone. Open the answer and mark it again.",
                "その後に採点基準が変わったため、取り消せません。答案を開いて採点し直してください。",
            )
        undoing = db.insert("actions", kind="undo", at=now())
        for change in changes:
            card = _unchanged_card(db, Seen(change["card"], action))
            before = json.loads(change["marks_before"])
            write_marks(db, undoing, card, before, change["leader_before"], change["version_before"])
        return int(changes[0]["card"])
