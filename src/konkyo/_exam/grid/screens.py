"""Gather waiting cards into a screen, and save it once a person has confirmed it.

A confirmed suggestion's grounds are kept. They are the model's, so nothing that learns or exports marks reads them.
"""

from __future__ import annotations

import math
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, TypeVar

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import Reason, Result
from konkyo._core.rubric import QuestionRubric
from konkyo._exam.grid import GridCard, Kind, Proposal, Screen
from konkyo._exam.grid.suggestions import Suggested, suggest, wording_of
from konkyo._exam.handwriting import handwriting_of
from konkyo._exam.ledger import Criteria, criteria_of, scores_of
from konkyo._exam.marks import Marked, Seen, enter_group, left_to_others, saved_by
from konkyo._exam.progress import question_progress
from konkyo._exam.settings import in_groups
from konkyo._exam.similar_answers import group_variants, hidden_variants, moved_spans
from konkyo._exam.store import Exam, Transaction
from konkyo._exam.store.records import Card, StudentAnswer
from konkyo._text.batch import Array
from konkyo._text.claims import claims_for
from konkyo.decide._rules import apply_rules

MOST_CARDS = 12
MOST_CROPS = 18
"""Only the page knows how large each is, and it leaves those that do not fit for later."""
KINDS: tuple[Kind, ...] = ("sure", "alike", "doubtful", "reversed", "by_eye")
"""Sure answers come first: they cost little, and what they teach settles some of the doubtful ones."""
_K = TypeVar("_K", bound=Hashable)
_FOUND_BY_KONKYO = Reason("evidence.agreed", tr("Konkyo found the grounds, and the marker confirmed the score."))

# The room in a window of 1440 by 900, as grid.css lays it out. In a smaller one the page leaves more cards for later.
_COLUMNS = 3
_LINES = 28
_LETTERS_A_LINE = 52
_BUTTONS_A_LINE = 11
_SMALL_PRINT = 0.75
_LINES_OF_EDGES, _LINES_OF_BUTTONS = 1.2, 1.4


def _grouped_by(key: Callable[[Suggested], _K], cards: Sequence[Suggested]) -> dict[_K, list[Suggested]]:
    groups: dict[_K, list[Suggested]] = {}
    for card in cards:
        groups.setdefault(key(card), []).append(card)
    return groups


def _of_one_kind(waiting: Sequence[Suggested], most: int) -> list[Suggested]:
    """The cards of the first kind that fills a screen. A kind with fewer waits, since more may join it."""
    kinds = _grouped_by(lambda card: card.kind, waiting)
    if 0 < len(last := [*kinds.get("sure", ()), *kinds.get("doubtful", ())]) <= most and "alike" not in kinds:
        # The last few share a screen. Those that may say the opposite never do.
        return last
    present = [kinds[kind] for kind in KINDS if kind in kinds]
    return next((cards for cards in present if len(cards) >= most), present[0])


def _near(seed: Suggested, cards: Sequence[Suggested], likeness: Array) -> list[Suggested]:
    return sorted(cards, key=lambda card: -(card.confidence + likeness[seed.row, card.row]))


def _chained(cards: Sequence[Suggested], likeness: Array) -> list[Suggested]:
    """Order the cards so that each follows the one most like it, so that the eye need only find the difference."""
    chain, rest = [cards[0]], list(cards[1:])
    while rest:
        chain.append(max(rest, key=lambda card: likeness[chain[-1].row, card.row]))
        rest.remove(chain[-1])
    return chain


def next_group(
    waiting: Sequence[Suggested], likeness: Array, given: Mapping[tuple[float, ...], int], most: int = MOST_CARDS
) -> list[Suggested]:
    """Cards of one kind, with the same suggested scores if enough have them.

    `given` counts the marked cards by their scores. The scores given least so far go first, so that the model soon
    has examples of each.
    """
    groups, counts = _grouped_by(lambda card: card.scores, _of_one_kind(waiting, most)), Counter(given)
    order = sorted(groups, key=lambda scores: (-min(len(groups[scores]), most), counts[scores], -sum(scores)))
    first = order[0]
    chosen: list[list[Suggested]] = []
    for scores in sorted(order, key=lambda scores: sum(abs(a - b) for a, b in zip(scores, first, strict=False))):
        if room := most - sum(map(len, chosen)):
            seed = max(groups[scores], key=lambda card: card.confidence)
            chosen.append(_chained(_near(seed, groups[scores], likeness)[:room], likeness))
    chosen.sort(key=lambda group: (sum(group[0].scores), group[0].scores), reverse=True)
    return [card for group in chosen for card in group]


def _lines(text: str, letters: float = _LETTERS_A_LINE) -> int:
    widths = (sum(1 + (unicodedata.east_asian_width(c) in "WFA") for c in line) for line in text.splitlines() or [""])
    return sum(max(1, math.ceil(width / letters)) for width in widths)


def _notes(card: GridCard) -> list[str]:
    """The small print under an answer, about as the page words it."""
    proposals = card.suggested.values()
    unmet = [
        f"Goes against: {unmet.claim}"
        for proposal in proposals
        for unmet in proposal.unmet
        if unmet.contradicted_by or proposal.score > 0
    ]
    rivals = ["Could be"] * any(proposal.rival is not None for proposal in proposals)
    return [*(reason.message for reason in (*card.reasons, *card.rules)), *unmet, *rivals]


def _that_fit(cards: Sequence[GridCard], rubric: QuestionRubric) -> list[GridCard]:
    """The first cards that fit in the window, and always one row."""
    buttons = sum(len(criterion.scores) + 1 for criterion in rubric.criteria.values())
    frame, used = _LINES_OF_EDGES + _LINES_OF_BUTTONS * math.ceil(buttons / _BUTTONS_A_LINE), 0.0
    for start in range(0, len(cards), _COLUMNS):
        used += frame + max(
            _lines(card.text)
            + _SMALL_PRINT * sum(_lines(note, _LETTERS_A_LINE / _SMALL_PRINT) for note in _notes(card))
            for card in cards[start : start + _COLUMNS]
        )
        if start and used > _LINES:
            return list(cards[:start])
    return list(cards)


class _Waiting:
    """The cards of a question that await a person, each with its suggestion. A card stands for its variants too."""

    def __init__(self, db: Transaction, number: int) -> None:
        self.criteria, self.cards = criteria_of(db, in_groups(db, number).name), db.cards.of(number)
        self.wording, self._stored = wording_of(db, number, self.cards), db.suggestions.of(number)

    @cached_property
    def _groups(self) -> dict[int, list[Card]]:
        return {group[0].id: group for group in group_variants(self.cards, self.criteria)}

    @cached_property
    def suggested(self) -> dict[int, Suggested]:
        """By card."""
        found = () if self.criteria.rubric.award else suggest(self.cards, self._stored, self.criteria, self.wording)
        return {card: each for each in found if (card := self.cards[each.row].id) in self._groups}

    def shown(self, suggestion: Suggested) -> GridCard:
        card = self.cards[suggestion.row]
        return GridCard(
            id=card.id,
            version=card.version,
            text=card.text,
            copies=sum(each.copies for each in self._groups[card.id]),
            suggested=suggestion.proposals,
            reasons=suggestion.reasons,
            rules=() if card.blank else tuple(apply_rules(self.criteria.rubric, card.text, {}, card.scan).reasons),
            variants=tuple(each.id for each in self._groups[card.id][1:]),
            handwriting=handwriting_of(card, self.criteria.rubric),
        )


def waiting_cards(db: Transaction, number: int) -> list[GridCard]:
    """All of a question's cards that await a person, the commonest first."""
    waiting = _Waiting(db, number)
    return sorted(
        map(waiting.shown, waiting.suggested.values()),
        key=lambda card: (-card.copies, card.text if card.handwriting else ""),
    )


def screen_of(
    exam: Exam,
    number: int,
    later: Collection[int] = (),
    wanted: Sequence[int] = (),
    taken: Collection[int] = (),
    marker: str = "",
) -> Screen:
    """The next screen, or those of `wanted` that still wait.

    Cards put off until `later` come when no others do, and those that other markers have `taken` after them.
    """
    with exam.snapshot() as db:
        question, progress = _Waiting(db, number), question_progress(db, number)
        never = left_to_others(db, marker)
    criteria = question.criteria
    if not (waiting := {card: suggestion for card, suggestion in question.suggested.items() if card not in never}):
        return Screen("sure", [], progress)
    again = [waiting[card] for card in dict.fromkeys(wanted) if card in waiting]
    given = Counter(tuple(scores_of(criteria.named(card.marks)).values()) for card in question.cards if card.done)
    turn = min((card in taken, card in later) for card in waiting)
    due = [suggestion for card, suggestion in waiting.items() if (card in taken, card in later) == turn]
    images = {each.row: image.position for each in due if (image := question.cards[each.row].image)}
    likeness, most = question.wording.likeness, MOST_CROPS if images else MOST_CARDS
    group = again or next_group(due, likeness, given, most)
    shown, rows = list(map(question.shown, group)), {each.row for each in group}
    rest = [each for each in due if each.row in images and each.row not in rows]
    coming = dict.fromkeys(images[each.row] for each in (*(rest and next_group(rest, likeness, given, most)), *rest))
    return Screen(
        kind=max((suggestion.kind for suggestion in group), key=KINDS.index),
        cards=shown if again or rows & images.keys() else _that_fit(shown, criteria.rubric),
        progress=progress,
        ahead=tuple(coming)[: 3 * MOST_CROPS],
    )


class Confirmed(NamedTuple):
    seen: Seen
    scores: Mapping[str, float]
    suggested: Mapping[str, Proposal]
    """As the screen showed them."""


def _with_underlines(card: Card, criteria: Criteria, confirmed: Confirmed) -> Marked:
    """A confirmed card's marks, with what a person has underlined wherever the score stays."""
    evidence = {
        name: mark.evidence
        for name, mark in criteria.named(card.marks).items()
        if mark.evidence is not None and mark.score == confirmed.scores.get(name)
    }
    return Marked(confirmed.seen, confirmed.scores, evidence)


def _keep_grounds(db: Transaction, card: Card, key: str, proposal: Proposal) -> None:
    spans = [*proposal.evidence, *(span for claim in proposal.unmet for span in claim.contradicted_by)]
    if not all(0 <= start <= end <= len(card.text) for start, end in spans):
        raise InputError(tr("answer {id}: the evidence lies outside the text. Reload the page.", id=card.id))
    if proposal.evidence or proposal.unmet:
        db.suggestions.keep_grounds(card.id, key, proposal)


def _for_variant(confirmed: Confirmed, text: str, variant: Card) -> Confirmed:
    def moved(proposal: Proposal) -> Proposal:
        unmet = tuple(
            replace(claim, contradicted_by=moved_spans(claim.contradicted_by, text, variant.text))
            for claim in proposal.unmet
        )
        return replace(proposal, evidence=moved_spans(proposal.evidence, text, variant.text), unmet=unmet)

    suggested = {name: moved(proposal) for name, proposal in confirmed.suggested.items()}
    return confirmed._replace(seen=Seen(variant.id, variant.version), suggested=suggested)


def _with_variants(db: Transaction, number: int, group: Sequence[Confirmed]) -> list[Confirmed]:
    hidden = hidden_variants(db, number, [confirmed.seen.id for confirmed in group])
    others = (
        _for_variant(confirmed, db.card(confirmed.seen.id).text, variant)
        for confirmed in group
        for variant in hidden[confirmed.seen.id]
    )
    return [*group, *others]


def confirm_in(
    db: Transaction,
    number: int,
    group: Sequence[Confirmed],
    marker: str,
    rubric_version: int,
    reason: str = "",
    request_id: str = "",
) -> int:
    """Enter one question's confirmed cards as one action, and return its number."""
    if action := saved_by(db, group[0].seen, request_id):
        return action
    criteria = criteria_of(db, in_groups(db, number).name)
    group = _with_variants(db, number, group)
    cards = [db.card(confirmed.seen.id) for confirmed in group]
    if any(card.question != number for card in cards):
        raise InputError(tr("Those answers are another question's."))
    marked = [_with_underlines(card, criteria, confirmed) for card, confirmed in zip(cards, group, strict=True)]
    action = enter_group(db, marked, marker, reason=reason, rubric_version=rubric_version, request_id=request_id)
    for card, confirmed in zip(cards, group, strict=True):
        for name, proposal in confirmed.suggested.items():
            if confirmed.scores.get(name) == proposal.score:
                _keep_grounds(db, card, criteria.keys[name], proposal)
    return action


def confirm(
    exam: Exam,
    number: int,
    group: Sequence[Confirmed],
    marker: str,
    rubric_version: int,
    reason: str = "",
    request_id: str = "",
) -> int:
    """Save a screen's marks as one action, whole or not at all, and return its number."""
    with exam.writing() as db:
        return confirm_in(db, number, group, marker, rubric_version, reason, request_id)


def agreed_grounds(db: Transaction, number: int) -> dict[tuple[int, str, float], Proposal]:
    """The confirmed suggestions by card, criterion and score, without the claims that have since left the rubric."""
    criteria = criteria_of(db, db.question(number).name)
    names, found = {key: name for name, key in criteria.keys.items()}, {}
    claims = {name: {claim.text for claim in claims_for(criteria.rubric, name)} for name in criteria.keys}
    for card, key, proposal in db.suggestions.grounds(number):
        if name := names.get(key):
            unmet = tuple(claim for claim in proposal.unmet if claim.claim in claims[name])
            found[card, name, proposal.score] = replace(proposal, unmet=unmet)
    return found


def with_agreed_grounds(
    db: Transaction, copies: Sequence[StudentAnswer | None], results: Sequence[Result]
) -> list[Result]:
    """Give each mark with no evidence, in the whole sheet's results, what its screen showed. It is only for reading."""
    agreed = {key: grounds for question in db.questions() for key, grounds in agreed_grounds(db, question.id).items()}
    shown = []
    for copy, result in zip(copies, results, strict=True):
        grounded = {
            name: replace(mark, evidence=grounds.evidence, unmet=grounds.unmet)
            for name, mark in result.criteria.items()
            if copy and mark.by_person and not mark.evidence and (grounds := agreed.get((copy.card, name, mark.score)))
        }
        reasons = (*result.reasons, _FOUND_BY_KONKYO) if grounded else result.reasons
        shown.append(replace(result, criteria={**result.criteria, **grounded}, reasons=reasons))
    return shown
