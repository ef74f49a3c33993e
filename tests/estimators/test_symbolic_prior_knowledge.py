"""SymbolicRegressor with a relative loss, error bars, guesses, custom operators, monotonicity and a tolerance."""

import numpy as np
import pandas as pd
import pytest
import sympy
from search_problems import (
    NOISE,
    Y_INEXPRESSIBLE,
    Y_NOISY,
    X,
    a,
    assert_is_pareto_front,
    assert_recovers_formula,
    b,
    c,
    fit_regressor,
)

GRID = np.linspace(0, 2, 101)[:, None]
u = sympy.Symbol("u")


def compute_finite_differences(model, column, line_count=40, point_count=100):
    """Return the differences of `model` along `column`, on random lines through its training ranges."""
    origins = np.random.default_rng(2).uniform(*model.ranges.T, (line_count, 1, 3))
    lines = np.repeat(origins, point_count, axis=1)
    lines[:, :, column] = np.linspace(*model.ranges[column], point_count)
    return np.diff(model.predict(lines.reshape(-1, 3)).reshape(line_count, point_count))


@pytest.mark.parametrize("rate", [7.3, 15.1], ids=["6 decades", "13 decades"])
def test_relative_loss_fits_targets_of_all_magnitudes(rate):
    y = 0.37 * np.exp(rate * a) * (1 + 0.01 * NOISE)
    estimator = fit_regressor(a[:, None], y, loss="relative", max_evals=1500)
    relative_errors = estimator.predict(a[:, None]) / y - 1
    assert np.abs(relative_errors).max() < 0.04
    assert estimator.model_.metrics.relative_rmse == pytest.approx(np.mean(relative_errors**2) ** 0.5)
    assert_is_pareto_front(estimator.front_, "relative_rmse")


def test_sigma_weights_rows_and_gives_reduced_chi_squared():
    sigma = np.where(c > 2, 1.0, 0.01)
    y = 1.37 * a * b + sigma * NOISE
    model = fit_regressor(X, y, sigma=sigma).model_
    assert_recovers_formula(model, lambda a, b, c: 1.37 * a * b, max_size=4, rtol=1e-3)
    chi_squared = np.sum(((model.predict(X) - y) / sigma) ** 2)
    assert model.metrics.reduced_chi2 == pytest.approx(chi_squared / (len(y) - 1))


def test_larger_sigma_selects_smaller_model():
    assert fit_regressor(X, Y_NOISY, sigma=1.0).model_.size < fit_regressor(X, Y_NOISY, sigma=0.05).model_.size


@pytest.mark.parametrize(
    "guess",
    ["A*sin(k*x0)/x1", sympy.Symbol("A") * sympy.sin(sympy.Symbol("k") * sympy.Symbol("x0")) / sympy.Symbol("x1")],
    ids=["text", "SymPy"],
)
def test_guess_is_fitted_and_seeds_search(guess):
    estimator = fit_regressor(X, 2.57 * np.sin(3.13 * a) / b, guesses=[guess], max_evals=1)
    assert abs(estimator.guesses_[0].constants["k"].value) == pytest.approx(3.13)
    assert_recovers_formula(estimator.model_, lambda a, b, c: 2.57 * np.sin(3.13 * a) / b, max_size=9)


def test_correct_guess_is_selected_over_approximations():
    targets = a * b + np.exp(-c) + 0.05 * np.random.default_rng(0).normal(size=(12, len(X)))
    models = [fit_regressor(X, y, guesses=["A*x0*x1 + exp(-k*x2)"]).model_ for y in targets]
    assert sum(model.expr.has(sympy.exp) and model.size <= 10 for model in models) >= 11


def test_guess_without_constants_is_accepted():
    assert str(fit_regressor(X, a * b, guesses=["x0*x1"], max_evals=1).model_) == "x0*x1"


def test_incorrect_guess_is_reported_but_not_selected():
    estimator = fit_regressor(X, a * b, guesses=["p + q*x2"])
    assert estimator.guesses_[0].metrics.r2 < 0.1
    assert_recovers_formula(estimator.model_, lambda a, b, c: a * b, max_size=3)


@pytest.mark.parametrize("gauss", ["gauss(u) = exp(-u**2)", sympy.Lambda(u, sympy.exp(-(u**2)))], ids=["text", "SymPy"])
def test_custom_operator_is_used(gauss):
    model = fit_regressor(X - 2, np.exp(-((a - 2) ** 2)), operators=["+", "*", gauss], max_evals=2000).model_
    assert_recovers_formula(model, lambda a, b, c: np.exp(-(a**2)), max_size=6, X=X - 2)


@pytest.mark.parametrize(
    "monotonic_cst",
    [[1, 0, -1], {"x2": -1, "x0": 1}, pd.Series({"x2": -1, "x1": 0, "x0": 1})],
    ids=["list", "dict", "Series"],
)
def test_every_model_satisfies_monotonic_cst(monotonic_cst):
    y = Y_INEXPRESSIBLE + 3 * (a - 1.6) ** 2 - 2 * c  # decreasing in a for small a
    unconstrained_model = fit_regressor(X, y).model_
    assert compute_finite_differences(unconstrained_model, column=0).min() < 0
    estimator = fit_regressor(X, y, monotonic_cst=monotonic_cst)
    assert {0, 2} <= set(estimator.model_.used_columns)
    for model in [*estimator.front_, *estimator.alternatives_]:
        assert compute_finite_differences(model, column=0).min() > -1e-9
        assert compute_finite_differences(model, column=2).max() < 1e-9


def test_monotonic_cst_holds_despite_violating_guess_and_after_refit():
    y_decreasing = 1.3 * b - 1.7 * a
    estimator = fit_regressor(X, y_decreasing, monotonic_cst=[1, 0, 0], guesses=["p*x0 + q*x1"])
    assert compute_finite_differences(estimator.model_, column=0).min() > -1e-9
    estimator.fit(X, 1.7 * a + 1.3 * b + 0.1 * NOISE).refit(X, y_decreasing)
    assert all(compute_finite_differences(model, column=0).min() > -1e-9 for model in estimator.front_)


@pytest.mark.parametrize("loss", ["squared", "relative"])
def test_tolerance_selects_smallest_model_within_it(loss):
    y = np.exp(GRID[:, 0])
    error_scale = y if loss == "relative" else 1
    estimator = fit_regressor(GRID, y, operators=["+", "*", "/"], tolerance=1e-2, loss=loss, max_evals=2000)
    solutions = [model for model in estimator.front_ if np.abs((model.predict(GRID) - y) / error_scale).max() <= 1e-2]
    assert (estimator.tolerance_met_, estimator.stop_reason_) == (True, "tolerance")
    assert estimator.model_ == solutions[0]


def test_minimax_constants_meet_tolerance_that_least_squares_exceeds():
    # The maximum error of the least-squares line is 2/3.
    estimator = fit_regressor(GRID, GRID[:, 0] ** 2, operators=["+"], tolerance=0.51)
    assert estimator.tolerance_met_
    assert 0.5 <= estimator.model_.metrics.max_error <= 0.51


def test_unmet_tolerance_warns():
    with pytest.warns(UserWarning, match="No formula within the tolerance"):
        estimator = fit_regressor(X, Y_NOISY, tolerance=1e-6)
    assert (estimator.tolerance_met_, estimator.stop_reason_) == (False, "budget")
    assert estimator.model_.metrics.r2 > 0.99


def test_select_updates_tolerance_met():
    estimator = fit_regressor(X, Y_NOISY, tolerance=0.3)
    assert estimator.tolerance_met_
    assert not estimator.select(1).tolerance_met_
