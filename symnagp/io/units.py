"""Recognizing and parsing a row of units."""

import re
from collections.abc import Sequence
from typing import Any

from symnagp.io.cells import format_label, is_missing, is_placeholder

DIMENSIONLESS_UNIT = "1"

_PREFIXED_UNITS = "m|g|s|A|K|mol|M|Hz|N|Pa|J|W|Wh|Ah|V|VA|F|S|T|H|C|Ω|[oO]hm|[lL]|bar|eV|cal|Bq|Gy|Sv|rad|Nm|B|Da|t"
_OTHER_UNITS = (
    "h|hr|min|sec|d|yr|(?:second|minute|hour|day|week|month|year|degree|volt|amp|watt|meter|metre|gram|unit|knot|count)s?"
    "|deg ?[CF]?|rpm|psi[ag]?|ksi|bar[ag]|atm|torr|mmHg|pp[mbt]v?|dBA?|dBm|in|ft|yd|mi|mph|kph|gal|gpm|cfm|lbs?|lbf|oz"
    "|kelvin|celsius|fahrenheit|molar|percent|inHg|hp|btu|ha|cP|cSt|lx|lux|NTU|pcs|a\\.u\\.|USD|EUR|GBP|JPY|CHF"
)
_SIMPLE_UNIT = rf"(?:[GMkhdcmµμunp]?(?:{_PREFIXED_UNITS})[23]?|(?i:{_OTHER_UNITS})|[$€£¥℃℉Å])"
_UNIT_PATTERN = re.compile(
    rf"{_SIMPLE_UNIT}"
    r"|[(\[](?:1|.*[^\d.,\s$€£].*|)[)\]]"  # (kg), [1], but not the negative amount (12.50)
    r"|(?![-+]?\d[\d.,]*\s?%)[^(\[/]{0,4}[%‰°^²³·].{0,8}"  # °C, wt%, but not 12% or T (°C)
    rf"|(?:{_SIMPLE_UNIT}|1|U|rev)?[/*][^\d].{{0,12}}"  # m/s, 1/min, but not p/bar
)
_UNIT_OR_NAME_PATTERN = re.compile(r"[A-Za-z]|(?i:hour|day|week|month|year|count)")
_COMMON_UNIT_LETTERS = {*"mgsNJWVALlKh"}
_BRACKETS_PATTERN = re.compile(r"\((.*)\)|\[(.*)\]")
_ROW_LABELS = ("unit", "units")


def is_unit_row(row: Sequence[Any]) -> bool:
    """Whether all cells of `row` are units, or half of them including one that cannot be a variable's symbol."""
    texts = [text for text in map(_read_text, row) if text and text != DIMENSIONLESS_UNIT]
    units = [text for text in texts if _UNIT_PATTERN.fullmatch(text)]
    if len(units) == len(texts):
        return bool(units)
    return len(units) >= len(texts) / 2 and any(len(unit) > 1 or not unit.isalpha() for unit in units)


def could_be_names(unit_row: Sequence[Any]) -> bool:
    """Whether each cell of `unit_row` is also a usual column name, and not all are the commonest units."""
    texts = list(map(_read_text, unit_row))
    return all(map(_UNIT_OR_NAME_PATTERN.fullmatch, texts)) and not set(texts) <= _COMMON_UNIT_LETTERS


def parse_unit(cell: Any) -> str:
    """The unit in `cell` without enclosing brackets, or an empty string if it has none."""
    text = _read_text(cell)
    if match := _BRACKETS_PATTERN.fullmatch(text):
        inner_text = match[1] or match[2] or ""
        if inner_text.find(")") >= inner_text.find("("):  # the brackets of (kg)/(m) do not enclose it
            text = _read_text(inner_text)
    return "" if text.casefold().rstrip(":") in _ROW_LABELS else text


def _read_text(cell: Any) -> str:
    return "" if is_missing(cell) or is_placeholder(cell) else format_label(cell).lstrip("# ")
