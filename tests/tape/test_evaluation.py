from itertools import product

import numpy as np
import pytest
from reference import ALL_OPERATORS, SYMBOLS, evaluate_reference
from tapes import draw_formulas

from symnagp.expression.conversion import to_tape
from symnagp.tape.evaluation import evaluate_columns, evaluate_rows

EDGE_VALUES = [0.0, 1.0, -1.0, 1e-7, 1e-310, 700.0, -730.0, 1e5, 3e9, 1e300, -1e300, np.inf, -np.inf, np.nan]


@pytest.mark.parametrize("operator", ALL_OPERATORS, ids=lambda operator: operator.name)
def test_operator_matches_numpy(operator):
    rng = np.random.default_rng(0)
    expr = operator.build_expr(*SYMBOLS[: operator.arity])
    tape = to_tape(expr, SYMBOLS)
    random_rows = rng.normal(size=(600, 3)) * 10 ** rng.uniform(-4, 2.5, (600, 1))
    edge_rows = [np.array([[left, right, 0.0]]) for left, right in product(EDGE_VALUES, repeat=2)]
    for X in [random_rows, np.abs(random_rows), *edge_rows]:
        if operator.name == "sqrt" and X[0, 0] == -np.inf:
            continue  # C's pow(-inf, 0.5) is infinite, but its sqrt(-inf) is NaN
        np.testing.assert_allclose(evaluate_rows(tape, X), evaluate_reference(expr, X), rtol=2e-13, atol=1e-300)


def test_random_formulas_match_reference_in_both_layouts():
    X = np.random.default_rng(1).uniform(-2, 2, (300, 3))
    for expr in draw_formulas(300):
        tape = to_tape(expr, SYMBOLS)
        np.testing.assert_allclose(evaluate_rows(tape, X), evaluate_reference(expr, X), rtol=1e-7, atol=1e-10)
        np.testing.assert_array_equal(evaluate_columns(tape, X.T.copy()), evaluate_rows(tape, X))
