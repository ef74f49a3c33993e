import numpy as np
from hypothesis import assume, given
from tapes import COLUMNS, SEEDS, X, assert_equivalent, build_batch, draw_tape, parse_tape

from symnagp.numerics.rng import make_rng_state
from symnagp.optimize.levenberg_marquardt import fit_tape
from symnagp.search.variation.power_laws import parameterize_exponents, round_exponents
from symnagp.tape.accessors import find_nodes, get_node_values
from symnagp.tape.opcodes import POW, POWER
from symnagp.tape.standard_form import to_standard_form

NO_FEATURES, ALL_FEATURES = np.arange(0), np.arange(3)


@given(SEEDS)
def test_parameterize_exponents_preserves_values_and_rounding_inverts_it(seed):
    tape = to_standard_form(draw_tape(seed))
    assume(len(find_nodes(tape, POW)) == 0)  # a fitted exponent would be rounded
    parameterized = parameterize_exponents(tape, NO_FEATURES, COLUMNS, make_rng_state(seed))
    extended = parameterize_exponents(tape, ALL_FEATURES, COLUMNS, make_rng_state(seed))
    assert_equivalent(parameterized, tape)
    assert_equivalent(round_exponents(parameterized, 1.0, -1.0), tape)
    assert_equivalent(round_exponents(extended, 0.25, 0.01), tape)


def test_parameterized_product_recovers_power_law():
    a, b, c = X.T
    parameterized = parameterize_exponents(parse_tape("1.5*a"), ALL_FEATURES, COLUMNS, make_rng_state(0))
    fit = fit_tape(parameterized, build_batch(X, 3.1 * a**2 * c / b**3), max_steps=50, tolerance=1e-9)
    tape = to_standard_form(round_exponents(fit.tape, 1.0, 0.03))
    assert sorted(get_node_values(tape, find_nodes(tape, POWER))) == [-3, 2]
