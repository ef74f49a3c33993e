"""`symnagp plot`: figures of a saved model."""

import io
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
lazy import numpy as np
lazy from matplotlib.figure import Figure

from symnagp.cli import options, terminal
from symnagp.cli.options import GENERAL, make_option, make_output_option
from symnagp.output.atomic import is_stream, write_output
from symnagp.output.kinds import FileKind, get_format_suffix, match_head
lazy from symnagp.cli.model_loading import apply_names_option, load_model
lazy from symnagp.cli.renaming import abbreviate_model_names
lazy from symnagp.io.layout import Layout
lazy from symnagp.io.matching import match_columns, match_target
lazy from symnagp.io.reading import read_table
lazy from symnagp.io.table import Table
lazy from symnagp.model.model import Model
lazy from symnagp.plotting.figures import draw_overview, draw_responses
lazy from symnagp.plotting.panels import draw_front, draw_predictions, draw_residuals

_FIGURE_SIZE_INCHES = (5.5, 4.4)
_DPI = 130

# How Matplotlib's output starts in each format. JPEG and TIFF do not name their creator, but they record _DPI.
_PLOT_SIGNATURES = (
    rb"\x89PNG.{,200}Software\0Matplotlib",
    rb"<\?xml.{,1000}<dc:title>Matplotlib",
    rb"%PDF-1\.4\n%\xac\xdc \xab\xba",
    rb"(?:%!PS.{,1000})?%% ?Creator: Matplotlib",  # PostScript and PGF
    rb"\xff\xd8\xff\xe0..JFIF\0..\x01(?:%b){2}" % _DPI.to_bytes(2),
    rb"II\*\0.{,1000}(?:%b\x01\0\0\0){2}" % _DPI.to_bytes(4, "little"),
)
_PLOT_SUFFIXES = (".png", ".svg", ".pdf", ".svgz", ".eps", ".ps", ".pgf", ".jpg", ".jpeg", ".tif", ".tiff")
_PLOT = FileKind("a plot by symnagp", _PLOT_SUFFIXES, match_head(b"|".join(_PLOT_SIGNATURES)))


class PlotKind(StrEnum):
    FRONT = "front"
    PREDICTIONS = "predictions"
    RESIDUALS = "residuals"
    RESPONSE = "response"


def plot(
    model_file: options.ModelFile,
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="Measurements to compare it with.")] = None,
    output: Annotated[Path | None, make_output_option("A .png, .svg or .pdf. Default: the model's name.png")] = None,
    kind: Annotated[
        PlotKind | None, make_option(GENERAL, "KIND", f"One of {', '.join(PlotKind)}. Default: all.")
    ] = None,
    target: Annotated[str | None, make_option(GENERAL, "COLUMN", "The measured column, if its name differs.")] = None,
    size: options.Size = None,
    digits: options.Digits = None,
    names: options.Names = None,
    sheet: options.Sheet = None,
    header: options.Header = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = "utf-8",
    date_order: options.DateOrder = None,
) -> None:
    """Draw the front, predicted against measured, the residuals, and the response to each variable."""
    output = output or model_file.with_suffix(".png")
    options.check_output_path(output, _PLOT, model_file, file)
    if file is None and kind in (PlotKind.PREDICTIONS, PlotKind.RESIDUALS):
        raise ValueError(f"--kind {kind} needs a table of measurements: symnagp plot MODEL FILE")
    model = load_model(model_file, size, digits)
    X = y = None
    if file is not None:
        table = read_table(file, Layout(sheet, header, separator, decimal, encoding, date_order))
        X, y = _extract_measurements(table, model, target)
    model = abbreviate_model_names(apply_names_option(model, names))

    write_output(output, _PLOT, _render_figure(_draw_figure(kind, model, X, y), get_format_suffix(output)))
    terminal.print_message(f"Saved the plot to {output}", sys.stderr if is_stream(output) else sys.stdout)


def _render_figure(figure: Figure, suffix: str) -> bytes:
    """`figure` in the format that `suffix` names, or else as PNG."""
    buffer = io.BytesIO()
    try:
        figure.savefig(buffer, dpi=_DPI, format=suffix.removeprefix(".") if suffix in _PLOT_SUFFIXES else "png")
    except RuntimeError as error:  # .pgf needs a TeX installation
        raise ValueError(f"Cannot render the plot as {suffix}: {error}") from None
    return buffer.getvalue()


def _extract_measurements(table: Table, model: Model, target: str | None) -> tuple[np.ndarray, np.ndarray]:
    """The feature matrix and the target values of the rows of `table` that have no missing value."""
    X = match_columns(table, model).X
    y = table.read_numbers(match_target(table, model, target))
    is_complete = ~np.isnan(X).any(axis=1) & ~np.isnan(y)
    if not is_complete.any():
        raise ValueError(f"No row of {table.source} has both the inputs and the target.")
    for note in table.notes:
        terminal.print_note(note)
    if not is_complete.all():
        terminal.print_note(f"Left out {np.sum(~is_complete):,} of {len(y):,} rows for a missing value.")
    return X[is_complete], y[is_complete]


def _draw_figure(kind: PlotKind | None, model: Model, X: np.ndarray | None, y: np.ndarray | None) -> Figure:
    """A figure with the plot of this `kind`, or with all kinds if it is None."""
    figure = Figure(figsize=_FIGURE_SIZE_INCHES, layout="constrained")
    match kind:
        case None:
            draw_overview(figure, model, X, y)
        case PlotKind.RESPONSE:
            draw_responses(figure, model, X, y)
        case PlotKind.FRONT:
            draw_front(figure.subplots(), model)
        case PlotKind.PREDICTIONS | PlotKind.RESIDUALS:
            assert X is not None and y is not None
            draw_panel = draw_predictions if kind == PlotKind.PREDICTIONS else draw_residuals
            draw_panel(figure.subplots(), model, X, y)
    return figure
