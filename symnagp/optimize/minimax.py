"""Minimax fitting of constants by Lawson's algorithm, which iteratively reweights least squares."""

import math

import numpy as np

from symnagp.data.batch import Batch, compute_residuals
from symnagp.optimize.levenberg_marquardt import fit_tape
from symnagp.tape.layout import Tape

_MAX_ITERATIONS = 80
_MIN_WEIGHT_FACTOR = 1e-6  # keeps every row's weight above zero
_REQUIRED_MARGIN = 1.05  # the lower bound is approximate, so it must exceed the required residual by this factor
_CONVERGED_RATIO = 0.995  # of the lower bound to the best maximum residual


def fit_minimax(tape: Tape, batch: Batch, required_residual: float = math.inf) -> tuple[Tape, float]:
    """The best tape found, and its maximum weighted residual. It stops if `required_residual` proves unreachable."""
    tape = tape.copy()
    weights = np.full(len(batch.target), 1 / len(batch.target))
    best_tape, best_residual = tape, math.inf
    for _ in range(_MAX_ITERATIONS):
        residuals = np.abs(compute_residuals(tape, batch))
        max_residual = float(residuals.max())
        if max_residual < best_residual:
            best_tape, best_residual = tape.copy(), max_residual
        if not 0 < max_residual < math.inf:
            break
        weights *= residuals / max_residual + _MIN_WEIGHT_FACTOR
        weights /= weights.sum()
        reweighted = batch._replace(sqrt_weights=batch.sqrt_weights * np.sqrt(weights))
        # The minimum of any weighted mean square is a lower bound on the squared maximum residual.
        lower_bound = math.sqrt(fit_tape(tape, reweighted, max_steps=4, tolerance=1e-4).loss)
        if lower_bound > _REQUIRED_MARGIN * required_residual or lower_bound > _CONVERGED_RATIO * best_residual:
            break
    return best_tape, best_residual
