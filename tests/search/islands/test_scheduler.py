import math
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from search_problems import NOISE, X, a, b, build_context, build_problem, create_population

from symnagp.search.config import IslandModelConfig
from symnagp.search.islands.epoch import RestartIsland
from symnagp.search.islands.island_config import IslandConfig
from symnagp.search.islands.scheduler import IslandScheduler

CONFIG = IslandModelConfig()
MAIN_CONFIG = IslandConfig(row_count=len(X), max_size=30)
EPOCH_LENGTH = CONFIG.epoch_work // (CONFIG.row_overhead + len(X))
# Noise levels that put the best score above low_loss, between the two thresholds, and below very_low_loss.
HIGH_NOISE, LOW_NOISE, VERY_LOW_NOISE = 1.0, 0.1, 0.001


def create_scheduler(noise_std, islands=CONFIG, **problem_fields):
    """Return a scheduler, and a hall of fame that holds the true formula."""
    problem = build_problem(a * b + noise_std * NOISE, **problem_fields)
    scheduler = IslandScheduler(build_context(problem, islands=islands), Random(0))
    return scheduler, create_population(["0.1 + 0.2*a*b"], problem)


def list_restart_islands(scheduler, hall_of_fame):
    tasks = scheduler.schedule_epoch(hall_of_fame, MAIN_CONFIG, math.inf)
    return [task.restart_island for task in tasks if task.restart_island]


@given(
    max_evaluations=st.integers(0, 10 * EPOCH_LENGTH),
    island_count=st.integers(1, 9),
    noise_std=st.sampled_from([HIGH_NOISE, VERY_LOW_NOISE]),
)
def test_tasks_never_exceed_max_evaluations(max_evaluations, island_count, noise_std):
    scheduler, hall_of_fame = create_scheduler(noise_std, islands=IslandModelConfig(island_count=island_count))
    tasks = scheduler.schedule_epoch(hall_of_fame, MAIN_CONFIG, max_evaluations)
    assert sum(task.max_evaluations for task in tasks) == min(max_evaluations, island_count * EPOCH_LENGTH)
    assert all(0 < task.max_evaluations <= EPOCH_LENGTH for task in tasks)


def test_unlimited_budget_gives_each_island_full_epoch_and_distinct_seed():
    scheduler, hall_of_fame = create_scheduler(HIGH_NOISE)
    tasks = scheduler.schedule_epoch(hall_of_fame, MAIN_CONFIG, math.inf)
    assert [task.max_evaluations for task in tasks] == [EPOCH_LENGTH] * CONFIG.island_count
    assert len({task.seed for task in tasks}) == CONFIG.island_count
    assert all(task.hall_of_fame == tuple(hall_of_fame) for task in tasks)


@pytest.mark.parametrize(
    ("noise_std", "count_while_improving", "count_while_stagnant"),
    [
        (HIGH_NOISE, CONFIG.improving_restart_count, CONFIG.stagnant_restart_count),
        (LOW_NOISE, CONFIG.improving_restart_count, CONFIG.law_restart_count),
        (VERY_LOW_NOISE, CONFIG.law_restart_count, CONFIG.law_restart_count),
    ],
)
def test_restart_count_depends_on_score_and_stagnation(noise_std, count_while_improving, count_while_stagnant):
    scheduler, hall_of_fame = create_scheduler(noise_std)
    assert len(list_restart_islands(scheduler, hall_of_fame)) == count_while_improving
    assert len(list_restart_islands(scheduler, hall_of_fame)) == count_while_stagnant


def test_running_restart_island_is_resumed():
    scheduler, hall_of_fame = create_scheduler(HIGH_NOISE)
    running_island = scheduler.restart_islands[0] = RestartIsland(MAIN_CONFIG, tuple(hall_of_fame))
    assert list_restart_islands(scheduler, hall_of_fame)[0] is running_island


@pytest.mark.parametrize(
    ("operators", "probability", "expected"),
    [(["+", "exp"], 1.0, {"log"}), (["+", "exp"], 0.0, {None}), (["+"], 1.0, {None})],
)
def test_target_transform_is_drawn_only_if_operators_can_invert_it(operators, probability, expected):
    islands = IslandModelConfig(transform_probability=probability, reduction_probability=0.0)
    scheduler, hall_of_fame = create_scheduler(VERY_LOW_NOISE, islands=islands, operators=operators)
    assert {island.config.target_transform for island in list_restart_islands(scheduler, hall_of_fame)} == expected
