"""The workers of a Dask cluster. A request to its scheduler can block, so each is made in a background thread."""

import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any
from weakref import WeakSet

import distributed
from distributed.client import ClosedClientError

from symnagp.parallel.backend import Backend, WorkerLostError, call_in_thread

_POLL_SECONDS = 0.2
_SCHEDULER_TIMEOUT_SECONDS = 10
# A client that has closed raises RuntimeError for its event loop, and AttributeError for its scheduler.
_CONNECTION_ERRORS = (OSError, CancelledError, ClosedClientError, RuntimeError, AttributeError)
_SCHEDULER_LOST = "the connection to the Dask scheduler was lost"


class DaskBackend(Backend):
    """Each thread of a Dask worker counts as a worker. Dask itself reruns a lost call while it has other workers."""

    def __init__(self, function: Callable, initializer: Callable[[], None], joblib_backend: Any) -> None:
        self._function = function
        self._remote_function: distributed.Future | None = None
        self._client = joblib_backend.client
        self._submit_options = joblib_backend.submit_kwargs | {"pure": False}
        self._futures: WeakSet[distributed.Future] = WeakSet()

        self._thread_count: int | None = None  # until the scheduler's first response
        self._worker_timeout = joblib_backend.wait_for_workers_timeout or 0
        self._last_ready_time = time.monotonic()
        self._is_closed = threading.Event()
        self._monitor = call_in_thread(self._monitor_cluster, initializer)

        # If this code runs in a Dask task, the context frees the task's thread for the calls that it waits for.
        self._exit_stack = ExitStack()
        self._exit_stack.enter_context(joblib_backend.retrieval_context())

    def count_ready_workers(self) -> int:
        if self._monitor.done():
            self._monitor.result()  # raises its exception
        return (self._thread_count or 0) if self._is_connected() else 0

    def is_starting(self) -> bool:
        is_timed_out = (
            self._thread_count is not None and time.monotonic() > self._last_ready_time + self._worker_timeout
        )
        return self._is_connected() and not is_timed_out

    def replace_lost_workers(self) -> None:
        if not self._is_connected():
            self.loss_reason = _SCHEDULER_LOST

    def submit_call(self, *arguments: Any) -> Future:
        try:
            future = self._submit_task(partial(_call_function, arguments), self._get_remote_function())
        except ClosedClientError, CancelledError:
            failed_future: Future = Future()
            failed_future.set_exception(WorkerLostError(_SCHEDULER_LOST))
            return failed_future
        return call_in_thread(_wait_for_result, future)

    def close(self) -> None:
        self._is_closed.set()
        for future in list(self._futures):
            with suppress(*_CONNECTION_ERRORS):
                future.release()
        self._exit_stack.close()

    def _is_connected(self) -> bool:
        return self._client.status == "running"

    def _get_remote_function(self) -> distributed.Future:
        """The function as the result of a task: it is sent once, and unlike scattered data it outlives any worker."""
        if self._remote_function is None or self._remote_function.status in ("cancelled", "error"):
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # Dask advises against large tasks
                self._remote_function = self._submit_task(partial(_return_argument, self._function))
        return self._remote_function

    def _submit_task(self, function: Callable, *dependencies: distributed.Future) -> distributed.Future:
        future = self._client.submit(function, *dependencies, **self._submit_options)
        self._futures.add(future)
        return future

    def _monitor_cluster(self, initializer: Callable[[], None]) -> None:
        """Keep the thread count current, and warm up the threads that the cluster has at first."""
        warmups: list[distributed.Future] = []  # Dask drops a task whose future is not referenced
        while not self._is_closed.is_set():
            try:
                thread_count = sum(self._client.nthreads(callback_timeout=_SCHEDULER_TIMEOUT_SECONDS).values())
                warmups = warmups or [
                    self._client.submit(initializer, **self._submit_options) for _ in range(thread_count)
                ]
                loss_reason = "the Dask cluster has no workers"
            except _CONNECTION_ERRORS:
                thread_count, loss_reason = 0, _SCHEDULER_LOST
            if thread_count:
                self._last_ready_time = time.monotonic()
            else:
                self.loss_reason = loss_reason
            self._thread_count = thread_count
            self._is_closed.wait(_POLL_SECONDS)


def _wait_for_result(future: distributed.Future) -> Any:
    try:
        return future.result()
    except distributed.KilledWorker:
        raise WorkerLostError("its Dask process was killed or crashed") from None
    except _CONNECTION_ERRORS:
        if future.status == "error":  # the function raised it
            raise
        raise WorkerLostError(_SCHEDULER_LOST) from None


# These take their data through `partial`, which Dask does not search for futures, unlike a task's arguments.
def _return_argument(value: Any) -> Any:
    return value


def _call_function(arguments: tuple, function: Callable) -> Any:
    return function(*arguments)
