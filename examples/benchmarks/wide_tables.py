"""Compare the default search with ridge regression on five wide or small tables, where formulas tend to overfit.

Usage: python examples/benchmarks/wide_tables.py [JOBS]
"""

import argparse

import numpy as np
from datasets import WIDE_TABLES, load_split
from joblib import Parallel, delayed
from measurement import compute_rmse, print_table_header, print_table_row
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from symnagp import SymbolicRegressor

SPLIT_COUNT = 20
MAX_TIME = 2
RIDGE_ALPHAS = np.logspace(-3, 5, 25)
# A fit has diverged if its test RMSE exceeds both ridge's and this multiple of the mean predictor's.
DIVERGENCE_FACTOR = 1.5


def compute_test_rmses(table: str, seed: int) -> list[float]:
    """The test RMSE of the default search, of ridge regression and of the mean predictor, on one split of `table`."""
    X, y, X_test, y_test = load_split(table, seed)
    symbolic = SymbolicRegressor(max_time=MAX_TIME, random_state=seed).fit(X, y)
    ridge = make_pipeline(StandardScaler(), RidgeCV(RIDGE_ALPHAS)).fit(X, y)
    return [
        compute_rmse(symbolic.predict(X_test), y_test),
        compute_rmse(ridge.predict(X_test), y_test),
        compute_rmse(y.mean(), y_test),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="?", type=int, default=1)
    arguments = parser.parse_args()
    print_table_header("table", "median test RMSE", "ridge's", "ratio", f"diverged of {SPLIT_COUNT}")
    ratios = []
    for table in WIDE_TABLES:
        tasks = (delayed(compute_test_rmses)(table, seed) for seed in range(SPLIT_COUNT))
        symbolic_rmse, ridge_rmse, mean_predictor_rmse = np.transpose(Parallel(arguments.jobs)(tasks))
        has_diverged = (symbolic_rmse > ridge_rmse) & (symbolic_rmse > DIVERGENCE_FACTOR * mean_predictor_rmse)
        symbolic_median = np.median(symbolic_rmse)
        ridge_median = np.median(ridge_rmse)
        ratio = symbolic_median / ridge_median
        ratios.append(ratio)
        print_table_row(table, f"{symbolic_median:.4g}", f"{ridge_median:.4g}", f"{ratio:.2f}", has_diverged.sum())
    print_table_row("geometric mean", "", "", f"{np.exp(np.log(ratios).mean()):.2f}", "")


if __name__ == "__main__":
    main()
