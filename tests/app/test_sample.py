"""Which of a sheet's marks the app takes for a random sample, and what `/v1/grade` does when answers drift."""

import random

import pytest
from app.classroom import Marker, as_csv, client_of
from english import english_answers

from konkyo import Grader
from konkyo._app.server import create_app
from konkyo._exam.instant_grading import Service

POOL = list({answer.text: answer for answer in english_answers(3000)}.values())
WEAK = [answer for answer in POOL[400:] if not answer.scores["pressure"]]
TRUTH = {answer.text: dict(answer.scores) for answer in POOL}
RUBRIC = {"questions": {"q1": {"criteria": {name: {"scores": [0, 1]} for name in ("pressure", "boiling")}}}}


def started(client, marked, unmarked, scatter=False, **settings):
    rows = [(a.id, a.text, *a.scores.values()) for a in marked] + [(a.id, a.text, "", "") for a in unmarked]
    if scatter:
        random.Random(0).shuffle(rows)
    return Marker.starting(
        client, as_csv([("id", "answer", "pressure_score", "boiling_score"), *rows]), RUBRIC, **settings
    )


def mark_the_sample(marker):
    count = 0
    while marker.progress()["stage"] == "sample":
        answer, count = marker.next(), count + 1
        assert marker.mark(answer, TRUTH[answer["text"]]).status_code == 201
    return count


def said(marker):
    return " ".join(note["message"] for note in marker.progress()["notes"])


def test_a_first_class_teaches_and_the_whole_sample_is_drawn_from_the_others(client, train):
    marker = started(client, WEAK[:100], POOL[:150])
    assert "lie together" in said(marker)
    assert mark_the_sample(marker) == marker.progress()["sample_size"] == 60
    train(marker)
    assert marker.progress()["automatic"] > 60
    assert "Konkyo drew the marked answers at random" in said(marker)


def test_scattered_marks_that_are_like_the_rest_are_the_sample(client, train):
    marker = started(client, POOL[:100], POOL[100:250], scatter=True)
    assert (mark_the_sample(marker), train(marker)) == (0, True)
    assert marker.progress()["automatic"] > 100
    assert "Checked: the marked answers lie scattered" in said(marker)


@pytest.mark.parametrize("how", [{"scatter": True}, {"marks_are_random": True}], ids=str)
def test_marks_that_prove_unlike_the_rest_give_way_to_a_drawn_sample(client, train, how):
    marker = started(client, WEAK[:100], POOL[:150], **how)
    assert (mark_the_sample(marker), train(marker), marker.progress()["automatic"]) == (0, True, 0)
    assert "differ from the unmarked ones" in said(marker)
    assert (mark_the_sample(marker), train(marker)) == (60, True)
    assert marker.progress()["automatic"] > 60


def test_instant_marks_stop_once_the_recent_answers_have_drifted_and_return_when_they_are_alike(library):
    grader = Grader.fit(POOL[:200], model="quick")
    client = client_of(create_app(library, Service(grader, grader.budget)))

    def automatic(answers, at_once):
        bodies = [[{"text": a.text} for a in answers[at : at + at_once]] for at in range(0, len(answers), at_once)]
        replies = [client.post("/v1/grade", json={"answers": body}).json()["results"] for body in bodies]
        return [result["decision"] == "auto" for results in replies for result in results]

    drifting = automatic(WEAK[:40], 1)
    assert (sum(drifting[:19]) > 15, sum(drifting[25:])) == (True, 0)
    assert sum(automatic(POOL[200:800], 10)[-100:]) > 80
