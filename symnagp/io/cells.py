"""Classifying and parsing single cells: missing values, numbers in regional formats, censored values and labels."""

import math
import numbers
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

type Row = Sequence[Any]

NUMERIC_DTYPE_KINDS = "biuf"  # boolean, signed and unsigned integer, floating point
MISSING_VALUES = frozenset(
    ["", "?", "NA", "na", "N/A", "n/a", "<NA>", "NaN", "nan", "NAN", "null", "NULL"]
    + ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"]  # spreadsheet errors
)

# These denote a missing value among numbers or dates. In a text column they are labels, as in "+" and "-".
_PLACEHOLDER_PATTERN = re.compile(
    r"[-–—−]+|\.{1,3}|[nN]\.[aA]\.?"
    r"|#[¡¿]?[^\W\d][\w/]*[!?]|#N/?[A-Z]|Err:\d+"  # spreadsheet errors in any language: #WERT!, #NV
)
_DETECTION_LIMIT = r"(?:lod|l?loq|m?dl|rl)"
_CENSORED_PATTERN = re.compile(
    rf"(?:[<>]=?|[≤≥])\s*(?:{_DETECTION_LIMIT}|(?P<limit>.+))|n\.?\s?d\.?|bdl|blq|bql|{_DETECTION_LIMIT}", re.IGNORECASE
)

_CURRENCY_SYMBOLS = "$€£¥₹₩"
_UNIT_SYMBOLS = "%" + _CURRENCY_SYMBOLS
_ACCOUNTING_ZERO_PATTERN = re.compile(rf"[{_CURRENCY_SYMBOLS}]\s*-|-\s*[{_CURRENCY_SYMBOLS}]")
_BOOLEAN_VALUES = {"true": 1.0, "false": 0.0}
_NATIVE_NUMBER_TYPES = (float, int, numbers.Real, Decimal, np.bool_)

# The thousands separators for each decimal mark. Spaces and apostrophes are valid with both.
_SPACES_AND_APOSTROPHES = " \u00a0\u202f\u2009'’"
_THOUSANDS_SEPARATORS = {".": "," + _SPACES_AND_APOSTROPHES, ",": "." + _SPACES_AND_APOSTROPHES}


def _compile_number_pattern(decimal: str, thousands_separators: str) -> re.Pattern[str]:
    """A pattern for a number with an optional sign and unit symbol, or in the parentheses of accounting format."""
    integer = rf"(?:[1-9]\d{{0,2}}(?:[{thousands_separators}]\d{{3}})+|\d+)"
    mantissa = rf"(?:{integer}(?:[{decimal}]\d*)?|[{decimal}]\d+)"
    symbol = rf"(?:\s*[{_UNIT_SYMBOLS}]\s*)?"
    return re.compile(
        rf"{symbol}(?:(?P<parenthesis>\()|(?P<minus>[-−])|\+)?{symbol}"
        rf"(?P<magnitude>{mantissa}(?:[eEdD][-+−]?\d+)?)"
        rf"{symbol}(?(parenthesis)\){symbol})"
    )


_NUMBER_PATTERNS = {
    decimal: _compile_number_pattern(decimal, separators) for decimal, separators in _THOUSANDS_SEPARATORS.items()
}
# These convert the magnitude in a match of the number pattern to the syntax of float().
_FLOAT_TRANSLATIONS = {
    decimal: str.maketrans(f"−dD{decimal}", "-ee.", separators) for decimal, separators in _THOUSANDS_SEPARATORS.items()
}
_FORMATTING_PATTERNS = {
    decimal: re.compile(f"[({_UNIT_SYMBOLS}{separators}]") for decimal, separators in _THOUSANDS_SEPARATORS.items()
}


def is_missing(cell: Any) -> bool:
    if isinstance(cell, str):
        return cell.strip() in MISSING_VALUES
    return pd.isna(cell) is True  # for a list, the result is an array


def is_placeholder(cell: Any) -> bool:
    """Whether `cell` is a marker such as "-", which denotes a missing value in a column of numbers or dates."""
    return isinstance(cell, str) and _PLACEHOLDER_PATTERN.fullmatch(cell.strip()) is not None


def is_censored(cell: Any) -> bool:
    """Whether `cell` is a measurement beyond a detection limit: "<0.01", ">100", "<LOD", "n.d."."""
    match = _CENSORED_PATTERN.fullmatch(cell.strip()) if isinstance(cell, str) else None
    return match is not None and (match["limit"] is None or is_number(match["limit"]))


def is_number_substitute(cell: Any) -> bool:
    """Whether `cell` is not a number, but is valid in a numeric column."""
    return is_placeholder(cell) or is_censored(cell)


def is_number(cell: Any) -> bool:
    """Whether `cell` parses as a number with either decimal mark."""
    return not is_missing(cell) and (parse_number(cell, ".") is not None or parse_number(cell, ",") is not None)


def is_text(cell: Any) -> bool:
    """Whether `cell` is present, and is invalid in a numeric column."""
    return not (is_missing(cell) or is_number(cell) or is_number_substitute(cell))


def parse_number(cell: Any, decimal: str) -> float | None:
    """The value of `cell` with the decimal mark `decimal`, or None if it is not a number.

    A currency or percent sign is ignored, and parentheses negate. "true" and "false" are 1 and 0.
    """
    if not isinstance(cell, str):
        return float(cell) if isinstance(cell, _NATIVE_NUMBER_TYPES) else None
    if cell.removeprefix("-").replace(decimal, "", 1).isdecimal():  # the usual case needs no pattern
        return float(cell.replace(decimal, "."))
    text = cell.strip()
    if match := _NUMBER_PATTERNS[decimal].fullmatch(text):
        magnitude = float(match["magnitude"].translate(_FLOAT_TRANSLATIONS[decimal]))
        return -magnitude if match["minus"] or match["parenthesis"] else magnitude
    if text.endswith("-") and decimal in text:  # the trailing minus of accounting exports; "2-" may be a grade
        return parse_number(f"-{text[:-1]}", decimal)
    if _ACCOUNTING_ZERO_PATTERN.fullmatch(text):
        return 0.0
    return _BOOLEAN_VALUES.get(text.lower())


def parse_cell(cell: Any, decimal: str) -> float:
    """The value of `cell` in a numeric column: NaN if it is missing or censored, and infinity if it is invalid."""
    number = parse_number(cell, decimal)
    if number is not None:
        return number
    return math.nan if is_missing(cell) or is_number_substitute(cell) else math.inf


def parse_plain_column(column: pd.Series, decimal: str) -> np.ndarray | None:
    """`column` as float64, or None if a cell needs `parse_cell`, which is several times slower."""
    if column.dtype.kind in NUMERIC_DTYPE_KINDS:
        return column.to_numpy(np.float64, na_value=np.nan)
    is_present = column.notna().to_numpy()
    values = np.full(len(column), np.nan)
    try:
        text = "\0".join(column[is_present].tolist())
        if text.encode().translate(None, delete=f"0123456789eE+-\0{decimal}".encode()):
            return None
        values[is_present] = np.array(text.replace(decimal, ".").split("\0"), np.float64)
    except TypeError, ValueError:  # a cell is not a string, or is like "-" or "5-10"
        return None
    return values


def has_number_formatting(cell: Any, decimal: str) -> bool:
    """Whether the number `cell` contains a unit symbol, a thousands separator or parentheses."""
    return isinstance(cell, str) and _FORMATTING_PATTERNS[decimal].search(cell.strip()) is not None


def format_label(cell: Any) -> str:
    """`cell` as a category label or column name. An integer gives the same label whether its type is int or float."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell).strip()
