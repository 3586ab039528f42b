"""A teacher's wrong files and changes of mind, through the API. The class is synthetic."""

import io

import pytest
from app.classroom import as_csv
from app.test_students import CLASS, DRAWING, HEADERS, QUESTIONS, ROSTER, Teacher
from openpyxl import load_workbook

LATE = [(1, 5, "小川 翔", "ウ", "寒いから。")]


@pytest.mark.parametrize("order", [["問2", "問1"], ["問2", "作図", "問1"]])
def test_questions_keep_the_order_of_the_table_and_not_of_the_sheet(client, order):
    teacher = Teacher.of(client, questions={name: (QUESTIONS | DRAWING)[name] for name in order})
    assert [question["name"] for question in teacher.ok("GET", "")["questions"]] == order
    headers, first, *_ = load_workbook(io.BytesIO(teacher.export("gradebook.xlsx"))).active.values
    assert ([header for header in headers if header in order], first[headers.index("問1")]) == (order, 2)
    page = teacher.export("class.html").decode()
    assert sorted(order, key=page.index) == order


def test_a_wrong_roster_costs_no_estimated_mark_once_the_right_one_is_back(client):
    teacher = Teacher.of(client)
    teacher.change("小川", estimate=4).raise_for_status()
    before = teacher.students()
    assert teacher.call("PUT", "roster?file=答案.csv", content=as_csv([HEADERS, *CLASS])).status_code == 422
    assert teacher.students() == before
    for wrong in ([ROSTER[0], (1, 5, "別人 太郎")], [row[:3] for row in (HEADERS, *CLASS)]):
        teacher.ok("PUT", "roster?file=去年.csv", content=as_csv(wrong))
        assert "小川" not in teacher.students()
        teacher.ok("PUT", "roster?file=名簿.csv", content=as_csv(ROSTER))
        assert teacher.students() == before


def test_a_table_of_right_answers_is_not_taken_for_a_late_paper(client):
    table = [(1, "ウ", 2), (2, "気圧が低いから。", 3)]
    refusal = Teacher.of(client).send(table, "sources/preview", headers=("問題", "解答", "配点"))
    assert (refusal.status_code, "table of right answers" in refusal.text) == (422, True)


def test_a_late_paper_names_every_question_that_it_would_reopen(client):
    teacher = Teacher.of(client, questions=QUESTIONS | DRAWING)
    for number in (2, 3):
        teacher.call("PUT", f"questions/{number}/award", json={"marker": "one", "award": "everyone"})
    teacher.signed("finalise").raise_for_status()
    assert "(問1, 問2, 作図)" in str(teacher.send(LATE).json())
