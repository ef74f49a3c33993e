"""A model's fitted constants, with their standard errors and confidence intervals."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import sympy

from symnagp.model.rounding import round_numbers
from symnagp.model.text_table import TextTable
from symnagp.optimize.objective import Objective
from symnagp.optimize.parametric import ParametricExpression
from symnagp.optimize.standard_errors import compute_critical_value, compute_standard_errors
lazy from symnagp.export.print_tree import build_display_tree
lazy from symnagp.export.printer import format_number

MAX_ESTIMATED_CONSTANTS = 200  # with more, standard errors are not computed

_MAX_DISPLAYED_DIGITS = 15
_DEFAULT_RELATIVE_PRECISION = 1e-4  # for displaying a value that has no finite standard error


class Constant(NamedTuple):
    name: str
    value: float
    error: float  # the standard error: infinite if the constant is not identifiable, and NaN if it is unknown
    low: float  # the endpoints of the 95% confidence interval
    high: float

    @property
    def determined(self) -> bool:
        return not math.isinf(self.error)


@dataclass(frozen=True, repr=False)
class Constants(Sequence[Constant]):
    """The constants in printed order, indexed by position or by name. It prints as a table."""

    names: tuple[str, ...] = ()
    values: tuple[float, ...] = ()
    standard_errors: tuple[float, ...] = ()
    degrees_of_freedom: int = 0
    digits: int | None = None  # to which a rounded model reports `values`; the intervals are not rounded

    @classmethod
    def from_values(cls, names: tuple[str, ...], values: np.ndarray, degrees_of_freedom: int = 0) -> Constants:
        """Constants with unknown standard errors."""
        return cls(names, tuple(values.tolist()), (math.nan,) * len(names), degrees_of_freedom)

    @classmethod
    def from_fit(cls, expression: ParametricExpression, values: np.ndarray, objective: Objective) -> Constants:
        if not 0 < len(expression.nodes) <= MAX_ESTIMATED_CONSTANTS:
            return cls.from_values(expression.names, values, objective.dataset.row_count - len(values))
        gram = expression.compute_gram(values, objective.batch)
        standard_errors, degrees_of_freedom = compute_standard_errors(gram, objective)
        return cls(expression.names, tuple(values.tolist()), tuple(standard_errors.tolist()), degrees_of_freedom)

    def round_values(self, digits: int) -> Constants:
        return replace(self, digits=min(digits, self.digits or digits))

    def sort_as_printed(
        self, expr: sympy.Expr, symbols: Sequence[sympy.Symbol], printed_values: Sequence[float]
    ) -> Constants:
        """The values in the order in which `expr` prints them, as `printed_values`. The names keep their order."""
        order = _find_printed_order(expr, symbols, printed_values)
        values = tuple(self.values[index] for index in order)
        return replace(self, values=values, standard_errors=tuple(self.standard_errors[index] for index in order))

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return list(self)[key]
        if isinstance(key, str) and key not in self.names:
            raise KeyError(f"The model has no constant named {key!r}.")
        index = self.names.index(key) if isinstance(key, str) else key
        value, standard_error = self.values[index], self.standard_errors[index]
        half_width = compute_critical_value(self.degrees_of_freedom) * standard_error
        reported_value = round_numbers([value], self.digits)[0] if self.digits else value
        return Constant(self.names[index], reported_value, standard_error, value - half_width, value + half_width)

    def __repr__(self) -> str:
        return self._build_table().to_text() if self else "The formula has no fitted constants."

    def _repr_html_(self) -> str | None:
        return self._build_table().to_html() if self else None

    def _build_table(self) -> TextTable:
        headers = ("constant", "value", "standard error", "95% interval")
        return TextTable(headers, [_format_row(constant) for constant in self], "<>><")


def _find_printed_order(expr: sympy.Expr, symbols: Sequence[sympy.Symbol], values: Sequence[float]) -> list[int]:
    indices_by_magnitude = defaultdict(list)
    for index, value in enumerate(values):
        indices_by_magnitude[abs(value)].append(index)
    order, stack = [], [build_display_tree(expr, symbols)]
    while stack:
        node = stack.pop()
        stack.extend(reversed(node.args))
        if node.kind == "number" and indices_by_magnitude[node.value]:
            order.append(indices_by_magnitude[node.value].pop(0))
    unprinted = [index for indices in indices_by_magnitude.values() for index in indices]  # such as a factor of 1
    return order + sorted(unprinted)


def _format_row(constant: Constant) -> tuple[str, ...]:
    name, value, standard_error, low, high = constant
    if not math.isfinite(standard_error):
        interval = "unknown" if constant.determined else "not separately determined"
        return name, _format_to_precision(value, _DEFAULT_RELATIVE_PRECISION * value), "", interval
    value_text, error_text, low_text, high_text = (
        _format_to_precision(number, standard_error) for number in (value, standard_error, low, high)
    )
    return name, value_text, error_text, f"{low_text} to {high_text}"


def _format_to_precision(number: float, precision: float) -> str:
    """`number`, down to the decimal position of the second significant digit of `precision`."""
    digits = _MAX_DISPLAYED_DIGITS
    if number and precision and math.isfinite(number):
        digits = min(digits, 2 + max(0, _compute_exponent(number) - _compute_exponent(precision)))
    sign = "-" if number < 0 else ""
    return sign + format_number(round_numbers([abs(number)], digits)[0])


def _compute_exponent(number: float) -> int:
    return math.floor(math.log10(abs(number)))
