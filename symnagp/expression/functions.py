"""The operators that SymPy lacks, or whose SymPy classes do not survive `diff` and `lambdify`.

Columns are plain Symbols, which SymPy takes to be complex. The functions here are those of real operands, and a jump
has the derivative 0 instead of a DiracDelta. SymPy's printers select by class name, so a subclass keeps the name of its
base class. `sympy.lambdify` finds the NumPy implementation of any other function in `_imp_`.
"""

import math
from typing import Any, ClassVar

import numpy as np
import sympy
from mpmath.libmp import prec_to_dps

from symnagp.tape.rules import PROTECTED_DIVISION_THRESHOLD

_MAX_EXP_OFFSET = 100  # a derivative has powers of the factor exp(offset), and exp(710) overflows


class _RealFunction(sympy.Function):
    """A function whose `eval` applies when its operands are numbers, and which has no complex extension."""

    def _eval_derivative(self, symbol: sympy.Symbol) -> sympy.Expr:
        return sympy.Function._eval_derivative(self, symbol)  # the chain rule, with `fdiff`

    def _eval_evalf(self, precision: int) -> sympy.Expr:
        return self.func(*(operand.evalf(prec_to_dps(precision) + 1) for operand in self.args))


class sign(_RealFunction, sympy.sign):
    """The derivative of `Abs`."""

    @classmethod
    def eval(cls, operand: sympy.Expr) -> sympy.Expr | None:
        return sympy.sign(operand) if operand.is_number else None

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return sympy.S.Zero


class heaviside(_RealFunction):
    """The unit step in the derivatives of `Min`, `Max` and `protected_div`. `sympy.Heaviside` cannot be subclassed."""

    nargs = 2

    @classmethod
    def eval(cls, operand: sympy.Expr, value_at_zero: sympy.Expr) -> sympy.Expr | None:
        return sympy.Heaviside(operand, value_at_zero) if operand.is_number else None

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return sympy.S.Zero

    @staticmethod
    def _imp_(operand: Any, value_at_zero: Any) -> Any:
        return np.heaviside(np.asarray(operand, float), value_at_zero)


class Abs(_RealFunction, sympy.Abs):
    """The absolute value. The derivative of `sympy.Abs` has unevaluated derivatives of re(x) and im(x)."""

    @classmethod
    def eval(cls, operand: sympy.Expr) -> sympy.Expr | None:
        return sympy.Abs(operand) if operand.is_number else None

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return sign(self.args[0])


class _Extremum(sympy.Expr):
    """The common part of `Min` and `Max`."""

    sympy_class: ClassVar[type]
    direction: ClassVar[int]  # 1 if the largest operand is selected, and -1 if the smallest

    def __new__(cls, *operands: Any, evaluate: bool = True) -> sympy.Expr:
        # SymPy's evaluation compares `cls` with its own two classes, so in a subclass it selects the wrong operand.
        if evaluate and all(sympy.sympify(operand, strict=True).is_number for operand in operands):
            return cls.sympy_class(*operands)
        return super().__new__(cls, *operands, evaluate=False)

    def _eval_derivative(self, symbol: sympy.Symbol) -> sympy.Expr:
        first, others = self.args[0], self.func(*self.args[1:])
        margin = self.direction * (first - others)
        return heaviside(margin, 1) * first.diff(symbol) + heaviside(-margin, 0) * others.diff(symbol)


class Min(_Extremum, sympy.Min):
    sympy_class = sympy.Min
    direction = -1


class Max(_Extremum, sympy.Max):
    sympy_class = sympy.Max
    direction = 1


class protected_div(_RealFunction):
    """Koza's protected division: numerator / denominator, or 1 where |denominator| is at most 1e-6."""

    nargs = 2

    @classmethod
    def eval(cls, numerator: sympy.Expr, denominator: sympy.Expr) -> sympy.Expr | None:
        if not denominator.is_comparable:
            return None
        return numerator / denominator if abs(denominator) > PROTECTED_DIVISION_THRESHOLD else sympy.S.One

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        denominator = self.args[1]
        is_unprotected = heaviside(Abs(denominator) - PROTECTED_DIVISION_THRESHOLD, 0)
        # An ordinary quotient would make the product 0 * inf where the denominator is 0.
        return is_unprotected * protected_div(1 if argindex == 1 else -self, denominator)

    @staticmethod
    def _imp_(numerator: Any, denominator: Any) -> Any:
        is_near_zero = np.abs(denominator) <= PROTECTED_DIVISION_THRESHOLD
        return np.where(is_near_zero, 1.0, numerator / np.where(is_near_zero, 1.0, denominator))


class cbrt(_RealFunction):
    """The real cube root. `sympy.cbrt` is the principal root, which is complex for a negative operand."""

    nargs = 1

    @classmethod
    def eval(cls, operand: sympy.Expr) -> sympy.Expr | None:
        return sympy.sign(operand) * sympy.cbrt(abs(operand)) if operand.is_comparable else None

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return 1 / (3 * self**2)

    @staticmethod
    def _imp_(operand: Any) -> Any:
        return np.cbrt(np.asarray(operand, float))  # `sympy.nsolve` passes mpmath numbers


class exp(_RealFunction):
    """The exponential of an operand with a large offset.

    When `sympy.exp` is differentiated or its symbols are renamed, it turns the offset into a factor, which can
    overflow: exp(-0.5*(x - 2000)) becomes 2e434*exp(-0.5*x).
    """

    nargs = 1

    @classmethod
    def eval(cls, operand: sympy.Expr) -> sympy.Expr | None:
        return sympy.exp(operand) if operand.is_number else None

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return self


def has_large_offset(expr: sympy.Expr) -> bool:
    """Whether the exponential of the constant term of `expr` is large or small enough to risk overflow."""
    return abs(_compute_constant_term(expr)) > _MAX_EXP_OFFSET


def _compute_constant_term(expr: sympy.Expr) -> float:
    """The number that expanding the outer sums and products of `expr` gives."""
    if expr.is_Number:
        return float(expr)
    if expr.is_Add or expr.is_Mul:
        return (sum if expr.is_Add else math.prod)(map(_compute_constant_term, expr.args))
    is_reciprocal = expr.is_Pow and expr.exp == -1 and expr.base.is_Number and not expr.base.is_zero
    return 1 / float(expr.base) if is_reciprocal else 0.0
