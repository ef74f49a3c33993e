"""The command line: one module per command, and terminal output.

`symnagp --help` imports every command module, so those modules import the numerical libraries lazily. Typer evaluates
the annotations of a command function, so these must not refer to a lazily imported name.
"""

import atexit
import gc
import sys
import warnings
from collections.abc import Sequence

from symnagp.cli import terminal
from symnagp.cli.app import app
from symnagp.cli.shutdown import Shutdown
from symnagp.cli.streams import guard_standard_streams

_GC_THRESHOLD = 100_000  # allocations between collections of the youngest generation


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command in `arguments` (default: `sys.argv`). Invalid input prints one message, not a traceback."""
    _configure_garbage_collector()
    with guard_standard_streams() as outputs:
        shutdown = Shutdown(outputs)
        try:
            # As the process's entry point, it keeps the handlers: the interpreter stops the workers only at exit.
            with shutdown.handle_signals(should_restore=arguments is not None):
                _run_command(arguments, shutdown)
        except SystemExit as exit_request:
            if exit_request.code not in (0, terminal.EXIT_INTERRUPTED):
                raise
            sys.exit(shutdown.get_exit_status() or exit_request.code)
        except KeyboardInterrupt, SystemError, ImportError:  # the first becomes these inside a kernel or an import
            if shutdown.first_signal is None:
                raise
            sys.exit(shutdown.get_exit_status())


def _run_command(arguments: Sequence[str] | None, shutdown: Shutdown) -> None:
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: terminal.print_warning(str(message))
            try:
                app(arguments, prog_name="symnagp", obj=shutdown)
            finally:
                print(end="", flush=True)  # so that a full disk is reported; `sys.stdout` may be None
    except ValueError as error:
        terminal.report_fatal_error(str(error))
    except OSError as error:
        terminal.report_fatal_error(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except MemoryError:
        terminal.report_fatal_error("There is not enough memory. Use fewer rows or columns.")


def _configure_garbage_collector() -> None:
    """Avoid traversing the million permanent objects of the libraries during import and exit, which costs up to 1 s."""
    gc.set_threshold(_GC_THRESHOLD)
    atexit.register(gc.freeze)
