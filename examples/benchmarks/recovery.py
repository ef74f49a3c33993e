"""The suites of known laws, and the criteria by which a model counts as recovering a law."""

import csv
import json
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import sympy
from datasets import get_data_directory, load_table
from measurement import count_nodes
from real_laws import REAL_LAWS, Law

from symnagp import Model

LAW_OPERATORS = ["+", "-", "*", "/", "square", "sqrt", "log", "exp", "sin", "cos", "tanh", "asin", "acos"]
DEFAULT_ROW_COUNT = 1000
NOISE_SEED_OFFSET = 1000  # keeps the noise independent of inputs that were drawn with the same seed

# A recovered law has at most MAX_SIZE_FACTOR times the true size plus MAX_EXTRA_NODES.
MAX_SIZE_FACTOR = 1.5
MAX_EXTRA_NODES = 4
RECOVERY_TOLERANCE = 1e-6
EXTRAPOLATION_ROW_COUNT = 500

SRBENCH_DECIMALS = 3
SRBENCH_TIMEOUT_SECONDS = 5


class Problem(NamedTuple):
    law: Law
    X: np.ndarray
    y_true: np.ndarray  # without noise


def sample_problem(law: Law, seed: int, row_count: int = DEFAULT_ROW_COUNT) -> Problem:
    return Problem(law, *law.sample_rows(np.random.default_rng(seed), row_count))


def load_suite(name: str, seed: int, row_count: int) -> list[Problem]:
    """The problems of "feynman", "real" or "strogatz". The last has published rows, and ignores the other arguments."""
    if name == "strogatz":
        return [_load_strogatz_problem(record) for record in _read_records("strogatz/formulas.csv")]
    laws = REAL_LAWS if name == "real" else [_parse_feynman_law(record) for record in _read_records("feynman.csv")]
    return [sample_problem(law, seed, row_count) for law in laws]


def _read_records(relative_path: str) -> list[dict[str, str]]:
    return list(csv.DictReader((get_data_directory() / relative_path).read_text().splitlines()))


def _parse_feynman_law(record: dict[str, str]) -> Law:
    ranges = {name: (low, high) for name, low, high in json.loads(record["variables"])}
    return Law(record["name"], record["formula"], ranges)


def _load_strogatz_problem(record: dict[str, str]) -> Problem:
    X, y = load_table(record["name"])
    ranges = {name: (column.min(), column.max()) for name, column in zip(("x", "y"), X.T, strict=True)}
    return Problem(Law(record["name"], record["formula"], ranges), X, y)


def add_noise(y_true: np.ndarray, noise_level: float, seed: int, relative: bool = False) -> np.ndarray:
    """`y_true` plus Gaussian noise of `noise_level` times its RMS, or times each value if `relative`."""
    scale = np.abs(y_true) if relative else np.sqrt(np.mean(y_true**2))
    return y_true + noise_level * scale * np.random.default_rng(seed + NOISE_SEED_OFFSET).normal(size=len(y_true))


def is_recovered(model: Model, problem: Problem, noisy: bool) -> bool:
    """Whether `model` is within the size limit, and matches the law to RECOVERY_TOLERANCE on ranges twice as wide.

    If the training data was `noisy`, the constants are first refitted to the noise-free target.
    """
    if model.size > MAX_SIZE_FACTOR * count_nodes(problem.law.expr.doit()) + MAX_EXTRA_NODES:
        return False
    if noisy:
        model = model.refit(problem.X, problem.y_true)
    X, expected = _sample_extrapolation_rows(problem.law)
    tolerances = RECOVERY_TOLERANCE * (np.abs(expected) + np.median(np.abs(expected)))
    return bool(np.all(np.abs(model.predict(X) - expected) <= tolerances))


def _sample_extrapolation_rows(law: Law) -> tuple[np.ndarray, np.ndarray]:
    """X and y from ranges twice as wide as those of `law`, without the rows where it is undefined."""
    low, high = law.bounds
    width = high - low
    centered_low = low - width / 2
    # A positive range stays positive, so it is shifted up if its lower bound would fall below low / 2.
    extended_low = np.where(low >= 0, np.maximum(centered_low, low / 2), centered_low)
    X = np.random.default_rng(1).uniform(extended_low, extended_low + 2 * width, (EXTRAPOLATION_ROW_COUNT, len(low)))
    y = law.predict(X)
    is_defined = np.isfinite(y)
    return X[is_defined], y[is_defined]


def is_srbench_solution(model: Model, law: Law) -> bool:
    """SRBench's test: whether SymPy shows, before the timeout, that `model` and `law` differ by a constant."""
    try:
        with _raise_on_timeout(SRBENCH_TIMEOUT_SECONDS):
            law_symbols = dict(zip(model.symbols, law.symbols, strict=True))
            actual = _round_floats(model.expr.xreplace(law_symbols).doit())
            expected = _round_floats(law.expr.doit())
            return bool(actual.free_symbols) and _has_constant_difference_or_ratio(actual, expected)
    except TimeoutError:
        return False


def _has_constant_difference_or_ratio(actual: sympy.Expr, expected: sympy.Expr) -> bool:
    discrepancies = (actual - expected, actual / expected)
    if any(map(_is_constant, discrepancies)):
        return True  # avoids the slow simplification
    return any(_is_constant(sympy.simplify(discrepancy)) for discrepancy in discrepancies)


def _is_constant(expr: sympy.Expr) -> bool:
    return not _round_floats(expr).free_symbols


def _round_floats(expr: sympy.Expr) -> sympy.Expr:
    """`expr` with pi and every Float rounded to SRBENCH_DECIMALS decimals."""
    expr = expr.xreplace({sympy.pi: sympy.pi.evalf()})
    rounded = {number: sympy.Float(round(float(number), SRBENCH_DECIMALS)) for number in expr.atoms(sympy.Float)}
    return expr.xreplace(rounded)


@contextmanager
def _raise_on_timeout(seconds: int) -> Iterator[None]:
    """Raise TimeoutError in the `with` block after `seconds`."""

    def handle_alarm(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, handle_alarm)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)
