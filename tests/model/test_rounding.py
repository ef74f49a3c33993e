import numpy as np
import pytest
from model_factories import (
    FEATURES,
    FORMULA,
    ROW_COUNT,
    build_model,
    compute_reference_metrics,
    draw_features,
    get_reported_metrics,
    simulate_objective,
)

from symnagp import Model
from symnagp.expression.nodes import make_float

LARGE_ROW_COUNT = 40_000  # above the limit at which roundings are scored on a sample


@pytest.mark.parametrize(
    ("formula", "noise", "row_count"),
    [
        pytest.param(FORMULA, 1.0, ROW_COUNT, id="noisy"),
        pytest.param(FORMULA, 0.0, ROW_COUNT, id="noiseless"),
        pytest.param(FORMULA, 0.01, LARGE_ROW_COUNT, id="sampled_rows"),
        pytest.param("1000000123456789.0*x - 1e15*x**1.00000001", 0.0, ROW_COUNT, id="cancellation"),
    ],
)
def test_displayed_digits_are_minimum_that_preserves_predictions(formula, noise, row_count):
    X = draw_features(row_count)
    objective = simulate_objective(formula, X, noise)
    model = build_model(formula, objective, simplify=False)
    tolerance = max(model.metrics.rmse / 20, 1e-6 * objective.dataset.y.std())

    def compute_max_change(rounded):
        return np.abs(rounded.predict(X) - model.predict(X)).max()

    assert compute_max_change(Model.from_expr(str(model), FEATURES)) <= tolerance
    assert all(compute_max_change(model.round(digits)) > tolerance for digits in range(1, model.digits))


def test_small_difference_of_constants_keeps_precision():
    formula = "x/(0.5004 - 0.5001*y**0)"
    assert str(build_model(formula, simulate_objective(formula, draw_features()))) == "3333.333*x"


def test_unscored_model_prints_all_digits():
    assert str(Model.from_expr(make_float(0.1 + 0.2) * FEATURES[0], FEATURES)) == "0.30000000000000004*x"


@pytest.mark.parametrize("digits", range(1, 18))
def test_rounded_model_has_exact_metrics_without_training_rows(model, dataset, digits):
    rounded = model.round(digits)
    assert get_reported_metrics(rounded) == pytest.approx(compute_reference_metrics(rounded, dataset), rel=1e-8)
    parsed = Model.from_expr(str(rounded), FEATURES)
    assert np.array_equal(parsed.predict(dataset.X).round(6), rounded.predict(dataset.X).round(6))


def test_double_rounding_keeps_metrics_only_if_it_equals_single_rounding():
    objective = simulate_objective("1.46*x", draw_features(), noise=0.1)
    model = build_model("1.46*x", objective)
    assert str(model.round(2).round(1)) == "2*x"
    assert model.round(2).round(1).metrics is None
    assert model.round(3).round(2).metrics == model.round(2).metrics
    rescored = model.round(2).round(1, objective.dataset.X, objective.dataset.y)
    assert get_reported_metrics(rescored) == pytest.approx(compute_reference_metrics(rescored, objective.dataset))


def test_metrics_from_row_sample_are_flagged_as_estimated():
    objective = simulate_objective(FORMULA, draw_features(LARGE_ROW_COUNT), noise=0.1)
    model = build_model(FORMULA, objective)
    assert not model.metrics.estimated
    assert not model.round(model.digits).metrics.estimated
    rounded = model.round(2)
    expected_rmse, *_ = compute_reference_metrics(rounded, objective.dataset)
    assert rounded.metrics.estimated
    assert "estimated" in str(rounded.metrics)
    assert rounded.metrics.rmse == pytest.approx(expected_rmse, rel=0.02)


def test_rounding_that_creates_pole_clears_proved_finite():
    formula = "1.5/(x - 0.96)"
    model = build_model(formula, simulate_objective(formula, np.linspace(0.99, 2, 50)[:, None], symbols=FEATURES[:1]))
    assert model.proved_finite
    assert not model.round(1).proved_finite


@pytest.mark.parametrize("digits", [0, -1, 2.5, None])
def test_round_rejects_invalid_digits(model, digits):
    with pytest.raises(ValueError, match=f"digits .*, not {digits}"):
        model.round(digits)
