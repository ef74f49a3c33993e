"""Local worker processes, which are replaced when they die and reused by later pools."""

import os
import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from joblib import cpu_count
from joblib.parallel import ParallelBackendBase

from symnagp.parallel.backend import Backend, WorkerLostError
from symnagp.parallel.worker_process import WorkerProcess, serialize_load_request

_MAX_START_ATTEMPTS = 3  # in a row, for each worker
_IDLE_TIMEOUT_SECONDS = 300

# Starting a worker takes seconds, so released ones are kept, each with the timer that kills it. The key is the parent's
# PID, which differs in a forked copy of this process, and the worker's limit on native threads.
_idle_workers: defaultdict[tuple[int, int], dict[WorkerProcess, threading.Timer]] = defaultdict(dict)


@dataclass(eq=False)
class _Slot:
    worker: WorkerProcess
    startup: Future
    start_attempt: int
    call: Future | None = None  # the latest

    def is_ready(self) -> bool:
        return self.startup.done() and self.get_loss() is None

    def is_running_call(self) -> bool:
        return self.call is not None and not self.call.done()

    def get_loss(self) -> BaseException | None:
        """The exception that made the worker unusable: any during start-up, or else a WorkerLostError."""
        if self.call is None:
            return self.startup.exception() if self.startup.done() else None
        error = self.call.exception() if self.call.done() else None
        return error if isinstance(error, WorkerLostError) else None


class ProcessBackend(Backend):
    def __init__(
        self, function: Callable, initializer: Callable[[], None], worker_count: int, max_threads: int | None
    ) -> None:
        """`max_threads` limits the BLAS and OpenMP threads of each worker. With None, the workers share the cores."""
        self._load_request = serialize_load_request(function, initializer)
        default_limit = max(1, cpu_count() // worker_count)
        self._environment = {"PYTHONUNBUFFERED": "1"} | {  # a killed worker does not flush its output
            name: str(max_threads or os.environ.get(name, default_limit))
            for name in ParallelBackendBase.MAX_NUM_THREADS_VARS
        }
        self._idle_workers = _idle_workers[os.getpid(), max_threads or default_limit]
        self._slots: list[_Slot] = []
        for _ in range(worker_count):
            self._start_worker(start_attempt=1)

    def count_ready_workers(self) -> int:
        return sum(slot.is_ready() for slot in self._slots)

    def is_starting(self) -> bool:
        return bool(self._slots)

    def replace_lost_workers(self) -> None:
        for slot in [slot for slot in self._slots if slot.get_loss()]:
            self._record_loss(slot.get_loss())
            self._slots.remove(slot)
            slot.worker.kill()
            start_attempt = 1 if slot.call else slot.start_attempt + 1
            if start_attempt <= _MAX_START_ATTEMPTS:
                self._start_worker(start_attempt)

    def submit_call(self, *arguments: Any) -> Future:
        slot = next(slot for slot in self._slots if slot.is_ready() and not slot.is_running_call())
        slot.call = slot.worker.call_function(*arguments)
        return slot.call

    def close(self) -> None:
        while self._slots:
            slot = self._slots.pop()
            if slot.is_running_call() or slot.get_loss():
                slot.worker.kill()
            else:
                self._release_worker(slot.worker)

    def _record_loss(self, error: BaseException | None) -> None:
        is_death = isinstance(error, WorkerLostError)
        self.loss_reason = str(error) if is_death else f"its process failed to start with {error!r}"

    def _start_worker(self, start_attempt: int) -> None:
        try:
            worker = self._acquire_idle_worker() or WorkerProcess(self._environment)
        except OSError as error:  # the system is out of memory or processes
            self._record_loss(error)
            return
        self._slots.append(_Slot(worker, worker.load_function(self._load_request), start_attempt))

    def _acquire_idle_worker(self) -> WorkerProcess | None:
        with suppress(KeyError):  # `popitem` is atomic, and other threads also remove workers
            while True:
                worker, timer = self._idle_workers.popitem()
                timer.cancel()
                if worker.is_alive():
                    return worker
        return None

    def _release_worker(self, worker: WorkerProcess) -> None:
        idle_workers = self._idle_workers

        def kill_idle_worker() -> None:
            if idle_workers.pop(worker, None):
                worker.kill()

        timer = idle_workers[worker] = threading.Timer(_IDLE_TIMEOUT_SECONDS, kill_idle_worker)
        timer.daemon = True
        timer.start()
