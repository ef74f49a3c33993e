import numpy as np
import pytest
from reference import SYMBOLS
from tapes import build_batch, evaluate_tape

from symnagp.data.batch import make_batch
from symnagp.expression.conversion import to_tape
from symnagp.expression.parser import parse_formula
from symnagp.optimize.levenberg_marquardt import fit_tape
from symnagp.optimize.linearization import compute_leave_one_out
from symnagp.optimize.parametric import ParametricExpression
from symnagp.tape.evaluation import BLOCK_ROWS

a, b, c = SYMBOLS
STEP = 1e-6


def test_leave_one_out_loss_matches_refitting_without_each_row():
    rng = np.random.default_rng(2)
    X, y = rng.normal(size=(40, 3)), rng.normal(size=40)
    design = np.column_stack([np.ones(len(X)), X[:, :2]])
    residuals = []
    for row in range(len(X)):
        coefficients = np.linalg.lstsq(np.delete(design, row, axis=0), np.delete(y, row))[0]
        residuals.append(y[row] - design[row] @ coefficients)

    batch = build_batch(X, y)
    fit = fit_tape(to_tape(1.0 + 1.0 * a + 1.0 * b, SYMBOLS), batch, max_steps=1, tolerance=0.0)
    _, leave_one_out_loss, _ = compute_leave_one_out(fit.tape, batch, fit.gram)
    assert leave_one_out_loss == pytest.approx(np.mean(np.square(residuals)) / y.var())


@pytest.mark.parametrize("text", ["p*a/(p + b)", "p*exp(-k*a) + q*exp(-k*b) + r", "k*a + p*sin(k*b)/(k + c**p)"])
def test_gram_with_ties_matches_central_differences(text):
    rng = np.random.default_rng(0)
    row_count = BLOCK_ROWS + 10  # one full block and one partial block
    X, y = rng.uniform(0.5, 2, (row_count, 3)), rng.normal(size=row_count)
    batch = make_batch(X.T.copy(), y, weights=rng.uniform(0.2, 1, row_count))
    expression = ParametricExpression.from_expr(parse_formula(text, SYMBOLS), SYMBOLS)
    values = rng.uniform(0.5, 2, len(expression.names))

    def predict(values):
        return evaluate_tape(expression.bind_parameters(values), X)

    offsets = STEP * np.eye(len(values))
    derivatives = [(predict(values + offset) - predict(values - offset)) / (2 * STEP) for offset in offsets]
    weighted = batch.sqrt_weights * np.array([*derivatives, y - predict(values)])
    gram = expression.compute_gram(values, batch)
    np.testing.assert_allclose(np.tril(gram), np.tril(weighted @ weighted.T), rtol=1e-7, atol=1e-9)
