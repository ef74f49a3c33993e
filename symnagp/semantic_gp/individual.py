"""The individual that all of the paper's methods evolve: a weighted sum of trees."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from operator import attrgetter

import numpy as np
import sympy

from symnagp.expression.nodes import build_node, make_float
from symnagp.expression.tree import Tree
from symnagp.tape.evaluation import evaluate_rows


@dataclass(slots=True, eq=False)
class Individual:
    """The formula intercept + sum(weights * trees), with its measures on the training rows.

    A measure that the individual's method does not compute is NaN.
    """

    trees: tuple[Tree, ...] = field(repr=False)
    weights: tuple[float, ...] = field(repr=False)
    outputs: np.ndarray = field(repr=False)  # (trees, training rows); in GSGP a single row, for the whole formula
    error: float  # the RMSE of the formula
    angle: float = math.nan  # radians between the error vectors; for a single tree in ESAGP, to the attractor
    diversity: float = math.nan  # the mean standard deviation across the trees' outputs
    total_error: float = math.nan  # the sum of the RMSEs of the trees
    k: float = math.nan  # the factor in eA = k eB; for more than two trees, the least magnitude of a weight
    intercept: float = 0.0

    @property
    def expressions(self) -> tuple[sympy.Expr, ...]:
        return tuple(tree.expr for tree in self.trees)

    @property
    def formula(self) -> sympy.Expr:
        """P_opt as a flat, unevaluated sum."""
        terms = [
            tree.expr if weight == 1 else build_node(sympy.Mul, make_float(weight), tree.expr)
            for tree, weight in zip(self.trees, self.weights, strict=True)
            if weight
        ]
        if self.intercept or not terms:
            terms.append(make_float(self.intercept))
        return build_node(sympy.Add, *terms) if len(terms) > 1 else terms[0]

    @property
    def size(self) -> int:
        """The node count before simplification, by GP convention: a subtraction is one node, and sums are binary."""
        tree_node_count = sum(len(tree.tape) for tree in self.trees)
        addition_count = len(self.trees) - 1
        constant_count = len(self.weights) - self.weights.count(1)
        if self.intercept:
            constant_count += 1
        return tree_node_count + addition_count + 2 * constant_count  # each constant comes with an operator


def find_most_accurate(population: Iterable[Individual]) -> Individual:
    return min(population, key=attrgetter("error"))


def iter_predictions(individuals: Iterable[Individual], X: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the predictions of each of `individuals` for the C-contiguous `X`. A shared tree is evaluated once."""
    evaluate_tree = cache(lambda tree: evaluate_rows(tree.tape, X))
    for individual in individuals:
        with np.errstate(all="ignore"):
            outputs = [evaluate_tree(tree) for tree in individual.trees]
            predictions = individual.intercept + np.dot(individual.weights, outputs)
        yield predictions
