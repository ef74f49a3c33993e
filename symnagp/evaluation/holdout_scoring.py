"""Scoring a model on held-out rows, and the linear regression baseline that it is compared with."""

import warnings
from typing import NamedTuple

import numpy as np

from symnagp.data.dataset import build_dataset
from symnagp.data.schema import FeatureSchema
from symnagp.io.samples import Sample
from symnagp.model.domain import DomainWarning
from symnagp.model.metrics import Metrics, compute_metrics
from symnagp.model.model import Model
from symnagp.optimize.losses import Loss
from symnagp.optimize.objective import Objective


class HoldoutScore(NamedTuple):
    metrics: Metrics | None  # on the rows where the formula is defined; None if there are none
    undefined_row_count: int


class _LinearFit(NamedTuple):
    feature_means: np.ndarray
    target_mean: float
    coefficients: np.ndarray
    rank: int  # of the centered feature matrix

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.target_mean + (X - self.feature_means) @ self.coefficients


def score_holdout(model: Model, test: Sample, loss: Loss) -> HoldoutScore:
    """Score `model` on `test`. Rows where the formula is undefined are counted and excluded, without a warning."""
    with warnings.catch_warnings(action="ignore", category=DomainWarning):
        predictions = model.predict(test.X)
    is_defined = np.isfinite(predictions)
    metrics = (
        _score_predictions(predictions[is_defined], test.select_rows(is_defined), loss) if is_defined.any() else None
    )
    return HoldoutScore(metrics, undefined_row_count=int(np.sum(~is_defined)))


def score_linear_baseline(train: Sample, test: Sample | None, schema: FeatureSchema, loss: Loss) -> Metrics:
    """Fit linear regression to `train` with the search's row weights, and score it on `test`, or else on `train`."""
    dataset = build_dataset(
        schema.encode_frame(train.X), train.y, schema, sample_weight=train.weights, sigma=train.sigma
    )
    linear_fit = _fit_linear_regression(dataset.X, dataset.y, Objective(dataset, loss).weights)
    if test is not None:
        return _score_predictions(linear_fit.predict(schema.encode_frame(test.X)), test, loss)
    degrees_of_freedom = dataset.row_count - linear_fit.rank - 1
    predictions = linear_fit.predict(dataset.X)
    return compute_metrics(dataset.y, predictions, loss, dataset.sample_weight, dataset.sigma, degrees_of_freedom)


def _fit_linear_regression(X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> _LinearFit:
    """Weighted least squares with an intercept. Features are scaled by their ranges, so their units have no effect."""
    feature_means = np.average(X, axis=0, weights=weights)
    target_mean = np.average(y, weights=weights)
    feature_ranges = np.ptp(X, axis=0)
    scales = np.where(feature_ranges > 0, feature_ranges, np.inf)  # a constant feature gets a coefficient of 0
    sqrt_weights = np.sqrt(weights)
    design_matrix = (X - feature_means) / scales * sqrt_weights[:, np.newaxis]
    scaled_coefficients, _, rank, _ = np.linalg.lstsq(design_matrix, (y - target_mean) * sqrt_weights)
    return _LinearFit(feature_means, target_mean, scaled_coefficients / scales, int(rank))


def compute_max_error(model: Model, sample: Sample, loss: Loss) -> float:
    """The largest absolute error of `model` on `sample`, in the error scale of `loss`."""
    y = sample.y.to_numpy()
    return float(np.max(np.abs(model.predict(sample.X) - y) / loss.compute_error_scale(y, y)))


def _score_predictions(predictions: np.ndarray, sample: Sample, loss: Loss) -> Metrics:
    return compute_metrics(sample.y.to_numpy(), predictions, loss, sample.weights, sample.sigma)
