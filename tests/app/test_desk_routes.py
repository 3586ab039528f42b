"""What the desk asks of the server: putting off, searching, suggestions, and questions with answer keys."""

import csv
import json
from dataclasses import replace

from app.classroom import Marker, as_csv, sheet, texts, totals

from konkyo._core.records import UnmetClaim
from konkyo._demo import demo_rubric, demo_sheet
from konkyo._exam import training
from konkyo._files.rubrics import read_rubric, rubric_to_dict
from konkyo._text.phrases import whole_phrases

KEYED = {"scores": [0, 1], "key": {"number": 2.5, "unit": "g/cm3"}}


def put_off(marker, answers):
    for answer in answers:
        assert marker.call("POST", f"answers/{answer['id']}/later").status_code == 204
    return {answer["id"] for answer in answers}


def waiting(marker):
    return {own["id"] for own in marker.answers(decision="review")}


def test_no_model_marks_an_answer_that_was_put_off(marker, train, monkeypatch):
    marker.mark_while("sample")
    rest, publish = marker.answers(decision="review"), training._publish
    kept = put_off(marker, rest[:4])

    def publish_after_more_are_put_off(*arguments):
        kept.update(put_off(marker, rest[4:8]))
        publish(*arguments)

    monkeypatch.setattr(training, "_publish", publish_after_more_are_put_off)
    assert train(marker)
    assert marker.progress()["automatic"] > 30
    # This one became automatic while it was on the screen.
    kept |= put_off(marker, marker.answers(decision="auto")[:1])
    assert len(kept) == 9
    assert kept <= waiting(marker)


def test_putting_off_an_audited_answer_leaves_the_audit_as_it_was_drawn(reviewed):
    before = reviewed.ok("POST", "questions/1/audit", json={"size": 3})
    put_off(reviewed, [reviewed.next()])
    assert reviewed.progress() == before


def test_a_search_puts_the_student_first_whatever_the_width(client):
    rows = [(n, f"生徒{n}番", f"１０ ℃ で{n}回") for n in range(100, 124)] + [(10, "佐藤 太郎", "Ｈ２Ｏ")]
    marker = Marker.starting(client, as_csv([("学籍番号", "氏名", "解答"), *rows]))
    for search, student in (("10", "10"), ("１２３", "123"), ("佐藤太郎", "10"), ("佐藤　太郎", "10")):
        (first,) = marker.answers(search=search, students=True)[0]["students"]
        assert (first["id"], first["sought"]) == (student, True)
    assert [own["text"] for own in marker.answers(search="h2o")] == ["Ｈ２Ｏ"]


def test_the_evidence_that_a_digit_accepts_is_whole_phrases(client, train):
    rows = list(csv.DictReader(demo_sheet().read_text(encoding="utf-8-sig").splitlines()))[:80]
    scores = {row["解答"]: {name: int(row[f"{name}_得点"]) for name in "ABC"} for row in rows}
    marker = Marker.starting(client, sheet(scores), rubric_to_dict(read_rubric(demo_rubric())))
    sample = [own for own in marker.answers() if own["purpose"] == "sample"]
    marker.group(sample, scores.get)
    assert train(marker)
    for answers in (sample, [own for own in marker.answers() if not own["marks"]]):
        found = [(own["text"], mark["evidence"]) for own in answers for mark in own["suggestion"]["criteria"].values()]
        assert sum(bool(spans) for _, spans in found) > 20
        for text, spans in found:
            assert list(map(list, whole_phrases(text, map(tuple, spans), "ja"))) == spans


def test_a_suggestion_carries_its_unmet_claims(marker, train, monkeypatch):
    grade, unmet = training.Grader.unchecked_results, (UnmetClaim("The air expands.", ((0, 2),)),)

    def with_unmet(grader, answers, budget):
        return [
            replace(own, criteria={name: replace(mark, unmet=unmet) for name, mark in own.criteria.items()})
            for own in grade(grader, answers, budget)
        ]

    monkeypatch.setattr(training.Grader, "unchecked_results", with_unmet)
    marker.mark_while("sample")
    train(marker)
    suggested = marker.answers(decision="auto")[0]["suggestion"]["criteria"]["A"]
    assert suggested["unmet"] == [{"claim": "The air expands.", "contradicted_by": [[0, 2]]}]


def set_criteria(marker, **criteria):
    marker.ok("PUT", "rubric?affected=keep", content=json.dumps({"questions": {"q1": {"criteria": criteria}}}))


def test_keys_alone_need_no_sample_and_only_doubts_go_to_a_person(client, train):
    answers = ["2.5 g/cm3", "2.50g/cm³", "50÷20", *(f"{n} g/cm3" for n in range(3, 60))]
    marker = Marker.starting(client, sheet(answers), {"questions": {"q1": {"criteria": {"A": KEYED}}}})
    assert marker.progress()["sample_size"] == 0
    assert train(marker)
    assert list(totals(marker).values()) == [1, 1, *[0] * 57]
    assert marker.mark(marker.next(), {"A": 1}).is_success
    assert (marker.progress()["stage"], marker.next()) == ("done", None)
    assert "no mark rests on a model" in marker.export("report.html").decode()
    assert marker.signed("finalise").is_success


def test_the_sample_follows_the_keys_in_a_changed_rubric(client):
    marker = Marker.starting(client, sheet(texts(60)))
    set_criteria(marker, A=KEYED)
    assert (marker.progress()["sample_size"], marker.progress()["sample_left"]) == (0, 0)
    set_criteria(marker, A=KEYED, B={"scores": [0, 2]})
    assert marker.progress()["sample_left"] == 40
