"""A pandas data frame as a sheet. pandas is never imported: whoever holds a frame has already done so."""

from __future__ import annotations

import math
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeGuard

from konkyo._files.formats.record_stream import open_records
from konkyo._files.layout.table import open_table
from konkyo._files.options import ReadOptions
from konkyo._files.sheet import SheetStream

if TYPE_CHECKING:
    import pandas

_NAME = Path("the data frame")


def is_frame(value: object) -> TypeGuard[pandas.DataFrame]:
    module = sys.modules.get("pandas")
    return module is not None and isinstance(value, module.DataFrame)


def is_missing(value: object) -> bool:
    """None, NaN, and pandas' own two."""
    module = sys.modules.get("pandas")
    own = module is not None and (value is module.NA or value is module.NaT)
    return own or value is None or (isinstance(value, float) and math.isnan(value))


def _cell(value: object) -> str:
    # One missing score makes a whole column floats, and 1.0 must still read as the 1 that was typed.
    return "" if is_missing(value) else f"{value:.15g}" if isinstance(value, float) else str(value)


def _header(label: object) -> str:
    return " ".join(filter(None, map(_cell, label))) if isinstance(label, tuple) else _cell(label)


def _plain(value: Any) -> Any:
    """As JSON would hold it. Parquet gives arrays for lists, and None for a key that a row lacks."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {str(key): _plain(own) for key, own in value.items() if not is_missing(own)}
    return [_plain(own) for own in value] if isinstance(value, list | tuple) else value


def open_frame(frame: pandas.DataFrame, options: ReadOptions) -> SheetStream:
    """Rows are numbered as in a saved file, with the header as row 1. A named index counts as a column."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    table = frame.reset_index(named) if named else frame
    headers, values = [_header(label) for label in table.columns], table.astype(object).to_numpy().tolist()
    if any(isinstance(cell, dict) for row in values for cell in row):
        blank = {"text": ""} if "text" in headers else {}
        records = [blank | _plain(dict(zip(headers, row, strict=True))) for row in values]
        stream = open_records(_NAME, "pandas", "row", lambda: enumerate(records, 2), options)
    else:
        rows = [(1, headers), *((number, [_cell(cell) for cell in row]) for number, row in enumerate(values, 2))]
        stream = open_table(_NAME, ("pandas", "pandas"), rows.__iter__, rows, options, is_delimited=False)
    return replace(stream, index=frame.index)
