"""Find a table's header, and the rows under it that are not answers."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Container, Sequence

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._files.refusals import AmbiguityError, shown
from konkyo._files.sheets.layout.columns import NO_COLUMN, Layout, Row, cell_at
from konkyo._files.sheets.layout.headers import (
    ABOUT_STUDENT,
    Meaning,
    fold,
    meaning_of,
    question_number,
    recognised_count,
    split_question_number,
    tidy,
)
from konkyo._files.sheets.mark_cells import is_unmarked, parse_number
from konkyo._files.sheets.options import ReadOptions

ROWS_SEARCHED = 40
_UNDER_A_QUESTION = ("text", "score", "grade", "total", "evidence", "second")

UNCALCULATED = "\ufffe="
"""Stands for a formula whose value the workbook does not hold."""

_SUMMARY = re.compile(
    "(?:grand|sub|overall|class|group)?(?:totals?|sum|average|mean|median|max(?:imum)?|min(?:imum)?)(?:score)?"
    "|pointspossible|(?:全体?|クラス|グループ|総)?(?:合計|集計|小計|総計|計|平均|最高|最低|中央値|標準偏差)(?:点|値|得点)?"
    "|配点|満点|正答率|以上|(?:受験)?人数|受験者数|count"
)
_TOTAL = re.compile("(?:grand)?totals?|average|合計|集計|総計|平均点?")
_STATISTIC = "(?:平均|合計|小計|総計|集計|最高|最低|中央値|標準偏差|正答率|得点率)(?:点|値|得点)?"
_STATISTIC_IN_ENGLISH = r"(?:average|avg|mean|median|(?:sub)?total)s?(?: (?:score|mark|points)s?)?"
_OF_A_GROUP = re.compile(
    rf".{{0,20}}{_STATISTIC}(?: ?\(.*\))?|(?:.{{0,20}}\W)?{_STATISTIC_IN_ENGLISH}(?:(?: ?[:(-]| of | for ).*)?", re.I
)
_NO_STUDENT = re.compile(
    "正答例?|正解|模範解答|模範回答|解答例|回答例|記入例|入力例|例|問題文?|設問文?|質問文?|配点|満点"
    "|answerkey|(?:model|correct)answers?|example|questions?(?:text)?|prompt|pointspossible"
)
_ASKS = re.compile(r"(?:[?？]|(?:なさい|ください|せよ|答えよ|述べよ|書け|ですか|ますか)。?)\s*(?:[(（].*[)）])?$")
_FURTHER_HEADERS = 3
_LONGEST_LABEL = 20
_UNIT = re.compile(r"[-(（\[]*(?:点|points?|pts|marks?|%)?[)）\]]*")


def filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _flagged_count(cells: Sequence[str], options: ReadOptions) -> int:
    flagged = (*options.text_columns, *options.score_columns, *options.id_columns)
    named = {fold(name) for flag in flagged for name in (flag, flag.partition("=")[2]) if len(name) > 1} - {""}
    return len(named.intersection(fold(cell[:1000]) for cell in cells))


def header_fit(cells: Sequence[str], options: ReadOptions) -> int:
    kinds = {meaning_of(cell).kind for cell in cells if len(cell) < 300}
    # A line of notes such as "Class: 2, Date: …" may hold as many known words as the header, but no answer column.
    bonus = 2 if "text" in kinds and filled(cells) > 1 else 0
    penalty = 3 if any(parse_number(cell) is not None for cell in cells if len(cell) < 20) else 0
    return recognised_count(cells) + bonus - penalty + 4 * _flagged_count(cells, options)


def find_header(rows: Sequence[Row], options: ReadOptions) -> tuple[int, list[str]]:
    """The number of the header's last row, and the headers."""
    rows = [row for row in rows if filled(row[1])]
    if not rows:
        raise InputError(tr("the sheet is empty. Put a header and answers in it."))
    if options.header_row == 0:
        return 0, [""] * max(len(cells) for _, cells in rows)
    if options.header_row is not None:
        position = next((at for at, (number, _) in enumerate(rows) if number == options.header_row), None)
        if position is None:
            raise AmbiguityError(
                tr("row {header_row} is empty. Choose the row with the column names.", header_row=options.header_row),
                fields=["header_row"],
            )
    else:
        position = _likeliest(rows[:ROWS_SEARCHED], options)
    number, cells = rows[position]
    if options.header_row is None and rows[position + 1 :] and _is_lower_half(rows[position + 1][1], cells):
        position += 1
        number, cells = rows[position]
    headers = [cell.strip() for cell in cells]
    if position and rows[position - 1][0] == number - 1:
        headers = _with_groups(rows[position - 1][1], headers)
    return number, headers


def _likeliest(rows: Sequence[Row], options: ReadOptions) -> int:
    fits = [header_fit(cells, options) for _, cells in rows]
    usual_width = Counter(filled(cells) for _, cells in rows).most_common(1)[0][0]
    first_full = next(at for at, (_, cells) in enumerate(rows) if filled(cells) >= usual_width)
    best = max(range(len(rows)), key=lambda at: (fits[at], filled(rows[at][1]), -at))
    # One known word further down is an answer that says "No", and to start there would lose the rows above it.
    known = [meaning for cell in rows[best][1] if (meaning := meaning_of(cell)).kind != "unknown"]
    is_convincing = len(known) > 1 or Meaning("text") in known or _flagged_count(rows[best][1], options)
    return best if fits[best] > 0 and (best < first_full or is_convincing) else first_full


def _is_lower_half(cells: Sequence[str], above: Sequence[str]) -> bool:
    """Whether a row holds only column names, as 解答 and 得点 do under 問1, or A and B under 得点."""
    differing = {index: cell for index, cell in enumerate(cells) if cell.strip() and cell != cell_at(above, index)}
    kinds = [meaning_of(cell).kind for cell in differing.values()]
    if any(parse_number(cell) is not None for cell in differing.values()):
        return False
    if "text" in kinds and {"score", "grade"}.intersection(kinds):
        return kinds.count("unknown") * 2 < len(kinds)
    groups = [meaning_of(cell_at(above, index)).kind if cell_at(above, index).strip() else None for index in differing]
    return (
        None in groups
        and bool({"score", "grade"} & set(groups))
        and set(groups) <= {None, "score", "grade", "evidence"}
    )


def _heads_criteria(group: str) -> bool:
    meaning = meaning_of(split_question_number(tidy(group))[1])
    return meaning.kind in ("score", "evidence", "grade") and not meaning.subject


def _is_part_of(header: str, group: str) -> bool:
    """Whether (2) stands under 1 or 問1."""
    return bool(re.fullmatch(r"\([0-9]+\)", tidy(header)) and question_number(tidy(group)))


def _with_groups(above: Sequence[str], headers: list[str]) -> list[str]:
    """Join a row of group names to the headers under it, where they need it: 問1 over 解答, or 得点 over A and B."""
    counts = Counter(map(fold, headers))
    headers = headers + [""] * (len(above) - len(headers))
    is_title = filled(above) == 1 and bool(next(iter(above)).strip())
    joined, group = [], ""
    for index, header in enumerate(headers):
        over = cell_at(above, index).strip()
        group = over or group
        meaning = meaning_of(header)
        if is_title or header == group or meaning.kind == "result":
            joined.append(header)
        elif not header:
            joined.append(over)
        elif meaning.kind == "unknown" and _heads_criteria(group):
            number, word = split_question_number(tidy(group))
            joined.append(f"{number} {header} {word}".strip())
        elif (group and counts[fold(header)] > 1 and meaning.kind in _UNDER_A_QUESTION) or _is_part_of(header, group):
            joined.append(f"{group} {header}")
        else:
            joined.append(header)
    return joined


def _is_a_groups_label(cell: str) -> bool:
    return 1 < len(cell) < 40 and not cell.isdecimal() and bool(_OF_A_GROUP.fullmatch(tidy(cell)))


class OddRows:
    def __init__(self, layout: Layout, sample: Sequence[Row], is_delimited: bool, totals: Container[int] = ()) -> None:
        self._layout, self._is_delimited, self._totals = layout, is_delimited, totals
        self._texts = [question.text for question in layout.questions if not question.marks_only] or [NO_COLUMN]
        self._scores = [index for question in layout.questions for index in question.scores.values()]
        self._last_filled = next((number for number, cells in reversed(sample) if "".join(cells).strip()), 0)
        self._header = next((cells for number, cells in sample if number == layout.header_row), None)
        self._about_student = list(dict.fromkeys([*layout.ids, *layout.names]))
        self.left_out: Container[int] = ()
        """A student's other submissions."""

    def holds_answers(self, number: int, cells: Sequence[str]) -> bool:
        """False for titles, blank rows, further or repeated headers, a row of units or of right answers, and totals."""
        layout = self._layout
        if number <= layout.header_row or number in self._totals or (cells == self._header and len(cells) > 1):
            return False
        if number in self.left_out or self._is_labelled_as_no_student(cells):
            return False
        if number <= layout.header_row + _FURTHER_HEADERS and self._is_further_header(number, cells):
            return False
        text = cell_at(cells, self._texts[0])
        if len(text) > _LONGEST_LABEL and not text.isspace():
            return True
        filled = [cell.strip() for cell in cells if cell.strip() and cell != UNCALCULATED]
        if not filled:
            return False
        if self._is_labelled_total(cells) or self._sums_up_a_group(cells):
            return False
        has_id = any(cell_at(cells, index).strip() for index in layout.ids)
        if number == layout.header_row + 1 and (layout.ids or not text) and all(map(_UNIT.fullmatch, filled)):
            return False
        if len(filled) == 1 and not text and self._is_footnote(filled[0], cells):
            return False
        labels = [cell for cell in filled if not is_unmarked(cell) and parse_number(cell) is None and cell[0] != "="]
        if not labels and layout.ids and not has_id and number == self._last_filled:
            return any(cell_at(cells, index).strip() for index in self._texts)  # Sums with no label.
        if not labels or not all(_SUMMARY.fullmatch(fold(label[:40])) for label in labels):
            return True
        if any(cell_at(cells, index).strip() in labels for index in self._texts):
            # A student may answer "average"; but that row has an id, or is not the last.
            return has_id or not (layout.ids or (number == self._last_filled and self._is_scored(cells)))
        # Max may be a student, but then there is an id beside the name, or an answer.
        ids = {cell_at(cells, index).strip() for index in layout.ids} - {"", *labels}
        texts = [cell_at(cells, index) for index in self._texts]
        return bool(ids) or any(not is_unmarked(text) and parse_number(text) is None for text in texts)

    def _who(self, cells: Sequence[str]) -> list[str]:
        return [cell for index in self._about_student if (cell := cell_at(cells, index).strip())]

    def _is_labelled_as_no_student(self, cells: Sequence[str]) -> bool:
        """Whether 正答, 記入例 or the like stands where the id and the name should."""
        who = self._who(cells)
        return bool(who) and all(not cell[-1].isdigit() and _NO_STUDENT.fullmatch(fold(cell[:40])) for cell in who)

    def _is_further_header(self, number: int, cells: Sequence[str]) -> bool:
        """Whether a row names the columns again, in other words or another language, or holds their prompts."""
        texts = [cell.strip() for index in self._texts if (cell := cell_at(cells, index)).strip()]
        if texts and all(text.startswith('{"ImportId":') for text in texts):  # Qualtrics's third row
            return True
        if who := self._who(cells):
            return all(meaning_of(cell).kind in ABOUT_STUDENT and not re.search("[0-9]$", cell) for cell in who)
        is_prompted = bool(texts) and all(len(text) > 5 and _ASKS.search(text[-60:]) for text in texts)
        return is_prompted and bool(self._about_student) and number == self._layout.header_row + 1

    def _sums_up_a_group(self, cells: Sequence[str]) -> bool:
        """Whether a row is such as "A 平均点": it may have a class, but has no student and no written answer."""
        layout = self._layout
        who = [cell for index in (*layout.ids[-1:], *layout.names) if (cell := cell_at(cells, index))]
        if not all(map(_is_a_groups_label, who)):
            return False
        texts = [cell_at(cells, index) for index in self._texts]
        if layout.ids[1:] and not who and not "".join(texts).strip():
            return True  # Whatever it is called, it has nobody's number and nobody's words.
        if not (labels := set(filter(_is_a_groups_label, cells))):
            return False
        if labels.intersection(texts):
            # A student may answer "the mean", so only a bare word counts, and only where a student would have an id.
            labels = {label for label in labels if _SUMMARY.fullmatch(fold(label))} if layout.ids else set()
        elif any(map(str.strip, texts)) and labels.isdisjoint(cell_at(cells, at) for at in (0, *self._about_student)):
            return False
        return all(text in labels or is_unmarked(text) or parse_number(text) is not None for text in texts)

    def _is_labelled_total(self, cells: Sequence[str]) -> bool:
        """It begins with a word that is nobody's name, and has no answer, though it may sum the ids too."""
        is_unanswered = not any(cell_at(cells, index).strip() for index in self._texts)
        return is_unanswered and bool(_TOTAL.fullmatch(fold(cell_at(cells, 0)[:40])))

    def _is_footnote(self, cell: str, cells: Sequence[str]) -> bool:
        """A sentence alone under the ids. With a cell missing, it is rather the rest of a broken answer."""
        is_whole = not self._is_delimited or len(cells) >= len(self._layout.headers)
        is_id = any(cell_at(cells, index).strip() for index in self._layout.ids)
        return cell.startswith(("※", "```", "#end")) or (
            is_whole and is_id and (cell.count(" ") > 2 or cell.endswith("。"))
        )

    def _is_scored(self, cells: Sequence[str]) -> bool:
        return any(cell_at(cells, index) for index in self._scores)

    def check_width(self, cells: Sequence[str], previous: Sequence[str]) -> None:
        """In delimited text, a row of another width is the trace of a separator or line break outside quotes."""
        width = len(self._layout.headers)
        if not self._is_delimited or (len(cells) > width and not "".join(cells[width:]).strip()):
            return
        text = cell_at(cells, self._texts[0])
        completes_previous = len(previous) + len(cells) - 1 == width and parse_number(text) is not None
        if len(cells) > width or len(cells) <= self._texts[0] < NO_COLUMN or completes_previous:
            count = tr("{count} cells", count=len(cells)) if len(cells) > 1 else tr("{count} cell", count=len(cells))
            raise AmbiguityError(
                tr(
                    "the row has {count} and the header has {width}. Put quotation marks around an answer that holds "
                    "a separator or a line break, or name another separator.",
                    count=count,
                    width=width,
                ),
                fields=["delimiter"],
            )

    def without_uncalculated(self, cells: Sequence[str]) -> list[str]:
        for index, role, _, _ in self._layout.assigned():
            if role != "result" and cells[index] == UNCALCULATED:
                label = shown(self._layout.label(index))
                raise InputError(
                    tr(
                        "{label} is a formula with no saved value. Open the file in a spreadsheet program and save it.",
                        label=label,
                    )
                )
        return ["" if cell == UNCALCULATED else cell for cell in cells]
