"""The fitted attributes of SymbolicRegressor: the front, the selected model and its SymPy trees."""

import numpy as np
import pandas as pd
import pytest
import sympy
from reference import evaluate_reference
from search_problems import Y_INEXPRESSIBLE, Y_NOISY, X, a, assert_is_pareto_front, b, c, fit_regressor

from symnagp.expression.functions import Abs


@pytest.fixture(scope="module")
def fitted_estimator():
    return fit_regressor(X, Y_INEXPRESSIBLE, max_evals=1000)


def list_nodes(models):
    return [node for model in models for node in sympy.preorder_traversal(model.expr)]


def sample_training_range(model):
    return np.random.default_rng(2).uniform(*model.ranges.T, (100_000, 3))


def test_front_increases_in_size_and_decreases_in_error(fitted_estimator):
    front, model = fitted_estimator.front_, fitted_estimator.model_
    assert len(front) > 5
    assert_is_pareto_front(front)
    assert front[0].size == 1
    assert model in list(front)
    assert list(model.front) == list(front)


def test_fit_records_evaluation_count_and_stop_reason(fitted_estimator):
    assert fitted_estimator.n_evals_ == 1000
    assert fitted_estimator.stop_reason_ == "budget"
    assert type(fitted_estimator.stop_reason_) is str  # a StrEnum would compare equal, but has another repr
    assert fitted_estimator.tolerance_met_ is None


@pytest.mark.parametrize("size", [1, 9, 20, 1000])
def test_select_chooses_most_accurate_model_within_size(size):
    estimator = fit_regressor(X, Y_INEXPRESSIBLE, max_evals=300)
    eligible_models = [model for model in estimator.front_ if model.size <= size]
    expected = min(eligible_models, key=lambda model: model.metrics.rmse)
    assert estimator.select(size).model_ == expected
    np.testing.assert_array_equal(estimator.predict(X), expected.predict(X))


@pytest.mark.parametrize("max_size", [1, 4, 11, 20])
def test_max_size_bounds_node_count_of_every_model(max_size):
    estimator = fit_regressor(X, Y_INEXPRESSIBLE, max_size=max_size)
    for model in [*estimator.front_, *estimator.alternatives_]:
        assert model.size == len(list_nodes([model])) <= max_size


def test_formula_of_exactly_max_size_is_recovered():
    assert str(fit_regressor(X, a * b, max_size=3).model_.expr) == "x0*x1"


@pytest.mark.parametrize("max_evals", [1, 4000, 4001])
def test_stagnant_search_spends_max_evals_and_terminates(max_evals):
    reported_counts = []

    def assert_search_advances(progress):
        reported_counts.append(progress.evaluations)
        assert reported_counts.count(progress.evaluations) < 3

    estimator = fit_regressor(X, Y_NOISY, max_size=5, max_evals=max_evals, callback=assert_search_advances)
    assert estimator.n_evals_ == max_evals


@pytest.mark.parametrize(
    ("operators", "allowed_functions", "is_allowed_exponent"),
    [
        (["+", "-"], set(), lambda exponent: False),
        (["+", "*"], set(), lambda exponent: exponent.is_Integer and exponent > 0),
        (["+", "*", "/"], set(), lambda exponent: exponent.is_Integer),
        (["+", "*", "sqrt"], set(), lambda exponent: exponent.is_Rational and exponent > 0),
        (["+", "*", "sin", "abs"], {sympy.sin, Abs}, lambda exponent: exponent.is_Integer and exponent > 0),
    ],
    ids=["linear", "polynomial", "rational", "roots", "functions"],
)
def test_front_uses_only_listed_operators(operators, allowed_functions, is_allowed_exponent):
    nodes = list_nodes(fit_regressor(X, Y_INEXPRESSIBLE + a / c, operators=operators).front_)
    assert {type(node) for node in nodes if node.args} <= {sympy.Add, sympy.Mul, sympy.Pow, *allowed_functions}
    assert [node for node in nodes if node.is_Pow and not is_allowed_exponent(node.exp)] == []


@pytest.mark.parametrize("weights", [None, a**3], ids=["unweighted", "weighted"])
def test_metrics_equal_those_recomputed_from_predictions(weights):
    y = 1e4 + 10 * Y_INEXPRESSIBLE
    for model in fit_regressor(X, y, weights).front_:
        errors = np.abs(model.predict(X) - y)
        assert model.metrics.rmse == pytest.approx(np.average(errors**2, weights=weights) ** 0.5, rel=1e-9)
        assert model.metrics.mae == pytest.approx(np.average(errors, weights=weights), rel=1e-9)
        assert model.metrics.max_error == pytest.approx(errors.max(), rel=1e-9)


@pytest.mark.parametrize("size", [8, 20, 60])
def test_individual_holds_sympy_trees_that_span_model(size):
    estimator = fit_regressor(X, Y_INEXPRESSIBLE).select(size)
    trees, symbols = estimator.individual_.expressions, estimator.model_.symbols
    assert all(isinstance(tree, sympy.Expr) and tree.free_symbols <= set(symbols) for tree in trees)
    basis = np.column_stack([np.ones(len(X)), *(evaluate_reference(tree, X, symbols) for tree in trees)])
    basis /= np.linalg.norm(basis, axis=0)
    predictions = estimator.predict(X)
    residuals = predictions - basis @ np.linalg.lstsq(basis, predictions)[0]
    # Model selection refits, prunes and snaps the constants inside the trees, within the noise level.
    assert residuals.std() < 0.5 * estimator.model_.metrics.rmse


def test_data_frame_provides_feature_and_target_names():
    frame = pd.DataFrame(X, columns=["flow rate", "E", "lambda"])
    model = fit_regressor(frame, pd.Series(a / c, name="T (K)")).model_
    assert {symbol.name for symbol in model.expr.free_symbols} == {"flow rate", "lambda"}
    assert model.target == "T (K)"


def test_selected_model_has_no_pole_in_training_range(fitted_estimator):
    predictions = fitted_estimator.predict(sample_training_range(fitted_estimator.model_))
    assert fitted_estimator.model_.proved_finite
    assert np.abs(predictions).max() < 5 * np.abs(Y_INEXPRESSIBLE).max()


def test_fit_with_outlier_has_no_pole_in_training_range():
    model = fit_regressor(X, np.r_[1e3, Y_NOISY[1:]], max_evals=5000).model_
    assert np.abs(model.predict(sample_training_range(model))).max() < 1e5


def test_true_pole_is_recovered_and_not_proved_finite():
    model = fit_regressor(X - 2, b / (a - 2), max_evals=10_000).model_
    assert model.metrics.r2 > 1 - 1e-9
    assert not model.proved_finite


def test_alternatives_on_small_sample_are_distinct_and_similarly_accurate():
    y = np.log(1 + a) + 0.1 * Y_INEXPRESSIBLE
    estimators = [fit_regressor(X[rows, :1], y[rows]) for rows in np.split(np.arange(48), 4)]
    assert any(estimator.alternatives_ for estimator in estimators)
    for estimator in estimators:
        formulas = [str(model) for model in [estimator.model_, *estimator.alternatives_]]
        assert len(set(formulas)) == len(formulas)
        assert all(model.metrics.rmse < 2 * estimator.model_.metrics.rmse for model in estimator.alternatives_)


def test_mutating_input_arrays_after_fit_does_not_change_front():
    arrays = X.copy(), Y_INEXPRESSIBLE.copy(), a.copy(), b.copy()
    expected = repr(fit_regressor(*arrays).front_)
    estimator = fit_regressor(*arrays)
    for array in arrays:
        array[:60] = 7.0
    assert repr(estimator.front_) == expected
