"""The synthetic sample sheets, through the command."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from konkyo._cli.main import main

SAMPLES = Path(__file__).parent / "samples"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text(encoding="utf-8"))


def convert(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(["convert", *map(str, arguments)])
    return stop.value.code


@pytest.mark.parametrize("name", EXPECTED)
def test_sample(name, tmp_path, capsys):
    output = tmp_path / "out.jsonl"
    status = convert(SAMPLES / name, "-o", output)
    said = capsys.readouterr().err
    assert said.count("\n") == 1
    if words := EXPECTED[name].get("error"):
        assert status == 2
        assert all(word in said for word in words)
        assert not list(tmp_path.iterdir())
        return
    assert status == 0, said
    wanted = EXPECTED[name]["rows"]
    records = [json.loads(line) for line in output.read_text(encoding="utf-8").splitlines()]
    got = [{key: record.get(key, {}) for key in wanted[0]} for record in records]
    assert len(got) == len(wanted)
    assert all(row in got for row in wanted)


def test_flags_reach_the_reader(tmp_path):
    output = tmp_path / "out.jsonl"
    flags = ["--text-column", "bar", "--score-column", "content=score", "--delimiter", "comma"]
    assert convert(SAMPLES / "bad-two-texts.csv", "-o", output, *flags) == 0
    first = json.loads(output.read_text(encoding="utf-8").splitlines()[0])
    assert (first["text"], first["scores"]) == ("Lower pressure\nlowers the boiling point.", {"content": 1})


@pytest.mark.parametrize(("output", "words"), [("plain.csv", "overwrite"), ("out.pdf", "must end in")])
def test_bad_output_is_refused(output, words, tmp_path, capsys):
    source = tmp_path / "plain.csv"
    source.write_text("id,answer\n1,a\n")
    assert convert(source, "-o", tmp_path / output) == 2
    assert words in capsys.readouterr().err
    assert source.read_text() == "id,answer\n1,a\n"


def test_reading_loads_no_heavy_library():
    code = f"import sys, konkyo._files as s; s.read_sheet({str(SAMPLES / 'title-rows.xlsx')!r}); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "numpy", "openpyxl"} & set(modules)
