"""Dense linear algebra for small systems. Unlike BLAS, it uses one thread and a fixed order of summation."""

import math

import numpy as np

from symnagp.numerics.arrays import allocate_zeros
from symnagp.numerics.jit import compile_helper, compile_inline, compile_reduction

# A vector is collinear with earlier ones if less than this fraction of its squared norm is orthogonal to them.
COLLINEARITY_THRESHOLD = 1e-13


@compile_reduction
def dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@compile_helper
def add_scaled(out: np.ndarray, factor: float, a: np.ndarray) -> None:
    """out += factor * a."""
    for i in range(len(out)):
        out[i] += factor * a[i]


@compile_inline
def _take_four_indices(indices: np.ndarray, start: int) -> tuple:
    """indices[start : start + 4], padded with the last index. Unsigned indices need no wraparound check."""
    last = len(indices) - 1
    return (
        np.uint64(indices[start]),
        np.uint64(indices[min(start + 1, last)]),
        np.uint64(indices[min(start + 2, last)]),
        np.uint64(indices[min(start + 3, last)]),
    )


@compile_reduction
def add_products(
    out: np.ndarray, a: np.ndarray, a_rows: np.ndarray, b: np.ndarray, b_rows: np.ndarray, length: int
) -> None:
    """out[i, j] += dot(a[a_rows[i], :length], b[b_rows[j], :length]).

    If `a_rows` and `b_rows` are the same array, only the lower triangle of `out` is complete. The loop is blocked 4 by
    4, so that sixteen sums share eight loads.
    """
    zero = a.dtype.type(0)
    for i in range(0, len(a_rows), 4):
        i0, i1, i2, i3 = _take_four_indices(a_rows, i)
        for j in range(0, i + 1 if a_rows is b_rows else len(b_rows), 4):
            j0, j1, j2, j3 = _take_four_indices(b_rows, j)
            s0 = s1 = s2 = s3 = (zero, zero, zero, zero)
            for k in range(length):
                a0, a1, a2, a3 = a[i0, k], a[i1, k], a[i2, k], a[i3, k]
                b0, b1, b2, b3 = b[j0, k], b[j1, k], b[j2, k], b[j3, k]
                s0 = (s0[0] + a0 * b0, s0[1] + a0 * b1, s0[2] + a0 * b2, s0[3] + a0 * b3)
                s1 = (s1[0] + a1 * b0, s1[1] + a1 * b1, s1[2] + a1 * b2, s1[3] + a1 * b3)
                s2 = (s2[0] + a2 * b0, s2[1] + a2 * b1, s2[2] + a2 * b2, s2[3] + a2 * b3)
                s3 = (s3[0] + a3 * b0, s3[1] + a3 * b1, s3[2] + a3 * b2, s3[3] + a3 * b3)
            sums = (s0, s1, s2, s3)
            for di in range(min(4, len(a_rows) - i)):
                for dj in range(min(4, len(b_rows) - j)):
                    out[i + di, j + dj] += sums[di][dj]


@compile_helper
def cholesky(gram: np.ndarray, count: int) -> np.ndarray:
    """The lower Cholesky factor L of gram[:count, :count], of which only the lower triangle is read.

    The factor's diagonal holds reciprocals. It holds 0 for a vector that is collinear with earlier ones, so that the
    solvers give that vector a coefficient of 0.
    """
    factor = allocate_zeros(count, count)
    for i in range(count):
        for j in range(i + 1):
            remainder = gram[i, j]
            for k in range(j):
                remainder -= factor[i, k] * factor[j, k]
            if j < i:
                factor[i, j] = remainder * factor[j, j]
            elif remainder > COLLINEARITY_THRESHOLD * gram[i, i]:
                factor[i, i] = 1 / math.sqrt(remainder)
    return factor


@compile_helper
def solve_lower(factor: np.ndarray, x: np.ndarray) -> float:
    """Overwrite `x` with L⁻¹x. Return its squared norm, xᵀG⁻¹x, which is the sum of squares that a fit explains."""
    squared_norm = 0.0
    for i in range(len(factor)):
        remainder = x[i]
        for k in range(i):
            remainder -= factor[i, k] * x[k]
        x[i] = remainder * factor[i, i]
        squared_norm += x[i] * x[i]
    return squared_norm


@compile_helper
def solve_cholesky(factor: np.ndarray, x: np.ndarray) -> float:
    """Overwrite `x` with G⁻¹x, where `factor` is the Cholesky factor of G. Return xᵀG⁻¹x."""
    squared_norm = solve_lower(factor, x)
    for i in range(len(factor) - 1, -1, -1):
        x[i] *= factor[i, i]
        for k in range(i):
            x[k] -= factor[i, k] * x[i]
    return squared_norm
