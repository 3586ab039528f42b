"""The exports of Google Forms, Microsoft Forms, Moodle, Canvas and Blackboard, whose headers are their own."""

from __future__ import annotations

import re
from collections.abc import Sequence

from konkyo._files.formats.html_text import without_markup
from konkyo._files.layout.columns import QuestionColumns, TableSample
from konkyo._files.layout.headers import (
    ABOUT_STUDENT,
    Meaning,
    fold,
    meaning_of,
    question_number,
    tidy,
    without_item_number,
)
from konkyo._files.scores import parse_number

CANVAS, MOODLE, BLACKBOARD = "Canvas", "Moodle", "Blackboard"
MICROSOFT_FORMS, GOOGLE_FORMS = FORMS = ("Microsoft Forms", "Google Forms")
_NO_ANSWER = {MOODLE: "-", BLACKBOARD: "<Unanswered>"}
_ASKS = re.compile(r".*(?:[?。.]|なさい|ください|せよ|ですか|ますか|\w \w+ \w+ \w+|を[^を]{3,})")
_GOOGLE_PART = re.compile(r"(.+?) ?\[(?:(score|スコア|得点|点数)|feedback|フィードバック)\]", re.I)
_MICROSOFT_PART = re.compile(r"(?:(points|点数|ポイント|得点)|feedback|フィードバック)(?: ?[-–] ?| )(.+)", re.I)
_NAMES_A_THING = re.compile("^番号を選|なさい")
_OTHER = Meaning("other")


def read_export(headers: Sequence[str]) -> tuple[str, list[Meaning]] | None:
    """The service that wrote these headers, and what each means."""
    headers = [tidy(header) for header in headers]
    for name, reader in (
        (CANVAS, _canvas),
        (CANVAS, _canvas_new_quizzes),
        (MOODLE, _moodle),
        (MOODLE, _moodle_worksheet),
        (BLACKBOARD, _blackboard),
        (MICROSOFT_FORMS, _microsoft_forms),
        (GOOGLE_FORMS, _google_forms),
    ):
        if (meanings := reader(headers)) and any(meaning.kind == "text" for meaning in meanings):
            return name, meanings
    return None


def answer_in(cell: str, export: str) -> str:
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


def _with_added_marks(headers: Sequence[str], meanings: list[Meaning]) -> list[Meaning]:
    """Keep the columns of marks that a teacher added, which stand next to an answer or name what they mark."""
    for index in range(1, len(headers)):
        meaning = meaning_of(headers[index])
        follows = meanings[index - 1].kind in ("text", "score", "evidence")
        is_mark = meaning.kind in ("score", "second", "evidence")
        if meanings[index] is _OTHER and is_mark and (follows or meaning.subject):
            meanings[index] = meaning
    return meanings


def _microsoft_forms(headers: Sequence[str]) -> list[Meaning] | None:
    folded = set(map(fold, headers))
    if not (folded & {"starttime", "開始時刻"} and folded & {"completiontime", "完了時刻"}):
        return None
    parts = [_MICROSOFT_PART.fullmatch(header) for header in headers]
    return _form(headers, [(part[2], bool(part[1])) if part else None for part in parts], ("id", "name", "名前"))


def _google_forms(headers: Sequence[str]) -> list[Meaning] | None:
    parts = [_GOOGLE_PART.fullmatch(header) for header in headers]
    if fold(next(filter(None, headers), "")) not in ("timestamp", "タイムスタンプ") and not any(parts):
        return None
    return _form(headers, [(part[1], bool(part[2])) if part else None for part in parts])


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


def _form(
    headers: Sequence[str], parts: Sequence[tuple[str, bool] | None], built_in: Sequence[str] = ()
) -> list[Meaning] | None:
    """A form's columns, but for those `built_in`, are its questions.

    `parts` names the question whose score (or else feedback) a column is.
    """
    quiz = {fold(part[0]) for part in parts if part}
    meanings: list[Meaning] = []
    items = [header for header, part in zip(headers, parts, strict=True) if not part and fold(header) not in built_in]
    about_student = _about_student(items)
    for header, part in zip(headers, parts, strict=True):
        meaning = about_student.get(header) or meaning_of(header)
        if part:
            is_mark = part[1] and part[0] not in about_student and meaning_of(part[0]).kind not in ABOUT_STUDENT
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
        return _beside_a_plain_answer(headers, meanings)
    return meanings


def _beside_a_plain_answer(headers: Sequence[str], meanings: Sequence[Meaning]) -> list[Meaning]:
    """A table with a timestamp and a column "Answer" is no form, unless other headers are worded as questions."""
    texts = [index for index, meaning in enumerate(meanings) if meaning.kind == "text"]
    worded = [
        at
        for at in texts
        if meanings[at].subject and (question_number(headers[at]) or _ASKS.fullmatch(headers[at][-200:]))
    ]
    settled = list(meanings)
    for index in texts:
        if not meanings[index].subject and worded:
            settled[index] = Meaning("text", headers[index])
        elif meanings[index].subject and index not in worded:
            settled[index] = _OTHER
    return settled
