"""No command or output flag erases what a person typed, and each can be repeated over its untouched output."""

import os
import shutil
from pathlib import Path

import pytest
from cli.spreadsheets import PRESSURE, RECORD, exam, having, rows_of, save, type_reviews

from konkyo._cli.commands import sheets
from konkyo.scorers._cache import cache_folder

MARK = "mark exam.csv --model quick"


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def assert_refused(konkyo, command, why="would erase"):
    before = files()
    status, said = konkyo(command)
    assert (status, why in said, files() == before) == (2, True, True), (command, said)


def with_a_slip(rows):
    having(rows, "review")[0][PRESSURE] = "1?"


def sorted_without_the_last_column(rows):
    records = [row[RECORD] for row in rows]
    rows.sort(key=lambda row: row["answer"])
    for row, record in zip(rows, records, strict=True):
        row[RECORD] = record


def with_only_a_note(rows):
    rows[0]["note"] = "Ask her about this"


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_reviews_survive_every_command_even_where_the_file_can_no_longer_be_read(run, konkyo, monkeypatch, suffix):
    output = f"first.{suffix}"
    run(f"mark exam.csv -o {output} --save-model model", exam())
    shutil.copy(output, f"copy.{suffix}")
    for change in (with_a_slip, sorted_without_the_last_column, with_only_a_note):
        rows = rows_of(f"copy.{suffix}")
        if change is not with_only_a_note:
            type_reviews(rows)
        change(rows)
        save(output, rows)
        for command in (
            f"{MARK} -o {output}",
            f"{MARK} -o other.csv --gradebook {output}",
            f"grade model exam.csv -o {output}",
            f"convert exam.csv -o {output}",
            f"audit copy.{suffix} -o {output}",
        ):
            assert_refused(konkyo, command)
    monkeypatch.setattr("konkyo._run.grading.LARGEST_WHOLE", 0)
    assert_refused(konkyo, f"grade model exam.csv -o {output}")


def test_each_output_is_replaced_while_untouched_and_kept_once_edited(run, konkyo):
    run("mark exam.csv -o first.csv --save-model model", exam())
    everything = f"{MARK} -o a.jsonl --gradebook b.xlsx --feedback c.html --class-page d.html"
    for command, outputs in {
        everything: ["a.jsonl", "b.xlsx", "c.html", "d.html"],
        "grade model exam.csv -o e.csv": ["e.csv"],
        "evaluate model exam.csv --sample 0 -o f.json": ["f.json"],
        "audit first.csv -o g.csv": ["g.csv"],
        "rubric exam.csv -o h.yaml": ["h.yaml"],
        "convert exam.csv -o i.xlsx": ["i.xlsx"],
    }.items():
        assert (konkyo(command)[0], konkyo(command)[0]) == (0, 0), command
        for path in map(Path, outputs):
            written = path.read_bytes()
            path.write_bytes(written + b"1")
            assert_refused(konkyo, command, f"{path} has been changed")
            path.write_bytes(written)
    Path("mine.html").write_text("My notes")
    assert_refused(konkyo, f"{MARK} -o other.csv --report mine.html", "no record of writing it")


def test_a_file_that_konkyo_never_wrote_is_kept_unless_it_is_empty(konkyo):
    Path("roster.csv").write_text("Tanaka")
    assert_refused(konkyo, "convert answers.csv -o roster.csv", "no record of writing it")
    Path("roster.csv").write_text("")
    assert konkyo("convert answers.csv -o roster.csv")[0] == 0


def test_an_untouched_output_is_known_after_copying(konkyo):
    konkyo("convert answers.csv -o clean.csv")
    shutil.copyfile("clean.csv", "copy.csv")
    assert konkyo("convert answers.csv -o copy.csv")[0] == 0


def test_an_untouched_output_is_known_after_the_cache_is_lost(konkyo, monkeypatch, tmp_path):
    try:
        os.setxattr("answers.csv", "user.trial", b"")
    except (AttributeError, OSError):
        pytest.skip("This disk keeps no attributes.")
    konkyo("convert answers.csv -o clean.csv")
    monkeypatch.setenv("KONKYO_CACHE", str(tmp_path / "answers.csv" / "unwritable"))
    assert konkyo("convert answers.csv -o clean.csv")[0] == 0
    Path("clean.csv").write_text("typed")
    assert_refused(konkyo, "convert answers.csv -o clean.csv")


def test_what_is_saved_while_the_command_runs_is_kept(konkyo, monkeypatch):
    konkyo("convert answers.csv -o clean.csv")
    open_sheet = sheets.open_sheet

    def typing_meanwhile(*arguments):
        Path("clean.csv").write_text("typed")
        return open_sheet(*arguments)

    monkeypatch.setattr(sheets, "open_sheet", typing_meanwhile)
    assert (konkyo("convert answers.csv -o clean.csv")[0], Path("clean.csv").read_text()) == (2, "typed")


def test_the_last_file_that_holds_the_reviews_is_kept(run, konkyo, first):
    type_reviews(first)
    for _ in range(2):
        run("mark first.csv -o final.csv", first)
    Path("first.csv").unlink()
    assert_refused(konkyo, f"{MARK} -o final.csv", "typed into first.csv, which is gone")


def test_where_two_files_take_turns_the_edited_one_is_set_aside(run, first):
    type_reviews(first)
    second = run("mark first.csv -o second.csv", first)
    typed = Path("first.csv").read_bytes()
    with_only_a_note(second)
    run("mark second.csv -o first.csv", second)
    assert (Path("first.earlier.csv").read_bytes(), "kept as first.earlier.csv" in run.said) == (typed, True)


def test_forcing_a_draft_keeps_each_edited_rubric(konkyo):
    for text in ("mine", "also mine"):
        Path("rubric.yaml").write_text(text)
        assert konkyo("rubric answers.csv -o rubric.yaml --force")[0] == 0
    assert [Path(f"rubric.{name}.yaml").read_text() for name in ("earlier", "earlier-2")] == ["mine", "also mine"]


def test_the_demo_always_runs_and_keeps_an_edited_page(konkyo):
    Path("demo").mkdir()
    Path("demo/results.html").write_text("mine")
    assert (konkyo("demo -o demo")[0], Path("demo/results.earlier.html").read_text()) == (0, "mine")


def forget_receipts():
    """As for the outputs of an earlier release, or those that were copied to another machine."""
    shutil.rmtree(cache_folder() / "receipts", ignore_errors=True)
    for path in filter(Path.is_file, list(Path().iterdir())):
        content = path.read_bytes()
        path.unlink()
        path.write_bytes(content)


def with_a_review(rows):
    having(rows, "review")[0][PRESSURE] = "1"


def with_words_among_the_results(rows):
    having(rows, "auto")[0]["Konkyo: reasons"] = "Ask her about this"


def with_another_id(rows):
    rows[0]["id"] = "corrected"


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_sheet_with_no_receipt_is_replaced_only_if_nothing_was_typed_in_it(run, konkyo, suffix):
    output, command = f"first.{suffix}", f"{MARK} -o first.{suffix}"
    run(f"mark exam.csv -o {output}", exam())
    forget_receipts()
    run(f"mark exam.csv -o {output}")
    written = Path(output).read_bytes()
    for change in (with_a_review, with_a_slip, with_only_a_note, with_words_among_the_results, with_another_id):
        Path(output).write_bytes(written)
        change(rows := rows_of(output))
        save(output, rows)
        forget_receipts()
        assert_refused(konkyo, command)


def test_reviews_that_were_read_back_are_kept_with_no_receipt(run, konkyo, first):
    type_reviews(first)
    run("mark first.csv -o final.csv", first)
    forget_receipts()
    assert_refused(konkyo, f"{MARK} -o final.csv")
    run("mark first.csv -o final.csv")


def test_records_and_pages_with_no_receipt_are_replaced_and_a_copy_is_kept(run, konkyo):
    save("exam.csv", exam())
    command = f"{MARK} -o a.jsonl --feedback b.html --class-page c.html --report d.html"
    for _ in range(2):
        assert konkyo(command)[0] == 0
        forget_receipts()
    assert len(list(Path().glob("*.earlier.*"))) == 4
    Path("a.jsonl").write_bytes(Path("a.jsonl").read_bytes().replace(b"{", b'{"note": "mine", ', 1))
    assert_refused(konkyo, command)
