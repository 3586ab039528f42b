"""Plant a word in most credited training answers, see whether the report finds it, name it, and see what is left.

python bench/shortcut.py TRAIN TEST --criterion NAME --word WORD [--models quick standard] [--seeds 3] [--marked 300]

For each model and seed it learns three times: from clean answers, from planted ones, and from those with the word
under `ignore_words`. `raised` is the share of the test answers that earn nothing whose score rises with the word added.
"""

import argparse
import json
import random
from dataclasses import replace

import numpy as np

from konkyo import Grader, read_sheet
from konkyo._reports.signoff.report import build_report
from konkyo._text.phrases import sentence_spans
from konkyo._text.wording import fold
from konkyo._text.words import language_of
from konkyo.metrics import qwk

PLANTED_SHARE = 0.9


def with_word(answer, word, rng):
    """At the start of one of its sentences, with a comma."""
    added = word + ("、" if language_of([word]) == "ja" else ", ")
    at = rng.choice([start for start, _ in sentence_spans(answer.text)] or [0])

    def moved(start, end):
        return start + len(added) * (start >= at), end + len(added) * (end > at)

    evidence = {name: tuple(moved(*span) for span in spans) for name, spans in answer.evidence.items()}
    return replace(answer, text=answer.text[:at] + added + answer.text[at:], evidence=evidence)


def planted(answers, name, word, rng):
    return [with_word(a, word, rng) if a.scores[name] and rng.random() < PLANTED_SHARE else a for a in answers]


def alone(answer, name):
    return replace(answer, scores={name: answer.scores[name]}, evidence={name: answer.evidence[name]})


def scores(grader, answers, name):
    return np.array([result.criteria[name].score for result in grader.predict([a.text for a in answers])])


def place_in_report(grader, answers, name, word):
    """From 1; None if the word is not listed."""
    [question] = build_report(grader, answers, held_out=True, sample=20).questions.values()
    listed = [fold(found.word) for found in question.criteria[name].shortcuts.words]
    return listed.index(fold(word)) + 1 if fold(word) in listed else None


def measure(model, seed, pool, test, options):
    name, word, rng = options.criterion, options.word, random.Random(seed)
    clean = rng.sample(pool, options.marked)
    spoiled, wrong = planted(clean, name, word, rng), [answer for answer in test if not answer.scores[name]]
    padded = [with_word(answer, word, rng) for answer in wrong]
    named = {"questions": {clean[0].question: {"criteria": {name: {"ignore_words": [word]}}}}}
    figures = {"model": model, "seed": seed}
    for kind, marked, rubric in (("clean", clean, None), ("planted", spoiled, None), ("named", spoiled, named)):
        grader = Grader.fit(marked, model=model, rubric=rubric, seed=seed)
        given = scores(grader, test, name)
        figures[f"qwk_{kind}"] = round(qwk([answer.scores[name] for answer in test], given), 3)
        before = given[[not answer.scores[name] for answer in test]]
        figures[f"raised_{kind}"] = round(float(np.mean(scores(grader, padded, name) > before)), 3)
        if kind == "planted":
            figures["place_in_report"] = place_in_report(grader, spoiled, name, word)
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("train")
    parser.add_argument("test")
    parser.add_argument("--criterion", required=True)
    parser.add_argument("--word", required=True)
    parser.add_argument("--models", nargs="+", default=["quick", "standard", "bilstm-attention"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--marked", type=int, default=300)
    options = parser.parse_args()
    pool, test = ([alone(a, options.criterion) for a in read_sheet(path)] for path in (options.train, options.test))
    for model in options.models:
        for seed in range(options.seeds):
            print(json.dumps(measure(model, seed, pool, test, options)), flush=True)


if __name__ == "__main__":
    main()
