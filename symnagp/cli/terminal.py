"""Terminal output. Control characters are escaped here, so that a user's text never acts as an escape sequence."""

import shutil
import sys
import textwrap
from typing import NoReturn, TextIO

import typer

from symnagp.export.escaping import escape_control_characters

EXIT_INVALID_INPUT = 1
EXIT_INTERRUPTED = 130  # 128 + SIGINT, as a shell reports Ctrl-C


def print_message(text: str = "", stream: TextIO | None = None, *, bold: bool = False, wrap: bool = True) -> None:
    """Write `text` to `stream` (default: standard output). With `wrap`, a terminal gets lines broken between words."""
    stream = stream or sys.stdout
    for line in map(escape_control_characters, text.split("\n")):
        if wrap and stream.isatty():
            line = textwrap.fill(line, get_width(), subsequent_indent="  ", break_on_hyphens=False)
        typer.echo(typer.style(line, bold=True) if bold else line, stream)


def print_note(text: str) -> None:
    """Write `text` to standard error."""
    print_message(text, sys.stderr)


def print_warning(text: str) -> None:
    print_message(f"warning: {text}", sys.stderr, bold=True)


def print_table(text: str) -> None:
    """Write the lines of `text` indented. On a terminal, long lines are truncated instead of wrapped."""
    for row in text.split("\n"):
        line = f"  {row}"
        if sys.stdout.isatty():
            line = truncate_text(line, get_width())
        print_message(line, wrap=False)


def report_fatal_error(text: str) -> NoReturn:
    print_message(f"error: {text}", sys.stderr)
    sys.exit(EXIT_INVALID_INPUT)


def get_width() -> int:
    """The width of the terminal, in characters."""
    return shutil.get_terminal_size().columns


def truncate_text(text: str, max_length: int) -> str:
    """`text`, with an ellipsis in place of its end if it is longer than `max_length`."""
    if len(text) <= max_length:
        return text
    return text[: max(max_length - 1, 0)] + "…"
