"""Save a person's marks on cards, or on one student's appeal. Each save is one action, stored whole or not at all."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import Answer, Span
from konkyo._core.rubric import QuestionRubric
from konkyo._exam import ledger
from konkyo._exam.answer_views import COPIES, copy_of, copy_row
from konkyo._exam.audit import is_being_audited, record_check
from konkyo._exam.disputes import require_a_second_person
from konkyo._exam.history import changes_for
from konkyo._exam.ledger import CARDS_WITH_RESULTS, Criteria, Marks, criteria_of, person_marks, result_of
from konkyo._exam.models import showing
from konkyo._exam.store import ConflictError, Exam, Transaction, now, to_json
from konkyo._exam.views import CopyView, How, PersonMark
from konkyo._grading.scales import check_answer
from konkyo._text.words import join_spans

# A person's marks on cards. Each save is one action, which is stored whole or not at all.


Evidence = Mapping[str, list[Span]]


class Seen(NamedTuple):
    """A card, and the version of it that the marker was looking at."""

    id: int
    version: int


class Marked(NamedTuple):
    """One card of a group, with its own scores."""

    seen: Seen
    scores: Mapping[str, float]
    evidence: Evidence


def change_card(db: Transaction, action: int, card: Any, **changes: Any) -> None:
    """Enter a person's change, and let the audit and the training know of it."""
    question = db.question(card["question"])
    ledger.enter(db, action, card, **changes)
    record_check(db, question, card["id"])
    is_rescored = ledger.scores_of(json.loads(card["marks"])) != ledger.scores_of(json.loads(changes["marks"]))
    sample_saves = question["sample_saves"] + bool(card["sampled"] and is_rescored)
    db.update("questions", question["id"], saves=question["saves"] + 1, sample_saves=sample_saves)


def unchanged_cards(db: Transaction, seen: Sequence[Seen]) -> list[Any]:
    cards = [db.card(own.id) for own in seen]
    if changed := [card for card, own in zip(cards, seen, strict=True) if card["version"] != own.version]:
        numbers = ", ".join(str(card["id"]) for card in changed[:20])
        markers = ", ".join(dict.fromkeys(filter(None, (ledger.markers_of(card["marks"]) for card in changed))))
        subject, pronoun = (f"Answers {numbers} have", "them") if changed[1:] else (f"Answer {numbers} has", "it")
        raise ConflictError(
            "conflict",
            f"{subject} been changed{f' by {markers}' * bool(markers)} since you saw {pronoun}, "
            f"so nothing was saved. Look at {pronoun} again.",
            f"答案 {numbers} は、表示した後に{f' {markers} さんによって' * bool(markers)}変更されました。"
            "今回の操作は保存していません。もう一度確認してください。",
        )
    return cards


def _check(card: Any, rubric: QuestionRubric, scores: Mapping[str, float], evidence: Evidence) -> None:
    if scores.keys() != rubric.criteria.keys() or not evidence.keys() <= scores.keys():
        names = ", ".join(rubric.criteria)
        raise InputError(
            tr(
                "answer {id}: give a score for each of {names}, and for nothing else. The rubric may have changed; "
                "load the answer again.",
                id=card["id"],
                names=names,
            )
        )
    spans = {name: tuple(own) for name, own in evidence.items()}
    check_answer(Answer(text=card["text"], scores=scores, evidence=spans, origin=f"answer {card['id']}"), rubric)


def new_marks(
    card: Any, criteria: Criteria, earlier: str, scores: Mapping[str, float], evidence: Evidence, marker: str, how: How
) -> Marks:
    """By key. A criterion that is the same as in `earlier` stays the mark of whoever gave it."""
    _check(card, criteria.rubric, scores, evidence)
    spans = {name: list(join_spans(card["text"], (s for s in own if s[0] < s[1]))) for name, own in evidence.items()}
    before, marks, at = criteria.named(json.loads(earlier)), {}, now()
    for name, score in scores.items():
        mark = json.loads(to_json(asdict(PersonMark(score, spans.get(name), marker, how, at))))
        kept = name in before and all(before[name][key] == mark[key] for key in ("score", "evidence"))
        marks[name] = before[name] if kept else mark
    return criteria.keyed(marks)


def _quoted_in(other: str, text: str, spans: Sequence[Span] | None) -> list[Span] | None:
    """The same words in a similar answer; None unless all of them are there."""
    found = [(other.find(text[start:end]), end - start) for start, end in spans or ()]
    if spans is None or any(start < 0 for start, _ in found):
        return None
    return [(start, start + length) for start, length in found]


def _to_mark(db: Transaction, seen: Sequence[Seen], marker: str, rubric_version: int | None) -> tuple[Any, list[Any]]:
    """The question and the cards, if the page that showed them is still up to date."""
    question = db.question(db.card(seen[0].id)["question"])
    ledger.require_open(question)
    ledger.require_rubric(db, question["name"], rubric_version)
    cards = unchanged_cards(db, seen)
    if len({card["id"] for card in cards}) < len(cards) or any(card["question"] != question["id"] for card in cards):
        raise InputError(tr("Answers that are saved together must answer one question, and each be given once."))
    for card in cards:
        require_a_second_person(db, card, marker)
    return question, cards


def _begin(db: Transaction, question: Any, marker: str, reason: str, request_id: str) -> int:
    detail = {"request_id": request_id} if request_id else None
    return ledger.begin(db, "mark", question["name"], marker, reason, detail=detail)


def saved_by(db: Transaction, seen: Seen, request_id: str) -> int | None:
    """Find the action by which this very request has marked a card already, as when its reply was lost."""
    action = db.one("SELECT id, detail FROM actions WHERE id = ?", db.card(seen.id)["version"]) if request_id else None
    is_same = action and action["id"] != seen.version and json.loads(action["detail"]).get("request_id") == request_id
    return int(action["id"]) if action and is_same else None


def _mark_it_alone(card: Any) -> InputError:
    return InputError(tr("answer {id} is marked or is being audited. Mark it alone.", id=card["id"]))


def save_marks(
    exam: Exam,
    seen: Seen,
    marker: str,
    scores: Mapping[str, float],
    evidence: Evidence | None = None,
    together: Sequence[Seen] = (),
    *,
    reason: str = "",
    rubric_version: int | None = None,
    replacing: bool = False,
    request_id: str = "",
) -> int:
    """Mark a card, and those in `together` alike, which must be unmarked unless `replacing`. Returns the action."""
    with exam.writing() as db:
        if action := saved_by(db, seen, request_id):
            return action
        question, (card, *others) = _to_mark(db, [seen, *together], marker, rubric_version)
        criteria, action = criteria_of(db, question["name"]), _begin(db, question, marker, reason, request_id)
        how: How = "audit" if is_being_audited(db, question, seen.id) else "sample" if card["sampled"] else "review"
        marks = new_marks(card, criteria, card["marks"], scores, evidence or {}, marker, how)
        change_card(db, action, card, **ledger.by_a_person(action, criteria, marks))
        for other in others:
            if (other["done"] and not replacing) or is_being_audited(db, question, other["id"]):
                raise _mark_it_alone(other)
            quoted = {
                n: _quoted_in(other["text"], card["text"], m["evidence"]) for n, m in criteria.named(marks).items()
            }
            found = {name: spans for name, spans in quoted.items() if spans is not None}
            kept = {} if replacing else json.loads(other["marks"])
            shared = new_marks(other, criteria, "{}", scores, found, marker, "group") | kept
            state = ledger.by_a_person(action, criteria, shared)
            change_card(db, action, other, **state, leader=card["leader"] or seen.id)
        return action


def enter_group(
    db: Transaction,
    group: Sequence[Marked],
    marker: str,
    *,
    reason: str = "",
    rubric_version: int | None = None,
    request_id: str = "",
) -> int:
    """Give each of one question's cards its own marks, whether or not it has some. Returns the action."""
    question, cards = _to_mark(db, [own.seen for own in group], marker, rubric_version)
    criteria, action = criteria_of(db, question["name"]), _begin(db, question, marker, reason, request_id)
    for card, own in zip(cards, group, strict=True):
        # Among its like, with their scores beside it, a card is not marked blind.
        if is_being_audited(db, question, card["id"]):
            raise _mark_it_alone(card)
        marks = new_marks(card, criteria, card["marks"], own.scores, own.evidence, marker, "group")
        change_card(db, action, card, **ledger.by_a_person(action, criteria, marks))
    return action


def save_group(
    exam: Exam, group: Sequence[Marked], marker: str, *, reason: str = "", rubric_version: int | None = None
) -> int:
    with exam.writing() as db:
        return enter_group(db, group, marker, reason=reason, rubric_version=rubric_version)


# An appeal changes one student's mark. It teaches no model, and stands whatever later happens to the card.


MOST_WITH_THE_SAME_TEXT = 200
_SAME_TEXT = (
    "cards.id IN (SELECT twin.id FROM answers JOIN cards AS own ON own.id = answers.card"
    " JOIN contents AS said ON said.card = own.id JOIN cards AS twin ON twin.question = own.question"
    " JOIN contents AS same ON same.card = twin.id AND same.text = said.text WHERE position = ?)"
)


def _version(card: Any, answer: Any) -> int:
    return max(int(card["entry"]), answer["appeal"] or 0)


def copy_view(exam: Exam, number: int) -> CopyView:
    """With the students who wrote the same text, so that a person can look at them too."""
    with exam.reading() as db:
        twins = to_json([card for (card,) in db.all(f"SELECT id FROM cards WHERE {_SAME_TEXT}", number)])
    among = "IN (SELECT value FROM json_each(?))"
    with showing(exam, f"id {among}", twins) as db:
        answer = copy_row(db, number)
        cards = {card["id"]: card for card in db.all(f"{CARDS_WITH_RESULTS} WHERE cards.id {among}", twins)}
        card = cards[answer["card"]]
        question = db.question(card["question"])
        criteria = criteria_of(db, question["name"])
        hidden = {key for key, own in cards.items() if not own["done"] and is_being_audited(db, question, key)}
        others = db.all(f"{COPIES} WHERE answers.card {among} AND position != ? ORDER BY position", twins, number)
        copy, *same_text = (
            copy_of(own, cards[own["card"]], criteria, is_hidden=own["card"] in hidden)
            for own in (answer, *others[:MOST_WITH_THE_SAME_TEXT])
        )
        result = result_of(card, criteria, answer["own"])
        by_person = ledger.scores_of(person_marks(card, criteria, answer["own"]))
        return CopyView(
            copy=copy,
            question=question["id"],
            version=_version(card, answer),
            text=card["text"],
            given={name: by_person.get(name, score) for name, score in copy.scores.items()},
            evidence={name: list(result.criteria[name].evidence) for name in copy.scores},
            rules=[reason for reason in result.reasons if copy.scores and reason.code.startswith("rule.")],
            history=[] if card["id"] in hidden else changes_for(db, question, answer),
            same_text=same_text,
            same_text_count=len(others),
        )


def _require_a_mark(db: Transaction, question: Any, card: Any) -> None:
    if not card["done"] and (not card["automatic"] or is_being_audited(db, question, card["id"])):
        raise ConflictError(
            "not_ready",
            "This answer has no mark to appeal against yet, or is being audited. Mark it first.",
            "この答案は未採点か、抜き取り検査中です。先に採点してください。",
        )


def appeal(
    exam: Exam,
    number: int,
    version: int,
    marker: str,
    scores: Mapping[str, float],
    evidence: Evidence | None = None,
    *,
    reason: str = "",
    rubric_version: int | None = None,
) -> int:
    """Give one student these marks, finalised or not. Returns the action."""
    with exam.writing() as db:
        answer = copy_row(db, number)
        card = db.card(answer["card"])
        question = db.question(card["question"])
        ledger.require_rubric(db, question["name"], rubric_version)
        if version != _version(card, answer):
            raise ConflictError(
                "conflict",
                "This student's mark has changed since you saw it, so nothing was saved. Look at it again.",
                "この生徒の点は、表示した後に変更されました。今回の操作は保存していません。もう一度確認してください。",
            )
        _require_a_mark(db, question, card)
        criteria = criteria_of(db, question["name"])
        marks = new_marks(card, criteria, answer["own"], scores, evidence or {}, marker, "appeal")
        action = ledger.begin(db, "appeal", question["name"], marker, reason)
        ledger.enter_appeal(db, action, answer, **ledger.by_a_person(action, criteria, marks))
        return action
