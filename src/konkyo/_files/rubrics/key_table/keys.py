"""Build a short question's answer key, as a rubric file would have it, from its answer and its notes."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from konkyo._core.keys import Key
from konkyo._core.messages import Text, tr
from konkyo._core.rubric import Reach, UnreadNote
from konkyo._files.rubrics.key_table.answers import (
    FAMILIES,
    alternatives_in,
    has_arrows,
    items_in,
    spellings_of,
    symbol_in,
    without_label,
    without_subject,
)
from konkyo._files.rubrics.key_table.kinds import Question
from konkyo._files.rubrics.key_table.note_topics import is_a_topic, is_about_the_same_value
from konkyo._files.rubrics.key_table.notes import Clause, count_in
from konkyo._files.rubrics.key_table.table import Kind
from konkyo._text.wording import fold, measure_length
from konkyo._text.words import morphemes
from konkyo.decide._keys import ExpressionKey, NumberKey, judge, quantity_in
from konkyo.decide._keys.answer_text import in_hiragana
from konkyo.decide._keys.terms import reading_of

KeyData = dict[str, Any]

_KANJI = re.compile("[一-鿿々]")
_UNIDIC_KANA = 17
"""The place of a word's kana in an entry of the dictionary."""
_FIGURES = re.compile(r"(?:有効数字:?は?|fig\w*: ?)([1-9一二三四五])|([1-9]) ?(?:s\.?f\b|sig)")
_RANGE = re.compile(r"(?:between )?(-?[\d.]+) ?(?:[~〜–]|-|to|and|から) ?(-?[\d.]+)(.*?)(?:の範囲内?|の間|まで)?")


def _doubt(question: Question, text: Text, reach: Reach) -> None:
    question.doubts.append(UnreadNote(text.in_language("ja" if question.is_japanese else "en"), reach))


def _check_length(question: Question) -> None:
    """Take a 字数 that the right answer meets, since an answer that matches it meets it too."""
    for clause in question.take("length"):
        limit, length = count_in(clause.value), measure_length(question.answer)
        if length > limit and "字" in clause.text and "以上" not in clause.text:
            question.leave(clause)


def _choice(question: Question) -> KeyData:
    accept = [symbol_in(text) or text for text in alternatives_in(question.answer)]
    if question.take("any_one"):
        accept = [symbol_in(item) or item for text in accept for item in items_in(text)]
    accept = accept if accept[1:] or not question.items else question.items
    among, partial = list(question.choices), dict[str, float]()
    for clause in question.take("if written"):
        symbol, score = symbol_in(clause.value) or clause.value, clause.verdict.score(question.top)
        if score is None or not (symbol in among or symbol_in(symbol)):
            question.leave(clause)
        elif score == question.top:
            accept.append(symbol)
        elif score:
            partial[symbol] = score
    question.take("among", "choice", "no_extras", "exact", "loose", *(["whole"] if not question.is_list else []))
    among = list(dict.fromkeys([*among, *accept, *partial])) if among else []
    return {"accept": accept, "among": among or None, "partial": partial or None}


def _listing(question: Question) -> KeyData:
    """Give what both kinds of list have. A note's 「O2」も可 does not say which item it is for, so it is left."""
    items = [
        list(dict.fromkeys(form for text in alternatives_in(without_label(item)) for form in spellings_of(text)))
        for item in question.items
    ]
    items = [
        [symbol_in(forms[0]) or forms[0], *forms[1:], *[item] * (without_label(item) != item)]
        for item, forms in zip(question.items, items, strict=True)
    ]
    is_stated_whole, each = question.has_own("whole"), None
    is_whole = question.take("whole") or question.row.kind == question.kind
    # An order of bare symbols is right or wrong as a whole, unless the note gives points for each.
    is_whole = is_whole or (question.kind == "in_order" and all(re.fullmatch(r"\w", item) for item in question.items))
    for clause in question.take("each"):
        if float(clause.value) * len(items) == question.top and not is_stated_whole and clause not in question.shared:
            each = float(clause.value)
        elif float(clause.value) != question.top:
            _doubt(question, Text(clause.text), "all")
    if len(items) == 2 and not each:
        halves = [
            clause
            for clause in question.clauses
            if clause.kind == "if one" and 2 * clause.verdict.points == question.top
        ]
        question.take_those(halves.__contains__)
        each = question.top / 2 if halves else None
    if not (each or is_whole or question.top == 1 or question.choices or has_arrows(question.answer)):
        _doubt(
            question,
            tr("Does an answer that is partly right earn points? Write “all or nothing” or “1 each”."),
            "others",
        )
    question.take("among", "choice", "no_extras", "kanji", *([] if question.choices else ["example", "if errors"]))
    listed = [spellings if spellings[1:] else spellings[0] for spellings in items]
    spelling = "exact" if question.take("exact") and not question.choices else None
    bare, kana = {spellings[0] for spellings in items}, list(FAMILIES[0])
    # Symbols are still choices where each stands after its blank's name.
    among = question.choices or (kana[: max(4, max(map(kana.index, bare)) + 1)] if bare <= {*kana} else None)
    return {question.kind: listed, "among": among, "each": each, "spelling": spelling}


def _all_of(question: Question) -> KeyData:
    picks_several = any((c.parts or {}).get("pick") or re.search("選|過不足", c.text) for c in question.clauses)
    # Nobody joins the answers of two blanks by "and".
    picks_several |= bool(question.choices and re.search(r"と| and ", question.answer))
    is_any_order = question.take("any_order") or question.asks("any_order") or question.row.kind == "all_of"
    key = _listing(question)
    if not (is_any_order or picks_several):
        # The items may fill several blanks in turn. Then one item alone is right only in its place.
        doubt = tr("Does the order matter? Write “any order” or “in this order”.")
        _doubt(question, doubt, "others" if key["each"] else "order")
    return key


def _in_order(question: Question) -> KeyData:
    question.take("in_order")
    return _listing(question)


def _spellings(question: Question) -> list[str]:
    texts = alternatives_in(question.answer)
    if not question.is_japanese and len(texts) == 1 and re.search(r"[a-z]{3} ?/ ?[A-Za-z]{3}", texts[0]):
        texts = re.split(r"\s*/\s*", texts[0])  # A mark scheme's stroke parts alternatives.
    if question.take("any_one"):
        texts = [part for text in texts for part in re.split(r"\s*[、,，/／]\s*", text) if part]
        texts += re.findall(r"(?<=\w)[(（](\w{3,})[)）]$", question.answer)
    if question.is_exact and question.asks("exact") and len(question.answer) > 10:
        texts = [question.answer]  # または may be one of the words that are copied.
    # In the app's form, each line is a spelling of its own.
    return [form for text in texts for form in spellings_of(" ".join(text.splitlines()))]


def _in_kana(term: str) -> str:
    """Read a term by the dictionary that cuts it into fewer words, since each lacks some compounds."""
    words = morphemes(term, "unidic")
    if len(morphemes(term, "juman")) < len(words):
        return reading_of(term)
    entries = ((term[start:end], entry.split(",")[_UNIDIC_KANA:]) for start, end, entry in words)
    return in_hiragana("".join(kana[0] if kana and _KANJI.search(word) else word for word, kana in entries))


def _term(question: Question) -> KeyData:
    accept, reject, partial = _spellings(question), list[str](), dict[str, float]()
    is_forced = question.row.kind == "exact"
    is_exact = question.kind == "exact" and (is_forced or not re.search(r"[(（/／、・…~〜～]", question.answer))

    def give(text: str, score: float) -> None:
        if text and fold(text) not in map(fold, accept):
            partial.update({text: score}) if 0 < score < question.top else (accept if score else reject).append(text)

    for clause in question.take("if written"):
        # Words without quotation marks may describe answers, as 旧字体 does, rather than be one.
        is_named = "「" in clause.text or {*clause.value} & {*question.answer}
        if (score := clause.verdict.score(question.top)) is None or (is_exact and score and not is_named):
            question.leave(clause)
        if score is not None:
            give(clause.value, score)
    for clause in [clause for clause in question.clauses if clause.kind == "no_unit"]:
        # 「法」はなくても可
        if (part := re.match("「(.+)」", clause.text)) and accept[0].endswith(part[1]):
            give(accept[0].removesuffix(part[1]), question.top)
            question.clauses.remove(clause)
    # A note on the whole test gives nothing for kana where the kanji are what is asked for.
    in_kana = [c for c in question.take("if kana") if not (c in question.shared and question.asks("exact"))]
    in_kanji = question.take("kanji")
    terms = [term for term in accept if (in_kana or in_kanji) and _KANJI.search(term)]
    readings = [reading for term in terms if not _KANJI.search(reading := _in_kana(term))]
    for clause in in_kana[:1] if _KANJI.search(question.answer) else ():
        score = clause.verdict.score(question.top)
        for reading in readings if score is not None else ():
            give(reading, score or 0)
        is_exact &= score == 0
    for reading in readings if in_kanji and not in_kana and not is_exact else ():
        give(reading, 0)
    # A person judges a slip or a synonym, as one does for any other wording unless the key is exact.
    judged = question.take("if errors", "if katakana", "example", "equivalent")
    is_exact &= all(clause.kind == "if errors" and clause.verdict.score(question.top) == 0 for clause in judged)
    is_loose = bool(question.take("loose"))
    question.take("exact", "in_order")
    if re.search(r"[\s、,・〜～…~]", question.answer):
        question.take("whole")  # It means every word of this answer.
    _check_length(question)
    if (
        is_exact
        and not question.is_japanese
        and not re.search(r"capital|case", question.note + question.row.prompt, re.I)
    ):
        # An opening capital is no slip of spelling.
        accept += [term.capitalize() for term in accept if re.fullmatch(r"[a-z][a-z' -]{3,}", term)]
    spelling = "loose" if is_loose else "exact" if is_exact else None
    return {"accept": accept, "spelling": spelling, "partial": partial or None, "reject": reject or None}


def _unit_scores(question: Question, is_optional: bool) -> KeyData:
    """Give the score for a missing unit. A wrong one gets the same only if the note says so."""
    missing, wrong = (
        next((clause.verdict.score(question.top) for clause in question.take(kind)), None)
        for kind in ("if no_unit", "if wrong_unit")
    )
    is_free, is_needed = question.take("no_unit") or is_optional, question.take("needs_unit")
    alone = question.top if missing is None and is_free and not is_needed else missing
    return {"number_alone": alone, "review_wrong_unit": (alone is not None and wrong != alone) or None}


def _figures(question: Question) -> KeyData:
    """Give the significant figures that a note or the prompt asks for, and the score for any others."""
    if question.take("any_figures") and not question.has_own("figures", "if figures"):
        return {}
    penalties = question.take("if figures")
    texts = [clause.text for clause in (*question.take("figures"), *penalties)] + [question.row.prompt]
    found = next(filter(None, (_FIGURES.search(fold(text)) for text in texts)), None)
    score = penalties[0].verdict.score(question.top) if penalties else 0
    if not found or score in (None, question.top):
        for clause in penalties:
            question.leave(clause)
        return {}
    return {"significant_figures": count_in(next(filter(None, found.groups()))), "other_figures": score or None}


def _is_credited(key: Key, clause: Clause) -> bool:
    """Whether the clause accepts an answer that the key gives full marks anyway."""
    found = judge(key, (0, 1), clause.value)
    return clause.verdict.kind == "full" and found.settled and found.score == 1


def _take_other_forms(question: Question) -> None:
    """Take the notes on the right value in another form, which the key leaves to a person."""
    question.take_those(lambda c: c.kind == "unread" and c.reach == "others" and is_about_the_same_value(c.text))
    question.take("equivalent", "if unreduced")


def _number(question: Question) -> KeyData:
    text = without_subject(question.answer)
    bare = re.sub(r"\s*[(\[]([^\d()][^()]*)[)\]]$", r" \1", text)
    if (quantity := quantity_in(bare)) is None:
        return {"number": question.answer}
    key: KeyData = {"number": quantity.number, "unit": quantity.unit or None}
    if quantity.unit:
        key |= _unit_scores(question, bare != text)
    else:
        question.take("no_unit")
    for clause in question.take("tolerance"):
        key["tolerance"] = clause.value.replace(" ", "")
    key |= _figures(question)
    question.take("equivalent", "exact")
    # The key takes 0.5 and 1/2 alike, so only a note on reducing is needless.
    question.take_those(lambda c: c.kind == "if unreduced" and "約分" in c.text and "/" in text)
    for clause in question.take("if written"):
        span, is_same = _RANGE.fullmatch(clause.value), _is_credited(quantity, clause)
        if clause.verdict.kind == "full" and span and _is_around(span, quantity.number):
            key["tolerance"] = round(float(span[2]) - quantity.number, 12)
        elif (
            not is_same
            and quantity.unit
            and _is_credited(NumberKey(quantity.number, quantity.unit, any_unit=True), clause)
        ):
            key["any_unit"] = True
        elif not is_same:
            question.leave(clause)
    if question.asks("form"):
        _doubt(question, tr("The question asks for the number in a certain form."), "others")
    return key


def _is_around(span: re.Match[str], number: float) -> bool:
    try:
        low, high = float(span[1]), float(span[2])
    except ValueError:
        return False
    return low < high and abs(low + high - 2 * number) <= 1e-9 * abs(number)


def _expression(question: Question) -> KeyData:
    formula, unit = question.formula
    # The key leaves another form of the right value, and a missing unit, to a person.
    _take_other_forms(question)
    question.take(*(["if no_unit", "needs_unit"] if unit else []))
    question.take_those(lambda c: c.kind == "if written" and _is_credited(ExpressionKey(formula, unit), c))
    if "," in formula:
        question.take("any_order", "whole")
    return {"expression": formula, "unit": unit or None}


_BUILDERS: Mapping[Kind, Callable[[Question], KeyData]] = {
    "choice": _choice,
    "all_of": _all_of,
    "in_order": _in_order,
    "term": _term,
    "exact": _term,
    "number": _number,
    "expression": _expression,
}


def key_data(question: Question) -> KeyData:
    """Give the key of a question of any short kind, and take from it the clauses that the key carries out."""
    question.take_those(lambda clause: clause.kind == "most" and float(clause.value) == question.top)
    # A bare noun may be another right answer, which only a key of exact terms would mark wrong.
    if question.choices or question.kind in ("term", "number", "expression"):
        question.take_those(lambda clause: clause.kind == "unread" and is_a_topic(clause.text))
    key = _BUILDERS[question.kind](question)
    return {name: value for name, value in key.items() if value is not None}
