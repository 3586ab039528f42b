"""How far a question has come."""

from __future__ import annotations

import json

from konkyo._core.records import Reason
from konkyo._exam import ledger
from konkyo._exam.audit import audit_of, audits_set_aside
from konkyo._exam.disputes import disputed
from konkyo._exam.models import needs_training, students_offered
from konkyo._exam.sample import has_keys_only
from konkyo._exam.store import Transaction
from konkyo._exam.views import QuestionProgress, Stage
from konkyo._marking.audit import failure_stands, suggested_size
from konkyo._reports.marking import Signature


def question_progress(db: Transaction, number: int) -> QuestionProgress:
    question = db.question(number)
    marked = automatic = left = left_distinct = 0
    for done, is_automatic, students, distinct in db.all(
        "SELECT done, automatic, sum(copies), count(*) FROM cards WHERE question = ? GROUP BY done, automatic", number
    ):
        if done:
            marked += students
        elif is_automatic:
            automatic = students
        else:
            left, left_distinct = students, distinct
    appeals = ledger.appealed_counts(db, number)
    for card in appeals:
        if not card["done"]:
            marked += card["students"]
            automatic -= card["students"] * card["automatic"]
            left -= card["students"] * (not card["automatic"])
    (sample_left,) = db.one(
        "SELECT count(*) FROM cards INDEXED BY cards_in_sample WHERE question = ? AND done = 0 AND sampled > 0", number
    )
    audit = audit_of(db, question)
    by_keys = has_keys_only(db.rubric_of(number))
    unaudited = not question["finalised"] and (audit.bound is None if audit else automatic > 0 and not by_keys)
    stage: Stage = "sample" if sample_left else "review" if left_distinct else "audit" if unaudited else "done"
    run = db.one("SELECT model, notes FROM runs WHERE id = ?", question["run"])
    decider = db.one("SELECT notes FROM runs WHERE id = ?", question["decider"]) or run
    final = db.one("SELECT author, at, reason FROM actions WHERE id = ?", question["finalised"])
    budget, is_to_audit = db.budget_of(question), stage == "audit" and audit is None
    return QuestionProgress(
        number=number,
        name=question["name"],
        stage=stage,
        answers=marked + automatic + left,
        marked=marked,
        automatic=automatic,
        left=left,
        left_distinct=left_distinct,
        sample_size=question["sample_size"],
        sample_left=sample_left,
        allow_automatic=bool(question["allow_automatic"]),
        model=run["model"] if run else None,
        learning=needs_training(db, question),
        failure=Reason(**json.loads(question["failure"])) if question["failure"] else None,
        notes=[Reason(**note) for note in json.loads(decider["notes"] if decider else question["no_sample"] or "[]")],
        audit=audit,
        rubric_version=ledger.latest(db, "rubric", question["name"]),
        offered=students_offered(db, question),
        in_groups=bool(question["in_groups"]),
        appealed=sum(card["students"] for card in appeals),
        finalised=Signature(*final) if final else None,
        by_keys=by_keys,
        budget=budget,
        audit_size=suggested_size(automatic, marked + automatic + left, budget) if is_to_audit else 0,
        disputed=disputed(db, number),
        failed_before=automatic > 0 and not by_keys and failure_stands(audit, audits_set_aside(db, question)),
    )
