"""Tell what kind of question a row is, from its answer, its notes, its prompt and the rest of the table."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

from konkyo._files.rubrics.key_table.answers import (
    FAMILIES,
    PAIRS,
    alternatives_in,
    glossed_symbol,
    has_arrows,
    items_in,
    split_answer,
    symbol_in,
    symbols_from,
    without_label,
    without_subject,
)
from konkyo._files.rubrics.key_table.notes import Clause, read_note
from konkyo._files.rubrics.key_table.table import KINDS, Kind, TableRow
from konkyo._text.wording import fold, in_one_width
from konkyo._text.words import language_of
from konkyo.decide._keys import quantity_in, term_in
from konkyo.decide._keys.formula_grammar import is_formula

_ASKS = {
    name: re.compile(pattern)
    for name, pattern in {
        "choice": r"選[びべぶ択ん]|(?<![素学図位の])記号|番号で|択一|[\d三四五]択|正誤|○×|マーク|choose|choice|select"
        r"|which of|circle|the letter|true|\bmcq?\b",
        "any_order": r"順不同|(?:すべて|全て|[2-9二三四五]つ)、?(?:選|書|答|挙|あげ)|複数(?:選択|回答|解答)"
        r"|順[序番]は問わ"
        r"|(?:select|choose|tick|name|list|give|state) (?:all|two|three|four|both|the two)\b|any order"
        r"|multi-?(?:ple )?select|multiple (?:answer|response)",
        "in_order": r"並[べび]|整序|(?<!不)順に|順番に|[い代]順|順序|(?:in|into)(?: the)?(?: \w+)? order"
        r"|ordering|arrange|\bsequence$",
        "exact": r"抜き?[出だ][しす]|ぬき[出だ]|書き抜|書き取|(?<!を)読み(?:を|方|がな|仮名|$)|漢字に(?:直|なお|改)"
        r"|(?:カタカナ|かたかな|ひらがな|線部).{0,12}を、?漢字で|^漢字.{0,2}$|漢字[\d一二三四五六七八九]文?字で"
        r"|現代[仮か][名な][遣づ]|\bspell(?:ing)?\b(?! error| mistake)|\bcopy (?:out )?(?:the|a|one|two) (?:words?"
        r"|phrase)",
        "knowledge": r"何[とをか]|誰|だれ|名称|名前|人物|どこ|用語|語句",
        "written": r"説明|理由|なぜ|どのよう|どういう|述べ|記述|論述|作文|証明|要約|考えを|気持ち|簡潔に"
        r"|explain|why|describe|discuss|justify|essay|prove|written|extended|^open|^free\b",
        "translation": r"英訳|英語[にで]|英文|並[べび]|整序|書き[か換]え|translat|rewrite|rearrange",
        "drawing": r"作図|図示|描[きけく画]|(?:図|グラフ|線)[をにで].{0,8}(?:か[きけ]|書|表|示)"
        r"|\b(?:draw|sketch|plot|construct|shade)|^(?:diagram|graph)$",
        "each in turn": r"それぞれ|respectively",
        "form": r"(?:分数|小数|整数|帯分数|仮分数|指数|百分率)(?:の形)?で|as a (?:fraction|decimal|percentage|mixed)"
        r"|standard form|scientific notation",
        "formula": r"式|計算|展開|因数分解|simplif|expand|factori[sz]e|expression|formula|algebra",
    }.items()
}
_NO_TEXT = re.compile(
    r"[(\[【<]?(?:(?:解答|図|グラフ|作図|証明)?は?省?略|(?:別紙|別図|[右左下上]の?図|図|グラフ)(?:参照|の通り|のとおり)"
    r"|作図|別紙|[右左下別]図"
    r"|see (?:the )?(?:diagram|graph|figure|drawing)|drawing|omitted)[)\]】>]?\.?"
)
_PICTURE = re.compile(r"[(\[](?:図|グラフ|diagram|graph|figure)[)\]]")
_PRICED = re.compile(
    r"[①-⑳].*\d点|\(\d+(?:点| ?marks?| ?pts?)\)|[いてれ]れば\d点|こと[にをが].{0,6}(?:触れ|ふれ|述べ|書け)"
)
_EXPRESSION = re.compile(
    r"(?:[\d.\s+\-−*×÷/^()√π²³⁴=±<>≦≧≤≥,]|(?<![a-z]{2})[a-z](?![a-z]{2})|(?<=\d)[a-z]{3}(?![a-z]))+"
)
_WITH_UNIT = re.compile(
    r"(.+?) ?\(?((?:[ck]?m|mm)[²³23]|[ck]m|mm|kg|(?<=[ π(])[mgL]|[㎠㎤㎡㎥°度円個人本枚分秒]|時間)\)?"
)
_WEIGHED = ("if errors", "if unreduced", "if katakana", "if no_unit", "unread")
"""The clauses whose part scores a person may have to give."""
_LONGEST_PHRASE = 10
_LONGEST_JAPANESE_TERM = 20
_MOST_WORDS_IN_A_TERM = 4
_MOST_WORDS_TO_TRANSLATE = 15


@dataclass
class Question:
    """A row with its notes read. Each clause is taken out as it goes into the rubric, so what stays was not used."""

    row: TableRow
    top: float
    symbols: Sequence[str]
    """The table's answers that are single symbols."""
    is_japanese: bool
    """Of the table as a whole."""
    shared: list[Clause] = field(default_factory=list)
    """From the notes on the whole test, which need not fit this question."""

    def __post_init__(self) -> None:
        self.answer, in_cell = split_answer(self.row.answer)
        self.note = "\n".join(filter(None, [*in_cell, self.row.note]))
        self.doubts = list(self.row.doubts)
        self.clauses = [clause for clause in read_note(self.note) if clause.text not in self.row.ignored]
        if [clause.kind for clause in read_note(self.answer)] in (["everyone"], ["dropped"]):
            self.clauses, self.answer = [*self.clauses, *read_note(self.answer)], ""
        self.has_faults_to_weigh = any(
            clause.kind in _WEIGHED and clause.verdict.kind not in ("full", "zero")
            for clause in (*self.clauses, *self.shared)
        )

    @cached_property
    def in_prompt(self) -> list[Clause]:
        """What the prompt tells the students in brackets, as in （順不同・完答）."""
        bracketed = re.findall(r"\(([^()]+)\)", in_one_width(self.row.prompt))
        return [
            clause for text in bracketed for clause in read_note(text) if clause.kind not in ("unread", "if written")
        ]

    def has(self, *kinds: str) -> bool:
        return any(clause.kind in kinds for clause in (*self.clauses, *self.in_prompt, *self.shared))

    def has_own(self, *kinds: str) -> bool:
        return any(clause.kind in kinds for clause in (*self.clauses, *self.in_prompt))

    def take(self, *kinds: str) -> list[Clause]:
        """Give the clauses of these kinds: the question's own, or else the prompt's, or else the whole test's."""
        sources = (self.clauses, self.in_prompt, self.shared)
        found = next(filter(None, ([each for each in source if each.kind in kinds] for source in sources)), [])
        self.clauses = [clause for clause in self.clauses if clause.kind not in kinds]
        return found

    def take_those(self, test: Callable[[Clause], object]) -> None:
        """Take the clauses that the key makes needless, though it does not read them."""
        self.clauses = [clause for clause in self.clauses if not test(clause)]
        self.shared = [clause for clause in self.shared if not test(clause)]

    def leave(self, clause: Clause) -> None:
        """Put back a clause that does not fit the key."""
        self.clauses.append(clause)

    def asks(self, what: str) -> bool:
        """Whether the prompt or the column of question types asks for this."""
        return any(_ASKS[what].search(fold(text)) for text in (self.row.prompt, self.row.kind) if text not in KINDS)

    @cached_property
    def stated_choices(self) -> list[str]:
        """The choices that a column, a note or the prompt names."""
        listed = in_one_width(self.row.choices)
        for text in (listed, *(c.value for c in self.clauses if c.kind == "among"), in_one_width(self.row.prompt)):
            ranges = re.findall(r"(\(?\w\)?) ?(?:[~〜-]|から|to) ?(\(?\w\)?)", text)
            found = [symbols for first, last in ranges if (symbols := symbols_from(first, last))]
            if fitting := next((each for each in found if {*map(symbol_in, self.items)} <= {*each}), None):
                return fitting
        labels = re.findall(r"(?:^|[\s、,/;|・])\(?([ア-ンA-La-l①-⑩1-9○×])(?=$|[\s、,/;|・.:)]|(?<=[①-⑩]))", listed)
        if labels[1:] and {*map(symbol_in, self.items)} <= {*labels}:
            return list(dict.fromkeys(labels))
        words = [word.strip() for word in re.split(r"[、,/;|・\n]", listed) if word.strip()]
        return list(dict.fromkeys(words)) if words[1:] and {*self.items} <= {*words} else []

    @cached_property
    def is_list(self) -> bool:
        """Whether anything but the answer's own look says that it has several items."""
        each = [float(clause.value) for clause in (*self.clauses, *self.in_prompt) if clause.kind == "each"]
        says_so = self.has_own("any_order", "in_order", "whole") or any(points != self.top for points in each)
        return says_so or self.row.kind in ("all_of", "in_order") or self.asks("any_order") or self.asks("in_order")

    @cached_property
    def items(self) -> list[str]:
        first = alternatives_in(self.answer)[:1]
        if symbol := first and (symbol_in(first[0]) or glossed_symbol(self.answer)):
            return [symbol]
        if self.has_own("any_one") or (
            re.fullmatch("[ァ-ー]{3,}・[ァ-ー]{3,}", self.answer) and not self.has_own("any_order", "each")
        ):
            return [self.answer]
        # With a list of choices, -2 is what a spreadsheet made of (2).
        if re.fullmatch("-[1-9]", self.answer) and (
            self.asks("choice") or self.row.choices or self.has("among", "choice")
        ):
            return [self.answer[1]]
        if re.fullmatch(r"[1-9]{3,}", self.answer) and self.is_list and len({*self.answer}) == len(self.answer):
            return list(self.answer)
        return items_in(self.answer, is_list=self.is_list)

    @cached_property
    def choices(self) -> list[str]:
        """The choices that the answer is among. Where none are named, as many as the table's answers show."""
        if self.stated_choices or not all(map(symbol_in, self.items)):
            return self.stated_choices
        is_asked = (
            self.row.kind == "choice" or self.asks("choice") or self.has("choice", "no_extras") or bool(self.items[1:])
        )
        given = {*self.items}
        for pair in PAIRS:
            if given <= {*pair} and (pair[0] not in "正T" or {*pair} <= {*self.symbols} or "T" in given or is_asked):
                is_a_letter = given == {"F"} and "T" not in self.symbols
                if not is_a_letter and not self.has("kanji", "exact"):
                    return list(pair)
        for family in (family for family in FAMILIES if given <= {*family}):
            used = [symbol for symbol in self.symbols if symbol in family]
            # A lone C may be carbon, 3 a number, and き the reading of a kanji.
            is_plain = family[0] in "ア①" or (family[0] in "Aa" and len(used) > 2)
            if is_plain or (is_asked and not self.asks("exact") and (family[0] != "1" or self._has_numbered_choices)):
                return list(family[: max(4, *(family.index(symbol) + 1 for symbol in (*given, *used * is_plain)))])
        return []

    @property
    def _has_numbered_choices(self) -> bool:
        is_ordering = self.asks("in_order") and sorted(self.items) == list(FAMILIES[-1][: len(self.items)])
        return (
            self.row.kind == "choice"
            or self.has("choice")
            or is_ordering
            or bool(re.search("選[びべぶ択]|番号で|choose|choice|select", fold(self.row.prompt + self.row.kind)))
        )

    @property
    def is_exact(self) -> bool:
        """Whether any other wording is wrong. 漢字指定 on a fact leaves room for a synonym of another length."""
        is_fact = self.asks("knowledge") and not re.search(r"[\d一二三四五六七八九]文?字", self.row.prompt + self.note)
        is_spelled = re.fullmatch("[A-Za-z']{3,}", self.answer) and any(
            clause.kind == "if errors" and clause.verdict.kind == "zero" and re.search("スペ|つづり|綴", clause.value)
            for clause in self.clauses
        )
        is_stated = self.has_own("exact") or (self.has_own("kanji") and not is_fact)
        return is_stated or self.asks("exact") or bool(is_spelled)

    @cached_property
    def kind(self) -> Kind:
        if self.row.kind in KINDS:
            return cast(Kind, self.row.kind)
        answer = fold(self.answer)
        # A prompt that mentions a drawing may still ask for a term or a number.
        is_keyed = self.choices or self._kind_of_value or (term_in(answer) and not re.search("図|グラフ|線", answer))
        is_drawn = _ASKS["drawing"].search(fold(self.row.kind)) or (
            self.asks("drawing") and not is_keyed and not self.asks("written")
        )
        if self.has("marks_only") or _PICTURE.fullmatch(answer) or is_drawn:
            return "marks_only"
        if not answer or (_NO_TEXT.fullmatch(answer) and not self.is_exact):
            return "written" if self.asks("written") or (not answer) or _PRICED.search(self.note) else "marks_only"
        if self.choices and not self.items[1:]:
            return "choice"
        if self._is_written:
            return "written"
        if self.items[1:] and self._kind_of_value != "expression" and (kind := self._kind_of_list):
            return kind
        is_copied = self.is_exact and re.search("抜|ぬき|漢字[でに指]", self.row.prompt + self.row.kind + self.note)
        if not is_copied and (kind := self._kind_of_value):
            return kind
        return "exact" if self.is_exact else "term"

    @property
    def _is_written(self) -> bool:
        if self.choices or self.is_exact or has_arrows(self.answer):
            return False
        if _PRICED.search(in_one_width(self.note)) or re.search(
            "記述|論述|essay|written|extended", fold(self.row.kind)
        ):
            return not (self._kind_of_value or term_in(self.answer))
        texts = self.items if self.is_list else alternatives_in(self.answer)
        longest = max((part for text in texts for part in text.split(" / ")), key=len, default="")
        if term_in(longest) or self._kind_of_value or not re.search(r"[^\W\d_]{3}", longest):
            return False
        if language_of([longest]) == "ja":
            is_a_reason = re.search(r"(?:から|ため)。?$", longest)
            is_stated = self.asks("written") or re.search(r"(?:。|こと|[うくすつぬむるいただ])$", longest)
            return bool(is_a_reason) or len(longest) > (_LONGEST_PHRASE if is_stated else _LONGEST_JAPANESE_TERM)
        if self.asks("translation") or (self.is_japanese and not self.asks("written")):
            return len(longest.split()) > _MOST_WORDS_TO_TRANSLATE or (self.asks("written") and self.has("example"))
        return len(longest.split()) > _MOST_WORDS_IN_A_TERM or self.asks("written")

    @property
    def _kind_of_list(self) -> Kind | None:
        if all(without_label(item) != item for item in self.items) and not self.has_own("any_order"):
            return "in_order"
        if self.has_own("any_order") and not has_arrows(self.answer):
            return "all_of"
        if has_arrows(self.answer) or self.has_own("in_order") or self.asks("in_order") or self.asks("each in turn"):
            return "in_order"
        if self.choices:
            places = [self.choices.index(item) for item in self.items]
            # Nobody lists a set out of its order, or with a symbol twice.
            is_a_set = places == sorted({*places}) and not any(self.choices[0] == pair[0] for pair in PAIRS)
            return "all_of" if is_a_set or (self.asks("any_order") and len({*places}) == len(places)) else "in_order"
        return "all_of" if self.is_list or self.has("any_order") else None

    @cached_property
    def _kind_of_value(self) -> Kind | None:
        text = re.sub(r"\s*[(\[]([^\d()][^()]*)[)\]]$", r"\1", without_subject(self.answer))
        is_algebra = re.search(r"[√π=]|(?<![A-Za-z])[a-dknp-rx-z](?![A-Za-z])|\d[a-c]{2}|[xy]{2}|[a-z] ?[+−-]", text)
        if re.match(r"[-−+£$¥€]?[\d.]", text) and not is_algebra and (quantity := quantity_in(text)):
            return (
                "number"
                if not re.search(r"[ぁ-ん].*[^ぁ-ん]{2}|[^\x00-\x7f]{5}|:|月\d|[A-Z]\d", quantity.unit)
                else None
            )
        formula, _ = self.formula
        is_worked = re.search(r"[\d√π+²³^]", formula) or self.asks("formula")
        is_one = "," not in formula or ("=" in formula and not self.has("each"))
        is_plain = is_algebra and is_worked and is_one and _EXPRESSION.fullmatch(formula)
        return "expression" if is_plain and not self.choices and is_formula(formula) else None

    @cached_property
    def formula(self) -> tuple[str, str]:
        """The answer without its unit, and that unit."""
        plain = in_one_width(self.answer).replace("、", ", ")
        found = _WITH_UNIT.fullmatch(plain)
        return (found[1], found[2]) if found else (plain, "")
