"""The paper's experiment: cross-validate every method on the same folds of every table."""

from collections.abc import Callable, Iterator
from contextlib import closing
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from sklearn.base import BaseEstimator
from sklearn.model_selection import RepeatedKFold

from symnagp.data import validation
from symnagp.estimators.parameters import parse_n_jobs
from symnagp.evaluation.comparison import REPORT, RUN_TABLE, Comparison, get_run_table_path
from symnagp.evaluation.inputs import DEFAULT_METHODS, EncodedTable, load_methods, load_tables
from symnagp.evaluation.result_cache import ResultCache, hash_estimator, hash_fields
from symnagp.evaluation.runs import Fold, RunResult, describe_failure, evaluate_on_fold
from symnagp.output.atomic import check_output
from symnagp.parallel.task_pool import TaskPool
lazy from symnagp.evaluation.report import write_report  # worker processes do not need matplotlib

MAX_REPEATS = 1000
_SEED_MODULUS = 2**31  # keeps the seed plus a fold's index below scikit-learn's limit of 2**32


class RunTask(NamedTuple):
    cache_key: str
    identifiers: dict[str, Any]  # the run's "table", "method", "repeat" and "fold" columns
    estimator: BaseEstimator
    table: EncodedTable
    fold: Fold


def compare(
    tables: Any,
    methods: Any = DEFAULT_METHODS,
    *,
    folds: int = 10,
    repeats: int = 3,
    output: str | PathLike = "comparison.html",
    n_jobs: int | None = -1,
    random_state: Any = 0,
    progress: bool = True,
) -> Comparison:
    """Cross-validate `methods` on `tables`, test their differences for significance, and write a report.

    Each run is cached when it finishes. A second call with the same `output` executes only the missing runs.

    Parameters
    ----------
    tables : a table, a list of tables, or a dictionary of tables by name
        A table is a tuple (X, y), or a file path or data frame whose last column is the target.
    methods : a list, or a dictionary by name
        A method is the name of a built-in method, or a scikit-learn regressor. Each run sets its `random_state`.
    folds, repeats : int
        The number of cross-validation folds, and the number of times that the cross-validation is repeated.
    output : path ending in .html
        The report. The runs are written to NAME-runs.csv and NAME-runs.sqlite in the same directory.
    n_jobs : int or None
        The number of workers; -1 starts one for each core, and None follows `joblib.parallel_config`.
    random_state : int
        Determines the folds and the seeds of the runs.
    progress : bool
        Whether to show a progress bar on standard error.
    """
    report_path = Path(output)
    _check_settings(folds, repeats, report_path)
    n_jobs = parse_n_jobs(n_jobs)
    encoded_tables = load_tables(tables)
    seed = validation.resolve_seed(random_state) % _SEED_MODULUS
    tasks = list(_generate_tasks(encoded_tables, load_methods(methods), folds, repeats, seed))
    with closing(ResultCache(report_path.with_name(f"{report_path.stem}-runs.sqlite"))) as cache:
        results = _collect_results(tasks, cache, n_jobs, progress)
    rows = [task.identifiers | results[task.cache_key] for task in tasks]
    comparison = Comparison(pd.DataFrame(rows), encoded_tables, report_path)
    if comparison.runs.empty:
        raise ValueError(f"Every run failed. The first error was {comparison.failures['failure'].iloc[0]}")
    write_report(comparison)
    return comparison


def _check_settings(folds: int, repeats: int, report_path: Path) -> None:
    validation.check_integer("folds", folds, low=2)
    validation.check_integer("repeats", repeats, high=MAX_REPEATS)
    if report_path.suffix != ".html" or report_path.is_dir():
        raise ValueError(f"output must be a file whose name ends in .html, got {str(report_path)!r}.")
    if not report_path.parent.is_dir():
        raise ValueError(f"The output directory {str(report_path.parent)!r} does not exist.")
    check_output(report_path, REPORT)
    check_output(get_run_table_path(report_path), RUN_TABLE)
    if not find_spec("statsmodels"):
        raise ValueError("compare needs statsmodels: pip install '.[compare]' in the symnagp checkout")


def _generate_tasks(
    tables: dict[str, EncodedTable], estimators: dict[str, BaseEstimator], folds: int, repeats: int, seed: int
) -> Iterator[RunTask]:
    """Yield one task for each combination of table, repeat, fold and method."""
    splitter = RepeatedKFold(n_splits=folds, n_repeats=repeats, random_state=seed)
    estimator_hashes = {method: hash_estimator(estimator) for method, estimator in estimators.items()}
    for table_name, table in tables.items():
        if len(table.y) < folds:
            raise ValueError(f"Table {table_name!r} has {len(table.y)} rows, too few for {folds} folds.")
        table_hash = hash_fields(table)
        for split_index, (train_indices, test_indices) in enumerate(splitter.split(table.X)):
            repeat_index, fold_index = divmod(split_index, folds)
            fold = Fold(train_indices, test_indices, seed + split_index)
            key_prefix = table_hash + hash_fields(fold)
            for method, estimator in estimators.items():
                identifiers = {"table": table_name, "method": method, "repeat": repeat_index, "fold": fold_index}
                yield RunTask(key_prefix + estimator_hashes[method], identifiers, estimator, table, fold)


def _collect_results(
    tasks: list[RunTask], cache: ResultCache, n_jobs: int, show_progress: bool
) -> dict[str, RunResult]:
    """The result of each task by cache key, loaded from `cache` or else computed.

    A failed run is not cached, so the next call retries it.
    """
    tasks_by_key = {task.cache_key: task for task in tasks}
    results = {key: result for key in tasks_by_key if (result := cache.load_result(key))}
    pending_tasks = [task for key, task in tasks_by_key.items() if key not in results]
    if not pending_tasks:
        return results
    pool = TaskPool(_execute_task, make_crash_result=describe_failure)
    with closing(pool), _make_progress_display(show_progress) as display:
        pool.start_workers(n_jobs, max_workers=len(pending_tasks))
        progress_bar = display.add_task("Runs", total=len(tasks_by_key), completed=len(results))
        for index, result in pool.run_tasks(pending_tasks):
            key = pending_tasks[index].cache_key
            if "failure" not in result:
                cache.store_result(key, result)
            results[key] = result
            display.advance(progress_bar)
    return results


def _make_progress_display(enabled: bool) -> Progress:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(*columns, console=Console(stderr=True), disable=not enabled, refresh_per_second=2)


def _execute_task(task: RunTask, _should_stop: Callable[[], bool]) -> RunResult:
    return evaluate_on_fold(task.estimator, task.table, task.fold)
