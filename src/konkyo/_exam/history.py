"""Read the ledger back: an exam's actions, whom each affected, and what happened to a student's marks."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from konkyo._core.messages import Text, tr
from konkyo._core.records import LONE_CRITERION, Span, plain_number
from konkyo._exam.handwriting import handwriting_of
from konkyo._exam.ledger import criteria_of
from konkyo._exam.store import Exam, NotFoundError, Transaction
from konkyo._exam.store.ledger import CountedAction, Event
from konkyo._exam.store.models import Scores
from konkyo._exam.store.records import Card, Question, StudentAnswer
from konkyo._exam.views import Action, ActionPage, Change, Effect, Effects, Offer
from konkyo._files.rubrics import rubric_from_dict

# In English these are the file's codes, which programs read.
_HEADERS = (
    tr("id §history"), tr("question §history"), tr("criterion §history"), tr("score §history"), tr("status §history"),
    tr("by §history"), tr("how §history"), tr("at §history"), tr("student §history"), tr("name §history"),
    tr("previous_score §history"), tr("change §history"), tr("changed_by §history"), tr("changed_at §history"),
    tr("reason §history"),
)  # fmt: skip
_CODES: dict[str, Text] = {
    code: code
    for code in (
        tr("current §history"), tr("replaced §history"), tr("removed §history"), tr("sheet §history"),
        tr("sample §history"), tr("review §history"), tr("audit §history"), tr("group §history"), tr("appeal §history"),
        tr("rubric §history"), tr("auto §history"), tr("identical §history"), tr("mark §history"), tr("undo §history"),
        tr("redo §history"), tr("automatic §history"), tr("accept §history"), tr("withdraw §history"),
        tr("settings §history"), tr("dispute §history"), tr("finalise §history"), tr("reopen §history"),
        tr("unmark §history"), tr("second §history"), tr("slipping §history"),
        tr("added §history"), tr("moved §history"), tr("absent §history"), tr("present §history"),
        tr("estimate §history"), tr("roster §history"),
        tr("reading §history"),
    )
}  # fmt: skip


class _Mark(NamedTuple):
    """A mark on one criterion, by a person or a model."""

    score: float
    marker: str
    how: str
    at: str
    evidence: list[Span] | None = None


class _Step(NamedTuple):
    """An event, and the marks that counted for one student before and after it, by name."""

    event: Event
    before: dict[str, _Mark]
    after: dict[str, _Mark]


def _names_by_key(db: Transaction, question: str) -> dict[str, str]:
    """The rubric's criteria in its order, and then those that it once had."""
    live = {key: name for name, key in criteria_of(db, question).keys.items()}
    retired = sorted((known.key, known.name) for known in db.ledger.criterion_keys(question) if known.retired)
    return live | {key: f"({name})" if name in live.values() else name for key, name in retired}


def _marks_in(event: Event) -> dict[str, _Mark]:
    entry, given = event.entry, event.automatic_mark
    marks = {key: _Mark(m.score, m.marker, m.how, m.at, m.evidence) for key, m in entry.marks.items()}
    if given is None or entry.done:
        return marks
    return {key: _Mark(score, given.model, "auto", given.at) for key, score in given.scores.items()} | marks


def _steps(events: Sequence[Event], answer: StudentAnswer, names: Mapping[str, str]) -> Iterator[_Step]:
    """Pick from all of a card's events those that changed one student's marks."""

    def named(marks: Mapping[str, _Mark]) -> dict[str, _Mark]:
        return {names.get(key, key): marks[key] for key in {**names, **marks} if key in marks}

    shared: dict[str, _Mark] = {}
    appeal: dict[str, _Mark] = {}
    for event in events:
        before = shared | appeal
        if event.entry.answer is None:
            shared = _marks_in(event)
        elif event.entry.answer == answer.position:
            appeal = _marks_in(event)
        if shared | appeal != before:
            yield _Step(event, named(before), named(shared | appeal))


def _scores(marks: Mapping[str, _Mark]) -> dict[str, float]:
    return {name: mark.score for name, mark in marks.items()}


def changes_for(db: Transaction, question: Question, answer: StudentAnswer) -> list[Change]:
    """All that happened to one student's scores, in order."""
    return [
        Change(
            action=event.entry.action,
            kind=event.kind,
            at=event.at,
            by=event.author,
            reason=event.reason,
            before=_scores(before),
            after=_scores(after),
            given_by=", ".join(dict.fromkeys(mark.marker for mark in after.values())),
        )
        for event, before, after in _steps(db.ledger.events_of(answer.card), answer, _names_by_key(db, question.name))
    ]


def _rows_for(answer: StudentAnswer, question: str, steps: Iterator[_Step]) -> Iterator[Sequence[str | float]]:
    changes = [
        (name, after.get(name), before.get(name), event)
        for event, before, after in steps
        for name in after | before
        if after.get(name) != before.get(name)
    ]
    last = {name: place for place, (name, *_) in enumerate(changes)}
    for place, (name, mark, before, event) in enumerate(changes):
        given: tuple[str | float, ...] = ("", "removed", event.author, event.kind, event.at)
        if mark is not None:
            how = "identical" if answer.is_copy and mark.how not in ("auto", "appeal") else mark.how
            given = (
                plain_number(mark.score),
                "current" if last[name] == place else "replaced",
                mark.marker,
                how,
                mark.at,
            )
        previous = "" if before is None else plain_number(before.score)
        change = (event.kind, event.author, event.at, event.reason)
        yield (answer.id, question, name, *given, answer.student, answer.name, previous, *change)


def _japanese_row(row: Sequence[str | float]) -> Sequence[str | float]:
    """Put the codes in words, and the times in this computer's zone. What people typed stays as it is."""
    cells = dict[str, str | float](zip(_HEADERS, row, strict=True))
    for header in ("status", "how", "change"):
        if code := _CODES.get(str(cells[header])):
            cells[header] = code.ja
    for header in ("at", "changed_at"):
        cells[header] = f"{datetime.fromisoformat(str(cells[header])).astimezone():%Y-%m-%d %H:%M:%S %Z}"
    if cells["criterion"] == LONE_CRITERION:
        cells["criterion"] = tr("Score").ja
    return list(cells.values())


def history_rows(db: Transaction, language: str | None = None) -> Iterator[Sequence[str | float]]:
    """For each student, a row for every mark on a criterion that was ever given or taken away, in order."""
    events: dict[int, list[Event]] = {}
    for event in db.ledger.events():
        events.setdefault(event.entry.card, []).append(event)
    questions = {question.id: (question.name, _names_by_key(db, question.name)) for question in db.questions()}
    question_of = db.cards.questions()
    yield [header.in_language(language or "en") for header in _HEADERS]
    for answer in db.copies.all():
        question, names = questions[question_of[answer.card]]
        rows = _rows_for(answer, question, _steps(events[answer.card], answer, names))
        yield from map(_japanese_row, rows) if language == "ja" else rows


def _with_award(db: Transaction, shown: Action, question: str) -> Action:
    """Say what a change of rubric did to the award. Each change keeps the rubric before it, and so the next one's."""
    changes = (change for change in db.ledger.rubric_changes_since(shown.id - 1) if change.question == question)
    rubrics = [rubric_from_dict(change.detail["before"]).questions[question] for change in islice(changes, 2)]
    before, after, *_ = (*rubrics, db.rubric.questions[question])
    if before.award == after.award:
        return shown
    return replace(shown, award=after.award or "none", award_only=replace(before, award=after.award) == after)


def _shown(db: Transaction, counted: CountedAction) -> Action:
    action = counted.action
    shown = Action(
        id=action.id,
        kind=action.kind,
        at=action.at,
        by=action.author,
        reason=action.reason,
        question=counted.question,
        students=len(action.detail["after"]) if "names" in action.detail else counted.students,
        undone=action.undone,
        target=action.target,
        renamed=action.detail.get("renamed", {}),
        names=[action.detail["marker"]] if action.kind == "unmark" else action.detail.get("names", []),
        reading=action.detail.get("reading", []),
    )
    if action.kind == "rubric" and action.question and action.question in db.rubric.questions:
        return _with_award(db, shown, action.question)
    return shown


def list_actions(exam: Exam, question: int | None, offset: int, limit: int, marker: str | None = None) -> ActionPage:
    """A page of the actions on one question or on all, by one marker or by anybody, the latest first."""
    with exam.snapshot() as db:
        total, actions = db.ledger.page(None if question is None else db.question(question).name, marker, offset, limit)
        return ActionPage(total, [_shown(db, action) for action in actions])


def _effect(db: Transaction, answer: StudentAnswer, card: Card, before: Scores, after: Scores) -> Effect:
    handwriting = handwriting_of(card, db.rubric_of(card.question)) if card.image else None
    return Effect(answer.position, answer.student, answer.name, card.text, before, after, handwriting=handwriting)


def _effects(db: Transaction, action: int, cards: Sequence[int]) -> Iterator[Effect]:
    for card in map(db.card, cards):
        question = db.question(card.question)
        if card.automatic and not card.done and db.audits.is_unfinished(question.audit):
            continue  # The audit is blind.
        events, names = db.ledger.events_of(card.id), _names_by_key(db, question.name)
        for answer in db.copies.of_cards([card.id]):
            if steps := [step for step in _steps(events, answer, names) if step.event.entry.action == action]:
                yield _effect(db, answer, card, _scores(steps[0].before), _scores(steps[-1].after))


def action_view(exam: Exam, number: int, limit: int) -> Effects:
    """An action, and the first of the students whose scores it changed."""
    with exam.snapshot() as db:
        if (action := db.ledger.counted(number)) is None:
            raise NotFoundError(tr("action §missing"))
        cards = db.ledger.cards_touched_by(number)
    with exam.showing(cards) as db:
        return Effects(_shown(db, action), list(islice(_effects(db, number, cards), limit)))


def offer_view(exam: Exam, number: int) -> Offer:
    """Every student whose mark a newer model would change. A student who has appealed keeps theirs."""
    with exam.snapshot() as db:
        question = db.question(number)
        if (run := db.models.run(question.offer)) is None:
            raise NotFoundError(tr("offer §missing"))
        criteria = criteria_of(db, question.name)
        effects = [
            _effect(db, answer, offered.card, criteria.named(offered.before), criteria.named(offered.after))
            for offered in db.models.offered(question)
            for answer in db.copies.of_cards([offered.card.id])
            if not answer.appeal.done
        ]
        return Offer(run.id, run.model, bool(question.audit), effects)
