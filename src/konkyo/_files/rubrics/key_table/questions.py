"""Turn a table's rows into a rubric, and keep with each question the notes that were not understood."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from konkyo._core.errors import InputError
from konkyo._core.messages import Text, tr
from konkyo._core.question_names import name_path
from konkyo._core.records import LONE_CRITERION
from konkyo._core.rubric import MOST_LEVELS, QuestionRubric, Reach, Rubric, UnreadNote
from konkyo._files.refusals import shown
from konkyo._files.rubrics.key_table.answers import alternatives_in, split_answer, symbol_in
from konkyo._files.rubrics.key_table.columns import aspect_in
from konkyo._files.rubrics.key_table.keys import KeyData, key_data
from konkyo._files.rubrics.key_table.kinds import Question
from konkyo._files.rubrics.key_table.note_topics import is_about_form, narrowed
from konkyo._files.rubrics.key_table.notes import NOTE_LEAD, Clause, count_in, read_note
from konkyo._files.rubrics.key_table.points import stated_points
from konkyo._files.rubrics.key_table.table import KeyTable, Kind, TableRow
from konkyo._files.rubrics.schema import rubric_of
from konkyo._files.rubrics.syntax import Fault, parse_data
from konkyo._text.claims import claims_for, unread_in_guide, unread_notes, with_guide_rules
from konkyo._text.wording import fold, in_one_width

_REFERENCE = r"(?:(?:大問|第|問|Q|Question ?)\d+問?|\d+(?=[(-]))(?: ?\(\w\)|-\d+|[a-z]\b)?[①-⑳]?|\(\w\)|[①-⑳]"
_ABOUT_SOME = re.compile(
    rf"((?:(?:{_REFERENCE})(?:[、,・と~〜 ]|and)*)+)(?:について)?(?:は|:| is | are |(?<= ))[、 ]*(.+)", re.I
)
_FOR_A_SORT = re.compile(
    r"(?:記述|論述|作図|記号|選択|計算|語句)式?の?(?:問題|問い?|設問)?(?:について|で)?は、?"
    r"|(?:for|in) (?:written|calculation|choice) questions,? ",
    re.I,
)
_TOPICS: Mapping[str, tuple[Kind, ...]] = {
    "記述|論述|written": ("written",),
    "作図": ("marks_only",),
    "記号|選択|choice": ("choice",),
    "計算|単位|約分|[分小]数|有効数字|有理化|calculation|unit|fraction|decimal": ("number", "expression"),
    "語句|漢字|かな|がな|仮名|カタカナ|[誤脱大小]文?字|同意|つづり|綴り|スペル|spell": (
        "term",
        "exact",
        "all_of",
        "in_order",
    ),
}
"""The kinds of question that a note on the whole test is about, by its words."""
_EXCEPT = re.compile(r"除[くきい]|[\d)]以外|\b(?:except|apart from|other than)\b", re.I)
_BINDS_QUESTIONS = re.compile(
    r"完答|両方|セット|とも|合わせて|あわせて|順不同|入れ替|逆|both|together|any order|either order", re.I
)


@dataclass(frozen=True)
class Understood:
    """What was made of one row."""

    question: QuestionRubric
    kind: Kind
    remarks: list[Text]
    fault: Text | None = None
    """Why the row cannot be used as it is."""


def _rules(question: Question) -> Iterator[dict[str, Any]]:
    """Give the rules of a written answer whose penalty the note states. Any other limit is left to the marker."""

    def penalty(kind: str) -> float | str | None:
        verdict = next((clause.verdict for clause in question.take(kind)), None)
        if verdict is None or verdict.kind == "minus":
            return verdict and (verdict.points or None)
        return "zero" if verdict.score(question.top) == 0 else None

    in_prompt = read_note("".join(re.findall(r"[\d一二三四五六七八九十百]+字以内", fold(question.row.prompt))[:1]))
    limits = [clause for clause in question.take("length") or in_prompt if not re.search("程度|以上$", clause.text)]
    if limits and (cost := penalty("if over_length")):
        count = "words" if re.search("語|word", limits[0].text) else "characters"
        yield {"max_length": count_in(limits[0].value), "count": count, "penalty": cost}
    if (required := question.take("words")) and (cost := penalty("if no_words")):
        words = re.findall("「([^」]+)」", required[0].value) or re.split(r"[、・]|, ?", required[0].value)
        yield {"required_words": [word for word in words if word], "penalty": cost}


def _scale(question: Question, key: KeyData | None) -> list[float]:
    """Give right or wrong where that is all there is, and every whole score where a person may give part."""
    top, key = question.top, key or {}
    named = {0, top, *key.get("partial", {}).values(), key.get("number_alone", 0), key.get("other_figures", 0)}
    if each := key.get("each"):
        named |= {round(each * count, 9) for count in range(len(question.items))}
    is_judged = (
        not key
        or bool(question.clauses or question.doubts or key.get("review_wrong_unit"))
        or bool(re.search(r"減点|部分点|[-−]\d|deduct|lose", fold(question.note)))
    )
    is_sentence = question.kind == "term" and len(question.answer.split()) > 2
    if (is_judged or is_sentence or question.has_faults_to_weigh) and top < MOST_LEVELS / 2:
        step = 0.5 if top % 1 or re.search(r"\d\.5 ?(?:点|mark|point)", fold(question.note)) else 1
        named |= {step * count for count in range(int(top / step))}
    return sorted(named)


def _unread(question: Question) -> list[UnreadNote]:
    notes = []
    for clause in [*question.clauses, *(clause for clause in question.shared if clause.kind == "unread")]:
        # 完答 beside a single answer binds it to another question's.
        is_binding = clause.kind == "whole" and question.kind not in ("all_of", "in_order") and not question.items[1:]
        reach = "all" if is_binding else clause.reach
        # Any other wording of a term is for a person, whichever way the note leans.
        is_narrowed = reach == "others" and question.kind != "term" and not _BINDS_QUESTIONS.search(clause.text)
        notes.append(UnreadNote(clause.text, narrowed(clause.text) if is_narrowed else reach))
    return notes


def _read(data: dict[str, Any]) -> QuestionRubric:
    return rubric_of(parse_data({"version": 3, "questions": {"q": data}}, "table")).questions["q"]


def _with_guide_read(question: QuestionRubric, ignored: Sequence[str]) -> QuestionRubric:
    """Take up the guide's rules. Where the teacher has waved away a part of it, the rest is written down as claims."""
    question = with_guide_rules(question)
    unread = unread_in_guide(question, LONE_CRITERION)
    if set(unread).isdisjoint(ignored):
        return question
    criterion = replace(question.criteria[LONE_CRITERION], claims=claims_for(question, LONE_CRITERION))
    return replace(question, criteria={LONE_CRITERION: criterion}, unread=tuple(map(UnreadNote, unread)))


def _understood(question: Question) -> Understood:
    row, kind, remarks = question.row, question.kind, list[Text]()
    award = next((clause.kind for clause in question.take("everyone", "dropped")), None)
    question.take("aside", "marks_only")
    if kind not in ("all_of", "in_order"):
        for clause in question.take("each"):
            if float(clause.value) != question.top and clause not in question.shared:
                question.leave(clause)
    is_short = kind not in ("written", "marks_only") and bool(question.answer)
    key = key_data(question) if is_short else None
    general = dict.fromkeys(clause.text for clause in question.shared if "for" in (clause.parts or {}))
    guide = "" if is_short else "\n".join(filter(None, [row.note, *general]))
    criterion = {"scores": _scale(question, key), "description": guide}
    has_answer = kind != "marks_only" and question.answer.strip("()（）") not in ("", "略", "省略")
    data = {
        "prompt": row.prompt,
        "model_answers": (alternatives_in(question.answer) if kind == "choice" else [question.answer]) * has_answer,
        "rules": list(_rules(question)) if kind == "written" else [],
        "criteria": {LONE_CRITERION: criterion},
    }
    unread = _unread(question) if is_short else []
    try:
        rubric = _read(data | {"criteria": {LONE_CRITERION: criterion | {"key": key}}} if key else data)
    except Fault as fault:
        if row.kind == kind:
            return Understood(QuestionRubric(), kind, [], fault.in_form)
        if kind != "term" and is_short:
            return _understood(replace(question, row=replace(row, kind="term")))
        rubric = _read(data | {"rules": []})
    if kind == "written":
        rubric = _with_guide_read(rubric, row.ignored)
        unread = list(unread_notes(rubric))
    if row.aspect and not aspect_in(row.aspect):
        remarks.append(tr("The aspect {aspect} is none of the three, so it has no subtotal.", aspect=shown(row.aspect)))
    if not question.answer and not award and kind != "marks_only":
        remarks.append(tr("No right answer is given."))
    if kind == "written" and question.has("length", "words") and not rubric.rules:
        remarks.append(tr("The note sets no penalty for its limit, so the marker applies it."))
    kept = tuple(note for note in dict.fromkeys([*unread, *question.doubts]) if note.text not in row.ignored)
    rubric = replace(
        rubric,
        aspect=aspect_in(row.aspect),
        section=row.section,
        marks_only=kind == "marks_only",
        award="everyone" if award == "everyone" else "dropped" if award else None,
        note=question.note if is_short else "",
        unread=() if award else kept,
    )
    return Understood(rubric, kind, remarks)


def _named_in(text: str, rows: Sequence[TableRow], near: TableRow | None = None) -> list[TableRow]:
    """Find the questions that a note names. (2) means that of the 大問 last named, or of the note's own."""
    found: list[int] = []
    stem = name_path(near.name)[:-1] if near else ()
    for reference in re.finditer(rf"([~〜] ?)?({_REFERENCE})", in_one_width(text), re.I):
        path = name_path(reference[2])
        if re.match(r"[(①-⑳]", reference[2]):
            path = stem + path
        elif path[1:]:
            stem = path[:-1]
        places = [at for at, row in enumerate(rows) if path and name_path(row.name)[: len(path)] == path]
        found += range(found[-1], places[-1] + 1) if reference[1] and found and places else places
    return [rows[at] for at in dict.fromkeys(found)]


def _with_general_notes(table: KeyTable) -> tuple[list[TableRow], list[Clause]]:
    """Move each note under the table to the questions that it names. Give the clauses that are about all."""
    rows, shared = [replace(row, doubts=list(row.doubts)) for row in table.rows], []
    for note in table.notes:
        for sentence in re.split(
            r"[。\n※]", in_one_width(note[lead.end() :] if (lead := NOTE_LEAD.match(note)) else note)
        ):
            about = _ABOUT_SOME.fullmatch(sentence.strip())
            if about and (named := _named_in(about[1], rows)):
                for row in named:
                    row.note = "\n".join(filter(None, [row.note, about[2]]))
            elif named := _named_in(sentence, rows):
                reach: Reach = "others" if _EXCEPT.search(sentence) and is_about_form(sentence) else "all"
                for row in named:
                    row.doubts.append(UnreadNote(sentence.strip(), reach))
                # The questions that it names are the exceptions, so it is about all the others.
                if _EXCEPT.search(sentence):
                    general = re.sub(r"\(.*除く\)\s*$", "", sentence).strip()
                    shared.append(Clause("unread", general, "others" * (reach == "others")))
            else:
                shared += _general_clauses(sentence.strip())
    return rows, shared


def _concerns(clause: Clause, question: Question) -> bool:
    """Whether a note on the whole test may be about this question. One about kana says nothing of a choice."""
    kind = "choice" if question.choices else question.kind
    if stated := (clause.parts or {}).get("for"):
        return any(kind in kinds for topic, kinds in _TOPICS.items() if re.search(topic, stated))
    topics = [kinds for topic, kinds in _TOPICS.items() if re.search(topic, clause.text)]
    return clause.kind != "unread" or clause.reach == "all" or not topics or any(kind in kinds for kinds in topics)


def _general_clauses(sentence: str) -> list[Clause]:
    """Read a note on the whole test. It may open with the sort of question that it is for, as in 記述問題は."""
    opening = _FOR_A_SORT.match(sentence)
    clauses = map(_as_general, read_note(sentence[opening.end() :] if opening else sentence))
    return [clause._replace(parts={"for": opening[0]}) if opening else clause for clause in clauses]


def _as_general(clause: Clause) -> Clause:
    """A note on the whole test cannot name one question's answer, or give every question away."""
    if clause.kind in ("everyone", "dropped", "marks_only"):
        return Clause("unread", clause.text)
    return Clause("unread", clause.text, "others") if clause.kind == "if written" else clause


def _bound_to(rows: Sequence[TableRow], at: int, note: UnreadNote) -> list[TableRow]:
    """Find the other questions that a note such as (1)と(2)は完答 is about. With none named, it is the next one."""
    row = rows[at]
    if not _BINDS_QUESTIONS.search(note.text) or fold(note.text) not in fold(row.note + row.answer):
        return []
    if named := _named_in(note.text, rows, row):
        return named
    if any(other.note == row.note for other in (*rows[max(0, at - 1) : at], *rows[at + 1 : at + 2])):
        return []
    bound: list[TableRow] = []
    for other in rows[at + 1 :]:
        if other.note or name_path(other.name)[:-1] != name_path(row.name)[:-1] or (bound and not row.section):
            break
        bound.append(other)
    return bound


def understand(table: KeyTable) -> list[Understood]:
    """Say what each row means. A row that cannot be used has a `fault`."""
    rows, shared = _with_general_notes(table)
    symbols = [symbol for row in rows if (symbol := symbol_in(split_answer(row.answer)[0]))]
    is_japanese = table.language == "ja"
    found = []
    for row in rows:
        points = stated_points(row.points)
        if points is None or points.rest or not 0 <= points.value <= 1000:
            found.append(Understood(QuestionRubric(), "written", [], tr("Enter a number, such as 1 or 0.5.")))
        elif not points.value:
            dropped = replace(row, note="\n".join(filter(None, [row.note, "not scored"])))
            each = _understood(Question(dropped, 1, symbols, is_japanese))
            found.append(replace(each, question=replace(each.question, note=row.note)))
        else:
            alone = Question(row, points.value, symbols, is_japanese)
            general = [clause for clause in shared if clause.text not in row.ignored and _concerns(clause, alone)]
            found.append(_understood(Question(row, points.value, symbols, is_japanese, general)))
    for at, each in enumerate(list(found)):
        for note in each.question.unread:
            for other in _bound_to(rows, at, note):
                place = next(place for place, row in enumerate(rows) if row is other)
                bound = found[place].question
                if note not in bound.unread and note.text not in other.ignored:
                    found[place] = replace(found[place], question=replace(bound, unread=(*bound.unread, note)))
    return found


def rubric_of_table(table: KeyTable, origin: str) -> Rubric:
    """Give the table's rubric, or refuse it for the first row that cannot be used."""
    questions = {}
    for row, found in zip(table.rows, understand(table), strict=True):
        if found.fault:
            raise InputError(
                tr("{file}, question {name}: {fault}", file=origin, name=shown(row.name), fault=found.fault)
            )
        questions[row.name] = found.question
    return Rubric(questions, table.total)
