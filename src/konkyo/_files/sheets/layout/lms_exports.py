"""Read the exports of forms and learning systems, whose headers are their own. `SERVICES` lists them."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from functools import partial
from html.parser import HTMLParser
from typing import NamedTuple

from konkyo._files.sheets.layout.columns import QuestionColumns, TableSample
from konkyo._files.sheets.layout.headers import (
    ABOUT_STUDENT,
    Meaning,
    fold,
    is_asked_about_student,
    meaning_of,
    question_number,
    tidy,
    without_item_number,
)
from konkyo._files.sheets.mark_cells import parse_number

MICROSOFT_FORMS = "Microsoft Forms"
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

_FROM_AN_EDITOR = re.compile(r"\s*<(?:p|div)(?:\s[^<>]*)?>", re.I)
_ONE_TERM = re.compile(r"\s*[-+−]?[\w.]*[-+−]?\s*")
_BREAKS = ("br", "p", "div", "li", "tr", "h1", "h2", "h3", "h4", "h5", "h6")


class Service(NamedTuple):
    """How one service's export differs from a plain table."""

    readers: Sequence[Callable[[Sequence[str], Container[int]], list[Meaning] | None]] = ()
    """One for each of its exports. Given the headers and the columns of free writing, it says what each means."""
    answer_in: Callable[[str], str] = lambda cell: cell
    """The student's words in a cell."""
    is_form: bool = False
    has_prompt_columns: bool = False
    blanks_are_absent: bool = False
    """It puts a 0 or a word where a question was asked and left blank, so an empty cell was never asked."""
    unmarked_is_zero: bool = False
    """It writes 0 for every essay that awaits marking."""


def read_export(headers: Sequence[str], written: Container[int] = ()) -> tuple[str, list[Meaning]] | None:
    """Name the service that wrote these headers, and say what each means. `written` are the columns of free writing."""
    headers = [tidy(header) for header in headers]
    for name, service in SERVICES.items():
        for reader in service.readers:
            if (meanings := reader(headers, written)) and any(meaning.kind == "text" for meaning in meanings):
                return name, meanings
    return None


def service_of(export: str) -> Service:
    """Look up `Layout.export`, which is empty for a plain table."""
    return SERVICES.get(export, _PLAIN_TABLE)


class _VisibleText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._raised_from: int | None = None

    def handle_starttag(self, tag: str, attrs: object) -> None:
        # 10<sup>2</sup> is not 102.
        self.pieces.append("\n" if tag in _BREAKS else {"sup": "^", "td": " ", "img": "[image]"}.get(tag, ""))
        if tag == "sup":
            self._raised_from = len(self.pieces)

    def handle_endtag(self, tag: str) -> None:
        if tag == "sup" and (start := self._raised_from) is not None:
            # Nor is 2<sup>n+1</sup> 2^n+1.
            if not _ONE_TERM.fullmatch(raised := "".join(self.pieces[start:])):
                self.pieces[start:] = [f"({raised})"]
            self._raised_from = None

    def handle_data(self, data: str) -> None:
        self.pieces.append(data.replace("\xa0", " "))


def without_markup(cell: str) -> str:
    """Turn an answer that an editor saved as HTML into the text that the student saw."""
    if not _FROM_AN_EDITOR.match(cell):
        return cell
    parser = _VisibleText()
    # Older versions of the parser assert on a "<![" that is no marked section.
    parser.feed(cell.replace("<![", "&lt;!["))
    parser.close()
    return "\n".join(filter(None, map(str.strip, "".join(parser.pieces).splitlines())))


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


def _text_in_html(no_answer: str, cell: str) -> str:
    return "" if cell == no_answer else without_markup(cell)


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
    prompts = {one.text: by_number[one.name] for one in questions if one.name in by_number}
    if any(len({*map(prompt_in, set(table.values[index]))} - {"-"}) > 1 for index in prompts.values()):
        for question in questions:
            question.prompt = prompts.get(question.text)


def _kept(header: str) -> Meaning:
    """Outside the questions, an export holds who answered; any score there is the whole quiz's."""
    meaning = meaning_of(header)
    return meaning if meaning.kind in (*ABOUT_STUDENT, "result") else _OTHER


def _canvas(headers: Sequence[str], _: Container[int]) -> list[Meaning] | None:
    """Student analysis: "101: prompt", and then a column whose header is the points possible."""
    meanings = [_kept(header) for header in headers]
    questions = [index for index, header in enumerate(headers[:-1]) if re.match(r"[0-9]+:", header)]
    if all(parse_number(headers[index + 1]) is None for index in questions):
        return None
    for index in questions:
        meanings[index : index + 2] = Meaning("text", headers[index]), Meaning("score", headers[index])
    return _with_added_marks(headers, meanings)


def _canvas_new_quizzes(headers: Sequence[str], _: Container[int]) -> list[Meaning] | None:
    """Each question is ItemID, ItemType, the prompt, EarnedPoints and Status."""
    meanings = [_kept(header) for header in headers]
    for index, header in enumerate(headers[1:-1], 1):
        if fold(headers[index - 1]) == "itemtype" and fold(headers[index + 1]) == "earnedpoints":
            meanings[index : index + 2] = Meaning("text", header), Meaning("score", header)
    return meanings


def _moodle(headers: Sequence[str], _: Container[int]) -> list[Meaning] | None:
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


def _moodle_worksheet(headers: Sequence[str], _: Container[int]) -> list[Meaning] | None:
    """An assignment's grading worksheet, in which "Grade" is the mark and "Last modified (grade)" a date."""
    folded = [fold(header) for header in headers]
    scales = {"maximumgrade", "最大評点", "scale", "尺度"}
    if not {"onlinetext", "オンラインテキスト"}.intersection(folded) or not scales.intersection(folded):
        return None
    known = dict.fromkeys(("onlinetext", "オンラインテキスト"), Meaning("text"))
    known |= dict.fromkeys(("grade", "評点", "評定"), Meaning("score"))
    return [known.get(name) or _kept(header) for name, header in zip(folded, headers, strict=True)]


def _blackboard(headers: Sequence[str], _: Container[int]) -> list[Meaning] | None:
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


def _fixed_headers(known: Mapping[str, Meaning], headers: Sequence[str], _: Container[int]) -> list[Meaning] | None:
    """A row an answer, under headers that never change. The other ids there are the system's, and no student's."""
    if not known.keys() <= set(map(fold, headers)):
        return None
    kept = [meaning if (meaning := _kept(header)).kind != "id" else _OTHER for header in headers]
    return [known.get(fold(header), meaning) for header, meaning in zip(headers, kept, strict=True)]


def _manaba(headers: Sequence[str], _: Container[int]) -> list[Meaning] | None:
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


def _microsoft_forms(headers: Sequence[str], written: Container[int]) -> list[Meaning] | None:
    folded = set(map(fold, headers))
    if not (folded & {"starttime", "開始時刻"} and folded & {"completiontime", "完了時刻"}):
        return None
    parts = [_MICROSOFT_PART.fullmatch(header) for header in headers]
    subjects = [(part[2], bool(part[1])) if part else None for part in parts]
    return _form(headers, subjects, written, ("id", "name", "名前"))


def _google_forms(headers: Sequence[str], written: Container[int]) -> list[Meaning] | None:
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


_PLAIN_TABLE = Service()
SERVICES = {
    "Canvas": Service([_canvas, _canvas_new_quizzes], blanks_are_absent=True, unmarked_is_zero=True),
    "Moodle": Service([_moodle, _moodle_worksheet], partial(_text_in_html, "-"), has_prompt_columns=True),
    "Blackboard": Service(
        [_blackboard], partial(_text_in_html, "<Unanswered>"), has_prompt_columns=True, blanks_are_absent=True
    ),
    "Open edX": Service([partial(_fixed_headers, _EDX_HEADERS)], _text_in_json),
    "PrairieLearn": Service([partial(_fixed_headers, _PRAIRIELEARN_HEADERS)], _text_in_json),
    "manaba": Service([_manaba]),
    MICROSOFT_FORMS: Service([_microsoft_forms], is_form=True),
    "Google Forms": Service([_google_forms], is_form=True),
}
"""Tried in this order. Stored exams hold these names."""
