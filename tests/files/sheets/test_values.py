"""Guesses are checked against a column's cells. The sheets are synthetic."""

import json

import pytest

from konkyo._files import read_sheet, write_results, write_sheet
from konkyo._files.rubrics import draft_rubric

NOT_READ = "NOT READ, though they look like marks: "


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("Q#", "1", "2"),
        ("Item #", "1", "2"),
        ("Question label", "a", "b"),
        ("設問記号", "ア", "イ"),
        ("区分", "問1", "問2"),
        ("Frage", "Why so?", "How so?"),
    ],
)
def test_question_columns(read, header, first, second):
    content = f"{header},answer\n{first},w\n{first},x\n{second},y\n{second},z\n"
    assert [answer.question for answer in read(content)] == [first, first, second, second]
    records = [{header: question, "answer": "w"} for question in (first, first, second, second)]
    assert [answer.question for answer in read(json.dumps(records), "a.json")] == [first, first, second, second]


@pytest.mark.parametrize("header", ["Question type", "Period", "Club"])
def test_other_groups_are_no_questions(read, header):
    assert {answer.question for answer in read(f"{header},answer\na,w\na,x\nb,y\nb,z\n")} == {"q1"}


@pytest.mark.parametrize(
    ("header", "cell"),
    [("Last modified (grade)", "-"), ("Grade date", ""), ("Returned (score)", "46143"), ("Essay score", "2026-05-01")],
)
def test_a_date_is_no_score(read, header, cell):
    assert read(f"id,answer,Grade,{header}\n1,thin air,2,{cell}\n")[0].scores == {"score": 2}


@pytest.mark.parametrize(
    ("headers", "rows", "wanted"),
    [
        (
            "Content (3 points),Style,Total",
            ["2,1,3", "1,1,2"],
            [{"Content": 2, "Style": 1}, {"Content": 1, "Style": 1}],
        ),
        ("合計,内容,表現", ["3,2,1", "0,,"], [{"内容": 2, "表現": 1}, {}]),
        ("内容,表現,得点", ["2,1,3", ",,0"], [{"内容": 2, "表現": 1}, {}]),
        ("A_score,Style,Total", ["2,1,3", ",,0"], [{"A": 2, "Style": 1}, {}]),
        ("内容,表現,合計", ["2,1,3", ",,2"], [{"score": 3}, {"score": 2}]),
        ("内容,表現,合計", ["2,1,5", "0,0,0"], [{"score": 5}, {"score": 0}]),
    ],
    ids=range(6),
)
def test_a_total_equals_its_parts(read, headers, rows, wanted):
    sheet = read(f"answer,{headers}\n" + "".join(f"thin air,{row}\n" for row in rows))
    assert [answer.scores for answer in sheet] == wanted
    assert (NOT_READ in sheet.description) == ("score" in wanted[0])


def test_unread_marks_are_named(read):
    sheet = read("id,age,answer,score,Bonus,Word count\n1,15,thin air,2,1,2\n")
    assert f'{NOT_READ}"Bonus"; not used "age", "Word count"' in sheet.description
    assert '得点に見えますが読んでいない列は "Bonus"' in sheet.description.ja
    assert f'{NOT_READ}"quality"' in read('{"text": "thin air", "quality": 2}', "a.jsonl").description


def test_a_question_may_end_in_a_known_word(read):
    content = "id,問1 考え,問2 そう考えた根拠\n1,気圧が低いから,実験で確かめたから\n"
    assert [answer.text for answer in read(content)] == ["気圧が低いから", "実験で確かめたから"]
    sheet = read("Timestamp,What do you claim?,Evidence,Result\n11/26,Air thins,We measured it,It boiled at 90\n")
    assert [answer.text for answer in sheet] == ["Air thins", "We measured it", "It boiled at 90"]
    (answer,) = read("Timestamp,Why is it so?,Score,Evidence\n11/26,The air thins,2,air thins\n")
    assert answer.evidence == {"score": ((4, 13),)}


QUIZ = (
    "Timestamp,Club,Club [Score],Why?,Why? [Score],How?,How? [Score],When?,When? [Score]\n"
    "11/26,chess,-- / 0,thin air,-- / 5,by heat,1.00 / 2,at noon,0.00 / 1\n"
)


def test_a_question_that_is_left_out_takes_its_marks_along(read):
    assert [(a.question, a.scores) for a in read(QUIZ, ignore_columns=["How?"])] == [
        ("Why?", {}),
        ("When?", {"score": 0}),
    ]
    assert [(a.question, a.scores) for a in read(QUIZ, ignore_columns=["How?", "When?"])] == [("Why?", {})]


def test_a_question_worth_nothing_is_read_if_named_or_if_all_are(read):
    assert [answer.text for answer in read(QUIZ, text_columns=["Club"])] == ["chess"]
    assert len(read("Timestamp,Why?,Why? [Score],How?,How? [Score]\n11/26,thin air,-- / 0,by heat,-- / 0\n")) == 2


@pytest.mark.parametrize(
    "content",
    [
        QUIZ,
        "id,解答,得点（5点満点）\n1,気圧,\n",
        "id,解答,配点\n1,気圧,5\n",
        "id,answer,score\n1,thin air,2 / 5\n",
        "name,id,11: Why?,5.0\nAnn,7,thin air,2.0\n",
    ],
    ids=range(5),
)
def test_a_first_rubric_has_the_stated_full_marks(read, content):
    question = next(iter(draft_rubric(read(content)).questions.values()))
    assert question.criteria["score"].scores == (0, 1, 2, 3, 4, 5)


def test_a_spreadsheets_error_is_no_answer(read, refusal, tmp_path, results_for):
    assert 'row 3: in "answer", "#NAME?"' in refusal("id,answer\n1,thin air\n2,#NAME?\n")
    sheet = read("id,answer,note\n1,'#NAME?,#NAME?\n2,#1 reason,\n")
    write_sheet(tmp_path / "clean.csv", sheet)
    write_results(tmp_path / "marks.csv", sheet, results_for(sheet))
    for own in (sheet, read_sheet(tmp_path / "clean.csv"), read_sheet(tmp_path / "marks.csv")):
        assert [answer.text for answer in own] == ["#NAME?", "#1 reason"]


@pytest.mark.parametrize(
    ("separator", "texts"),
    [
        ("\t", ['"Thin" air', '"Thin air"', '5" of ice']),
        ("\t", ['"never closed', "cold", 'nor opened"']),
        (",", ['"Thin" air', "cold"]),
    ],
)
def test_quotation_marks_where_cells_are_not_quoted(read, separator, texts):
    rows = [("id", "answer", "score"), *((str(n), text, "1") for n, text in enumerate(texts))]
    assert [answer.text for answer in read("".join(separator.join(row) + "\n" for row in rows))] == texts


def test_quoted_tab_separated_cells_are_still_unquoted(read):
    assert [a.text for a in read('id\tanswer\n1\t"a ""b"""\n2\t"c\nd"\n3\t"e, f"\n')] == ['a "b"', "c\nd", "e, f"]


@pytest.mark.parametrize(
    ("marks", "wanted"),
    [
        ([{"grade": "A"}, {"grade": "C"}], [2, 0]),
        ([{"label": True}, {"label": False}], [1, 0]),
        ([{"label": ["○"]}, {"label": ["△"]}, {"label": []}], [2, 1, None]),
        ([{"cats": ["1"]}], [1]),
        ([{"grade": 7, "score": 2}], [2]),
        ([{"label": ["science"]}, {"label": ["history", "art"]}], [None, None]),
    ],
    ids=range(6),
)
def test_marks_under_other_json_keys(read, marks, wanted):
    sheet = read("\n".join(json.dumps({"text": "thin air"} | mark) for mark in marks), "a.jsonl")
    assert [answer.scores.get("score") for answer in sheet] == wanted


def test_grades_can_be_listed_for_json(read, refusal):
    content = '{"text": "thin air", "score": "good"}\n{"text": "cold", "score": "poor"}'
    assert "--grades" in refusal(content, "a.jsonl")
    assert [answer.scores for answer in read(content, "a.jsonl", grades="poor,fair,good")] == [
        {"score": 2},
        {"score": 0},
    ]
