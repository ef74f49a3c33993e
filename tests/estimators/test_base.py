"""Input validation and encoding in FormulaRegressor, tested through its simplest subclass."""

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from symnagp.data import limits
from symnagp.estimators.given_formula import GivenFormulaRegressor

X = np.random.default_rng(0).uniform(1, 2, (12, 2))
Y = 3 * X[:, 0]
FRAME = pd.DataFrame({"a": X[:, 0], "alloy": ["steel", "brass"] * 6, "b": X[:, 1]})


def replace_element(values, index, value):
    """Return a copy of `values` with `value` at `index`."""
    values = np.array(values, dtype=float)
    values[index] = value
    return values


def build_training_dataset(X, y, sample_weight=None, sigma=None):
    return GivenFormulaRegressor()._build_objective(X, y, sample_weight, sigma).dataset


def test_array_is_not_copied_and_gets_numbered_feature_names():
    dataset = build_training_dataset(X, Y)
    assert dataset.X is X
    assert [symbol.name for symbol in dataset.symbols] == ["x0", "x1"]


def test_text_columns_are_encoded_as_indicators():
    y = pd.Series(2 * FRAME["a"] + 5 * (FRAME["alloy"] == "steel"), name="wear")
    estimator = GivenFormulaRegressor("p*a + q*alloy_steel").fit(FRAME, y)
    assert estimator.model_.target == "wear"
    assert estimator.model_.columns == ("a", "alloy_brass", "alloy_steel", "b")
    np.testing.assert_allclose(estimator.predict(FRAME[:1]), y[:1])
    np.testing.assert_allclose(estimator.model_.predict(FRAME), y)


def test_indicator_name_does_not_collide_with_column_name():
    dataset = build_training_dataset(FRAME.assign(alloy_steel=1.0), Y)
    assert dataset.schema.indicators["alloy_steel_2"][:2] == ("alloy", "steel")


def test_predict_rejects_reordered_columns():
    estimator = GivenFormulaRegressor("p*a").fit(FRAME[["a", "b"]], Y)
    with pytest.raises(ValueError, match="same order"):
        estimator.predict(FRAME[["b", "a"]])


def test_rows_of_zero_weight_are_dropped():
    dataset = build_training_dataset(X, Y, sample_weight=replace_element(np.ones(12), 0, 0), sigma=0.5)
    assert dataset.X.tolist() == X[1:].tolist()
    assert dataset.sigma.tolist() == [0.5] * 11


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": replace_element(X, (3, 1), np.nan)}, r"'x1' has a missing value \(NaN\) in row 3"),
        ({"X": replace_element(X, (3, 1), np.inf)}, "'x1' has infinity in row 3"),
        ({"y": replace_element(Y, 2, np.nan)}, "y has a missing value .* row 2"),
        ({"X": X[:0], "y": Y[:0]}, "no rows"),
        ({"y": Y[1:]}, "X has 12 rows, but y has 11"),
        ({"y": 1e200 * Y}, "magnitude of 'y' reaches .* Change its unit"),
        ({"y": X}, "MultiOutputRegressor"),
        ({"y": FRAME["alloy"]}, "y must hold real numbers"),
        ({"y": replace_element(Y, 0, 0)}, "relative loss is undefined where 'y' is 0"),
        ({"sample_weight": replace_element(Y, 4, -1)}, "negative, but row 4"),
        ({"sample_weight": 0 * Y}, "sample_weight is zero in every row"),
        ({"sigma": replace_element(Y, 5, 0)}, "above 0, but row 5"),
        ({"sigma": Y[1:]}, "but sigma has 11"),
        ({"X": FRAME.assign(alloy=[None, *FRAME["alloy"][1:]])}, "missing value .* row 0"),
        ({"X": FRAME.assign(b=[*map(str, Y[1:]), "n.d."])}, "'b' holds numbers, but row 11 has 'n.d.'"),
        ({"X": FRAME.assign(b=pd.to_timedelta(Y, "s"))}, "'b' must hold real numbers, but it has dtype timedelta"),
        ({"X": X.astype("timedelta64[s]")}, "X must hold real numbers, but it has dtype timedelta"),
        ({"X": np.ma.masked_equal(X, X[3, 1])}, "'x1' has a missing value .* row 3"),
        ({"y": np.ma.masked_equal(Y, Y[2])}, "y has a missing value .* row 2"),
        ({"y": pd.Series(pd.to_timedelta(Y, "s"))}, "y must hold real numbers.* Divide durations"),
        ({"y": pd.date_range("2024", periods=12)}, "y must hold real numbers, but it has dtype datetime"),
        ({"X": FRAME.set_axis(["a", "b", "a"], axis="columns")}, "more than one column named 'a'"),
        ({"X": np.ones((12, limits.MAX_COLUMNS + 1))}, "more than 20,000 columns"),
    ],
)
def test_invalid_data_raises_specific_error(arguments, message):
    with pytest.raises(ValueError, match=message):
        GivenFormulaRegressor(loss="relative").fit(**{"X": X, "y": Y} | arguments)


def test_finite_values_whose_sum_overflows_are_accepted():
    assert build_training_dataset(np.full((12, 2), 1e308), Y).X.max() == 1e308


def test_stop_reason_is_plain_string():
    assert type(GivenFormulaRegressor("p*x0").fit(X, Y).stop_reason_) is str


def test_predict_before_fit_raises_not_fitted_error():
    with pytest.raises(NotFittedError):
        GivenFormulaRegressor().predict(X)
