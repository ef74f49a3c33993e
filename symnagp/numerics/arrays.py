"""Array operations for kernels. These plain loops compile much faster than numba's versions of NumPy's."""

import math

import numpy as np

from symnagp.numerics.jit import compile_helper, compile_reduction

_CACHE_LINE_FLOATS = 8


@compile_helper
def allocate_aligned(row_count: int, min_width: int) -> np.ndarray:
    """An uninitialized matrix of at least `min_width` columns, whose rows start on cache lines."""
    line = _CACHE_LINE_FLOATS
    width = (min_width + line - 1) // line * line + line
    buffer = np.empty(row_count * width + line)
    offset = -(np.int64(buffer.ctypes.data) // buffer.itemsize) % line
    return buffer[offset : offset + row_count * width].reshape((row_count, width))


@compile_helper
def allocate_zeros(row_count: int, column_count: int) -> np.ndarray:
    out = np.empty((row_count, column_count))
    for i in range(row_count):
        for j in range(column_count):
            out[i, j] = 0.0
    return out


@compile_helper
def make_range(start: int, count: int) -> np.ndarray:
    """The `count` consecutive integers from `start`."""
    out = np.empty(count, np.int64)
    for i in range(count):
        out[i] = start + i
    return out


@compile_helper
def fill_array(out: np.ndarray, value: float) -> None:
    for i in range(len(out)):
        out[i] = value


@compile_helper
def copy_array(out: np.ndarray, source: np.ndarray) -> None:
    """Overwrite `out` with the first len(out) elements of `source`."""
    for i in range(len(out)):
        out[i] = source[i]


@compile_helper
def compute_min_max(values: np.ndarray) -> tuple[float, float]:
    low = high = values[0]
    for value in values:
        low, high = min(low, value), max(high, value)
    return low, high


@compile_reduction
def compute_mean_and_std(values: np.ndarray) -> tuple[float, float]:
    mean = sum_of_squares = 0.0
    for i in range(len(values)):
        mean += values[i]
    mean /= len(values)
    for i in range(len(values)):
        sum_of_squares += (values[i] - mean) ** 2
    return mean, math.sqrt(sum_of_squares / len(values))
