import json
import shutil
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing

import pytest

from konkyo import Grader, read_sheet
from konkyo._core.earlier import Options
from konkyo._files import Sheet, write_results, write_sheet
from konkyo._run import grading, work_folder
from konkyo._run.work_folder import Work, open_work


@pytest.fixture
def streamed(monkeypatch):
    monkeypatch.setattr(grading, "LARGEST_WHOLE", 0)


@pytest.fixture
def graded_ids(monkeypatch):
    ids, grade = [], Grader.unchecked_results

    def recording(self, answers, *more, **options):
        ids.extend(answer.id for answer in answers)
        return grade(self, answers, *more, **options)

    monkeypatch.setattr(Grader, "unchecked_results", recording)
    return ids


@pytest.fixture
def interrupt(konkyo, monkeypatch):
    """Run a command, and press Ctrl-C after its third shard."""
    add = Work.add

    def add_three(self, number, shard):
        add(self, number, shard)
        if number == 2:
            raise KeyboardInterrupt

    def run(*arguments):
        with monkeypatch.context() as patch:
            patch.setattr(Work, "add", add_three)
            status, said = konkyo(*arguments)
        assert status != 0
        assert "The same command resumes" in said

    return run


def in_one_go(model, sheet, output):
    answers, grader = read_sheet(sheet), Grader.load(model)
    limits = dict.fromkeys(grader.questions, Options(budget=grader.budget))
    write_results(output, answers.with_options(limits), grader.grade(answers))
    return output.read_bytes()


def test_shards_end_at_either_limit_and_keep_the_order(sheet, monkeypatch):
    answers = list(read_sheet(sheet))
    assert [len(shard) for shard in work_folder.cut_into_shards(answers)] == [20] * 10 + [5]
    monkeypatch.setattr(work_folder, "SHARD_CHARACTERS", 100)
    cut = list(work_folder.cut_into_shards(answers))
    assert [answer for shard in cut for answer in shard] == answers
    assert all(sum(len(answer.text) for answer in shard[:-1]) < 100 for shard in cut)


@pytest.mark.parametrize("given", [".csv", ".jsonl"])
@pytest.mark.parametrize("wanted", [".csv", ".jsonl"])
def test_a_streamed_sheet_gives_the_same_bytes(konkyo, model, sheet, streamed, monkeypatch, given, wanted):
    if given == ".jsonl":
        write_sheet(sheet.with_suffix(given), read_sheet(sheet))
        sheet = sheet.with_suffix(given)
    expected, output = in_one_go(model, sheet, sheet.with_name(f"whole{wanted}")), sheet.with_name(f"out{wanted}")
    before = set(sheet.parent.iterdir())
    monkeypatch.setattr(Sheet, "__init__", lambda *_: pytest.fail("The sheet was loaded whole."))
    status, said = konkyo("grade", model, sheet, "-o", output)
    assert status == 0
    assert "205 answers to 2 questions, 0 marked" in said
    assert output.read_bytes() == expected
    assert set(sheet.parent.iterdir()) == before | {output}


def test_the_summary_counts_every_shard(konkyo, model, sheet, streamed):
    output = sheet.with_name("out.jsonl")
    _, said = konkyo("grade", model, sheet, "-o", output)
    decisions = Counter(json.loads(line)["decision"] for line in output.read_bytes().splitlines())
    assert decisions.keys() == {"auto", "review"}
    assert f" {decisions['auto']} marked automatically" in said
    assert f" {decisions['review']} need a person" in said
    assert "stopped as unusual" in said
    # A gradebook takes the other road, where the real results are counted.
    _, whole = konkyo("grade", model, sheet, "-o", output, "--gradebook", sheet.with_name("book.csv"))
    assert said.partition("205 answers:")[2] in whole


@pytest.mark.parametrize("row", ["999,問9,水滴になるから。,", "000,問1,水滴になるから。,"])
def test_a_bad_last_row_is_refused_before_any_grading(konkyo, model, sheet, streamed, graded_ids, row):
    with sheet.open("a", encoding="utf-8") as file:
        file.write(row + "\n")
    status, said = konkyo("grade", model, sheet, "-o", sheet.parent / "new" / "out.csv")
    assert status == 2
    assert "answers.csv, row 207" in said
    assert graded_ids == []
    assert list(sheet.parent.iterdir()) == [sheet]


def test_a_killed_run_resumes_where_it_stopped(konkyo, model, sheet, streamed, graded_ids):
    output = sheet.with_name("out.jsonl")
    dies_in_fourth_shard = (
        "import os; from konkyo._cli.main import main; from konkyo._run import work_folder as work\n"
        "work.SHARD_ANSWERS, add = 20, work.Work.add\n"
        "work.Work.add = lambda self, number, shard: add(self, number, shard) if number < 3 else os._exit(9)\n"
        "main()"
    )
    killed = subprocess.run([sys.executable, "-c", dies_in_fourth_shard, "grade", model, sheet, "-o", output])
    assert killed.returncode == 9
    assert not output.exists()

    status, said = konkyo("grade", model, sheet, "-o", output)
    assert status == 0
    assert "Resuming: 60 of 205" in said
    assert "205 answers:" in said
    assert graded_ids == [f"{number:03}" for number in range(60, 205)]
    assert set(sheet.parent.iterdir()) == {sheet, output}
    assert output.read_bytes() == in_one_go(model, sheet, sheet.with_name("whole.jsonl"))


def test_a_workbook_resumes_too(konkyo, interrupt, model, sheet, graded_ids):
    output = sheet.with_name("out.xlsx")
    interrupt("grade", model, sheet, "-o", output)
    assert konkyo("grade", model, sheet, "-o", output)[0] == 0
    assert graded_ids == [answer.id for answer in read_sheet(output)] == [f"{number:03}" for number in range(205)]
    assert set(sheet.parent.iterdir()) == {sheet, output}


@pytest.mark.parametrize("change", ["sheet", "model", "budget", "reading"])
def test_other_work_is_never_resumed(konkyo, interrupt, marked, model, sheet, graded_ids, change):
    own_model = shutil.copytree(model, sheet.with_name("model"))
    command = ["grade", own_model, sheet, "-o", sheet.with_name("out.jsonl")]
    interrupt(*command)
    if change == "sheet":
        sheet.write_bytes(sheet.read_bytes().replace("空".encode(), "天".encode(), 1))
    if change == "model":
        Grader.fit(read_sheet(marked)[1:], model="quick").save(own_model)
    graded_ids.clear()
    status, said = konkyo(
        *command, *{"budget": ["--max-error", 0.2], "reading": ["--id-column", "memo"]}.get(change, [])
    )
    assert status == 0
    assert "Starting afresh" in said
    assert len(graded_ids) == 205


def test_a_sheet_that_changes_midway_gives_no_output(konkyo, model, sheet, streamed, monkeypatch):
    add = Work.add

    def add_and_edit(self, number, shard):
        add(self, number, shard)
        with sheet.open("a", encoding="utf-8") as file:
            file.write(f"late{number},問1,水滴になるから。,\n")

    monkeypatch.setattr(Work, "add", add_and_edit)
    status, said = konkyo("grade", model, sheet, "-o", sheet.with_name("out.jsonl"))
    assert status == 2
    assert "changed while it was being marked" in said
    assert not sheet.with_name("out.jsonl").exists()


def test_two_runs_cannot_share_an_output(konkyo, model, sheet):
    output = sheet.with_name("out.jsonl")
    with open_work(output, "another run"):
        status, said = konkyo("grade", model, sheet, "-o", output)
        assert sheet.with_name("out.jsonl.unfinished").is_dir()
    assert status == 2
    assert "Another run is working" in said


def test_a_folder_that_is_not_ours_is_left_alone(konkyo, model, sheet):
    notes = sheet.with_name("out.jsonl.unfinished") / "notes.txt"
    notes.parent.mkdir()
    notes.write_text("mine")
    status, said = konkyo("grade", model, sheet, "-o", sheet.with_name("out.jsonl"))
    assert status == 2
    assert "is in the way" in said
    assert list(notes.parent.iterdir()) == [notes]


@pytest.mark.parametrize("damage", ["file", "shard"])
def test_damaged_work_gives_no_output(konkyo, interrupt, model, sheet, damage):
    output = sheet.with_name("out.jsonl")
    interrupt("grade", model, sheet, "-o", output)
    path = sheet.with_name("out.jsonl.unfinished") / "shards.sqlite"
    if damage == "file":
        path.write_bytes(b"not a database" * 100)
    else:
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            database.execute("UPDATE shards SET results = substr(results, 1, 50) WHERE number = 1")
    status, said = konkyo("grade", model, sheet, "-o", output)
    assert status == 2
    assert "is damaged" in said
    assert not output.exists()
