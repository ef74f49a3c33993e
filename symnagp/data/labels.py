"""Categorical columns: finding their labels, and encoding them as indicators."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd

from symnagp.data.label_matching import LabelIndex, normalize_label, parse_label
from symnagp.data.limits import MAX_CATEGORIES

_UNSEEN, _MISSING = -2, -1  # the codes of cells that match no label
_MAX_LISTED_LABELS = 5
_ZERO_FRACTION_PATTERN = re.compile(r"[.,]0+$")


class UnseenLabelWarning(UserWarning):
    """Some rows have a label that no training row had. Their indicators take the training frequencies."""


class Indicator(NamedTuple):
    """A feature that is 1 where the categorical column `source` holds `label`, and 0 where it holds another."""

    source: str
    label: str
    is_text: bool = True  # otherwise `label` spells a number, a boolean or a date
    frequency: float = 0.0  # the fraction of the training rows that hold `label`, and the value for an unseen label


class MatchedLabels:
    """The cells of one categorical column, matched to its `indicators`."""

    def __init__(self, cells: pd.Series, indicators: Sequence[Indicator]) -> None:
        self._cells = cells
        self._indicators = indicators
        labels = [(indicator.label, indicator.is_text) for indicator in indicators]
        label_index = LabelIndex(indicators[0].source, labels)
        cell_codes, unique_cells = _factorize_cells(cells)
        matches = map(label_index.find_index, unique_cells)
        self._codes = np.array([*(_UNSEEN if index is None else index for index in matches), _MISSING])[cell_codes]
        is_unseen = [indicator.frequency == 0 for indicator in indicators]  # such as an unused category
        self._is_unseen = np.array([*is_unseen, True, False])[self._codes]

    def encode_indicator(self, index: int) -> np.ndarray:
        """The value of indicator `index` in each row. A missing cell gives NaN."""
        values = np.where(self._is_unseen, self._indicators[index].frequency, self._codes == index)
        values[self._codes == _MISSING] = np.nan
        return values

    def count_labels(self, row_mask: np.ndarray | bool) -> np.ndarray:
        """For each indicator, the number of rows in `row_mask` that hold its label."""
        return np.bincount(self._codes[row_mask & (self._codes >= 0)], minlength=len(self._indicators))

    def list_new_indicators(self) -> list[Indicator]:
        """One indicator for each label that has none yet."""
        return _make_indicators(self._indicators[0].source, self._cells[self._codes == _UNSEEN].unique())

    def describe_unseen_labels(self) -> str | None:
        """The message of the UnseenLabelWarning, or None if every label occurred in training."""
        if not self._is_unseen.any():
            return None
        labels = list(dict.fromkeys(map(normalize_label, self._cells[self._is_unseen].unique())))
        listed_labels = ", ".join(map(repr, labels[:_MAX_LISTED_LABELS]))
        if len(labels) > _MAX_LISTED_LABELS:
            listed_labels += f" and {len(labels) - _MAX_LISTED_LABELS:,} more"
        return (
            f"Column {self._indicators[0].source!r} has {listed_labels} in {self._is_unseen.sum():,} of "
            f"{len(self._codes):,} rows, which no training row had. "
            "Its indicators take their training frequencies there."
        )


def infer_indicators(source: str, cells: pd.Series) -> list[Indicator] | None:
    """One indicator for each label of a column of categories or objects, or None if the objects are numbers."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return _make_indicators(source, cells.cat.categories)
    cell_codes, unique_cells = _factorize_cells(cells)
    is_number = pd.notna(pd.to_numeric(unique_cells.astype(object), errors="coerce"))
    if is_number.all():
        _reject_merged_labels(source, unique_cells, row_count=len(cells))
        return None
    is_text_row = np.isin(cell_codes, np.flatnonzero(~is_number))
    if is_text_row.sum() < np.sum(cell_codes >= 0) / 2:
        row, cell = next(iter(cells[is_text_row].items()))
        raise ValueError(
            f"Column {source!r} holds numbers, but row {row} has {cell!r}. "
            "Correct that cell, or give the column the dtype 'category' if its values are labels."
        )
    indicators = _make_indicators(source, sorted(unique_cells, key=lambda cell: str(cell).strip()))
    if len(indicators) > MAX_CATEGORIES:
        raise ValueError(
            f"Column {source!r} has {len(indicators):,} distinct labels, and at most {MAX_CATEGORIES} become "
            "indicators. Drop it, or give it the dtype 'category' to keep them all."
        )
    return indicators


def have_distinct_values(labels: Sequence[str]) -> bool:
    """Whether each of `labels` spells a different number, boolean or date, so that they need not be text."""
    values = set(map(parse_label, labels))
    return len(values) == len(labels) and not any(isinstance(value, str) for value in values)


def would_merge_spellings(labels: Sequence[str], values: Sequence[Any]) -> bool:
    """Whether two `labels`, such as 1.1 and 1.10, have equal `values`. 1 and 1.0 count as one spelling."""
    return len(set(values)) < len({_ZERO_FRACTION_PATTERN.sub("", label.strip()).lower() for label in labels})


def _reject_merged_labels(source: str, unique_cells: pd.Index, row_count: int) -> None:
    """Raise a ValueError if strings that repeat like labels would be merged by reading them as numbers."""
    if len(unique_cells) > min(MAX_CATEGORIES, row_count / 2):
        return
    labels = [cell for cell in unique_cells if isinstance(cell, str)]
    if would_merge_spellings(labels, list(map(parse_label, labels))):
        raise ValueError(
            f"Column {source!r} has strings that differ but spell the same number, like '1.1' and '1.10'. "
            "Give it the dtype 'category' if they are labels, or convert it to numbers."
        )


def _make_indicators(source: str, labels: Iterable[Any]) -> list[Indicator]:
    """Of the `labels` that have the same normalized spelling, the first stands for all."""
    indicators: dict[str, Indicator] = {}
    for label in labels:
        indicators.setdefault(normalize_label(label), Indicator(source, str(label).strip(), isinstance(label, str)))
    return list(indicators.values())


def _factorize_cells(cells: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """The index of each cell among the unique cells, or -1 if it is missing; and the unique cells."""
    try:
        return cells.factorize()
    except TypeError, NotImplementedError:
        raise ValueError(f"Column {cells.name!r} holds lists or records. Drop it, or split it into columns.") from None
