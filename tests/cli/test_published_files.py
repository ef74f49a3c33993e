"""`symnagp fit` on well-known data sets, in the unmodified files of their publishers."""

import pytest


@pytest.fixture
def fit_file(run_cli, data_directory):
    """A function that runs `fit` with a small budget on the published file of a given name."""

    def run_fit(file_name, *flags):
        return run_cli("fit", data_directory / "as_published" / file_name, "--evals", 200, "-j", 1, *flags)

    return run_fit


@pytest.mark.parametrize(
    ("file_name", "target", "row_count", "input_count"),
    [
        ("Concrete_Data.xls", "Concrete compressive strength(MPa, megapascals)", 1030, 8),
        ("winequality-red.csv", "quality", 1599, 11),
        ("522_pm10.tsv.gz", "target", 500, 7),
        ("airfoil_self_noise.dat", "x6", 1503, 5),
        ("yacht_hydrodynamics.data", "x7", 308, 6),
    ],
)
def test_last_column_is_fitted_by_default(fit_file, file_name, target, row_count, input_count):
    report = fit_file(file_name, "--json").parse_json()
    assert report["target"] == target
    assert report["rows"]["used"] == row_count
    assert len(report["inputs"]) == input_count
    assert not report["left_out"]
    assert not any("--ignore" in warning for warning in report["warnings"])
    assert report["held_out"]["rmse"] < 1.1 * report["linear_regression"]["rmse"]


def test_long_headers_are_abbreviated_with_legend(fit_file):
    stdout = fit_file("Concrete_Data.xls").stdout
    assert stdout.count("Cement (component 1)(kg in a m^3 mixture)") == 1
    assert "Cement" in stdout.split("\nConc_comp_strength = ")[1]


def test_text_in_last_column_requires_target_option(fit_file):
    without_target = fit_file("auto-mpg.data")
    assert without_target.exit_code == 1
    assert "--target" in without_target.stderr
    with_target = fit_file("auto-mpg.data", "--target", 1)
    assert with_target.exit_code == 0
    assert "Left out 6 rows" in with_target.stdout
    assert "x9 (free text)" in with_target.stdout


def test_input_correlated_with_target_warns_of_leak(fit_file):
    stderr = fit_file("ENB2012_data.xlsx").stderr
    assert "Y1 alone nearly gives Y2" in stderr
    assert "--ignore Y1" in stderr


def test_row_numbers_and_dates_are_excluded_and_exact_sum_warns_of_leak(fit_file):
    report = fit_file("day.csv", "--json").parse_json()
    assert report["left_out"] == {"instant": "row numbers", "dteday": "dates; --use includes them"}
    assert "exact sum of two columns" in report["warnings"][0]
    assert "--ignore casual,registered" in report["warnings"][0]
