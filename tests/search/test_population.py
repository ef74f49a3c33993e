import math
import pickle
from collections import Counter
from dataclasses import dataclass
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import evaluate_reference
from search_problems import Y_NOISY, X, build_problem, create_individual, serialize_members

from symnagp.search.config import PopulationConfig
from symnagp.search.population import Population

MAX_SIZE = 10
CONFIG = PopulationConfig()
PROBLEM = build_problem(Y_NOISY)


@dataclass(frozen=True, eq=False)
class StubIndividual:
    size: int
    score: float


scores = st.floats(0.01, 1.0) | st.sampled_from([0.25, 0.5])  # the fixed values cause ties
individual_lists = st.lists(st.builds(StubIndividual, st.integers(1, MAX_SIZE + 2), scores), max_size=30)


def create_stub_population(score_by_size, config=CONFIG, max_size=MAX_SIZE):
    return Population(max_size, config, [StubIndividual(size, score) for size, score in score_by_size.items()])


def find_reference_front(individuals):
    """Return the distinct (size, score) pairs that no other pair dominates, by comparing all pairs."""
    points = {(individual.size, individual.score) for individual in individuals if individual.size <= MAX_SIZE}

    def is_dominated(size, score):
        others = points - {(size, score)}
        return any(other_size <= size and other_score <= score for other_size, other_score in others)

    return sorted(point for point in points if not is_dominated(*point))


def count_tournament_winners(population, tournament_count):
    rng = Random(0)
    return Counter(population.select_by_tournament(rng).size for _ in range(tournament_count))


@given(individual_lists)
def test_front_equals_brute_force_pareto_front(individuals):
    front = Population(MAX_SIZE, CONFIG, individuals).list_front()
    assert [(member.size, member.score) for member in front] == find_reference_front(individuals)


@given(individual_lists, st.integers(1, MAX_SIZE))
def test_best_score_is_minimum_over_individuals_within_size(individuals, size):
    expected = min((individual.score for individual in individuals if individual.size <= size), default=math.inf)
    assert Population(MAX_SIZE, CONFIG, individuals).get_best_score(size) == expected


@given(individual_lists)
def test_members_have_distinct_increasing_sizes(individuals):
    population = Population(MAX_SIZE, CONFIG, individuals)
    sizes = [member.size for member in population]
    assert sizes == sorted(set(sizes))
    assert len(population) == len(sizes)
    assert all(size <= MAX_SIZE for size in sizes)


@pytest.mark.parametrize(
    ("size", "expected_threshold"),
    [(3, 0.5), (4, 1.4 * 0.5), (7, 1.4 * 0.1)],
    ids=["incumbent on front", "no incumbent", "incumbent far from front"],
)
def test_only_scores_below_acceptance_threshold_are_inserted(size, expected_threshold):
    population = create_stub_population({1: 1.0, 3: 0.5, 7: 0.4, 5: 0.1}, PopulationConfig(max_score_ratio=1.4))
    assert population.get_acceptance_threshold(size) == expected_threshold
    for score, is_accepted in (math.nan, False), (expected_threshold, False), (0.999 * expected_threshold, True):
        individual = StubIndividual(size, score)
        population.insert_individual(individual)
        assert (individual in population) == is_accepted


def test_front_slope_equals_decay_rate_of_exponential_front():
    population = create_stub_population({size: math.exp(-0.05 * size) for size in range(1, 41)}, max_size=40)
    assert population.compute_front_slope(20) == pytest.approx(0.05, abs=2e-4)


def test_front_quality_is_mean_negative_log_score_of_larger_sizes():
    population = create_stub_population({1: 1.0, 5: 0.1}, max_size=9)
    scores_of_sizes_3_to_9 = [1.0] * 2 + [0.1] * 5
    assert population.compute_front_quality() == pytest.approx(-np.log(scores_of_sizes_3_to_9).mean())


@pytest.mark.parametrize("tournament_size", [1, 2, 4])
def test_dominated_member_wins_only_tournaments_without_other_entrants(tournament_size):
    population = create_stub_population({1: 1.0, 6: 1.2}, PopulationConfig(tournament_size=tournament_size))
    winner_counts = count_tournament_winners(population, 4000)
    assert winner_counts[6] / 4000 == pytest.approx(0.5**tournament_size, abs=0.025)


def test_tournament_breaks_ties_on_front_by_preferred_size():
    config = PopulationConfig(tournament_size=200, preferred_size_fractions=(0.6, 1.0))
    population = create_stub_population({size: 1 / size for size in range(1, MAX_SIZE + 1)}, config)
    assert count_tournament_winners(population, 50).keys() == {6, 10}


def test_expressions_are_basis_functions_of_tape():
    individual = create_individual("0.1 + 0.2*a*b + 0.3*log(c)", PROBLEM)
    a, b, c = X.T
    values = [evaluate_reference(expr, X, individual.symbols) for expr in individual.expressions]
    np.testing.assert_allclose(sorted(values, key=np.sum), [np.log(c), a * b])


def test_offspring_shares_unchanged_trees_with_parent():
    parent = create_individual("0.1 + 0.2*a*b + 0.3*log(c)", PROBLEM)
    offspring = create_individual("0.1 + 0.2*a*b + 0.3*log(c) + 0.4*sqrt(a)", PROBLEM, parent)
    assert len(offspring.trees) == 3
    assert {id(tree) for tree in parent.trees} < {id(tree) for tree in offspring.trees}


def test_offspring_replaces_only_changed_subtree():
    parent = create_individual("0.1 + 0.2*log(a + b)*sqrt(c)", PROBLEM)
    offspring_formula = "0.1 + 0.2*log(a + b)*sqrt(b)"
    offspring = create_individual(offspring_formula, PROBLEM, parent)
    assert offspring.expressions == create_individual(offspring_formula, PROBLEM).expressions
    (parent_expr,), (offspring_expr,) = parent.expressions, offspring.expressions
    shared_factors = [factor for factor in offspring_expr.args if id(factor) in map(id, parent_expr.args)]
    assert list(map(str, shared_factors)) == ["log(a + b)"]


def test_pickle_omits_trees_and_rebuilds_them_on_access():
    individual = create_individual("0.1 + 0.2*a*b + 0.3*exp(-0.9*c)", PROBLEM)
    payload = pickle.dumps(individual)
    assert b"Tree" not in payload
    restored = pickle.loads(payload)
    assert serialize_members([restored]) == serialize_members([individual])
    assert restored.expressions == individual.expressions
