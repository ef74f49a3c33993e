"""Construction of P_opt from aligned expressions: the paper's equation 2, generalized to more than two expressions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from symnagp.expression.tree import Tree
from symnagp.semantic_gp.error_space import compute_error_ratios, compute_measures, solve_least_squares
from symnagp.semantic_gp.individual import Individual
from symnagp.semantic_gp.problem import Problem


def _estimate_k_by_median(problem: Problem, outputs: np.ndarray) -> float:
    ratios = compute_error_ratios(outputs, problem.target)
    count = len(ratios)
    if not count:
        return math.nan
    ratios.sort()  # NumPy's SIMD sort is several times faster than numba's selection
    return (ratios.item((count - 1) // 2) + ratios.item(count // 2)) / 2


def _estimate_k_by_least_squares(problem: Problem, outputs: np.ndarray) -> float:
    error_vectors = problem.compute_error_vectors(outputs)
    return solve_least_squares(error_vectors[1:], error_vectors[0]).item()


K_METHODS = {"median": _estimate_k_by_median, "least_squares": _estimate_k_by_least_squares}


@dataclass(frozen=True)
class Aligner:
    """Combines trees into P_opt. `delta_k` and `k_method` are the estimator parameters of the same names."""

    problem: Problem
    delta_k: float
    k_method: str

    def align_trees(self, trees: Sequence[Tree], outputs: np.ndarray) -> Individual | None:
        """Return the individual that combines `trees`, whose training outputs are the rows of `outputs`.

        Return None if it is inadmissible: a measure is not finite, two trees have nearly equal outputs, or a tree has
        a negligible weight.
        """
        k, weights = self._compute_pair_weights(outputs) if len(trees) == 2 else self._fit_affine_weights(outputs)
        if weights is None:
            return None
        problem = self.problem
        error, angle, diversity, total_error = compute_measures(outputs, weights, problem.target, problem.sqrt_weights)
        if not math.isfinite(error + angle + diversity + total_error):
            return None
        return Individual(tuple(trees), tuple(weights.tolist()), outputs, error, angle, diversity, total_error, k)

    def _compute_pair_weights(self, outputs: np.ndarray) -> tuple[float, np.ndarray | None]:
        """Return k and the weights of equation 2. The weights are None if k is within `delta_k` of 0 or 1."""
        k = K_METHODS[self.k_method](self.problem, outputs)
        if abs(k) < self.delta_k or abs(1 - k) < self.delta_k:
            return k, None
        if k == 1:  # possible only if delta_k is 0; equation 2 is undefined, so use the first tree alone
            return k, np.array((1.0, 0.0))
        return k, np.array((1 / (1 - k), -k / (1 - k)))

    def _fit_affine_weights(self, outputs: np.ndarray) -> tuple[float, np.ndarray | None]:
        """Fit weights that sum to 1 by least squares. Return min(|weights|), and the weights or None if rejected."""
        target, sqrt_weights = self.problem.target, self.problem.sqrt_weights
        origin = outputs[-1]
        basis = (outputs[:-1] - origin) * sqrt_weights
        weights = solve_least_squares(basis, (target - origin) * sqrt_weights).tolist()
        weights.append(1 - sum(weights))
        min_magnitude, max_magnitude = min(map(abs, weights)), max(map(abs, weights))
        # Nearly equal trees need large weights: for a pair, |1 - k| < delta_k means a weight above 1 / delta_k.
        if min_magnitude < self.delta_k or max_magnitude * self.delta_k > 1:
            return min_magnitude, None
        return min_magnitude, np.array(weights)
