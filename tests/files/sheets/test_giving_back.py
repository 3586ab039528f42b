import csv
import json

import openpyxl
import pytest

from konkyo._core.errors import InputError
from konkyo._core.records import Answer
from konkyo._files import ReadOptions, open_stream, read_sheet, write_gradebook, write_results, write_sheet

CLASS = "小テスト\n番号,氏名,解答,評価\n01,甲,気圧が低い,○\n02,乙,寒いから,\n03,丙,わからない,\n"
WIDE = "id,name,Q1,Q1 score,Q2,Q2 score\ns1,Ann,first,2,second,3\ns2,Bo,third,1,fourth,\n"


def rows_of(path):
    if path.suffix == ".xlsx":
        return [
            ["" if cell is None else str(cell) for cell in row] for row in openpyxl.load_workbook(path).active.values
        ]
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_own_rows_in_own_language_and_notation(read, results_for, tmp_path, suffix):
    sheet, output = read(CLASS.encode("cp932")), tmp_path / f"out{suffix}"
    write_results(output, sheet, results_for(sheet, doubtful=["03"]))
    title, header, *rows = rows_of(output)
    assert title[0] == "小テスト"
    names = ("判定", "合計", "得点", "根拠", "仮の点", "確信度", "理由", "記録")
    assert header[4:] == [f"Konkyo: {name}" for name in names]
    assert [row[:-1] for row in rows] == [
        ["01", "甲", "気圧が低い", "○", "採点済み", "2", "○", "気圧", "", "", ""],
        ["02", "乙", "寒いから", "", "自動", "1", "△", "寒い", "", "0.9", ""],
        ["03", "丙", "わからない", "", "要確認", "", "", "わか", "△", "0.9", "自信がありません。"],
    ]
    assert suffix == ".xlsx" or output.read_bytes().startswith(b"\xef\xbb\xbf")


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize(
    "content",
    [
        CLASS,
        WIDE,
        ",問1,,問2,\nid,解答,得点,解答,得点\n1,あい,1,うえ,\n",
        f"Timestamp,{'Why? ' * 300}A,{'Why? ' * 300}B\n11/26,cold air,low air\n",
        '{"id": "1", "text": "ab", "scores": {"score": 2}}\n{"id": "2", "text": "cd"}\n',
    ],
    ids=range(5),
)
def test_machine_marks_do_not_come_back_as_human_ones(read, results_for, tmp_path, content, suffix):
    sheet, first, second = read(content, "answers.txt"), tmp_path / f"first{suffix}", tmp_path / f"second{suffix}"
    write_results(first, sheet, results_for(sheet, doubtful=["03"]))
    again = read_sheet(first)
    assert list(again) == list(sheet)
    write_results(second, again, results_for(again, doubtful=["03"]))
    assert rows_of(second) == rows_of(first)


def test_a_mark_typed_into_a_review_row_is_a_persons(read, refusal, results_for, tmp_path):
    sheet, output = read(CLASS), tmp_path / "out.csv"
    write_results(output, sheet, results_for(sheet, doubtful=["03"]))
    written = output.read_text(encoding="utf-8")
    assert [a.scores for a in read(written.replace("要確認,,", "要確認,,×"))] == [{"score": 2}, {}, {"score": 0}]
    assert "no score" in refusal(written.replace("要確認,,", "要確認,2,"))
    assert read(written.replace("採点済み,2,○", "採点済み,2,×"))[0].scores == {"score": 0}
    assert "different marks" in refusal(written.replace("○,採点済み,2,○", "△,採点済み,2,×"))


def test_a_reviewed_row_stays_out_of_the_random_sample_run_after_run(read, results_for, tmp_path):
    sheet, output = read(CLASS), tmp_path / "out.csv"
    write_results(output, sheet, results_for(sheet, doubtful=["03"]))
    reviewed = read(output.read_text(encoding="utf-8").replace("要確認,,", "要確認,,×"))
    assert [answer.picked for answer in reviewed] == [False, False, True]
    write_results(output, reviewed, results_for(reviewed))
    assert [row[4] for row in rows_of(output)[2:]] == ["採点済み", "自動", "確認済み"]
    assert list(read_sheet(output)) == list(reviewed)
    for clean in (tmp_path / f"clean{suffix}" for suffix in (".jsonl", ".csv", ".xlsx")):
        write_sheet(clean, reviewed)
        assert list(read_sheet(clean)) == list(reviewed)
    assert not any(answer.picked for answer in read(output.read_text(encoding="utf-8").replace("確認済み", "採点済み")))


def test_a_review_row_keeps_the_criteria_that_a_person_gave(read, results_for, tmp_path):
    sheet, output = read("id,answer,A_score,B_score\n1,low air,2,\n"), tmp_path / "out.csv"
    write_results(output, sheet, results_for(sheet, "AB", doubtful=["1"]))
    assert rows_of(output)[1][4:11] == ["review", "", "2", "", "lo", "lo", "3 (A 2, B 1)"]


@pytest.mark.parametrize("text", ["=1+1", "+SUM(A1)", "-2+3", "@x", "\t=1", "＝1", "#N/A", "<script>\x00\x1b_x0041_"])
def test_answers_stay_text(tmp_path, text):
    for suffix in (".csv", ".xlsx"):
        write_sheet(tmp_path / f"out{suffix}", [Answer(id="1", text=text)])
        assert read_sheet(tmp_path / f"out{suffix}")[0].text == text
    assert rows_of(tmp_path / "out.csv")[1][2][0] not in "=+-@\t＝"
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").active["C2"].data_type == "s"


def test_an_answer_too_long_for_a_cell_is_not_cut(tmp_path):
    with pytest.raises(InputError, match="32,767"):
        write_sheet(tmp_path / "out.xlsx", [Answer(id="1", text="a" * 40_000)])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
def test_results_can_be_streamed(read, results_for, tmp_path, suffix):
    sheet, whole, streamed = read(WIDE), tmp_path / f"whole{suffix}", tmp_path / f"streamed{suffix}"
    write_results(whole, sheet, results_for(sheet))
    stream = open_stream(sheet.path, ReadOptions())
    write_results(streamed, stream, iter(results_for(stream)), criteria={"Q1": ["score"], "Q2": ["score"]})
    assert streamed.read_bytes() == whole.read_bytes()
    assert suffix == ".csv" or json.loads(whole.read_text().splitlines()[3])["decision"] == "auto"


def test_results_out_of_order_are_never_written(read, results_for, tmp_path):
    sheet = read(CLASS)
    with pytest.raises(ValueError, match="order"):
        write_results(tmp_path / "out.csv", sheet, results_for(sheet)[::-1])
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_gradebook_withholds_what_awaits_review(read, results_for, tmp_path, suffix):
    sheet, output = read(WIDE), tmp_path / f"book{suffix}"
    write_gradebook(output, sheet, results_for(sheet, doubtful=["s2"]))
    assert rows_of(output) == [
        ["id", "name", "Q1", "Q2", "total", "to review"],
        ["s1", "Ann", "2", "3", "5", "0"],
        ["s2", "Bo", "1", "review", "", "1"],
    ]


def test_gradebook_gathers_a_students_rows(read, results_for, tmp_path):
    sheet = read("氏名,設問,解答,得点\n甲,問1,あ,○\n乙,問1,い,×\n甲,問2,う,\n")
    write_gradebook(tmp_path / "book.csv", sheet, results_for(sheet))
    assert rows_of(tmp_path / "book.csv") == [
        ["氏名", "問1", "問2", "合計", "要確認の数"],
        ["甲", "○", "△", "3", "0"],
        ["乙", "×", "答案なし", "0", "0"],
    ]
