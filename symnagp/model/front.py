"""The Pareto front: the best model of each size."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from symnagp.model.export_mixin import ExportMixin
from symnagp.model.metrics import METRIC_LABELS, Metrics
from symnagp.model.text_table import TextTable
lazy from symnagp.export.latex import to_latex_table

_TABLE_METRICS = ("rmse", "r2", "relative_rmse", "reduced_chi2")


class LazySequence[T](Sequence[T]):
    """An immutable sequence. If `items` is a function, it is called when the sequence is first read or pickled."""

    def __init__(self, items: Iterable[T] | Callable[[], Iterable[T]]) -> None:
        self._source = items if callable(items) else tuple(items)

    @property
    def _items(self) -> tuple[T, ...]:
        if callable(self._source):
            self._source = tuple(self._source())  # releases what the function refers to, such as the training rows
        return self._source

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: Any) -> Any:
        return type(self)(self._items[index]) if isinstance(index, slice) else self._items[index]

    def __reduce__(self) -> tuple:
        return type(self), (self._items,)


class Front[M: ExportMixin](LazySequence[M]):
    """Models by increasing size and decreasing training error. It prints as a table."""

    def within(self, size: int) -> M:
        """The best model of at most `size` nodes."""
        models = [model for model in self if model.size <= size]
        if not models:
            hint = f" The smallest has {self[0].size}." if self else ""
            raise ValueError(f"No formula of the front has at most {size} nodes.{hint}")
        return models[-1]

    def latex(self) -> str:
        """The front as a LaTeX table."""
        return to_latex_table(self)

    def __repr__(self) -> str:
        return self._build_table().to_text()

    def _repr_html_(self) -> str:
        return self._build_table().to_html()

    def _build_table(self) -> TextTable:
        names = [name for name in _TABLE_METRICS if any(_format_metric(model.metrics, name) for model in self)]
        headers = ("size", *(METRIC_LABELS[name] for name in names), "formula")
        rows = [
            (str(model.size), *(_format_metric(model.metrics, name) for name in names), str(model)) for model in self
        ]
        return TextTable(headers, rows, ">" * (len(headers) - 1) + "<")


def _format_metric(metrics: Metrics | None, name: str) -> str:
    value = getattr(metrics, name, None)
    if value is None:
        return ""
    return f"{value:z.4f}" if name == "r2" else f"{value:.4g}"
