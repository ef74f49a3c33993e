"""The Typer application: its commands and its top-level options."""

from typing import Annotated
lazy from importlib.metadata import version

import typer

from symnagp.cli.compare import compare
from symnagp.cli.export import export
from symnagp.cli.fit import fit
from symnagp.cli.plot import plot
from symnagp.cli.predict import predict

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (fit, predict, export, plot, compare):
    app.command(no_args_is_help=True)(command)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print("symnagp", version("symnagp"))
        raise typer.Exit


@app.callback()
def _handle_top_level_options(
    show_version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Turn a table of measurements into a short, readable, accurate formula. Start with: symnagp fit FILE"""
