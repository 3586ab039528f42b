"""A file format or a service's export needs only its reader and a line in a table."""

import zipfile

from konkyo._files import read_sheet
from konkyo._files.sheets.layout.headers import Meaning
from konkyo._files.sheets.layout.lms_exports import SERVICES, Service
from konkyo._files.sheets.reading import FORMATS, FileFormat
from konkyo._files.sheets.row_reader import open_table


def open_slashed(path, options):
    rows = [(number, line.split("/")) for number, line in enumerate(path.read_text().splitlines(), 1)]
    return open_table(path, "slashes", rows.__iter__, rows, options, is_delimited=False)


def test_a_new_format_is_read_alone_and_from_an_archive(monkeypatch, tmp_path):
    monkeypatch.setitem(FORMATS, "slashed", FileFormat([".slash"], open_slashed, lambda *_: None))
    (tmp_path / "a.slash").write_text("id/answer/score\ns1/Thin air/2\n")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(tmp_path / "a.slash", "a.slash")
    for name in ("a.slash", "a.zip"):
        assert [(a.id, a.text, a.scores) for a in read_sheet(tmp_path / name)] == [("s1", "Thin air", {"score": 2})]


def test_a_new_service_is_known_by_its_headers(monkeypatch, read):
    def reader(headers, written):
        return [Meaning("id"), Meaning("text")] if headers == ["qz_who", "qz_said"] else None

    monkeypatch.setitem(SERVICES, "Quizzer", Service([reader], str.lower))
    sheet = read("qz_who,qz_said\ns1,THIN AIR\n")
    assert [(answer.id, answer.text) for answer in sheet] == [("s1", "thin air")]
    assert "Quizzer export" in sheet.description
