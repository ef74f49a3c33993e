"""The columns that `predict` writes: as they were read for a text format, and with types for the other formats."""

import json
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import filterfalse
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from symnagp.data.schema import make_unique_name
from symnagp.io import cells
from symnagp.io.table import Table

PREDICTION_PREFIX = "predicted_"
MAX_EXACT_DIGITS = 15  # the significant digits that a float64 or a spreadsheet always preserves

_DECIMAL_POINT_TRANSLATION = str.maketrans(",−", ".-")
_INTEGER_PATTERN = re.compile(r"-?\d+", re.ASCII)
_FLOAT_PATTERNS = {
    decimal: re.compile(rf"[-+]?(?:\d+[{decimal}]?\d*|[{decimal}]\d+)(?:[eE][-+]?\d+)?", re.ASCII) for decimal in ".,"
}
_PADDED_OR_LONG_INTEGER_PATTERN = re.compile(rf"\s*-?(?:0\d+|\d{{{MAX_EXACT_DIGITS + 1},}})\s*")
# Also a telephone number such as +4930123, and a code such as 1E5 or 2D3.
_IDENTIFIER_PATTERN = re.compile(rf"{_PADDED_OR_LONG_INTEGER_PATTERN.pattern}|\s*(?:\+\d{{6,}}|\d+[eEdD]\d+)\s*")
# A date has a four-digit year and a day, unlike the version 1.2.10 or the month 2025-01.
_COMPLETE_DATE_PATTERN = re.compile(r"(?=.*\d{4})\s*\w+[-/., ]+\w+[-/., ]+\w+")


@dataclass(frozen=True, eq=False)
class PredictionTable:
    """A table that was read with `verbatim`, and one prediction for each of its rows."""

    table: Table
    target: str
    predictions: np.ndarray
    numeric_columns: frozenset[str]  # the names in `table` of the model's numeric inputs and its target

    @property
    def names(self) -> list[str]:
        return [*self.table.names, make_unique_name(PREDICTION_PREFIX + self.target, self.table.names)]

    def iter_verbatim_columns(self) -> Iterator[pd.Series]:
        """Yield the columns of `table` unchanged, except that `numeric_columns` have a decimal point."""
        for name in self.table.names:
            column = self.table.read_cells(name)
            if self.table.decimal != "." and name in self.numeric_columns:
                column = map_cells(column, partial(_replace_decimal_mark, decimal=self.table.decimal))
            yield column

    def build_typed_frame(self) -> pd.DataFrame:
        """All columns, with the numbers and dates of a text file parsed. A workbook or Parquet file keeps its types."""
        columns = list(map(self.table.read_cells, self.table.names))
        if all(infer_dtype(column) in ("string", "empty") or column.isna().all() for column in columns):
            columns = [self._parse_column(name) for name in self.table.names]
        predictions = pd.Series(self.predictions, self.table.frame.index)
        return pd.DataFrame(dict(zip(self.names, [*columns, predictions], strict=True)))

    def _parse_column(self, name: str) -> pd.Series:
        dates = _parse_dates(self.table, name)
        if dates is not None:
            return dates
        return _parse_numbers(self.table.read_cells(name), self.table.decimal, name in self.numeric_columns)


def map_cells(column: pd.Series, function: Callable[[Any], Any]) -> pd.Series:
    """The result of `function` for each cell, and None for a null. `Series.map` would convert integers to floats."""
    pairs = zip(column.tolist(), column.isna().tolist(), strict=True)
    return pd.Series([None if is_null else function(cell) for cell, is_null in pairs], column.index, dtype=object)


def format_cell(cell: Any) -> str:
    """`cell` as text. A list or struct is JSON, and bytes are hexadecimal."""
    if isinstance(cell, list | tuple | dict | np.ndarray):
        return json.dumps(cell, ensure_ascii=False, default=_make_serializable)
    return cell.hex() if isinstance(cell, bytes) else str(cell)


def _make_serializable(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else format_cell(value)


def _replace_decimal_mark(cell: Any, decimal: str) -> Any:
    """`cell` with a decimal point and without thousands separators or a unit, if it is the text of a number."""
    number = cells.parse_number(cell, decimal) if isinstance(cell, str) else None
    if number is None:
        return cell
    if cells.has_number_formatting(cell, decimal):
        return cells.format_label(number)
    return cell.translate(_DECIMAL_POINT_TRANSLATION)


def _parse_dates(table: Table, name: str) -> pd.Series | None:
    """Column `name` as dates, or None unless all its cells are unambiguous dates without a UTC offset."""
    first_text = next(filterfalse(cells.is_missing, table.read_cells(name)), "")
    if not _COMPLETE_DATE_PATTERN.match(first_text):
        return None
    try:
        dates = table.read_dates(name)
    except ValueError:
        return None
    if dates.dtype.kind != "M" or dates.dt.tz is not None:
        return None
    return dates.dt.date if dates.equals(dates.dt.normalize()) else dates


def _parse_numbers(column: pd.Series, decimal: str, is_numeric: bool) -> pd.Series:
    """`column` with its numbers parsed, unless it holds identifiers, whose spelling is significant.

    With `is_numeric`, the column is known to hold measurements, so that 1E5 and +3 are numbers.
    """
    texts = column.dropna().unique().tolist()
    identifier_pattern = _PADDED_OR_LONG_INTEGER_PATTERN if is_numeric else _IDENTIFIER_PATTERN
    if any(map(identifier_pattern.fullmatch, texts)):
        return column
    values_by_text = {text: _parse_cell(text, decimal, is_numeric) for text in texts}
    positive_floats = [value for value in values_by_text.values() if isinstance(value, float) and value > 0]
    has_merged_cells = len(set(positive_floats)) < len(positive_floats)  # such as the versions 1.1 and 1.10
    return column if has_merged_cells and not is_numeric else map_cells(column, values_by_text.__getitem__)


def _parse_cell(text: str, decimal: str, is_numeric: bool) -> Any:
    """The number in `text`, or else `text`. A number may have a unit or separators only with `is_numeric`."""
    stripped_text = text.strip()
    if _INTEGER_PATTERN.fullmatch(stripped_text):
        return int(stripped_text)
    if _FLOAT_PATTERNS[decimal].fullmatch(stripped_text):
        number = float(stripped_text.replace(decimal, "."))
        return number if math.isfinite(number) else text
    formatted_number = cells.parse_number(text, decimal) if is_numeric else None
    return text if formatted_number is None else formatted_number
