"""Draw docs/alignment.svg: the error space of two training rows, and how the paper's equation 2 reaches the target.

Usage: python examples/benchmarks/draw_alignment.py
"""

from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

OUTPUT_PATH = Path(__file__).resolve().parents[2] / "docs" / "alignment.svg"
BLUE = "#1f77b4"
ORANGE = "#d95f02"
GREEN = "#1b7837"
ORIGIN = (0, 0)


def draw_error_vector(axes: Axes, error: np.ndarray, label: str, color: str) -> None:
    axes.annotate("", error, ORIGIN, arrowprops={"arrowstyle": "-|>", "color": color, "shrinkA": 0, "shrinkB": 0})
    axes.annotate(label, error, (4, -14), textcoords="offset points", color=color, fontsize=13)


def draw_error_space(axes: Axes, error_a: np.ndarray, error_b: np.ndarray, title_template: str) -> None:
    """Draw two error vectors and the error of P_opt. The dashed line holds all combinations whose weights sum to 1."""
    k = np.median(error_a / error_b)
    optimal_error = (error_a - k * error_b) / (1 - k)
    axes.axline(error_a, error_b, color="grey", linestyle="--", linewidth=0.8)
    draw_error_vector(axes, error_a, "$e_A$", BLUE)
    draw_error_vector(axes, error_b, "$e_B$", ORANGE)
    axes.plot(*ORIGIN, "k+", markersize=12)
    axes.annotate("target", ORIGIN, (-40, 6), textcoords="offset points")
    axes.plot(*optimal_error, "o", color=GREEN)
    axes.annotate("$P_{opt}$", optimal_error, (4, -16), textcoords="offset points", color=GREEN, fontsize=13)
    axes.set(title=title_template.format(k=k), xlim=(-1.5, 5), ylim=(-1.5, 3.5), xticks=[0], yticks=[0], aspect="equal")
    axes.set(xlabel="error on row 1", ylabel="error on row 2")


def main() -> None:
    with matplotlib.rc_context({"svg.hashsalt": "symnagp", "svg.fonttype": "none"}):
        figure = Figure(figsize=(9, 3.8), layout="constrained")
        left_axes, right_axes = figure.subplots(1, 2)
        draw_error_space(left_axes, np.array([4, 2.5]), np.array([1.6, 1]), "Aligned, k = {k:.1f}: no error is left")
        draw_error_space(
            right_axes, np.array([4, 2.9]), np.array([2, 0.95]), "Nearly aligned, k = {k:.1f}: a little is left"
        )
        figure.savefig(OUTPUT_PATH, metadata={"Date": None})


if __name__ == "__main__":
    main()
