"""Read a rubric's words as teachers type them, in a file or in the form.

What could mean two things is asked about, since a wrong guess would cost every student the points.
"""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Sequence
from itertools import chain

from konkyo._core.messages import Text, tr
from konkyo._files.rubrics.syntax import Mend, Node, Place, escaped
from konkyo._text.wording import bare_ending, fold
from konkyo._text.words import language_of

Words = tuple[tuple[str, ...], ...]
"""Each inner tuple holds alternatives."""


# YAML splits only at a half-width comma inside brackets; people also type these.
LIST_SEPARATOR = re.compile("[、，､]|, ")


# 気圧・露点 is two words and マルコ・ポーロ is one.
ONE_OR_SEVERAL = re.compile(r"[・･/／|｜;；,「」『』［］“”]|[\u3000-\u9fff]\s|\s[\u3000-\u9fff]")


_OPENERS, _CLOSERS = "「『｢“‘［[【〔", "」』｣”’］]】〕"
_TOKEN = re.compile(
    r'(?P<exact>"(?:[^"]|"")+")'
    rf"|[{re.escape(_OPENERS)}”](?P<bracketed>[^{re.escape(_CLOSERS)}]*)[{re.escape(_CLOSERS)}]"
    r"|(?P<comma>[、､，,;；\n])|(?P<either>[|｜]|または|又は|もしくは|(?<!\S)or(?!\S))|(?P<other>.)",
    re.DOTALL,
)
_KANJI_OR_KATAKANA = "[一-鿿ァ-ヶー]"
_UNCLEAR = re.compile(
    r"\s*[・･/／]\s*|\s+(?:[&＆+＋]\s+)?|(?<=\w)[&＆+＋](?=\w)|(?<=\w)(?=[①-⑳])"
    rf"|(?<={_KANJI_OR_KATAKANA})(?:[とやか]|および|及び)(?={_KANJI_OR_KATAKANA})|(?<=[ぁ-鿿])(?:or|and)(?=[ぁ-鿿])"
)
_BETWEEN_ENDINGS = re.compile(
    r"\s*[・･/／]\s*|\s+|(?<=[ぁ-鿿])or(?=[ぁ-鿿])|(?<=から|ため|ので|こと)[やか](?=〜?(?:から|ため|ので|こと))"
)
_BETWEEN_IGNORED = re.compile(rf'[、､，;；\n"{re.escape(_OPENERS + _CLOSERS.replace("’", ""))}]|(?<!\d),|,(?!\d)')
_LIST_MARKS = "・･①②③④⑤⑥⑦⑧⑨⑩"
_STRAY = re.compile(rf'[{re.escape(_OPENERS + _CLOSERS.replace("’", ""))}"＂()（）]|^[\'＇]')
_JOINTS = {"と": "comma", "and": "comma", "か": "either", "/": "either", "／": "either", "・": "comma", "･": "comma"}
_LONGEST_FIELD = 10_000
_JAPANESE_OR = re.compile(".(?:または|又は|もしくは).")
_FIRST_VERSION_LIKE_THE_FORM = 3
"""In older files, a rule's words are a plain list, in which または is part of a word."""


def read_words(node: Node, name: str, known: Container[str] = (), if_empty: Text | None = None) -> tuple[str, ...]:
    """Read a plain list. A word that is quoted or `known` is never split. `if_empty` is the form's refusal."""
    words: list[str] = []
    for item in node.items():
        text = item.text(tr("each of {name}", name=name))
        words += [text] if item.quoted or text in known else _unquoted_words(item.place, text)
    if not words or not all(fold(word) for word in words):
        raise node.place.refusal(
            tr("{name} is empty, or holds a blank. Fill it in, or delete it.", name=name), if_empty
        )
    return tuple(dict.fromkeys(words))


def _unquoted_words(place: Place, text: str) -> list[str]:
    parts = [part.strip() for part in LIST_SEPARATOR.split(text) if part.strip()]
    words = [part[1:-1] if part[0] == "「" and part[-1] == "」" else part for part in parts]
    if unclear := next((word for word in words if ONE_OR_SEVERAL.search(word)), None):
        raise place.refusal(_one_or_several(unclear))
    return words


def _one_or_several(word: str) -> Text:
    return tr(
        "is {word} one word or several? Write several as [first, second], and put one in quotes.", word=escaped(word)
    )


def split_ignored_words(text: str) -> tuple[str, ...]:
    """Split the form's field. A space is no separator, since "of course" is one phrase."""
    words = (word.strip() for word in _BETWEEN_IGNORED.split(text))
    return tuple(dict.fromkeys(filter(fold, words)))


def is_like_the_form(version: int | None) -> bool:
    """Whether a file of this version takes または for "or". One that states no version was typed by a person."""
    return version is None or version >= _FIRST_VERSION_LIKE_THE_FORM


def _is_typed(item: Node, version: int | None) -> bool:
    """Whether an item is read like the form's field, rather than as a plain list."""
    return isinstance(item.value, str) and not item.quoted and (version or 0) >= _FIRST_VERSION_LIKE_THE_FORM


def read_required_words(node: Node, version: int | None) -> Words:
    """Read the words that must be used. An inner list holds alternatives, and so does 気圧または露点."""
    required: list[tuple[str, ...]] = []
    for item in node.items() or [node]:
        found = [group for part in item.items() or [item] for group in _required_in(part, part is not node, version)]
        required += [tuple(dict.fromkeys(chain(*found)))] if isinstance(item.value, list) else found
    return tuple(dict.fromkeys(required))


def _required_in(item: Node, is_listed: bool, version: int | None) -> Words:
    text = "" if item.value == [] else item.text(tr("each of required_words"))
    # A file with no version may be an old one, so its other words are still a plain list.
    has_alternatives = not item.quoted and is_like_the_form(version) and _JAPANESE_OR.search(text)
    if not (_is_typed(item, version) or has_alternatives):
        return tuple((word,) for word in read_words(item, "required_words"))
    groups = [
        [(word if is_exact else _bare(word), is_exact) for word, is_exact in group]
        for group in _groups(text, item.place)
    ]
    for at, group in enumerate(groups):
        for word, is_exact in group:
            parts = [word] if is_exact else _UNCLEAR.split(word)
            # A list shows where each item ends, so there an English phrase is one term.
            if len(parts) > 1 and not (is_listed and parts == word.split() and not ONE_OR_SEVERAL.search(word)):
                in_form = tr("Is “{word}” one term, or several?", word=word)
                raise item.place.refusal(_one_or_several(word), in_form, *_retypings(groups, at, word, parts))
    return tuple(tuple(dict.fromkeys(word for word, _ in group)) for group in groups)


def _bare(word: str) -> str:
    """Take off the bullet or the full stop of the list that a word was copied from."""
    return word.lstrip(_LIST_MARKS).rstrip("。").strip() or word


def read_endings(node: Node, version: int | None) -> tuple[str, ...]:
    """Read the allowed endings. Every separator means "or", but an English ending may be several words."""
    endings: list[str] = []
    for item in node.items() or [node]:
        if not _is_typed(item, version):
            endings += read_words(Node(item.place, [item]) if item.value else item, "ends_with")
            continue
        for word, is_exact in chain(*_groups(item.text("ends_with"), item.place)):
            parts = _BETWEEN_ENDINGS.split(word) if language_of([word]) == "ja" else map(str.strip, word.split("/"))
            endings += [word] if is_exact else [part.lstrip("〜～~…") for part in parts]
    if not all(map(bare_ending, endings)):
        raise node.place.refusal(
            tr("ends_with needs words, such as から. To require a full stop, write `full_stop: true`."),
            tr("Enter words, such as “because of it”. A full stop has a rule of its own."),
        )
    return tuple(dict.fromkeys(endings))


def _groups(text: str, place: Place) -> Iterator[list[tuple[str, bool]]]:
    """Yield each group of alternatives, and whether each was in straight quotes, which keep it as it is."""
    if len(text) > _LONGEST_FIELD:
        raise place.refusal(_one_or_several(text))
    group: list[tuple[str, bool]] = []
    is_alternative = False
    for kind, word in _tokens(text):
        if kind in ("comma", "either"):
            is_alternative = kind == "either"
            continue
        if not fold(word) or (kind != "exact" and _STRAY.search(word)):
            raise place.refusal(
                _one_or_several(text),
                tr("Enter the words alone, with commas between them and “or” between alternatives."),
            )
        if group and not is_alternative:
            yield group
            group = []
        group.append((word, kind == "exact"))
        is_alternative = False
    if not group:
        raise place.refusal(tr("Enter at least one word, or remove the rule."))
    yield group


def _tokens(text: str) -> Iterator[tuple[str, str]]:
    loose, follows_bracket = "", False
    for found in [*_TOKEN.finditer(text), None]:
        kind = found and found.lastgroup
        if found and kind == "other":
            loose += found[0]
            continue
        if word := loose.strip():
            # 「気圧」と「露点」
            is_joint = follows_bracket and kind in ("bracketed", "exact") and word in _JOINTS
            yield (_JOINTS[word] if is_joint else "word"), word
            if not is_joint and (follows_bracket or kind in ("bracketed", "exact")):
                # 「気圧」という語 names one word, and not two.
                yield "word", ""
        if found and kind == "bracketed":
            yield from _tokens(found[kind])
        elif found and kind:
            yield kind, found[0][1:-1].replace('""', '"') if kind == "exact" else ""
        loose, follows_bracket = "", kind in ("bracketed", "exact")


def _retypings(groups: list[list[tuple[str, bool]]], at: int, word: str, parts: list[str]) -> Iterator[Mend]:
    """Offer the field again for each thing that an unclear word may mean."""

    def retyped(*instead: Sequence[tuple[str, bool]]) -> dict[str, object]:
        every = filter(None, [*groups[:at], *instead, *groups[at + 1 :]])
        return {"words": _joined([[in_quotes(term) if exact else term for term, exact in group] for group in every])}

    others = [other for other in groups[at] if other[0] != word]
    several = [(_bare(part), False) for part in parts if part]
    if not others:
        yield Mend(tr("All are required"), retyped(*([part] for part in several)))
    yield Mend(tr("Any one will do"), retyped([*others, *several]))
    yield Mend(tr("It is one term"), retyped([*others, (word, True)]))


def in_quotes(word: str) -> str:
    return '"' + word.replace('"', '""') + '"'


def _joined(groups: Sequence[Sequence[str]]) -> str:
    comma, either = ("、", " または ") if language_of(chain(*groups)) == "ja" else (", ", " or ")
    return comma.join(either.join(group) for group in groups)


def is_plain_word(word: str) -> bool:
    """Whether a rule's word is read as itself without quotes."""
    is_whole = word.isalnum() and word == _bare(word) and list(_tokens(word)) == [("word", word)]
    return is_whole and not (_UNCLEAR.search(word) or _BETWEEN_ENDINGS.search(word))


def words_as_typed(words: Words) -> str:
    return _joined([[word if is_plain_word(word) else in_quotes(word) for word in group] for group in words])
