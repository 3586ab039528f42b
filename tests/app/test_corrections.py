"""Marks after a rubric or a setting is corrected, or an appeal upheld. The answers are synthetic and model-labelled."""

import copy

import pytest
from app.classroom import RUBRIC, Class, sheet, totals, truth


def code(reply):
    return reply.json()["error"]["code"]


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
