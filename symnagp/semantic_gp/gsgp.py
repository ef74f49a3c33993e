"""Geometric semantic GP. A child's outputs are computed from those of its parent, without evaluating its formula."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from symnagp.expression.tree import Tree
from symnagp.semantic_gp.error_space import apply_geometric_step, solve_least_squares
from symnagp.semantic_gp.individual import Individual
from symnagp.semantic_gp.method import Method
from symnagp.semantic_gp.problem import Problem
from symnagp.semantic_gp.tree_generation import make_constant_node, make_operator_node
from symnagp.tape.opcodes import MUL, TANH

POOL_SIZE = 200
POOL_REFRESH_PROBABILITY = 0.05  # that a mutation replaces one tree of the pool
# Higher than in subtree mutation, because on unscaled columns the logistic of a very small tree is nearly constant.
POOL_OPERATOR_PROBABILITY = 0.5


class BoundedTree(NamedTuple):
    """The tree tanh(R / 2) for a random tree R, and its training outputs.

    This equals 2 logistic(R) - 1, but has no exp that could overflow in exported code.
    """

    tree: Tree
    outputs: np.ndarray


class GSGP(Method):
    """Mutates a formula T into T + ms (logistic(R1) - logistic(R2)), with the mutation step ms uniform in (0, 1).

    R1 and R2 are drawn from a slowly refreshed pool, because growing two trees per child would dominate the run time.
    """

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.pool: list[BoundedTree] = []

    def prepare_population(self, population: list[Individual]) -> list[Individual]:
        """Fill the pool, and replace each individual of several trees by its P_opt."""
        self.pool = [self._generate_bounded_tree() for _ in range(POOL_SIZE)]
        return [_combine_outputs(individual) for individual in population]

    def create_offspring(self, parents: Iterator[Individual]) -> Individual | None:
        random = self.problem.rng.random
        first_index = int(random() * POOL_SIZE)
        second_index = first_index - 1 - int(random() * (POOL_SIZE - 1))  # any other entry; negative indices wrap
        if random() < POOL_REFRESH_PROBABILITY:
            self.pool[first_index] = self._generate_bounded_tree()
        child = self._mutate_individual(next(parents), self.pool[first_index], self.pool[second_index])
        return child if math.isfinite(child.error) else None

    def _generate_bounded_tree(self) -> BoundedTree:
        generator = self.problem.generator
        random_tree = generator.grow_operator_subtree(generator.init_depth, POOL_OPERATOR_PROBABILITY)
        half_tree = make_operator_node(MUL, [make_constant_node(0.5), random_tree])
        tree = generator.build_tree(make_operator_node(TANH, [half_tree]))
        return BoundedTree(tree, self.problem.evaluate_tree(tree))

    def _mutate_individual(self, parent: Individual, first: BoundedTree, second: BoundedTree) -> Individual:
        problem = self.problem
        step = problem.rng.random() / 2  # ms / 2, because a BoundedTree has twice the range of the logistic
        outputs = parent.outputs.copy()
        error = apply_geometric_step(outputs, step, first.outputs, second.outputs, problem.target, problem.sqrt_weights)
        trees = parent.trees + (first.tree, second.tree)
        weights = parent.weights + (step, -step)
        return Individual(trees, weights, outputs, error, intercept=parent.intercept)


class GSGPLocalSearch(GSGP):
    """Mutates T into a0 + a1 T + a2 (logistic(R1) - logistic(R2)), with a0, a1 and a2 fitted by least squares."""

    def _mutate_individual(self, parent: Individual, first: BoundedTree, second: BoundedTree) -> Individual:
        problem = self.problem
        basis = np.array([np.ones(len(first.outputs)), parent.outputs[0], first.outputs - second.outputs])
        coefficients = solve_least_squares(basis * problem.sqrt_weights, problem.target * problem.sqrt_weights)
        predictions = coefficients @ basis
        offset, scale, step = coefficients.tolist()
        trees = (*parent.trees, first.tree, second.tree)
        weights = (*(scale * weight for weight in parent.weights), step, -step)
        intercept = offset + scale * parent.intercept
        return Individual(trees, weights, predictions[None], problem.compute_rmse(predictions), intercept=intercept)


def _combine_outputs(individual: Individual) -> Individual:
    """Return `individual` with a single row of outputs, that of its whole formula."""
    if len(individual.outputs) == 1:
        return individual
    outputs = np.array([individual.weights]) @ individual.outputs
    return Individual(individual.trees, individual.weights, outputs, individual.error)
