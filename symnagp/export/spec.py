"""The input of every exporter."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import sympy

from symnagp.data.schema import FeatureSchema
from symnagp.export.print_tree import iter_postorder
from symnagp.expression.functions import protected_div


@dataclass(frozen=True, eq=False)
class ExportSpec:
    """The formula of a model and the description of its inputs."""

    expr: sympy.Expr
    symbols: tuple[sympy.Symbol, ...]  # one for each column of the feature matrix
    target: str
    ranges: np.ndarray | None  # the (low, high) of each column in training
    schema: FeatureSchema  # has the training table's names, which differ from the symbols' after `Model.rename`

    @cached_property
    def symbol_names(self) -> tuple[str, ...]:
        return tuple(symbol.name for symbol in self.symbols)

    @cached_property
    def used_columns(self) -> list[int]:
        """The indices of the columns that the formula reads, ascending."""
        used_symbols = {node for node in iter_postorder(self.expr) if node.is_Symbol}
        return [column for column, symbol in enumerate(self.symbols) if symbol in used_symbols]

    @cached_property
    def date_columns(self) -> list[int]:
        """Those of `used_columns` that are days since an origin."""
        return [column for column in self.used_columns if self.schema.get_unit(column).origin]

    @cached_property
    def has_protected_division(self) -> bool:
        return any(type(node) is protected_div for node in iter_postorder(self.expr))

    def add_unfitted_constants(self) -> ExportSpec:
        """Return a copy with an extra column for each named constant that has no value yet."""
        known_symbols = set(self.symbols)
        used_symbols = dict.fromkeys(node for node in iter_postorder(self.expr) if node.is_Symbol)
        constants = [symbol for symbol in used_symbols if symbol not in known_symbols]
        schema = replace(self.schema, names=(*self.schema.names, *(symbol.name for symbol in constants)))
        return replace(self, symbols=(*self.symbols, *constants), schema=schema)
