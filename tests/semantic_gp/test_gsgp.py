import numpy as np
import pytest
from semantic_gp.synthetic_problem import X, create_children, make_problem

from symnagp.semantic_gp.gsgp import GSGP, GSGPLocalSearch
from symnagp.semantic_gp.individual import iter_predictions


def compute_logistic(problem, bounded_tree):
    """Return logistic(R) on the training rows, where `bounded_tree` is tanh(0.5 * R)."""
    random_tree = bounded_tree.get_subtree(len(bounded_tree.tape) - 3)
    return 1 / (1 + np.exp(-problem.evaluate_tree(random_tree).clip(-99, 99)))


def test_mutation_adds_scaled_difference_of_two_logistics():
    method = GSGP(make_problem())
    (parent,) = method.prepare_population([method.create_individual(0)])
    for child in create_children(method, parent, attempt_count=20):
        first, second = (compute_logistic(method.problem, tree) for tree in child.trees[1:])
        mutation_step = 2 * child.weights[1]
        assert 0 <= mutation_step < 1
        assert child.outputs - parent.outputs == pytest.approx(mutation_step * (first - second)[None], abs=1e-9)


def test_local_search_never_increases_error_and_outputs_match_formula():
    method = GSGPLocalSearch(make_problem())
    (parent,) = method.prepare_population([method.create_individual(0)])
    for _ in range(10):
        child = method.create_offspring(iter([parent]))
        assert child.error <= parent.error + 1e-12
        assert next(iter_predictions([child], X)) == pytest.approx(child.outputs[0])
        parent = child
