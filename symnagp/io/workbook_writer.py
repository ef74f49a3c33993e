"""Writing predictions as an xlsx workbook."""

import datetime
import io
import math
import tempfile
from decimal import Decimal
from typing import Any, BinaryIO

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from symnagp.export.excel import MAX_COLUMN_COUNT
from symnagp.io.prediction_table import MAX_EXACT_DIGITS, PredictionTable, format_cell, map_cells

SHEET_NAME = "Predictions"

# Excel's limits.
MAX_ROW_COUNT = 1_048_576
MAX_TEXT_LENGTH = 32_767
_MIN_DATE = datetime.date(1900, 3, 1)  # its calendar is wrong before this day

_WORKBOOK_OPTIONS = {"constant_memory": True, "remove_timezone": True, "use_zip64": True}
_NUMBER_FORMATS = {  # a datetime is also a date, so it precedes it
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}
_COLUMN_WIDTH = 19  # characters; a date that does not fit is displayed as ###
_FORMAT_HINT = "Write a .csv or .parquet file instead."


def write_workbook(table: PredictionTable, stream: BinaryIO) -> None:
    """Write `table` to `stream` as one sheet. Text is never interpreted as a formula, a link or a number."""
    _check_shape(len(table.predictions), len(table.names))
    frame = table.build_typed_frame()
    buffer = io.BytesIO()  # a zip file is written with seeks, which `stream` may not support
    try:
        with (
            tempfile.TemporaryDirectory() as temporary_directory,
            Workbook(buffer, _WORKBOOK_OPTIONS | {"tmpdir": temporary_directory}) as workbook,
        ):
            _SheetWriter(workbook).write_frame(frame)
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError
    stream.write(buffer.getbuffer())


def _check_shape(row_count: int, column_count: int) -> None:
    limits = [(row_count, MAX_ROW_COUNT - 1, "rows below the header"), (column_count, MAX_COLUMN_COUNT, "columns")]
    for count, limit, unit in limits:
        if count > limit:
            raise ValueError(f"The output has {count:,} {unit}, but a sheet holds at most {limit:,}. {_FORMAT_HINT}")


class _SheetWriter:
    def __init__(self, workbook: Workbook) -> None:
        self._sheet = workbook.add_worksheet(SHEET_NAME)
        self._date_formats = {
            cell_type: workbook.add_format({"num_format": number_format})
            for cell_type, number_format in _NUMBER_FORMATS.items()
        }

    def write_frame(self, frame: pd.DataFrame) -> None:
        self._sheet.set_column(0, frame.shape[1] - 1, _COLUMN_WIDTH)
        self._sheet.freeze_panes(1, 0)
        self._write_row(0, tuple(frame.columns))
        columns = [map_cells(column, _convert_cell).tolist() for _, column in frame.items()]
        for row_index, row in enumerate(zip(*columns, strict=True), 1):
            self._write_row(row_index, row)

    def _write_row(self, row_index: int, row: tuple) -> None:
        for column_index, cell in enumerate(row):
            match cell:
                case None:
                    pass
                case bool():
                    self._sheet.write_boolean(row_index, column_index, cell)
                case int() | float():
                    self._sheet.write_number(row_index, column_index, cell)
                case str():
                    self._write_text(row_index, column_index, cell)
                case _:
                    cell_format = next(value for key, value in self._date_formats.items() if isinstance(cell, key))
                    self._sheet.write_datetime(row_index, column_index, cell, cell_format)

    def _write_text(self, row_index: int, column_index: int, text: str) -> None:
        was_truncated = self._sheet.write_string(row_index, column_index, text) != 0
        if was_truncated:
            raise ValueError(
                f"Row {row_index + 1}, column {column_index + 1} of the output has more than {MAX_TEXT_LENGTH:,} "
                f"characters, which is the limit of a sheet's cell. {_FORMAT_HINT}"
            )


def _convert_cell(cell: Any) -> Any:
    """`cell` if a sheet can represent it, or else its text."""
    match cell:
        case float() if math.isfinite(cell):
            return cell
        case int() if abs(cell) < 10**MAX_EXACT_DIGITS:
            return cell
        case Decimal() if cell == Decimal(f"{cell:.{MAX_EXACT_DIGITS}g}"):
            return float(cell)
        case datetime.date() if cell.toordinal() >= _MIN_DATE.toordinal():
            return cell
        case datetime.timedelta() if cell >= datetime.timedelta(0):
            return cell
        case datetime.time():
            return cell
    return format_cell(cell)
