"""The inputs that every method shares: the training data, a tree evaluator and a generator of random trees."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from symnagp.data.batch import Batch
from symnagp.expression.tree import Tree
from symnagp.semantic_gp.error_space import compute_rmse
from symnagp.semantic_gp.individual import Individual
from symnagp.semantic_gp.tree_generation import TreeGenerator, make_constant_node
from symnagp.tape.evaluation import evaluate_columns

# Takes the training inputs, of shape (columns, rows), and a tree. Returns the tree's output for each row.
Evaluator = Callable[[np.ndarray, Tree], np.ndarray]


def evaluate_with_tape(columns: np.ndarray, tree: Tree) -> np.ndarray:
    return evaluate_columns(tree.tape, columns)


class Problem:
    """Evaluates and scores trees on the training rows. `sqrt_weights` has unit norm, as `error_space` requires."""

    def __init__(self, batch: Batch, generator: TreeGenerator, evaluator: Evaluator = evaluate_with_tape) -> None:
        self.generator = generator
        self.rng = generator.rng
        self.evaluate_tree: Callable[[Tree], np.ndarray] = partial(evaluator, batch.columns)
        self.target = batch.target
        sqrt_weights = batch.sqrt_weights / batch.sqrt_weights.max()
        self.sqrt_weights = sqrt_weights / np.linalg.norm(sqrt_weights)

    def compute_rmse(self, predictions: np.ndarray) -> float:
        return compute_rmse(predictions, self.target, self.sqrt_weights)

    def compute_error_vectors(self, outputs: np.ndarray) -> np.ndarray:
        return (outputs - self.target) * self.sqrt_weights

    def make_individual(self, tree: Tree) -> Individual | None:
        """Return the individual that consists of `tree` alone, or None if its error is not finite."""
        predictions = self.evaluate_tree(tree)
        error = self.compute_rmse(predictions)
        return Individual((tree,), (1.0,), predictions[None], error) if math.isfinite(error) else None

    def make_constant_individual(self, tree_count: int = 1) -> Individual:
        """Return `tree_count` trees that predict the target mean, as a fallback if no random tree is admissible."""
        mean = float(self.sqrt_weights**2 @ self.target)
        trees = (self.generator.build_tree(make_constant_node(mean)),) * tree_count
        weights = (1 / tree_count,) * tree_count
        outputs = np.full((tree_count, len(self.target)), mean)
        return Individual(trees, weights, outputs, self.compute_rmse(outputs[0]))
