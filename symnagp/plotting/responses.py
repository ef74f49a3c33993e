"""Response plots: the prediction as one input varies, with the other inputs fixed at a baseline."""

import math
from collections import Counter

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from symnagp.data.batch import compute_column_bounds
from symnagp.data.units import append_unit
from symnagp.model.model import Model
from symnagp.plotting.panels import predict_without_warnings, uses_relative_residuals
from symnagp.plotting.style import (
    MAX_SCATTER_POINTS,
    MODEL_COLOR,
    draw_scatter,
    escape_text,
    sample_point_indices,
    set_labels,
    should_use_log_scale,
)
from symnagp.tape.accessors import list_variable_references

MAX_GRID_COLUMNS = 4

_MAX_PANELS = 12
_CURVE_POINT_COUNT = 300
_MAX_TICK_LABEL_LENGTH = 20
_MAX_HORIZONTAL_LABELS_LENGTH = 25  # tick labels with more characters in total are rotated


def compute_grid_shape(model: Model) -> tuple[int, int]:
    """The numbers of rows and columns in the grid of response panels for `model`."""
    panel_count = len(_select_sources(model))
    row_count = max(1, math.ceil(panel_count / MAX_GRID_COLUMNS))
    return row_count, math.ceil(panel_count / row_count)


def draw_response_grid(figure: FigureBase, model: Model, X: np.ndarray | None, y: np.ndarray | None) -> None:
    """Draw one panel for each input of the formula. `X` determines the baseline, and `y` adds partial residuals."""
    ranges = _get_feature_ranges(model, X)
    if X is not None and len(X) > MAX_SCATTER_POINTS:
        row_indices = sample_point_indices(len(X))
        X = X[row_indices]
        y = None if y is None else y[row_indices]
    baseline = _compute_baseline(model, X, ranges)
    sources = _select_sources(model)

    axes = figure.subplots(*compute_grid_shape(model), sharey=True, squeeze=False)
    for ax, source in zip(axes.flat, sources, strict=False):
        if source in model.schema.categories:
            _draw_categorical_response(ax, model, source, baseline)
            continue
        index = model.schema.get_indices(source)[0]
        if X is not None and y is not None:
            draw_scatter(ax, X[:, index], _compute_partial_residuals(model, X, y, index, baseline))
        _draw_numeric_response(ax, model, index, baseline, ranges[index])
    for ax in axes.flat[len(sources) :]:
        ax.remove()
    _configure_y_axis(axes, append_unit(model.target, model.schema.target_unit))
    title = _format_title(len(sources), has_inputs=X is not None, has_measurements=y is not None)
    figure.suptitle(title, fontsize="medium")


def _select_sources(model: Model) -> list[str]:
    """The source columns that the formula references most often, at most _MAX_PANELS, in column order."""
    sources = model.schema.sources
    reference_counts = Counter(sources[index] for index in list_variable_references(model.tape))
    selected = {source for source, _ in reference_counts.most_common(_MAX_PANELS)}
    return [source for source in dict.fromkeys(sources) if source in selected]


def _get_feature_ranges(model: Model, X: np.ndarray | None) -> np.ndarray:
    """The minimum and maximum of each feature in the training data, or in `X` if `model` has no ranges."""
    if model.ranges is not None:
        return model.ranges
    if X is None:
        raise ValueError("The model has no training ranges, so a response plot requires input data.")
    return compute_column_bounds(X.T)


def _compute_baseline(model: Model, X: np.ndarray | None, ranges: np.ndarray) -> np.ndarray:
    """A row with the median or the most frequent label of each input in `X`.

    Without `X`, it has the midpoint of `ranges` or the first label.
    """
    baseline = (ranges / 2).sum(axis=1) if X is None else np.median(X, axis=0)
    schema = model.schema
    for source in schema.categories:
        indices = schema.get_indices(source)
        label_index = 0 if X is None else X[:, indices].sum(axis=0).argmax()
        baseline[indices] = 0
        baseline[indices[label_index]] = 1
    return baseline


def _predict_response(model: Model, baseline: np.ndarray, indices: list[int], values: np.ndarray) -> np.ndarray:
    """The prediction for `baseline` with the features at `indices` replaced by each row of `values`."""
    rows = np.tile(baseline, (len(values), 1))
    rows[:, indices] = values
    return predict_without_warnings(model, rows)


def _compute_partial_residuals(
    model: Model, X: np.ndarray, y: np.ndarray, index: int, baseline: np.ndarray
) -> np.ndarray:
    """The response to feature `index` at each row of `X`, combined with that row's absolute or relative residual."""
    response = _predict_response(model, baseline, [index], X[:, [index]])
    predictions = predict_without_warnings(model, X)
    if uses_relative_residuals(model, y) and predictions.all():
        return response * (y / predictions)
    return response + (y - predictions)


def _draw_numeric_response(ax: Axes, model: Model, index: int, baseline: np.ndarray, limits: np.ndarray) -> None:
    """Plot the response to feature `index` between its `limits`."""
    if should_use_log_scale(limits):
        x = np.geomspace(limits[0], limits[1], _CURVE_POINT_COUNT)
        ax.set_xscale("log")
    else:
        x = np.linspace(limits[0], limits[1], _CURVE_POINT_COUNT)
        ax.locator_params(axis="x", nbins=5)
    ax.plot(x, _predict_response(model, baseline, [index], x[:, np.newaxis]), color=MODEL_COLOR, linewidth=2)
    set_labels(ax, append_unit(model.symbols[index].name, model.schema.get_unit(index)))


def _draw_categorical_response(ax: Axes, model: Model, source: str, baseline: np.ndarray) -> None:
    """Plot the response to each label of the categorical column `source`."""
    schema = model.schema
    indices = schema.get_indices(source)
    labels = [indicator.label for indicator in schema.list_indicators(source)]
    ax.plot(_predict_response(model, baseline, indices, np.eye(len(indices))), "D", color=MODEL_COLOR)
    tick_labels = [escape_text(label[:_MAX_TICK_LABEL_LENGTH]) for label in labels]
    rotation = 90 if sum(map(len, labels)) > _MAX_HORIZONTAL_LABELS_LENGTH else 0
    ax.set_xticks(range(len(labels)), tick_labels, rotation=rotation)
    ax.set_xlim(-0.5, len(labels) - 0.5)
    set_labels(ax, source)


def _configure_y_axis(axes: np.ndarray, target: str) -> None:
    """Set the label and the scale of the y axis that all `axes` share."""
    for ax in axes[:, 0]:
        ax.set_ylabel(escape_text(target))
    responses = [np.asarray(line.get_ydata()) for ax in axes.flat for line in ax.lines]
    if should_use_log_scale(np.concatenate(responses)):
        axes[0, 0].set_yscale("log")


def _format_title(panel_count: int, has_inputs: bool, has_measurements: bool) -> str:
    if panel_count == 1:
        return "The formula and the measurements" if has_measurements else "The formula"
    baseline_description = "at their medians" if has_inputs else "in mid-range"
    title = f"The response to each variable, with the others {baseline_description}"
    if has_measurements:
        title += ". Points add each row's residual"
    return title
