"""A teacher's files that are not answers, given to the app or to `konkyo serve`. The class is synthetic."""

import pytest
from app.classroom import as_csv, client_at, server
from app.test_students import CLASS, HEADERS, MARKED, ROSTER, Teacher

ANSWERS = as_csv([HEADERS, *CLASS])


@pytest.mark.parametrize(
    ("content", "words"),
    [(as_csv(ROSTER), "is a roster"), (ANSWERS.decode("cp932", "replace").encode(), "garbled")],
    ids=["roster", "garbled"],
)
def test_a_file_that_is_no_sheet_leaves_no_exam(client, content, words):
    assert words in client.post("/v1/exams?ask=true&file=a.csv", content=content).json()["error"]["message"]
    assert client.get("/v1/exams").json()["exams"] == []


def test_serve_gives_its_sheet_a_roster(tmp_path):
    (tmp_path / "a.csv").write_bytes(ANSWERS)
    (tmp_path / "r.csv").write_bytes(as_csv(ROSTER))
    options = str(tmp_path / "a.csv"), "--roster", str(tmp_path / "r.csv")
    with server(tmp_path, *options) as (_, link), client_at(link) as client:
        assert list(Teacher(client, link.split("/")[-1].split("?")[0]).students()) == list(MARKED)
