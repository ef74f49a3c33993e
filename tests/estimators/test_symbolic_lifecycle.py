"""Refitting, warm-starting, timing out, interrupting and pickling a SymbolicRegressor."""

import pickle
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from search_problems import (
    NOISE,
    Y_INEXPRESSIBLE,
    Y_NOISY,
    X,
    a,
    assert_is_pareto_front,
    assert_recovers_formula,
    b,
    fit_regressor,
    make_stepping_clock,
)

from symnagp.estimators import symbolic

PREDICT_SCRIPT = """
import pickle, sys
estimator, X, y = pickle.load(sys.stdin.buffer)
predictions = estimator.predict(X), estimator.select(10).predict(X), estimator.fit(X, y).predict(X)
pickle.dump(predictions, sys.stdout.buffer)
"""


def get_fitted_state(estimator):
    return estimator.model_, list(estimator.front_), estimator.n_evals_


@pytest.mark.filterwarnings("error")
def test_refit_updates_constants_without_searching():
    estimator = fit_regressor(X, 1.37 * a / b + 0.01 * NOISE)
    evaluation_count = estimator.n_evals_
    estimator.refit(2 * X, 4.21 * a / b)
    assert_recovers_formula(estimator.model_, lambda a, b, c: 4.21 * a / b, max_size=6)
    assert_is_pareto_front(estimator.front_)
    assert estimator.n_evals_ == evaluation_count
    np.testing.assert_array_equal(estimator.model_.ranges[:, 1], 2 * X.max(axis=0))


def test_refit_outside_domain_of_model_selects_another_model():
    with pytest.warns(UserWarning, match="another replaces it"):
        estimator = fit_regressor(X, np.log(a)).refit(X - 2, a)
    assert all(np.isfinite(model.predict(X - 2)).all() for model in [estimator.model_, *estimator.front_])


def test_warm_start_never_increases_error_at_any_size():
    estimator = fit_regressor(X, Y_INEXPRESSIBLE, max_evals=300, warm_start=True)
    for expected_evaluations in 600, 900, 1200:
        previous_front = list(estimator.front_)
        estimator.fit(X, Y_INEXPRESSIBLE)
        assert estimator.n_evals_ == expected_evaluations
        for model in previous_front:
            assert estimator.front_.within(model.size).metrics.rmse <= model.metrics.rmse * (1 + 1e-9)


def test_fit_without_warm_start_is_determined_by_random_state():
    estimator = fit_regressor(X, Y_INEXPRESSIBLE)
    first_state = get_fitted_state(estimator)
    assert get_fitted_state(estimator.fit(X, Y_INEXPRESSIBLE)) == first_state
    assert get_fitted_state(fit_regressor(X, Y_INEXPRESSIBLE, random_state=1)) != first_state


def test_failed_fit_preserves_previous_fit():
    estimator = fit_regressor(X, a * b)
    with pytest.raises(ValueError, match="max_size"):
        estimator.set_params(max_size=0).fit(X[:, :2], Y_NOISY)
    np.testing.assert_allclose(estimator.predict(X), a * b)


def test_max_time_stops_search_before_max_evals(monkeypatch):
    monkeypatch.setattr(symbolic, "start_clock", lambda: make_stepping_clock(0.01))
    short_fit = fit_regressor(X, Y_INEXPRESSIBLE, max_time=1, max_evals=2000)
    long_fit = fit_regressor(X, Y_INEXPRESSIBLE, max_time=3, max_evals=2000)
    assert 0 < short_fit.n_evals_ < long_fit.n_evals_ < 2000
    assert short_fit.stop_reason_ == long_fit.stop_reason_ == "budget"


def test_max_time_excludes_loading_kernels(monkeypatch):
    calls = []

    def start_clock():
        calls.append("start_clock")
        return lambda: 0.0

    monkeypatch.setattr(symbolic, "load_kernels", lambda: calls.append("load_kernels"))
    monkeypatch.setattr(symbolic, "start_clock", start_clock)
    fit_regressor(X, Y_NOISY, max_time=1, max_evals=1)
    assert calls == ["load_kernels", "start_clock"]


def test_sigint_stops_search_and_keeps_best_model():
    reports = []

    def raise_sigint(progress):
        reports.append(progress)
        signal.raise_signal(signal.SIGINT)

    original_handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores SIGINT
    try:
        with pytest.warns(UserWarning, match="cut short"):
            estimator = fit_regressor(X, Y_NOISY, max_evals=50_000, callback=raise_sigint)
    finally:
        handler_after_fit = signal.signal(signal.SIGINT, original_handler)
    assert handler_after_fit is signal.default_int_handler
    assert (estimator.stop_reason_, estimator.n_evals_) == ("interrupted", reports[0].evaluations)
    assert estimator.model_.metrics.rmse < 1.2 * reports[0].front[-1].error


def test_unpickled_estimator_works_in_new_process_without_compiling():
    estimator = fit_regressor(X, Y_INEXPRESSIBLE)
    payload = pickle.dumps((estimator, X, Y_INEXPRESSIBLE))
    process = subprocess.run([sys.executable, "-c", PREDICT_SCRIPT], input=payload, capture_output=True, check=True)
    expected = estimator.predict(X), estimator.front_.within(10).predict(X), estimator.predict(X)
    np.testing.assert_array_equal(pickle.loads(process.stdout), expected)
    assert b"compiling" not in process.stderr


def test_warm_start_adds_indicator_for_new_label():
    frame = pd.DataFrame({"g": ["a", "b", "c"] * 20, "x": np.linspace(1, 3, 60)})
    y, is_old = 2 * frame["x"] + 10 * (frame["g"] == "b"), frame["g"] != "b"
    estimator = fit_regressor(frame[is_old], y[is_old], max_evals=500, warm_start=True).fit(frame, y)
    assert estimator.model_.columns == ("g_a", "g_c", "x", "g_b")
    assert estimator.predict(frame) == pytest.approx(y)
    assert [indicator.frequency for indicator in estimator.model_.schema.list_indicators("g")] == [1 / 3] * 3
