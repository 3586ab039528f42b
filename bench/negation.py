"""How do negated answers fare? `python bench/negation.py MODEL SHEET [--tolerance POINTS ...] [--show N]`.

Takes the answers that a person credited, in a sheet that the model did not learn from, negates every clause by rule,
and grades both versions. The rules are crude: nobody has marked the negated answers, and some may still deserve credit.
"""

from __future__ import annotations

import argparse
import json
import random
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from public import is_japanese

from konkyo import Answer, Grader, InputError, Result, read_sheet

SENTENCE = re.compile(r"[^.!?;\n]+")
NEGATIVE = re.compile(r"\b(not|never|no|cannot|dont|didnt|doesnt)\b|n['’]t\b", re.IGNORECASE)
AUXILIARY = re.compile(r"\b(is|are|was|were|am|will|would|shall|should|can|could|must|may|might|do|does|did)\b", re.I)
MAIN_VERB = re.compile(r"(?<!to )\b(?:(need|have|want|make|show|use)|(need|want|make|show|use)s|(need|want|show)ed)\b")

A_ROW = dict(zip("うくぐすつぬぶむる", "わかがさたなばまら", strict=True))
CLAUSE_ENDS = {"", "、", "，", "。", "．", "から", "ため", "ので", "が", "こと", "もの"}


def negate_sentence(sentence: str) -> str:
    if NEGATIVE.search(sentence) or len(sentence.split()) < 3:
        return sentence
    auxiliary, verb = AUXILIARY.search(sentence), MAIN_VERB.search(sentence)
    if auxiliary and not (verb and verb.start() < auxiliary.start()):
        return f"{sentence[: auxiliary.end()]} not{sentence[auxiliary.end() :]}"
    if verb and verb.lastindex:
        helper = ("do", "does", "did")[verb.lastindex - 1]
        return f"{sentence[: verb.start()]}{helper} not {verb[verb.lastindex]}{sentence[verb.end() :]}"
    return re.sub(r"^\s*", r"\g<0>It is not true that ", sentence, count=1)


@cache
def tagger() -> Any:
    import fugashi

    return fugashi.Tagger()


def negative_predicate(head: Any, endings: Sequence[Any]) -> str | None:
    """The negative of a verb, adjective or copula with its endings; None if it is negative already."""
    lemmas = {word.feature.lemma for word in (head, *endings)}
    if lemmas & {"ない", "無い", "ず"}:
        return None
    base, kind, last = head.feature.orthBase or head.surface, head.feature.cType, [head, *endings][-1]
    continues = last.feature.lemma == "て" or last.feature.cForm.startswith("連用形")
    plain = "なく" if continues else "なかった" if "た" in lemmas else "ない"
    if "ます" in lemmas:
        return head.surface + ("ませんでした" if "た" in lemmas else "ません")
    if head.feature.pos1 == "形容詞":
        return f"{base[:-1]}く{plain}"
    if kind in ("助動詞-ダ", "助動詞-デス"):
        return f"では{plain}"
    if head.feature.lemma == "有る":
        return plain
    if kind == "サ行変格":
        return base[:-2] + ("せず" if continues else f"し{plain}")
    stem = base[:-1] + (A_ROW.get(base[-1], "") if kind.startswith("五段") else "")
    return ("こ" if base == "くる" else stem) + ("ず" if continues else plain)


def is_head(word: Any) -> bool:
    return word.feature.pos1 in ("動詞", "形容詞") or word.feature.cType in ("助動詞-レル", "助動詞-ダ", "助動詞-デス")


def is_ending(word: Any) -> bool:
    return (word.feature.pos1 == "助動詞" and word.feature.cType != "助動詞-レル") or word.feature.lemma == "て"


def negate_japanese(text: str) -> str:
    words, pieces, at = list(tagger()(text)), [], 0
    while at < len(words):
        end = next((i for i in range(at + 1, len(words)) if not is_ending(words[i])), len(words))
        closes_clause = (words[end].surface if end < len(words) else "") in CLAUSE_ENDS
        # により and について are particles in all but name.
        is_particle = at > 0 and words[at - 1].surface == "に" and words[at].feature.lemma in ("因る", "つく", "於く")
        if is_head(words[at]) and closes_clause and not is_particle:
            negative = negative_predicate(words[at], words[at + 1 : end])
            pieces.append(words[at].white_space + (negative or "".join(word.surface for word in words[at:end])))
            at = end
        else:
            pieces.append(words[at].white_space + words[at].surface)
            at += 1
    return "".join(pieces)


def negate(text: str) -> str:
    if is_japanese(text):
        return negate_japanese(text)
    return SENTENCE.sub(lambda sentence: negate_sentence(sentence[0]), text)


def credits(answer: Answer, result: Result) -> dict[str, float]:
    """The criteria that both the person and the result credit, at the result's scores."""
    return {
        name: mark.score
        for name, mark in result.criteria.items()
        if name in answer.scores and min(answer.scores[name], mark.score) > min(mark.probabilities, key=abs)
    }


def measure(grader: Grader, pairs: Sequence[tuple[Answer, str]], tolerance: float) -> dict[str, Any]:
    budget = replace(grader.budget, tolerance=tolerance)
    before = grader.grade([Answer(text=a.text, question=a.question) for a, _ in pairs], budget=budget)
    after = grader.grade([Answer(text=text, question=a.question) for a, text in pairs], budget=budget)
    counts = dict.fromkeys(("credited", "credited_automatically", "keep_credit", "keep_all", "keep_automatically"), 0)
    for (answer, _), original, negated in zip(pairs, before, after, strict=True):
        if had := credits(answer, original):
            kept = {name: score for name, score in credits(answer, negated).items() if name in had}
            counts["credited"] += 1
            counts["credited_automatically"] += original.decision == "auto"
            counts["keep_credit"] += bool(kept)
            counts["keep_all"] += all(name in kept and kept[name] >= score for name, score in had.items())
            counts["keep_automatically"] += bool(kept) and negated.decision == "auto"
    return {"model": grader.model, "tolerance": tolerance, "negated": len(pairs), **counts}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("sheet")
    parser.add_argument("--tolerance", type=float, nargs="+", help="One line of output for each; the model's if unset.")
    parser.add_argument("--most", type=int, default=300, help="How many answers to draw.")
    parser.add_argument("--show", type=int, default=0, help="Print this many negated answers.")
    options = parser.parse_args()
    grader = Grader.load(options.model)
    earned = [a for a in read_sheet(options.sheet) if a.question in grader.questions and sum(a.scores.values()) > 0]
    random.Random(0).shuffle(earned)
    pairs = [(a, text) for a in earned if (text := negate(a.text)).split() != a.text.split()][: options.most]
    if not pairs:
        raise InputError(f"{options.sheet} has no credited answer that can be negated.")
    for _, text in pairs[: options.show]:
        print(repr(text), file=sys.stderr)
    for tolerance in options.tolerance or [grader.budget.tolerance]:
        print(json.dumps(measure(grader, pairs, tolerance)))


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
