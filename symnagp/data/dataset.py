"""The validated training data of one fit."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from symnagp.data.batch import compute_column_bounds
from symnagp.data.schema import FeatureSchema
from symnagp.data.validation import check_features, to_float_array, to_row_values

_TRANSPOSE_BLOCK_ROWS = 1024  # a block stays in the CPU cache while it is transposed


@dataclass(frozen=True, eq=False)
class Dataset:
    """Create one with `build_dataset`, which validates the arrays."""

    X: np.ndarray  # finite float64, with shape (rows, features)
    y: np.ndarray
    schema: FeatureSchema
    symbols: tuple[sympy.Symbol, ...]  # what a formula calls each feature
    target_name: str
    sample_weight: np.ndarray | None  # relative and positive
    sigma: np.ndarray | None  # each row's error bar, positive

    @property
    def row_count(self) -> int:
        return len(self.y)

    @cached_property
    def columns(self) -> np.ndarray:
        """X transposed, as a writeable C-ordered array, which is the one type that kernels are compiled for."""
        return self.X.T if self.X.T.flags.carray else _copy_transposed(self.X)

    @cached_property
    def variable_bounds(self) -> np.ndarray:
        """One (low, high) row for each feature."""
        return compute_column_bounds(self.columns)

    def copy_arrays(self) -> Dataset:
        """A dataset that shares no memory with the user's arrays. Its X and `columns` share one copy."""
        return replace(
            self,
            X=_copy_transposed(self.X).T,
            y=self.y.copy(),
            sample_weight=None if self.sample_weight is None else self.sample_weight.copy(),
            sigma=None if self.sigma is None else self.sigma.copy(),
        )


def build_dataset(
    X: np.ndarray,
    y: Any,
    schema: FeatureSchema,
    *,
    target_name: str = "y",
    sample_weight: Any = None,
    sigma: Any = None,
    symbols: tuple[sympy.Symbol, ...] | None = None,
) -> Dataset:
    """Validate the feature matrix `X` and the values for each row, and drop the rows of weight zero.

    `sample_weight` and `sigma` may each be one number for all rows. `symbols` default to the schema's names.
    """
    symbols = symbols or tuple(map(sympy.Symbol, schema.names))
    check_features(X, [symbol.name for symbol in symbols])
    y = to_row_values("y", y, len(X))
    if sigma is not None:
        sigma = _expand_to_rows("sigma", sigma, len(X))
        if sigma.min() <= 0:
            raise ValueError(f"sigma must be above 0, but row {sigma.argmin()} has {sigma.min():g}.")
    if sample_weight is not None:
        sample_weight = _expand_to_rows("sample_weight", sample_weight, len(X))
        _check_sample_weight(sample_weight)
        is_kept = sample_weight > 0
        if not is_kept.all():
            X, y, sample_weight = X[is_kept], y[is_kept], sample_weight[is_kept]
            sigma = None if sigma is None else sigma[is_kept]
    return Dataset(X, y, schema, symbols, target_name, sample_weight, sigma)


def find_weighted_rows(sample_weight: Any, row_count: int) -> np.ndarray | bool:
    """The mask of the rows that `build_dataset` keeps, or True for all."""
    return sample_weight is None or _expand_to_rows("sample_weight", sample_weight, row_count) > 0


def _expand_to_rows(name: str, values: Any, row_count: int) -> np.ndarray:
    array = to_float_array(name, values)
    return to_row_values(name, np.full(row_count, array) if array.ndim == 0 else array, row_count)


def _check_sample_weight(weights: np.ndarray) -> None:
    if weights.min() < 0:
        raise ValueError(f"sample_weight must not be negative, but row {weights.argmin()} has {weights.min():g}.")
    if not weights.any():
        raise ValueError("sample_weight is zero in every row, which leaves no row to fit.")


def _copy_transposed(X: np.ndarray) -> np.ndarray:
    columns = np.empty(X.shape[::-1])
    for start in range(0, len(X), _TRANSPOSE_BLOCK_ROWS):
        block = slice(start, start + _TRANSPOSE_BLOCK_ROWS)
        columns[:, block] = X[block].T
    return columns
