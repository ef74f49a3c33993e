import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from search_problems import NOISE, X, a, b, build_problem, fit_constants, parse_tape

from symnagp.optimize.levenberg_marquardt import measure_tape
from symnagp.search.config import FitnessConfig
from symnagp.search.fitness import FitnessEvaluator, _make_extrapolation_batch
from symnagp.selection.constraints import NEAR_POLE_PENALTY, UNPROVED_PENALTY

ROW_COUNT = len(X)
NO_PENALTIES = FitnessConfig(constant_penalty=0.0, leverage_penalty=0.0)
LINEAR_FORMULA = "0.1 + 0.2*a + 0.3*b"
Y_LINEAR = 7.3 + 3.7 * a - 5.9 * b + 0.1 * NOISE  # every coefficient is significant
LINEAR_PROBLEM = build_problem(Y_LINEAR)


def create_evaluator(problem, config=NO_PENALTIES, removed_noise=0.0):
    objective = problem.objective
    return FitnessEvaluator(objective.batch, objective.dataset.row_count, problem.constraints, config, removed_noise)


def compute_fitness(formula, problem, config=NO_PENALTIES, removed_noise=0.0):
    return create_evaluator(problem, config, removed_noise).compute_fitness(fit_constants(formula, problem))


def compute_reference_loo_loss(y, *basis):
    """Return the leave-one-out MSE over the variance of `y`, by refitting an intercept and `basis` for each row."""
    design = np.column_stack([np.ones(len(y)), *basis])
    errors = []
    for row in range(len(y)):
        coefficients = np.linalg.lstsq(np.delete(design, row, axis=0), np.delete(y, row))[0]
        errors.append(y[row] - design[row] @ coefficients)
    return np.mean(np.square(errors)) / y.var()


@pytest.mark.parametrize("row_count", [8, 30, ROW_COUNT])
def test_unpenalized_score_equals_brute_force_leave_one_out_loss(row_count):
    features, y = X[:row_count], Y_LINEAR[:row_count]
    fitness = compute_fitness(LINEAR_FORMULA, build_problem(y, features))
    design = np.column_stack([np.ones(row_count), features[:, :2]])
    expected_loss = np.linalg.lstsq(design, y)[1][0] / row_count / y.var()
    expected_score = compute_reference_loo_loss(y, features[:, :2])
    gcv_loss = expected_loss / (1 - 3 / row_count) ** 2
    assert fitness.loss == pytest.approx(expected_loss)
    assert fitness.score == pytest.approx(expected_score)
    assert fitness.loo_inflation == pytest.approx(max(1.0, expected_score / gcv_loss))
    assert fitness.row_count == row_count


@pytest.mark.parametrize("removed_noise", [0.0, 1e-3])
def test_constant_penalty_adds_bic_term_for_each_significant_constant(removed_noise):
    unpenalized = compute_fitness(LINEAR_FORMULA, LINEAR_PROBLEM)
    config = replace(NO_PENALTIES, constant_penalty=0.5)
    penalized = compute_fitness(LINEAR_FORMULA, LINEAR_PROBLEM, config, removed_noise)
    bic_term = math.log(ROW_COUNT) * (unpenalized.loss / ROW_COUNT + removed_noise)
    assert penalized.insignificant_constant_count == 0
    assert penalized.score - unpenalized.score == pytest.approx(0.5 * 3 * bic_term)


def test_insignificant_constant_is_not_penalized():
    design = np.column_stack([np.ones(ROW_COUNT), X])
    orthogonal_noise = NOISE - design @ np.linalg.lstsq(design, NOISE)[0]  # so the coefficient of c is exactly 0
    problem = build_problem(7.3 + 3.7 * a - 5.9 * b + 0.1 * orthogonal_noise)
    formula = f"{LINEAR_FORMULA} + 0.4*c"
    unpenalized = compute_fitness(formula, problem)
    penalized = compute_fitness(formula, problem, replace(NO_PENALTIES, constant_penalty=1.0))
    bic_term = math.log(ROW_COUNT) * unpenalized.loss / ROW_COUNT
    assert penalized.insignificant_constant_count == pytest.approx(1)
    assert penalized.score - unpenalized.score == pytest.approx(3 * bic_term)


@pytest.mark.parametrize(
    ("pole_tenths", "expected_penalty"),
    [(1, 1.0), (31, NEAR_POLE_PENALTY), (20, UNPROVED_PENALTY)],
    ids=["far from range", "in extrapolation margin", "in range"],
)
def test_singularity_penalty_depends_on_distance_of_pole(pole_tenths, expected_penalty):
    features = X[np.abs(a - 2) > 0.1]
    basis = 1 / (10 * features[:, 0] - pole_tenths)
    y = 3 + 50 * basis + 0.1 * NOISE[: len(features)]
    fitness = compute_fitness(f"0.1 + 0.2/(10*a - {pole_tenths})", build_problem(y, features))
    assert fitness.score == pytest.approx(expected_penalty * compute_reference_loo_loss(y, basis))


def test_exponent_penalty_applies_only_to_large_exponents():
    def compute_penalty(exponent):
        score = compute_fitness(f"0.1 + 0.2*a**{exponent}", LINEAR_PROBLEM).score
        return score / compute_reference_loo_loss(Y_LINEAR, (a / 3) ** exponent)

    assert compute_penalty(2) == pytest.approx(1)
    assert 1.001 < compute_penalty(8) < compute_penalty(16)


@pytest.mark.parametrize(("exponent", "is_penalized"), [(1, False), (16, True)])
def test_leverage_penalty_matches_hat_matrix_on_extrapolated_rows(exponent, is_penalized):
    config = replace(NO_PENALTIES, leverage_penalty=3.0)
    extrapolated_a = a + config.extrapolation_step * (a - np.roll(a, ROW_COUNT // 2))
    extrapolated_a = np.maximum(extrapolated_a, (1 - config.extrapolation_step) * a)
    design = np.vander((a / 3) ** exponent, 2)
    extrapolated_design = np.vander((extrapolated_a / 3) ** exponent, 2)
    total_leverage = np.sum((extrapolated_design @ np.linalg.pinv(design)) ** 2)
    excess = max(1.0, total_leverage / (2 * config.max_free_leverage))
    expected_penalty = 1 + config.leverage_penalty * math.log(excess) ** 2 / ROW_COUNT

    formula = f"0.1 + 0.2*a**{exponent}"
    penalty = compute_fitness(formula, LINEAR_PROBLEM, config).score / compute_fitness(formula, LINEAR_PROBLEM).score
    assert penalty == pytest.approx(expected_penalty)
    assert (penalty > 1) == is_penalized


def test_extrapolated_rows_exceed_bounds_and_preserve_sign():
    features = np.column_stack([a - 0.99, 0.99 - b])
    objective = build_problem(Y_LINEAR, features).objective
    positive, negative = _make_extrapolation_batch(objective.batch, objective.dataset.variable_bounds, step=0.2).columns
    assert positive.min() > 0
    assert negative.max() < 0
    assert positive.max() > features[:, 0].max()
    assert negative.min() < features[:, 1].min()


@given(
    formula=st.sampled_from(["0.1", LINEAR_FORMULA, "0.1 + 0.2*a**16", "0.1 + 0.2*b/(10*a - 31)"]),
    threshold_ratio=st.floats(0.5, 1.5) | st.sampled_from([1.0, 1 + 1e-12]),
)
def test_threshold_rejects_exactly_the_scores_not_below_it(formula, threshold_ratio):
    evaluator = create_evaluator(LINEAR_PROBLEM, FitnessConfig())
    fit = fit_constants(formula, LINEAR_PROBLEM)
    fitness = evaluator.compute_fitness(fit)
    threshold = threshold_ratio * fitness.score
    expected = fitness if fitness.score < threshold else None
    assert evaluator.compute_fitness(fit, threshold) == expected


@pytest.mark.parametrize(
    ("constraints", "is_valid"),
    [
        ({"max_size": 8}, True),
        ({"max_size": 7}, False),
        ({"monotonicity": [1, -1, 0]}, True),
        ({"monotonicity": [-1, 0, 0]}, False),
        ({"monotonicity": [0, 1, 0]}, False),
    ],
    ids=str,
)
def test_fit_that_violates_constraint_has_no_fitness(constraints, is_valid):
    fitness = compute_fitness(LINEAR_FORMULA, build_problem(Y_LINEAR, **constraints))
    assert (fitness is not None) == is_valid


def test_undefined_formula_has_no_fitness():
    fit = measure_tape(parse_tape("0.5*log(a - 2)", LINEAR_PROBLEM), LINEAR_PROBLEM.objective.batch)
    assert create_evaluator(LINEAR_PROBLEM).compute_fitness(fit) is None


def test_exact_fit_has_positive_score_at_noise_floor():
    fitness = compute_fitness("1.0*a", build_problem(a))
    assert 0 < fitness.loss == fitness.score < 1e-20
