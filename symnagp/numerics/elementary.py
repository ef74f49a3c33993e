"""exp, log, sin, cos and tanh without branches or library calls, so that loops over them use vector instructions.

Each is within a few ulps of the C library's result, with the same NaNs and infinities.
"""

import math
from typing import Any

import numpy as np
from numba.extending import intrinsic

from symnagp.numerics.jit import compile_inline

# Beyond this angle the three-part Cody-Waite argument reduction loses digits, so callers use the C library.
MAX_ANGLE = 1e6

_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_PI_HIGH, _PI_MIDDLE, _PI_LOW = 3.1415926534682512, 1.2154201012607932e-10, 4.044532497591901e-21
_ROUNDING_SHIFT = 1.5 * 2.0**52  # adding it rounds to an integer, stored in the low mantissa bits
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))

# Taylor coefficients, highest power first.
_EXPM1 = tuple(1 / math.factorial(k) for k in range(13, 1, -1))
_ATANH = tuple(2 / k for k in range(19, 1, -2))
_SIN = tuple((-1) ** (k // 2) / math.factorial(k) for k in range(21, 1, -2))


def _build_horner_intrinsic(_context: Any, x: Any, coefficients: Any) -> Any:
    """Horner's rule as straight-line code: a loop here would prevent the caller's loop from being vectorized."""

    def generate_code(_target: Any, builder: Any, _signature: Any, args: Any) -> Any:
        total = builder.extract_value(args[1], 0)
        for k in range(1, len(coefficients)):
            total = builder.fadd(builder.fmul(total, args[0]), builder.extract_value(args[1], k))
        return total

    return x(x, coefficients), generate_code


_evaluate_polynomial: Any = intrinsic(_build_horner_intrinsic)


@compile_inline
def _to_bits(x: float) -> Any:
    return np.float64(x).view(np.int64)


@compile_inline
def _from_bits(bits: int) -> Any:
    return np.int64(bits).view(np.float64)


@compile_inline
def _clip_magnitude(x: float, limit: float) -> float:
    """`x` clipped to [-limit, limit]. NaN stays NaN."""
    x = -limit if x < -limit else x
    return limit if x > limit else x


@compile_inline
def _reduce_exp_argument(x: float) -> tuple[int, float]:
    """k and q such that exp(x) = 2**k * (1 + q)."""
    shifted = x * (1 / math.log(2)) + _ROUNDING_SHIFT
    k = shifted - _ROUNDING_SHIFT
    r = x - k * _LN2_HIGH - k * _LN2_LOW
    return _to_bits(shifted) - _to_bits(_ROUNDING_SHIFT), r + r * r * _evaluate_polynomial(r, _EXPM1)


@compile_inline
def exp(x: float) -> float:
    k, q = _reduce_exp_argument(_clip_magnitude(x, 750.0))
    half = k >> 1  # 2**k is split into two factors, so that the product can overflow or be subnormal
    return (1.0 + q) * _from_bits((half + 1023) << 52) * _from_bits((k - half + 1023) << 52)


@compile_inline
def tanh(x: float) -> float:
    k, q = _reduce_exp_argument(40.0 if abs(x) > 20.0 else 2.0 * abs(x))
    scale = _from_bits((k + 1023) << 52)
    expm1 = scale * q + (scale - 1.0)
    return math.copysign(expm1 / (expm1 + 2.0), x)


@compile_inline
def log(x: float) -> float:
    is_tiny = x < 1e-300
    bits = _to_bits(x * 2.0**100 if is_tiny else x)
    exponent = (bits - _SQRT_HALF_BITS) >> 52
    mantissa = _from_bits(bits - (exponent << 52))
    k = _from_bits(_to_bits(_ROUNDING_SHIFT) + exponent) - _ROUNDING_SHIFT - (100.0 if is_tiny else 0.0)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    result = k * _LN2_HIGH + (2.0 * s + (s * s * s * _evaluate_polynomial(s * s, _ATANH) + k * _LN2_LOW))
    special = math.nan if x < 0.0 else x
    special = -math.inf if x == 0.0 else special
    return result if (x > 0.0) & (x < math.inf) else special


@compile_inline
def _compute_shifted_sin(x: float, pi_multiple: float) -> float:
    """sin(x + pi_multiple * pi)."""
    shifted = (x * (1 / math.pi) + pi_multiple) + _ROUNDING_SHIFT
    k = shifted - _ROUNDING_SHIFT - pi_multiple
    r = x - k * _PI_HIGH - k * _PI_MIDDLE - k * _PI_LOW
    result = r + r * r * r * _evaluate_polynomial(r * r, _SIN)
    result = _clip_magnitude(result, 1.0)
    return _from_bits(_to_bits(result) ^ (_to_bits(shifted) << 63))


@compile_inline
def sin(x: float) -> float:
    return _compute_shifted_sin(x, 0.0)


@compile_inline
def cos(x: float) -> float:
    return _compute_shifted_sin(x, 0.5)
