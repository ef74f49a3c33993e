"""Text that describes a model in plots and in the terminal: its objective metric and the wrapped equation."""

from symnagp.export.escaping import escape_control_characters
from symnagp.model.model import Model

_CONTINUATION_INDENT = "   "


def get_objective_metric(model: Model) -> str:
    """The name of the metric that the search for `model` minimized, which decreases along its front."""
    for metric in ("reduced_chi2", "relative_rmse"):
        if getattr(model.metrics, metric, None):
            return metric
    return "rmse"


def wrap_equation(model: Model, width: float) -> list[str]:
    """The lines of "target = formula", broken before + or - to fit in `width` characters where possible."""
    text = f"{escape_control_characters(model.target)} = {model}"
    lines = []
    while len(text) > width:
        index = _find_line_break(text, width)
        if index is None:
            break
        lines.append(text[:index])
        text = _CONTINUATION_INDENT + text[index:]
    return [*lines, text]


def _find_line_break(text: str, width: float) -> int | None:
    """The index of the last, least deeply parenthesized + or - between a third of `width` and `width`, or None."""

    def compute_depth(index: int) -> int:
        return text.count("(", 0, index) - text.count(")", 0, index)

    candidates = [index for index in range(int(width / 3), int(width)) if text.startswith((" + ", " - "), index)]
    return min(reversed(candidates), key=compute_depth, default=None)
