"""Which rows `fit` reports as held out, with `--resume` and with `--test FILE`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from symnagp import Model
from symnagp.cli import progress

SEARCH = ("--jobs", 1, "--max-size", 15)
RESUME = ("--resume", "m.checkpoint.json")
TRUE_FORMULA = ("--formula", "p*a/b + q*alloy_steel")


@pytest.fixture
def interrupt_fit(run_cli, table, monkeypatch):
    """A function that runs `fit -o m.json` until its first progress report, and returns the JSON report."""

    def raise_interrupt(*_):
        raise KeyboardInterrupt

    def run_until_interrupted(*flags):
        with monkeypatch.context() as patch:
            patch.setattr(progress._ProgressLogger, "__call__", raise_interrupt)
            result = run_cli("fit", "table.csv", *SEARCH, "-o", "m.json", "--json", *flags)
        assert result.exit_code == 130
        assert "add --resume m.checkpoint" in result.stderr
        assert "cut short" not in result.stderr
        return result._replace(exit_code=0).parse_json()

    return run_until_interrupted


@pytest.fixture
def fit_briefly(run_cli):
    return lambda *flags: run_cli("fit", "table.csv", *SEARCH, "--evals", 1, "--json", *flags)


def list_json_files():
    return sorted(path.name for path in Path().glob("*.json"))


@pytest.mark.parametrize("flags", [(), ("--seed", 9, "--test", 0.5)], ids=["defaults", "other_split"])
def test_resume_restores_split_and_removes_checkpoint(interrupt_fit, fit_briefly, table, flags):
    first = interrupt_fit("--seed", 3, "--test", 0.3)
    table.iloc[:, ::-1].to_csv("table.csv", index=False)
    second = fit_briefly(*RESUME, "--target", "y", "-o", "m.json", *flags).parse_json()
    assert second["rows"]["held_out"] == 30
    assert second["linear_regression"] == pytest.approx(first["linear_regression"])
    assert second["evaluations"] == 1
    assert second["front"][-1]["metrics"]["rmse"] <= 1.01 * first["front"][-1]["metrics"]["rmse"]
    assert list_json_files() == ["m.json"]


@pytest.mark.parametrize(
    "change_table",
    [lambda table: table[:-1], lambda table: table[::-1], lambda table: table.assign(y=table.y + (table.index == 5))],
    ids=["removed_row", "reordered_rows", "changed_cell"],
)
def test_resume_on_changed_table_reports_no_holdout_error(interrupt_fit, fit_briefly, table, change_table):
    interrupt_fit()
    change_table(table).to_csv("table.csv", index=False)
    result = fit_briefly(*RESUME, "-o", "m.json")
    assert result.parse_json()["held_out"] is None
    assert "the table differs" in result.stderr
    assert list_json_files() == ["m.json"]


def test_checkpoint_that_saw_two_tables_never_gives_holdout_error(interrupt_fit, fit_briefly, table):
    interrupt_fit()
    content = Path("m.checkpoint.json").read_bytes()
    table[:60].to_csv("table.csv", index=False)
    table[60:].to_csv("test.csv", index=False)
    interrupt_fit(*RESUME)
    assert Path("m.checkpoint.json").read_bytes() == content
    assert fit_briefly("--resume", "m.checkpoint_2.json", "--test", "test.csv").parse_json()["held_out"] is None


def test_resume_without_same_group_reports_no_holdout_error(interrupt_fit, fit_briefly, table):
    table.assign(batch=np.arange(100) // 10).to_csv("table.csv", index=False)
    interrupt_fit("--group", "batch")
    assert fit_briefly(*RESUME, "--group", "batch").parse_json()["rows"]["held_out"] == 20
    result = fit_briefly(*RESUME, "--ignore", "batch")
    assert result.parse_json()["held_out"] is None
    assert "same --group" in result.stderr


def test_resume_of_search_on_all_rows_holds_out_only_new_rows(interrupt_fit, fit_briefly, table):
    table[:60].to_csv("table.csv", index=False)
    table[60:].to_csv("test.csv", index=False)
    interrupt_fit("--test", 0)
    assert fit_briefly(*RESUME, "--test", 0.2).parse_json()["held_out"] is None
    assert fit_briefly(*RESUME, "--test", "test.csv").parse_json()["rows"]["held_out"] == 40


def test_resume_from_saved_model_reports_no_holdout_error_and_keeps_front(interrupt_fit, fit_briefly):
    names = ("--names", "A,B,C,M,Y")
    interrupt_fit(*names)
    previous_front = Model.load("m.json").front
    report = fit_briefly("--resume", "m.json", "-o", "m.json", *names).parse_json()
    assert (report["held_out"], report["rows"]["searched"]) == (None, 100)
    for model in previous_front:
        assert Model.load("m.json").front.within(model.size).metrics.rmse <= model.metrics.rmse * (1 + 1e-9)


def test_fresh_fit_keeps_checkpoint_of_earlier_run(interrupt_fit, fit_briefly):
    interrupt_fit()
    content = Path("m.checkpoint.json").read_bytes()
    assert "An unfinished search left m.checkpoint.json" in fit_briefly("-o", "m.json").stderr
    assert Path("m.checkpoint.json").read_bytes() == content
    assert list_json_files() == ["m.checkpoint.json", "m.json"]


def test_checkpoint_is_accepted_by_predict_and_export(interrupt_fit, run_cli, table):
    interrupt_fit()
    model = Model.load("m.checkpoint.json")
    predictions = run_cli("predict", "m.checkpoint.json", "table.csv").parse_predictions()
    np.testing.assert_allclose(predictions, model.predict(table))
    assert str(model) in run_cli("export", "m.checkpoint.json").stdout


@pytest.mark.parametrize("test_file", ["table.csv", "copy.xlsx", "copy.parquet"])
def test_training_rows_as_test_file_are_not_reported_as_held_out(run_cli, table, test_file):
    shuffled = table.sample(frac=1, random_state=0).iloc[:, ::-1]
    shuffled.to_excel("copy.xlsx", index=False)
    shuffled.to_parquet("copy.parquet", index=False)
    arguments = ("fit", "table.csv", *TRUE_FORMULA, "--test", test_file)
    report = run_cli(*arguments, "--json").parse_json()
    assert (report["held_out"], report["rows"]["held_out"], report["rows"]["test_overlap"]) == (None, 0, 100)
    assert "contains 100 of the 100 rows" in report["warnings"][0]
    assert "These errors are for the rows that were fitted" in run_cli(*arguments).stdout


def test_partial_overlap_is_excluded_from_holdout_error(run_cli, table):
    table[:70].to_csv("table.csv", index=False)
    table[60:].to_csv("overlapping.csv", index=False)
    table[70:].to_csv("disjoint.csv", index=False)
    arguments = ("fit", "table.csv", *TRUE_FORMULA, "--test")
    report = run_cli(*arguments, "overlapping.csv", "--json").parse_json()
    assert report["held_out"] == run_cli(*arguments, "disjoint.csv", "--json").parse_json()["held_out"]
    assert report["rows"]["test_overlap"] == 10
    assert "They exclude 10 rows" in run_cli(*arguments, "overlapping.csv").stdout


def test_few_distinct_rows_give_no_overlap_warning(run_cli):
    x = np.random.default_rng(0).integers(1, 5, 130)
    frame = pd.DataFrame({"x": x, "y": 2 * x})
    frame[:100].to_csv("table.csv", index=False)
    frame[100:].to_csv("test.csv", index=False)
    _, stdout, stderr = run_cli("fit", "table.csv", "--formula", "k*x", "--test", "test.csv")
    assert stderr == ""
    assert "30 held out" in stdout
    assert "never fitted" not in stdout


def test_training_rows_are_not_held_out_if_table_has_duplicates(run_cli, table):
    pd.concat([table, table]).to_csv("twice.csv", index=False)
    report = run_cli("fit", "twice.csv", "--formula", "k*a/b", "--test", "table.csv", "--json").parse_json()
    assert (report["held_out"], report["rows"]["test_overlap"]) == (None, len(table))


def test_resume_keeps_backup_of_checkpoint(run_cli, table):
    backup_path = Path("m.checkpoint.backup.json")
    run_cli("fit", "table.csv", "--evals", 50, "-o", backup_path)
    content = backup_path.read_bytes()
    assert run_cli("fit", "table.csv", "--evals", 50, "-o", "m.json", "--resume", backup_path).exit_code == 0
    assert backup_path.read_bytes() == content


def test_name_of_indicator_is_refused_before_search(run_cli, table):
    result = run_cli("fit", "table.csv", "--names", "a=alloy_steel")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "more than one input the name 'alloy_steel'" in result.stderr
