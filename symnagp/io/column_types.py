"""Inferring what a column contains, from its dtype or from a sample of its cells."""

from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd

from symnagp.data.label_matching import normalize_label
from symnagp.data.limits import MAX_CATEGORIES
from symnagp.io import cells
from symnagp.io.cells import NUMERIC_DTYPE_KINDS
from symnagp.io.dates import is_date, is_time

_MAX_SAMPLED_CELLS = 1_000
_MIN_NUMBERS_PER_TEXT_CELL = 4  # in a numeric column whose other cells are mostly placeholders or censored


class ColumnType(StrEnum):
    """What a column contains. The values appear in messages and in the output of --json."""

    NUMERIC = "numbers"
    CATEGORICAL = "text"
    FREE_TEXT = "free text"
    DATETIME = "dates"
    TIME = "times or durations"
    NESTED = "lists or records"
    BINARY = "binary data"
    EMPTY = "no values"


NON_SCALAR_TYPES = (ColumnType.NESTED, ColumnType.BINARY)


def infer_column_type(column: pd.Series) -> ColumnType:
    if column.dtype.kind in NUMERIC_DTYPE_KINDS:
        return ColumnType.EMPTY if pd.isna(column.to_numpy()).all() else ColumnType.NUMERIC
    sample = sample_present_cells(column)
    if not sample:
        return ColumnType.EMPTY
    if isinstance(sample[0], np.ndarray | list | dict):
        return ColumnType.NESTED
    if isinstance(sample[0], bytes):
        return ColumnType.BINARY
    if isinstance(column.dtype, pd.CategoricalDtype) and column.nunique() <= MAX_CATEGORIES:
        return ColumnType.CATEGORICAL
    return _infer_scalar_type(column, sample)


def sample_present_cells(column: pd.Series) -> list[Any]:
    """An evenly spaced sample of the cells of `column` that are not missing."""
    present = column.dropna()
    stride = len(present) // _MAX_SAMPLED_CELLS + 1
    return [cell for cell in present.iloc[::stride] if not cells.is_missing(cell)]


def _infer_scalar_type(column: pd.Series, sample: list[Any]) -> ColumnType:
    if _is_numeric_sample(sample):
        return ColumnType.NUMERIC
    half_count = len(sample) / 2
    if sum(map(is_date, sample)) >= half_count:
        return ColumnType.DATETIME
    if sum(map(is_time, sample)) >= half_count:
        return ColumnType.TIME
    if _count_labels(sample) > min(MAX_CATEGORIES, half_count) or _count_labels(column.unique()) > MAX_CATEGORIES:
        return ColumnType.FREE_TEXT
    return ColumnType.CATEGORICAL


def _is_numeric_sample(sample: list[Any]) -> bool:
    numbers = [cell for cell in sample if cells.is_number(cell)]
    substitute_count = sum(map(cells.is_number_substitute, sample))
    if substitute_count > 1 and len(set(numbers)) <= 1:
        return False  # classes such as "1" and "-", or "<5", "5" and ">5"
    text_count = len(sample) - len(numbers) - substitute_count
    return len(numbers) >= len(sample) / 2 or len(numbers) > _MIN_NUMBERS_PER_TEXT_CELL * text_count


def _count_labels(column_cells: Any) -> int:
    return len({normalize_label(cells.format_label(cell)) for cell in column_cells if not cells.is_missing(cell)})
