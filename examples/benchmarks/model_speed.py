"""Measure the CPU time of building, simplifying, evaluating and saving a Model.

Usage: python examples/benchmarks/model_speed.py
"""

import pickle
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import sympy
from datasets import EXAMPLE_DATA_DIRECTORY, read_csv
from measurement import measure_cpu_seconds, measure_peak_bytes
from objectives import build_objective

from symnagp import GSGPRegressor, Model, NAGPRegressor
from symnagp.model.simplification import simplify_fitted_tape

FORMULA = (
    "12.3 + 0.113*x0*log(x7) + 4.21*sqrt(x1 + 0.31*x2) - 0.0921*x3*x0/(x4 + 2.71) + 7.7*exp(-0.21*x7)"
    " + 0.513*(x5 - 1.21)**2 - 3.13*x4*x1/x6 + 0.0731*x2*x6 + 1.91*log(x3 + 0.37*x5)/x8"
)
COLUMN_COUNT = 20
CALL_COUNTS_BY_ROW_COUNT = {1000: 200, 100_000: 5, 1_000_000: 2}
SINGLE_ROW_CALL_COUNT = 10_000
NAGP_SEEDS = range(10)
GSGP_GENERATIONS = (200, 2000)


def report_typical_model(row_count: int, call_count: int) -> None:
    """Print the cost of building a model of FORMULA on `row_count` rows, and of predicting with it."""
    rng = np.random.default_rng(0)
    symbols = sympy.symbols(f"x:{COLUMN_COUNT}")
    true_model = Model.from_expr(FORMULA, symbols)
    X = rng.uniform(1, 5, (row_count, COLUMN_COUNT))
    objective = build_objective(X, true_model.predict(X) + 0.1 * rng.normal(size=row_count), symbols)

    def build_model() -> Model:
        return Model.from_fit(true_model.expr, objective)

    model = build_model()
    peak_bytes = measure_peak_bytes(build_model)
    build_seconds = measure_cpu_seconds(build_model, call_count)
    predict_seconds = measure_cpu_seconds(lambda: model.predict(X), call_count)
    single_row_seconds = measure_cpu_seconds(lambda: model.predict(X[:1]), SINGLE_ROW_CALL_COUNT)
    print(
        f"{model.size} nodes, {row_count:,} x {COLUMN_COUNT}: from_fit {build_seconds * 1e3:.2f} ms and "
        f"{peak_bytes / 1e6:.1f} MB, predict {predict_seconds * 1e3:.2f} ms, one row {single_row_seconds * 1e6:.1f} µs"
    )


def measure_simplification(X: np.ndarray, y: np.ndarray, seed: int) -> dict[str, float]:
    """The effect and CPU time of simplifying the P_opt that NAGP finds with the paper's settings."""
    estimator = NAGPRegressor(random_state=seed).fit(X, y)
    simplified = estimator.model_
    original = Model.from_expr(estimator.individual_.formula, simplified.symbols)
    objective = build_objective(X, y, simplified.symbols)
    return {
        "original_size": original.size,
        "simplified_size": simplified.size,
        "size_ratio": simplified.size / original.size,
        "seconds": measure_cpu_seconds(lambda: simplify_fitted_tape(original.tape, objective)),
        "prediction_change": np.abs(original.predict(X) - simplified.predict(X)).max() / y.std(),
    }


def report_simplification(table: str) -> None:
    X, y = read_csv(EXAMPLE_DATA_DIRECTORY / f"{table}.csv")
    results = pd.DataFrame([measure_simplification(X, y, seed) for seed in NAGP_SEEDS])
    median = results.median()
    maximum = results.max()
    print(
        f"Simplification on {table}: median {median.original_size:.0f} to {median.simplified_size:.0f} nodes; "
        f"at most {maximum.size_ratio:.2f} of the size, {maximum.seconds * 1e3:.0f} ms, and a change in predictions "
        f"of {maximum.prediction_change:.0e} standard deviations of the target"
    )


def report_gsgp_model(generations: int) -> None:
    """Print the CPU time of each operation on the very large model that GSGP has after `generations`."""
    X, y = read_csv(EXAMPLE_DATA_DIRECTORY / "concrete.csv")
    estimator = GSGPRegressor(population_size=20, generations=generations).fit(X, y)
    model = estimator.model_
    objective = build_objective(X, y, model.symbols)
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "model.json")
        operations = {
            "from_fit": lambda: Model.from_fit(estimator.individual_.formula, objective, simplify=False),
            "predict": lambda: model.predict(X),
            "print": lambda: str(model),
            "save": lambda: model.save(path),
            "load": lambda: Model.load(path),
            "pickle": lambda: pickle.loads(pickle.dumps(model)),
        }
        timings = [f"{name} {measure_cpu_seconds(operation) * 1e3:.0f} ms" for name, operation in operations.items()]
    print(f"GSGP, {model.size:,} nodes: {', '.join(timings)}")


def main() -> None:
    for row_count, call_count in CALL_COUNTS_BY_ROW_COUNT.items():
        report_typical_model(row_count, call_count)
    for table in ("concrete", "energy"):
        report_simplification(table)
    for generations in GSGP_GENERATIONS:
        report_gsgp_model(generations)


if __name__ == "__main__":
    main()
