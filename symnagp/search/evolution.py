"""The evolutionary loop: a single population at first, then epochs of islands that feed a hall of fame."""

import math
from collections.abc import Callable, Iterable
from contextlib import closing
from random import Random

from symnagp.optimize.levenberg_marquardt import measure_tape
from symnagp.optimize.progress import StopReason
from symnagp.search.budget import Budget
from symnagp.search.islands.island import Island
from symnagp.search.islands.island_config import IslandConfig
from symnagp.search.islands.scheduler import IslandScheduler
from symnagp.search.islands.workers import WorkerPool
from symnagp.search.population import Individual, Population
from symnagp.search.problem import SearchContext
from symnagp.search.termination import ExactFitCriterion, ToleranceCriterion
from symnagp.tape.layout import Tape

# The standard form spends nodes on an intercept and a coefficient, which pruning can remove. So a low size limit is
# raised by these nodes during evolution, up to the maximum.
_STANDARD_FORM_NODES, _MAX_RELAXED_SIZE = 4, 24


class Evolution:
    def __init__(self, context: SearchContext, tolerance: ToleranceCriterion | None) -> None:
        self.evaluation_count = 0
        self.smallest_solution: Individual | None = None
        self.guesses: list[Individual] = []  # as the user wrote them, not in standard form

        self._context = context
        self._config = context.config.islands
        self._tolerance = tolerance
        self._rng = Random(context.config.seed)
        self._stagnation_deadline = math.inf  # the evaluation count after which a smaller solution is unlikely
        self._checked_members: set[Individual] = set()

        self._window_start = 0
        self._window_start_quality = 0.0
        self._is_improving_fast = True

        max_size = context.constraints.max_size
        relaxed_size = max(max_size, min(max_size + _STANDARD_FORM_NODES, _MAX_RELAXED_SIZE))
        self._main_island = self._create_island(IslandConfig(self._get_scheduled_row_count(), relaxed_size))
        self._scheduler = IslandScheduler(context, self._rng)

    @property
    def hall_of_fame(self) -> Population:
        return self._main_island.population

    @property
    def termination(self) -> ExactFitCriterion | ToleranceCriterion:
        evaluator = self._main_island.evaluator
        return self._tolerance or ExactFitCriterion(evaluator.batch, evaluator.row_count)

    def insert_formula(self, tape: Tape) -> None:
        self._main_island.insert_migrant(tape)

    def insert_guess(self, tape: Tape) -> None:
        """Insert `tape`, and also keep it unchanged for model selection."""
        evaluator = self._main_island.evaluator
        fit = measure_tape(tape, evaluator.batch)
        if fitness := evaluator.compute_fitness(fit):
            self.guesses.append(Individual(fit, fitness, self._context.symbols))
        self.insert_formula(tape)

    def run_until_stopped(self, budget: Budget, report_progress: Callable[[Evolution], None]) -> StopReason:
        if not len(self._context.constraints.varying_features):
            return StopReason.BUDGET
        with budget.catch_interrupts(), closing(WorkerPool(self._context, budget)) as workers:
            self._update_smallest_solution()
            while not self._should_stop(budget):
                if self.evaluation_count == self._config.worker_start_evaluations:
                    workers.start_workers()
                use_islands = self._should_use_islands()
                self._update_row_count()
                if use_islands:
                    self._run_island_epoch(workers, budget)
                else:
                    self._evolve_main_island(budget)
                report_progress(self)
        if budget.is_interrupted:
            return StopReason.INTERRUPTED
        return self.termination.stop_reason if self.smallest_solution else StopReason.BUDGET

    def _should_stop(self, budget: Budget) -> bool:
        return self.evaluation_count >= min(budget.max_evaluations, self._stagnation_deadline) or budget.is_timed_out()

    def _should_use_islands(self) -> bool:
        """False while progress is fast: improvements then build on each other, and islands would duplicate them."""
        config = self._config
        if self.hall_of_fame.best_score < config.very_low_loss:
            return self.evaluation_count >= config.single_population_evaluations // 2
        window_length = self.evaluation_count - self._window_start
        if window_length >= config.progress_window:
            quality = self.hall_of_fame.compute_front_quality()
            self._is_improving_fast = quality - self._window_start_quality > config.min_fast_progress * window_length
            self._window_start, self._window_start_quality = self.evaluation_count, quality
        return self.evaluation_count >= config.single_population_evaluations and not self._is_improving_fast

    def _evolve_main_island(self, budget: Budget) -> None:
        max_evaluations = int(min(self._config.check_interval, budget.max_evaluations - self.evaluation_count))
        self.evaluation_count += self._main_island.evolve_population(max_evaluations, budget.is_timed_out)
        self._update_smallest_solution()

    def _run_island_epoch(self, workers: WorkerPool, budget: Budget) -> None:
        remaining_evaluations = budget.max_evaluations - self.evaluation_count
        tasks = self._scheduler.schedule_epoch(self.hall_of_fame, self._main_island.config, remaining_evaluations)
        for index, result in workers.run_tasks(tasks):
            if tasks[index].restart_island:
                self._scheduler.restart_islands[index] = result.restart_island
            self.evaluation_count += result.evaluation_count
            for migrant in result.migrants:
                self.hall_of_fame.insert_individual(migrant)
            self._update_smallest_solution()
            if self.evaluation_count >= self._stagnation_deadline:
                return

    def _update_smallest_solution(self) -> None:
        """Check the front's new members for a smaller solution, whose size then becomes the size limit."""
        termination, front = self.termination, self.hall_of_fame.list_front()
        for member in front:
            if self.smallest_solution and member.size >= self.smallest_solution.size:
                break
            if member not in self._checked_members and termination.is_satisfied(member.fit):
                self.smallest_solution = member
                self._stagnation_deadline = self.evaluation_count + termination.compute_stagnation_limit(member.size)
                config = self._main_island.config._replace(max_size=member.size)
                self._main_island = self._create_island(config, self.hall_of_fame)
                break
        self._checked_members = set(front)

    def _update_row_count(self) -> None:
        """When the schedule calls for more rows, rescore the hall of fame on them."""
        row_count = self._get_scheduled_row_count()
        if row_count == self._main_island.config.row_count:
            return
        island = self._create_island(self._main_island.config._replace(row_count=row_count))
        for member in self.hall_of_fame:
            island.insert_migrant(member.fit.tape, member, self._config.resampling_optimizer_steps)
        self._main_island = island

    def _get_scheduled_row_count(self) -> int:
        sampling, total = self._context.config.sampling, self._context.total_row_count
        row_count = max(rows for start, rows in sampling.row_schedule if start <= self.evaluation_count)
        return row_count if sampling.min_subsampling_ratio * row_count < total else total

    def _create_island(self, config: IslandConfig, members: Iterable[Individual] = ()) -> Island:
        return Island(self._context, config, self._rng.getrandbits(63), members)
