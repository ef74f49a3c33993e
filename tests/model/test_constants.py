import re

import numpy as np
import pytest
from model_factories import FEATURES, ROW_COUNT, build_model, draw_features, make_objective, simulate_objective
from scipy import stats
from scipy.optimize import curve_fit

from symnagp.model.model import fit_formula

x = np.linspace(0.5, 5, 12)
SIGMA = np.linspace(0.05, 0.2, len(x))


def compute_decay(x, a, k):
    return a * np.exp(-k * x)


def draw_noise(standard_deviation, seed=0):
    return standard_deviation * np.random.default_rng(seed).normal(size=len(x))


def fit_curve(formula, x, y, **options):
    """Return the constants of `formula`, fitted to the single feature `x`."""
    return fit_formula(formula, make_objective(x[:, None], y, FEATURES[:1], **options)).constants


NOISY_DECAY = compute_decay(x, 5, 0.6) + draw_noise(SIGMA)


@pytest.mark.parametrize(
    ("options", "scipy_options"),
    [
        pytest.param({}, {}, id="unweighted"),
        pytest.param({"sample_weight": 7 / SIGMA**2}, {"sigma": SIGMA}, id="sample_weight"),
        pytest.param({"loss": "relative"}, {"sigma": NOISY_DECAY}, id="relative_loss"),
        pytest.param({"sigma": 3 * SIGMA}, {"sigma": 3 * SIGMA, "absolute_sigma": True}, id="sigma_above_residuals"),
        pytest.param({"sigma": SIGMA / 10}, {"sigma": SIGMA}, id="sigma_below_residuals"),
    ],
)
def test_estimates_match_scipy_curve_fit(options, scipy_options):
    constants = fit_curve("a*exp(-k*x)", x, NOISY_DECAY, **options)
    values, covariance = curve_fit(compute_decay, x, NOISY_DECAY, [5, 0.6], **scipy_options)
    standard_errors = np.sqrt(covariance.diagonal())
    low, high = stats.t.interval(0.95, len(x) - len(values), values, standard_errors)
    actual = np.array([(constant.value, constant.error, constant.low, constant.high) for constant in constants])
    assert actual == pytest.approx(np.column_stack([values, standard_errors, low, high]), rel=1e-3)


def test_confidence_interval_has_95_percent_coverage():
    slopes = [fit_curve("a*x + b", x, 2 * x + draw_noise(0.1, seed))["a"] for seed in range(300)]
    coverage = np.mean([slope.low < 2 < slope.high for slope in slopes])
    assert 0.91 <= coverage <= 0.99


def test_repeated_name_is_one_constant():
    def compute_saturation(x, a):
        return a * x / (a + x)

    y = compute_saturation(x, 3.0) + draw_noise(0.01)
    [constant] = fit_curve("a*x/(a + x)", x, y)
    values, covariance = curve_fit(compute_saturation, x, y, [3.0])
    assert (constant.value, constant.error**2) == pytest.approx((values[0], covariance[0, 0]), rel=1e-4)


def test_constants_are_in_printed_order():
    formula = "7.5 - 1.5*exp(0.25*z) + 2.5*y/(x + 3.5) + 4.5*x**1.25"
    model = build_model(formula, simulate_objective(formula, draw_features(), noise=1e-4))
    printed_numbers = [float(number) for number in re.findall(r"[\d.]+", str(model))]
    assert [abs(constant.value) for constant in model.constants] == printed_numbers
    assert [constant.name for constant in model.constants] == [f"c{number}" for number in range(1, 8)]


def test_unidentifiable_constants_are_flagged():
    constants = fit_formula("a*b*x + c", simulate_objective("3*x + 1", draw_features(), noise=0.01)).constants
    assert [constant.determined for constant in constants] == [False, False, True]
    assert str(constants).count("not separately determined") == 2
    assert constants.degrees_of_freedom == ROW_COUNT - 2


def test_slope_is_identifiable_from_one_week_of_unix_timestamps():
    timestamps = 1.7e9 + np.linspace(0, 604_800, 50)
    y = 1e-4 * (timestamps - 1.7e9) + np.random.default_rng(0).normal(size=50)
    slope = fit_curve("a*x + b", timestamps, y)["a"]
    assert slope.error == pytest.approx(stats.linregress(timestamps, y).stderr, rel=1e-4)


def test_standard_error_is_unknown_with_zero_degrees_of_freedom():
    constants = fit_formula("a*x + b", make_objective(draw_features(2), [1.0, 2.0])).constants
    assert np.isnan(constants["a"].error)
    assert "unknown" in str(constants)
