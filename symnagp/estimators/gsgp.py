"""The estimator for GSGP and GSGP_LS, the baselines that the paper compares with NAGP."""

from collections.abc import Sequence
from typing import Any

from symnagp.data import validation
from symnagp.estimators.generational import ARITHMETIC_OPERATORS, GenerationalRegressor
from symnagp.optimize.objective import Objective
from symnagp.optimize.progress import Callback
from symnagp.semantic_gp.evolution import Stage
from symnagp.semantic_gp.gsgp import GSGP, POOL_SIZE, GSGPLocalSearch


class GSGPRegressor(GenerationalRegressor):
    """Geometric semantic genetic programming with mutation only. The resulting formula has thousands of nodes.

    Parameters
    ----------
    local_search : int
        The number of initial generations in which each mutation is fitted by least squares. 10 gives the paper's
        GSGP_LS.

    The other parameters and the attributes are those of `NAGPRegressor`.
    """

    def __init__(
        self,
        local_search: int = 0,
        *,
        population_size: int = 100,
        generations: int = 200,
        tournament_size: int = 2,
        operators: Sequence[str] = ARITHMETIC_OPERATORS,
        init_depth: int = 6,
        max_time: float | None = None,
        random_state: Any = 0,
        callback: Callback | None = None,
    ) -> None:
        self.local_search = local_search
        self.population_size = population_size
        self.generations = generations
        self.tournament_size = tournament_size
        self.operators = operators
        self.init_depth = init_depth
        self.max_time = max_time
        self.random_state = random_state
        self.callback = callback

    def _build_stages(self, objective: Objective) -> list[Stage]:
        validation.check_integer("local_search", self.local_search, low=0)
        problem = self._build_problem(objective, stored_tree_count=self.population_size + POOL_SIZE)
        local_search_generations = min(self.local_search, self.generations)
        return [
            Stage(GSGPLocalSearch(problem), local_search_generations),
            Stage(GSGP(problem), self.generations - local_search_generations),
        ]
