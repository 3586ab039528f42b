"""Worksheets of one shape are read together, and given back to their own places. The classes are synthetic."""

import csv
import zipfile

import openpyxl
import pytest
from openpyxl.worksheet.table import Table

from konkyo._core.errors import InputError
from konkyo._files import AmbiguityError, ReadOptions, load_sheet, read_sheet, write_gradebook, write_results

HEADER = ["番号", "氏名", "解答", "評価"]
FIRST = [HEADER, [1, "甲", "気圧が低い", "A"], [2, "乙", "寒いから", None], ["平均", None, None, None]]
SECOND = [["期末考査"], [], HEADER, [1, "丙", "膨張する", "D"], [2, "丁", "わからない", None]]


def brief(sheet):
    return [(answer.id, answer.question, answer.text, answer.scores.get("score")) for answer in sheet]


def test_classes_come_back_to_their_own_worksheets(workbook, tmp_path, results_for):
    sheet = read_sheet(workbook(**{"1組": FIRST, "メモ": [["読んでください"]], "2組": SECOND}))
    assert brief(sheet) == [
        ("1組-1", "q1", "気圧が低い", 3),
        ("1組-2", "q1", "寒いから", None),
        ("2組-1", "q1", "膨張する", 0),
        ("2組-2", "q1", "わからない", None),
    ]
    assert 'worksheets "1組", "2組" of 3, a class each' in sheet.description
    assert sheet[2].origin == 'answers.xlsx, row 4 of "2組"'
    results = results_for(sheet, doubtful=["2組-2"])
    for name in ("marks.xlsx", "marks.csv"):
        write_results(tmp_path / name, sheet, results)
        assert brief(read_sheet(tmp_path / name)) == brief(sheet)
    book = openpyxl.load_workbook(tmp_path / "marks.xlsx")
    assert [row[4:6] for row in book["1組"].values] == [
        ("Konkyo: 判定", "Konkyo: 合計"),
        ("採点済み", 3),
        ("自動", 1),
        (None, None),
    ]
    assert [row[4:6] for row in book["2組"].values][3:] == [("採点済み", 0), ("要確認", None)]
    book["2組"]["G5"] = "B"
    book.save(tmp_path / "typed.xlsx")
    typed = read_sheet(tmp_path / "typed.xlsx")
    assert brief(typed)[3] == ("2組-2", "q1", "わからない", 2)
    write_results(tmp_path / "again.xlsx", typed, results_for(typed))
    assert openpyxl.load_workbook(tmp_path / "again.xlsx")["2組"].max_column == book["2組"].max_column
    write_gradebook(tmp_path / "book.csv", sheet, results)
    with (tmp_path / "book.csv").open(encoding="utf-8-sig") as file:
        assert [(row["クラス"], row["氏名"], row["合計"]) for row in csv.DictReader(file)] == [
            ("1組", "甲", "3"), ("1組", "乙", "1"), ("2組", "丙", "0"), ("2組", "丁", ""),
        ]  # fmt: skip


@pytest.mark.parametrize(
    ("header", "first", "second", "ids"),
    [
        (["学籍番号"], ["s1"], ["s2"], ["s1", "s2"]),
        (["組", "番号"], [1, 1], [2, 1], ["1-1", "2-1"]),
        (["組", "番号"], [1, 1], [1, 1], ["1年-1-1", "2年-1-1"]),
        (["氏名"], ["甲"], ["乙"], ["1", "2"]),
    ],
)
def test_ids_stay_apart(workbook, header, first, second, ids):
    path = workbook(**{"1年": [[*header, "解答"], [*first, "気圧"]], "2年": [[*header, "解答"], [*second, "寒い"]]})
    assert [answer.id for answer in read_sheet(path)] == ids


def test_worksheets_named_as_questions(workbook):
    again = [HEADER, [1, "乙", "塩が溶ける", "B"], [2, "甲", "温かい", "C"]]
    sheet = read_sheet(workbook(問1=FIRST, 問2=again))
    assert {student.name: [sheet[at].text for at in student.answers.values()] for student in sheet.roster.students} == {
        "甲": ["気圧が低い", "温かい"],
        "乙": ["寒いから", "塩が溶ける"],
    }


def test_the_same_students_twice_are_asked_about(workbook):
    path = workbook(A=FIRST, B=FIRST)
    with pytest.raises(AmbiguityError) as caught:
        read_sheet(path)
    sheets = [load_sheet(path, choice.applied_to(ReadOptions())) for choice in caught.value.choices]
    assert [" ".join(f"{answer.question}:{answer.id}" for answer in sheet) for sheet in sheets] == [
        "q1:A-1 q1:A-2 q1:B-1 q1:B-2", "A:1 A:2 B:1 B:2", "q1:1 q1:2", "q1:1 q1:2",
    ]  # fmt: skip


def test_a_column_that_only_one_class_has_is_empty_in_the_other(workbook, tmp_path, results_for):
    sheet = read_sheet(workbook(**{"1組": [HEADER[:3], [1, "丙", "膨張する"]], "2組": FIRST}))
    assert [(own[0], own[3]) for own in brief(sheet)] == [("1組-1", None), ("2組-1", 2), ("2組-2", None)]
    write_results(tmp_path / "marks.xlsx", sheet, results_for(sheet))
    assert next(openpyxl.load_workbook(tmp_path / "marks.xlsx")["1組"].values)[2:5] == ("解答", None, "Konkyo: 判定")
    assert brief(read_sheet(tmp_path / "marks.xlsx")) == brief(sheet)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (FIRST, [["解答", "氏名"], ["膨張する", "丙"]]),
        (FIRST, [HEADER[:3], [1, "丙", "膨張する", "A"]]),
        ([["氏名", "問1"], ["甲", "寒いから"]], [["氏名", "問1", "問2"], ["丙", "膨張する", "冷えるから"]]),
    ],
    ids=["order", "cells with no header", "a further question"],
)
def test_worksheets_of_two_shapes_are_asked_about(workbook, first, second):
    with pytest.raises(AmbiguityError, match="columns are the same") as caught:
        read_sheet(workbook(A=first, B=second))
    assert [choice.options for choice in caught.value.choices] == [{"worksheet": "A"}, {"worksheet": "B"}]


def test_a_refusal_names_the_worksheet(workbook):
    with pytest.raises(InputError, match=r'answers.xlsx \[B\], row 6: in "解答", "#N/A" is a spreadsheet'):
        read_sheet(workbook(A=FIRST, B=[*SECOND, [3, "戊", "#N/A", None]]))


def test_a_tables_total_row_is_no_answer_whatever_it_is_called(workbook):
    def add_table(book):
        book["a"].add_table(Table(displayName="T", ref="A1:C3", totalsRowCount=1))

    rows = [["id", "answer", "score"], ["s1", "thin air", 2], ["Ergebnis", 1, 2]]
    assert [answer.id for answer in read_sheet(workbook(add_table, a=rows))] == ["s1"]


@pytest.mark.parametrize("is_shared", [True, False])
def test_furigana_stays_on_a_coloured_cell(workbook, tmp_path, results_for, is_shared):
    furigana = '<rPh sb="0" eb="2"><t>キアツ</t></rPh><phoneticPr fontId="0"/>'
    main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    string = f"<t>気圧が低い</t>{furigana}"
    cell = '<c t="s" ph="1"><v>1</v></c>' if is_shared else f'<c t="inlineStr" ph="1"><is>{string}</is></c>'
    with zipfile.ZipFile(workbook(a=[["x"]])) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    link = b'<Relationship Id="s" Type="http://example.org/sharedStrings" Target="strings.xml"/></Relationships>'
    parts["xl/_rels/workbook.xml.rels"] = parts["xl/_rels/workbook.xml.rels"].replace(b"</Relationships>", link)
    parts["xl/strings.xml"] = f"<sst {main}><si><t>解答</t></si><si>{string}</si></sst>"
    rows = f'<row><c t="s"><v>0</v></c></row><row>{cell}</row>'
    parts["xl/worksheets/sheet1.xml"] = f"<worksheet {main}><sheetData>{rows}</sheetData></worksheet>"
    with zipfile.ZipFile(tmp_path / "in.xlsx", "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    sheet = read_sheet(tmp_path / "in.xlsx")
    write_results(tmp_path / "out.xlsx", sheet, results_for(sheet))
    with zipfile.ZipFile(tmp_path / "out.xlsx") as archive:
        written = archive.read("xl/worksheets/sheet1.xml").decode()
    assert f"が低い</t></r>{furigana}</is>" in written
    assert 'ph="1"' in written
    assert read_sheet(tmp_path / "out.xlsx")[0].text == "気圧が低い"
