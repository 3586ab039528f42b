import datetime
import zipfile

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table

from konkyo._core.errors import InputError
from konkyo._files import read_sheet, write_results

ROWS = [["id", "answer", "score"], [1, "low pressure", 2], [2, "cold air", None], [3, "unsure", None]]
SHEET = "xl/worksheets/sheet1.xml"


def rewrite(path, part, change):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    changed = change(parts[part])
    assert changed != parts[part]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in (parts | {part: changed}).items():
            archive.writestr(name, data)
    return path


def test_cells_are_read_as_they_are_shown(workbook):
    def edit(book):
        book.active["B2"].number_format = "000"
        book.active.merge_cells("A2:A3")

    rows = [
        ["組", "番号", "解答", "得点", "日付"],
        [1, 7, "a_x000D_\nb", 0.1 + 0.2, datetime.date(2026, 11, 26)],
        [None, 8, 42],
    ]
    sheet = read_sheet(workbook(edit, answers=rows))
    assert [(a.id, a.text, a.scores) for a in sheet] == [("1-007", "a\r\nb", {"score": 0.3}), ("1-8", "42", {})]
    assert sheet[0].extra["日付"] == "2026-11-26"


def test_furigana_is_no_part_of_an_answer(workbook):
    furigana = "<t>気圧</t><rPh sb='0' eb='2'><t>キアツ</t></rPh>".encode()
    path = rewrite(workbook(answers=ROWS), SHEET, lambda xml: xml.replace(b"<t>low pressure</t>", furigana))
    assert read_sheet(path)[0].text == "気圧"


def test_the_worksheet_with_answers_is_found(workbook):
    path = workbook(notes=[["Read me first"]], roster=[["id", "name", "club"], [1, "Ann", "chess club"]], marks=ROWS)
    assert 'worksheet "marks" of 3' in read_sheet(path).description


def test_an_answer_key_is_not_the_students_answers(workbook):
    assert len(read_sheet(workbook(模範解答=[["設問", "解答"], ["問1", "気圧が低い"]], marks=ROWS))) == 3


def test_two_worksheets_of_answers_need_the_flag(workbook):
    path = workbook(first=ROWS, second=ROWS[:2])
    with pytest.raises(InputError, match=r'"first", "second".*--worksheet'):
        read_sheet(path)
    assert len(read_sheet(path, worksheet="second")) == len(read_sheet(path, worksheet="2")) == 1


@pytest.mark.parametrize(("score", "words"), [("=1+1", "no saved value"), (datetime.date(2026, 2, 3), "is a date")])
def test_scores_that_cannot_be_trusted(workbook, score, words):
    with pytest.raises(InputError, match=f"row 2: .*{words}"):
        read_sheet(workbook(answers=[ROWS[0], [1, "a", score]]))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda xml: xml[:-40], "damaged"),
        (lambda xml: b'<!DOCTYPE x [<!ENTITY a "b">]>' + xml, "damaged"),
        (lambda xml: xml.replace(b'r="C2"', b'r="XFD2"'), "limit"),
        (lambda xml: xml + b" " * 201 * 2**20, "limit of 200 MB"),
    ],
)
def test_damaged_and_oversized_workbooks(workbook, change, words):
    with pytest.raises(InputError, match=f"answers.xlsx: .*{words}"):
        read_sheet(rewrite(workbook(answers=ROWS), SHEET, change))


def test_shared_strings_and_prefixed_names(workbook, results_for, tmp_path):
    """As Excel and the Open XML SDK write them."""
    main = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    path = workbook(answers=[["x"]])
    cells = '<x:row><x:c t="s"><x:v>0</x:v></x:c></x:row><x:row><x:c t="s"><x:v>1</x:v></x:c></x:row>'
    rewrite(path, SHEET, lambda _: f'<x:worksheet xmlns:x="{main}"><x:sheetData>{cells}</x:sheetData></x:worksheet>')
    link = b'<Relationship Id="s" Type="http://example.org/sharedStrings" Target="strings.xml"/></Relationships>'
    rewrite(path, "xl/_rels/workbook.xml.rels", lambda xml: xml.replace(b"</Relationships>", link))
    with zipfile.ZipFile(path, "a") as archive:
        runs = "<r><t>low </t></r><r><t>_x005F_x000D_</t></r>"
        archive.writestr("xl/strings.xml", f'<sst xmlns="{main}"><si><t>answer</t></si><si>{runs}</si></sst>')
    sheet = read_sheet(path)
    assert [answer.text for answer in sheet] == ["low _x000D_"]
    write_results(tmp_path / "out.xlsx", sheet, results_for(sheet))
    assert list(read_sheet(tmp_path / "out.xlsx")) == list(sheet)
    assert b'<x:c r="C2" s="1"><x:v>1</x:v></x:c>' in zipfile.ZipFile(tmp_path / "out.xlsx").read(SHEET)


def test_a_cut_off_workbook(workbook, refusal):
    assert "damaged" in refusal(workbook(answers=ROWS).read_bytes()[:2000], "cut.xlsx")


def test_the_users_workbook_comes_back_with_all_that_it_held(workbook, results_for, tmp_path):
    def edit(book):
        page = book["marks"]
        page["B3"].font = Font(name="Meiryo", size=14)
        page["C6"] = "=SUM(C2:C4)"
        page["A6"] = "Total"
        page.column_dimensions["B"].width = 55
        page.column_dimensions.group("D", "Z", hidden=True)
        page.add_table(Table(displayName="Marks", ref="A1:C4"))
        chart = BarChart()
        chart.add_data(Reference(page, 3, 2, 3, 4))
        page.add_chart(chart)

    source = workbook(edit, marks=ROWS, notes=[["Read me first"]])
    rewrite(source, SHEET, lambda xml: xml.replace(b"<v />", b"<v>2</v>").replace(b"<v></v>", b"<v>2</v>"))
    sheet, output = read_sheet(source), tmp_path / "out.xlsx"
    write_results(output, sheet, results_for(sheet, doubtful=["3"]))

    book = openpyxl.load_workbook(output, rich_text=True)
    page = book["marks"]
    assert book["notes"]["A1"].value == "Read me first"
    assert [cell.value for cell in page[3]][3:-1] == ["auto", 1, 1, "co", None, 0.9, None]
    assert [cell.value for cell in page[4]][3:-1] == ["review", None, None, "un", 1, 0.9, "Unsure."]
    assert (page["F4"].fill.fgColor.rgb, page["F3"].fill.fill_type) == ("FFFFF2CC", None)
    evidence, rest = page["B3"].value
    assert (evidence.text, evidence.font.color.rgb, evidence.font.rFont) == ("co", "FF0072B2", "Meiryo")
    assert (rest.text, rest.font.sz, page["B3"].font.name) == ("ld air", 14, "Meiryo")
    assert (page.column_dimensions["B"].width, page.column_dimensions["D"].hidden) == (55, False)
    assert page.tables["Marks"].ref == "A1:K4"
    assert page.tables["Marks"].column_names == [str(cell.value) for cell in page[1]]
    assert page["C6"].value == "=SUM(C2:C4)"
    assert openpyxl.load_workbook(output, data_only=True)["marks"]["C6"].value == 2
    assert "xl/charts/chart1.xml" in zipfile.ZipFile(output).namelist()


def test_marking_a_marked_workbook_again_replaces_the_results(workbook, results_for, tmp_path):
    first, second = tmp_path / "first.xlsx", tmp_path / "second.xlsx"
    sheet = read_sheet(workbook(marks=[["Quiz"], [], *ROWS]))
    write_results(first, sheet, results_for(sheet, doubtful=["3"]))
    again = read_sheet(first)
    assert list(again) == list(sheet)
    write_results(second, again, results_for(again))
    rows = list(openpyxl.load_workbook(second).active.values)
    assert rows[2] == next(row for row in openpyxl.load_workbook(first).active.values if row[0] == "id")
    assert rows[5][:-1] == (3, "unsure", None, "auto", 1, 1, "un", None, 0.9, None)
