"""Teachers' tables in their many layouts. Every table is synthetic and model-labelled."""

import csv
from datetime import datetime

import openpyxl
import pytest

from konkyo import InputError
from konkyo._files.rubrics import is_key_table, read_rubric
from konkyo._files.rubrics.key_table.remarks import name_remarks, total_remarks


def rows_in(text):
    return [[cell.strip() for cell in line.split("|")] for line in text.strip("\n").splitlines()]


def workbook(path, **sheets):
    """A cell of ^ is merged with the one above, and one of < with the one to its left."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, text in sheets.items():
        sheet, merges = book.create_sheet(name), {}
        for row, cells in enumerate(rows := rows_in(text), 1):
            for column, cell in enumerate(cells, 1):
                top, left = row, column
                while rows[top - 1][left - 1] in ("^", "<"):
                    top, left = (top - 1, left) if rows[top - 1][left - 1] == "^" else (top, left - 1)
                if (top, left) != (row, column):
                    merges[top, left] = (row, column)
                elif cell:
                    sheet.cell(row, column, int(cell) if cell.lstrip("-").isdecimal() else cell)
        for (top, left), (bottom, right) in merges.items():
            sheet.merge_cells(start_row=top, start_column=left, end_row=bottom, end_column=right)
    book.save(path)
    return path


def text_file(path, text, encoding="utf-8", delimiter=","):
    with path.open("w", encoding=encoding, newline="") as file:
        rows = ([cell * (cell not in ("^", "<")) for cell in row] for row in rows_in(text))
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


def summary(rubric):
    return " ".join(
        f"{name}={''.join(question.model_answers)}/{question.full_marks:g}{(question.aspect or ' ')[0].strip()}"
        + "?" * bool(question.unread)
        for name, question in rubric.questions.items()
    )


LAYOUTS = {
    "merged sections and points": (
        """
令和8年度 1学期中間考査 理科 解答と配点
実施日 | 5月20日
大問 | 小問 | 正答 | 配点 | 観点
1 | (1) | ア | 各2点 | 知
^ | (2) | 蒸散 | ^ | ^
^ | (3) | 12 | ^ | ^
  | 小計 | | 6
2 | -1 | イ | 3点×2 | 思判表
^ | -2 | ウ | ^ | ^
合計 | < | < | 12
""",
        "1(1)=ア/2k 1(2)=蒸散/2k 1(3)=12/2k 2(1)=イ/3t 2(2)=ウ/3t",
    ),
    "three levels, and a column for each aspect": (
        """
問題 | < | < | 解答 | 配点 | 観点 | <
^ | ^ | ^ | ^ | ^ | 知・技 | 思・判・表
一 | 問一 | ① | 専門 | 1 | ○ |
^ | ^ | ② | 穏 | 1 | ○ |
^ | 問二 | | エ | 3 | | ○
二 | 問一 | | ア | 2 | ○ |
""",
        "一 問一①=専門/1k 一 問一②=穏/1k 一 問二=エ/3t 二 問一=ア/2k",
    ),
    "across, in two bands": (
        """
数学 小テスト（20点満点）
問題番号 | 1(1) | 1(2) | 1(3)
正解 | 5 | -3 | 2x+1
配点 | 3 | 3 | 4
観点 | A | A | B

問題番号 | 2(1) | 2(2) | 合計
正解 | ウ | 7cm |
配点 | 5 | 5 | 20
観点 | B | C |
""",
        "1(1)=5/3k 1(2)=-3/3k 1(3)=2x+1/4t 2(1)=ウ/5t 2(2)=7cm/5a",
    ),
    "across, with merged sections and an empty corner": (
        """
 | 1 | < | 2 | <
 | (1) | (2) | (1) | (2)
正答 | ア | イ | 鎖国 | 12
配点 | 各2点 | < | 3 | 3
""",
        "1(1)=ア/2 1(2)=イ/2 2(1)=鎖国/3 2(2)=12/3",
    ),
    "side by side": (
        """
No. | Answer | Marks | | No. | Answer | Marks
1 | B | 1 | | 4 | osmosis | 2
2 | D | 1 | | 5 | 9.8 m/s | 2
3 | A | 1 | | Total | | 7
""",
        "1=B/1 2=D/1 3=A/1 4=osmosis/2 5=9.8 m/s/2",
    ),
    "rows that head sections": (
        """
番号 | 解答 | 配点
【1】漢字の読み（各2点）
(1) | おだ |
(2) | なご |
【2】 | | 6点
(1) | ア |
(2) | イ |
""",
        "【1】(1)=おだ/2 【1】(2)=なご/2 【2】(1)=ア/3 【2】(2)=イ/3",
    ),
    "titled sections under one merged header": (
        """
問 | 解答 | 配点
1 漢字の読み書き | < | <
(1) | おだ | 各1点
(2) | 専門 | ^
2 説明文 | < | <
問一 | ア | 3
3 古文 | < | <
問一 | いう | 2
※誤字・脱字は1点減点とする。
""",
        "1(1)=おだ/1 1(2)=専門/1 2 問一=ア/3 3 問一=いう/2",
    ),
    "named parts, and subtotals by aspect": (
        """
問題番号 | < | < | 正答 | 配点
1 | (1) | ① | ア | 2
^ | (2) | 記号 | ウ | 2
^ | ^ | 理由 | 米の値段が上がったから。 | 4
知識・技能 | < | < | < | 4
思考・判断・表現 | < | < | < | 4
合計 | < | < | < | 8
""",
        "1(1)①=ア/2 1(2) 記号=ウ/2 1(2) 理由=米の値段が上がったから。/4",
    ),
    "points for each, over answers with several parts": (
        """
大問 | 小問 | 正答 | 配点
1（各2点） | (1) | マルコ・ポーロ |
^ | (2) | イ→ア→ウ |
^ | (3) | 水素、酸素 |
2 | (1) | 水素、酸素（順不同） | 各2点
""",
        "1(1)=マルコ・ポーロ/2 1(2)=イ→ア→ウ/2 1(3)=水素、酸素/2? 2(1)=水素、酸素/4",
    ),
    "columns in reverse, with a decimal comma": (
        """
Marks | Answer | Part | Section
1,5 | B | 1 | 1
2 | 12 | 1 | 2
""",
        "1(1)=B/1.5 2(1)=12/2",
    ),
    "a mark scheme": (
        """
Year 9 Science: mark scheme
Question | Part | Answer | Extra information | Mark
1 | a | nucleus | allow nuclei | 1
  | b | 24 | | 2 pts
2 | a | C | | 1
  | b | A | | 1
Total marks: 5
""",
        "1(a)=nucleus/1 1(b)=24/2 2(a)=C/1 2(b)=A/1",
    ),
    "a serial number, and names that carry on": (
        """
No | 設問 | 正答例 | 点 | 単元
1 | 問1(1) | ア | 2 | 植物
2 | (2) | イ | 2 | 植物
3 | 問2 | ウ | 2 | 動物
4 | 問3(1) | エ | 2 | 動物
""",
        "問1(1)=ア/2 問1(2)=イ/2 問2=ウ/2 問3(1)=エ/2",
    ),
    "points that the total shows to be shared": (
        """
大問 | 小問 | 答え | 配点
1 | 1 | ア | 4
^ | 2 | イ | ^
2 | 1 | ウ | 6
^ | 2 | エ | ^
計 | | | 10
""",
        "1(1)=ア/2 1(2)=イ/2 2(1)=ウ/3 2(2)=エ/3",
    ),
    "points that nothing explains": (
        """
大問 | 小問 | 答え | 配点
1 | 1 | ア | 4
^ | 2 | イ | ^
2 | 1 | ウ | 6
""",
        "1(1)=ア/4? 1(2)=イ/4? 2(1)=ウ/6",
    ),
    "notes that bind two questions, and notes below": (
        """
問題番号 | 正答 | 配点 | 備考
1(1) | ア | 2 | (1)と(2)は完答
1(2) | イ | 2 |
1(3) | ウ | 2 |
2(1) | 水素 | 2 | 順不同
2(2) | 酸素 | 2 | ^
3(1) | 15cm | 2 |
3(2) | 20cm | 2 |
※単位なしは1点。3(2)は図も確認する。
""",
        "1(1)=ア/2? 1(2)=イ/2? 1(3)=ウ/2 2(1)=水素/2? 2(2)=酸素/2? 3(1)=15cm/2 3(2)=20cm/2?",
    ),
    "points under each aspect, and a guide over two rows": (
        """
問 | 模範解答 | 採点基準 | 知 | 思
1 | ア | | 2 |
2 | 空気が冷えて水滴になるから。 | ①冷えること | | 2
^ | ^ | ②水滴になること | | 1
""",
        "1=ア/2k 2=空気が冷えて水滴になるから。/3t",
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_is_read_alike_from_a_workbook_and_from_text(tmp_path, layout):
    text, expected = LAYOUTS[layout]
    for path in (workbook(tmp_path / "key.xlsx", 正答=text), text_file(tmp_path / "key.csv", text, "cp932")):
        rubric = read_rubric(path)
        assert (summary(rubric), total_remarks(rubric), is_key_table(path)) == (expected, [], True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("問1 | ウ | 2\n問2 | 光合成 | 3", "問1=ウ/2 問2=光合成/3"),
        ("1 | (1) | ア | (2) | 蒸散\n2 | (1) | 12 | (2) | エ", "1(1)=ア/1 1(2)=蒸散/1 2(1)=12/1 2(2)=エ/1"),
    ],
)
def test_pasted_cells_need_no_headers(tmp_path, text, expected):
    assert summary(read_rubric(text_file(tmp_path / "pasted.tsv", text, delimiter="\t"))) == expected


def test_worksheets_are_joined_and_those_of_students_are_passed_over(tmp_path):
    path = workbook(
        tmp_path / "test.xlsx",
        答案="番号 | 氏名 | 1(1)\n1 | 青木 | ア\n2 | 井上 | イ",
        大問1="小問 | 正答\n(1) | ア\n(2) | イ",
        大問2="小問 | 正答\n(1) | ウ",
        配点="問題 | 配点\n1(1) | 2\n1(2) | 3\n2(1) | 4\n合計 | 10",
    )
    rubric = read_rubric(path)
    assert (summary(rubric), is_key_table(path)) == ("大問1(1)=ア/2 大問1(2)=イ/3 大問2(1)=ウ/4", False)
    assert [question.section for question in rubric.questions.values()] == ["1", "1", "2"]
    assert "add up to 9, but the stated total is 10" in total_remarks(rubric)[0].message
    spare, lacking = name_remarks(rubric, ["問1-1", "問1-2", "問3"])
    assert ("大問2(1)" in spare.message, "問3" in lacking.message) == (True, True)


def test_what_a_spreadsheet_made_into_dates_is_read_as_it_was_typed(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["問題番号", "問題", "正答", "配点"])
    for day, prompt in enumerate(["確率を求めよ。", "終戦の日はいつか。", ""], 1):
        book.active.append([datetime(2026, 1, day), prompt, datetime(2026, 1, 2), 2])
        for column in (1, 3):
            book.active.cell(day + 1, column).number_format = 'm"月"d"日"'
    book.save(tmp_path / "key.xlsx")
    keys = {name: each.criteria["score"].key for name, each in read_rubric(tmp_path / "key.xlsx").questions.items()}
    assert (keys["1-1"].number, keys["1-2"].accept, keys["1-3"].accept) == (0.5, ("1月2日",), ("1月2日", "1/2"))


@pytest.mark.parametrize(
    "text",
    [
        "組 | 番号 | 氏名\n1 | 1 | 青木\n1 | 2 | 井上",
        "番号 | 解答 | 得点\n1 | 寒いから | 1\n2 | 冷えるから | 2\n3 | 露点 | 0",
        "id | question | answer | score\n1 | q1 | cold | 1\n2 | q1 | wet | 0\n3 | q1 | dew | 0",
        "番号 | 設問 | 解答 | 模範解答\n1 | 問1 | ア | イ\n2 | 問1 | イ | イ\n3 | 問1 | ウ | イ",
        "番号 | 問1 | 問2\n1 | ア | イ\n2 | ウ | エ",
    ],
)
def test_students_and_their_answers_are_no_such_table(tmp_path, text):
    assert not is_key_table(text_file(tmp_path / "sheet.csv", text))


def test_a_refusal_names_the_file_and_the_rows(tmp_path):
    with pytest.raises(InputError, match=r'key.csv: the question "問1" stands twice, in row 2 and in row 4'):
        read_rubric(text_file(tmp_path / "key.csv", "問題 | 正答\n問1 | ア\n問2 | イ\n問1 | ウ"))
    with pytest.raises(InputError, match=r"roster.csv: no table of right answers"):
        read_rubric(text_file(tmp_path / "roster.csv", "番号 | 氏名\n1 | 青木\n2 | 井上"))
