"""Writing predictions as CSV or TSV, in UTF-8."""

import math
import re
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from symnagp.export.escaping import escape_control_characters
from symnagp.io import cells
from symnagp.io.cells import NUMERIC_DTYPE_KINDS
from symnagp.io.prediction_table import MAX_EXACT_DIGITS, PredictionTable, format_cell, map_cells

_TEMPORAL_DTYPE_KINDS = "mM"  # timedelta and datetime

# A spreadsheet evaluates a cell that starts with one of these signs. Signs alone, and negative infinity, are values.
_FORMULA_PATTERN = re.compile(r"\s*(?![-+]+\s*\Z|-inf(?:inity)?\Z)[-+=@]", re.IGNORECASE)
# The characters that control a terminal. Tabs and line breaks do not, and are quoted where necessary.
_CONTROL_CHARACTER_PATTERN = re.compile(r"(?![\t\n]|\r\n)[\0-\x1f\x7f-\x9f]")

# A cell needs no escaping if it is a negative number, or printable ASCII without a leading space or formula prefix.
_NEGATIVE_NUMBER = r"-[0-9.]+(?:[eE][-+]?[0-9]+)?"
_SAFE_TEXT = r"[!-*,.-<>?A-~][ -~]*"
_SAFE_LINES_PATTERN = re.compile(rf"(?:(?:{_NEGATIVE_NUMBER}|{_SAFE_TEXT})\n)*+")
# In CSV lines of digits and signs, a cell that starts with a sign but is not a number, such as -1+1 or +E5.
_SIGNED_TEXT_PATTERN = re.compile(r"[-+](?<![^,\n].)(?![0-9.]+(?:[eE][-+]?[0-9]+)?(?![^,\n]))")


def write_delimited(table: PredictionTable, stream: BinaryIO, separator: str) -> None:
    """Write `table` to `stream`. Terminal control characters and spreadsheet formulas in cells are escaped."""
    csv_options: dict[str, Any] = {"sep": separator, "index": False, "lineterminator": "\n"}
    pd.DataFrame(columns=list(map(escape_cell, table.names))).to_csv(stream, **csv_options)
    csv_lines = table.table.csv_lines
    if csv_lines is None or _SIGNED_TEXT_PATTERN.search("\n".join(csv_lines)):
        columns = [*map(_prepare_column, table.iter_verbatim_columns()), table.predictions]
        pd.DataFrame(dict(enumerate(columns))).to_csv(stream, header=False, **csv_options)
    else:
        _write_lines(csv_lines, table.predictions, stream, separator)


def escape_cell(text: str) -> str:
    """`text` with its control characters escaped, and an apostrophe before it if a spreadsheet would evaluate it."""
    escaped_text = _CONTROL_CHARACTER_PATTERN.sub(lambda match: escape_control_characters(match[0]), text)
    is_formula = _FORMULA_PATTERN.match(escaped_text) and not cells.is_number(text)
    return f"'{escaped_text}" if is_formula else escaped_text


def _write_lines(csv_lines: list[str], values: np.ndarray, stream: BinaryIO, separator: str) -> None:
    for line, value in zip(csv_lines, values.tolist(), strict=True):
        stream.write(f"{line},{'' if math.isnan(value) else value}\n".replace(",", separator).encode())


def _prepare_column(column: pd.Series) -> pd.Series:
    """A column that pandas writes as the cells of `column`, escaped."""
    if _is_integer_column_with_nulls(column):
        return column.astype("Int64")
    if column.dtype.kind in NUMERIC_DTYPE_KINDS + _TEMPORAL_DTYPE_KINDS or _are_cells_safe(column.dropna().tolist()):
        return column
    return map_cells(column, lambda cell: escape_cell(format_cell(cell)))


def _is_integer_column_with_nulls(column: pd.Series) -> bool:
    """Whether `column` has a float dtype only because of its nulls, as a worksheet's column with an empty cell has."""
    if column.dtype != np.float64 or not column.hasnans:
        return False
    values = column.dropna().to_numpy()
    return bool(np.all((np.abs(values) < 10**MAX_EXACT_DIGITS) & (values == np.trunc(values))))


def _are_cells_safe(column_cells: list[Any]) -> bool:
    """Whether all cells are text that needs no escaping. One match on the joined cells is faster than one for each."""
    try:
        text = "\n".join(column_cells) + "\n"
    except TypeError:
        return False
    return text.count("\n") == len(column_cells) and _SAFE_LINES_PATTERN.fullmatch(text) is not None
