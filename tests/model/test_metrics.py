import numpy as np
import pytest
from model_factories import (
    FORMULA,
    ROW_COUNT,
    build_model,
    compute_reference_metrics,
    draw_features,
    get_reported_metrics,
    make_objective,
    simulate_objective,
)
from sklearn.metrics import max_error, mean_absolute_error, r2_score, root_mean_squared_error

from symnagp.model.metrics import compute_metrics
from symnagp.optimize.losses import get_loss

_rng = np.random.default_rng(2)
WEIGHTS = _rng.uniform(0, 1, ROW_COUNT)
TARGET = _rng.normal(1, 2, ROW_COUNT)
PREDICTIONS = TARGET + _rng.normal(0.3, 1, ROW_COUNT)


@pytest.mark.parametrize("sample_weight", [None, WEIGHTS], ids=["unweighted", "weighted"])
@pytest.mark.parametrize("predictions", [PREDICTIONS, -PREDICTIONS, TARGET], ids=["noisy", "negative_r2", "exact"])
def test_compute_metrics_matches_scikit_learn(predictions, sample_weight):
    metrics = compute_metrics(TARGET, predictions, sample_weight=sample_weight)
    scorers = {"rmse": root_mean_squared_error, "r2": r2_score, "mae": mean_absolute_error}
    for name, scorer in scorers.items():
        expected = scorer(TARGET, predictions, sample_weight=sample_weight)
        assert getattr(metrics, name) == pytest.approx(expected, rel=1e-12), name
    assert metrics.max_error == pytest.approx(max_error(TARGET, predictions), rel=1e-12)


@pytest.mark.parametrize("offset", [0.0, 0.5])
@pytest.mark.parametrize("value", [0.0, 2.5])
def test_r2_of_constant_target_matches_scikit_learn(value, offset):
    y = np.full(4, value)
    assert compute_metrics(y, y + offset).r2 == r2_score(y, y + offset)


def test_relative_rmse_is_rmse_of_ratio_to_target():
    metrics = compute_metrics(TARGET, PREDICTIONS, get_loss("relative"), WEIGHTS)
    expected = root_mean_squared_error(np.ones(ROW_COUNT), PREDICTIONS / TARGET, sample_weight=WEIGHTS)
    assert metrics.relative_rmse == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(("degrees_of_freedom", "divisor"), [(None, ROW_COUNT), (150, 150), (0, np.nan)])
def test_reduced_chi2_divides_by_degrees_of_freedom(degrees_of_freedom, divisor):
    sigma = 0.5 + WEIGHTS
    metrics = compute_metrics(TARGET, PREDICTIONS, sigma=sigma, degrees_of_freedom=degrees_of_freedom)
    chi2 = np.sum(((PREDICTIONS - TARGET) / sigma) ** 2)
    assert metrics.reduced_chi2 == pytest.approx(chi2 / divisor, rel=1e-12, nan_ok=True)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_nonfinite_prediction_propagates_without_warning(value):
    metrics = compute_metrics(np.array([1.0, 2.0]), np.array([1.0, value]))
    np.testing.assert_equal([metrics.rmse, -metrics.r2, metrics.mae, metrics.max_error], [value] * 4)


def test_model_metrics_match_its_predictions(model, dataset):
    assert get_reported_metrics(model) == pytest.approx(compute_reference_metrics(model, dataset), rel=1e-9)


@pytest.mark.parametrize("weight_scale", [1.0, 1e-30])
def test_model_metrics_use_sample_weight_of_any_scale(weight_scale):
    objective = simulate_objective(FORMULA, draw_features(), noise=1.0, sample_weight=weight_scale * WEIGHTS)
    model = build_model(FORMULA, objective)
    assert get_reported_metrics(model) == pytest.approx(compute_reference_metrics(model, objective.dataset), rel=1e-9)


def test_sigma_adds_reduced_chi2(model, dataset):
    residuals = model.predict(dataset.X) - dataset.y
    metrics = build_model(FORMULA, make_objective(dataset.X, dataset.y, sigma=np.full(ROW_COUNT, 2.0))).metrics
    assert metrics.reduced_chi2 == pytest.approx(np.sum((residuals / 2) ** 2) / (ROW_COUNT - 4))
    assert model.metrics.reduced_chi2 is None


def test_relative_loss_adds_relative_rmse(model, dataset):
    residuals = model.predict(dataset.X) - dataset.y
    metrics = build_model(FORMULA, make_objective(dataset.X, dataset.y, loss="relative")).metrics
    assert metrics.relative_rmse == pytest.approx(np.sqrt(np.mean((residuals / dataset.y) ** 2)))
    assert model.metrics.relative_rmse is None


@pytest.mark.parametrize("scale", [1e-200, 1e-20, 1e23, 1e200])
def test_target_scale_does_not_change_size_digits_or_scaled_error(scale):
    X = draw_features()
    model = build_model(f"{1.3 * scale}*x", make_objective(X, scale * (1.3 * X[:, 0] + 0.01 * X[:, 3])))
    assert (model.size, model.digits) == (3, 2)
    assert model.metrics.max_error / scale == pytest.approx(0.01, rel=0.05)
