import inspect
import json

import pytest
from app.classroom import RUBRIC, Marker, as_csv, client_of, sheet, texts, truth

from konkyo import Grader
from konkyo._app.server import create_app
from konkyo._core.rubric import Criterion, QuestionRubric
from konkyo._exam.hints import rubric_suggestion
from konkyo._exam.library import Library
from konkyo._exam.similar_answers import differences
from konkyo.scorers import model_names


def scores(answer):
    return {name: mark["score"] for name, mark in answer["marks"].items()}


def test_a_wrong_guess_can_be_corrected_before_starting(client):
    content = as_csv([("id", "answer", "comment", "score"), ("1", "first", "it expands", "1"), ("2", "b", "none", "0")])
    exam = Marker(client, client.post("/v1/exams?file=../../class.csv", content=content).json()["id"])
    view = exam.ok("PATCH", "", json={"reading": {"text_columns": ["C"], "ignore_columns": ["B", "D"]}})
    assert [column["role"] for column in view["preview"]["columns"]] == ["id", "carried", "text", "carried"]
    assert (view["file"], view["preview"]["marked"]) == ("class.csv", 0)
    exam.ok("POST", "start")
    assert {answer["text"] for answer in exam.answers()} == {"it expands", "none"}
    assert exam.call("PATCH", "", json={"reading": {}}).json()["error"]["code"] == "started"


def test_a_sheet_with_a_fault_is_kept_for_mending_and_a_pdf_is_refused(client, library):
    content = as_csv([("id", "answer"), ("1", "one"), ("1", "two")])
    view = client.post("/v1/exams?file=class.csv", content=content).json()
    assert "class.csv, row 3: duplicate id" in view["preview"]["problem"]["message"]
    assert view["preview"]["rows"][2] == ["1", "two"]
    assert client.post(f"/v1/exams/{view['id']}/start").status_code == 422
    refused = client.post("/v1/exams?file=scan.pdf", content=b"%PDF-1.4")
    assert (refused.status_code, "PDF" in refused.json()["error"]["message"]) == (422, True)
    assert [path.name for path in library.folder.iterdir()] == [view["id"]]


def test_a_bad_rubric_is_refused_with_its_line(marker):
    reply = marker.call("PUT", "rubric?file=mine.yaml", content="questions:\n  q1:\n    promt: Why?\n")
    assert reply.status_code == 422
    assert reply.json()["error"]["message"].startswith("mine.yaml, line 3")


def test_before_any_marks_the_rubric_suggests_and_nothing_is_a_mark(marker):
    found = marker.ok("GET", "questions/1/next")
    answer = found["answer"]
    assert (answer["decision"], answer["purpose"], answer["total"]) == ("review", "sample", None)
    assert answer["suggestion"]["source"] == "rubric"
    assert {name: own["score"] for name, own in answer["suggestion"]["criteria"].items()} == truth(answer["text"])
    assert (found["progress"]["left"], found["progress"]["automatic"]) == (120, 0)
    assert "Pupil" not in json.dumps(found)
    assert marker.table("history.csv") == []
    assert all(json.loads(line)["criteria"] == {} for line in marker.export("marks.jsonl").splitlines())


def test_key_phrases_allow_for_inflection_and_count_code_points():
    criterion = Criterion(scores=(0, 1, 2), key_phrases=("膨張", "温度が下がる", "ion"))
    suggestion = rubric_suggestion(QuestionRubric(criteria={"A": criterion}), "𠮟😀、温度が下がり、station", "ja")
    assert (suggestion.criteria["A"].score, suggestion.criteria["A"].evidence) == (1, [(3, 9)])


def test_a_model_answer_suggests_where_there_are_no_key_phrases():
    rubric = QuestionRubric(model_answers=("the air expands and cools",), criteria={"A": Criterion(scores=(0, 1, 2))})
    suggested = [
        rubric_suggestion(rubric, text, "en").criteria["A"].score for text in ("The air expands, and cools", "no")
    ]
    assert suggested == [2, 0]


def test_identical_answers_are_marked_once(client):
    marker = Marker.starting(client, sheet(["It expands.", "It expands.", "", "  ", "It expands."]))
    answer = marker.next()
    assert answer["copies"] == 3
    marker.mark(answer, evidence={"A": [[3, 10]]})
    assert marker.next() is None
    results = [json.loads(line) for line in marker.export("marks.jsonl").splitlines()]
    assert [(own["id"], own["decision"], own["total"]) for own in results] == [
        (f"s00{n}", "marked" if total else "auto", total) for n, total in enumerate([1, 1, 0, 0, 1])
    ]
    assert results[4]["criteria"]["A"]["evidence"] == [[3, 10]]
    history = [(row["id"], row["by"], row["how"]) for row in marker.table("history.csv") if row["criterion"] == "A"]
    assert history[:2] == [("s000", "one", "sample"), ("s001", "one", "identical")]


def test_blanks_need_no_person_and_no_audit_and_outlast_a_change_of_settings(client):
    marker = Marker.starting(client, sheet(["It expands.", "", "  "]))
    marker.mark(marker.next())
    assert [marker.progress()[key] for key in ("stage", "automatic", "blank")] == ["done", 2, 2]
    marker.ok("PATCH", "", json={"budget": {"max_error": 0.02}})
    assert marker.progress()["left"] == 0
    marker.ok("PATCH", "", json={"budget": {"max_error": 0}})
    assert marker.next()["copies"] == 2


@pytest.mark.parametrize(("given", "left"), [(0, 0), (1, 2)])
def test_blanks_go_to_a_person_once_a_marker_has_credited_one(client, given, left):
    rows = [("id", "answer", "A_score", "B_score"), (1, "It expands.", 1, 0), (2, "", given, 0), (3, "", "", "")]
    assert Marker.starting(client, as_csv([*rows, (4, "", "", "")])).progress()["left"] == left


def test_twins_that_the_sheet_marks_differently_keep_their_marks(client):
    rows = [("id", "answer", "A_score", "B_score"), (1, "same", 1, 2), (2, "same", 0, 0), (3, "same", "", "")]
    marker = Marker.starting(client, as_csv(rows))
    results = [json.loads(line) for line in marker.export("marks.jsonl").splitlines()]
    assert [(own["decision"], own["total"]) for own in results] == [("marked", 3), ("marked", 0), ("review", None)]


def test_similar_answers_are_marked_and_undone_together(client):
    near = "Well the air expands as it rises up over the top of the hill."
    marker = Marker.starting(client, sheet([near, near.replace("Well ", ""), "Birds fly south in winter."]))
    answer = marker.ok("GET", f"answers/{marker.answers(search='well')[0]['id']}")
    (other,) = answer["similar"]
    together = [{"answer": other["id"], "version": other["version"]}]
    saved = marker.mark(answer, evidence={"A": [[13, 20]]}, together=together).json()
    mark = marker.ok("GET", f"answers/{other['id']}")["marks"]["A"]
    assert (mark["score"], mark["evidence"], mark["how"]) == (1, [[8, 15]], "group")
    assert marker.ok("DELETE", f"marks/{saved['id']}")["id"] == answer["id"]
    assert marker.progress()["left"] == 3


def test_differences_show_a_changed_word_and_a_missing_one():
    assert differences("気圧が低いから", "気圧が高いから") == [(3, 4)]
    assert differences("it is not wet", "it is wet") == [(6, 6)]


def test_undo_goes_back_one_save_at_a_time(marker):
    answer = marker.next()
    first = marker.mark(answer, {"A": 0, "B": 0}).json()["id"]
    second = marker.mark(marker.ok("GET", f"answers/{answer['id']}"), {"A": 1, "B": 0}).json()["id"]
    assert marker.call("DELETE", f"marks/{first}").status_code == 409
    assert scores(marker.ok("DELETE", f"marks/{second}")) == {"A": 0, "B": 0}
    assert scores(marker.ok("DELETE", f"marks/{first}")) == {}
    assert marker.next()["id"] == answer["id"]
    assert {row["status"] for row in marker.table("history.csv")} == {"replaced", "removed"}


def test_two_markers_get_different_answers_and_a_clash_is_refused(marker):
    answer = marker.next("one")
    assert marker.next("two")["id"] != answer["id"]
    marker.mark(answer, {"A": 1, "B": 2}, marker="one")
    clash = marker.mark(answer, {"A": 0, "B": 0}, marker="two")
    assert (clash.status_code, clash.json()["error"]["code"]) == (409, "conflict")
    assert "changed by one" in clash.json()["error"]["message"]
    assert scores(marker.ok("GET", f"answers/{answer['id']}")) == {"A": 1, "B": 2}


def test_a_clash_within_a_group_saves_none_of_it(marker):
    first, second = marker.answers()[:2]
    marker.mark(second, marker="two")
    assert marker.mark(first, together=[{"answer": second["id"], "version": 0}]).status_code == 409
    assert marker.progress()["marked"] == 1


@pytest.mark.parametrize(
    "fault",
    [
        {"scores": {"A": 1}},
        {"scores": {"A": 1, "B": 1}},
        {"scores": {"A": True, "B": 0}},
        {"evidence": {"A": [[0, 9999]]}},
        {"evidence": {"C": []}},
        {"marker": " "},
    ],
)
def test_a_faulty_mark_is_refused(client, fault):
    marker = Marker.starting(client, sheet(texts(2)))
    assert marker.mark(marker.next(), **fault).status_code == 422
    assert marker.progress()["marked"] == 0


def changed_rubric(**criterion_b):
    rubric = json.loads(json.dumps(RUBRIC))
    rubric["questions"]["q1"]["criteria"]["B"] |= criterion_b
    return json.dumps(rubric)


def test_changing_a_criterion_reopens_that_criterion_for_a_person(reviewed, train):
    before = reviewed.progress()
    rubric = changed_rubric(description="Vapour condenses, and the answer says where.")
    assert reviewed.call("PUT", "rubric", content=rubric).json()["error"]["code"] == "marks_affected"
    assert reviewed.progress() == before
    reviewed.ok("PUT", "rubric?marks=reopen", content=rubric)
    assert [reviewed.progress()[key] for key in ("marked", "automatic", "model")] == [0, 0, None]
    answer = reviewed.next()
    assert scores(answer) == {"A": truth(answer["text"])["A"]}
    reviewed.mark(answer, marker="two")
    marks = reviewed.ok("GET", f"answers/{answer['id']}")["marks"]
    assert (marks["A"]["marker"], marks["B"]["marker"]) == ("one", "two")


def test_keeping_marks_still_reopens_those_off_the_new_scale(marker):
    low, high = marker.answers()[:2]
    marker.mark(low, {"A": 1, "B": 0})
    saved = marker.mark(high, {"A": 1, "B": 2}).json()["id"]
    marker.ok("PUT", "rubric", content=changed_rubric(key_phrases=["drops"]))
    assert marker.progress()["marked"] == 2
    marker.ok("PUT", "rubric?marks=keep", content=changed_rubric(scores=[0, 1]))
    assert [scores(marker.ok("GET", f"answers/{own['id']}")) for own in (low, high)] == [{"A": 1, "B": 0}, {"A": 1}]
    assert marker.call("DELETE", f"marks/{saved}").status_code == 409


def test_every_model_can_be_chosen_and_no_other(client, marker):
    names = [model["name"] for model in client.get("/v1/models").json()["models"]]
    assert names == list(model_names())
    assert [marker.ok("PATCH", "", json={"model": name})["model"] for name in names] == names
    assert client.patch(f"/v1/exams/{marker.id}", json={"model": "nothing"}).status_code == 422


def test_an_exam_and_python_have_the_commands_default_model(tmp_path):
    with client_of(create_app(Library(tmp_path))) as client:
        assert client.post("/v1/exams?file=class.csv", content=sheet(texts(2))).json()["model"] == "auto"
    assert inspect.signature(Grader.fit).parameters["model"].default == "auto"
