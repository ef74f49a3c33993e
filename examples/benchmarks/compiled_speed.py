"""Compare the compiled predictor with `sympy.lambdify` on NumPy and with the C export at -O2, on the real tables.

Usage: python examples/benchmarks/compiled_speed.py [--rows 1000000] [--max-evals N] [TABLE ...]
"""

import argparse
import ctypes
import subprocess
import tempfile
import time
import timeit
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import sympy
from datasets import REAL_TABLES, load_table

from symnagp import Model, SymbolicRegressor

type Predictor = Callable[[np.ndarray], np.ndarray]

TRIAL_COUNT = 5
SINGLE_ROW_CALL_COUNT = 20_000
TOLERANCE = 1e-9  # relative to the standard deviation of the predictions
# -fno-semantic-interposition lets gcc inline the row function, as it would in an executable.
GCC_FLAGS = ["-O2", "-shared", "-fPIC", "-fno-semantic-interposition"]


def measure_min_cpu_seconds(function: Callable[[], object], call_count: int = 1) -> float:
    """The CPU time per call of `function` in the fastest of TRIAL_COUNT trials, each of `call_count` calls."""
    return min(timeit.repeat(function, timer=time.process_time, number=call_count, repeat=TRIAL_COUNT)) / call_count


def build_numpy_predictor(model: Model) -> Predictor:
    function = sympy.lambdify(model.symbols, model.expr, "numpy")
    return lambda X: function(*X.T)


def build_c_predictor(model: Model) -> Predictor:
    with tempfile.TemporaryDirectory() as directory:
        source_path = Path(directory, "model.c")
        library_path = Path(directory, "model.so")
        source_path.write_text(model.to_c(), encoding="utf-8")
        subprocess.run(["gcc", *GCC_FLAGS, source_path, "-o", library_path, "-lm"], check=True)
        predict_batch = ctypes.CDLL(str(library_path)).predict_batch

    def predict(X: np.ndarray) -> np.ndarray:
        predictions = np.empty(len(X))
        predict_batch(X.ctypes, ctypes.c_long(len(X)), predictions.ctypes)
        return predictions

    return predict


def time_predictor(predictor: Predictor, X: np.ndarray, expected: np.ndarray) -> float:
    """The CPU seconds of `predictor(X)`, after checking that it returns `expected`."""
    np.testing.assert_allclose(predictor(X), expected, rtol=0, atol=TOLERANCE * expected.std())
    return measure_min_cpu_seconds(lambda: predictor(X))


def measure_model(model: Model, X: np.ndarray) -> dict[str, float]:
    single_row = X[:1]
    start = time.process_time()
    compiled_predictor = model.compile()
    compiled_predictor(single_row)
    compile_seconds = time.process_time() - start

    expected = model.predict(X)
    compiled_seconds = time_predictor(compiled_predictor, X, expected)
    numpy_seconds = time_predictor(build_numpy_predictor(model), X, expected)
    c_seconds = time_predictor(build_c_predictor(model), X, expected)

    scalar_predictor = model.compile(scalar=True)
    scalars = X[0].tolist()
    return {
        "nodes": model.size,
        "compile s": compile_seconds,
        "ns per row": compiled_seconds / len(X) * 1e9,
        "numpy/ours": numpy_seconds / compiled_seconds,
        "ours/C": compiled_seconds / c_seconds,
        "one row us": measure_min_cpu_seconds(lambda: compiled_predictor(single_row), SINGLE_ROW_CALL_COUNT) * 1e6,
        "scalar us": measure_min_cpu_seconds(lambda: scalar_predictor(*scalars), SINGLE_ROW_CALL_COUNT) * 1e6,
    }


def print_aligned_row(label: str, cells: Iterable, format_spec: str = ".3g") -> None:
    print(f"{label:18}" + "".join(f"{cell:>12{format_spec}}" for cell in cells))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=REAL_TABLES)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--max-evals", type=int)
    arguments = parser.parse_args()
    results: list[list[float]] = []
    for table in arguments.tables:
        X, y = load_table(table)
        model = SymbolicRegressor(max_evals=arguments.max_evals).fit(X, y).model_
        row_indices = np.random.default_rng(0).integers(len(X), size=arguments.rows)
        metrics = measure_model(model, X[row_indices])
        if not results:
            print_aligned_row("", metrics.keys(), format_spec="s")
        print_aligned_row(table, metrics.values())
        results.append(list(metrics.values()))
    print_aligned_row("median", np.median(results, axis=0))
    print_aligned_row("maximum", np.max(results, axis=0))


if __name__ == "__main__":
    main()
