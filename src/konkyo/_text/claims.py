"""What a right answer says, as plain statements: the rubric's own claims, or those that its guide implies."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from konkyo._core.rubric import Claim, Criterion, OnlyIf, QuestionRubric, Rule, UnreadNote
from konkyo._text.guides import Guide, as_sentence, read_guide
from konkyo._text.guides.layout import in_plain_form, label_of, listed_points, priced_parts, sentences_of
from konkyo._text.guides.notes import labels_in, note_in
from konkyo._text.words import language_of

_SPEAKS_OF_MARKS = re.compile(r"\d ?点|[０-９]点|不可|\b(?:\d (?:marks?|points?)|accept|reject|award)\b", re.I)


def _is_read(criterion: Criterion) -> bool:
    """A key has no claims, and neither has a scale of deductions."""
    return not criterion.key and max(criterion.scores, default=1) > 0


def _labels(rubric: QuestionRubric) -> dict[str, str]:
    """The criterion for each labelled point of the question's guide: the one with its name, or in its place."""
    names = [name for name, criterion in rubric.criteria.items() if _is_read(criterion)]
    labels = [label for label in listed_points(rubric.description) if label]
    named = {label_of(name): name for name in names if label_of(name) in labels}
    return named or (dict(zip(labels, names, strict=True)) if len(labels) == len(names) else {})


def _condition(rubric: QuestionRubric, name: str, words: str) -> OnlyIf | None:
    """Read 「Aができている場合のみ」 as a rule, where A is another criterion."""
    note = note_in(text := in_plain_form(words), language_of([text]) == "ja")
    if not (note and note.kind == "needs" and note.labels):
        return None
    opening = ((next(sentences_of(each.description), None), other) for other, each in rubric.criteria.items())
    names = {first.label: other for first, other in opening if first and first.label}
    names |= _labels(rubric) | {label_of(other): other for other in rubric.criteria}
    own = [names.get(label) for label in labels_in(note.subject)] or [name]
    needed = tuple(names[label] for label in note.labels if label in names)
    is_whole = len(needed) == len(note.labels) and len(own) == 1 and own[0] not in needed
    return OnlyIf(own[0], needed) if is_whole and own[0] else None


def guide_text(rubric: QuestionRubric, name: str) -> str:
    """The criterion's description, or its part of the question's."""
    criterion = rubric.criteria.get(name, Criterion())
    if criterion.description or not rubric.description or not _is_read(criterion):
        return criterion.description
    names = [other for other, criterion in rubric.criteria.items() if _is_read(criterion)]
    if len(names) < 2:
        return rubric.description
    label = next((label for label, other in _labels(rubric).items() if other == name), None)
    return listed_points(rubric.description)[label] if label else ""


def guide_for(rubric: QuestionRubric, name: str) -> Guide:
    """Read the guide of one criterion, whether or not written claims take the place of its own."""
    criterion = rubric.criteria.get(name, Criterion())
    if not _is_read(criterion) or not (text := guide_text(rubric, name)):
        return Guide()
    is_whole = not any(other != name and _is_read(each) for other, each in rubric.criteria.items())
    top = max(criterion.scores, default=None)
    guide = read_guide(text, top, tuple(rubric.model_answers), rubric.prompt, is_whole)
    if is_whole or not guide.unread:
        return guide
    conditions = {words: rule for words in guide.unread if (rule := _condition(rubric, name, words))}
    unread = tuple(words for words in guide.unread if words not in conditions)
    return replace(guide, rules=(*guide.rules, *conditions.items()), unread=unread)


def model_statements(rubric: QuestionRubric) -> tuple[str, ...]:
    """The model answers as plain sentences."""
    return tuple(dict.fromkeys(as_sentence(text) for text in rubric.model_answers if text.strip()))


def claims_for(rubric: QuestionRubric, criterion: str) -> tuple[Claim, ...]:
    """The criterion's claims; else its guide's; else, where no other criterion is read, the model answers.

    The points of the claims that an answer makes add up, as far as the top score. Each model answer is worth that
    score, so any one of them is enough.
    """
    written = rubric.criteria.get(criterion, Criterion())
    if written.claims or not _is_read(written):
        return written.claims
    if described := guide_for(rubric, criterion).claims:
        return described
    if any(name != criterion and other.key is None for name, other in rubric.criteria.items()):
        return ()
    return tuple(Claim(text, max(written.scores, default=1)) for text in model_statements(rubric))


def claims_by_criterion(rubric: QuestionRubric) -> dict[str, tuple[Claim, ...]]:
    """The claims of each criterion that has both claims and a scale to give."""
    scaled = (name for name, criterion in rubric.criteria.items() if len(criterion.scores) > 1)
    return {name: claims for name in scaled if (claims := claims_for(rubric, name))}


def unread_in_guide(rubric: QuestionRubric, name: str) -> tuple[str, ...]:
    """What suggestions from a guide leave out. A mere title, such as 内容, has nothing to lose."""
    if rubric.criteria.get(name, Criterion()).claims:
        return ()
    guide = guide_for(rubric, name)
    if guide.claims:
        return guide.unread
    return tuple(filter(_SPEAKS_OF_MARKS.search, guide.unread)) if guide.unread and claims_for(rubric, name) else ()


def _unshared(rubric: QuestionRubric) -> list[str]:
    """The parts of the question's guide that no criterion takes, other than its rules and headings."""
    if not rubric.description or sum(map(_is_read, rubric.criteria.values())) < 2:
        return []
    if all(each.description or each.claims for each in rubric.criteria.values() if _is_read(each)):
        return []
    left = [text for label, text in listed_points(rubric.description).items() if label not in _labels(rubric)]
    guides = (read_guide(text, prompt=rubric.prompt) for text in left)
    return [words for guide in guides for words in (*guide.sources, *guide.unread)]


def unread_notes(rubric: QuestionRubric) -> tuple[UnreadNote, ...]:
    """The question's notes that were not understood, and then such parts of its guides."""
    in_guides = (UnreadNote(text) for name in rubric.criteria for text in unread_in_guide(rubric, name))
    return tuple(dict.fromkeys([*rubric.unread, *in_guides, *map(UnreadNote, _unshared(rubric))]))


def _bounds(rule: Rule) -> set[tuple[type, str]]:
    if isinstance(rule, OnlyIf):
        return {(OnlyIf, rule.criterion)}
    sides = [side for side in ("minimum", "maximum") if getattr(rule, side, None)]
    return {(type(rule), side) for side in sides or [""]}


def missing_rules(rubric: QuestionRubric) -> list[tuple[str, Rule]]:
    """The rules that the guides lay down and the rubric has none like, each with the guide's words.

    They act only once they are in the rubric, since marks that exist may have had the points taken off by hand.
    """
    guides = [guide_for(rubric, name) for name in rubric.criteria]
    if rubric.description:
        guides.append(read_guide(rubric.description, None, tuple(rubric.model_answers), rubric.prompt))
    taken, missing = {bound for rule in rubric.rules for bound in _bounds(rule)}, []
    for words, rule in (found for guide in guides for found in guide.rules):
        if taken.isdisjoint(_bounds(rule)):
            taken |= _bounds(rule)
            missing.append((words, rule))
    return missing


def with_guide_rules(rubric: QuestionRubric) -> QuestionRubric:
    return replace(rubric, rules=(*rubric.rules, *(rule for _, rule in missing_rules(rubric))))


def _totals(steps: Sequence[Collection[float]], most: float | None = None) -> set[float]:
    """The sums of at most one step from each collection."""
    totals = {0.0}
    for among in steps:
        totals |= {round(total + step, 9) for total in totals for step in among}
    return {min(total, most) for total in totals} if most else totals


def _earned(claims: Sequence[Claim]) -> set[float]:
    """The totals that claims can give."""
    groups: dict[object, list[Claim]] = {}
    for place, claim in enumerate(claims):
        groups.setdefault((claim.group,) if claim.at_most else place, []).append(claim)
    return _totals(
        [
            _totals([[claim.points, *(level.points for level in claim.partly)] for claim in group], group[0].at_most)
            for group in groups.values()
        ]
    )


def most_points(claims: Sequence[Claim]) -> float:
    caps = {claim.group: claim.at_most for claim in claims if claim.at_most}
    capped = (min(cap, sum(c.points for c in claims if c.at_most and c.group == group)) for group, cap in caps.items())
    return sum(capped) + sum(claim.points for claim in claims if not claim.at_most)


def implied_scores(rubric: QuestionRubric, criterion: str) -> tuple[float, ...]:
    """The totals that a criterion's claims can give, where it has no scores. A model answer is right or wrong."""
    if written := rubric.criteria.get(criterion, Criterion()).claims:
        return tuple(sorted(_earned(written)))
    guide = guide_for(rubric, criterion)
    totals = _earned(guide.claims or claims_for(rubric, criterion)[:1])
    return tuple(sorted({min(total, guide.total or total) for total in totals}))


def usual_scores(criterion: Criterion) -> tuple[float, ...]:
    """The scores that whole parts of a guide add up to: three parts of （2点） seldom give 3. Else the whole scale."""
    prices = (
        points
        for sentence in sentences_of(criterion.description)
        if re.search(r"[(\[]", sentence.text)
        for _, points, _ in priced_parts(sentence.text)
    )
    totals = _totals([[points] for points in prices if points])
    is_whole = (
        len(totals) > 2 and totals <= set(criterion.scores) and {criterion.scores[0], criterion.scores[-1]} <= totals
    )
    return tuple(sorted(totals)) if is_whole else criterion.scores
