"""Detecting the rows of totals, means and other statistics below a table.

A row is a summary if its numbers equal statistics of the rows above, and the probability of that by coincidence is
small. The threshold is less strict for a row that is distinct: one whose label, empty cells or spacing differ from
those of the data.
"""

import math
import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from symnagp.io import cells

_MAX_SUMMARY_ROWS = 8
_MIN_DATA_ROWS = 3
_MAX_COLUMNS_PER_SIDE = 15  # of a wider table, only the first and the last columns are examined
_MAX_SAMPLED_ROWS = 200

_MAX_COINCIDENCE = 1e-4
_MAX_COINCIDENCE_IF_DISTINCT = 0.01
_LARGE_SUM_COINCIDENCE = 1e-3
_LARGE_SUM_RATIO = 3.5  # to the largest value; 0, 5, 10, 15, 30, 60 is a series of times, not a column and its sum
_LARGE_SUM_TOLERANCE = 1e-3  # relative; the cells above may be rounded for display
_SIGNIFICANT_DIGITS = 10
_COLLINEAR_CORRELATION = 0.9999
_MAX_FACTOR_LEVELS = 4

type _Statistic = Callable[[np.ndarray], Any]

_STATISTICS: list[_Statistic] = [
    np.sum,
    np.mean,
    np.median,
    np.min,
    np.max,
    len,
    np.std,
    lambda values: np.std(values, ddof=1),
    lambda values: np.var(values, ddof=1),
    lambda values: np.std(values, ddof=1) / math.sqrt(len(values)),
]
_SUMMARY_LABEL_PATTERN = re.compile(r"((grand )?totals?|sum|mean|average):?", re.IGNORECASE)
_DIGITS_PATTERN = re.compile(r"\d+")


class _Match(NamedTuple):
    """A cell that equals a statistic of the column above it."""

    coincidence: float  # the probability that a data cell would match as closely; 1 if the match is no evidence
    statistics: frozenset[_Statistic]  # all that the cell equals
    is_large_sum: bool = False


def find_summary_start(frame: pd.DataFrame, decimal: str) -> int:
    """The index of the first of the trailing summary rows of `frame`, or `len(frame)` if there are none."""
    if frame.shape[1] > 2 * _MAX_COLUMNS_PER_SIDE:
        frame = frame.iloc[:, [*range(_MAX_COLUMNS_PER_SIDE), *range(-_MAX_COLUMNS_PER_SIDE, 0)]]

    @cache
    def read_numbers(column_index: int) -> np.ndarray:
        return _parse_numbers(frame.iloc[:, column_index], decimal)

    with np.errstate(all="ignore"):  # a statistic that overflows matches no cell
        for start in range(max(len(frame) - _MAX_SUMMARY_ROWS, 1), len(frame)):
            if _SummaryTest(frame, start, decimal, read_numbers).is_summary_block():
                return start
    return len(frame)


class _SummaryTest:
    """The test of whether the rows of `frame` from index `start` on summarize the rows before it."""

    def __init__(
        self, frame: pd.DataFrame, start: int, decimal: str, read_numbers: Callable[[int], np.ndarray]
    ) -> None:
        self._frame = frame
        self._start = start
        self._decimal = decimal
        self._read_numbers = read_numbers
        self._sampled_rows = slice(0, start, start // _MAX_SAMPLED_ROWS + 1)
        self._sampled_columns = frame.iloc[self._sampled_rows].to_numpy(object).T.tolist()
        self._rows = frame.iloc[start:].to_numpy(object).tolist()

    def is_summary_block(self) -> bool:
        """Whether one row is certainly a summary, and no other row of the block is likely to be data.

        A row before that summary must both match statistics and differ from the data. After it, either suffices.
        """
        has_summary = False
        for row in self._rows:
            differs = any(map(_differs_from_column, row, self._sampled_columns, strict=True))
            is_distinct = differs or self._follows_empty_row()
            coincidence = 0.0 if self._has_summary_label(row) else self._compute_coincidence(row, is_distinct)
            is_match = coincidence < math.inf
            if coincidence <= (_MAX_COINCIDENCE_IF_DISTINCT if is_distinct else _MAX_COINCIDENCE):
                has_summary = True
            elif not ((is_match or differs) if has_summary else (is_match and differs)):
                return False
        return has_summary

    def _follows_empty_row(self) -> bool:
        """Whether the block follows an empty row, and the data contain none."""
        row_numbers = self._frame.index
        is_contiguous = row_numbers[self._start - 1] - row_numbers[0] == self._start - 1
        return is_contiguous and row_numbers[self._start] - row_numbers[self._start - 1] > 1

    def _has_summary_label(self, row: list[Any]) -> bool:
        """Whether `row` starts with a word such as "Total". One that repeats is a category."""
        index, label = next(((index, cell) for index, cell in enumerate(row) if not cells.is_missing(cell)), (0, ""))
        is_summary_word = _SUMMARY_LABEL_PATTERN.fullmatch(str(label).strip()) is not None
        return is_summary_word and (self._frame.iloc[:, index] == label).sum() == 1

    def _compute_coincidence(self, row: list[Any], is_distinct: bool) -> float:
        """The probability that a data row would match statistics as `row` does, or infinity if it does not."""
        numbers = {index: cells.parse_cell(cell, self._decimal) for index, cell in enumerate(row)}
        numbers = {index: number for index, number in numbers.items() if math.isfinite(number)}
        matches = {}
        for index, number in numbers.items():
            if match := _match_statistic(number, self._read_numbers(index)[: self._start]):
                matches[index] = match
            elif not is_distinct:
                return math.inf
        # A row of totals may also contain other values, such as the ratio of two totals.
        has_large_sum = any(match.is_large_sum for match in matches.values())
        if not matches or len(matches) < (len(numbers) / 2 if has_large_sum else len(numbers)):
            return math.inf
        if _is_word_among_numbers(row[0], self._sampled_columns[0]):
            return 0.0  # such a row is invalid as data
        if self._duplicates_data_row(numbers):
            return 1.0
        return min(self._multiply_coincidences(matches, statistic) for statistic in _STATISTICS)

    def _duplicates_data_row(self, numbers: dict[int, float]) -> bool:
        """Whether a data row has the same `numbers`. A replicate of the largest row equals every column's maximum."""
        is_equal = [self._read_numbers(index)[: self._start] == number for index, number in numbers.items()]
        return bool(np.logical_and.reduce(is_equal).any())

    def _multiply_coincidences(self, matches: dict[int, _Match], statistic: _Statistic) -> float:
        """The joint coincidence of the `matches` to `statistic`. Of collinear columns, only the weakest counts."""
        matches = {index: match for index, match in matches.items() if statistic in match.statistics}
        coincidence = 1.0
        counted_columns: list[pd.Series] = []
        for index, match in sorted(matches.items(), key=lambda item: -item[1].coincidence):
            column = pd.Series(self._read_numbers(index)[self._sampled_rows])
            is_collinear = any(
                abs(column.corr(other, min_periods=_MIN_DATA_ROWS)) > _COLLINEAR_CORRELATION
                for other in counted_columns
            )
            if match.is_large_sum or not is_collinear:
                coincidence *= match.coincidence
                counted_columns.append(column)
        return coincidence


def _parse_numbers(column: pd.Series, decimal: str) -> np.ndarray:
    """`column` as float64, with a non-finite value for each cell that is not a number."""
    values = cells.parse_plain_column(column, decimal)
    return np.array([cells.parse_cell(cell, decimal) for cell in column.tolist()]) if values is None else values


def _differs_from_column(cell: Any, column: list[Any]) -> bool:
    """Whether `cell` is empty in a complete column, or is text of a new form in a column whose forms repeat."""
    if cells.is_missing(cell) or cells.is_placeholder(cell):
        return not any(cells.is_missing(other) or cells.is_placeholder(other) for other in column)
    if not cells.is_text(cell):
        return False
    forms = set(map(_get_form, column))
    return _get_form(cell) not in forms and len(forms) <= len(column) / 2


def _get_form(cell: Any) -> str:
    """A key that is equal for all numbers, and for labels that differ only in their digits."""
    return "0" if cells.is_number(cell) else _DIGITS_PATTERN.sub("0", str(cell))


def _is_word_among_numbers(cell: Any, column: list[Any]) -> bool:
    return cells.is_text(cell) and not _DIGITS_PATTERN.search(str(cell)) and all(map(cells.is_number, column))


def _match_statistic(number: float, column: np.ndarray) -> _Match | None:
    """The match of `number` to a statistic of `column`, to the precision that `number` has, or None."""
    values = column[np.isfinite(column)]
    if len(values) < _MIN_DATA_ROWS:
        return None
    resolution = _get_resolution(number)
    tolerance = min(resolution, 1) / 2 + abs(number) * 10**-_SIGNIFICANT_DIGITS

    def is_close(statistic: float) -> bool:
        return abs(number - statistic) <= tolerance

    total = values.sum()
    is_large = abs(total) > _LARGE_SUM_RATIO * np.abs(values).max()
    if is_large and (is_close(total) or math.isclose(number, total, rel_tol=_LARGE_SUM_TOLERANCE)):
        return _Match(_LARGE_SUM_COINCIDENCE, frozenset([np.sum]), is_large_sum=True)
    statistics = frozenset(statistic for statistic in _STATISTICS if is_close(statistic(values)))
    if not statistics:
        return None
    if is_close((values.min() + values.max()) / 2) or _is_within_factor(number, values):
        return _Match(1.0, statistics)  # a centre point of a designed experiment equals the mean of each factor
    return _Match(min(resolution / max(values.std(), abs(number - values.mean())), 1.0), statistics)


def _is_within_factor(number: float, values: np.ndarray) -> bool:
    """Whether `values` repeat a set of levels, and `number` is one of them or lies between a few."""
    levels = np.unique(values)
    is_between_few = len(levels) <= _MAX_FACTOR_LEVELS and levels[0] <= number <= levels[-1]
    return len(levels) <= len(values) / 2 and (number in levels or is_between_few)


def _get_resolution(number: float) -> float:
    """The place value of the last nonzero digit of `number`: 0.01 for 1.25, and 100 for 300."""
    mantissa, exponent = f"{abs(number):.{_SIGNIFICANT_DIGITS}e}".split("e")
    return 10.0 ** (int(exponent) - len(mantissa.rstrip("0").partition(".")[2]))
