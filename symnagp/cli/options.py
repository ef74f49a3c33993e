"""The arguments and options that more than one command takes, and the check of `--output`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from symnagp.output.atomic import check_output
from symnagp.output.kinds import FileKind

# The headings of `--help`.
GENERAL = "Options"
_FILE = "Reading the file"
_FORMULA = "The formula"
_WORKERS = "Workers"


def make_option(panel: str, metavar: str | None, help_text: str, *flags: str, **settings: Any) -> Any:
    """A Typer option that `--help` lists under the heading `panel`. `flags` default to the parameter's name."""
    return typer.Option(*flags, metavar=metavar, help=help_text, rich_help_panel=panel, show_default=False, **settings)


def make_output_option(help_text: str) -> Any:
    return make_option(GENERAL, "PATH", help_text, "--output", "-o")


def check_output_path(path: Path | None, kind: FileKind, *input_paths: Path | None) -> None:
    """Raise a ValueError if `path` is one of `input_paths` or cannot receive a file of `kind`.

    Commands call this before any work.
    """
    if path is None:
        return
    existing_inputs = (input_path for input_path in input_paths if input_path is not None and input_path.exists())
    if path.is_file() and any(map(path.samefile, existing_inputs)):
        raise ValueError(f"Cannot write {path}: it is one of the input files.")
    try:
        check_output(path, kind)
    except OSError as error:
        raise ValueError(f"Cannot write {path}: {error.strerror}.") from None


TABLE_HELP = "A table: CSV, TSV, whitespace, gzip, xlsx, xls or Parquet. - reads standard input."
TableFile = Annotated[Path, typer.Argument(metavar="FILE", help=TABLE_HELP, show_default=False)]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model saved by fit -o.", show_default=False)]

Sheet = Annotated[str | None, make_option(_FILE, "NAME", "The sheet of a workbook, by name or number.")]
Header = Annotated[int | None, make_option(_FILE, "ROW", "The row with the column names; 0 for none.", min=0)]
Separator = Annotated[str | None, make_option(_FILE, "CHAR", "The cell separator: a character, tab or space.")]
Decimal = Annotated[str | None, make_option(_FILE, "MARK", "The decimal mark: . or ,")]
Encoding = Annotated[str, make_option(_FILE, "NAME", "The encoding of a text file that is not Unicode.")]
DateOrder = Annotated[str | None, make_option(_FILE, "ORDER", "For dates such as 01/02/2025: dmy or mdy.")]

Size = Annotated[int | None, make_option(_FORMULA, "N", "Take the front's best formula of at most N nodes.", min=1)]
Digits = Annotated[int | None, make_option(_FORMULA, "N", "Round the constants to N significant digits.", min=1)]
Names = Annotated[str | None, make_option(_FORMULA, "LIST", "Short names for the columns: C,W,t or cement=C,age=t.")]

Jobs = Annotated[
    int, make_option(_WORKERS, "N", "The number of processes. Default: all cores, if that is faster.", "--jobs", "-j")
]
Scheduler = Annotated[str | None, make_option(_WORKERS, "ADDRESS", "Run on the Dask cluster with this scheduler.")]
