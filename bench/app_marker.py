"""How many answers does a person mark in the app, starting from nothing, before the rest are automatic?

    python bench/app_marker.py SHEET [--rubric FILE] [--answers N] [--seeds N] [--order random]

A simulated marker gives the sheet's own marks to whatever the app's ordering hands out, and the app retrains `quick`
on its own schedule. The audit is not counted. It prints a line a run, then each question's sums, and last as JSON how
many runs went over the limit on errors among automatic marks, with the largest share of a question that is automatic.
"""

from __future__ import annotations

import argparse
import json
import random
import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from konkyo import Answer, Budget, read_sheet
from konkyo._core.records import by_question
from konkyo._core.rubric import QuestionRubric, Rubric
from konkyo._exam.ledger import criteria_of, result_of
from konkyo._exam.library import Library
from konkyo._exam.marks import Seen, save_marks
from konkyo._exam.models import needs_training
from konkyo._exam.queue import next_card
from konkyo._exam.rubric_changes import change_rubric
from konkyo._exam.settings import change_settings
from konkyo._exam.start_marking import start_marking
from konkyo._exam.store import Exam
from konkyo._exam.training import train_question
from konkyo._exam.upload import fitted_rubric
from konkyo._files.rubrics import read_rubric
from konkyo.decide._rules import apply_rules

ORDERS = ("least-sure", "random")


def mark_until_done(exam: Exam, truth: dict[str, Answer], order: str) -> int:
    marked = 0
    while True:
        with exam.snapshot() as db:
            if not (is_due := needs_training(db, db.question(1))):
                if (card := next_card(db, 1, at_random=order == "random")) is None:
                    return marked
                answer = truth[min(db.copies.of_cards([card]), key=lambda copy: copy.draw).id]
        if is_due:
            train_question(exam, 1)
        else:
            save_marks(exam, Seen(card, 0), "simulated", answer.scores)
            marked += 1


def simulate(answers: Sequence[Answer], rubric: QuestionRubric, order: str, seed: int) -> Counter[str]:
    truth = {answer.id: answer for answer in answers}
    unmarked = "\n".join(json.dumps({"id": answer.id, "text": answer.text}) for answer in answers)
    with tempfile.TemporaryDirectory() as folder, closing(Library(Path(folder))) as library:
        exam = library.create("answers.jsonl", unmarked.encode(), seed=seed)
        change_settings(exam, model="quick")
        change_rubric(exam, Rubric({"q1": rubric}))
        start_marking(exam)
        counts = Counter(answers=len(answers), person=mark_until_done(exam, truth, order))
        with exam.snapshot() as db:
            for card in (card for card in db.cards.graded_of(1) if not card.done):
                given = {name: mark.score for name, mark in result_of(card, criteria_of(db, "q1")).criteria.items()}
                for copy in db.copies.of_cards([card.id]):
                    counts["automatic"] += 1
                    counts["wrong"] += given != apply_rules(rubric, card.text, truth[copy.id].scores).scores
    return counts


def is_over(counts: Counter[str]) -> bool:
    return counts["wrong"] > Budget().max_auto_error * counts["automatic"]


def report(label: str, seed: object, counts: Counter[str], over: str) -> None:
    answers, automatic, wrong = counts["answers"], counts["automatic"], counts["wrong"]
    print(
        f"| {label} | {seed} | {answers} | {counts['person']} ({counts['person'] / answers:.1%}) "
        f"| {automatic} ({automatic / answers:.1%}) | {wrong} | {wrong / answers:.1%} "
        f"| {wrong / max(1, automatic):.1%} | {over} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sheet", type=Path, help="a sheet in which every answer is marked")
    parser.add_argument("--rubric", type=Path)
    parser.add_argument("--answers", type=int, help="take a class of this many from each question")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--order", choices=ORDERS, default="least-sure", help="of the answers after the sample")
    arguments = parser.parse_args()
    sheet = read_sheet(arguments.sheet)
    rubric = fitted_rubric(read_rubric(arguments.rubric) if arguments.rubric else Rubric(), sheet)
    print("| Question | Seed | Answers | By a person | Automatic | Wrong | Of all | Of automatic | Over the limit |")
    print("|---" * 9 + "|")
    totals: dict[str, Counter[str]] = {}
    for name, answers in by_question(sheet).items():
        for seed in range(arguments.seeds):
            chosen = random.Random(seed).sample(answers, min(len(answers), arguments.answers or len(answers)))
            counts = simulate(chosen, rubric.questions[name], arguments.order, seed)
            report(name, seed, counts, "yes" if is_over(counts) else "no")
            totals.setdefault(name, Counter()).update(counts, runs=1, over=int(is_over(counts)))
    everything = sum(totals.values(), Counter[str]())
    for name, counts in (*totals.items(), ("all", everything)):
        report(name, "all", counts, f"{counts['over']} of {counts['runs']}")
    easiest = max(counts["automatic"] / counts["answers"] for counts in totals.values())
    print(json.dumps({"runs": everything["runs"], "over_limit": everything["over"], "easiest_automatic": easiest}))


if __name__ == "__main__":
    main()
