"""Fit tuned Operon on one split, and print the size, RMSEs and fit time of its best formula as JSON.

Usage: PYTHON examples/benchmarks/operon_peer.py SPLIT.npz SEED SECONDS

real_tables.py runs this script through peers.py. PYTHON is an interpreter that has pyoperon and sympy.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import sympy
from datasets import Split
from measurement import compute_rmse, count_nodes
from pyoperon.sklearn import SymbolicRegressor
from sklearn.preprocessing import StandardScaler

MAX_NODES = 60
PRINT_PRECISION = 12  # digits of each constant in the text that SymPy parses


def make_operon(seed: int, max_time: int) -> SymbolicRegressor:
    """Operon with the tuned settings. Its other limits are high enough that only `max_time` stops it."""
    return SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,square,sqrt,log,exp,constant,variable",
        population_size=250,
        optimizer_iterations=5,
        tournament_size=3,
        max_length=50,
        objectives=["r2", "length"],
        generations=10**6,
        max_evaluations=10**9,
        max_time=max_time,
        n_threads=1,
        random_state=seed,
    )


def convert_to_sympy(operon: SymbolicRegressor, tree: object) -> sympy.Expr:
    return sympy.sympify(operon.get_model_string(tree, PRINT_PRECISION).replace("^", "**"))


def evaluate_operon(split: Split, seed: int, max_time: int) -> dict[str, float]:
    """The metrics of the formula with the lowest training RMSE on Operon's front, among those within MAX_NODES.

    Nodes are counted on standardized columns, so the nodes that would invert the scaling are not charged to Operon.
    """
    scaler = StandardScaler().fit(split.X_train)
    X_train = np.asfortranarray(scaler.transform(split.X_train))
    X_test = np.asfortranarray(scaler.transform(split.X_test))
    y_mean = split.y_train.mean()
    y_std = split.y_train.std()

    operon = make_operon(seed, max_time)
    start = time.perf_counter()
    operon.fit(X_train, (split.y_train - y_mean) / y_std)
    fit_seconds = time.perf_counter() - start

    def compute_tree_rmse(tree: object, X: np.ndarray, y: np.ndarray) -> float:
        return compute_rmse(y_mean + y_std * operon.evaluate_model(tree, X).ravel(), y)

    trees = [member["tree"] for member in operon.pareto_front_]
    for tree in sorted(trees, key=lambda tree: compute_tree_rmse(tree, X_train, split.y_train)):
        size = count_nodes(convert_to_sympy(operon, tree))
        if size <= MAX_NODES:
            return {
                "size": size,
                "train": compute_tree_rmse(tree, X_train, split.y_train),
                "test": compute_tree_rmse(tree, X_test, split.y_test),
                "seconds": fit_seconds,
            }
    raise RuntimeError(f"Operon's front has no formula with at most {MAX_NODES} nodes.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split_path", type=Path)
    parser.add_argument("seed", type=int)
    parser.add_argument("seconds", type=int)
    arguments = parser.parse_args()
    with np.load(arguments.split_path) as arrays:
        split = Split(**arrays)
    print(json.dumps(evaluate_operon(split, arguments.seed, arguments.seconds)))


if __name__ == "__main__":
    main()
