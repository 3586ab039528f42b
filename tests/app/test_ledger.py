"""Whose mark it is, and that it stays: groups, undo, appeals, rubric changes, offers and finalising."""

import json

from app.classroom import Marker, sheet, texts, truth


def totals(marker):
    results = map(json.loads, marker.export("marks.jsonl").splitlines())
    return {own["id"]: own["total"] for own in results if own["decision"] != "review"}


def code(reply):
    return reply.json()["error"]["code"]


def test_a_group_is_one_action_whose_undo_and_redo_say_what_they_change(client):
    marker = Marker.starting(client, sheet([*texts(3), texts(1)[0]]))
    first = marker.answers()[0]
    marker.mark(first, {"A": 1, "B": 0})
    before = totals(marker)
    saved = marker.group(marker.answers(), lambda text: {"A": 0, "B": 2}).json()["id"]
    assert list(totals(marker).values()) == [2] * 4

    undone = marker.signed(f"history/{saved}/undo").json()
    assert (undone["action"]["undone"], undone["action"]["students"], totals(marker)) == (True, 4, before)
    assert {own["id"]: own["before"] for own in undone["students"] if own["before"]} == {
        key: {"A": 1, "B": 0} for key in before
    }
    assert code(marker.signed(f"history/{saved}/undo")) == "conflict"
    redone = marker.signed(f"history/{saved}/redo").json()
    assert [own["after"] for own in redone["students"]] == [{"A": 0, "B": 2}] * 4
    assert list(totals(marker).values()) == [2] * 4
    assert [own["kind"] for own in marker.ok("GET", "history")["actions"]] == ["redo", "undo", "mark", "mark", "sheet"]


def test_a_group_with_one_outdated_or_faulty_card_saves_nothing(marker):
    answers = marker.answers()[:12]
    faulty = marker.group(answers, lambda text: {"A": 7, "B": 0} if text == answers[-1]["text"] else truth(text))
    marker.mark(answers[-1], marker="two")
    assert (faulty.status_code, code(marker.group(answers)), marker.progress()["marked"]) == (422, "conflict", 1)
