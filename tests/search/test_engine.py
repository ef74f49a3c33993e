"""`run_search` with a fake clock, so that no result depends on real time."""

from itertools import pairwise

import pytest
from search_problems import Y_INEXPRESSIBLE, a, b, build_problem, make_stepping_clock, serialize_members

from symnagp.optimize.progress import StopReason
from symnagp.search.config import IslandModelConfig, SearchConfig
from symnagp.search.engine import run_search

PROBLEM = build_problem(Y_INEXPRESSIBLE)
EVALUATIONS_PER_REPORT = IslandModelConfig().check_interval
MAX_EVALUATIONS = 2000  # ends a search that ignores max_time


def run_timed_search(max_time, preparation_seconds=0.0):
    """Return the result and reports of a search whose clock advances by one second at each report."""
    reports = []
    config = SearchConfig(MAX_EVALUATIONS, max_time, report_interval=0)
    result = run_search(PROBLEM, config, reports.append, clock=lambda: preparation_seconds + len(reports))
    return result, reports


@pytest.mark.parametrize("max_time", [1, 4])
def test_search_stops_at_max_time(max_time):
    result, _ = run_timed_search(max_time)
    assert result.evaluation_count == max_time * EVALUATIONS_PER_REPORT
    assert result.stop_reason is StopReason.BUDGET


def test_max_evaluations_stops_search_before_max_time():
    result, _ = run_timed_search(max_time=1000)
    assert result.evaluation_count == MAX_EVALUATIONS


def test_timed_search_equals_untimed_search_with_same_evaluation_count():
    timed, _ = run_timed_search(max_time=3)
    untimed = run_search(PROBLEM, SearchConfig(timed.evaluation_count))
    assert serialize_members(timed.hall_of_fame) == serialize_members(untimed.hall_of_fame)


@pytest.mark.parametrize(("preparation_seconds", "expected_search_seconds"), [(1, 5), (3, 3), (5, 3), (100, 3)])
def test_search_gets_at_least_half_of_max_time_after_preparation(preparation_seconds, expected_search_seconds):
    result, _ = run_timed_search(max_time=6, preparation_seconds=preparation_seconds)
    assert result.evaluation_count == expected_search_seconds * EVALUATIONS_PER_REPORT


@pytest.mark.parametrize(
    "islands",
    [
        IslandModelConfig(check_interval=MAX_EVALUATIONS),
        IslandModelConfig(single_population_evaluations=0, progress_window=0, min_fast_progress=float("inf")),
    ],
    ids=["single population", "islands"],
)
def test_deadline_is_checked_before_each_mutation_chain(islands):
    config = SearchConfig(MAX_EVALUATIONS, max_time=20, islands=islands)
    result = run_search(PROBLEM, config, clock=make_stepping_clock(1.0))
    assert 0 < result.evaluation_count <= 20 * config.variation.max_chain_length


def test_progress_reports_fraction_of_max_time():
    _, reports = run_timed_search(max_time=4)
    assert [report.evaluations for report in reports] == [100, 200, 300, 400]
    assert [report.done for report in reports[1:]] == pytest.approx([0.25, 0.5, 0.75], rel=1e-3)


def test_progress_front_has_errors_in_target_units():
    _, (report,) = run_timed_search(max_time=1)
    assert report.front[0].error == pytest.approx(Y_INEXPRESSIBLE.std())
    assert all(smaller.size < larger.size for smaller, larger in pairwise(report.front))


def test_callback_is_not_called_again_within_report_interval():
    reports = []
    run_search(PROBLEM, SearchConfig(max_evaluations=300), reports.append, clock=lambda: 0.0)
    assert len(reports) == 1


def test_exact_solution_stops_search_early():
    result = run_search(build_problem(a * b), SearchConfig(MAX_EVALUATIONS))
    assert result.stop_reason is StopReason.EXACT
    assert result.evaluation_count < MAX_EVALUATIONS
    assert result.best.fit.size == 3
