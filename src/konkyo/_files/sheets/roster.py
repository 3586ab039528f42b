"""Read a school's roster: a list of students, with no answers."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from konkyo._core.errors import InputError, as_path
from konkyo._core.messages import tr
from konkyo._core.records import Answer
from konkyo._files.refusals import MAX_FILE_BYTES, MEGABYTE, located, shown, too_large
from konkyo._files.sheets.delimited import open_delimited
from konkyo._files.sheets.file_kinds import format_of
from konkyo._files.sheets.layout.cell_values import are_numbers, is_free_writing, is_prose, look_like_marks
from konkyo._files.sheets.layout.columns import ErrorValue, Row, TableSample, as_shown, cell_at
from konkyo._files.sheets.layout.headers import (
    ABOUT_STUDENT,
    fold,
    is_estimate,
    meaning_of,
    split_question_number,
    tidy,
)
from konkyo._files.sheets.layout.rows import ROWS_SEARCHED, UNCALCULATED
from konkyo._files.sheets.mark_cells import is_unmarked, parse_number
from konkyo._files.sheets.options import ReadOptions
from konkyo._files.sheets.students import Roster, Student, StudentColumns, StudentHints, comparable
from konkyo._files.xlsx.workbook import Workbook, refusing_damage

_CLASS_IN_A_TITLE = re.compile(
    r"(?:(?<![0-9])(?P<year>[0-9一二三四五六])\s*(?:学?年)\s*)?(?P<class>[0-9]{1,2}|[A-Za-z]|[一二三四五六七八九十松竹梅])\s*組"
    r"|^(?:class|period|section|group|form)\s*(?P<english>[0-9]{1,2}[- ]?[A-Za-z]?|[A-Za-z])\b"
    r"|^(?P<short>[0-9]{1,2}[- ]?[A-Za-z]|[0-9]-[0-9]{1,2}|[A-Za-z])(?:\s*名[簿票]|\s+roster)?$",
    re.I,
)
_COUNTS_STUDENTS = re.compile(
    "(?:男子?|女子?|在籍者?数?|生徒数|人数|[合小総]?計|以上|total|count|boys|girls|students|[0-9名人])+|(?:副?担任|作成日).*"
)
_KEPT_ON_ROSTERS = re.compile(
    "性|生年月日|誕生|年齢|住所|電話|連絡|保護者|部活|クラブ|委員|係|班|出身|学科|コース|専攻|学部|担任|在籍|異動|転[入出]|地区|通学"
    "|sex|birth|dob|age$|address|phone|parent|guardian|house|tutor|teacher|club|major|course|status|pronoun|nick|role"
)


class _Line(NamedTuple):
    """A student's cells, by header, and where they stand."""

    where: str
    cells: Mapping[str, str]


def is_roster_table(table: TableSample) -> bool:
    """Whether a table lists students, and has no column that could hold their answers or marks."""
    kinds = [_kind(header, table.headers) for header in table.headers]

    def is_harmless(index: int) -> bool:
        values = table.values[index]
        if kinds[index] != "unknown":
            return kinds[index] in (*ABOUT_STUDENT, "other")
        is_kept = _KEPT_ON_ROSTERS.search(fold(table.headers[index]))
        return bool(is_kept) or not (is_prose(values, shortest=1) or look_like_marks(values))

    return _is_header(table.headers) and all(map(is_harmless, range(len(kinds))))


def _answer_column(table: TableSample) -> str | None:
    """The header of a column that plainly holds answers. A roster may well have marks, remarks or empty columns."""
    for header, values in zip(table.headers, table.values, strict=False):
        kind = _kind(header, table.headers)
        if kind == "text" and any(values):
            return header
        if kind == "unknown" and any(values):
            is_numbered = bool(split_question_number(tidy(header))[0])
            is_asked = tidy(header).endswith(("?", "。", "."))
            if (is_numbered and not are_numbers(values)) or (is_asked and is_free_writing(values)):
                return header
    return None


def _kind(header: str, headers: Sequence[str]) -> str:
    """With no marks about, "Grade" is a school year, and "Section" a class."""
    if fold(header) == "grade" and not any(meaning_of(other).kind == "text" for other in headers):
        return "year"
    return "class" if fold(header) in ("section", "period", "form", "group") else meaning_of(header).kind


def _is_header(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    kinds = [kind for cell in filled if len(cell) < 60 and (kind := _kind(cell, ())) in ABOUT_STUDENT]
    # A student may be called "Student 1" or 名, but then there is a number beside the name.
    is_data = any(cell.strip().isdecimal() for cell in filled) and len(kinds) < 2
    return bool({"name", "id", "number", "account"}.intersection(kinds)) and not is_data


def _tables(path: Path, options: ReadOptions) -> list[tuple[str, list[Row]]]:
    """Each worksheet's name and rows. Delimited text is one, with no name."""
    if not path.is_file():
        raise InputError(tr("{path} does not exist. Check the name and the folder.", path=path))
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise too_large(tr("the file §size"), f"{MAX_FILE_BYTES // MEGABYTE} MB")
        form = format_of(path, path.suffix, {".xlsx": "workbook", ".xlsm": "workbook"})
        if form == "workbook":
            with refusing_damage():
                book = Workbook(path.read_bytes())
                sheets = [sheet for sheet in book.worksheets if not sheet.is_hidden] or book.worksheets
                return [(sheet.name, book.rows(sheet)) for sheet in sheets]
        if form != "delimited":
            raise InputError(tr("a roster is a table. Save it as .xlsx or .csv."))
    except InputError as error:
        raise located(error, path.name) from None
    except OSError as error:
        reason = error.strerror or error
        raise InputError(
            tr("Cannot read {path}: {strerror}. Check that you may open it.", path=path, strerror=reason)
        ) from error
    return [("", list(open_delimited(path, options).rows()))]


def _class_in(title: str) -> dict[str, str]:
    """The year and the class that a title or a worksheet's name gives, as cells."""
    if not (match := _CLASS_IN_A_TITLE.search(tidy(title))):
        return {}
    if match["class"]:
        return {"学年": match["year"] or "", "組": match["class"]}
    return {"class": match["english"] or match["short"]}


def _blocks(headers: Sequence[str]) -> list[range]:
    """The columns of each list, where classes stand side by side under the same headers."""
    first = next(header for header in headers if _kind(header, ()) in ABOUT_STUDENT)
    starts = [index for index, header in enumerate(headers) if header == first]
    return [range(start, end) for start, end in zip([0, *starts[1:]], [*starts[1:], len(headers)], strict=True)]


def _labels(headers: Sequence[str], block: range) -> dict[int, str]:
    """The headers to read. One merged 氏名 may stand over the two halves of a name."""
    known = {"year": "year", "class": "class"}
    labels = {
        index: known.get(kind, header) if meaning_of(header).kind != kind else header
        for index in block
        if (header := headers[index]) and ((kind := _kind(header, headers)) in ABOUT_STUDENT or kind == "other")
    }
    return {index: label for index, label in labels.items() if label not in (labels[at] for at in labels if at < index)}


def _is_a_student(cells: Mapping[str, str], has_names: bool) -> bool:
    """False for a vacant number, a count and a footnote."""
    names = [cell for header, cell in cells.items() if meaning_of(header).kind in ("name", "id", "account") and cell]
    numbers = [cell for header, cell in cells.items() if meaning_of(header).kind == "number" and cell]
    who = names if has_names else names + numbers
    if not (names and numbers) and any(cell.startswith(("※", "* ", "#end", "```")) for cell in who + numbers):
        return False
    counts = [cell for cell in who + numbers if _COUNTS_STUDENTS.fullmatch(fold(cell)) and not fold(cell).isdecimal()]
    return bool(who) and not counts


def _lines(name: str, worksheet: str, rows: Sequence[Row]) -> Iterator[_Line]:
    """A worksheet's students. A class comes from its column, or from the title above its list, or from the tab."""
    lists: list[tuple[dict[int, str], dict[str, str], list[_Line]]] = []
    current, titles, headers = lists[:], [""], [""]
    for number, stored in rows:
        cells = [as_shown(cell).strip() if cell != UNCALCULATED else "" for cell in stored]
        filled = [cell for cell in cells if cell]
        where = tr(
            "{name}, {unit} {row}: ", name=f"{name} [{worksheet}]" if worksheet else name, unit="row", row=number
        )
        is_title = bool(filled) and all(_class_in(cell) and not cell.isalpha() for cell in filled)
        if _is_header(cells) and (not current or sum(map(bool, cells)) > 1 or cells == headers):
            headers, current = cells, []
            for block in _blocks(cells):
                above = [cell_at(titles, at) for at in block] + titles
                place = next(filter(None, map(_class_in, (*above, worksheet))), {})
                current.append((_labels(cells, block), place, []))
            lists += current
        elif not current or is_title:
            titles = cells if any(map(_class_in, filled)) else titles
            if current and not current[1:] and is_title:
                lists += (current := [(current[0][0], _class_in(filled[0]), [])])
        else:
            for labels, place, lines in current:
                given = {label: cell_at(cells, at) for at, label in labels.items()}
                if errors := [stored[at] for at in labels if isinstance(cell_at(stored, at), ErrorValue)]:
                    mend = tr("{cell} is a spreadsheet's error. Type the cell's own words.", cell=shown(errors[0]))
                    raise InputError(tr("{where}{problem}", where=where, problem=mend))
                if _is_a_student(given, any(meaning_of(label).kind == "name" for label in given)):
                    lines.append(_Line(where, _with_class(given, place, lines[-1].cells if lines else {})))
    return (line for _, _, lines in lists for line in lines)


def _with_class(cells: Mapping[str, str], place: Mapping[str, str], above: Mapping[str, str]) -> dict[str, str]:
    """A year or a class may be written only where it changes, or in a merged cell."""
    own = {label: cell or above.get(label, "") for label, cell in cells.items() if _is_class(label)}
    kinds = {meaning_of(label).kind for label in own}
    return {
        **({} if "class" in kinds else {k: v for k, v in place.items() if meaning_of(k).kind not in kinds}),
        **cells,
        **own,
    }


def _is_class(header: str) -> bool:
    return meaning_of(header).kind in ("year", "class")


def _student(line: _Line, row: Answer, columns: StudentColumns) -> Student:
    for header, cell in line.cells.items():
        if is_estimate(header) and not is_unmarked(cell) and parse_number(cell) is None:
            mend = tr("{cell} is no estimated mark. Type a number, or leave the cell empty.", cell=shown(cell))
            raise InputError(tr("{where}{problem}", where=line.where, problem=mend))
    student = columns.described(Student("", columns.name(row), {}), [row])
    seat = "-".join(filter(None, (student.year, student.homeroom, student.number))) if student.number else ""
    identifier = columns.first_of("id", [row]) or seat or student.account or student.name
    return replace(student, id=identifier)


def _without_repeats(students: Sequence[Student], lines: Sequence[_Line]) -> list[Student]:
    """A worksheet of the whole year may list each class again. Two students may not share an id."""
    kept: dict[str, tuple[Student, _Line]] = {}
    for student, line in zip(students, lines, strict=True):
        first, first_line = kept.setdefault(comparable(student.id), (student, line))
        if first is student:
            continue
        is_elsewhere = first_line.where.rpartition("]")[0] != line.where.rpartition("]")[0]
        if not (is_elsewhere and comparable(first.name) == comparable(student.name)):
            problem = tr(
                "{student} cannot be told from {other}, further up. Give each student a number of their own, with a "
                "column for the class if there are several.",
                student=shown(student.label),
                other=shown(first.label),
            )
            raise InputError(tr("{where}{problem}", where=line.where, problem=problem))
        said = first.listed_absent if student.listed_absent is None else student.listed_absent
        estimate = first.estimate if student.estimate is None else student.estimate
        kept[comparable(student.id)] = replace(first, listed_absent=said, estimate=estimate), first_line
    return [student for student, _ in kept.values()]


def _samples(tables: Sequence[tuple[str, list[Row]]]) -> Iterator[TableSample]:
    """Each worksheet that lists students, from its headers down."""
    for _, rows in tables:
        cells = [row for _, row in rows]
        headers = [at for at, row in enumerate(cells[:ROWS_SEARCHED]) if _is_header(row)]
        if (at := max(headers, key=lambda at: sum(map(bool, cells[at])), default=None)) is not None:
            yield TableSample.of(cells[at], cells[at + 1 :])


def read_roster(path: str | os.PathLike[str], options: ReadOptions | None = None) -> Roster:
    """Read the students in an .xlsx or .csv roster, in its order. Of `options`, the encoding and delimiter count."""
    path, students, lines = as_path("roster", path), [], []
    tables = _tables(path, options or ReadOptions())
    if (columns_of_answers := [_answer_column(table) for table in _samples(tables)]) and all(columns_of_answers):
        problem = tr(
            "this is an answer sheet: {header} holds answers. Give it as the answers. A roster only lists students.",
            header=shown(columns_of_answers[0] or ""),
        )
        raise located(InputError(problem), path.name)
    for worksheet, rows in tables:
        found = list(_lines(path.name, worksheet, rows))
        records = [Answer(text="", extra={key: cell for key, cell in line.cells.items() if cell}) for line in found]
        columns = StudentColumns(records, StudentHints(id_columns=()))
        students += [_student(line, record, columns) for line, record in zip(found, records, strict=True)]
        lines += found
    if not students:
        problem = tr("found no students. Head their columns with words such as 組, 番号, 氏名, or Class, Number, Name.")
        raise located(InputError(problem), path.name)
    return Roster(students=_without_repeats(students, lines), questions=(), joined_by=(), names=(), details=())


def is_roster(path: Path) -> bool:
    """Whether a file lists students and holds no answers. It refuses nothing, not even a roster with a fault."""
    try:
        tables = _tables(path, ReadOptions())
    except InputError:
        return False
    verdicts = [is_roster_table(table) for table in _samples(tables)]
    return bool(verdicts) and all(verdicts)
