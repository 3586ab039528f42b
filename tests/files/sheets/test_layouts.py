"""Synthetic tables, laid out as teachers lay them out."""

import pytest


def brief(sheet):
    return [(answer.id, answer.question, answer.text, dict(answer.scores)) for answer in sheet]


@pytest.mark.parametrize(
    "header",
    [
        "Student ID,Student's Answer,Mark",
        "STUDENT_ID,response_text,Points (out of 5)",
        "Candidate No.,Essay,Score /5",
        "ＩＤ,解　答,得 点",
        "受験番号,解答（40字以内）,得点（5点満点）",
        "No.,生徒の回答,点数(点)",
        "出席番号,答案,評価",
        "id,Why does water boil sooner?,Teacher score",
        "student,answer,total",
        "essay_id,full_text,grade",
        "番号（半角数字）,解答欄,採点欄",
        "ID,Written response,Mark given by teacher",
    ],
)
def test_headers(read, header):
    assert brief(read(f"{header}\n007,low pressure,2\n")) == [("007", "q1", "low pressure", {"score": 2})]


@pytest.mark.parametrize(
    "header",
    ["A_score,B_score", "A Score,B Score", "AScore,BScore", "score_A,score_B", "A得点,B得点", "得点（A）,得点（B）",
     "A (score),B (score)", "Ａの得点,Ｂの得点"],
)  # fmt: skip
def test_criteria_and_their_total(read, header):
    (answer,) = read(f"id,answer,{header},score\n1,text here,1,2,3\n")
    assert (answer.scores, answer.extra) == ({"A": 1, "B": 2}, {"score": "3"})


@pytest.mark.parametrize(
    "header",
    ["max_score", "Max Points", "配点", "predicted_score", "AI score", "Word count", "Answer length", "Grade", "age",
     "得点率", "回答時間", "Score percent", "A"],
)  # fmt: skip
def test_other_numbers_are_carried(read, header):
    (answer,) = read(f"id,{header},answer,score\n1,9,text here,2\n")
    assert (answer.scores, answer.extra) == ({"score": 2}, {header: "9"})


@pytest.mark.parametrize(
    "header", ["Model answer", "模範解答", "reference_answer", "ideal_text", "Feedback", "Mark scheme", "Key points"]
)
def test_other_prose_is_carried(read, header):
    assert brief(read(f"id,{header},answer,score\n1,other words,mine,2\n")) == [("1", "q1", "mine", {"score": 2})]


def test_class_list(read):
    sheet = read(
        "2学期 期末考査,,,,,\n実施日,12/1,クラス,2年,,\n,,,,,\n年,組,番号,氏名,解答,得点\n,,,,,(点)\n"
        "2,1,01,甲,平均,2\n,,,,,\n年,組,番号,氏名,解答,得点\n2,2,01,乙,,\n,,,平均,,2.0\n※ 欠席者は空欄,,,,,\n"
    )
    assert brief(sheet) == [("2-1-01", "q1", "平均", {"score": 2}), ("2-2-01", "q1", "", {})]
    assert sheet[1].origin == "answers.csv, row 9"
    assert sheet[0].extra == {"年": "2", "組": "1", "番号": "01", "氏名": "甲"}
    assert [column.role for column in sheet.columns] == ["id", "id", "id", "carried", "text", "score"]
    assert "header in row 4" in sheet.description
    assert "見出しは 4 行目" in sheet.description.ja


def test_grade_before_class_is_a_school_year(read):
    assert brief(read("Grade,Class,No,Answer\n7,A,1,x\n8,A,1,y\n")) == [
        ("7-A-1", "q1", "x", {}),
        ("8-A-1", "q1", "y", {}),
    ]


def test_a_student_called_max_is_no_summary(read):
    assert [a.text for a in read("name,answer,score\nMax,low pressure,2\nTotal,,2\n")] == ["low pressure"]


@pytest.mark.parametrize("footer", ["Marked by Ms Sato,,", "以上", "人数,1,", ",,2", "Total,,=SUM(C2:C2)"])
def test_footers_are_not_answers(read, footer):
    assert brief(read(f"id,answer,score\n1,cold,2\n{footer}\n")) == [("1", "q1", "cold", {"score": 2})]


def test_ids_lose_only_their_dress(read):
    sheet = read("id,answer,score\n-,,点\n００１,a,\n'002,b,\n3.0,c,\n")
    assert [answer.id for answer in sheet] == ["001", "002", "3"]


def test_a_blank_answer_is_an_answer(read):
    assert brief(read("id,answer,score\n1,,0\n2,,\n")) == [("1", "q1", "", {"score": 0}), ("2", "q1", "", {})]


def test_a_first_answer_that_looks_like_a_header_is_kept(read):
    assert [a.text for a in read("id,foo\n1,text\n2,No\n3,some words\n")] == ["text", "No", "some words"]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("id,問1,問1_得点,問2,問2_得点", ("問1", "問2")),
        ("id,問1 解答,問1 得点,問2 解答,問2 得点", ("問1", "問2")),
        ("id,Answer 1,Score 1,Answer 2,Score 2", ("q1", "q2")),
        ("id,Q1,Score,Q2,Score", ("Q1", "Q2")),
        ("id,解答,得点,解答,得点", ("q1", "q2")),
        ("id,Why?,Marks,How?,Marks", ("Why?", "How?")),
        ("id,boiling,boiling_score,freezing,freezing_score", ("boiling", "freezing")),
        (",問1,,問2,\nid,解答,得点,解答,得点", ("問1", "問2")),
        ("id,問1,,問2,\n,解答,得点,解答,得点", ("問1", "問2")),
    ],
)
def test_questions_side_by_side(read, header, names):
    assert brief(read(f"{header}\ns1,first one,1,second one,2\n")) == [
        ("s1", names[0], "first one", {"score": 1}),
        ("s1", names[1], "second one", {"score": 2}),
    ]


def test_marks_are_matched_by_name_before_position(read):
    sheet = read("id,Q1,Q10,Q10_A_score,Q1_A_score,Q1_B_score,Total\ns1,first,tenth,3,1,2,6\n")
    assert [answer.scores for answer in sheet] == [{"A": 1, "B": 2}, {"A": 3}]


def test_a_score_after_all_the_questions_is_their_total(read):
    assert [answer.scores for answer in read("id,Q1,Q2,Score\ns1,first,second,5\n")] == [{}, {}]


def test_prompts_beside_answers_are_not_questions(read):
    sheet = read("id,Question 1,Answer 1,Question 2,Answer 2\ns1,Why is it so?,first,How is it so?,second\n")
    assert [answer.text for answer in sheet] == ["first", "second"]


def test_criteria_under_a_group_header(read):
    assert read("番号,解答,得点,\n,,内容,表現\n1,寒いから,2,1\n")[0].scores == {"内容": 2, "表現": 1}


def test_question_columns(read):
    assert [a.question for a in read("id,設問,解答\n1,問1,あ\n2,問１,い\n1,問2,う\n")] == ["問1", "問1", "問2"]
    assert [a.question for a in read("id,Q#,answer\n1,1,a\n2,1.0,b\n1,1.1,c\n1,1.10,d\n")] == ["1", "1", "1.1", "1.10"]
    assert [a.question for a in read("id,大問,小問,解答\n1,1,1,あ\n1,1,2,い\n1,2,1,う\n")] == ["1-1", "1-2", "2-1"]
    assert [a.question for a in read("question,question_id,answer\nWhy so?,a,x\nHow so?,b,y\n")] == ["a", "b"]


def test_ids_are_counted_where_there_are_none(read):
    assert [answer.id for answer in read("Quiz\n\nanswer,score\na,1\n\nb,2\n")] == ["1", "2"]


def test_second_marker(read):
    (answer,) = read("id,answer,Marker 1,Marker 2\n1,a,2,1\n")
    assert (answer.scores, answer.second_scores) == ({"score": 2}, {"score": 1})


@pytest.mark.parametrize(
    ("content", "flag", "overrides", "scores"),
    [
        ("id,answer,text,score\n1,mine,other,2\n", "--text-column", {"text_columns": "answer"}, {"score": 2}),
        ("id,answer,score,mark\n1,mine,2,3\n", "--score-column", {"score_columns": ["D"]}, {"score": 3}),
        ("id,answer,score,fluency_score\n1,mine,2,0.7\n", "--score-column", {"score_columns": ["score"]}, {"score": 2}),
        (
            "id,answer,Score1,Score2\n1,mine,2,3\n",
            "--second-score-column",
            {"score_columns": ["Score1"], "second_score_columns": ["Score2"]},
            {"score": 2},
        ),
        ("1,mine,2\n2,yours,1\n", "--header-row", {"header_row": 0, "score_columns": ["C"]}, {"score": 2}),
        ("Nr;Antwort;Punkte\n1;mine;2\n", "--text-column", {"text_columns": "antwort", "score_columns": "C"},
         {"score": 2}),
        ("id,part,answer\n1,a,mine\n1,b,more\n", "--question-column", {"question_column": "part"}, {}),
        ("id,answer,evidence\n1,mine,good work\n", "--ignore-column", {"ignore_columns": ["evidence"]}, {}),
    ],
)  # fmt: skip
def test_a_refusal_names_the_flag_that_settles_it(read, refusal, content, flag, overrides, scores):
    assert flag in refusal(content)
    first = read(content, **overrides)[0]
    assert (first.text, first.scores) == ("mine", scores)


def test_flags_name_criteria(read):
    content = "id,answer,Content,Style,Why\n1,low pressure,2,1,pressure\n"
    (answer,) = read(content, score_columns=["Content", "B=Style"], evidence_columns=["B=Why"])
    assert (answer.scores, answer.evidence) == ({"Content": 2, "B": 1}, {"B": ((4, 12),)})


def test_one_question_can_be_picked(read):
    assert brief(read("id,Q1,Score,Q2,Score\ns1,first,1,second,2\n", text_columns=["Q2"])) == [
        ("s1", "Q2", "second", {"score": 2})
    ]


def test_a_flag_for_no_column_lists_the_columns(refusal):
    assert '"answer" (B)' in refusal("id,answer\n1,a\n", text_columns=["essay"])


def test_evidence(read):
    sheet = read(
        "id,answer,A_score,A_evidence\n1,fair air and air,2,air|air\n"
        "2,ＡＢＣの ｶﾞｽ,1,「abcのガス」\n3,x,1,\n4,x,0,\n5,x,,\n"
    )
    assert [a.evidence for a in sheet] == [{"A": ((5, 8), (13, 16))}, {"A": ((0, 8),)}, {}, {"A": ()}, {}]


def test_no_evidence_is_needed_for_the_lowest_score_or_for_no_deduction(read):
    sheet = read("answer,A_score,A_evidence,B_score,B_evidence\nx,1,,0,\ny,2,,-1,\n")
    assert [answer.evidence for answer in sheet] == [{"A": (), "B": ()}, {}]
