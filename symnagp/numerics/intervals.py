"""Interval arithmetic. An interval is a pair (low, high), and a result that may be undefined is UNBOUNDED."""

import math

from symnagp.numerics.jit import compile_helper

Interval = tuple[float, float]
UNBOUNDED = (-math.inf, math.inf)


@compile_helper
def make_interval(a: float, b: float) -> Interval:
    """The interval between two endpoints in either order; UNBOUNDED if one is NaN."""
    if a <= b:
        return a, b
    return (b, a) if b < a else UNBOUNDED


@compile_helper
def is_bounded(a: Interval) -> bool:
    return -math.inf < a[0] and a[1] < math.inf


@compile_helper
def compute_hull(a: Interval, b: Interval) -> Interval:
    return min(a[0], b[0]), max(a[1], b[1])


@compile_helper
def add_intervals(a: Interval, b: Interval) -> Interval:
    return make_interval(a[0] + b[0], a[1] + b[1])


@compile_helper
def scale_interval(factor: float, a: Interval) -> Interval:
    """factor * a, where 0 times infinity is 0."""
    if factor == 0:
        return 0.0, 0.0
    from_low = 0.0 if a[0] == 0 else factor * a[0]
    from_high = 0.0 if a[1] == 0 else factor * a[1]
    return make_interval(from_low, from_high)


@compile_helper
def multiply_intervals(a: Interval, b: Interval) -> Interval:
    return compute_hull(scale_interval(a[0], b), scale_interval(a[1], b))


@compile_helper
def compute_abs_bounds(a: Interval) -> Interval:
    return max(a[0], -a[1], 0.0), max(-a[0], a[1])


@compile_helper
def compute_power_bounds(a: Interval, exponent: float) -> Interval:
    if exponent % 2 == 0:
        a = compute_abs_bounds(a)
    if exponent < 0 and a[0] < 0 <= a[1]:
        return UNBOUNDED
    return make_interval((a[0] + 0.0) ** exponent, a[1] ** exponent)  # adding 0.0 turns -0.0 into 0.0


@compile_helper
def contains_phase(a: Interval, phase: float, period: float) -> bool:
    """Whether `a` contains phase + k * period for some integer k."""
    width = a[1] - a[0]
    return width >= period or (phase - a[0]) % period <= width


@compile_helper
def _add_extrema(a: Interval, endpoint_values: Interval, minimum_phase: float, maximum_phase: float) -> Interval:
    """Bounds on a sinusoid over `a`, given its values at the endpoints and the phases of its extrema."""
    low = -1.0 if contains_phase(a, minimum_phase, math.tau) else endpoint_values[0]
    high = 1.0 if contains_phase(a, maximum_phase, math.tau) else endpoint_values[1]
    return low, high


@compile_helper
def compute_sin_bounds(a: Interval) -> Interval:
    return _add_extrema(a, make_interval(math.sin(a[0]), math.sin(a[1])), -math.pi / 2, math.pi / 2)


@compile_helper
def compute_cos_bounds(a: Interval) -> Interval:
    return _add_extrema(a, make_interval(math.cos(a[0]), math.cos(a[1])), math.pi, 0.0)
