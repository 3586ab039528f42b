"""The report's first screen says how the marks were really given, and follows the audit."""

import re
from datetime import datetime, timedelta, timezone
from typing import get_args

import pytest
from app.classroom import RUBRIC, Marker, as_csv, sheet, texts, truth

from konkyo import Answer, Budget, Mark, Result
from konkyo._cli.main import main
from konkyo._exam.history import _CODES
from konkyo._exam.views import ActionKind, How
from konkyo._marking.record import judge_marking, record_of


def english(html):
    html = re.sub(r'<span class="ja">.*?</span>|<(style|script)>.*?</\1>', "", html, flags=re.DOTALL)
    return " ".join(re.sub("<[^>]+>", " ", html).split())


def first_screen(marker):
    page = marker.export("report.html").decode()
    return english(page[page.index("<main>") : page.index('class="lines-to-sign"')])


def wrongly(text):
    return {**truth(text), "A": 1 - truth(text)["A"]}


def audit(marker, size, errors):
    marker.ok("POST", "questions/1/audit", json={"size": size})
    for number in range(size):
        answer = marker.next()
        saved = marker.mark(answer, (wrongly if number >= size - errors else truth)(answer["text"])).json()["id"]
    return saved


def test_a_class_marked_by_hand_has_a_report_with_every_question(client):
    rubric = {"questions": dict.fromkeys(("Rain", "Fog"), RUBRIC["questions"]["q1"])}
    rows = [(f"s{n}", question, text) for question in ("Rain", "Fog") for n, text in enumerate(texts(4))]
    marker = Marker.starting(client, as_csv([("id", "question", "answer"), *rows]), rubric, name="Autumn test")
    marker.group(marker.answers())
    assert first_screen(marker).startswith("Marking is not finished. Autumn test Begun 20")
    marker.group(marker.ok("GET", "questions/2/answers")["answers"])
    marker.signed("finalise", question=1)
    said = first_screen(marker)
    assert said.startswith("Every answer is marked, and no mark rests on a model.")
    assert re.search(r"Rain No audit needed 4 4 \(100.0%\) 0 0 0 .* Fog No audit needed 4 4 ", said)
    assert re.search("Rain Finalised by head, 20.* Fog Not finalised", said)


def test_a_missing_or_failed_audit_is_said_first_and_is_never_forgotten(reviewed):
    automatic = reviewed.progress()["automatic"]
    said = first_screen(reviewed)
    assert said.startswith("Automatic marks have not been audited")
    assert f"{automatic} ({automatic / 120:.1%})" in said
    audit(reviewed, 30, errors=10)
    said = first_screen(reviewed)
    assert said.startswith("The audit failed") and "10 wrong among 30 (33.3%)" in said
    reviewed.ok("PATCH", "questions/1?marks=reopen", json={"allow_automatic": False})
    reviewed.group(reviewed.answers(decision="review"))
    said = first_screen(reviewed)
    assert said.startswith("Every answer is marked, and no mark") and "10 wrong among 30" in said


def test_an_unproven_audit_gives_one_verdict_and_the_next_step_and_a_late_appeal_is_told(reviewed):
    audit(reviewed, 35, errors=1)
    reviewed.mark_while("review")
    reviewed.appeal("s000", {"A": 0, "B": 0}).raise_for_status()
    reviewed.signed("finalise").raise_for_status()
    reviewed.appeal("s001", {"A": 0, "B": 0}).raise_for_status()
    page = reviewed.export("report.html").decode()
    said = english(page)
    assert "Checks of the model" in said and not re.search(r'class="[^"]*\bpassed', page)
    assert "Next step Before you sign, have a person confirm or overwrite the automatic marks of q1." in said
    assert "q1: marks changed on appeal after it was finalised: 1." in said
    assert "Changed on appeal: 2. Of those, after finalising: 1." in said


def test_the_report_gives_its_readers_time_and_the_history_is_in_japanese(marker, browser, tmp_path):
    marker.mark(marker.next())
    (row, _), (code, _) = marker.table("history.csv?language=ja"), marker.table("history.csv")
    assert (row["状態"], row["採点方法"], row["操作"], row["得点"]) == ("有効", "見本の採点", "採点", code["score"])
    assert {*get_args(How), *get_args(ActionKind)} <= _CODES.keys()
    (tmp_path / "report.html").write_bytes(marker.export("report.html?language=ja"))
    tab = browser.new_page(timezone_id="Asia/Tokyo")
    tab.goto((tmp_path / "report.html").as_uri())
    begun = tab.locator("time").first
    in_tokyo = datetime.fromisoformat(begun.get_attribute("datetime")).astimezone(timezone(timedelta(hours=9)))
    assert begun.inner_text() == f"{in_tokyo:%Y-%m-%d %H:%M} JST"


def test_the_bound_follows_a_slip_that_is_undone_and_marks_that_people_replace(reviewed):
    slip = audit(reviewed, 35, errors=1)
    assert reviewed.progress()["audit"]["outcome"] == "unproven"
    reviewed.mark(reviewed.ok("DELETE", f"marks/{slip}"))
    before = reviewed.progress()["audit"]
    assert (before["errors"], before["outcome"]) == (0, "passed")
    said = first_screen(reviewed)
    assert (
        said.startswith("Every answer is marked, and the audit") and "made again after the result was shown: 1" in said
    )
    reviewed.group(reviewed.answers(decision="auto")[:2], wrongly)
    after = reviewed.progress()["audit"]
    assert [before[key] - after[key] for key in ("standing", "standing_wrong")] == [2, 2]


def test_answers_are_named_by_their_students_ids_and_a_renamed_criterion_is_explained(client, train):
    marker = Marker.starting(client, sheet(texts()))
    slip = marker.next()
    marker.mark(slip, wrongly(slip["text"]))
    marker.mark_while("sample")
    train(marker)
    marker.rename("A", "Expansion")
    said = english(marker.export("report.html").decode())
    assert f"s{texts().index(slip['text']):03} A Marker" in said
    assert "The criterion Expansion appears below under its earlier name, A." in said


def test_a_keys_marks_are_counted_apart_and_need_no_audit():
    def result(*by_key):
        marks = {str(n): Mark(1, 1, {1: 1}, by_key=own) for n, own in enumerate(by_key)}
        return Answer(text="wet"), Result(id="1", question="q", total=2, decision="auto", criteria=marks)

    records = (record_of([result(True, True), result(True, by_key)], Budget()) for by_key in (True, False))
    keyed, mixed = (judge_marking("", {"q": record}) for record in records)
    assert (keyed.verdict, keyed.questions["q"].by_key) == ("passed", 2)
    assert (mixed.headline.code, mixed.questions["q"].automatic) == ("unaudited", 1)


TWO_MARKERS = [("id", "answer", "score", "second_score"), (1, "wet", 0, 3), (2, "dry", 3, 0), (3, "cold", 3, 3)]
UP_TO_THREE = {"questions": {"q1": {"criteria": {"score": {"scores": [0, 1, 2, 3]}}}}}


def test_two_markers_who_differ_are_reported_until_a_third_has_looked(client):
    marker = Marker.starting(client, as_csv(TWO_MARKERS), UP_TO_THREE)
    assert "the first mark counts: 2." in first_screen(marker)
    marker.mark(marker.answers(search="wet")[0], {"score": 0})
    assert "the first mark counts: 1." in first_screen(marker)


def test_an_answer_that_awaits_a_third_marker_does_not_enter_with_the_first_mark(client, tmp_path):
    two, sent = tmp_path / "two.csv", tmp_path / "sent.csv"
    two.write_bytes(as_csv(TWO_MARKERS))
    with pytest.raises(SystemExit):
        main(["mark", str(two), "-o", str(sent), "--model", "quick", "--max-gap", "1"])
    marker = Marker(client, client.post("/v1/exams?file=sent.csv", content=sent.read_bytes()).json()["id"])
    assert "awaits a third marker (2 in all)" in marker.call("POST", "start").json()["error"]["message"]
