"""Export to an Excel workbook that contains the cell formula, its inputs and their training ranges."""

import io
import math
import re
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

import numpy as np
from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from symnagp.data.label_matching import parse_label
from symnagp.data.labels import Indicator
from symnagp.data.units import append_unit
from symnagp.export.escaping import escape_control_characters
from symnagp.export.excel import format_cell_formula, map_input_cells, to_excel
from symnagp.export.excel_inputs import to_serial_number
from symnagp.export.header import format_equation
from symnagp.export.spec import ExportSpec
from symnagp.expression.conversion import to_tape
from symnagp.tape.evaluation import evaluate_rows

_WORKBOOK_OPTIONS = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}

# Row numbers on the "Model" sheet, counted from 1.
_HEADING_ROW = 4
_FIRST_INPUT_ROW = 5

# Widths, in characters.
_EQUATION_WIDTH = 80
_VALUE_COLUMN_WIDTH = 18
_WARNING_COLUMN_WIDTH = 26
_MIN_LABEL_WIDTH = 12
_LABEL_PADDING = 3
_MAX_COLUMN_WIDTH = 70

# Heights, in points.
_LINE_HEIGHT = 15
_MAX_ROW_HEIGHT = 409  # Excel's limit

_RESULT_COLOR = "#DDEBF7"
_TARGET_STYLE = {"bold": True}
_RESULT_STYLE = {"bold": True, "bg_color": _RESULT_COLOR, "border": 1}
_EQUATION_STYLE = {"italic": True, "text_wrap": True, "valign": "top"}
_LEFT_HEADING_STYLE = {"bold": True, "bottom": 1}
_RIGHT_HEADING_STYLE = {"bold": True, "bottom": 1, "align": "right"}
_INPUT_STYLE = {"bg_color": "#FFF2CC", "border": 1, "align": "right"}
_WARNING_STYLE = {"font_color": "#C00000", "indent": 1}
_DATE_FORMAT, _PERCENT_FORMAT, _TEXT_FORMAT = "yyyy-mm-dd hh:mm", "0.00%", "@"


class _Cell(NamedTuple):
    value: float | str
    number_format: str = "General"


def to_workbook(spec: ExportSpec) -> bytes:
    """Return an .xlsx file with a "Model" sheet for one prediction and a "Rows" sheet for many."""
    initial_row = _make_initial_row(spec)
    input_values = _decode_row(spec, initial_row)
    prediction = float(evaluate_rows(to_tape(spec.expr, spec.symbols), initial_row[np.newaxis])[0])
    cached_result = prediction if math.isfinite(prediction) else "#NUM!"  # displayed until the next recalculation
    buffer = io.BytesIO()
    with Workbook(buffer, _WORKBOOK_OPTIONS) as workbook:
        _add_model_sheet(workbook, spec, input_values, cached_result)
        _add_rows_sheet(workbook, spec, input_values, cached_result)
    return buffer.getvalue()


def _make_initial_row(spec: ExportSpec) -> np.ndarray:
    """Return a feature row with the midpoint of each training range, and the most frequent label of each column."""
    row = np.ones(len(spec.symbols)) if spec.ranges is None else (spec.ranges / 2).sum(axis=1)
    for source in spec.schema.categories:
        frequencies = [indicator.frequency for indicator in spec.schema.list_indicators(source)]
        row[spec.schema.get_indices(source)] = np.arange(len(frequencies)) == np.argmax(frequencies)
    return row


def _decode_row(spec: ExportSpec, row: np.ndarray) -> dict[str, _Cell]:
    """Return the cell of each source column for the feature `row`."""
    return {
        spec.schema.sources[column]: _make_cell(spec, column, value)
        for column, value in enumerate(row.tolist())
        if value or not spec.schema.get_indicator(column)
    }


def _make_cell(spec: ExportSpec, column: int, value: float) -> _Cell:
    """Return the cell from which the formula reads `value` for the feature `column`."""
    if indicator := spec.schema.get_indicator(column):
        return _make_label_cell(indicator)
    unit = spec.schema.get_unit(column)
    if unit.origin is not None:
        return _Cell(to_serial_number(unit.origin) + value, _DATE_FORMAT)
    return _Cell(value / 100, _PERCENT_FORMAT) if unit.is_percent_format else _Cell(value)


def _make_label_cell(indicator: Indicator) -> _Cell:
    value = parse_label(indicator.label)
    if isinstance(value, datetime) and not indicator.is_text:
        return _Cell(to_serial_number(value), _DATE_FORMAT)
    if isinstance(value, str) or indicator.is_text:
        return _Cell(indicator.label, _TEXT_FORMAT)  # so that 1.10 stays as it is typed
    return _Cell(value)


def _add_model_sheet(
    workbook: Workbook, spec: ExportSpec, input_values: Mapping[str, _Cell], cached_result: float | str
) -> None:
    """Add the sheet with the result, the equation, and one row for each source column that the formula reads."""
    sheet = workbook.add_worksheet("Model")
    columns_by_source = {spec.schema.sources[column]: column for column in spec.used_columns}
    input_cells = {source: f"B{row}" for row, source in enumerate(columns_by_source, _FIRST_INPUT_ROW)}
    formula = _add_function_prefixes(format_cell_formula(spec, input_cells))

    target_label = append_unit(spec.target, spec.schema.target_unit)
    sheet.write_string("A1", target_label, workbook.add_format(_TARGET_STYLE))
    sheet.write_formula("B1", formula, workbook.add_format(_RESULT_STYLE), cached_result)
    _write_equation(sheet, format_equation(spec), workbook.add_format(_EQUATION_STYLE))
    sheet.write_string(f"A{_HEADING_ROW}", "Input", workbook.add_format(_LEFT_HEADING_STYLE))
    headings = ["Value", "Training minimum", "Training maximum", ""]
    sheet.write_row(f"B{_HEADING_ROW}", headings, workbook.add_format(_RIGHT_HEADING_STYLE))

    for row, (source, column) in enumerate(columns_by_source.items(), _FIRST_INPUT_ROW):
        sheet.write_string(f"A{row}", _format_input_label(spec, column))
        _write_cell(workbook, sheet, input_cells[source], input_values[source], _INPUT_STYLE)
        _write_training_range(workbook, sheet, row, spec, column)

    sheet.set_column(
        "A:A",
        _compute_column_width([target_label, *(_format_input_label(spec, column) for column in spec.used_columns)]),
    )
    sheet.set_column("B:D", _VALUE_COLUMN_WIDTH)
    sheet.set_column("E:E", _WARNING_COLUMN_WIDTH)
    sheet.fit_to_pages(1, 0)


def _write_equation(sheet: Worksheet, equation: str, cell_format: Format) -> None:
    sheet.merge_range("A2:E2", "", cell_format)
    sheet.write_string("A2", equation, cell_format)
    line_count = len(equation) // _EQUATION_WIDTH + 1
    sheet.set_row(1, min(_LINE_HEIGHT * line_count, _MAX_ROW_HEIGHT))


def _format_input_label(spec: ExportSpec, column: int) -> str:
    """Return the name of the source column, preceded by the formula's name for it if the model was renamed."""
    source = spec.schema.sources[column]
    symbol_name = spec.symbol_names[column]
    is_renamed = symbol_name != source and not spec.schema.get_indicator(column)
    return append_unit(f"{symbol_name}: {source}" if is_renamed else source, spec.schema.get_unit(column))


def _write_training_range(workbook: Workbook, sheet: Worksheet, row: int, spec: ExportSpec, column: int) -> None:
    """Write the labels of a categorical input, or the range of a numeric one and its out-of-range warning."""
    if indicator := spec.schema.get_indicator(column):
        labels = [other.label for other in spec.schema.list_indicators(indicator.source) if other.frequency > 0]
        sheet.write_string(f"C{row}", " one of: " + escape_control_characters(", ".join(labels)))
    elif spec.ranges is not None:
        for address, bound in zip([f"C{row}", f"D{row}"], spec.ranges[column].tolist(), strict=True):
            _write_cell(workbook, sheet, address, _make_cell(spec, column, bound))
        warning_formula = f'=IF(OR(B{row}<C{row},B{row}>D{row}),"outside the training range","")'
        sheet.write_formula(f"E{row}", warning_formula, workbook.add_format(_WARNING_STYLE), "")


def _add_rows_sheet(
    workbook: Workbook, spec: ExportSpec, input_values: Mapping[str, _Cell], cached_result: float | str
) -> None:
    """Add the sheet with a heading for each source column, and one row with the formula to fill down."""
    sheet = workbook.add_worksheet("Rows")
    heading_format = workbook.add_format(_RIGHT_HEADING_STYLE)
    for index, heading in enumerate([*input_values, spec.target]):
        sheet.write_string(0, index, heading, heading_format)
        sheet.set_column(index, index, _compute_column_width([heading]))
    for source, cell in map_input_cells(spec).items():
        _write_cell(workbook, sheet, cell, input_values[source])
    result_format = workbook.add_format({"bg_color": _RESULT_COLOR})
    sheet.write_formula(1, len(input_values), _add_function_prefixes(to_excel(spec)), result_format, cached_result)
    sheet.freeze_panes(1, 0)


def _write_cell(workbook: Workbook, sheet: Worksheet, address: str, cell: _Cell, style: dict | None = None) -> None:
    cell_format = workbook.add_format({"num_format": cell.number_format, **(style or {})})
    write_value = sheet.write_string if isinstance(cell.value, str) else sheet.write
    write_value(address, cell.value, cell_format)


def _add_function_prefixes(formula: str) -> str:
    """Add "_xlfn.", which a file requires before functions newer than Excel 2007. String literals are skipped."""
    return re.sub(r'"[^"]*"|(UNICHAR)', lambda match: f"_xlfn.{match[1]}" if match[1] else match[0], formula)


def _compute_column_width(labels: list[str]) -> int:
    label_width = max(_MIN_LABEL_WIDTH, *map(len, labels))
    return min(label_width + _LABEL_PADDING, _MAX_COLUMN_WIDTH)
