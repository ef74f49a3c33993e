"""Distribute tasks among workers, and run a task again if its worker is lost. Tasks must have no side effects."""

import math
import time
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from joblib import parallel_config

from symnagp.parallel.backend import Backend, WorkerLostError
from symnagp.parallel.joblib_config import create_backend

type TaskFunction[Task, Result] = Callable[[Task, Callable[[], bool]], Result]  # (task, should_stop) -> result

_POLL_SECONDS = 0.05
_GRACE_SECONDS = 0.1  # after the timeout, for the partial results of the running tasks
_MAX_CONSECUTIVE_LOSSES = 10  # of tasks; the workers are then abandoned
_MAX_TASK_ATTEMPTS = 3  # before a task counts as the cause of its workers' deaths
_PACKAGE_DIRECTORY = str(Path(__file__).parents[1])


@dataclass
class _TaskState:
    """The unfinished tasks of one `run_tasks`, by index."""

    queued: deque[int]
    running: dict[Future, int] = field(default_factory=dict)
    loss_counts: Counter[int] = field(default_factory=Counter)

    def requeue_running_tasks(self) -> None:
        self.queued.extendleft(sorted(self.running.values(), reverse=True))
        self.running.clear()


class TaskPool[Task, Result]:
    def __init__(
        self,
        function: TaskFunction[Task, Result],
        get_remaining_seconds: Callable[[], float] = lambda: math.inf,
        make_crash_result: Callable[[WorkerLostError], Result] | None = None,
    ) -> None:
        """`function` is sent to each worker once, so it should hold the data that all tasks share.

        When `get_remaining_seconds` reaches zero, the pool stops waiting, restarts no worker and gives no warning.

        Pass `make_crash_result` if a task may crash its process. It makes the result of a task that keeps losing its
        worker, and no task runs in this process until every worker is gone. Without it, tasks run here whenever no
        worker is ready.
        """
        self._function = function
        self._get_remaining_seconds = get_remaining_seconds
        self._make_crash_result = make_crash_result
        self._backend = Backend()
        self._consecutive_loss_count = 0
        self._has_warned = False

    def start_workers(self, n_jobs: int, max_workers: int, initializer: Callable[[], None] = lambda: None) -> None:
        """Start the workers in the background. `initializer` warms each up, and tasks must not depend on it."""
        self._backend = create_backend(partial(_run_on_worker, self._function), initializer, n_jobs, max_workers)

    def close(self) -> None:
        backend, self._backend = self._backend, Backend()
        backend.close()

    def run_tasks(self, tasks: Sequence[Task]) -> Iterator[tuple[int, Result]]:
        """Yield each task's index and result as it finishes, until the timeout. A task's exception propagates.

        If the iteration ends before every task has finished, the pool can only be closed.
        """
        state = _TaskState(deque(range(len(tasks))))
        while (state.queued or state.running) and not self._is_timed_out():
            self._recover_workers()
            if self._should_run_here():
                state.requeue_running_tasks()
                index = state.queued.popleft()
                yield index, self._function(tasks[index], self._is_timed_out)
            else:
                self._submit_tasks(tasks, state)
                yield from self._collect_results(state)
        for future in wait(state.running, _GRACE_SECONDS).done:
            with suppress(WorkerLostError):
                yield state.running[future], future.result()

    def _is_timed_out(self) -> bool:
        return self._get_remaining_seconds() <= 0

    def _recover_workers(self) -> None:
        if self._consecutive_loss_count >= _MAX_CONSECUTIVE_LOSSES and self._make_crash_result is None:
            self.close()
        self._backend.replace_lost_workers()
        if self._backend.loss_reason:
            self._warn_once(self._backend.loss_reason)

    def _should_run_here(self) -> bool:
        should_wait = self._make_crash_result is not None and self._backend.is_starting()
        return not self._backend.count_ready_workers() and not should_wait

    def _submit_tasks(self, tasks: Sequence[Task], state: _TaskState) -> None:
        """Give each idle worker a task. None is queued behind another, where its remaining seconds would go stale."""
        while state.queued and len(state.running) < self._backend.count_ready_workers():
            index = state.queued.popleft()
            state.running[self._backend.submit_call(tasks[index], self._get_remaining_seconds())] = index

    def _collect_results(self, state: _TaskState) -> Iterator[tuple[int, Result]]:
        """Wait briefly for a task to end. Yield the finished tasks, and requeue the lost ones."""
        if not state.running:
            time.sleep(_POLL_SECONDS)
        for future in wait(state.running, _POLL_SECONDS, FIRST_COMPLETED).done:
            index = state.running.pop(future)
            error = future.exception()
            if not isinstance(error, WorkerLostError):
                self._consecutive_loss_count = 0
                yield index, future.result()
                continue
            self._warn_once(str(error))
            self._consecutive_loss_count += 1
            state.loss_counts[index] += 1
            if self._make_crash_result and state.loss_counts[index] == _MAX_TASK_ATTEMPTS:
                yield index, self._make_crash_result(error)
            else:
                state.queued.appendleft(index)

    def _warn_once(self, reason: str) -> None:
        if not self._has_warned and not self._is_timed_out():
            self._has_warned = True
            message = f"Lost a worker: {reason}. Unfinished work runs again, in this process if no worker is left."
            warnings.warn(message, skip_file_prefixes=(_PACKAGE_DIRECTORY,))


def _run_on_worker[Task, Result](function: TaskFunction[Task, Result], task: Task, remaining_seconds: float) -> Result:
    deadline = time.monotonic() + remaining_seconds
    with parallel_config(backend="threading"):  # as in joblib, nested parallelism starts no further processes
        return function(task, lambda: time.monotonic() >= deadline)
