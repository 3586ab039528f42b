"""Files to answers, and results to files."""

from konkyo._sheets.gradebook import GRADEBOOK_SUFFIXES, write_gradebook
from konkyo._sheets.layout import Column
from konkyo._sheets.options import ReadOptions
from konkyo._sheets.reading import load_sheet, open_stream, read_sheet, stream_answers
from konkyo._sheets.records import answer_from_record
from konkyo._sheets.sheet import Sheet, SheetStream
from konkyo._sheets.writing import SHEET_SUFFIXES, output_suffix, write_results, write_sheet

__all__ = [
    "GRADEBOOK_SUFFIXES",
    "SHEET_SUFFIXES",
    "Column",
    "ReadOptions",
    "Sheet",
    "SheetStream",
    "answer_from_record",
    "load_sheet",
    "open_stream",
    "output_suffix",
    "read_sheet",
    "stream_answers",
    "write_gradebook",
    "write_results",
    "write_sheet",
]
