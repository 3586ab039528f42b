"""How often is a truly random sample turned down?

    false_alarms.py SHEET [--questions q5,q9] [--model quick] [--seeds 200]

SHEET has marks on every answer. Each seed shuffles a question's answers, keeps the marks of 200 among the first 1,000,
and grades that sheet. The model then grades the next 500, as a later sitting.
"""

import argparse
import json
import random
from collections import Counter
from dataclasses import replace

from konkyo import Grader, read_sheet
from konkyo._core.records import by_question


def is_turned_down(results):
    return any(reason.code == "awaits_sample" for result in results for reason in result.reasons)


def trial(answers, model, seed):
    rng = random.Random(seed)
    shuffled = rng.sample(answers, min(1500, len(answers)))
    marked, cut = set(rng.sample(range(len(shuffled) * 2 // 3), 200)), len(shuffled) * 2 // 3
    rows = [a if n in marked else replace(a, scores={}, second_scores={}, evidence={}) for n, a in enumerate(shuffled)]
    grader = Grader.fit(rows[:cut], model=model)
    if is_turned_down(grader.grade(rows[:cut])):
        return "sheet"
    return "later_sitting" if is_turned_down(grader.grade(rows[cut:])) else "neither"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sheet")
    parser.add_argument("--questions", type=lambda names: names.split(","))
    parser.add_argument("--model", default="quick")
    parser.add_argument("--seeds", type=int, default=200)
    options = parser.parse_args()
    for question, answers in by_question(read_sheet(options.sheet)).items():
        if not options.questions or question in options.questions:
            counts = Counter(trial(answers, options.model, seed) for seed in range(options.seeds))
            print(json.dumps({"question": question, "seeds": options.seeds, "turned_down": counts}), flush=True)
