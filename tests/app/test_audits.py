"""An audit in the app: its limits, who decides a disagreement, and how it passes to a spreadsheet and back."""

import json
from pathlib import Path

import pytest
from app.classroom import RUBRIC, Marker, as_csv, sheet, texts, totals, truth

from konkyo import Budget, read_sheet
from konkyo._cli.main import main


def wrongly(text):
    return {**truth(text), "A": 1 - truth(text)["A"]}


def audit(marker, size, errors, auditor="one"):
    marker.ok("POST", "questions/1/audit", json={"size": size})
    for number in range(size):
        answer = marker.next(auditor)
        assert (answer["purpose"], marker.progress()["left"]) == ("audit", 0)
        saved = marker.mark(answer, (wrongly if number < errors else truth)(answer["text"]), auditor)
    return saved.json()["id"]


def everyone_right():
    return {f"s{n:03}": sum(truth(text).values()) for n, text in enumerate(texts())}


@pytest.fixture
def mark(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def mark(content, *options):
        Path("in.csv").write_bytes(content)
        with pytest.raises(SystemExit) as stopped:
            main(["mark", "in.csv", "-o", "out.csv", *options])
        said = capsys.readouterr().err
        assert stopped.value.code == 0, said
        return said

    return mark


def test_a_second_person_decides_where_the_auditor_differs_and_the_count_stands(reviewed):
    audit(reviewed, 40, errors=19, auditor="careless")
    assert [reviewed.progress()[key] for key in ("stage", "disputed", "left")] == ["review", 19, 19]
    assert len(totals(reviewed)) == 120 - 19
    assert totals(reviewed).items() <= everyone_right().items()
    assert reviewed.signed("finalise").status_code == 409
    assert reviewed.next("careless") is None
    waiting = reviewed.next()
    assert waiting["reasons"][0]["code"] == "auditor_disagrees"
    assert "another marker must decide" in reviewed.mark(waiting, marker="careless").text
    assert reviewed.group([waiting], marker="careless").status_code == 409
    reviewed.ok("DELETE", f"marks/{reviewed.mark(waiting).json()['id']}")
    reviewed.mark_while("review")
    found = reviewed.progress()["audit"]
    assert [found[key] for key in ("errors", "overruled", "redone", "outcome")] == [19, 19, 0, "failed"]
    assert totals(reviewed) == everyone_right()


def test_an_audit_that_is_given_up_leaves_no_disputed_mark_as_final(reviewed):
    reviewed.ok("POST", "questions/1/audit", json={"size": 10})
    answer = reviewed.next()
    reviewed.mark(answer, wrongly(answer["text"]), "careless")
    assert reviewed.ok("DELETE", "questions/1/model")["disputed"] == 1
    assert totals(reviewed).items() <= everyone_right().items()


def test_the_size_that_is_offered_can_pass(reviewed):
    audit(reviewed, reviewed.progress()["audit_size"], errors=0)
    assert reviewed.progress()["audit"]["outcome"] == "passed"


def test_a_pass_does_not_outlive_the_sample_that_the_model_learned(reviewed, mark):
    audit(reviewed, 59, errors=0)
    reviewed.signed("finalise").raise_for_status()
    reviewed.signed("questions/1/reopen", reason="A slip").raise_for_status()
    sample = [answer for answer in reviewed.answers(decision="marked") if answer["purpose"] == "sample"]
    for answer in sample[: len(sample) // 3]:
        reviewed.ok("DELETE", f"marks/{answer['version']}")
    assert reviewed.progress()["audit"]["outcome"] == "passed"
    while answer := reviewed.next():
        reviewed.mark(answer, wrongly(answer["text"]))
    reviewed.signed("finalise").raise_for_status()
    assert [reviewed.progress()["audit"][key] for key in ("outcome", "revised")] == ["unproven", len(sample) // 3]
    report = reviewed.export("report.html").decode()
    assert "follow the earlier standard" in report
    assert "puts the automatic marks within the limit" not in report
    assert "follow the earlier standard" in mark(reviewed.export("marks.csv"))


def test_a_finalised_question_keeps_its_limits_its_marks_and_its_audit_when_reopened(client, train):
    rubric = {"questions": dict.fromkeys(("q1", "q2"), RUBRIC["questions"]["q1"])}
    rows = [(f"s{n}", name, text) for name in ("q1", "q2") for n, text in enumerate(texts())]
    marker = Marker.starting(client, as_csv([("id", "question", "answer"), *rows]), rubric)
    marker.mark_while("sample")
    train(marker)
    marker.mark_while("review", lambda: train(marker))
    audit(marker, 59, errors=0)
    marker.signed("finalise", question=1).raise_for_status()
    before = marker.progress()
    exam = marker.ok("PATCH", "", json={"budget": {"max_error": 0.01, "max_auto_error": 0.01}})
    assert [question["budget"]["max_error"] for question in exam["questions"]] == [0.05, 0.01]
    marker.signed("questions/1/reopen", reason="A slip").raise_for_status()
    assert marker.progress() == before | {"finalised": None}
    assert not train(marker)
    marker.signed("finalise", question=1).raise_for_status()
    assert marker.progress()["budget"] == before["budget"]
    marker.signed("questions/1/reopen", reason="Stricter").raise_for_status()
    assert marker.ok("DELETE", "questions/1/model")["budget"]["max_error"] == 0.01


def test_a_failed_audit_goes_with_the_marks_to_the_command_line_and_back(client, train, mark):
    marker = Marker.starting(client, sheet(texts() + texts(20)), budget={"max_error": 0.06})
    marker.mark_while("sample")
    train(marker)
    marker.mark_while("review", lambda: train(marker))
    marker.ok("POST", "questions/1/audit", json={"size": 40})
    for number in range(40):
        if (answer := marker.next()) and answer["purpose"] == "audit":
            marker.mark(answer, (wrongly if number < 12 else truth)(answer["text"]))
    for answer in marker.answers(decision="review")[:6]:
        marker.mark(answer, wrongly(answer["text"]))
    found, kept = marker.progress()["audit"], ("population", "size", "errors", "bound", "standing", "outcome", "budget")
    assert found["outcome"] == "failed"
    assert "Marked automatically" not in marker.export("feedback.html").decode()

    said = mark(marker.export("marks.csv"), "--tolerance", "1", "--report", "report.json")
    assert "The audit failed" in said
    assert "Every answer has a mark" not in said
    assert json.loads(Path("report.json").read_text())["marking"]["questions"]["q1"]["audit"] == found
    rows = read_sheet("out.csv")
    assert rows[0].earlier.options.budget == Budget(max_error=0.06)
    sample = {answer["text"] for answer in marker.answers() if answer["purpose"] == "sample"}
    assert {row.text for row in rows if row.earlier.drawn and row.scores and not row.picked} == sample

    again = Marker.starting(client, Path("out.csv").read_bytes())
    assert [again.progress()["audit"][key] for key in kept] == [found[key] for key in kept]
    assert (totals(again), again.ok("GET", "")["budget"]) == (totals(marker), found["budget"])
    assert {answer["text"] for answer in again.answers() if answer["purpose"] == "sample"} == sample
    assert "The audit failed" in again.export("report.html").decode()
    assert f"found {found['errors']} wrong among 40" in mark(again.export("marks.csv"))


def test_copies_of_an_answer_that_two_markers_dispute_wait_for_a_person(client):
    rows = [(1, "wet", 0, 3), (2, "wet", "", ""), (3, "dry", 3, 3), (4, "dry", "", "")]
    rubric = {"questions": {"q1": {"criteria": {"score": {"scores": [0, 1, 2, 3]}}}}}
    marker = Marker.starting(client, as_csv([("id", "answer", "score", "second_score"), *rows]), rubric)
    assert totals(marker) == {"1": 0, "3": 3, "4": 3}
    assert "different marks" in marker.table("marks.csv")[1]["Konkyo: reasons"]


def test_learning_afresh_does_not_clear_a_failed_audit(client, train):
    marker = Marker.starting(client, sheet(texts()))
    marker.mark_while("sample")
    train(marker)
    marker.mark_while("review", lambda: train(marker))
    marker.ok("POST", "questions/1/audit", json={"size": 20})
    for number in range(20):
        if (answer := marker.next()) and answer["purpose"] == "audit":
            marker.mark(answer, (wrongly if number < 3 else truth)(answer["text"]))
    assert (marker.progress()["audit"]["outcome"], marker.progress()["failed_before"]) == ("failed", False)
    marker.ok("DELETE", "questions/1/model")
    train(marker)
    progress = marker.progress()
    assert (progress["automatic"] > 0, progress["audit"], progress["failed_before"]) == (True, None, True)
    assert "Marked automatically" not in marker.export("feedback.html").decode()
    assert "the last audit failed" in marker.export("report.html").decode()
