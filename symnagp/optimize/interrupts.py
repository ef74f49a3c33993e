"""Ctrl-C as a notification, for code that has a result to lose.

A KeyboardInterrupt can be raised between any two statements, and during a kernel's call it surfaces as a SystemError.
"""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_listeners: list[Callable[[], None]] = []  # of the main thread's active `intercept_interrupts` contexts


@contextmanager
def intercept_interrupts(listener: Callable[[], None]) -> Iterator[None]:
    """Make Ctrl-C call `listener` instead of raising KeyboardInterrupt. Contexts nest, and every listener is called.

    If the program ignores SIGINT or has its own handler, that stays in effect.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    should_install = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    _listeners.append(listener)
    if should_install:
        signal.signal(signal.SIGINT, lambda *_: notify_listeners())
    try:
        yield
    finally:
        if should_install:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        _listeners.pop()


def notify_listeners() -> bool:
    """Interrupt the running fit as Ctrl-C would. Return False if no code is intercepting interrupts."""
    for listener in _listeners:
        listener()
    return bool(_listeners)
