"""Read a marking guide, as examiners write it, into claims and rules. Every sentence is accounted for."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from types import ModuleType

from konkyo._core.rubric import Claim, Level, Rule
from konkyo._text.guides import english, japanese
from konkyo._text.guides.deductions import Demands, is_deduction, penalty_in
from konkyo._text.guides.layout import (
    LABEL,
    QUOTED,
    Sentence,
    leading_price,
    masked,
    priced_parts,
    sentences_of,
    split_outside,
)
from konkyo._text.guides.notes import Note, labels_in, note_in
from konkyo._text.words import language_of

_LONGEST_GUIDE, _LONGEST_SENTENCE = 6000, 400
_ASIDE = re.compile(r"^(?:ただし|但し|なお|また(?!は)|注[):]|\*|(?:however|but|note|NB)\b[:,]?)[、 ]*", re.I)
_DESCRIBES_A_FAULT = re.compile(
    r"(?:[がの]な[いく]|ていない|ておらず|なけれ|欠[けく]|抜け|不十分|不明|曖昧|あいまい|逆|誤[っり]|矛盾|以外|ずに"
    r"|写し|抜き出し)"
    r"|\b(?:without|but not?|unless|missing|omit\w*|vague|incomplete|partial\w*|contradict\w*|cop(?:y|ied|ies)|lifted"
    r"|reversed|wrong|incorrect)\b",
    re.I,
)


@dataclass(frozen=True)
class Guide:
    claims: tuple[Claim, ...] = ()
    sources: tuple[str, ...] = ()
    """For each claim, the guide's own words."""
    rules: tuple[tuple[str, Rule], ...] = ()
    """Each with the guide's own words."""
    judged: tuple[str, ...] = ()
    """What only a person can judge, such as spelling."""
    unread: tuple[str, ...] = ()
    total: float | None = None
    """The full marks, where the guide states them."""


@dataclass(eq=False)
class _List:
    """Points under one heading, such as "any two of"."""

    each: float | None = None
    count: float | None = None
    most: float | None = None


@dataclass(eq=False)
class _Point:
    wordings: list[str]
    points: float | None
    label: str | None
    among: _List | None
    words: list[str]
    partly: list[Level] = field(default_factory=list)
    reject: list[str] = field(default_factory=list)
    needs: list[_Point] = field(default_factory=list)


def as_sentence(text: str) -> str:
    """Make a plain sentence of a model answer."""
    return _language(text).as_sentence(text) if text.strip() else ""


def _language(text: str) -> ModuleType:
    return japanese if language_of([text]) == "ja" or re.search("[ぁ-ん点]", masked(text)) else english


@dataclass(eq=False)
class _Reading:
    """A guide, as far as it has been read."""

    top: float | None
    model_answers: Sequence[str]
    demands: Demands
    is_whole: bool
    points: list[_Point] = field(default_factory=list)
    rules: list[tuple[str, Rule]] = field(default_factory=list)
    judged: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    total: float | None = None
    among: _List | None = None
    heading: Sentence | None = None
    """A listed point such as 「①原因（2点）」, whose statement is still to come."""
    is_lost: bool = False
    """The last point was not understood, so the notes that follow it have nothing to belong to."""

    def read(self, sentence: Sentence) -> None:
        text = _ASIDE.sub("", sentence.text)
        if len(text) > _LONGEST_SENTENCE or not self._understands(sentence, text):
            self.unread.append(sentence.words)

    def _understands(self, sentence: Sentence, text: str) -> bool:
        note = note_in(text, _language(text) is japanese)
        if note and note.kind == "aside":
            return True
        if self._is_about_form(sentence, text):
            return True
        if note is None:
            return self._add_points(sentence, text)
        if note.kind in ("total", "list", "all"):
            return self._price(sentence, note)
        return self._depend(sentence, note) if note.kind == "needs" else self._qualify(sentence, note)

    def _is_about_form(self, sentence: Sentence, text: str) -> bool:
        penalty = penalty_in(text)
        if penalty is None and not is_deduction(text):
            if is_stated := self.demands.states_form(text) and not any(price for _, price, _ in priced_parts(text)):
                self.demands.stated = text
                self.judged.append(sentence.words)
            return is_stated
        # Beside one point, or on one criterion of several, 0 may be for that point alone.
        is_local = not self.is_whole or (self.points and self.points[-1].label is not None and not sentence.opens_line)
        is_general = re.search("字|文末|指定語|全体|(?:than|over|under) \\d|limit|overall|whole", text)
        if (
            penalty
            and not (penalty == "zero" and is_local and not is_general)
            and (rules := self.demands.rules(text, penalty))
        ):
            self.rules += [(sentence.words, rule) for rule in rules]
            if self.demands.stated and self.judged and next(sentences_of(self.judged[-1])).text in self.demands.stated:
                self.judged.pop()
            if re.search("誤字|脱字|spelling|grammar", text):
                self.judged.append(sentence.words)
            return True
        if is_judged := is_deduction(text) or bool(
            re.search("誤字|脱字|文意|文として|文末|字数|spelling|grammar|illegible", text)
        ):
            self.judged.append(sentence.words)
        return is_judged

    def _add_points(self, sentence: Sentence, text: str) -> bool:
        language, label = _language(text), sentence.label
        lead = leading_price(text)
        parts = [(lead[1], lead[0], False)] if lead else list(priced_parts(text))
        heading, self.heading = self.heading, None
        if heading and label is None:
            label, price = heading.label, next(priced_parts(heading.text))[1]
            parts = [(part, price if points is None else points, each) for part, points, each in parts]
        elif heading:
            self.among = _List(most=next(priced_parts(heading.text))[1])
        if (
            lead
            and (
                note := note_in(
                    lead[1]
                    + ("は" if language is japanese else " scores ")
                    + f"{lead[0]:g}"
                    + "点" * (language is japanese),
                    language is japanese,
                )
            )
            and note.kind != "list"
        ):
            return self._price(sentence, note) if note.kind == "all" else self._qualify(sentence, note)
        if label and self.among and self.points and self.points[-1].among is self.among and self.points[-1].label == "":
            self.among = None
        before, is_whole = len(self.points), True
        for part, points, each in parts:
            is_point = points is not None or label is not None or self.among is not None
            pieces = language.separate_points(part)
            shares = points is not None and not each and len(pieces) > 1
            among = _List(most=points) if shares else self.among
            for piece in pieces:
                if (
                    points != 0
                    and (found := language.wordings(piece, self.model_answers, is_point))
                    and not self._is_fault(piece)
                ):
                    self.points.append(_Point(found, None if shares else points, label, among, [sentence.words]))
                elif points is not None or len(self.points) == before or len(piece) > 12:
                    is_whole = False
        self.is_lost = len(self.points) == before and (label is not None or parts[0][1] is not None) if parts else False
        if len(self.points) > before:
            if heading:
                self.unread = [words for words in self.unread if words != heading.words]
            return is_whole
        if parts and language.is_about_the_writing(parts[0][0]) and re.search(_QUALITIES, text):
            self.judged.append(sentence.words)
            return True
        if len(parts) == 1 and len(parts[0][0]) <= 14 and (label or parts[0][1] or text.endswith(":")):
            self.heading = sentence
        return False

    def _is_fault(self, text: str) -> bool:
        """Whether the text tells what is wrong with an answer, which is no thing for an answer to say."""
        found = re.search(
            r"(?:もの|場合|とき|解答|答案|[なけ]れば)は?$|^(?:if|when|where) |\b(?:but (?:does )?not?"
            r"|without \w+ing)\b",
            text.strip(),
        )
        return bool(found and _DESCRIBES_A_FAULT.search(masked(text)))

    def _price(self, sentence: Sentence, note: Note) -> bool:
        last = self.points[-1] if self.points else None
        if (
            note.kind == "total"
            and last
            and re.fullmatch(r"[(\[]?[\d.]+ ?(?:点|marks?|points?)?[)\]]?", note.subject)
            and last.points is None
        ) and (last.among is None or not sentence.opens_line):
            last.points = note.points
            return True
        if note.kind != "list":
            if self.among and note.kind == "total" and (not sentence.opens_line or self.among.count or self.among.each):
                self.among.most = note.points
            else:
                self.total = self.total or note.points
            return True
        self.heading, self.is_lost = None, False
        is_open = self.among is not None and not any(point.among is self.among for point in self.points)
        looks_back = (
            last and not note.subject and not re.search(r"次|以下|下記|following|(?:of|from|:)$|:", sentence.text)
        )
        if looks_back and last and not is_open:
            self.among = last.among or _List()
            for point in self.points:
                point.among = point.among or self.among
        elif not is_open or self.among is None:
            self.among = _List()
        among = self.among
        among.each, among.count, among.most = (
            note.points or among.each,
            note.count or among.count,
            note.most or among.most,
        )
        items = split_outside(r",? or |, (?:and )?| / |、", note.subject)
        is_read = [self._add_points(sentence._replace(label="", words=item), item) for item in items]
        return all(is_read)

    def _labelled(self, labels: Sequence[str]) -> list[_Point]:
        """The points with these labels. Where none has a label, a number is a place."""
        if any(point.label for point in self.points):
            return [point for point in self.points if point.label in labels]
        return [point for place, point in enumerate(self.points, start=1) if str(place) in labels]

    def _depend(self, sentence: Sentence, note: Note) -> bool:
        own = self._labelled(labels) if (labels := labels_in(note.subject)) else self.points[-1:] * (not self.is_lost)
        earlier = self.points[: self.points.index(own[0])] if own else []
        needed = (
            self._labelled(note.labels)
            if note.labels
            else earlier[-1:]
            if len(earlier) == 1 or "previous" in sentence.text
            else []
        )
        if not needed or len(needed) < len(note.labels) or any(point in needed for point in own):
            return False
        for point in own:
            point.needs += needed
            point.words.append(sentence.words)
        return bool(own)

    def _qualify(self, sentence: Sentence, note: Note) -> bool:
        """Add other wordings, lesser ones or refused ones to the point that the note is about."""
        subject, owners = note.subject, self.points[-1:] * (not self.is_lost)
        if named := re.match(rf"({LABEL})(?:は|で|について|:| )、?(?=.)|.+( for {LABEL})$", subject):
            if labelled := self._labelled(labels_in(named[1] or named[2][5:])):
                owners, subject = labelled, subject[named.end() :] if named[1] else subject[: named.start(2)]
        elif note.kind in ("partly", "either") and re.fullmatch(
            rf"(?:{LABEL}|[、・,かとや]|のみ|または| or )+", subject
        ):
            # 「①のみは2点」 prices a point.
            for point in (labelled := self._labelled(labels_in(subject))):
                point.points = note.points
            return bool(labelled)
        if not owners:
            return note.kind == "accept" and not self.is_lost and self._add_points(sentence._replace(label=""), subject)
        owner, language = owners[-1], _language(subject or owners[-1].wordings[0])
        siblings = [point for point in self.points if point.words[0] == owner.words[0]]
        if note.kind == "either" and (
            len(siblings) > 1 or (not subject and len(self.points) == 2 and sentence.opens_line)
        ):
            for point in siblings if len(siblings) > 1 else self.points:
                point.points = point.points or note.points
            return True
        if note.kind != "accept" and _DESCRIBES_A_FAULT.search(masked(subject)) and not _is_statement(subject, note):
            return False
        named_wordings = language.quoted_or_listed(subject) if subject else []
        if note.kind == "reject":
            found = [
                each
                for each in named_wordings
                if each and (QUOTED.search(subject) or not language.is_about_the_writing(each))
            ]
            if sentence.opens_line and not named:
                # A note under the whole list is about all of it.
                owners = (
                    [point for point in self.points if point.among is owner.among]
                    if owner.among
                    else [self._nearest(subject)]
                )
            for point in owners:
                point.reject += found
        elif note.kind == "accept":
            owner = self._nearest(subject) if sentence.opens_line and not named else owner
            found = self._accepted(subject, named_wordings, owner)
            owner.wordings += found
        else:
            found = [text for each in named_wordings for text in language.wordings(f"「{each}」", (), True)]
            if note.kind == "either" and len(found) < 2:
                found = _language(owner.wordings[0]).halves(owner.wordings[0])
            elif len(siblings) > 1 and (same := self._nearest(subject)).points is None:
                same.points = note.points
                return True
            owner.partly += [Level(text, note.points or 0) for text in found]
        for point in owners if note.kind == "reject" else [owner]:
            point.words += [sentence.words] * bool(found)
        return bool(found)

    def _accepted(self, subject: str, named: Sequence[str], owner: _Point) -> list[str]:
        swap = re.fullmatch(
            r"「?(?P<new>.+?)」? (?:for|instead of|in place of) 「?(?P<old>.+?)」?", subject
        ) or re.fullmatch(r"「(?P<old>[^「」]+)」(?:は|を|の代わりに)、?「(?P<new>.+)」(?:など|と[しす書].*)?", subject)
        if swap and (holders := [p for p in self.points if swap["old"].lower() in p.wordings[0].lower()]):
            holder = owner if owner in holders else holders[-1]
            others = re.split(r"」(?:[、・, や]|or|または)*「| or | ?/ ?", swap["new"])
            old = re.compile(re.escape(swap["old"]), re.I)
            swapped = [as_sentence(old.sub(new.replace("\\", ""), holder.wordings[0])) for new in others]
            holder.wordings += swapped
            return owner.wordings[:1]
        language = _language(subject)
        if not QUOTED.search(subject) and language.is_about_the_writing(subject):
            return []
        return [text for each in named for text in language.wordings(f"「{each}」", (), True)]

    def _nearest(self, text: str) -> _Point:
        """The point that shares most wording with a note. It is the last one, unless another clearly does."""
        size = 2 if _language(text) is japanese else 5
        pieces = {
            piece
            for at in range(len(text))
            if re.fullmatch(rf"[^\Wぁ-ん]{{{size}}}", piece := text[at : at + size].lower())
        }
        return max(reversed(self.points), key=lambda point: sum(piece in point.wordings[0].lower() for piece in pieces))


_QUALITIES = re.compile(
    r"論理|一貫|構成|段落|表記|表現|文体|文法|誤字|語彙|文意|文として|自分の|具体例|説得力|根拠|丁寧|字数|文末"
    r"|(?i:spelling|grammar|punctuation|vocabulary|organi[sz]|coheren|quotation|relevant|appropriate|suitable|valid"
    r"|clear|supporting)"
)


def _is_statement(subject: str, note: Note) -> bool:
    """Whether a note's subject is what an answer says, as with 「光がないこと」のみ, and not what it lacks."""
    return note.kind == "partly" and subject.endswith("こと")


def _as_levels(points: list[_Point], top: float | None) -> list[_Point]:
    """Take "2 marks: …; 1 mark: …" for the levels of one point, where the first alone gives full marks."""
    prices = [point.points or 0 for point in points]
    if len(points) < 2 or not all(prices) or any(point.label or point.among for point in points):
        return points
    is_ladder = all(
        re.match(r"\W*(?:score )?[\d０-９]+ ?(?:点|marks?|points?)? ?[:：…]", point.words[0], re.I) for point in points
    )
    if prices[0] <= max(prices[1:]) or not (prices[0] == top or (top is None and is_ladder)):
        return points
    for lesser in points[1:]:
        points[0].partly += [*(Level(text, lesser.points or 0) for text in lesser.wordings), *lesser.partly]
        points[0].reject += lesser.reject
        points[0].words += lesser.words
    return points[:1]


def _merged(points: list[_Point]) -> list[_Point]:
    """Make one point of the items of "any one of", which are its wordings."""
    kept: list[_Point] = []
    for point in points:
        among = point.among
        is_one = among and (among.count == 1 or (among.each and among.each == among.most))
        same = next(
            (other for other in kept if (is_one and other.among is among) or other.wordings[0] == point.wordings[0]),
            None,
        )
        if same is None:
            kept.append(point)
        else:
            same.wordings += point.wordings
            same.partly += point.partly
            same.reject += point.reject
            same.words += point.words
    return kept


def _price_the_rest(points: list[_Point], top: float | None) -> None:
    """Give each point with no marks of its own its list's, or an even share of what is left."""
    for point in points:
        if point.points is None and (among := point.among):
            members = [other for other in points if other.among is among]
            whole = among.most or (top if len(members) == len(points) else None)
            point.points = among.each or (whole and whole / (among.count or len(members)))
    unpriced = [point for point in points if point.points is None]
    lists = {id(point.among): point.among for point in points if point.among and point.points}
    spent = sum(point.points or 0 for point in points if not point.among)
    spent += sum(
        _cap(among, points) or sum(p.points or 0 for p in points if p.among is among) for among in lists.values()
    )
    counted = sum(1 / _spare(point, points) for point in unpriced)
    for point in unpriced:
        point.points = (
            max(0, top - spent) / counted if top else 1 + max((level.points for level in point.partly), default=0)
        )


def _spare(point: _Point, points: Sequence[_Point]) -> float:
    """How many items its list has for each that counts."""
    among = point.among
    return max(1, sum(other.among is among for other in points) / among.count) if among and among.count else 1


def _cap(among: _List | None, points: Sequence[_Point]) -> float | None:
    """The most that a list's points earn together, if that is less than their sum."""
    prices = sorted((point.points or 0 for point in points if point.among is among), reverse=True)
    most = among and (among.most or (among.count and sum(prices[: int(among.count)])))
    return most if most and most < sum(prices) - 1e-9 else None


def _claim(point: _Point, points: Sequence[_Point]) -> Claim:
    text, *also = dict.fromkeys(point.wordings)
    price, cap = round(point.points or 0, 9), _cap(point.among, points)
    lists = list(dict.fromkeys(id(other.among) for other in points if _cap(other.among, points)))
    # A level that is worth as much as the point is only another wording of it.
    also += [level.text for level in point.partly if level.points >= price and level.text != text]
    return Claim(
        text,
        price,
        also=tuple(dict.fromkeys(also)),
        partly=tuple(dict.fromkeys(level for level in point.partly if 0 < level.points < price and level.text != text)),
        reject=tuple(dict.fromkeys(point.reject)),
        only_if=tuple(place for place, other in enumerate(points, start=1) if any(other is one for one in point.needs)),
        group=chr(ord("A") + lists.index(id(point.among))) if cap else "",
        at_most=cap,
    )


@lru_cache(maxsize=512)
def read_guide(
    guide: str, top: float | None = None, model_answers: tuple[str, ...] = (), prompt: str = "", is_whole: bool = True
) -> Guide:
    """Read a guide whose full marks are `top`. It `is_whole` if it is for all of the question, not for one criterion.

    >>> (claim,) = read_guide("感謝（お礼）を伝えたことに触れている（2点）。「うれしい」だけなら1点。").claims
    >>> claim.text, claim.points, claim.also, claim.partly
    ('感謝を伝えた。', 2.0, ('お礼を伝えた。',), (Level(text='うれしい。', points=1.0),))
    """
    if len(guide) > _LONGEST_GUIDE:
        return Guide(unread=(guide[:40] + "…",))
    reading = _Reading(top, model_answers, Demands(prompt), is_whole)
    for sentence in sentences_of(guide):
        reading.read(sentence)
    top = top or reading.total
    points = _merged(_as_levels(reading.points, top))
    _price_the_rest(points, top)
    unread = [*reading.unread, *(words for point in points if not point.points for words in point.words)]
    points = [point for point in points if point.points]
    return Guide(
        claims=tuple(_claim(point, points) for point in points),
        sources=tuple(" / ".join(_distinct(point.words)) for point in points),
        rules=tuple(reading.rules),
        judged=tuple(dict.fromkeys(reading.judged)),
        unread=tuple(dict.fromkeys(unread)),
        total=reading.total,
    )


def _distinct(words: Sequence[str]) -> list[str]:
    """Leave out a bracketed note, which its sentence shows already."""
    return [each for at, each in enumerate(words) if not any(each in earlier for earlier in words[:at])]
