"""Constructors of unevaluated SymPy nodes.

They bypass SymPy's automatic simplification, so x/x stays x/x and a node takes about a microsecond to build.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from math import isclose

import sympy
from mpmath.libmp import from_float
from sympy.core.operations import LatticeOp

FLOAT_PRECISION = 53  # bits in the significand of a float64
EXACT_INTEGER_LIMIT = 2**FLOAT_PRECISION  # a float64 represents every integer below this
_MAX_DENOMINATOR = 10_000
_ROUNDING_TOLERANCE = 4e-16  # relative; about two units in the last place


def build_node(head: type, *operands: sympy.Expr) -> sympy.Expr:
    """Build `head(*operands)` without evaluating it or reordering the operands."""
    expr = sympy.Expr.__new__(head, *operands)
    if head is sympy.Add or head is sympy.Mul or head is sympy.Pow:
        expr.is_commutative = True
    elif issubclass(head, LatticeOp):  # Min and Max
        expr._argset = operands
    return expr


def make_float(value: float) -> sympy.Float:
    """Return a Float, which stands for a fitted constant, with the full precision of `value`."""
    return sympy.Float._new(from_float(float(value)), FLOAT_PRECISION, zero=False)


@lru_cache(maxsize=1024)
def make_exact_number(value: float) -> sympy.Expr:
    """Return the integer or simple fraction that equals `value` up to rounding, or a Float if there is none."""
    if abs(value) < EXACT_INTEGER_LIMIT:
        fraction = Fraction(value).limit_denominator(_MAX_DENOMINATOR)
        if isclose(fraction, value, rel_tol=_ROUNDING_TOLERANCE):
            return sympy.Rational(fraction.numerator, fraction.denominator)
    return make_float(value)


def make_symbols(names: Sequence[str]) -> tuple[sympy.Symbol, ...]:
    """Return one Symbol for each of `names`. Unlike `sympy.symbols`, this does not parse the names."""
    return tuple(sympy.Symbol(name) for name in names)
