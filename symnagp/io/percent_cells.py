"""Finding the cells of a worksheet that are displayed as percentages. calamine reads values but not their formats."""

import io
import re
from collections.abc import Iterator
from itertools import product
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

lazy import xlrd

type CellIndex = tuple[int, int]  # row and column, from 0

# The parts of a number format in which a percent sign is a literal, which does not multiply the value by 100.
_FORMAT_LITERAL_PATTERN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_BUILT_IN_PERCENT_FORMAT_IDS = ("9", "10")

_XLSX_WORKBOOK_PATH = "xl/workbook.xml"
_XLSX_STYLES_PATH = "xl/styles.xml"
_XLSX_RELATIONSHIPS_PATH = "xl/_rels/workbook.xml.rels"
_ODS_CONTENT_PATH = "content.xml"
_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


def find_percent_cells(content: bytes, sheet_name: str) -> list[CellIndex]:
    """The cells of sheet `sheet_name` in the xlsx, ods or xls workbook `content` that have a percent format."""
    try:
        if not content.startswith(b"PK"):
            return list(_iter_xls_cells(content, sheet_name))
        with ZipFile(io.BytesIO(content)) as archive:
            if _ODS_CONTENT_PATH in archive.namelist():
                return list(_iter_ods_cells(archive.read(_ODS_CONTENT_PATH), sheet_name))
            return list(_iter_xlsx_cells(archive, sheet_name))
    except (BadZipFile, KeyError, ElementTree.ParseError) as error:
        raise ValueError(f"The number formats of the workbook are damaged ({error})") from None


def _is_percent_format(format_code: str) -> bool:
    return "%" in _FORMAT_LITERAL_PATTERN.sub("", format_code)


def _iter_xls_cells(content: bytes, sheet_name: str) -> Iterator[CellIndex]:
    try:
        book = xlrd.open_workbook(
            file_contents=content, formatting_info=True, on_demand=True, logfile=io.StringIO(), ragged_rows=True
        )
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError) as error:
        raise ValueError(f"The number formats cannot be read ({error}). Save the workbook as xlsx") from None
    format_keys = {key for key, entry in book.format_map.items() if _is_percent_format(entry.format_str or "")}
    styles = {index for index, style in enumerate(book.xf_list) if style.format_key in format_keys}
    if styles:
        sheet = book.sheet_by_name(sheet_name)
        for row in range(sheet.nrows):
            yield from ((row, column) for column, cell in enumerate(sheet.row(row)) if cell.xf_index in styles)


def _iter_xlsx_cells(archive: ZipFile, sheet_name: str) -> Iterator[CellIndex]:
    styles = _find_xlsx_percent_styles(archive)
    if not styles:
        return  # most workbooks need no second pass over their cells
    row = -1
    with archive.open(_find_xlsx_sheet_path(archive, sheet_name)) as stream:
        for _, element in ElementTree.iterparse(stream):
            if element.tag.endswith("}row"):
                row = int(element.get("r", row + 2)) - 1
                yield from ((row, column) for column in _iter_styled_columns(element, styles))
                element.clear()


def _find_xlsx_percent_styles(archive: ZipFile) -> set[str]:
    """The indices of the cell styles that have a percent format."""
    if _XLSX_STYLES_PATH not in archive.namelist():
        return set()
    root = ElementTree.fromstring(archive.read(_XLSX_STYLES_PATH))
    format_codes = dict.fromkeys(_BUILT_IN_PERCENT_FORMAT_IDS, "%")
    for entry in root.iterfind("{*}numFmts/{*}numFmt"):
        format_codes[entry.attrib["numFmtId"]] = entry.attrib["formatCode"]
    return {
        str(index)
        for index, style in enumerate(root.iterfind("{*}cellXfs/{*}xf"))
        if _is_percent_format(format_codes.get(style.get("numFmtId", ""), ""))
    }


def _find_xlsx_sheet_path(archive: ZipFile, sheet_name: str) -> str:
    sheets = ElementTree.fromstring(archive.read(_XLSX_WORKBOOK_PATH)).iterfind("{*}sheets/{*}sheet")
    attributes = {sheet.get("name"): sheet.attrib for sheet in sheets}[sheet_name]
    relationship_id = next(value for key, value in attributes.items() if key.endswith("}id"))
    relationships = ElementTree.fromstring(archive.read(_XLSX_RELATIONSHIPS_PATH))
    target = {entry.get("Id"): entry.attrib["Target"] for entry in relationships}[relationship_id]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _iter_styled_columns(row_element: ElementTree.Element, styles: set[str]) -> Iterator[int]:
    """The column indices of the cells that have one of `styles`. A row without references has no gaps."""
    for position, cell in enumerate(row_element):
        if cell.get("s", "0") in styles:
            reference = cell.get("r")
            yield position if reference is None else _parse_column_index(reference)


def _parse_column_index(reference: str) -> int:
    """The column index of a cell reference: 27 for "AB5"."""
    column_number = 0
    for letter in reference.rstrip("0123456789"):
        column_number = 26 * column_number + ord(letter) - ord("A") + 1
    return column_number - 1


def _iter_ods_cells(document: bytes, sheet_name: str) -> Iterator[CellIndex]:
    if b"percentage" not in document:
        return
    is_selected_sheet, row = False, 0
    for event, element in ElementTree.iterparse(io.BytesIO(document), ("start", "end")):
        if event == "start" and element.tag == f"{_ODS_TABLE}table":
            is_selected_sheet = element.get(f"{_ODS_TABLE}name") == sheet_name
        elif event == "end" and element.tag == f"{_ODS_TABLE}table-row":
            if is_selected_sheet:
                rows = range(row, row + int(element.get(f"{_ODS_TABLE}number-rows-repeated", 1)))
                if columns := list(_iter_ods_percent_columns(element)):
                    yield from product(rows, columns)
                row = rows.stop
            element.clear()


def _iter_ods_percent_columns(row_element: ElementTree.Element) -> Iterator[int]:
    column = 0
    for cell in row_element:
        columns = range(column, column + int(cell.get(f"{_ODS_TABLE}number-columns-repeated", 1)))
        if cell.get(_ODS_VALUE_TYPE) == "percentage":
            yield from columns
        column = columns.stop
