"""The labels in a file's column: their types for a fit, and their training labels for a prediction.

`LabelIndex` does the matching. This module adds what only a file has: a decimal comma, missing-value markers, and
dates in other spellings.
"""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, time
from typing import Any

import pandas as pd

from symnagp.data.label_matching import LabelIndex, normalize_label, parse_label
from symnagp.data.labels import Indicator, would_merge_spellings
from symnagp.io import cells
from symnagp.io.dates import is_date, parse_dates
from symnagp.io.table import Table


def read_typed_labels(table: Table, name: str) -> pd.Categorical:
    """Column `name` as labels. They are numbers, booleans or dates if that merges no text such as 1.1 and 1.10."""
    labels = table.read_labels(name)
    values = [_parse_value(label, table.decimal) for label in labels.categories]
    would_merge_text = would_merge_spellings(labels.categories, values) and table.read_cells(name).dtype.kind != "f"
    if would_merge_text or any(isinstance(value, str) for value in values):
        return labels
    return _replace_categories(labels.codes, values)


def read_matched_labels(table: Table, name: str, indicators: Sequence[Indicator]) -> pd.Categorical:
    """Column `name`, with each cell spelled as the label of `indicators` that it matches, if any."""
    codes, unique_cells = table.factorize_cells(name)
    labels = [indicator.label for indicator in indicators]
    label_index = LabelIndex(name, [(indicator.label, indicator.is_text) for indicator in indicators])
    text_labels = {normalize_label(indicator.label) for indicator in indicators if indicator.is_text}
    has_number_labels = len(text_labels) < len(labels)
    has_text_cells = any(isinstance(cell, str) for cell in unique_cells)

    def match_cell(cell: Any) -> str | None:
        if has_text_cells and normalize_label(cells.format_label(cell)) in text_labels:
            cell = cell if isinstance(cell, str) else cells.format_label(cell)  # a sheet stores 1.1 as a number
        elif cells.is_missing(cell):
            return None
        elif has_number_labels:
            cell = _parse_formatted_number(cell, table.decimal)
        index = label_index.find_index(cell)
        return cells.format_label(cell) if index is None else labels[index]

    return _replace_categories(codes, _match_dates(list(map(match_cell, unique_cells)), labels, table.date_order))


def _parse_value(label: str, decimal: str) -> Any:
    """The value that `label` spells, in the type that prints it best, or else a string. A percentage stays text."""
    value = label if label.endswith("%") else parse_label(label if decimal == "." else _swap_marks(label))
    if isinstance(value, datetime) and value.time() == time() and value.tzinfo is None:
        return value.date()
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _swap_marks(text: str) -> str:
    return text.translate(str.maketrans(",.", ".,"))


def _parse_formatted_number(cell: Any, decimal: str) -> Any:
    """The number in the text `cell`, or `cell` itself if it has none or is an integer, which a float could round."""
    is_parsable = isinstance(cell, str) and not isinstance(parse_label(cell), int)
    number = cells.parse_number(cell, decimal) if is_parsable else None
    return cell if number is None else number


def _match_dates(texts: list[str | None], labels: list[str], date_order: str | None) -> list[str | None]:
    """`texts`, with each that is no label replaced by the label of the same date, if all are unambiguous dates."""
    present_texts = [text for text in texts if text is not None]
    if set(present_texts) <= set(labels) or not all(map(is_date, [*labels, *present_texts])):
        return texts
    with suppress(ValueError):
        labels_by_date = dict(zip(parse_dates(labels, date_order, str), labels, strict=True))
        dates = dict(zip(present_texts, parse_dates(present_texts, date_order, str), strict=True))
        return [text if text is None or text in labels else labels_by_date.get(dates[text], text) for text in texts]
    return texts


def _replace_categories(codes: Any, values: Sequence[Any]) -> pd.Categorical:
    """The categorical of `values[code]`. `values` may repeat or be None, and the code -1 is a missing cell."""
    value_codes, categories = pd.Index([*values, None], dtype=object).factorize()
    return pd.Categorical.from_codes(value_codes[codes], categories)
