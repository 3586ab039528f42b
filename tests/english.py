"""A synthetic, model-labelled English question: one point for the pressure, and one for the boiling point."""

import random

from konkyo import Answer

PROMPT = "Explain why a pot of water boils sooner at the top of a high mountain than at the seaside."
OPENINGS = ["", "I think that ", "Up on a mountain ", "It is because ", "When you go higher ", "We learned that "]
PRESSURE = ["the air pressure is lower", "there is less air pressure", "the pressure of the air drops"]
BOILING = ["the boiling point is lower", "water has a lower boiling point", "the boiling point goes down"]
OTHER = ["it is very cold there", "the sun is much closer", "the wind blows on the fire", "the snow makes it pure"]
ENDINGS = [".", " so it is ready first.", " and that is the reason.", " than it is by the sea.", " in the pot."]


def english_answers(count, seed=0):
    rng, answers = random.Random(seed), []
    for number in range(count):
        earned = rng.random() < 0.6, rng.random() < 0.5
        first, second = (
            rng.choice(right if won else OTHER) for right, won in zip((PRESSURE, BOILING), earned, strict=True)
        )
        text = (
            rng.choice(OPENINGS)
            + first
            + rng.choice([" and ", ", so ", ", which means "])
            + second
            + rng.choice(ENDINGS)
        )
        answers.append(
            Answer(id=f"s{number}", text=text, scores={"pressure": int(earned[0]), "boiling": int(earned[1])})
        )
    return answers
