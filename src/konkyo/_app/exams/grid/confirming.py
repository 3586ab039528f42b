"""Saving a screen, and keeping the grounds of the suggestions that were agreed with.

Those grounds are the model's. They lie in a table of their own, which nothing that learns or exports marks reads.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from konkyo._app.exams.criteria import Criteria, criteria_of
from konkyo._app.exams.exam import Exam, Transaction, to_json
from konkyo._app.exams.grid.variants import hidden_variants, moved_spans
from konkyo._app.exams.grid.views import Proposal
from konkyo._app.exams.grid.ways import in_groups
from konkyo._app.exams.marking import Marked, Seen, enter_group, saved_by
from konkyo._app.exams.results import person_marks
from konkyo._core.errors import InputError
from konkyo._core.records import Reason, Result, UnmetClaim
from konkyo._text.claims import claims_for

_FOUND_BY_KONKYO = Reason(
    "evidence.agreed",
    "Konkyo found the grounds, and the marker confirmed the score.",
    "根拠は Konkyo が示し、点は採点者が確認しました。",
)


class Confirmed(NamedTuple):
    seen: Seen
    scores: Mapping[str, float]
    suggested: Mapping[str, Proposal]
    """As the screen showed them."""


def _with_own_evidence(card: Any, criteria: Criteria, confirmed: Confirmed) -> Marked:
    """What a person has underlined stays, as long as its score does."""
    evidence = {
        name: [(start, end) for start, end in mark["evidence"]]
        for name, mark in person_marks(card, criteria).items()
        if mark["evidence"] is not None and mark["score"] == confirmed.scores.get(name)
    }
    return Marked(confirmed.seen, confirmed.scores, evidence)


def _keep_grounds(db: Transaction, card: Any, key: str, proposal: Proposal) -> None:
    spans = [*proposal.evidence, *(span for own in proposal.unmet for span in own.contradicted_by)]
    if not all(0 <= start <= end <= len(card["text"]) for start, end in spans):
        raise InputError(
            f"answer {card['id']}: the evidence lies outside the text. Reload the page.",
            f"答案 {card['id']}: 根拠の位置が答案と合いません。再読み込みしてください。",
        )
    if proposal.evidence or proposal.unmet:
        row = (card["id"], key, proposal.score, to_json(asdict(proposal)))
        db.run("INSERT OR REPLACE INTO agreed VALUES (?, ?, ?, ?)", row)


def _for_variant(confirmed: Confirmed, text: str, variant: Any) -> Confirmed:
    def moved(proposal: Proposal) -> Proposal:
        unmet = tuple(
            replace(claim, contradicted_by=moved_spans(claim.contradicted_by, text, variant["text"]))
            for claim in proposal.unmet
        )
        return replace(proposal, evidence=moved_spans(proposal.evidence, text, variant["text"]), unmet=unmet)

    suggested = {name: moved(proposal) for name, proposal in confirmed.suggested.items()}
    return confirmed._replace(seen=Seen(variant["id"], variant["version"]), suggested=suggested)


def _with_variants(db: Transaction, number: int, group: Sequence[Confirmed]) -> list[Confirmed]:
    hidden = hidden_variants(db, number, [confirmed.seen.id for confirmed in group])
    others = (
        _for_variant(confirmed, db.card(confirmed.seen.id)["text"], variant)
        for confirmed in group
        for variant in hidden[confirmed.seen.id]
    )
    return [*group, *others]


def confirm(
    exam: Exam,
    number: int,
    group: Sequence[Confirmed],
    marker: str,
    rubric_version: int,
    reason: str = "",
    request_id: str = "",
) -> int:
    """One action, stored whole or not at all."""
    with exam.writing() as db:
        if action := saved_by(db, group[0].seen, request_id):
            return action
        criteria = criteria_of(db, in_groups(db, number)["name"])
        group = _with_variants(db, number, group)
        cards = [db.card(own.seen.id) for own in group]
        if any(card["question"] != number for card in cards):
            raise InputError("Those answers are another question's.", "ほかの設問の答案が含まれています。")
        marked = [_with_own_evidence(card, criteria, own) for card, own in zip(cards, group, strict=True)]
        action = enter_group(db, marked, marker, reason=reason, rubric_version=rubric_version, request_id=request_id)
        for card, own in zip(cards, group, strict=True):
            for name, proposal in own.suggested.items():
                if own.scores.get(name) == proposal.score:
                    _keep_grounds(db, card, criteria.keys[name], proposal)
        return action


def agreed_grounds(db: Transaction, number: int) -> dict[tuple[int, str, float], Proposal]:
    """By card, criterion and score. A claim that has since left the rubric is not held against anybody."""
    criteria = criteria_of(db, db.question(number)["name"])
    names, found = {key: name for name, key in criteria.keys.items()}, {}
    claims = {name: {claim.text for claim in claims_for(criteria.rubric, name)} for name in criteria.keys}
    for row in db.all("SELECT agreed.* FROM agreed JOIN cards ON id = card WHERE question = ?", number):
        if name := names.get(row["key"]):
            grounds = json.loads(row["grounds"])
            unmet = tuple(
                UnmetClaim(own["claim"], tuple(map(tuple, own["contradicted_by"])))
                for own in grounds["unmet"]
                if own["claim"] in claims[name]
            )
            found[row["card"], name, row["score"]] = Proposal(
                row["score"], tuple(map(tuple, grounds["evidence"])), unmet
            )
    return found


def with_agreed_grounds(db: Transaction, results: Sequence[Result]) -> list[Result]:
    """For pages that people read: in the whole sheet's results, a mark with no evidence gets what its screen showed."""
    agreed = {key: own for question in db.questions() for key, own in agreed_grounds(db, question["id"]).items()}
    shown = []
    for (card,), result in zip(db.all("SELECT card FROM answers ORDER BY position"), results, strict=True):
        grounded = {
            name: replace(mark, evidence=own.evidence, unmet=own.unmet)
            for name, mark in result.criteria.items()
            if mark.by_person and not mark.evidence and (own := agreed.get((card, name, mark.score)))
        }
        reasons = (*result.reasons, _FOUND_BY_KONKYO) if grounded else result.reasons
        shown.append(replace(result, criteria={**result.criteria, **grounded}, reasons=reasons))
    return shown
