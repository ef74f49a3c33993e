"""Locating the header and the first data row among the first rows of a text file or worksheet."""

from collections.abc import Sequence
from itertools import pairwise, zip_longest
from statistics import mode
from typing import Any, NamedTuple

from symnagp.io.cells import Row, format_label, is_censored, is_number, is_text
from symnagp.io.dates import is_date
from symnagp.io.numeric_headers import is_numeric_header
from symnagp.io.units import DIMENSIONLESS_UNIT, could_be_names, is_unit_row, parse_unit

COMMENT_MARKERS = ("#", "//")

_MAX_BODY_ROWS = 20
_MAX_HEADER_ROWS = 3  # names, units and a description


class HeaderLocation(NamedTuple):
    """Where a table starts in a list of rows."""

    header_index: int | None  # None if there is no header
    data_start: int  # the index of the first data row
    column_count: int  # the most frequent width of the data rows
    units_index: int | None = None  # None if there is no row of units


def locate_header(rows: Sequence[Row], header_number: int | None) -> HeaderLocation:
    """The location of the table in `rows`.

    `header_number` is the value of --header: a row number from 1, 0 for no header, or None to detect the header.
    """
    nonempty_rows = [row for row in rows if get_row_width(row)]
    if not nonempty_rows:
        raise ValueError("The file is empty.")
    if header_number is not None and header_number > len(rows):
        raise ValueError(f"--header must be at most {len(rows)} for this file, not {header_number}.")

    # With a single data row, the second half of the rows includes the row of units.
    body_rows = [row for row in select_body_rows(nonempty_rows) if any(map(is_number, row)) or not is_unit_row(row)]
    body_columns = zip_longest(*body_rows)
    numeric_columns = [index for index, column in enumerate(body_columns) if _is_mostly_numeric(column)]
    data_start = _find_data_start(rows, numeric_columns, min_index=header_number or 0)
    may_lack_header = header_number is None and not _has_text_header(rows[:data_start], numeric_columns)
    if may_lack_header and data_start < len(rows) and is_numeric_header(rows, data_start):
        return locate_header(rows, data_start + 1)
    column_count = mode([width for width in map(get_row_width, rows[data_start:]) if width] or [0])
    if header_number is None:
        header_index = _find_header_index(rows[:data_start], column_count)
    else:
        header_index = header_number - 1 if header_number else None
    return HeaderLocation(header_index, data_start, column_count, _find_units_index(rows[:data_start], header_index))


def select_body_rows[T](rows: Sequence[T]) -> Sequence[T]:
    """A few rows from the second half of `rows`, which are data even if the file starts with a title."""
    return rows[len(rows) // 2 :][-_MAX_BODY_ROWS:]


def get_row_width(row: Row) -> int:
    """The length of `row` without its trailing empty cells."""
    width = len(row)
    while width and row[width - 1] == "":
        width -= 1
    return width


def _is_mostly_numeric(cells: Row) -> bool:
    return sum(map(_is_measurement, cells)) > sum(map(is_text, cells))


def _is_measurement(cell: Any) -> bool:
    return is_number(cell) or is_censored(cell)


def _find_data_start(rows: Sequence[Row], numeric_columns: list[int], min_index: int) -> int:
    """The index of the first data row at or after `min_index`."""
    if not numeric_columns:
        # A header cannot be distinguished from text data, so it defaults to the first non-empty row.
        return min_index or 1 + next(index for index, row in enumerate(rows) if get_row_width(row))

    valid_indices = (index for index in range(min_index, len(rows)) if _is_valid_data_row(rows[index], numeric_columns))
    data_start = next(valid_indices, len(rows))
    # Data rows with invalid or missing cells may precede it. They must be reported, not skipped like a title.
    for index in reversed(range(min_index, data_start)):
        if not get_row_width(rows[index]):
            continue
        if not _is_partial_data_row(rows[index], rows[:index], numeric_columns):
            break
        data_start = index
    return data_start


def _select_cells(row: Row, columns: list[int]) -> Row:
    return [row[column] for column in columns if column < len(row)]


def _count_cell_types(row: Row, columns: list[int]) -> tuple[int, int]:
    """The counts of measurements and of text cells in these `columns` of `row`.

    In a row without numbers, a censored value counts as text, because "<5" and "Nd" are also column names.
    """
    cells = _select_cells(row, columns)
    measurement_count, text_count = sum(map(_is_measurement, cells)), sum(map(is_text, cells))
    return (measurement_count, text_count) if any(map(is_number, cells)) else (0, measurement_count + text_count)


def _is_valid_data_row(row: Row, numeric_columns: list[int]) -> bool:
    number_count, text_count = _count_cell_types(row, numeric_columns)
    return text_count == 0 and number_count > len(numeric_columns) / 2 and not _is_column_numbering(row)


def _is_column_numbering(row: Row) -> bool:
    """Whether `row` is "(1), (2), (3)", whose cells would otherwise be negative amounts."""
    return len(row) > 1 and all(cell == f"({number})" for number, cell in enumerate(row, 1))


def _is_partial_data_row(row: Row, preceding_rows: Sequence[Row], numeric_columns: list[int]) -> bool:
    """Whether `row` is data with invalid or missing cells, as opposed to a header or title."""
    number_count, text_count = _count_cell_types(row, numeric_columns)
    if _is_column_numbering(row) or (text_count > 0 and _is_unit_row_in(row, numeric_columns)):
        return False
    if number_count > text_count:
        return True
    if number_count > 0 or text_count == sum(map(is_censored, _select_cells(row, numeric_columns))) > 0:
        return any(_is_header_candidate(other, numeric_columns) for other in preceding_rows)
    return text_count == 0 and not _is_title(row, preceding_rows) and not _is_ruler(row)


def _is_unit_row_in(row: Row, columns: list[int]) -> bool:
    """Whether these `columns` of `row` are units, and have no number other than the dimensionless unit 1."""
    cells = _select_cells(row, columns)
    return is_unit_row(cells) and all(parse_unit(cell) == DIMENSIONLESS_UNIT for cell in cells if is_number(cell))


def _is_header_candidate(row: Row, numeric_columns: list[int]) -> bool:
    _, text_count = _count_cell_types(row, numeric_columns)
    return text_count == len(numeric_columns) and get_row_width(row) > 1


def _is_title(row: Row, preceding_rows: Sequence[Row]) -> bool:
    return any(map(is_text, row)) and all(get_row_width(other) <= 1 for other in preceding_rows)


def _is_ruler(row: Row) -> bool:
    """Whether `row` has only dashes, which underline a header or denote that no column has a unit."""
    return not any(str(cell).strip("-") for cell in row)


def _find_header_index(rows: Sequence[Row], column_count: int) -> int | None:
    """The index of the header in `rows`, which precede the data, or None if they are all empty.

    It is the row above a row of units. Otherwise it is the last non-empty row, unless the row before that has more
    distinct names.
    """
    indices = _list_header_candidates(rows, column_count)
    if not indices:
        return None
    for index, next_index in pairwise(indices[-_MAX_HEADER_ROWS:]):
        if next_index == index + 1 and _is_header_with_units(rows[index], rows[next_index], column_count):
            if could_be_names(rows[next_index]):
                raise ValueError(
                    f"Row {next_index + 1} could be units or column names. "
                    f"Add --header {index + 1} if they are units, or --header {next_index + 1} if they are names."
                )
            return index
    return max([indices[-1], max(indices[-1] - 1, 0)], key=lambda index: _count_names(rows[index]))


def _list_header_candidates(rows: Sequence[Row], column_count: int) -> list[int]:
    """The indices of the non-empty `rows`, without rulers, column numbers, or comments below a complete header."""
    indices = [index for index, row in enumerate(rows) if not (_is_ruler(row) or _is_column_numbering(row))]
    last_index = max((index for index in indices if not str(rows[index][0]).startswith(COMMENT_MARKERS)), default=None)
    if last_index is None or not 1 < get_row_width(rows[last_index]) == column_count:
        return indices
    return [index for index in indices if index <= last_index or _count_names(rows[index]) == column_count]


def _count_names(row: Row) -> int:
    return len({format_label(cell) for cell in row} - {"", *COMMENT_MARKERS})


def _is_header_with_units(row: Row, next_row: Row, column_count: int) -> bool:
    has_all_names = _count_names(row) >= min(_count_names(next_row), column_count)
    return has_all_names and is_unit_row(next_row) and not any(is_number(cell) or is_date(cell) for cell in row)


def _find_units_index(rows: Sequence[Row], header_index: int | None) -> int | None:
    """The index of the row of units in `rows`, which precede the data, or None."""
    if header_index is None:
        return None
    return next((index for index in range(header_index + 1, len(rows)) if is_unit_row(rows[index])), None)


def _has_text_header(rows: Sequence[Row], numeric_columns: list[int]) -> bool:
    """Whether one of `rows`, which precede the data, has a name for most `numeric_columns`."""
    min_count = len(numeric_columns) / 2
    return any(_count_names(row) > 1 and _count_cell_types(row, numeric_columns)[1] >= min_count for row in rows)
