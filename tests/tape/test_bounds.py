import numpy as np
import pytest
from reference import SYMBOLS, evaluate_reference
from tapes import VARIABLE_BOUNDS, draw_formulas, parse_tape

from symnagp.expression.conversion import to_tape
from symnagp.tape.bounds import compute_exponent_excess, compute_node_bounds, prove_shape

a = SYMBOLS[0]
UNCONSTRAINED = np.zeros(3)
INCREASING_IN_A = np.array([1.0, 0.0, 0.0])
ROUNDING_TOLERANCE = 1e-9


def test_proved_bounds_and_monotonicity_hold_at_sampled_points():
    rng = np.random.default_rng(3)
    finite_count = increasing_count = 0
    for expr in draw_formulas(1500):
        tape = to_tape(expr, SYMBOLS)
        box = np.sort(rng.uniform(-1, 3, (3, 2)))
        X = rng.uniform(box[:, 0], box[:, 1], (200, 3))
        values = evaluate_reference(expr, X)
        if prove_shape(tape, box, UNCONSTRAINED, 20):
            finite_count += 1
            low, high = compute_node_bounds(tape, box)[-1]
            assert np.all(values >= low - ROUNDING_TOLERANCE * abs(low)), expr
            assert np.all(values <= high + ROUNDING_TOLERANCE * abs(high)), expr
        if prove_shape(tape, box, INCREASING_IN_A, 20) and expr.has(a):
            increasing_count += 1
            increased = np.column_stack([rng.uniform(X[:, 0], box[0, 1]), X[:, 1:]])
            assert np.all(evaluate_reference(expr, increased) >= values - ROUNDING_TOLERANCE * np.abs(values)), expr
    assert finite_count > 500
    assert increasing_count > 100


def test_bisection_proves_finiteness_where_one_box_fails():
    box = np.array([[-2.0, 2.0]] * 3)
    without_pole, with_pole = to_tape(1 / (a**2 - a + 1), SYMBOLS), to_tape(1 / (a**2 - a), SYMBOLS)
    assert not prove_shape(without_pole, box, UNCONSTRAINED, 1)
    assert prove_shape(without_pole, box, UNCONSTRAINED, 100)
    assert not prove_shape(with_pole, box, UNCONSTRAINED, 10_000)


@pytest.mark.parametrize(("text", "ratio_product"), [("a**3 + exp(b)", 1), ("a**8", 2), ("exp(8*a)/b**8", 3 * 2)])
def test_exponent_excess_is_log_of_product_of_ratios_to_threshold(text, ratio_product):
    assert np.exp(compute_exponent_excess(parse_tape(text), VARIABLE_BOUNDS, 4.0)) == pytest.approx(ratio_product)
