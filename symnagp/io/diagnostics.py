"""Warnings about a sample that affect how far a formula fitted to it can be trusted."""

from shlex import quote
from typing import NamedTuple

import numpy as np

from symnagp.io.samples import Sample

_MAX_LEAK_CHECK_ROWS = 2_000
_MIN_LEAK_CHECK_ROWS = 20
_MIN_LEAK_CHECK_INPUTS = 3  # with fewer inputs, a simple relation is the expected result, not a leak
_MIN_LEAK_CORRELATION = 0.95
_MAX_CORRELATION_WARNINGS = 3
_EXACT_PAIR_TOLERANCE = 1e-9  # relative to the smaller range of the two columns
_MIN_RATIO_FOR_RELATIVE_LOSS = 1_000  # of the target's maximum to its minimum


class _ColumnPair(NamedTuple):
    """The expression X[:, first] + sign * X[:, second]."""

    first: int
    second: int
    sign: int  # 1 or -1


def find_leaks(sample: Sample) -> list[str]:
    """Warnings of target leakage: inputs that determine the target, such as a second result of the same measurement."""
    stride = len(sample) // _MAX_LEAK_CHECK_ROWS + 1
    numeric_inputs = sample.X.iloc[::stride].select_dtypes("float64")
    X = numeric_inputs.to_numpy()
    y = sample.y[numeric_inputs.index].to_numpy()
    is_varying = np.ptp(X, axis=0) > 0
    X = X[:, is_varying]
    names = list(numeric_inputs.columns[is_varying])
    if len(y) < _MIN_LEAK_CHECK_ROWS or len(names) < _MIN_LEAK_CHECK_INPUTS or np.ptp(y) == 0:
        return []
    if pair := _find_exact_pair(X, y):
        return [_describe_exact_pair(pair, names, sample.y.name)]
    return _describe_correlated_inputs(X, y, names, sample.y.name)


def suggest_relative_loss(sample: Sample) -> list[str]:
    """A warning if the target of `sample` is positive and spans at least three orders of magnitude."""
    minimum, maximum = sample.y.min(), sample.y.max()
    if minimum <= 0 or maximum < _MIN_RATIO_FOR_RELATIVE_LOSS * minimum:
        return []
    return [
        f"{sample.y.name} ranges from {minimum:.3g} to {maximum:.3g}, so its largest values will dominate the fit. "
        "To minimize each row's error as a fraction of its value, add --loss relative"
    ]


def _find_exact_pair(X: np.ndarray, y: np.ndarray) -> _ColumnPair | None:
    """Two columns of `X` whose sum or difference is `y`, or None.

    A random projection reduces each column to a scalar, so that a binary search can replace a test of every pair.
    """
    direction = np.random.default_rng(0).standard_normal(len(y))
    column_projections = direction @ X
    target_projection = direction @ y
    for sign in (1, -1):
        first, second = _find_closest_pair(column_projections, target_projection, sign)
        max_error = np.abs(X[:, first] + sign * X[:, second] - y).max()
        tolerance = _EXACT_PAIR_TOLERANCE * min(np.ptp(X[:, first]), np.ptp(X[:, second]))
        if first != second and max_error <= tolerance:
            if sign > 0:  # a sum is reported in column order
                first, second = sorted((first, second))
            return _ColumnPair(first, second, sign)
    return None


def _find_closest_pair(values: np.ndarray, target: float, sign: int) -> tuple[int, int]:
    """The indices i and j for which values[i] + sign * values[j] is closest to `target`, preferring i != j."""
    signed_values = sign * values
    order = np.argsort(signed_values)
    sorted_values = signed_values[order]
    midpoints = (sorted_values[1:] + sorted_values[:-1]) / 2
    nearest_indices = order[np.searchsorted(midpoints, target - values)]  # the best j for each i
    errors = np.abs(values + signed_values[nearest_indices] - target)
    errors[nearest_indices == np.arange(len(values))] = np.inf
    first = int(errors.argmin())
    return first, int(nearest_indices[first])


def _describe_exact_pair(pair: _ColumnPair, names: list[str], target: str) -> str:
    first, second = names[pair.first], names[pair.second]
    operation, operator = ("sum", "+") if pair.sign > 0 else ("difference", "-")
    return (
        f"{target} is the exact {operation} of two columns, {first} {operator} {second}. "
        f"To fit it from the other inputs, add --ignore {quote(f'{first},{second}')}"
    )


def _describe_correlated_inputs(X: np.ndarray, y: np.ndarray, names: list[str], target: str) -> list[str]:
    correlations = np.abs(_standardize_columns(X).T @ _standardize_columns(y))
    return [
        f"{names[index]} alone nearly gives {target} (R² {correlations[index] ** 2:.3f} for a linear fit). "
        f"If it is another result and not a cause, add --ignore {quote(names[index])}"
        for index in np.argsort(-correlations)[:_MAX_CORRELATION_WARNINGS]
        if correlations[index] >= _MIN_LEAK_CORRELATION
    ]


def _standardize_columns(values: np.ndarray) -> np.ndarray:
    """The columns of `values` with mean 0 and Euclidean norm 1."""
    scaled = values / np.abs(values).max(axis=0)  # prevents overflow and underflow in the norm
    centered = scaled - scaled.mean(axis=0)
    return centered / np.linalg.norm(centered, axis=0)
