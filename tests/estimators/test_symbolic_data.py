"""SymbolicRegressor on exact formulas, extreme scales, sample weights and degenerate data."""

import numpy as np
import pytest
from search_problems import NOISE, Y_NOISY, X, a, assert_recovers_formula, b, c, fit_regressor

T_QUANTILE = 1.98  # of Student's t for a 95% confidence interval, with len(X) - 1 degrees of freedom


def round_to_significant_digits(values, digits):
    return np.vectorize(lambda value: float(f"{value:.{digits}g}"))(values)


@pytest.mark.parametrize("value", [0.0, 3.7, -1e23])
def test_constant_target_gives_constant_model(value):
    y = np.full(len(X), value)
    estimator = fit_regressor(X, y)
    assert estimator.model_.size == 1
    np.testing.assert_allclose(estimator.predict(X), y)


@pytest.mark.parametrize("row_count", [1, 2, 3])
def test_tiny_sample_gives_finite_model(row_count):
    y = Y_NOISY[:row_count]
    estimator = fit_regressor(X[:row_count], y)
    assert np.isfinite(estimator.predict(X)).all()
    assert estimator.model_.metrics.rmse <= y.std() + 1e-9


def test_stop_reason_is_exact_only_if_selected_model_is_exact():
    estimator = fit_regressor(X[:4], Y_NOISY[:4])
    assert estimator.stop_reason_ != "exact" or estimator.model_.metrics.rmse < 1e-6


def test_constant_and_duplicate_columns_do_not_prevent_recovery():
    features = np.column_stack([np.zeros(len(X)), a, a, np.full(len(X), 5.0), b])
    model = fit_regressor(features, a / b).model_
    assert_recovers_formula(model, lambda *columns: columns[1] / columns[4], max_size=5, X=features)


def test_only_constant_columns_give_target_mean():
    assert fit_regressor(np.ones_like(X), Y_NOISY).predict(X) == pytest.approx(Y_NOISY.mean())


@pytest.mark.parametrize(
    ("feature_scale", "true_function", "max_size"),
    [
        pytest.param(1.0, lambda a, b, c: 1e23 * a * b / c, 7, id="large target"),
        pytest.param(1.0, lambda a, b, c: 1e-20 * a * b / c, 7, id="small target"),
        pytest.param(1.0, lambda a, b, c: 130000 * a, 3, id="integer coefficient"),
        pytest.param(1e-5, lambda a, b, c: 1 / a, 3, id="small features"),
        pytest.param(1e30, lambda a, b, c: 6.674e-11 * a * b / c**2, 7, id="large features"),
        pytest.param(1e-9, lambda a, b, c: 4.2 * np.exp(-1.3e9 * a), 6, id="large decay rate"),
        pytest.param(1.0, lambda a, b, c: 3.39 * a**0.734, 5, id="fitted exponent"),
    ],
)
def test_exact_formula_is_recovered_at_any_scale_and_stops_search(feature_scale, true_function, max_size):
    features = feature_scale * X
    estimator = fit_regressor(features, true_function(*features.T), max_evals=5000)
    assert_recovers_formula(estimator.model_, true_function, max_size, features)
    assert estimator.stop_reason_ == "exact"
    assert estimator.n_evals_ < 5000


@pytest.mark.parametrize(("offset", "scale"), [(1990.0, 15.0), (1.7e9, 3e5)], ids=["years", "Unix times"])
@pytest.mark.parametrize("y", [(a - 1.7) ** 2, np.exp(-1.3 * a)], ids=["parabola", "decay"])
def test_feature_with_large_offset_is_fitted_to_noise_level(offset, scale, y):
    feature = offset + scale * a
    model = fit_regressor(feature[:, None], y + 0.001 * NOISE, max_evals=1500).model_
    assert model.metrics.rmse < 0.0012
    assert model.size <= 14


@pytest.mark.parametrize("digits", [4, 5, 6])
@pytest.mark.parametrize("round_features", [False, True])
def test_rounded_data_gives_exact_formula(digits, round_features):
    def compute_target(a, b, c):
        return 1.2345 * a * b / c

    features = round_to_significant_digits(X, digits) if round_features else X
    y = round_to_significant_digits(compute_target(a, b, c), digits)
    estimator = fit_regressor(features, y, max_evals=5000)
    assert_recovers_formula(estimator.model_, compute_target, max_size=7, rtol=10.0 ** (1 - digits))
    assert estimator.stop_reason_ == "exact"
    assert estimator.n_evals_ < 5000


@pytest.mark.parametrize(("slope", "half_width", "expected_slope"), [(2.003, 0.004, 2.0), (110.3, 0.8, 110.3)])
def test_constant_is_snapped_only_if_confidence_interval_is_narrow(slope, half_width, expected_slope):
    noise = NOISE - a * (NOISE @ a) / (a @ a)  # orthogonal to a, so it does not change the fitted slope
    noise *= half_width / T_QUANTILE * np.linalg.norm(a) / noise.std()
    model = fit_regressor(a[:, None], slope * a + noise).model_
    assert_recovers_formula(model, lambda a: expected_slope * a, max_size=3, X=a[:, None])


@pytest.mark.parametrize("factor", [2.0**-70, 1e-3, 7e12])
def test_predictions_are_invariant_to_scale_of_sample_weight(factor):
    expected = fit_regressor(X, Y_NOISY, sample_weight=c).predict(X)
    np.testing.assert_allclose(fit_regressor(X, Y_NOISY, sample_weight=factor * c).predict(X), expected, rtol=1e-6)


def test_outliers_with_negligible_weight_do_not_affect_fit():
    is_outlier = np.arange(len(X)) < 20
    estimator = fit_regressor(X, np.where(is_outlier, 9.0, Y_NOISY), np.where(is_outlier, 1e-9, 1.0))
    assert np.std(estimator.predict(X) - Y_NOISY) < 0.06


def test_pure_noise_gives_constant_model():
    targets = [np.random.default_rng(seed).normal(size=len(X)) for seed in range(10, 20)]
    sizes = [fit_regressor(X, y).model_.size for y in targets]
    assert sizes.count(1) >= 9


def test_relevant_features_are_found_among_400():
    features = np.random.default_rng(3).uniform(1, 3, (200, 400))
    model = fit_regressor(features, features[:, 7] * features[:, 311], max_evals=2000).model_
    assert model.used_columns == (7, 311)


def test_large_sample_is_fitted_and_scored_on_all_rows():
    rng = np.random.default_rng(4)
    features = rng.uniform(1, 3, (30_000, 2))
    ratio = features[:, 0] / features[:, 1]
    y = 1.37 * ratio + 0.1 * rng.normal(size=len(features))
    residual_sum_of_squares = np.linalg.lstsq(ratio[:, None], y)[1][0]
    assert fit_regressor(features, y).model_.metrics.rmse == pytest.approx(np.sqrt(residual_sum_of_squares / len(y)))
