"""What may calibrate the budget, what a model may publish, and what an audit may claim."""

import io
import json
from types import SimpleNamespace

import pytest
from app.classroom import Marker, as_csv, texts, truth
from openpyxl import load_workbook

from konkyo._exam import training
from konkyo._marking.sample import roles_of


def card(number, text=None, sampled=0, leader=None, done=True):
    return SimpleNamespace(id=number, text=text or str(number), sampled=sampled, leader=leader, done=done)


def test_only_sampled_answers_that_were_marked_apart_from_each_other_calibrate():
    roles = roles_of(
        [
            card(1, sampled=1),
            card(2, sampled=2),  # Drawn twice: a third copy would never reach the model.
            card(3, sampled=1),
            card(4, sampled=1, leader=3),
            card(5, sampled=1),
            card(6, leader=5),  # It would tell the model the mark of 5.
            card(7),  # Picked for being hard.
            card(8, text="1"),
            card(9, done=False),
        ]
    )
    assert [taught.id for taught in roles.teaching] == [1, 2, 3, 4, 5, 7]
    assert roles.calibrating == {1, 5}


def before_learning(monkeypatch, act):
    learn = training.learn

    def acting_first(answers, **options):
        act(answers)
        return learn(answers, **options)

    monkeypatch.setattr(training, "learn", acting_first)


def test_hard_answers_teach_but_do_not_calibrate(marker, train, monkeypatch):
    given = []
    before_learning(monkeypatch, given.extend)
    sample = {str(answer["id"]) for answer in marker.answers() if answer["purpose"] == "sample"}
    hard = next(answer for answer in marker.answers() if answer["purpose"] == "review")
    marker.mark(hard)
    assert not train(marker)
    marker.mark_while("sample")
    assert train(marker)
    assert ({answer.id for answer in given if answer.scores and not answer.picked}, len(sample)) == (sample, 40)
    assert {answer.id for answer in given if answer.scores} == {*sample, str(hard["id"])}


@pytest.mark.parametrize(("are_random", "sample_is_marked"), [(True, True), (False, False)])
def test_a_sheets_own_marks_are_the_sample_only_if_a_person_says_so(client, are_random, sample_is_marked):
    rows = [(n, text, *(truth(text).values() if n < 50 else ("", ""))) for n, text in enumerate(texts())]
    marker = Marker.starting(
        client, as_csv([("id", "answer", "A_score", "B_score"), *rows]), marks_are_random=are_random
    )
    progress = marker.progress()
    assert (progress["sample_left"] == 0, progress["learning"]) == (sample_is_marked, sample_is_marked)
    assert progress["sample_size"] == (50 if are_random else 40)


def test_the_least_sure_comes_first_and_its_suggestion_is_never_exported_as_a_mark(marker, train):
    marker.ok("PATCH", "questions/1", json={"allow_automatic": False})
    marker.mark_while("sample")
    train(marker)
    answer, progress = marker.next(), marker.progress()
    assert (answer["suggestion"]["source"], answer["total"], progress["left"]) == (progress["model"], None, 80)
    waiting = [own for line in marker.export("marks.jsonl").splitlines() if (own := json.loads(line))["model"]]
    assert {own["decision"] for own in waiting} == {"review"}
    assert answer["text"] in {
        texts()[int(own["id"][1:])] for own in waiting if own["confidence"] == min(w["confidence"] for w in waiting)
    }
    assert len(marker.table("history.csv")) == 2 * 40
    header, *rows = load_workbook(io.BytesIO(marker.export("marks.xlsx"))).active.values
    total = next(index for index, name in enumerate(header) if "total" in name.lower())
    assert sum(row[total] not in (None, "") for row in rows) == 40


def test_a_mark_given_during_training_stands(marker, train, monkeypatch):
    marker.mark_while("sample")
    answer = marker.next()
    contrary = {"A": 1 - truth(answer["text"])["A"], "B": 0}
    before_learning(monkeypatch, lambda _: marker.mark(answer, contrary))
    train(marker)
    after = marker.ok("GET", f"answers/{answer['id']}")
    assert (after["decision"], after["total"]) == ("marked", contrary["A"])
    assert marker.progress()["automatic"] > 0


def test_a_model_trained_under_an_older_budget_is_not_published(marker, train, library, monkeypatch):
    marker.mark_while("sample")
    stricter = {"budget": {"max_auto_error": 0.09}}
    before_learning(monkeypatch, lambda _: marker.ok("PATCH", "", json=stricter))
    train(marker)
    assert [marker.progress()[key] for key in ("model", "automatic", "learning")] == [None, 0, True]
    assert list((library.exam(marker.id).folder / "models").iterdir()) == []


def test_the_sample_can_grow_but_not_shrink_and_is_marked_without_the_model(reviewed):
    assert reviewed.call("PATCH", "questions/1", json={"sample_size": 30}).status_code == 422
    progress = reviewed.ok("PATCH", "questions/1?marks=reopen", json={"sample_size": 90})
    assert (progress["stage"], progress["automatic"]) == ("sample", 0)
    assert reviewed.next()["suggestion"]["source"] == "rubric"


def test_switching_automatic_marks_off_gives_their_count_first(reviewed):
    automatic = reviewed.progress()["automatic"]
    error = reviewed.call("PATCH", "questions/1", json={"allow_automatic": False}).json()["error"]
    assert (error["code"], f"withdraws {automatic} automatic marks" in error["message"]) == ("marks_affected", True)
    assert reviewed.progress()["automatic"] == automatic
    assert reviewed.ok("PATCH", "questions/1?marks=reopen", json={"allow_automatic": False})["automatic"] == 0


def test_an_audit_needs_the_review_to_be_finished(marker):
    assert marker.call("POST", "questions/1/audit", json={}).json()["error"]["code"] == "not_ready"


def test_the_audit_is_blind_and_its_bound_belongs_to_one_model(reviewed, train):
    before = reviewed.progress()
    reviewed.ok("POST", "questions/1/audit", json={"size": 20})
    assert reviewed.call("POST", "questions/1/audit", json={}).status_code == 409
    first = reviewed.next()
    assert (first["purpose"], first["suggestion"], first["total"], first["similar"]) == ("audit", None, None, [])
    assert [own["suggestion"] for own in reviewed.answers(decision="auto") if own["purpose"] == "audit"] == [None] * 20
    slip = reviewed.mark(first).json()["id"]
    reviewed.ok("DELETE", f"marks/{slip}")
    reviewed.mark(first, {**truth(first["text"]), "A": 1 - truth(first["text"])["A"]})
    assert [reviewed.progress()["audit"][key] for key in ("checked", "errors", "bound")] == [1, None, None]
    reviewed.mark_while("audit")
    assert not train(reviewed)

    audit = reviewed.progress()["audit"]
    assert (audit["model"], audit["population"], audit["errors"]) == (before["model"], before["automatic"], 1)
    assert audit["bound"] == pytest.approx(0.2161, abs=1e-4)  # Clopper-Pearson, 1 in 20.
    assert "at most 21.7 % of those marks" in reviewed.export("marks.html").decode()
    reviewed.mark(reviewed.ok("GET", f"answers/{first['id']}"))
    # A correction made after the result is out is not blind, so the errors stand.
    assert [reviewed.progress()["audit"][key] for key in ("errors", "bound")] == [1, audit["bound"]]

    withdrawn = reviewed.ok("DELETE", "questions/1/model")
    assert (withdrawn["audit"], withdrawn["automatic"], withdrawn["marked"]) == (None, 0, before["marked"] + 20)


def test_every_export_of_a_finished_class(reviewed):
    progress, history = reviewed.progress(), reviewed.table("history.csv")
    assert {(row["id"], row["criterion"]): int(row["score"]) for row in history} == {
        (f"s{n:03}", name): score for n, text in enumerate(texts()) for name, score in truth(text).items()
    }
    automatic = [row for row in history if row["how"] == "auto"]
    assert (len(automatic), {row["by"] for row in automatic}) == (2 * progress["automatic"], {progress["model"]})
    assert all(row["at"].endswith("+00:00") for row in history)
    assert "Pupil007" in reviewed.export("feedback.html").decode()
    assert "have not been audited" in reviewed.export("marks.html").decode()
    assert progress["model"] in reviewed.export("report.html").decode()
    assert load_workbook(io.BytesIO(reviewed.export("gradebook.xlsx"))).active.max_row == 121
    assert "Vapour condenses." in reviewed.export("rubric.yaml").decode()
