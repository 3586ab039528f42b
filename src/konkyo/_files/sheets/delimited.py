"""Read and write comma-, semicolon- and tab-separated text."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from konkyo._core.errors import InputError
from konkyo._core.messages import Text, tr
from konkyo._files.decoding import choose_encoding, encoding_name, text_lines
from konkyo._files.refusals import MAX_COLUMNS, AmbiguityError, located, shown, too_large
from konkyo._files.sheets.layout.columns import ErrorValue, Row
from konkyo._files.sheets.layout.headers import recognised_count
from konkyo._files.sheets.options import ReadOptions

_NAMES = {",": tr("comma"), "\t": tr("tab"), ";": tr("semicolon"), "|": tr("bar")}
_ONE_COLUMN = "\uffff"
_QUOTED_CELL = re.compile('"(?:[^"]|"")*+"')
_ERROR = re.compile(r"#(?:NAME\?|ERROR!|REF!|VALUE!)")
_FORMULA = re.compile(rf"'*(?:[-+=@\t\r－＋＝＠]|{_ERROR.pattern}\Z)")
_HARMLESS = re.compile(r"[-+]?[0-9.,]+|-+( / [0-9.,]+)?")


@dataclass(frozen=True, slots=True)
class DelimitedFile:
    path: Path
    encoding: str
    delimiter: str
    padded: bool
    """Every separator is followed by a space, which is no part of the cell."""
    trailing_spaces: bool
    """Rows end in spaces, even after a closing quote."""
    is_unquoted: bool
    """Whatever wrote it did not quote cells, so a quotation mark is the student's."""

    def describe(self) -> Text:
        encoding = encoding_name(self.encoding)
        if self.delimiter == _ONE_COLUMN:
            return tr("{encoding}, one column", encoding=encoding)
        name = _NAMES.get(self.delimiter, shown(self.delimiter))
        return tr("{encoding}, {name}-separated", encoding=encoding, name=name)

    def _parsed(self) -> Iterator[list[str]]:
        lines = text_lines(self.path, self.encoding)
        return csv.reader(
            _without_spaces_after_quotes(lines) if self.trailing_spaces else lines,
            delimiter=self.delimiter,
            quoting=csv.QUOTE_NONE if self.is_unquoted else csv.QUOTE_MINIMAL,
            skipinitialspace=self.padded,
            strict=True,
        )

    def size(self) -> tuple[int, int]:
        """Count the rows and cells without keeping them, as far as the first fault."""
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            widths.update(map(len, self._parsed()))
        return widths.total(), sum(min(width, MAX_COLUMNS) * count for width, count in widths.items())

    def rows(self) -> Iterator[Row]:
        """Rows, numbered as a spreadsheet would show them."""
        number = 0
        try:
            for cells in self._parsed():
                number += 1
                if len(cells) > MAX_COLUMNS and any(cells[MAX_COLUMNS:]):
                    too_wide = too_large(tr("the row §size"), tr("{count:,} columns", count=MAX_COLUMNS))
                    raise located(too_wide, self.path.name, number)
                yield number, [_unguarded(cell) if cell[:1] in ("'", "#") else cell for cell in cells[:MAX_COLUMNS]]
        except csv.Error as error:
            raise located(_quoting_fault(error), self.path.name, number + 1) from None


def _without_spaces_after_quotes(lines: Iterable[str]) -> Iterator[str]:
    quotes = 0
    for line in lines:
        quotes += line.count('"')
        bare = line.rstrip("\r\n").rstrip(" ")
        yield f"{bare}\n" if quotes % 2 == 0 and bare.endswith('"') else line


def _quoting_fault(error: csv.Error) -> InputError:
    if "limit" in str(error):
        return InputError(
            tr("a cell is too long, past the limit on an answer's length. Shorten it, or close its quotation mark.")
        )
    return InputError(
        tr('a quotation mark (") opens a cell and is not closed at its end. Close it, and double any quotes inside.')
    )


def open_delimited(path: Path, options: ReadOptions) -> DelimitedFile:
    encoding = choose_encoding(path, options.encoding)
    lines = [line[:100_000] for line in islice(text_lines(path, encoding), 200)]
    hint = re.fullmatch(r'"?sep=([,;|\t])"?\s*', lines[0]) if lines else None
    if options.delimiter is not None:
        delimiter = _named_delimiter(options.delimiter)
    else:
        delimiter = hint[1] if hint else _likeliest_delimiter(lines)
    header = max(lines[:30], key=lambda line: recognised_count(line.split(delimiter)[:MAX_COLUMNS]), default="")
    after_separators = header.rstrip().split(delimiter)[1:]
    padded = bool(after_separators) and all(cell.startswith(" ") for cell in after_separators if cell)
    is_unquoted = '"' not in header and _is_unquoted(text_lines(path, encoding), delimiter, header.count(delimiter))
    return DelimitedFile(path, encoding, delimiter, padded, header.rstrip("\r\n").endswith(" "), is_unquoted)


def _is_unquoted(lines: Iterable[str], delimiter: str, separators: int) -> bool:
    """Whether a cell opens with a quotation that cannot be CSV's quoting, and no cell needs such quoting."""
    found = False
    for line in lines:
        if '"' not in line:
            continue
        if line.count(delimiter) != separators or not separators:
            return False
        for cell in map(str.rstrip, line.split(delimiter)):
            if _QUOTED_CELL.fullmatch(cell):
                if '""' in cell:
                    return False
            elif cell.startswith('"'):
                # An answer holds no tab, but it may hold a comma, and then a lone quotation mark is damage.
                if delimiter != "\t" and cell.count('"') % 2:
                    return False
                found = True
    return found


def _named_delimiter(given: str) -> str:
    delimiter = ({str(name): char for char, name in _NAMES.items()} | {"\\t": "\t"}).get(given.lower(), given)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise AmbiguityError(
            tr("{given} is not a separator. Give one character, or comma, semicolon or tab.", given=shown(given)),
            fields=["delimiter"],
        )
    return delimiter


def _likeliest_delimiter(lines: Sequence[str]) -> str:
    """The one that reveals most known headers, and then the one that gives the most even rows."""

    def fit(delimiter: str) -> tuple[int, int]:
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows.extend(row[:MAX_COLUMNS] for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
        wide = [row for row in rows if len(row) > 1]
        if delimiter == _ONE_COLUMN:
            return max(map(recognised_count, [row for row in rows if row][:1]), default=0), 0
        evenness = max(Counter(map(len, wide)).values(), default=-1)
        return max(map(recognised_count, wide[:30]), default=0), evenness

    return max((*_NAMES, _ONE_COLUMN), key=fit)


def _guarded(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula. Reading takes it off again."""
    return f"'{cell}" if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell) else cell


def _unguarded(cell: str) -> str:
    if cell[0] == "#":
        return ErrorValue(cell) if _ERROR.fullmatch(cell) else cell
    return cell[1:] if _FORMULA.match(cell) else cell


def write_delimited(path: Path, rows: Iterable[Sequence[str | float]], delimiter: str = ",") -> None:
    """UTF-8 with a byte-order mark, without which Japanese Excel takes the file for cp932."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(
            [_guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
        )
