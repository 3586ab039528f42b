"""Carry the limits, the sample, the audits and a signature from an exam into a spreadsheet's records, and back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from konkyo._core.earlier import AUDITOR_DISAGREES, HANDED_BACK, Automatic, Check, Options, SampleTests, Signature
from konkyo._core.records import Answer, Earlier, Result
from konkyo._exam.audit import appellants, audit_of, judge_audit, sample_at_the_audit
from konkyo._exam.ledger import Criteria, criteria_of
from konkyo._exam.store import Transaction
from konkyo._exam.store.audits import DrawnCard
from konkyo._exam.store.records import Question, StudentAnswer
from konkyo._files import Sheet
from konkyo._files.results.record import row_key
from konkyo._grading.spreadsheet_audit import changes_since, is_covered, signature_on
from konkyo._marking.audit import is_auditable, is_error
from konkyo._marking.awards import without_award
from konkyo._marking.repeated_testing import sample_checksum
from konkyo._marking.results import build_result, is_appeal
from konkyo.scorers._registry import scorer_class


def _options(db: Transaction, question: Question, answers: Sequence[Answer]) -> Options:
    settings = db.settings
    model = {"model": settings.model}
    is_served = scorer_class(settings.model).info.asks_server
    return Options(
        budget=db.budget_of(question),
        marks_are_random=question.basis == "stated",
        flags={} if is_served else model,
        to_repeat=model if is_served else {},
        tests=SampleTests(question.thresholds_tried, question.allowance, sample_checksum(answers)),
    )


def _checks(db: Transaction, question: Question) -> dict[int, tuple[Check, DrawnCard]]:
    """Each card's part in a finished audit. An unfinished one stays in the exam, where it is blind."""
    checks = {}
    for earlier, stored in enumerate(db.audits.of(question.id)):
        if (audit := judge_audit(db, question, stored, earlier)).bound is None:
            continue
        check = Check(earlier + 1, audit.at, audit.model, audit.population, audit.size, budget=audit.budget)
        for place, drawn in enumerate(db.audits.drawn(stored.id)):
            # Version 2 of the database kept only whether a mark was wrong.
            gap = bool(drawn.wrong) * (audit.budget.tolerance + 1) if drawn.difference is None else drawn.difference
            checks[drawn.card] = check._replace(difference=gap, redone=audit.redone * (place == 0)), drawn
    return checks


def signature_of(db: Transaction, question: Question) -> Signature | None:
    """Who finalised the question, if anybody has. A signature that came in an upload keeps its time."""
    action = db.ledger.action(question.finalised)
    return Signature(action.author, action.detail.get("at", action.at), action.reason) if action else None


def appellants_after_finalising(db: Transaction, question: Question, sheet: Mapping[int, Answer]) -> set[int]:
    """The positions of those appellants whose marks changed after the question was last finalised."""
    if (finalising := db.ledger.action(question.finalised)) is None:
        return set()

    def is_later(copy: StudentAnswer) -> bool:
        # A signature that came in an upload keeps its time, and the upload tells which appeals followed it.
        if "at" in finalising.detail and (earlier := sheet[copy.position].earlier) and earlier.after_finalising:
            return True
        return copy.appeal.version > finalising.id

    return {copy.position for copy in appellants(db, question.id) if is_later(copy)}


def _answers_with_records(db: Transaction, question: Question, sheet: Mapping[int, Answer]) -> dict[int, Answer]:
    """One question's answers, by position, each with its part in the sample and the audits."""
    criteria, checks, audit = criteria_of(db, question.name), _checks(db, question), audit_of(db, question)
    number = audit.earlier_audits + 1 if audit and audit.bound is not None else 0
    sample = {card.id: card.then for card in sample_at_the_audit(db, question)} if number else {}
    is_our_draw, answers = question.basis == "drawn", {}
    signature, appealed = signature_of(db, question), {answer.position for answer in appellants(db, question.id)}
    later = appellants_after_finalising(db, question, sheet)
    for student in db.audits.memberships(question.id):
        answer, card = sheet[student.position], student.card
        earlier = answer.earlier or Earlier(row=row_key(answer.question, answer.id, answer.text))
        drawn = int(student.is_sampled and (is_our_draw or not answer.scores or earlier.drawn > 0))
        earlier = replace(earlier, result=None, check=None, drawn=drawn, options=None, finalised=signature)
        # What a row brought of an uploaded audit holds while that audit does.
        if not number or earlier.audited != number:
            earlier = replace(earlier, automatic=None, audited=0, sample_scores={})
        if number and student.in_audit and student.automatic:
            given = Automatic(student.automatic.model, criteria.named(student.automatic.scores))
            earlier = replace(earlier, audited=number, automatic=given)
        elif student.is_sampled and card in sample and not earlier.sample_scores:
            earlier = replace(earlier, audited=number, sample_scores=criteria.named(sample[card]))
        if card in checks and student.turn <= checks[card][1].draws:
            check, audited = checks[card]
            given = Automatic(student.automatic.model if student.automatic else "", criteria.named(audited.scores))
            earlier = replace(earlier, check=check, automatic=given)
        # An automatic mark that was corrected for everybody would otherwise read as an appeal.
        is_told = student.position in appealed or (earlier.automatic and answer.scores)
        earlier = replace(earlier, appealed=student.position in appealed if is_told else None)
        earlier = replace(earlier, after_finalising=student.position in later)
        answers[student.position] = replace(answer, earlier=earlier)
    return answers


def with_records(db: Transaction, sheet: Sheet, copies: Sequence[StudentAnswer | None]) -> Sheet:
    """An exam's sheet as `mark` would have left it, so that the command line can go on from an export."""
    answers = {copy.position: answer for copy, answer in zip(copies, sheet, strict=True) if copy}
    options = {}
    for question in db.questions():
        rows = _answers_with_records(db, question, answers)
        options[question.name] = _options(db, question, list(rows.values()))
        answers |= rows
    recorded = [answers[copy.position] if copy else answer for copy, answer in zip(copies, sheet, strict=True)]
    return sheet.with_answers(recorded).with_options(options)


def _take_audit(db: Transaction, question: Question, check: Check, cards: Mapping[int, Sequence[Earlier]]) -> int:
    budget = check.budget or db.budget
    found = {
        card: drawn
        for card, rows in cards.items()
        if (drawn := [(row.check, row.automatic) for row in rows if row.check and row.check.number == check.number])
    }
    redone = sum(part.redone for drawn in found.values() for part, _ in drawn)
    audit = db.audits.add(
        question.id, model=check.models, at=check.at, population=check.population, budget=budget, redone=redone
    )
    for card, drawn in found.items():
        gap, given = max(part.difference for part, _ in drawn), drawn[0][1]
        scores = given.scores if given else {}
        db.audits.add_drawn(audit, DrawnCard(card, len(drawn), scores, is_error(gap, budget), gap, action=0))
    # A row that has gone from the sheet may have been a wrong one.
    if (gone := check.size - sum(map(len, found.values()))) > 0:
        db.audits.add_drawn(audit, DrawnCard(0, gone, {}, wrong=True))
    return audit


def _fits(result: Result, criteria: Criteria) -> bool:
    marks = criteria.named(result.criteria)
    return len(marks) == len(result.criteria) == len(criteria.keys) and all(
        mark.score in criteria.rubric.criteria[name].scores for name, mark in marks.items()
    )


def _take_automatic_marks(
    db: Transaction, question: Question, check: Check | None, cards: Mapping[int, Sequence[Earlier]]
) -> bool:
    """Take over the automatic marks that are final, or that an audit covers. Returns whether it covers any."""
    criteria, action, covers_any = criteria_of(db, question.name), 0, False
    for number, rows in cards.items():
        given, result = rows[0].automatic, rows[0].result
        if not (given and result and all(row.is_automatic for row in rows) and _fits(result, criteria)):
            continue
        card = db.card(number)
        is_audited = (
            check is not None and is_auditable(result, card.scan) and all(is_covered(check, r, result) for r in rows)
        )
        if card.done or card.by_hand or card.automatic or not (is_audited or all(row.finalised for row in rows)):
            continue
        action = action or db.ledger.begin("automatic", question.name, check.models if check else given.model)
        result = without_award(result, Answer(text=card.text, scan=card.scan), criteria.rubric)
        db.ledger.enter(action, card, given=db.models.mark_from_sheet(given, result))
        db.cards.update(number, shown=True, confidence=result.confidence, in_audit=len(rows) * is_audited)
        covers_any |= is_audited
    return covers_any


def _take_signature(db: Transaction, question: Question, signature: Signature, options: Options) -> None:
    """Finalise a question as its rows were, under the limits that they were marked with."""
    detail = {"budget": options.budget, "model": db.settings.model, "at": signature.at}
    action = db.ledger.begin("finalise", question.name, signature.by, signature.reason, detail=detail)
    db.update_question(question.id, finalised=action, budget=options.budget)


def _take_appeals(db: Transaction, question: Question, sheet: Sequence[Answer]) -> None:
    """Enter each uploaded mark that came from an appeal as that student's own, as if the appeal had been made here."""
    rubric, action = db.rubric_of(question.id), db.ledger.latest("sheet")
    for position in db.answers.as_uploaded(question.id):
        if (answer := sheet[position]).earlier and answer.scores and is_appeal(answer, build_result(answer, rubric)):
            copy = db.copy(position)
            db.ledger.enter_appeal(action, copy, marks=db.card(copy.card).marks, done=True)


def take_records(db: Transaction, question: Question, sheet: Sequence[Answer]) -> None:
    """Take over a question's appeals, audits and signature from an upload, with the marks and limits they rest on."""
    _take_appeals(db, question, sheet)
    cards: dict[int, list[Earlier]] = {}
    answers = []
    # The places for marks alone come after the sheet's answers.
    for copy in (copy for copy in db.copies.of_question(question.id) if copy.position < len(sheet)):
        answers.append(sheet[copy.position])
        if earlier := sheet[copy.position].earlier:
            cards.setdefault(copy.card, []).append(earlier)
    for card, rows in cards.items():
        if any(row.waits_for(HANDED_BACK) for row in rows):
            reasons = (reason for row in rows if row.result for reason in row.result.reasons)
            why = next((reason for reason in reasons if reason.code == AUDITOR_DISAGREES), None)
            db.cards.update(card, by_hand=True, dispute=why)
    checks = {row.check.number: row.check for rows in cards.values() for row in rows if row.check}
    audits = [_take_audit(db, question, check, cards) for _, check in sorted(checks.items())]
    last = checks[max(checks)] if checks else None
    options = next((row.options for rows in cards.values() for row in rows if row.options), Options(budget=db.budget))
    if _take_automatic_marks(db, question, last, cards) and last:
        limits = last.budget or db.budget
        since = changes_since(last, limits, answers)
        db.audits.set_earlier_changes(audits[-1], corrected=since.corrected, revised=since.revised)
        tried = options.tests
        db.update_question(
            question.id, audit=audits[-1], budget=limits, thresholds_tried=tried.taken, allowance=tried.allowance
        )
        db.ledger.begin("audit", question.name, db.settings.file)
    if (signature := signature_on(answers)) and not db.models.any_for_a_person(question.id):
        _take_signature(db, question, signature, options)
