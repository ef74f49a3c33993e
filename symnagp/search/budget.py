"""The evaluations and time that a search may spend, and its interruption by Ctrl-C."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from symnagp.optimize.interrupts import intercept_interrupts
from symnagp.search.config import DEFAULT_EVALUATIONS, SearchConfig

Clock = Callable[[], float]  # returns the seconds elapsed of `max_time`

_INTERRUPT_GRACE_SECONDS = 0.2


def start_clock() -> Clock:
    start = time.monotonic()
    return lambda: time.monotonic() - start


@dataclass
class Budget:
    clock: Clock
    max_evaluations: float = math.inf
    search_seconds: float = math.inf
    grace_seconds: float = math.inf  # after the search, for model selection
    start: float = 0.0  # the clock's reading from which `search_seconds` count
    is_interrupted: bool = False

    @classmethod
    def from_config(cls, config: SearchConfig, row_count: int, clock: Clock) -> Budget:
        """Part of `max_time` is reserved for model selection on all `row_count` rows."""
        if config.max_time is None:
            return cls(clock, config.max_evaluations or DEFAULT_EVALUATIONS)
        reserved = min(config.max_time / 2, config.selection.reserved_seconds_per_row * row_count)
        grace = reserved / 2 + config.selection.grace_seconds
        return cls(clock, config.max_evaluations or math.inf, config.max_time - reserved, grace)

    def get_remaining_seconds(self) -> float:
        return self.start + self.search_seconds - self.clock()

    def is_timed_out(self) -> bool:
        return self.get_remaining_seconds() <= 0

    def is_grace_expired(self) -> bool:
        return self.get_remaining_seconds() + self.grace_seconds < 0

    def ensure_half_remaining(self) -> None:
        """Extend the deadline if preparing a large table has used more than half of the search's time."""
        if not self.is_interrupted:
            self.start = max(self.start, self.clock() - self.search_seconds / 2)

    def compute_spent_fraction(self, evaluation_count: int) -> float:
        time_fraction = (self.clock() - self.start) / self.search_seconds
        return min(1.0, max(evaluation_count / self.max_evaluations, time_fraction))

    def handle_interrupt(self, *_signal_arguments: object) -> None:
        self.is_interrupted = True
        self.search_seconds = self.clock() - self.start
        self.grace_seconds = _INTERRUPT_GRACE_SECONDS

    @contextmanager
    def catch_interrupts(self) -> Iterator[None]:
        """Make Ctrl-C end the budget."""
        with intercept_interrupts(self.handle_interrupt):
            try:
                yield
            except KeyboardInterrupt:  # raised by a worker or a callback
                self.handle_interrupt()
