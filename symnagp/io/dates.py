"""Recognizing and parsing dates in regional formats. Each is converted to ISO 8601, which pandas parses."""

import datetime
import re
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

DATE_ORDERS = ("dmy", "mdy")

_MONTH_NAMES = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_TWO_DIGIT_YEAR_PIVOT = 69  # as in POSIX strptime, 69 is 1969 and 68 is 2068

_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r" ?(?:(?P<meridiem>[ap])\.?m\.?)? ?(?P<offset>Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?)?"
)
_PLAIN_ISO_DATE = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?"
# The groups `first` and `last` are the day and the month, in an order that the cell does not state.
_DATE_PATTERNS = [
    re.compile(_WEEKDAY + date + _TIME, re.IGNORECASE)
    for date in [
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",  # 2025-01-31
        rf"(?P<first>\d\d?)[/.] ?(?P<last>\d\d?)[/.] ?{_YEAR}",  # 31.01.2025, 1/31/25
        r"(?P<first>\d\d?)-(?P<last>\d\d?)-(?P<year>\d{4})",  # 31-01-2025; in 31-01-25 the year could be first
        rf"{_DAY}[-/ ]?{_MONTH}[-/ ,]*{_YEAR}",  # 31 Jan 2025
        rf"{_MONTH}[- ]{_DAY}[- ,]+{_YEAR}",  # Jan 31, 2025
        r"(?P<year>\d{4})[-/](?P<month>0[1-9]|1[0-2])",  # 2025-01
        r"(?P<month>0[1-9]|1[0-2])/(?P<year>\d{4})",  # 01/2025
        rf"{_MONTH}[- ](?P<year>\d{{4}})",  # Jan 2025
    ]
]
# The start of a cell that is a date, but may be incomplete or have an unsupported suffix.
_DATE_PREFIX_PATTERN = re.compile(
    rf"\d{{1,4}}([-/.])\d\d?\1\d|\d{{4}}-\d\d$|(?:\d\d?[- ])?{_MONTH}[- ,]+\d", re.IGNORECASE
)
_TIME_PREFIX_PATTERN = re.compile(r"(?:\d+ days?,? )?\d+:\d\d")

type CellDescriber = Callable[[int], str]  # the location of the cell at an index, for an error message


def is_date(cell: Any) -> bool:
    """Whether `cell` looks like a date, with or without a time of day."""
    if isinstance(cell, str):
        return _match_date(cell) is not None or _DATE_PREFIX_PATTERN.match(cell.strip()) is not None
    return isinstance(cell, datetime.date | pd.Period)


def is_time(cell: Any) -> bool:
    """Whether `cell` is a time of day without a date, or a duration."""
    if isinstance(cell, str):
        return _TIME_PREFIX_PATTERN.match(cell.strip()) is not None
    return isinstance(cell, datetime.time | datetime.timedelta)


def parse_dates(cells: Sequence[Any], date_order: str | None, describe_cell: CellDescriber) -> pd.DatetimeIndex:
    """The dates in `cells`, in UTC if they have offsets. An invalid or ambiguous cell raises a ValueError.

    `date_order` is one of DATE_ORDERS, or None to detect the order of day and month from `cells`.
    """
    texts = [_format_native_date(cell) for cell in cells]
    date_order = date_order or _detect_date_order(texts, describe_cell)
    iso_texts, offset_flags = [], []
    for index, text in enumerate(texts):
        match = _match_date(text)
        if match is None:
            raise ValueError(f"{describe_cell(index)}: {_describe_non_date(cells[index])}")
        iso_texts.append(_format_iso(match.groupdict(), date_order))
        offset_flags.append(match["offset"] is not None)
    if any(offset_flags) and not all(offset_flags):
        index = offset_flags.index(False)
        raise ValueError(
            f"{describe_cell(index)}: {texts[index]!r} has no UTC offset, but {texts[offset_flags.index(True)]!r} "
            "has one. Specify an offset in every cell or in none."
        )
    dates = pd.to_datetime(iso_texts, format="ISO8601", utc=any(offset_flags), errors="coerce")
    if dates.hasnans:
        index = int(dates.isna().argmax())
        raise ValueError(f"{describe_cell(index)}: {_describe_out_of_range_date(texts[index], date_order)}")
    return dates


def parse_iso_column(column: pd.Series) -> pd.Series | None:
    """`column` as datetime64, or None if a cell needs `parse_dates`, which is many times slower."""
    if pd.api.types.infer_dtype(column) != "string" or not column.dropna().str.fullmatch(_PLAIN_ISO_DATE).all():
        return None
    dates = pd.to_datetime(column, format="ISO8601", errors="coerce")
    return dates if dates.count() == column.count() else None


def _match_date(text: str) -> re.Match[str] | None:
    text = " ".join(text.split())
    for pattern in _DATE_PATTERNS:
        if match := pattern.fullmatch(text):
            return match
    return None


def _format_native_date(cell: Any) -> str:
    if isinstance(cell, pd.Period):
        cell = cell.start_time
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell).strip()


def _detect_date_order(texts: list[str], describe_cell: CellDescriber) -> str:
    """The order in which no month exceeds 12. Raises a ValueError if both or neither qualify and the order matters."""
    evidence: dict[str, int] = {}  # order -> index of the first cell that requires it
    ambiguous_index = None
    for index, match in enumerate(map(_match_date, texts)):
        if match is None or "first" not in match.re.groupindex:
            continue
        first, last = int(match["first"]), int(match["last"])
        if max(first, last) > len(_MONTH_NAMES):
            evidence.setdefault("dmy" if first > len(_MONTH_NAMES) else "mdy", index)
        elif first != last and ambiguous_index is None:
            ambiguous_index = index
    if len(evidence) > 1:
        earlier_index, index = evidence.values()
        raise ValueError(
            f"{describe_cell(index)}: {texts[index]!r} and {texts[earlier_index]!r} have the day and the month in "
            "different orders. Write every date of the column in one order."
        )
    if not evidence and ambiguous_index is not None:
        raise ValueError(
            f"{describe_cell(ambiguous_index)}: the order of day and month in {texts[ambiguous_index]!r} is ambiguous. "
            "Add --date-order dmy if the day is first, or --date-order mdy if the month is first."
        )
    return next(iter(evidence), DATE_ORDERS[0])


def _format_iso(fields: dict[str, Any], date_order: str) -> str:
    """The groups `fields` of a date pattern in ISO 8601. Their ranges are not validated."""
    if "first" in fields:
        day, month = (fields["first"], fields["last"]) if date_order == "dmy" else (fields["last"], fields["first"])
    else:
        day, month = fields.get("day", "1"), fields["month"]
    if month.isalpha():
        month = _MONTH_NAMES.index(month[:3].casefold()) + 1
    year = fields["year"]
    if len(year) == 2:
        year = ("19" if int(year) >= _TWO_DIGIT_YEAR_PIVOT else "20") + year
    return f"{year}-{month:0>2}-{day:0>2}{_format_iso_time(fields)}"


def _format_iso_time(fields: dict[str, Any]) -> str:
    if fields["hour"] is None:
        return ""
    hour = int(fields["hour"])
    if fields["meridiem"]:
        hour = hour % 12 + (12 if fields["meridiem"].lower() == "p" else 0)
    second = (fields["second"] or "00").replace(",", ".")
    offset = fields["offset"] or ""
    return f"T{hour:02}:{fields['minute']}:{second}{'Z' if offset.isalpha() else offset}"


def _describe_non_date(cell: Any) -> str:
    if is_time(cell):
        return f"{str(cell)!r} is a time of day or a duration, not a date. Add the date, or convert it to a number."
    return f"{str(cell)!r} is not a date in a supported format. Write it as 2025-01-31, or clear that cell."


def _describe_out_of_range_date(text: str, date_order: str) -> str:
    match = _match_date(text)
    order = f" in the order {date_order}" if match and "first" in match.re.groupindex else ""
    return f"{text!r} is not a valid date{order}. Correct or clear that cell."
