"""The progress of a running search: a live display of its front on a terminal, and occasional lines in a log."""

import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.text import Text

from symnagp.cli import terminal
from symnagp.cli.renaming import rename_symbols
from symnagp.export.text import to_text
from symnagp.optimize.progress import Callback, FrontMember, Progress

_BAR_WIDTH = 24
_MAX_FRONT_ROWS = 15
_RESERVED_ROWS = 4  # for the two header lines and a margin
_RESERVED_COLUMNS = 3  # for the ^C that a terminal echoes, which would otherwise start a new line
_MAX_DISPLAYED_NODES = 200
_DISPLAYED_DIGITS = 3
_FIRST_LOG_SECONDS = 1.0
_MAX_LOG_INTERVAL_SECONDS = 30.0


@contextmanager
def show_progress(display_names: Mapping[str, str]) -> Iterator[Callback]:
    """Yield a search callback that reports to standard error. Formulas use the names in `display_names`."""
    start_time = time.perf_counter()
    console = Console(stderr=True)
    if not (sys.stderr.isatty() and console.is_interactive):
        yield _ProgressLogger(start_time)
        return
    with Live(console=console, auto_refresh=False, transient=True) as live:

        def update_display(progress: Progress) -> None:
            max_rows = min(_MAX_FRONT_ROWS, console.height - _RESERVED_ROWS)
            max_length = console.width - _RESERVED_COLUMNS
            lines = _format_display(progress, time.perf_counter() - start_time, display_names, max_rows)
            text = "\n".join(terminal.truncate_text(line, max_length) for line in lines)
            live.update(Text(text, no_wrap=True), refresh=True)

        yield update_display


class _ProgressLogger:
    """A search callback that prints one line at a time, at intervals that double up to a maximum."""

    def __init__(self, start_time: float) -> None:
        self.start_time = start_time
        self.next_log_seconds = _FIRST_LOG_SECONDS

    def __call__(self, progress: Progress) -> None:
        elapsed_seconds = time.perf_counter() - self.start_time
        if elapsed_seconds < self.next_log_seconds or not progress.front:
            return
        self.next_log_seconds = elapsed_seconds + min(elapsed_seconds, _MAX_LOG_INTERVAL_SECONDS)
        status = _format_status(progress, elapsed_seconds)
        best = progress.front[-1]
        terminal.print_note(f"{status}; best RMSE {best.error:.4g} with {best.size:,} nodes")


def _format_status(progress: Progress, elapsed_seconds: float) -> str:
    return f"{min(progress.done, 1):4.0%} after {elapsed_seconds:.0f} s and {progress.evaluations:,} evaluations"


def _format_display(
    progress: Progress, elapsed_seconds: float, display_names: Mapping[str, str], max_rows: int
) -> list[str]:
    """The lines of the live display: a progress bar, a header and up to `max_rows` evenly spaced front members."""
    filled_width = round(_BAR_WIDTH * min(progress.done, 1))
    bar = ("━" * filled_width).ljust(_BAR_WIDTH, "┄")
    front = progress.front
    if 1 < max_rows < len(front):
        front = [front[round(row * (len(front) - 1) / (max_rows - 1))] for row in range(max_rows)]
    return [
        f"{bar} {_format_status(progress, elapsed_seconds)}",
        f"{'size':>5} {'RMSE':>10}  formula so far (Ctrl-C stops and keeps the best)",
        *(f"{member.size:>5} {member.error:>10.4g}  {_format_formula(member, display_names)}" for member in front),
    ]


def _format_formula(member: FrontMember, display_names: Mapping[str, str]) -> str:
    if member.size > _MAX_DISPLAYED_NODES:
        return "…"
    return to_text(rename_symbols(member.expr, display_names), digits=_DISPLAYED_DIGITS)
