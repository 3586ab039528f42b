"""What a change to one question's rubric does to its marks: first as a plan, which can be shown, then in the ledger.

A person's mark that is reopened, or has no criterion left, is set aside, and returns if its criterion does.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from konkyo._app.exams import ledger
from konkyo._app.exams.criteria import Criteria
from konkyo._app.exams.exam import Transaction, now, to_json
from konkyo._app.exams.marking import change_card
from konkyo._app.exams.models import forget_model
from konkyo._app.exams.renames import Renamed, only_names_differ
from konkyo._app.exams.sample import has_keys_only, refit_sample
from konkyo._app.exams.students import COPIES
from konkyo._app.exams.training import answer_of
from konkyo._app.exams.views import Remarked, RemarkOutcome
from konkyo._core.records import Result
from konkyo._core.rubric import QuestionRubric, Rubric
from konkyo._files.rubrics import rubric_to_dict
from konkyo._grading.learning import learn
from konkyo._marking.corrections import Correction, correction_of
from konkyo._text.claims import claims_for
from konkyo.decide._rules import apply_rules
from konkyo.scorers._base import Settings
from konkyo.scorers._registry import LIGHTEST_MODEL

Affected = Literal["remark", "reopen", "keep"]
"""What happens to a person's marks on a corrected criterion.

`remark` gives the new mark where it is certain, and reopens those in doubt. `reopen` leaves all of that to a person.
`keep` changes no mark, and reopens those that are off the new scale.
"""


def _meanings(criteria: Criteria) -> dict[str, list[Any]]:
    """By key, what a person's mark on each criterion is a judgement of. It is stored with a mark that is set aside."""
    meanings = {}
    for name, criterion in criteria.rubric.criteria.items():
        written = rubric_to_dict(Rubric({name: QuestionRubric(criteria={name: criterion})}))["questions"][name]
        claims = [[claim.text, claim.points] for claim in claims_for(criteria.rubric, name)]
        meanings[name] = [criterion.description, criterion.scores, written["criteria"][name].get("key"), claims]
    return dict(json.loads(to_json(criteria.keyed(meanings))))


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
        return only_names_differ(self.old.rubric, self.new.rubric, self.renamed)

    @property
    def is_by_keys(self) -> bool:
        """Answer keys give every score, so the automatic marks are corrected at once, with no model to wait for."""
        return has_keys_only(self.old.rubric) and has_keys_only(self.new.rubric)


class Held(NamedTuple):
    """A person's marks on a card or an appeal, and those that are set aside."""

    marks: ledger.Marks
    aside: list[Any]

    @classmethod
    def of(cls, entry: Any) -> Held:
        return cls(json.loads(entry["marks"]), json.loads(entry["aside"]))


@dataclass
class Plan:
    """Only what changes. Cards are by number, appeals by the student's position, and criteria by key."""

    cards: dict[int, Held] = field(default_factory=dict)
    appeals: dict[int, Held] = field(default_factory=dict)
    doubted_appeals: set[int] = field(default_factory=set)
    """They stand, since only a person may take an appeal back."""
    rescaled: dict[str, list[tuple[float, float]]] = field(default_factory=dict)


def _new_score(correction: Correction, how: Affected, text: str, score: float) -> float | None:
    old, new = correction.old, correction.new
    if how == "keep":
        return score if score in new.scores else None
    if how == "remark":
        return correction.score_for(text, score)
    is_alike = (old.description, old.scores) == (new.description, new.scores)
    return score if is_alike and correction.score_for(text, score) == score else None


def _returning(change: RubricChange, how: Affected, held: Held) -> Held:
    """Take back the marks that were set aside for a criterion which is now as it was, or is put back to be kept."""
    (before, after), marks, aside = change.meanings, dict(held.marks), list(held.aside)
    for item in reversed(held.aside):
        key, meaning = item["key"], item["meaning"] or []
        if key not in after or key in marks or item["mark"]["score"] not in after[key][1]:
            continue
        # A mark from the sheet may have no meaning on record, and one from an older database only part of it.
        is_as_it_was = meaning == after[key][: len(meaning)] and before.get(key) != after[key]
        if is_as_it_was or (how == "keep" and key not in before and not item.get("reopened")):
            marks[key] = item["mark"]
            aside.remove(item)
    return Held(marks, aside)


def _refitted(
    change: RubricChange, how: Affected, entry: Any, scores: Mapping[str, float | None], marker: str
) -> Held | None:
    """A card's or an appeal's marks with these new scores, of which None reopens. None if all is as it was."""
    (before, after), earlier = change.meanings, Held.of(entry)
    marks, aside = {}, []
    for key, mark in earlier.marks.items():
        score = scores.get(key, mark["score"]) if key in after else None
        if score is None:
            aside.append({"key": key, "meaning": before[key], "mark": mark, "reopened": key in after})
        elif score == mark["score"]:
            marks[key] = mark
        else:
            correction = change.corrections[key]
            marks[key] = {
                "score": score,
                "evidence": mark["evidence"] if correction.old.key == correction.new.key else None,
                "marker": marker or mark["marker"],
                "how": "appeal" if mark["how"] == "appeal" else "rubric",
                "at": now(),
            }
    returned = _returning(change, how, Held(marks, earlier.aside))
    if returned.marks == earlier.marks and bool(entry["done"]) == change.new.are_all_in(earlier.marks):
        return None
    return Held(returned.marks, returned.aside + aside)


def _given_scores(db: Transaction, card: Any) -> dict[str, float]:
    given = None if card["done"] else db.one("SELECT scores FROM given WHERE id = ?", card["given"])
    return json.loads(given[0]) if given else {}


def plan_marks(db: Transaction, question: int, change: RubricChange, how: Affected, marker: str = "") -> Plan:
    """Work out what becomes of people's marks. It changes nothing."""
    plan, corrections, reopened = Plan(), change.corrections, dict[int, dict[str, None]]()

    def new_scores(entry: Any, text: str) -> dict[str, float | None]:
        scores = ledger.scores_of(json.loads(entry["marks"])).items()
        return {key: _new_score(corrections[key], how, text, score) for key, score in scores if key in corrections}

    appeals = f"SELECT answers.* FROM {ledger.APPEALS} CROSS JOIN cards ON cards.id = answers.card WHERE question = ?"
    for answer in db.all(appeals, question):
        card, appeal = db.card(answer["card"]), ledger.appeal_of(db, answer)
        scores, upheld = new_scores(appeal, card["text"]), ledger.scores_of(json.loads(appeal["marks"]))
        shared = _given_scores(db, card) | ledger.scores_of(json.loads(card["marks"]))
        # Where the appeal only repeats the card's score, it goes the card's way.
        for key in [key for key, score in scores.items() if score is None and upheld[key] != shared.get(key)]:
            scores[key] = corrections[key].steps.get(upheld[key]) if how == "remark" else None
            if scores[key] is None:
                # Otherwise the student would drop back to the very mark that was appealed against.
                reopened.setdefault(card["id"], {})[key] = None
            else:
                plan.doubted_appeals.add(answer["position"])
        if held := _refitted(change, how, appeal, scores, marker):
            plan.appeals[answer["position"]] = held
    for card in db.cards("question = ?", question):
        forced = reopened.get(card["id"], {})
        held = _refitted(change, how, card, {**new_scores(card, card["text"]), **forced}, marker)
        if held or forced:
            plan.cards[card["id"]] = held or Held.of(card)
    for key, correction in corrections.items():
        if how == "remark" and any(before != after for before, after in correction.steps.items()):
            plan.rescaled[key] = list(correction.steps.items())
    return plan


def plan_undoing(db: Transaction, action: Any) -> Plan:
    """Put back people's marks as they were before a change of rubric."""
    rescaled = json.loads(action["detail"]).get("rescaled", {})
    plan = Plan(rescaled={key: [(after, before) for before, after in steps] for key, steps in rescaled.items()})
    for entry in db.all(
        "SELECT later.card, later.answer, earlier.marks, earlier.aside FROM entries AS later"
        " JOIN entries AS earlier ON earlier.id = later.previous"
        " WHERE later.action = ? AND (later.marks != earlier.marks OR later.done != earlier.done)",
        action["id"],
    ):
        if entry["answer"] is None:
            plan.cards[entry["card"]] = Held.of(entry)
        else:
            plan.appeals[entry["answer"]] = Held.of(entry)
    return plan


def _settled_by_keys(db: Transaction, question: int, change: RubricChange, plan: Plan) -> dict[int, Result]:
    """By card, the automatic marks that replace the present ones, with their criteria by key."""
    cards = db.cards("question = ?", question) if change.is_by_keys else []
    automatic = [card for card in cards if card["automatic"] and not card["done"] and card["id"] not in plan.cards]
    if not automatic:
        return {}
    name, planned = change.question, {number: {"marks": to_json(held.marks)} for number, held in plan.cards.items()}
    answers = {card["id"]: answer_of({**card, **planned.get(card["id"], {})}, name, change.new) for card in cards}
    # People's marks are given too, because a key settles nothing once they have often marked against it.
    model = learn(answers.values(), model=LIGHTEST_MODEL, rubric=Rubric({name: change.new.rubric}), settings=Settings())
    results = model[name].grade([answers[card["id"]] for card in automatic], db.budget, None)
    return {
        card["id"]: replace(result, criteria=change.new.keyed(result.criteria))
        for card, result in zip(automatic, results, strict=True)
        if result.decision == "auto"
    }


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
    change: RubricChange, text: str, before: Mapping[str, float], after: Mapping[str, float]
) -> tuple[float, float] | None:
    """The totals, where the scores stay and yet the rules make something else of them."""
    if before != after or not (change.old.are_all_in(before) and change.new.are_all_in(after)):
        return None
    old, new = (apply_rules(side.rubric, text, side.named(before)).total for side in (change.old, change.new))
    return None if old == new else (old, new)


def students_affected(db: Transaction, question: int, change: RubricChange, plan: Plan) -> Iterator[Remarked]:
    """Each student whose mark the plan changes or casts doubt on. A model's marks, which all go, are not among them."""
    cards = {card["id"]: card for card in db.cards("question = ?", question)}
    settled, is_by_keys = _settled_by_keys(db, question, change, plan), change.is_by_keys
    for answer in db.all(f"{COPIES} WHERE answers.card IN (SELECT id FROM cards WHERE question = ?)", question):
        card, position = cards[answer["card"]], answer["position"]
        shared, appeal = json.loads(card["marks"]), json.loads(answer["own"])
        before = (_given_scores(db, card) if is_by_keys else {}) | ledger.scores_of(shared | appeal)
        shared = plan.cards[card["id"]].marks if card["id"] in plan.cards else shared
        appeal = plan.appeals[position].marks if position in plan.appeals else appeal
        after = (_scores_in(settled[card["id"]]) if card["id"] in settled else {}) | ledger.scores_of(shared | appeal)
        totals = _totals_by_rules(change, card["text"], before, after)
        outcome: RemarkOutcome | None = "changed" if totals else _outcome(change, before, after)
        if outcome := outcome or ("appeal" if position in plan.doubted_appeals else None):
            student = position, answer["student"], answer["name"], card["text"]
            scores = change.old.named(before), change.new.named(after)
            yield Remarked(*student, *scores, change.question, outcome, totals)


def _give(db: Transaction, action: int, card: Any, result: Result) -> None:
    (stored,) = db.one("SELECT result FROM given WHERE id = ?", card["given"])
    record = to_json(result.to_record())
    if json.loads(stored) | {"model": result.model} != json.loads(record):
        scores = json.dumps(_scores_in(result), sort_keys=True)
        given = db.insert("given", model=result.model, at=now(), scores=scores, result=record)
        ledger.enter(db, action, card, given=given)


def _rescale(db: Transaction, question: int, key: str, steps: Collection[tuple[float, float]]) -> None:
    """Comments and grounds that belong to a score follow it to its new value."""
    values = dict(steps)
    for comment in db.all("SELECT id, score FROM comments WHERE question = ? AND key = ?", question, key):
        db.update("comments", comment["id"], score=values.get(comment["score"], comment["score"]))
    agreed = "FROM agreed WHERE key = ? AND card IN (SELECT id FROM cards WHERE question = ?)"
    rows = [row for row in db.all(f"SELECT card, score, grounds {agreed}", key, question) if row["score"] in values]
    db.run(f"DELETE {agreed}", (key, question))
    moved = [(card, key, values[score], grounds) for card, score, grounds in rows]
    db.run_many("INSERT INTO agreed VALUES (?, ?, ?, ?)", moved)


def carry_out(db: Transaction, question: int, action: int, change: RubricChange, plan: Plan) -> None:
    """Enter the plan in the ledger, and withdraw the model. The exam must have the new rubric already."""
    settled = _settled_by_keys(db, question, change, plan)
    forget_model(db, question, action, sparing=settled)
    refit_sample(db, question, change.old.rubric)
    for number, result in settled.items():
        _give(db, action, db.card(number), result)
    for number, held in plan.cards.items():
        state = ledger.by_a_person(action, change.new, held.marks)
        change_card(db, action, db.card(number), **state, aside=to_json(held.aside))
        # What a person once marked, only a person marks again.
        db.update("cards", number, by_hand=True)
    for position, held in plan.appeals.items():
        answer = db.one("SELECT * FROM answers WHERE position = ?", position)
        state = ledger.by_a_person(action, change.new, held.marks)
        ledger.enter_appeal(db, action, answer, **state, aside=to_json(held.aside))
    for key, steps in plan.rescaled.items():
        _rescale(db, question, key, steps)
