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
    NUMBER,
    QUOTED,
    Sentence,
    leading_price,
    masked,
    number_of,
    priced_parts,
    sentences_of,
    split_outside,
)
from konkyo._text.guides.notes import Note, labels_in, note_in, priced_note
from konkyo._text.guides.points import Listing, Point, settled
from konkyo._text.words import language_of

_LONGEST_GUIDE, _LONGEST_SENTENCE = 6000, 400
_ASIDE = re.compile(r"^(?:ただし|但し|なお|また(?!は)|注[):]|\*|(?:however|but|note|NB)\b[:,]?)[、 ]*", re.I)
_USING_WORDS = re.compile(r"(?:「[^「」]+」[と、・]*)+(?:という|の)?(?:語句?|言葉)?を(?:用い|使っ)て、?(?=.{6,}こと)")
_REST_OF_FRAME = re.compile(r"[、 ]*(?:について|[をがにのと])[^「」\d]{0,16}|[^「」\d]{0,4}|[ -]*(?:both|all) \w+")
_NAMED = rf"(?:{LABEL}|the (?:first|second|third) (?:point|mark))"
_WITHIN = re.compile(r"(?:\d+字以上)?\d+字以内で、")
_SOME_OF_THESE = re.compile(rf"(?<=[)と])の?(?:うち|中から)、?(?:いずれか)?({NUMBER})つ(?:まで|以上|[がを][^、]+)?$")
_HEADING = re.compile(r"\w{1,12}(?: \w+){0,2} ?:|\[\w{1,12}\]")
_QUALITIES = re.compile(
    r"論理|一貫|構成|段落|表記|表現|文体|文法|誤字|語彙|文意|文として|自分の|具体[例的]|説得力|根拠|丁寧|字数|文末|"
    r"(?i:quality|spelling|grammar|punctuation|vocabulary|organi[sz]|coheren|quotation|relevant|appropriate|suitable"
    r"|valid|clear|supporting)"
)
_DESCRIBES_A_FAULT = re.compile(
    r"(?:[がの]な[いく]|ていない|ておらず|なけれ|欠[けく]|抜け|不十分|不明|曖昧|あいまい|逆|誤[っり]|矛盾|以外|ずに"
    r"|写し|抜き出し)|\b(?:without|but not?|no \w+ (?:is|are) given|unless|missing|omit\w*|vague|incomplete"
    r"|partial\w*|contradict\w*|cop(?:y|ied|ies)|lifted|reversed|wrong|incorrect)\b",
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
    points: list[Point] = field(default_factory=list)
    rules: list[tuple[str, Rule]] = field(default_factory=list)
    judged: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    total: float | None = None
    among: Listing | None = None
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
        if note is None and _HEADING.fullmatch(text):
            self.among, self.heading, self.is_lost = Listing(), None, False
            return True
        # 「②『A』なら2点」 opens a point of its own.
        is_own = (sentence.label or not self.points) and not re.search(r"のみ|だけ|\b(?:only|alone|just)\b", text)
        if note is None or (note.kind in ("partly", "either") and is_own and not (self.among and not note.subject)):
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
            re.search("誤字|脱字|文意|文として|意味(?:が通|不明)|文末|字数|spelling|grammar|illegible", text)
        ):
            self.judged.append(sentence.words)
        return is_judged

    def _add_points(self, sentence: Sentence, text: str) -> bool:
        language, label = _language(text), sentence.label
        if limit := _WITHIN.match(text):
            self.demands.stated, text = limit[0], text[limit.end() :]
            self.judged.append(limit[0].rstrip("、"))
        if closing := _SOME_OF_THESE.search(text):
            self.among, text = Listing(count=number_of(closing[1])), text[: closing.start()]
        lead = leading_price(text)
        parts = list(priced_parts(lead[1] if lead else text))
        if lead and not any(points for _, points, _ in parts):
            parts = [(lead[1], lead[0], False)]
        elif re.match("full (?:marks|credit)", text, re.I) and len(parts) == 1:
            parts = [(parts[0][0], parts[0][1] or self.top, False)]
        if parts[1:] and parts[-1][1] is None and _REST_OF_FRAME.fullmatch(parts[-1][0]):
            parts.pop()
        heading, self.heading = self.heading, None
        if heading and label is None:
            label, price = heading.label, next(priced_parts(heading.text))[1]
            parts = [(part, price if points is None else points, each) for part, points, each in parts]
        elif heading:
            self.among = Listing(most=next(priced_parts(heading.text))[1])
        if lead and self.points and (note := priced_note(lead[1], lead[0], language is japanese)):
            return self._price(sentence, note) if note.kind == "all" else self._qualify(sentence, note)
        if len(parts) == 1 and (price := parts[0][1]) and self._is_lesser(sentence, price):
            return self._qualify(
                sentence, Note("partly", re.sub("(?:なら|の?場合|の?もの)は?$", "", parts[0][0]), price)
            )
        last = self.points[-1] if self.points else None
        if last and last.among is self.among and sentence.opens_line and _bullet_of(label) != _bullet_of(last.label):
            self.among = None
        before, is_whole = len(self.points), True
        for part, points, each in parts:
            if using := _USING_WORDS.match(part):
                self.judged.append(using[0].rstrip("、"))
                part = part[using.end() :]
            is_point = points is not None or label is not None or self.among is not None
            pieces = language.separate_points(part)
            shares = points is not None and not each and len(pieces) > 1
            among = Listing(most=points, is_shared=True) if shares else self.among
            for piece in pieces:
                if (
                    points != 0
                    and (found := language.wordings(piece, self.model_answers, is_point))
                    and not self._is_fault(piece)
                ):
                    self.points.append(Point(found, None if shares else points, label, among, [sentence.words]))
                elif points is not None or len(self.points) == before or not _REST_OF_FRAME.fullmatch(piece):
                    is_whole = False
        for point in self.points[before:] if "完答" in text else ():
            point.needs += [other for other in self.points[before:] if other is not point]
        self.is_lost = len(self.points) == before and (label is not None or parts[0][1] is not None) if parts else False
        if len(self.points) > before:
            if heading:
                self.unread = [words for words in self.unread if words != heading.words]
            return is_whole
        if parts and (parts[0][1] or language.is_about_the_writing(parts[0][0])) and re.search(_QUALITIES, text):
            self.judged.append(sentence.words)
            return True
        if len(parts) == 1 and len(parts[0][0]) <= 14 and (label or parts[0][1] or text.endswith(":")):
            self.heading = sentence
        return False

    def _is_lesser(self, sentence: Sentence, price: float) -> bool:
        """Whether the sentence goes on from a listed point, to say what earns fewer marks."""
        last = self.points[-1] if self.points and not self.is_lost else None
        follows = last and last.label is not None and sentence.label is None and price < (last.points or 0)
        return bool(follows and re.search(r"(?:なら|場合は?|ものは)、?\d|marks? (?:if|for)\b", sentence.text))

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
            self.among = last.among or Listing()
            for point in self.points:
                point.among = point.among or self.among
        elif not is_open or self.among is None:
            self.among = Listing()
        among = self.among
        among.each, among.count, among.most = (
            note.points or among.each,
            note.count or among.count,
            note.most or among.most,
        )
        items = split_outside(r",? or |, (?:and )?| / |、", note.subject)
        among.is_inline = among.is_inline or bool(items)
        is_read = [self._add_points(sentence._replace(label="", words=item), item) for item in items]
        return all(is_read)

    def _labelled(self, labels: Sequence[str]) -> list[Point]:
        """The points with these labels. Where none has a label, a number is a place."""
        if any(point.label for point in self.points):
            return [point for point in self.points if point.label in labels]
        return [point for place, point in enumerate(self.points, start=1) if str(place) in labels]

    def _depend(self, sentence: Sentence, note: Note) -> bool:
        own = self._labelled(labels) if (labels := labels_in(note.subject)) else self.points[-1:] * (not self.is_lost)
        if not note.subject and note.labels and sentence.opens_line:
            own = [point for point in self.points if point not in self._labelled(note.labels)]
        earlier = self.points[: self.points.index(own[0])] if own else []
        needed = self._labelled(note.labels)
        if not note.labels and (len(earlier) == 1 or "previous" in sentence.text):
            needed = earlier[-1:]
        if not needed or len(needed) < len(note.labels) or any(point in needed for point in own):
            return False
        for point in own:
            point.needs += needed
            point.words.append(sentence.words)
        return bool(own)

    def _qualify(self, sentence: Sentence, note: Note) -> bool:
        """Add other wordings, lesser ones or refused ones to the point that the note is about."""
        subject, owners = note.subject, self.points[-1:] * (not self.is_lost)
        if named := re.match(rf"({LABEL})(?:は|で|について|:| )、?(?=.)|.+( for {_NAMED})$", subject):
            if labelled := self._labelled(labels_in(named[1] or named[2][5:].removeprefix("the "))):
                owners, subject = labelled, subject[named.end() :] if named[1] else subject[: named.start(2)]
        elif note.kind in ("partly", "either") and re.fullmatch(
            rf"(?:{LABEL}|[、・,かとや]|のみ|または| or )+", subject
        ):
            # 「①のみは2点」 prices a point.
            for point in (labelled := self._labelled(labels_in(subject))):
                point.points = note.points
            return bool(labelled)
        if note.kind == "either" and self.among and self.among.count and not subject:
            self.among.each = note.points
            return True
        if not owners:
            return note.kind == "accept" and not self.is_lost and self._add_points(sentence._replace(label=""), subject)
        owner, language = owners[-1], _language(subject or owners[-1].wordings[0])
        siblings = [point for point in self.points if point.words[0] == owner.words[0]]
        if note.kind == "either" and (
            len(siblings) > 1 or (not subject and len(self.points) == 2 and (sentence.opens_line or not owner.points))
        ):
            self._either_of(siblings if len(siblings) > 1 else self.points, note.points or 0, sentence)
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
            if (sentence.opens_line or (owner.among and owner.among.is_inline)) and not named:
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
            if not named and 0 < (owner.points or 0) <= (note.points or 0):
                # Part marks are of a point that is worth more.
                owner = next((p for p in reversed(self.points) if (p.points or 0) > (note.points or 0)), owner)
            if len(self.points) > 1 and 0 < (owner.points or 0) <= (note.points or 0) and not QUOTED.search(subject):
                return False
            owner.partly += [Level(text, note.points or 0) for text in found]
        for point in owners if note.kind == "reject" else [owner]:
            point.words += [sentence.words] * bool(found)
        return bool(found)

    def _either_of(self, parts: list[Point], each: float, sentence: Sentence) -> None:
        """Price the parts of a point. Where both earn more than the sum, they are its lesser levels."""
        first = parts[0]
        whole = (first.among and first.among.most) or (self.top if len(parts) == len(self.points) else None)
        if any(point.points for point in parts) or not whole or whole == each * len(parts):
            for point in parts:
                point.points = point.points or each
                point.words.append(sentence.words)
            return
        first.partly += [Level(text, each) for point in parts for text in point.wordings]
        first.wordings = [" ".join(point.wordings[0] for point in parts).replace("。 ", "。")]
        first.points, first.among = whole, None
        first.words.append(sentence.words)
        self.points = [point for point in self.points if point not in parts[1:]]

    def _accepted(self, subject: str, named: Sequence[str], owner: Point) -> list[str]:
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

    def _nearest(self, text: str) -> Point:
        """The point that shares most wording with a note. It is the last one, unless another clearly does."""
        size = 2 if _language(text) is japanese else 5
        pieces = {
            piece
            for at in range(len(text))
            if re.fullmatch(rf"[^\Wぁ-ん]{{{size}}}", piece := text[at : at + size].lower())
        }
        return max(reversed(self.points), key=lambda point: sum(piece in point.wordings[0].lower() for piece in pieces))


def _bullet_of(label: str | None) -> bool | None:
    """Tell a labelled point, a bulleted one and a plain line apart. A list holds one kind."""
    return None if label is None else label == ""


def _is_statement(subject: str, note: Note) -> bool:
    """Whether a note's subject is what an answer says, as with 「光がないこと」のみ, and not what it lacks."""
    return note.kind == "partly" and subject.endswith("こと")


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
    claims, left = settled(reading.points, top or reading.total)
    return Guide(
        claims=tuple(claims),
        sources=tuple(claims.values()),
        rules=tuple(reading.rules),
        judged=tuple(dict.fromkeys(reading.judged)),
        unread=tuple(dict.fromkeys([*reading.unread, *left])),
        total=reading.total,
    )
