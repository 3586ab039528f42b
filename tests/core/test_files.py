import pytest

from konkyo import InputError
from konkyo._core.files import atomic_file, atomic_folder, refuse_overwriting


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
