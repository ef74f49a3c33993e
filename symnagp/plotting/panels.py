"""Plots of a model's errors, each on one Axes. `X` is always a matrix of the model's features."""

import warnings

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from symnagp.data.batch import compute_target_scale
from symnagp.model.domain import DomainWarning
from symnagp.model.metrics import METRIC_LABELS
from symnagp.model.model import Model
from symnagp.plotting.labels import get_objective_metric
from symnagp.plotting.style import (
    DATA_COLOR,
    MODEL_COLOR,
    REFERENCE_COLOR,
    draw_scatter,
    set_labels,
    should_use_log_scale,
)

_FRONT_LOG_SCALE_RATIO = 30  # of the largest error to the smallest
_FRONT_Y_LIMIT_FACTOR = 1.08  # times the largest error, on a linear scale


def draw_front(ax: Axes, model: Model) -> Axes:
    """Plot training error against size for the front of `model`, and mark `model` itself."""
    if model.metrics is None:
        raise ValueError("Cannot plot the front: the model has no metrics, because it was not fitted to data.")
    members = model.front or [model]
    metric = get_objective_metric(model)
    errors = np.array([getattr(member.metrics, metric, np.nan) for member in members])
    ax.plot([member.size for member in members], errors, "o-", drawstyle="steps-post", color=DATA_COLOR, markersize=4)
    legend_label = f"chosen: {model.size:,} nodes"
    ax.plot(model.size, getattr(model.metrics, metric), "*", color=MODEL_COLOR, markersize=15, label=legend_label)
    if errors.min() > 0 and errors.max() > _FRONT_LOG_SCALE_RATIO * errors.min():
        ax.set_yscale("log")
    else:
        ax.set_ylim(0, _FRONT_Y_LIMIT_FACTOR * np.nanmax(errors, initial=0) or 1)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend(frameon=False)
    set_labels(ax, "size (nodes)", f"training {METRIC_LABELS[metric]}", "The best formula of each size")
    return ax


def draw_predictions(ax: Axes, model: Model, X: np.ndarray, y: np.ndarray) -> Axes:
    """Plot the predictions for `X` against the measurements `y`, with the identity line."""
    predictions = predict_without_warnings(model, X)
    all_values = np.concatenate([y, predictions])
    limits = [np.nanmin(all_values), np.nanmax(all_values)]
    draw_scatter(ax, y, predictions)
    ax.plot(limits, limits, color=REFERENCE_COLOR, linewidth=1)
    if should_use_log_scale(all_values):
        ax.set(xscale="log", yscale="log")
    set_labels(ax, f"measured {model.target}", f"predicted {model.target}", _format_metrics(predictions, y))
    return ax


def draw_residuals(ax: Axes, model: Model, X: np.ndarray, y: np.ndarray) -> Axes:
    """Plot the residuals of the measurements `y` against the predictions for `X`."""
    predictions = predict_without_warnings(model, X)
    residuals = y - predictions
    y_label = "measured − predicted"
    if uses_relative_residuals(model, y):
        residuals = 100 * residuals / np.abs(y)
        y_label += " (%)"
    draw_scatter(ax, predictions, residuals)
    ax.axhline(0, color=REFERENCE_COLOR, linewidth=1)
    if should_use_log_scale(predictions):
        ax.set_xscale("log")
    set_labels(ax, f"predicted {model.target}", y_label, "Residuals")
    return ax


def predict_without_warnings(model: Model, X: np.ndarray) -> np.ndarray:
    """The predictions for `X`, without a DomainWarning: a plot omits the points where the formula is undefined."""
    with warnings.catch_warnings(action="ignore", category=DomainWarning):
        return model.predict(X)


def uses_relative_residuals(model: Model, y: np.ndarray) -> bool:
    """Whether the fit weighted small and large values of `y` equally, so that residuals are plotted as a ratio."""
    if not y.all():
        return False
    has_relative_loss = model.loss.is_relative
    has_error_bars = getattr(model.metrics, "reduced_chi2", None) is not None
    return has_relative_loss or (has_error_bars and should_use_log_scale(y))


def _format_metrics(predictions: np.ndarray, y: np.ndarray) -> str:
    is_defined = np.isfinite(predictions)
    if not is_defined.any():
        return "The formula is undefined on every row"
    scale = compute_target_scale(y[is_defined])
    normalized_mse = np.mean(((predictions - y)[is_defined] / scale) ** 2)
    text = f"RMSE {scale * normalized_mse**0.5:.4g} and R² {1 - normalized_mse:z.4f} on {is_defined.sum():,} rows"
    if not is_defined.all():
        text += f"; undefined on {np.sum(~is_defined):,}"
    return text
