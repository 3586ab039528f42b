"""The blind audit: a person marks a random sample of the automatic marks without seeing them.

Where the auditor and an automatic mark differ there is a dispute, and neither counts until a second person decides.
"""

from __future__ import annotations

import random
from collections import Counter
from dataclasses import replace

from konkyo._core.error_budget import Budget
from konkyo._core.messages import tr
from konkyo._exam.ledger import Criteria, criteria_of, require_open, result_of, scores_of
from konkyo._exam.store import ConflictError, Exam, Transaction, now
from konkyo._exam.store.audits import DrawnCard, Remarked, SampledCard, StoredAudit
from konkyo._exam.store.records import Card, Question, StudentAnswer
from konkyo._marking.audit import USUAL_SIZE, Audit, Since, difference, disagreement, is_auditable, is_error, judged
from konkyo.decide._rules import apply_rules


def appellants(db: Transaction, question: int) -> list[StudentAnswer]:
    """The answers whose marks stand on an appeal: one that was made here, or that `is_appeal` found in the upload."""
    return [answer for answer in db.copies.on_appeal(question) if answer.appeal.done]


def start_audit(exam: Exam, number: int, size: int = USUAL_SIZE, marker: str = "") -> None:
    """Fix the automatic marks and the size of the sample, before any of it is looked at."""
    with exam.writing() as db:
        require_open(question := db.question(number))
        appealed = Counter(answer.card for answer in appellants(db, number))
        criteria = criteria_of(db, question.name)
        waiting = (card for card in db.cards.graded_of(number) if not card.done)
        cards = {card.id: card for card in waiting if is_auditable(result_of(card, criteria), card.scan)}
        counts = {card.id: card.copies - appealed[card.id] for card in cards.values()}
        # Students are drawn, not texts: a wrong mark on ten identical answers is ten wrong marks.
        students = list(Counter(counts).elements())
        if question.audit or not students or db.models.any_for_a_person(number):
            raise ConflictError(
                "not_ready",
                tr("An audit needs automatic marks that have had none yet, and no answer left for a person."),
            )
        model = ", ".join(db.models.in_force(number))
        audit = db.audits.add(number, model=model, at=now(), population=len(students), budget=db.budget_of(question))
        rng = random.Random(f"{db.settings.seed} audit {audit}")
        for card, draws in Counter(rng.sample(students, min(size, len(students)))).items():
            automatic = db.ledger.automatic_mark(cards[card].given)
            assert automatic is not None
            db.audits.add_drawn(audit, DrawnCard(card, draws, automatic.scores))
        db.audits.set_population(number, counts)
        db.update_question(number, audit=audit, offer=None, asked=False, epoch=question.epoch + 1)
        db.ledger.begin("audit", question.name, marker)


def is_being_audited(db: Transaction, question: Question, card: int) -> bool:
    return db.audits.drawn_card(question.audit, card) is not None and db.audits.is_unfinished(question.audit)


def _difference(criteria: Criteria, remarked: Remarked) -> float:
    """How far an automatic mark is from the one that a person has since given the same text."""
    by_person = apply_rules(criteria.rubric, remarked.text, criteria.named(remarked.by_person)).scores
    return difference(criteria.named(remarked.automatic), by_person)


def _limits(db: Transaction, question: Question, audit: StoredAudit) -> Budget:
    """The limits that an audit was drawn under. Version 2 of the database kept only the question's."""
    return audit.budget or db.budget_of(question)


def record_check(db: Transaction, question: Question, number: int) -> None:
    """Update the audit after a card's marks change. Once the result is out, only undoing counts: nothing is blind."""
    if question.audit is None or (drawn := db.audits.drawn_card(question.audit, number)) is None:
        return
    card, audit = db.card(number), db.audits.get(question.audit)
    is_undone = not card.done if drawn.action is None else card.version < drawn.action
    is_out = not db.audits.is_unfinished(audit.id)
    if not is_undone and (is_out or card.dispute):
        return
    if is_out:
        db.audits.count_redone(audit.id)
    db.cards.update(number, auditor=None, dispute=None)
    check = DrawnCard(number, drawn.draws, drawn.scores)
    if card.done:
        remarked = Remarked(card.text, scores_of(card.marks), drawn.scores, drawn.draws)
        gap = _difference(criteria_of(db, question.name), remarked)
        check = check._replace(wrong=is_error(gap, _limits(db, question, audit)), difference=gap, action=card.version)
    db.audits.set_check(audit.id, check)
    if not db.audits.is_unfinished(audit.id):
        open_disputes(db, question)


def open_disputes(db: Transaction, question: Question) -> None:
    """Hand the auditor's disagreements to a second person, when the audit ends or is given up.

    Any sooner, it would tell the auditor how the audit is going.
    """
    if not (disagreements := db.audits.disagreements(question.audit)):
        return
    criteria, action = criteria_of(db, question.name), db.ledger.begin("dispute", question.name)
    for number, automatic, auditor in disagreements:
        card = db.card(number)
        reason = disagreement(criteria.named(automatic), scores_of(criteria.named(card.marks)))
        others = {key: mark for key, mark in card.marks.items() if mark.how != "audit"}
        # The version stays, so that the auditor can still undo a slip.
        db.ledger.enter(action, card, marks=others, done=False, given=None)
        db.cards.update(number, by_hand=True, auditor=auditor, dispute=reason)


def require_a_second_person(db: Transaction, card: Card, marker: str) -> None:
    """Refuse the auditor's decision on a dispute. Whoever marks alone has nobody to ask, and so looks again."""
    if card.auditor == marker and not card.done and db.audits.has_colleagues(marker):
        raise ConflictError(
            "conflict",
            tr(
                "Your audit of answer {id} differs from its automatic mark, so another marker must decide it. "
                "Nothing was saved.",
                id=card.id,
            ),
        )


def sample_at_the_audit(db: Transaction, question: Question) -> list[SampledCard]:
    """Each card of the random sample, with its scores when the audit was drawn, and now."""
    return db.samples.before(question.id, db.ledger.latest("audit", question.name))


def _since(db: Transaction, question: Question, audit: StoredAudit, criteria: Criteria) -> Since:
    """Gather what has become of the current audit's marks, and of the sample's, since the draw."""
    begun, limits = db.ledger.latest("audit", question.name), _limits(db, question, audit)
    changed = [*db.audits.replaced(question.id, audit.id, begun), *db.audits.appealed(question.id, audit.id, begun)]
    corrected = audit.corrected + sum(
        card.students for card in changed if is_error(_difference(criteria, card), limits)
    )
    gaps = [difference(card.then, card.now) for card in sample_at_the_audit(db, question) for _ in range(card.sampled)]
    revised = audit.revised + sum(map(bool, gaps))
    standing, later = db.audits.standing(question.id), db.audits.later(question.id)
    return Since(standing, later, corrected, max(len(gaps), revised), revised)


def judge_audit(db: Transaction, question: Question, stored: StoredAudit, earlier: int) -> Audit:
    """Work out where an audit stands, which follows `earlier` others of its question.

    The errors stay hidden until the end, so that nobody can stop at a good moment.
    """
    size, checked, errors = db.audits.tally(stored.id)
    drawn = stored.model, stored.at, stored.population, size, checked
    audit = Audit(*drawn, None, None, earlier, redone=stored.redone, budget=_limits(db, question, stored))
    if checked < size:
        return audit
    audit, answers = replace(audit, errors=errors), db.audits.students(question.id)
    if stored.id != question.audit:
        return judged(audit, answers)
    criteria = criteria_of(db, question.name)
    overruled = sum(card.students for card in db.audits.decided(stored.id) if not _difference(criteria, card))
    return judged(replace(audit, overruled=overruled), answers, _since(db, question, stored, criteria))


def _audits(db: Transaction, question: Question, *, current: bool) -> list[Audit]:
    return [
        judge_audit(db, question, stored, earlier)
        for earlier, stored in enumerate(db.audits.of(question.id))
        if (stored.id == question.audit) == current
    ]


def audit_of(db: Transaction, question: Question) -> Audit | None:
    """The audit of the question's present automatic marks."""
    return next(iter(_audits(db, question, current=True)), None)


def audits_set_aside(db: Transaction, question: Question) -> list[Audit]:
    return _audits(db, question, current=False)
