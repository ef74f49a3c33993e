"""Validation of the parameters of SymbolicRegressor."""

import pytest
from search_problems import Y_NOISY, X, fit_regressor

from symnagp import SymbolicRegressor


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("max_size", 0),
        ("max_size", 10_000),
        ("max_evals", 2.5),
        ("max_time", -1),
        ("tolerance", 0),
        ("loss", "absolute"),
        ("n_jobs", 0),
        ("operators", []),
        ("monotonic_cst", [1, 0]),
        ("monotonic_cst", [2, 0, 0]),
        ("monotonic_cst", {"age": 1}),
    ],
    ids=str,
)
def test_invalid_value_raises_error_that_names_parameter(name, value):
    with pytest.raises(ValueError, match=name):
        SymbolicRegressor(**{name: value}).fit(X, Y_NOISY)


@pytest.mark.parametrize("operator", ["sine", "f(u) = u + v", "f(u, v) = u", "f(u, v, w) = u*v*w", "f(u) = u.real"])
def test_invalid_operator_is_rejected(operator):
    with pytest.raises(ValueError, match="operator|formula"):
        fit_regressor(X, Y_NOISY, operators=["+", operator])
