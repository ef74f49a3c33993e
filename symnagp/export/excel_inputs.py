"""The spreadsheet expression that reads one feature from its cell: a number, a date or a label."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from symnagp.data.label_matching import normalize_label, parse_label
from symnagp.data.labels import Indicator
from symnagp.data.schema import FeatureSchema
from symnagp.export.print_tree import round_significant
from symnagp.export.printer import format_number

MAX_LITERAL_LENGTH = 255  # Excel's limit

_SERIAL_EPOCH = datetime(1899, 12, 30)  # a date cell holds the days since then
_MIN_DATE = datetime(1904, 1, 1)  # DATE accepts it in both of Excel's date systems
_SIGNIFICANT_DIGITS = 15  # to which a spreadsheet compares numbers
_LABEL_DELIMITER = "  "  # TRIM leaves no two consecutive spaces in a cell
_NO_BREAK_SPACE = "\u00a0"
_CURRENCY_SYMBOLS = "$€£¥"
_TIME_PATTERN = re.compile(r"(\d\d?):(\d\d)(?::(\d\d))?")
_CONVERTED_LABEL_PATTERN = re.compile(r"(?=.*\d)[-\d/.,: ()$€£¥%]+|\d+[- ][A-Za-z]{3}[- ]\d+")

type _Case = tuple[Sequence[float | None], str]  # numbers, and the result for a cell that holds one of them


def format_feature(schema: FeatureSchema, index: int, cell: str) -> str:
    """Return an operand for feature `index`, whose source column is at the address `cell`."""
    if indicator := schema.get_indicator(index):
        return _reject_blank(cell, _format_indicator(cell, indicator, schema.list_indicators(indicator.source)))
    unit = schema.get_unit(index)
    if unit.origin is not None:
        return _reject_blank(cell, _format_days(cell, _to_naive_utc(unit.origin)))
    return f"(100*{cell})" if unit.is_percent_format else cell


def format_excel_number(value: float) -> str:
    return format_number(value).upper()


def to_serial_number(timestamp: datetime) -> float:
    """Return the number that a cell holds for `timestamp`."""
    return (_to_naive_utc(timestamp) - _SERIAL_EPOCH) / timedelta(days=1)


def _to_naive_utc(timestamp: datetime) -> datetime:
    """A spreadsheet has no time zones."""
    return timestamp if timestamp.tzinfo is None else timestamp.astimezone(UTC).replace(tzinfo=None)


def _reject_blank(cell: str, expression: str) -> str:
    return f'IF({cell}="",NA(),{expression})'


def _format_days(cell: str, origin: datetime) -> str:
    midnight = max(datetime(origin.year, origin.month, origin.day), _MIN_DATE)
    expression = f"{cell}-DATE({midnight.year},{midnight.month},{midnight.day})"
    if offset := (origin - midnight) / timedelta(days=1):
        expression += ("-" if offset > 0 else "+") + format_excel_number(abs(offset))
    return expression


def _format_indicator(cell: str, indicator: Indicator, indicators: Sequence[Indicator]) -> str:
    """Follows `LabelIndex`: text matches a text label by its spelling, and any other pair by its value."""
    if indicator.frequency == 0:
        return "0"
    seen_indicators = [indicator, *(other for other in indicators if other.frequency > 0 and other != indicator)]
    frequency = format_excel_number(indicator.frequency)
    numbers = [_to_cell_number(other.label) for other in seen_indicators]
    ambiguous_numbers = _find_ambiguous_numbers(numbers)
    cases: list[_Case] = [(ambiguous_numbers, "NA()"), (numbers[:1], "1"), (numbers[1:], "0")]
    if not ambiguous_numbers and None not in numbers and not any(other.is_text for other in seen_indicators):
        return f"IFERROR({_format_cases(_format_cell_value(cell, indicators), cases, frequency)},{frequency})"

    by_spelling = f"IFERROR({_compare_spellings(cell, [other.label for other in seen_indicators])},{frequency})"
    # A spreadsheet converts a label such as 1/2 to a number that depends on its locale.
    has_converted_labels = any(
        number is None and _CONVERTED_LABEL_PATTERN.fullmatch(other.label)
        for other, number in zip(seen_indicators, numbers, strict=True)
    )
    if all(number is None for number in numbers) and not has_converted_labels:
        return by_spelling
    by_number = _format_cases(f"N({cell})", cases, default="NA()" if has_converted_labels else frequency)
    return f"IF(ISTEXT({cell}),{by_spelling},{by_number})"


def _to_cell_number(label: str) -> float | None:
    """Return the number that a cell holds for `label`, or None if it can only be text."""
    if match := _TIME_PATTERN.fullmatch(label):
        hours, minutes, seconds = map(int, match.groups("0"))
        return timedelta(hours=hours, minutes=minutes, seconds=seconds) / timedelta(days=1)
    value = parse_label(label.strip(_CURRENCY_SYMBOLS))
    if isinstance(value, str):
        return None
    if isinstance(value, datetime):
        return to_serial_number(value)
    return value / (100 if label.endswith("%") else 1) if math.isfinite(value) else None


def _find_ambiguous_numbers(numbers: Sequence[float | None]) -> list[float]:
    counts = Counter(round_significant(number, _SIGNIFICANT_DIGITS) for number in numbers if number is not None)
    return [number for number, count in counts.items() if count > 1]


def _format_cell_value(cell: str, indicators: Sequence[Indicator]) -> str:
    """Return an expression for the number in `cell`, which may be stored as text."""
    text = f"TRIM({cell})"
    if any(isinstance(parse_label(indicator.label), bool) for indicator in indicators):
        text = f'SUBSTITUTE(SUBSTITUTE(UPPER({text}),"TRUE","1"),"FALSE","0")'
    return f"IF(ISTEXT({cell}),VALUE({text}),N({cell}))"


def _format_cases(operand: str, cases: Sequence[_Case], default: str) -> str:
    """Return the result of the first of `cases` whose numbers include `operand`. A number may be None."""
    expression = default
    for numbers, result in reversed(cases):
        if number_list := ",".join(format_excel_number(number) for number in numbers if number is not None):
            condition = f"OR({operand}={{{number_list}}})" if "," in number_list else f"{operand}={number_list}"
            expression = f"IF({condition},{result},{expression})"
    return expression


def _compare_spellings(cell: str, labels: Sequence[str]) -> str:
    """Return an expression that is 1 if `cell` spells the first of `labels`, 0 if another, and otherwise an error."""
    entries = ["".join(_LABEL_DELIMITER + spelling for spelling in _list_spellings(label)) for label in labels]
    label_list = _format_string("".join(entries) + _LABEL_DELIMITER)
    delimiter = _quote_string(_LABEL_DELIMITER)
    position = f"FIND({delimiter}&{_format_trimmed_cell(cell, labels)}&{delimiter},{label_list})"  # case-sensitive
    return f"IF({position}<={len(entries[0])},1,0)"


def _list_spellings(label: str) -> list[str]:
    """Return `label` in composed Unicode, and as in training if that differs: a spreadsheet cannot normalize it."""
    return list(dict.fromkeys([normalize_label(label), " ".join(label.split())]))


def _format_trimmed_cell(cell: str, labels: Sequence[str]) -> str:
    """TRIM knows only the ASCII space, so a no-break space and any other whitespace in `labels` are replaced first."""
    for character in sorted({_NO_BREAK_SPACE, *filter(str.isspace, "".join(labels))} - {" "}):
        # A library that writes the formula to a file does not add the prefix that UNICHAR needs there.
        operand = _quote_string(character) if character == _NO_BREAK_SPACE else f"UNICHAR({ord(character)})"
        cell = f'SUBSTITUTE({cell},{operand}," ")'
    return f"TRIM({cell})"


def _format_string(text: str) -> str:
    """Return an expression for `text`: literals within Excel's length limit, joined by UNICHAR calls."""
    max_chunk_length = MAX_LITERAL_LENGTH // 2  # quoting can double a chunk
    operands = []
    chunk = ""
    for character in text:
        if character.isprintable() and len(chunk) < max_chunk_length:
            chunk += character
        else:
            operands += [_quote_string(chunk), f"UNICHAR({ord(character)})"]
            chunk = ""
    return "&".join([*operands, _quote_string(chunk)])


def _quote_string(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
