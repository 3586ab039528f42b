"""The exports of forms and learning systems, whose headers are their own, and what they leave open."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice

from konkyo._core.messages import tr
from konkyo._files.refusals import SAMPLE_ROWS, AmbiguityError, Choice, shown
from konkyo._files.sheets.layout.cell_values import Rows, is_free_writing, plain_id, without_markup
from konkyo._files.sheets.layout.columns import Layout, QuestionColumns, Row, TableSample, cell_at, decision_in, listed
from konkyo._files.sheets.layout.headers import (
    ABOUT_STUDENT,
    Meaning,
    comment_subject,
    fold,
    is_asked_about_student,
    meaning_of,
    names_a_person,
    question_number,
    tidy,
    without_item_number,
)
from konkyo._files.sheets.layout.mark_checks import is_japanese_name
from konkyo._files.sheets.mark_cells import parse_number
from konkyo._files.sheets.options import Repeats, Zeros
from konkyo._files.sheets.students import comparable

# The exports of forms and learning systems, whose headers are their own.


CANVAS, MOODLE, BLACKBOARD = "Canvas", "Moodle", "Blackboard"
EDX, PRAIRIELEARN, MANABA = "Open edX", "PrairieLearn", "manaba"
MICROSOFT_FORMS, GOOGLE_FORMS = FORMS = ("Microsoft Forms", "Google Forms")
_NO_ANSWER = {MOODLE: "-", BLACKBOARD: "<Unanswered>"}
_ASKS = re.compile(r".*(?:[?。.]|なさい|ください|せよ|ですか|ますか|\w \w+ \w+ \w+|を[^を]{3,})")
_GOOGLE_PART = re.compile(r"(.+?) ?\[(?:(score|スコア|得点|点数)|feedback|フィードバック)\]", re.I)
_MICROSOFT_PART = re.compile(r"(?:(points|点数|ポイント|得点)|feedback|フィードバック)(?: ?[-–] ?| )(.+)", re.I)
_NAMES_A_THING = re.compile("^番号を選|なさい")
_OTHER = Meaning("other")
_EDX_HEADERS = {
    "anonymizedstudentid": Meaning("id"),
    "location": Meaning("question"),
    "response": Meaning("text"),
    "finalscorepointsearned": Meaning("score"),
}
_PRAIRIELEARN_HEADERS = {
    "uid": Meaning("id"),
    "qid": Meaning("question"),
    "submittedanswer": Meaning("text"),
    "scoreperc": Meaning("score"),
}


def read_export(headers: Sequence[str], written: Container[int] = ()) -> tuple[str, list[Meaning]] | None:
    """The service that wrote these headers, and what each means. `written` are the columns of free writing."""
    headers = [tidy(header) for header in headers]
    for name, reader in (
        (CANVAS, _canvas),
        (CANVAS, _canvas_new_quizzes),
        (MOODLE, _moodle),
        (MOODLE, _moodle_worksheet),
        (BLACKBOARD, _blackboard),
        (EDX, partial(_fixed_headers, _EDX_HEADERS)),
        (PRAIRIELEARN, partial(_fixed_headers, _PRAIRIELEARN_HEADERS)),
        (MANABA, _manaba),
        (MICROSOFT_FORMS, partial(_microsoft_forms, written)),
        (GOOGLE_FORMS, partial(_google_forms, written)),
    ):
        if (meanings := reader(headers)) and any(meaning.kind == "text" for meaning in meanings):
            return name, meanings
    return None


def _values_in(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _values_in(item)
    elif value is not None:
        yield str(value)


def _text_in_json(cell: str) -> str:
    """The student's own words in {"parts": [{"text": "…"}]} or {"ans": "…"}, a line for each box."""
    try:
        value = json.loads(cell, parse_float=str, parse_int=str) if cell.startswith("{") else cell
        text = "\n".join(_values_in(value.get("parts", value) if isinstance(value, dict) else value))
    except (ValueError, RecursionError):
        return cell
    return without_markup(text.encode("utf-8", "replace").decode())


def answer_in(cell: str, export: str) -> str:
    if export in (EDX, PRAIRIELEARN):
        return _text_in_json(cell)
    if export not in _NO_ANSWER:
        return cell
    return "" if cell == _NO_ANSWER[export] else without_markup(cell)


def prompt_in(cell: str) -> str:
    """Moodle lists a question's options after it, in each student's own order."""
    return tidy(without_markup(cell[:2000]).partition("\n: ")[0])


def attach_prompts(questions: Sequence[QuestionColumns], table: TableSample) -> None:
    """With a random draw or order, "Question 1" differs from student to student, and only its wording names it."""
    by_number = {
        f"q{match[1]}": index
        for index, header in enumerate(table.headers)
        if (match := re.fullmatch("(?:question|問題|質問)([0-9]+)", fold(header)))
    }
    prompts = {own.text: by_number[own.name] for own in questions if own.name in by_number}
    if any(len({*map(prompt_in, set(table.values[index]))} - {"-"}) > 1 for index in prompts.values()):
        for question in questions:
            question.prompt = prompts.get(question.text)


def _kept(header: str) -> Meaning:
    """Outside the questions, an export holds who answered; any score there is the whole quiz's."""
    meaning = meaning_of(header)
    return meaning if meaning.kind in (*ABOUT_STUDENT, "result") else _OTHER


def _canvas(headers: Sequence[str]) -> list[Meaning] | None:
    """Student analysis: "101: prompt", and then a column whose header is the points possible."""
    meanings = [_kept(header) for header in headers]
    questions = [index for index, header in enumerate(headers[:-1]) if re.match(r"[0-9]+:", header)]
    if all(parse_number(headers[index + 1]) is None for index in questions):
        return None
    for index in questions:
        meanings[index : index + 2] = Meaning("text", headers[index]), Meaning("score", headers[index])
    return _with_added_marks(headers, meanings)


def _canvas_new_quizzes(headers: Sequence[str]) -> list[Meaning] | None:
    """Each question is ItemID, ItemType, the prompt, EarnedPoints and Status."""
    meanings = [_kept(header) for header in headers]
    for index, header in enumerate(headers[1:-1], 1):
        if fold(headers[index - 1]) == "itemtype" and fold(headers[index + 1]) == "earnedpoints":
            meanings[index : index + 2] = Meaning("text", header), Meaning("score", header)
    return meanings


def _moodle(headers: Sequence[str]) -> list[Meaning] | None:
    """The responses report: "Response 1", perhaps between "Question 1" and "Right answer 1"."""
    folded = [fold(header) for header in headers]
    if not any(re.fullmatch(r"(grade|評点)[0-9]+|timetaken|startedon|所要時間|受験完了", header) for header in folded):
        return None
    meanings = [_kept(header) for header in headers]
    for index, header in enumerate(folded):
        if response := re.fullmatch(r"(?:response|解答|回答)([0-9]+)", header):
            meanings[index] = Meaning("text", response[1])
        elif mark := re.fullmatch(r"(?:q|問題?)\.? ?([0-9]+) ?/[0-9.,]+", headers[index], re.I):
            meanings[index] = Meaning("score", mark[1])
    meanings = _with_added_marks(headers, meanings)
    marked = [meaning for meaning in meanings if meaning.kind in ("text", "score")]
    for index, header in enumerate(folded):
        # The quiz's grade is a question's only where there is one question.
        if len(marked) == 1 and re.fullmatch(r"(?:grade|評点)[0-9]+", header):
            meanings[index] = Meaning("score", marked[0].subject)
    return meanings


def _moodle_worksheet(headers: Sequence[str]) -> list[Meaning] | None:
    """An assignment's grading worksheet, in which "Grade" is the mark and "Last modified (grade)" a date."""
    folded = [fold(header) for header in headers]
    if not {"onlinetext", "オンラインテキスト"}.intersection(folded) or not {
        "maximumgrade",
        "最大評点",
        "scale",
        "尺度",
    }.intersection(folded):
        return None
    own = dict.fromkeys(("onlinetext", "オンラインテキスト"), Meaning("text"))
    own |= dict.fromkeys(("grade", "評点", "評定"), Meaning("score"))
    return [own.get(name) or _kept(header) for name, header in zip(folded, headers, strict=True)]


def _blackboard(headers: Sequence[str]) -> list[Meaning] | None:
    """A row a student, with numbered columns, or a row an answer. "Auto Score" is no person's mark."""
    parts = [re.fullmatch("(question|answer|manualscore|autoscore)([0-9]*)", fold(header)) for header in headers]
    if len({part[1] for part in parts if part}) < 4:
        return None
    meanings = [_kept(header) for header in headers]
    for index, part in enumerate(parts):
        if part and part[1] in ("answer", "manualscore"):
            meanings[index] = Meaning("text" if part[1] == "answer" else "score", part[2])
        elif part and part[0] == "question":
            meanings[index] = Meaning("question")
    return meanings


def _fixed_headers(known: Mapping[str, Meaning], headers: Sequence[str]) -> list[Meaning] | None:
    """A row an answer, under headers that never change. The other ids there are the system's, and no student's."""
    if not known.keys() <= set(map(fold, headers)):
        return None
    kept = [meaning if (meaning := _kept(header)).kind != "id" else _OTHER for header in headers]
    return [known.get(fold(header), meaning) for header, meaning in zip(headers, kept, strict=True)]


def _manaba(headers: Sequence[str]) -> list[Meaning] | None:
    """A report's grading sheet: the system's headers begin with "#", and 合計点 is the mark."""
    if not {"#ユーザid", "#合計点"} <= set(map(fold, headers)):
        return None
    return [
        Meaning("score") if fold(header) == "#合計点" else _kept(header) if header[:1] == "#" else meaning_of(header)
        for header in headers
    ]


def _with_added_marks(headers: Sequence[str], meanings: list[Meaning]) -> list[Meaning]:
    """Keep the columns of marks that a teacher added, which stand next to an answer or name what they mark."""
    for index in range(1, len(headers)):
        meaning = meaning_of(headers[index])
        follows = meanings[index - 1].kind in ("text", "score", "evidence")
        is_mark = meaning.kind in ("score", "second", "evidence")
        if meanings[index] is _OTHER and is_mark and (follows or meaning.subject):
            meanings[index] = meaning
    return meanings


def _microsoft_forms(written: Container[int], headers: Sequence[str]) -> list[Meaning] | None:
    folded = set(map(fold, headers))
    if not (folded & {"starttime", "開始時刻"} and folded & {"completiontime", "完了時刻"}):
        return None
    parts = [_MICROSOFT_PART.fullmatch(header) for header in headers]
    subjects = [(part[2], bool(part[1])) if part else None for part in parts]
    return _form(headers, subjects, written, ("id", "name", "名前"))


def _google_forms(written: Container[int], headers: Sequence[str]) -> list[Meaning] | None:
    parts = [_GOOGLE_PART.fullmatch(header) for header in headers]
    if fold(next(filter(None, headers), "")) not in ("timestamp", "タイムスタンプ") and not any(parts):
        return None
    return _form(headers, [(part[1], bool(part[2])) if part else None for part in parts], written)


def _is_sentence(meaning: Meaning, headers: Sequence[str]) -> bool:
    """Whether a header only happens to end in a known word, as "Give a reason for the score" does."""
    is_long = meaning.subject.count(" ") > 2 or sum(char > "\u3040" for char in meaning.subject) > 6
    return is_long and meaning.kind != "result" and fold(meaning.subject) not in map(fold, headers)


def _only_sender(earlier: Sequence[Meaning]) -> bool:
    """Whether a column follows just the time and the address, where Google puts a quiz's total."""
    return all(meaning.kind in ("other", "account", "unknown") for meaning in earlier)


def _about_student(headers: Sequence[str]) -> dict[str, Meaning]:
    """The numbered items that a form opens with. After any other item, "3. 名前" may ask for a rock's."""
    found = {}
    for header in filter(None, headers):
        meaning = meaning_of(bare := without_item_number(header))
        if bare != header and meaning.kind in ABOUT_STUDENT and not _NAMES_A_THING.search(bare):
            found[header] = meaning
        elif bare != header or meaning.kind not in ("other", "account", "total", "score"):
            break
    return found


def _asked_among_questions(headers: Sequence[str]) -> set[str]:
    """Find each later 「何年ですか？」 or second 「名前は？」, which asks about the lesson."""
    found, kinds = set(), set[str]()
    for header in filter(None, headers):
        kind = meaning_of(header).kind
        is_later = bool(kinds & {"unknown", "text"})
        if is_asked_about_student(header) and is_later and (kind in kinds or kind == "year" or "何番" in header):
            found.add(header)
        elif fold(header) not in ("timestamp", "タイムスタンプ"):
            kinds.add(meaning_of(without_item_number(header)).kind)
    return found


def _form(
    headers: Sequence[str],
    parts: Sequence[tuple[str, bool] | None],
    written: Container[int],
    built_in: Sequence[str] = (),
) -> list[Meaning] | None:
    """A form's columns, but for those `built_in`, are its questions.

    `parts` names the question whose score (or else feedback) a column is.
    """
    quiz = {fold(part[0]) for part in parts if part}
    meanings: list[Meaning] = []
    items = [header for header, part in zip(headers, parts, strict=True) if not part and fold(header) not in built_in]
    about_student = _about_student(items)
    asked_later = _asked_among_questions(items)
    for index, (header, part) in enumerate(zip(headers, parts, strict=True)):
        meaning = about_student.get(header) or meaning_of(header)
        if header in asked_later or (meaning.kind in ("question", "prompt") and index in written):
            meaning = Meaning("unknown")
        if part:
            is_who = part[0] in about_student or meaning_of(part[0]).kind in ABOUT_STUDENT
            is_mark = part[1] and (not is_who or part[0] in asked_later)
            meaning = Meaning("score", part[0]) if is_mark else _OTHER
        elif meaning.kind in ABOUT_STUDENT or not header:
            pass
        elif fold(header) in quiz:
            meaning = Meaning("text", header)
        elif meaning.kind == "question" and not quiz:
            return None
        elif meaning.kind == "unknown" or (
            meaning.subject and (meaning.kind == "text" or _is_sentence(meaning, headers))
        ):
            meaning = _OTHER if quiz else Meaning("text", header)
        elif meaning.kind == "total" or (meaning == Meaning("score") and _only_sender(meanings)):
            meaning = _OTHER  # The quiz's total, in which an unmarked answer counts as 0.
        meanings.append(meaning)
    if not quiz and Meaning("text") in meanings:
        return _beside_a_plain_answer(headers, meanings, written)
    return meanings


def _beside_a_plain_answer(
    headers: Sequence[str], meanings: Sequence[Meaning], written: Container[int]
) -> list[Meaning]:
    """A table with a timestamp and a column "Answer" is no form, unless others are worded or answered as questions."""
    texts = [index for index, meaning in enumerate(meanings) if meaning.kind == "text"]
    worded = [
        at
        for at in texts
        if meanings[at].subject
        and (at in written or question_number(headers[at]) or _ASKS.fullmatch(headers[at][-200:]))
    ]
    settled = list(meanings)
    for index in texts:
        if not meanings[index].subject and worded:
            settled[index] = Meaning("text", headers[index])
        elif meanings[index].subject and index not in worded:
            settled[index] = _OTHER
    return settled


# What an export leaves open: which of a student's submissions counts, and whether a 0 is a mark.


_MOSTLY = 0.8
"""A form gives 0 to every answer that is not word for word its key, so a few may have full marks beside the zeros."""
_ASKS_WHO = re.compile(
    "名前|氏名|なまえ|ネーム|あだ名|呼び名|所属|クラス|学級|学年|学校|校舎|組$|組[をは]|班|グループ|チーム|コース|学科|学部|専攻|担任|番号|座席"
    r"|(?:name|class|group|team|section|period|school|campus|course|homeroom|teacher|seat)\b|\bwho are you",
    re.I,
)
_A_CLASS = re.compile(
    r".{0,8}[組班科]|[0-9]年生?|[0-9]{1,2}[- ]?[A-Z]|.{0,8}(?:クラス|コース)|(?i:class|group|period) \w+"
)


def _decision(question: QuestionColumns, cells: Sequence[str]) -> str:
    """What an earlier run decided on this row, if the sheet is its output."""
    return "" if question.decision is None else decision_in(cell_at(cells, question.decision))


def _who_columns(layout: Layout) -> list[int]:
    """Find the id and the name. One id under two names is mistyped or shared, and no second submission."""
    counts_responses = layout.export == MICROSOFT_FORMS and [fold(layout.headers[at]) for at in layout.ids] == ["id"]
    ids = [] if counts_responses else layout.ids
    classes = [at for at, header in enumerate(layout.headers) if meaning_of(header).kind in ("year", "class")]
    return list(dict.fromkeys([*(ids or classes), *layout.names])) if ids or layout.names else []


def _key(cells: Sequence[str], columns: Iterable[int]) -> tuple[str, ...]:
    return tuple(comparable(plain_id(cell_at(cells, at))) for at in columns)


def _is_a_class_or_name(cell: str) -> bool:
    return bool(_A_CLASS.fullmatch(cell)) or is_japanese_name(cell.replace(" ", ""))


def _telling_columns(layout: Layout, who: Sequence[int], sample: Rows) -> list[int]:
    """Find the other columns that could tell two students apart.

    A form asks for a class or a name as it asks a question, in any words, so the cells count as well as the header.
    Where this errs, both of a student's rows are marked; the other error would drop somebody's answers.
    """
    by_student = defaultdict(list)
    for cells in sample:
        by_student[_key(cells, (*who, *layout.question_names))].append(cells)
    repeated = [rows for key, rows in by_student.items() if any(key) and rows[1:]]
    table, texts = TableSample.of(layout.headers, sample), {question.text for question in layout.questions}
    assigned = {at for at, role, _, _ in layout.assigned() if role != "text"}

    def could_tell(at: int) -> bool:
        header, values = tidy(layout.headers[at]), table.values[at]
        kind = meaning_of(without_item_number(header)).kind
        if kind in ABOUT_STUDENT:
            return kind not in ("id", "number") or names_a_person(header)  # A bare "ID" counts the responses.
        may_be_asked = at in texts or (kind in ("unknown", "other") and comment_subject(header) is None)
        if layout.export not in FORMS or not may_be_asked or not values:
            return False
        if _ASKS_WHO.search(header) and not is_free_writing(values):
            return True
        distinct = {tidy(cell) for cell in values}
        if sum(map(_is_a_class_or_name, distinct)) * 2 > len(distinct):
            return True
        # Where each class counts from 1, many numbers recur, and never twice in one class.
        parts_all = all(len({_key(cells, [at]) for cells in rows}) == len(rows) for rows in repeated)
        return (
            len(repeated) > 1 and parts_all and len(distinct) <= len(values) / 2 and (at in texts or kind == "unknown")
        )

    return [at for at in range(len(layout.headers)) if at not in assigned and could_tell(at)]


def superseded_rows(layout: Layout, rows: Iterable[Row], repeats: Repeats | None) -> set[int]:
    """Find the submissions to leave out, where a student has several. `rows` are those that hold answers."""
    if not layout.export or repeats == "all" or not (who := _who_columns(layout)):
        return set()
    rows = iter(rows)
    leading = list(islice(rows, SAMPLE_ROWS))
    telling = _telling_columns(layout, who, [cells for _, cells in leading])
    known_by = [*(at for at in layout.ids[-1:] if at in who), *layout.names]
    submissions: dict[tuple[str, ...], list[tuple[int, bool]]] = {}
    labels: dict[tuple[str, ...], str] = {}
    for number, cells in chain(leading, rows):
        if any(comparable(cell_at(cells, at)) not in ("", "anonymous", "匿名") for at in known_by):
            key = _key(cells, (*who, *telling, *layout.question_names))
            has_results = any(_decision(question, cells) for question in layout.questions)
            submissions.setdefault(key, []).append((number, has_results))
            labels.setdefault(key, " ".join(cell_at(cells, at) for at in who).strip())
    left_out, open_cases = set[int](), []
    for key, found in submissions.items():
        numbers = [number for number, _ in found]
        # In an earlier run's output the choice has been made, however the rows have been sorted since.
        kept = [number for number, has_results in found if has_results]
        if numbers[1:] and not kept and repeats is None:
            open_cases.append((labels[key], numbers))
        left_out |= set(numbers) - set(kept or [numbers[0 if repeats == "first" else -1]])
    if open_cases:
        raise _which_submission(open_cases)
    return left_out


def _which_submission(cases: Sequence[tuple[str, Sequence[int]]]) -> AmbiguityError:
    (student, numbers), others = cases[0], len(cases) - 1
    rows = ", ".join(map(str, numbers[:6]))
    more = tr(", and so did {count:,} more", count=others) if others else ""
    return AmbiguityError(
        tr(
            "{student} answered more than once (rows {rows}){more}. Which of a student's rows counts?",
            student=shown(student),
            rows=rows,
            more=more,
        ),
        [
            Choice(tr("To mark only the last in the file"), {"repeats": "last"}),
            Choice(tr("To mark only the first"), {"repeats": "first"}),
            Choice(tr("To mark every row, as for namesakes"), {"repeats": "all"}),
        ],
    )


def has_doubtful_zero(layout: Layout, question: QuestionColumns, cells: Sequence[str]) -> bool:
    """Whether a written answer has only zeros, which no person is known to have given."""
    return (
        bool(question.scores)
        and all(parse_number(cell_at(cells, index)) == 0 for index in question.scores.values())
        and _decision(question, cells) in ("", "auto")
        and bool(answer_in(cell_at(cells, question.text), layout.export).strip())
    )


def with_unmarked_zeros(layout: Layout, body: Sequence[Sequence[str]], zeros: Zeros | None) -> list[QuestionColumns]:
    """Find the questions whose zeros only say that nobody has marked the answer. It asks unless `zeros` says."""
    if not layout.export or zeros == "marks":
        return []

    def is_doubtful(question: QuestionColumns) -> bool:
        count = sum(has_doubtful_zero(layout, question, cells) for cells in body)
        written = sum(bool(answer_in(cell_at(cells, question.text), layout.export).strip()) for cells in body)
        # Canvas writes 0 for every essay that awaits marking, so there any zeros may be such.
        return count > 1 and (layout.export == CANVAS or count >= _MOSTLY * written)

    doubtful = list(filter(is_doubtful, layout.questions))
    if doubtful and zeros is None:
        count = sum(has_doubtful_zero(layout, question, cells) for question in doubtful for cells in body)
        names = listed(layout.headers, [question.text for question in doubtful])
        raise AmbiguityError(
            tr(
                "{count:,} written answers to {names} have a score of 0, which {export} may also give to an answer "
                "that nobody has marked. Are these marks?",
                count=count,
                names=names,
                export=layout.export,
            ),
            [
                Choice(tr("If some or all are not marked yet"), {"zeros": "unmarked"}),
                Choice(tr("If every 0 is a mark"), {"zeros": "marks"}),
            ],
        )
    return doubtful
