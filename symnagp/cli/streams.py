"""Standard output and error that tolerate the loss of their reader: a closed pipe, or a terminal that has hung up."""

import errno
import io
import os
import select
import sys
from collections.abc import Buffer, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import BinaryIO, cast, override


class GuardedOutput(io.RawIOBase):
    """Writes to the file of `stream`. Once its reader is gone, the output is discarded and nothing is raised."""

    def __init__(self, stream: io.TextIOWrapper, ignores_errors: bool) -> None:
        """With `ignores_errors`, any other failure also discards the output, such as a full disk under a log."""
        self._stream = stream
        self._ignores_errors = ignores_errors
        self._is_terminal = stream.isatty()  # read now, since a terminal that has hung up reports False
        self._is_disconnected = False

    def is_disconnected(self) -> bool:
        """Whether the reader is gone. The file is polled, since a search writes nothing for long periods."""
        if not self._is_disconnected and hasattr(select, "poll"):
            with suppress(io.UnsupportedOperation):  # an in-memory stream has no file descriptor
                poller = select.poll()
                poller.register(self, select.POLLERR | select.POLLHUP)
                self._is_disconnected = any(event != select.POLLNVAL for _, event in poller.poll(0))
        return self._is_disconnected

    def is_broken_pipe(self) -> bool:
        return not self._is_terminal and self.is_disconnected()

    @property
    def has_discarded_output(self) -> bool:
        return self._is_disconnected

    @override
    def write(self, data: Buffer) -> int:
        content = bytes(data)
        try:
            written_count = cast(BinaryIO, self._stream.buffer).write(content)
            self._stream.buffer.flush()
        except OSError as error:
            self._redirect_to_null_device()
            if isinstance(error, ConnectionError) or (self._is_terminal and error.errno == errno.EIO):
                self._is_disconnected = True
            elif not self._ignores_errors:
                raise
            return len(content)
        return written_count

    @override
    def writable(self) -> bool:
        return True

    @override
    def isatty(self) -> bool:
        return self._stream.isatty()

    @override
    def fileno(self) -> int:
        return self._stream.fileno()

    def _redirect_to_null_device(self) -> None:
        """Otherwise the interpreter would fail again when it flushes the stream at exit."""
        null_descriptor = os.open(os.devnull, os.O_WRONLY)
        os.dup2(null_descriptor, self.fileno())
        os.close(null_descriptor)


@contextmanager
def guard_standard_streams() -> Iterator[dict[str, GuardedOutput]]:
    """Route `sys.stdout` and `sys.stderr` through guards, and yield these by the names "stdout" and "stderr"."""
    guards = {}
    with ExitStack() as stack:
        for name, redirect in ("stdout", redirect_stdout), ("stderr", redirect_stderr):
            stream = getattr(sys, name)
            if isinstance(stream, io.TextIOWrapper):
                guards[name] = GuardedOutput(stream, ignores_errors=name == "stderr")
                buffer = io.BufferedWriter(guards[name])
                guarded = io.TextIOWrapper(buffer, stream.encoding, "backslashreplace", line_buffering=True)
                stack.enter_context(redirect(guarded))
                stack.callback(guarded.flush)
        yield guards
