"""What the name of a column, with its values, says about its role: row numbers, error bars or remarks."""

import re

import numpy as np

from symnagp.io.naming import strip_units
from symnagp.io.table import Table

_MIN_COUNTER_LENGTH = 10  # rows; a shorter sequence of consecutive integers may be data
_MIN_SERIAL_NUMBER = 1_000

_RECORD = (
    r"(?:row|line|record|entry|item|case|sample|specimen|subject|patient|participant|customer|user"
    r"|obs|observation|run|trial|test|experiment|measurement|instance|instant|serial|seq|sequence)"
)
_NUMBER = r"(?:id|index|idx|no\.?|nr\.?|#|№|n°)"
_IDENTIFIER_PATTERN = re.compile(
    rf"{_NUMBER}|row|s/n|(?:s|sl|sr|lfd)\.? ?n[or]\.|unnamed: \d+|.*[\s_]id|{_RECORD}[\s_.-]*(?:{_NUMBER}|num|number)",
    re.IGNORECASE,
)
# Identifiers that are also quantities: nitric oxide, and an inner diameter such as "pipe ID".
_AMBIGUOUS_IDENTIFIER_PATTERN = re.compile(rf"NO|(?!(?i:{_RECORD})[\s_]).*[\s_]ID|(?i:(?:pipe|tube)[\s_]id)")
_COUNTER_PATTERN = re.compile(rf"i|{_RECORD}", re.IGNORECASE)

# Names for the uncertainty of another column. Group 1 is the name of that column.
_UNCERTAINTY = r"(?:err|error|sigma|σ|sd|std|stdev|stderr|unc|uncertainty|±|\+/?-|(?<![^\W_])sem?(?![^\W_])|(?-i:SEM?))"
_UNCERTAINTY_PATTERNS = [
    re.compile(rf"(.+?)[\s_.-]*{_UNCERTAINTY}", re.IGNORECASE),  # k_err
    re.compile(rf"{_UNCERTAINTY}[\s_.(-]*(?:(?:of|in) )?(.+?)\)?", re.IGNORECASE),  # sigma_k, sd(k), error of k
]
# These names are also those of a difference or a component: dP, ΔT, u_x.
_AMBIGUOUS_UNCERTAINTY_PATTERNS = [re.compile(r"(?:d|Δ|delta|[eu]_)_?(.+)", re.IGNORECASE)]
# Names for an uncertainty that do not identify its column.
_GENERIC_UNCERTAINTY_PATTERN = re.compile(
    r"err|sd|std|stdev|stderr|sem|unc|uncertainty|error bars?|±|\+/?-", re.IGNORECASE
)
_REMARKS_PATTERN = re.compile(r"remarks?|comments?|notes", re.IGNORECASE)


def is_row_number_column(table: Table, name: str) -> bool:
    """Whether the numeric column `name` identifies the rows. A named column does only if its name says so."""
    values = table.read_numbers(name)
    if _AMBIGUOUS_IDENTIFIER_PATTERN.fullmatch(name):
        is_serial_number = _are_unique_integers(values) and values.min() >= _MIN_SERIAL_NUMBER
        return is_serial_number or (_is_counter(values) and values[0] == 1)
    if name in table.unnamed_columns or _IDENTIFIER_PATTERN.fullmatch(name):
        return _are_unique_integers(values)  # the rows may have been filtered or shuffled after they were numbered
    return (not table.has_header or _COUNTER_PATTERN.fullmatch(name) is not None) and _is_counter(values)


def is_remarks_name(name: str) -> bool:
    return _REMARKS_PATTERN.fullmatch(name) is not None


def is_error_bar_name(name: str, measured_name: str) -> bool:
    """Whether `name` can only denote the uncertainty of the column `measured_name`."""
    return _match_measured_name(name, [measured_name], _UNCERTAINTY_PATTERNS) is not None


def find_measured_column(table: Table, name: str, candidates: list[str]) -> str | None:
    """The one of `candidates` whose error bars the numeric column `name` may be, or None.

    A generic name such as "sd" denotes those of the last candidate. Error bars are never negative.
    """
    if candidates and _GENERIC_UNCERTAINTY_PATTERN.fullmatch(strip_units(name)):
        return candidates[-1]
    if measured_name := _match_measured_name(name, candidates, _UNCERTAINTY_PATTERNS):
        return measured_name
    measured_name = _match_measured_name(name, candidates, _AMBIGUOUS_UNCERTAINTY_PATTERNS)
    return None if measured_name is None or (table.read_numbers(name) < 0).any() else measured_name


def _match_measured_name(name: str, candidates: list[str], patterns: list[re.Pattern[str]]) -> str | None:
    candidates_by_key = {strip_units(candidate).casefold(): candidate for candidate in candidates}
    for pattern in patterns:
        for spelling in (strip_units(name), name):
            match = pattern.fullmatch(spelling)
            if match and match[1].casefold() in candidates_by_key:
                return candidates_by_key[match[1].casefold()]
    return None


def _are_unique_integers(values: np.ndarray) -> bool:
    return bool((values == values.round()).all()) and len(np.unique(values)) == len(values)


def _is_counter(values: np.ndarray) -> bool:
    """Whether `values` are consecutive integers from 0 or 1."""
    return len(values) >= _MIN_COUNTER_LENGTH and values[0] in (0, 1) and bool((np.diff(values) == 1).all())
