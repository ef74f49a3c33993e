"""Colors, axis labels, axis scales and scatter markers that all plots use."""

import numpy as np
from matplotlib.axes import Axes

from symnagp.export.escaping import escape_control_characters

DATA_COLOR = "#2a6fb0"
MODEL_COLOR = "#d1495b"
REFERENCE_COLOR = "#666666"

MAX_SCATTER_POINTS = 5_000

_MIN_LOG_SCALE_RATIO = 1_000  # of the maximum to the minimum
_MIN_OPACITY = 0.15
_MAX_OPACITY = 0.9


def escape_text(text: str) -> str:
    """`text` with control characters escaped, and dollar signs too, which would start matplotlib's mathtext."""
    return escape_control_characters(text).replace("$", r"\$")


def set_labels(ax: Axes, x_label: str, y_label: str = "", title: str = "") -> None:
    """Set the escaped labels and title of `ax`, and hide its top and right spines."""
    ax.set(xlabel=escape_text(x_label), ylabel=escape_text(y_label))
    ax.set_title(escape_text(title), fontsize="medium")
    ax.spines[["top", "right"]].set_visible(False)


def should_use_log_scale(values: np.ndarray) -> bool:
    """Whether the finite `values` are positive and span at least three orders of magnitude."""
    values = values[np.isfinite(values)]
    return bool(len(values) and values.min() > 0 and values.max() >= _MIN_LOG_SCALE_RATIO * values.min())


def sample_point_indices(point_count: int) -> np.ndarray:
    """A reproducible random sample of MAX_SCATTER_POINTS indices below `point_count`."""
    return np.random.default_rng(0).choice(point_count, MAX_SCATTER_POINTS, replace=False)


def draw_scatter(ax: Axes, x: np.ndarray, y: np.ndarray) -> None:
    """Draw the finite points. Above MAX_SCATTER_POINTS, draw a sample and the extreme points in `x` and `y`."""
    is_finite = np.isfinite(x) & np.isfinite(y)
    x, y = x[is_finite], y[is_finite]
    if len(x) > MAX_SCATTER_POINTS:
        indices = [*sample_point_indices(len(x)), x.argmin(), y.argmin(), x.argmax(), y.argmax()]
        x, y = x[indices], y[indices]
    # Markers become smaller and more transparent as their number grows.
    opacity = float(np.clip(10 / np.sqrt(len(x) + 1), _MIN_OPACITY, _MAX_OPACITY))
    ax.scatter(x, y, s=8 + 12 * opacity, color=DATA_COLOR, alpha=opacity, linewidths=0)
