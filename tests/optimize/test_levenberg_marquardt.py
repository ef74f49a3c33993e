import numpy as np
import pytest
import sympy
from reference import SYMBOLS
from scipy.optimize import least_squares
from tapes import X, build_batch, evaluate_tape

from symnagp.data.batch import make_batch
from symnagp.expression.conversion import to_tape
from symnagp.expression.parser import parse_formula
from symnagp.optimize.levenberg_marquardt import fit_tape, optimize_constants
from symnagp.optimize.parametric import ParametricExpression
from symnagp.tape.accessors import get_node_values
from symnagp.tape.evaluation import evaluate_columns

a, b, c = SYMBOLS


@pytest.mark.parametrize("scale", [1.0, 1e23, 1e-20])
def test_fit_recovers_exact_formula_at_any_scale(scale):
    X = np.random.default_rng(1).uniform(1, 3, (700, 3))
    y = scale * (2 + 3 * np.exp(-0.7 * X[:, 0]) + X[:, 1] / (X[:, 2] + 0.4))
    tape = to_tape(1.0 + 1.0 * sympy.exp(-0.3 * a) + 1.0 * b / (c + 1.0), SYMBOLS)
    batch = build_batch(X, y)
    assert fit_tape(tape, batch, max_steps=30, tolerance=1e-6).loss < 1e-24
    np.testing.assert_allclose(evaluate_columns(tape, batch.columns), y, rtol=1e-12)


def test_loss_is_infinite_outside_domain():
    X = np.linspace(-1, 1, 30).reshape(10, 3)
    tape = to_tape(1.0 * sympy.log(a), SYMBOLS)
    assert fit_tape(tape, build_batch(X, X[:, 0].copy()), max_steps=3, tolerance=0.0).loss == np.inf


@pytest.mark.parametrize(
    ("text", "true_values"),
    [
        pytest.param("p*a/(p + b)", [1.7], id="no_free_coefficient"),
        pytest.param("p*k*a/(1 + k*a)", [3.0, 0.8], id="within_term"),
        pytest.param("p*exp(-k*a) + q*exp(-k*b) + r", [3.0, 0.8, -2.0, 0.5], id="across_terms"),
        pytest.param("p*a + p*b**2 + q*c", [1.5, -0.7], id="tied_coefficients"),
        pytest.param("k*a + p*sin(k*b)/(k + c)", [1.3, 4.0], id="three_occurrences"),
    ],
)
def test_fit_with_ties_matches_scipy_least_squares(text, true_values):
    expression = ParametricExpression.from_expr(parse_formula(text, SYMBOLS), SYMBOLS)
    assert len(expression.ties) > 0
    rng = np.random.default_rng(0)
    y = evaluate_tape(expression.bind_parameters(np.array(true_values))) + 0.02 * rng.normal(size=len(X))
    batch = make_batch(X.T.copy(), y, weights=rng.uniform(0.2, 1, len(X)))

    def compute_residuals(values):
        return batch.sqrt_weights * (y - evaluate_tape(expression.bind_parameters(values)))

    initial = 1.3 * np.array(true_values)
    expected = least_squares(compute_residuals, initial, jac="3-point", ftol=1e-14, xtol=1e-14, gtol=1e-14)
    tape = expression.bind_parameters(initial)
    loss, _ = optimize_constants(tape, expression.ties, batch, 100, 1e-14, np.inf)

    values = get_node_values(tape, expression.representatives)
    np.testing.assert_allclose(values, expected.x, rtol=1e-6)
    assert loss == pytest.approx(np.sum(expected.fun**2), rel=1e-9)
    np.testing.assert_array_equal(get_node_values(tape, expression.nodes), values[expression.parameter_indices])
