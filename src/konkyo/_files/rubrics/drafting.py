"""Draft a rubric from a sheet: its criteria and scales, and claims or keys for the criteria that have none."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from konkyo._core.errors import InputError, listed
from konkyo._core.keys import Key
from konkyo._core.messages import tr
from konkyo._core.records import LONE_CRITERION, Answer, Unnamed, by_question, neutral_level
from konkyo._core.rubric import Claim, Criterion, QuestionRubric, Rubric
from konkyo._text.claims import claims_for, guide_for, implied_scores, unread_notes, with_guide_rules
from konkyo._text.guides import read_guide
from konkyo._text.wording import fold
from konkyo.decide._keys import judge, propose_key, quantity_in, term_in
from konkyo.decide._keys.quantities import NumberKey

Source = Literal["description", "model_answers", "marks"]
_MODEL_ANSWER_HEADER = re.compile(r"模範解答|解答例|正答例?|正解|(?:model|right|correct|reference)[ _]?answer")
_KEY_PHRASES = 5
_LONGEST_KEY_PHRASE = 60
_LONGEST_STATED_SCALE = 20
_FEWEST_RIGHT = 2
_SHARE_A_KEY_MUST_FIND = 0.8
_SHARE_OF_SLIPS = 0.02
_MOST_SPELLINGS = 8
_MOST_MARKED = 2000
_MOST_CLAIMS = 4
_LONGEST_CLAIM = 160


@dataclass(frozen=True, slots=True)
class Draft:
    rubric: Rubric
    sources: dict[tuple[str, str], Source]
    """By question and criterion, what its claims or key were drafted from."""


def draft_rubric(answers: Iterable[Answer]) -> Rubric:
    """List each question's criteria, with the scores that were given and the evidence quoted most often."""
    return Rubric({name: _question(group) for name, group in by_question(answers).items()})


def _question(answers: Sequence[Answer]) -> QuestionRubric:
    names = dict.fromkeys(name for answer in answers for name in (*answer.scores, *answer.out_of))
    return QuestionRubric(criteria={name: _criterion(name, answers) for name in names})


def _criterion(name: str, answers: Sequence[Answer]) -> Criterion:
    levels = {marks[name] for answer in answers for marks in (answer.scores, answer.second_scores) if name in marks}
    for most in {answer.out_of[name] for answer in answers if name in answer.out_of}:
        levels |= {0, most, *range(int(most) if most <= _LONGEST_STATED_SCALE else 0)}
    no_credit = neutral_level(levels)
    quoted = Counter(
        answer.text[start:end].strip()
        for answer in answers
        if answer.scores.get(name, no_credit) != no_credit
        for start, end in answer.evidence.get(name, ())
    )
    phrases = [
        phrase
        for phrase, times in quoted.most_common()
        if times > 1 and 0 < len(phrase) <= _LONGEST_KEY_PHRASE and phrase.isprintable()
    ]
    # One score is not a scale, and stating it would refuse every other.
    return Criterion(scores=tuple(sorted(levels)) if len(levels) > 1 else (), key_phrases=tuple(phrases[:_KEY_PHRASES]))


def propose_rubric(answers: Sequence[Answer], given: Rubric) -> Draft:
    """Add to `given` the sheet's questions, criteria and scales, and claims or a key wherever they can be had."""
    groups = by_question(answers)
    if len(given.questions) == 1 and [isinstance(name, Unnamed) for name in groups] == [True]:
        groups = dict(zip(given.questions, groups.values(), strict=True))
    if given.questions and not given.questions.keys() & groups.keys():
        theirs, ours = listed(given.questions), listed(groups)
        raise InputError(
            tr(
                "The rubric's questions ({theirs}) are none of the sheet's ({ours}). Give them the same names.",
                theirs=theirs,
                ours=ours,
            )
        )
    questions, sources = dict(given.questions), {}
    for name, group in groups.items():
        (seen,) = draft_rubric(group).questions.values()
        question = _merged(given.questions.get(name, QuestionRubric()), seen, group)
        criteria = dict(question.criteria)
        for criterion, written in question.criteria.items():
            if not (written.claims or written.key) and (found := _proposal(question, criterion, group)):
                criteria[criterion], sources[name, criterion] = found
        # Written claims take the guide's place, so what they leave out is kept beside them.
        unread = unread_notes(question)
        questions[name] = replace(with_guide_rules(question), criteria=criteria, unread=unread)
    return Draft(Rubric(questions), sources)


def _merged(written: QuestionRubric, found: QuestionRubric, answers: Sequence[Answer]) -> QuestionRubric:
    model_answers = written.model_answers or _model_answers_in(answers)
    criteria = dict(written.criteria)
    for name, seen in found.criteria.items():
        criterion = criteria.get(name, seen)
        criteria[name] = replace(criterion, scores=criterion.scores or seen.scores)
    if written.description and not criteria:
        scores = implied_scores(written, LONE_CRITERION)
        criteria[LONE_CRITERION] = Criterion(scores=scores if scores[1:] else ())
    if model_answers and not criteria:
        criteria[LONE_CRITERION] = Criterion(scores=(0, 1))
    return replace(written, model_answers=model_answers, criteria=criteria)


def _model_answers_in(answers: Sequence[Answer]) -> tuple[str, ...]:
    """Find them in a column such as 模範解答 that says one thing for the whole question, unlike one of ○ and ×."""
    headers = [header for header in answers[0].extra if _MODEL_ANSWER_HEADER.fullmatch(fold(header))]
    columns = ({answer.extra.get(header, "").strip() for answer in answers} - {""} for header in headers)
    return tuple(dict.fromkeys(text for cells in columns if len(cells) == 1 for text in cells))


def _gives_points(criterion: Criterion) -> bool:
    return max(criterion.scores, default=1) > 0


def key_from_model_answers(question: QuestionRubric, name: str) -> Key | None:
    """Propose a key. It judges the whole answer, so only a question's one criterion that gives points has one."""
    return propose_key(question.model_answers) if _stands_alone(question, name) else None


def _stands_alone(question: QuestionRubric, name: str) -> bool:
    return [other for other, criterion in question.criteria.items() if _gives_points(criterion)] == [name]


def _proposal(question: QuestionRubric, name: str, answers: Sequence[Answer]) -> tuple[Criterion, Source] | None:
    criterion = question.criteria[name]
    marked = [answer for answer in answers if name in answer.scores][:_MOST_MARKED]
    marks = [(answer.text, answer.scores[name]) for answer in marked]
    if not _gives_points(criterion):
        return None
    if (key := key_from_model_answers(question, name)) and len(guide_for(question, name).claims) < 2:
        scores = criterion.scores or (0, 1)
        if fitted := _fitted(key, scores, marks):
            return replace(criterion, scores=scores, key=fitted), "model_answers"
    if criterion.scores and _stands_alone(question, name) and (key := _key_from_marks(criterion.scores, marks)):
        return replace(criterion, key=key), "marks"
    if claims := claims_for(question, name):
        is_described = guide_for(question, name).claims
        distinct = {claim.text: replace(claim, points=round(claim.points, 9)) for claim in claims}
        return replace(criterion, claims=tuple(distinct.values())), "description" if is_described else "model_answers"
    if criterion.scores and (claims := _claims_from_marks(question, name, marked)):
        return replace(criterion, claims=claims), "marks"
    return None


def _key_from_marks(scores: Sequence[float], marks: Sequence[tuple[str, float]]) -> Key | None:
    right = [text for text, score in marks if score == max(scores)]
    key: Key | None
    if quantities := Counter(filter(None, map(quantity_in, right))):
        key = quantities.most_common(1)[0][0]
    else:
        # A spelling that was credited once may be a slip, and a person will see it.
        terms = Counter(filter(None, map(term_in, right))).most_common(_MOST_SPELLINGS)
        key = propose_key([term for term, times in terms if times >= _FEWEST_RIGHT])
    if key is None or len(right) < _FEWEST_RIGHT:
        return None
    found = sum(judge(key, scores, text).score == max(scores) for text in right)
    return _fitted(key, scores, marks) if found >= _SHARE_A_KEY_MUST_FIND * len(right) else None


def _fitted(key: Key, scores: Sequence[float], marks: Sequence[tuple[str, float]]) -> Key | None:
    """Add the score that a number alone was given. None if the key would settle answers against the marks."""
    given: dict[str, set[float]] = defaultdict(set)
    for text, score in marks:
        if reason := judge(key, scores, text).reason:
            given[reason.code].add(score)
    if isinstance(key, NumberKey) and key.unit and len(alone := given["key.number_alone"]) == 1:
        key = replace(key, number_alone=alone.pop())
    judged = ((judge(key, scores, text), score) for text, score in marks)
    wrong = sum(found.settled and found.score != score for found, score in judged)
    return key if wrong <= _SHARE_OF_SLIPS * len(marks) else None


def _claims_from_marks(question: QuestionRubric, name: str, marked: Sequence[Answer]) -> tuple[Claim, ...]:
    """Take the most typical full-mark answer's statements: its evidence, or all of it if nothing else is marked."""
    top = max(question.criteria[name].scores)
    right = [answer for answer in marked if answer.scores[name] == top]
    if len(right) < _FEWEST_RIGHT:
        return ()
    whole = _stands_alone(question, name)
    quoted = [
        [answer.text[start:end] for start, end in answer.evidence.get(name, ())] or [answer.text] * whole
        for answer in right
    ]
    counts = Counter(pair for pieces in quoted for pair in _pairs(pieces))

    def typicality(pieces: list[str]) -> float:
        """Dice's coefficient with the mean answer, over pairs of characters."""
        pairs = _pairs(pieces)
        return sum(counts[pair] for pair in pairs) / (len(pairs) + counts.total() / len(quoted) + 1)

    for pieces in sorted(quoted, key=typicality, reverse=True):
        stated = [_statements_in(piece) for piece in pieces]
        texts = dict.fromkeys(text for statements in stated for text in statements)
        if all(stated) and 0 < len(texts) <= _MOST_CLAIMS:
            return tuple(Claim(text, round(top / len(texts), 9)) for text in texts)
    return ()


def _pairs(pieces: Sequence[str]) -> set[str]:
    return {piece[at : at + 2] for piece in pieces for at in range(len(piece) - 1)}


def _statements_in(text: str) -> list[str]:
    if len(text) > _LONGEST_CLAIM or not text.isprintable():
        return []
    return [claim.text for claim in read_guide(text).claims]
