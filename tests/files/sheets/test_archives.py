import io
import zipfile

import pytest

from konkyo._files import AmbiguityError, ReadOptions, load_sheet, open_stream, read_sheet, write_results

SHEET = "id,解答\n1,気圧が低い\n2,寒いから\n"


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def test_the_one_sheet_is_read_whatever_else_is_there(read, tmp_path, results_for):
    files = {
        "read me.txt": "x",
        "__MACOSX/._a.csv": "x",
        "folder/": "",
        "../folder/小テスト.csv": SHEET.encode("cp932"),
    }
    sheet = read(zipped(files), "quiz.zip")
    assert list(sheet) == list(read(SHEET)) == list(open_stream(tmp_path / "quiz.zip", ReadOptions()))
    assert (sheet.path, sheet[1].origin) == (tmp_path / "quiz.zip", "quiz.zip, row 3")
    assert "cp932" in sheet.description
    assert "小テスト.csv" in sheet.description
    write_results(tmp_path / "marks.csv", sheet, results_for(sheet))
    assert list(read_sheet(tmp_path / "marks.csv")) == list(sheet)


def test_a_name_as_windows_writes_it(read):
    name = "理科の小テスト.csv".encode("cp932")
    content = zipped({"x" * len(name): SHEET}).replace(b"x" * len(name), name)
    assert "理科の小テスト.csv" in read(content, "quiz.zip").description


def test_a_zipped_workbook_and_zipped_json(read, workbook):
    book = workbook(answers=[["answer"], ["thin air"]]).read_bytes()
    for files in ({"a.xlsx": book}, {"all.jsonl": '{"text": "thin air"}'}):
        assert [answer.text for answer in read(zipped(files), "quiz.zip")] == ["thin air"]


def test_of_several_sheets_it_asks(read, tmp_path):
    with pytest.raises(AmbiguityError) as caught:
        read(zipped({"a.csv": SHEET, "b.csv": "answer\ncold\n"}), "quiz.zip")
    sheets = [load_sheet(tmp_path / "quiz.zip", choice.applied_to(ReadOptions())) for choice in caught.value.choices]
    assert list(map(len, sheets)) == [2, 1]


def test_the_size_limit_holds(refusal, monkeypatch):
    monkeypatch.setattr("konkyo._files.sheets.file_kinds.MAX_UNPACKED_BYTES", 20)
    assert "over the limit" in refusal(zipped({"a.csv": SHEET}), "quiz.zip")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (zipped({"photo.jpg": "x"}), "holds no sheet"),
        (zipped({}), "holds no sheet"),
        (zipped({"a.csv": SHEET})[:-30], "cannot be unpacked"),
        (zipped({"a.csv": SHEET}, zipfile.ZIP_BZIP2), "unusual compression"),
        (zipped({"a.csv": zipped({"b.csv": SHEET})}), "damaged"),
        (zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "a Word document"),
        (zipped({"META-INF/manifest.xml": ""}), "OpenDocument"),
        (b"\0\0\0\x18ftypheic" + bytes(40), "a picture"),
        (b"<html><table><tr><td>answer</td></tr>\n<tr><td>cold</td></tr></table></html>", "a web page"),
    ],
    ids=range(9),
)
def test_what_is_no_sheet_is_named(refusal, content, words):
    assert words in refusal(content, "upload.zip")
