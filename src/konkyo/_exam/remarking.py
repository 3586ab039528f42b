"""Work out what a change to one question's rubric does to its marks: first as a plan to show, then in the ledger.

A person's mark that is reopened, or has no criterion left, is set aside, and returns if its criterion does.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from konkyo._core.records import Result
from konkyo._core.rubric import Claim, OnlyIf, QuestionRubric, Rubric
from konkyo._exam.handwriting import handwriting_of
from konkyo._exam.ledger import Criteria, by_a_person, scores_of
from konkyo._exam.marks import change_card
from konkyo._exam.models import forget_model
from konkyo._exam.sample import has_keys_only, refit_sample
from konkyo._exam.settling import settled_marks
from konkyo._exam.store import Transaction, now
from konkyo._exam.store.records import Action, Card, SetAside, State, StateChanges
from konkyo._exam.views import PersonMark, Remarked, RemarkOutcome
from konkyo._files.rubrics import rubric_to_dict
from konkyo._marking.corrections import Correction, correction_of
from konkyo._text.claims import claims_for
from konkyo.decide._rules import apply_rules

Renamed = Mapping[str, str]
"""From old names to new."""
Affected = Literal["remark", "reopen", "keep"]
"""What happens to a person's marks on a corrected criterion.

`remark` gives the new mark where it is certain, and reopens those in doubt. `reopen` leaves all of that to a person.
`keep` changes no mark, and reopens those that are off the new scale.
"""


def _with_renamed_rules(rubric: QuestionRubric, renamed: Renamed) -> QuestionRubric:
    def name(old: str) -> str:
        return renamed.get(old, old)

    rules = tuple(
        replace(rule, criterion=name(rule.criterion), requires=tuple(map(name, rule.requires)))
        if isinstance(rule, OnlyIf)
        else rule
        for rule in rubric.rules
    )
    return replace(rubric, rules=rules)


def _as_marked_by(rubric: QuestionRubric) -> QuestionRubric:
    """Leave out what no mark rests on. An aspect or a section names a subtotal, and an award lies over the marks."""
    criteria = {name: replace(criterion, aspect=None) for name, criterion in rubric.criteria.items()}
    return replace(rubric, criteria=criteria, aspect=None, section="", note="", award=None)


def _meanings(criteria: Criteria) -> dict[str, list[Any]]:
    """By key, what a person's mark on each criterion is a judgement of. It is stored with a mark that is set aside."""
    meanings = {}
    for name, criterion in criteria.rubric.criteria.items():
        written = rubric_to_dict(Rubric({name: QuestionRubric(criteria={name: criterion})}))["questions"][name]
        claims: list[Any] = [[claim.text, claim.points] for claim in claims_for(criteria.rubric, name)]
        claims += [astuple(claim) for claim in criterion.claims if claim != Claim(claim.text, claim.points)]
        meanings[name] = [criterion.description, criterion.scores, written["criteria"][name].get("key"), claims]
    # Through JSON, so that it compares equal to one that was stored.
    return dict(json.loads(json.dumps(criteria.keyed(meanings))))


@dataclass(frozen=True)
class RubricChange:
    """One question's rubric, before and after."""

    question: str
    old: Criteria
    new: Criteria
    renamed: Renamed

    @cached_property
    def corrections(self) -> dict[str, Correction]:
        """By key, for the criteria that stay and whose marks now rest on something else."""
        names = {key: name for name, key in self.old.keys.items()}
        return {
            key: correction
            for name, key in self.new.keys.items()
            if key in names and (correction := correction_of(self.old.rubric, names[key], self.new.rubric, name))
        }

    @cached_property
    def meanings(self) -> tuple[dict[str, list[Any]], dict[str, list[Any]]]:
        return _meanings(self.old), _meanings(self.new)

    @property
    def redefines(self) -> bool:
        """A mark that was given under one of the rubrics may be wrong under the other."""
        return bool(self.corrections) or set(self.old.keys.values()) != set(self.new.keys.values())

    @property
    def only_renames(self) -> bool:
        old, new = _as_marked_by(self.old.rubric), _as_marked_by(self.new.rubric)
        criteria = {self.renamed.get(name, name): criterion for name, criterion in old.criteria.items()}
        renamed = replace(_with_renamed_rules(old, self.renamed), criteria=criteria)
        return len(criteria) == len(old.criteria) and renamed == new

    @property
    def is_by_keys(self) -> bool:
        """Answer keys give every score, so the automatic marks are corrected at once, with no model to wait for."""
        return has_keys_only(self.old.rubric) and has_keys_only(self.new.rubric)


@dataclass
class Plan:
    """The states whose `marks` and `aside` are to be entered: for cards by number, and appeals by position."""

    cards: dict[int, State] = field(default_factory=dict)
    appeals: dict[int, State] = field(default_factory=dict)
    doubted_appeals: set[int] = field(default_factory=set)
    """They stand, since only a person may take an appeal back."""
    released: set[int] = field(default_factory=set)
    """The cards that had an automatic mark before the change that is being undone, and so may have one again."""
    rescaled: dict[str, list[tuple[float, float]]] = field(default_factory=dict)
    """By key, each old score with its new value."""


def _new_score(correction: Correction, how: Affected, card: Card, score: float) -> float | None:
    old, new = correction.old, correction.new
    if how == "keep":
        return score if score in new.scores else None
    if how == "remark":
        return correction.score_for(card.text, score, card.scan)
    is_alike = (old.description, old.scores) == (new.description, new.scores)
    return score if is_alike and correction.score_for(card.text, score, card.scan) == score else None


def _returning(change: RubricChange, how: Affected, state: State) -> State:
    """Take back the marks that were set aside for a criterion which is now as it was, or is put back to be kept."""
    (before, after), marks, aside = change.meanings, dict(state.marks), list(state.aside)
    for item in reversed(state.aside):
        key, meaning = item.key, item.meaning or []
        if key not in after or key in marks or item.mark.score not in after[key][1]:
            continue
        # A mark from the sheet may have no meaning on record, and one from an older database only part of it.
        is_as_it_was = meaning == after[key][: len(meaning)] and before.get(key) != after[key]
        if is_as_it_was or (how == "keep" and key not in before and not item.reopened):
            marks[key] = item.mark
            aside.remove(item)
    return State(marks=marks, aside=aside)


def _refitted(
    change: RubricChange, how: Affected, earlier: State, scores: Mapping[str, float | None], marker: str
) -> State | None:
    """A card's or an appeal's marks with these new scores, of which None reopens. None if all is as it was."""
    before, after = change.meanings
    marks, aside = {}, []
    for key, mark in earlier.marks.items():
        score = scores.get(key, mark.score) if key in after else None
        if score is None:
            aside.append(SetAside(key, before[key], mark, reopened=key in after))
        elif score == mark.score:
            marks[key] = mark
        else:
            correction = change.corrections[key]
            evidence = mark.evidence if correction.old.key == correction.new.key else None
            marks[key] = PersonMark(
                score, evidence, marker or mark.marker, "appeal" if mark.how == "appeal" else "rubric", now()
            )
    returned = _returning(change, how, State(marks=marks, aside=earlier.aside))
    if returned.marks == earlier.marks and earlier.done == change.new.are_all_in(earlier.marks):
        return None
    return State(marks=returned.marks, aside=[*returned.aside, *aside])


def _automatic_scores(db: Transaction, card: Card) -> dict[str, float]:
    given = None if card.done else db.ledger.automatic_mark(card.given)
    return given.scores if given else {}


def plan_marks(db: Transaction, question: int, change: RubricChange, how: Affected, marker: str = "") -> Plan:
    """Work out what becomes of people's marks. It changes nothing."""
    plan, corrections, reopened = Plan(), change.corrections, dict[int, dict[str, None]]()

    def new_scores(state: State, card: Card) -> dict[str, float | None]:
        scores = scores_of(state.marks).items()
        return {key: _new_score(corrections[key], how, card, score) for key, score in scores if key in corrections}

    for answer in db.copies.on_appeal(question):
        card = db.card(answer.card)
        scores, upheld = new_scores(answer.appeal, card), scores_of(answer.appeal.marks)
        shared = _automatic_scores(db, card) | scores_of(card.marks)
        # Where the appeal only repeats the card's score, it goes the card's way.
        for key in [key for key, score in scores.items() if score is None and upheld[key] != shared.get(key)]:
            scores[key] = corrections[key].steps.get(upheld[key]) if how == "remark" else None
            if scores[key] is None:
                # Otherwise the student would drop back to the very mark that was appealed against.
                reopened.setdefault(card.id, {})[key] = None
            else:
                plan.doubted_appeals.add(answer.position)
        if state := _refitted(change, how, answer.appeal, scores, marker):
            plan.appeals[answer.position] = state
    for card in db.cards.of(question):
        forced = reopened.get(card.id, {})
        state = _refitted(change, how, card, {**new_scores(card, card), **forced}, marker)
        if state or forced:
            plan.cards[card.id] = state or card
    for key, correction in corrections.items():
        if how == "remark" and any(before != after for before, after in correction.steps.items()):
            plan.rescaled[key] = list(correction.steps.items())
    return plan


def plan_undoing(db: Transaction, action: Action) -> Plan:
    """Work out how to put back people's marks as they were before a change of rubric."""
    rescaled = action.detail.get("rescaled", {})
    plan = Plan(rescaled={key: [(after, before) for before, after in steps] for key, steps in rescaled.items()})
    for entry in db.ledger.entries_by(action.id):
        earlier = db.ledger.before(entry)
        if earlier.given is not None and not earlier.done:
            plan.released.add(entry.card)
        if earlier.entry is None or (entry.marks, entry.done) == (earlier.marks, earlier.done):
            continue
        if entry.answer is None:
            plan.cards[entry.card] = earlier
        else:
            plan.appeals[entry.answer] = earlier
    return plan


def _settled(db: Transaction, number: int, change: RubricChange, plan: Plan) -> dict[int, Result]:
    """By card, the marks that need no model under the new rubric, with their criteria by key."""
    question, cards = db.question(number), db.cards.of(number)
    planned = [
        replace(card, marks=plan.cards[card.id].marks, by_hand=True) if card.id in plan.cards else card
        for card in cards
    ]
    planned = [replace(card, by_hand=False) if card.id in plan.released else card for card in planned]
    settled = settled_marks(question, planned, change.new, db.budget, with_keys=change.is_by_keys)
    # A cohort's other answers wait for the worker.
    due = {card.id for card in cards if question.in_groups or card.automatic or card.blank}
    return {card: result for card, result in settled.items() if card in due}


def _scores_in(result: Result) -> dict[str, float]:
    return {key: float(mark.score) for key, mark in result.criteria.items()}


def _outcome(change: RubricChange, before: Mapping[str, float], after: Mapping[str, float]) -> RemarkOutcome | None:
    lost = before.keys() - after.keys()
    if lost & {*change.new.keys.values()} or (change.old.are_all_in(before) and not change.new.are_all_in(after)):
        return "reopened"
    if any(after.get(key, score) != score for key, score in before.items()):
        return "changed"
    return "removed" if lost else None


def _totals_by_rules(
    change: RubricChange, card: Card, before: Mapping[str, float], after: Mapping[str, float]
) -> tuple[float, float] | None:
    """The totals, where the scores stay and yet the rules make something else of them."""
    if before != after or not (change.old.are_all_in(before) and change.new.are_all_in(after)):
        return None
    old, new = (
        apply_rules(side.rubric, card.text, side.named(before), card.scan).total for side in (change.old, change.new)
    )
    return None if old == new else (old, new)


def students_affected(db: Transaction, question: int, change: RubricChange, plan: Plan) -> Iterator[Remarked]:
    """Each student whose mark the plan changes or casts doubt on. A model's marks, which all go, are not among them."""
    cards = {card.id: card for card in db.cards.of(question)}
    settled = _settled(db, question, change, plan)
    is_by_keys = change.is_by_keys or db.question(question).in_groups
    for answer in db.copies.of_question(question):
        card, position = cards[answer.card], answer.position
        before = (_automatic_scores(db, card) if is_by_keys else {}) | scores_of(card.marks | answer.appeal.marks)
        planned = plan.cards.get(card.id, card).marks | plan.appeals.get(position, answer.appeal).marks
        after = (_scores_in(settled[card.id]) if card.id in settled else {}) | scores_of(planned)
        totals = _totals_by_rules(change, card, before, after)
        outcome: RemarkOutcome | None = "changed" if totals else _outcome(change, before, after)
        if outcome := outcome or ("appeal" if position in plan.doubted_appeals else None):
            student = position, answer.student, answer.name, card.text
            scores = change.old.named(before), change.new.named(after)
            handwriting = handwriting_of(card, change.old.rubric)
            yield Remarked(*student, *scores, change.question, outcome, totals, handwriting=handwriting)


def carry_out(db: Transaction, question: int, action: int, change: RubricChange, plan: Plan) -> None:
    """Enter the plan in the ledger, and withdraw the model. The exam must have the new rubric already."""
    forget_model(db, question, action, settled=_settled(db, question, change, plan))
    refit_sample(db, question, change.old.rubric)

    def entered(state: State) -> StateChanges:
        return by_a_person(action, change.new, state.marks) | {"aside": state.aside}

    for number, state in plan.cards.items():
        change_card(db, action, db.card(number), **entered(state))
        # What a person once marked, only a person marks again.
        db.cards.update(number, by_hand=True)
    for number in plan.released:
        db.cards.update(number, by_hand=False)
    for position, state in plan.appeals.items():
        db.ledger.enter_appeal(action, db.copy(position), **entered(state))
    # Comments and grounds that belong to a score follow it to its new value.
    for key, steps in plan.rescaled.items():
        db.comments.rescale(question, key, dict(steps))
        db.suggestions.rescale_grounds(question, key, dict(steps))
