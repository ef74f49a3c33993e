"""Error metrics of predictions."""

import math
from dataclasses import dataclass

import numpy as np

from symnagp.data.batch import compute_target_scale
from symnagp.optimize.losses import DEFAULT_LOSS, Loss

METRIC_LABELS = {
    "rmse": "RMSE",
    "r2": "R²",
    "max_error": "largest error",
    "relative_rmse": "relative RMSE",
    "reduced_chi2": "χ²/dof",
}

_EXACT_ERROR = 1e-15  # relative; R² of a constant target is 1 within this error, and otherwise 0


@dataclass(frozen=True)
class Metrics:
    """The means are weighted by the sample weights."""

    rmse: float
    r2: float
    mae: float
    max_error: float
    reduced_chi2: float | None = None  # with error bars
    relative_rmse: float | None = None  # with a relative loss
    estimated: bool = False  # from a sample of the rows, as for a rounded model of a tall table

    def __str__(self) -> str:
        parts = [
            f"RMSE {self.rmse:.4g}",
            f"R² {self.r2:.6g}",
            f"MAE {self.mae:.4g}",
            f"largest error {self.max_error:.4g}",
        ]
        if self.reduced_chi2 is not None:
            parts.append(f"χ²/dof {self.reduced_chi2:.3g}")
        if self.relative_rmse is not None:
            parts.append(f"relative RMSE {self.relative_rmse:.3g}")
        text = ", ".join(parts)
        return f"{text} (estimated from a sample of the rows)" if self.estimated else text


def compute_metrics(
    y: np.ndarray,
    predictions: np.ndarray,
    loss: Loss = DEFAULT_LOSS,
    sample_weight: np.ndarray | None = None,
    sigma: np.ndarray | None = None,
    degrees_of_freedom: int | None = None,
) -> Metrics:
    """`degrees_of_freedom` is for χ². It defaults to the row count, which is right for held-out rows."""
    degrees_of_freedom = len(y) if degrees_of_freedom is None else degrees_of_freedom
    with np.errstate(all="ignore"):
        calculator = MetricsCalculator(y, loss, sample_weight, sigma, degrees_of_freedom)
        return calculator.build_metrics(calculator.compute_statistics(predictions[None])[0])


class MetricsCalculator:
    """Computes metrics in two steps, so that statistics from a sample of the rows can be corrected in between."""

    def __init__(
        self,
        y: np.ndarray,
        loss: Loss,
        sample_weight: np.ndarray | None,
        sigma: np.ndarray | None,
        degrees_of_freedom: int,
    ) -> None:
        self.target_scale = compute_target_scale(y, sample_weight)
        self._y = y
        self._loss = loss
        self._sample_weight = sample_weight
        self._sigma = sigma
        self._degrees_of_freedom = degrees_of_freedom
        self._is_target_constant = y.min() == y.max()

    def compute_statistics(self, predictions: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Five statistics for each vector in `predictions`, which has shape (vectors, rows).

        They are the mean squared, mean and maximum error in units of `target_scale`, the mean χ², and the mean loss.
        """
        y = self._y[rows]
        weights = (
            np.ones(len(y)) if self._sample_weight is None else self._sample_weight[rows] / self._sample_weight.max()
        )
        weights /= weights.sum()
        errors = np.abs(predictions - y)
        unused = np.zeros(len(predictions))
        mean_chi2 = unused if self._sigma is None else (errors / self._sigma[rows]) ** 2 @ weights
        mean_loss = self._loss.compute_values(y, predictions) @ weights if self._loss.is_relative else unused
        errors /= self.target_scale  # so that their squares cannot overflow
        return np.column_stack([errors**2 @ weights, errors @ weights, errors.max(axis=1), mean_chi2, mean_loss])

    def build_metrics(self, statistics: np.ndarray, estimated: bool = False) -> Metrics:
        mean_square, mean_error, max_error, mean_chi2, mean_loss = statistics.tolist()
        reduced_chi2 = math.nan
        if self._degrees_of_freedom > 0:
            reduced_chi2 = mean_chi2 * len(self._y) / self._degrees_of_freedom
        return Metrics(
            rmse=self.target_scale * math.sqrt(mean_square),
            r2=float(max_error < _EXACT_ERROR) if self._is_target_constant else 1 - mean_square,
            mae=self.target_scale * mean_error,
            max_error=self.target_scale * max_error,
            reduced_chi2=None if self._sigma is None else reduced_chi2,
            relative_rmse=math.sqrt(mean_loss) if self._loss.is_relative else None,
            estimated=estimated,
        )
