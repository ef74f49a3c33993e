"""The results of an experiment, as data frames."""

from pathlib import Path

import pandas as pd
from pandas.api.typing import DataFrameGroupBy

from symnagp.evaluation.inputs import EncodedTable
from symnagp.evaluation.runs import ALIGNMENT_FAILURE_LABELS
from symnagp.evaluation.statistics import compute_normality_p_value, compute_rank_sum_p_values
from symnagp.output.kinds import FileKind, match_head

_ID_COLUMNS = ["table", "method", "repeat", "fold"]
_METRIC_COLUMNS = ["train_rmse", "test_rmse", "size", "evolved_size", "seconds", "cpu_seconds"]
_RUN_COLUMNS = [*_ID_COLUMNS, *_METRIC_COLUMNS, *ALIGNMENT_FAILURE_LABELS, "formula"]
_NESTED_COLUMNS = ["variables", "curve"]  # their cells are dictionaries, so `runs` and the CSV file omit them

_REPORT_SIGNATURE = rb'<!DOCTYPE html>\s+<html lang="en">.*?</style>\s+<h1>Comparison of methods</h1>'
REPORT = FileKind("a comparison report", (".html",), match_head(_REPORT_SIGNATURE))
RUN_TABLE = FileKind("a table of runs", (".csv",), match_head(",".join([*_ID_COLUMNS, _METRIC_COLUMNS[0]]).encode()))


class Comparison:
    """The result of `compare`.

    Attributes
    ----------
    runs : DataFrame
        One row for each finished run.
    failures : DataFrame
        One row for each run that raised an exception.
    tables : dict
        The encoded tables, by name.
    report, csv : Path
        The HTML report, and the CSV file that holds `runs`.
    """

    def __init__(self, results: pd.DataFrame, tables: dict[str, EncodedTable], report_path: Path) -> None:
        results = results.reindex(columns=[*_RUN_COLUMNS, *_NESTED_COLUMNS, "failure"])
        has_failed = results["failure"].notna()
        self._finished_results = results.loc[~has_failed]
        self.runs = results.loc[~has_failed, _RUN_COLUMNS]
        self.failures = results.loc[has_failed, [*_ID_COLUMNS, "failure"]]
        self.tables = tables
        self.report = report_path
        self.csv = get_run_table_path(report_path)

    def __repr__(self) -> str:
        return self.summary.to_string(float_format="{:.4g}".format, na_rep="")

    @property
    def summary(self) -> pd.DataFrame:
        """The median of each metric, by table and method."""
        return self.runs.groupby(["table", "method"], sort=False)[_METRIC_COLUMNS].median()

    @property
    def alignment_failures(self) -> pd.DataFrame:
        """The mean fraction of the last generation with each alignment failure, for methods that evolve pairs."""
        return self.runs.groupby(["table", "method"], sort=False)[list(ALIGNMENT_FAILURE_LABELS)].mean().dropna()

    def get_samples(self, table: str, metric: str) -> dict[str, pd.Series]:
        """By method, the values of `metric` in the runs on `table`. Methods without that metric are omitted."""
        return dict(list(_group_by_method(self.runs, table, metric)[metric]))

    def p_values(self, table: str, measure: str = "test_rmse") -> pd.DataFrame:
        """Wilcoxon's rank-sum test on the column `measure` for each pair of methods, with Bonferroni's correction."""
        return compute_rank_sum_p_values(self.get_samples(table, measure))

    def compute_normality_p_values(self, table: str, metric: str = "test_rmse") -> pd.Series:
        """By method, the p-value of Lilliefors' test on the values of `metric`."""
        samples = self.get_samples(table, metric)
        return pd.Series({method: compute_normality_p_value(sample) for method, sample in samples.items()})

    def compute_median_curves(self, table: str) -> dict[str, pd.DataFrame]:
        """By method, the median RMSEs and size of the best individual in each generation on `table`."""
        return {
            method: pd.concat(map(pd.DataFrame, curves)).groupby("generation").median()
            for method, curves in _group_by_method(self._finished_results, table, "curve")["curve"]
        }

    def find_best_runs(self, table: str) -> pd.DataFrame:
        """By method, the run on `table` with the lowest training RMSE. Methods without a formula are omitted.

        The column "variables" holds the number of occurrences of each variable in the formula.
        """
        best_indices = _group_by_method(self._finished_results, table, "variables")["train_rmse"].idxmin()
        return self._finished_results.loc[best_indices].set_index("method")


def get_run_table_path(report_path: Path) -> Path:
    return report_path.with_name(f"{report_path.stem}-runs.csv")


def _group_by_method(runs: pd.DataFrame, table: str, required_column: str) -> DataFrameGroupBy:
    """The `runs` on `table` that have a value in `required_column`, grouped by method."""
    return runs[runs["table"] == table].dropna(subset=required_column).groupby("method", sort=False)
