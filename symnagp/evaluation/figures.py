"""The figures of the report."""

import io
from collections.abc import Callable, Mapping
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter
from matplotlib.typing import ColorType

from symnagp.evaluation.comparison import Comparison

type FigureBuilder = Callable[[Comparison, str], Figure]

RMSE_LABELS = {"train_rmse": "training RMSE", "test_rmse": "test RMSE"}

_RC_PARAMS: Any = {
    "text.parse_math": False,  # a "$" in a method's name is literal text
    "svg.fonttype": "none",
    "svg.hashsalt": "symnagp",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
# Figure dimensions, in inches.
_FIGURE_WIDTH = 10
_CURVE_FIGURE_HEIGHT = 3.2
_BOX_FIGURE_BASE_HEIGHT = 0.9
_HEIGHT_PER_BOX = 0.27

_RMSE_CUTOFF_FACTOR = 2.5  # an RMSE axis excludes values above this multiple of the median of the methods' medians
_AXIS_MARGIN = 0.04  # as a fraction of the range of the visible values
_MAX_BOX_VALUE = 1e100  # replaces an infinite RMSE, so that the quartiles stay finite


def render_svg(build_figure: FigureBuilder, comparison: Comparison, table: str) -> str:
    """The SVG text of `build_figure(comparison, table)`, in the report's style."""
    buffer = io.StringIO()
    with matplotlib.rc_context(_RC_PARAMS):
        build_figure(comparison, table).savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()


def plot_rmse_boxes(comparison: Comparison, table: str) -> Figure:
    """Box plots of each method's training and test RMSE, with a line at the target's standard deviation."""
    method_count = len(comparison.get_samples(table, "test_rmse"))
    figure, panels = _make_two_panel_figure(_BOX_FIGURE_BASE_HEIGHT + _HEIGHT_PER_BOX * method_count)
    colors = _assign_colors(comparison)
    for axes, (metric, label) in zip(panels, RMSE_LABELS.items(), strict=True):
        samples = comparison.get_samples(table, metric)
        _draw_boxes(axes, samples, colors)
        axes.axvline(comparison.tables[table].y.std(), color="grey", linestyle=":", linewidth=1)
        axes.set(xlabel=label, xlim=_compute_rmse_limits(samples))
    return figure


def plot_rmse_curves(comparison: Comparison, table: str) -> Figure:
    """Each method's median training and test RMSE by generation."""
    figure, panels = _make_two_panel_figure(_CURVE_FIGURE_HEIGHT)
    colors = _assign_colors(comparison)
    curves = comparison.compute_median_curves(table)
    for axes, (metric, label) in zip(panels, RMSE_LABELS.items(), strict=True):
        _draw_curves(axes, curves, metric, colors)
        limits = _compute_rmse_limits({method: curve[metric] for method, curve in curves.items()})
        axes.set(ylabel=f"median {label}", ylim=limits)
    figure.legend(panels[0].lines, list(curves), loc="outside upper center", ncols=8, frameon=False)
    return figure


def plot_sizes(comparison: Comparison, table: str) -> Figure:
    """Each method's median size by generation, and box plots of the sizes of its final formulas."""
    figure, (curve_axes, box_axes) = _make_two_panel_figure(_CURVE_FIGURE_HEIGHT)
    colors = _assign_colors(comparison)
    _draw_curves(curve_axes, comparison.compute_median_curves(table), "size", colors)
    curve_axes.set(ylabel="median nodes, as evolved", yscale="log")
    _draw_boxes(box_axes, comparison.get_samples(table, "size"), colors)
    box_axes.set(xlabel="nodes of the final formula", xscale="log")
    for size_axis in (curve_axes.yaxis, box_axes.xaxis):
        size_axis.set_major_formatter("{x:,.0f}")
        size_axis.set_minor_formatter(NullFormatter())
    return figure


def _make_two_panel_figure(height: float) -> tuple[Figure, Any]:
    figure = Figure(figsize=(_FIGURE_WIDTH, height), layout="constrained")
    return figure, figure.subplots(1, 2)


def _assign_colors(comparison: Comparison) -> dict[str, ColorType]:
    """A color for each method, the same in every figure."""
    palette = [*matplotlib.color_sequences["tab10"], *matplotlib.color_sequences["Set3"]]
    methods = comparison.runs["method"].unique()
    return {method: palette[index % len(palette)] for index, method in enumerate(methods)}


def _draw_boxes(axes: Axes, samples: Mapping[str, pd.Series], colors: Mapping[str, ColorType]) -> None:
    """Draw one box for each method. Its label includes the median, which can be outside the axis limits."""
    artists = axes.boxplot(
        [sample.clip(upper=_MAX_BOX_VALUE) for sample in samples.values()],
        tick_labels=[f"{method} ({sample.median():.4g})" for method, sample in samples.items()],
        orientation="horizontal",
        widths=0.6,
        patch_artist=True,
        medianprops={"color": "black"},
        flierprops={"markersize": 2.5},
    )
    for box, method in zip(artists["boxes"], samples, strict=True):
        box.set(facecolor=colors[method], linewidth=0.6)
    axes.invert_yaxis()


def _draw_curves(axes: Axes, curves: Mapping[str, pd.DataFrame], metric: str, colors: Mapping[str, ColorType]) -> None:
    for method, curve in curves.items():
        axes.plot(curve[metric], color=colors[method], linewidth=1.4)
    axes.set_xlabel("generation")


def _compute_rmse_limits(samples: Mapping[str, pd.Series]) -> tuple[float | None, float | None]:
    """Axis limits that exclude the outliers in `samples`, or (None, None) for automatic limits."""
    values = np.concatenate(list(samples.values()))
    cutoff = _RMSE_CUTOFF_FACTOR * np.median([sample.median() for sample in samples.values()])
    visible_values = values[np.isfinite(values) & (values <= cutoff)]
    margin = _AXIS_MARGIN * np.ptp(visible_values) if len(visible_values) else 0.0
    if margin == 0:
        return None, None
    return visible_values.min() - margin, visible_values.max() + margin
