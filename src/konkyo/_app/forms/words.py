"""A rule's words as teachers type them. What could mean two things is asked about: a wrong guess costs everyone."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from konkyo._app.forms.fields import FieldError, Mend
from konkyo._text.wording import bare_ending, fold
from konkyo._text.words import language_of

Words = tuple[tuple[str, ...], ...]
"""Each inner tuple holds alternatives."""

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


def read_required_words(text: str) -> Words:
    groups = [[(word if is_exact else _bare(word), is_exact) for word, is_exact in own] for own in _groups(text)]
    for at, group in enumerate(groups):
        for word, is_exact in group:
            if not is_exact and len(parts := _UNCLEAR.split(word)) > 1:
                raise _one_or_several(groups, at, word, parts)
    return tuple(dict.fromkeys(tuple(dict.fromkeys(word for word, _ in group)) for group in groups))


def _bare(word: str) -> str:
    """Without the bullet or the full stop of the list that it was copied from."""
    return word.lstrip(_LIST_MARKS).rstrip("。").strip() or word


def read_ignored_words(text: str) -> tuple[str, ...]:
    """A space is no separator, since "of course" is one phrase. The form points out a word that no answer has."""
    words = (word.strip() for word in _BETWEEN_IGNORED.split(text))
    return tuple(dict.fromkeys(filter(fold, words)))


def read_endings(text: str) -> tuple[str, ...]:
    """Any ending will do, so every separator means "or"; but an English ending may be several words."""
    endings: list[str] = []
    for word, is_exact in (own for group in _groups(text) for own in group):
        parts = (_BETWEEN_ENDINGS if language_of([word]) == "ja" else re.compile(r"\s*/\s*")).split(word)
        endings += [word] if is_exact else [part.lstrip("〜～~…") for part in parts]
    if not all(map(bare_ending, endings)):
        raise FieldError(
            "Enter words, such as “because of it”. A full stop has a rule of its own.",
            "「から」「こと」などの語を入れてください。句点は「文末の句点」のルールで確かめます。",
        )
    return tuple(dict.fromkeys(endings))


def _groups(text: str) -> Iterator[list[tuple[str, bool]]]:
    """Each group of alternatives, and whether each was in straight quotes, which keep it as it is."""
    group: list[tuple[str, bool]] = []
    is_alternative = False
    for kind, word in _tokens(text):
        if kind in ("comma", "either"):
            is_alternative = kind == "either"
            continue
        if not fold(word) or (kind != "exact" and _STRAY.search(word)):
            raise FieldError(
                "Enter the words alone, with commas between them and “or” between alternatives.",
                "語だけを「、」で区切って入れてください。どちらでもよい語は「膨張 または ふくらむ」のように書きます。",
            )
        if group and not is_alternative:
            yield group
            group = []
        group.append((word, kind == "exact"))
        is_alternative = False
    if not group:
        raise FieldError("Enter at least one word, or remove the rule.", "語を入れるか、このルールを削除してください。")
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


def _one_or_several(groups: list[list[tuple[str, bool]]], at: int, word: str, parts: list[str]) -> FieldError:
    parts = [_bare(part) for part in parts if part]

    def retyped(*instead: Sequence[tuple[str, bool]]) -> dict[str, object]:
        every = [*groups[:at], *instead, *groups[at + 1 :]]
        return {
            "words": _joined([[_quoted(own) if exact else own for own, exact in group] for group in every if group])
        }

    others, several = [own for own in groups[at] if own[0] != word], [(part, False) for part in parts]
    each = [] if others else [Mend("All are required", "すべて必要", retyped(*([own] for own in several)))]
    return FieldError(
        f"Is “{word}” one term, or several?",
        f"「{word}」は 1 つの語ですか、別々の語ですか。",
        *each,
        Mend("Any one will do", "どれか 1 つでよい", retyped([*others, *several])),
        Mend("It is one term", "これで 1 語", retyped([*others, (word, True)])),
    )


def _quoted(word: str) -> str:
    return '"' + word.replace('"', '""') + '"'


def _joined(groups: Sequence[Sequence[str]]) -> str:
    comma, either = (
        ("、", " または ") if language_of(word for own in groups for word in own) == "ja" else (", ", " or ")
    )
    return comma.join(either.join(group) for group in groups)


def words_as_typed(words: Words) -> str:
    def typed(word: str) -> str:
        is_plain = word.isalnum() and word == _bare(word) and list(_tokens(word)) == [("word", word)]
        return word if is_plain and not (_UNCLEAR.search(word) or _BETWEEN_ENDINGS.search(word)) else _quoted(word)

    return _joined([list(map(typed, group)) for group in words])
