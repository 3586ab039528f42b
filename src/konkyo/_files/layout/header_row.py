"""Finding a table's header among titles, notes and blank rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from konkyo._core.errors import InputError
from konkyo._files.asking import AmbiguityError
from konkyo._files.layout.columns import Row, cell_at
from konkyo._files.layout.headers import Meaning, fold, meaning_of, recognised_count, split_question_number, tidy
from konkyo._files.options import ReadOptions
from konkyo._files.scores import parse_number

ROWS_SEARCHED = 40
_UNDER_A_QUESTION = ("text", "score", "grade", "total", "evidence", "second")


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
        raise InputError(
            "the sheet is empty. Put a header and answers in it.", "シートが空です。見出しと解答を入れてください。"
        )
    if options.header_row == 0:
        return 0, [""] * max(len(cells) for _, cells in rows)
    if options.header_row is not None:
        position = next((at for at, (number, _) in enumerate(rows) if number == options.header_row), None)
        if position is None:
            raise AmbiguityError(
                f"row {options.header_row} is empty. Choose the row with the column names.",
                f"{options.header_row} 行目は空です。見出しの行を指定してください。",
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
    own = {index: cell for index, cell in enumerate(cells) if cell.strip() and cell != cell_at(above, index)}
    kinds = [meaning_of(cell).kind for cell in own.values()]
    if any(parse_number(cell) is not None for cell in own.values()):
        return False
    if "text" in kinds and {"score", "grade"}.intersection(kinds):
        return kinds.count("unknown") * 2 < len(kinds)
    groups = [meaning_of(cell_at(above, index)).kind if cell_at(above, index).strip() else None for index in own]
    return (
        None in groups
        and bool({"score", "grade"} & set(groups))
        and set(groups) <= {None, "score", "grade", "evidence"}
    )


def _heads_criteria(group: str) -> bool:
    meaning = meaning_of(split_question_number(tidy(group))[1])
    return meaning.kind in ("score", "evidence", "grade") and not meaning.subject


def _with_groups(above: Sequence[str], headers: list[str]) -> list[str]:
    """Join a row of group names to the headers under it, where they need it: 問1 over 解答, or 得点 over A and B."""
    counts = Counter(map(fold, headers))
    headers = headers + [""] * (len(above) - len(headers))
    is_title = filled(above) == 1 and bool(next(iter(above)).strip())
    joined, group = [], ""
    for index, header in enumerate(headers):
        own = cell_at(above, index).strip()
        group = own or group
        meaning = meaning_of(header)
        if is_title or header == group or meaning.kind == "result":
            joined.append(header)
        elif not header:
            joined.append(own)
        elif meaning.kind == "unknown" and _heads_criteria(group):
            number, word = split_question_number(tidy(group))
            joined.append(f"{number} {header} {word}".strip())
        elif group and counts[fold(header)] > 1 and meaning.kind in _UNDER_A_QUESTION:
            joined.append(f"{group} {header}")
        else:
            joined.append(header)
    return joined
