import numpy as np
import pytest
from scipy.optimize import linprog
from tapes import evaluate_tape, parse_tape

from symnagp.data.batch import Batch
from symnagp.optimize.levenberg_marquardt import fit_tape
from symnagp.optimize.minimax import fit_minimax

x = np.linspace(0, 2, 201)
UNIT_WEIGHTS = np.ones(len(x))


def fit_least_squares(text, y, sqrt_weights=UNIT_WEIGHTS):
    """Return the least-squares tape for `text`, and the batch that it was fitted to."""
    batch = Batch(np.array([x]), y, sqrt_weights)
    return fit_tape(parse_tape(text), batch, max_steps=30, tolerance=1e-9).tape, batch


def compute_residuals(tape, batch):
    return batch.sqrt_weights * (evaluate_tape(tape, x[:, None]) - batch.target)


def compute_max_residual(tape, batch):
    return np.abs(compute_residuals(tape, batch)).max()


def solve_quadratic_minimax(batch):
    """Return the least maximum residual of any quadratic polynomial, by linear programming."""
    design, target = batch.sqrt_weights[:, None] * np.vander(x, 3), batch.sqrt_weights * batch.target
    inequalities = np.column_stack([np.vstack([design, -design]), -np.ones(2 * len(x))])
    return linprog([0, 0, 0, 1], inequalities, np.r_[target, -target], bounds=(None, None)).fun


@pytest.mark.parametrize("y", [np.exp(x), 2 + np.sin(3 * x), 1 + np.abs(x - 0.7)], ids=["exp", "sin", "abs"])
@pytest.mark.parametrize("is_relative", [False, True], ids=["absolute", "relative"])
def test_polynomial_fit_is_near_linear_programming_optimum(y, is_relative):
    tape, batch = fit_least_squares("1.0 + 1.0*a + 1.0*a**2", y, 1 / y if is_relative else UNIT_WEIGHTS)
    minimax_tape, max_residual = fit_minimax(tape, batch)
    assert max_residual == pytest.approx(compute_max_residual(minimax_tape, batch))
    assert max_residual == pytest.approx(solve_quadratic_minimax(batch), rel=0.02)


def test_nonlinear_fit_equioscillates_and_does_not_modify_input_tape():
    tape, batch = fit_least_squares("1.0 + 1.0/(a + 1.5)", np.log(1 + x))
    initial_max_residual = compute_max_residual(tape, batch)
    minimax_tape, max_residual = fit_minimax(tape, batch)
    assert max_residual < 0.7 * initial_max_residual
    assert compute_max_residual(tape, batch) == initial_max_residual

    # By Chebyshev's alternation theorem, the extreme residuals change sign once for each parameter.
    residuals = compute_residuals(minimax_tape, batch)
    extreme_residuals = residuals[np.abs(residuals) > 0.9 * max_residual]
    assert np.count_nonzero(np.diff(np.sign(extreme_residuals))) == 3


def test_exact_fit_stays_exact():
    _, max_residual = fit_minimax(*fit_least_squares("1.0 + 1.0*a", 2 * x))
    assert max_residual < 1e-12


def test_undefined_formula_has_infinite_max_residual():
    _, max_residual = fit_minimax(*fit_least_squares("1.0*log(a - 1.0)", x))
    assert max_residual == np.inf
