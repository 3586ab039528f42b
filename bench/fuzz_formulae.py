"""Mark random formulae against random keys, and check each settled mark with Python's own arithmetic.

python bench/fuzz_formulae.py --cases 20000 --seed 1
"""

from __future__ import annotations

import argparse
import math
import random
import time
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from konkyo.decide._keys import ExpressionKey, judge

_LEAVES = ["x", "x", "y", "π", "1", "2", "3", "0.5", "12"]
_NOISE = [*"0129xxyπie+-×÷*/^^√(()).,=<≦±²ⁿ½①あ ", "999", "^999", "(x-x)", "^(1/3)", "10^99"]


class Formula(NamedTuple):
    """`text` is for Konkyo and `shuffled` has its terms and factors in another order. `at` shares no code with it."""

    text: str
    shuffled: str
    at: Callable[[float, float], float]


def formula(rng: random.Random, depth: int) -> Formula:
    if depth == 0:
        leaf = rng.choice(_LEAVES)
        return Formula(leaf, leaf, lambda x, y: {"x": x, "y": y, "π": math.pi}.get(leaf) or float(leaf))
    one, other = formula(rng, depth - 1), formula(rng, rng.randrange(depth))
    a, b, c, d = (
        text if text in _LEAVES else f"({text})" for text in (one.text, other.text, one.shuffled, other.shuffled)
    )
    power, times = rng.choice([2, 3]), "×" if b[0].isdigit() or c[0].isdigit() else ""
    return rng.choice(
        [
            Formula(f"{a}+{b}", f"{d} + {c}", lambda x, y: one.at(x, y) + other.at(x, y)),
            Formula(f"{a}-{b}", f"-{d}+{c}", lambda x, y: one.at(x, y) - other.at(x, y)),
            Formula(f"{a}{times}{b}", f"{d}{times}{c}", lambda x, y: one.at(x, y) * other.at(x, y)),
            Formula(f"{a}/{b}", f"{c}／{d}", lambda x, y: one.at(x, y) / other.at(x, y)),
            Formula(f"{a}^{power}", c + "²³"[power - 2], lambda x, y: one.at(x, y) ** power),
            Formula(f"√{a}", f"√{c}", lambda x, y: math.sqrt(one.at(x, y))),
        ]
    )


def agreement(one: Formula, other: Formula, rng: random.Random) -> list[bool]:
    """Whether the two are equal at each of some random points, where floats can be trusted."""
    found = []
    for _ in range(12):
        x, y = rng.uniform(0.2, 9), rng.uniform(0.2, 9)
        try:
            first, second = one.at(x, y), other.at(x, y)
        except (ArithmeticError, ValueError):
            continue
        if 1e-6 < max(abs(first), abs(second)) < 1e9 or first == second:
            found.append(math.isclose(first, second, rel_tol=1e-11))
    return found


def run(cases: int, seed: int) -> Counter[str]:
    """Count the outcomes. Raises if an answer crashes the parser, or is settled against the check."""
    rng, counts = random.Random(seed), Counter[str]()
    judge(ExpressionKey("x"), (0, 1), "2x")
    for _ in range(cases):
        key, other = formula(rng, rng.randint(1, 3)), formula(rng, rng.randint(0, 3))
        padded = Formula(f"{key.text}+({other.text})-({other.text})", "", key.at)
        near = Formula(f"{key.text}+1", "", lambda x, y, at=key.at: at(x, y) + 1)
        answer = rng.choice([key._replace(text=key.shuffled), other, padded, near, None])
        if answer:
            text = answer.text
        else:
            letters = list(other.text)
            for _ in range(rng.choice([1, 3, 40])):
                letters.insert(rng.randrange(len(letters) + 1), rng.choice(_NOISE))
            # A short piece, over and over, nests deeper than random signs do.
            piece = "".join(rng.choices(_NOISE, k=rng.randint(1, 2))) + rng.choice(["x+", "2/x-", "1/2+", "(", "x^2"])
            text = rng.choice(["".join(letters), piece * rng.randint(2, 24) + other.text])
        start = time.process_time()
        found = judge(ExpressionKey(key.text), (0, 1), text)
        counts["slowest ms"] = max(counts["slowest ms"], round(1000 * (time.process_time() - start)))
        counts["person" if not found.settled else "right" if found.score else "wrong"] += 1
        if answer and found.settled and (equal := agreement(key, answer, rng)):
            counts["checked"] += 1
            assert all(equal) == bool(found.score), (key.text, text, found)
    return counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=1)
    print(dict(run(**vars(parser.parse_args()))))
