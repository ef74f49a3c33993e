import numpy as np
import pytest
from search_problems import NOISE, X, a, b, build_problem, fit_constants

from symnagp.search.termination import ExactFitCriterion, ToleranceCriterion
from symnagp.tape.evaluation import evaluate_rows

GRID = np.linspace(0, 2, 101)[:, None]
Y_PARABOLA = GRID[:, 0] ** 2  # the minimax line has a maximum error of 1/2, and the least-squares line of about 2/3
LINE = "0.1 + 0.2*a"


def is_exact_fit(formula, problem):
    criterion = ExactFitCriterion(problem.objective.batch, problem.objective.dataset.row_count)
    return criterion.is_satisfied(fit_constants(formula, problem))


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        pytest.param(1.2345 * a * b, True, id="full precision"),
        pytest.param(np.round(1.2345 * a * b, 3), True, id="rounded"),
        pytest.param(1.2345 * a * b + 1e-9 * NOISE, False, id="noise above float64 precision"),
        pytest.param(np.round(1.2345 * a * b + 2e-3 * NOISE, 3), False, id="noise above rounding error"),
        pytest.param(np.round(1.2345 * a * b, 1), False, id="coarsely rounded"),
    ],
)
def test_exact_fit_requires_loss_at_noise_floor(y, expected):
    assert is_exact_fit("0.5*a*b", build_problem(y)) == expected


@pytest.mark.parametrize(("row_count", "expected"), [(2, False), (4, False), (5, True)])
def test_exact_fit_requires_more_than_two_rows_for_each_constant(row_count, expected):
    assert is_exact_fit(LINE, build_problem(3 + 2 * a[:row_count], X[:row_count])) == expected


def test_problem_without_tolerance_has_no_tolerance_criterion():
    assert ToleranceCriterion.from_problem(build_problem(a)) is None


@pytest.mark.parametrize(("tolerance", "expected"), [(0.1, False), (0.49, False), (0.51, True), (1.0, True)])
def test_tolerance_is_satisfied_only_above_minimax_error(tolerance, expected):
    problem = build_problem(Y_PARABOLA, GRID, tolerance=tolerance)
    assert ToleranceCriterion.from_problem(problem).is_satisfied(fit_constants(LINE, problem)) == expected


def test_fit_within_tolerance_returns_new_tape_with_minimax_constants():
    problem = build_problem(Y_PARABOLA, GRID, tolerance=0.51)
    fit = fit_constants(LINE, problem)
    tape = ToleranceCriterion.from_problem(problem).fit_within_tolerance(fit)
    assert np.abs(evaluate_rows(tape, GRID) - Y_PARABOLA).max() <= 0.51
    assert np.abs(evaluate_rows(fit.tape, GRID) - Y_PARABOLA).max() > 0.6


@pytest.mark.parametrize(
    ("loss", "tolerance", "expected"),
    [("relative", 0.011, True), ("relative", 0.009, False), ("squared", 0.011, False)],
)
def test_tolerance_is_in_error_scale_of_loss(loss, tolerance, expected):
    y = 1000 * a * (1 + 0.01 * np.sign(NOISE))
    problem = build_problem(y, loss=loss, tolerance=tolerance)
    assert ToleranceCriterion.from_problem(problem).is_satisfied(fit_constants("0.5*a", problem)) == expected


def test_stagnation_limit_increases_with_solution_size():
    problem = build_problem(a, tolerance=0.1)
    for criterion in ExactFitCriterion(problem.objective.batch, len(X)), ToleranceCriterion.from_problem(problem):
        limits = [criterion.compute_stagnation_limit(size) for size in range(60)]
        assert (np.diff(limits) > 0).all()
