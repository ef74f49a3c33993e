import math

import numpy as np
import pytest
from tapes import parse_tape

from symnagp.selection.constraints import (
    EXTRAPOLATION_MARGIN,
    NEAR_POLE_PENALTY,
    UNPROVED_PENALTY,
    ShapeConstraints,
    check_constraints,
)

BOUNDS = np.tile([1.0, 2.0], (3, 1))
UNCONSTRAINED = ShapeConstraints(BOUNDS, max_size=30)
MONOTONIC = ShapeConstraints(BOUNDS, max_size=30, monotonicity=np.array([1.0, -1.0, 0.0]))

# Each is increasing in a, and has a pole in c.
DISTANT_POLE, NEAR_POLE, INTERIOR_POLE = "a + 1/(c - 3)", "a + 1/(c - 2.1)", "a + 1/(c - 1.3)"


@pytest.mark.parametrize(("max_size", "expected"), [(4, False), (5, True)])
def test_size_limit_is_inclusive_and_counts_exponents(max_size, expected):
    assert check_constraints(parse_tape("a*b**2"), ShapeConstraints(BOUNDS, max_size)) == expected


@pytest.mark.parametrize(
    ("text", "is_monotonic"),
    [("a/b", True), ("a - b + sin(9*c)", True), ("c", True), ("a*b", False), ("-a", False), ("(a - 1.5)**2", False)],
)
def test_check_constraints_enforces_monotonicity_only_if_requested(text, is_monotonic):
    assert check_constraints(parse_tape(text), MONOTONIC) == is_monotonic
    assert check_constraints(parse_tape(text), UNCONSTRAINED)


def test_pole_does_not_violate_hard_constraints():
    assert check_constraints(parse_tape(INTERIOR_POLE), UNCONSTRAINED)


@pytest.mark.parametrize(
    ("bounds", "expected"),
    [
        pytest.param([-1, 3], [-1 - 4 * EXTRAPOLATION_MARGIN, 3 + 4 * EXTRAPOLATION_MARGIN], id="both_signs"),
        pytest.param([1, 101], [101**-EXTRAPOLATION_MARGIN, 101 + 100 * EXTRAPOLATION_MARGIN], id="positive"),
        pytest.param([-101, -1], [-101 - 100 * EXTRAPOLATION_MARGIN, -(101**-EXTRAPOLATION_MARGIN)], id="negative"),
        pytest.param([0, 1], [0, 1 + EXTRAPOLATION_MARGIN], id="from_zero"),
        pytest.param([5, 5], [5, 5], id="constant"),
        pytest.param([0, 0], [0, 0], id="zero"),
    ],
)
def test_extended_bounds_add_margin_without_changing_sign(bounds, expected):
    np.testing.assert_allclose(ShapeConstraints(np.array([bounds], float), max_size=30).extended_bounds, [expected])


def test_varying_features_exclude_constant_features():
    constraints = ShapeConstraints(np.array([[0.0, 1.0], [2.0, 2.0], [-3.0, -1.0]]), max_size=30)
    assert constraints.varying_features.tolist() == [0, 2]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (DISTANT_POLE, 1.0),
        (NEAR_POLE, NEAR_POLE_PENALTY),
        (INTERIOR_POLE, UNPROVED_PENALTY),
        ("log(a - 0.95)", NEAR_POLE_PENALTY),
        ("sqrt(a - b)", UNPROVED_PENALTY),
    ],
)
def test_singularity_penalty_depends_on_distance_from_bounds(text, expected):
    assert UNCONSTRAINED.compute_singularity_penalty(parse_tape(text)) == expected
    assert UNCONSTRAINED.prove_finite(parse_tape(text)) == (expected != UNPROVED_PENALTY)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param("a**4", 1.0, id="at_threshold"),
        pytest.param(f"a**{4 * math.e}", 1.03, id="above_threshold"),
        pytest.param(f"a**{4 * math.e} + exp({4 * math.e}*b)", 1.03**2, id="two_exponents"),
        pytest.param("a**1e30", 1.03**20, id="capped"),
    ],
)
def test_exponent_penalty_matches_closed_form(text, expected):
    assert UNCONSTRAINED.compute_exponent_penalty(parse_tape(text)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("original", "changed", "tolerated_penalty", "expected"),
    [
        pytest.param(DISTANT_POLE, NEAR_POLE, 1.0, True, id="pole_enters_margin"),
        pytest.param(NEAR_POLE, INTERIOR_POLE, 1.0, True, id="pole_enters_bounds"),
        pytest.param(NEAR_POLE, NEAR_POLE, 1.0, False, id="unchanged"),
        pytest.param(INTERIOR_POLE, NEAR_POLE, 1.0, False, id="pole_leaves_bounds"),
        pytest.param(DISTANT_POLE, NEAR_POLE, NEAR_POLE_PENALTY, False, id="within_tolerance"),
        pytest.param(DISTANT_POLE, INTERIOR_POLE, NEAR_POLE_PENALTY, True, id="above_tolerance"),
    ],
)
def test_is_less_safe_if_singularity_penalty_increases(original, changed, tolerated_penalty, expected):
    assert UNCONSTRAINED.is_less_safe(parse_tape(changed), parse_tape(original), tolerated_penalty) == expected


@pytest.mark.parametrize(
    ("original", "changed", "expected"),
    [("a", "-a", True), ("a", "a/b", False), ("-a", "a", False), ("-a", "b", False), ("-a", NEAR_POLE, False)],
)
def test_is_less_safe_only_if_original_is_monotonic(original, changed, expected):
    assert MONOTONIC.is_less_safe(parse_tape(changed), parse_tape(original)) == expected
