"""Text tables of models and of their metrics."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from symnagp.cli import terminal
from symnagp.model.metrics import METRIC_LABELS, Metrics
from symnagp.model.model import Model
from symnagp.model.text_table import TextTable
from symnagp.plotting.labels import get_objective_metric

_MAX_FRONT_ROWS = 12
_MIN_FIXED_POINT_R2 = -1000  # a lower R² would make its column too wide with four decimals


class MetricsRow(NamedTuple):
    predictor: str  # such as "linear regression"
    scored_rows: str  # such as "206 held out"
    metrics: Metrics | None


def sample_front(front: Sequence[Model], selected: Model) -> list[Model]:
    """The members of `front` to print. They always include the smallest, the largest and `selected`."""
    members = list(front)
    metric_name = get_objective_metric(selected)

    def compute_importance(index: int) -> float:
        """The relative error reduction over the previous member, times the log size ratio to the next member."""
        previous, member, following = members[index - 1 : index + 2]
        if has_same_formula(member, selected):
            return math.inf
        previous_error = getattr(previous.metrics, metric_name) or 1
        error_reduction = 1 - getattr(member.metrics, metric_name) / previous_error
        return error_reduction * math.log(following.size / member.size)

    while len(members) > _MAX_FRONT_ROWS:
        del members[min(range(1, len(members) - 1), key=compute_importance)]
    return members


def print_model_table(title: str, models: Sequence[Model], selected: Model | None = None) -> None:
    """Print the size, metrics and formula of each of `models`, with an asterisk before `selected`."""
    metric_names = [name for name in get_metric_names(models[0]) if name != "max_error"]
    rows = []
    for model in models:
        marker = "*" if selected is not None and has_same_formula(model, selected) else ""
        rows.append((marker, str(model.size), *_format_metrics(model.metrics, metric_names), str(model)))
    headers = ("", "size", *(METRIC_LABELS[name] for name in metric_names), "formula")
    alignments = ">" * (len(headers) - 1) + "<"
    terminal.print_message(f"\n{title}")
    terminal.print_table(TextTable(headers, rows, alignments).to_text())


def print_metrics_table(rows: Sequence[MetricsRow], metric_names: Sequence[str]) -> None:
    cells = [(row.predictor, row.scored_rows, *_format_metrics(row.metrics, metric_names)) for row in rows]
    headers = ("", "rows", *(METRIC_LABELS[name] for name in metric_names))
    alignments = "<" + ">" * (len(headers) - 1)
    terminal.print_table(TextTable(headers, cells, alignments).to_text())


def get_metric_names(model: Model) -> list[str]:
    """The names of the printable fields of `model.metrics` that have a value."""
    return [name for name in METRIC_LABELS if getattr(model.metrics, name, None) is not None]


def has_same_formula(first: Model, second: Model) -> bool:
    """Whether the tapes are identical. Unlike `==`, this ignores the names of the features and of the target."""
    return first.tape.tobytes() == second.tape.tobytes()


def _format_metrics(metrics: Metrics | None, metric_names: Sequence[str]) -> list[str]:
    return [_format_metric(name, getattr(metrics, name, None)) for name in metric_names]


def _format_metric(name: str, value: float | None) -> str:
    if value is None:
        return ""
    if name == "r2" and value > _MIN_FIXED_POINT_R2:
        return f"{value:z.4f}"
    return f"{value:.4g}"
