"""The interface between a task pool and its workers, and the backends that need no other process."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any


class WorkerLostError(Exception):
    """A call has no result because its worker died or became unreachable. The message is the cause, as a clause."""


class Backend:
    """Workers that all call one function. No method waits for a worker. This base class has no workers."""

    loss_reason: str | None = None  # the cause of the latest loss of a worker

    def count_ready_workers(self) -> int:
        """The number of workers that have started, whether idle or running a call."""
        return 0

    def is_starting(self) -> bool:
        """Whether a worker may yet become ready."""
        return False

    def replace_lost_workers(self) -> None:
        """Start a worker for each that has died, unless another program manages the workers."""

    def submit_call(self, *arguments: Any) -> Future:
        """Call the function on an idle worker. The future may fail with WorkerLostError."""
        raise RuntimeError("The backend has no workers.")

    def close(self) -> None:
        """Abandon the running calls, and release the workers."""


class ThreadBackend(Backend):
    def __init__(self, function: Callable, thread_count: int) -> None:
        self._function = function
        self._thread_count = thread_count

    def count_ready_workers(self) -> int:
        return self._thread_count

    def submit_call(self, *arguments: Any) -> Future:
        return call_in_thread(self._function, *arguments)


def call_in_thread(function: Callable, *arguments: Any) -> Future:
    """Call `function` in a daemon thread. A ThreadPoolExecutor would keep the interpreter from exiting if it hung."""
    future: Future = Future()

    def resolve_future() -> None:
        try:
            future.set_result(function(*arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=resolve_future, daemon=True).start()
    return future
