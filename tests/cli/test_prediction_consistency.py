"""However a table is stored, every way to predict its training rows reproduces the model's reported RMSE."""

import runpy
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from exporting import evaluate_workbook, fill_sheet, read_last_column, require_program

from symnagp import Model, SymbolicRegressor
from symnagp.cli.task import read_task
from symnagp.data.frames import to_pandas_frame
from symnagp.data.schema import FeatureSchema
from symnagp.estimators.given_formula import GivenFormulaRegressor
from symnagp.io.layout import Layout
from symnagp.io.roles import ColumnSelection

pytestmark = pytest.mark.filterwarnings("error::symnagp.UnseenLabelWarning")

LABEL_SETS = [
    [1, 2, 30],
    [0.5, 1.0, 2.0],
    [0.1, 0.1 + 0.2, -1e-5],
    [False, True],
    [date(2024, 2, 29), date(2025, 1, 2), date(2025, 2, 1)],
    [datetime(2025, 1, 2, 6, 30), datetime(2025, 1, 2, 14, 10)],
    ["c", "C", "c d"],
    ["1.1", "1.10", "1.2"],
    ["01", "1", "1b"],
    ["007", "010"],
    ["TRUE", "no", "0"],
    ["5%", "12.5%"],
    ["=1+1", 'say "hi"', "温度", "a,b;c", "e\u0301", "10\u00a0kg", "*"],
]
NUMBER_DTYPES = ["int8", "Int64", "float32", "Float64", "bool"]
LABEL_COLUMNS = ["lot", "site (no.)"]
FILE_SUFFIXES = ["csv", "xlsx", "parquet"]
FRAME_LIBRARIES = ["pandas", "polars", "pyarrow"]
ROW_COUNT = 42
NOISE = 0.01


def draw_table(seed):
    """Return a frame whose last column is linear in a number, a date and two columns of labels."""
    rng = np.random.default_rng(seed)
    days = rng.integers(0, 400, ROW_COUNT)
    columns = {"x": pd.Series(rng.integers(0, 5, ROW_COUNT)).astype(rng.choice(NUMBER_DTYPES))}
    columns["day"] = [date(2023, 5, 17) + timedelta(days=int(day)) for day in days]
    y = 2 * columns["x"].to_numpy(float) + days / 100 + rng.normal(0, NOISE, ROW_COUNT)
    label_sets = LABEL_SETS[seed % len(LABEL_SETS)], LABEL_SETS[rng.integers(len(LABEL_SETS))]
    for name, labels in zip(LABEL_COLUMNS, label_sets, strict=True):
        codes = rng.permutation(np.arange(ROW_COUNT) % len(labels))
        cells = [labels[code] for code in codes]
        columns[name] = [cell + " " * rng.integers(2) for cell in cells] if isinstance(labels[0], str) else cells
        y += rng.permutation(len(labels))[codes]
    return pd.DataFrame(columns).assign(y=y)


def write_files(table):
    table.to_csv("table.csv", index=False)
    table.to_parquet("table.parquet")
    options = {"options": {"strings_to_formulas": False}}
    table.to_excel("table.xlsx", index=False, engine="xlsxwriter", engine_kwargs=options)


def make_frame(table, library, has_categories=False):
    """Return the inputs of `table` in `library`. With `has_categories`, the labels have its categorical dtype."""
    inputs = table.drop(columns="y")
    label_columns = LABEL_COLUMNS if has_categories else []
    if library == "polars":  # its categories are strings
        frame = pl.from_pandas(inputs.assign(**{name: inputs[name].map(str) for name in label_columns}))
        return frame.cast(dict.fromkeys(label_columns, pl.Categorical))
    inputs = inputs.astype(dict.fromkeys(label_columns, "category"))
    return inputs if library == "pandas" else pa.Table.from_pandas(inputs)


def make_linear_formula(schema):
    return " + ".join(f"k{index}*`{name}`" for index, name in enumerate(schema.names))


def fit_model(run_cli, table, container):
    """Fit a formula that reads every feature to `table`, as stored in `container`, and save it as model.json."""
    write_files(table)
    if container in FRAME_LIBRARIES:
        frame = make_frame(table, container, has_categories=True)
        formula = make_linear_formula(FeatureSchema.from_frame(to_pandas_frame(frame)))
        GivenFormulaRegressor(formula).fit(frame, table["y"]).model_.save("model.json")
    else:
        path = Path(f"table.{container}")
        schema = read_task(path, Layout(), ColumnSelection(use=["1-4"], categorical=LABEL_COLUMNS)).schema
        flags = ["--use", "1-4", "--categorical", "3-4", "--formula", make_linear_formula(schema)]
        result = run_cli("fit", path, *flags, "-o", "model.json")
        assert result.exit_code == 0, result.stderr
    model = Model.load("model.json")
    assert model.metrics.rmse < 2 * NOISE
    return model


def assert_reproduces_rmse(predictions, table, model, interface):
    rmse = np.sqrt(np.mean((predictions - table["y"].to_numpy()) ** 2))
    assert rmse == pytest.approx(model.metrics.rmse, rel=1e-6), interface


@pytest.mark.parametrize("container", FILE_SUFFIXES + FRAME_LIBRARIES)
@pytest.mark.parametrize("seed", range(len(LABEL_SETS)))
def test_command_model_and_python_export_reproduce_rmse(run_cli, seed, container):
    table = draw_table(seed)
    model = fit_model(run_cli, table, container)
    for suffix in FILE_SUFFIXES:
        result = run_cli("predict", "model.json", f"table.{suffix}")
        assert_reproduces_rmse(result.parse_predictions(), table, model, suffix)
        assert result.stderr == ""

    Path("exported.py").write_text(model.to_python(), encoding="utf-8")
    exported_predict = runpy.run_path("exported.py")["predict"]
    for library in FRAME_LIBRARIES:
        frame = make_frame(table[table.columns[::-1]], library)
        assert_reproduces_rmse(model.predict(frame), table, model, library)
        assert_reproduces_rmse(exported_predict(frame), table, model, f"export on {library}")


@pytest.mark.parametrize("seed", range(len(LABEL_SETS)))
def test_estimator_reproduces_rmse_in_every_library(seed):
    table = draw_table(seed)
    frame = make_frame(table, FRAME_LIBRARIES[seed % len(FRAME_LIBRARIES)], has_categories=True)
    estimator = SymbolicRegressor(max_evals=200).fit(frame, pl.Series("y", table["y"]))
    assert any(map(estimator.model_.schema.get_indicator, estimator.model_.used_columns))
    for library in FRAME_LIBRARIES:
        assert_reproduces_rmse(estimator.predict(make_frame(table, library)), table, estimator.model_, library)


@require_program("soffice")
def test_excel_export_reproduces_rmse_and_agrees_on_unseen_labels(run_cli, tmp_path):
    workbook, cases = openpyxl.Workbook(), []
    for seed in range(2 * len(LABEL_SETS)):
        table = draw_table(seed)
        model = fit_model(run_cli, table, ["csv", "pandas"][seed // len(LABEL_SETS)])
        inputs = table.drop(columns="y").astype(object)
        new_rows = inputs[:3].assign(lot=["peat", 77, None])
        sheet = workbook.create_sheet(str(seed))
        fill_sheet(sheet, model.to_excel(), [*inputs.to_numpy(), *new_rows.to_numpy()])
        for cell in (cell for row in sheet.iter_rows(max_col=inputs.shape[1]) for cell in row):
            cell.data_type = "s" if cell.data_type == "f" else cell.data_type  # the label "=1+1" is text
        cases.append((table, model, new_rows))

    evaluated = evaluate_workbook(workbook, tmp_path)
    for seed, (table, model, new_rows) in enumerate(cases):
        predictions = read_last_column(evaluated[str(seed)])
        assert_reproduces_rmse(predictions[:ROW_COUNT], table, model, f"seed {seed}")
        with pytest.warns(Warning):
            np.testing.assert_allclose(predictions[ROW_COUNT:], model.predict(new_rows), rtol=1e-9)
