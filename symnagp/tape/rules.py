"""The rules of each operator: its value, its derivative, and interval bounds on both.

Values and derivatives are computed for a block of rows at a time. An opcode that lacks a rule raises an error.
"""

import math

import numpy as np

from symnagp.numerics import elementary
from symnagp.numerics.arrays import copy_array, fill_array
from symnagp.numerics.intervals import (
    UNBOUNDED,
    Interval,
    add_intervals,
    compute_abs_bounds,
    compute_cos_bounds,
    compute_hull,
    compute_power_bounds,
    compute_sin_bounds,
    contains_phase,
    make_interval,
    multiply_intervals,
    scale_interval,
)
from symnagp.numerics.jit import compile_helper
from symnagp.tape import opcodes as op

PROTECTED_DIVISION_THRESHOLD = 1e-6  # protected division gives 1 where the denominator's magnitude is at most this
_MAX_MULTIPLIED_EXPONENT = 16


@compile_helper
def evaluate_unary(opcode: int, exponent: float, a: float) -> float:
    """The operator's value at one number. `exponent` is that of a POWER."""
    if opcode == op.POWER:
        return a**exponent
    if opcode == op.EXP:
        return math.exp(a)
    if opcode == op.LOG:
        return math.log(a)
    if opcode == op.SIN:
        return math.sin(a)
    if opcode == op.COS:
        return math.cos(a)
    if opcode == op.TAN:
        return math.tan(a)
    if opcode == op.TANH:
        return math.tanh(a)
    if opcode == op.ASIN:
        return math.asin(a)
    if opcode == op.ACOS:
        return math.acos(a)
    if opcode == op.ATAN:
        return math.atan(a)
    if opcode == op.ABS:
        return abs(a)
    if opcode == op.CBRT:
        return np.cbrt(a)
    raise NotImplementedError("evaluate_unary has no rule for this opcode.")


@compile_helper
def _raise_by_multiplication(out: np.ndarray, a: np.ndarray, exponent: float) -> None:
    """out = a**exponent, for a nonzero multiple of 1/2."""
    multiplication_count = int(abs(exponent))
    if exponent % 1:
        for row in range(len(out)):
            out[row] = math.sqrt(a[row])
    else:
        multiplication_count -= 1
        copy_array(out, a)
    for _ in range(multiplication_count):
        for row in range(len(out)):
            out[row] *= a[row]
    if exponent < 0:
        for row in range(len(out)):
            out[row] = 1.0 / out[row]


@compile_helper
def _are_angles_reducible(angles: np.ndarray) -> bool:
    large_count = 0
    for row in range(len(angles)):
        large_count += abs(angles[row]) > elementary.MAX_ANGLE
    return large_count == 0


@compile_helper
def apply_unary(opcode: int, exponent: float, out: np.ndarray, a: np.ndarray) -> None:
    """out = op(a). Common operators have a vectorized loop, and the others use `evaluate_unary`."""
    if opcode == op.POWER and exponent % 0.5 == 0 and 0 < abs(exponent) <= _MAX_MULTIPLIED_EXPONENT:
        _raise_by_multiplication(out, a, exponent)
    elif opcode == op.EXP:
        for row in range(len(out)):
            out[row] = elementary.exp(a[row])
    elif opcode == op.LOG:
        for row in range(len(out)):
            out[row] = elementary.log(a[row])
    elif opcode == op.TANH:
        for row in range(len(out)):
            out[row] = elementary.tanh(a[row])
    elif opcode == op.SIN and _are_angles_reducible(a):
        for row in range(len(out)):
            out[row] = elementary.sin(a[row])
    elif opcode == op.COS and _are_angles_reducible(a):
        for row in range(len(out)):
            out[row] = elementary.cos(a[row])
    else:
        for row in range(len(out)):
            out[row] = evaluate_unary(opcode, exponent, a[row])


@compile_helper
def _apply_pow(out: np.ndarray, b: np.ndarray) -> None:
    """out = out**b, as the vectorized exp(b*log(out)) unless some row is a special case of pow."""
    special_count = 0
    for row in range(len(out)):
        is_nonfinite_power_of_one = (out[row] == 1) & (b[row] - b[row] != 0)
        special_count += (out[row] < 0) | is_nonfinite_power_of_one | (b[row] == 0)
    if special_count:
        for row in range(len(out)):
            out[row] = out[row] ** b[row]
    else:
        for row in range(len(out)):
            out[row] = elementary.exp(b[row] * elementary.log(out[row]))


@compile_helper
def apply_binary(opcode: int, out: np.ndarray, b: np.ndarray) -> None:
    """out = op(out, b)."""
    if opcode == op.ADD:
        for row in range(len(out)):
            out[row] += b[row]
    elif opcode == op.MUL:
        for row in range(len(out)):
            out[row] *= b[row]
    elif opcode == op.SUB:
        for row in range(len(out)):
            out[row] -= b[row]
    elif opcode == op.MIN or opcode == op.MAX:
        for row in range(len(out)):
            is_nan = out[row] != out[row]
            is_extreme = out[row] < b[row] if opcode == op.MIN else out[row] > b[row]
            out[row] = out[row] if is_nan | is_extreme else b[row]
    elif opcode == op.POW:
        _apply_pow(out, b)
    elif opcode == op.PROTECTED_DIV:
        for row in range(len(out)):
            out[row] = 1.0 if abs(b[row]) <= PROTECTED_DIVISION_THRESHOLD else out[row] / b[row]
    else:
        raise NotImplementedError("apply_binary has no rule for this opcode.")


@compile_helper
def differentiate_unary(opcode: int, exponent: float, out: np.ndarray, a: np.ndarray, value: np.ndarray) -> None:
    """out = op'(a), given value = op(a). The derivative of a power at 0 is taken to be 0."""
    if opcode == op.POWER or opcode == op.CBRT:
        factor = exponent if opcode == op.POWER else 1 / 3
        for row in range(len(out)):
            out[row] = factor * value[row] / a[row] if a[row] != 0 else 0.0
    elif opcode == op.EXP:
        copy_array(out, value)
    elif opcode == op.LOG:
        _raise_by_multiplication(out, a, -1.0)
    elif opcode == op.SIN:
        apply_unary(op.COS, 0.0, out, a)
    elif opcode == op.COS:
        apply_unary(op.SIN, 0.0, out, a)
        for row in range(len(out)):
            out[row] = -out[row]
    elif opcode == op.TAN or opcode == op.TANH:
        sign = 1.0 if opcode == op.TAN else -1.0
        for row in range(len(out)):
            out[row] = 1.0 + sign * value[row] * value[row]
    elif opcode == op.ASIN or opcode == op.ACOS:
        sign = 1.0 if opcode == op.ASIN else -1.0
        for row in range(len(out)):
            out[row] = sign / math.sqrt(max(1.0 - a[row] * a[row], 1e-16))
    elif opcode == op.ATAN:
        for row in range(len(out)):
            out[row] = 1.0 / (1.0 + a[row] * a[row])
    elif opcode == op.ABS:
        for row in range(len(out)):
            out[row] = math.copysign(1.0, a[row])
    else:
        raise NotImplementedError("differentiate_unary has no rule for this opcode.")


@compile_helper
def differentiate_binary(
    opcode: int, is_left: bool, out: np.ndarray, a: np.ndarray, b: np.ndarray, value: np.ndarray
) -> None:
    """out = the derivative of value = op(a, b) with respect to `a` if `is_left`, and otherwise to `b`.

    For MIN and MAX, `a` is the operand to differentiate by. The backward pass handles ADD and MUL itself.
    """
    if opcode == op.POW and is_left:
        for row in range(len(out)):
            out[row] = b[row] * value[row] / a[row] if a[row] != 0 else 0.0
    elif opcode == op.POW:
        for row in range(len(out)):
            out[row] = value[row] * elementary.log(a[row]) if a[row] > 0 else 0.0
    elif opcode == op.MIN or opcode == op.MAX:
        for row in range(len(out)):
            out[row] = a[row] == value[row]
    elif opcode == op.SUB:
        fill_array(out, 1.0 if is_left else -1.0)
    elif opcode == op.PROTECTED_DIV:
        for row in range(len(out)):
            numerator = 1.0 if is_left else -value[row]
            out[row] = numerator / b[row] if abs(b[row]) > PROTECTED_DIVISION_THRESHOLD else 0.0
    else:
        raise NotImplementedError("differentiate_binary has no rule for this opcode.")


@compile_helper
def _is_monotonic(opcode: int) -> bool:
    return (
        opcode == op.EXP
        or opcode == op.LOG
        or opcode == op.TANH
        or opcode == op.ASIN
        or opcode == op.ACOS
        or opcode == op.ATAN
        or opcode == op.CBRT
    )


@compile_helper
def compute_unary_bounds(opcode: int, exponent: float, a: Interval) -> Interval:
    if opcode == op.POWER:
        return compute_power_bounds(a, exponent)
    if opcode == op.SIN:
        return compute_sin_bounds(a)
    if opcode == op.COS:
        return compute_cos_bounds(a)
    if opcode == op.ABS:
        return compute_abs_bounds(a)
    if opcode == op.TAN and contains_phase(a, math.pi / 2, math.pi):
        return UNBOUNDED
    if opcode == op.TAN or _is_monotonic(opcode):
        return make_interval(evaluate_unary(opcode, 0.0, a[0]), evaluate_unary(opcode, 0.0, a[1]))
    raise NotImplementedError("compute_unary_bounds has no rule for this opcode.")


@compile_helper
def compute_binary_bounds(opcode: int, a: Interval, b: Interval) -> Interval:
    if opcode == op.ADD:
        return add_intervals(a, b)
    if opcode == op.SUB:
        return add_intervals(a, (-b[1], -b[0]))
    if opcode == op.MUL:
        return multiply_intervals(a, b)
    if opcode == op.MIN:
        return min(a[0], b[0]), min(a[1], b[1])
    if opcode == op.MAX:
        return max(a[0], b[0]), max(a[1], b[1])
    if opcode == op.POW:
        if a[0] < 0 and b[0] != b[1]:
            return UNBOUNDED
        return compute_hull(compute_power_bounds(a, b[0]), compute_power_bounds(a, b[1]))
    if opcode == op.PROTECTED_DIV:
        if compute_abs_bounds(b)[0] > PROTECTED_DIVISION_THRESHOLD:
            return multiply_intervals(a, compute_power_bounds(b, -1.0))
        max_reciprocal = 1 / PROTECTED_DIVISION_THRESHOLD
        return compute_hull(multiply_intervals(a, (-max_reciprocal, max_reciprocal)), (1.0, 1.0))
    raise NotImplementedError("compute_binary_bounds has no rule for this opcode.")


@compile_helper
def compute_unary_derivative_bounds(opcode: int, exponent: float, a: Interval, value: Interval) -> Interval:
    """Bounds on op'(a), given bounds on value = op(a)."""
    if opcode == op.POWER:
        return scale_interval(exponent, compute_power_bounds(a, exponent - 1))
    if opcode == op.EXP:
        return value
    if opcode == op.LOG:
        return compute_power_bounds(a, -1.0)
    if opcode == op.SIN:
        return compute_cos_bounds(a)
    if opcode == op.COS:
        return scale_interval(-1.0, compute_sin_bounds(a))
    if opcode == op.TAN or opcode == op.TANH:
        sign = 1.0 if opcode == op.TAN else -1.0
        return add_intervals((1.0, 1.0), scale_interval(sign, compute_power_bounds(value, 2.0)))
    if opcode == op.ABS:
        low = 1.0 if a[0] >= 0 else -1.0
        high = -1.0 if a[1] < 0 else 1.0
        return low, high
    if opcode == op.CBRT:
        return scale_interval(1 / 3, compute_power_bounds(value, -2.0))
    min_square, max_square = compute_power_bounds(a, 2.0)
    if opcode == op.ATAN:
        return 1 / (1 + max_square), 1 / (1 + min_square)
    if opcode == op.ASIN or opcode == op.ACOS:
        sign = 1.0 if opcode == op.ASIN else -1.0
        return scale_interval(sign, compute_power_bounds((1 - max_square, 1 - min_square), -0.5))
    raise NotImplementedError("compute_unary_derivative_bounds has no rule for this opcode.")


@compile_helper
def compute_binary_derivative_bounds(opcode: int, a: Interval, b: Interval, da: Interval, db: Interval) -> Interval:
    """Bounds on the derivative of op(a, b), given bounds `da` and `db` on the derivatives of its operands."""
    if opcode == op.ADD or opcode == op.SUB:
        return compute_binary_bounds(opcode, da, db)
    if opcode == op.MIN or opcode == op.MAX:
        return compute_hull(da, db)
    if opcode == op.MUL:
        return add_intervals(multiply_intervals(da, b), multiply_intervals(a, db))
    if opcode == op.POW:
        by_base = multiply_intervals(b, compute_binary_bounds(op.POW, a, (b[0] - 1, b[1] - 1)))
        by_exponent = multiply_intervals(compute_binary_bounds(op.POW, a, b), compute_unary_bounds(op.LOG, 0.0, a))
        return add_intervals(multiply_intervals(by_base, da), multiply_intervals(by_exponent, db))
    if opcode == op.PROTECTED_DIV:
        is_unprotected = compute_abs_bounds(b)[0] > PROTECTED_DIVISION_THRESHOLD
        reciprocal = compute_power_bounds(b, -1.0) if is_unprotected else UNBOUNDED
        quotient = multiply_intervals(a, reciprocal)
        return multiply_intervals(reciprocal, compute_binary_bounds(op.SUB, da, multiply_intervals(quotient, db)))
    raise NotImplementedError("compute_binary_derivative_bounds has no rule for this opcode.")
