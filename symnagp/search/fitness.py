"""The fitness of a formula: its leave-one-out loss, penalized for constants, poles and unstable extrapolation."""

import math
from typing import NamedTuple

import numpy as np

from symnagp.data.batch import Batch
from symnagp.optimize.levenberg_marquardt import Fit
from symnagp.optimize.linearization import compute_leave_one_out
from symnagp.search.config import FitnessConfig
from symnagp.selection.constraints import ShapeConstraints, check_constraints
from symnagp.selection.noise_floor import compute_arithmetic_floor
from symnagp.selection.significance import count_insignificant_constants

_MAX_LEVERAGE_RATIO = 1e30
_MIN_RESIDUAL_FRACTION = 0.1  # the lower bound on 1 - constants / rows


class Fitness(NamedTuple):
    loss: float  # the training loss, measured on the rows and not inferred from the Gram matrix
    score: float  # the penalized leave-one-out loss, which selection minimizes
    loo_inflation: float  # the penalized leave-one-out loss, over what generalized cross-validation predicts
    insignificant_constant_count: float
    row_count: int


class FitnessEvaluator:
    def __init__(
        self,
        batch: Batch,
        row_count: int,
        constraints: ShapeConstraints,
        config: FitnessConfig,
        removed_noise: float = 0.0,
    ) -> None:
        """`row_count` excludes padding. `removed_noise` is the loss per row that a surrogate target no longer has."""
        self.batch = batch
        self.row_count = row_count
        self.constraints = constraints
        self._config = config
        self._removed_noise = removed_noise
        self._noise_floor = compute_arithmetic_floor(batch)
        self._extrapolation_batch = _make_extrapolation_batch(
            batch, constraints.variable_bounds, config.extrapolation_step
        )

    def compute_fitness(self, fit: Fit, threshold: float = math.inf) -> Fitness | None:
        """None if `fit` violates a constraint or its score is not below `threshold`. Cheap bounds are tried first."""
        constant_count, row_count = fit.constant_count, self.row_count
        loss = max(fit.loss, self._noise_floor)
        optimistic_loo_loss = loss * (1 + constant_count / row_count)
        if not optimistic_loo_loss < threshold or not check_constraints(fit.tape, self.constraints):
            return None

        bic_penalty = math.log(row_count) * (loss / row_count + self._removed_noise)  # for one constant
        insignificant_count = count_insignificant_constants(fit.tape, fit.gram, bic_penalty)
        constant_penalty = self._config.constant_penalty * bic_penalty * (constant_count - insignificant_count)
        singularity_penalty = self.constraints.compute_singularity_penalty(fit.tape)

        def compute_score(loo_loss: float) -> float:
            return (loo_loss + constant_penalty) * singularity_penalty

        if not compute_score(optimistic_loo_loss) < threshold:
            return None
        loss, loo_loss, _ = compute_leave_one_out(fit.tape, self.batch, fit.gram)
        loss, loo_loss = max(loss, self._noise_floor), max(loo_loss, self._noise_floor)
        if not compute_score(loo_loss) < threshold:
            return None
        loo_loss *= self._compute_leverage_penalty(fit)
        loo_loss *= self.constraints.compute_exponent_penalty(fit.tape)
        score = compute_score(loo_loss)
        if not score < threshold:
            return None
        residual_fraction = max(1 - constant_count / row_count, _MIN_RESIDUAL_FRACTION)
        loo_inflation = max(1.0, loo_loss * residual_fraction**2 / loss)
        return Fitness(loss, score, loo_inflation, insignificant_count, row_count)

    def _compute_leverage_penalty(self, fit: Fit) -> float:
        """A factor above 1 if the prediction's variance grows unusually fast just outside the training rows."""
        _, _, extrapolation_leverage = compute_leave_one_out(fit.tape, self._extrapolation_batch, fit.gram)
        ratio = extrapolation_leverage / (self._config.max_free_leverage * max(1, fit.constant_count))
        log_ratio = math.log(min(max(ratio, 1.0), _MAX_LEVERAGE_RATIO))
        return 1 + self._config.leverage_penalty * log_ratio**2 / self.row_count


def _make_extrapolation_batch(batch: Batch, variable_bounds: np.ndarray, step: float) -> Batch:
    """Move each row away from another row, which preserves correlations. A feature of one sign keeps that sign."""
    columns = batch.columns
    other_rows = np.roll(columns, len(batch.target) // 2, axis=1)
    moved = columns + step * (columns - other_rows)
    nearest_to_zero = (1 - step) * columns
    moved = np.where(variable_bounds[:, :1] >= 0, np.maximum(moved, nearest_to_zero), moved)
    moved = np.where(variable_bounds[:, 1:] <= 0, np.minimum(moved, nearest_to_zero), moved)
    return batch._replace(columns=moved)
