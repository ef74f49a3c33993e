import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from symnagp.expression.conversion import to_expr
from symnagp.selection.snapping import snap_constant


def snap_to_float(value, half_width):
    snap = snap_constant(value, half_width)
    return None if snap is None else float(to_expr(snap.tape, ()))


@pytest.mark.parametrize(
    ("value", "half_width", "expected"),
    [
        (2.003, 0.004, 2),
        (-0.4999, 0.001, -1 / 2),
        (0.33334, 1e-4, 1 / 3),
        (130000.001, 0.01, 130000),
        (6.28319, 1e-4, 2 * math.pi),
        (0.0795775, 1e-6, 1 / (4 * math.pi)),
    ],
)
def test_constant_snaps_to_simple_number_in_narrow_interval(value, half_width, expected):
    assert snap_to_float(value, half_width) == pytest.approx(expected, rel=1e-15)


@pytest.mark.parametrize(
    ("value", "half_width"),
    [(110.3, 0.8), (2.003, 0.002), (2.0, 0.3), (6.674e-11, 1e-14), (1e23, 1e10), (2.0, math.inf), (2.0, math.nan)],
)
def test_constant_is_not_snapped_if_interval_is_wide_or_has_no_simple_number(value, half_width):
    assert snap_to_float(value, half_width) is None


@given(st.floats(-50, 50), st.floats(1e-9, 0.1))
def test_snapped_value_is_within_interval(value, half_width):
    snapped = snap_to_float(value, half_width)
    assert snapped is None or abs(snapped - value) <= half_width * (1 + 1e-6)


@pytest.mark.parametrize("half_width", [1e-5, 1e-4])
def test_random_constants_are_rarely_snapped(half_width):
    snapped = [snap_to_float(value, half_width) for value in np.random.default_rng(0).uniform(0.1, 10, 1000)]
    assert snapped.count(None) > 950
