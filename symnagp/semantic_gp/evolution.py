"""The generational loop that all of the paper's methods share."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from symnagp.optimize.interrupts import intercept_interrupts
from symnagp.optimize.progress import Callback, FrontMember, Progress, StopReason
from symnagp.semantic_gp.individual import Individual, find_most_accurate
from symnagp.semantic_gp.method import MAX_ATTEMPTS, Method
from symnagp.semantic_gp.tournament import iter_parents

REPORT_INTERVAL = 0.25  # the minimum number of seconds between calls of the callback
MAX_CHECKPOINTS = 200  # best individuals kept from a run; keeping all of GSGP's would take quadratic memory


class Stage(NamedTuple):
    method: Method
    generations: int


class GenerationRecord(NamedTuple):
    """The measures of one generation's best individual. The fields are the columns of the estimators' `history_`."""

    generation: int
    error: float
    size: int
    k: float
    angle: float


@dataclass(frozen=True)
class EvolutionConfig:
    population_size: int
    tournament_size: int
    max_time: float | None = None
    callback: Callback | None = None


class Evolution:
    """One run of a sequence of stages, each of which continues from the final population of the previous one."""

    def __init__(self, stages: Sequence[Stage], config: EvolutionConfig) -> None:
        self.config = config
        self.initial_method = stages[0].method
        self.stages = [stage for stage in stages if stage.generations] or stages[:1]
        self.total_generations = sum(stage.generations for stage in stages)
        self.population: list[Individual] = []
        self.best_individual = self.initial_method.problem.make_constant_individual()
        self.history: list[GenerationRecord] = []
        self.checkpoints: dict[int, Individual] = {}  # best individuals by generation
        self.evaluation_count = 0
        self._start_time = time.monotonic()
        self._last_report_time = -math.inf
        self._is_interrupted = False

    def run_stages(self) -> StopReason:
        """Evolve until the budget is exhausted or the run is interrupted, and return the stop reason."""
        try:
            with intercept_interrupts(self._handle_interrupt), np.errstate(all="ignore"):
                for best_individual in self._evolve_generations():
                    self._record_generation(best_individual)
                    self._report_progress()
                    if self._compute_progress() >= 1:
                        break
        except KeyboardInterrupt:
            if not self.history and self.population:
                self.best_individual = find_most_accurate(self.population)
            return StopReason.INTERRUPTED
        return StopReason.BUDGET

    def _handle_interrupt(self) -> None:
        self._is_interrupted = True

    def _raise_if_interrupted(self) -> None:
        """Raise the KeyboardInterrupt of a Ctrl-C between two evaluations, where no kernel is running."""
        if self._is_interrupted:
            raise KeyboardInterrupt

    def _evolve_generations(self) -> Iterator[Individual]:
        """Yield the best individual of each generation, starting with the initial population."""
        for index in range(self.config.population_size):
            self.population.append(self.initial_method.create_individual(index))
            self.evaluation_count += 1
            self._raise_if_interrupted()
        for method, generations in self.stages:
            self.population = method.prepare_population(self.population)
            if not self.history:
                yield method.select_best(self.population)
            for _ in range(generations):
                self.population = self._create_next_population(method)
                yield method.select_best(self.population)

    def _create_next_population(self, method: Method) -> list[Individual]:
        """Return the elite followed by offspring. If too many offspring are rejected, parents fill the remainder."""
        size = self.config.population_size
        parents = iter_parents(method.problem.rng, self.population, method.criteria, self.config.tournament_size)
        population = [method.select_elite(self.population)]
        for _ in range(MAX_ATTEMPTS * size):
            self._raise_if_interrupted()
            self.evaluation_count += 1
            if child := method.create_offspring(parents):
                population.append(child)
                if len(population) == size:
                    return population
        return [*population, *islice(parents, size - len(population))]

    def _record_generation(self, best: Individual) -> None:
        generation = len(self.history)
        self.best_individual = best
        self.history.append(GenerationRecord(generation, best.error, best.size, best.k, best.angle))
        checkpoint_interval = max(1, math.ceil(self.total_generations / MAX_CHECKPOINTS))
        if generation % checkpoint_interval == 0:
            self.checkpoints[generation] = replace(best, outputs=np.empty((0, 0)))

    def _report_progress(self) -> None:
        if not self.config.callback:
            return
        progress = self._compute_progress()
        now = time.monotonic()
        if progress >= 1 or now - self._last_report_time >= REPORT_INTERVAL:
            self._last_report_time = now
            best = self.best_individual
            front = [FrontMember(best.size, best.error, best.formula)]
            self.config.callback(Progress(progress, self.evaluation_count, front))

    def _compute_progress(self) -> float:
        """Return the fraction used of the generation budget or of `max_time`, whichever is larger."""
        generation_fraction = (len(self.history) - 1) / self.total_generations if self.total_generations else 1.0
        time_fraction = (time.monotonic() - self._start_time) / (self.config.max_time or math.inf)
        return min(1.0, max(generation_fraction, time_fraction))
