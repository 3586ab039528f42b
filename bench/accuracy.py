"""Learn from one marked sheet, mark another, and print the README's figures as one JSON line.

qwk            the mean over the criteria whose test marks vary
auto           the share of the test answers marked with no person
wrong_auto     the share of all test answers whose automatic mark differs from the marker's on any criterion
wrong_of_auto  the same, as a share of the automatic ones
guarded        the share that a guard stops
span_f1        by character, where the test sheet has evidence; the mean over the criteria
"""

import argparse
import json
import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from konkyo import Answer, Budget, Grader, Result, metrics, read_sheet

MOST_UNMARKED = 1000


def deal(
    train: Sequence[Answer], test: Sequence[Answer], marked: int, seed: int
) -> tuple[list[Answer], list[Answer], list[Answer]]:
    """One question's answers to learn from, to go along unmarked, and to test on."""
    pool = [*train, *test]
    if seed:
        random.Random(seed).shuffle(pool)
    cut = min(marked, len(train))
    unmarked = [replace(a, scores={}, second_scores={}, evidence={}) for a in pool[cut : len(train)][:MOST_UNMARKED]]
    return pool[:cut], unmarked, pool[len(train) :]


def figures(answers: Sequence[Answer], results: Sequence[Result]) -> dict[str, float]:
    pairs, kappas, overlaps = list(zip(answers, results, strict=True)), [], []
    for question, name in dict.fromkeys((answer.question, name) for answer in answers for name in answer.scores):
        own = [(a, r.criteria[name]) for a, r in pairs if a.question == question and name in a.scores]
        if len({a.scores[name] for a, _ in own}) > 1:
            kappas.append(metrics.qwk([a.scores[name] for a, _ in own], [mark.score for _, mark in own]))
        if spans := [(a.evidence[name], mark.evidence) for a, mark in own if name in a.evidence]:
            overlaps.append(metrics.span_f1(*zip(*spans, strict=True)))
    automatic = np.array([result.decision == "auto" for result in results])
    wrong = automatic & [any(r.criteria[name].score != score for name, score in a.scores.items()) for a, r in pairs]
    return {
        "qwk": np.mean(kappas),
        "auto": automatic.mean(),
        "wrong_auto": wrong.mean(),
        "wrong_of_auto": wrong.sum() / max(1, automatic.sum()),
        "guarded": np.mean([any(why.code.startswith("guard.") for why in result.reasons) for result in results]),
        **({"span_f1": np.nanmean(overlaps)} if overlaps else {}),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("train")
    parser.add_argument("test")
    parser.add_argument("--rubric")
    parser.add_argument("--model", default="standard")
    parser.add_argument("--marked", type=int, default=300, help="how many of each question's answers to learn from")
    parser.add_argument("--questions", type=lambda names: names.split(","), help="such as q1,q7")
    parser.add_argument("--seed", type=int, default=0, help="above 0, the two sheets are first dealt anew")
    parser.add_argument("--max-error", type=float, default=Budget().max_error)
    parser.add_argument("--max-auto-error", type=float, default=Budget().max_auto_error)
    options = parser.parse_args()

    sheets = [[answer for answer in read_sheet(path) if answer.scores] for path in (options.train, options.test)]
    marked, unmarked, test = [], [], []
    for question in options.questions or dict.fromkeys(answer.question for answer in sheets[0]):
        own = ([answer for answer in sheet if answer.question == question] for sheet in sheets)
        for whole, part in zip((marked, unmarked, test), deal(*own, options.marked, options.seed), strict=True):
            whole += part
    budget = Budget(max_error=options.max_error, max_auto_error=options.max_auto_error)
    grader = Grader.fit(marked + unmarked, model=options.model, rubric=options.rubric, budget=budget, seed=options.seed)
    found = {name: round(float(value), 3) for name, value in figures(test, grader.predict(test)).items()}
    print(json.dumps({"model": grader.model, "marked": options.marked, "tested": len(test), **found}))


if __name__ == "__main__":
    main()
