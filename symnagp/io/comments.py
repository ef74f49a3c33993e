"""Recognizing comment lines in a text file, and removing those between its data rows."""

import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from symnagp.io import cells
from symnagp.io.cells import Row
from symnagp.io.headers import COMMENT_MARKERS, select_body_rows
from symnagp.io.separators import WHITESPACE, iter_records, split_lines

_MARKER = "|".join(map(re.escape, COMMENT_MARKERS))
_MARKER_AND_SPACE_PATTERN = re.compile(rf"(?:{_MARKER})+ ")


def blank_comment_lines(
    content: bytes, leading_rows: Sequence[Row], data_start: int, separator: str
) -> tuple[bytes, list[int]]:
    """The UTF-8 `content` with the comments from row index `data_start` on emptied, and their row numbers."""
    first_cells = [row[0] for row in select_body_rows(leading_rows[data_start:]) if row]
    has_marked_labels = sum(cell.startswith(COMMENT_MARKERS) for cell in first_cells) > len(first_cells) / 2
    if has_marked_labels or not _has_marked_line(content):
        return content, []
    has_labels = any(cells.is_text(cell) and not cell.startswith(COMMENT_MARKERS) for cell in first_cells)
    marked_labels = _find_marked_labels(leading_rows[data_start:])

    lines = io.StringIO(content.decode(), newline=None)
    output, row_numbers = [], []
    for index, line in enumerate(lines):
        if index >= data_start and _is_comment(line, separator, has_labels, marked_labels):
            output.append("\n")
            row_numbers.append(index + 1)
        else:
            output += _read_record_lines(line, lines, separator)
    return "".join(output).encode(), row_numbers


def _has_marked_line(content: bytes) -> bool:
    markers = [marker.encode() for marker in COMMENT_MARKERS if marker.encode() in content]
    return any(re.search(rb"[\r\n][ \t]*" + re.escape(marker), content) for marker in markers)


def _find_marked_labels(data_rows: Sequence[Row]) -> set[str]:
    """The first cells that start with a marker but are labels, such as "#4": they repeat, and never lack the marker."""
    counts = Counter(row[0] for row in data_rows if len(row) > 1 and cells.is_number(row[-1]))
    return {
        cell
        for cell, count in counts.items()
        if count > 1 and cell.startswith(COMMENT_MARKERS) and cell.lstrip("".join(COMMENT_MARKERS) + " ") not in counts
    }


def _is_comment(line: str, separator: str, has_labels: bool, marked_labels: set[str]) -> bool:
    """Whether `line` is a comment. `has_labels` tells whether the first column is text, where #12 may be a label."""
    line = line.lstrip(" ")
    if not line.startswith(COMMENT_MARKERS):
        return False
    [row] = split_lines([line], separator)
    if row[0] in marked_labels and separator != WHITESPACE:
        return False
    if len(row) == 1 or _MARKER_AND_SPACE_PATTERN.match(line):
        return not _is_spreadsheet_error(row[0])
    return not has_labels and not _is_spreadsheet_error(row[0])


def _is_spreadsheet_error(cell: str) -> bool:
    return cells.is_missing(cell) or cells.is_placeholder(cell)


def _read_record_lines(first_line: str, lines: Iterator[str], separator: str) -> list[str]:
    """`first_line`, and the following `lines` that continue a quoted cell of its record."""
    record_lines = [first_line]

    def iter_continuation() -> Iterator[str]:
        for line in lines:
            record_lines.append(line)
            yield line

    if '"' in first_line and separator != WHITESPACE:
        next(iter_records(chain([first_line], iter_continuation()), separator))
    return record_lines
