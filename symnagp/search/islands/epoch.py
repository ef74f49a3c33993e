"""One epoch of one island. It is a pure function of its inputs, so its result is the same on any worker."""

from collections.abc import Callable
from dataclasses import dataclass

from symnagp.search.islands.island import Island
from symnagp.search.islands.island_config import IslandConfig
from symnagp.search.population import Individual
from symnagp.search.problem import SearchContext


@dataclass(frozen=True)
class RestartIsland:
    """An island that started from a constant, and evolves apart from the hall of fame until it stagnates."""

    config: IslandConfig
    members: tuple[Individual, ...] = ()


@dataclass(frozen=True)
class EpochTask:
    main_config: IslandConfig  # under which all results are compared
    hall_of_fame: tuple[Individual, ...]
    restart_island: RestartIsland | None  # None to evolve a copy of the hall of fame
    max_evaluations: int
    seed: int


@dataclass(frozen=True)
class EpochResult:
    restart_island: RestartIsland | None  # None once it has stagnated
    migrants: list[Individual]  # improvements on the hall of fame, scored under the main island's config
    evaluation_count: int


def run_epoch(context: SearchContext, task: EpochTask, should_stop: Callable[[], bool]) -> EpochResult:
    main_island = Island(context, task.main_config, task.seed, task.hall_of_fame)
    restart_island, evaluation_count = task.restart_island, 0
    should_evolve_main = True
    if restart_island:
        restart_island, evaluation_count = _evolve_restart(context, task, restart_island, main_island, should_stop)
        should_evolve_main = any(member not in task.hall_of_fame for member in main_island.population.list_front())
    if should_evolve_main:
        evaluation_count += main_island.evolve_population(task.max_evaluations - evaluation_count, should_stop)
    migrants = [member for member in main_island.population if member not in task.hall_of_fame]
    return EpochResult(restart_island, migrants, evaluation_count)


def _evolve_restart(
    context: SearchContext,
    task: EpochTask,
    state: RestartIsland,
    main_island: Island,
    should_stop: Callable[[], bool],
) -> tuple[RestartIsland | None, int]:
    """Evolve a restart island, and migrate its best new members. Return its next state and the evaluations spent."""
    config, settings = state.config, context.config.islands
    shares_variables = state.config.reduction is None
    uses_crossover = shares_variables and task.seed % 2 == 1  # in half of the epochs
    donors = main_island.population.list_front() if uses_crossover else ()
    island = Island(context, config, task.seed, state.members, donors)
    population = island.population

    initial_quality = population.compute_front_quality()
    reserved_evaluations = task.max_evaluations // settings.main_island_divisor
    evaluation_count = island.evolve_population(task.max_evaluations - reserved_evaluations, should_stop)
    for member in population:
        is_near_front = member.score < settings.max_migrant_score_ratio * population.get_best_score(member.size)
        if is_near_front and member not in state.members:
            main_island.insert_migrant(config.invert_transform(member.fit.tape), member if shares_variables else None)

    is_improving = population.compute_front_quality() > initial_quality + settings.min_restart_progress
    next_state = RestartIsland(config, tuple(population)) if is_improving else None
    return next_state, evaluation_count
