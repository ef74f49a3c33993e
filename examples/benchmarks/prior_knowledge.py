"""Measure the accuracy cost of monotonicity constraints, and the size of a formula that meets a tolerance.

Usage: python examples/benchmarks/prior_knowledge.py [SECONDS]
"""

import argparse
import time

import numpy as np
from datasets import load_split
from measurement import compute_rmse, print_table_header, print_table_row
from scipy.special import erf, gammaln, j0

from symnagp import Model, SymbolicRegressor

MONOTONIC_CST = [1, 0, 0, 0, 0, 0, 0, 1]  # concrete's strength increases with cement and age
SEEDS = range(3)
LINE_COUNT = 1000
POINTS_PER_LINE = 200
MAX_DECREASE = 1e-9  # allows for rounding error between adjacent points

TOLERANCE = 1e-4
APPROXIMATED_FUNCTIONS = [(erf, 0, 3), (j0, 0, 5), (gammaln, 1, 10)]  # (function, low, high)
TRAIN_POINT_COUNT = 201
TEST_POINT_COUNT = 2001


def is_increasing(model: Model, column: int) -> bool:
    """Whether `model` never decreases in `column`, along LINE_COUNT random lines through its training ranges."""
    low, high = model.ranges.T
    line_origins = np.random.default_rng(0).uniform(low, high, (LINE_COUNT, 1, len(low)))
    lines = np.repeat(line_origins, POINTS_PER_LINE, axis=1)
    lines[:, :, column] = np.linspace(low[column], high[column], POINTS_PER_LINE)
    predictions = model.predict(np.vstack(lines)).reshape(LINE_COUNT, POINTS_PER_LINE)
    return bool(np.diff(predictions).min() > -MAX_DECREASE)


def report_monotonicity(max_time: float) -> None:
    print_table_header("split of concrete", "unconstrained test RMSE", "constrained", "ratio", "increasing on a grid")
    for seed in SEEDS:
        X, y, X_test, y_test = load_split("concrete", seed)
        unconstrained = SymbolicRegressor(max_time=max_time).fit(X, y).model_
        constrained = SymbolicRegressor(max_time=max_time, monotonic_cst=MONOTONIC_CST).fit(X, y).model_
        unconstrained_rmse = compute_rmse(unconstrained.predict(X_test), y_test)
        constrained_rmse = compute_rmse(constrained.predict(X_test), y_test)
        ratio = constrained_rmse / unconstrained_rmse
        is_satisfied = all(is_increasing(constrained, column) for column in np.flatnonzero(MONOTONIC_CST))
        print_table_row(seed, f"{unconstrained_rmse:.2f}", f"{constrained_rmse:.2f}", f"{ratio:.2f}", is_satisfied)


def report_tolerance(max_time: float) -> None:
    print_table_header("function", f"within {TOLERANCE:g}", "seconds", "nodes", "maximum error on a 10× finer grid")
    for function, low, high in APPROXIMATED_FUNCTIONS:
        x_train = np.linspace(low, high, TRAIN_POINT_COUNT)
        x_test = np.linspace(low, high, TEST_POINT_COUNT)
        start = time.perf_counter()
        estimator = SymbolicRegressor(["+", "-", "*", "/"], max_time=max_time, tolerance=TOLERANCE)
        estimator.fit(x_train[:, None], function(x_train))
        seconds = time.perf_counter() - start
        max_error = np.abs(estimator.predict(x_test[:, None]) - function(x_test)).max()
        label = f"`{function.__name__}` on [{low}, {high}]"
        print_table_row(label, estimator.tolerance_met_, f"{seconds:.1f}", estimator.model_.size, f"{max_error:.2e}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", nargs="?", type=float, default=10.0, help="max_time of each search")
    arguments = parser.parse_args()
    report_monotonicity(arguments.seconds)
    print()
    report_tolerance(arguments.seconds)


if __name__ == "__main__":
    main()
