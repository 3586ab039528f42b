import csv
import errno
import json
import os
import shutil
import subprocess
import sys

import openpyxl
import pytest

from konkyo._core import files
from konkyo._demo import demo_rubric, demo_sheet


def records(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def test_demo_says_where_its_page_is(konkyo, tmp_path):
    status, said = konkyo("demo")
    page = tmp_path / "konkyo-demo" / "results.html"
    assert status == 0
    assert str(page) in said
    assert "<mark" in page.read_text(encoding="utf-8")


def test_mark_gives_the_users_rows_back_with_every_other_output(konkyo, tmp_path):
    status, said = konkyo(
        "mark answers.csv -o marked.xlsx --model quick --gradebook book.csv --feedback pages.html --report report.json"
    )
    assert status == 0
    assert "200 already marked by a person" in said
    with demo_sheet().open(encoding="utf-8-sig", newline="") as file:
        given = list(csv.reader(file))
    returned = list(openpyxl.load_workbook(tmp_path / "marked.xlsx").worksheets[0].values)
    assert [[cell or "" for cell in row[:3]] for row in returned] == [row[:3] for row in given]
    assert len(returned[0]) > len(given[0])
    (question,) = json.loads((tmp_path / "report.json").read_text(encoding="utf-8"))["questions"].values()
    assert question["criteria"]["A"]["qwk"] > 0.7
    assert (tmp_path / "book.csv").stat().st_size and (tmp_path / "pages.html").stat().st_size


def test_train_then_grade_equals_mark(konkyo, tmp_path):
    shutil.copy(demo_rubric(), "rubric.yaml")
    options = "--model quick --rubric rubric.yaml --max-error 0.03"
    assert konkyo(f"mark answers.csv -o marked.jsonl {options}")[0] == 0
    assert konkyo(f"train answers.csv -o model {options}")[0] == 0
    assert konkyo("grade model answers.csv -o graded.jsonl")[0] == 0
    assert records(tmp_path / "graded.jsonl") == records(tmp_path / "marked.jsonl")
    assert {record["decision"] for record in records(tmp_path / "graded.jsonl")} == {"marked", "auto", "review"}


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("mark answers.csv -o answers.csv", "would overwrite the input"),
        ("mark answers.csv -o out.pdf", ".xlsx"),
        ("mark missing.csv -o out.csv --model quick", "missing.csv"),
        ("mark answers.csv -o out.csv --model best", "auto, standard, reader, cascade, quick"),
        ("mark answers.csv -o out.csv --max-error 5", "write 0.05"),
        ("mark answers.csv -o out.csv --gradebook out.csv", "two outputs"),
        ("mark answers.csv -o out.csv --model quick --method attention", "--method"),
        ("mark answers.csv -o out.csv --model quick --report r.html --group school", "school"),
        ("mark answers.csv -o out.csv --encoder ./nowhere", "--model quick"),
        ("train answers.csv -o . --model quick", "would overwrite the input"),
        ("grade nowhere answers.csv -o out.csv", "not a model folder"),
    ],
)
def test_bad_usage_is_status_2_and_writes_nothing(konkyo, tmp_path, command, words):
    status, said = konkyo(command)
    assert status == 2
    assert words in said
    assert [path.name for path in tmp_path.iterdir()] == ["answers.csv"]
    assert (tmp_path / "answers.csv").read_bytes() == demo_sheet().read_bytes()


@pytest.mark.parametrize("command", ["--help", "convert answers.csv -o clean.jsonl", "demo"])
def test_light_commands_load_no_torch(konkyo, command):
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "konkyo", *command.split()],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "transformers", "ray"}
    assert command != "--help" or "pydantic" not in imported


def test_a_full_disk_that_holds_only_the_feedback_stops_every_output(konkyo, tmp_path, monkeypatch):
    def flush(scratch):
        if scratch.parent.name == "full":
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(files, "_flush_to_disk", flush)
    status, said = konkyo("mark answers.csv -o out.csv --model quick --gradebook book.csv --feedback full/pages.html")
    assert status == 2
    assert "pages.html: No space left on device. Make room" in said
    assert [path.name for path in tmp_path.rglob("*.*")] == ["answers.csv"]


def test_help_is_written_to_a_stream_that_cannot_hold_japanese():
    every_help = """
import contextlib, typer.main
from konkyo._cli.main import build_app, main
for name in typer.main.get_command(build_app()).commands:
    with contextlib.suppress(SystemExit):
        main([name, "--help"])
"""
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    run = subprocess.run([sys.executable, "-c", every_help], env=environment, capture_output=True, check=True)
    assert "--worksheet" in run.stdout.decode("cp1252")


def test_a_saved_model_gives_subtotals_comments_and_a_class_page(konkyo, tmp_path):
    rubric = {"questions": {"q1": {"aspect": "知識・技能", "criteria": {"score": {"key": {"accept": ["光合成"]}}}}}}
    rubric["questions"]["q1"]["criteria"]["score"]["scores"] = [0, 1]
    (tmp_path / "rubric.json").write_text(json.dumps(rubric), encoding="utf-8")
    rows = "番号,氏名,解答,得点,コメント\n1,青木,光合成,1,\n2,石田,呼吸,0,図を見直そう\n"
    (tmp_path / "class.csv").write_text(rows, encoding="utf-8")
    assert konkyo("train class.csv -o model --rubric rubric.json --model quick")[0] == 0
    status, said = konkyo("grade model class.csv -o out.csv --gradebook b.csv --feedback f.html --class-page c.html")
    assert (status, "Class page: c.html" in said) == (0, True)
    book, pages, class_page = ((tmp_path / name).read_text("utf-8-sig") for name in ("b.csv", "f.html", "c.html"))
    assert [row["知識・技能"] for row in csv.DictReader(book.splitlines())] == ["1", "0"]
    assert book.count("図を見直そう") == 1
    assert ["図を見直そう" in page for page in pages.split("<article")[1:]] == [False, True]
    assert ("呼吸" in class_page, "石田" in class_page) == (True, False)
