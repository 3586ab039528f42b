"""Say what a file is, where it was given as answers and is something else."""

from __future__ import annotations

import re

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._files.sheets.layout.columns import TableSample
from konkyo._files.sheets.layout.headers import ABOUT_STUDENT, is_model_answer, meaning_of
from konkyo._files.sheets.roster import is_roster_table

_LOST = re.compile(r"\ufffd|\?(?=\?)|(?<=\?)\?")
_JAPANESE = re.compile("[ぁ-ヶ一-鿿]")
_MISREADINGS = (("cp932", "utf-8", 3), ("cp1252", "utf-8", 3), ("latin-1", "utf-8", 3), ("cp1252", "cp932", 2))
"""What a file was opened as, what it was, and the bytes of a Japanese character in that."""
_ROWS_SEEN = 50
_FEWEST_CHARACTERS = 6


def _is_garbled(table: TableSample) -> bool:
    """Whether most of what is not ASCII was lost, or turns back into Japanese. One student may type anything."""
    if any(meaning_of(header).kind == "text" and not header.isascii() for header in table.headers):
        return False
    cells = [cell[:200] for row in (table.headers, *table.rows[:_ROWS_SEEN]) for cell in row]
    filled = list(filter(None, table.headers))
    if 2 * sum(bool(_LOST.search(header[:200])) for header in filled) > len(filled):
        return True
    text = "\n".join(cells)
    foreign = sum(not char.isascii() for char in text)
    # Accented letters can pass for cp932, but they stand among plain ones.
    is_mostly_foreign = 2 * foreign > sum(char.isalpha() and char.isascii() for char in text)
    for opened_as, real, width in _MISREADINGS if foreign >= _FEWEST_CHARACTERS and is_mostly_foreign else ():
        recovered = _JAPANESE.findall(text.encode(opened_as, "ignore").decode(real, "ignore"))
        if len(recovered) * width > 0.6 * foreign:
            return True
    return False


def _is_key_table(table: TableSample) -> bool:
    kinds = {meaning_of(header).kind for header in table.headers}
    has_students = bool(kinds.intersection(ABOUT_STUDENT) - {"number"})
    return any(map(is_model_answer, table.headers)) and "text" not in kinds and not has_students


def refuse_other_files(table: TableSample) -> None:
    """Refuse garbled text, a roster and a table of right answers, each by its name."""
    if _is_garbled(table):
        raise InputError(
            tr(
                "the text is garbled: the file was opened in the wrong encoding, and saved again. Download it afresh, "
                "and give it as it comes."
            )
        )
    if _is_key_table(table):
        raise InputError(
            tr("this is a table of right answers. Give it as the rubric, together with the students' answers.")
        )
    if is_roster_table(table) and any(meaning_of(header).kind == "name" for header in table.headers):
        raise InputError(
            tr("this is a roster: it lists students, and has no answers. Give it as the roster, with the answers.")
        )
