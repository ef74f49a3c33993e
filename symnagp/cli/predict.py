"""`symnagp predict`: a table with a saved model's predictions appended."""

import sys
from pathlib import Path
from typing import Annotated

lazy import numpy as np

from symnagp.cli import options, terminal
from symnagp.cli.options import make_output_option
from symnagp.io.writing import PREDICTIONS, check_dependencies, write_csv, write_predictions
lazy from symnagp.cli.model_loading import load_model
lazy from symnagp.io.layout import Layout
lazy from symnagp.io.matching import find_numeric_columns, match_columns
lazy from symnagp.io.naming import format_row_numbers
lazy from symnagp.io.prediction_table import PredictionTable
lazy from symnagp.io.reading import read_table
lazy from symnagp.io.table import Table
lazy from symnagp.model.model import Model

_OUTPUT_HELP = "A .csv, .tsv, .csv.gz, .tsv.gz, .xlsx or .parquet file. Default: CSV on standard output."


def predict(
    model_file: options.ModelFile,
    file: options.TableFile,
    output: Annotated[Path | None, make_output_option(_OUTPUT_HELP)] = None,
    size: options.Size = None,
    digits: options.Digits = None,
    sheet: options.Sheet = None,
    header: options.Header = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = "utf-8",
    date_order: options.DateOrder = None,
) -> None:
    """Write each row of a table, with the model's prediction as its last column."""
    options.check_output_path(output, PREDICTIONS, model_file, file)
    if output is not None:
        check_dependencies(output)
    model = load_model(model_file, size, digits)
    table = read_table(file, Layout(sheet, header, separator, decimal, encoding, date_order), verbatim=True)
    result = PredictionTable(table, model.target, _predict_rows(model, table), find_numeric_columns(table, model))
    if output is None:
        write_csv(result, sys.stdout.buffer)
    else:
        write_predictions(result, output)


def _predict_rows(model: Model, table: Table) -> np.ndarray:
    """The prediction for each row of `table`, or NaN where an input is missing. Prints notes and warnings."""
    matched_columns = match_columns(table, model)
    for note in table.notes:
        terminal.print_note(note)
    for warning in matched_columns.warnings:
        terminal.print_warning(warning)

    is_complete = ~np.isnan(matched_columns.X).any(axis=1)
    if not is_complete.all():
        incomplete_rows = format_row_numbers(table.frame.index[~is_complete])
        terminal.print_warning(f"There is no prediction for {incomplete_rows}: an input is missing.")
    predictions = np.full(len(is_complete), np.nan)
    predictions[is_complete] = model.predict(matched_columns.X[is_complete])
    return predictions
