"""A team of markers in the app: naming, blind second marks, agreed answers in the queue, and withdrawing."""

import io
import json
import zipfile
from pathlib import Path

import pytest
from app.classroom import RUBRIC, Class, Marker, sheet, texts, totals, truth
from app.test_spreadsheet_parity import Commands, rows_in, saved

from konkyo import Grader

TEAM = ("Ann", "Bo", "Cy")


def wrong(text):
    return truth(text) | {"A": 1 - truth(text)["A"]}


def second(exam, marker):
    return exam.ok("GET", "questions/1/next", params={"marker": marker, "second": True})["answer"]


def look(exam):
    return exam.ok("GET", "questions/1/second-look")


def withdraw(exam, whose, **more):
    return exam.signed("withdrawals", whose=whose, reason="Too kind", **more)


def share_out(exam, answers, scores=lambda marker: truth):
    for at, name in enumerate(TEAM):
        exam.group(answers[at::3], scores(name), name).raise_for_status()


@pytest.fixture
def audited(marker, train):
    """Three people have marked the sample, and Cy has finished an audit."""
    share_out(marker, [answer for answer in marker.answers() if answer["purpose"] == "sample"])
    assert train(marker)
    if left := marker.answers(decision="review"):
        marker.group(left, marker="Bo")
    marker.ok("POST", "questions/1/audit", json={"size": 2})
    for _ in range(2):
        marker.mark(marker.next("Cy"), marker="Cy").raise_for_status()
    return marker


def test_a_lenient_marker_is_named_and_stays_so_when_the_marks_are_corrected(marker):
    share_out(marker, marker.answers(), lambda name: (lambda text: truth(text) | {"B": 2}) if name == "Bo" else truth)
    marker.group(
        [one for one in marker.answers() if one["marks"]["B"]["score"] != truth(one["text"])["B"]], marker="head"
    )
    team = marker.ok("GET", "markers")
    assert [(one["name"], one["marks"], one["named"]) for one in team["markers"][:3]] == [
        ("Bo", 40, "lenient"), ("Ann", 40, None), ("Cy", 40, None),
    ]  # fmt: skip
    assert "Bo gives higher marks" in marker.export("report.html").decode()


def test_a_slip_goes_blind_to_somebody_else_and_a_person_decides(marker):
    slip, *rest = marker.answers()[:70]
    marker.mark(slip, wrong(slip["text"]), "Ann")
    share_out(marker, rest)
    before = totals(marker)
    assert look(marker)["doubtful"][0]["id"] == slip["id"] != second(marker, "Ann")["id"]
    blind = second(marker, "Bo")
    assert (blind["id"], blind["marks"], blind["total"]) == (slip["id"], {}, None)
    assert marker.mark(blind, marker="Ann").status_code == 409
    save = marker.mark(blind, marker="Bo").json()
    assert marker.mark(blind, marker="Bo").json() == save
    assert marker.ok("DELETE", f"marks/{save['id']}?marker=Bo") == blind
    assert look(marker)["disputed"] == []
    marker.mark(blind, marker="Bo")
    (disputed,) = look(marker)["disputed"]
    assert [mark["marker"] for mark in disputed["marks"]] == ["Ann", "Bo"]
    assert second(marker, "Bo")["id"] != slip["id"] == second(marker, "Cy")["id"]
    assert totals(marker) == before
    assert "two markers differ, and the first mark counts: 1." in marker.export("report.html").decode()
    marker.signed("upheld", answer=slip["id"], version=disputed["version"]).raise_for_status()
    assert (look(marker)["disputed"], totals(marker)) == ([], before)


def test_agreed_answers_are_slipped_in_once_each_and_keep_their_marks(marker):
    marker.group(marker.answers()[:2], marker="Ann")
    for _ in range(2):
        marker.mark(second(marker, "Bo"), marker="Bo")
    agreed = {answer["id"]: answer for answer in marker.answers(decision="marked")}
    marker.call("PUT", "questions/1/slipping", json={"marker": "head", "on": True}).raise_for_status()
    seen = []
    for _ in range(32):
        seen.append(answer := marker.next("Cy"))
        marker.mark(answer, (wrong if answer["id"] in agreed else truth)(answer["text"]), "Cy").raise_for_status()
    slipped = [answer for answer in seen if answer["id"] in agreed]
    assert sorted((one["id"], one["marks"], one["purpose"]) for one in slipped) == [
        (n, {}, "sample") for n in sorted(agreed)
    ]
    assert all(marker.ok("GET", f"answers/{n}")["marks"] == one["marks"] for n, one in agreed.items())
    (cy,) = (one for one in marker.ok("GET", "markers")["markers"] if one["name"] == "Cy")
    assert (cy["shared"], cy["with_others"], look(marker)["disputed"]) == (2, 0, [])


def test_withdrawing_takes_the_marks_the_model_and_the_audit_and_others_mark_again(audited, train):
    by_ann = {one["id"]: one for one in audited.answers(decision="marked") if one["marks"]["A"]["marker"] == "Ann"}
    assert "Audited by Cy." in audited.export("report.html").decode()
    action = withdraw(audited, "Ann").json()["id"]
    progress = audited.progress()
    assert (progress["automatic"], progress["audit"], progress["sample_left"]) == (0, None, len(by_ann))
    assert not train(audited)
    assert audited.next("Ann")["id"] not in by_ann
    again = audited.next("Bo")
    assert again["id"] in by_ann
    assert audited.mark(again, marker="Ann").status_code == 409
    assert f"head withdrew the marks that Ann gave to {len(by_ann)} answers" in audited.export("report.html").decode()
    assert {one["by"] for one in audited.ok("GET", "history?marker=Ann")["actions"]} == {"Ann"}
    assert withdraw(audited, "Ann").status_code == 409

    audited.mark(again, marker="Bo").raise_for_status()
    for verb, left in (("undo", 0), ("redo", len(by_ann) - 1), ("undo", 0)):
        audited.signed(f"history/{action}/{verb}").raise_for_status()
        assert audited.progress()["sample_left"] == left
    markers = {
        one["id"]: one["marks"]["A"]["marker"] for one in audited.answers(decision="marked") if one["id"] in by_ann
    }
    assert markers == dict.fromkeys(by_ann, "Ann") | {again["id"]: "Bo"}
    assert train(audited) and audited.progress()["automatic"]


def test_a_withdrawal_reaches_rescaled_marks_and_groups_but_no_finalised_question(client):
    group = Class.starting(client, sheet(texts(9)))
    share_out(group, group.answers())
    rubric = group.ok("GET", "")["rubric"]
    rubric["questions"]["q1"]["criteria"]["B"]["scores"] = [0, 4]
    group.ok("PUT", "rubric?marks=remark&marker=head", content=json.dumps(rubric))
    group.signed("finalise").raise_for_status()
    assert withdraw(group, "Ann").json()["error"]["code"] == "finalised"
    group.signed("questions/1/reopen", reason="A complaint").raise_for_status()
    withdraw(group, "Ann").raise_for_status()
    assert [answer["marks"] for answer in group.answers(decision="review")] == [{}] * 3
    assert (group.screen(marker="Ann")["cards"], bool(group.screen(marker="Bo")["cards"])) == ([], True)


def test_a_sheet_s_markers_keep_their_names(client):
    rows = [f"{n},{text},{truth(text)['A']},{truth(text)['B']},{TEAM[n % 3]}" for n, text in enumerate(texts(9))]
    exam = Marker.starting(client, "\n".join(["id,answer,A_score,B_score,marker", *rows]).encode())
    assert [(one["name"], one["marks"]) for one in exam.ok("GET", "markers")["markers"]] == [(n, 3) for n in TEAM]


def test_no_automatic_mark_shows_during_an_audit_and_the_audited_model_is_exported(reviewed, train, tmp_path):
    reviewed.ok("POST", "questions/1/audit", json={"size": 1})
    hidden = reviewed.answers(decision="auto", students=True)
    assert {(one["total"], one["suggestion"], one["students"][0]["total"]) for one in hidden} == {(None, None, None)}
    assert reviewed.student(hidden[0]["students"][0]["id"])["given"] == {}
    reviewed.mark(reviewed.next())
    (audited,) = {one["suggestion"]["source"] for one in reviewed.answers(decision="auto")}
    reviewed.ok("POST", "questions/1/model")
    assert train(reviewed)
    zipfile.ZipFile(io.BytesIO(reviewed.export("model.zip"))).extractall(tmp_path / "next year")
    (result,) = Grader.load(tmp_path / "next year" / "model").predict([hidden[0]["text"]])
    assert (result.model, result.decision, reviewed.progress()["model"]) == (audited, "auto", audited)


def test_the_report_names_every_model_after_late_answers(audited, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    audited.signed("finalise").raise_for_status()
    rows, commands = rows_in(audited.export("marks.csv")), Commands(capsys)
    late = [dict.fromkeys(rows[0], "") | {"id": f"late{n}", "answer": f"So {text}"} for n, text in enumerate(texts(30))]
    Path("rubric.json").write_text(json.dumps(RUBRIC))
    commands.mark(saved(rows + late), "--report", "report.json")
    report = json.loads(Path("report.json").read_text(encoding="utf-8"))
    given = {one["suggestion"]["source"] for one in audited.answers(decision="auto")}
    old, new = report["marking"]["questions"]["q1"]["models"]
    assert ({old}, new) == (given, report["questions"]["q1"]["model"])
    assert f"several models gave the automatic marks: {old}, {new}." in commands.said
