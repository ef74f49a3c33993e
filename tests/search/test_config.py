"""Each section of SearchConfig reaches the component that it configures."""

from dataclasses import replace
from unittest.mock import Mock

import pytest
from search_problems import Y_INEXPRESSIBLE, Y_NOISY, build_problem, serialize_members

from symnagp.search.config import IslandModelConfig, SearchConfig, SelectionConfig, VariationConfig
from symnagp.search.engine import run_search
from symnagp.search.islands import workers
from symnagp.search.model_selection import ModelSelector
from symnagp.search.variation import offspring

PROBLEM = build_problem(Y_INEXPRESSIBLE)
BASE_CONFIG = SearchConfig(max_evaluations=300)


def compute_hall_of_fame(config):
    return serialize_members(run_search(PROBLEM, config).hall_of_fame)


def test_equal_configs_give_identical_hall_of_fame():
    assert compute_hall_of_fame(BASE_CONFIG) == compute_hall_of_fame(replace(BASE_CONFIG))


@pytest.mark.parametrize(
    ("section", "field", "value"),
    [
        ("sampling", "max_rows", 64),
        ("sampling", "row_schedule", ((0, 64),)),
        ("fitness", "constant_penalty", 5.0),
        ("population", "tournament_size", 1),
        ("population", "max_score_ratio", 1.0),
        ("variation", "pruning_probability", 0.3),
        ("variation", "max_chain_length", 1),
        ("library", "refresh_interval", 5),
        ("library", "max_entries", 100),
    ],
    ids=str,
)
def test_changing_hyperparameter_changes_hall_of_fame(section, field, value):
    changed_section = replace(getattr(BASE_CONFIG, section), **{field: value})
    config = replace(BASE_CONFIG, **{section: changed_section})
    assert compute_hall_of_fame(config) != compute_hall_of_fame(BASE_CONFIG)


@pytest.mark.parametrize(("probability", "expected_call_count"), [(0.0, 0), (1.0, 300)])
def test_aligned_probability_sets_number_of_aligned_mutations(monkeypatch, probability, expected_call_count):
    mutate_aligned = Mock(wraps=offspring.mutate_aligned)
    monkeypatch.setattr(offspring, "mutate_aligned", mutate_aligned)
    variation = VariationConfig(pruning_probability=0.0, aligned_probability=probability, max_chain_length=1)
    run_search(PROBLEM, replace(BASE_CONFIG, variation=variation))
    assert mutate_aligned.call_count == expected_call_count


@pytest.mark.parametrize("island_count", [2, 5])
def test_island_count_sets_number_of_tasks_in_epoch(monkeypatch, island_count):
    task_counts = []
    run_tasks = workers.WorkerPool.run_tasks

    def record_tasks(pool, tasks):
        task_counts.append(len(tasks))
        return run_tasks(pool, tasks)

    monkeypatch.setattr(workers.WorkerPool, "run_tasks", record_tasks)
    islands = IslandModelConfig(
        single_population_evaluations=100,
        progress_window=100,
        min_fast_progress=float("inf"),
        island_count=island_count,
        epoch_work=20_000,
    )
    run_search(PROBLEM, replace(BASE_CONFIG, islands=islands))
    assert task_counts[0] == island_count


def test_finalist_count_sets_number_of_pruned_members(monkeypatch):
    pruned_members = set()
    prune_member = ModelSelector._prune_member

    def record_member(selector, member):
        pruned_members.add(member)
        return prune_member(selector, member)

    monkeypatch.setattr(ModelSelector, "_prune_member", record_member)
    result = run_search(build_problem(Y_NOISY), replace(BASE_CONFIG, selection=SelectionConfig(finalist_count=7)))
    constant = result.hall_of_fame.list_front()[0]  # always a candidate, and too inaccurate here to be a finalist
    assert len(pruned_members - {constant}) == 7
