"""Building a Table from the cells of a text file or worksheet."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

import pandas as pd

from symnagp.data.schema import make_unique_name
from symnagp.io import cells
from symnagp.io.cells import NUMERIC_DTYPE_KINDS, Row
from symnagp.io.column_types import ColumnType, infer_column_type
from symnagp.io.dates import is_date
from symnagp.io.headers import HeaderLocation, get_row_width
from symnagp.io.naming import format_row_numbers
from symnagp.io.summary_rows import find_summary_start
from symnagp.io.table import Table
from symnagp.io.units import parse_unit

_MAX_LISTED_UNITS = 20
_WORD_PATTERN = re.compile(r"[^\W\d_]{3}")


@dataclass(frozen=True, eq=False)
class RawTable:
    """The cells of a text file or worksheet, and what was detected about them."""

    leading_rows: Sequence[Row]  # the first rows of the file
    location: HeaderLocation
    frame: pd.DataFrame  # all rows from `location.data_start` on; the columns are labelled by index
    decimal: str
    comment_row_numbers: Sequence[int] = ()  # the comment lines among the data, which are empty in `frame`
    load_text: Callable[[int], pd.Series] | None = None  # a column of `frame` as typed, if `frame` is parsed


def build_table(raw: RawTable, source: str) -> Table:
    """The table with named columns and numbered rows, without empty rows, empty unnamed columns, notes or totals."""
    location = raw.location
    header = _read_row(raw, location.header_index)
    first_row_number = location.data_start + 1
    frame = raw.frame.set_axis(pd.RangeIndex(first_row_number, first_row_number + len(raw.frame)))
    frame = _drop_empty_rows_and_columns(frame, header)
    names = make_column_names([header[index] for index in frame.columns])
    column_indices = dict(zip(names, frame.columns, strict=True))
    frame, note_row_numbers, summary_row_numbers = _split_data_rows(frame.set_axis(names, axis="columns"), raw.decimal)

    has_header = location.header_index is not None
    unit_row = _read_row(raw, location.units_index)
    units = {name: unit for name, index in column_indices.items() if (unit := parse_unit(unit_row[index]))}
    skipped_row_numbers = sorted([*_list_preamble_rows(raw, bool(units)), *raw.comment_row_numbers, *note_row_numbers])
    notes = [
        *_describe_generated_names([] if has_header else names),
        *_describe_rows("Skipped as titles, units or notes", skipped_row_numbers),
        *_describe_rows("Skipped as totals or other statistics of the rows above", summary_row_numbers),
        *_describe_units(units),
    ]
    unnamed_columns = frozenset(name for name, index in column_indices.items() if has_header and not header[index])
    load_cells = _make_cell_loader(raw.load_text, column_indices, frame.index, first_row_number)
    return Table(frame, source, raw.decimal, has_header, unnamed_columns, notes, units=units, load_cells=load_cells)


def make_column_names(header: Sequence[object]) -> list[str]:
    """A unique name for each cell of `header`. An empty cell gives x1, x2, ..., by its column number."""
    names: dict[str, None] = {}  # an ordered set
    for column_number, cell in enumerate(header, 1):
        names[make_unique_name(cells.format_label(cell) or f"x{column_number}", names)] = None
    return list(names)


def _read_row(raw: RawTable, index: int | None) -> list[str]:
    """The cells of a leading row without a comment marker, padded with empty strings to the width of the table."""
    row = [] if index is None else [cells.format_label(cell) for cell in raw.leading_rows[index]]
    if row:
        row[0] = row[0].removeprefix("# ")
    return row + [""] * (raw.frame.shape[1] - len(row))


def _drop_empty_rows_and_columns(frame: pd.DataFrame, header: list[str]) -> pd.DataFrame:
    """`frame` without the rows that have no value and the columns that have neither value nor name."""
    is_present = frame.notna().to_numpy()
    column_indices = [index for index, has_values in enumerate(is_present.any(axis=0)) if has_values or header[index]]
    frame = frame.iloc[:, column_indices]
    row_mask = is_present.any(axis=1)
    return frame if row_mask.all() else frame[row_mask]


def _split_data_rows(frame: pd.DataFrame, decimal: str) -> tuple[pd.DataFrame, list[int], list[int]]:
    """The data rows of `frame`, the row numbers of its notes, and those of its summaries."""
    if frame.empty:
        return frame, [], []
    end = len(frame)
    while end > 1 and _is_footnote(frame, end - 1):
        end -= 1
    note_row_numbers = [*_find_interior_notes(frame.iloc[:end]), *frame.index[end:]]
    if note_row_numbers:
        frame = frame.drop(index=note_row_numbers)
    summary_start = find_summary_start(frame, decimal)
    return frame.iloc[:summary_start], note_row_numbers, list(frame.index[summary_start:])


def _is_footnote(frame: pd.DataFrame, index: int) -> bool:
    """Whether row `index` is text only, with at most half as many cells as the first row."""
    values = _list_present_cells(frame, index)
    is_short = 0 < len(values) <= len(_list_present_cells(frame, 0)) / 2
    return is_short and all(cells.is_text(cell) and not is_date(cell) for cell in values)


def _list_present_cells(frame: pd.DataFrame, index: int) -> list[object]:
    return [cell for cell in frame.iloc[index] if not cells.is_missing(cell)]


def _find_interior_notes(frame: pd.DataFrame) -> list[int]:
    """The numbers of the rows that repeat the header, or whose only cell is text in a column of numbers or dates."""
    first_column = frame.iloc[:, 0]
    if first_column.dtype.kind in NUMERIC_DTYPE_KINDS + "M" or frame.shape[1] == 1:
        return []
    candidates = frame[first_column == frame.columns[0]]
    row_numbers = list(candidates.index[(candidates == frame.columns).all(axis="columns")])
    if infer_column_type(first_column) in (ColumnType.NUMERIC, ColumnType.DATETIME):
        lone_cells = first_column[frame.iloc[:, 1:].isna().all(axis="columns")]
        row_numbers += [row_number for row_number, cell in lone_cells.items() if _is_prose(cell)]
    return row_numbers


def _is_prose(cell: object) -> bool:
    return isinstance(cell, str) and bool(_WORD_PATTERN.search(cell)) and cells.is_text(cell) and not is_date(cell)


def _list_preamble_rows(raw: RawTable, has_units: bool) -> list[int]:
    """The numbers, from 1, of the non-empty rows that precede the data and are neither the header nor its units."""
    location = raw.location
    used_indices = (location.header_index, location.units_index if has_units else None)
    return [
        index + 1
        for index in range(location.data_start)
        if index not in used_indices and get_row_width(raw.leading_rows[index])
    ]


def _describe_rows(description: str, row_numbers: Sequence[int]) -> list[str]:
    return [f"{description}: {format_row_numbers(row_numbers)}."] if row_numbers else []


def _describe_generated_names(names: list[str]) -> list[str]:
    return [f"There is no header, so the columns are named {names[0]} to {names[-1]}."] if names else []


def _describe_units(units: dict[str, str]) -> list[str]:
    text = ", ".join(f"{name} in {unit}" for name, unit in islice(units.items(), _MAX_LISTED_UNITS))
    return [f"Units: {text}{', ...' if len(units) > _MAX_LISTED_UNITS else '.'}"] if units else []


def _make_cell_loader(
    load_text: Callable[[int], pd.Series] | None,
    column_indices: dict[str, int],
    row_numbers: pd.Index,
    first_row_number: int,
) -> Callable[[str], pd.Series] | None:
    """`load_text`, with columns selected by name and restricted to the rows of the table."""
    if load_text is None:
        return None
    return lambda name: (
        load_text(column_indices[name]).iloc[row_numbers - first_row_number].set_axis(row_numbers).rename(name)
    )
