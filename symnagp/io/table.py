"""The cells of a file, and the conversion of its columns to numbers, dates or labels."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from symnagp.data.label_matching import normalize_label
from symnagp.data.units import Unit
from symnagp.io import cells
from symnagp.io.cells import NUMERIC_DTYPE_KINDS
from symnagp.io.column_types import NON_SCALAR_TYPES, ColumnType, infer_column_type, sample_present_cells
from symnagp.io.dates import parse_dates, parse_iso_column
from symnagp.io.naming import format_names, format_row_numbers

_MAX_QUOTED_CELL_LENGTH = 60
_MAX_LISTED_LIMITS = 3


@dataclass(frozen=True, eq=False)
class Table:
    """The data rows of a file, under unique column names."""

    frame: pd.DataFrame  # indexed by row number in the file, from 1
    source: str  # the file's name in messages
    decimal: str = "."
    has_header: bool = True
    unnamed_columns: frozenset[str] = frozenset()  # the names generated for empty header cells
    notes: list[str] = field(default_factory=list)  # messages on what was skipped or reinterpreted
    csv_lines: list[str] | None = None  # the original rows as CSV, if read verbatim and entirely numeric
    units: dict[str, str] = field(default_factory=dict)  # by column name, from a row of units
    date_order: str | None = None  # the value of --date-order
    load_cells: Callable[[str], pd.Series] | None = None  # a column's original text, if `frame` holds parsed values
    _number_cache: dict[str, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    @property
    def names(self) -> list[str]:
        return list(self.frame.columns)

    def infer_type(self, name: str) -> ColumnType:
        return infer_column_type(self.frame[name])

    def infer_unit(self, name: str) -> Unit | None:
        """The unit of the numeric column `name`, from the row of units or from a percent sign in its cells."""
        column = self.frame[name]
        sample = [] if column.dtype.kind in NUMERIC_DTYPE_KINDS else sample_present_cells(column)
        is_percent_format = any(str(cell).rstrip().endswith("%") for cell in sample)
        if name not in self.units and not is_percent_format:
            return None
        return Unit(self.units.get(name, ""), is_percent_format=is_percent_format)

    def read_cells(self, name: str) -> pd.Series:
        """Column `name` as typed: strings for a text file, otherwise native values. An empty cell is NaN."""
        column = self.frame[name] if self.load_cells is None else self.load_cells(name)
        return column.where(column.notna()) if column.dtype == object else column

    def read_numbers(self, name: str) -> np.ndarray:
        """Column `name` as float64, with NaN for a missing or censored cell. Any other text raises a ValueError."""
        if name in self._number_cache:
            return self._number_cache[name]
        column = self.frame[name]
        values = cells.parse_plain_column(column, self.decimal)
        if values is None:
            values = self._parse_column(column)
        is_invalid = np.isinf(values)
        if is_invalid.any():
            raise ValueError(self._describe_invalid_cell(column, int(is_invalid.argmax())))
        self._number_cache[name] = values
        if column.dtype.kind not in NUMERIC_DTYPE_KINDS:
            self._report_censored_cells(name)
        return values

    def find_censored_cells(self, name: str) -> pd.Series:
        """The cells of the numeric column `name` that are beyond a detection limit, by row number."""
        candidates = self.frame[name][np.isnan(self.read_numbers(name))].dropna()
        return candidates[candidates.isin([cell for cell in candidates.unique() if cells.is_censored(cell)])]

    def read_dates(self, name: str) -> pd.Series:
        """Column `name` as datetime64, in UTC if it has offsets, with NaT for a missing cell."""
        column = self.frame[name]
        if column.dtype.kind == "M":
            return column if column.dt.tz is None else column.dt.tz_convert("UTC")
        if (iso_dates := parse_iso_column(column)) is not None:
            return iso_dates
        codes, unique_cells = self._factorize_column(column)
        present_codes = [
            code for code, cell in enumerate(unique_cells) if not (cells.is_missing(cell) or cells.is_placeholder(cell))
        ]

        def describe_present_cell(index: int) -> str:
            return self.describe_cell(column.index[np.argmax(codes == present_codes[index])], name)

        dates = parse_dates([unique_cells[code] for code in present_codes], self.date_order, describe_present_cell)
        return pd.Series(dates, present_codes, name=name).reindex(codes).set_axis(column.index)

    def read_labels(self, name: str) -> pd.Categorical:
        """Column `name` as labels. Those that differ only in Unicode composition or whitespace become the first one."""
        codes, unique_cells = self.factorize_cells(name)
        first_spellings: dict[str, str] = {}
        labels: list[str | None] = []
        for cell in unique_cells:
            if cells.is_missing(cell):
                labels.append(None)
            else:
                label = cells.format_label(cell)
                labels.append(first_spellings.setdefault(normalize_label(label), label))
        return pd.Categorical([*labels, None])[codes]  # the code of NaN is -1

    def factorize_cells(self, name: str) -> tuple[np.ndarray, list[Any]]:
        """Each row's index among the distinct `read_cells` of column `name`, or -1 if it is empty; and those cells."""
        return self._factorize_column(self.read_cells(name))

    def describe_cell(self, row_number: int, name: object) -> str:
        """The location of a cell in column `name`, for an error message."""
        return f"{self.source}, row {row_number}, column {name!r}"

    def _factorize_column(self, column: pd.Series) -> tuple[np.ndarray, list[Any]]:
        """The distinct cells of `column`, and each row's index among them, which is -1 for NaN."""
        if (column_type := infer_column_type(column)) in NON_SCALAR_TYPES:
            raise ValueError(f"Column {column.name!r} of {self.source} holds {column_type}, which symnagp cannot use.")
        codes, unique_cells = column.factorize()
        return codes, unique_cells.tolist()

    def _parse_column(self, column: pd.Series) -> np.ndarray:
        """The result of `parse_cell` for each cell. Adds a note on the first cell whose formatting is discarded."""
        codes, unique_cells = self._factorize_column(column)
        numbers = np.array([*(cells.parse_cell(cell, self.decimal) for cell in unique_cells), np.nan])
        for cell, number in zip(unique_cells, numbers, strict=False):
            if cells.has_number_formatting(cell, self.decimal) and np.isfinite(number):
                self.notes.append(f"Read {cell.strip()!r} in column {column.name!r} as {number:.15g}.")
                break
        return numbers[codes]

    def _report_censored_cells(self, name: str) -> None:
        censored_cells = self.find_censored_cells(name)
        if not censored_cells.empty:
            self.notes.append(
                f"In column {name!r}, values beyond a detection limit ({format_limits(censored_cells)}) count as "
                f"missing: {format_row_numbers(censored_cells.index)}."
            )

    def _describe_invalid_cell(self, column: pd.Series, index: int) -> str:
        text = cells.format_label(column.iloc[index])
        row_number = column.index[index]
        if cells.is_number(text) and cells.parse_number(text, self.decimal) is None:
            hint = f"The decimal mark is {self.decimal!r}; --decimal overrides it."
        elif index == 0 and not self.has_header:
            hint = f"If that row contains the column names, add --header {row_number}."
        else:
            hint = "Correct or clear that cell, or, if the column is an input, add it to --ignore or --categorical."
        location = self.describe_cell(row_number, column.name)
        return f"{location}: {text[:_MAX_QUOTED_CELL_LENGTH]!r} is not a finite number. {hint}"


def format_limits(censored_cells: pd.Series) -> str:
    """The distinct `censored_cells`, for a message."""
    return format_names(list(censored_cells.str.strip().unique()), max_count=_MAX_LISTED_LIMITS)
