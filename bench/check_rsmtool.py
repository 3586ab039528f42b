"""Compare `konkyo evaluate` with RSMTool to 6 digits: `python bench/check_rsmtool.py RSMTOOL_PYTHON`.

RSMTool pins old libraries, so it lives in an environment of its own, whose Python is the first argument. Give
`--model MODEL --sheet SHEET [--group COLUMN]` to check on real marks; otherwise a synthetic sheet is used, with several
criteria, unequal groups, and second marks on a part. The exit status is 1 if any figure differs.
"""

from __future__ import annotations

import argparse
import json
import math
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from konkyo import Grader, read_sheet
from konkyo._core.records import Answer, by_question
from konkyo._demo import demo_sheet
from konkyo._reports.signoff import write_report
from konkyo._reports.signoff.cases import graded_cases, marked_on

TOLERANCE = 5e-7

# The analyses that `rsmeval` runs, called directly: nothing drops the zero scores, and nothing is trimmed or rounded.
IN_RSMTOOL = """
import json, sys, warnings
from importlib.metadata import version
import pandas as pd
from rsmtool.analyzer import Analyzer
from rsmtool.utils.prmse import get_true_score_evaluations
warnings.simplefilter("ignore")
analyzer, found = Analyzer(), []
for columns in json.load(sys.stdin):
    frame = pd.DataFrame(columns).astype({"sc1": float, "sc2": float, "raw": float})
    frame["raw_trim"] = frame["raw_trim_round"] = frame["raw"]
    twice = bool(frame["sc2"].notnull().any())
    scores = frame.drop(columns=["group"] if twice else ["group", "sc2"])
    machine, _, humans = analyzer.compute_metrics(scores, include_second_score=twice)
    groups, _ = analyzer.compute_metrics_by_group(frame.drop(columns="sc2"), "group")
    own = {"machine": machine.loc["raw"].to_dict(), "groups": groups.to_dict("index")}
    if twice:
        degradation, _ = analyzer.compute_degradation_and_disattenuated_correlations(scores)
        own["humans"] = humans.iloc[0].to_dict()
        own["degradation"] = degradation.loc["raw", "wtkappa"]
        own["prmse"] = get_true_score_evaluations(scores, ["raw"], ["sc1", "sc2"]).loc["raw", "PRMSE true"]
    found.append(own)
json.dump({"version": version("rsmtool"), "tables": found}, sys.stdout)
"""


def synthetic() -> tuple[Grader, list[Answer]]:
    """The demo's marked answers, with slips added to two markers' marks."""
    rng = random.Random(0)
    marked = [answer for answer in read_sheet(demo_sheet()) if answer.scores]

    def slipped(answer: Answer) -> dict[str, float]:
        return {name: rng.choice(marked).scores[name] if rng.random() < 0.2 else s for name, s in answer.scores.items()}

    noisy = [
        replace(
            answer,
            scores=slipped(answer),
            second_scores=slipped(answer) if rng.random() < 0.6 else {},
            extra={"group": rng.choice("aaabbc")},
        )
        for answer in marked
    ]
    return Grader.fit(noisy[:80], model="quick"), noisy[80:]


def figure_pairs(ours: dict[str, Any], theirs: dict[str, Any]) -> Iterator[tuple[str, float | None, float | None]]:
    for label, mine, other in (("", ours, theirs["machine"]), ("human ", ours["human_human"], theirs.get("humans"))):
        if mine or other:
            yield f"{label}answers", mine["answers"], other["N"]
            yield f"{label}qwk", mine["qwk"], other["wtkappa"]
            yield f"{label}exact", 100 * mine["exact_agreement"], other["exact_agr"]
            yield f"{label}adjacent", 100 * mine["adjacent_agreement"], other["adj_agr"]
            yield f"{label}smd", mine["smd"], other["SMD"]
    yield "rmse", ours["rmse"], theirs["machine"]["RMSE"]
    if "humans" in theirs:
        yield "degradation", ours["degradation"], theirs["degradation"]
        yield "prmse", ours["prmse"], theirs["prmse"]
    for name, group in ours["groups"].items():
        other = theirs["groups"][name]
        yield f"{name} dsm", group["dsm"], other["DSM.raw_trim"]
        yield f"{name} qwk", group["qwk"], other["wtkappa.raw_trim"]
        yield f"{name} exact", 100 * group["exact_agreement"], other["exact_agr.raw_trim_round"]


def gap(ours: float | None, theirs: float | None) -> float:
    if theirs is None or math.isnan(theirs):
        return 0 if ours is None else math.inf
    return math.inf if ours is None else abs(ours - theirs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rsmtool_python")
    parser.add_argument("--model")
    parser.add_argument("--sheet")
    parser.add_argument("--group")
    options = parser.parse_args()
    if bool(options.model) != bool(options.sheet):
        parser.error("Give both --model and --sheet, or neither.")
    grader, answers = (Grader.load(options.model), list(read_sheet(options.sheet))) if options.model else synthetic()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.json")
        built = write_report(path, grader, answers, group=options.group if options.model else "group", sample=0)
        report = json.loads(path.read_text(encoding="utf-8"))

    figures, tables = {}, []
    for name, question in report["questions"].items():
        cases = graded_cases(grader, by_question(answers)[name], grader.budget, built.method, lambda *_: None).measured
        for criterion, own in (*question["criteria"].items(), (None, question["total"])):
            if rows := marked_on(cases, criterion):
                figures[f"{name} {criterion or '(total)'}"] = own
                table = {
                    "sc1": [case.first.on(criterion) for case in rows],
                    "sc2": [case.second.on(criterion) for case in rows],
                    "raw": [case.machine(criterion) for case in rows],
                    "group": [case.answer.extra.get(built.group_column or "", "").strip() for case in rows],
                }
                tables.append(table)
    command = [options.rsmtool_python, "-c", IN_RSMTOOL]
    rsmtool = json.loads(subprocess.check_output(command, input=json.dumps(tables), text=True))

    gaps = []
    for (title, ours), theirs in zip(figures.items(), rsmtool["tables"], strict=True):
        for label, mine, other in figure_pairs(ours, theirs):
            gaps.append(gap(mine, other))
            print(f"{'ok  ' if gaps[-1] < TOLERANCE else 'DIFF'} {title} {label}: {mine} and {other}")
    print(f"{len(gaps)} figures compared with RSMTool {rsmtool['version']}; the largest difference is {max(gaps):.1e}.")
    return int(max(gaps) >= TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
