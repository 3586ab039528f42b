"""A comment reaches its own students in every export, and nobody else."""

import io
import json
import re

import pytest
from app.classroom import Marker, as_csv, sheet, totals
from openpyxl import Workbook, load_workbook

from konkyo import Result, read_sheet

ANSWERS = ["it expands", "it expands", "it condenses", "it is cold"]


@pytest.fixture
def group(client):
    marker = Marker.starting(client, sheet(ANSWERS))
    marker.group(marker.answers())
    return marker


def write(marker, text, question=1, **audience):
    return marker.ok("POST", f"questions/{question}/comments", json={"text": text, "audience": audience or None})["id"]


def give(marker, comment, given=True, **whom):
    return marker.ok("POST", f"comments/{comment}/students", json={"given": given, **whom})


def card(marker, text):
    return marker.answers(search=text)[0]["id"]


def reached(marker):
    """Each student's comments, on which the records and the feedback pages must agree."""
    records = [json.loads(line) for line in marker.export("marks.jsonl").splitlines()]
    pages = marker.export("feedback.html").decode().split("<article")[1:]
    printed = ["".join(re.findall(r'class="lines comment">.*?</b> (.*?)</p>', page)) for page in pages]
    assert printed == [own.get("comment", "").replace("\n", "&#10;") for own in records]
    assert [Result.from_record(own).id for own in records] == [own["id"] for own in records]
    return [own.get("comment", "") for own in records]


def test_a_comment_is_written_once_and_reworded_for_all_who_have_it(group):
    comment, before = write(group, "Say why."), totals(group)
    assert give(group, comment, cards=[card(group, "expands")]) == [0, 1]
    assert write(group, " Say why. ") == comment
    assert give(group, comment, cards=[card(group, "expands")], students=[3]) == [3]
    assert give(group, comment, False, students=[1, 2]) == [1]
    assert group.signed("finalise").is_success
    assert group.call("PUT", f"comments/{comment}", json={"seen": "Say why.", "text": "Why?"}).is_success
    assert reached(group) == ["Why?", "", "", "Why?"]
    assert [own["id"] for own in group.ok("GET", f"comments/{comment}/students")] == ["s000", "s003"]

    for method, more in (("PUT", {"text": "From an older tab."}), ("DELETE", {})):
        assert group.call(method, f"comments/{comment}", json={"seen": "Say why.", **more}).status_code == 409
    assert group.call("DELETE", f"comments/{comment}", json={"seen": "Why?"}).is_success
    assert (reached(group), totals(group)) == ([""] * 4, before)
    assert write(group, "Another.") != comment


def test_a_criterions_comment_follows_marks_appeals_and_renames(client):
    marker = Marker.starting(client, sheet(ANSWERS))
    write(marker, "No A.", criterion="A")
    write(marker, "Good B.", criterion="B", score=2)
    assert reached(marker) == [""] * 4
    marker.group(marker.answers())
    assert reached(marker) == ["", "", "No A.\nGood B.", "No A."]
    marker.appeal("s001", {"A": 0, "B": 0})
    assert marker.rename("A", "Air").is_success
    assert reached(marker) == ["", "No A.", "No A.\nGood B.", "No A."]
    first, _ = marker.ok("GET", "questions/1/comments?counted=true")
    assert (first["audience"], first["students"]) == ({"criterion": "Air", "score": None}, 3)

    only_b = {"questions": {"q1": {"criteria": {"B": {"scores": [0, 2]}}}}}
    marker.ok("PUT", "rubric?marks=keep", content=json.dumps(only_b))
    assert reached(marker) == ["", "", "Good B.", ""]


def test_a_comment_cannot_stray_to_another_question_or_a_score_that_is_not_there(client):
    marker = Marker.starting(client, as_csv([("id", "q1", "q2"), ("a", "it expands", "it cools")]), {"questions": {
        name: {"criteria": {"A": {"scores": [0, 1]}}} for name in ("q1", "q2")}})  # fmt: skip
    second, by_score = write(marker, "For q2.", 2), write(marker, "By score.", criterion="A")
    for comment, whom in ((second, {"students": [0, 1]}), (second, {"cards": [99]}), (by_score, {"students": [0]})):
        assert marker.call("POST", f"comments/{comment}/students", json={"given": True, **whom}).status_code == 422
    for text, audience in (("x", {"criterion": "Z"}), ("x", {"criterion": "A", "score": 7}), (" ", None)):
        assert marker.call("POST", "questions/1/comments", json={"text": text, "audience": audience}).status_code == 422
    assert "comment" not in marker.export("marks.jsonl").decode()

    give(marker, second, students=[1])
    (row,) = marker.table("marks.csv")
    assert (row["Konkyo: q1 comment"], row["Konkyo: q2 comment"]) == ("", "For q2.")


def workbook(rows):
    book, content = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


def records(rows):
    header, *rest = rows
    keys = [{"answer": "text"}.get(key, key) for key in header]
    return "\n".join(json.dumps(dict(zip(keys, row, strict=True))) for row in rest).encode()


@pytest.mark.parametrize("has_column", [True, False])
@pytest.mark.parametrize(("file", "content"), [("a.csv", as_csv), ("a.xlsx", workbook), ("a.jsonl", records)])
def test_comments_reach_every_export_and_read_back_in(client, tmp_path, file, content, has_column):
    rows = [("id", "answer", "comment"), ("a", "it expands", "Old."), ("b", "it expands", ""), ("c", "cold", "Gone.")]
    marker = Marker.starting(client, content([row[: 2 + has_column] for row in rows]), file=file)
    marker.group(marker.answers())
    if has_column:
        assert reached(marker) == ["Old.", "", "Gone."]
        marker.call("PUT", "comments/1", json={"seen": "Old.", "text": "Mine."})
        marker.call("DELETE", "comments/2", json={"seen": "Gone."})
    else:
        give(marker, write(marker, "Mine."), students=[0])
    give(marker, write(marker, "=1+1 <b>"), cards=[card(marker, "expands")])
    expected = ["Mine.\n=1+1 <b>", "=1+1 <b>", ""]

    for name in ("marks.csv", "marks.xlsx"):
        (tmp_path / name).write_bytes(marker.export(name))
        assert [answer.comment for answer in read_sheet(tmp_path / name)] == expected
        again = Marker.starting(client, marker.export(name), file=name)
        assert again.export("marks.csv").count(b"Mine.") == 1
    for name in ("marks.xlsx", "gradebook.xlsx"):
        cells = [cell for row in load_workbook(io.BytesIO(marker.export(name))).active for cell in row]
        found = [(cell.row, cell.value) for cell in cells if re.search("<b>|Old|Gone", str(cell.value))]
        assert found == [(2, expected[0]), (3, expected[1])]
        assert all(cell.data_type != "f" for cell in cells)
    for name, count in (("marks.html", 2), ("feedback.html", 2), ("class.html", 0), ("report.html", 0)):
        assert marker.export(name).count(b"=1+1 &lt;b&gt;") == count
