"""Judge people's marks by a model that learned from neither them nor any equal text, and rank them by doubt."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from konkyo._core.error_budget import Budget
from konkyo._core.records import Answer, Mark, Span, by_question
from konkyo._files.results.ranking import Doubted, LikeAnswer
from konkyo._grading.model_set import without_marks
from konkyo._grading.question import QuestionModel
from konkyo._marking.doubts import Chances, Scores, differing, doubt_of, usual_marks, wording
from konkyo._marking.markers import MarkerFigures, PersonsMark, figures_of_markers
from konkyo._marking.readings import as_read
from konkyo._marking.second_markers import marks_on
from konkyo._text.words import is_blank
from konkyo.scorers._ridge import likeness

Learner = Callable[[list[Answer]], Mapping[str, QuestionModel]]

_MOST_EXPLAINED = 500
_MOST_COMPARED = 5000
_NEIGHBOURS, _MOST_LIKE, _LEAST_LIKENESS = 10, 3, 0.25


@dataclass(frozen=True)
class Judged:
    """A marked answer, and by criterion what a model gave its wording when that was left out."""

    answer: Answer
    wording: str
    opinion: Mapping[str, Mark]

    @property
    def chances(self) -> dict[str, Chances]:
        return {name: mark.probabilities for name, mark in self.opinion.items()}


def _by_wording(answers: Sequence[Answer]) -> dict[tuple[str, str], list[Answer]]:
    groups: dict[tuple[str, str], list[Answer]] = {}
    for answer in answers:
        groups.setdefault((answer.question, wording(as_read(answer).text)), []).append(answer)
    return groups


def _opinions(model: QuestionModel, answers: Sequence[Answer]) -> Iterator[Mapping[str, Mark]]:
    if model.rubric.marks_only:
        yield from ({} for _ in answers)
        return
    nothing = {name: Mark(scale.neutral, 1.0, {scale.neutral: 1.0}) for name, scale in model.scales.items()}
    for answer, result in zip(answers, model.held_out_results(answers, Budget()), strict=True):
        # An image in which nothing was read may hold an answer all the same.
        yield result.criteria if result else {} if answer.scan else nothing


def judge_marks(answers: Sequence[Answer], learn: Learner) -> tuple[list[Judged], Mapping[str, QuestionModel]]:
    """Judge the marked answers, in their order. One answer of each wording teaches, so no copy can vouch for a mark."""
    marked = [answer for answer in answers if answer.scores and not answer.absent]
    groups = _by_wording(marked)
    usual = {key: group[usual_marks([answer.scores for answer in group])] for key, group in groups.items()}
    questions = {answer.question for answer in marked}
    unmarked = [answer for answer in answers if not answer.scores and answer.question in questions]
    models = learn([*usual.values(), *unmarked]) if marked else {}
    opinions: dict[int, Mapping[str, Mark]] = {}
    for name, taught in by_question(usual.values()).items():
        opinions.update(zip(map(id, taught), _opinions(models[name], taught), strict=True))
    found = {id(one): Judged(one, key[1], opinions[id(usual[key])]) for key, group in groups.items() for one in group}
    return [found[id(answer)] for answer in marked], models


def _judged_by(model: QuestionModel, marked: Sequence[Answer]) -> Iterator[Judged]:
    """A server is asked about no answer that the user was not told of, so those go unjudged."""
    is_new = [not (seen or is_blank(one.text)) for one, seen in zip(marked, model.learned_from(marked), strict=True)]
    may_ask = not (model.model.scorer.info.asks_server or model.rubric.marks_only)
    new = [without_marks(answer) for answer in compress(marked, is_new) if may_ask]
    fresh = (result.criteria for result in model.grade(new, Budget(), None, evidence=False))
    for answer, opinion, unseen in zip(marked, _opinions(model, marked), is_new, strict=True):
        yield Judged(answer, wording(as_read(answer).text), next(fresh, {}) if unseen else opinion)


def markers_of(answers: Iterable[Answer], model_of: Callable[[Answer], QuestionModel]) -> list[MarkerFigures]:
    """The figures of the markers whom a sheet names, by models that have been learned already."""
    marked = by_question(answer for answer in answers if answer.scores and not answer.absent).values()
    named = [group for group in marked if any(marker for answer in group for marker, _ in marks_on(answer))]
    return figures_of_markers(persons_marks([one for group in named for one in _judged_by(model_of(group[0]), group)]))


def persons_marks(judged: Sequence[Judged]) -> list[PersonsMark]:
    """Every marker's marks on those answers. Blanks, and a marker's copies of their own mark, say nothing of them."""
    marks: dict[tuple[str, str, str, frozenset[tuple[str, float]]], PersonsMark] = {}
    for place, one in enumerate(judged):
        question = one.answer.question
        for marker, scores in marks_on(one.answer) if one.wording or not one.opinion else ():
            mark = PersonsMark(marker, question, one.wording or place, scores, one.chances)
            marks.setdefault((marker, question, one.wording or str(place), frozenset(scores.items())), mark)
    return list(marks.values())


def _all_marks(answer: Answer) -> list[Scores]:
    """Those that bear on the mark that counts. A third person's mark has settled the first two."""
    is_settled = answer.earlier and answer.earlier.first
    return [answer.scores] if is_settled else [scores for _, scores in marks_on(answer)]


def doubts_of(judged: Sequence[Judged]) -> list[float]:
    """The doubt of each mark, among one question's."""
    given: dict[str, Counter[frozenset[tuple[str, float]]]] = {}
    for one in judged:
        given.setdefault(one.wording, Counter()).update(frozenset(scores.items()) for scores in _all_marks(one.answer))

    def doubt(one: Judged) -> float:
        scores = one.answer.scores
        # Without a text, only the marks of the same row are of the same answer.
        marks = given[one.wording] if one.opinion else Counter(frozenset(s.items()) for s in _all_marks(one.answer))
        against = sum(count for other, count in marks.items() if differing(scores, dict(other)))
        return doubt_of(scores, one.chances, against, max(0, marks.total() - against - 1))

    return list(map(doubt, judged))


def _marked_otherwise(ranked: Sequence[Judged], language: str) -> Iterator[list[LikeAnswer]]:
    """For the leading answers, those among their nearest that have other marks, the likest first."""
    ways: dict[str, dict[frozenset[tuple[str, float]], Answer]] = {}
    for one in ranked:
        ways.setdefault(one.wording, {}).setdefault(frozenset(one.answer.scores.items()), one.answer)
    leading = ranked[:_MOST_EXPLAINED]
    rows = {text: row for row, text in enumerate(dict.fromkeys(one.wording for one in leading))}
    rest = list(ways)[len(rows) :]
    texts = [*rows, *rest[:: len(rest) // _MOST_COMPARED + 1]]
    alike = likeness(texts, language, len(rows)).clip(max=0.99) if texts[1:] else np.zeros((1, 1))
    np.fill_diagonal(alike, 1)
    for one in leading:
        row = alike[rows[one.wording]]
        yield [
            LikeAnswer(other, round(float(row[column]), 2))
            for column in np.argsort(-row, kind="stable")[:_NEIGHBOURS]
            for other in ways[texts[column]].values()
            if one.opinion and row[column] >= _LEAST_LIKENESS and differing(one.answer.scores, other.scores)
        ][:_MOST_LIKE]


def _evidence(
    ranked: Sequence[Judged], model: QuestionModel, method: str | None
) -> Iterator[dict[str, tuple[Span, ...]]]:
    """For the leading answers, the words that speak for credit. They come from the model that learned every mark."""
    leading = [without_marks(one.answer) for one in ranked[:_MOST_EXPLAINED]]
    for answer, result in zip(leading, model.grade(leading, Budget(), method), strict=True):
        yield {} if is_blank(answer.text) else {name: mark.evidence for name, mark in result.criteria.items()}


def rank_marks(
    answers: Sequence[Answer], learn: Learner, method: str | None = None
) -> tuple[list[Doubted], list[Judged]]:
    """Every marked answer, the most doubtful first; and the same in their own order, as they were judged."""
    judged, models = judge_marks(answers, learn)
    found: list[Doubted] = []
    for name, model in models.items():
        of_question = [one for one in judged if one.answer.question == name]
        doubts = sorted(zip(doubts_of(of_question), of_question, strict=True), key=lambda pair: -pair[0])
        ranked = [one for _, one in doubts]
        like, evidence = _marked_otherwise(ranked, model.language), _evidence(ranked, model, method)
        for doubt, one in doubts:
            spans, marks = next(evidence, {}), marks_on(one.answer)
            opinion = {name: replace(mark, evidence=spans.get(name, ())) for name, mark in one.opinion.items()}
            found.append(Doubted(one.answer, doubt, marks, opinion, next(like, [])))
    return sorted(found, key=lambda one: -one.doubt), judged
