import os
import signal
from collections.abc import Callable
from dataclasses import dataclass, field

import joblib
import psutil
import pytest
from processes import expect_no_leftover_processes, use_dask_cluster, wait_until
from search_problems import Y_INEXPRESSIBLE, X, build_context, build_problem, fit_regressor

from symnagp.parallel.dask_backend import DaskBackend
from symnagp.parallel.process_backend import ProcessBackend
from symnagp.parallel.task_pool import TaskPool
from symnagp.search.budget import Budget
from symnagp.search.config import SearchConfig
from symnagp.search.engine import run_search
from symnagp.search.islands.workers import WorkerPool

pytestmark = pytest.mark.filterwarnings("error:Lost a worker")

PROBLEM = build_problem(Y_INEXPRESSIBLE, max_size=20)


@dataclass
class Spy:
    """The seeds of the epochs that were scheduled and sent to workers, and hooks around the sending of the first."""

    scheduled_seeds: list[int] = field(default_factory=list)
    sent_seeds: list[int] = field(default_factory=list)
    before_first_call: Callable = lambda backend: None
    after_first_call: Callable = lambda backend: None


@pytest.fixture
def spy(monkeypatch):
    """Make a search wait for its workers before its first epoch, and record the epochs."""
    spy = Spy()
    run_tasks = TaskPool.run_tasks

    def wait_and_run(pool, tasks):
        if not spy.scheduled_seeds:
            wait_until(lambda: pool._backend.count_ready_workers() >= 2)
        spy.scheduled_seeds += [task.seed for task in tasks]
        return run_tasks(pool, tasks)

    def wrap_submit(submit_call):
        def record_and_submit(backend, task, remaining_seconds):
            spy.sent_seeds.append(task.seed)
            if len(spy.sent_seeds) > 1:
                return submit_call(backend, task, remaining_seconds)
            spy.before_first_call(backend)
            future = submit_call(backend, task, remaining_seconds)
            spy.after_first_call(backend)
            return future

        return record_and_submit

    monkeypatch.setattr(TaskPool, "run_tasks", wait_and_run)
    for backend_class in (ProcessBackend, DaskBackend):
        monkeypatch.setattr(backend_class, "submit_call", wrap_submit(backend_class.submit_call))
    return spy


def fit_with_islands(n_jobs):
    estimator = fit_regressor(X, Y_INEXPRESSIBLE, max_evals=7000, max_size=20, n_jobs=n_jobs)
    return estimator.model_, list(estimator.front_), estimator.n_evals_


def list_local_workers(backend):
    return [psutil.Process(slot.worker._process.pid) for slot in backend._slots]


def signal_processes(processes, signal_number):
    for process in processes:
        process.send_signal(signal_number)


@pytest.fixture(scope="module")
def serial_result():
    return fit_with_islands(n_jobs=1)


@pytest.mark.parametrize(("n_jobs", "configured_n_jobs"), [(3, None), (None, 2)])
def test_local_workers_run_every_epoch_and_reproduce_serial_result(serial_result, spy, n_jobs, configured_n_jobs):
    with joblib.parallel_config(n_jobs=configured_n_jobs):
        assert fit_with_islands(n_jobs) == serial_result
    assert spy.sent_seeds == spy.scheduled_seeds
    assert len(spy.sent_seeds) > 1


def test_killed_local_worker_does_not_change_result(serial_result, spy):
    # The worker is stopped first, so that it cannot finish the epoch before it is killed.
    spy.before_first_call = lambda backend: list_local_workers(backend)[0].suspend()
    spy.after_first_call = lambda backend: list_local_workers(backend)[0].kill()
    with expect_no_leftover_processes(), pytest.warns(UserWarning, match="Lost a worker") as caught:
        assert fit_with_islands(n_jobs=2) == serial_result
    assert len(caught) == 1
    assert spy.sent_seeds.count(spy.sent_seeds[0]) == 2


def test_dask_cluster_reproduces_serial_result_also_when_all_its_workers_are_killed(serial_result, spy):
    with expect_no_leftover_processes(), use_dask_cluster() as client:
        assert fit_with_islands(n_jobs=None) == serial_result
        assert spy.sent_seeds == spy.scheduled_seeds != []

        dask_workers = [psutil.Process(pid) for pid in client.run(os.getpid).values()]
        spy.scheduled_seeds, spy.sent_seeds = [], []
        spy.before_first_call = lambda _: signal_processes(dask_workers, signal.SIGSTOP)
        spy.after_first_call = lambda _: signal_processes(dask_workers, signal.SIGKILL)
        with pytest.warns(UserWarning, match="Lost a worker: the Dask cluster has no workers") as caught:
            assert fit_with_islands(n_jobs=-1) == serial_result
        assert sum("Lost a worker" in str(warning.message) for warning in caught) == 1
        assert client.nthreads() == {}


@pytest.mark.parametrize("stop_reason", ["budget", "interrupted"])
def test_max_time_and_ctrl_c_end_wait_for_stopped_worker(spy, request, stop_reason):
    elapsed_seconds = [0.0]
    original_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, original_handler))
    stopped_workers = []

    def stop_first_worker(backend):
        stopped_workers.append(list_local_workers(backend)[0])
        stopped_workers[0].suspend()

    def read_clock():
        """End the budget once the search has nothing left to send, and waits for the stopped worker."""
        if stopped_workers and spy.sent_seeds == spy.scheduled_seeds and not elapsed_seconds[0]:
            elapsed_seconds[0] = 2000.0 if stop_reason == "budget" else 1.0
            if stop_reason == "interrupted":
                signal.raise_signal(signal.SIGINT)
        return elapsed_seconds[0]

    spy.before_first_call = stop_first_worker
    result = run_search(PROBLEM, SearchConfig(max_time=1000, n_jobs=2), clock=read_clock)
    assert result.stop_reason == stop_reason
    assert result.hall_of_fame.best_score < 1
    assert not stopped_workers[0].is_running()


def test_results_are_in_task_order_and_skip_unfinished_tasks(monkeypatch):
    monkeypatch.setattr(TaskPool, "run_tasks", lambda pool, tasks: [(4, "e"), (1, "b"), (3, "d"), (0, "a")])
    workers = WorkerPool(build_context(PROBLEM), Budget(lambda: 0.0))
    assert list(workers.run_tasks(range(5))) == [(0, "a"), (1, "b"), (3, "d"), (4, "e")]
