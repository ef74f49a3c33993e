import numpy as np

from symnagp import SymbolicRegressor
from symnagp.estimators.given_formula import GivenFormulaRegressor


def get_scatter_coordinates(ax):
    return np.asarray(ax.collections[0].get_offsets()).T


def test_front_plot_marks_selected_model(training_data):
    estimator = SymbolicRegressor(max_evals=200).fit(*training_data).select(6)
    front_line, marker = estimator.plot_front().lines
    assert front_line.get_xydata().tolist() == [[model.size, model.metrics.rmse] for model in estimator.front_]
    assert marker.get_xydata().tolist() == [[estimator.model_.size, estimator.model_.metrics.rmse]]


def test_prediction_plot_shows_predictions_and_r2(fitted_estimator, training_data):
    X, y = training_data
    ax = fitted_estimator.plot_predictions(X, y)
    np.testing.assert_allclose(get_scatter_coordinates(ax), [y, fitted_estimator.predict(X)])
    assert f"R² {fitted_estimator.score(X, y):.4f}" in ax.get_title()


def test_residual_plot_shows_measured_minus_predicted(fitted_estimator, training_data):
    X, y = training_data
    predictions = fitted_estimator.predict(X)
    ax = fitted_estimator.plot_residuals(X, y)
    np.testing.assert_allclose(get_scatter_coordinates(ax), [predictions, y - predictions])


def test_relative_fit_of_wide_range_has_log_axis_and_percent_residuals():
    X = np.linspace(0, 10, 30)[:, np.newaxis]
    y = np.exp(X[:, 0]) * (1 + 0.01 * np.sin(7 * X[:, 0]))
    estimator = GivenFormulaRegressor("A*exp(x0)", loss="relative").fit(X, y)
    assert estimator.plot_predictions(X, y).get_yscale() == "log"
    _, residuals = get_scatter_coordinates(estimator.plot_residuals(X, y))
    assert 0.5 < np.abs(residuals).max() < 1.5
