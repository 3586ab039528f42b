"""Synthetic exports of forms, learning systems and annotation tools."""

import csv
import json

import pytest

from konkyo._files import read_sheet, write_results


def brief(sheet):
    return [(answer.id, answer.question, answer.text, answer.scores.get("score")) for answer in sheet]


@pytest.mark.parametrize(
    ("content", "service", "wanted"),
    [
        (
            "タイムスタンプ,ユーザー名,合計点数,氏名,氏名 [スコア],氏名 [フィードバック],なぜ？,なぜ？ [スコア],"
            "なぜ？ [フィードバック],なぜ？,なぜ？ [スコア],なぜ？ [フィードバック]\n"
            "2026/11/26,a@example.org,1.00 / 4,甲,-- / 0,,寒いから,1.00 / 2,よい,低いから,-- / 2,\n",
            "Google Forms",
            [("a@example.org", "なぜ?", "寒いから", 1), ("a@example.org", "なぜ? (2)", "低いから", None)],
        ),
        (
            "タイムスタンプ,メールアドレス,スコア,組,出席番号を入力してください,理由は？,得点,満足度\n"
            "2026/11/26,a@example.org,0 / 2,1,5,寒いから,2,4\n",
            "Google Forms",
            [("1-5", "理由は?", "寒いから", 2)],
        ),
        (
            "Timestamp,Score,Your name,Why?,How?\n11/26/2026,0 / 4,Ann,It is cold,By heat\n",
            "Google Forms",
            [("1", "Why?", "It is cold", None), ("1", "How?", "By heat", None)],
        ),
        (
            "ID,開始時刻,完了時刻,メール,名前,合計点数,クイズのフィードバック,最終変更時刻,学籍番号,点数 - 学籍番号,"
            "フィードバック - 学籍番号,理由は？,点数 - 理由は？,フィードバック - 理由は？\n"
            "1,11/26,11/26,anonymous,,2,,,007,,,寒いから,2,\n",
            "Microsoft Forms",
            [("007", "理由は?", "寒いから", 2)],
        ),
        (
            "Id,Start time,Completion time,Email,Name,Why?,How?\n1,11/26,11/26,anonymous,,It is cold,By heat\n",
            "Microsoft Forms",
            [("1", "Why?", "It is cold", None), ("1", "How?", "By heat", None)],
        ),
        (
            "姓,名,メールアドレス,状態,開始日時,受験完了,継続時間,評点/4.00,問題 1,解答 1,正解 1,問題 2,解答 2,正解 2\n"
            "甲,一,a@example.org,終了,11/26,11/26,5 分,3.00,なぜ,寒いから,-,どう,-,-\n",
            "Moodle",
            [("a@example.org", "q1", "寒いから", None), ("a@example.org", "q2", "", None)],
        ),
        (
            "Last name,First name,Email address,Status,Started,Duration,Grade/2.00,Response 1\n"
            "S,0,a@example.org,Finished,,5 mins,1.50,cold\nS,0,a@example.org,Finished,,5 mins,Not yet graded,low\n"
            "Overall average,,,,,,1.50,\n",
            "Moodle",
            [("a@example.org", "q1", "cold", 1.5), ("a@example.org (2)", "q1", "low", None)],
        ),
        (
            "名前,ID,セクション,提出済み,101: なぜ,2,102: どう,2,n 正解,n 不正解,スコア\n"
            "甲,70,A,11/26,寒い,1,熱,,1,1,1\n",
            "Canvas",
            [("70", "101: なぜ", "寒い", 1), ("70", "102: どう", "熱", None)],
        ),
        (
            "section,submitted,101: Why?,2.0,n correct,n incorrect,score\nA,11/26,cold,1.0,1,0,1.0\n",
            "Canvas",
            [("1", "101: Why?", "cold", 1)],
        ),
        (
            "Name,ID,Attempt,ItemID,ItemType,Why?,EarnedPoints,Status,OverallScore\nS,70,1,9,essay,cold,1,Graded,1\n",
            "Canvas",
            [("70", "Why?", "cold", 1)],
        ),
    ],
    ids=range(10),
)
def test_exports(read, content, service, wanted):
    sheet = read(content, repeats="all")
    assert brief(sheet) == wanted
    assert service in sheet.description


def test_a_forms_question_may_end_in_a_known_word(read):
    sheet = read("Timestamp,Explain your answer,Give a reason for the score\n11/26,cold air,low air\n")
    assert [answer.text for answer in sheet] == ["cold air", "low air"]


def test_a_timestamp_alone_does_not_make_a_form(read):
    assert brief(read("timestamp,id,score,answer,room\n11/26,s1,2,cold,east wing\n")) == [("s1", "q1", "cold", 2)]


@pytest.mark.parametrize(
    "spans",
    [
        {"label": [[2, 5, "A"]], "Comments": []},
        {"labels": [[2, 5, "A"]]},
        {"entities": [{"id": 9, "label": "A", "start_offset": 2, "end_offset": 5}], "relations": []},
        {"label": [[3, 6, "A"]]},  # In UTF-16 units, as the cut word shows.
    ],
)
def test_doccano(read, spans):
    (answer,) = read(json.dumps({"id": 4, "text": "😀 low air", "A_score": 2} | spans), "all.jsonl")
    assert (answer.id, answer.scores, answer.evidence) == ("4", {"A": 2}, {"A": ((2, 5),)})


def region(start, end, **more):
    return {"from_name": "label", "type": "labels", "value": {"start": start, "end": end, "labels": ["A"], **more}}


@pytest.mark.parametrize("found", [region(3, 5, text="気圧"), region(2, 4, text="気圧"), region(3, 5)])
def test_label_studio_offsets(read, found):
    task = {"id": 1, "data": {"answer": "𠮟る気圧だ"}, "annotations": [{"result": [found]}]}
    assert read(json.dumps([task]), "tasks.json")[0].evidence == {"A": ((2, 4),)}


def test_label_studio_reads_people_and_not_predictions(read):
    def rated(rating, **more):
        return {"result": [{"from_name": "A", "type": "rating", "value": {"rating": rating}}], **more}

    tasks = [
        {"id": 1, "data": {"text": "a"}, "annotations": [rated(5, was_cancelled=True), rated(2), rated(1)]},
        {"id": 2, "data": {"text": "b"}, "annotations": [], "predictions": [rated(3)]},
    ]
    assert [(a.scores, a.second_scores) for a in read(json.dumps(tasks), "tasks.json")] == [
        ({"A": 2}, {"A": 1}),
        ({}, {}),
    ]


def test_label_studio_choices_under_another_name_are_not_passed_over(read):
    def chose(word):
        return [{"result": [{"from_name": "verdict", "value": {"choices": [word]}}]}]

    tasks = json.dumps([{"data": {"text": "a"}, "annotations": chose(word)} for word in ("correct", "incorrect")])
    assert 'like marks: "verdict"' in read(tasks, "tasks.json").description
    assert [own.scores for own in read(tasks, "tasks.json", score_columns=["A=verdict"])] == [{"A": 1}, {"A": 0}]


def test_label_studio_minimal(read):
    task = {
        "id": 1,
        "text": "low air",
        "label": [region(0, 3, text="low")["value"]],
        "annotator": 1,
        "annotation_id": 1,
    }
    assert read(json.dumps([task]), "tasks.json")[0].evidence == {"A": ((0, 3),)}


def test_label_studio_region_that_has_moved(refusal):
    task = {"id": 1, "data": {"text": "low air"}, "annotations": [{"result": [region(0, 3, text="air")]}]}
    assert 'record 1: the region "air"' in refusal(json.dumps([task]), "tasks.json")


def test_riken(read, refusal):
    record = {"id": 3, "mecab": "気圧 が 　 低い", "score": 1, "A_Score": 2, "Miss_Score": -1, "A": "1 1 0 1"}
    (answer,) = read(json.dumps([record]), "q.json")
    assert (answer.text, answer.scores) == ("気圧が　低い", {"A": 2, "Miss": -1})
    assert answer.words == ((0, 2), (2, 3), (3, 4), (4, 6))
    assert answer.evidence == {"A": ((0, 3), (4, 6))}
    assert "4 tokens" in refusal(json.dumps([record | {"A": "1 1"}]), "q.json")


def test_label_studio_repeats_a_task_for_each_marker(read):
    rows = [(1, "a", ""), (2, "b", 1), (1, "a", 2), (1, "a", 0), (1, "a", 1)]
    content = "annotation_id,annotator,id,text,score\n" + "".join(
        f"{n},{n},{task},{text},{score}\n" for n, (task, text, score) in enumerate(rows)
    )
    assert [(a.id, a.scores, a.second_scores) for a in read(content)] == [
        ("1", {"score": 2}, {"score": 0}),
        ("2", {"score": 1}, {}),
    ]


BLACKBOARD = "Question ID {0},Question {0},Answer {0},Possible Points {0},Auto Score {0},Manual Score {0}"


@pytest.mark.parametrize(
    "content",
    [
        f"Username,{BLACKBOARD.format(1)},{BLACKBOARD.format(2)}\n"
        "s1,x,Why?,<p>10<sup>2</sup> &lt; air</p><p>cold</p>,2,,2,x,How?,<Unanswered>,2,0,\n"
        "s2,x,How?,heat,2,,1,,,,,,\n",
        f"Username,{BLACKBOARD.format('')}\n"
        "s1,Question ID 1,Why?,<p>10<sup>2</sup> &lt; air<br>cold</p>,2,,2\n"
        "s1,Question ID 2,How?,<Unanswered>,2,0,\ns2,Question ID 1,How?,heat,2,,1\n",
    ],
    ids=["wide", "long"],
)
def test_blackboard_in_a_random_order(read, tmp_path, results_for, content):
    sheet = read(content)
    assert brief(sheet) == [("s1", "Why?", "10^2 < air\ncold", 2), ("s1", "How?", "", None), ("s2", "How?", "heat", 1)]
    for name in ("marks.csv", "marks.xlsx"):
        write_results(tmp_path / name, sheet, results_for(sheet))
        assert brief(read_sheet(tmp_path / name)) == brief(sheet)


def test_moodle_with_a_random_draw(read):
    sheet = read(
        'Email address,Duration,Grade/2.00,Question 1,Response 1\na@x,1,2,Why?,air\nb@x,1,0,"How?\n: a; b",a\n'
    )
    assert brief(sheet) == [("a@x", "Why?", "air", 2), ("b@x", "How?", "a", 0)]


def test_a_question_that_was_not_asked_gets_no_mark(read, tmp_path, results_for):
    sheet = read("name,id,1: Why?,2.0,2: How?,2.0\nAnn,7,,,heat,1.0\nBo,8,,0.0,,\nCy,9,,,,\n")
    assert brief(sheet) == [("7", "2: How?", "heat", 1), ("8", "1: Why?", "", 0)]
    write_results(tmp_path / "marks.csv", sheet, results_for(sheet))
    with (tmp_path / "marks.csv").open(encoding="utf-8-sig") as file:
        totals = [
            (row["Konkyo: 1: Why? total"], row["Konkyo: 2: How? total"]) for row in csv.DictReader(file, restval="")
        ]
    assert totals == [("", "1"), ("0", ""), ("", "")]
    assert [student.missing for student in sheet.roster.students] == [(), ()]


@pytest.mark.parametrize(
    ("content", "identifier"),
    [
        ("ID,Start time,Completion time,Student ID,Why?\n1.0,11/26,11/26,s7,cold\nTotal,,,,\n", "s7"),
        (",ID,Start time,Completion time,Email,Why?\n,1,11/26,11/26,a@example.org,cold\n", "a@example.org"),
        ("タイムスタンプ,クラス,出席番号,なぜ？\n11/26,1組,7,cold\n合計,,7,\n", "1組-7"),
        (
            'Export,,,,\nAnnotation ID,ANNOTATOR, id ,score,text\n3,1,7.0,"[{""rating"": 2}]",cold\n  \nTotal,1,7,,\n',
            "7",
        ),
    ],
    ids=range(4),
)
def test_an_export_that_was_tidied_and_saved_again(read, content, identifier):
    assert [(answer.id, answer.text) for answer in read(content)] == [(identifier, "cold")]


def form_of(headers, *columns):
    rows = [("タイムスタンプ", *headers), *(("11/26", *cells) for cells in zip(*columns, strict=True))]
    return "".join(",".join(row) + "\n" for row in rows)


WRITTEN = ["寒いから", "膨張するから", "冷えるから", "凝結するから"]


@pytest.mark.parametrize("numbers", [["1. ", "2. ", "3. "], "①②③", ["Q1 ", "Q2 ", "Q3 "], ["（1）", "（2）", "（3）"]])
def test_a_form_may_number_the_class_and_the_name_too(read, numbers):
    headers = [number + header for number, header in zip(numbers, ("クラス", "出席番号", "名前"), strict=True)]
    rocks = ["花こう岩", "玄武岩"] * 2
    sheet = read(form_of([*headers, "4. 理由は?", "5. 名前"], "AABB", "1212", "甲乙丙丁", WRITTEN, rocks))
    assert [(own.id, own.name) for own in sheet.roster.students] == [
        *zip(["A-1", "A-2", "B-1", "B-2"], "甲乙丙丁", strict=True)
    ]
    assert {answer.question for answer in sheet} == {"4. 理由は?", "5. 名前"}


@pytest.mark.parametrize(
    "header", ["４桁番号（例：1年2組3番→1203）", "学籍番号（7桁）", "4桁の生徒番号を入力", "学籍番号 ※半角で"]
)
def test_an_id_with_a_word_on_how_to_type_it(read, header):
    ids = ["1201", "1202", "1203", "1204"]
    assert [answer.id for answer in read(form_of([header, "なぜ?"], ids, WRITTEN))] == ids


@pytest.mark.parametrize(
    ("header", "cells", "is_read"),
    [
        ("問2 湿度は何%か", ["50", "60", "50", "60"], True),
        ("2. 密度を求めなさい", ["2.4", "0.4", "2.4", "2.4"], True),
        ("問2 授業は分かりましたか", "4545", False),
        ("この問題は難しかったですか", "4545", False),
        ("2. 合言葉の数字は?", ["101", "102", "103", "104"], False),
    ],
)
def test_a_forms_numbers_are_answers_or_ratings_and_never_name_the_question(read, header, cells, is_read):
    sheet = read(form_of(["問1 なぜ?", header], WRITTEN, cells))
    assert {answer.question for answer in sheet} == {"問1 なぜ?", *[header] * is_read}


def test_a_numbered_name_is_the_students_only_where_the_form_asks_for_no_other(read):
    sheet = read(form_of(["氏名", "問1 名前"], "甲乙", ["花こう岩", "玄武岩"]))
    assert ([own.name for own in sheet.roster.students], sheet[0].text) == (["甲", "乙"], "花こう岩")
    sheet = read("ID,開始時刻,完了時刻,メール,名前,合計点数,1. 氏名,2. なぜ?\n1,11/26,11/26,anonymous,,0,甲,寒いから\n")
    assert (sheet.roster.students[0].name, len(sheet)) == ("甲", 1)
