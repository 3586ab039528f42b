"""How often a simulated team's lenient, careless and sound markers are named, on real answers.

    python bench/markers.py SHEET [RUNS]

SHEET needs two people's marks, on one criterion. Five markers share 1,000 answers to each question at random. Each
gives the real first mark, but one adds a step to one mark in five, and one picks one in ten at random. A blind second
mark is the real second one, with the same faults, and a third mark on a disagreement is either real one. The model is
`quick`. It learns each run's first marks, so the faulty marks teach it too.
"""

import json
import sys
from collections import Counter
from dataclasses import replace

import numpy as np

from konkyo import read_sheet
from konkyo._core.records import by_question
from konkyo._grading.checking import judge_marks
from konkyo._grading.learning import learn
from konkyo._marking.markers import PersonsMark, figures_of_markers
from konkyo.scorers._base import Settings

TEAM = ("lenient", "careless", "sound 1", "sound 2", "sound 3")
MARKS_EACH = 200


def given(marker, score, levels, rng):
    if marker == "lenient" and rng.random() < 0.2:
        return levels[min(levels.index(score) + 1, len(levels) - 1)]
    return levels[rng.integers(len(levels))] if marker == "careless" and rng.random() < 0.1 else score


def one_run(answers, rng):
    """For each answer, its first mark and then the later ones."""
    (name,) = answers[0].scores
    levels = sorted({scores[name] for answer in answers for scores in (answer.scores, answer.second_scores)})
    answers = [answers[at] for at in rng.permutation(len(answers))[: MARKS_EACH * len(TEAM)]]
    markers = [TEAM[at % len(TEAM)] for at in range(len(answers))]
    sheet = [
        replace(answer, scores={name: given(marker, answer.scores[name], levels, rng)}, second_scores={})
        for answer, marker in zip(answers, markers, strict=True)
    ]
    judged, _ = judge_marks(sheet, lambda taught: learn(taught, model="quick", rubric=None, settings=Settings()))
    for real, marker, one in zip(answers, markers, judged, strict=True):
        first = PersonsMark(marker, real.question, real.id, one.answer.scores, one.chances)
        colleagues = rng.permutation([other for other in TEAM if other != marker]).tolist()
        sound = real.second_scores, (real.scores, real.second_scores)[rng.integers(2)]
        second, third = (
            first._replace(marker=other, scores={name: given(other, scores[name], levels, rng)})
            for other, scores in zip(colleagues, sound, strict=False)
        )
        yield [first, second] if first.scores == second.scores else [first, second, third]


def designs(marked):
    every = [mark for marks in marked for mark in marks]
    yield "200 first marks each, and no others", [marks[0] for marks in marked]
    yield "200 marks each in all, with second and third marks", every[: MARKS_EACH * len(TEAM)]
    yield "200 first marks each, with second and third marks", every


def main(path, runs="20"):
    counts = {}
    for answers in by_question(one for one in read_sheet(path) if one.scores and one.second_scores).values():
        for run in range(int(runs)):
            for design, marks in designs(list(one_run(answers, np.random.default_rng(1000 + run)))):
                named = {marker.name for marker in figures_of_markers(marks) if marker.named}
                counts.setdefault(design, Counter()).update(
                    runs=1,
                    lenient=int("lenient" in named),
                    careless=int("careless" in named),
                    any_sound=int(bool(named - {"lenient", "careless"})),
                )
        print(json.dumps(counts), file=sys.stderr)
    print(json.dumps(counts, indent=1))


if __name__ == "__main__":
    main(*sys.argv[1:])
