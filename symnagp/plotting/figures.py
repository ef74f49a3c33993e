"""Figures with several panels. Each function also resizes its figure to fit them."""

import numpy as np
from matplotlib.figure import Figure

from symnagp.model.model import Model
from symnagp.plotting.labels import wrap_equation
from symnagp.plotting.panels import draw_front, draw_predictions, draw_residuals
from symnagp.plotting.responses import MAX_GRID_COLUMNS, compute_grid_shape, draw_response_grid
from symnagp.plotting.style import escape_text

# In characters.
_TITLE_LINE_LENGTH = 120
_MAX_TITLE_LENGTH = 4 * _TITLE_LINE_LENGTH

# In inches.
_MAX_FIGURE_WIDTH = 12.0
_MIN_FIGURE_WIDTH = 6.5
_TITLE_LINE_HEIGHT = 0.25
_ERROR_PANEL_HEIGHT = 3.6
_RESPONSE_TITLE_HEIGHT = 0.4
_RESPONSE_ROW_HEIGHT = 2.5
_MIN_RESPONSE_GRID_HEIGHT = 3.2


def draw_overview(figure: Figure, model: Model, X: np.ndarray | None = None, y: np.ndarray | None = None) -> Figure:
    """Draw the equation, front and responses of `model`, and its predictions and residuals if `y` is given."""
    has_responses = bool(model.used_columns)
    has_front = len(model.front or ()) > 1 or not has_responses
    error_panel_count = 1 if has_front else 0
    if y is not None:
        error_panel_count += 2  # predictions and residuals
    heights = []
    if error_panel_count:
        heights.append(_ERROR_PANEL_HEIGHT)
    if has_responses:
        heights.append(_compute_response_height(model))

    title_lines = _format_title_lines(model)
    figure.set_size_inches(_MAX_FIGURE_WIDTH, sum(heights) + _TITLE_LINE_HEIGHT * len(title_lines))
    figure.suptitle("\n".join(map(escape_text, title_lines)), fontsize=11)
    subfigures = figure.subfigures(len(heights), 1, height_ratios=heights, squeeze=False)[:, 0]
    if error_panel_count:
        axes = subfigures[0].subplots(1, error_panel_count, squeeze=False)[0]
        if has_front:
            draw_front(axes[0], model)
        if X is not None and y is not None:
            draw_predictions(axes[-2], model, X, y)
            draw_residuals(axes[-1], model, X, y)
    if has_responses:
        draw_response_grid(subfigures[-1], model, X, y)
    return figure


def draw_responses(figure: Figure, model: Model, X: np.ndarray | None = None, y: np.ndarray | None = None) -> Figure:
    """Draw the response of `model` to each input. With `X` and `y`, points show that curve plus each row's residual."""
    if not model.used_columns:
        raise ValueError("Cannot plot responses: the formula is a constant.")
    _, column_count = compute_grid_shape(model)
    width = max(_MIN_FIGURE_WIDTH, _MAX_FIGURE_WIDTH * column_count / MAX_GRID_COLUMNS)
    figure.set_size_inches(width, _compute_response_height(model))
    draw_response_grid(figure, model, X, y)
    return figure


def _format_title_lines(model: Model) -> list[str]:
    """The wrapped equation, or only its size if it is too long for a title."""
    lines = wrap_equation(model, _TITLE_LINE_LENGTH)
    if sum(map(len, lines)) > _MAX_TITLE_LENGTH:
        return [f"{model.target} = a formula of {model.size:,} nodes"]
    return lines


def _compute_response_height(model: Model) -> float:
    row_count, _ = compute_grid_shape(model)
    return _RESPONSE_TITLE_HEIGHT + max(_RESPONSE_ROW_HEIGHT * row_count, _MIN_RESPONSE_GRID_HEIGHT)
