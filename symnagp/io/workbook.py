"""Reading a table from an xlsx, xls or ods workbook."""

import io

import pandas as pd
lazy from python_calamine import CalamineError, SheetVisibleEnum

from symnagp.data.limits import check_shape
from symnagp.io import cells
from symnagp.io.assembly import RawTable, build_table
from symnagp.io.decimal_mark import detect_decimal_mark
from symnagp.io.headers import locate_header
from symnagp.io.layout import DETECTION_ROW_COUNT, Layout
from symnagp.io.naming import find_name_by_number
from symnagp.io.percent_cells import find_percent_cells
from symnagp.io.table import Table

# A sheet contains a table if its first rows and columns have at least _MIN_NUMBER_COUNT numeric cells.
_MIN_NUMBER_COUNT = 4
_SCANNED_ROWS_AND_COLUMNS = 100


def read_workbook(content: bytes, source: str, layout: Layout) -> Table:
    """The table in the sheet `layout.sheet` of the workbook `content`, or in the only visible sheet that has one."""
    sheets = _load_sheets(content, layout.sheet)
    sheet_name = _select_sheet(sheets)
    sheet = sheets[sheet_name]
    check_shape(*sheet.shape)

    stored_rows = _list_leading_rows(sheet)
    location = locate_header(stored_rows, layout.header)
    decimal = layout.decimal or detect_decimal_mark(stored_rows[location.data_start :], allow_thousands_point=False)
    sheet = _format_percentages(sheet, find_percent_cells(content, sheet_name), decimal)
    leading_rows, frame = _list_leading_rows(sheet), sheet.iloc[location.data_start :]
    table = build_table(RawTable(leading_rows, location, frame.mask(frame == "").infer_objects(), decimal), source)
    if sum(not other.empty for other in sheets.values()) > 1:
        table.notes.insert(0, f"Read the sheet {sheet_name!r}; --sheet selects another.")
    return table


def _load_sheets(content: bytes, requested_sheet: str | None) -> dict[str, pd.DataFrame]:
    """The unconverted cells of `requested_sheet`, or of every visible sheet if it is None, by sheet name."""
    try:
        with pd.ExcelFile(io.BytesIO(content), engine="calamine") as workbook:
            if requested_sheet is None:
                sheet_names = _list_visible_sheets(workbook) or workbook.sheet_names
            else:
                sheet_names = [_find_sheet(requested_sheet, workbook.sheet_names)]
            return pd.read_excel(workbook, sheet_names, header=None, dtype=object, na_filter=False)
    except CalamineError as error:
        raise ValueError(f"The file is not a workbook, or is damaged ({error})") from None


def _list_visible_sheets(workbook: pd.ExcelFile) -> list[str]:
    visible_names = {sheet.name for sheet in workbook.book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible}
    return [name for name in workbook.sheet_names if name in visible_names]


def _find_sheet(query: str, sheet_names: list[str]) -> str:
    """The sheet whose name, or else whose number from 1, is `query`."""
    if query in sheet_names:
        return query
    if name := find_name_by_number(query, sheet_names):
        return name
    raise ValueError(f"--sheet {query!r} matches no sheet. The sheets are {', '.join(map(repr, sheet_names))}.")


def _select_sheet(sheets: dict[str, pd.DataFrame]) -> str:
    """The name of the sheet with the most numeric cells. Raises a ValueError if several sheets contain a table."""
    number_counts = {name: _count_numbers(sheet) for name, sheet in sheets.items()}
    candidates = [name for name, count in number_counts.items() if count >= _MIN_NUMBER_COUNT]
    if len(candidates) > 1:
        raise ValueError(f"Several sheets contain tables: {', '.join(map(repr, candidates))}. Choose one with --sheet.")
    return max(number_counts, key=number_counts.__getitem__)


def _count_numbers(sheet: pd.DataFrame) -> int:
    scanned_range = sheet.iloc[:_SCANNED_ROWS_AND_COLUMNS, :_SCANNED_ROWS_AND_COLUMNS]
    return sum(map(cells.is_number, scanned_range.to_numpy().flat))


def _list_leading_rows(sheet: pd.DataFrame) -> list[list]:
    return sheet.iloc[:DETECTION_ROW_COUNT].to_numpy().tolist()


def _format_percentages(sheet: pd.DataFrame, percent_cells: list[tuple[int, int]], decimal: str) -> pd.DataFrame:
    """`sheet` with the numbers in `percent_cells` as text, as in a CSV file: 0.12 becomes "12%"."""
    if not percent_cells:
        return sheet
    values = sheet.to_numpy(copy=True)
    row_count, column_count = values.shape
    for row, column in percent_cells:
        if row < row_count and column < column_count and type(value := values[row, column]) in (int, float):
            values[row, column] = f"{100 * value:.15g}%".replace(".", decimal)  # 100 * 0.07 is 7.000000000000001
    return pd.DataFrame(values, dtype=object)
