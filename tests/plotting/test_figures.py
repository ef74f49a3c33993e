import pytest

from symnagp.estimators.given_formula import GivenFormulaRegressor


def test_overview_renders_names_with_dollar_signs(fitted_estimator, training_data):
    figure = fitted_estimator.plot(*training_data)
    figure.canvas.draw()
    assert len(figure.axes) == 5


def test_constant_model_has_overview_but_no_response_plot(training_data):
    estimator = GivenFormulaRegressor("k").fit(*training_data)
    assert len(estimator.plot().axes) == 1
    with pytest.raises(ValueError, match="constant"):
        estimator.plot_response()
