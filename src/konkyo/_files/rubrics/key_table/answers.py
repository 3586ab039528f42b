"""Take the cell of a right answer apart: its notes, its alternatives, its items, and the symbols of a choice."""

from __future__ import annotations

import re

from konkyo._files.rubrics.key_table.notes import MARKING_WORDS, read_note
from konkyo._text.wording import in_one_width

FAMILIES = (
    "アイウエオカキクケコサシスセソタチツテト",
    "あいうえおかきくけこさしすせそたちつてと",
    "ABCDEFGHIJKL",
    "abcdefghijkl",
    "①②③④⑤⑥⑦⑧⑨⑩",
    "123456789",
)
"""The symbols of choices, each set in its order."""
PAIRS = (("○", "×"), ("正", "誤"), ("T", "F"), ("True", "False"), ("TRUE", "FALSE"), ("true", "false"))

_EXAMPLE = re.compile(
    r"(?:[(（【\[〔<＜](?:解答|正答)?例\d?[)）】\]〕>＞]|(?:解答|正答)?例\d?[)）:：\s]"
    r"|(?i:e\.g\.,?|example:|sample answer:))\s*"
)
_BRACKETED = re.compile(r"\s*[(（【\[〔]((?:[^()（）【】\[\]〔〕]|[(（][^()（）]*[)）])+)[)）】\]〕]")
_AFTERWORD = re.compile(r"\s*(?:※|\n|[ 　](?=別解|順不同|完答|各\d))")
_OR = re.compile(
    r"\s*[、,，]?\s*(?:または|又は|もしくは|あるいは)[、,，]?\s*|\s+(?:or|OR)\s+|(?<=[^\x00-\x7f])or(?=[^\x00-\x7f])"
)
_LABELLED = re.compile(r"(?:[①-⑳]|\(\w\)|(?:[^\W\d]{1,3}|\d番目) ?[:…]|[A-Z] (?=[^\x00-\x7f])) ?(\S.*)")
_ARROW = re.compile(r"\s*(?:→|⇒|->|=>|⇨|➡)\s*")
_COMMA = re.compile(r"\s*(?:、|,(?!\d{3}(?!\d))|;|\n)\s*")
_LOOSER = re.compile(r"\s*[・/]\s*|\s+(?:and|&)\s+|(?<=[^ぁ-ん\s])と(?=[^ぁ-ん\s])|(?<=[^\x00-\x7f]) +")


def _is_note(text: str) -> bool:
    if MARKING_WORDS.search(text):
        return True
    clauses = read_note(text)
    # (a-b) is a factor, and no range of choices.
    is_formula = bool(re.fullmatch(r"[\w ]-[\w ]", in_one_width(text)))
    return bool(clauses) and not is_formula and all(clause.kind != "unread" for clause in clauses)


def split_answer(cell: str) -> tuple[str, list[str]]:
    """Part the answer from the notes that stand with it in its cell.

    >>> split_answer("（例）参勤交代（かな書きは1点）"), split_answer("(x+1)(x-2)")
    (('参勤交代', ['例', 'かな書きは1点']), ('(x+1)(x-2)', []))
    """
    text, notes = cell.strip(), []
    if (example := _EXAMPLE.match(text)) and text[example.end() :]:
        text, notes = text[example.end() :], ["例"]

    def taken(found: re.Match[str]) -> str:
        if found[0].strip() == text or not _is_note(found[1]):
            return found[0]
        notes.append(found[1])
        return ""

    text = _BRACKETED.sub(taken, text).strip()
    for gap in _AFTERWORD.finditer(text):
        if gap.start() and ("※" in gap[0] or _is_note(text[gap.end() :].partition("\n")[0])):
            return text[: gap.start()].strip(), [*notes, text[gap.end() :].strip()]
    if (more := re.fullmatch(r"(.+?)[ 　]*(?:など|等)。?", text)) and text.endswith(("など", "など。", " 等", "　等")):
        return more[1], [*notes, "例"]
    return text, notes


def symbol_in(text: str) -> str:
    """Give the symbol that the text is, without brackets or a full stop. It is empty for any other text."""
    bare = re.sub(r"\A[(\[「]?(.+?)[)\]」]?[.。]?\Z", r"\1", in_one_width(text).strip())
    bare = bare.translate(str.maketrans("〇◯✕✖☓", "○○×××"))
    is_symbol = (len(bare) == 1 and any(bare in family for family in FAMILIES)) or any(bare in pair for pair in PAIRS)
    return bare if is_symbol else ""


def glossed_symbol(text: str) -> str:
    """Give the symbol of a choice that is followed by its wording in brackets, as in ウ（光合成）."""
    found = re.fullmatch(r"([ア-コ①-⑩]|[A-H](?= )) ?\([^()]{2,}\)", in_one_width(text))
    return found[1] if found else ""


def symbols_from(first: str, last: str) -> list[str]:
    """List the symbols of a range such as ア〜エ. It is empty if they make none."""
    first, last = symbol_in(first), symbol_in(last)
    family = next((family for family in FAMILIES if len(first) == len(last) == 1 and {first, last} <= {*family}), "")
    return list(family[family.index(first) : family.index(last) + 1]) if family else []


def alternatives_in(text: str) -> list[str]:
    return [part for part in _OR.split(text) if part]


def has_arrows(text: str) -> bool:
    return bool(_ARROW.search(in_one_width(text))) and not re.search(r"[+＋]", text)


def items_in(answer: str, *, is_list: bool = False) -> list[str]:
    """Cut an answer into its items. Unless it `is_list`, only symbols are parted by ・, と or a space."""
    text = in_one_width(answer).strip()
    if has_arrows(text):
        return [item for item in _ARROW.split(text) if item]
    symbols = [part for part in re.split(r"[\s、,;・/と&-]+|\band\b", text) if part]
    if (
        symbols[1:]
        and all(map(symbol_in, symbols))
        and not re.fullmatch(r"-?[\d ]+/\d|-\d.*|[a-l]\s*[-/]\s*[a-l]|\d-\d|\d", text)
    ):
        return list(map(symbol_in, symbols))
    # アイス is a word, since its symbols would be far apart.
    reach = len(text) + 3
    if (
        is_list
        and text[1:]
        and len({*text}) == len(text)
        and any({*text} <= {*FAMILIES[at][:reach]} for at in (0, 2, 4))
    ):
        return list(text)
    if text.endswith(("。", ".")) or len(text) > 60:
        return [text]
    items = [item for item in _COMMA.split(text) if item]
    if is_list and not items[1:] and not text[:1].isdecimal():
        items = [item for item in _LOOSER.split(text) if item]
    return items or [text]


def without_label(item: str) -> str:
    """Take off the name of the blank that an item is for, as in ①ア, "X 酸素" or 記号：ア."""
    found = _LABELLED.fullmatch(item)
    return found[1] if found else item


def without_subject(answer: str) -> str:
    """Take the name of an angle or a side off its size, as in ∠x=40° or AB=5cm."""
    return re.sub(r"\A(?:∠[A-Za-z]{1,3}|[A-Z]{2}) ?= ?(?=[\d.]+ ?(?:°|度|[cmk]?m)\Z)", "", in_one_width(answer))


def spellings_of(term: str) -> list[str]:
    """Give a term with and without a part that is in brackets, as in （徳川）家康 or "(the) nucleus"."""
    found = re.fullmatch(r"([^()]*)\(([^()]+)\)([^()]*)", plain := in_one_width(term))
    if not found or not (found[1] + found[3]).strip() or re.search(r"[\d=+^]|[A-Za-z]\(|\)[A-Za-z]", plain):
        return [term]
    outer, joined = (" ".join(text.split()) for text in (found[1] + found[3], "".join(found.groups())))
    # 光合成（こうごうせい） is a gloss, and 鎖国（政策） an optional part.
    is_gloss = (
        not found[3]
        and bool(found[1])
        and (len(found[2]) >= max(3, len(found[1].strip())) or found[2].isascii() != found[1].isascii())
    )
    return [outer, term] if is_gloss else [outer, joined, term]
