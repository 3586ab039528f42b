import errno
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from konkyo import InputError
from konkyo._core.files import all_or_none, atomic_file, atomic_folder, refuse_overwriting


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    target = tmp_path / "marks.csv"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_file(target) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("marks.csv", "old")]


def test_a_folder_is_replaced_whole(tmp_path):
    for name in ("first", "second"):
        with atomic_folder(tmp_path / "model") as scratch:
            (scratch / name).write_text(name)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["model", "second"]


def test_an_input_is_recognised_through_a_link_and_inside_a_folder(tmp_path):
    sheet = tmp_path / "answers.csv"
    sheet.write_text("x")
    (tmp_path / "link.csv").symlink_to(sheet)
    for output in (sheet, tmp_path / "link.csv", tmp_path):
        with pytest.raises(InputError, match="would overwrite the input"):
            refuse_overwriting(output, sheet)


def write_both(folder, text):
    with all_or_none():
        for name in ("marks.csv", "book.csv"):
            with atomic_file(folder / name) as scratch:
                scratch.write_text(text)


def test_outputs_that_belong_together_are_taken_back_if_one_is_held_open(tmp_path, monkeypatch):
    write_both(tmp_path, "older")
    write_both(tmp_path, "old")
    rename = Path.rename

    def held_open_by_excel(path, to):
        if path.name == "book.csv":
            raise PermissionError(errno.EACCES, "Access is denied")
        return rename(path, to)

    monkeypatch.setattr(Path, "rename", held_open_by_excel)
    with pytest.raises(InputError, match=r"book\.csv.*Close it"):
        write_both(tmp_path, "new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"marks.csv": "old", "book.csv": "old"}


KILLED_WHILE_SAVING = """
import signal, sys
from konkyo._cli.main import main
from konkyo._core import files
from konkyo._demo import demo_sheet

if number := int(sys.argv[1]):
    files._flush_to_disk = lambda scratch: signal.raise_signal(number)
main(["train", str(demo_sheet()), "-o", "model", "--model", "quick"])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="It sends POSIX signals.")
def test_a_killed_train_leaves_nothing_or_the_next_one_clears_it(tmp_path):
    def train(number):
        run = subprocess.run([sys.executable, "-c", KILLED_WHILE_SAVING, str(int(number))], cwd=tmp_path)
        assert run.returncode == -number
        return [path.name for path in tmp_path.iterdir()]

    assert train(signal.SIGTERM) == []
    assert len(train(signal.SIGKILL)) == 1
    assert train(0) == ["model"]
