import threading

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from processes import expect_no_leftover_processes, use_dask_cluster
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from worker_tasks import kill_own_process, kill_process_once

from symnagp import NAGPRegressor, compare
from symnagp.estimators.methods import make_estimator

X = np.random.default_rng(0).uniform(1, 3, (48, 3))
y = X[:, 0] * X[:, 1] + X[:, 2]
FAST_ESTIMATORS = {name: make_estimator(name, population_size=10, generations=4) for name in ("nagp", "pogp", "gsgp")}


class SpyRegressor(DummyRegressor):
    """Records the target of each fit, and raises KeyboardInterrupt after `max_fit_count` fits.

    Both are class attributes, because `compare` fits clones.
    """

    fitted_targets = []
    max_fit_count = np.inf

    def fit(self, X, y):
        if len(self.fitted_targets) >= self.max_fit_count:
            raise KeyboardInterrupt
        self.fitted_targets.append(tuple(y))
        return super().fit(X, y)


@pytest.fixture
def run_compare(tmp_path, monkeypatch):
    """`compare` with four folds, one process, and its output in a temporary directory."""
    monkeypatch.setattr(SpyRegressor, "fitted_targets", [])
    defaults = {"folds": 4, "repeats": 1, "n_jobs": 1, "output": tmp_path / "report.html", "progress": False}
    return lambda tables, methods, **settings: compare(tables, methods, **defaults | settings)


def test_report_has_all_sections_and_escapes_names(run_compare):
    frame = pd.DataFrame(X, columns=["<script>", "$\\bad$", "c"]).assign(kind=["a", "b"] * 24, **{"=y": y})
    custom_methods = {"<b>$\\own$": Ridge()}
    baselines = {name: name for name in ("lin", "sq", "mlp", "svm")}
    comparison = run_compare({"=1+1<i>": frame}, FAST_ESTIMATORS | custom_methods | baselines)
    assert comparison.failures.empty
    assert comparison.summary["test_rmse"].loc["=1+1<i>", "svm"] < 0.3 * y.std()

    html = comparison.report.read_text(encoding="utf-8")
    assert html.count("<img") == 3
    assert all(text in html for text in ("Failures of alignment", "Lilliefors", "Uses of each variable", "CPU seconds"))
    assert "&lt;script&gt;" in html
    assert not any(tag in html for tag in ("<script>", "<b>", "<i>"))

    saved_runs = pd.read_csv(comparison.csv)
    assert saved_runs["test_rmse"].tolist() == pytest.approx(comparison.runs["test_rmse"].tolist())
    assert set(saved_runs["table"]) == {"'=1+1<i>"}


def test_runs_and_csv_have_stable_columns(run_compare):
    comparison = run_compare((X, y), "lin")
    expected = [
        "table", "method", "repeat", "fold",
        "train_rmse", "test_rmse", "size", "evolved_size", "seconds", "cpu_seconds",
        "twins", "lopsided", "huge", "formula",
    ]  # fmt: skip
    assert list(comparison.runs.columns) == expected
    assert list(pd.read_csv(comparison.csv).columns) == expected


def test_methods_share_folds_and_are_scored_on_held_out_rows(run_compare):
    runs = run_compare((X, y), [SpyRegressor(), SpyRegressor(strategy="median")], repeats=2).runs
    targets = SpyRegressor.fitted_targets
    assert targets[::2] == targets[1::2]
    assert len(set(targets)) == 8
    y_train = targets[0]
    y_test = np.setdiff1d(y, y_train)
    assert runs["test_rmse"][0] == pytest.approx(np.sqrt(np.mean((y_test - np.mean(y_train)) ** 2)))


def test_interrupted_experiment_resumes_from_cache(run_compare, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(SpyRegressor, "max_fit_count", 3)
        run_compare((X, y), SpyRegressor())
    assert len(run_compare((X, y), SpyRegressor()).runs) == len(SpyRegressor.fitted_targets) == 4
    run_compare((X, y + 1), SpyRegressor())  # a different target misses the cache
    assert len(SpyRegressor.fitted_targets) == 8


def test_keyboard_interrupt_caught_by_fit_is_raised_again(run_compare):
    def raise_interrupt(progress):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_compare((X, y), NAGPRegressor(callback=raise_interrupt))


def test_failing_method_does_not_abort_experiment(run_compare):
    comparison = run_compare((X, y), {"valid": Ridge(), "invalid": Ridge(alpha=-1)})
    assert set(comparison.runs["method"]) == {"valid"}
    assert set(comparison.failures["method"]) == {"invalid"}
    assert "Runs that failed" in comparison.report.read_text(encoding="utf-8")


def test_constant_target_produces_report(run_compare):
    comparison = run_compare((X, np.ones(len(X))), [FAST_ESTIMATORS["nagp"], "lin"])
    assert comparison.summary["test_rmse"].max() < 1e-9


def test_dask_backend_matches_local_runs(run_compare, tmp_path):
    with use_dask_cluster(processes=False):
        remote = run_compare((X, y), FAST_ESTIMATORS["nagp"], n_jobs=-1, output=tmp_path / "remote.html")
    local = run_compare((X, y), FAST_ESTIMATORS["nagp"])
    assert remote.runs["formula"].equals(local.runs["formula"])


def make_ridge_with_side_effect(side_effect):
    def apply_side_effect(X):
        side_effect()
        return X

    return make_pipeline(FunctionTransformer(apply_side_effect), Ridge())


def test_run_of_killed_worker_is_repeated(run_compare, tmp_path):
    method = make_ridge_with_side_effect(lambda: kill_process_once(tmp_path / "killed"))
    with expect_no_leftover_processes(), pytest.warns(UserWarning, match="Lost a worker") as caught:
        comparison = run_compare((X, y), {"ridge": method}, n_jobs=2)
    expected = run_compare((X, y), {"ridge": Ridge()}, output=tmp_path / "serial.html")
    assert len(caught) == 1
    assert comparison.runs["test_rmse"].tolist() == pytest.approx(expected.runs["test_rmse"].tolist())


def test_method_that_crashes_its_worker_fails_and_other_runs_are_cached(run_compare, monkeypatch):
    monkeypatch.setattr("symnagp.parallel.task_pool._MAX_TASK_ATTEMPTS", 1)  # each restart takes seconds
    methods = {"ridge": Ridge(), "crashing": make_ridge_with_side_effect(kill_own_process)}
    with expect_no_leftover_processes(), pytest.warns(UserWarning, match="Lost a worker"):
        comparison = run_compare((X, y), methods, folds=2, n_jobs=2)
    assert comparison.runs["method"].tolist() == ["ridge"] * 2
    assert comparison.failures["failure"].tolist() == ["WorkerLostError: its process was killed or crashed"] * 2
    resumed = run_compare((X, y), {"ridge": Ridge()}, folds=2)
    assert resumed.runs["seconds"].tolist() == comparison.runs["seconds"].tolist()


@pytest.mark.parametrize(("configured_n_jobs", "expects_main_thread"), [(None, True), (2, False)])
def test_n_jobs_none_follows_parallel_config(run_compare, configured_n_jobs, expects_main_thread):
    threads = set()
    method = make_ridge_with_side_effect(lambda: threads.add(threading.current_thread()))
    with parallel_config(backend="threading", n_jobs=configured_n_jobs):
        run_compare((X, y), method, n_jobs=None)
    assert {thread is threading.main_thread() for thread in threads} == {expects_main_thread}


@pytest.mark.parametrize(
    ("tables", "methods", "settings", "message"),
    [
        pytest.param((X, y), ["nagb"], {}, "Did you mean 'nagp'", id="unknown_method"),
        pytest.param((X, y), [Ridge], {}, "an instance of a scikit-learn regressor", id="estimator_class"),
        pytest.param((X, y), [Ridge(alpha=-1)], {}, "Every run failed", id="all_runs_fail"),
        pytest.param((X, y[:5]), ["lin"], {}, "X has 48 rows, but y has 5", id="row_count_mismatch"),
        pytest.param((X[:3], y[:3]), ["lin"], {}, "too few for 4 folds", id="fewer_rows_than_folds"),
        pytest.param((X * np.nan, y), ["lin"], {}, "Column 'x0' has a missing value", id="missing_value"),
        pytest.param([], ["lin"], {}, "no table", id="empty_tables"),
        pytest.param((X, y), ["lin"], {"output": "data.csv"}, "ends in .html", id="output_suffix"),
        pytest.param((X, y), ["lin"], {"n_jobs": 0}, "n_jobs must be", id="zero_jobs"),
    ],
)
def test_invalid_input_raises_value_error(run_compare, tables, methods, settings, message):
    with pytest.raises(ValueError, match=message):
        run_compare(tables, methods, **settings)
