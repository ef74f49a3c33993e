import math
import os
import signal
import threading
from contextlib import ExitStack, closing, contextmanager
from functools import partial

import joblib
import pytest
from processes import expect_no_leftover_processes, list_worker_processes, use_dask_cluster, wait_until
from worker_tasks import call_task, hang_after_marking, kill_own_process, kill_process_once, kill_unless_parent

from symnagp.parallel import process_backend, task_pool
from symnagp.parallel.task_pool import TaskPool

pytestmark = pytest.mark.filterwarnings("error:Lost a worker")


@pytest.fixture
def list_workers():
    with expect_no_leftover_processes() as list_new_processes:
        yield list_new_processes


@contextmanager
def start_pool(function=call_task, **options):
    """Yield a pool whose two workers are ready."""
    with closing(TaskPool(function, **options)) as pool:
        pool.start_workers(n_jobs=2, max_workers=2)
        wait_until(lambda: pool._backend.count_ready_workers() == 2)
        yield pool


def run_all(pool, tasks):
    """The results in task order. Each task must have exactly one."""
    indices, results = zip(*sorted(pool.run_tasks(tasks)), strict=True)
    assert list(indices) == list(range(len(tasks)))
    return list(results)


@contextmanager
def expect_one_warning(reason):
    with pytest.warns(UserWarning, match=f"Lost a worker: .*{reason}") as caught:
        yield
    assert sum("Lost a worker" in str(warning.message) for warning in caught) == 1


def test_pool_without_workers_runs_tasks_lazily_in_this_process():
    results = TaskPool(call_task).run_tasks([os.getpid, partial(pytest.fail, "ran before it was requested")])
    assert next(results) == (0, os.getpid())


def test_tasks_run_in_this_process_while_workers_start(list_workers, tmp_path):
    with closing(TaskPool(call_task)) as pool:
        pool.start_workers(2, 2, initializer=partial(hang_after_marking, tmp_path / "started"))
        assert run_all(pool, [os.getpid] * 3) == [os.getpid()] * 3


def test_next_pool_reuses_workers_with_its_own_function():
    with start_pool() as pool:
        assert os.getpid() not in run_all(pool, [os.getpid] * 2)
        earlier_pids = {process.pid for process in list_worker_processes()}
    with start_pool(lambda task, _: (task, os.getpid())) as pool:
        labels, pids = zip(*run_all(pool, "ab"), strict=True)
    assert labels == ("a", "b")
    assert set(pids) <= earlier_pids


def test_task_exception_propagates_with_worker_traceback():
    with start_pool() as pool, pytest.raises(FileNotFoundError, match="In a worker process:\nTraceback"):
        run_all(pool, [partial(os.stat, "")])


def test_queued_task_gets_seconds_left_when_it_starts():
    remaining_seconds = [1000.0]
    with start_pool(lambda _, should_stop: should_stop(), get_remaining_seconds=lambda: remaining_seconds[0]) as pool:
        results = pool.run_tasks(range(3))
        first_result = next(results)
        remaining_seconds[0] = 1e-12
        assert dict([first_result, *results]) == {0: False, 1: False, 2: True}


def test_killed_worker_is_replaced_and_its_task_runs_again(list_workers, tmp_path):
    with start_pool() as pool, expect_one_warning("killed or crashed"):
        assert run_all(pool, [partial(kill_process_once, tmp_path / "killed")] * 4) == [None] * 4
        wait_until(lambda: pool._backend.count_ready_workers() == 2)
        assert set(run_all(pool, [os.getpid] * 2)) <= {process.pid for process in list_workers()}


def test_pool_abandons_workers_that_keep_dying(list_workers, monkeypatch):
    monkeypatch.setattr(task_pool, "_MAX_CONSECUTIVE_LOSSES", 2)
    with start_pool() as pool, expect_one_warning("killed or crashed"):

        def are_workers_abandoned():
            assert run_all(pool, [partial(kill_unless_parent, os.getpid())] * 3) == [os.getpid()] * 3
            return not list_workers()

        wait_until(are_workers_abandoned)


@pytest.mark.parametrize(
    ("initializer", "reason"), [(kill_own_process, "killed or crashed"), (partial(int, "x"), "start with ValueError")]
)
def test_tasks_run_in_this_process_if_workers_cannot_start(list_workers, initializer, reason):
    with closing(TaskPool(call_task, make_crash_result=str)) as pool, expect_one_warning(reason):
        pool.start_workers(2, 1, initializer)
        assert run_all(pool, [os.getpid] * 2) == [os.getpid()] * 2


def test_tasks_run_in_this_process_if_system_refuses_new_processes(list_workers, monkeypatch):
    def refuse_process(_environment):
        raise BlockingIOError("Resource temporarily unavailable")

    monkeypatch.setattr(process_backend, "WorkerProcess", refuse_process)
    with closing(TaskPool(call_task)) as pool, expect_one_warning("temporarily unavailable"):
        pool.start_workers(2, 2)
        assert run_all(pool, [os.getpid]) == [os.getpid()]


def test_worker_killed_while_it_receives_large_function_is_replaced(list_workers):
    payload = bytes(10_000_000)  # far more than the connection buffers
    pool = TaskPool(lambda task, _: (len(payload), os.getpid()), make_crash_result=str)
    with closing(pool), expect_one_warning("killed or crashed"):
        pool.start_workers(2, 1)
        list_workers().pop().kill()
        assert run_all(pool, [None]) == [(len(payload), list_workers().pop().pid)]


def test_task_that_keeps_crashing_gets_crash_result(list_workers):
    with start_pool(make_crash_result=str) as pool, expect_one_warning("killed or crashed"):
        assert run_all(pool, [kill_own_process, int]) == ["its process was killed or crashed", 0]


def test_timeout_ends_wait_for_hung_worker_and_keeps_finished_results(list_workers, tmp_path):
    remaining_seconds = [math.inf]
    with start_pool(get_remaining_seconds=lambda: remaining_seconds[0]) as pool:
        results = pool.run_tasks([partial(hang_after_marking, tmp_path / "started"), int])
        assert next(results) == (1, 0)
        remaining_seconds[0] = 0.0
        assert list(results) == []


def test_workers_killed_by_interrupting_signal_are_not_replaced_or_reported(list_workers):
    with start_pool() as pool:
        workers = list_workers()
        pool._get_remaining_seconds = lambda: math.inf if workers <= list_workers() else 0.0
        assert list(pool.run_tasks([lambda: os.kill(os.getpid(), signal.SIGTERM)] * 3)) == []
        assert list_workers() < workers


def test_threading_backend_runs_tasks_in_threads():
    with joblib.parallel_config(backend="threading"), start_pool() as pool:
        assert threading.get_ident() not in run_all(pool, [threading.get_ident] * 2)
        assert run_all(pool, [os.getpid]) == [os.getpid()]


def test_dask_task_exception_propagates():
    with use_dask_cluster(processes=False), start_pool() as pool, pytest.raises(FileNotFoundError):
        run_all(pool, [partial(os.stat, "")])


def test_pool_uses_dask_workers_that_join_later():
    with use_dask_cluster(0, processes=False) as client, closing(TaskPool(call_task)) as pool:
        pool.start_workers(-1, 2)
        wait_until(lambda: pool._backend.loss_reason)
        with expect_one_warning("has no workers"):
            assert run_all(pool, [threading.get_ident]) == [threading.get_ident()]
        client.cluster.scale(1)
        wait_until(pool._backend.count_ready_workers)
        assert run_all(pool, [threading.get_ident]) != [threading.get_ident()]


@pytest.mark.parametrize("make_crash_result", [None, str])
def test_tasks_run_in_this_process_after_dask_scheduler_closes(make_crash_result):
    dask = pytest.importorskip("dask")
    with (
        ExitStack() as exit_stack,
        use_dask_cluster(processes=False) as client,
        start_pool(make_crash_result=make_crash_result) as pool,
    ):
        results = pool.run_tasks([int] * 6)
        first_result = next(results)
        # Closing the cluster would otherwise try to reach the scheduler for 30 s.
        exit_stack.enter_context(dask.config.set({"distributed.comm.timeouts.connect": "0.1s"}))
        client.cluster.sync(client.cluster.scheduler.close)
        wait_until(lambda: client.status != "running")
        with expect_one_warning("Dask scheduler was lost"):
            assert sorted([first_result, *results]) == [(index, 0) for index in range(6)]
