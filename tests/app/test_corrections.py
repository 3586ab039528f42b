"""Marks after a rubric or a setting is corrected, or an appeal upheld. The answers are synthetic and model-labelled."""

import copy
import json
import random

import pytest
from app.classroom import RUBRIC, Class, Marker, as_csv, client_of, sheet, totals, truth

from konkyo._app.server import create_app
from konkyo._exam.library import Library

CHOICES = ["イ", "イ", "ウ", "ウ", "ア", "エ", ""]
COOLS, WARMS = "The air cools.", "The air warms."


def code(reply):
    return reply.json()["error"]["code"]


def rubric(**criteria):
    return {"questions": {"q1": {"criteria": {name: {"scores": [0, 1]} | one for name, one in criteria.items()}}}}


def keyed(*accept, **more):
    return rubric(A={"key": {"accept": list(accept)}, **more})


def put(marker, new, **params):
    return marker.call("PUT", "rubric", params={"marker": "head", **params}, content=json.dumps(new))


def preview(marker, new, **params):
    return marker.ok("POST", "rubric/preview", params=params, content=json.dumps(new))


def listed(found):
    return [(one["id"], one["before"], one["after"], one["outcome"]) for one in found["students"]]


def confirmed(client, answers, first, **by_hand):
    """A class whose suggestions and keys' marks a person has confirmed, but for the texts in `by_hand`."""
    group = Class.starting(client, sheet(answers), first)
    if settled := group.answers(decision="auto"):
        given = {one["text"]: {n: m["score"] for n, m in one["suggestion"]["criteria"].items()} for one in settled}
        group.group(settled, (given | by_hand).get).raise_for_status()
    while cards := group.screen()["cards"]:
        given = {card["text"]: {name: one["score"] for name, one in card["suggested"].items()} for card in cards}
        group.confirm(cards, (given | by_hand).get).raise_for_status()
    return group


def marks(marker):
    """Each student's total in the exported sheet, with - for none."""
    return " ".join(row["Konkyo: total"] or "-" for row in marker.table("marks.csv"))


def undo_rubric(marker):
    action = next(one for one in marker.ok("GET", "history")["actions"] if one["kind"] == "rubric")
    return marker.signed(f"history/{action['id']}/undo")


def test_a_corrected_key_lists_its_students_and_remarks_them_in_one_action(client, library):
    group = confirmed(client, CHOICES, keyed("イ"))
    assert (code(put(group, keyed("ウ"))), marks(group)) == ("marks_affected", "1 1 0 0 0 0 0")
    found = preview(group, keyed("ウ"))
    down, up = ({"A": 1}, {"A": 0}, "changed"), ({"A": 0}, {"A": 1}, "changed")
    assert listed(found) == [("s000", *down), ("s001", *down), ("s002", *up), ("s003", *up)]
    assert put(group, keyed("ウ"), marks="remark", previewed=found["version"]).is_success
    assert (marks(group), group.progress()["stage"]) == ("0 0 1 1 0 0 0", "done")
    action, earlier, *_ = group.ok("GET", "history")["actions"]
    assert (action["kind"], action["students"], earlier["kind"]) == ("rubric", 4, "mark")
    current = [row for row in group.table("history.csv") if row["id"] == "s002"][-1]
    assert [current[key] for key in ("score", "previous_score", "by", "how")] == ["1", "0", "head", "rubric"]
    # That would bring back marks that rest on the old key.
    assert code(group.signed(f"history/{earlier['id']}/undo")) == "conflict"

    with client_of(create_app(Library(library.exam(group.id).folder.parent))) as again:
        restarted = Class(again, group.id)
        assert undo_rubric(restarted).is_success
        assert (marks(restarted), restarted.answers(search="ウ")[0]["marks"]["A"]["marker"]) == ("1 1 0 0 0 0 0", "one")
        assert undo_rubric(restarted).is_success
        assert marks(restarted) == "0 0 1 1 0 0 0"


@pytest.mark.parametrize(
    ("answers", "old", "new", "expected"),
    [
        (["2.5 g", "3.5 g", "9 g"], {"number": 2.5, "unit": "g"}, {"number": 3.5, "unit": "g"}, "0 1 0"),
        (["光合成", "炭酸同化", "呼吸"], {"accept": ["光合成"]}, {"accept": ["光合成", "炭酸同化"]}, "1 1 0"),
        (["呼吸", "こきゅう", ""], {"accept": ["光合成"]}, {"accept": ["呼吸"]}, "1 - 0"),
    ],
)
def test_a_number_or_a_spelling_is_corrected_likewise(client, answers, old, new, expected):
    group = confirmed(client, answers, rubric(A={"key": old}))
    before = marks(group)
    put(group, rubric(A={"key": new}), marks="remark").raise_for_status()
    assert marks(group) == expected != before
    assert undo_rubric(group).is_success
    assert marks(group) == before


@pytest.mark.parametrize(
    ("how", "expected"), [("remark", "0 0 1 1 - 0 0"), ("reopen", "- - 1 1 - 0 0"), ("keep", "1 1 1 1 1 0 0")]
)
def test_a_mark_that_was_set_against_the_key_stays_only_if_it_is_now_right(client, how, expected):
    group = confirmed(client, CHOICES, keyed("イ"), ウ={"A": 1}, ア={"A": 1})
    found = preview(group, keyed("ウ"), marks=how)
    put(group, keyed("ウ"), marks=how).raise_for_status()
    assert (marks(group), found["reopened"]) == (expected, expected.count("-"))


def test_a_changed_claim_sends_its_marks_back_to_a_person(client):
    def claiming(claim):
        return rubric(A={"claims": [claim]}, B={})

    group = Class.starting(client, sheet(["the air cools", "the air warms", ""]), claiming(WARMS))
    group.group(group.answers(), lambda text: {"A": int("warms" in text), "B": int(bool(text))})
    assert code(put(group, claiming(COOLS))) == "marks_affected"
    assert listed(preview(group, claiming(COOLS))) == [
        ("s000", {"A": 0, "B": 1}, {"B": 1}, "reopened"),
        ("s001", {"A": 1, "B": 1}, {"B": 1}, "reopened"),
    ]
    put(group, claiming(COOLS), marks="remark")
    assert (marks(group), code(group.signed("finalise"))) == ("- - 0", "not_ready")
    # Another edit must not bring them back, but the old claim does.
    put(group, rubric(A={"claims": [COOLS], "key_phrases": ["cools"]}, B={})).raise_for_status()
    assert marks(group) == "- - 0"
    put(group, claiming(WARMS)).raise_for_status()
    assert marks(group) == "1 2 0"


def test_a_keys_automatic_marks_are_corrected_in_the_same_action(client, train):
    marker = Marker.starting(client, sheet(CHOICES), keyed("イ"))
    assert train(marker)
    assert (marks(marker), code(put(marker, keyed("ウ")))) == ("1 1 0 0 0 0 0", "marks_affected")
    found = preview(marker, keyed("ウ"))
    assert (found["changed"], found["withdrawn"]) == (4, 0)
    put(marker, keyed("ウ"), marks="remark")
    assert (marks(marker), marker.progress()["automatic"]) == ("0 0 1 1 0 0 0", 7)
    assert train(marker)
    assert (marks(marker), marker.progress()["offered"]) == ("0 0 1 1 0 0 0", 0)
    assert undo_rubric(marker).is_success
    assert marks(marker) == "1 1 0 0 0 0 0"
    assert preview(marker, keyed("光合成"))["reopened"] == 6


def test_an_edit_that_withdraws_a_models_marks_gives_their_number_first(reviewed):
    new, before = copy.deepcopy(RUBRIC), totals(reviewed)
    new["questions"]["q1"]["prompt"] = "Why do clouds form?"
    assert (code(put(reviewed, new)), totals(reviewed)) == ("marks_affected", before)
    found = preview(reviewed, new)
    put(reviewed, new, marks="remark")
    assert (found["students"], found["withdrawn"]) == ([], len(before) - len(totals(reviewed)))


def test_an_auditors_disputed_mark_is_not_made_final_by_a_new_scale(reviewed):
    reviewed.ok("POST", "questions/1/audit", json={"size": 5})
    answer, new = reviewed.next(), copy.deepcopy(RUBRIC)
    reviewed.mark(answer, {"A": 1 - truth(answer["text"])["A"], "B": 2}).raise_for_status()
    new["questions"]["q1"]["criteria"]["B"]["scores"] = [0, 4]
    assert preview(reviewed, new)["ends_audit"]
    put(reviewed, new, marks="remark").raise_for_status()
    assert reviewed.ok("GET", f"answers/{answer['id']}")["decision"] == "review"


def test_an_appeal_follows_the_key_where_that_is_certain_and_is_otherwise_listed(client):
    def both(key):
        return rubric(A={"key": {"accept": [key]}}, B={})

    group = Class.starting(client, sheet(CHOICES), both("イ"))
    group.group(group.answers(), lambda text: {"A": int(text == "イ"), "B": 0})
    for student, scores in {"s000": {"A": 1, "B": 1}, "s002": {"A": 1, "B": 0}, "s004": {"A": 1, "B": 0}}.items():
        group.appeal(student, scores).raise_for_status()
    outcomes = {one["id"]: one["outcome"] for one in preview(group, both("ウ"))["students"]}
    assert outcomes == {"s004": "appeal", "s000": "changed", "s001": "changed", "s003": "changed"}
    put(group, both("ウ"), marks="remark")
    assert marks(group) == "1 0 1 1 1 0 0"
    assert undo_rubric(group).is_success
    assert marks(group) == "2 1 1 0 1 0 0"


def test_an_appeal_that_has_no_place_on_the_new_scale_goes_to_a_person(client):
    group = Class.starting(client, sheet(["it cools"]), rubric(A={"scores": [0, 1, 2]}))
    group.group(group.answers(), lambda text: {"A": 0})
    group.appeal("s000", {"A": 2})
    put(group, rubric(A={}), marks="keep")
    assert marks(group) == "-"
    assert undo_rubric(group).is_success
    assert marks(group) == "2"


def test_a_revalued_scale_takes_the_marks_and_their_comments_along(client):
    def comments():
        return [json.loads(line).get("comment") for line in group.export("marks.jsonl").splitlines()]

    group = Class.starting(client, sheet(["0", "1 of them", "2 of them"]), rubric(A={"scores": [0, 1, 2]}))
    group.group(group.answers(), lambda text: {"A": int(text[0])})
    group.ok("POST", "questions/1/comments", json={"text": "Full marks!", "audience": {"criterion": "A", "score": 2}})
    doubled = rubric(A={"scores": [0, 2, 4]})
    assert "Keeping takes away 1." in put(group, doubled).json()["error"]["message"]
    assert listed(preview(group, doubled, marks="keep")) == [("s001", {"A": 1}, {}, "reopened")]
    put(group, doubled, marks="remark")
    assert (marks(group), comments()) == ("0 2 4", [None, None, "Full marks!"])
    assert undo_rubric(group).is_success
    assert (marks(group), comments()) == ("0 1 2", [None, None, "Full marks!"])


def test_marks_given_since_the_list_or_the_correction_are_not_overrun(client):
    group = Class.starting(client, sheet(CHOICES), keyed("イ"))
    group.group(group.answers(search="イ"), lambda text: {"A": 1})
    found, seen, stale = preview(group, keyed("ウ")), group.progress(), group.answers(search="エ")[0]
    group.group(group.answers(search="ウ"), lambda text: {"A": 0})
    assert code(put(group, keyed("ウ"), marks="remark", previewed=found["version"])) == "marks_affected"
    put(group, keyed("ウ"), marks="remark").raise_for_status()
    assert code(group.mark(stale, {"A": 0}, rubric_version=seen["rubric_version"])) == "conflict"
    group.mark(stale, {"A": 0}).raise_for_status()
    assert (code(undo_rubric(group)), marks(group)) == ("conflict", "0 0 1 1 0 0 0")


def test_a_finalised_question_lists_its_students_and_changes_only_once_reopened(client):
    group = confirmed(client, CHOICES, keyed("イ"))
    group.signed("finalise").raise_for_status()
    found = preview(group, keyed("ウ"))
    assert (found["finalised"], found["changed"]) == ([1], 4)
    assert code(put(group, keyed("ウ"), marks="remark")) == "finalised"
    group.signed("questions/1/reopen", reason="The key was wrong.")
    put(group, keyed("ウ"), marks="remark", previewed=found["version"])
    assert marks(group) == "0 0 1 1 0 0 0"


def test_the_sheets_marks_are_corrected_in_their_cells(client):
    group = Class.starting(client, as_csv([("id", "answer", "score"), ("a", "イ", 1), ("b", "ウ", 0)]), lone("イ"))
    put(group, lone("ウ"), marks="remark").raise_for_status()
    assert [row["score"] for row in group.table("marks.csv")] == ["0", "1"]


def lone(key):
    return rubric(score={"key": {"accept": [key]}})


def scores_by_student(marker):
    """Those that count, also where only some criteria have one."""
    current = [row for row in marker.table("history.csv") if row["status"] == "current"]
    return {f"s{n:03}": {r["criterion"]: float(r["score"]) for r in current if r["id"] == f"s{n:03}"} for n in range(9)}


@pytest.mark.parametrize("seed", range(4))
def test_any_correction_does_just_what_was_listed_and_undoing_takes_all_of_it_back(client, train, seed):
    rng = random.Random(seed)

    def any_rubric():
        keys = [{"key": {"accept": accept}} for accept in (["イ"], ["ウ"], ["イ", "ウ"], ["光合成"])]
        kinds = keys if seed % 2 else [*keys, {"claims": [COOLS]}, {"claims": [COOLS, WARMS]}, {"description": "Why."}]
        names = rng.choice(["A", "AB", "AB", "BC"])
        return rubric(**{n: rng.choice(kinds) | {"scores": rng.choice([[0, 1], [0, 2], [0, 1, 2]])} for n in names})

    def any_scores(text=""):
        criteria = marker.ok("GET", "")["rubric"]["questions"]["q1"]["criteria"]
        return {name: rng.choice(criterion["scores"]) for name, criterion in criteria.items()}

    marker = (Marker if seed % 2 else Class).starting(client, sheet([*CHOICES, "光合成", "光合性"]), any_rubric())
    outcomes = set()
    for _ in range(8):
        marker.group(rng.sample(marker.answers(), 1 if seed % 2 else 6), any_scores).raise_for_status()
        if seed % 2:
            train(marker)
        marker.appeal(f"s{rng.randrange(9):03}", any_scores())
        new, how, before = any_rubric(), rng.choice(["remark", "remark", "reopen", "keep"]), marks(marker)
        found, scores = preview(marker, new, marks=how, renamed="{}"), scores_by_student(marker)
        put(marker, new, marks=how, renamed="{}").raise_for_status()
        after, students = scores_by_student(marker), {one["id"]: one for one in found["students"]}
        for student, had in scores.items():
            if student in students:
                assert (students[student]["before"], students[student]["after"]) == (had, after[student])
            else:
                assert had.items() <= after[student].items()
        outcomes |= {one["outcome"] for one in students.values()}
        if seed % 2 == 0 and rng.random() < 0.5:
            assert (undo_rubric(marker).is_success, marks(marker), scores_by_student(marker)) == (True, before, scores)
    assert "reopened" in outcomes


@pytest.fixture
def marked(client):
    group = Class.starting(client, sheet(["it expands", "it condenses", "it expands and condenses"]))
    group.group(group.answers())
    return group


def test_keeping_brings_back_a_criterion_that_is_put_back_in_other_words(marked):
    new = copy.deepcopy(RUBRIC)
    criteria = new["questions"]["q1"]["criteria"]
    removed = criteria.pop("B")
    assert preview(marked, new, marks="keep")["removed"] == 3
    put(marked, new, marks="keep")
    criteria["B"] = removed | {"description": "Drops form."}
    assert [preview(marked, new, marks=how)["reopened"] for how in ("remark", "keep")] == [3, 0]
    put(marked, new, marks="keep")
    assert marks(marked) == "1 2 3"


def test_keeping_takes_a_criterion_that_was_typed_in_again_for_the_same_one(marked):
    forms = marked.ok("GET", "rubric-form")
    criteria = forms["questions"][0]["criteria"]
    criteria.append(criteria.pop(0) | {"saved_as": None, "name": "C", "description": "The air spreads."})
    assert marked.ok("POST", "rubric-form/preview", json=forms | {"marks": "keep"})["renamed"] == {"q1": {"A": "C"}}
    marked.ok("PUT", "rubric-form", json=forms | {"marks": "keep"})
    assert marks(marked) == "1 2 3"


def test_saving_over_another_tabs_renaming_keeps_each_mark_with_its_criterion(marked):
    forms, before = marked.ok("GET", "rubric-form"), marked.student("s000")["copy"]["scores"]
    for names in (("A", "C"), ("B", "A"), ("C", "B")):
        marked.rename(*names).raise_for_status()
    forms["questions"][0]["prompt"] = "Why?"
    assert code(marked.call("PUT", "rubric-form", json=forms)) == "conflict"
    marked.ok("PUT", "rubric-form", json=forms | {"replacing": True})
    assert (marks(marked), marked.student("s000")["copy"]["scores"]) == ("1 2 3", before)


@pytest.mark.parametrize(
    ("path", "changes"),
    [("", {"model": "auto"}), ("", {"budget": {"max_error": 0.01}}), ("questions/1", {"sample_size": 100})],
)
def test_no_setting_withdraws_marks_before_it_has_given_their_number(reviewed, path, changes):
    before, automatic = totals(reviewed), reviewed.progress()["automatic"]
    refused = reviewed.call("PATCH", path, json=changes)
    assert (code(refused), totals(reviewed)) == ("marks_affected", before)
    assert all(f" {automatic} " in refused.json()["error"][key] for key in ("message", "message_ja"))
    reviewed.ok("PATCH", path, params={"marks": "reopen"}, json=changes)
    assert len(totals(reviewed)) == len(before) - automatic


def test_a_mark_given_on_appeal_is_listed_as_a_persons(reviewed):
    card = reviewed.answers(decision="auto", students=True)[0]
    reviewed.appeal(card["students"][0]["id"], {**truth(card["text"]), "A": 1 - truth(card["text"])["A"]})
    listed = {
        decision: card["id"] in [answer["id"] for answer in reviewed.answers(decision=decision, students=True)]
        for decision in ("marked", "auto")
    }
    assert listed == {"marked": True, "auto": False}


def test_the_last_look_counts_each_student_under_their_mark_and_names_the_rules(client):
    rubric = copy.deepcopy(RUBRIC)
    rubric["questions"]["q1"]["rules"] = [{"full_stop": True, "penalty": 1}]
    group = Class.starting(client, sheet(["it expands", "it expands", "it is cold."]), rubric)
    group.group(group.answers())
    group.appeal("s001", {"A": 1, "B": 2})
    group.appeal("s002", {"A": 1, "B": 0})
    look = group.ok("GET", "grid/1/class")
    (card,) = look["cards"]
    assert (card["scores"], card["total"], card["copies"], card["appealed"]) == ({"A": 1, "B": 0}, 0, 2, 1)
    assert [rule["code"] for rule in card["rules"]] == ["rule.full_stop"]
    appeals = [(appeal["id"], appeal["total"], len(appeal["rules"])) for appeal in look["appeals"]]
    assert appeals == [("s001", 2, 1), ("s002", 1, 0)]
    assert totals(group) == {"s000": 0, "s001": 2, "s002": 1}
