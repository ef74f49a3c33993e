import numpy as np
import pytest
import sympy
from hypothesis import assume, given
from reference import SYMBOLS
from tapes import (
    SEEDS,
    VARIABLE_BOUNDS,
    X,
    assert_well_formed,
    build_batch,
    draw_tape,
    evaluate_tape,
    parse_tape,
    solve_least_squares,
)

from symnagp.expression.conversion import to_expr
from symnagp.selection.constraints import ShapeConstraints
from symnagp.selection.description_length import DescriptionLength
from symnagp.selection.noise_floor import compute_arithmetic_floor
from symnagp.selection.pruning import Pruner
from symnagp.tape.accessors import get_constant_values, get_variable_indices
from symnagp.tape.standard_form import to_standard_form

a, b, c = X.T
NOISE = np.random.default_rng(1).normal(size=len(X))
LINEAR_FORMULA = "1.0 + 1.0*a + 1.0*b + 1.0*c"


def build_pruner(y, max_size=40, variable_bounds=VARIABLE_BOUNDS, **constraint_options):
    batch = build_batch(X, y)
    criterion = DescriptionLength(
        len(X), feature_count=3, operator_count=8, noise_floor=compute_arithmetic_floor(batch)
    )
    return Pruner(batch, criterion, ShapeConstraints(variable_bounds, max_size, **constraint_options))


def prune_formula(text, pruner):
    return pruner.prune_fit(pruner.refit(parse_tape(text)))


def compute_loss(tape, y):
    return np.mean((y - evaluate_tape(tape)) ** 2) / y.var()


def test_refit_matches_least_squares_and_does_not_modify_input_tape():
    y, tape = np.sin(a * b * c), parse_tape(LINEAR_FORMULA)
    fit = build_pruner(y).refit(tape)
    _, expected = solve_least_squares([np.ones(len(X)), a, b, c], y)
    np.testing.assert_allclose(get_constant_values(fit.tape), expected)
    assert fit.loss == pytest.approx(compute_loss(fit.tape, y))
    assert tape.tobytes() == parse_tape(LINEAR_FORMULA).tobytes()


def test_refit_optimizes_only_coefficients_if_pole_would_enter_margin():
    y, tape = 3 / (a - 0.45), parse_tape("1.0/(a + -0.3)")
    narrow_bounds = np.tile([1.0, 2.0], (3, 1))  # their margin excludes the true pole
    unrestricted = build_pruner(y, variable_bounds=narrow_bounds).refit(tape)
    assert get_constant_values(unrestricted.tape) == pytest.approx([3, -0.45])

    _, (coefficient,) = solve_least_squares([1 / (a - 0.3)], y)
    assert get_constant_values(build_pruner(y).refit(tape).tape) == pytest.approx([coefficient, -0.3])


def test_refit_keeps_constants_if_optimum_violates_monotonicity():
    y, tape = 5 - 2 * a, parse_tape("1.0 + 1.0*a")
    fit = build_pruner(y, monotonicity=np.array([1.0, 0.0, 0.0])).refit(tape)
    assert fit.tape.tobytes() == tape.tobytes()
    assert fit.loss == pytest.approx(compute_loss(tape, y))


def test_prune_removes_irrelevant_terms_and_refits_the_others():
    y = 3.37 * a + 7.73 * c + 0.1 * NOISE
    fit = prune_formula(LINEAR_FORMULA, build_pruner(y))
    assert get_variable_indices(fit.tape).tolist() == [0, 2]
    _, expected = solve_least_squares([a, c], y)
    assert sorted(get_constant_values(fit.tape)) == pytest.approx(expected)


def test_prune_keeps_significant_terms():
    pruner = build_pruner(5.93 + 3.37 * a - 1.83 * b + 7.73 * c + 0.1 * NOISE)
    fit = pruner.refit(parse_tape(LINEAR_FORMULA))
    assert pruner.prune_fit(fit) is fit


def test_prune_removes_redundant_constant():
    fit = prune_formula("1.5*exp(0.5*a + 0.3)", build_pruner(3.37 * np.exp(0.737 * a)))
    assert sorted(get_constant_values(fit.tape)) == pytest.approx([0.737, 3.37])


@pytest.mark.parametrize("noise_std", [0.0, 1e-4])
def test_prune_snaps_coefficient_and_exponent(noise_std):
    fit = prune_formula("0.1 + 5.0*a**1.8", build_pruner(2 * np.pi * a**2 + noise_std * NOISE))
    assert to_expr(fit.tape, SYMBOLS).doit() == 2 * sympy.pi * SYMBOLS[0] ** 2


def test_prune_does_not_snap_imprecise_constant():
    fit = prune_formula("1.0*a", build_pruner(3 * a + NOISE))
    assert fit.constant_count == 1


def test_prune_does_not_snap_beyond_max_size():
    assert prune_formula("1.0*a", build_pruner(2 * np.pi * a, max_size=4)).constant_count == 0
    assert prune_formula("1.0*a", build_pruner(2 * np.pi * a, max_size=3)).constant_count == 1


def test_prune_removes_least_significant_term_to_satisfy_max_size():
    y = 3.37 * a + 0.537 * b + 7.73 * c + 0.01 * NOISE
    assert get_variable_indices(prune_formula(LINEAR_FORMULA, build_pruner(y)).tape).tolist() == [0, 1, 2]
    fit = prune_formula(LINEAR_FORMULA, build_pruner(y, max_size=8))
    assert fit.size <= 8
    assert get_variable_indices(fit.tape).tolist() == [0, 2]


def test_prune_keeps_insignificant_constant_that_prevents_pole():
    y, text = 3.37 / (a + 0.001) + 0.1 * NOISE, "3.0/(a + 0.001)"
    assert prune_formula(text, build_pruner(y)).constant_count == 1

    pruner = build_pruner(y, variable_bounds=np.tile([0.0, 2.0], (3, 1)))
    fit = prune_formula(text, pruner)
    assert fit.constant_count == 2
    assert pruner.constraints.prove_finite(fit.tape)


@given(SEEDS)
def test_pruned_fit_is_consistent_and_not_less_safe(seed):
    y = evaluate_tape(draw_tape(seed + 1)) + 0.1 * NOISE
    pruner = build_pruner(y, max_size=1000)
    fit = pruner.refit(to_standard_form(draw_tape(seed)))
    assume(fit.loss < np.inf)
    pruned = pruner.prune_fit(fit)
    assert_well_formed(pruned.tape)
    assert pruned.constant_count <= fit.constant_count
    assert pruned.loss == pytest.approx(compute_loss(pruned.tape, y), rel=1e-4)
    assert not pruner.constraints.is_less_safe(pruned.tape, fit.tape)
