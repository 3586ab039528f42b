"""Suggest marks from the rubric's wording alone, for answers that no model has seen or may speak about."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

from konkyo._core.records import Span, neutral_level
from konkyo._core.rubric import Criterion, QuestionRubric
from konkyo._exam.views import SuggestedMark, Suggestion
from konkyo._text.claims import most_points, usual_scores
from konkyo._text.ignored_words import Omission
from konkyo._text.phrases import whole_phrases
from konkyo._text.wording import find_words, fold
from konkyo._text.words import is_blank, join_spans
from konkyo.decide._keys import judge

_STEM = re.compile(r"[\u3400-\u9fff]|[\u30a1-\u30fc]{2,}|(?<![a-z])[a-z]{4,5}")
_SHINGLE = {"ja": 2, "en": 5}
_OVERLAP_FOR_FULL_MARKS = 0.6


def _from_key_phrases(criterion: Criterion, text: str, language: str) -> SuggestedMark:
    """A step up the scale for each phrase. Where there are fewer phrases than steps, all of them earn full marks."""
    places = (find_words(text, phrase) for phrase in criterion.key_phrases)
    found = {place.span for place in places if place and not place.denied}
    neutral = neutral_level(criterion.scores)
    steps = sorted((score for score in criterion.scores if score != neutral), key=abs)
    if not found or not steps:
        return SuggestedMark(neutral, [])
    earned = min(len(steps), max(len(found), len(found) * len(steps) // len(criterion.key_phrases)))
    # A student reads these words, so 下がっ will not do for 下がって.
    spans = whole_phrases(text, found, language) if language == "ja" else join_spans(text, found)
    return SuggestedMark(steps[earned - 1], list(spans))


def _overlap(model_answer: str, folded: str, language: str) -> float:
    size, model = _SHINGLE[language], fold(model_answer)
    shingles = {model[start : start + size] for start in range(len(model) - size + 1)}
    written = {folded[start : start + size] for start in range(len(folded) - size + 1)}
    return len(shingles & written) / max(1, len(shingles))


def _stems(*texts: str) -> set[str]:
    return set(_STEM.findall(",".join(map(fold, texts))))


def without_strays(rubric: QuestionRubric, name: str, text: str, spans: Iterable[Span]) -> tuple[Span, ...]:
    """Leave out the phrases that are nearer to another criterion's words than to this one's.

    Good answers earn every criterion at once, so a model is apt to mix up their evidence.
    """
    stems = {
        other: _stems(criterion.description, *criterion.key_phrases, *(claim.text for claim in criterion.claims))
        for other, criterion in rubric.criteria.items()
    }

    def belongs(phrase: set[str]) -> bool:
        return len(phrase & stems[name]) == max(len(phrase & words) for words in stems.values())

    return tuple(span for span in spans if not stems[name] or belongs(_stems(text[slice(*span)])))


def _from_claims(criterion: Criterion, folded: str, language: str) -> SuggestedMark:
    def is_said(*texts: str) -> bool:
        return any(_overlap(text, folded, language) >= _OVERLAP_FOR_FULL_MARKS for text in texts)

    points = most_points([claim for claim in criterion.claims if is_said(claim.text, *claim.also)])
    return SuggestedMark(min(criterion.scores, key=lambda score: abs(score - points)), [])


def _from_wording(rubric: QuestionRubric, criterion: Criterion, text: str, language: str) -> SuggestedMark | None:
    folded = fold(text)
    if criterion.key_phrases:
        return _from_key_phrases(criterion, text, language)
    if rubric.model_answers and criterion.scores[-1] > 0:
        overlap = max(_overlap(model, folded, language) for model in rubric.model_answers)
        credit = [score for score in usual_scores(criterion) if score >= 0]
        share = min(1, overlap / _OVERLAP_FOR_FULL_MARKS)
        return SuggestedMark(credit[round(share * (len(credit) - 1))], [])
    return _from_claims(criterion, folded, language) if criterion.claims else None


def _ignoring_words(rubric: QuestionRubric, criterion: Criterion, text: str, language: str) -> SuggestedMark | None:
    """Suggest without the ignored words. They leave the key phrases too, or a particle would keep any from matching."""
    left, *phrases = (Omission.of(each, criterion.ignore_words, language) for each in (text, *criterion.key_phrases))
    mark = _from_wording(
        rubric, replace(criterion, key_phrases=tuple(phrase.text for phrase in phrases)), left.text, language
    )
    return mark and replace(mark, evidence=list(left.restored(mark.evidence)))


def rubric_suggestion(rubric: QuestionRubric, text: str, language: str) -> Suggestion | None:
    marks = {}
    for name, criterion in rubric.criteria.items():
        if is_blank(text):
            marks[name] = SuggestedMark(neutral_level(criterion.scores), [])
        elif criterion.key:
            judged = judge(criterion.key, criterion.scores, text)
            marks[name] = SuggestedMark(judged.score, list(judged.evidence))
        elif mark := (_ignoring_words if criterion.ignore_words else _from_wording)(rubric, criterion, text, language):
            marks[name] = mark
    return Suggestion("rubric", marks) if marks else None
