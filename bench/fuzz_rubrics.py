"""Mutation fuzzing of the rubric reader: `python bench/fuzz_rubrics.py --seconds 600`.

Every input must be refused with an InputError that names the file, or else read to a rubric that survives being
written as YAML and as JSON and whose rules can be applied. Inputs that fail are saved, and the exit status is 1.
"""

from __future__ import annotations

import argparse
import json
import random
import re
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

from konkyo._core.errors import InputError
from konkyo._demo import demo_rubric
from konkyo._files.rubrics import parse_rubric, read_rubric, rubric_from_dict, rubric_to_dict, rubric_to_yaml
from konkyo._files.rubrics.schema import HOMES
from konkyo.decide._rules import apply_rules

EVERY_KEY = """\
version: 2
questions:
  010:
    prompt: |
      Why is the sky blue?
    model_answers: ["Short waves scatter.", 𠮟られたから。]
    criteria:
      A: &credit {description: no, scores: [0, 0.5, ２点], key_phrases: [scatter]}
      B: *credit
      C:
        scores: [0, 1, 2]
        claims:
          - 空気が膨張する。
          - {text: The air cools., points: 0.5}
      D: {key: {accept: [光合成、こうごうせい, CO2]}}
      E: {scores: [0, 1, 2], key: {number: 2.5, unit: g/cm3, tolerance: 2%, number_alone: 1, any_unit: yes}}
      F: {key: {number: 1/3, tolerance: 6.0×10^-23}}
      誤字: {scores: [-1, 0]}
    rules:
      - {min_length: 3, max_length: 20, count: words, penalty: zero}
      - required_words: [気圧、露点, [colour, color]]
        each: yes
        penalty: 0.5
      - {ends_with: 〜から。, penalty: 1}
      - {full_stop: true, penalty: -1}
      - {criterion: B, only_if: [A], at_least: 2}
"""
TOKENS = [
    *HOMES,
    *"[]{},:-?&*!|>'\"%@`#\\~ \t\n\r\0\x1b\x85\xa0\u2028\u202e\u3000\ufeff\u0301：、。「」・ｶﾞ𠮟",
    *("---\n", "...\n", "<<: ", "? ", "- ", ": ", "&a ", "*a", "*credit", "!!binary ", "!!str ", "%YAML 1.1\n", "%TAG"),
    *("null", "zero", "true", "NaN", ".inf", "1e999", "1e-12", "-0", "0x1f", "1:30", "9" * 5000, "2026-13-45", '""'),
    *("1/0", "-1/7", "1e308", "5e-324", "9**9**9", "10³", "200%", "±1", "℃", "m/s^2", "個"),
    *('"\\ud800"', '"\\U00110000"', '"\\0"', '"\\x85"', '"a\\n b"', '"\\r"', "[" * 300, "{a: " * 300, "x" * 1100),
]
ANSWERS = ("", "気圧が低いから。", "Because the colour scatters\0 \ud800")
SLOW_SECONDS = 5


def mutate(chance: random.Random, text: str, donor: str) -> str:
    start = chance.randrange(len(text) + 1)
    lines = text.splitlines(keepends=True) or [""]
    line = chance.randrange(len(lines))
    match chance.randrange(8):
        case 0:
            return text[:start] + chance.choice(TOKENS) + text[start:]
        case 1:
            return text[:start] + text[start + chance.randint(1, 12) :]
        case 2:
            lines[line] = chance.choice(("", lines[line] * 2, " " + lines[line], lines[line][2:]))
        case 3:
            lines.insert(line, chance.choice(donor.splitlines(keepends=True) or [""]))
        case 4:
            return text[:start]
        case _:
            # Swapping a whole word keeps most files well formed, so the schema and the rules are reached too.
            if words := list(re.finditer(r"\w+", text)):
                word = chance.choice(words)
                token = chance.choice((chance.choice(TOKENS), json.dumps(chance.choice(TOKENS)), "[]", "{}", "7"))
                return text[: word.start()] + token + text[word.end() :]
    return "".join(lines)


def encode(chance: random.Random, text: str) -> bytes:
    encoding = chance.choice(("utf-8",) * 12 + ("utf-8-sig", "utf-16", "utf-16-be", "cp932", "euc_jp", "cp1252"))
    content = bytearray(text.encode(encoding, "replace"))
    if content and chance.random() < 0.05:
        content[chance.randrange(len(content))] = chance.randrange(256)
    return bytes(content)


def check(path: Path) -> str:
    try:
        rubric = read_rubric(path)
    except InputError as error:
        assert error.message.startswith(str(path)) and error.message_ja != error.message
        assert error.message.isprintable() and len(error.message) < 1000
        return "refused"
    assert parse_rubric(rubric_to_yaml(rubric)) == rubric
    assert parse_rubric(json.dumps(rubric_to_dict(rubric))) == rubric
    assert rubric_from_dict(rubric_to_dict(rubric)) == rubric
    for question in rubric.questions.values():
        for answer in ANSWERS:
            assert apply_rules(question, answer, {name: len(name) % 3 for name in question.criteria}).total >= 0
    return "read"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    chance = random.Random(options.seed)
    corpus = [EVERY_KEY, demo_rubric().read_text(encoding="utf-8")]
    corpus += [json.dumps(rubric_to_dict(parse_rubric(text)), indent=1, ensure_ascii=False) for text in corpus]
    originals = len(corpus)
    folder = Path(tempfile.mkdtemp(prefix="fuzz-rubrics-"))
    path = folder / "rubric.yaml"
    outcomes = Counter(read=0, refused=0, failed=0)
    slowest, deadline = 0.0, time.monotonic() + options.seconds
    while time.monotonic() < deadline and outcomes["failed"] < 10:
        text = chance.choice(corpus[:originals] if chance.random() < 0.5 else corpus)
        for _ in range(chance.choice((1, 1, 1, 2, 3, 8))):
            text = mutate(chance, text, chance.choice(corpus))
        path.write_bytes(encode(chance, text))
        started = time.process_time()
        try:
            outcome = check(path)
            assert time.process_time() - started < SLOW_SECONDS
        except Exception:
            outcome = "failed"
            print(path.rename(folder / f"failure-{outcomes['failed']}.yaml"), traceback.format_exc(limit=-2))
        slowest = max(slowest, time.process_time() - started)
        outcomes[outcome] += 1
        if outcome == "read" and 300 < len(text) < 8000:
            corpus.append(text)
            if len(corpus) > 500:
                del corpus[originals]
    path.unlink(missing_ok=True)
    if not outcomes["failed"]:
        folder.rmdir()
    print(f"{outcomes.total():,} cases: {dict(outcomes)}; slowest {slowest:.2f} s; {time.process_time():.0f} s of CPU")
    return int(outcomes["failed"] > 0)


if __name__ == "__main__":
    sys.exit(main())
