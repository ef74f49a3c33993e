"""Detecting the decimal mark of a table from a sample of its rows."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest
from typing import Any

from symnagp.io.cells import Row, is_number, parse_number

_MAX_SAMPLED_CELLS = 30_000
_THOUSAND = 1_000
_MAX_STEP_RATIO = 3  # between adjacent values of a sorted column


def detect_decimal_mark(rows: Sequence[Row], allow_thousands_point: bool) -> str:
    """The decimal mark that most cells of `rows` require; "." on a tie.

    A cell such as 1,234 is valid with both marks and is not counted. It raises a ValueError if no other cell
    determines the mark. So does 1.234, if `allow_thousands_point` is true or its column suggests that it is 1234.
    """
    rows = rows[:: sum(map(len, rows)) // _MAX_SAMPLED_CELLS + 1]
    counts = {".": 0, ",": 0}
    for cell in chain.from_iterable(rows):
        if len(valid_marks := _list_valid_marks(cell)) == 1:
            counts[valid_marks[0]] += 1
    if not any(counts.values()):
        for column in zip_longest(*rows):
            _reject_ambiguous_column(column, allow_thousands_point)
    return max(counts, key=counts.__getitem__)


def _list_valid_marks(cell: Any) -> list[str]:
    """The decimal marks with which `cell` is a number. Empty unless `cell` contains a point or a comma."""
    if not isinstance(cell, str) or ("," not in cell and "." not in cell):
        return []
    return [mark for mark in ".," if parse_number(cell, mark) is not None]


def _reject_ambiguous_column(column: Row, allow_thousands_point: bool) -> None:
    ambiguous_cells = [cell.strip() for cell in column if _list_valid_marks(cell)]
    if not ambiguous_cells:
        return
    comma_cells = [cell for cell in ambiguous_cells if "," in cell]
    if comma_cells or allow_thousands_point or _suggests_thousands_point(column, ambiguous_cells):
        cell = (comma_cells or ambiguous_cells)[0]
        raise ValueError(
            f"The decimal mark is ambiguous: {cell} could be {parse_number(cell, '.'):g} "
            f"or {parse_number(cell, ','):g}. Add --decimal . for the first or --decimal , for the second."
        )


def _suggests_thousands_point(column: Row, point_cells: list[str]) -> bool:
    """Whether the integers of `column` are evidence that its `point_cells` are thousands, as 690 is for 1.035."""
    integers = _parse_magnitudes(cell for cell in column if is_number(cell) and not _list_valid_marks(cell))
    if not integers or max(integers) >= _THOUSAND:  # with a thousands point, such an integer would have one
        return False
    decimals = _parse_magnitudes(point_cells)
    is_continuous = max(integers) < _MAX_STEP_RATIO * max(decimals)  # as 50 is beside 30.327
    leaves_gap = _MAX_STEP_RATIO**2 * max(integers) < _THOUSAND * min(decimals)  # as 50 does below 1489
    if is_continuous and leaves_gap:
        return False
    if max(integers) > math.sqrt(_THOUSAND) * min(decimals):
        return True  # on a logarithmic scale, the integer is closer to the cell read as thousands
    # A program that writes 690 for 690.000 does not keep the trailing zero of 45.120.
    return max(integers) >= _THOUSAND / 10 and any(cell.endswith("0") for cell in point_cells)


def _parse_magnitudes(cells: Iterable[Any]) -> list[float]:
    return [abs(parse_number(cell, ".") or 0.0) for cell in cells]
