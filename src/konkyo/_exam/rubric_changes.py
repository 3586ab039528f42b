"""Replace an exam's rubric, and correct the marks that rested on the old one.

A person's mark that is reopened, or has no criterion left, is set aside, and returns if its criterion does.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import Result
from konkyo._core.rubric import OnlyIf, QuestionRubric, Rubric
from konkyo._exam import ledger
from konkyo._exam.answer_views import COPIES
from konkyo._exam.disputes import open_disputes
from konkyo._exam.ledger import Criteria, criteria_of, rekeyed, store_keys
from konkyo._exam.marks import change_card
from konkyo._exam.models import forget_model
from konkyo._exam.progress import question_progress
from konkyo._exam.sample import has_keys_only, refit_sample
from konkyo._exam.store import ConflictError, Exam, Transaction, now, to_json
from konkyo._exam.training import answer_of
from konkyo._exam.upload import read_again, written_rubric
from konkyo._exam.views import Remarked, Remarking, RemarkOutcome
from konkyo._files.rubrics import rubric_from_dict, rubric_to_dict
from konkyo._grading.learning import learn
from konkyo._grading.scales import MOST_LEVELS
from konkyo._marking.corrections import Correction, correction_of
from konkyo._text.claims import claims_for
from konkyo.decide._rules import apply_rules
from konkyo.scorers._base import Settings
from konkyo.scorers._registry import LIGHTEST_MODEL

# Which criteria of a new rubric are old ones under another name.


Renamed = Mapping[str, str]
"""From old names to new."""


def likely_renames(old: QuestionRubric, new: QuestionRubric) -> dict[str, str]:
    """A name that goes and one that comes are one criterion if they alone share a description, or else a place."""
    gone = [name for name in old.criteria if name not in new.criteria]
    come = [name for name in new.criteria if name not in old.criteria]
    renamed = {}
    for name in gone:
        said = old.criteria[name].description
        before = [own for own in gone if old.criteria[own].description == said]
        after = [own for own in come if new.criteria[own].description == said]
        if said and len(before) == len(after) == 1:
            renamed[name] = after[0]
    if len(old.criteria) == len(new.criteria):
        for before_name, name in zip(old.criteria, new.criteria, strict=True):
            if before_name in gone and name in come and before_name not in renamed and name not in renamed.values():
                renamed[before_name] = name
    return renamed


def checked_renames(question: str, renamed: Renamed, old: QuestionRubric, new: QuestionRubric) -> dict[str, str]:
    names = list(renamed.values())
    if not renamed.keys() <= old.criteria.keys() or not new.criteria.keys() >= {*names} or len({*names}) < len(names):
        raise InputError(
            tr(
                "Question {question}: each renaming must lead from a criterion that it has to one of its own in the "
                "new rubric.",
                question=question,
            )
        )
    return {before: after for before, after in renamed.items() if before != after}


def with_renamed_rules(rubric: QuestionRubric, renamed: Renamed) -> QuestionRubric:
    def name(own: str) -> str:
        return renamed.get(own, own)

    rules = tuple(
        replace(rule, criterion=name(rule.criterion), requires=tuple(map(name, rule.requires)))
        if isinstance(rule, OnlyIf)
        else rule
        for rule in rubric.rules
    )
    return replace(rubric, rules=rules)


def _without_aspects(rubric: QuestionRubric) -> QuestionRubric:
    """An aspect only names the subtotal that a mark goes to."""
    criteria = {name: replace(criterion, aspect=None) for name, criterion in rubric.criteria.items()}
    return replace(rubric, criteria=criteria, aspect=None)


def only_names_differ(old: QuestionRubric, new: QuestionRubric, renamed: Renamed) -> bool:
    old, new = _without_aspects(old), _without_aspects(new)
    criteria = {renamed.get(name, name): criterion for name, criterion in old.criteria.items()}
    return len(criteria) == len(old.criteria) and replace(with_renamed_rules(old, renamed), criteria=criteria) == new


# What a change to one question's rubric does to its marks: first as a plan, which can be shown, then in the ledger.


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


# Replacing an exam's rubric: showing whom that affects, doing it, and undoing it.


Renames = Mapping[str, Renamed] | None
"""By question, every criterion that has a new name. With None, "keep" takes the likely ones."""


def _matched(given: Rubric, current: Rubric) -> dict[str, QuestionRubric]:
    """The given questions under the sheet's names. One question fits a sheet of one, whatever it is called."""
    if len(given.questions) == len(current.questions) == 1:
        return dict(zip(current.questions, given.questions.values(), strict=True))
    if matched := {name: question for name, question in given.questions.items() if name in current.questions}:
        return matched
    theirs, ours = (", ".join(list(rubric.questions)[:10]) for rubric in (given, current))
    raise InputError(
        tr(
            "The rubric's questions ({theirs}) are none of the sheet's ({ours}). Give them the same names.",
            theirs=theirs,
            ours=ours,
        )
    )


def _with_scales(name: str, new: QuestionRubric, old: QuestionRubric, renamed: Renamed) -> QuestionRubric:
    """What the new rubric leaves unsaid about the scales stays as it was."""
    criteria = dict(new.criteria or old.criteria)
    scales = {renamed.get(key, key): criterion.scores for key, criterion in old.criteria.items()}
    for key, criterion in criteria.items():
        scores = criterion.scores or scales.get(key, ())
        if not 2 <= len(scores) <= MOST_LEVELS:
            raise InputError(
                tr(
                    "Question {name}, criterion {key}: list from 2 to {most_levels} scores, as in 0, 1, 2.",
                    name=name,
                    key=key,
                    most_levels=MOST_LEVELS,
                )
            )
        criteria[key] = replace(criterion, scores=scores)
    return replace(new, criteria=criteria)


def _marked_in_sheet(db: Transaction, question: str) -> dict[str, int]:
    return dict(json.loads(db.settings["preview"])["marked_on"].get(question, {}))


def _change_to(db: Transaction, name: str, new: QuestionRubric, renamed: Renamed) -> RubricChange:
    old = criteria_of(db, name)
    return RubricChange(name, old, rekeyed(db, name, old, new, renamed), renamed)


def _changes(db: Transaction, given: Rubric, how: Affected, renamed: Renames) -> Iterator[RubricChange]:
    """One for each question whose rubric is not as it was."""
    for name, new in _matched(given, db.rubric).items():
        old = db.rubric.questions[name]
        if renamed is None and not db.settings["started"] and set() < new.criteria.keys() < old.criteria.keys():
            # A file that describes only some of the sheet's criteria leaves the others as they are.
            others = {other: old.criteria[other] for other in criteria_of(db, name).named(_marked_in_sheet(db, name))}
            new = replace(new, criteria={**new.criteria, **others, **new.criteria})
        likely = likely_renames(old, new) if renamed is None else {}
        names = checked_renames(name, renamed.get(name, {}), old, new) if renamed else {}
        names = likely if likely and how == "keep" else names
        new = _with_scales(name, new, old, names or likely)
        if names or new != old or list(new.criteria) != list(old.criteria):
            yield _change_to(db, name, new, names)


def _started(db: Transaction, change: RubricChange) -> Any:
    """The question's row, or None before marking starts."""
    return db.one("SELECT * FROM questions WHERE name = ?", change.question)


def _remarking(db: Transaction, given: Rubric, how: Affected, renamed: Renames) -> Remarking:
    changes, students = list(_changes(db, given, how, renamed)), list[Remarked]()
    from_sheet, withdrawn, ends_audit, finalised = 0, 0, False, []
    for change in changes:
        if (question := _started(db, change)) is None:
            marked, gone = _marked_in_sheet(db, change.question), {*change.old.keys.values()}
            from_sheet += max((marked.get(key, 0) for key in gone.difference(change.new.keys.values())), default=0)
            continue
        number = question["id"]
        finalised += [number] * bool(question["finalised"])
        if not change.only_renames:
            students += students_affected(db, number, change, plan_marks(db, number, change, how))
            withdrawn += 0 if change.is_by_keys else question_progress(db, number).automatic
            ends_audit |= bool(question["audit"])
    counts = Counter(student.outcome for student in students)
    return Remarking(
        changed=counts["changed"],
        reopened=counts["reopened"],
        removed=counts["removed"] + from_sheet,
        appeals=counts["appeal"],
        withdrawn=withdrawn,
        ends_audit=ends_audit,
        finalised=finalised,
        renamed={change.question: dict(change.renamed) for change in changes if change.renamed},
        students=sorted(students, key=lambda student: (student.outcome, student.copy)),
        version=db.one("SELECT coalesce(max(id), 0) FROM actions")[0],
    )


def preview_rubric(exam: Exam, given: Rubric, how: Affected, *, renamed: Renames = None) -> Remarking:
    """What `change_rubric` would do to the marks. It changes nothing."""
    with exam.reading() as db:
        return _remarking(db, given, how, renamed)


def _require_no_mark_is_affected(db: Transaction, given: Rubric, renamed: Renames) -> None:
    found = _remarking(db, given, "remark", renamed)
    if not (count := found.changed + found.reopened + found.removed + found.appeals + found.withdrawn):
        return
    kept = _remarking(db, given, "keep", renamed)
    gone, not_kept = (option.reopened + option.removed + option.withdrawn for option in (found, kept))
    names = {} if renamed else kept.renamed
    pairs = ", ".join(f"{before} → {after}" for guessed in names.values() for before, after in guessed.items())
    raise ConflictError(
        "marks_affected",
        f"This affects the marks on {count:,} answer{'s' * (count > 1)}, so nothing was changed. Say whether to "
        f"remark, reopen or keep them. Remarking changes {found.changed:,} and takes away {gone:,}. Keeping takes "
        f"away {not_kept:,}." + f" Keeping takes this for a new name: {pairs}." * bool(pairs),
        f"この変更は、採点済みの答案 {count:,} 件に関わるため、まだ保存していません。付け直すか、採点し直すか、"
        f"点を残すかを選んでください。付け直すと、{found.changed:,} 件の点が変わり、{gone:,} 件の点が外れます。"
        f"点を残す場合に外れる点は {not_kept:,} 件です。" + f"名前の変更として扱います（{pairs}）。" * bool(pairs),
    )


def _require_open(question: Any) -> None:
    if question is not None and question["finalised"]:
        raise ConflictError(
            "finalised",
            f"{question['name']} has been finalised, so nothing was changed. Reopen it to correct its rubric.",
            f"{question['name']} は確定済みのため、変更していません。採点基準を直すには、確定を解除してください。",
        )


def _require_as_previewed(db: Transaction, question: str, previewed: int | None) -> None:
    since = "SELECT 1 FROM actions WHERE id > ? AND question = ? AND kind NOT IN ('finalise', 'reopen')"
    if previewed is not None and db.one(since, previewed, question):
        raise ConflictError(
            "marks_affected",
            f"The marks on {question} have changed since they were listed, so nothing was changed. List them again.",
            f"一覧を表示した後に {question} の点が変わったため、保存していません。一覧を確認し直してください。",
        )


def _enter(db: Transaction, change: RubricChange, plan: Plan, marker: str, reason: str = "") -> None:
    name = change.question
    detail = {
        "before": rubric_to_dict(Rubric({name: change.old.rubric})),
        "renamed": change.renamed,
        "redefines": change.redefines,
        "rescaled": plan.rescaled,
    }
    action = ledger.begin(db, "rubric", name, marker, reason, detail=detail)
    store_keys(db, name, change.old, change.new)
    db.set(rubric=to_json(rubric_to_dict(Rubric({**db.rubric.questions, name: change.new.rubric}))))
    if (question := _started(db, change)) and not change.only_renames:
        carry_out(db, question["id"], action, change, plan)


def change_rubric(
    exam: Exam,
    given: Rubric,
    affected: Affected | None = None,
    *,
    renamed: Renames = None,
    version: int | None = None,
    previewed: int | None = None,
    marker: str = "",
) -> None:
    """Replace the rubric of each question that is `given`, and deal with its marks in the same action.

    No mark changes unless `affected` says how. `previewed` is the version of the list that the person agreed to.
    """
    with exam.writing() as db:
        changes = list(_changes(db, given, how := affected or "remark", renamed))
        for change in changes:
            ledger.require_rubric(db, change.question, version)
        for change in changes:
            _require_open(_started(db, change))
            _require_as_previewed(db, change.question, previewed)
        if affected is None:
            _require_no_mark_is_affected(db, given, renamed)
        for change in changes:
            plan = Plan()
            if (question := _started(db, change)) and not change.only_renames:
                # The audit is given up, and its disputed marks must not be carried over as if they stood.
                open_disputes(db, question)
                plan = plan_marks(db, question["id"], change, how, marker)
            _enter(db, change, plan, marker)
        if not db.settings["started"]:
            # A question whose column is out of use for the moment keeps what was written for it.
            written = {**written_rubric(db), **db.rubric.questions}
            db.set(written_rubric=to_json(rubric_to_dict(Rubric(written))))
            read_again(exam, db)


def present_name(db: Transaction, question: str, name: str, version: int | None) -> str | None:
    """What the criterion that had this name at the exam's `version` is called now, or None if it has gone."""
    since = "SELECT detail FROM actions WHERE kind = 'rubric' AND question = ? AND id > ? ORDER BY id"
    for (detail,) in db.all(since, question, version):
        renamed = json.loads(detail)["renamed"]
        if name not in renamed and name in renamed.values():
            return None
        name = renamed.get(name, name)
    return name if name in db.rubric.questions[question].criteria else None


def restore_rubric(db: Transaction, action: Any, marker: str, reason: str) -> None:
    """Undo a change of rubric. People's marks are as they were before it, and a model's are learned again."""
    name, detail = action["question"], json.loads(action["detail"])
    names = {after: before for before, after in detail["renamed"].items()}
    marked_since = "SELECT 1 FROM actions WHERE kind IN ('mark', 'appeal') AND question = ? AND id > ? AND NOT undone"
    before, is_latest = rubric_from_dict(detail["before"]), ledger.latest(db, "rubric", name) == action["id"]
    change = _change_to(db, name, before.questions[name], names) if is_latest else None
    if change is None or (change.redefines and db.one(marked_since, name, action["id"])):
        raise ConflictError(
            "conflict",
            "Answers have been marked, or the rubric changed, since then. Change it back on the rubric's page.",
            "その後に採点や採点基準の変更が行われています。採点基準の画面で書き戻してください。",
        )
    is_before_start = action["id"] < ledger.latest(db, "sheet")
    plan = plan_marks(db, _started(db, change)["id"], change, "keep") if is_before_start else plan_undoing(db, action)
    _enter(db, change, plan, marker, reason)
    db.update("actions", action["id"], undone=True)
