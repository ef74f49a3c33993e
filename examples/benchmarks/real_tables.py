"""Compare the default search with tuned Operon on 16 real tables: time to reach Operon's RMSE, test RMSE and size.

Usage: python examples/benchmarks/real_tables.py DIRECTORY [--operon PYTHON] [--jobs 2]

Each run uses one thread and is cached in DIRECTORY. Operon's runs take 48 minutes in total, so delete only
DIRECTORY/symnagp to measure a change to the search. The script prints the table of docs/benchmarks.md and writes
DIRECTORY/error-against-time.png.
"""

import argparse
import json
import math
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from datasets import REAL_TABLES, TUNING_TABLES, Split, load_split
from joblib import Parallel, delayed
from measurement import compute_rmse
from peers import run_peer
lazy from matplotlib.figure import Figure

from symnagp import SymbolicRegressor

SEEDS = range(3)
OPERON_SECONDS = 60
SYMNAGP_SECONDS = 10
TIME_BUDGETS = [0.05 * 2 ** (step / 2) for step in range(16)] + [SYMNAGP_SECONDS]
MAX_MANDATORY_BUDGET = 1  # seconds; shorter budgets are always run, for the plot
TEST_RMSE_RATIO_BOUNDS = (0.5, 2)


def run_operon(python: str, split: Split, seed: int) -> dict:
    """Run operon_peer.py. `split` is passed as a file, because another NumPy version may shuffle differently."""
    with tempfile.TemporaryDirectory() as directory:
        split_path = Path(directory, "split.npz")
        np.savez(split_path, **split._asdict())
        return run_peer(python, "operon_peer.py", split_path, seed, OPERON_SECONDS)


def time_fit(split: Split, seed: int, max_time: float) -> tuple[SymbolicRegressor, float]:
    """A fitted estimator, and the wall-clock seconds of its `fit` and first `predict`."""
    start = time.perf_counter()
    estimator = SymbolicRegressor(max_time=max_time, random_state=seed).fit(split.X_train, split.y_train)
    estimator.predict(split.X_test)
    return estimator, time.perf_counter() - start


def run_symnagp(split: Split, seed: int, operon_rmse: float) -> dict:
    """Fit from scratch with each of TIME_BUDGETS, to find when the training RMSE first reaches `operon_rmse`.

    Once it has, the budgets between MAX_MANDATORY_BUDGET and the last one are skipped. Sizes and the test RMSE are
    those of the last fit.
    """
    time_fit(split, seed, TIME_BUDGETS[0])  # loads the kernels
    curve: list[tuple[float, float]] = []  # (elapsed seconds, training RMSE)
    for budget in TIME_BUDGETS:
        is_optional = MAX_MANDATORY_BUDGET < budget < SYMNAGP_SECONDS
        if is_optional and any(rmse <= operon_rmse for _, rmse in curve):
            continue
        estimator, elapsed = time_fit(split, seed, budget)
        front = [(model.size, compute_rmse(model.predict(split.X_train), split.y_train)) for model in estimator.front_]
        _, best_rmse = front[-1]
        curve.append((elapsed, best_rmse))
    return {
        "curve": curve,
        "seconds": next((elapsed for elapsed, rmse in curve if rmse <= operon_rmse), math.inf),
        "matching_size": next((size for size, rmse in front if rmse <= operon_rmse), math.inf),
        "size": estimator.model_.size,
        "test": compute_rmse(estimator.predict(split.X_test), split.y_test),
    }


def load_or_compute(cache_path: Path, compute_result: Callable[[], dict]) -> dict:
    """The JSON in `cache_path`. If that file is missing, it is first written from `compute_result()`."""
    if not cache_path.exists():
        cache_path.parent.mkdir(parents=True, exist_ok=True)
        cache_path.write_text(json.dumps(compute_result()))
    return json.loads(cache_path.read_text())


def compare_on_split(output_directory: Path, operon_python: str, table: str, seed: int) -> dict:
    split = load_split(table, seed)
    file_name = f"{table}-{seed}.json"
    operon = load_or_compute(output_directory / "operon" / file_name, lambda: run_operon(operon_python, split, seed))
    ours = load_or_compute(output_directory / "symnagp" / file_name, lambda: run_symnagp(split, seed, operon["train"]))
    return {
        "table": table,
        "speedup": OPERON_SECONDS / ours["seconds"],
        "test RMSE ratio": float(np.clip(ours["test"] / operon["test"], *TEST_RMSE_RATIO_BOUNDS)),
        "size reduction": operon["size"] / ours["matching_size"],
        "nodes": ours["size"],
        "Operon's nodes": operon["size"],
        "curve": [(elapsed, rmse / operon["train"]) for elapsed, rmse in ours["curve"]],
    }


def summarize_runs(runs: pd.DataFrame) -> pd.Series:
    """The geometric mean of the test RMSE ratio, and the median of each other metric."""
    summary = runs[["speedup", "test RMSE ratio", "size reduction", "nodes", "Operon's nodes"]].median()
    summary["test RMSE ratio"] = np.exp(np.log(runs["test RMSE ratio"]).mean())
    return summary


def print_summary(runs: pd.DataFrame) -> None:
    is_tuning_table = runs["table"].isin(TUNING_TABLES)
    groups = {"all": runs, "tuned on": runs[is_tuning_table], "not tuned on": runs[~is_tuning_table]}
    groups |= {table: runs[runs["table"] == table] for table in REAL_TABLES}
    summaries = pd.DataFrame({name: summarize_runs(group) for name, group in groups.items()})
    print(summaries.T.round(3).to_string())


def compute_log_ratios(curve: list[tuple[float, float]], times: np.ndarray) -> np.ndarray:
    """The logarithm of the RMSE ratio in `curve` at `times`; infinite before the first fit has finished."""
    log_times, log_ratios = np.log(curve).T
    return np.interp(np.log(times), log_times, log_ratios, left=np.inf)


def plot_rmse_against_time(runs: pd.DataFrame, path: Path) -> None:
    times = np.geomspace(TIME_BUDGETS[0], SYMNAGP_SECONDS, 60)
    log_ratios = pd.DataFrame([compute_log_ratios(curve, times) for curve in runs["curve"]])
    ratios_by_table = np.exp(log_ratios.groupby(runs["table"]).median())

    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    table_lines = axes.plot(times, ratios_by_table.T, color="0.8", linewidth=1)
    table_lines[0].set_label("each table")
    axes.plot(times, np.exp(log_ratios.median()), color="C0", linewidth=2.5, label="symnagp, median of all runs")
    axes.axhline(1, color="C1", linestyle=":")
    axes.plot(OPERON_SECONDS, 1, "o", color="C1", label=f"tuned Operon after {OPERON_SECONDS} s")
    axes.set(xscale="log", xlabel="seconds", ylabel="training RMSE over Operon's", ylim=(0.6, 1.4))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.legend(frameon=False)
    figure.savefig(path, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_directory", type=Path)
    parser.add_argument(
        "--operon", metavar="PYTHON", default=sys.executable, help="an interpreter that has pyoperon and sympy"
    )
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    tasks = (
        delayed(compare_on_split)(arguments.output_directory, arguments.operon, table, seed)
        for seed in SEEDS
        for table in REAL_TABLES
    )
    runs = pd.DataFrame(Parallel(arguments.jobs)(tasks))
    print_summary(runs)
    plot_rmse_against_time(runs, arguments.output_directory / "error-against-time.png")


if __name__ == "__main__":
    main()
