"""Requests to stop a command: Ctrl-C, SIGTERM, SIGHUP and a closed pipe. The library handles only the first."""

import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from symnagp.cli.streams import GuardedOutput
from symnagp.optimize.interrupts import notify_listeners

_STOP_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_DEFAULT_HANDLERS = (signal.SIG_DFL, signal.default_int_handler)
_EXIT_SIGNAL_BASE = 128  # a shell reports a signal as this plus its number
_EXIT_BROKEN_PIPE = 141  # as for SIGPIPE


class Shutdown:
    """A signal interrupts a running search. Elsewhere it raises KeyboardInterrupt, until `defer_signals` is called."""

    def __init__(self, outputs: Mapping[str, GuardedOutput]) -> None:
        self.first_signal: int | None = None
        self._outputs = outputs
        self._is_deferring = False

    @contextmanager
    def handle_signals(self, should_restore: bool) -> Iterator[None]:
        """A signal that is ignored, as SIGHUP is under nohup, stays ignored."""
        is_main_thread = threading.current_thread() is threading.main_thread()
        previous_handlers = {
            number: signal.signal(number, self._handle_signal)
            for number in _STOP_SIGNALS
            if is_main_thread and signal.getsignal(number) in _DEFAULT_HANDLERS
        }
        try:
            yield
        finally:
            self.defer_signals()
            if should_restore:
                for number, handler in previous_handlers.items():
                    signal.signal(number, handler)

    def defer_signals(self) -> None:
        """From now on a signal only stops the search, and the command runs to its end: it has a result to save."""
        self._is_deferring = True

    def is_requested(self) -> bool:
        return self.first_signal is not None or any(output.is_broken_pipe() for output in self._outputs.values())

    def is_stdout_disconnected(self) -> bool:
        return "stdout" in self._outputs and self._outputs["stdout"].is_disconnected()

    def get_exit_status(self) -> int | None:
        """The status that reports the request to stop, or None if there was none."""
        if self.first_signal is not None:
            return _EXIT_SIGNAL_BASE + self.first_signal
        # No polling here: a reader that leaves after the last line has missed nothing.
        is_pipe_broken = any(out.has_discarded_output and out.is_broken_pipe() for out in self._outputs.values())
        return _EXIT_BROKEN_PIPE if is_pipe_broken else None

    def _handle_signal(self, number: int, _frame: object) -> None:
        self.first_signal = self.first_signal or number
        if not (notify_listeners() or self._is_deferring):
            raise KeyboardInterrupt
