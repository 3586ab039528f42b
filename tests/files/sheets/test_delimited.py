import tracemalloc

import pytest

from konkyo._core.errors import InputError
from konkyo._files import ReadOptions, read_sheet, stream_answers


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *((encoding, "髙い山は①気圧が低い") for encoding in ("utf-8", "utf-8-sig", "cp932", "utf-16")),
        *((encoding, "気圧が低い") for encoding in ("utf-16-le", "utf-16-be")),
        *((encoding, text) for encoding in ("cp932", "euc_jp") for text in ("寒いから", "光合成", "pHが低い", "酸素")),
        ("cp932", "ｶﾞｽが出る"),
        *(("cp1252", text) for text in ("It doesn’t boil", "café crème", "“early” – at 90°C", "Größe")),
        *((encoding, text) for encoding in ("utf-8", "utf-16") for text in ("H₂O→CO₂", "x²+y²", "±±±§§§")),
    ],
)
def test_encodings(read, encoding, text):
    assert read(f"id,answer\r\n1,{text}\r\n".encode(encoding))[0].text == text


def test_encoding_is_told_from_text_far_into_the_file(read):
    rows = "".join(f"{number},{'word ' * 200}\n" for number in range(400))
    assert read(f"id,answer\n{rows}x,気圧が低い\n".encode("cp932"))[-1].text == "気圧が低い"


@pytest.mark.parametrize("encoding", ["utf-8", "cp932", "euc_jp", "utf-16"])
def test_a_long_file_is_judged_by_whole_lines(read, encoding):
    rows = "".join(f"{number},{'気圧が低いから。' * 41}\n" for number in range(1_000))
    assert read(f"番号,解答\n{rows}".encode(encoding))[-1].text == "気圧が低いから。" * 41


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_japanese_utf16_with_no_byte_order_mark_is_read_once_it_is_named(read, refusal, encoding):
    content = ("番号,解答\n" + "".join(f"{number},{'気圧が低いから。' * 41}\n" for number in range(50))).encode(
        encoding
    )
    assert "--encoding" in refusal(content)
    assert read(content, encoding=encoding)[-1].text == "気圧が低いから。" * 41


def test_the_encoding_is_named_and_can_be_overridden(read):
    sheet = read("id,answer\n1,£5\n".encode("cp1252"), encoding="cp1252")
    assert sheet[0].text == "£5"
    assert "(Windows-1252, " in sheet.description


def test_damaged_utf8_is_not_read_as_something_else(refusal):
    assert "line 3" in refusal("番号,解答\n1,気圧が低いから\n2,".encode() + b"\xe6\xb0\n")


def test_shift_jis_means_what_windows_means(read):
    assert read("id,answer\n1,髙\n".encode("cp932"), encoding="Shift_JIS")[0].text == "髙"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("separator", [",", ";", "\t", ", "])
def test_separators_and_line_ends(read, separator, end):
    rows = [["id", "answer", "score"], ["001", '"a, b; ""c""\nd"', "2"], ["002", "NA", ""]]
    sheet = read(end.join(separator.join(row) for row in rows))
    assert [(a.id, a.text, a.scores) for a in sheet] == [("001", 'a, b; "c"\nd', {"score": 2}), ("002", "NA", {})]


def test_one_column_keeps_its_commas(read):
    assert [a.text for a in read('answer\nLow, so it boils\n"Cold; wet"\n')] == ["Low, so it boils", "Cold; wet"]


def test_excel_separator_line(read):
    assert read("sep=;\nid;answer\n1;a,b,c\n")[0].text == "a,b,c"


def test_spaces_after_a_closing_quote(read):
    assert read('"id","answer" \n"1","say ""no"" \nto it" \n')[0].text == 'say "no" \nto it'


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('id,answer\n1,"open\n2,"b"\n', "row 2: a quotation mark"),
        ("id,answer\n1,low, so it boils\n", "row 2: the row has 3 cells"),
        ("id,answer,score\n1,first line\nsecond line,2\n", "row 3: the row has 2 cells"),
        ("id,answer\n1,first line\nsecond line\n", "row 3: the row has 1 cell"),
        ("id,answer\n1," + "a" * 50_001, "limit is 50,000"),
        ("id,answer\n1," + "a" * 5_000_000, "limit"),
        ("id,answer\n", "no answers"),
        ("", "empty"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", ".xls"),
        (bytes(range(128, 256)) * 4, "--encoding"),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_refusals(refusal, content, words):
    assert words in refusal(content)


def test_missing_file(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_sheet(tmp_path / "absent.csv")


@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
def test_streaming_gives_the_same_answers_in_bounded_memory(tmp_path, suffix):
    path = tmp_path / f"long{suffix}"
    line = "{0},{1},1\n" if suffix == ".csv" else '{{"id": "{0}", "text": "{1}", "scores": {{"score": 1}}}}\n'
    head = "id,answer,score\n" * (suffix == ".csv")
    path.write_text(head + "".join(line.format(number, "word " * 200) for number in range(12_000)))
    whole = read_sheet(path)
    tracemalloc.start()
    same = all(a == b for a, b in zip(stream_answers(path, ReadOptions()), whole, strict=True))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert same
    assert peak < path.stat().st_size / 2


def test_streaming_catches_a_distant_duplicate(tmp_path):
    path = tmp_path / "long.csv"
    path.write_text("id,answer\n" + "".join(f"s{number},a\n" for number in (*range(5_000), 3)))
    with pytest.raises(InputError, match='row 5002: duplicate id "s3"'):
        list(stream_answers(path, ReadOptions()))
