import errno
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from konkyo import InputError
from konkyo._core import files
from konkyo._core.files import all_or_none, atomic_file, atomic_folder, check_writable, refuse_overwriting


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
    replace = Path.replace

    def held_open_by_excel(path, to):
        if to.name == "book.csv":
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(path, to)

    monkeypatch.setattr(Path, "replace", held_open_by_excel)
    with pytest.raises(InputError, match=r"book\.csv.*Close it"):
        write_both(tmp_path, "new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"marks.csv": "old", "book.csv": "old"}


@pytest.mark.parametrize("can_exchange", [True, False])
def test_a_folder_is_taken_back_with_the_files_beside_it(tmp_path, monkeypatch, can_exchange):
    if not can_exchange:
        monkeypatch.setattr(files, "_exchange", lambda *names: False)
    for name in ("older", "old"):
        with atomic_folder(tmp_path / "model") as scratch:
            (scratch / name).touch()
    (tmp_path / "report.html").mkdir()
    with pytest.raises(InputError, match=r"report\.html"), all_or_none():
        with atomic_folder(tmp_path / "model") as scratch:
            (scratch / "new").touch()
        for name in ("marks.csv", "report.html"):
            with atomic_file(tmp_path / name) as scratch:
                scratch.touch()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["model", "old", "report.html"]


@pytest.mark.parametrize(
    ("number", "mend"), [(errno.ENOSPC, "Make room"), (errno.EFBIG, "limit on a file's size"), (errno.EIO, "its disk")]
)
def test_a_failed_write_gives_its_true_cause(tmp_path, number, mend):
    with pytest.raises(InputError, match=f"{os.strerror(number)}.*{mend}") as refusal, atomic_file(tmp_path / "a.csv"):
        raise OSError(number, os.strerror(number))
    assert "Close it" not in refusal.value.message


@pytest.mark.parametrize(("number", "said"), [(errno.EACCES, "not a folder that you can"), (errno.ENOSPC, "Make room")])
def test_a_folder_is_tried_before_the_work_whatever_its_mode_says(tmp_path, monkeypatch, number, said):
    check_writable(tmp_path / "new" / "marks.csv")
    assert not list(tmp_path.iterdir())

    def refuse(*arguments):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(Path, "open", refuse)
    with pytest.raises(InputError, match=said):
        check_writable(tmp_path / "marks.csv")


def test_no_output_is_missing_after_any_step_of_replacing_them(tmp_path):
    """A kill leaves what the disk holds between two calls of the system, so each such moment is looked at."""
    paths, seen = [tmp_path / "marks.csv", tmp_path / "model" / "weights", tmp_path / "book.csv"], set()

    def write(text):
        with all_or_none():
            write_both(tmp_path, text)
            with atomic_folder(tmp_path / "model") as scratch:
                (scratch / "weights").write_text(text)

    def look(*event):
        seen.add(tuple(path.read_text() if path.exists() else None for path in paths))

    write("old")
    (tmp_path / "spare").mkdir()
    if not (
        files._exchange(tmp_path / "spare", tmp_path / "model")
        and files._exchange(tmp_path / "spare", tmp_path / "model")
    ):
        pytest.skip("This disk cannot swap two folders.")
    sys.setprofile(look)
    try:
        write("new")
    finally:
        sys.setprofile(None)
    assert {text for texts in seen for text in texts} == {"old", "new"}
    assert len(seen) == len(paths) + 1


def test_where_folders_cannot_be_swapped_the_earlier_one_comes_back_after_a_kill(tmp_path, monkeypatch):
    model, killed, rename = tmp_path / "live" / "model", tmp_path / "killed", Path.rename
    with atomic_folder(model) as scratch:
        (scratch / "old").touch()

    def copying_the_gap(path, to):
        if not model.exists():
            shutil.copytree(model.parent, killed)
        return rename(path, to)

    monkeypatch.setattr(files, "_exchange", lambda *names: False)
    monkeypatch.setattr(Path, "rename", copying_the_gap)
    with atomic_folder(model) as scratch:
        (scratch / "new").touch()
    files.restore_folder(killed / "model")
    assert [path.name for path in (killed / "model").iterdir()] == ["old"]
    assert sorted(path.name for path in model.parent.rglob("*")) == ["model", "new"]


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
