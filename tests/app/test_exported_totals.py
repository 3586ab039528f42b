"""The user's cells of marks and totals follow what was decided in the app."""

import io
import re
import zipfile

from app.classroom import Marker, as_csv
from openpyxl import Workbook, load_workbook

HEADER = ("id", "answer", "A_score", "B_score", "合計")


def cells(marker):
    return [[row[name] for name in HEADER[2:]] for row in marker.table("marks.csv")]


def test_a_total_follows_an_appeal_and_a_new_mark_reaches_its_cell(client):
    rows = [
        ("s1", "wet", 1, 0, 1),
        ("s2", "dry", "-- / 1", "-- / 2", "0.00 / 3"),
        ("s3", "cold", "", "", ""),
        ("s4", "warm", 1, "", 1),
        ("s5", "hot", 0, 2, 2),
    ]
    marker = Marker.starting(client, as_csv([HEADER, *rows]))
    marker.appeal("s1", {"A": 1, "B": 2})
    for text in ("dry", "cold", "warm"):
        marker.mark(marker.answers(search=text)[0], {"A": 1, "B": 2})
    assert cells(marker) == [
        ["1", "2", "3"],
        ["1 / 1", "2 / 2", "3 / 3"],
        ["", "", ""],
        ["1", "2", "3"],
        ["0", "2", "2"],
    ]


def test_a_total_that_is_no_plain_sum_stays_and_is_flagged(client):
    rows = [("s1", "wet", 1, 0, 10), ("s2", "dry", 1, 2, 30), ("s3", "hot", 0, 2, 20)]
    marker = Marker.starting(client, as_csv([HEADER, *rows]))
    marker.appeal("s1", {"A": 1, "B": 2})
    assert cells(marker)[0] == ["1", "2", "10"]
    reasons = [
        next(c for name, c in row.items() if name.endswith(("reasons", "理由"))) for row in marker.table("marks.csv")
    ]
    assert ["合計" in reason for reason in reasons] == [True, False, False]


def as_excel_saves(rows, saved):
    """With the value of each formula, which openpyxl leaves out."""
    book, written, content, values = Workbook(), io.BytesIO(), io.BytesIO(), iter(saved)
    book.calculation.fullCalcOnLoad = None
    for row in rows:
        book.active.append(row)
    book.save(written)
    with zipfile.ZipFile(written) as old, zipfile.ZipFile(content, "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"<v ?/>|<v></v>", lambda _: b"<v>%d</v>" % next(values), old.read(name)))
    return content.getvalue()


def test_in_a_workbook_a_formula_stays_and_shows_the_new_total(client):
    rows = [HEADER, ("s1", "wet", 1, 0, "=C2+D2"), ("s2", "dry", 0, 0, 0), ("s3", "hot", 0, 2, "=C4+D4")]
    marker = Marker.starting(client, as_excel_saves(rows, [1, 2]), file="class.xlsx")
    marker.appeal("s1", {"A": 1, "B": 2})
    marker.appeal("s2", {"A": 1, "B": 0})
    written, shown = (load_workbook(io.BytesIO(marker.export("marks.xlsx")), data_only=only) for only in (False, True))
    assert [cell.value for cell in written.active["E"][1:]] == ["=C2+D2", 1, "=C4+D4"]
    assert [cell.value for cell in shown.active["E"][1:]] == [3, 1, 2]
    assert b'fullCalcOnLoad="1"' in zipfile.ZipFile(io.BytesIO(marker.export("marks.xlsx"))).read("xl/workbook.xml")
