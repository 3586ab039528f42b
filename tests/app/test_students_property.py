"""In every export of the app, each mark is under the student who wrote the answer. The classes are synthetic."""

import io
import random
import re

import pytest
from app.classroom import Marker
from files.sheets.test_students import QUESTIONS, exam
from openpyxl import load_workbook

LEVELS = list(range(11))
RUBRIC = {"questions": {name: {"criteria": {"score": {"scores": LEVELS}}} for name in QUESTIONS}}


def number_in(text):
    return int(re.search(r"\d+", text)[0])


@pytest.mark.parametrize("headers", [("解答ID", "学籍番号", "氏名"), ("No.", "氏名")], ids="+".join)
@pytest.mark.parametrize("seed", range(4))
def test_shuffles_restarts_gaps_and_namesakes_move_no_mark(client, headers, seed):
    content, names, dropped = exam(random.Random(seed), headers)
    unmarked = "".join(line.rpartition(",")[0] + "\n" for line in content.splitlines())
    marker = Marker(client, client.post("/v1/exams?file=class.csv", content=unmarked.encode()).json()["id"])
    marker.ok("PUT", "rubric", json=RUBRIC)
    if "学籍番号" not in headers and len(set(names.values())) < len(names):
        marker.ok("PATCH", "", json={"reading": {"keep_apart": True}})
    for question in marker.ok("POST", "start")["questions"]:
        cards = marker.ok("GET", f"questions/{question['number']}/answers")["answers"]
        assert marker.group(cards, lambda text: {"score": number_in(text)}).is_success

    def is_theirs(name, mark):
        return re.sub(r"\s", "", name) == names[int(mark)].replace(" ", "")

    count = len(names) * len(QUESTIONS) - bool(dropped)
    history = marker.table("history.csv")
    assert [is_theirs(row["name"], row["score"]) for row in history] == [True] * count
    assert [is_theirs(row["氏名"], row["Konkyo: 合計"]) for row in marker.table("marks.csv")] == [True] * count
    header, *rows = load_workbook(io.BytesIO(marker.export("gradebook.xlsx"))).active.values
    marks = [(row[header.index("氏名")], row[header.index(name)]) for row in rows for name in QUESTIONS]
    assert [is_theirs(name, mark) for name, mark in marks if isinstance(mark, int)] == [True] * count
    if "学籍番号" in headers:
        assert {(row["student"], row["score"]) for row in history} == {(f"s{n}", str(n)) for n in names}
        assert len(rows) == len(names)
    for page in marker.export("feedback.html").decode().split('<article class="student">')[1:]:
        said = re.sub(r"<[^>]*>|\s", "", page.partition("</article>")[0])
        (number,) = set(re.findall(r"by(\d)", said))
        assert names[int(number)].replace(" ", "") in said
