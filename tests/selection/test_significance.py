import numpy as np
import pytest
from hypothesis import assume, given
from tapes import (
    SEEDS,
    X,
    assert_equivalent,
    assert_well_formed,
    build_batch,
    draw_tape,
    evaluate_tape,
    fit_linear_formula,
    parse_tape,
    solve_least_squares,
)

from symnagp.optimize.levenberg_marquardt import fit_tape, measure_tape
from symnagp.selection.significance import count_insignificant_constants, list_pruning_candidates, prune_node
from symnagp.tape.accessors import find_nodes, get_constant_values
from symnagp.tape.opcodes import CONSTANT, EXP
from symnagp.tape.standard_form import to_standard_form

a, b, c = X.T


@given(SEEDS)
def test_every_pruning_candidate_gives_well_formed_tape(seed):
    batch = build_batch(X, evaluate_tape(draw_tape(seed + 1)))
    fit = fit_tape(to_standard_form(draw_tape(seed)), batch, max_steps=2, tolerance=1e-3)
    assume(fit.loss < np.inf)
    for node, value, _, _ in list_pruning_candidates(fit.tape, fit.gram).tolist():
        assert_well_formed(prune_node(fit.tape, node, value))


def test_loss_increase_matches_refitting_without_term():
    y = np.sin(a * b * c)
    batch = build_batch(X, y)
    fit = fit_linear_formula("a + b + c", batch)
    predicted_losses = fit.loss + list_pruning_candidates(fit.tape, fit.gram)["loss_increase"]

    regressors = np.array([np.ones(len(X)), a, b, c])
    sums_of_squares = [solve_least_squares(np.delete(regressors, term, axis=0), y)[0] for term in range(4)]
    expected = np.sort(sums_of_squares) * batch.sqrt_weights[0] ** 2
    np.testing.assert_allclose(np.sort(predicted_losses), expected, rtol=1e-8)


def test_candidates_round_exponent_and_remove_inner_constants():
    tape = parse_tape("2.5*a**1.6 + 3.5*exp(-0.9*b) + 4.5*log(c + 0.1)")
    candidates = list_pruning_candidates(tape, measure_tape(tape, build_batch(X, a * b)).gram)
    replacements = {}
    for node, value in zip(find_nodes(tape, CONSTANT), get_constant_values(tape), strict=True):
        replacements[value] = candidates["value"][candidates["node"] == node].tolist()
    np.testing.assert_equal(replacements, {2.5: [0], 1.6: [1.5], 3.5: [0], -0.9: [-1], 4.5: [0], 0.1: [0, np.nan]})


def test_prune_node_replaces_constant_with_exact_value():
    tape = parse_tape("exp(0.9*a)")
    pruned = prune_node(tape, find_nodes(tape, CONSTANT).item(), 1.0)
    assert_equivalent(pruned, parse_tape("exp(a)"))
    assert len(get_constant_values(pruned)) == 0


def test_prune_node_with_nan_replaces_parent_with_node():
    tape = parse_tape("b/(0.1 + exp(a) + c)")
    assert_equivalent(prune_node(tape, find_nodes(tape, EXP).item(), np.nan), parse_tape("b/exp(a)"))


@pytest.mark.parametrize(
    ("coefficients", "expected_count"), [((0.37, 3.3, 7.7), 0), ((1, 3.3, 7.7), 1), ((1, 2, -0.5), 3)]
)
def test_constants_equal_to_simple_numbers_are_insignificant(coefficients, expected_count):
    fit = fit_linear_formula("a + b + c", build_batch(X, 5.9 + X @ coefficients))
    assert count_insignificant_constants(fit.tape, fit.gram, 1e-9) == pytest.approx(expected_count, abs=1e-3)


@pytest.mark.parametrize(("threshold_ratio", "expected_count"), [(0.9, 0), (2, 1 / 2), (4, 3 / 4)])
def test_count_is_unused_fraction_of_max_loss_increase(threshold_ratio, expected_count):
    batch = build_batch(X, 1.1 * a)
    fit = measure_tape(parse_tape("1.1*a"), batch)
    loss_increase = np.sum((batch.sqrt_weights * 0.1 * a) ** 2)  # from fixing the coefficient at 1
    count = count_insignificant_constants(fit.tape, fit.gram, threshold_ratio * loss_increase)
    assert count == pytest.approx(expected_count)


def test_collinear_constant_is_insignificant():
    fit = measure_tape(parse_tape("3.3*a + 7.7*a"), build_batch(X, 11 * a))
    assert count_insignificant_constants(fit.tape, fit.gram, 1e-9) == 1


def test_only_one_of_two_correlated_constants_is_insignificant():
    nearly_collinear = np.column_stack([a, a + 1e-5 * b])
    fit = measure_tape(parse_tape("3.3*a + 7.7*b"), build_batch(nearly_collinear, nearly_collinear @ [3.3, 7.7]))
    assert count_insignificant_constants(fit.tape, fit.gram, 1e-4) == pytest.approx(1, abs=1e-3)
