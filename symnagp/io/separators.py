"""Detecting the separator of a text file, and splitting its first lines into cells."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence

from symnagp.io.cells import is_number, is_text
from symnagp.io.headers import COMMENT_MARKERS, select_body_rows

WHITESPACE = " "  # as a separator, any run of whitespace

_DELIMITERS = "\t;|,"  # in order of precedence on a tie
_TOKEN_PATTERN = re.compile(r'"[^"]*"|\S+')
_MULTIPLE_SPACES_OR_TAB = re.compile(r"\s\s+|\t")
_WHITESPACE_NOT_BEFORE_UNIT = re.compile(r"\s+(?![\s(\[])")
_LINE_LABEL_PATTERN = re.compile(r"^\w+:\s+")

# If the body lines exceed this many characters, only the last few are used for detection.
_MAX_BODY_CHARACTERS = 100_000
_WIDE_TABLE_LINE_COUNT = 3


def iter_records(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    """The CSV records of `lines`. A record with a quoted line break consumes several lines."""
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def split_lines(lines: Sequence[str], separator: str) -> list[list[str]]:
    """The cells of each record of `lines`, without quotes or padding."""
    if separator == WHITESPACE:
        return [[token.strip('"') for token in _TOKEN_PATTERN.findall(line)] for line in lines]
    return [[cell.strip() for cell in record] for record in iter_records(lines, separator)]


def split_whitespace_header(line: str, column_count: int) -> list[str]:
    """The names in the header `line` of a whitespace-separated table, which may contain spaces: `T (K)  flow rate`.

    A leading label such as `Data:` is not a name. If no split gives `column_count` names, each token is a name.
    """
    line = line.strip().lstrip("#%").strip()
    [tokens] = split_lines([line], WHITESPACE)
    for text in (_LINE_LABEL_PATTERN.sub("", line), line):
        [names] = split_lines([text], WHITESPACE)
        for split in (names, _MULTIPLE_SPACES_OR_TAB.split(text), _WHITESPACE_NOT_BEFORE_UNIT.split(text)):
            if len(split) == column_count:
                return split
    return tokens


def detect_separator(lines: Sequence[str]) -> str:
    """The delimiter that splits `lines` into the largest fraction of numeric cells, or WHITESPACE."""
    lines = [line for line in lines if line.strip(" \r\n" + _DELIMITERS)]
    uncommented_lines = [line for line in lines if not line.startswith(COMMENT_MARKERS)]
    body = select_body_rows(uncommented_lines if len(uncommented_lines) > 1 else lines)
    if sum(map(len, body)) > _MAX_BODY_CHARACTERS:
        body = body[-_WIDE_TABLE_LINE_COUNT:]
    candidates = _split_by_each_delimiter(body)
    token_rows = split_lines(body, WHITESPACE)
    if not candidates:
        has_several_columns = sum(len(row) > 1 for row in token_rows) > len(token_rows) / 2
        return WHITESPACE if has_several_columns else "\t"
    delimiter = max(candidates, key=lambda candidate: _compute_numeric_fraction(candidates[candidate]))
    return WHITESPACE if _is_whitespace_separated(candidates[delimiter], token_rows) else delimiter


def _split_by_each_delimiter(lines: Sequence[str]) -> dict[str, list[list[str]]]:
    """The rows for each delimiter that occurs in most `lines` and gives more than one column."""
    candidates = {}
    for delimiter in _DELIMITERS:
        if sum(delimiter in line for line in lines) > len(lines) / 2:
            rows = split_lines(lines, delimiter)
            if max(map(len, rows)) > 1:
                candidates[delimiter] = rows
    return candidates


def _compute_numeric_fraction(rows: list[list[str]]) -> float:
    cells = [cell for row in rows for cell in row if cell]
    return sum(map(is_number, cells)) / max(len(cells), 1)


def _is_whitespace_separated(delimited_rows: list[list[str]], token_rows: list[list[str]]) -> bool:
    """Whether the delimiter of `delimited_rows` is only padding or a decimal comma in a whitespace-separated table.

    `token_rows` are the same lines, split at whitespace.
    """
    if _is_ragged(token_rows) or len(token_rows[0]) < 2:
        return False
    cells = [cell for row in delimited_rows for cell in row]
    if not _is_ragged(delimited_rows) and not any(map(_has_several_numbers, cells)):
        return False
    tokens = [token for row in token_rows for token in row]
    return sum(map(is_text, tokens)) <= sum(map(is_text, cells))


def _is_ragged(rows: list[list[str]]) -> bool:
    return len({len(row) for row in rows}) > 1


def _has_several_numbers(cell: str) -> bool:
    tokens = cell.split()
    return len(tokens) > 1 and all(map(is_number, tokens))
