"""Test the default search on outliers in the inputs, on pure noise, and for the coverage of its confidence intervals.

Usage: python examples/benchmarks/robustness.py [wild] [noise] [intervals]
"""

import argparse

import numpy as np
from measurement import compute_rmse, print_table_header, print_table_row
from real_laws import REAL_LAWS
from recovery import Problem, add_noise, is_recovered, sample_problem
from sklearn.linear_model import LinearRegression

from symnagp import Model, SymbolicRegressor

OUTLIER_TABLE_SHAPE = (50_000, 5)
OUTLIER_COUNT = 10
OUTLIER_VALUES = {"zero": 0.0, "ten times its maximum": 50.0}
OUTLIER_SEEDS = range(3)

NOISE_TABLE_SHAPES = [(30, 3), (1000, 10), (100, 500)]
NOISE_SEEDS = range(10)

TRUE_CONSTANTS = {"gravitation": 6.674e-11, "kleiber": 0.734, "michaelis_menten": 2.5e-5}  # one constant of each law
COVERAGE_SEEDS = range(100)


def make_table_with_outliers(outlier_value: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """X and y, with OUTLIER_COUNT cells of X set to `outlier_value` after y was computed, as by a recording error."""
    X = np.random.default_rng(seed).uniform(1, 5, OUTLIER_TABLE_SHAPE)
    y = add_noise(X[:, 0] ** 2 / X[:, 1] + 3 * np.log(X[:, 2]) + np.exp(0.4 * X[:, 3]), 0.05, seed)
    outlier_rows = np.arange(OUTLIER_COUNT)
    X[outlier_rows, outlier_rows % X.shape[1]] = outlier_value
    return X, y


def report_input_outliers() -> None:
    row_count, _ = OUTLIER_TABLE_SHAPE
    print_table_header(f"input in {OUTLIER_COUNT} of {row_count:,} rows", "RMSE on all rows", "least squares", "nodes")
    for label, outlier_value in OUTLIER_VALUES.items():
        for seed in OUTLIER_SEEDS:
            X, y = make_table_with_outliers(outlier_value, seed)
            model = SymbolicRegressor().fit(X, y).model_
            model_rmse = compute_rmse(model.predict(X), y)
            linear_rmse = compute_rmse(LinearRegression().fit(X, y).predict(X), y)
            print_table_row(label, f"{model_rmse:.3f}", f"{linear_rmse:.3f}", model.size)


def report_pure_noise() -> None:
    print_table_header("pure noise", f"constant models of {len(NOISE_SEEDS)}")
    for row_count, column_count in NOISE_TABLE_SHAPES:
        tables = [np.random.default_rng(seed).normal(size=(row_count, column_count + 1)) for seed in NOISE_SEEDS]
        sizes = [SymbolicRegressor().fit(table[:, 1:], table[:, 0]).model_.size for table in tables]
        print_table_row(f"{row_count:,} × {column_count}", sizes.count(1))


def is_constant_covered(model: Model, problem: Problem, true_constant: float) -> bool:
    """Whether the interval of the constant of `model` that corresponds to `true_constant` contains its exact value.

    `model` can parameterize the law differently, so the exact values come from refitting it to the noise-free target.
    """
    exact_values = np.array([constant.value for constant in model.refit(problem.X, problem.y_true).constants])
    nearest_index = int(np.abs(np.log(np.abs(exact_values / true_constant))).argmin())
    estimate = model.constants[nearest_index]
    return estimate.low <= exact_values[nearest_index] <= estimate.high


def report_interval_coverage() -> None:
    print_table_header("law, 1% noise", "constant", f"recovered of {len(COVERAGE_SEEDS)}", "covered by the interval")
    for law in REAL_LAWS:
        if law.name not in TRUE_CONSTANTS:
            continue
        true_constant = TRUE_CONSTANTS[law.name]
        is_covered = []
        for seed in COVERAGE_SEEDS:
            problem = sample_problem(law, seed)
            model = SymbolicRegressor(max_evals=3000).fit(problem.X, add_noise(problem.y_true, 0.01, seed)).model_
            if is_recovered(model, problem, noisy=True):
                is_covered.append(is_constant_covered(model, problem, true_constant))
        print_table_row(law.name, f"{true_constant:g}", len(is_covered), sum(is_covered))


def main() -> None:
    benchmarks = {"wild": report_input_outliers, "noise": report_pure_noise, "intervals": report_interval_coverage}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmarks", nargs="*", default=benchmarks, help=", ".join(benchmarks))
    for name in parser.parse_args().benchmarks:
        benchmarks[name]()
        print()


if __name__ == "__main__":
    main()
