import numpy as np
import pytest
from search_problems import (
    NOISE,
    X,
    a,
    b,
    build_context,
    build_problem,
    create_individual,
    create_population,
    parse_tape,
)

from symnagp.search.config import SelectionConfig
from symnagp.search.model_selection import ModelSelector
from symnagp.search.problem import PreviousFormula
from symnagp.search.termination import ToleranceCriterion
from symnagp.tape.accessors import get_variable_indices
from symnagp.tape.evaluation import evaluate_rows

UNDERFITTED_FORMULA = "0.1 + 0.2*a"
TRUE_FORMULA = "0.1 + 0.2*a*b"
OVERFITTED_FORMULA = "0.1 + 0.2*a*b + 0.3*c + 0.4*log(a) + 0.5*b*c**2"
FORMULAS = [UNDERFITTED_FORMULA, TRUE_FORMULA, OVERFITTED_FORMULA]
Y = 4.3 + 1.37 * a * b + 0.1 * NOISE


def create_selector(problem, hall_of_fame, **config_fields):
    context, tolerance = build_context(problem, **config_fields), ToleranceCriterion.from_problem(problem)
    return ModelSelector(problem.objective, context, tolerance, hall_of_fame.list_front()[-1].fit)


def select_candidate(problem, formulas, preferred_formulas=(), is_timed_out=False, **config_fields):
    hall_of_fame = create_population(formulas, problem)
    preferred = [create_individual(formula, problem) for formula in preferred_formulas]
    selector = create_selector(problem, hall_of_fame, **config_fields)
    return selector.select_best(hall_of_fame, preferred, lambda: is_timed_out)


def list_features(candidate):
    return list(get_variable_indices(candidate.fit.tape))


def compute_regression_line(x, y):
    return np.polyval(np.polyfit(x, y, 1), x)


def build_rescored_candidates(formulas, problem, refit):
    individual = create_individual("1.0", problem)
    previous_formulas = [PreviousFormula(parse_tape(formula, problem), individual) for formula in formulas]
    selector = ModelSelector.from_formula(problem, previous_formulas[0].tape)
    return list(selector.score_formulas(previous_formulas, refit))


@pytest.mark.parametrize("seed", range(5))
def test_true_formula_is_selected_over_underfitted_and_overfitted_ones(seed):
    y = 4.3 + 1.37 * a * b + 0.1 * np.random.default_rng(seed).normal(size=len(X))
    problem = build_problem(y)
    hall_of_fame = create_population(FORMULAS, problem)
    _, _, true_member, overfitted_member = hall_of_fame
    assert overfitted_member.fit.loss < true_member.fit.loss
    best = select_candidate(problem, FORMULAS)
    assert best.fit.size == true_member.size
    assert best.is_proved_finite
    np.testing.assert_allclose(evaluate_rows(best.fit.tape, X), compute_regression_line(a * b, y), rtol=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_constant_is_selected_for_pure_noise(seed):
    y = np.random.default_rng(seed).normal(size=len(X))
    assert select_candidate(build_problem(y), FORMULAS).fit.size == 1


def test_insignificant_terms_are_pruned_from_finalist():
    assert list_features(select_candidate(build_problem(Y), ["0.1 + 0.2*a*b + 0.3*c"])) == [0, 1]


def test_pruning_on_subsample_refits_constants_on_all_rows():
    selection = SelectionConfig(pruning_rows=30)
    best = select_candidate(build_problem(Y), ["0.1 + 0.2*a*b + 0.3*c"], selection=selection)
    np.testing.assert_allclose(evaluate_rows(best.fit.tape, X), compute_regression_line(a * b, Y))


@pytest.mark.parametrize(("tolerance", "expected_features"), [(10.0, []), (4.0, [0]), (0.5, [0, 1])])
def test_smallest_candidate_within_tolerance_is_selected(tolerance, expected_features):
    best = select_candidate(build_problem(Y, tolerance=tolerance), FORMULAS)
    assert list_features(best) == expected_features
    assert best.is_within_tolerance
    assert np.abs(evaluate_rows(best.fit.tape, X) - Y).max() <= tolerance


def test_unreachable_tolerance_falls_back_to_description_length():
    best = select_candidate(build_problem(Y, tolerance=1e-3), FORMULAS)
    assert not best.is_within_tolerance
    assert best.fit.tape.tolist() == select_candidate(build_problem(Y), FORMULAS).fit.tape.tolist()


@pytest.mark.parametrize(
    ("preferred_formula", "is_timed_out", "expected_features"),
    [
        pytest.param(UNDERFITTED_FORMULA, False, [0, 1], id="no timeout"),
        pytest.param(UNDERFITTED_FORMULA, True, [0], id="first candidate is better than constant"),
        pytest.param("1.0", True, [0, 1], id="first candidate is not better than constant"),
    ],
)
def test_timeout_stops_at_first_candidate_better_than_constant(preferred_formula, is_timed_out, expected_features):
    best = select_candidate(build_problem(Y), FORMULAS, [preferred_formula], is_timed_out)
    assert list_features(best) == expected_features


def test_front_candidates_cover_front_of_hall_of_fame():
    problem = build_problem(Y)
    hall_of_fame = create_population([UNDERFITTED_FORMULA, TRUE_FORMULA], problem)
    selector = create_selector(problem, hall_of_fame)
    best = selector.select_best(hall_of_fame, [], lambda: False)
    candidates = selector.generate_front_candidates(hall_of_fame, best)
    assert {tuple(list_features(candidate)) for candidate in candidates} == {(), (0,), (0, 1)}


def test_front_candidates_are_smaller_than_exact_best():
    problem = build_problem(4.3 + 1.37 * a * b)
    hall_of_fame = create_population(FORMULAS, problem)
    selector = create_selector(problem, hall_of_fame)
    best = selector.select_best(hall_of_fame, [], lambda: False)
    assert (
        max(candidate.fit.size for candidate in selector.generate_front_candidates(hall_of_fame, best)) < best.fit.size
    )


@pytest.mark.parametrize(
    ("refit", "expected"),
    [(False, 0.1 + 0.2 * a * b), (True, compute_regression_line(a * b, Y))],
    ids=["keep", "refit"],
)
def test_rescoring_changes_constants_only_with_refit(refit, expected):
    (candidate,) = build_rescored_candidates([TRUE_FORMULA], build_problem(Y), refit)
    np.testing.assert_allclose(evaluate_rows(candidate.fit.tape, X), expected)
    assert candidate.fit.loss == pytest.approx(np.mean((expected - Y) ** 2) / Y.var())


@pytest.mark.parametrize("refit", [False, True])
@pytest.mark.parametrize(
    ("invalid_formula", "constraints"),
    [
        pytest.param("0.5*log(a - 2)", {}, id="undefined"),
        pytest.param(OVERFITTED_FORMULA, {"max_size": 10}, id="too large"),
        pytest.param("0.1 + 0.2*b", {"monotonicity": [0, -1, 0]}, id="not monotonic"),
    ],
)
def test_rescoring_drops_invalid_formulas(invalid_formula, constraints, refit):
    candidates = build_rescored_candidates(
        [UNDERFITTED_FORMULA, invalid_formula], build_problem(Y, **constraints), refit
    )
    assert [list_features(candidate) for candidate in candidates] == [[0]]


def test_pole_in_training_range_is_not_proved_finite():
    candidates = build_rescored_candidates(["0.5/(a + 2)", "0.5/(a - 2)"], build_problem(Y), refit=False)
    assert [candidate.is_proved_finite for candidate in candidates] == [True, False]
