"""What passes between an exam and a spreadsheet's records: the limits, the random sample and the audits."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from konkyo._core.earlier import AUDITOR_DISAGREES, HANDED_BACK, Automatic, Check, Looks, Options
from konkyo._core.records import Answer, Earlier, Result
from konkyo._exam import ledger
from konkyo._exam.audit import audit_of, audits_set_aside, sample_at_the_audit
from konkyo._exam.ledger import Criteria, criteria_of
from konkyo._exam.store import Transaction, now, to_json
from konkyo._files import Sheet
from konkyo._files.results.record import row_key
from konkyo._grading.auditing import changes_since, is_covered, was_drawn_from
from konkyo._marking.audit import is_error, rests_on_a_model
from konkyo._marking.repeated_testing import sample_checksum
from konkyo.scorers._registry import scorer_class

_STUDENTS = (
    "SELECT position, card, in_audit, model, scores,"
    " row_number() OVER (PARTITION BY card ORDER BY answers.draw) <= sampled AS is_sampled,"
    " row_number() OVER (PARTITION BY card ORDER BY appeal IS NOT NULL, appeal DESC, answers.draw) AS turn"
    " FROM answers JOIN cards ON cards.id = card LEFT JOIN given ON given.id ="
    " (SELECT given FROM entries WHERE entries.card = cards.id AND given IS NOT NULL ORDER BY id DESC LIMIT 1)"
    " WHERE question = ?"
)
"""`turn` orders a card's students with those who appealed first at the end, since an audit leaves them out."""


def _options(db: Transaction, question: Any, answers: Sequence[Answer]) -> Options:
    settings = db.settings
    model = {"model": settings["model"]}
    is_served = scorer_class(settings["model"]).info.asks_server
    return Options(
        budget=db.budget_of(question),
        marks_are_random=question["basis"] == "stated",
        flags={} if is_served else model,
        to_repeat=model if is_served else {},
        looks=Looks(question["looks"], question["allowance"], sample_checksum(answers)),
    )


def _checks(db: Transaction, question: Any) -> dict[int, tuple[Check, Any]]:
    """By card, its part in a finished audit. An unfinished one stays here, where it is blind."""
    audits = {
        audit.earlier_audits: audit for audit in (*audits_set_aside(db, question), audit_of(db, question)) if audit
    }
    checks = {}
    for earlier, (key,) in enumerate(db.all("SELECT id FROM audits WHERE question = ? ORDER BY id", question["id"])):
        if (audit := audits[earlier]).bound is None:
            continue
        check = Check(earlier + 1, audit.at, audit.model, audit.population, audit.size, budget=audit.budget)
        for place, row in enumerate(db.all("SELECT * FROM audited WHERE audit = ?", key)):
            # Version 2 of the database kept only whether a mark was wrong.
            gap = row["wrong"] * (audit.budget.tolerance + 1) if row["difference"] is None else row["difference"]
            checks[row["card"]] = check._replace(difference=gap, redone=audit.redone * (place == 0)), row
    return checks


def _remembered(db: Transaction, question: Any, sheet: Sheet) -> dict[int, Answer]:
    criteria, checks, audit = criteria_of(db, question["name"]), _checks(db, question), audit_of(db, question)
    number = audit.earlier_audits + 1 if audit and audit.bound is not None else 0
    sample = {card["id"]: then for card, then, _ in sample_at_the_audit(db, question)} if number else {}
    is_our_draw, answers = question["basis"] == "drawn", {}
    for student in db.all(_STUDENTS, question["id"]):
        answer, card = sheet[student["position"]], student["card"]
        earlier = answer.earlier or Earlier(row=row_key(answer.question, answer.id, answer.text))
        drawn = int(student["is_sampled"] and (is_our_draw or not answer.scores or earlier.drawn > 0))
        earlier = replace(earlier, result=None, check=None, drawn=drawn)
        # What a row brought of an uploaded audit holds while that audit does.
        if not number or earlier.audited != number:
            earlier = replace(earlier, automatic=None, audited=0, sample_scores={})
        if number and student["turn"] <= student["in_audit"] and student["scores"]:
            given = Automatic(student["model"], criteria.named(json.loads(student["scores"])))
            earlier = replace(earlier, audited=number, automatic=given)
        elif student["is_sampled"] and card in sample and not earlier.sample_scores:
            earlier = replace(earlier, audited=number, sample_scores=criteria.named(sample[card]))
        if card in checks and student["turn"] <= checks[card][1]["draws"]:
            check, row = checks[card]
            given = Automatic(student["model"] or "", criteria.named(json.loads(row["scores"])))
            earlier = replace(earlier, check=check, automatic=given)
        answers[student["position"]] = replace(answer, earlier=earlier)
    return answers


def with_records(db: Transaction, sheet: Sheet) -> Sheet:
    """An exam's sheet as `mark` would have left it, so that the command line can go on from an export."""
    answers: dict[int, Answer] = {}
    options = {}
    for question in db.questions():
        rows = _remembered(db, question, sheet)
        options[question["name"]] = _options(db, question, list(rows.values()))
        answers |= rows
    return sheet.with_answers([answers[position] for position in range(len(sheet))]).with_options(options)


def _take_audit(db: Transaction, question: Any, check: Check, cards: Mapping[int, Sequence[Earlier]]) -> int:
    budget = check.budget or db.budget
    found = {
        card: drawn
        for card, rows in cards.items()
        if (drawn := [(row.check, row.automatic) for row in rows if row.check and row.check.number == check.number])
    }
    audit = db.insert(
        "audits",
        question=question["id"],
        model=check.models,
        population=check.population,
        at=check.at,
        redone=sum(part.redone for drawn in found.values() for part, _ in drawn),
        budget=to_json(asdict(budget)),
    )
    for card, drawn in found.items():
        gap, given = max(part.difference for part, _ in drawn), drawn[0][1]
        checked = {"scores": to_json(dict(given.scores if given else {})), "wrong": is_error(gap, budget)}
        db.insert("audited", audit=audit, card=card, draws=len(drawn), difference=gap, action=0, **checked)
    # A row that has gone from the sheet may have been a wrong one.
    if (gone := check.size - sum(map(len, found.values()))) > 0:
        db.insert("audited", audit=audit, card=0, draws=gone, scores="{}", wrong=True)
    return audit


def _fits(result: Result, criteria: Criteria) -> bool:
    marks = criteria.named(result.criteria)
    return len(marks) == len(result.criteria) == len(criteria.keys) and all(
        mark.score in criteria.rubric.criteria[name].scores for name, mark in marks.items()
    )


def _take_automatic_marks(db: Transaction, question: Any, check: Check, cards: Mapping[int, Sequence[Earlier]]) -> bool:
    """Those that the audit was drawn from and that still stand. Returns whether there are any."""
    criteria, action = criteria_of(db, question["name"]), 0
    for number, rows in cards.items():
        card, covered = db.card(number), [row for row in rows if was_drawn_from(check, row)]
        if not covered or (given := covered[0].automatic) is None:
            continue
        result = covered[0].result
        is_standing = not card["by_hand"] and all(
            row.result and rests_on_a_model(row.result) and is_covered(check, row, row.result) for row in rows
        )
        if card["done"] or not (is_standing and result and _fits(result, criteria)):
            continue
        action = action or ledger.begin(db, "automatic", question["name"], check.models)
        scores = json.dumps({key: float(score) for key, score in given.scores.items()}, sort_keys=True)
        mark = db.insert("given", model=given.model, at=now(), scores=scores, result=to_json(result.to_record()))
        ledger.enter(db, action, card, given=mark)
        db.update("cards", number, shown=True, confidence=result.confidence, in_audit=len(covered))
    return action > 0


def take_records(db: Transaction, question: Any, sheet: Sequence[Answer]) -> None:
    """Take over a question's audits from an uploaded output, and the marks and limits that the last one is about."""
    cards: dict[int, list[Earlier]] = {}
    answers = []
    for position, card in db.all(
        "SELECT position, card FROM answers JOIN cards ON cards.id = card WHERE question = ?", question["id"]
    ):
        answers.append(sheet[position])
        if earlier := sheet[position].earlier:
            cards.setdefault(card, []).append(earlier)
    for card, rows in cards.items():
        if any(row.waits_for(HANDED_BACK) for row in rows):
            reasons = (reason for row in rows if row.result for reason in row.result.reasons)
            why = next((to_json(reason.to_record()) for reason in reasons if reason.code == AUDITOR_DISAGREES), None)
            db.update("cards", card, by_hand=True, dispute=why)
    checks = {row.check.number: row.check for rows in cards.values() for row in rows if row.check}
    audits = [_take_audit(db, question, check, cards) for _, check in sorted(checks.items())]
    if audits and _take_automatic_marks(db, question, last := checks[max(checks)], cards):
        since = changes_since(last, last.budget or db.budget, answers)
        db.update("audits", audits[-1], corrected=since.corrected, revised=since.revised)
        looks = next((row.options.looks for rows in cards.values() for row in rows if row.options), Looks())
        limits = to_json(asdict(last.budget or db.budget))
        db.update(
            "questions", question["id"], audit=audits[-1], budget=limits, looks=looks.taken, allowance=looks.allowance
        )
        ledger.begin(db, "audit", question["name"], db.settings["file"])
