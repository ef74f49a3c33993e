"""Measure the default search with many rows, many columns, two workers, a Dask cluster, and a long time budget.

Usage: python examples/benchmarks/scale.py [tall] [growth] [wide] [workers] [cluster] [long] [--minutes 10]
"""

import argparse
import os
import signal
import threading
import time
from functools import partial
from typing import Any

import joblib
import numpy as np
import psutil
from datasets import load_split
from distributed import Client
from measurement import measure_peak_bytes, print_table_header, print_table_row
from real_laws import Law
from recovery import Problem, add_noise, is_recovered, sample_problem

from symnagp import SymbolicRegressor

type TableRow = tuple[str, str]  # the case and its result

TALL_SHAPE = (1_000_000, 20)
TALL_MAX_TIME = 5
GROWTH_EVALUATIONS = 300
WIDE_SHAPE = (500, 5000)
WIDE_MAX_TIME = 28
PARALLEL_EVALUATIONS = 50_000  # about ten seconds on one worker
WARM_REPEAT_COUNT = 5
KILL_AFTER_FRACTION = 0.4  # of the evaluation budget
KILL_DELAY_SECONDS = 0.1  # after the callback, so that the worker has started its next task


def make_synthetic_problem(row_count: int, column_count: int) -> tuple[Problem, np.ndarray]:
    """A problem whose law uses three of the columns, and its target with 1% noise."""
    law = Law("synthetic", "2.7*x3*x11/(x17 + 1.3)", {f"x{index}": (1, 5) for index in range(column_count)})
    problem = sample_problem(law, seed=0, row_count=row_count)
    return problem, add_noise(problem.y_true, 0.01, seed=0)


def load_concrete() -> tuple[np.ndarray, np.ndarray]:
    split = load_split("concrete", seed=0)
    return split.X_train, split.y_train


def time_fit(X: np.ndarray, y: np.ndarray, **settings: Any) -> tuple[SymbolicRegressor, float]:
    """An estimator fitted with `settings`, and the wall-clock seconds of the fit."""
    start = time.perf_counter()
    estimator = SymbolicRegressor(**settings).fit(X, y)
    return estimator, time.perf_counter() - start


def measure_fit_bytes(X: np.ndarray, y: np.ndarray, **settings: Any) -> int:
    return measure_peak_bytes(lambda: SymbolicRegressor(**settings).fit(X, y))


def measure_tall_table() -> TableRow:
    problem, y = make_synthetic_problem(*TALL_SHAPE)
    estimator, seconds = time_fit(problem.X, y, max_time=TALL_MAX_TIME)
    memory_ratio = measure_fit_bytes(problem.X, y, max_time=TALL_MAX_TIME) / (problem.X.nbytes + y.nbytes)
    recovered = is_recovered(estimator.model_, problem, noisy=True)
    return (
        "{:,} × {:,}, `max_time={}`".format(*TALL_SHAPE, TALL_MAX_TIME),
        f"{seconds:.2f} s, adds {memory_ratio:.2f} times the data's memory, law recovered: {recovered}",
    )


def measure_row_scaling() -> TableRow:
    problem, y = make_synthetic_problem(*TALL_SHAPE)
    subset_size = len(y) // 10
    tables = [(problem.X[:subset_size], y[:subset_size]), (problem.X, y)]
    seconds = [time_fit(*table, max_evals=GROWTH_EVALUATIONS)[1] for table in tables]
    megabytes = [measure_fit_bytes(*table, max_evals=GROWTH_EVALUATIONS) / 1e6 for table in tables]
    return (
        f"{subset_size:,} to {len(y):,} rows, `max_evals={GROWTH_EVALUATIONS}`",
        f"{seconds[0]:.2f} to {seconds[1]:.2f} s, {megabytes[0]:.0f} to {megabytes[1]:.0f} MB",
    )


def measure_wide_table() -> TableRow:
    problem, y = make_synthetic_problem(*WIDE_SHAPE)
    estimator, seconds = time_fit(problem.X, y, max_time=WIDE_MAX_TIME)
    return (
        "{:,} × {:,}, `max_time={}`".format(*WIDE_SHAPE, WIDE_MAX_TIME),
        f"{seconds:.1f} s, law recovered: {is_recovered(estimator.model_, problem, noisy=True)}",
    )


def measure_two_workers() -> TableRow:
    """Alternate fits with one and two workers. The first pair includes the start-up of the workers."""
    X, y = load_concrete()
    models = []
    seconds_by_jobs: dict[int, list[float]] = {1: [], 2: []}
    for _ in range(1 + WARM_REPEAT_COUNT):
        for n_jobs, timings in seconds_by_jobs.items():
            estimator, seconds = time_fit(X, y, max_evals=PARALLEL_EVALUATIONS, n_jobs=n_jobs)
            models.append(estimator.model_)
            timings.append(seconds)
    cold_speedup, *warm_speedups = np.divide(seconds_by_jobs[1], seconds_by_jobs[2])
    return (
        f"two workers, on {np.median(seconds_by_jobs[1]):.1f} s of work",
        f"{cold_speedup:.2f} times faster including start-up, "
        f"{np.median(warm_speedups):.2f} ({min(warm_speedups):.2f} to {max(warm_speedups):.2f}) once running; "
        f"same formula: {len(set(models)) == 1}",
    )


def measure_dask_cluster() -> TableRow:
    """Check that a local two-worker cluster finds the same formula as one process, also if a worker is killed."""
    X, y = load_concrete()
    make_estimator = partial(SymbolicRegressor, max_evals=PARALLEL_EVALUATIONS)
    expected = make_estimator().fit(X, y).model_
    client = Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with client, joblib.parallel_config(backend="dask"):
        pids_to_kill = [min(client.run(os.getpid).values())]

        def stop_worker_once(progress: Any) -> None:
            if progress.done > KILL_AFTER_FRACTION and pids_to_kill:
                threading.Timer(KILL_DELAY_SECONDS, os.kill, [pids_to_kill.pop(), signal.SIGKILL]).start()

        cluster_model = make_estimator(n_jobs=-1).fit(X, y).model_
        model_after_kill = make_estimator(n_jobs=-1, callback=stop_worker_once).fit(X, y).model_
    assert not pids_to_kill, "the search finished before a worker was killed"
    return (
        "Dask, two workers",
        f"same formula: {cluster_model == expected}; with one worker killed: {model_after_kill == expected}",
    )


def measure_long_search(minutes: float) -> TableRow:
    """Track the resident memory of the process during a search of `minutes`."""
    budget_fractions = []
    resident_bytes = []

    def record_memory(progress: Any) -> None:
        budget_fractions.append(progress.done)
        resident_bytes.append(psutil.Process().memory_info().rss)

    SymbolicRegressor(max_time=60 * minutes, callback=record_memory).fit(*load_concrete())
    early, middle, final = np.interp([0.1, 0.5, 1.0], budget_fractions, resident_bytes) / 1e6
    return (
        f"a search of {minutes:g} minutes",
        f"{early:.0f}, {middle:.0f} and {final:.0f} MB after 10%, 50% and 100% of the time",
    )


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("benchmarks", nargs="*", help="default: all")
    parser.add_argument("--minutes", type=float, default=10, help="the duration of the long search")
    arguments = parser.parse_args()
    benchmarks = {
        "tall": measure_tall_table,
        "growth": measure_row_scaling,
        "wide": measure_wide_table,
        "workers": measure_two_workers,
        "cluster": measure_dask_cluster,
        "long": partial(measure_long_search, arguments.minutes),
    }
    SymbolicRegressor(max_evals=300).fit(*load_concrete())  # loads the kernels
    print_table_header("case", "result")
    for name in arguments.benchmarks or benchmarks:
        print_table_row(*benchmarks[name]())


if __name__ == "__main__":
    main()
