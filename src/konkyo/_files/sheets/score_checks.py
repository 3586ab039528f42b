"""Ask about a sheet's marks before any work rests on them: what grades are worth, and likely slips."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from konkyo._core.messages import tr
from konkyo._core.records import LONE_CRITERION, Answer, plain_number
from konkyo._core.rubric import QuestionRubric
from konkyo._files.refusals import AmbiguityError, Choice, located, shown
from konkyo._files.sheets.layout.columns import cell_at, reference
from konkyo._files.sheets.layout.headers import meaning_of
from konkyo._files.sheets.mark_cells import Notation, parse_number
from konkyo._files.sheets.options import ReadOptions
from konkyo._files.sheets.sheet import Sheet, SheetStream
from konkyo.decide._keys import judge

Rubrics = Mapping[str, QuestionRubric]

_SMALLEST_SLIP = 4
"""In points beyond the other marks. A lone 3 among 0s and 1s is more likely the one good answer."""
_MOST_NAMED = 6


def check_marks(sheet: Sheet, options: ReadOptions, rubrics: Rubrics) -> None:
    """Ask about grades whose points are in doubt, and then about numbers that look mistyped."""
    check_grades(sheet.stream, options, rubrics)
    _check_marks_alone(sheet, options, rubrics)
    if not options.accept_scores and (slips := list(_likely_slips(sheet, rubrics))):
        raise _slip_question(slips)


def _check_marks_alone(sheet: Sheet, options: ReadOptions, rubrics: Rubrics) -> None:
    """Ask about numbers that were taken for marks, where a key shows that they may be the students' answers."""
    layout = sheet.stream.layout
    for question in layout.questions if layout and not options.marks_only else ():
        criteria = rubrics.get(question.name, QuestionRubric()).criteria.values()
        keys = [(one.key, one.scores or (0, 1)) for one in criteria if one.key]
        if not (layout and question.marks_only and keys and meaning_of(layout.label(question.text)).kind != "score"):
            continue
        cells = {cell_at(entry.cells, question.text) for entry in sheet.stream.entries() if entry.answers} - {""}
        if any(judge(key, levels, cell).score > 0 for key, levels in keys for cell in cells):
            every = tuple(reference(layout.headers, one.text) for one in layout.questions)
            error = AmbiguityError(
                tr("the numbers under {name} may be the students' answers, or their marks.", name=shown(question.name)),
                [
                    Choice(tr("If they are answers"), {"text_columns": every}),
                    Choice(tr("If the sheet has marks alone"), {"marks_only": every}),
                ],
            )
            raise located(error, sheet.path.name)


def _scale(rubrics: Rubrics, question: str, criterion: str) -> Sequence[float]:
    found = rubrics[question].criteria.get(criterion) if question in rubrics else None
    return found.scores if found else ()


def _name(question: str, criterion: str) -> str:
    return shown(question if criterion == LONE_CRITERION and question else f"{question} {criterion}".strip(), 40)


def check_grades(sheet: SheetStream, options: ReadOptions, rubrics: Rubrics, *, of_a_model: bool = False) -> None:
    """Ask what grades are worth, where the guess that ○ is 2 disagrees with a scale or would be added to points."""
    graded = {key: notation for key, notation in sheet.notations.items() if notation.points}
    if options.grades is not None or not graded:
        return
    for (question, criterion), notation in graded.items():
        scales = {tuple(_scale(rubrics, name, criterion)) for name in ([question] if question else rubrics)} - {()}
        scales = scales or {(0, most) for most in _stated_full_marks(sheet, question, criterion)}
        name, guess, top = _name(question, criterion), notation.describe(), max(notation.spellings)
        # A model does not know its sheet's letters, and D to A are as many as C to S.
        may_have_shifted = of_a_model and "a" in notation.points and top > 2
        if scale := next((scale for scale in sorted(scales) if max(scale) != top or may_have_shifted), None):
            most = plain_number(max(scale))
            why = tr("and it is marked out of {most}", most=most)
        elif not scales and _has_points(sheet):
            why = tr("and added to marks that are in points")
        else:
            continue
        error = AmbiguityError(
            tr(
                "the grades of {name} would be read as {guess}, {why}. What is each worth? Where that differs from "
                "question to question, give ○ and × their points in the header, as in 得点（5点）, or type points.",
                name=name,
                guess=guess,
                why=why,
            ),
            list(_worths(notation, scale or (0, 1), list(graded.values()))),
            ["grades"],
        )
        raise located(error, sheet.path.name)


def _stated_full_marks(sheet: SheetStream, question: str, criterion: str) -> set[float]:
    stated: set[float | None] = set()
    for columns in sheet.layout.questions if sheet.layout else ():
        if question in ("", columns.name):
            stated.add(columns.full_marks.get(criterion))
            if (index := columns.full_marks_column) is not None:
                stated |= {parse_number(cell_at(entry.cells, index)) for entry in sheet.entries() if entry.answers}
    return {most for most in stated if most}


def _has_points(sheet: SheetStream) -> bool:
    return any(not sheet.notation(answer.question, name).points for answer in sheet for name in answer.scores)


def _worths(notation: Notation, scale: Sequence[float], every: Sequence[Notation]) -> Iterator[Choice]:
    """The scale's points, where it has one for each grade, and then the guess."""
    guess = {grade: points for points, grade in notation.spellings.items()}
    grades = list(guess)
    if len(scale) != len(grades) and notation.points_of("△") is not None and len(grades) == 3:
        grades, scale = grades[::2], (scale[0], scale[-1])
    fitted = [dict(zip(grades, scale, strict=True))] if len(scale) == len(grades) else []
    others = {grade: points for other in every for points, grade in other.spellings.items() if grade not in guess}
    for worth in [*(worth for worth in fitted if worth != guess), guess]:
        typed = [f"{grade}={plain_number(points)}" for grade, points in (worth | others).items()]
        words = " ".join(typed[: len(worth)])
        yield Choice(tr("If they are worth {points}", points=words), {"grades": ",".join(typed)})


def _usual_limit(sizes: Counter[float]) -> float | None:
    """The size past which a very few marks lie, more than twice as far from 0 as all the rest."""
    few = min(max(2, sizes.total() // 50), sizes.total() // 4)
    for usual, odd in pairwise(sorted(size for size in sizes if size)):
        is_far = odd > 2 * usual and odd - usual >= _SMALLEST_SLIP
        if is_far and sum(count for size, count in sizes.items() if size > usual) <= few:
            return usual
    return None


def _likely_slips(answers: Sequence[Answer], rubrics: Rubrics) -> Iterator[tuple[Answer, float, float]]:
    """Each with the highest usual mark. A rubric's scale refuses such marks itself, and an earlier run's stand."""
    marks: dict[tuple[str, str], list[tuple[Answer, float]]] = {}
    for answer in answers:
        for criterion, score in (*answer.scores.items(), *answer.second_scores.items()):
            if not _scale(rubrics, answer.question, criterion):
                marks.setdefault((answer.question, criterion), []).append((answer, score))
    for (_, criterion), given in marks.items():
        usual = _usual_limit(Counter(abs(score) for _, score in given))
        accepted = {(answer.earlier.person or {}).get(criterion) for answer, _ in given if answer.earlier}
        for answer, score in given:
            limit = answer.out_of.get(criterion, usual)
            if limit is not None and abs(score) > limit and score not in accepted:
                yield answer, score, limit


def _slip_question(slips: Sequence[tuple[Answer, float, float]]) -> AmbiguityError:
    (answer, score, limit), others = slips[0], slips[1:]
    places = "; ".join(f"{plain_number(s)} in {a.origin.rpartition(', ')[2]}" for a, s, _ in others[:_MOST_NAMED])
    places += "; …" * bool(others[_MOST_NAMED:])
    more = tr(" Likewise {places}.", places=places, count=len(others)) if others else ""
    where = answer.where
    typed, most, question = plain_number(score), plain_number(limit), shown(answer.question, 40)
    return AmbiguityError(
        tr(
            "{where}: {question} has a score of {typed}, and otherwise goes up to {most}.{more} If that is a slip, "
            "correct it in the sheet.",
            where=where,
            question=question,
            typed=typed,
            most=most,
            more=more,
        ),
        [Choice(tr("If it is meant"), {"accept_scores": True})],
    )
