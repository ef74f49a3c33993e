"""Distinguishing column names that are numbers, such as years or wavelengths, from a first row of data."""

from collections.abc import Sequence
from itertools import pairwise, zip_longest

from symnagp.io.cells import Row, is_number, is_text, parse_number

_MIN_PROGRESSION_LENGTH = 4
_STEP_DECIMALS = 9  # the steps of an arithmetic progression are compared at this precision
_YEARS = range(1800, 2200)
_MIN_OUTLIER_COUNT = 3  # fewer outlying numbers are likely to be data, such as the origin of a curve
_MIN_RANGE_ROWS = 5  # the range of fewer rows does not predict that of the column


def is_numeric_header(rows: Sequence[Row], index: int) -> bool:
    """Whether the numbers in row `index` are column names. Raises a ValueError if they could be names or data."""
    row, *following_rows = rows[index:]
    if not following_rows:
        return False
    has_years = _is_year_sequence(row) and not _is_year_sequence(following_rows[0])
    is_progression = _is_arithmetic_progression(row) and not _is_arithmetic_progression(following_rows[0])
    is_outlier = _is_monotonic(_parse_numbers(row)) and _is_outside_column_ranges(row, following_rows)
    if has_years and is_outlier:
        return True
    has_many_outliers = is_outlier and len(_parse_numbers(row)) >= _MIN_OUTLIER_COUNT
    if has_years or is_progression or has_many_outliers or _has_name_and_integers(row, following_rows):
        raise ValueError(
            f"Row {index + 1} has a sequence of numbers, which could be data or column names. "
            f"Add --header {index + 1} if they are names, or --header 0 if they are data."
        )
    return False


def _parse_numbers(cells: Row) -> list[float]:
    return [parse_number(cell, ".") or parse_number(cell, ",") or 0.0 for cell in cells if is_number(cell)]


def _is_monotonic(numbers: list[float]) -> bool:
    return len(numbers) > 1 and sorted(set(numbers)) in (numbers, numbers[::-1])


def _is_year_sequence(row: Row) -> bool:
    numbers = _parse_numbers(row)
    return _is_monotonic(numbers) and all(number.is_integer() and int(number) in _YEARS for number in numbers)


def _has_name_and_integers(row: Row, following_rows: Sequence[Row]) -> bool:
    """Whether `row` is a word and monotonic integers, like `site,450,520`, above mostly fractional numbers."""
    numbers = _parse_numbers(row)
    if not (is_text(row[0]) and _is_monotonic(numbers) and all(map(float.is_integer, numbers))):
        return False
    values = _parse_numbers([cell for other in following_rows[:_MIN_RANGE_ROWS] for cell in other])
    return sum(map(float.is_integer, values)) < len(values) / 2


def _is_outside_column_ranges(row: Row, following_rows: Sequence[Row]) -> bool:
    """Whether the distance from each number in `row` to the range of its column exceeds the width of that range."""
    for cell, column in zip(row, zip_longest(*following_rows), strict=False):
        for number in _parse_numbers([cell]):
            values = _parse_numbers(column)
            if len(values) < _MIN_RANGE_ROWS:
                return False
            width = max(values) - min(values)
            if min(values) - width <= number <= max(values) + width:
                return False
    return True


def _is_arithmetic_progression(row: Row) -> bool:
    """Whether the numbers in `row` increase by a constant step. Of the shorter sequences, only 0, 1, 2 qualifies."""
    numbers = _parse_numbers(row)
    if len(numbers) < _MIN_PROGRESSION_LENGTH:
        return numbers == [0, 1, 2]
    steps = {round(following - number, _STEP_DECIMALS) for number, following in pairwise(numbers)}
    return len(steps) == 1 and min(steps) > 0
