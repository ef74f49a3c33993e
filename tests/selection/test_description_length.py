from dataclasses import replace
from itertools import pairwise
from math import inf, log, nan, pi, sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from tapes import parse_tape

from symnagp.selection.description_length import FORMULA_LENGTH_WEIGHT, DescriptionLength

ROW_COUNT = 100
CRITERION = DescriptionLength(ROW_COUNT, feature_count=3, operator_count=8, noise_floor=1e-12)
FEATURE_LENGTH, OPERATOR_LENGTH, CONSTANT_LENGTH = log(3), log(8), log(ROW_COUNT) / 2
LOSS_VALUES = st.floats(0, 1e3)


def compute_length(text, criterion=CRITERION):
    return criterion.compute_formula_length(parse_tape(text))


def compute_gaussian_nll(loss, variance):
    """Return the NLL of residuals with mean square `loss`, without the term that depends only on the row count."""
    residuals = np.full(ROW_COUNT, sqrt(loss))
    return -stats.norm.logpdf(residuals, scale=sqrt(variance)).sum() - ROW_COUNT / 2 * log(2 * pi)


@pytest.mark.parametrize(
    ("text", "unweighted_length"),
    [
        ("a", FEATURE_LENGTH),
        ("exp(a)", FEATURE_LENGTH + OPERATOR_LENGTH),
        ("a + b + c", 3 * FEATURE_LENGTH + 2 * OPERATOR_LENGTH),
        ("a*b", 2 * FEATURE_LENGTH + OPERATOR_LENGTH),
        ("a/b", 2 * FEATURE_LENGTH + OPERATOR_LENGTH),
        ("a**2", FEATURE_LENGTH + OPERATOR_LENGTH),
        ("sqrt(a)", FEATURE_LENGTH + OPERATOR_LENGTH),
        ("a**3", FEATURE_LENGTH + OPERATOR_LENGTH + log(1 + 3) / 2),
        ("a**(3/2)", FEATURE_LENGTH + OPERATOR_LENGTH + log(1 + 3 * 2) / 2),
        ("2*a", FEATURE_LENGTH + OPERATOR_LENGTH),
        ("7*a", FEATURE_LENGTH + OPERATOR_LENGTH + log(1 + 7) / 2),
    ],
)
def test_length_of_exact_formula_matches_closed_form(text, unweighted_length):
    assert compute_length(text) == pytest.approx(FORMULA_LENGTH_WEIGHT * unweighted_length)


@pytest.mark.parametrize(("text", "constant_count"), [("1.7*a", 1), ("1.7*a + 0.3", 2)])
def test_length_with_fitted_constants_includes_aicc_correction(text, constant_count):
    length_per_constant = FORMULA_LENGTH_WEIGHT * (CONSTANT_LENGTH + OPERATOR_LENGTH)
    correction = constant_count * (constant_count + 1) / (ROW_COUNT - constant_count - 1)
    assert CRITERION.constant_length == pytest.approx(length_per_constant)
    assert compute_length(text) == pytest.approx(
        compute_length("a") + constant_count * length_per_constant + correction
    )


def test_length_increases_with_complexity():
    lengths = map(compute_length, ["a", "2*a", "7*a", "1.7*a", "1.7*a*b", "1.7*a*exp(b)", "1.7*a*exp(0.3*b)"])
    assert all(shorter < longer for shorter, longer in pairwise(lengths))


def test_length_does_not_depend_on_values_of_fitted_constants():
    assert compute_length("2.0*a + 1.0") == compute_length("6.674e-11*a + 12345.678")


def test_single_feature_and_operator_cost_one_bit_each():
    criterion = replace(CRITERION, feature_count=1, operator_count=1)
    assert compute_length("exp(a)", criterion) == pytest.approx(FORMULA_LENGTH_WEIGHT * 2 * log(2))


@pytest.mark.parametrize("loss", [1e-6, 0.3, 1.0])
def test_nll_matches_gaussian_with_fitted_variance(loss):
    assert CRITERION.compute_nll(loss) == pytest.approx(compute_gaussian_nll(loss, variance=loss))


@pytest.mark.parametrize(("loss", "variance"), [(1e-6, 0.01), (0.005, 0.01), (0.04, 0.04)])
def test_variance_is_not_below_error_bars(loss, variance):
    criterion = replace(CRITERION, expected_loss=0.01)
    assert criterion.compute_nll(loss) == pytest.approx(compute_gaussian_nll(loss, variance))


@given(LOSS_VALUES, LOSS_VALUES, LOSS_VALUES)
def test_nll_is_nondecreasing_in_loss(loss, loss_increase, expected_loss):
    criterion = replace(CRITERION, expected_loss=expected_loss)
    assert criterion.compute_nll(loss) <= criterion.compute_nll(loss + loss_increase) + 1e-9


@pytest.mark.parametrize("loss", [-1e-20, 0.0, 1e-13])
def test_loss_below_noise_floor_has_nll_of_noise_floor(loss):
    floor = CRITERION.noise_floor
    assert CRITERION.compute_nll(loss) == CRITERION.compute_nll(floor) < CRITERION.compute_nll(2 * floor)


def test_total_is_formula_length_plus_nll():
    expected = compute_length("1.7*a") + compute_gaussian_nll(0.3, variance=0.3)
    assert CRITERION.compute_total(parse_tape("1.7*a"), 0.3) == pytest.approx(expected)


@pytest.mark.parametrize("loss", [inf, nan])
def test_total_is_infinite_for_nonfinite_loss(loss):
    assert CRITERION.compute_total(parse_tape("a"), loss) == inf


@pytest.mark.parametrize("row_count", [1, 2, 3])
def test_constant_is_shorter_than_exact_fit_on_too_few_rows(row_count):
    criterion = replace(CRITERION, row_count=row_count)
    constant_total = criterion.compute_total(parse_tape("1.5"), 1.0)
    linear_total = criterion.compute_total(parse_tape("1.5 + 2.5*a"), 0.0)
    quadratic_total = criterion.compute_total(parse_tape("1.5 + 2.5*a + 3.5*a**2"), 0.0)
    assert constant_total < linear_total < quadratic_total < inf
