"""Turn a point of an English mark scheme into plain sentences: one for each wording that it accepts."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice, product

from konkyo._text.guides.layout import QUOTED, masked, split_outside
from konkyo._text.phrases import clause_spans

_MOST_WORDINGS = 16
_TELLS = (
    r"(?:stat|sa[yi]|explain|explanation|mention|not(?=e|ing)|show|identif|indicat|recogni[sz]|recognition|point"
    r"|describ|"
    r"description|conclud|argu|claim|writ|understand|know|idea|suggest|impl[yi]|convey|observ|acknowledg|infer|fact)\w*"
)
_BEFORE_THAT = re.compile(rf"^(?:.{{0,50}}?\b{_TELLS}(?: out| only)?:? )?that:?\s+", re.I)
_WHO = (
    r"(?:(?:the |a |an )?(?:\w+ )?(?:answers?|responses?|students?|candidates?|pupils?) (?:(?:must|should|needs? to"
    r"|that|which|who) )?|must |should )?(?:correctly |clearly |also )?"
)
_TELLING = re.compile(
    rf"^{_WHO}(?:(?:stat(?:es?|ing)|say(?:s|ing)?|mention(?:s|ing)?|identif(?:y|ies|ying)|explain(?:s|ing)?|notes"
    r"|noting|describ(?:es?|ing)|nam(?:es|ing)|includ(?:es?|ing)|refer(?:s|ring)? to|recogni[sz](?:es?|ing))"
    r"(?! of\b):?|(?:makes? |gives? )?(?:an? |the |any |some )?(?:correct |clear )?(?:references? to|ref\.? to"
    r"|mention of|idea of|description of|explanation of|identification of)) (?:both )?",
    re.I,
)
_LEAD = re.compile(
    r"^(?:[\s,;.:]|(?:and|also|plus|full marks|full credit|for|if|so|therefore|because(?! of))\b|\w+(?: \w+){0,2}: )+",
    re.I,
)
_JOINT = re.compile(r",?\s+and\s+(?=that\s)|, (?=that\s)| AND ")
_ABOUT_THE_WRITING = re.compile(
    r"^(?:states?|says?|explains?|mentions?|names?|lists?|gives?|uses|describes?|identif\w+|shows?|includes?|provides?|"
    r"refers?|discuss\w*|compares?|award|deduct|accept|how|why|what|whether|clear\w*|correct\w*|no credit|see|use of"
    r"|if|unless|please|quality)\b|"
    r"\b(?:answers?|responses?|students?|candidates?|essays?|spelling|grammar|punctuation|sentences?|paragraphs?"
    r"|writing|"
    r"vocabulary|marks?|credit|explanation|quotations?|relevant|appropriate|suitable|valid|organi[sz]ed|coherent|"
    r"examiners?|markers?|discretion|judgement|level \d|supporting|\d points?)\b",
    re.I,
)
_HEADING = re.compile(r"\w+(?: \w+)?(?:,| of| and) ")
_VERB = re.compile(r"\b(?:is|are|was|were|has|have|had|do|does|did|can|cannot|will|would|must)\b")
_OPENS_PREDICATE = re.compile(
    rf"{_VERB.pattern}|(?:gain|lose|move|get|become|take|give|make|turn|rise|fall|increase|decrease|absorb|release"
    r"|feel|"
    r"need|respire|use|form|produce|go|goe|collide|vibrate|reduce|want|contain)s?\b|\w{3,}ed\b"
)
_SMALL_WORDS = re.compile("the|an?|of|to|in|and|is|are|for|on|by|with|that|its?")


def as_sentence(text: str) -> str:
    text = re.sub(r"^because\s+(?!of\b)", "", text.strip().rstrip("。．.、，,;"), flags=re.I)
    return text[:1].upper() + text[1:] + "." * (text[-1:].isalnum() or text[-1:] in ")%")


def _in_place_of_the_end(whole: str, other: str) -> str:
    """Give the other wording what the two share: "particles move faster / have more energy" has one subject."""
    words, new = whole.split(), other.split()
    if not new or not words:
        return other
    if new[0].lower() in (lowered := [word.lower() for word in words])[1:] and new[0].lower() not in ("the", "a"):
        return " ".join(words[: lowered.index(new[0].lower(), 1)] + new)
    verb = next((at for at, word in enumerate(words) if at and _OPENS_PREDICATE.fullmatch(word)), None)
    if verb and _OPENS_PREDICATE.fullmatch(new[0]):
        return " ".join(words[:verb] + new)
    if re.fullmatch(r"\w+(?:tion|sis)", other) and not re.search("(?:tion|sis)$", words[-1]):
        return other
    is_short = len(new) <= 2 < len(words) and not any(map(_OPENS_PREDICATE.fullmatch, new))
    return " ".join(words[:-1] + new) if is_short else other


def _alternatives(text: str) -> list[str]:
    text = re.sub(r"^either (.+?),? or ", r"\1 OR ", text, flags=re.I)
    first, *others = split_outside(
        r" / | ?// ?|,? OR |, or | or (?=that )", re.sub(r"^either ", "", text, flags=re.I)
    ) or [""]
    others = [_unframed(other) for other in others]
    if others and len(first.split()) <= 2 < len(others[-1].split()) and not _OPENS_PREDICATE.search(first):
        # In "heat / energy is lost", the two share a predicate.
        verb = _OPENS_PREDICATE.search(others[-1], 1)
        if verb and others[-1][verb.start() - 1] == " ":
            return [*(f"{each} {others[-1][verb.start() :]}" for each in (first, *others[:-1])), others[-1]]
    return [first, *(_in_place_of_the_end(first, other) for other in others)]


def _unbracketed(text: str) -> list[str]:
    """Write out "heat/energy" and "(or …)" each way. Other brackets hold words that may be left out."""
    choices, position = [], 0
    for found in re.finditer(r"\(_+\)|\b(?!and/)[A-Za-z]{3,}(?:/[A-Za-z]{3,})+", masked(text)):
        before, inside = text[position : found.start()], text[found.start() + 1 : found.end() - 1]
        position = found.end()
        if found[0][0] != "(":
            choices.append([before + word for word in found[0].split("/")])
        elif opening := re.match(r"(?:or|e\.g\.|i\.e\.|such as),? ", inside):
            others = re.split(r", (?:or )?| or | ?/ ?", inside[opening.end() :])
            choices.append([before, *(_in_place_of_the_end(before, other) + " " for other in others)])
        else:
            choices.append([*(before + each for each in re.split(" ?/ ?", inside)), before])
    return [
        " ".join(("".join(picked) + text[position:]).split()) for picked in islice(product(*choices), _MOST_WORDINGS)
    ]


def _stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"\w+", text.lower()) if not _SMALL_WORDS.fullmatch(word)}


def _clause_with(phrase: str, sources: Sequence[str]) -> str | None:
    """The shortest clause of a model answer that holds all of the phrase's words."""
    clauses = (source[start:end] for source in sources for start, end in clause_spans(source))
    holding = [clause for clause in clauses if set() < _stems(phrase) <= _stems(clause)]
    return _LEAD.sub("", min(holding, key=len)) if holding else None


def _unframed(text: str) -> str:
    text = re.sub(r",? and$", "", _LEAD.sub("", text).strip(" ."))
    text = re.sub(r"(?i)((?:identifies|identifying|names|describes) (?!that )(?:\w+ ){1,4})as ", r"\1is ", text)
    told = _BEFORE_THAT.sub("", text)
    return _LEAD.sub("", _TELLING.sub("", text) if told == text else told)


def quoted_or_listed(text: str) -> list[str]:
    """The wordings that a note names."""
    return QUOTED.findall(text) or [_unframed(part) for part in split_outside(r" ?/ ?|,? (?:or|OR) |, ", text)]


def wordings(text: str, sources: Sequence[str], is_point: bool) -> list[str]:
    """The statements, any one of which meets a point. `is_point` where its marks or its bullet show it to be one."""
    bare = _unframed(text)
    is_framed = bare != _LEAD.sub("", text).strip(" .")
    is_reported = _BEFORE_THAT.match(_LEAD.sub("", text)) and not re.search(r"\bmarks?\b", bare)
    is_list = re.fullmatch(r"(?:[^「]*(?:such as|like|e\.g\.),? )?(?:「[^」]+」(?:,| |or|/|etc)*)+", bare)
    if not bare or (not is_list and not is_reported and is_about_the_writing(bare)):
        return []
    is_clause = (
        _VERB.search(bare) or "that " in text[: -len(bare)] or (len(bare.split()) > 2 and not _HEADING.match(bare))
    )
    if not (is_point or is_list or is_clause or (is_framed and _clause_with(bare, sources))):
        return []
    options = QUOTED.findall(bare) if is_list else _alternatives(re.sub("[「」]", "", bare))
    found = []
    for each in (each for option in options for each in _unbracketed(option)):
        is_phrase = len(each.split()) <= 3 and not _OPENS_PREDICATE.search(each) and "that " not in text
        found += [clause, each] if is_phrase and (clause := _clause_with(each, sources)) else [each]
    return list(dict.fromkeys(as_sentence(_LEAD.sub("", each)) for each in found if each))[:_MOST_WORDINGS]


def is_about_the_writing(text: str) -> bool:
    return bool(_ABOUT_THE_WRITING.search(masked(text)))


def separate_points(text: str) -> list[str]:
    """Split "that A and that B" into its points."""
    return split_outside(_JOINT, text)


def halves(statement: str) -> list[str]:
    """The two things that a statement joins, for a guide that gives part marks for either."""
    parts = re.split(r",? (?:and|because|so|but) ", re.sub(r"\bboth ", "", statement.rstrip(".")), maxsplit=1)
    return [as_sentence(parts[0]), as_sentence(_in_place_of_the_end(*parts))] if len(parts) == 2 else []
