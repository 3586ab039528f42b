"""Write the class page: the test's statistics, and each question's commonest wrong answers. It names nobody."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median
from typing import NamedTuple

import numpy as np

from konkyo._core.records import Answer, Result, Span
from konkyo._core.rubric import Rubric
from konkyo._core.scan import UNREAD
from konkyo._files import Roster, Student, roster_of
from konkyo._files.sheets.layout.headers import tidy
from konkyo._reports.class_figures import figures_of
from konkyo._reports.page import page_language, write_page
from konkyo._reports.questions import CriterionView, QuestionView, Row
from konkyo._reports.student_marks import Line, class_marks
from konkyo._text.wording import fold, fold_with_places, is_whole
from konkyo._text.words import is_blank, join_spans, language_of, morphemes
from konkyo.scorers._ridge import likeness

_MASK = "○○"
_BETWEEN_PARTS = re.compile(r"[\s,，、・･=＝()（）/]+")
_HONORIFIC = re.compile("さん|くん|君|ちゃん|先輩|先生")
_SIGNED_BEFORE = re.compile(r"(?:\A|[。.!?(]|by|私は|僕は|名前は|番)\Z")
_SIGNED_AFTER = re.compile(r"(?:です|より)?(?:[。.)]|\Z)")
_EMAIL = re.compile(r"[a-z0-9._+-]{1,64}@[a-z0-9-]+(?:\.[a-z0-9-]+)+")
_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}
_SHORTEST_ID, _SHORTEST_IN_KANA = 5, 3
_ENGLISH_WORD = re.compile(
    "an|bill|black|brown|de|do|field|gray|green|grey|he|hill|hope|long|low|mark|may|moon|park|price|rain|rice|rich"
    "|rock|rose|sky|snow|so|spring|stone|strong|summer|sun|white|will|winter|wood|young"
)
"""Names that, in small letters, are everyday words."""

_MOST_KINDS, _MOST_SHORT_KINDS = 8, 5
_MOST_CANDIDATES = 400
_LEAST_LIKENESS = 0.4
_SHORTEST_SENTENCE = 10
"""Below this, one character makes another answer: 25 and 2.5, 凝結 and 凝固."""

_SHORT = ("partly", "missed", "deducted")


class _Word(NamedTuple):
    start: int
    end: int
    name: str
    """姓, 名 or 一般 where the dictionary takes it for a person's name; otherwise empty."""
    reading: str


def _words(text: str) -> list[_Word]:
    entries = ((start, end, [*entry.split(","), ""]) for start, end, entry in morphemes(text, "unidic"))
    return [_Word(start, end, fields[3] * (fields[2] == "人名"), fields[6]) for start, end, fields in entries]


def _plain(text: str) -> str:
    return fold(text).translate(_HIRAGANA)


def _parts(name: str) -> Iterator[str]:
    """The family and given names. The dictionary splits 山田太郎, and tells that 山田 is also written やまだ."""
    parts = [fold(part) for part in _BETWEEN_PARTS.split(name) if part]
    yield from parts
    for part in (part for part in parts if language_of([part]) == "ja"):
        words = _words(part)
        if words[0].name == "姓" or (len(parts) == 1 and len(part) > 2):
            cut = words[0].end if words[0].name == "姓" else 2
            yield from (part[:cut], part[cut:])
        yield from (word.reading for word in words if word.name and len(word.reading) >= _SHORTEST_IN_KANA)


def _occurrences(text: str, sought: Iterable[str]) -> Iterator[tuple[str, int, int]]:
    for word in (word for word in sought if word in text):
        spans = (found.span() for found in re.finditer(re.escape(word), text))
        yield from ((word, start, end) for start, end in spans if is_whole(text, start, end))


class Names:
    """The names, ids and e-mail addresses of a class."""

    def __init__(self, students: Iterable[Student]) -> None:
        self._whole, self._parts = set[str](), set[str]()
        for student in students:
            parts = [part for part in _BETWEEN_PARTS.split(student.name) if part]
            if len(parts) > 1:
                orders = (parts, parts[::-1])
                self._whole |= {_plain(gap.join(order)) for order in orders for gap in ("", " ", ", ", "・")}
            if len(student.id) >= _SHORTEST_ID:
                self._whole.add(_plain(student.id))
            named = (_plain(part) for part in _parts(student.name))
            # An initial, a lone kana or a number names nobody.
            self._parts |= {part for part in named if not re.fullmatch(r"[a-zぁ-ゖ]?\.?|\d+", part)}

    def masked(self, text: str, subject: str) -> str:
        """Put ○○ for each name. A word of `subject`, the question and its rubric, stays, as 織田 does in history."""
        folded, places = fold_with_places(text)
        plain, subject, words = folded.translate(_HIRAGANA), _plain(subject), _words(folded)
        starts, ends = {word.start for word in words}, {word.end for word in words}
        tagged = {(word.start, word.end) for word in words if word.name}

        def is_name(part: str, start: int, end: int) -> bool:
            if honorific := _HONORIFIC.match(plain, end):
                return part + honorific[0] not in subject
            if any(_occurrences(subject, [part])):
                return False
            if language_of([part]) != "ja":
                return not _ENGLISH_WORD.fullmatch(part) or text[places[start][0]].isupper()
            if len(part) > 1:
                # A name in kanji is found even where the dictionary cuts it wrongly.
                return not re.search("[ぁ-ゖ]", part) or (start in starts and end in ends)
            # 森 and 光 are words too, so one kanji must be used as a name, or as a signature after other words.
            is_signature = _SIGNED_BEFORE.search(plain, 0, start) and _SIGNED_AFTER.match(plain, end)
            return (start, end) in tagged or bool(is_signature and len(words) > 3)

        found: list[Span] = [email.span() for email in _EMAIL.finditer(plain)]
        found += [(start, end) for _, start, end in _occurrences(plain, self._whole)]
        found += [(start, end) for part, start, end in _occurrences(plain, self._parts) if is_name(part, start, end)]
        # Somebody whom the sheet does not list, or lists by number alone.
        found += [span for span in tagged if _HONORIFIC.match(plain, span[1]) and is_name(plain[slice(*span)], *span)]
        for start, end in reversed(join_spans(text, ((places[start][0], places[end - 1][1]) for start, end in found))):
            text = text[:start] + _MASK + text[end:]
        return text


@dataclass(frozen=True, slots=True)
class WrongAnswer:
    """`same` holds those who wrote it, but for width, spacing and a full stop. All have the same scores."""

    same: Sequence[Row]
    alike: Sequence[Sequence[Row]]
    """Other wordings, the nearest first."""
    same_scores: int
    """How many fell short in just this way, in whatever words."""

    @property
    def students(self) -> int:
        return len(self.same) + sum(map(len, self.alike))


def _wording(row: Row) -> str:
    return tidy(row.answer.text).rstrip("。. ")


def _scores(row: Row) -> tuple[float, ...]:
    return tuple(mark.score for _, mark in sorted(row.result.criteria.items()))


def _by_wording(rows: Sequence[Row]) -> dict[tuple[str, tuple[float, ...]], list[Row]]:
    by_wording: dict[tuple[str, tuple[float, ...]], list[Row]] = {}
    written = Counter(row.answer.text for row in rows)
    for row in sorted(rows, key=lambda row: (_wording(row), -written[row.answer.text], row.answer.text, _scores(row))):
        by_wording.setdefault((_wording(row), _scores(row)), []).append(row)
    return by_wording


def commonest(rows: Sequence[Row]) -> list[WrongAnswer]:
    """Take the wording that most students are near, set those aside, and go on. Nobody is counted twice.

    In a class most sentences are written once. So a tie goes to the scores that most students share and no kind has
    shown yet, and never by the order of the sheet, which would tell who wrote what.
    """
    by_wording = _by_wording(rows)
    groups = sorted(by_wording.values(), key=len, reverse=True)
    if not groups:
        return []
    texts = [_wording(group[0]) for group in groups]
    nearness = likeness(texts, language_of(texts), _MOST_CANDIDATES)
    leading = len(nearness)
    patterns = {scores: number for number, (_, scores) in enumerate(by_wording)}
    pattern = np.array([patterns[_scores(group[0])] for group in groups])
    is_sentence = np.array([len(text) >= _SHORTEST_SENTENCE for text in texts])
    may_join = (pattern == pattern[:leading, None]) & is_sentence & is_sentence[:leading, None]
    is_near = may_join & (nearness >= _LEAST_LIKENESS)
    np.fill_diagonal(is_near, True)
    uncounted, found = np.array(list(map(len, groups))), list[WrongAnswer]()
    with_pattern = np.bincount(pattern, weights=uncounted).astype(int)
    unshown, typical = with_pattern.copy(), (nearness * (pattern == pattern[:leading, None])) @ uncounted
    while uncounted[:leading].any() and len(found) < _MOST_KINDS:
        students = np.where(uncounted[:leading] > 0, is_near @ uncounted, 0)
        centre = int(np.lexsort((-typical, -unshown[pattern[:leading]], -students))[0])
        members = np.flatnonzero(is_near[centre] & (uncounted > 0))
        others = sorted(set(members) - {centre}, key=lambda member: (-nearness[centre, member], member))
        found.append(
            WrongAnswer(groups[centre], [groups[other] for other in others], int(with_pattern[pattern[centre]]))
        )
        uncounted[members] = unshown[pattern[centre]] = 0
    return found


@dataclass(frozen=True)
class _Section:
    question: QuestionView
    lines: Sequence[Line]
    names: Names

    @property
    def is_written(self) -> bool:
        return self.lines[0].is_written

    @property
    def awaiting(self) -> int:
        return sum(line.sign == "awaited" for line in self.lines)

    @cached_property
    def rows(self) -> list[Row]:
        """Those with a final mark."""
        return [line.row for line in self.lines if line.row and line.sign != "awaited"]

    @cached_property
    def marked(self) -> QuestionView:
        """The question, with the totals of those who sat the test."""
        return replace(self.question, final_totals=Counter(row.result.total for row in self.rows))

    @property
    def median(self) -> float:
        return median(row.result.total for row in self.rows)

    @property
    def blank(self) -> int:
        return sum(is_blank(row.answer.text) for row in self.rows)

    def verdicts(self, criterion: CriterionView) -> list[str]:
        marks = (row.result.criteria.get(criterion.name) for row in self.rows)
        return [criterion.verdict(mark.score) for mark in marks if mark]

    def short_on(self, row: Row) -> list[CriterionView]:
        criteria = self.question.criteria
        return [criteria[n] for n, mark in row.result.criteria.items() if criteria[n].verdict(mark.score) in _SHORT]

    @cached_property
    def wrong(self) -> list[Row]:
        return [row for row in self.rows if self.short_on(row) and not is_blank(row.answer.text)]

    @property
    def commonest(self) -> list[WrongAnswer]:
        legible = [row for row in self.wrong if not (row.answer.scan and row.answer.text == UNREAD)]
        if self.is_written:
            return commonest(legible)
        # In a short answer every letter counts, so like wordings are not joined.
        groups = sorted(_by_wording(legible).values(), key=len, reverse=True)
        return [WrongAnswer(group, (), len(group)) for group in groups[:_MOST_SHORT_KINDS]]

    def quoted(self, row: Row) -> str:
        rubric = self.question.rubric
        subject = [rubric.prompt, *rubric.model_answers]
        for criterion in rubric.criteria.values():
            subject += [criterion.description, *criterion.key_phrases, *(claim.text for claim in criterion.claims)]
        return self.names.masked(row.answer.text, " / ".join(subject)).strip()


def write_class_page(
    path: str | os.PathLike[str],
    answers: Iterable[Answer],
    results: Iterable[Result],
    *,
    rubric: Rubric | None = None,
    language: str | None = None,
    exam: str = "",
    roster: Roster | None = None,
) -> None:
    """Write one HTML file. Absent students are left out, and answers that await review are counted apart."""
    answers = answers if isinstance(answers, Sequence) else list(answers)
    roster = roster or roster_of(answers)
    marks, names = class_marks(answers, results, rubric, roster), Names(roster.students)
    sections = [
        _Section(question, marks.lines[question.name], names)
        for question in marks.questions
        if marks.lines[question.name] and not (question.rubric.award or question.rubric.marks_only)
    ]
    language = page_language(language, (answer.text for answer in answers))
    context = {"marks": marks, "figures": figures_of(marks), "sections": sections}
    context["is_handwritten"] = any(answer.scan for answer in answers)
    write_page(path, "class.html", language=language, exam=exam, **context)
