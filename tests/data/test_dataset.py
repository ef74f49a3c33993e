import numpy as np
import pandas as pd
import pytest
import sympy

from symnagp import Model
from symnagp.data.dataset import build_dataset
from symnagp.data.schema import FeatureSchema
from symnagp.estimators.given_formula import GivenFormulaRegressor

SCHEMA = FeatureSchema(("x0", "x1"))  # the names that an estimator gives to the columns of an array
FORMULA = "a*x0 + b*x1"
X = np.array([[1.0, 8.0], [2.0, 5.0], [3.0, 7.0], [4.0, 6.0]])
y = np.array([10.1, 8.8, 13.2, 13.9])

VALID_ARGUMENTS = {
    "defaults": {},
    "list_target": {"y": y.tolist()},
    "nullable_target": {"y": pd.Series(y, dtype="Float64")},
    "scalar_weight": {"sample_weight": 2.0},
    "boolean_weights": {"sample_weight": [True, False, True, True]},
    "column_vector_weights": {"sample_weight": [[1], [2], [3], [4]]},
    "scalar_sigma": {"sigma": 0.5},
    "weights_and_sigma": {"sample_weight": [1, 0, 2, 3], "sigma": [0.1, 0.2, 0.3, 0.4]},
}
INVALID_ARGUMENTS = {
    "no_rows": ({"X": X[:0], "y": y[:0]}, "X has no rows"),
    "missing_feature": ({"X": np.where(X == 7, np.nan, X)}, r"Column 'x1' has a missing value \(NaN\) in row 2"),
    "infinite_feature": ({"X": np.where(X == 2, np.inf, X)}, "Column 'x0' has infinity in row 1"),
    "short_target": ({"y": y[:3]}, "X has 4 rows, but y has 3"),
    "scalar_target": ({"y": 2.0}, r"y must have one value for each row, but its shape is \(\)"),
    "missing_target": ({"y": pd.Series([1, pd.NA, 3, 4], dtype="Int64")}, r"y has a missing value \(NaN\) in row 1"),
    "complex_target": ({"y": y + 1j}, "y must hold real numbers"),
    "text_weight": ({"sample_weight": "heavy"}, "sample_weight must hold real numbers.*'heavy'"),
    "short_weights": ({"sample_weight": [1, 2]}, "X has 4 rows, but sample_weight has 2"),
    "matrix_weights": ({"sample_weight": X}, r"sample_weight must have one value .* shape is \(4, 2\)"),
    "negative_weight": ({"sample_weight": [1, 1, -2, 1]}, "sample_weight must not be negative, but row 2 has -2"),
    "zero_weights": ({"sample_weight": 0}, "sample_weight is zero in every row"),
    "zero_sigma": ({"sigma": [1, 0, 1, 1]}, "sigma must be above 0, but row 1 has 0"),
    "infinite_sigma": ({"sigma": np.inf}, "sigma has infinity in row 0"),
}


def fit_with_estimator(**arguments):
    return GivenFormulaRegressor(FORMULA).fit(**{"X": X, "y": y} | arguments).model_


def fit_with_refit(**arguments):
    return Model.from_expr(FORMULA, SCHEMA.names).refit(**{"X": X, "y": y} | arguments)


def test_defaults_use_schema_names_and_no_weights():
    dataset = build_dataset(X, y, SCHEMA)
    assert dataset.symbols == sympy.symbols("x0 x1")
    assert dataset.target_name == "y"
    assert dataset.sample_weight is None
    assert dataset.sigma is None


@pytest.mark.parametrize("parameter", ["sample_weight", "sigma"])
def test_scalar_is_broadcast_to_all_rows(parameter):
    dataset = build_dataset(X, y, SCHEMA, **{parameter: 2})
    np.testing.assert_array_equal(getattr(dataset, parameter), np.full(4, 2.0), strict=True)


def test_rows_of_zero_weight_are_dropped_from_every_array():
    dataset = build_dataset(X, y, SCHEMA, sample_weight=[0, 2, 3, 0], sigma=[0.1, 0.2, 0.3, 0.4])
    assert dataset.row_count == 2
    assert dataset.X.tolist() == X[1:3].tolist()
    assert dataset.y.tolist() == y[1:3].tolist()
    assert dataset.sample_weight.tolist() == [2, 3]
    assert dataset.sigma.tolist() == [0.2, 0.3]
    assert dataset.variable_bounds.tolist() == [[2, 3], [5, 7]]


def test_finite_features_whose_sum_overflows_are_accepted():
    assert build_dataset(np.full((4, 2), 1e308), y, SCHEMA).row_count == 4


@pytest.mark.parametrize("is_writeable", [True, False], ids=["writeable", "read_only"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_columns_are_writeable_c_ordered_transpose(order, is_writeable):
    row_count = 2500  # two full blocks of the transposition and a partial one
    matrix = np.array(np.random.default_rng(0).normal(size=(row_count, 2)), order=order)
    matrix.flags.writeable = is_writeable
    columns = build_dataset(matrix, np.zeros(row_count), SCHEMA).columns
    assert np.array_equal(columns, matrix.T)
    assert columns.flags.c_contiguous
    assert columns.flags.writeable


def test_copy_arrays_shares_no_memory_with_original():
    dataset = build_dataset(np.asfortranarray(X), y, SCHEMA, sample_weight=y, sigma=y)
    clone = dataset.copy_arrays()
    for name in ("X", "y", "sample_weight", "sigma"):
        assert np.array_equal(getattr(clone, name), getattr(dataset, name))
        assert not np.shares_memory(getattr(clone, name), getattr(dataset, name))
    assert np.shares_memory(clone.X, clone.columns)


@pytest.mark.parametrize("arguments", VALID_ARGUMENTS.values(), ids=VALID_ARGUMENTS)
def test_estimator_and_refit_give_same_model(arguments):
    expected = fit_with_estimator(**arguments)
    actual = fit_with_refit(**arguments)
    assert actual == expected
    assert actual.constants == expected.constants
    assert actual.metrics == expected.metrics


@pytest.mark.parametrize("fit_model", [fit_with_estimator, fit_with_refit])
def test_scalar_weight_is_equivalent_to_no_weights(fit_model):
    assert fit_model(sample_weight=2.0) == fit_model()


@pytest.mark.parametrize(("arguments", "message"), INVALID_ARGUMENTS.values(), ids=INVALID_ARGUMENTS)
def test_estimator_and_refit_raise_same_error(arguments, message):
    with pytest.raises(ValueError, match=message) as estimator_error:
        fit_with_estimator(**arguments)
    with pytest.raises(ValueError, match=message) as refit_error:
        fit_with_refit(**arguments)
    assert str(refit_error.value) == str(estimator_error.value)
