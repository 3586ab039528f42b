import shutil
from pathlib import Path

import pytest
from cli.spreadsheets import ODD, exam, having, rows_of, save

from konkyo._cli.main import main
from konkyo._demo import demo_sheet


@pytest.fixture
def konkyo(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(demo_sheet(), "answers.csv")

    def run(command, *, stated=True):
        """The sheets here are made in a random order with their marked rows first, and that is `stated`."""
        words = command.split()
        with pytest.raises(SystemExit) as stopped:
            main(words + ["--marks-are-random"] * (stated and words[0] in ("mark", "train")))
        return stopped.value.code, capsys.readouterr().err

    return run


@pytest.fixture
def run(konkyo):
    def run(command, rows=None, *, stated=True):
        """With `rows`, they are saved as the sheet first. It gives the output's rows, and keeps what was said."""
        words = command.split()
        if rows is not None:
            save(words[2 if words[0] == "grade" else 1], rows)
        status, run.said = konkyo(command + " --model quick" * (words[0] == "mark"), stated=stated)
        assert status == 0, run.said
        output = words[words.index("-o") + 1]
        return rows_of(output) if output.endswith((".csv", ".xlsx")) else None

    return run


@pytest.fixture
def refusal(konkyo):
    def refusal(command, **sheets):
        for name, rows in sheets.items():
            save(f"{name}.csv", rows)
        status, said = konkyo(f"{command} -o refused.csv")
        assert (status, Path("refused.csv").exists()) == (2, False)
        return said

    return refusal


@pytest.fixture
def first(run):
    rows = run("mark exam.csv -o first.csv", exam())
    assert len(having(rows, "auto")) > 100
    assert len(having(rows, "review")) >= len(ODD)
    return rows
