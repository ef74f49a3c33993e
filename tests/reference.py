"""A slow reference evaluator, and seeded random formulas on which to compare the kernels with it."""

import numpy as np
import sympy

from symnagp.expression.nodes import make_float
from symnagp.expression.operators import ALL_OPERATORS

SYMBOLS = sympy.symbols("a b c")

_LEAF_PROBABILITY = 0.1
_VARIABLE_PROBABILITY = 0.7  # that a leaf is a variable and not a constant

# By SymPy class name. Every other class has the name of its NumPy function.
_NUMPY_FUNCTIONS = {
    "Add": lambda *operands: sum(operands),
    "Mul": lambda *operands: np.prod(operands, axis=0),
    "Min": lambda *operands: np.min(operands, axis=0),
    "Max": lambda *operands: np.max(operands, axis=0),
    "Pow": np.power,
    "Abs": np.abs,
    "protected_div": lambda a, b: np.where(np.abs(b) <= 1e-6, 1.0, a / b),
}


def evaluate_reference(expr, X, symbols=SYMBOLS):
    """Evaluate the SymPy tree `expr` recursively with NumPy. Column i of `X` holds the values of `symbols[i]`."""
    if expr.is_Symbol:
        return X[:, list(symbols).index(expr)]
    if not expr.args:
        return np.full(len(X), float(expr))
    name = type(expr).__name__
    function = _NUMPY_FUNCTIONS.get(name) or getattr(np, name)
    with np.errstate(all="ignore"):
        return function(*(evaluate_reference(operand, X, symbols) for operand in expr.args))


def draw_formula(rng, depth=3, operators=ALL_OPERATORS, symbols=SYMBOLS):
    """Return a random unevaluated tree with at most `depth` levels of `operators`."""
    if depth == 0 or rng.random() < _LEAF_PROBABILITY:
        return _draw_leaf(rng, symbols)
    operator = operators[rng.integers(len(operators))]
    return operator.build_expr(*(draw_formula(rng, depth - 1, operators, symbols) for _ in range(operator.arity)))


def _draw_leaf(rng, symbols):
    if rng.random() < _VARIABLE_PROBABILITY:
        return symbols[rng.integers(len(symbols))]
    return make_float(rng.uniform(-2, 2))
