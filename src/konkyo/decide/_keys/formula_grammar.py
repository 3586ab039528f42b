"""Parse a school formula into a tree that keeps its form. Nothing is evaluated, and every size is bounded.

    formula   = statement { "," statement }
    statement = sum { ("=" | "<" | "≤" | ">" | "≥") sum }
    sum       = [sign] product { sign product }
    product   = power { ["×" | "÷" | "/"] power }
    power     = atom [ "^" exponent ]
    atom      = number | letter | "π" | "√" atom | "(" sum ")"

Terms and factors are sorted, so two trees are equal just when only the order differs.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import regex

from konkyo.decide._keys.answer_text import plain_text

_MOST_TOKENS = 100
_MOST_STATEMENTS = 8
_DEEPEST = 5
_LONGEST_EXPONENT = 9
"""In tokens, none of them a power, so that no tower such as 9^9^9^9 is ever built."""

_SIGNS = str.maketrans("ー―—≦≧⩽⩾[]{}、;\n·", "---≤≥≤≥()(),,,×")
_WORDS = {"<=": "≤", ">=": "≥", "**": "^", "+/-": "±", "sqrt": "√", "ルート": "√", "pi": "π", "と": ","}
_OR = regex.compile(r"または|\bor\b")
_FUNCTION = regex.compile(r"(?i)sin|cos|tan|log|ln|exp|lim|abs|and")
_TOKEN = regex.compile(r"[0-9]{1,15}(?:\.[0-9]{1,15})?|\S")
_LETTER = regex.compile(r"[A-Za-z\p{Greek}]")
_TIMES_TEN = regex.compile(r"(?<=[0-9] ?)x(?= ?10\^)")
_THOUSANDS = regex.compile(r"[0-9],[0-9]{3}")
_FLIPPED = {">": "<", "≥": "≤"}
RELATIONS = ("=", "<", "≤", ">", "≥")


class Tree(NamedTuple):
    """`text` holds a number's digits or a letter. `minus`, `over`, `divide` and `times` wrap one term or factor."""

    kind: Literal["number", "letter", "sum", "minus", "product", "over", "divide", "times", "power", "root"]
    text: str = ""
    parts: tuple[Tree, ...] = ()

    @property
    def letters(self) -> set[str]:
        return {self.text} if self.kind == "letter" else set().union(*(part.letters for part in self.parts))


class Statement(NamedTuple):
    """An expression alone, or several with a relation between each two. > is turned round into <."""

    sides: tuple[Tree, ...]
    relations: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reach:
    """How far /, √ and ^ reach in a formula typed on one line, where 1/2x may be 1/(2x), and x+1/2 may be (x+1)/2."""

    slash: Literal["factor", "product", "before", "sum"] = "factor"
    root: Literal["factor", "product", "sum"] = "factor"
    power: Literal["factor", "product", "sum"] = "factor"


AS_WRITTEN = Reach()
"""By the usual precedence."""


class _NoFormulaError(Exception):
    pass


def _is_number(token: str) -> bool:
    return token[:1].isascii() and token[:1].isdigit()


def _gathered(kind: Literal["sum", "product"], parts: list[Tree]) -> Tree:
    return parts[0] if len(parts) == 1 else Tree(kind, parts=tuple(sorted(parts)))


def _factors(tree: Tree) -> list[Tree]:
    """Open a bracketed product, so that (2/3)x has the form of 2x/3, and (1/2)x that of x/2."""
    if tree.kind != "product":
        return [tree]
    below = [part for part in tree.parts if part.kind == "over"]
    is_unit_fraction = below and [part for part in tree.parts if part.kind != "over"] == [Tree("number", "1")]
    return below if is_unit_fraction else list(tree.parts)


class _Parser:
    """Recursive descent over one statement. It never backtracks, so its time is linear."""

    def __init__(self, tokens: list[str], reach: Reach, is_key: bool) -> None:
        self._tokens, self._reach, self._is_key = tokens, reach, is_key
        self._at = self._depth = 0

    @property
    def _next(self) -> str:
        return self._tokens[self._at] if self._at < len(self._tokens) else ""

    def _take(self, *wanted: str) -> str:
        if (token := self._next) not in wanted:
            return ""
        self._at += 1
        return token

    def statement(self) -> Statement:
        sides, relations = [self._sum()], []
        while relation := self._take(*RELATIONS):
            relations.append(relation)
            sides.append(self._sum())
        if self._next:
            raise _NoFormulaError
        if relations and all(relation in _FLIPPED for relation in relations):
            return Statement(tuple(sides[::-1]), tuple(_FLIPPED[relation] for relation in relations[::-1]))
        return Statement(tuple(sides), tuple(relations))

    def _sum(self) -> Tree:
        terms, sign = [], self._take("+", "-")
        while True:
            term = self._product()
            terms.append(Tree("minus", parts=(term,)) if sign == "-" else term)
            if self._reach.slash in ("before", "sum") and self._take("/"):
                below = self._within("sum" if self._reach.slash == "sum" else "product")
                terms = [_gathered("product", [_gathered("sum", terms), Tree("over", parts=(below,))])]
            if not (sign := self._take("+", "-")):
                return _gathered("sum", terms)

    def _product(self) -> Tree:
        factors = [self._power()]
        while True:
            if self._reach.slash in ("factor", "product") and self._take("/"):
                factors.append(Tree("over", parts=(self._within(self._reach.slash, self._power),)))
            elif self._take("÷"):
                factors.append(Tree("divide", parts=(self._within("product", self._power),)))
            elif sign := self._take("×", "*"):
                factor = self._power()
                # A key's 2*x is only a way to type 2x, and 2×3 cannot be written without its sign.
                is_needed = not factor.letters and not any(before.letters for before in factors)
                is_plain = (sign == "*" and self._is_key) or (is_needed and factor.kind in ("number", "power"))
                factors += [factor] if is_plain else [factor, Tree("times")]
            elif self._is_beside:
                factors.append(self._power())
            elif len(factors) == 1:
                return factors[0]
            else:
                opened = [part for factor in factors for part in _factors(factor)]
                return _gathered("product", factors if all(part.kind == "over" for part in opened) else opened)

    @property
    def _is_beside(self) -> bool:
        """Whether a factor follows with no sign. A number may not: x2 could be x² or 2x."""
        return self._next in ("(", "√") or bool(_LETTER.fullmatch(self._next))

    def _within(self, reach: str, first: Callable[[], Tree] | None = None) -> Tree:
        """Read what stands in brackets or under a sign, one level deeper."""
        self._depth += 1
        if self._depth > _DEEPEST:
            raise _NoFormulaError
        if reach == "sum":
            tree = self._sum()
        else:
            factors = [(first or self._power)()]
            while reach == "product" and self._is_beside:
                factors.append(self._power())
            tree = _gathered("product", factors)
        self._depth -= 1
        return tree

    def _power(self) -> Tree:
        base = self._atom()
        if not self._take("^"):
            return base
        start, is_negative = self._at, self._take("-")
        exponent = self._within("factor" if self._next == "(" else self._reach.power, self._operand)
        tokens = self._tokens[start : self._at]
        if len(tokens) > _LONGEST_EXPONENT or "^" in tokens or any(len(token) > 4 for token in tokens):
            raise _NoFormulaError
        return Tree("power", parts=(base, Tree("minus", parts=(exponent,)) if is_negative else exponent))

    def _operand(self) -> Tree:
        """Read what follows √ or ^, which may be a number in brackets."""
        return self._within_brackets() if self._take("(") else self._atom()

    def _within_brackets(self) -> Tree:
        tree = self._within("sum")
        if not self._take(")"):
            raise _NoFormulaError
        return tree

    def _atom(self) -> Tree:
        token = self._next
        self._at += 1
        if _is_number(token):
            return Tree("number", token)
        if _LETTER.fullmatch(token):
            return Tree("letter", token)
        if token == "√":
            under = self._within("factor" if self._next == "(" else self._reach.root, self._operand)
            return Tree("root", parts=(under,))
        # (2) and ② may number the question.
        if token == "(" and (tree := self._within_brackets()).kind != "number":
            return tree
        raise _NoFormulaError


def _statements(text: str, reach: Reach, is_key: bool) -> list[Statement]:
    for word, sign in _WORDS.items():
        text = text.replace(word, sign)
    text = _TIMES_TEN.sub("×", text)
    text, alternatives = _OR.subn(",", text.translate(_SIGNS).removeprefix("="))
    if len(_TOKEN.findall(text)) > _MOST_TOKENS or _FUNCTION.search(text) or _THOUSANDS.search(text):
        raise _NoFormulaError
    statements: list[Statement] = []
    for piece in text.split(","):
        if piece.count("±") > 1:
            raise _NoFormulaError
        for signed in dict.fromkeys(piece.replace("±", sign) for sign in "+-"):
            statement = _Parser(_TOKEN.findall(signed), reach, is_key).statement()
            # The 3 of x=1,3 is an x too.
            if statements and not statement.relations and statements[-1].relations == ("=",):
                statement = Statement((statements[-1].sides[0], *statement.sides), ("=",))
            statements.append(statement)
    # "Or" joins the solutions for one letter. Anywhere else it hedges.
    subjects = {statement.sides[0] if statement.relations == ("=",) else None for statement in statements}
    if len(statements) > _MOST_STATEMENTS or (alternatives and (len(subjects) > 1 or None in subjects)):
        raise _NoFormulaError
    return statements


def parse(text: str, reach: Reach = AS_WRITTEN, *, is_key: bool = False) -> tuple[Statement, ...] | None:
    """Parse text that `Plain` has normalised. None if it is outside the grammar or its limits. ± gives two statements.

    >>> parse("3+2x") == parse("2x+3"), parse("x+x+3") == parse("2x+3"), parse("9^9^9")
    (True, False, None)
    """
    try:
        return tuple(_statements(text, reach, is_key))
    except _NoFormulaError:
        return None


def is_formula(text: str) -> bool:
    """Whether the text can be a key's expression."""
    return parse(plain_text(text), is_key=True) is not None
