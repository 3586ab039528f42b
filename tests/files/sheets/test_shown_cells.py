"""A workbook's cell is read as its user sees it, and comes back looking the same."""

import datetime
import zipfile
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from konkyo._files import read_sheet, write_results
from konkyo._files.sheets.layout.lms_exports import without_markup

SAMPLES = Path(__file__).parent / "samples"
SHOWN = [
    (45, '"$"#,##0', "$45"),
    (-45, '"$"#,##0', "-$45"),
    (1234.5, r'"$"#,##0.00_);[Red]\("$"#,##0.00\)', "$1,234.50"),
    (-3, r'"$"#,##0.00_);[Red]\("$"#,##0.00\)', "($3.00)"),
    (-3, "0;[Red]0", "-3"),
    (1200, '"¥"#,##0;[Red]"¥"\\-#,##0', "¥1,200"),
    (45, "[$€-407]#,##0", "€45"),
    (45, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"_);_(@_)', "$45"),
    (12, '0"cm"', "12cm"),
    (2.5, 'General"倍"', "2.5倍"),
    (1 / 3, "# ?/?", "1/3"),
    (-7 / 4, r"#\ ?/?", "-1 3/4"),
    (7 / 4, "?/?", "7/4"),
    (5 / 12, "# ??/??", "5/12"),
    (0.5, "# ?/8", "4/8"),
    (3, "# ?/?", "3"),
    (1.5, "0.00", "1.50"),
    (2.675, "0.00", "2.68"),
    (0.5, "0.0#_ ", "0.5"),
    (0.125, "0.0%", "12.5%"),
    (6.02e11, "0.00E+00", "6.02E+11"),
    (0.009996, "0.00E+00", "1.00E-02"),
    (7, "000", "007"),
    (0.25, "General", "0.25"),
    (0.25, "@", "0.25"),
    (7, ";;;", "7"),
    (datetime.date(2026, 1, 3), "m/d", "1/3"),
    (datetime.date(2026, 1, 3), 'm"月"d"日"', "1月3日"),
    (datetime.date(2026, 1, 3), "d-mmm", "3-Jan"),
    (datetime.date(2026, 1, 3), '[$-411]ggge"年"m"月"d"日"', "2026-01-03"),
    (datetime.time(14, 5), "h:mm", "14:05"),
    (datetime.time(14, 5), "h:mm AM/PM", "2:05 PM"),
    (1.25, "[h]:mm:ss", "30:00:00"),
]


def raised(text):
    return TextBlock(InlineFont(vertAlign="superscript"), text)


def lowered(text):
    return TextBlock(InlineFont(vertAlign="subscript"), text)


def test_numbers_are_read_through_their_formats(workbook, results_for, tmp_path):
    def edit(book):
        for row, (_, code, _) in enumerate(SHOWN, 2):
            book.active.cell(row, 2).number_format = code

    rows = [["id", "answer"], *([f"s{number}", value] for number, (value, _, _) in enumerate(SHOWN))]
    sheet, wanted = read_sheet(workbook(edit, answers=rows)), [shown for _, _, shown in SHOWN]
    assert [answer.text for answer in sheet] == wanted
    for name in ("out.csv", "out.xlsx"):
        write_results(tmp_path / name, sheet, results_for(sheet))
        assert [answer.text for answer in read_sheet(tmp_path / name)] == wanted


def test_scores_and_ids_keep_their_values_whatever_is_shown(workbook):
    def edit(book):
        for cell, code in {"A2": "#,##0", "C2": "# ?/?", "C3": "0"}.items():
            book.active[cell].number_format = code

    sheet = read_sheet(workbook(edit, answers=[["id", "answer", "score"], [1001, "a", 0.5], [1002, "b", 1.5]]))
    assert [(answer.id, answer.scores["score"]) for answer in sheet] == [("1001", 0.5), ("1002", 1.5)]


@pytest.mark.parametrize(
    ("runs", "shown"),
    [
        (["10", raised("-３"), " m"], "10⁻³ m"),
        (["SO", lowered("4"), raised("2-")], "SO₄²⁻"),
        (["2", raised("n"), raised("+1")], "2ⁿ⁺¹"),
        (["x", raised("1/2"), "+1"], "x^(1/2)+1"),
        (["V", lowered("B")], "V_B"),
        (["not ", TextBlock(InlineFont(b=True), "raised")], "not raised"),
    ],
)
def test_superscripts_are_read_and_survive_colouring(workbook, results_for, tmp_path, runs, shown):
    def positions(path):
        value = openpyxl.load_workbook(path, rich_text=True).active["B2"].value
        named = [(str(run), getattr(getattr(run, "font", None), "vertAlign", None)) for run in value]
        return [(char, position if position != "baseline" else None) for text, position in named for char in text]

    source = workbook(answers=[["id", "answer"], ["s1", CellRichText(runs)]])
    sheet, output = read_sheet(source), tmp_path / "out.xlsx"
    assert sheet[0].text == shown
    write_results(output, sheet, results_for(sheet))
    assert read_sheet(output)[0].text == shown
    assert positions(output) == positions(source)


def test_evidence_is_coloured_at_its_place_after_a_power(workbook, results_for, tmp_path):
    sheet = read_sheet(workbook(answers=[["id", "answer"], ["s1", CellRichText("x", raised("1/2"), " is the root")]]))
    (result,), start = results_for(sheet), sheet[0].text.index("root")
    marks = {"score": replace(result.criteria["score"], evidence=((start, start + 4),))}
    write_results(tmp_path / "out.xlsx", sheet, [replace(result, criteria=marks)])
    runs = openpyxl.load_workbook(tmp_path / "out.xlsx", rich_text=True).active["B2"].value
    assert [run.text for run in runs if run.font.b] == ["root"]


def test_a_leading_superscript_is_the_cells_own_font(workbook, results_for, tmp_path):
    def edit(book):
        book.active["B2"].font = Font(vertAlign="superscript")

    carbon = CellRichText("14", TextBlock(InlineFont(sz=11), "C"))
    sheet = read_sheet(workbook(edit, answers=[["id", "answer"], ["s1", carbon]]))
    write_results(tmp_path / "out.xlsx", sheet, results_for(sheet))
    assert sheet[0].text == read_sheet(tmp_path / "out.xlsx")[0].text == "¹⁴C"


def test_a_shared_string_keeps_its_superscript(results_for, tmp_path):
    power = b'<r><t>10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>3</t></r>'
    with zipfile.ZipFile(SAMPLES / "part-case.xlsx") as old, zipfile.ZipFile(tmp_path / "in.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"<t>The spoon is colder than the table.</t>", power))
    sheet = read_sheet(tmp_path / "in.xlsx")
    write_results(tmp_path / "out.xlsx", sheet, results_for(sheet))
    assert sheet[1].text == read_sheet(tmp_path / "out.xlsx")[1].text == "10³"


@pytest.mark.parametrize("name", ["part-case.xlsx", "part-backslash.xlsx", "inline-and-value.xlsx", "manaba.xlsx"])
def test_other_programs_workbooks_are_given_back(name, results_for, tmp_path):
    sheet = read_sheet(SAMPLES / name)
    write_results(tmp_path / "out.xlsx", sheet, results_for(sheet))
    again = read_sheet(tmp_path / "out.xlsx")
    assert list(again) == list(sheet)
    assert all(answer.earlier for answer in again)


def test_results_that_were_given_to_the_bare_values_still_open(workbook, results_for, tmp_path):
    sheet = read_sheet(workbook(answers=[["id", "answer", "score"], ["s1", 45, 2], ["s2", 54], ["s3", 450]]))
    write_results(output := tmp_path / "out.xlsx", sheet, results_for(sheet, doubtful=["s3"]))
    book = openpyxl.load_workbook(output)
    book.active["F4"] = 0
    for row in (2, 3, 4):
        book.active.cell(row, 2).number_format = '"$"0'
    book.save(output)
    again = read_sheet(output)
    assert [(a.text, a.scores) for a in again] == [("$45", {"score": 2}), ("$54", {}), ("$450", {"score": 0})]
    assert again[1].earlier is None


def test_a_power_in_html_keeps_its_extent():
    assert without_markup("<p>2<sup>n+1</sup> and 2<sup>n</sup>+1</p>") == "2^(n+1) and 2^n+1"
