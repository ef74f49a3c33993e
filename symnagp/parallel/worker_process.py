"""One local worker: a child process that holds a function, and calls it on request.

Each worker has its own connection, so one that dies or hangs affects no other. The workers of a process pool executor
share queues and locks: a death fails all their calls, and a stopped worker blocks the interpreter's exit.
"""

import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from multiprocessing.util import Finalize
from queue import SimpleQueue
from typing import Any

from joblib.externals.loky.backend.process import LokyProcess
from joblib.externals.loky.backend.reduction import dumps

from symnagp.parallel.backend import WorkerLostError, call_in_thread

_KILL_SIGNAL = signal.SIGTERM if sys.platform == "win32" else signal.SIGKILL
# A signal to the process group may kill a worker before the parent has handled it, so a loss is reported late.
_LOSS_DELAY_SECONDS = 0.1

_function: Callable  # in a worker: the argument of the latest `_load_function`


class WorkerProcess:
    """The parent's handle on a worker. Requests run in order, and each returns a future."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._connection, child_connection = Pipe()
        # Unlike a multiprocessing.Process, it does not import __main__, so scripts need no `if __name__` guard.
        self._process = LokyProcess(target=_serve_requests, args=(child_connection,), env=environment)
        with child_connection, _block_sigint():
            self._process.start()
        self._requests: list[Future] = []  # the latest one, if any
        # It also runs at exit, before multiprocessing waits for the child processes.
        self.kill = Finalize(None, _kill_process, (self._process,), exitpriority=0)

    def load_function(self, request: bytes) -> Future:
        """`request` comes from `serialize_load_request`."""
        return self._submit_request(request)

    def call_function(self, *arguments: Any) -> Future:
        return self._submit_request(_serialize_message((_call_function, *arguments)))

    def is_alive(self) -> bool:
        return self._process.is_alive()

    def _submit_request(self, request: bytes) -> Future:
        future = call_in_thread(self._exchange_messages, request, self._requests)
        self._requests = [future]
        return future

    def _exchange_messages(self, request: bytes, earlier_requests: list[Future]) -> Any:
        wait(earlier_requests)
        try:
            self._connection.send_bytes(request)
            response = self._connection.recv_bytes()
        except EOFError, OSError:
            time.sleep(_LOSS_DELAY_SECONDS)
            raise WorkerLostError("its process was killed or crashed") from None
        result, error = pickle.loads(response)
        if error is not None:
            raise error
        return result


def serialize_load_request(function: Callable, initializer: Callable[[], None]) -> bytes:
    """The request that makes a worker hold `function` and call `initializer`. All workers can share one copy."""
    return _serialize_message((_load_function, function, initializer))


def _serialize_message(message: tuple) -> bytes:
    """Pickle with cloudpickle, which also handles lambdas and the classes of `__main__`."""
    return bytes(dumps(message))


@contextmanager
def _block_sigint() -> Iterator[None]:
    """A child inherits the signal mask, so Ctrl-C cannot make it print a traceback even while it starts."""
    if sys.platform == "win32":
        yield
        return
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def _kill_process(process: LokyProcess) -> None:
    if process.is_alive():
        with suppress(ProcessLookupError):
            os.kill(process.pid, _KILL_SIGNAL)
        process.join()


def _serve_requests(connection: Connection) -> None:
    """The worker's main loop. Each response is a pair of a result and an exception."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a terminal sends it to the parent too, which decides what stops
    messages: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_receive_messages, args=(connection, messages), daemon=True).start()
    while True:
        try:
            handler, *arguments = pickle.loads(messages.get())
            response = _serialize_message((handler(*arguments), None))
        except BaseException as error:
            error.add_note(f"In a worker process:\n{traceback.format_exc()}")
            response = _serialize_message((None, error))
        with suppress(ConnectionError):  # `_receive_messages` exits
            connection.send_bytes(response)


def _receive_messages(connection: Connection, messages: SimpleQueue[bytes]) -> None:
    """Exit, even during a call, when the connection closes. The system closes it however the parent ends."""
    try:
        while True:
            messages.put(connection.recv_bytes())
    finally:
        os._exit(0)


def _load_function(function: Callable, initializer: Callable[[], None]) -> None:
    global _function
    _function = function
    initializer()


def _call_function(*arguments: Any) -> Any:
    return _function(*arguments)
