import numpy as np
import pytest
from hypothesis import given
from tapes import SEEDS, X, build_library, evaluate_tape, get_entry_tapes, solve_least_squares, wrap_helper

from symnagp.numerics.rng import make_rng_state
from symnagp.search.variation.library import MAX_ENTRY_LENGTH
from symnagp.search.variation.screening import SCREENING_ROWS, project_onto_complement, screen_library

# Size 0 is an empty entry, which must not be chosen.
UNIFORM_SIZE_PENALTIES = np.r_[np.inf, np.ones(2 * MAX_ENTRY_LENGTH - 1)]


def run_screening(library, basis_vectors, multiplier, target, seed):
    """Return the best entry's slot, its predicted loss and its coefficient."""
    workspace = np.zeros((len(basis_vectors) + SCREENING_ROWS, len(X)))
    workspace[: len(basis_vectors) + 1] = [*basis_vectors, target]
    basis = np.arange(len(basis_vectors))
    factor = wrap_helper(project_onto_complement)(workspace, basis, library, make_rng_state(seed))
    return wrap_helper(screen_library)(workspace, basis, factor, multiplier, library, UNIFORM_SIZE_PENALTIES)


@given(SEEDS)
def test_predicted_loss_and_coefficient_match_least_squares(seed):
    library = build_library(seed)
    multiplier, target, random_vector = np.random.default_rng(seed).normal(size=(3, len(X)))
    basis_vectors = [np.ones(len(X)), X[:, 0], random_vector]
    slot, predicted_loss, coefficient = run_screening(library, basis_vectors, multiplier, target, seed)

    direction = multiplier * evaluate_tape(get_entry_tapes(library)[slot])
    expected_loss, expected_coefficients = solve_least_squares([*basis_vectors, direction], target)
    assert predicted_loss == pytest.approx(expected_loss, rel=1e-4)
    assert coefficient == pytest.approx(expected_coefficients[-1], rel=1e-4)


@given(SEEDS)
def test_screening_finds_entry_that_fits_exactly(seed):
    library = build_library(seed)
    multiplier, random_vector = np.random.default_rng(seed).normal(size=(2, len(X)))
    entry_tape = list(get_entry_tapes(library).values())[seed % 40]
    direction = multiplier * evaluate_tape(entry_tape)
    target = 2 * random_vector + direction / direction.std()
    _, predicted_loss, _ = run_screening(library, [np.ones(len(X)), random_vector], multiplier, target, seed)
    assert predicted_loss < 1e-7
