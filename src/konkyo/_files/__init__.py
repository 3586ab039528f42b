"""Files to answers, and results to files."""

from konkyo._files.refusals import AmbiguityError, Choice
from konkyo._files.results.writing import (
    GRADEBOOK_SUFFIXES,
    SHEET_SUFFIXES,
    output_suffix,
    write_gradebook,
    write_results,
    write_sheet,
)
from konkyo._files.sheets.json_records import answer_from_record
from konkyo._files.sheets.layout.columns import Column
from konkyo._files.sheets.matching import check_matches, match_roster
from konkyo._files.sheets.options import ReadOptions, options_for_rubric
from konkyo._files.sheets.reading import load_sheet, open_stream, read_sheet, stream_answers
from konkyo._files.sheets.roster import is_roster, read_roster
from konkyo._files.sheets.sheet import Sheet, SheetStream, roster_of
from konkyo._files.sheets.students import Roster, Student

__all__ = [
    "GRADEBOOK_SUFFIXES",
    "SHEET_SUFFIXES",
    "AmbiguityError",
    "Choice",
    "Column",
    "ReadOptions",
    "Roster",
    "Sheet",
    "SheetStream",
    "Student",
    "answer_from_record",
    "check_matches",
    "is_roster",
    "load_sheet",
    "match_roster",
    "open_stream",
    "options_for_rubric",
    "output_suffix",
    "read_roster",
    "read_sheet",
    "roster_of",
    "stream_answers",
    "write_gradebook",
    "write_results",
    "write_sheet",
]
