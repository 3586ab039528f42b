"""Whether columns of marks are headed like people, and so may be markers rather than criteria."""

from __future__ import annotations

import re
from collections.abc import Sequence

from konkyo._files.layout.headers import fold, tidy
from konkyo._text.words import morphemes

_ROLE = re.compile(
    "(?:first|second|third|1st|2nd|3rd|第[1-3一二三]|main|主|副)?"
    "(?:me|mine|other|marker|rater|grader|scorer|examiner|annotator|judge|reviewer|reader|assessor|moderator|teacher"
    "|tutor|instructor|expert|human|peer|ta|採点者|評価者|評定者|採点官|担当者?|担任|主任|講師|教員|教師|先生|査)"
    "(?:[0-9]{1,2}|[a-e]|one|two|甲|乙)?"
    "|first|second|third|1st|2nd|3rd|[1-3一二三](?:次|回目|人目)|.{1,8}(?:先生|教諭|教授|さん|氏)"
)
_TITLE = re.compile(r"(?:mr|mrs|ms|miss|dr|prof)[. _]+\w|.*\w[- ](?:sensei|san)$|\S+@\S+\.\w+$", re.I)
_COMMON_NAMES = re.compile(
    r"\b(?:alex|alice|amy|andrew|ann[ae]|ben|bob|carol|chris|daniel|dave|david|elizabeth|emily|emma|george|hannah"
    "|helen|james|jane|jennifer|jessica|john|julia|kate|kevin|laura|linda|lisa|lucy|maria|mary|matthew|michael|mike"
    "|olivia|paul|peter|rachel|richard|robert|sam|sarah?|sophie|steve|susan|thomas|tom|william"
    "|anderson|chen|davis|evans|garcia|harris|jackson|johnson|jones|khan|kim|lee|lewis|martin|miller|nguyen|patel"
    "|roberts|singh|smith|taylor|thompson|wang|williams|wilson|zhang"
    "|abe|hayashi|ikeda|inoue|ito|kato|kimura|kobayashi|matsumoto|mori|nakamura|saito|sasaki|sato|shimizu|suzuki"
    r"|takahashi|tanaka|watanabe|yamada|yamaguchi|yamamoto|yoshida)\b"
)
"""The dictionary knows few names in Latin letters. None of these names a criterion, so one of them is enough."""
_LONGEST_NAME = 8


def _is_japanese_name(name: str) -> bool:
    if name.isascii() or len(name) > _LONGEST_NAME:
        return False
    entries = [entry for _, _, entry in morphemes(name, "unidic")]
    # A surname such as 山口 may be listed as a place.
    return bool(entries) and all(entry.startswith("名詞,固有名詞") for entry in entries)


def are_people(names: Sequence[str]) -> bool:
    if len(names) < 2:
        return False
    return any(_COMMON_NAMES.search(tidy(name).lower().replace("_", " ")) for name in names) or all(
        _ROLE.fullmatch(fold(name)) or _TITLE.match(tidy(name)) or _is_japanese_name(tidy(name)) for name in names
    )
