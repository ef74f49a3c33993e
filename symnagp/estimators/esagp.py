"""The estimator for ESAGP, the first method that searched for aligned error vectors."""

from collections.abc import Sequence
from typing import Any

from symnagp.data import validation
from symnagp.estimators.generational import (
    ARITHMETIC_OPERATORS,
    MAX_POPULATION_SIZE,
    GenerationalRegressor,
    check_alignment_parameters,
)
from symnagp.optimize.objective import Objective
from symnagp.optimize.progress import Callback
from symnagp.semantic_gp.alignment import Aligner
from symnagp.semantic_gp.esagp import ESAGP
from symnagp.semantic_gp.evolution import Stage

MAX_SCREENED_PAIRS = 50_000_000  # per generation, all in one matrix


class ESAGPRegressor(GenerationalRegressor):
    """Error space alignment genetic programming: single trees, selected by their angle to a fixed attractor.

    Parameters
    ----------
    n_expressions : 2 or 3
        Whether the result is built from an aligned pair or from a coplanar triple.
    archive_size : int
        The number of distinct trees nearest to the attractor that are kept, to be paired with each new generation.

    The other parameters and the attributes are those of `NAGPRegressor`.
    """

    def __init__(
        self,
        n_expressions: int = 2,
        *,
        population_size: int = 100,
        generations: int = 200,
        archive_size: int = 500,
        tournament_size: int = 2,
        delta_k: float = 0.02,
        k_method: str = "median",
        operators: Sequence[str] = ARITHMETIC_OPERATORS,
        init_depth: int = 6,
        max_depth: int = 17,
        max_time: float | None = None,
        random_state: Any = 0,
        callback: Callback | None = None,
    ) -> None:
        self.n_expressions = n_expressions
        self.population_size = population_size
        self.generations = generations
        self.archive_size = archive_size
        self.tournament_size = tournament_size
        self.delta_k = delta_k
        self.k_method = k_method
        self.operators = operators
        self.init_depth = init_depth
        self.max_depth = max_depth
        self.max_time = max_time
        self.random_state = random_state
        self.callback = callback

    def _build_stages(self, objective: Objective) -> list[Stage]:
        validation.check_integer("n_expressions", self.n_expressions, low=2, high=3)
        validation.check_integer("archive_size", self.archive_size, low=0, high=MAX_POPULATION_SIZE)
        check_alignment_parameters(self.delta_k, self.k_method, self.n_expressions)
        stored_tree_count = self.population_size + self.archive_size
        pair_count = self.population_size * stored_tree_count
        if pair_count > MAX_SCREENED_PAIRS:
            raise ValueError(
                f"ESAGP screens at most {MAX_SCREENED_PAIRS:,} pairs per generation, not {pair_count:,}. "
                f"Lower population_size ({self.population_size:,}) or archive_size ({self.archive_size:,})."
            )
        problem = self._build_problem(objective, stored_tree_count, self.max_depth)
        aligner = Aligner(problem, self.delta_k, self.k_method)
        return [Stage(ESAGP(aligner, self.n_expressions, self.archive_size), self.generations)]
