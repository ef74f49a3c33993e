"""Reading a delimited text file. The layout is detected from the first lines, and pandas parses the data."""

import codecs
import io
import json
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from statistics import mode

import pandas as pd

from symnagp.data.limits import check_shape
from symnagp.io import cells
from symnagp.io.assembly import RawTable, build_table
from symnagp.io.cells import NUMERIC_DTYPE_KINDS
from symnagp.io.comments import blank_comment_lines
from symnagp.io.decimal_mark import detect_decimal_mark
from symnagp.io.headers import HeaderLocation, get_row_width, locate_header
from symnagp.io.layout import DETECTION_ROW_COUNT, SEPARATOR_ALIASES, Layout
from symnagp.io.separators import WHITESPACE, detect_separator, iter_records, split_lines, split_whitespace_header
from symnagp.io.table import Table

_DETECTION_CHARACTER_COUNT = 900_000
_TRAILING_BYTE_COUNT = 5_000  # the end of a long file is also evidence of its decimal mark
_TEXT_BLOCK_CELL_COUNT = 5_000_000
_FIELD_COUNT_ERROR_PATTERN = re.compile(r"Expected (?P<expected>\d+) fields in line (?P<line>\d+), saw (?P<actual>\d+)")


@dataclass(frozen=True)
class _TextFormat:
    """The complete layout of a text file: the user's options, and the detected values of the others."""

    separator: str
    decimal: str
    location: HeaderLocation
    field_count: int  # the maximum length of the header and the leading data rows, including empty cells


class _TextColumns:
    """The columns of a text file as typed. They are parsed on demand, several in each pass over the file."""

    def __init__(self, content: bytes, text_format: _TextFormat, parsed_frame: pd.DataFrame) -> None:
        self._content = content
        self._text_format = text_format
        self._parsed_frame = parsed_frame
        self._columns: dict[int, pd.Series] = {}

    def load_column(self, index: int) -> pd.Series:
        if index not in self._columns:
            indices = self._select_block(index)
            self._columns.update(_parse_data(self._content, self._text_format, indices)[indices].items())
        return self._columns[index]

    def _select_block(self, index: int) -> list[int]:
        """The columns to load with column `index`: all text columns if it is one, otherwise its neighbours."""
        dtypes = self._parsed_frame.dtypes
        text_indices = [other for other, dtype in dtypes.items() if dtype.kind not in NUMERIC_DTYPE_KINDS]
        if index in text_indices:
            return text_indices
        block_size = _TEXT_BLOCK_CELL_COUNT // len(self._parsed_frame) + 1
        return [other for other in dtypes.index if other // block_size == index // block_size]


def read_delimited(content: bytes, source: str, layout: Layout, verbatim: bool) -> Table:
    """The table in the text `content`. With `verbatim`, its cells as typed are at hand without a second pass."""
    content = _convert_to_utf8(content, layout.encoding)
    check_shape(content.count(b"\n") - DETECTION_ROW_COUNT, 1)
    lines = _read_leading_lines(content)
    separator = SEPARATOR_ALIASES.get(layout.separator or "", layout.separator) or detect_separator(lines)
    rows = split_lines(lines, separator)
    check_shape(0, max(map(len, rows), default=0))
    location = _align_header(rows, locate_header(rows, layout.header), lines, separator)
    content, comment_row_numbers = blank_comment_lines(content, rows, location.data_start, separator)
    for row_number in comment_row_numbers:
        if row_number <= len(rows):
            rows[row_number - 1] = []
    _reject_long_rows(rows, location)

    decimal = layout.decimal or _detect_decimal_mark(content, rows[location.data_start :], separator)
    table_start = location.data_start if location.header_index is None else location.header_index
    text_format = _TextFormat(separator, decimal, location, max(map(len, rows[table_start:]), default=1))
    csv_lines = _extract_numeric_lines(content, text_format) if verbatim and decimal == "." else None
    # pandas cannot parse numbers whose decimal mark is the separator.
    as_strings = (verbatim and not csv_lines) or decimal == separator
    frame = _parse_data(content, text_format, range(text_format.field_count if as_strings else 0))
    if separator == WHITESPACE:
        _reject_short_rows(frame, location)
    load_text = None if as_strings else _TextColumns(content, text_format, frame).load_column
    table = build_table(RawTable(rows, location, frame, decimal, comment_row_numbers, load_text), source)
    if csv_lines and table.frame.shape == (len(csv_lines), text_format.field_count):
        return replace(table, csv_lines=csv_lines)
    return table


def _convert_to_utf8(content: bytes, encoding: str) -> bytes:
    """`content` in UTF-8, without a byte-order mark. The default `encoding` stands for any Unicode encoding."""
    try:
        is_default = codecs.lookup(encoding).name == "utf-8"
        return content.decode(json.detect_encoding(content) if is_default else encoding).encode()
    except LookupError:
        raise ValueError(f"--encoding: there is no encoding named {encoding!r}.") from None


def _detect_decimal_mark(content: bytes, data_rows: list[list[str]], separator: str) -> str:
    """The decimal mark of the leading `data_rows` and of the last lines. In a sorted column, they may differ."""
    trailing_lines = content[-_TRAILING_BYTE_COUNT:].decode(errors="replace").splitlines()[1:]
    trailing_rows = split_lines(trailing_lines[-len(data_rows) :], separator) if data_rows else []
    return detect_decimal_mark(data_rows + trailing_rows, allow_thousands_point=separator == ";")


def _open_text(content: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8")


def _open_data_rows(content: bytes, text_format: _TextFormat) -> io.TextIOWrapper:
    """A text stream of `content`, positioned at the first data row."""
    stream = _open_text(content)
    rows = stream if text_format.separator == WHITESPACE else iter_records(stream, text_format.separator)
    for _ in islice(rows, text_format.location.data_start):
        pass
    return stream


def _read_leading_lines(content: bytes) -> list[str]:
    lines = _open_text(content).readlines(_DETECTION_CHARACTER_COUNT)[:DETECTION_ROW_COUNT]
    if any("\0" in line for line in lines):  # binary data
        raise UnicodeError
    return lines


def _align_header(rows: list[list[str]], location: HeaderLocation, lines: list[str], separator: str) -> HeaderLocation:
    """Modify the header in `rows` to have one name for each column.

    Returns `location`, without its header if that row proves to be a title.
    """
    header_index, data_start, column_count, units_index = location
    if header_index is None or not column_count:
        return location
    if separator == WHITESPACE:
        rows[header_index] = split_whitespace_header(lines[header_index], column_count)
        if units_index is not None:
            units = split_whitespace_header(lines[units_index], column_count)
            rows[units_index] = units
            if len(units) != column_count:  # the column of each unit is unknown
                location = location._replace(units_index=None)
    header = rows[header_index]
    if len(header) == column_count:
        return location

    # R and pandas print no name above a column of row names.
    lacks_one_name = len(header) > 1 and len(header) == column_count - 1
    if lacks_one_name and separator != "," and _has_row_names(rows[data_start:]):
        header.insert(0, "")
        if units_index is not None and len(rows[units_index]) < column_count:
            rows[units_index].insert(0, "")
        return location
    is_title = separator == WHITESPACE or (len(header) == 1 and column_count > 2)
    return location._replace(header_index=None, units_index=None) if is_title else location


def _has_row_names(data_rows: list[list[str]]) -> bool:
    """Whether the first column of `data_rows` holds unique integers or text."""
    first_cells = [row[0] for row in data_rows if row]
    is_unique = len(set(first_cells)) == len(first_cells)
    return is_unique and all(cell.isdecimal() or cells.is_text(cell) for cell in first_cells)


def _extract_numeric_lines(content: bytes, text_format: _TextFormat) -> list[str] | None:
    """The data rows as CSV lines, or None unless they are all of equal length and contain only numbers.

    Writing such lines is several times faster than writing their cells.
    """
    text = _open_data_rows(content, text_format).read()
    separator = text_format.separator
    other_characters = text.encode().translate(None, delete=f"0123456789.eE+-\n{separator}".encode())
    if other_characters:
        return None
    lines = text.replace(separator, ",").split()
    return lines if text.count(separator) == len(lines) * (text_format.field_count - 1) else None


def _parse_data(content: bytes, text_format: _TextFormat, string_columns: Sequence[int]) -> pd.DataFrame:
    """One row for each record from the first data row on. The cells of `string_columns` remain as typed."""
    separator = text_format.separator
    is_whitespace = separator == WHITESPACE
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                _open_data_rows(content, text_format),
                sep=r"\s+" if is_whitespace else separator,
                decimal="." if text_format.decimal == separator else text_format.decimal,
                names=range(text_format.field_count),
                dtype=dict.fromkeys(string_columns, object),
                na_values=[""] if is_whitespace or string_columns else list(cells.MISSING_VALUES),
                keep_default_na=False,
                skipinitialspace=True,
                skip_blank_lines=False,  # so that a row's index determines its number in the file
            )
    except pd.errors.ParserError as error:
        raise ValueError(_describe_parser_error(str(error), text_format.location)) from None


def _reject_long_rows(rows: list[list[str]], location: HeaderLocation) -> None:
    """Raise a ValueError for a row with a number that is wider than the header, or than most rows if there is none."""
    data_rows = rows[location.data_start :]
    if location.header_index is None:
        max_width = mode([len(row) for row in data_rows if row] or [0])
    else:
        max_width = len(rows[location.header_index])
    for row_number, row in enumerate(data_rows, location.data_start + 1):
        width = get_row_width(row)
        if width > max_width and any(map(cells.is_number, row)):
            raise ValueError(_describe_ragged_row(row_number, width, max_width))


def _reject_short_rows(frame: pd.DataFrame, location: HeaderLocation) -> None:
    """Raise a ValueError for a row of a whitespace-separated table that has too few cells.

    pandas pads such a row at its end, which may put its cells in the wrong columns.
    """
    cell_counts = frame.count(axis="columns")
    is_complete = cell_counts == location.column_count
    last_complete_index = cell_counts.index[is_complete].max()
    for index in cell_counts.index[~is_complete & (cell_counts > 0)]:
        if index < last_complete_index or cells.is_number(frame.iat[index, 0]):  # otherwise it is a trailing note
            row_number = location.data_start + index + 1
            raise ValueError(_describe_ragged_row(row_number, cell_counts[index], location.column_count))


def _describe_parser_error(message: str, location: HeaderLocation) -> str:
    """The `message` of a pandas ParserError, in terms of the file's row numbers and symnagp's flags."""
    if match := _FIELD_COUNT_ERROR_PATTERN.search(message):
        row_number = location.data_start + int(match["line"])
        return _describe_ragged_row(row_number, int(match["actual"]), int(match["expected"]))
    if "EOF" in message:
        return "A quoted cell has no closing quotation mark."
    return message


def _describe_ragged_row(row_number: int, actual_count: int, expected_count: int) -> str:
    return (
        f"Row {row_number} has {actual_count} cells where {expected_count} were expected. "
        "Correct the row, or specify the layout with --separator and --header."
    )
