"""Read an earlier run's results again, telling which marks are a person's, and which are still Konkyo's."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from konkyo._core.earlier import AWARDED, HANDED_BACK, WAIVED, Automatic, Signature, is_waived
from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import Answer, Earlier, Mark, Reason, Result
from konkyo._core.stored import from_stored
from konkyo._files.refusals import shown
from konkyo._files.results.record import (
    check_in,
    options_in,
    result_in,
    row_key,
    shown_scores,
    text_key,
    under_present_names,
    unseal,
)
from konkyo._files.sheets.layout.columns import Layout, QuestionColumns, decision_in
from konkyo._files.sheets.mark_cells import parse_number, read_quotations
from konkyo._files.sheets.scan_cells import lost_scan

Scores = Mapping[str, float]
ReadScores = Callable[[Mapping[str, int], Sequence[str]], dict[str, float]]

_HANDED_BACK = Reason(HANDED_BACK, tr("A person withdrew the automatic mark."))
_BY_A_PERSON = ("reviewed", "marked")


@dataclass(frozen=True)
class _Row:
    answer: Answer
    """With the marks of the user's own columns."""
    layout: Layout
    columns: QuestionColumns
    cells: Sequence[str]
    typed: Scores
    """What the score cells among the results now hold."""

    def cell(self, index: int | None) -> str:
        return "" if index is None else self.cells[index]

    def label(self, index: int | None) -> str:
        return shown(self.layout.label(index or 0))

    @cached_property
    def decision(self) -> str:
        return decision_in(self.cell(self.columns.decision))

    @cached_property
    def total(self) -> float | None:
        return parse_number(self.cell(self.columns.result_total).strip())

    def only_a_total(self) -> InputError:
        label = self.label(next(iter(self.columns.result_scores.values())))
        return InputError(
            tr(
                "a total has been typed in, but no score. Type the mark under {label}, and any other criterion's.",
                label=label,
            )
        )

    def two_marks(self, criterion: str) -> InputError:
        first, second = (
            self.label(columns[criterion]) for columns in (self.columns.scores, self.columns.result_scores)
        )
        return InputError(
            tr(
                "{first} and {second} hold different marks by a person. Empty the one that is wrong.",
                first=first,
                second=second,
            )
        )

    def half_withdrawn(self, criterion: str) -> InputError:
        held, emptied = (
            self.label(columns[criterion]) for columns in (self.columns.scores, self.columns.result_scores)
        )
        return InputError(
            tr(
                "{emptied} has been emptied, but {held} still holds the mark. To withdraw it, empty that too. To keep "
                "it, type it back.",
                emptied=emptied,
                held=held,
            )
        )

    def another_answer(self) -> InputError:
        label = self.label(self.columns.decision)
        return InputError(
            tr(
                "the results on this row were given to another answer. If the rows were sorted without all of "
                "Konkyo's columns, undo that. If you corrected the answer, empty its cell under {label}, and it is "
                "marked afresh.",
                label=label,
            )
        )

    def with_marks(self, scores: Scores, earlier: Earlier, is_picked: bool | None = None) -> Answer:
        """A person who marks a row after a run chose it by the model's verdict: it is no part of a random sample."""
        is_picked = self.decision != "marked" if is_picked is None else is_picked
        return replace(self.answer, scores=dict(scores), picked=bool(scores) and is_picked, earlier=earlier)


def _handed_back(result: Result) -> Result:
    return replace(result, decision="review", reasons=(_HANDED_BACK, *result.reasons))


def _result_in_cells(row: _Row) -> Result:
    """All that the cells tell of an automatic mark."""
    confidence = parse_number(row.cell(row.columns.result_confidence)) or 0.0
    marks = {}
    for name, score in row.typed.items():
        try:
            spans = read_quotations(row.cell(row.columns.result_evidence.get(name)) or "-", row.answer.text)
        except InputError:
            spans = None
        marks[name] = Mark(score, confidence, {score: confidence}, spans or ())
    words = row.cell(row.columns.result_reasons).strip()
    return Result(
        id=row.answer.id,
        question=row.answer.question,
        total=sum(row.typed.values()) if row.total is None else row.total,
        decision="auto",
        criteria=marks,
        reasons=(Reason("earlier", words),) if words else (),
        confidence=confidence,
    )


def _without_record(row: _Row) -> Answer:
    """An output of version 0.1, or one whose record was deleted. A changed score then shows only against its total."""
    answer, given, typed = row.answer, row.answer.scores, row.typed
    earlier = Earlier(row=row_key(answer.question, answer.id, answer.text))
    may_have_rules = bool(row.cell(row.columns.result_reasons).strip())
    if row.decision not in ("auto", "review", *_BY_A_PERSON):
        return answer
    if row.decision == "auto":
        if not typed:
            return row.with_marks(given, earlier)
        result = _result_in_cells(row)
        if may_have_rules or abs(result.total - max(0, sum(typed.values()))) < 1e-6:
            return row.with_marks(given, replace(earlier, result=result, automatic=Automatic("", typed)))
        return row.with_marks({**typed, **given}, earlier)
    if not given and not typed and row.columns.result_scores and row.cell(row.columns.result_total).strip():
        raise row.only_a_total()
    for criterion in given.keys() & typed.keys():
        # A rule can take a criterion's points away.
        if given[criterion] != typed[criterion] and not (may_have_rules and typed[criterion] == 0):
            raise row.two_marks(criterion)
    return row.with_marks({**typed, **given}, earlier)


def _revalued(row: _Row, grades: Mapping[str, str], written: Scores) -> Scores:
    """Grades that nobody touched, but whose points have moved, as every letter's do when the first D is typed."""
    untouched = (name for name, grade in grades.items() if row.cell(row.columns.result_scores.get(name)) == grade)
    return {name: row.typed[name] for name in untouched if row.typed.get(name, written[name]) != written[name]}


def _with_scores(result: Result, scores: Scores) -> Result:
    marks = {
        name: replace(mark, score=scores[name], probabilities={scores[name]: mark.confidence})
        if name in scores
        else mark
        for name, mark in result.criteria.items()
    }
    return replace(result, criteria=marks)


def _with_record(row: _Row, record: Mapping[str, Any]) -> Answer:
    answer, given, person = row.answer, row.answer.scores, record.get("person", {})
    result = None
    if record["decision"] != "marked":
        result = result_in(record, answer.id, answer.question, row.cell(row.columns.result_reasons))
    if result and is_waived(result):  # It awaits a person again, unless this run's rubric has the award too.
        result = replace(result, decision="review", reasons=tuple(r for r in result.reasons if r.code != WAIVED))
    written: Scores = shown_scores(result) if result else record["shown"]
    if revalued := _revalued(row, record.get("grades", {}), written):
        written, person = {**written, **revalued}, {name: revalued.get(name, score) for name, score in person.items()}
        result = result and _with_scores(result, revalued)
    changed = {name: score for name, score in row.typed.items() if score != written.get(name)}
    emptied = (written.keys() & row.columns.result_scores.keys()) - row.typed.keys()
    withdrawn = (row.columns.scores.keys() & record.get("in_user_columns", ())) - given.keys()
    if "first" in record and record["decision"] == "marked":  # The mark is a third person's, among the results.
        withdrawn = set()
    # A cell shows a person's mark after the rules, which must not be taken for the mark that they gave.
    standing = {name: score for name, score in person.items() if name not in emptied | withdrawn}
    if result:
        marks = {name: replace(mark, by_person=False) for name, mark in result.criteria.items()}
        result = replace(result, criteria=marks)
    automatic = Automatic(*record["automatic"]) if "automatic" in record else None
    if result and result.decision == "auto":
        automatic = Automatic(result.model, written)
    check = check_in(record["check"]) if "check" in record else None
    codes = {code for code, *_ in record.get("reasons", ())}
    earlier = Earlier(
        row=record["row"],
        result=result,
        automatic=automatic,
        had_rules=any(code.startswith("rule.") for code in codes),
        award=("everyone" if record["total"] else "dropped") if codes & {AWARDED, WAIVED} else None,
        check=check,
        person=person,
        total=None if record["decision"] == "review" else record["total"],
        student=tuple(map(str, record.get("student", ()))) if row.decision else (),
        place=int(record.get("place", 0)) or None,
        drawn=int(record.get("drawn", 0)),
        taught=bool(record.get("taught")),
        options=options_in(record),
        audited=int(record.get("audited", 0)),
        sample_scores=record.get("sample_scores", {}),
        finalised=from_stored(Signature, record["finalised"]) if "finalised" in record else None,
        appealed=True if changed and "finalised" in record else record.get("appealed"),
        after_finalising="finalised" in record and bool(changed or record.get("after_finalising")),
    )

    is_untouched = not changed and not emptied and all(person.get(name) == score for name, score in given.items())
    if earlier.finalised and any(person.get(name) != score for name, score in answer.scores.items()):
        earlier = replace(earlier, appealed=True, after_finalising=True)
    if is_untouched and row.columns.result_scores and row.total is not None and row.total != earlier.total:
        raise row.only_a_total()

    if "first" in record and not withdrawn:
        first, is_picked = record["first"] | dict(given), record.get("picked", False)
        if row.typed.keys() >= first.keys():
            return row.with_marks(standing | changed, replace(earlier, result=None, first=first), is_picked)
        if changed:
            missing = row.label(row.columns.result_scores.get(next(iter(first.keys() - row.typed.keys()))))
            raise InputError(tr("the third mark lacks {missing}. Type it.", missing=missing))
        return row.with_marks(first, earlier, is_picked)

    if row.decision in _BY_A_PERSON and (left := [n for n in given if n in emptied and given[n] == person.get(n)]):
        raise row.half_withdrawn(left[0])
    outdated = [name for name, score in changed.items() if given.get(name, score) != score]
    for criterion in outdated:
        if given[criterion] != person.get(criterion):
            raise row.two_marks(criterion)
    earlier = replace(earlier, outdated={name: row.columns.scores[name] for name in outdated})
    scores = standing | dict(given) | changed
    if withdrawn and not earlier.waits_for(HANDED_BACK):  # Its result holds the withdrawn mark too.
        result, earlier = None, replace(earlier, result=None)
    if result and result.decision == "auto":
        if emptied or (row.decision == "review" and not changed):
            earlier = replace(earlier, result=_handed_back(result))
        elif changed or row.decision in _BY_A_PERSON:
            # Whoever overwrote one score has seen the others, and let them stand.
            scores, earlier = {**written, **scores}, replace(earlier, result=None)
    is_sampled = row.decision == "marked" or (not row.decision and result is None and "picked" not in record)
    return row.with_marks(scores, earlier, not is_sampled)


def _after_an_absence(row: _Row, record: Mapping[str, Any]) -> Answer:
    """The student stays absent until a person types an answer, a mark, or any other decision."""
    earlier = Earlier(row=record["row"], options=options_in(record))
    if row.typed:
        return replace(row.with_marks({**row.answer.scores, **row.typed}, earlier), absent=False)
    if row.total is not None and row.columns.result_scores:
        raise row.only_a_total()
    if row.decision != "absent":
        return replace(row.answer, absent=False if row.decision else None)
    is_as_it_was = not row.answer.text or record["text"] == text_key(row.answer.text)
    return replace(row.answer, absent=True, earlier=earlier) if is_as_it_was else row.answer


def _with_attendance(answer: Answer, decision: str, record: Mapping[str, Any]) -> Answer:
    """Take a typed 欠席 or 出席 as a person's word on the student, which later runs keep."""
    if decision in ("absent", "present") or record.get("sat"):
        return replace(answer, absent=decision == "absent")
    return answer


def read_back(
    answer: Answer, layout: Layout, columns: QuestionColumns, cells: Sequence[str], read_scores: ReadScores
) -> Answer:
    """Add to the marks in the user's own columns those that a person typed among the results."""
    if columns.decision is None:
        return answer
    decision = decision_in(cells[columns.decision])
    record = None if columns.result_record is None else unseal(cells[columns.result_record])
    is_for_this_answer = record is not None and record.get("text") in ("", text_key(answer.text))
    if record is not None and record.get("scanned") and answer.scan is None:
        answer = replace(answer, scan=lost_scan(answer.text))
    if not (decision or is_for_this_answer):
        return answer
    was_absent = record is not None and record.get("decision") == "absent"
    row = _Row(answer, layout, columns, cells, read_scores(columns.result_scores, cells))
    if record is None:
        # With its record gone, the word may be an earlier run's, from before the paper came.
        return _with_attendance(_without_record(row), "" if answer.text.strip() else decision, {})
    if not (is_for_this_answer or was_absent):
        raise row.another_answer()
    try:
        if was_absent:
            return _after_an_absence(row, record)
        found = _with_record(row, under_present_names(record, list(columns.result_scores)))
        return _with_attendance(found, decision, record)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, IndexError, AttributeError):  # Its checksum holds, but it is not ours.
        return _without_record(row)
