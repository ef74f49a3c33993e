"""Assign each island its next epoch: evolve the hall of fame, or restart on another view of the problem."""

import math
from random import Random

from symnagp.data.batch import Batch
from symnagp.search.islands.epoch import EpochTask, RestartIsland
from symnagp.search.islands.island_config import IslandConfig
from symnagp.search.islands.symmetry import Reduction, find_reduction
from symnagp.search.islands.target_transforms import TARGET_TRANSFORMS, get_dominant_sign
from symnagp.search.population import Individual, Population
from symnagp.search.problem import SearchContext


class IslandScheduler:
    def __init__(self, context: SearchContext, rng: Random) -> None:
        self._context = context
        self._config = context.config.islands
        self._rng = rng
        self._previous_quality = -math.inf
        self._previous_score = 0.0
        self.restart_islands: list[RestartIsland | None] = [None] * self._config.island_count

    def schedule_epoch(
        self, hall_of_fame: Population, main_config: IslandConfig, max_evaluations: float
    ) -> list[EpochTask]:
        """A task for each island, until `max_evaluations` are assigned."""
        quality, score = hall_of_fame.compute_front_quality(), hall_of_fame.best_score
        is_stagnant = quality < self._previous_quality + self._config.min_epoch_progress
        is_slow = is_stagnant or score > self._config.slow_score_ratio * self._previous_score
        self._previous_quality, self._previous_score = quality, score

        restart_count = self._choose_restart_count(score, is_stagnant)
        members, tasks = tuple(hall_of_fame), []
        for index, running in enumerate(self.restart_islands):
            restart_island = None
            if index < restart_count:
                restart_island = running or RestartIsland(self._draw_restart_config(hall_of_fame, is_slow))
            epoch_length = self._compute_epoch_length(restart_island.config if restart_island else main_config)
            evaluation_count = int(min(max_evaluations, epoch_length))
            if evaluation_count:
                seed = self._rng.getrandbits(63)
                tasks.append(EpochTask(main_config, members, restart_island, evaluation_count, seed))
                max_evaluations -= evaluation_count
        return tasks

    def _choose_restart_count(self, best_score: float, is_stagnant: bool) -> int:
        config = self._config
        if best_score < config.very_low_loss or (is_stagnant and best_score < config.low_loss):
            return config.law_restart_count
        return config.stagnant_restart_count if is_stagnant else config.improving_restart_count

    def _compute_epoch_length(self, island_config: IslandConfig) -> int:
        row_count = min(self._context.random_row_count, island_config.row_count)
        return self._config.epoch_work // (self._config.row_overhead + row_count)

    def _draw_restart_config(self, hall_of_fame: Population, is_slow: bool) -> IslandConfig:
        first_row = self._rng.randrange(self._context.random_row_count)
        island_config = IslandConfig(self._config.restart_rows, hall_of_fame.max_size, first_row)
        batch = self._context.sample_batch(first_row, self._config.law_rows)
        best = hall_of_fame.list_front()[-1]
        if best.score < self._config.low_loss:
            island_config = self._configure_for_law(island_config, best, batch, is_slow)
        if self._rng.random() < self._config.transform_probability:
            island_config = self._add_target_transform(island_config, island_config.transform_batch(batch))
        return island_config

    def _configure_for_law(
        self, island_config: IslandConfig, best: Individual, batch: Batch, is_slow: bool
    ) -> IslandConfig:
        """A view in which an exact law that `best` approximates is easier to find."""
        config, rng = self._config, self._rng
        reduction = self._find_usable_reduction(best, batch) if rng.random() < config.reduction_probability else None
        max_size = min(island_config.max_size, rng.choice(config.reduced_law_sizes if reduction else config.law_sizes))
        island_config = island_config._replace(row_count=config.law_rows, max_size=max_size, reduction=reduction)
        if is_slow and best.score > config.min_surrogate_loss and rng.random() < config.surrogate_probability:
            return island_config._replace(surrogate_model=best.fit)
        if rng.random() < config.relative_error_probability:
            offset = max(config.min_relative_error_offset, config.relative_error_offset_factor * math.sqrt(best.score))
            return island_config._replace(relative_error_offset=offset)
        return island_config

    def _add_target_transform(self, island_config: IslandConfig, batch: Batch) -> IslandConfig:
        allowed_opcodes = self._context.primitives.allowed_opcodes
        names = [
            name for name, transform in TARGET_TRANSFORMS.items() if transform.is_applicable(batch, allowed_opcodes)
        ]
        if not names:
            return island_config
        return island_config._replace(target_transform=self._rng.choice(names), target_sign=get_dominant_sign(batch))

    def _find_usable_reduction(self, best: Individual, batch: Batch) -> Reduction | None:
        # An approximation's derivatives are less accurate than its values, by an unknown factor, which is drawn.
        factor = self._rng.lognormvariate(0, self._config.symmetry_tolerance_log_std)
        tolerance = min(self._config.max_symmetry_tolerance, best.score**0.25 * factor)
        reduction = find_reduction(best.fit.tape, batch, tolerance, self._rng)
        if reduction is None:
            return None
        primitives, constraints = self._context.primitives, self._context.constraints
        tapes = [reduction.factor, *reduction.variables]
        is_usable = all(primitives.can_express(tape) and constraints.prove_finite(tape) for tape in tapes)
        return reduction if is_usable else None
