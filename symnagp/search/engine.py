"""The entry point of the default search: evolve a hall of fame, then select a model from it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from symnagp.expression.conversion import to_expr
from symnagp.optimize.interrupts import intercept_interrupts
from symnagp.optimize.levenberg_marquardt import measure_tape
from symnagp.optimize.objective import Objective
from symnagp.optimize.progress import Callback, FrontMember, Progress, StopReason
from symnagp.search.budget import Budget, Clock, start_clock
from symnagp.search.config import SearchConfig
from symnagp.search.evolution import Evolution
from symnagp.search.fitness import Fitness, FitnessEvaluator
from symnagp.search.islands.island_config import IslandConfig
from symnagp.search.model_selection import Candidate, ModelSelector
from symnagp.search.population import Individual, Population
from symnagp.search.problem import PreviousFormula, SearchContext, SearchProblem
from symnagp.search.snapshot import SnapshotCallback, SnapshotReporter
from symnagp.search.termination import ToleranceCriterion
from symnagp.tape.layout import Tape
from symnagp.tape.standard_form import to_standard_form


@dataclass(frozen=True, eq=False)
class SearchResult:
    best: Candidate
    carried_over: list[Candidate]  # the previous front's formulas that are still valid, unchanged
    stop_reason: StopReason
    evaluation_count: int
    hall_of_fame: Population
    selector: ModelSelector

    def generate_other_candidates(self) -> Iterator[Candidate]:
        """The candidates for the Pareto front. Each takes passes over all rows, so they are computed on request."""
        return self.selector.generate_front_candidates(self.hall_of_fame, self.best)


def run_search(
    problem: SearchProblem,
    config: SearchConfig,
    callback: Callback | None = None,
    clock: Clock | None = None,
    snapshot_callback: SnapshotCallback | None = None,
) -> SearchResult:
    """Search for a formula. `clock` measures `config.max_time`, by default from this call on."""
    budget = Budget.from_config(config, problem.objective.dataset.row_count, clock or start_clock())
    with intercept_interrupts(budget.handle_interrupt):
        context = SearchContext.from_problem(problem, config)
        tolerance = ToleranceCriterion.from_problem(problem)
        previous_front = _list_previous_formulas(problem, context)
        evolution = Evolution(context, tolerance)
        for guess in problem.guesses:
            evolution.insert_guess(guess)
        for formula in previous_front:
            evolution.insert_formula(formula.tape)

        report_snapshot = SnapshotReporter(snapshot_callback, budget.clock, problem.objective, context, previous_front)
        report_progress = _ProgressReporter(callback, budget, problem.objective, config)

        def report_state(evolution: Evolution) -> None:
            report_snapshot(evolution)
            report_progress(evolution)

        budget.ensure_half_remaining()
        stop_reason = evolution.run_until_stopped(budget, report_state)

        hall_of_fame = evolution.hall_of_fame
        selector = ModelSelector(problem.objective, context, tolerance, hall_of_fame.list_front()[-1].fit)
        solutions = [evolution.smallest_solution] if evolution.smallest_solution else []
        best = selector.select_best(hall_of_fame, [*solutions, *evolution.guesses], budget.is_grace_expired)
        carried_over = list(selector.score_formulas(previous_front, refit=False))
    return SearchResult(best, carried_over, stop_reason, evolution.evaluation_count, hall_of_fame, selector)


def _list_previous_formulas(problem: SearchProblem, context: SearchContext) -> list[PreviousFormula]:
    """The formulas from earlier searches that this one starts from."""
    formulas = [formula for formula in problem.previous_front if problem.primitives.can_express(formula.tape)]
    if problem.saved_front:
        evaluator = IslandConfig(context.random_row_count, problem.constraints.max_size).create_evaluator(context)
        formulas += [_restore_formula(tape, evaluator, context) for tape in problem.saved_front]
    return formulas


def _restore_formula(tape: Tape, evaluator: FitnessEvaluator, context: SearchContext) -> PreviousFormula:
    """`tape` with a new individual. If `evaluator` rejects it, model selection still decides on all rows."""
    fit = measure_tape(to_standard_form(tape), evaluator.batch)
    fitness = evaluator.compute_fitness(fit) or Fitness(fit.loss, fit.loss, 1.0, 0.0, evaluator.row_count)
    return PreviousFormula(tape, Individual(fit, fitness, context.symbols))


class _ProgressReporter:
    """Calls `callback` with the current front, at most once in each report interval."""

    def __init__(self, callback: Callback | None, budget: Budget, objective: Objective, config: SearchConfig) -> None:
        self._callback = callback
        self._budget = budget
        self._objective = objective
        self._interval = config.report_interval
        self._next_report_time = -math.inf

    def __call__(self, evolution: Evolution) -> None:
        if self._callback is None or self._budget.clock() < self._next_report_time:
            return
        scale, symbols = self._objective.target_scale, self._objective.dataset.symbols
        front = [
            FrontMember(member.size, scale * math.sqrt(member.fit.loss), to_expr(member.fit.tape, symbols))
            for member in evolution.hall_of_fame.list_front()
        ]
        evaluation_count = evolution.evaluation_count
        self._callback(Progress(self._budget.compute_spent_fraction(evaluation_count), evaluation_count, front))
        self._next_report_time = self._budget.clock() + self._interval
