"""A whole test in the app: what its keys settle, the answers left over, a wrong key, and a question that is dropped.

The class is synthetic. Its students are in order of strength, and the key of q6 is wrong.
"""

import json

import pytest
from app.classroom import Class, as_csv
from playwright.sync_api import expect

from konkyo._cli.main import main

STUDENTS = 15
CHOICE = {"scores": [0, 1], "key": {"accept": ["ア"], "among": list("アイウエ")}}
TERM = {"scores": [0, 1, 2], "key": {"accept": ["光合成"]}}
CRITERIA = {f"q{number}": CHOICE for number in range(1, 7)} | {"q7": TERM, "q8": TERM, "q9": {"scores": [0, 3]}}
RUBRIC = {"questions": {name: {"criteria": {"score": criterion}} for name, criterion in CRITERIA.items()}}


def paper(student):
    choices = ["ア" if student < 3 * number else "ウ" for number in range(1, 6)]
    terms = [
        {0: "こうごうせい", 1: "こうごうせい", 2: ""}.get(student, "光合成"),
        "光合生" if student == 4 else "光合成",
    ]
    return [f"s{student:02}", *choices, "イ" if student < 10 else "アウ"[student % 2], *terms, "葉が光を受けるから。"]


def starting(client):
    rows = [
        (row[0], name, text)
        for row in map(paper, range(STUDENTS))
        for name, text in zip(CRITERIA, row[1:], strict=True)
    ]
    return Class.starting(client, as_csv([("id", "question", "answer"), *rows]), RUBRIC, way="by_size")


@pytest.fixture
def test(client):
    return starting(client)


def totals(test, question):
    results = map(json.loads, test.export("marks.jsonl").splitlines())
    return [None if one["decision"] == "review" else one["total"] for one in results if one["question"] == question]


def left(test):
    return [progress["left"] for progress in test.ok("GET", "")["questions"]]


def counted(test, question):
    (found,) = (one for one in test.ok("GET", "short/counts") if one["number"] == question)
    return {answer["text"]: answer for answer in found["answers"]}


def test_keys_settle_a_class_at_once_and_what_they_leave_is_saved_whole_or_not_at_all(test):
    assert left(test) == [0, 0, 0, 0, 0, 0, 2, 1, 15]
    groups = [
        {
            "question": group["question"],
            "rubric_version": group["rubric_version"],
            "cards": [{"answer": c["id"], "version": c["version"], "scores": {"score": 1}} for c in group["cards"]],
        }
        for group in test.ok("GET", "short/left?question=7&question=8")
    ]
    stale = [groups[0], groups[1] | {"cards": [groups[1]["cards"][0] | {"version": 9}]}]
    assert (test.signed("short/marks", questions=stale).status_code, left(test)[6:8]) == (409, [2, 1])
    saved = test.signed("short/marks", questions=groups, request_id="once").json()
    assert test.signed("short/marks", questions=groups, request_id="once").json() == saved
    assert (totals(test, "q7")[:4], left(test)[6:8]) == ([1, 1, 0, 2], [0, 0])
    assert [(text, one["students"], one["total"]) for text, one in counted(test, 7).items()] == [
        ("光合成", 12, 2), ("こうごうせい", 2, 1), ("", 1, 0),
    ]  # fmt: skip


def test_a_wrong_key_is_pointed_out_and_put_right_from_the_answer(test):
    assert [(one["question"], one["text"]) for one in test.ok("GET", "short/warnings")] == [(6, "イ")]
    path = f"short/accept/{counted(test, 6)['イ']['id']}"
    assert test.ok("POST", f"{path}/preview", json={})["changed"] == 10
    found = test.ok("POST", f"{path}/preview", json={"alone": True})
    test.call("POST", path, json={"alone": True, "previewed": found["version"]}).raise_for_status()
    assert (found["changed"], totals(test, "q6"), test.ok("GET", "short/warnings")) == (13, [1] * 10 + [0] * 5, [])
    assert test.call("POST", f"short/accept/{counted(test, 7)['']['id']}", json={}).status_code == 422


def test_exceptions_that_a_teacher_makes_do_not_unsettle_the_rest_when_the_key_grows(test):
    for text in "アウ":
        test.mark(counted(test, 6)[text], {"score": int(text == "ウ")}).raise_for_status()
    test.call("POST", f"short/accept/{counted(test, 6)['イ']['id']}", json={}).raise_for_status()
    assert totals(test, "q6") == [1] * 10 + [0, 1, 0, 1, 0]


@pytest.mark.parametrize(("award", "total"), [("everyone", 2), ("dropped", 0)])
def test_an_award_needs_no_marking_and_is_taken_back_with_no_mark_lost(test, award, total):
    test.mark(counted(test, 7)["光合成"], {"score": 1}).raise_for_status()
    before = totals(test, "q7")
    test.call("PUT", "questions/7/award", json={"marker": "head", "award": award}).raise_for_status()
    assert (totals(test, "q7"), left(test)[6], test.ok("GET", "grid/7/screen")["cards"]) == ([total] * 15, 0, [])
    test.signed("finalise", question=7).raise_for_status()
    assert test.call("PUT", "questions/7/award", json={"marker": "head", "award": None}).status_code == 409
    test.signed("questions/7/reopen", reason="It was fair").raise_for_status()
    test.call("PUT", "questions/7/award", json={"marker": "head", "award": None}).raise_for_status()
    assert (totals(test, "q7"), left(test)[6]) == (before, 2)
    changes = [one for one in test.ok("GET", "history")["actions"] if one["kind"] == "rubric"]
    assert [(one["question"], one["award"], one["award_only"]) for one in changes] == [
        (7, "none", True), (7, award, True),
    ]  # fmt: skip


@pytest.mark.parametrize("is_final", [False, True])
def test_an_exports_awards_stand_beside_the_original_rubric_until_they_are_taken_back(test, tmp_path, is_final):
    before = totals(test, "q7"), totals(test, "q1")
    for number, award in ((7, "everyone"), (1, "dropped")):
        test.call("PUT", f"questions/{number}/award", json={"marker": "head", "award": award}).raise_for_status()
        if is_final:
            test.signed("finalise", question=number).raise_for_status()
    sheet, rubric, output = (tmp_path / name for name in ("export.csv", "rubric.json", "out.jsonl"))
    sheet.write_bytes(test.export("marks.csv"))
    rubric.write_text(json.dumps(RUBRIC))

    def marked(*flags):
        with pytest.raises(SystemExit, match="0"):
            main(["mark", str(sheet), "--rubric", str(rubric), "-o", str(output), *flags])
        results = list(map(json.loads, output.read_text("utf-8").splitlines()))
        output.unlink()
        return tuple(
            [None if one["decision"] == "review" else one["total"] for one in results if one["question"] == name]
            for name in ("q7", "q1")
        )

    again = Class.starting(test.client, sheet.read_bytes(), RUBRIC, way="by_size")
    again.ok("PUT", "rubric", content=json.dumps(RUBRIC))
    assert marked() == (totals(again, "q7"), totals(again, "q1")) == ([2] * 15, [0] * 15)
    for number in (7, 1):
        if is_final:
            again.signed(f"questions/{number}/reopen", reason="It was fair").raise_for_status()
        again.call("PUT", f"questions/{number}/award", json={"marker": "head", "award": None}).raise_for_status()
    assert (totals(again, "q7"), totals(again, "q1")) == before
    assert is_final or marked("--count-again", "q7", "--count-again", "q1") == before


def test_an_answer_sheet_is_refused_as_a_roster(test):
    def given(*rows):
        return test.call("PUT", "roster?file=class.csv", content=as_csv(rows))

    for header, cells in (
        ("解答", "アイ"),
        ("問1", "アイ"),
        ("雲ができるのはなぜ？", ("空気が上昇して冷えるからです。", "水蒸気が凝結するからです。")),
    ):
        refused = given(("番号", "氏名", header), (1, "青木 花", cells[0]), (2, "井上 空", cells[1]))
        assert (refused.status_code, "is an answer sheet" in refused.text) == (422, True), header
    assert given(("番号", "氏名", "問1", "部活"), (1, "青木 花", "", "陸上"), (2, "井上 空", "", "美術")).is_success


def test_enter_leads_through_the_whole_test(page, api):
    test = starting(api)

    def go_on(selector):
        page.wait_for_selector("[name=onward]:enabled")
        page.keyboard.press("Enter")
        page.wait_for_selector(f"{selector} [name=onward]:enabled")

    page.evaluate("hash => location.hash = hash", f"#/exams/{test.id}")
    expect(page.locator(".question[data-question='6'] .notice")).to_contain_text("Check the key")
    go_on(".left-over")
    expect(page.locator(".tile .text")).to_have_text(["こうごうせい", "光合生"])
    page.keyboard.type("a1b0")
    go_on(".glance-page")
    page.keyboard.press("z")
    page.wait_for_selector(".left-over [name=onward]:enabled")
    assert left(test)[6:8] == [2, 1]
    go_on(".glance-page")
    assert (totals(test, "q7")[0], totals(test, "q8")[4]) == (1, 0)

    page.locator(".answer-count.doubted").click()
    page.get_by_text("Make it the only right answer").click()
    page.locator("dialog").get_by_text("Save").click()
    expect(page.locator(".answer-count.doubted")).to_have_count(0)
    page.locator("[data-question='8'] .answer-count.none").click()
    page.locator("dialog [data-score='1']").click()
    expect(page.locator("[data-question='8'] .answer-count.some")).to_contain_text("光合生")

    go_on(".grid-page")
    page.keyboard.press("3")
    go_on(".look-page")
    expect(page.locator("[name=onward]")).to_contain_text("Export the marks")
    page.get_by_role("link", name="Progress").click()
    page.get_by_label("More about q1").click()
    page.get_by_role("button", name="Give to everyone").click()
    page.locator("dialog").get_by_role("button", name="Give to everyone").click()
    expect(page.locator(".question .badge")).to_have_text("Given to everyone")
    page.get_by_text("Finalise the exam").click()
    page.locator("dialog").get_by_role("button", name="Finalise the exam").click()
    expect(page.get_by_text("✓ Finalised")).to_have_count(9)
    assert totals(test, "q1") == [1] * 15
