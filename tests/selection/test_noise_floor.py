import numpy as np
import pytest
from reference import SYMBOLS
from tapes import build_batch

from symnagp.expression.conversion import to_tape
from symnagp.selection.noise_floor import compute_arithmetic_floor, compute_rounding_floor

a, b, c = SYMBOLS
TRUE_TAPE = to_tape(a * b**2 / c, SYMBOLS)
X = np.random.default_rng(0).uniform(1, 9, (500, 3))

ROUNDING_FUNCTIONS = {
    "4_digits": np.vectorize(lambda value: float(f"{value:.4g}")),
    "6_digits": np.vectorize(lambda value: float(f"{value:.6g}")),
    "3_decimals": lambda values: values.round(3),
    "float32": lambda values: values.astype(np.float32).astype(float),
}


def evaluate_true_formula(X):
    return X[:, 0] * X[:, 1] ** 2 / X[:, 2]


@pytest.mark.parametrize("round_values", ROUNDING_FUNCTIONS.values(), ids=ROUNDING_FUNCTIONS)
@pytest.mark.parametrize("are_features_rounded", [False, True], ids=["exact_features", "rounded_features"])
def test_rounding_floor_is_tight_upper_bound_on_loss_of_true_formula(round_values, are_features_rounded):
    features = round_values(X) if are_features_rounded else X
    batch = build_batch(features, round_values(evaluate_true_formula(X)))
    true_loss = np.sum((batch.sqrt_weights * (batch.target - evaluate_true_formula(features))) ** 2)
    assert true_loss < compute_rounding_floor(TRUE_TAPE, batch) < 10 * true_loss


@pytest.mark.parametrize("scale", [1.0, 1e23, 1e-20])
def test_full_precision_data_has_arithmetic_floor(scale):
    batch = build_batch(X, scale * evaluate_true_formula(X))
    assert 0 < compute_arithmetic_floor(batch) <= compute_rounding_floor(TRUE_TAPE, batch) < 1e-24


def test_features_on_grid_are_treated_as_exact():
    grid = X.round(1)
    batch = build_batch(grid, ROUNDING_FUNCTIONS["6_digits"](evaluate_true_formula(grid)))
    assert compute_rounding_floor(TRUE_TAPE, batch) < 1e-10


@pytest.mark.parametrize("target", [X[:, 0].round(), np.zeros(len(X))], ids=["small_integers", "zeros"])
def test_discrete_target_is_treated_as_exact(target):
    batch = build_batch(X, target)
    assert compute_rounding_floor(TRUE_TAPE, batch) == compute_arithmetic_floor(batch)
