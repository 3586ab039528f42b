"""Set an answer's statements against those of the rubric's claims, and tell a teacher of a reversal."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from konkyo._core.messages import Text, join, tr
from konkyo._core.records import Reason, Span
from konkyo._text.phrases import whole_phrases
from konkyo._text.statements.record import EXISTS, Statement, Words, is_end
from konkyo._text.words import language_of

Kind = Literal["denial", "affirmation", "direction", "comparison", "cause", "both"]
"""An affirmation drops the right answer's own negation."""

_MOST_TOLD = 2
_LONGEST_QUOTATION = 70

_MOST_IN_A_CLAIM = 12
"""A text with more statements is a passage, in which some word will clash with an answer's by chance."""
_LIKE_A_PASSAGE = 0.4
_LIKE_FOR_SURE = 0.25
_UNCERTAIN = ("would", "could", "may", "might")

_Clause = Sequence[Statement]


@dataclass(frozen=True, slots=True)
class Reversal:
    kind: Kind
    spans: tuple[Span, ...]
    """The answer's words, in order."""
    against: str | None = None
    """The claim or model answer that it goes against; None where it goes against the credited answers."""
    against_span: Span | None = None
    """The words of `against` that it goes against."""
    sure: bool = False
    """It plainly denies the rubric's word, or gives its antonym, and of the same thing. Otherwise it is a doubt."""


def _quoted(text: str, span: Span) -> str:
    words = " ".join("".join(c if c.isprintable() else " " for c in text[span[0] : span[1]]).split())
    return words if len(words) <= _LONGEST_QUOTATION else f"…{words[-_LONGEST_QUOTATION:]}"


def _message(text: str, reversal: Reversal) -> Text:
    spans = reversal.spans
    if language_of([text]) == "ja":
        # JUMAN's words may end inside a 文節.
        spans = tuple(
            (phrases[0][0], phrases[-1][1]) if (phrases := whole_phrases(text, [s], "ja")) else s for s in spans
        )
    words = join((tr("“{words}” §quoted", words=_quoted(text, span)) for span in spans), " and ", "と")
    right = tr("what the credited answers say")
    if reversal.against is not None:
        quoted = _quoted(reversal.against, reversal.against_span or (0, len(reversal.against)))
        right = tr("the rubric's “{words}”", words=quoted)
    return {
        "denial": tr("{words} may deny {right}.", words=words, right=right),
        "affirmation": tr("{words} lacks the negation in {right}.", words=words, right=right),
        "direction": tr("{words} may say the opposite of {right}.", words=words, right=right),
        "comparison": tr("{words} may swap the two sides of {right}.", words=words, right=right),
        "cause": tr("{words} may swap the cause and the effect in {right}.", words=words, right=right),
        "both": tr("It says both {words}.", words=words),
    }[reversal.kind]


def reversal_reason(text: str, reversals: Sequence[Reversal]) -> Reason:
    """One reason for all the reversals found in a text, naming the words of the surest."""
    told: dict[tuple[Span, ...], Reversal] = {}
    for reversal in sorted(reversals, key=lambda reversal: not reversal.sure):
        told.setdefault(reversal.spans, reversal)
    return Reason("guard.reversal", join(_message(text, reversal) for reversal in list(told.values())[:_MOST_TOLD]))


@dataclass(frozen=True)
class Source:
    text: str
    statements: Sequence[Statement]
    is_claim: bool
    """False for a model answer and for the prompt."""

    @cached_property
    def senses(self) -> Words:
        """A statement that has none of these, as a sense or as an opposite, matches nothing here."""
        return frozenset(sense for right in self.statements for sense in right.senses | right.opposites)

    @cached_property
    def links(self) -> list[tuple[_Clause, _Clause]]:
        return list(_links(self.statements))

    @property
    def is_passage(self) -> bool:
        return len(self.statements) > _MOST_IN_A_CLAIM


class Finding(NamedTuple):
    reversal: Reversal
    likeness: float
    """The share of their other words that the two clauses have in common."""
    wording: str
    """The same for every answer that goes against the rubric in the same words."""


def _side(statement: Statement) -> Words:
    return statement.about | statement.setting


def _others(statement: Statement) -> Words:
    return _side(statement) | statement.than


def _likeness(said: Statement, right: Statement, same_thing: bool) -> float:
    return (len(_others(said) & _others(right)) + same_thing) / (len(_others(said) | _others(right)) + 1)


class _Match(NamedTuple):
    """An answer's statement and a right one that say the same, or the reverse."""

    kind: Kind | None
    """None where they agree."""
    same_thing: bool
    said: Statement
    right: Statement
    source: Source

    @property
    def shared(self) -> Words:
        return _others(self.said) & _others(self.right)

    @property
    def likeness(self) -> float:
        return _likeness(self.said, self.right, self.same_thing)


def _labels(words: Words) -> Words:
    """The A and the 2 of "bulb A" and "step 2"."""
    return frozenset(word for word in words if word.isascii() and (len(word) == 1 or word.isdigit()))


def _swaps_sides(said: Statement, right: Statement) -> bool:
    """Whether it speaks of the second of the two things that the right statement compares."""
    first, second = _side(right) - right.than, right.than - _side(right)
    if said.than & first and not said.than & second:
        return bool(_side(said) & second) or not _side(said) & first
    return bool(said.about & second) and not (said.about & first or said.than & second)


def _relation(said: Statement, right: Statement, swapped: bool) -> Kind | bool:
    """How the two conflict; or else whether they agree."""
    if said.means(right):
        if said.denied != right.denied:
            return swapped or ("denial" if said.denied else "affirmation")
        return "comparison" if swapped else True
    if said.denied or right.denied:
        return said.denied != right.denied and not swapped
    return swapped or "direction"


def _match(said: Statement, right: Statement, source: Source) -> _Match | None:
    if not (said.means(right) or said.is_antonym_of(right)):
        return None
    ours, theirs = _others(said), _others(right)
    if said.about and right.about and ours.isdisjoint(theirs):
        return None
    if _labels(ours) - theirs and _labels(theirs) - ours:
        return None
    swapped = bool(right.than and right.opposites) and _swaps_sides(said, right)
    same_thing = bool(said.about & right.about) or swapped or (said.word == right.word and not ours | theirs)
    if not same_thing and said.about and right.about:
        # One verb takes many subjects, but 高い and ある take any.
        same_verb = said.word == right.word != EXISTS and not any(map(is_end, said.senses))
        if not (same_verb or (said.about & theirs and right.about & ours)):
            return None
    relation = _relation(said, right, swapped)
    if relation is True:
        return _Match(None, same_thing, said, right, source)
    # To mention "the gap" is not to say that there is one.
    idle = (said.names and relation == "affirmation") or ((said.supposed or right.names) and not same_thing)
    return None if relation is False or idle else _Match(relation, same_thing, said, right, source)


def _matches(said: Statement, sources: Sequence[Source]) -> list[_Match]:
    senses = said.senses | said.opposites
    related = (source for source in sources if not senses.isdisjoint(source.senses))
    pairs = ((right, source) for source in related for right in source.statements)
    return [match for right, source in pairs if (match := _match(said, right, source))]


def _outweighs(conflict: _Match, agreements: Sequence[_Match]) -> bool:
    """Whether a conflict stands where the rubric says both (平地では高く、山では低い), by the other words."""
    rivals = [m for m in agreements if m.same_thing or m.shared or not conflict.same_thing]
    if rivals and conflict.said.names:
        return False
    telling = conflict.shared.difference(*(rival.shared for rival in rivals))
    return all(telling and rival.shared <= conflict.shared for rival in rivals)


def _is_plain(conflict: _Match) -> bool:
    said, right = conflict.said, conflict.right
    if said.supposed or right.supposed or said.modal in _UNCERTAIN or conflict.source.is_passage:
        return False
    half_a_comparison = right.than and not (said.about & right.about or said.than & _side(right))
    return conflict.same_thing and conflict.likeness >= _LIKE_FOR_SURE and not half_a_comparison


def _links(statements: Sequence[Statement]) -> Iterator[tuple[_Clause, _Clause]]:
    """Each clause that is given as a cause, with its effect."""
    clauses: dict[int | None, list[Statement]] = {}
    for statement in statements:
        clauses.setdefault(statement.clause, []).append(statement)
    return ((cause, clauses[cause[-1].effect]) for cause in clauses.values() if cause[-1].effect in clauses)


def _tells_of(clause: _Clause, right_clause: _Clause, source: Source) -> bool:
    found = (_match(said, right, source) for said in clause for right in right_clause if not right.names)
    return any(match and match.same_thing for match in found)


def _cover(statements: Sequence[Statement]) -> Span:
    return min(s.span[0] for s in statements), max(s.span[1] for s in statements)


@dataclass(frozen=True)
class RightStatements:
    """What the rubric says for one criterion."""

    sources: Sequence[Source]
    background: Sequence[Source]
    """The prompt and the other criteria. An answer may say what they do, and nothing is held against it by them."""

    @cached_property
    def _for_other_criteria(self) -> set[int]:
        """The model answers' statements that only another criterion claims."""

        def claimed(statement: Statement, sources: Sequence[Source]) -> bool:
            return any(not m.kind and m.same_thing and m.source.is_claim for m in _matches(statement, sources))

        every = (statement for source in self.sources for statement in source.statements)
        return {id(s) for s in every if claimed(s, self.background) and not claimed(s, self.sources)}

    @cached_property
    def _vocabulary(self) -> Words:
        """The things that the question is about. One that it only compares them with is another case."""
        every = [statement for source in (*self.sources, *self.background) for statement in source.statements]
        return frozenset(word for statement in every for word in (statement.word, *_side(statement)))

    def _is_of_another_case(self, conflict: _Match, conditions: Sequence[Statement]) -> bool:
        """Whether it speaks of another case: 平地では気圧が高い may be in a right answer on a mountain."""
        sources = [*self.sources, *self.background]
        strange = conflict.said.case - _others(conflict.right) - self._vocabulary
        return bool(strange) or any(all(m.kind for m in _matches(condition, sources)) for condition in conditions)

    def _conflicts(self, said: Statement, matches: Sequence[_Match]) -> list[tuple[_Match, bool]]:
        """The statement's closest conflict with each source, and whether that is sure."""
        agreements = [match for match in matches if not match.kind]
        if len(agreements) == len(matches):
            return []
        conflicts = [
            match
            for match in matches
            if match.kind
            and id(match.right) not in self._for_other_criteria
            and _outweighs(match, agreements)
            and (match.likeness >= _LIKE_A_PASSAGE or not match.source.is_passage)
        ]
        given = [m.likeness for m in _matches(said, self.background) if not (m.kind or m.right.supposed)]
        closest = {}
        for match in sorted(conflicts, key=lambda match: (_is_plain(match), match.likeness)):
            plain = _is_plain(match)
            if not given or (plain and max(given) <= match.likeness):
                closest[match.source.text] = match, plain and not any(m.same_thing for m in agreements)
        return list(closest.values())

    def _swapped_causes(self, statements: Sequence[Statement]) -> Iterator[Finding]:
        links = [(source, *link) for source in self.sources for link in source.links]
        for cause, effect in _links(statements) if links else ():
            for source, first, second in links if cause[-1].link == "cause" else ():
                in_order = (_tells_of(cause, one, s) and _tells_of(effect, other, s) for s, one, other in links)
                if _tells_of(cause, second, source) and _tells_of(effect, first, source) and not any(in_order):
                    reversal = Reversal("cause", (_cover([*cause, *effect]),), source.text, _cover([*first, *second]))
                    yield Finding(reversal, 1, f"cause {first[-1].word} {second[-1].word}")

    def _denied_in_other_words(self, said: Statement, affirmed: Collection[int]) -> Iterator[Finding]:
        """Find a denial about a claim's subject, with the claim nowhere made: 沸点は変わらない."""
        if not said.denied or said.supposed or any(not m.kind for m in _matches(said, self.background)):
            return
        for source in self.sources:
            if source.is_passage or any(right.denied for right in source.statements):
                continue
            claimed = [right for right in source.statements if right.about & said.about and not right.supposed]
            if claimed and not any(id(right) in affirmed or id(right) in self._for_other_criteria for right in claimed):
                reversal = Reversal("denial", (said.span,), source.text, _cover(claimed))
                likeness = max(_likeness(said, right, False) for right in claimed)
                yield Finding(reversal, likeness, f"{claimed[0].word} not {said.word}")

    def against(self, statements: Sequence[Statement]) -> list[Finding]:
        matches = [_matches(said, self.sources) for said in statements]
        conflicts = [
            c for said, related in zip(statements, matches, strict=True) for c in self._conflicts(said, related)
        ]
        reversing = {id(conflict.said) for conflict, _ in conflicts}
        agreeing = {
            id(m.right): m for related in matches for m in related if not m.kind and id(m.said) not in reversing
        }
        # "If it were open, it would not light": what follows from the opposite case is only supposed too.
        imagined = {conflict.said.effect for conflict, _ in conflicts if conflict.said.supposed}
        findings = []
        for conflict, sure in (pair for pair in conflicts if pair[0].said.clause not in imagined):
            kind, same_thing, said, right, source = conflict
            assert kind
            conditions = [s for s in statements if s.effect == said.clause and s.supposed and not s.names]
            if said.denied and any(condition.denied for condition in conditions):
                continue  # 光がないと育たない
            sure = sure and not self._is_of_another_case(conflict, conditions)
            spans: tuple[Span, ...] = (said.span,)
            if agreement := agreeing.get(id(right)):
                # 平地では高いが、山では低い sets two cases side by side, and hedges nothing.
                another_case = _side(said) - _side(agreement.said) - _side(right)
                if said.supposed or another_case or source.is_passage or agreement.same_thing > same_thing:
                    continue
                kind, spans = "both", tuple(sorted({said.span, agreement.said.span}))
            reversal = Reversal(kind, spans, source.text, right.span, sure and not agreement)
            wording = f"{right.word} {said.word} {said.denied} {sorted(said.about & _side(right))}"
            findings.append(Finding(reversal, conflict.likeness, wording))
        for said, related in zip(statements, matches, strict=True):
            findings += () if related else self._denied_in_other_words(said, agreeing)
        return [*findings, *self._swapped_causes(statements)]
