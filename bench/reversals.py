"""What does `guard.reversal` find with no marks? `python bench/reversals.py ANSWERS.jsonl RUBRIC [--held-out]`.

Each answer has `question`, `text`, `scores` and `contradicts`, which says that it reverses a right answer.
"""

from __future__ import annotations

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

from konkyo._files.rubrics import read_rubric
from konkyo._text.words import language_of
from konkyo.decide._reversals import Reversals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("answers", type=Path)
    parser.add_argument("rubric", type=Path)
    parser.add_argument("--held-out", action="store_true", help="Only every second question: none shaped the rules.")
    options = parser.parse_args()
    questions, classes = read_rubric(options.rubric).questions, defaultdict(list)
    for row in map(json.loads, options.answers.read_text(encoding="utf-8").splitlines()):
        classes[row["question"]].append(row)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for name in list(classes)[1::2] if options.held_out else classes:
        levels = {criterion: own.scores for criterion, own in questions[name].criteria.items()}
        guard = Reversals.fit(questions[name], levels, language_of(row["text"] for row in classes[name]))
        for row in classes[name]:
            found = [reversal for criterion in levels for reversal in guard.find(row["text"], criterion)]
            right = all(row["scores"][criterion] == max(own) for criterion, own in levels.items())
            tally = counts["reversed" if row["contradicts"] else "right" if right else "other"]
            tally.update(answers=1, found=int(bool(found)), sure=int(any(reversal.sure for reversal in found)))
    print(json.dumps(counts, sort_keys=True))


if __name__ == "__main__":
    main()
