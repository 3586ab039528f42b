"""Seeded, random exams get the same marks and verdict in the app and in spreadsheets, and pass between the two.

The class is synthetic and model-labelled. It has a random sample, two markers, equal texts, blanks, answers that need
a review, an audit that an odd seed's careless auditor fails, and an appeal by a student whose text others share.
"""

import csv
import io
import json
import random
from collections import Counter
from html import unescape
from pathlib import Path

import pytest
from app.classroom import RUBRIC, Marker, as_csv, texts, totals, truth

from konkyo import read_sheet
from konkyo._cli.main import main

DECISION, TOTAL, CELLS = "Konkyo: decision", "Konkyo: total", {name: f"Konkyo: {name} score" for name in "AB"}
ODD = [f"Je ne sais pas pourquoi {word}, vraiment désolé monsieur." for word in ("ça", "donc", "ici")]
AUDIT_SIZE = 59
OF_AN_AUDIT = ("population", "size", "errors", "bound", "standing", "corrected", "revised", "outcome", "budget")


def with_a_flipped(scores):
    return scores | {"A": 1 - scores["A"]}


class Cohort:
    def __init__(self, seed):
        rng = random.Random(seed)
        written = rng.sample(texts(), 120)
        sample, self.careless_on = set(written[:45]), set(rng.sample(written, 50 * (seed % 2)))
        rows = [[text, *(truth(text).values() if text in sample else ("", "")), "", ""] for text in written]
        for number, row in enumerate(rows[:8]):
            row[3:] = (with_a_flipped(truth(row[0])) if number < 2 else truth(row[0])).values()
        shared = [written[0], written[-1], written[-1], *rng.choices(written, k=rng.randint(8, 16))]
        rows += [[text, "", "", "", ""] for text in (*shared, *ODD, *["", " "][: rng.randint(1, 2)] * 2)]
        rng.shuffle(rows)
        self.texts = {f"s{number:03}": row[0] for number, row in enumerate(rows)}
        header = ("id", "answer", "A_score", "B_score", "A_second_score", "B_second_score")
        self.sheet = as_csv([header, *([student, *row] for student, row in zip(self.texts, rows, strict=True))])
        self.appellant = rng.choice([student for student, text in self.texts.items() if text == written[-1]])
        self.upheld = with_a_flipped(truth(written[-1]))
        self.outcome = "failed" if self.careless_on else "passed"

    def by_auditor(self, text):
        return with_a_flipped(truth(text)) if text in self.careless_on else truth(text)

    @property
    def totals(self):
        scores = {student: truth(text) for student, text in self.texts.items()} | {self.appellant: self.upheld}
        return {student: sum(given.values()) for student, given in scores.items()}


def rows_in(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def saved(rows):
    return as_csv([list(rows[0]), *(row.values() for row in rows)])


def totals_in(content):
    return {row["id"]: float(row[TOTAL]) for row in rows_in(content) if row[DECISION] != "review"}


def with_typed(content, scores_for):
    """`scores_for` gives the scores that a person types into a row, if any."""
    rows = rows_in(content)
    for row in rows:
        row |= {CELLS[name]: score for name, score in (scores_for(row) or {}).items()}
    return saved(rows)


def with_reviews(content):
    return with_typed(content, lambda row: row[DECISION] == "review" and truth(row["answer"]))


def sample_in(content):
    Path("read.csv").write_bytes(content)
    return Counter(answer.text for answer in read_sheet("read.csv") if answer.scores and not answer.picked)


class Commands:
    def __init__(self, capsys):
        self.capsys = capsys

    def run(self, command, content, *options, status=0):
        Path("in.csv").write_bytes(content)
        Path("out.csv").unlink(missing_ok=True)
        with pytest.raises(SystemExit) as stopped:
            main([*command.split(), "in.csv", "-o", "out.csv", *options])
        self.said = self.capsys.readouterr().err
        assert stopped.value.code == status, self.said
        return None if status else Path("out.csv").read_bytes()

    def mark(self, content, *options, status=0):
        return self.run("mark", content, "--rubric", "rubric.json", "--model", "quick", *options, status=status)

    def marking(self, content, *options):
        """The output, the headline of its report, and the question's record there."""
        output = self.mark(content, "--report", "report.json", *options)
        marking = json.loads(Path("report.json").read_bytes())["marking"]
        return output, marking["headline"]["message"], marking["questions"]["q1"]


@pytest.fixture
def commands(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("rubric.json").write_text(json.dumps(RUBRIC))
    return Commands(capsys)


def in_the_app(cohort, client, train):
    marker = Marker.starting(client, cohort.sheet, model="quick", marks_are_random=True)
    marker.mark_while("sample")
    assert train(marker)
    marker.mark_while("review")
    marker.ok("POST", "questions/1/audit", json={"size": AUDIT_SIZE})
    while (answer := marker.next("auditor")) and answer["purpose"] == "audit":
        marker.mark(answer, cohort.by_auditor(answer["text"]), "auditor").raise_for_status()
    marker.mark_while("review")
    marker.signed("finalise").raise_for_status()
    marker.appeal(cohort.appellant, cohort.upheld).raise_for_status()
    return marker


def in_spreadsheets(cohort, commands):
    reviewed = commands.mark(with_reviews(commands.mark(cohort.sheet, "--marks-are-random")))
    drawn = rows_in(commands.run("audit", reviewed, "--size", str(AUDIT_SIZE)))
    for row in drawn:
        row |= {f"{name}_score": score for name, score in cohort.by_auditor(row["answer"]).items()}
    Path("audit.csv").write_bytes(saved(drawn))
    decided = commands.mark(with_reviews(commands.mark(reviewed, "--audit", "audit.csv")))
    return commands.marking(with_typed(decided, lambda row: row["id"] == cohort.appellant and cohort.upheld))


def audit_in(record):
    return {key: record["audit"][key] for key in OF_AN_AUDIT}


@pytest.mark.parametrize("seed", range(4))
def test_both_routes_give_the_same_marks_and_verdict_and_take_over_from_each_other(seed, client, train, commands):
    cohort = Cohort(seed)
    app = in_the_app(cohort, client, train)
    sheet, headline, record = in_spreadsheets(cohort, commands)
    assert totals(app) == totals_in(sheet) == cohort.totals
    assert app.progress()["audit"]["outcome"] == record["audit"]["outcome"] == cohort.outcome
    assert app.progress()["automatic"] > app.progress()["blank"] == record["by_key"] > 0 < record["automatic"]
    assert headline in unescape(app.export("report.html").decode())

    # From a spreadsheet to the app, and back.
    uploaded = Marker.starting(client, sheet, model="quick")
    assert uploaded.progress()["appealed"] == record["appeals"]
    assert totals(uploaded) == cohort.totals
    assert audit_in(uploaded.progress()) == audit_in(record)
    back, headline_back, record_back = commands.marking(uploaded.export("marks.csv"))
    assert (totals_in(back), headline_back, audit_in(record_back)) == (cohort.totals, headline, audit_in(record))
    assert (sample_in(back), record_back["appeals"]) == (sample_in(sheet), record["appeals"])

    # From the app to a spreadsheet, and back. The question is finalised, so learning again changes nothing.
    progress, export = app.progress(), app.export("marks.csv")
    onward, headline_onward, record = commands.marking(export, "--learn-again", "--max-error", "0.001")
    assert (totals_in(onward), headline_onward, audit_in(record)) == (cohort.totals, headline, audit_in(progress))
    assert [record[key] for key in ("finalised", "budget", "automatic", "appeals", "disputed")] == [
        progress["finalised"], progress["budget"], progress["automatic"] - progress["blank"], progress["appealed"], 2,
    ]  # fmt: skip
    again = Marker.starting(client, onward, model="quick")
    assert (totals(again), audit_in(again.progress())) == (cohort.totals, audit_in(progress))
    assert all(again.progress()[key] == progress[key] for key in ("finalised", "budget", "automatic", "appealed"))
    assert again.progress()["stage"] == progress["stage"]
    assert sample_in(again.export("marks.csv")) == sample_in(onward) == sample_in(export)
    assert again.call("DELETE", "questions/1/model").json()["error"]["code"] == "finalised"


def test_a_finalised_mark_changes_in_a_spreadsheet_only_on_appeal(reviewed, client, commands):
    reviewed.signed("finalise").raise_for_status()
    export, final = reviewed.export("marks.csv"), totals(reviewed)
    automatic, by_person = (next(r for r in rows_in(export) if r[DECISION] == kind) for kind in ("auto", "marked"))

    assert totals_in(commands.mark(export, "--learn-again", "--max-error", "0", "--save-model", "model")) == final
    assert "q1 has been finalised" in commands.said
    assert "konkyo audit" not in commands.said
    assert totals_in(commands.run("grade model", export, "--replace-automatic", "--max-error", "0")) == final
    commands.run("audit", export, status=2)
    for row in (automatic, by_person):
        emptied = with_typed(export, lambda other, row=row: other["id"] == row["id"] and dict.fromkeys("AB", ""))
        commands.mark(emptied, status=2)
        assert "Only an appeal changes a mark now" in commands.said

    upheld = {row["id"]: with_a_flipped(truth(row["answer"])) for row in (automatic, by_person)}
    appealed, _, record = commands.marking(commands.mark(with_typed(export, lambda row: upheld.get(row["id"]))))
    final |= {student: sum(scores.values()) for student, scores in upheld.items()}
    assert (totals_in(appealed), record["appeals"], record["finalised"]["by"]) == (final, 2, "head")
    again = Marker.starting(client, appealed)
    assert (totals(again), again.progress()["finalised"]) == (final, record["finalised"])
    report = again.export("report.html").decode()
    assert "Changed on appeal: 2." in report
    assert record["appeals_after_finalising"] == 2 and "after finalising: 2." in report
    again.signed("questions/1/reopen", reason="A slip").raise_for_status()
    assert totals(again) == final
    assert commands.marking(again.export("marks.csv"))[2]["finalised"] is None


def test_an_upload_does_not_give_an_appeals_mark_to_an_equal_text(client, commands):
    cohort = Cohort(0)
    marked = commands.mark(cohort.sheet, "--marks-are-random")
    appealed = commands.mark(with_typed(marked, lambda row: row["id"] == cohort.appellant and cohort.upheld))
    twins = {student for student, text in cohort.texts.items() if text == cohort.texts[cohort.appellant]}
    assert len(twins & totals_in(appealed).keys()) > 2
    assert twins & totals(Marker.starting(client, appealed)).keys() == {cohort.appellant}
