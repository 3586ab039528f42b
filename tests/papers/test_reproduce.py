import csv
import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from papers.keywords import keyword_answers, write_answers

from konkyo import Answer
from konkyo._cli.main import main
from konkyo.metrics._agreement import qwk
from konkyo.papers._experiments import explanations
from konkyo.papers._experiments.results import Claim, Results, Row, lead
from konkyo.papers._experiments.uncertainty import doubt_figures, error_by_coverage, variance_parts

QUESTION = "=<b>q</b>"
SATO = "explanations sheet.jsonl -o out --workers 1 --points 3"


@pytest.fixture
def reproduce(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    answers = [
        replace(a, question=QUESTION, text=f"{a.text} <u>", scores={**a.scores, "rare": int(n % 10 == 0)})
        for n, a in enumerate(keyword_answers(50, credited=0.65))
    ]
    write_answers(Path("sheet.jsonl"), answers)
    write_answers(Path("short.jsonl"), answers[:15])
    strangers = [Answer(id=str(n), question="other", text=f"pandas eat bamboo {n}") for n in range(4)]
    write_answers(Path("two.jsonl"), [*answers[:15], *strangers])

    def run(command):
        with pytest.raises(SystemExit) as stopped:
            main(["reproduce", *command.split()])
        return stopped.value.code, capsys.readouterr().err

    return run


def rows_of(name="out/results.csv"):
    with Path(name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_explanations_gives_the_tables_and_examples(reproduce):
    status, said = reproduce(f"{SATO} --seeds 1 --epochs 8 --losses uns,attn --model quick")
    assert status == 0
    assert "rare: 45 of its 50 answers earn nothing. --keep-sparse" in said
    assert re.search(r"\[1/3\].*about \d+ s left", said)
    rows = rows_of()
    assert ",".join(rows[0]) == "question,criterion,run,model,loss,method,metric,value"
    assert {(row["question"], row["criterion"]) for row in rows} == {(f"'{QUESTION}", "A")}
    value = {(r["loss"] or r["model"], r["method"], r["metric"]): float(r["value"]) for r in rows}
    assert len(value) == len(rows) == 2 * (1 + 5 * 5) + (1 + 2 * 4)
    assert value["attn", "", "qwk"] == value["quick", "", "qwk"] == 1
    assert value["attn", "attention", "span_f1"] > 0.7 > value["attn", "random", "span_f1"]
    assert value["attn", "integrated-gradients", "removal_ratio"] < value["attn", "random", "removal_ratio"]
    report, examples = (Path(f"out/{name}.html").read_text(encoding="utf-8") for name in ("report", "examples"))
    assert re.findall(r"Table (\d)\.", report) == list("12345")
    assert "20 / 10 / 20" in report
    assert "Word vectors: derived from the encoder" in report
    assert "The settings are tuned ones" in report
    assert "<svg" in report
    assert '<mark class="c0">low pressure</mark>' in examples
    assert "&lt;u&gt;" in examples
    assert not re.search("<u>|<b>q", report + examples)


def test_an_interrupted_run_resumes_and_a_changed_one_does_not(reproduce, monkeypatch):
    command, measure, measured = (
        f"{SATO} --seeds 2 --losses uns --criteria rare --keep-sparse",
        explanations.measure,
        [],
    )

    def interrupted_once(unit):
        measured.append(unit.run)
        if len(measured) == 2:
            raise KeyboardInterrupt
        return measure(unit)

    monkeypatch.setattr(explanations, "measure", interrupted_once)
    assert reproduce(f"{command} --epochs 1")[0] == 130
    assert "1 are already done" in reproduce(f"{command} --epochs 1")[1]
    assert measured == [0, 1, 1]
    assert {(row["run"], row["metric"]) for row in rows_of()} >= {("0", "qwk"), ("1", "qwk")}
    assert "span_f1" not in {row["metric"] for row in rows_of()}
    assert "already done" not in reproduce(f"{command} --epochs 2")[1]


def test_workers_give_the_same_figures(reproduce):
    command = "explanations short.jsonl --points 2 --seeds 1 --epochs 1 --losses attn,grad --criteria A --keep-sparse"
    assert reproduce(f"{command} -o one --workers 1")[0] == reproduce(f"{command} -o two --workers 2")[0] == 0
    assert rows_of("one/results.csv") == rows_of("two/results.csv")


def test_standard_can_join_the_tables(reproduce, encoder_folder):
    command = "explanations short.jsonl -o out --workers 1 --seeds 1 --epochs 1 --losses uns --criteria A --keep-sparse"
    assert reproduce(f"{command} --points 2 --model standard --encoder {encoder_folder}")[0] == 0
    assert {row["metric"] for row in rows_of() if row["model"] == "standard"} >= {"qwk", "span_f1", "removal_ratio"}


def test_uncertainty_tests_every_answer_once(reproduce):
    status, said = reproduce("uncertainty two.jsonl -o out --workers 1 --epochs 2 --criteria A --losses uns,attn")
    assert status == 0
    assert "bayesian-cnn has no attention" in said
    rows, answers = rows_of(), rows_of("out/answers.csv")
    assert len({(row["model"], row["loss"], row["run"]) for row in rows}) == 5 * 5
    bayesian = [answer for answer in answers if answer["model"] == "bayesian-cnn"]
    assert sorted(answer["id"] for answer in bayesian) == sorted(f"0-{n}" for n in range(15))
    assert all((float(answer["epistemic"]) > 0) == (answer in bayesian) for answer in answers)
    columns = ("score", "predicted", "epistemic", "aleatoric")
    scores, predicted, *parts = np.array([[a[c] for c in columns] for a in bayesian if a["run"] == "0"], float).T
    figures = {
        row["metric"]: float(row["value"]) for row in rows if (row["model"], row["run"]) == ("bayesian-cnn", "0")
    }
    assert {key: figures[key] for key in ("qwk", "mse", "variance")} == pytest.approx(
        {"qwk": qwk(scores, predicted), "mse": np.mean((scores - predicted) ** 2), "variance": sum(parts).mean()}
    )
    report = Path("out/report.html").read_text(encoding="utf-8")
    assert report.count("<svg") == 2
    measures = {row["method"] for row in rows if row["metric"] == "auroc"}
    assert measures >= {"confidence", "epistemic", "weights-epistemic", "dropout-epistemic", "ensemble-epistemic"}
    assert "Not measured" not in report
    assert "<b>q" not in report
    assert all("seconds" in json.loads(path.read_text()) for path in Path("out/runs").iterdir())


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{SATO} --criteria rare", "--keep-sparse keeps it"),
        (f"{SATO} --criteria B", "no criterion 'B'. Give --criteria some of: A, rare"),
        (f"{SATO} --losses uns,both", "no loss 'both'"),
        (f"{SATO} --losses ,", "--losses names nothing"),
        (f"{SATO} --criteria rare --keep-sparse --losses grad", "no marked evidence"),
        (f"{SATO} --model big", "no model 'big'"),
        (f"{SATO} --encoder ./e", "no such folder"),
        (f"{SATO} --vectors v.txt --learn-embeddings", "only one"),
        (f"{SATO} --vectors none.txt", "no file none.txt"),
        (f"{SATO} --device abacus", "no device 'abacus'"),
        ("uncertainty sheet.jsonl -o short.jsonl", "not a folder"),
        ("uncertainty sheet.jsonl -o out --kl-weight nan", "--kl-weight"),
    ],
)
def test_bad_usage_is_refused_with_no_output(reproduce, command, message):
    status, said = reproduce(command)
    assert (status, message in said, Path("out").exists()) == (2, True, False)


def test_the_parts_of_the_predictive_variance():
    # Draws with expected scores 1 and 2, and variances 1 and 0. Together they give 0 or 2 with chances 1/4 and 3/4.
    epistemic, aleatoric = variance_parts(np.array([[[0.5, 0.5], [0, 1]]]), np.array([0, 2]))
    assert (epistemic.tolist(), aleatoric.tolist()) == ([0.25], [0.5])


def test_error_by_coverage_does_not_depend_on_the_order_of_ties():
    curve = error_by_coverage(np.array([0.9, 0.1, 0.5, 0.5]), np.array([4.0, 0, 2, 0]))
    assert curve == pytest.approx([0, 1 / 2, 2 / 3, 6 / 4])


def test_doubt_is_scored_on_wrong_marks_and_on_strangers():
    # Sure and right; undecided and wrong; and a stranger, on which two sure draws disagree.
    chances = np.array([[[0.9, 0.1]] * 2, [[0.4, 0.6]] * 2, [[1, 0], [0, 1]]])
    found = doubt_figures("", chances, np.array([0, 1, 0]), np.array([0, 1]), np.array([0, 0]))
    figures = {(method, metric): value for method, metric, value in found}
    assert (figures["confidence", "aurc"], figures["epistemic", "aurc"]) == (0.25, 0.5)
    assert (figures["epistemic", "auroc"], figures["epistemic", "wrong"]) == (1, 0.5)


def test_the_papers_own_settings_are_one_flag_away(reproduce):
    command = "short.jsonl --workers 1 --seeds 1 --epochs 1 --losses uns --criteria A --keep-sparse --as-published"
    assert reproduce(f"explanations {command} --points 2 -o sato")[0] == 0
    assert "span_f1_papers_rule" not in {row["metric"] for row in rows_of("sato/results.csv")}
    status, said = reproduce(f"uncertainty {command} -o kato")
    assert (status, "Word vectors: learned from the marked answers." in said) == (0, True)
    assert "The settings are the paper&#39;s own" in Path("kato/report.html").read_text(encoding="utf-8")


def test_a_claim_is_judged_against_its_strongest_rival():
    def results(*values):
        return Results([Row("q", "A", run, "", "", "", "removal_ratio", value) for run, value in enumerate(values)])

    assert lead(results(0.2, 0.3), results(0.9, 0.9), results(0.3, 0.2, 0.9)) == pytest.approx([0.1, -0.1])
    verdicts = [Claim(("", ""), own).verdict for own in ([0.1, 0.11, 0.12], [-0.1, -0.11, -0.12], [0.1, -0.05], [0.5])]
    assert verdicts == ["holds", "fails", "undecided", "undecided"]
