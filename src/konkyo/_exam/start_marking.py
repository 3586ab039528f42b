"""Start marking: turn a sheet into students, answers and cards, in a random order fixed before anybody sees one."""

from __future__ import annotations

import random
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from konkyo._core.earlier import MARKERS_DISAGREE
from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import LONE_CRITERION, Answer, plain_number
from konkyo._core.rubric import QuestionRubric, Rubric
from konkyo._exam.comments import take_from_sheet
from konkyo._exam.ledger import Criteria, criteria_of, under_present_names
from konkyo._exam.sample import draw_sample, take_sample, usual_sample_size
from konkyo._exam.settling import settle
from konkyo._exam.sheet_records import take_records
from konkyo._exam.similar_answers import store_sketches
from konkyo._exam.store import ConflictError, Exam, Transaction, now
from konkyo._exam.store.records import SetAside
from konkyo._exam.store.students import NewAnswer
from konkyo._exam.upload import fitted_rubric, require_not_started
from konkyo._exam.views import PersonMark
from konkyo._files import AmbiguityError, Sheet
from konkyo._files.refusals import on_screen, shown
from konkyo._files.sheets.score_checks import check_grades, check_marks
from konkyo._grading.spreadsheet_audit import with_populations
from konkyo._marking.second_markers import DISPUTED_TEXT, is_disputed, keeps_automatic_mark
from konkyo._text.words import is_blank, language_of

_TEXTS_TO_TELL_LANGUAGE = 1000


class _Card(NamedTuple):
    positions: list[int]
    """Of its answers in the sheet. The first is the one whose marks, if any, it takes."""
    by_hand: bool
    is_disputed: bool = False


def _cards(sheet: Sequence[Answer], positions: Sequence[int]) -> Iterator[_Card]:
    """Group a question's answers. Identical ones share a card, except where the sheet marks them apart."""
    by_text: dict[str, dict[Hashable, list[int]]] = {}
    automatic: dict[str, list[int]] = {}
    for position in positions:
        answer = sheet[position]
        marking = (frozenset(answer.scores.items()), frozenset(answer.evidence.items())) if answer.scores else None
        if marking is None and keeps_automatic_mark(answer) and not is_blank(answer.text):
            automatic.setdefault(answer.text, []).append(position)
        else:
            markings = by_text.setdefault("" if is_blank(answer.text) else answer.text, {})
            markings.setdefault(marking, []).append(position)
    yield from (_Card(alike, by_hand=False) for alike in automatic.values())
    for text, markings in by_text.items():
        unmarked, marked = markings.pop(None, []), list(markings.values())
        rows = [sheet[position] for alike in (*marked, unmarked) for position in alike if marked]
        is_split = bool(text) and is_disputed(rows)
        # A blank is no copy of a marked one: the rule for blanks decides it.
        if text and marked and not is_split:
            marked[0] += unmarked
        elif unmarked:
            yield _Card(unmarked, by_hand=is_split, is_disputed=is_split)
        yield from (_Card(alike, by_hand=False) for alike in marked)


class _Upload(NamedTuple):
    """A sheet that is being entered. It names criteria by their keys."""

    sheet: Sheet
    source: int
    students: Mapping[int, int]
    """By position, the number of the student who wrote the answer."""
    action: int


def _add_upload(db: Transaction, sheet: Sheet, file: str) -> _Upload:
    source, students = db.sources.add("sheet", file), dict[int, int]()
    db.sources.keep_sheet(source, sheet)
    for student in sheet.roster.students:
        number = db.students.add(student.id, student.name, missing=student.missing, in_doubt=student.in_doubt)
        students |= dict.fromkeys(student.answers.values(), number)
    return _Upload(sheet, source, students, db.ledger.begin("sheet", None, file))


def _add_question(
    db: Transaction, upload: _Upload, positions: list[int], criteria: Criteria, rng: random.Random
) -> None:
    sheet, file, at = upload.sheet, db.settings.file, now()
    language = language_of(sheet[position].text for position in positions[:_TEXTS_TO_TELL_LANGUAGE])
    question = db.setup.add_question(str(sheet[positions[0]].question), language)
    complete = {position for position in positions if criteria.are_all_in(sheet[position].scores)}
    drawn_already = {positions[row] for row in take_sample(db, question, [sheet[p] for p in positions], criteria)}
    marked_texts = {sheet[position].text for position in complete}
    # The model will mark none of the sheet's marked answers, so a sample that held them would not be like its work.
    order = sorted(
        rng.sample(positions, len(positions)), key=lambda p: (p not in drawn_already, sheet[p].text in marked_texts)
    )
    draws = {position: draw for draw, position in enumerate(order)}
    texts, sampled_in_sheet = {}, 0
    # Cards are numbered in the random order too, so that a number says nothing of whose answer it is.
    for card in sorted(_cards(sheet, positions), key=lambda card: min(map(draws.__getitem__, card.positions))):
        first, blank = sheet[card.positions[0]], is_blank(sheet[card.positions[0]].text)
        answers = [
            NewAnswer(
                p,
                sheet[p].id,
                upload.students[p],
                upload.source,
                draws[p],
                p != card.positions[0] and not sheet[p].scores,
            )
            for p in card.positions
        ]
        dispute = DISPUTED_TEXT if card.is_disputed else None
        number = db.setup.add_card(
            question,
            first.text,
            answers,
            blank=blank,
            by_hand=card.by_hand,
            dispute=dispute,
            second=first.second_scores,
        )
        marks = {key: PersonMark(score, _spans(first, key), file, "sheet", at) for key, score in first.scores.items()}
        kept = criteria.keyed(criteria.named(marks))
        aside = [SetAside(key, None, mark) for key, mark in marks.items() if key not in kept]
        db.ledger.enter_first(upload.action, number, marks=kept, aside=aside, done=criteria.are_all_in(kept))
        texts[number] = first.text
        sampled_in_sheet += not (blank or drawn_already.isdisjoint(card.positions))
    store_sketches(db, question, texts, language)
    # Marks that are audited or final rest on the sample as it is, so it must not grow into them.
    is_fixed = drawn_already and any(keeps_automatic_mark(sheet[position]) for position in positions)
    draw_sample(db, question, sampled_in_sheet if is_fixed else max(usual_sample_size(db, question), sampled_in_sheet))


def _spans(answer: Answer, criterion: str) -> list[tuple[int, int]] | None:
    return list(answer.evidence[criterion]) if criterion in answer.evidence else None


def _require_on_scale(sheet: Sheet, position: int, answer: Answer, rubric: QuestionRubric) -> None:
    for name, score in (*answer.scores.items(), *answer.second_scores.items()):
        if name in rubric.criteria and score not in rubric.criteria[name].scores:
            who, points = shown(sheet.roster.by_position()[position].label), plain_number(score)
            what = shown(answer.question if name == LONE_CRITERION else f"{answer.question} {name}")
            raise InputError(
                tr(
                    "{where}: {who} has {points} for {what}, which is off the rubric's scale. Add it to the scores on "
                    "the rubric's page, or correct the sheet.",
                    where=answer.where,
                    who=who,
                    points=points,
                    what=what,
                )
            )


def _require_marks_beyond_doubt(db: Transaction, sheet: Sheet, rubric: Rubric) -> None:
    """Refuse marks that only the rubric shows to be ambiguous. The sheet's page is where that is settled."""
    options = db.settings.read_options
    try:
        check_marks(sheet, options, {})
        check_grades(sheet.stream, options, rubric.questions)
    except AmbiguityError as doubt:
        question = on_screen(doubt)
        raise InputError(tr("{doubt} Settle this on the sheet's page before marking.", doubt=question)) from None


def require_known_students(db: Transaction) -> None:
    """Refuse to start while it is unclear who wrote an answer. Through the API, which cannot ask, those stay apart."""
    if doubt := db.settings.preview.doubt:
        message = tr("{doubt} Settle this on the sheet's page before marking. §students", doubt=doubt.text)
        raise ConflictError("students", message)


def _require_no_third_mark_is_awaited(sheet: Sheet) -> None:
    """Refuse a sheet whose two markers still disagree, as the exam would take the first mark as final."""
    waiting = [
        position
        for position, answer in enumerate(sheet)
        if answer.earlier and answer.earlier.waits_for(MARKERS_DISAGREE)
    ]
    if waiting:
        who = shown(sheet.roster.by_position()[waiting[0]].label)
        raise InputError(
            tr(
                "{where}: {who} awaits a third marker ({count:,} in all). Type the third marks into the sheet's empty "
                "score cells, and replace the file.",
                where=sheet[waiting[0]].where,
                who=who,
                count=len(waiting),
            )
        )


def start_marking(exam: Exam, then: Callable[[Transaction], None] = lambda db: None) -> None:
    """Enter the exam's sheet and draw each question's sample. `then` is part of the same transaction."""
    with exam.writing() as db:
        require_not_started(db)
        sheet = exam.load_sheet(db)
        _require_no_third_mark_is_awaited(sheet)
        answers = under_present_names(db, sheet)
        rubric, rng = fitted_rubric(db.rubric, answers), random.Random(db.settings.seed)
        _require_marks_beyond_doubt(db, sheet, rubric)
        positions: dict[str, list[int]] = {}
        for position, answer in enumerate(answers):
            _require_on_scale(sheet, position, answer, rubric.questions[answer.question])
            positions.setdefault(answer.question, []).append(position)
        db.update_settings(started=True, rubric=rubric)
        upload = _add_upload(db, sheet, db.settings.file)
        for name, of_question in positions.items():
            _add_question(db, upload, of_question, criteria_of(db, name), rng)
        remembered = with_populations(sheet)
        for question in db.questions():
            settle(db, question)
            take_records(db, question, remembered)
        take_from_sheet(db, sheet)
        then(db)
