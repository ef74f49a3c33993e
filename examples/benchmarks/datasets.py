"""The benchmark tables in the SYMNAGP_DATA directory, and their seeded train-test splits.

The peer scripts import this module in older interpreters (see peers.py), so it must not use symnagp or new syntax.
"""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np

# The search's settings were tuned on TUNING_TABLES only.
TUNING_TABLES = ["concrete", "airfoil", "yacht", "tower", "auto_mpg", "battery_2", "kin8nm", "tecator"]
HELD_OUT_TABLES = [
    "energy", "wine_red", "dow_chemical", "real_estate",
    "friction_dynamic", "cpu_act", "california_houses", "pm10",
]  # fmt: skip
REAL_TABLES = TUNING_TABLES + HELD_OUT_TABLES
WIDE_TABLES = ["bioavailability", "ppb", "toxicity_ld50", "environmental", "residential_building"]

EXAMPLE_DATA_DIRECTORY = Path(__file__).resolve().parents[1] / "data"
TRAIN_FRACTION = 0.75
CONCRETE_FOLD_ROW_COUNT = 927  # the training rows of one fold in 10-fold cross-validation


class Split(NamedTuple):
    X_train: np.ndarray
    y_train: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray


def get_data_directory() -> Path:
    if "SYMNAGP_DATA" not in os.environ:
        raise SystemExit("SYMNAGP_DATA is not set. Set it to the directory of benchmark tables (docs/benchmarks.md).")
    return Path(os.environ["SYMNAGP_DATA"])


def read_csv(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """X and y from a numeric CSV file with one header row and the target in the last column."""
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    return table[:, :-1], table[:, -1]


def load_table(name: str) -> tuple[np.ndarray, np.ndarray]:
    """X and y of the benchmark table `name`, from any subdirectory of SYMNAGP_DATA."""
    return read_csv(next(get_data_directory().glob(f"*/{name}.csv")))


def load_split(name: str, seed: int) -> Split:
    """A random split of the table `name`, with TRAIN_FRACTION of the rows in the training set."""
    X, y = load_table(name)
    shuffled_indices = np.random.default_rng(seed).permutation(len(y))
    train_indices, test_indices = np.split(shuffled_indices, [int(TRAIN_FRACTION * len(y))])
    return Split(X[train_indices], y[train_indices], X[test_indices], y[test_indices])


def load_concrete_fold() -> tuple[np.ndarray, np.ndarray]:
    """The first CONCRETE_FOLD_ROW_COUNT rows of concrete, on which the paper's methods are timed."""
    X, y = load_table("concrete")
    return X[:CONCRETE_FOLD_ROW_COUNT], y[:CONCRETE_FOLD_ROW_COUNT]
