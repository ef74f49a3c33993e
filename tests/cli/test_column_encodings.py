"""Labels, dates, percentages and units, from the file that `fit` reads to the one that `predict` reads."""

from datetime import date, time
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from exporting import evaluate_workbook, fill_sheet, read_last_column, require_program

from symnagp import Model
from symnagp.estimators.given_formula import GivenFormulaRegressor


@pytest.fixture
def fit_text(run_cli):
    """A function that fits `formula` to the table `text`, and returns the model that it saved as model.json."""

    def fit_formula(text, formula, *flags):
        Path("train.csv").write_text(text, encoding="utf-8")
        result = run_cli("fit", "train.csv", "--formula", formula, *flags, "-o", "model.json")
        assert result.exit_code == 0, result.stderr
        return Model.load("model.json")

    return fit_formula


@pytest.fixture
def predict_text(run_cli):
    def run_predict(text, *flags):
        Path("new.csv").write_text(text, encoding="utf-8")
        return run_cli("predict", "model.json", "new.csv", *flags)

    return run_predict


@pytest.mark.parametrize(
    ("labels", "indicator", "new_labels"),
    [
        (["0.5", "1.0"], "g_1", ["0.50", "1"]),
        (["0,5", "1,0"], "g_1", ["0,50", "1,00"]),
        (["01", "02"], "g_2", ["1", "2.0"]),
        (["FALSE", "TRUE"], "g_True", ["false", "1"]),
        (["1.1", "1.10"], "g_1.10", ["1.1", "1.10"]),
        (["2025-01-30", "2025-01-31"], "g_2025-01-31", ["30.01.2025", "31.01.2025"]),
        (["30 Jan 2025", "31 Jan 2025"], "g_31 Jan 2025", ["2025-01-30", "2025-01-31"]),
        (["b", "c"], "g_c", ['" b"', '"c "']),
    ],
)
def test_labels_match_in_another_spelling(fit_text, predict_text, labels, indicator, new_labels):
    rows = "".join(f"{label};{y}\n" for label, y in zip(labels * 2, [3, 13] * 2, strict=True))
    fit_text("g;y\n" + rows, f"a + b*`{indicator}`", "--categorical", "g")
    result = predict_text("g;n\n" + "".join(f"{label};7\n" for label in new_labels), "--header", "1")
    assert (result.parse_predictions().tolist(), result.stderr) == (pytest.approx([3, 13]), "")


def test_integer_with_and_without_fraction_is_one_label(fit_text):
    assert fit_text("g,y\n1,3\n1.0,3\n2,5\n", "a + b*g_2", "--categorical", "g").columns == ("g_1", "g_2")


def test_text_label_does_not_match_another_spelling_of_its_number(fit_text, predict_text):
    fit_text("g,y\n1.1,8\nbeta,4\nbeta,4\nbeta,4\n", "a + b*`g_1.1`", "--categorical", "g")
    result = predict_text("g,n\n1.10,1\nNA,2\n1.1,3\n")
    np.testing.assert_allclose(result.parse_predictions(), [5, np.nan, 8])
    assert "Column 'g' has '1.10' in 1 of 3 rows, which no training row had" in result.stderr


def test_training_label_is_not_read_as_missing(run_cli, predict_text):
    frame = pd.DataFrame({"region": ["NA", "EU"] * 2, "y": [1, 5] * 2})
    GivenFormulaRegressor("a + b*region_EU").fit(frame[["region"]], frame["y"]).model_.save("model.json")
    assert predict_text(frame.to_csv(index=False)).parse_predictions() == pytest.approx(frame["y"])


def test_test_file_labels_are_matched_to_training_labels(run_cli, fit_text):
    fit_text("g,x,y\n1.1,1,1\n1.1,2,2\n1.10,1,11\n1.10,3,13\n", "x", "--categorical", "g")
    Path("test.csv").write_text("g,x,y\n1.10,5,15\n1.10,6,16\n1.10,3,13\n")
    flags = ["--categorical", "g", "--formula", "x + a*`g_1.10`", "--test", "test.csv", "--json"]
    report = run_cli("fit", "train.csv", *flags).parse_json()
    assert (report["held_out"]["rmse"], report["rows"]["test_overlap"]) == (pytest.approx(0, abs=1e-9), 1)


@pytest.fixture
def date_model(fit_text):
    """sales = 40 + days/2, fitted with enough rows that some are held out."""
    rows = (f"{day:%Y-%m-%d},{40 + index / 2}\n" for index, day in enumerate(pd.date_range("2025-01-01", periods=60)))
    return fit_text("date,sales\n" + "".join(rows), "a + b*date", "--use", "date", "--test", "0.9")


def test_date_input_is_days_since_first_date_of_table(date_model, predict_text):
    assert date_model.constants["a"].value == pytest.approx(40)
    result = predict_text("date;store\n21.01.2025;1\n02.03.2025 12:00;2\n")
    assert result.parse_predictions() == pytest.approx([50, 70.25])
    assert "training range of 0 to 59 days since 2025-01-01 in 1 row" in result.stderr


def test_ambiguous_date_needs_date_order(date_model, predict_text):
    assert "--date-order" in predict_text("date,store\n01/02/2025,1\n").stderr
    assert predict_text("date,store\n01/02/2025,1\n", "--date-order", "mdy").parse_predictions() == pytest.approx(40.5)


def test_number_is_not_read_as_date(date_model, predict_text):
    result = predict_text("date,store\n45658,1\n")
    assert (result.exit_code, "45658" in result.stderr) == (1, True)


@pytest.mark.parametrize("export_format", ["text", "sympy", "latex", "python", "c"])
def test_export_states_origin(date_model, run_cli, export_format):
    result = run_cli("export", "model.json", "--to", export_format)
    assert "days since 2025-01-01" in (result.stdout + result.stderr).replace("\\ ", " ").replace(r"\text{-}", "-")


def write_percent_workbook(path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["moisture", "y"])
    for percentage in (2, 7, 12.5, 30):
        workbook.active.append([percentage / 100, 10 + percentage / 2])
        workbook.active.cell(workbook.active.max_row, 1).number_format = "0.0%"
    workbook.save(path)


def test_percentage_has_same_value_in_workbook_and_text(run_cli, predict_text):
    write_percent_workbook("train.xlsx")
    run_cli("fit", "train.xlsx", "--formula", "a + b*moisture", "-o", "model.json")
    assert Model.load("model.json").constants["b"].value == pytest.approx(0.5)
    assert predict_text("moisture,n\n12%,1\n").parse_predictions() == pytest.approx([16])


def test_model_trained_on_fractions_refuses_percentages(run_cli):
    write_percent_workbook("train.xlsx")
    frame = pd.read_excel("train.xlsx", engine="calamine")
    Model.from_expr("a + b*moisture", ["moisture"]).refit(frame, frame["y"]).save("model.json")
    result = run_cli("predict", "model.json", "train.xlsx")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "trained on 0.02 to 0.3, which may be fractions" in result.stderr


def test_model_trained_on_percentages_warns_about_fractions(fit_text):
    model = fit_text("moisture,y\n2%,11\n30%,25\n", "a + b*moisture")
    with pytest.warns(UserWarning, match="reads 12% as 12") as warnings:
        model.predict(pd.DataFrame({"moisture": [0.12]}))
    assert warnings[0].filename == __file__


@require_program("soffice")
def test_workbook_reads_percentages_dates_and_typed_labels(fit_text, tmp_path):
    text = "p,day,g,y\n10%,2025-01-01 06:00,0.5,1\n30%,2025-01-21 06:00,2,2\n20%,2025-01-11 06:00,2,3\n"
    fit_text(text, "p + 100*day + 10000*g_2", "--use", "1-3", "--categorical", "g").write_workbook("model.xlsx")
    workbook = openpyxl.load_workbook("model.xlsx")
    for address, value in zip(["A2", "B2", "C2"], [0.12, date(2025, 1, 3), "0.50"], strict=True):
        workbook["Rows"][address] = value
    evaluated = evaluate_workbook(workbook, tmp_path)
    assert evaluated["Model"]["B1"].value == pytest.approx(20 + 1000 + 10000)
    assert evaluated["Rows"]["D2"].value == pytest.approx(12 + 175)


@require_program("soffice")
def test_excel_formula_matches_or_rejects_label_that_spreadsheet_converts(fit_text, tmp_path):
    workbook = openpyxl.Workbook()
    cases = [("$5", "$7", 5, 1), ("08:00", "14:30", time(8), 1), ("1/2", "3/4", date(2025, 1, 2), np.nan)]
    for label, other_label, cell, _ in cases:
        model = fit_text(f"g,y\n{label},1\n{other_label},0\n", f"`g_{label}`", "--categorical", "g")
        fill_sheet(workbook.create_sheet(), model.to_excel(), [[cell], [other_label]])
    predictions = list(map(read_last_column, evaluate_workbook(workbook, tmp_path).worksheets[1:]))
    np.testing.assert_array_equal(predictions, [[expected, 0] for *_, expected in cases])


def test_units_are_saved_exported_and_compared(fit_text, predict_text):
    model = fit_text("speed,pressure,power\nrpm,bar,kW\n1000,1.5,1.5\n2000,2.5,5\n", "k*speed*pressure")
    assert all(text in model.to_c() for text in ("'pressure' (bar)", "The result is in kW."))
    result = predict_text("speed,pressure\nrpm,kPa\n1000,2\n")
    assert result.stderr.count("warning") == 1
    assert "'pressure' is in 'kPa', but the model was trained in 'bar'" in result.stderr
