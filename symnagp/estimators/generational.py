"""The base class of the estimators for the paper's methods: common parameters, the run and the fitted attributes."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any, override

import numpy as np
lazy import pandas as pd

from symnagp.data import validation
from symnagp.estimators.base import FormulaRegressor
from symnagp.estimators.interruption import finish_despite_interrupts
from symnagp.model.model import Model
from symnagp.optimize.objective import Objective
from symnagp.optimize.progress import Callback
from symnagp.semantic_gp.alignment import K_METHODS
from symnagp.semantic_gp.evolution import Evolution, EvolutionConfig, GenerationRecord, Stage
from symnagp.semantic_gp.gsgp import GSGP
from symnagp.semantic_gp.individual import iter_predictions
from symnagp.semantic_gp.problem import Evaluator, Problem, evaluate_with_tape
from symnagp.semantic_gp.tree_generation import TreeGenerator

ARITHMETIC_OPERATORS = ("+", "-", "*", "/")

MAX_INIT_DEPTH = 12  # the size of a full tree doubles with each level
MAX_TREE_DEPTH = 45  # a subtraction takes two levels in SymPy, and a model is limited to 100
MAX_EXPRESSIONS = 10
MAX_GSGP_GENERATIONS = 10_000  # each adds tens of nodes, and a model is limited to a million
MAX_POPULATION_SIZE = 100_000
MAX_STORED_OUTPUTS = 250_000_000  # float64 values held for one generation: 2 GB


class GenerationalRegressor(FormulaRegressor):
    """A subclass stores its parameters and implements `_build_stages`.

    docs/paper-methods.md lists the parameters and the fitted attributes.
    """

    population_size: int
    generations: int
    operators: Sequence[str]
    tournament_size: int
    init_depth: int
    max_time: float | None
    random_state: Any
    callback: Callback | None

    @abstractmethod
    def _build_stages(self, objective: Objective) -> list[Stage]:
        """Validate the subclass's own parameters, and return the methods to run with their numbers of generations."""

    def staged_predict(self, X: Any) -> Iterator[tuple[int, np.ndarray]]:
        """Yield each generation's number with the predictions of its best individual for `X`.

        For a run of more than 200 generations, only evenly spaced generations are included.
        """
        self._get_fitted_model()
        matrix = np.array(self._encode_features(X), order="C")
        return zip(self._checkpoints, iter_predictions(self._checkpoints.values(), matrix), strict=True)

    @override
    def _fit_objective(self, objective: Objective) -> None:
        self._check_common_parameters()
        stages = self._build_stages(objective)
        _check_gsgp_generations(stages)
        config = EvolutionConfig(self.population_size, self.tournament_size, self.max_time, self.callback)
        evolution = Evolution(stages, config)
        with finish_despite_interrupts(self):
            self.stop_reason_ = evolution.run_stages().value
            self._store_result(evolution, objective)

    def _store_result(self, evolution: Evolution, objective: Objective) -> None:
        self.individual_ = evolution.best_individual
        self.population_ = evolution.population
        self.history_ = pd.DataFrame(evolution.history, columns=GenerationRecord._fields)
        self.n_evals_ = evolution.evaluation_count
        last_generation = max(len(evolution.history) - 1, 0)
        self._checkpoints = evolution.checkpoints | {last_generation: self.individual_}
        # Simplification cannot make GSGP's sum of hundreds of trees readable.
        should_simplify = len(self.individual_.trees) <= MAX_EXPRESSIONS
        self.model_ = Model.from_fit(self.individual_.formula, objective, simplify=should_simplify)

    def _check_common_parameters(self) -> None:
        validation.check_integer("population_size", self.population_size, low=2, high=MAX_POPULATION_SIZE)
        validation.check_integer("generations", self.generations, low=0)
        validation.check_integer("tournament_size", self.tournament_size, high=MAX_POPULATION_SIZE)
        validation.check_integer("init_depth", self.init_depth, high=MAX_INIT_DEPTH)
        validation.check_positive("max_time", self.max_time, optional=True)
        if not (is_nonempty_sequence(self.operators) and all(isinstance(name, str) for name in self.operators)):
            raise ValueError(
                f"operators must be a list of names, such as {list(ARITHMETIC_OPERATORS)}, not {self.operators!r}."
            )

    def _build_problem(
        self,
        objective: Objective,
        stored_tree_count: int,
        max_depth: int = MAX_TREE_DEPTH,
        evaluator: Evaluator = evaluate_with_tape,
    ) -> Problem:
        """Check `max_depth` and that the outputs of `stored_tree_count` trees fit in memory, and build the problem."""
        validation.check_integer("max_depth", max_depth, low=self.init_depth, high=MAX_TREE_DEPTH)
        row_count = objective.dataset.row_count
        if stored_tree_count * row_count > MAX_STORED_OUTPUTS:
            raise ValueError(
                f"With population_size={self.population_size}, {type(self).__name__} stores the outputs of "
                f"{stored_tree_count:,} trees, so X may have at most {MAX_STORED_OUTPUTS // stored_tree_count:,} rows, "
                f"not {row_count:,}. Fit a sample of the rows, or use the default search."
            )
        rng = Random(validation.resolve_seed(self.random_state))
        generator = TreeGenerator(rng, objective.dataset.symbols, self.operators, self.init_depth, max_depth)
        return Problem(objective.batch, generator, evaluator)


def _check_gsgp_generations(stages: Sequence[Stage]) -> None:
    generations = sum(stage.generations for stage in stages if isinstance(stage.method, GSGP))
    if generations > MAX_GSGP_GENERATIONS:
        raise ValueError(
            f"GSGP runs for at most {MAX_GSGP_GENERATIONS:,} generations, not {generations:,}, because its formula "
            "grows in each one. Set generations to a lower value."
        )


def check_alignment_parameters(delta_k: float, k_method: str, n_expressions: int) -> None:
    """Validate `delta_k` and `k_method`, given a valid `n_expressions`."""
    validation.check_number("delta_k", delta_k, high=1 / n_expressions)
    validation.check_choice("k_method", k_method, K_METHODS)


def is_nonempty_sequence(value: Any) -> bool:
    """Return whether `value` is a non-empty sequence other than a string."""
    return isinstance(value, Sequence) and not isinstance(value, str) and len(value) > 0
