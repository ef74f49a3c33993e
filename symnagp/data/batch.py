"""A weighted least-squares problem, in the layout that kernels read."""

import math
from typing import NamedTuple

import numpy as np

from symnagp.tape.evaluation import evaluate_columns
from symnagp.tape.layout import Tape


class Batch(NamedTuple):
    """The loss of a formula on a batch is the sum over rows of (sqrt_weights * (target - formula))**2."""

    columns: np.ndarray  # C-ordered, with shape (features, rows)
    target: np.ndarray
    sqrt_weights: np.ndarray


def make_batch(columns: np.ndarray, target: np.ndarray, weights: np.ndarray | None = None) -> Batch:
    """A batch whose weights are normalized so that the best constant has a loss of 1."""
    fractions = np.ones(len(target)) if weights is None else weights / weights.max()
    fractions /= fractions.sum()
    return Batch(columns, target, np.sqrt(fractions) / compute_target_scale(target, fractions))


def compute_target_scale(target: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The weighted standard deviation. For a constant target it is the magnitude instead, or 1 if that is 0."""
    magnitude = float(np.abs(target).max()) or 1.0
    if target.min() == target.max():
        return magnitude
    normalized = target / magnitude  # so that its squares cannot overflow
    deviations = normalized - np.average(normalized, weights=weights)
    variance = float(np.average(deviations**2, weights=weights))
    return magnitude * (variance**0.5 or 1.0)


def compute_column_bounds(columns: np.ndarray) -> np.ndarray:
    """One (low, high) row for each feature of `columns`."""
    return np.column_stack([columns.min(axis=1), columns.max(axis=1)])


def compute_residuals(tape: Tape, batch: Batch) -> np.ndarray:
    """The weighted residuals, whose sum of squares is the loss."""
    return batch.sqrt_weights * (batch.target - evaluate_columns(tape, batch.columns))


def take_rows(batch: Batch, indices: np.ndarray) -> Batch:
    """A copy of the rows at `indices`, with their weights unchanged."""
    return Batch(np.take(batch.columns, indices, axis=1), batch.target[indices], batch.sqrt_weights[indices])


def resample_rows(batch: Batch, indices: np.ndarray) -> Batch:
    """The rows at `indices`, reweighted so that a loss on them estimates the loss on the whole batch."""
    sample = take_rows(batch, indices)
    return sample._replace(sqrt_weights=sample.sqrt_weights * math.sqrt(len(batch.target) / len(indices)))
