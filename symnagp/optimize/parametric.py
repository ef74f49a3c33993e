"""A formula with named parameters. One parameter may occur at several nodes, as in a*x/(a + x)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy

from symnagp.data.batch import Batch
from symnagp.expression.conversion import to_tape
from symnagp.optimize.linearization import compute_gram
from symnagp.tape.accessors import (
    find_nodes,
    get_node_values,
    list_variable_references,
    replace_leaves,
    replace_variables,
)
from symnagp.tape.layout import Tape
from symnagp.tape.opcodes import CONSTANT, VARIABLE


@dataclass(frozen=True, eq=False)
class ParametricExpression:
    tape: Tape  # parameter i is variable feature_count + i; the tape's numbers are not fitted
    feature_count: int
    names: tuple[str, ...]  # of the parameters

    @classmethod
    def from_expr(cls, expr: sympy.Expr, symbols: Sequence[sympy.Symbol]) -> ParametricExpression:
        """Every Symbol that is not one of `symbols` is a parameter. They are matched by name, not by assumptions."""
        index_by_name = {symbol.name: index for index, symbol in enumerate(symbols)}
        used_symbols = _list_symbols(expr)
        for symbol in used_symbols:
            index_by_name.setdefault(symbol.name, len(index_by_name))
        tape = to_tape(expr, used_symbols)
        indices = np.array([index_by_name[symbol.name] for symbol in used_symbols])
        tape = replace_variables(tape, indices[list_variable_references(tape)])
        return cls(tape, len(symbols), tuple(index_by_name)[len(symbols) :])

    @classmethod
    def from_constants(cls, tape: Tape, feature_count: int) -> ParametricExpression:
        """Every fitted constant of `tape` becomes a parameter of its own: c1, c2 and so on."""
        nodes = find_nodes(tape, CONSTANT)
        names = tuple(f"c{index + 1}" for index in range(len(nodes)))
        return cls(replace_leaves(tape, nodes, VARIABLE, feature_count + np.arange(len(nodes))), feature_count, names)

    @cached_property
    def nodes(self) -> np.ndarray:
        """The nodes at which a parameter occurs."""
        return find_nodes(self.tape, VARIABLE)[list_variable_references(self.tape) >= self.feature_count]

    @cached_property
    def parameter_indices(self) -> np.ndarray:
        """The parameter at each of `nodes`."""
        return get_node_values(self.tape, self.nodes).astype(int) - self.feature_count

    @cached_property
    def representatives(self) -> np.ndarray:
        """The first node of each parameter."""
        return self.nodes[np.unique(self.parameter_indices, return_index=True)[1]]

    @cached_property
    def ties(self) -> np.ndarray:
        """A (node, representative) row for each further occurrence of a parameter."""
        pairs = np.column_stack([self.nodes, self.representatives[self.parameter_indices]])
        return pairs[pairs[:, 0] != pairs[:, 1]]

    def bind_parameters(self, values: np.ndarray) -> Tape:
        """The tape with a fitted constant for each parameter."""
        return self.bind_nodes(values[self.parameter_indices])

    def bind_nodes(self, node_values: np.ndarray) -> Tape:
        """The tape with a fitted constant for each of `nodes`, so that tied ones may differ."""
        return replace_leaves(self.tape, self.nodes, CONSTANT, node_values)

    def compute_gram(self, values: np.ndarray, batch: Batch) -> np.ndarray:
        """The Gram matrix at these parameter values, in the order of `names`."""
        nodes = np.append(self.representatives, len(self.tape))
        return compute_gram(self.bind_parameters(values), nodes, self.ties, batch)


def _list_symbols(expr: sympy.Expr) -> list[sympy.Symbol]:
    """The distinct Symbols from left to right. It does not recurse, so any depth works."""
    symbols: dict[sympy.Symbol, None] = {}
    stack = [expr]
    while stack:
        subexpr = stack.pop()
        if subexpr.is_Symbol:
            symbols[subexpr] = None
        stack.extend(reversed(subexpr.args))
    return list(symbols)
