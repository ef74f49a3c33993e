"""The estimator for NAGP, the method that the paper proposes. NAGP_beta and POGP are parameter settings of it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from symnagp.data import validation
from symnagp.estimators.generational import (
    ARITHMETIC_OPERATORS,
    MAX_EXPRESSIONS,
    GenerationalRegressor,
    check_alignment_parameters,
    is_nonempty_sequence,
)
from symnagp.expression.tree import Tree
from symnagp.optimize.objective import Objective
from symnagp.optimize.progress import Callback
from symnagp.semantic_gp.alignment import Aligner
from symnagp.semantic_gp.evolution import Stage
from symnagp.semantic_gp.gsgp import GSGP
from symnagp.semantic_gp.nagp import CROSSOVER_TYPES, NAGP, NAGPConfig
from symnagp.semantic_gp.problem import Evaluator, evaluate_with_tape
from symnagp.semantic_gp.tournament import CRITERIA, Criterion
lazy from symnagp.export.compiled import compile_batch


def _evaluate_with_lambdify(columns: np.ndarray, tree: Tree) -> np.ndarray:
    return compile_batch(tree.expr, tree.symbols)(columns.T)


EVALUATORS: dict[str, Evaluator] = {"tape": evaluate_with_tape, "lambdify": _evaluate_with_lambdify}


class NAGPRegressor(GenerationalRegressor):
    """Nested alignment genetic programming (Vanneschi, Castelli, Scott and Trujillo, 2018), with the paper's defaults.

    Evolves pairs of trees A and B towards error vectors with eA = k eB, and returns (A - k B) / (1 - k), simplified.

    Parameters
    ----------
    population_size, generations : int
    n_expressions : int
        The number of trees in an individual, from 2 to 10.
    beta : int, optional
        The generation after which the run continues with GSGP. 50 gives the paper's NAGP_50.
    criteria : list of str or callable
        The criterion of each layer of the nested tournament, first layer first. The default lists all valid names. A
        callable takes an individual and returns a number, and the lower number wins.
    tournament_size : int
        The number of entrants in each tournament.
    mutation_rate : float
        The probability that each tree of an individual is mutated.
    crossover : "expressions" or "subtrees", optional
        If given, half of the offspring receive a whole tree or a subtree, respectively, from a second parent.
    delta_k : float
        An individual is rejected if its k is within this distance of 0 or 1.
    n_repair : int
        The number of trees that are regenerated when an initial individual is rejected: the paper's alpha.
    k_method : "median" or "least_squares"
        How k is estimated from two error vectors.
    operators : list of str
        Names of built-in operators. "/" is protected division.
    init_depth, max_depth : int
        The maximum depth of a random tree and of an evolved tree.
    evaluator : "tape" or "lambdify"
        "lambdify" compiles each tree separately with SymPy and numba, which is much slower.
    max_time : float, optional
        The time in seconds after which no new generation starts.
    random_state : int, generator or None
    callback : callable, optional
        Called with a `Progress` a few times per second.

    Attributes
    ----------
    model_ : Model
    individual_ : Individual
        The individual from which `model_` was built, with its `expressions`, `weights` and `k`.
    population_ : list of Individual
        The last generation.
    history_ : DataFrame
        The training error, size, k and angle of each generation's best individual.
    """

    def __init__(
        self,
        population_size: int = 100,
        generations: int = 200,
        n_expressions: int = 2,
        beta: int | None = None,
        *,
        criteria: Sequence[str | Criterion] = ("diversity", "k", "total_error", "angle", "error"),
        tournament_size: int = 2,
        mutation_rate: float = 0.5,
        crossover: str | None = None,
        delta_k: float = 0.02,
        n_repair: int = 1,
        k_method: str = "median",
        operators: Sequence[str] = ARITHMETIC_OPERATORS,
        init_depth: int = 6,
        max_depth: int = 17,
        evaluator: str = "tape",
        max_time: float | None = None,
        random_state: Any = 0,
        callback: Callback | None = None,
    ) -> None:
        self.population_size = population_size
        self.generations = generations
        self.n_expressions = n_expressions
        self.beta = beta
        self.criteria = criteria
        self.tournament_size = tournament_size
        self.mutation_rate = mutation_rate
        self.crossover = crossover
        self.delta_k = delta_k
        self.n_repair = n_repair
        self.k_method = k_method
        self.operators = operators
        self.init_depth = init_depth
        self.max_depth = max_depth
        self.evaluator = evaluator
        self.max_time = max_time
        self.random_state = random_state
        self.callback = callback

    def _build_stages(self, objective: Objective) -> list[Stage]:
        self._check_parameters()
        stored_tree_count = self.population_size * self.n_expressions
        problem = self._build_problem(objective, stored_tree_count, self.max_depth, EVALUATORS[self.evaluator])
        config = NAGPConfig(self.n_expressions, self.mutation_rate, self.n_repair, self.crossover)
        nagp = NAGP(Aligner(problem, self.delta_k, self.k_method), self._resolve_criteria(), config)
        nagp_generations = self.generations if self.beta is None else min(self.beta, self.generations)
        return [Stage(nagp, nagp_generations), Stage(GSGP(problem), self.generations - nagp_generations)]

    def _check_parameters(self) -> None:
        validation.check_integer("n_expressions", self.n_expressions, low=2, high=MAX_EXPRESSIONS)
        validation.check_integer("beta", self.beta, low=0, optional=True)
        validation.check_number("mutation_rate", self.mutation_rate, high=1)
        check_alignment_parameters(self.delta_k, self.k_method, self.n_expressions)
        validation.check_integer("n_repair", self.n_repair, high=self.n_expressions)
        validation.check_choice("evaluator", self.evaluator, EVALUATORS)
        if self.crossover is not None:
            validation.check_choice("crossover", self.crossover, CROSSOVER_TYPES)

    def _resolve_criteria(self) -> list[Criterion]:
        """Validate `criteria`, and return it with each name replaced by its function."""
        if not is_nonempty_sequence(self.criteria):
            raise ValueError(f"criteria must be a list of names or functions, not {self.criteria!r}.")
        functions = []
        for index, criterion in enumerate(self.criteria):
            if callable(criterion):
                functions.append(criterion)
            else:
                validation.check_choice(f"criteria[{index}]", criterion, CRITERIA)
                functions.append(CRITERIA[criterion])
        return functions
