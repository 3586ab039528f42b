"""What is too large is refused early, and for its true cause."""

import json

import pytest

from konkyo._core.errors import InputError
from konkyo._files import write_results
from konkyo._files.refusals import MAX_LINE_LENGTH, MAX_ROWS
from konkyo._files.results.writing import check_fits_a_workbook


@pytest.mark.parametrize(("name", "line"), [("answers.csv", b"a\n"), ("answers.jsonl", b"{}\n")])
def test_too_many_rows_are_refused_before_any_is_read_as_an_answer(refusal, monkeypatch, name, line):
    for reader in ("_open_text_table", "open_json"):
        monkeypatch.setattr(f"konkyo._files.sheets.reading.{reader}", lambda *_: pytest.fail("The rows were read."))
    assert "limit of 2,000,000 rows" in refusal(line * (MAX_ROWS + 1), name)


def test_line_breaks_inside_answers_are_no_rows(read):
    assert len(read("id,answer\n" + "".join(f'{n},"a{chr(10) * 45_000}b"\n' for n in range(45)))) == 45


@pytest.mark.parametrize("before", [0, 1])
def test_a_json_line_past_its_limit(refusal, before):
    lines = [{"text": "a"}] * before + [{"text": "b", "note": "x" * MAX_LINE_LENGTH}]
    said = refusal("\n".join(map(json.dumps, lines)), "answers.jsonl")
    assert f"line {before + 1}: the line is over the limit of 4,000,000" in said


@pytest.mark.parametrize("name", ["answers.csv", "answers.jsonl"])
def test_a_workbooks_cell_is_measured_in_utf16_units(read, results_for, tmp_path, name):
    def sheet_of(text):
        return read(f"id,answer\n1,{text}\n" if name.endswith("csv") else json.dumps({"text": text}), name)

    fits, too_long = sheet_of("𠮟" * 16_383 + "る"), sheet_of("𠮟" * 16_384)
    check_fits_a_workbook(fits.stream)
    write_results(tmp_path / "out.xlsx", fits, results_for(fits))
    with pytest.raises(InputError, match=rf"{name}: Row \d has a cell of 32,768"):
        check_fits_a_workbook(too_long.stream)
    with pytest.raises(InputError, match="32,768"):
        write_results(tmp_path / "out.xlsx", too_long, results_for(too_long))
