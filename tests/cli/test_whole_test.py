"""A whole test at the command line: a roster, absences, late papers, marks alone and the gradebook."""

import json
import math
from pathlib import Path

import openpyxl
import pytest
from cli.spreadsheets import rows_of

from konkyo import Answer, Grader, read_sheet

NAMES = ("1(1)", "1(2)", "2(1)")
SHEET = """組,番号,氏名,出欠,1(1),1(2),2(1)
1,2,鈴木,出,イ,3,欠席
1,1,佐藤,,イ,2,決席
1,3,高橋,,ア,,
1,4,田中,公欠,,,
1,5,伊藤,,,,
1,6,渡辺,,欠席,欠席,欠席
1,7,山本,,欠,,
1,8,中村,,,,欠席
"""
ROSTER = "組,番号,氏名,見込点\n1,1,佐藤,\n1,2,鈴木,\n1,3,高橋,\n1,4,田中,4.5\n1,5,伊藤,\n"
ROSTER += "1,6,渡辺,\n1,7,山本,\n1,8,中村,\n1,9,小林,\n"


def keyed(answer, aspect="knowledge"):
    key = {"accept": [answer], "spelling": "exact"}
    return {"aspect": aspect, "criteria": {"score": {"scores": [0, 2], "key": key}}}


@pytest.fixture(autouse=True)
def files(konkyo):
    questions = dict(zip(NAMES, (keyed("イ"), keyed("3"), keyed("欠席", "thinking")), strict=True))
    Path("rubric.json").write_text(json.dumps({"questions": questions}))
    drawing = {"marks_only": True, "criteria": {"score": {"scores": [0, 1, 2, 3]}}}
    Path("drawn.json").write_text(json.dumps({"questions": questions | {"2(2)": drawing}}))
    Path("test.csv").write_text(SHEET, encoding="utf-8")
    Path("roster.csv").write_text(ROSTER, encoding="cp932")


def mark(run, sheet, output, rows=None, flags="--rubric rubric.json"):
    return run(f"mark {sheet} -o {output} --gradebook book-{output} {flags}", rows)


def totals(output):
    return {row["氏名"]: row["合計"] for row in rows_of(f"book-{output}")}


def test_absent_students_have_no_total_and_the_gradebook_follows_the_roster(run):
    flags = "--rubric rubric.json --roster roster.csv --feedback f.html --class-page c.html --report r.json"
    rows = mark(run, "test.csv", "first.csv", flags=flags)
    assert [row["Konkyo: 1(2) 判定"] for row in rows] == ["自動"] * 3 + ["欠席"] * 4 + ["自動"]
    book = rows_of("book-first.csv")
    assert [row["番号"] for row in book] == list("123456789")
    assert [row["合計"] for row in book] == ["2", "6", "0", "欠席", "欠席", "欠席", "欠席", "2", "答案なし"]
    assert [row["見込点"] for row in book[2:5]] == ["", "4.5", ""]
    assert [book[1][name] for name in ("大問1 小計", "大問2 小計", "知識・技能")] == ["4", "2", "4"]
    assert json.loads(Path("r.json").read_text())["marking"]["questions"]["1(1)"]["by_key"] == 4
    assert "answered nothing: 1-5 伊藤." in run.said
    assert mark(run, "first.csv", "second.csv", flags="--rubric rubric.json --roster roster.csv") == rows


@pytest.mark.parametrize("command", ["mark test.csv --rubric rubric.json", "grade model test.csv", "streamed"])
def test_every_row_has_a_result_and_an_absent_one_has_no_total(run, monkeypatch, command):
    run("train test.csv -o model --rubric rubric.json")
    if command == "streamed":
        monkeypatch.setattr("konkyo._run.grading.LARGEST_WHOLE", 0)
        command = "grade model test.csv"
    run(f"{command} -o out.jsonl")
    results = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    absent = {result["id"] for result in results if result["total"] is None and result["decision"] == "absent"}
    assert (len(results), absent) == (24, {"1-4", "1-5", "1-6", "1-7"})
    run(f"{command} -o out.html")


def test_python_tells_absence_from_a_lone_blank():
    sheet = read_sheet("test.csv")
    grader = Grader.fit(sheet, rubric="rubric.json")
    assert grader.grade(sheet).to_frame().groupby("question").total.mean()["1(1)"] == 1
    Path("one.csv").write_text("氏名,1(1) 解答\n高橋,\n田中,\n", encoding="utf-8")
    assert [one.decision for one in grader.grade(read_sheet("one.csv", roster="roster.csv"))] == ["auto", "absent"]
    lone, stated = grader.grade(
        [Answer(id="a", question="1(1)", text=""), Answer(id="b", question="1(1)", text="欠席")]
    )
    assert (lone.decision, lone.total, stated.decision, math.isnan(stated.total)) == ("auto", 0, "absent", True)


@pytest.mark.parametrize(
    ("typed", "total"),
    [
        ({"Konkyo: 1(2) 得点": 0}, "0"),
        ({"Konkyo: 1(1) 判定": "出席"}, "0"),
        ({"出欠": "出席"}, "0"),
        ({"1(1)": "イ", "1(2)": "3"}, "4"),
    ],
)
def test_a_second_thought_about_an_absence_holds_from_then_on(run, typed, total):
    rows = mark(run, "test.csv", "first.csv")
    rows[4] |= typed
    mark(run, "first.csv", "second.csv", rows)
    mark(run, "second.csv", "third.csv")
    assert totals("second.csv") == totals("third.csv") == totals("first.csv") | {"伊藤": total}


def test_a_student_can_be_called_absent_in_the_output(run):
    rows = mark(run, "test.csv", "first.csv")
    rows[2]["Konkyo: 1(1) 判定"] = "欠席"
    mark(run, "first.csv", "second.csv", rows)
    mark(run, "second.csv", "third.csv")
    assert totals("third.csv") == totals("first.csv") | {"高橋": "欠席"}


def test_blanks_absent_keeps_the_student_and_the_others_blanks(run):
    rows = mark(run, "test.csv", "first.csv", flags="--rubric rubric.json --blanks absent")
    assert [row["Konkyo: 1(2) 判定"] for row in rows[2:5]] == ["自動", "欠席", "欠席"]
    Path("one.csv").write_text("氏名,1(1) 解答\n佐藤,イ\n鈴木,\n", encoding="utf-8")
    mark(run, "one.csv", "lone.csv", flags="--rubric rubric.json --blanks absent")
    assert totals("lone.csv") == {"佐藤": "2", "鈴木": "欠席"}


def test_a_student_whose_name_and_number_disagree_stops_the_run(refusal):
    Path("test.csv").write_text(SHEET.replace("1,3,高橋", "1,9,高橋"), encoding="utf-8")
    assert "do not agree with the roster" in refusal("mark test.csv --rubric rubric.json --roster roster.csv")


def test_a_late_class_on_its_own_worksheet_moves_no_other_mark(run):
    rubric = json.loads(Path("rubric.json").read_text())
    rubric["questions"]["2(1)"] = {"criteria": {"score": {"scores": [0, 1, 2]}}}
    Path("rubric.json").write_text(json.dumps(rubric))
    book, header = openpyxl.Workbook(), ["組", "番号", "氏名", *NAMES]
    for row in (header, [1, 1, "佐藤", "イ", 3, "雲ができるから"], [1, 2, "鈴木", "ア", 3, "寒いから"]):
        book.active.append(row)
    book.save("term.xlsx")
    mark(run, "term.xlsx", "first.xlsx")
    book = openpyxl.load_workbook("first.xlsx")
    score = [cell.value for cell in book.active[1]].index("Konkyo: 2(1) 得点")
    book.active[2][score].value, book.active[3][score].value = 2, 1
    late = book.create_sheet("2組")
    for row in (header, [2, 1, "高橋", "イ", 4, "雲ができるから"], [2, 2, "田中", "イ", 3, "知らない"]):
        late.append(row)
    book.save("first.xlsx")
    second = mark(run, "first.xlsx", "second.xlsx")
    assert totals("second.xlsx") == {"佐藤": "6", "鈴木": "3", "高橋": "4", "田中": ""}
    assert mark(run, "second.xlsx", "third.xlsx") == second
    assert totals("third.xlsx") == totals("second.xlsx")


@pytest.mark.parametrize("header", [None, "2(2)", "2(2) 得点"])
def test_marks_for_a_drawing_wait_for_a_person_and_then_count(run, header):
    rows = rows_of("test.csv")[:4]
    rows = [row | {header: cell} for row, cell in zip(rows, ("3", "", "", ""), strict=True)] if header else rows
    rows = mark(run, "test.csv", "first.csv", rows, "--rubric drawn.json")
    assert [row["Konkyo: 2(2) 判定"] for row in rows] == [
        "採点済み" if header else "要確認",
        "要確認",
        "要確認",
        "欠席",
    ]
    rows[0][header or "Konkyo: 2(2) 得点"], rows[1]["Konkyo: 2(2) 得点"] = 1, 2
    mark(run, "first.csv", "second.csv", rows, "--rubric drawn.json")
    assert totals("second.csv") == {"鈴木": "7", "佐藤": "4", "高橋": "", "田中": "欠席"}


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_sheet_of_marks_alone_is_added_up(run, suffix):
    cells = [["佐藤", 2, 0, 5], ["鈴木", 0, 3, 4], ["高橋", 2, "", 0], ["田中", "欠", "欠", "欠"], ["伊藤", "", "", ""]]
    rows = [dict(zip(("氏名", "問1", "問2", "問3"), row, strict=True)) for row in cells]
    rows = mark(run, f"marks{suffix}", f"first{suffix}", rows, "--report r.html")
    assert totals(f"first{suffix}") == {"佐藤": "7", "鈴木": "7", "高橋": "", "田中": "欠席", "伊藤": ""}
    rows[2]["問2"] = 1
    mark(run, f"first{suffix}", f"second{suffix}", rows, "")
    assert totals(f"second{suffix}")["高橋"] == "3"


def test_marks_alone_are_no_part_of_a_models_test(run):
    rows = [{"氏名": f"生徒{n}", "解答": "雲" * (1 + n % 2) + str(n), "得点": n % 2, "作図": n % 3} for n in range(12)]
    rows[0]["解答"] = "欠席"
    rows[0]["作図"] = 2
    mark(run, "both.csv", "first.csv", rows, "--report r.json --save-model model")
    assert list(totals("first.csv").values())[:3] == ["2", "2", "2"]
    run("evaluate model both.csv -o e.json --sample 0")
    assert [list(json.loads(Path(name).read_text())["questions"]) for name in ("r.json", "e.json")] == [["q1"]] * 2


def test_numbers_that_a_key_credits_are_not_taken_for_marks(refusal):
    Path("test.csv").write_text("氏名,1(1),1(2),2(1)\n佐藤,0,3,1\n鈴木,2,0,0\n", encoding="utf-8")
    assert "answers, or their marks" in refusal("mark test.csv --rubric rubric.json")


def test_a_drawing_beside_typed_answers_needs_no_rubric_of_its_own():
    Path("test.csv").write_text("氏名,問1,問2,作図\n佐藤,イ,4,3\n鈴木,ア,2,\n", encoding="utf-8")
    found = [(answer.question, answer.text, dict(answer.scores)) for answer in read_sheet("test.csv")][:3]
    assert found == [("問1", "イ", {}), ("問2", "4", {}), ("作図", "", {"score": 3})]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (ROSTER, "this is a roster"),
        ("番号,氏名,住所\n1,佐藤,東京都のどこかの町一丁目\n2,鈴木,大阪府のどこかの町二丁目\n", "this is a roster"),
        ("問,正答,配点,観点\n1,イ,2,知識\n2,光合成,3,思考\n", "table of right answers"),
        (SHEET.encode().decode("cp932", "replace"), "garbled"),
        ("番号,解答\n1,気圧が低いから\n2,寒いから\n".encode().decode("cp1252", "ignore"), "garbled"),
        ("??,??\n1,???????\n2,????\n", "garbled"),
    ],
)
def test_a_file_that_holds_no_answers_is_called_what_it_is(refusal, content, said):
    Path("other.csv").write_text(content, encoding="utf-8")
    assert said in refusal("mark other.csv")


def test_many_questions_get_a_line_each_and_a_note_comes_once(run):
    rows = [{"氏名": name} | {f"問{n}": name * n for n in (1, 2, 3)} | {"問1_得点": 1} for name in ("甲乙", "丙丁")]
    mark(run, "many.csv", "first.csv", rows, "")
    lines = run.said.splitlines()
    assert [line.split()[:3] for line in lines if line.endswith("  問2")] == [["0", "0", "2"]]
    notes = [line.partition(": ")[2] for line in lines if line.startswith("- 問")]
    assert len(set(notes)) == len(notes) > 0
