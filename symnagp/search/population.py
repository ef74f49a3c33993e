"""The individuals of the default search, and a population that keeps the best one of each size."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from random import Random

import sympy

from symnagp.expression.tree import Tree
from symnagp.optimize.levenberg_marquardt import Fit
from symnagp.search.config import PopulationConfig
from symnagp.search.fitness import Fitness
from symnagp.tape.layout import Tape
from symnagp.tape.standard_form import extract_basis_functions, find_replacement, to_standard_form

_SLOPE_HALF_WIDTH = 8  # in nodes
_MIN_SLOPE, _MAX_SLOPE = 1e-4, 0.2
_SIZE_TIEBREAK = 1e-6


class Individual:
    """The SymPy trees φ1 … φm, and the fitted tape of P_opt = w0 + w1*φ1 + … + wm*φm."""

    def __init__(
        self, fit: Fit, fitness: Fitness, symbols: Sequence[sympy.Symbol], parent: Individual | None = None
    ) -> None:
        self.fit = fit
        self.fitness = fitness
        self.size = fit.size
        self.score = fitness.score
        self.symbols = symbols
        self._trees: list[Tree] | None = self._build_trees(parent.trees if parent else [])

    @property
    def trees(self) -> list[Tree]:
        if self._trees is None:
            self._trees = self._build_trees([])
        return self._trees

    @property
    def expressions(self) -> tuple[sympy.Expr, ...]:
        return tuple(tree.expr for tree in self.trees)

    def __getstate__(self) -> dict:
        return self.__dict__ | {"_trees": None}  # they are rebuilt from the tape when they are needed

    def _build_trees(self, parent_trees: list[Tree]) -> list[Tree]:
        """Share the parent's unchanged trees, and replace the changed subtree in each of the others."""
        forest, ends = extract_basis_functions(to_standard_form(self.fit.tape))
        tapes = [forest[start:end] for start, end in pairwise([0, *ends.tolist()])]
        unmatched = {tree.tape.tobytes(): tree for tree in parent_trees}
        matches = [unmatched.pop(tape.tobytes(), None) for tape in tapes]
        changed = iter(unmatched.values())
        return [
            match or self._mutate_tree(next(changed, None), tape) for match, tape in zip(matches, tapes, strict=True)
        ]

    def _mutate_tree(self, tree: Tree | None, tape: Tape) -> Tree:
        if tree is None:
            return Tree.from_tape(tape, self.symbols)
        node, replacement = find_replacement(tree.tape, tape)
        return tree.replace_subtree(node, Tree.from_tape(replacement, self.symbols))


class Population:
    """At most one individual of each size. Iteration is by increasing size."""

    def __init__(self, max_size: int, config: PopulationConfig, members: Iterable[Individual] = ()) -> None:
        self.max_size = max_size
        self._config = config
        self._members: dict[int, Individual] = {}
        self._sizes: list[int] = []  # the keys of `_members`, for sampling
        self._best_scores = [math.inf] * (max_size + 1)  # among the members of at most each size
        for member in members:
            self.insert_individual(member)

    def __iter__(self) -> Iterator[Individual]:
        return (self._members[size] for size in sorted(self._sizes))

    def __len__(self) -> int:
        return len(self._sizes)

    @property
    def best_score(self) -> float:
        return self._best_scores[-1]

    def get_best_score(self, size: int) -> float:
        """The best score among the members of at most `size` nodes."""
        return self._best_scores[max(1, min(size, self.max_size))]

    def list_front(self) -> list[Individual]:
        """The Pareto front: each member that scores better than all smaller ones."""
        return [member for member in self if member.score < self._best_scores[member.size - 1]]

    def get_acceptance_threshold(self, size: int) -> float:
        """The score that a new individual of this size must be below."""
        incumbent = self._members.get(size)
        incumbent_score = incumbent.score if incumbent else math.inf
        return min(incumbent_score, self._config.max_score_ratio * self.get_best_score(size))

    def compute_front_slope(self, size: int) -> float:
        """The decrease in the logarithm of the front's score for each added node, near this size."""
        smaller_size = min(size, self.max_size - _SLOPE_HALF_WIDTH // 2) - _SLOPE_HALF_WIDTH
        ratio = self.get_best_score(smaller_size) / self.get_best_score(size + _SLOPE_HALF_WIDTH)
        return min(math.log(ratio) / (2 * _SLOPE_HALF_WIDTH), _MAX_SLOPE) + _MIN_SLOPE

    def compute_front_quality(self) -> float:
        """The mean of -log(best score) over the largest two thirds of the sizes."""
        scores = self._best_scores[max(1, self.max_size // 3) :]
        return -sum(map(math.log, scores)) / len(scores)

    def insert_individual(self, individual: Individual) -> None:
        """Keep `individual` if its score is below the acceptance threshold for its size."""
        size = individual.size
        if size > self.max_size or not individual.score < self.get_acceptance_threshold(size):
            return
        if size not in self._members:
            self._sizes.append(size)
        self._members[size] = individual
        while size <= self.max_size and individual.score < self._best_scores[size]:
            self._best_scores[size] = individual.score
            size += 1

    def select_by_tournament(self, rng: Random) -> Individual:
        """The entrant nearest to the front. Among those on it, the one nearest to a preferred size wins."""
        medium, large = self._config.preferred_size_fractions
        preferred_size = self.max_size * (large if rng.random() < 0.5 else medium)

        def compute_distance(member: Individual) -> float:
            return member.score / self._best_scores[member.size] + _SIZE_TIEBREAK * abs(member.size - preferred_size)

        entrants = [self.sample_individual(rng) for _ in range(self._config.tournament_size)]
        return min(entrants, key=compute_distance)

    def sample_individual(self, rng: Random) -> Individual:
        return self._members[self._sizes[int(rng.random() * len(self._sizes))]]
