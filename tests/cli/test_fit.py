import signal

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from symnagp import Model
from symnagp.cli import progress
from symnagp.estimators.methods import METHODS
from symnagp.evaluation.holdout import select_holdout_rows
from symnagp.io.samples import Sample

SMALL_BUDGET = ("--evals", 300, "--jobs", 1)
TRUE_FORMULA = ("--formula", "p*a/b + q*alloy_steel")


def compute_rmse(predicted, measured):
    return np.sqrt(np.mean((predicted - measured) ** 2))


def test_text_report_describes_saved_model(run_cli, table):
    exit_code, stdout, _ = run_cli("fit", "table.csv", *SMALL_BUDGET, "-o", "model.json")
    model = Model.load("model.json")
    assert exit_code == 0
    assert stdout.index("Target: y\nInputs: a, b, c, alloy (labels)") < stdout.index(f"\ny = {model}\n")
    [selected_row] = [line for line in stdout.splitlines() if line.startswith("  *")]
    assert selected_row.endswith(str(model))
    for expected in ["95% interval", "Proved finite", "20 held out", "linear regression"]:
        assert expected in stdout
    assert model.metrics.rmse == pytest.approx(compute_rmse(model.predict(table), table.y))
    assert model.metrics.rmse < 0.1


def test_holdout_metrics_are_computed_before_refit(run_cli, table):
    report = run_cli("fit", "table.csv", *TRUE_FORMULA, "--json").parse_json()
    inputs, y = table.drop(columns="y"), table.y
    is_test = select_holdout_rows(Sample(inputs.astype({"alloy": "category"}), y), 0.2, seed=0)

    terms = np.column_stack([table.a / table.b, table.alloy == "steel"])
    train_coefficients = np.linalg.lstsq(terms[~is_test], y[~is_test])[0]
    refitted_coefficients = np.linalg.lstsq(terms, y)[0]
    assert report["held_out"]["rmse"] == pytest.approx(compute_rmse(terms[is_test] @ train_coefficients, y[is_test]))
    assert [constant["value"] for constant in report["constants"]] == pytest.approx(refitted_coefficients)

    X = pd.get_dummies(inputs)
    baseline = LinearRegression().fit(X[~is_test], y[~is_test])
    assert report["linear_regression"]["r2"] == pytest.approx(baseline.score(X[is_test], y[is_test]))


def test_rows_of_test_file_are_not_fitted(run_cli, table):
    test_table = table[:7].assign(y=table.y[:7] + 1).iloc[:, ::-1]
    test_table.to_csv("test.csv", index=False)
    flags = ("--test", "test.csv", "--digits", 1, "--json", "-o", "model.json")
    report = run_cli("fit", "table.csv", *TRUE_FORMULA, *flags).parse_json()
    assert report["formula"] == "3*a/b + 2*alloy_steel"
    assert report["rows"]["searched"] == 100
    assert report["refitted"] is False
    expected_rmse = compute_rmse(Model.load("model.json").predict(test_table), test_table.y)
    assert report["held_out"]["rmse"] == pytest.approx(expected_rmse)


@pytest.mark.parametrize(
    ("row_count", "flags", "expected_count"),
    [(49, (), 0), (50, (), 10), (100, ("--test", 0), 0), (20, ("--test", "0.5"), 10)],
    ids=["below_minimum", "at_minimum", "disabled", "explicit_fraction"],
)
def test_holdout_row_count(run_cli, table, row_count, flags, expected_count):
    table[:row_count].to_csv("table.csv", index=False)
    report = run_cli("fit", "table.csv", *TRUE_FORMULA, *flags, "--json").parse_json()
    assert report["rows"]["held_out"] == expected_count
    assert (report["held_out"] is None) == (expected_count == 0)


def test_group_is_not_split_and_is_not_an_input(run_cli, table):
    table.assign(batch=np.arange(100) // 25).to_csv("table.csv", index=False)
    report = run_cli("fit", "table.csv", *TRUE_FORMULA, "--group", "batch", "--json").parse_json()
    assert report["target"] == "y"
    assert report["rows"]["held_out"] == 25
    assert "batch" not in report["inputs"]


def test_sigma_gives_reduced_chi2_and_zero_weight_excludes_rows(run_cli, table):
    table.assign(y_err=0.05, w=np.arange(100) % 10).to_csv("table.csv", index=False)
    report = run_cli("fit", "table.csv", *TRUE_FORMULA, "--sigma", "y_err", "--weight", "w", "--json").parse_json()
    assert 0.6 < report["metrics"]["reduced_chi2"] < 1.5
    assert report["rows"]["used"] == 90


def test_relative_loss_is_suggested_and_reports_relative_rmse(run_cli):
    x = np.linspace(0, 10, 30)
    pd.DataFrame({"x": x, "y": 2 * np.exp(x) * (1 + 0.01 * np.sin(7 * x))}).to_csv("table.csv", index=False)
    assert "--loss relative" in run_cli("fit", "table.csv", "--formula", "A*exp(k*x)").stderr
    report = run_cli("fit", "table.csv", "--formula", "y = A*exp(k*x)", "--loss", "relative", "--json").parse_json()
    assert report["metrics"]["relative_rmse"] < 0.01
    assert report["warnings"] == []


def test_tolerance_is_checked_on_all_rows_after_rounding(run_cli):
    x = np.linspace(1, 2, 80)
    pd.DataFrame({"x": x, "y": 1.2345 * x**2}).to_csv("table.csv", index=False)
    arguments = ("fit", "table.csv", *SMALL_BUDGET, "--tolerance", 1e-3)
    report = run_cli(*arguments, "--json").parse_json()
    assert report["tolerance_met"] is True
    assert report["rows"]["held_out"] == 0
    assert "No formula was found" in run_cli(*arguments, "--digits", 1).stdout


def test_size_names_and_guess_apply_to_report_and_saved_model(run_cli, table):
    flags = ("--size", 7, "--names", "A,B,C,M", "--guess", "k*A/B + q*M_steel", "--json", "-o", "model.json")
    report = run_cli("fit", "table.csv", *SMALL_BUDGET, *flags).parse_json()
    assert report["size"] <= 7 < report["front"][-1]["size"]
    assert [member["formula"] for member in report["front"] if member["chosen"]] == [report["formula"]]
    assert report["guesses"][0]["metrics"]["rmse"] < 0.06
    assert report["inputs"]["M_steel"] == "alloy_steel"
    assert compute_rmse(Model.load("model.json").predict(table), table.y) == pytest.approx(report["metrics"]["rmse"])


def test_ignored_or_misspelled_column_in_formula_warns(run_cli, table):
    stderr = run_cli("fit", "table.csv", "--ignore", "b", "--formula", "a/b + aloy_steel").stderr
    assert "'b' is fitted as a constant" in stderr
    assert "Did you mean 'alloy_steel'?" in stderr


def test_monotonic_constraint_holds_when_data_contradicts_it(run_cli, table):
    run_cli("fit", "table.csv", *SMALL_BUDGET, "--increasing", "b", "--max-size", 15, "-o", "model.json")
    grid = table.iloc[[0] * 50].assign(b=np.linspace(table.b.min(), table.b.max(), 50))
    assert (np.diff(Model.load("model.json").predict(grid)) >= -1e-12).all()


def test_search_uses_custom_operator(run_cli):
    x = np.linspace(-2, 2, 40)
    pd.DataFrame({"x": x, "y": 3 * np.exp(-(x**2))}).to_csv("table.csv", index=False)
    flags = ("--operators", "+,*", "--operator", "gauss(u) = exp(-u**2)", "--json")
    assert run_cli("fit", "table.csv", *SMALL_BUDGET, *flags).parse_json()["metrics"]["max_error"] < 1e-6


@pytest.mark.parametrize("method", sorted(set(METHODS) - {"aligned"}))
def test_paper_method_is_scored_but_not_refitted(run_cli, table, method):
    flags = ("--method", method, "--population", 10, "--generations", 2, "--json")
    report = run_cli("fit", "table.csv", *flags).parse_json()
    assert report["refitted"] is False
    assert report["rows"]["searched"] == 80
    assert report["held_out"]["rmse"] > 0


@pytest.mark.parametrize(
    "file_text",
    ["x,y\n1,5\n", "x,y\n1,5\n2,5\n3,5\n", "x,z,y\n" + "1,1,5\n" * 60],
    ids=["single_row", "constant_target", "duplicate_rows"],
)
def test_degenerate_table_gives_constant_formula(run_cli, tmp_path, file_text):
    (tmp_path / "table.csv").write_text(file_text)
    assert "\ny = 5\n" in run_cli("fit", "table.csv", *SMALL_BUDGET).stdout


@pytest.mark.usefixtures("default_sigint_handler")
def test_interrupt_saves_best_model_without_overwriting(run_cli, table, tmp_path, monkeypatch):
    monkeypatch.setattr(progress._ProgressLogger, "__call__", lambda *_: signal.raise_signal(signal.SIGINT))
    existing_path = tmp_path / "table-model.json"
    existing_path.write_text("an earlier result")
    exit_code, stdout, _ = run_cli("fit", "table.csv", "--time", 600, "--jobs", 1)
    assert exit_code == 130
    assert "interrupted" in stdout
    assert f"y = {Model.load('table-model_2.json')}" in stdout
    assert existing_path.read_text() == "an earlier result"


@pytest.mark.parametrize(
    ("flags", "expected_message"),
    [
        pytest.param(("--target", "yy"), "Did you mean 'y'", id="unknown_target"),
        pytest.param(("--target", "alloy"), "must hold numbers", id="categorical_target"),
        pytest.param(("--ignore", "a,b,c,alloy"), "no column to use as an input", id="no_inputs"),
        pytest.param(("--method", "ngap"), "Did you mean 'nagp'", id="unknown_method"),
        pytest.param(("--operators", "+,sinn"), "Did you mean 'sin'", id="unknown_operator"),
        pytest.param(("--time", 0), "--time must be a number above 0", id="zero_time"),
        pytest.param(("--max-size", 5000), "max", id="max_size_above_limit"),
        pytest.param(("--loss", "absolute"), "--loss must be one of", id="unknown_loss"),
        pytest.param(("--test", 20), "--test takes", id="test_fraction_above_one"),
        pytest.param(("--test", "absent.csv"), "No such file", id="missing_test_file"),
        pytest.param(
            ("--method", "gsgp", "--tolerance", 1),
            "--tolerance cannot be used with --method gsgp",
            id="option_unsupported_by_method",
        ),
        pytest.param(
            ("--formula", "k*a", "--increasing", "a"),
            "--increasing cannot be used with --formula",
            id="option_unsupported_by_formula",
        ),
        pytest.param(("--resume", "absent.json"), "No such file", id="missing_checkpoint"),
        pytest.param(("--resume", "table.csv"), "not a saved model", id="checkpoint_is_not_a_model"),
        pytest.param(
            ("--resume", "m.json", "--formula", "k*a"), "--resume cannot be used with --formula", id="resume_formula"
        ),
        pytest.param(
            ("--resume", "m.json", "--method", "nagp"), "--resume cannot be used with --method", id="resume_method"
        ),
        pytest.param(("--formula", "k*y"), "which is the target", id="target_in_formula"),
        pytest.param(("--formula", "k*alloy"), "such as 'alloy_brass'", id="categorical_column_in_formula"),
        pytest.param(
            ("--formula", "__import__('os').mkdir('ran')"), "not one of symnagp's functions", id="code_in_formula"
        ),
        pytest.param(("--formula", "(" * 10_000 + "a" + ")" * 10_000), "limit", id="formula_above_limit"),
        pytest.param(("--increasing", "alloy"), "Only a numeric input", id="categorical_constraint"),
        pytest.param(("--names", "A,B"), "--names has 2 names", id="wrong_name_count"),
        pytest.param(("--names", "a=b"), "a unique, non-empty name", id="duplicate_name"),
        pytest.param(("--encoding", "klingon"), "no encoding", id="unknown_encoding"),
        pytest.param(("-o", "absent/model.json"), "Cannot write absent/model.json", id="missing_output_directory"),
        pytest.param(("-o", "table.csv"), "one of the input files", id="output_is_input"),
    ],
)
def test_invalid_option_prints_one_error_and_writes_no_file(run_cli, table, tmp_path, flags, expected_message):
    exit_code, _, stderr = run_cli("fit", "table.csv", *flags)
    [line] = stderr.splitlines()
    assert exit_code == 1
    assert line.startswith("error: ")
    assert expected_message in line
    assert [path.name for path in tmp_path.iterdir()] == ["table.csv"]


def test_test_file_may_lack_sigma_column(run_cli, table):
    table.assign(s=0.05).to_csv("train.csv", index=False)
    table[:30].assign(c=0).to_csv("test.csv", index=False)
    exit_code, _, stderr = run_cli("fit", "train.csv", "--formula", "p*a", "--sigma", "s", "--test", "test.csv")
    assert exit_code == 0
    assert "Linear regression predicted the held-out rows better" in stderr
