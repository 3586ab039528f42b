"""Reading rosters as schools keep them, and finding a sheet's students on one."""

import openpyxl
import pytest

from konkyo import InputError, read_sheet
from konkyo._files import check_matches, is_roster, match_roster, read_roster

ROSTER = """学籍番号,年,組,番号,氏名,ふりがな
S01,2,1,1,佐藤 一郎,さとう いちろう
S02,2,1,2,髙橋 花子,たかはし はなこ
S03,2,2,1,佐藤 一郎,さとう いちろう
S04,2,2,2,田中 次郎,たなか じろう
"""


@pytest.fixture
def saved(tmp_path):
    def save(text, name="roster.csv", encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding=encoding)
        return tmp_path / name

    return save


def seats(path):
    return [(one.id, one.class_name, one.number, one.name) for one in read_roster(path).students]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "2年3組 名簿,,\n番号,姓,名\n1,佐藤,一郎\n2,,\n３,鈴木,花子\n計,2名,\n",
            [("2-3-1", "2-3", "1", "佐藤 一郎"), ("2-3-3", "2-3", "3", "鈴木 花子")],
        ),
        (
            "組,番号,氏名\n1,1,佐藤\n,2,鈴木\n2,1,田中\n",
            [("1-1", "1", "1", "佐藤"), ("1-2", "1", "2", "鈴木"), ("2-1", "2", "1", "田中")],
        ),
        (
            "1組,,2組,\n番号,氏名,番号,氏名\n1,佐藤,1,田中\n2,鈴木,,\n",
            [("1-1", "1", "1", "佐藤"), ("1-2", "1", "2", "鈴木"), ("2-1", "2", "1", "田中")],
        ),
        (
            "1組,\n番号,氏名\n1,佐藤\n,\n2組,\n番号,氏名\n1,田中\n",
            [("1-1", "1", "1", "佐藤"), ("2-1", "2", "1", "田中")],
        ),
        ("Student ID,Last name,First name,Grade,Section\n007,Lee,Ann,9,B\n", [("007", "9-B", "", "Ann Lee")]),
        ("No.,組,出席番号,氏名\n1,2,7,佐藤\n", [("2-7", "2", "7", "佐藤")]),
        ("学籍番号,番号,氏名\nS1,1,**佐藤**\nTotal,1,\n※転出は除く,,\n", [("S1", "", "1", "**佐藤**")]),
        ("Name\nAnn Lee\nMax\n", [("Ann Lee", "", "", "Ann Lee"), ("Max", "", "", "Max")]),
    ],
)
def test_rosters_as_schools_keep_them(saved, text, expected):
    path = saved(text, encoding="cp932")
    assert seats(path) == expected
    assert is_roster(path)


def test_a_worksheet_for_each_class_with_attendance_and_estimates(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["使い方: 各クラスのシートに記入する"])
    for name, rows in {
        "1組": [[1, "佐藤", "○", None], [2, "鈴木", "公欠（大会）", 62.5]],
        "2組": [[1, "田中"]],
    }.items():
        sheet = book.create_sheet(name)
        for row in (["番号", "氏名", "出欠", "見込点"], *rows):
            sheet.append(row)
    book.save(tmp_path / "roster.xlsx")
    found = [(one.id, one.listed_absent, one.estimate) for one in read_roster(tmp_path / "roster.xlsx").students]
    assert found == [("1-1", False, None), ("1-2", True, 62.5), ("2-1", None, None)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("番号,氏名\n1,佐藤\n1,鈴木\n", "row 3: .*cannot be told from"),
        ("番号,氏名,見込点\n1,佐藤,たぶん60\n", "row 2: .*no estimated mark"),
        ("佐藤\n鈴木\n", "found no students"),
    ],
)
def test_a_faulty_roster_is_refused_with_its_row(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_roster(saved(text))


@pytest.mark.parametrize(
    "text",
    [
        "番号,氏名,問1\n1,佐藤,ア\n",
        "氏名,光合成とは\n佐藤,光で養分を作る\n",
        "氏名,作図\n佐藤,3\n",
        "問,正答,配点\n1,ア,2\n",
        "",
    ],
)
def test_answers_marks_and_keys_are_no_roster(saved, text):
    assert not is_roster(saved(text))


def matched(saved, text):
    return match_roster(read_sheet(saved(text, "answers.csv")).roster, read_roster(saved(ROSTER)))


@pytest.mark.parametrize(
    "text",
    [
        "組,番号,氏名,解答\n2組,01,佐藤一郎,a\n1組,2,高橋　花子,b\n",
        "学籍番号,解答\ns03,a\nＳ０２,b\n",
        "4桁番号,名前,解答\n2201,佐藤,a\n2102,タカハシ ハナコ,b\n",
        "No.,クラス,氏名,解答\n1,2-2,佐藤 一郎,a\n2,2-1,花子 高橋,b\n",
        "メールアドレス,解答\ns03@example.jp,a\ns02@example.jp,b\n",
    ],
)
def test_students_are_found_however_the_sheet_names_them(saved, text):
    students = matched(saved, text)
    assert not students.mismatches
    assert [(one.id, *one.answers.values()) for one in students.students] == [
        ("S01",),
        ("S02", 1),
        ("S03", 0),
        ("S04",),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("組,番号,氏名,解答\n1,1,田中 次郎,a\n", "do not agree"),
        ("学籍番号,氏名,解答\nS02,田中 次郎,a\nS04,髙橋 花子,b\n", "do not agree"),
        ("組,番号,氏名,解答\n1,1,佐藤 一郎,a\n2,22,田中 次郎,b\n", "do not agree"),
        ("氏名,解答\n佐藤 一郎,a\n", "could be"),
        ("番号,解答\n2,a\n", "could be"),
        ("氏名,解答\n田中 次郎,a\n田中次郎,b\n", "more than one paper"),
        ("氏名,解答\n田中 二郎,a\n", "spell the name alike"),
    ],
)
def test_a_doubtful_student_is_never_guessed(saved, text, message):
    students = matched(saved, text)
    assert students.students[-1].in_doubt
    with pytest.raises(InputError, match=message):
        check_matches(students)


def test_a_student_who_is_not_on_the_roster_comes_last(saved):
    last = matched(saved, "組,番号,氏名,解答\n1,3,転入 生子,a\n1,1,佐藤 一郎,b\n").students[-1]
    assert (last.name, last.unlisted, last.in_doubt) == ("転入 生子", True, False)
