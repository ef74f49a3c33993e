from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sympy
from model_factories import make_objective

from symnagp import DomainWarning, Model, UnseenLabelWarning
from symnagp.estimators.given_formula import GivenFormulaRegressor
from symnagp.expression.nodes import build_node, make_float, make_symbols

x, y = sympy.symbols("x y")


def test_reserved_and_special_column_names_are_plain_symbols():
    names = ["N", "E", "I", "S", "gamma", "lambda", "e", "pi", "exp", "int", "T (K)", "a-b", "µ", "μ", "x1", "x_1"]
    symbols = make_symbols(names)
    X = np.random.default_rng(0).uniform(1, 2, (30, len(names)))
    coefficients = 1.5 + np.arange(len(names))
    terms = [build_node(sympy.Mul, make_float(coefficients[index]), symbol) for index, symbol in enumerate(symbols)]
    objective = make_objective(X, X @ coefficients + np.pi, symbols)
    model = Model.from_fit(build_node(sympy.Add, *terms, sympy.pi), objective)
    reversed_frame = pd.DataFrame(X, columns=names).iloc[:, ::-1]
    assert model.metrics.max_error < 1e-12
    assert Model.from_expr(str(model), names).predict(reversed_frame) == pytest.approx(model.predict(X))


def test_frame_needs_only_columns_that_formula_reads(model, dataset):
    frame = pd.DataFrame(dataset.X, columns=model.columns)
    assert np.array_equal(model.predict(frame[["z", "y", "x"]].assign(note="a")), model.predict(dataset.X))
    with pytest.raises(ValueError, match="no column 'y'"):
        model.predict(frame.drop(columns="y"))
    with pytest.raises(ValueError, match="Column 'x' must hold real numbers"):
        model.predict(frame.assign(x="high"))


@pytest.fixture(scope="module")
def soil_model():
    """x + 3 on clay, x + 1 on sand. A quarter of its training rows are clay."""
    frame = pd.DataFrame({"soil": ["clay", "sand", "sand", "sand"], "x": [1.0, 2.0, 3.0, 4.0]})
    return GivenFormulaRegressor("x + a*soil_clay + b").fit(frame, [4, 3, 4, 5]).model_


@pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frame_of_any_library_is_matched_by_name(soil_model, make_frame):
    frame = make_frame({"notes": [[1], [2]], "x": [1, 5], "soil": ["clay ", "sand"]})
    assert soil_model.predict(frame) == pytest.approx([4, 6])
    assert Model.from_expr(x - y, [x, y]).predict(make_frame({"y": [1], "x": [5]})).tolist() == [4]


def test_unseen_label_gives_frequency_weighted_prediction_and_warning(soil_model):
    with pytest.warns(UnseenLabelWarning, match="Column 'soil' has 'peat' in 1 of 2 rows") as warnings:
        assert soil_model.predict(pd.DataFrame({"soil": ["peat", "clay"], "x": 0})) == pytest.approx([1.5, 3])
    assert warnings[0].filename == __file__


def test_refit_takes_frequencies_from_rows_of_positive_weight(soil_model):
    frame = pd.DataFrame({"soil": ["clay", "clay", "clay", "sand", "sand"], "x": 0.0})
    model = soil_model.refit(frame, [3, 3, 3, 1, 1], sample_weight=[1, 1, 1, 1, 0])
    assert [indicator.frequency for indicator in model.schema.list_indicators("soil")] == [0.75, 0.25]


def test_refit_with_unseen_label_reports_error_of_its_predictions(soil_model):
    frame, target = pd.DataFrame({"soil": ["clay", "sand", "peat", "peat"], "x": 0.0}), np.array([3, 1, 7, 8])
    with pytest.warns(UnseenLabelWarning):
        model = soil_model.refit(frame, target)
        assert model.metrics.rmse == pytest.approx(np.sqrt(np.mean((model.predict(frame) - target) ** 2)))


def test_series_is_row_by_its_index_or_column_by_its_name(soil_model):
    difference = Model.from_expr(x - y, [x, y])
    assert difference.predict(pd.Series({"y": 1, "x": 5})).tolist() == [4]
    assert difference.predict(pd.Series([5, 1])).tolist() == [4]
    assert soil_model.predict(pd.Series({"x": 1, "soil": "clay"})) == pytest.approx([4])
    assert Model.from_expr(2 * y, [x, y]).predict(pl.Series("y", [1, 2])).tolist() == [2, 4]
    assert Model.from_expr(2 * x, [x]).predict(pd.Series([1, 2], name="length")).tolist() == [2, 4]


@pytest.mark.parametrize(
    "series", [pd.Series([5, 1], name="x"), pd.Series([5, 1], name="z"), pd.Series({"p": 5, "q": 1})]
)
def test_named_series_is_not_read_by_position(series):
    with pytest.raises(ValueError, match="X has no column"):
        Model.from_expr(x - y, [x, y]).predict(series)


@pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("cell", [date(2025, 1, 31), datetime(2025, 1, 31), timedelta(days=1)])
def test_dates_and_durations_are_not_read_as_numbers(make_frame, cell):
    with pytest.raises(ValueError, match="Column 'x' must hold real numbers"):
        Model.from_expr(2 * x, [x]).predict(make_frame({"x": [cell]}))


def test_masked_cell_gives_nan():
    with pytest.warns(DomainWarning, match="'x' is missing"):
        predictions = Model.from_expr(2 * x, [x]).predict(np.ma.array([1, 2], mask=[False, True]))
    np.testing.assert_array_equal(predictions, [2, np.nan])


@pytest.mark.parametrize(
    "convert",
    [np.asfortranarray, np.ndarray.tolist, pd.DataFrame, lambda X: X.astype(np.int32)],
    ids=["fortran_order", "list", "frame", "int32"],
)
def test_predict_accepts_any_layout_without_integer_overflow(convert):
    row_count = 70_000  # more than one block of the copy to C order
    X = np.full((row_count, 2), 100_000.0)
    assert np.array_equal(Model.from_expr(x**2 * y**2, [x, y]).predict(convert(X)), np.full(row_count, 1e20))


def test_vector_is_one_row_or_one_column():
    assert Model.from_expr(x + y, [x, y]).predict([1, 2]).tolist() == [3]
    assert Model.from_expr(2 * x, [x]).predict([1, 2]).tolist() == [2, 4]


def test_predict_rejects_wrong_column_count():
    with pytest.raises(ValueError, match="rows of 2 columns"):
        Model.from_expr(x + y, [x, y]).predict(np.ones((5, 3)))
