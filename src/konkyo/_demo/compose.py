"""Composes the demo's synthetic, model-labelled sheet. `python -m konkyo._demo.compose` rewrites the packaged file."""

from __future__ import annotations

import csv
import io
import random
import re
from collections.abc import Sequence

from konkyo._demo import demo_sheet
from konkyo._demo.phrases import CLOSINGS, MARKED_ONE_OFFS, MISSPELLINGS, OPENINGS, STEPS, UNMARKED_ONE_OFFS

QUESTION = "問1"
CRITERIA = "ABC"
MARKED, UNMARKED = 200, 100

_EVIDENCE = re.compile(r"\[([ABC])(.+?)\]")
# A plain form's ending, and its two forms that lead on to another clause. The first that fits applies.
_CONTINUATIONS = {
    "する": ("し", "して"),
    "える": ("え", "えて"),
    "れる": ("れ", "れて"),
    "きる": ("き", "きて"),
    "る": ("り", "って"),
    "む": ("み", "んで"),
    "い": ("く", "くて"),
}


def plain_text(annotated: str) -> str:
    return _EVIDENCE.sub(r"\2", annotated)


def quotations(annotated: str, criterion: str) -> list[str]:
    """One for each point earned."""
    return [words for name, words in _EVIDENCE.findall(annotated) if name == criterion]


def _pick(chance: random.Random, options: Sequence[str]) -> str:
    """Favours the first options. Only `random()` is used: Python keeps its sequence the same across versions."""
    return options[int(len(options) * chance.random() ** 1.6)]


def _lead_on(chance: random.Random, clause: str, position: int) -> str:
    if position == 0 and chance.random() < (0.85 if clause.rstrip("]").endswith("い") else 0.25):
        return clause + _pick(chance, ("ため、", "ので、", "ので"))
    body = clause.removesuffix("]")
    ending = next(ending for ending in _CONTINUATIONS if body.endswith(ending))
    bare, with_te = _CONTINUATIONS[ending]
    form, comma = (
        (bare, "、") if chance.random() < (0.25 if position % 2 else 0.9) else (with_te, _pick(chance, ("", "、")))
    )
    return body.removesuffix(ending) + form + clause[len(body) :] + comma


def _answer(chance: random.Random) -> str:
    ability = 0.2 + 0.85 * chance.random()
    clauses = []
    for step in STEPS:
        if chance.random() < ability + step.ease:
            clauses.append(_pick(chance, step.right))
        elif chance.random() < 0.3:
            clauses.append(_pick(chance, step.wrong))
    if not clauses:
        clauses.append(_pick(chance, STEPS[-1].wrong))
    if chance.random() < 0.2:
        clauses.append(_pick(chance, CLOSINGS))
    text = _pick(chance, OPENINGS) if chance.random() < 0.35 and len(clauses) < 5 else ""
    text += "".join(_lead_on(chance, clause, position) for position, clause in enumerate(clauses[:-1]))
    ending = "から" if "ため、" in text else _pick(chance, ("から", "から", "ため"))
    text += clauses[-1] + ("" if chance.random() < 0.04 else ending)
    text += "" if chance.random() < 0.04 else "。"
    for word, slips in MISSPELLINGS.items():
        if chance.random() < 0.07:
            text = text.replace(word, _pick(chance, slips))
    return text


def compose_answers(seed: int = 0) -> list[str]:
    """Annotated answers, the marked ones first. No composed answer repeats another, so none can be merely recalled."""
    chance = random.Random(seed)
    seen: set[str] = set()
    answers: list[str] = []
    for count, one_offs in ((MARKED, MARKED_ONE_OFFS), (UNMARKED, UNMARKED_ONE_OFFS)):
        part = list(one_offs)
        while len(part) < count:
            answer = _answer(chance)
            if (text := plain_text(answer)) not in seen:
                seen.add(text)
                part.append(answer)
        answers += sorted(part, key=lambda _: chance.random())
    return answers


def compose_sheet(seed: int = 0) -> str:
    sheet = io.StringIO()
    writer = csv.writer(sheet, lineterminator="\n")
    writer.writerow(["ID", "設問", "解答", *(f"{name}_{kind}" for name in CRITERIA for kind in ("得点", "根拠"))])
    for position, answer in enumerate(compose_answers(seed)):
        row = [f"{position + 1:03}", QUESTION, plain_text(answer)]
        for name in CRITERIA:
            quoted = quotations(answer, name)
            row += [str(len(quoted)), "|".join(quoted)] if position < MARKED else ["", ""]
        writer.writerow(row)
    return sheet.getvalue()


if __name__ == "__main__":
    # Japanese Excel needs the byte order mark.
    demo_sheet().write_text(compose_sheet(), encoding="utf-8-sig", newline="\n")
