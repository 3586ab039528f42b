"""Read a key's terms, choices and lists as teachers type them, in a file or in the form.

Text in quotes stays as it is. What could be one term or two is asked about, since either guess would mark wrongly.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain

from konkyo._core.messages import tr
from konkyo._core.records import plain_number
from konkyo._files.rubrics.syntax import Mend, Node, escaped
from konkyo._files.rubrics.typed_values import read_score
from konkyo._files.rubrics.typed_words import Words, in_quotes, is_like_the_form, read_words
from konkyo._text.wording import fold
from konkyo.decide._keys.choices import SERIES

_MOST_ITEMS = 100
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')
_EITHER = r"\s(?:または|又は|もしくは|[|｜])\s"
_BETWEEN_ITEMS = r"[\n、，､,→⇒]|->"
_SEVERAL_CHOICES = re.compile(r"\w(?:\s*[、，､,]\s*\w)+")
_SYMBOLS_IN_A_ROW = re.compile(r"\S(?:(?:\s?[・･/／]\s?|\s)\S)+")
_RANGE = re.compile(r"(\w+?)\s?(?:[〜～~–-]|から)\s?(\w+)")
_LONGER_SERIES = ("abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳")
_SCORED = re.compile(r"(.+?)\s*(?:[:：=＝→]|\s|は)\s*([-−]?[\d.．]+\s?(?:点|points?)?)|(.+?)\s*[(（]([\d.．]+点?)[)）]")
# But not 酸化銅(II), Ca(OH)2 or len().
_GLOSSED = re.compile(
    r"([^()（）]*[ぁ-鿿][^()（）]*?|[A-Za-z ]{3,}(?=\s[(（][A-Za-z ]{3,}[)）]))\s?[(（](?![IVXⅠ-Ⅻ]+[)）])"
    r"(?:または|or )?([^()（）]+?)(?:でも|も)?(?:可|よい|正解)?[)）]"
)
_MAYBE_EITHER = re.compile(r"(.+?)(?:または|又は|もしくは| or )(.+)")
_LONGEST_IN_DOUBT = 200


def _cut(text: str, between: str) -> list[str]:
    """Split at each separator that is not inside quotes."""
    parts, start = [], 0
    for found in re.finditer(rf'"(?:[^"\n]|"")+"|(?P<cut>{between})', text):
        if found["cut"]:
            parts.append(text[start : found.start()])
            start = found.end()
    return [part.strip() for part in (*parts, text[start:]) if fold(part)]


def _two_spellings(term: str) -> re.Match[str] | None:
    return (_GLOSSED.fullmatch(term) or _MAYBE_EITHER.fullmatch(term)) if len(term) <= _LONGEST_IN_DOUBT else None


def _spellings(text: str, node: Node, name: str) -> list[str]:
    """Read one term, or several with または between them. `node` holds the text, for a refusal."""
    spellings = []
    for term in _cut(text, _EITHER):
        if node.style == "field" and (quoted := _QUOTED.fullmatch(term)):
            spellings.append(quoted[1].replace('""', '"'))
        elif found := _two_spellings(term):
            first, second, typed = found[1].strip(), found[2].strip(), str(node.value)
            raise node.place.refusal(
                tr(
                    "is {term} one term, or two spellings? Write two as [first, second], and put one in quotes.",
                    term=escaped(term),
                ),
                tr("Is “{word}” one term, or two spellings?", word=term),
                Mend(tr("Either will do"), {name: typed.replace(term, _either([first, second]))}),
                Mend(tr("Only “{word}”", word=first), {name: typed.replace(term, first)}),
                Mend(tr("It is one term"), {name: typed.replace(term, in_quotes(term))}),
            )
        else:
            spellings.append(term)
    return spellings


def _either(spellings: Sequence[str]) -> str:
    return (" | " if "".join(spellings).isascii() else " または ").join(spellings)


def _filled(terms: Iterable[str], node: Node, name: str) -> tuple[str, ...]:
    """Refuse an empty list or a blank term, and drop repeats."""
    listed = Node(node.place, [Node(node.place, term, "quoted") for term in terms])
    return read_words(listed, name, if_empty=tr("Enter the right answer."))


def read_terms(node: Node, name: str, version: int | None) -> tuple[str, ...]:
    """Read spellings, any one of which will do. In the form each has a line, and may hold a comma."""
    if node.style == "field":
        return _filled(chain(*(_spellings(line, node, name) for line in node.text(name).split("\n"))), node, name)
    if name == "reject" and node.value == []:
        return ()
    terms: list[str] = []
    for item in node.items():
        text = item.text(f"each of {name}")
        # Taken for two spellings, the answer to "choose two" would give full marks for one.
        if not item.quoted and _SEVERAL_CHOICES.fullmatch(text):
            raise item.place.refusal(
                tr(
                    "does {term} ask for all of these, or for any one? For all, write `all_of: [A, C]`; for any one, "
                    "write [A, C].",
                    term=escaped(text),
                )
            )
        if item.quoted or not is_like_the_form(version):
            terms += read_words(item, name)
            continue
        for part in _cut(text, _EITHER):
            terms += chain(*(_spellings(word, item, name) for word in read_words(Node(item.place, part), name)))
    return _filled(terms, node, name)


def read_items(node: Node, name: str) -> Words:
    """Read a list in which an inner list, or 酸素 または O2, holds the spellings of one item. Repeats are kept."""
    items: list[tuple[str, ...]] = []
    for item in node.items():
        if isinstance(item.value, list) or item.quoted:
            items.append(read_terms(item, name, None))
            continue
        for part in _cut(item.text(f"each of {name}"), _BETWEEN_ITEMS):
            if _SYMBOLS_IN_A_ROW.fullmatch(part) and not re.search(rf"{_EITHER}|\d/\d", part):
                items += [(symbol,) for symbol in re.findall(r"[^\s・･/／]", part)]
            elif item.style == "field":
                items.append(_filled(_spellings(part, item, name), item, name))
            else:
                items.append(read_terms(Node(item.place, part), name, None))
    if not 0 < len(items) <= _MOST_ITEMS:
        message = tr("{name} must list from 2 to {most} items.", name=name, most=_MOST_ITEMS)
        raise node.place.refusal(message, None if items else tr("Enter the right answer."))
    return tuple(items)


def read_choices(node: Node, name: str) -> tuple[str, ...]:
    """Read a question's choices. A range such as ア〜エ gives each of them."""
    choices: list[str] = []
    for item in node.items():
        listed = chain(*read_items(Node(item.place, [item]), name))
        choices += listed if item.quoted else chain(*map(_in_range, listed))
    if choices and not 2 <= len(set(choices)) <= _MOST_ITEMS:
        raise node.place.refusal(tr("List every choice, with commas between them, or as a range such as A-D."))
    return tuple(dict.fromkeys(choices))


def _in_range(text: str) -> Sequence[str]:
    if found := _RANGE.fullmatch(text):
        first, last = (end if "①" <= end <= "⑳" else _half_width(end) for end in found.groups())
        for series in map(list, (*SERIES, *_LONGER_SERIES, map(str, range(_MOST_ITEMS)))):
            if first in series and last in series[series.index(first) + 1 :]:
                return series[series.index(first) : series.index(last) + 1]
    return [text]


def _half_width(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def read_scored_terms(node: Node, name: str) -> tuple[tuple[str, float], ...]:
    """Read terms that each have a score: a mapping in a file, and "term: 1" on each line of the form."""
    if node.style != "field":
        entries = node.entries(name, "term: 1")
        return tuple((_filled([term], score, name)[0], read_score(score, name)) for term, (_, score) in entries.items())
    scored: list[tuple[str, float]] = []
    for line in _cut(node.text(name), r"\n"):
        if len(line) > _LONGEST_IN_DOUBT or not (found := _SCORED.fullmatch(line)):
            raise node.place.refusal(tr("Give “{word}” its score after a colon, as in “term: 1”.", word=line[:40]))
        score = read_score(Node(node.place, found[2] or found[4]), name)
        scored += [(term, score) for term in _spellings(found[1] or found[3], node, name)]
    return tuple(dict.fromkeys(scored))


# The same values as the form shows them, quoted where they would otherwise be read back as something else.


def is_plain_term(term: str, *, in_a_list: bool = False) -> bool:
    """Whether a term is read as itself without quotes."""
    if _cut(term, _EITHER) != [term] or _two_spellings(term) or _QUOTED.fullmatch(term):
        return False
    is_several = re.search(f'{_BETWEEN_ITEMS}|"', term) or _SYMBOLS_IN_A_ROW.fullmatch(term) or _RANGE.fullmatch(term)
    return not (in_a_list and is_several)


def _typed(term: str, *, in_a_list: bool = False) -> str:
    return term if is_plain_term(term, in_a_list=in_a_list) else in_quotes(term)


def terms_as_typed(terms: Sequence[str]) -> str:
    return "\n".join(map(_typed, terms))


def items_as_typed(items: Words) -> str:
    typed = [_either([_typed(term, in_a_list=True) for term in item]) for item in items]
    return (", " if "".join(typed).isascii() else "、").join(typed)


def scored_terms_as_typed(scored: Sequence[tuple[str, float]]) -> str:
    return "\n".join(f"{_typed(term)}: {plain_number(score)}" for term, score in scored)
