"""A synthetic, model-labelled question that any model can learn: the point is for "low pressure"."""

import json
import random

from konkyo import Answer

FILLERS = ["cold", "wind", "snow", "peak", "water", "pot", "sun", "fire"]
KEY = "low pressure"


def keyword_answers(count, seed=0, credited=0.6):
    rng, answers = random.Random(seed), []
    for number in range(count):
        earned, words = rng.random() < credited, rng.choices(FILLERS, k=rng.randint(3, 6))
        words.insert(rng.randint(0, len(words)), KEY if earned else "thin clouds")
        text = " ".join(words)
        spans = ((text.index(KEY), text.index(KEY) + len(KEY)),) if earned else ()
        answers.append(Answer(id=f"{seed}-{number}", text=text, scores={"A": int(earned)}, evidence={"A": spans}))
    return answers


def write_answers(path, answers):
    path.write_text("".join(json.dumps(answer.to_record()) + "\n" for answer in answers), encoding="utf-8")
    return path
