import numpy as np
import pytest
from hypothesis import assume, given
from tapes import (
    SEEDS,
    X,
    assert_well_formed,
    build_batch,
    build_library,
    draw_tape,
    evaluate_tape,
    fit_linear_formula,
    solve_least_squares,
)

from symnagp.numerics.rng import make_rng_state
from symnagp.optimize.levenberg_marquardt import fit_tape
from symnagp.search.variation.aligned_mutation import ADD_INTERACTION, ADD_TERM, REPLACE, mutate_aligned
from symnagp.tape.standard_form import to_standard_form

MUTATIONS = range(REPLACE + 1)


@given(SEEDS)
def test_every_mutation_gives_well_formed_offspring(seed):
    batch = build_batch(X, evaluate_tape(draw_tape(seed + 1)))
    parent = fit_tape(to_standard_form(draw_tape(seed)), batch, max_steps=2, tolerance=1e-3)
    assume(parent.loss < np.inf)
    library, rng = build_library(seed), make_rng_state(seed)
    for mutation in MUTATIONS:
        offspring, _ = mutate_aligned(parent.tape, batch, library, np.array([mutation]), 0.01, rng)
        assert_well_formed(offspring)


@pytest.mark.parametrize("mutation", [ADD_TERM, ADD_INTERACTION], ids=["add_term", "add_interaction"])
@pytest.mark.parametrize("seed", range(4))
def test_predicted_loss_of_added_term_matches_least_squares(mutation, seed):
    a, b, c = X.T
    batch = build_batch(X, np.sin(a * b * c))
    parent = fit_linear_formula("a + b*c", batch)
    library, rng = build_library(seed), make_rng_state(seed)
    offspring, predicted_loss = mutate_aligned(parent.tape, batch, library, np.array([mutation]), 0.0, rng)

    added_term = evaluate_tape(offspring) - evaluate_tape(parent.tape)
    sum_of_squares, _ = solve_least_squares([np.ones(len(X)), a, b * c, added_term], batch.target)
    assert predicted_loss == pytest.approx(sum_of_squares * batch.sqrt_weights[0] ** 2, rel=1e-4)
    assert predicted_loss < parent.loss
