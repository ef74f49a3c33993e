import numpy as np
import pytest


def test_response_plot_fixes_other_inputs_at_baseline(fitted_estimator, training_data):
    X, y = training_data
    numeric_ax, _, categorical_ax = fitted_estimator.plot_response(X, y).axes
    p, q = fitted_estimator.model_.constants.values

    a, response = numeric_ax.lines[0].get_data()
    np.testing.assert_allclose(response, p * a / X["$b^$"].median())
    assert (a[0], a[-1]) == (X["a"].min(), X["a"].max())

    assert [tick.get_text() for tick in categorical_ax.get_xticklabels()] == ["brass", "steel"]
    assert np.diff(categorical_ax.lines[0].get_ydata()) == pytest.approx(q)
