import math

import pytest

from symnagp.search.budget import Budget
from symnagp.search.config import DEFAULT_EVALUATIONS, SearchConfig


@pytest.mark.parametrize(
    ("max_evaluations", "max_time", "expected"),
    [(None, None, DEFAULT_EVALUATIONS), (50, None, 50), (None, 10, math.inf), (50, 10, 50)],
)
def test_default_evaluation_limit_applies_only_without_other_limits(max_evaluations, max_time, expected):
    budget = Budget.from_config(SearchConfig(max_evaluations, max_time), row_count=100, clock=lambda: 0.0)
    assert budget.max_evaluations == expected


@pytest.mark.parametrize(("row_count", "expected_seconds"), [(10**6, 9.0), (10**9, 5.0)])
def test_at_most_half_of_max_time_is_reserved_for_model_selection(row_count, expected_seconds):
    budget = Budget.from_config(SearchConfig(max_time=10), row_count, clock=lambda: 0.0)
    assert budget.get_remaining_seconds() == pytest.approx(expected_seconds)


@pytest.mark.parametrize(
    ("seconds", "is_timed_out", "is_grace_expired"), [(9.9, False, False), (10, True, False), (12.1, True, True)]
)
def test_grace_period_follows_timeout(seconds, is_timed_out, is_grace_expired):
    budget = Budget(lambda: seconds, search_seconds=10, grace_seconds=2)
    assert budget.is_timed_out() == is_timed_out
    assert budget.is_grace_expired() == is_grace_expired


def test_slow_preparation_extends_deadline_to_half_of_search_time():
    budget = Budget(lambda: 5000.0, search_seconds=1000)
    assert budget.is_timed_out()
    budget.ensure_half_remaining()
    assert budget.get_remaining_seconds() == 500


@pytest.mark.parametrize("limit", [{"search_seconds": 1000}, {"max_evaluations": 10}], ids=["time", "evaluations"])
def test_fast_preparation_does_not_extend_deadline(limit):
    budget = Budget(lambda: 400.0, **limit)
    budget.ensure_half_remaining()
    assert budget.start == 0


@pytest.mark.parametrize(("seconds", "evaluation_count", "expected"), [(2, 50, 0.5), (8, 50, 0.8), (30, 0, 1.0)])
def test_spent_fraction_follows_nearest_limit(seconds, evaluation_count, expected):
    budget = Budget(lambda: seconds, max_evaluations=100, search_seconds=10)
    assert budget.compute_spent_fraction(evaluation_count) == pytest.approx(expected)


def test_keyboard_interrupt_is_caught_and_ends_budget():
    budget = Budget(lambda: 3.0)
    with budget.catch_interrupts():
        raise KeyboardInterrupt
    assert budget.is_interrupted
    assert budget.is_timed_out()
    assert not budget.is_grace_expired()
