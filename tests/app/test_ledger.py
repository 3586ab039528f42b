"""Whose mark it is, and that it stays: groups, undo, appeals, rubric changes, offers and finalising."""

import json

import pytest
from app.classroom import RUBRIC, Marker, as_csv, sheet, texts, totals, truth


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


def contrary(text):
    return {**truth(text), "A": 1 - truth(text)["A"]}


def test_an_appeal_changes_one_student_and_offers_those_with_the_same_text(client):
    marker = Marker.starting(client, sheet(["it expands"] * 7))
    assert code(marker.appeal("s003", {"A": 1, "B": 2})) == "not_ready"
    marker.mark(marker.next())
    stale = marker.student("s003")
    saved = marker.appeal("s003", {"A": 1, "B": 2}, reason="The diagram shows drops.").json()["id"]
    assert list(totals(marker).values()) == [1, 1, 1, 3, 1, 1, 1]
    seen = marker.student("s003")
    assert [own["id"] for own in seen["same_text"]] == [f"s00{n}" for n in (0, 1, 2, 4, 5, 6)]
    assert [seen["history"][-1][key] for key in ("by", "reason")] == ["head", "The diagram shows drops."]
    outdated = {"number": stale["copy"]["number"], "version": stale["version"], "scores": {"A": 0, "B": 0}}
    assert code(marker.signed("appeals", **outdated)) == "conflict"
    marker.mark(marker.answers()[0], {"A": 0, "B": 0})
    assert list(totals(marker).values()) == [0, 0, 0, 3, 0, 0, 0]
    marker.signed(f"history/{saved}/undo")
    assert set(totals(marker).values()) == {0}


def test_a_changed_automatic_mark_stays_in_the_history_and_returns_with_undo(reviewed):
    before, answer = totals(reviewed), reviewed.answers(decision="auto", students=True)[0]
    saved = reviewed.mark(answer, contrary(answer["text"])).json()["id"]
    rows = [r for r in reviewed.table("history.csv") if (r["id"], r["criterion"]) == (answer["students"][0]["id"], "A")]
    assert [(row["how"], row["status"]) for row in rows] == [("auto", "replaced"), ("review", "current")]
    assert rows[1]["previous_score"] == rows[0]["score"] != rows[1]["score"]
    assert reviewed.ok("DELETE", f"marks/{saved}")["decision"] == "auto"
    assert totals(reviewed) == before


def test_retraining_offers_new_marks_and_changes_none_until_asked(reviewed, train):
    sample = [own for own in reviewed.answers(students=True) if own["purpose"] == "sample"][:12]
    before = totals(reviewed)
    reviewed.group(sample, contrary)
    corrected = totals(reviewed)
    assert {key for key in before if before[key] != corrected[key]} == {own["students"][0]["id"] for own in sample}
    assert train(reviewed)
    offer = reviewed.ok("GET", "questions/1/offer")
    assert (totals(reviewed), reviewed.progress()["offered"]) == (corrected, len(offer["students"]))
    assert code(reviewed.signed("questions/1/offer", id=offer["id"] + 1, take=True)) == "conflict"
    reviewed.signed("questions/1/offer", id=offer["id"], take=True)
    expected = corrected | {
        own["id"]: sum(own["after"].values()) if own["after"] else None for own in offer["students"]
    }
    assert totals(reviewed) == {key: total for key, total in expected.items() if total is not None} != corrected


@pytest.mark.parametrize("how", [{}, {"marks": "keep"}])
def test_a_renamed_criterion_keeps_its_marks_and_its_model(reviewed, how):
    before, model = totals(reviewed), reviewed.progress()["model"]
    for names in (("A", "Expansion"), ("Expansion", "A")):
        assert reviewed.rename(*names, **how).status_code == 200
        assert (totals(reviewed), reviewed.progress()["model"]) == (before, model)
        assert {row["criterion"] for row in reviewed.table("history.csv")} == {names[1], "B"}


def test_a_removed_criterions_marks_return_with_it(marker):
    marker.group(marker.answers()[:30])
    before, only_a = totals(marker), json.loads(json.dumps(RUBRIC))
    del only_a["questions"]["q1"]["criteria"]["B"]
    marker.ok("PUT", "rubric?marks=reopen", content=json.dumps(only_a))
    assert max(totals(marker).values()) == 1
    marker.ok("PUT", "rubric", content=json.dumps(RUBRIC))
    assert totals(marker) == before


def test_a_page_that_shows_an_older_rubric_or_budget_cannot_save(marker):
    seen, answer = marker.ok("GET", ""), marker.next()
    marker.rename("A", "Expansion")
    marker.ok("PATCH", "", json={"budget": {"max_error": 0.01}})
    old_rubric = marker.call("PUT", f"rubric?marks=reopen&version={seen['version']}", content=json.dumps(RUBRIC))
    old_budget = marker.call("PATCH", "", json={"budget": seen["budget"], "version": seen["version"]})
    old_desk = marker.mark(answer, rubric_version=seen["questions"][0]["rubric_version"])
    assert [code(reply) for reply in (old_rubric, old_budget, old_desk)] == ["conflict"] * 3


def test_a_tab_that_is_older_than_another_questions_rubric_leaves_that_question_alone(client):
    def rubric(*names):
        scale = {"scores": [0, 1]}
        return {"questions": {"q1": {"criteria": dict.fromkeys(names, scale)}, "q2": {"criteria": {"A": scale}}}}

    rows = [(f"s{n}", question, text) for question in ("q1", "q2") for n, text in enumerate(texts(30))]
    marker = Marker.starting(client, as_csv([("id", "question", "answer"), *rows]), rubric("A"))
    seen = marker.ok("GET", "")
    marker.ok("PUT", "rubric", content=json.dumps(rubric("A", "B")))
    marker.group(marker.answers(), lambda text: {"A": 1, "B": 1})
    seen["rubric"]["questions"]["q2"]["prompt"] = "Why?"
    stale = marker.call("PUT", f"rubric?marks=reopen&version={seen['version']}", content=json.dumps(seen["rubric"]))
    assert (code(stale), list(totals(marker).values())) == ("conflict", [2] * 30)


def test_after_finalising_only_an_appeal_changes_a_mark(reviewed, train):
    answer, seen = reviewed.answers(decision="marked")[0], reviewed.ok("GET", "")
    saved = reviewed.mark(answer, contrary(answer["text"])).json()["id"]
    assert code(reviewed.signed("finalise", version=seen["version"])) == "conflict"
    assert reviewed.signed("finalise").status_code == 200
    before, progress = totals(reviewed), reviewed.progress()
    attempts = [
        reviewed.mark(reviewed.answers()[0]),
        reviewed.group(reviewed.answers()),
        reviewed.call("DELETE", f"marks/{saved}"),
        reviewed.rename("A", "Expansion"),
        reviewed.call("PATCH", "", json={"budget": {"max_error": 0}}),
        reviewed.call("PATCH", "questions/1", json={"allow_automatic": False}),
        reviewed.call("DELETE", "questions/1/model"),
        reviewed.call("POST", "questions/1/model"),
        reviewed.call("POST", "questions/1/audit", json={}),
    ]
    assert ({code(reply) for reply in attempts}, train(reviewed)) == ({"finalised"}, False)
    assert (totals(reviewed), reviewed.progress()) == (before, progress)
    reviewed.appeal("s007", {"A": 1, "B": 2})
    assert totals(reviewed) == before | {"s007": 3}
    assert reviewed.signed("questions/1/reopen").status_code == 422
    reviewed.signed("questions/1/reopen", reason="A class was left out.")
    assert "A class was left out." in reviewed.export("report.html").decode()


def test_a_question_with_answers_left_cannot_be_finalised(marker):
    assert code(marker.signed("finalise")) == "not_ready"
