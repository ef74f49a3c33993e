"""SymbolicRegressor: the scikit-learn interface of the default search."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, Self, override

import sympy

from symnagp.data.validation import check_integer, check_positive, resolve_seed
from symnagp.estimators.base import FormulaRegressor
from symnagp.estimators.checkpointing import CheckpointPlan, make_checkpoint_plan
from symnagp.estimators.interruption import finish_despite_interrupts
from symnagp.estimators.parameters import parse_guesses, parse_monotonicity, parse_n_jobs, parse_operators
from symnagp.estimators.search_models import FrontEntry, SearchModels
from symnagp.expression.operators import DEFAULT_OPERATORS
from symnagp.model.front import Front, LazySequence
from symnagp.model.model import Model, fit_formula
from symnagp.optimize.objective import Objective
from symnagp.optimize.progress import Callback
from symnagp.search.budget import start_clock
from symnagp.search.config import SearchConfig
from symnagp.search.engine import run_search
from symnagp.search.model_selection import ModelSelector
from symnagp.search.primitives import PrimitiveSet
from symnagp.search.problem import SearchProblem
from symnagp.search.warmup import load_kernels
from symnagp.selection.constraints import ShapeConstraints
from symnagp.tape.layout import Tape

MAX_SIZE_LIMIT = 200


class SymbolicRegressor(FormulaRegressor):
    """Find a short formula for y in the columns of X.

    Parameters
    ----------
    operators : list
        Names from ``+ - * / square cube sqrt cbrt pow exp log sin cos tan tanh asin acos atan abs min max``, or your
        own, as text (``"gauss(u) = exp(-u**2)"``) or as a ``sympy.Lambda``.
    max_size : int
        The maximum number of nodes in a formula's SymPy tree, up to 200.
    max_time : float, optional
        The time limit in seconds. Without `max_evals`, it replaces the default budget.
    max_evals : int, optional
        The number of offspring to evaluate; 30,000 unless `max_time` is given. Only this budget makes a fit repeatable.
    loss : "squared" or "relative"
        With "relative", each row's error is a fraction of its target.
    tolerance : float, optional
        Return the smallest formula whose maximum error (absolute or relative, following `loss`) is within this.
    guesses : list of str or SymPy expressions, optional
        Formulas to start from. Names that are not columns are constants to fit.
    monotonic_cst : list or dict by column name, optional
        1 where the formula must increase with a column, -1 where it must decrease, and otherwise 0.
    n_jobs : int or None
        Worker processes; -1 for all cores if the budget justifies starting them; None to follow
        `joblib.parallel_config`. It never changes the formula.
    warm_start : bool
        Continue from the previous fit, and from `checkpoint` if that file exists.
    random_state : int, generator or None
    callback : function, optional
        Called with a `Progress` a few times a second.
    checkpoint : path, optional
        Where to save the front, about every 30 seconds and when the fit ends. `Model.load` reads the file.

    Attributes
    ----------
    model_ : Model
        The chosen formula.
    front_ : Front
        The best formula of each size, by increasing size and decreasing training error.
    alternatives_ : Front
        Formulas that the data cannot distinguish from the one that `fit` chose.
    guesses_ : list of Model
        The guesses, fitted.
    individual_ : Individual
        Its `expressions` are the SymPy trees that `model_` was built from.
    n_evals_ : int
    stop_reason_ : "budget", "exact", "tolerance" or "interrupted"
    tolerance_met_ : bool or None
    """

    _is_clone = False

    def __init__(
        self,
        operators: Sequence[str | sympy.Expr] = DEFAULT_OPERATORS,
        max_size: int = 60,
        max_time: float | None = None,
        max_evals: int | None = None,
        loss: str = "squared",
        tolerance: float | None = None,
        guesses: Sequence[str | sympy.Expr] | None = None,
        monotonic_cst: Sequence[int] | Mapping[str, int] | None = None,
        n_jobs: int | None = 1,
        warm_start: bool = False,
        random_state: Any = 0,
        callback: Callback | None = None,
        checkpoint: str | PathLike | CheckpointPlan | None = None,
    ) -> None:
        self.operators = operators
        self.max_size = max_size
        self.max_time = max_time
        self.max_evals = max_evals
        self.loss = loss
        self.tolerance = tolerance
        self.guesses = guesses
        self.monotonic_cst = monotonic_cst
        self.n_jobs = n_jobs
        self.warm_start = warm_start
        self.random_state = random_state
        self.callback = callback
        self.checkpoint = checkpoint

    def __sklearn_clone__(self) -> Self:
        """A clone must not inherit fitted state, not even through a checkpoint that it shares with other clones."""
        clone = super().__sklearn_clone__()
        clone._is_clone = True
        return clone

    def select(self, size: int) -> Self:
        """Make the best formula of at most `size` nodes the `model_`."""
        check_integer("size", size)
        self._get_fitted_model()
        size = self.front_.within(size).size
        self._select_entry(next(entry for entry in self._models.list_front_entries() if entry.model.size == size))
        return self

    def refit(self, X: Any, y: Any, sample_weight: Any = None, sigma: Any = None) -> Self:
        """Fit the constants of `model_` and the front to these rows, without searching. Constraints still hold."""
        model = self._get_fitted_model()
        objective = _copy_objective(self._build_objective(X, y, sample_weight, sigma, reset=False))
        selector = ModelSelector.from_formula(self._build_problem(objective), model.tape)

        def refit_entries(entries: Iterable[FrontEntry]) -> list[FrontEntry]:
            candidates = selector.score_formulas([entry.to_previous_formula() for entry in entries], refit=True)
            return [FrontEntry.from_candidate(candidate, objective) for candidate in candidates]

        previous = self._models
        valid_entries = refit_entries([self._selected_entry])
        if not valid_entries:
            valid_entries = refit_entries([previous.best, *previous.others])
            warnings.warn(
                "The selected formula is undefined or violates a constraint on the new rows, so another replaces it.",
                stacklevel=2,
            )
        best = min(valid_entries, key=lambda entry: entry.description_length)
        self._store_models(SearchModels(best, LazySequence(lambda: refit_entries(previous.list_refittable_entries()))))
        return self

    @override
    def _fit_objective(self, objective: Objective) -> None:
        self._check_parameters()
        load_kernels()
        clock = start_clock()  # max_time includes preparing the data, but not compiling

        is_warm_start = self.warm_start and self.__sklearn_is_fitted__()
        objective, parameters = _copy_objective(objective), self.get_params(deep=False)
        fitted_evaluations = self.n_evals_ if is_warm_start else None
        plan = make_checkpoint_plan(objective.dataset, parameters, self._is_clone, fitted_evaluations)
        saved_front = plan.resumed.list_tapes(objective, self.max_size) if plan.resumed else []
        plan.warn_if_parameters_differ(parameters)
        previous_evaluations = max(fitted_evaluations or 0, plan.resumed_evaluation_count)
        writer = plan.create_writer(objective.dataset, parameters, previous_evaluations)
        seed = resolve_seed(self.random_state) + previous_evaluations
        config = SearchConfig(self.max_evals, self.max_time, parse_n_jobs(self.n_jobs), seed)

        self.guesses_ = [fit_formula(guess, objective) for guess in parse_guesses(self.guesses)]
        problem = self._build_problem(
            objective, self._models.list_front_entries() if is_warm_start else [], saved_front
        )
        with finish_despite_interrupts(self):
            result = run_search(problem, config, self.callback, clock, writer.write_snapshot if writer else None)
            self.stop_reason_ = result.stop_reason.value
            self.n_evals_ = previous_evaluations + result.evaluation_count
            self._store_models(SearchModels.from_result(result, objective))
            if writer:
                writer.write_model(self.model_, result.evaluation_count)

    def _check_parameters(self) -> None:
        check_integer("max_size", self.max_size, high=MAX_SIZE_LIMIT)
        check_integer("max_evals", self.max_evals, optional=True)
        check_positive("max_time", self.max_time, optional=True)
        check_positive("tolerance", self.tolerance, optional=True)

    def _build_problem(
        self, objective: Objective, previous_entries: Sequence[FrontEntry] = (), saved_front: Sequence[Tape] = ()
    ) -> SearchProblem:
        dataset, guesses = objective.dataset, [guess.tape for guess in self.guesses_]
        monotonicity = parse_monotonicity(self.monotonic_cst, dataset.schema.names)
        return SearchProblem(
            objective=objective,
            primitives=PrimitiveSet.from_operators(parse_operators(self.operators), [*guesses, *saved_front]),
            constraints=ShapeConstraints(dataset.variable_bounds, self.max_size, monotonicity),
            tolerance=self.tolerance,
            guesses=guesses,
            previous_front=[entry.to_previous_formula() for entry in previous_entries],
            saved_front=saved_front,
        )

    def _store_models(self, models: SearchModels) -> None:
        self._models: SearchModels = models
        self.front_: Front[Model] = models.front
        self.alternatives_ = models.alternatives
        self._select_entry(models.best)
        if self.tolerance_met_ is False:
            warnings.warn(
                f"No formula within the tolerance {self.tolerance:g} was found. Allow more time, nodes or operators.",
                stacklevel=4,
            )

    def _select_entry(self, entry: FrontEntry) -> None:
        self._selected_entry = entry
        self.model_ = entry.model.with_front(self.front_)
        self.individual_ = entry.individual
        self.tolerance_met_ = None if self.tolerance is None else entry.is_within_tolerance


def _copy_objective(objective: Objective) -> Objective:
    """The front is computed on first use, and by then the user may have changed their arrays."""
    return replace(objective, dataset=objective.dataset.copy_arrays())
