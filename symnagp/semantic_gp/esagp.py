"""Error space alignment GP: single trees are selected by their angle to an attractor, and paired through an archive."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from operator import attrgetter

import numpy as np

from symnagp.semantic_gp.alignment import Aligner
from symnagp.semantic_gp.error_space import compute_angle_to_span
from symnagp.semantic_gp.individual import Individual, find_most_accurate
from symnagp.semantic_gp.method import Method
from symnagp.semantic_gp.tournament import CRITERIA

SCREENED_GROUP_COUNT = 10  # groups that pass from screening to equation 2 in each generation
_ROUNDING_MARGIN = 1e-12  # keeps huge, nearly parallel error vectors from ranking first through rounding errors

Group = tuple[Individual, ...]  # a pair or a triple of single-tree individuals


class ESAGP(Method):
    criteria = (CRITERIA["angle"],)

    def __init__(self, aligner: Aligner, n_expressions: int, archive_size: int) -> None:
        super().__init__(aligner.problem)
        self.aligner = aligner
        self.n_expressions = n_expressions
        self.archive_size = archive_size
        self.attractor = np.empty((0, 0))  # the basis of a line or a plane in error space
        # Keyed by (angle, error), which deduplicates individuals with equal outputs.
        self.archive: dict[tuple[float, float], Individual] = {}
        self.best_individual: Individual | None = None
        self.best_group: Group = ()

    def prepare_population(self, population: list[Individual]) -> list[Individual]:
        """Compute the attractor from `population`, and set the angle of each individual."""
        self.attractor = compute_attractor(self._compute_error_matrix(population), self.n_expressions - 1)
        return [replace(individual, angle=self._compute_angle(individual)) for individual in population]

    def create_offspring(self, parents: Iterator[Individual]) -> Individual | None:
        tree = self.problem.generator.mutate_tree(next(parents).trees[0])
        child = self.problem.make_individual(tree) if tree else None
        if child:
            child.angle = self._compute_angle(child)
        return child

    def select_elite(self, population: list[Individual]) -> Individual:
        return min(population, key=attrgetter("angle"))

    def select_best(self, population: list[Individual]) -> Individual:
        """Update the archive and return the best P_opt so far, or the best tree until some group is admissible."""
        individuals = {(individual.angle, individual.error): individual for individual in population}
        new_individuals = {key: individual for key, individual in individuals.items() if key not in self.archive}
        pool = new_individuals | self.archive
        for group in self._screen_groups(list(pool.values()), len(new_individuals)):
            self._update_best(group)
        self.archive = {key: pool[key] for key in sorted(pool)[: self.archive_size]}
        return self.best_individual or find_most_accurate(population)

    def _update_best(self, group: Group) -> None:
        trees = [individual.trees[0] for individual in group]
        outputs = np.concatenate([individual.outputs for individual in group])
        candidate = self.aligner.align_trees(trees, outputs)
        if candidate and (self.best_individual is None or candidate.error < self.best_individual.error):
            self.best_individual = candidate
            self.best_group = group

    def _screen_groups(self, pool: list[Individual], new_count: int) -> list[Group]:
        """Return the groups of least predicted error, built from pairs that include one of `pool[:new_count]`.

        There are too many triples to screen. Instead, the best pairs and the pairs within the best triple so far are
        each extended by the best third individual.
        """
        errors = self._compute_error_matrix(pool)
        squared_norms = np.einsum("ij,ij->i", errors, errors)
        pair_errors = compute_min_squared_errors(
            squared_norms[:new_count, None], squared_norms, errors[:new_count] @ errors.T, self.aligner.delta_k
        )
        pairs: list[Group] = [(pool[first], pool[second]) for first, second in _find_lowest_entries(pair_errors)]
        if self.n_expressions == 2:
            return pairs
        pairs += combinations(self.best_group, 2)
        if not pairs:
            return []
        triple_errors = self._compute_triple_errors(pairs, errors, squared_norms)
        return [(*pairs[pair_index], pool[third]) for pair_index, third in _find_lowest_entries(triple_errors)]

    def _compute_triple_errors(self, pairs: list[Group], errors: np.ndarray, squared_norms: np.ndarray) -> np.ndarray:
        """Return the least squared error of each of `pairs` (rows) extended by each vector in `errors` (columns)."""
        first_errors = self._compute_error_matrix([first for first, _ in pairs])
        second_errors = self._compute_error_matrix([second for _, second in pairs])
        # Projecting out the direction of the line through a pair maps it to one point, so a triple becomes a pair.
        directions = _normalize_rows(first_errors - second_errors)
        points = first_errors - directions * np.sum(first_errors * directions, axis=1, keepdims=True)
        point_squared_norms = np.sum(points**2, axis=1, keepdims=True)
        third_squared_norms = squared_norms - (directions @ errors.T) ** 2
        return compute_min_squared_errors(
            point_squared_norms, third_squared_norms, points @ errors.T, self.aligner.delta_k
        )

    def _compute_angle(self, individual: Individual) -> float:
        return compute_angle_to_span(self.attractor, self.problem.compute_error_vectors(individual.outputs[0]))

    def _compute_error_matrix(self, individuals: Sequence[Individual]) -> np.ndarray:
        """Return the error vectors of `individuals` as rows. The matrix is large, so it is computed in place."""
        errors = np.concatenate([individual.outputs for individual in individuals])
        errors -= self.problem.target
        errors *= self.problem.sqrt_weights
        return errors


def compute_attractor(error_vectors: np.ndarray, dimension: int) -> np.ndarray:
    """Return the basis of the attractor, a line or a plane according to `dimension`.

    The first row is the direction of the mean unit error vector. The second is the first principal direction of the
    components of the unit error vectors that are orthogonal to it.
    """
    unit_vectors = _normalize_rows(error_vectors)
    mean_direction = _normalize_rows(unit_vectors.mean(axis=0, keepdims=True))
    if dimension == 1:
        return mean_direction
    residuals = unit_vectors - unit_vectors @ mean_direction.T * mean_direction
    return np.concatenate([mean_direction, np.linalg.svd(residuals, full_matrices=False).Vh[:1]])


@np.errstate(all="ignore")  # pairing a tree with itself gives 0 / 0
def compute_min_squared_errors(
    a_dot_a: np.ndarray, b_dot_b: np.ndarray, a_dot_b: np.ndarray, delta_k: float
) -> np.ndarray:
    """Return the minimum over k of the squared error of P_opt, given the dot products of error vectors a and b.

    The result is infinite where the optimal k is within `delta_k` of 0 or 1, or so large that a has negligible weight.
    """
    k = (a_dot_a - a_dot_b) / (a_dot_b - b_dot_b)
    errors = (a_dot_a * b_dot_b * (1 + _ROUNDING_MARGIN) - a_dot_b * a_dot_b) / (a_dot_a + b_dot_b - 2 * a_dot_b)
    is_admissible = (abs(k) >= delta_k) & (abs(k) * delta_k <= 1) & (abs(1 - k) >= delta_k) & (errors >= 0)
    return np.where(is_admissible, errors, np.inf)


def _find_lowest_entries(matrix: np.ndarray) -> list[tuple[int, int]]:
    """Return the (row, column) of the SCREENED_GROUP_COUNT lowest finite entries of `matrix`, at most one per row."""
    columns = matrix.argmin(axis=1)
    row_minima = matrix[np.arange(len(matrix)), columns]
    rows = np.argsort(row_minima, kind="stable")[:SCREENED_GROUP_COUNT]
    return [(row, columns[row]) for row in rows if row_minima[row] < np.inf]


@np.errstate(all="ignore")
def _normalize_rows(vectors: np.ndarray) -> np.ndarray:
    """Scale each row of `vectors` to unit length. A row whose direction is undefined becomes zero."""
    return np.nan_to_num(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), posinf=0.0, neginf=0.0)
