import numpy as np
import pytest
from reference import SYMBOLS
from tapes import draw_formulas

from symnagp.expression.conversion import to_expr, to_tape
from symnagp.expression.operators import DEFAULT_OPERATORS, OPERATORS
from symnagp.tape.accessors import get_last_tree
from symnagp.tape.canonical import canonicalize_tape
from symnagp.tape.complexity import compute_complexity
from symnagp.tape.evaluation import evaluate_rows

a, b, c = SYMBOLS


@pytest.mark.parametrize("operator_names", [OPERATORS, DEFAULT_OPERATORS], ids=["all", "default"])
def test_canonicalize_preserves_values(operator_names):
    X = np.random.default_rng(4).uniform(-2, 2, (100, 3))
    for expr in draw_formulas(500, depth=4, operators=[OPERATORS[name] for name in operator_names]):
        tape = to_tape(expr, SYMBOLS)
        node_values = [evaluate_rows(get_last_tree(tape[: node + 1]), X) for node in range(len(tape))]
        is_well_scaled = np.all(np.abs(node_values) < 1e3, axis=0)
        actual = evaluate_rows(canonicalize_tape(tape), X)
        np.testing.assert_allclose(actual[is_well_scaled], node_values[-1][is_well_scaled], rtol=1e-6, atol=1e-6)


def test_canonicalize_merges_like_terms_and_factors():
    add, subtract, multiply, divide = (OPERATORS[name].build_expr for name in "+-*/")
    cancelling_terms = subtract(multiply(a, b), multiply(b, a))
    cancelling_factors = divide(multiply(a, multiply(a, c)), divide(c, b))
    canonical = canonicalize_tape(to_tape(add(cancelling_terms, cancelling_factors), SYMBOLS))
    assert to_expr(canonical, SYMBOLS).doit() == a**2 * b
    assert compute_complexity(canonical) == 5
