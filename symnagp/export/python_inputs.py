"""The part of a Python export that reads the columns of a data frame: numbers, dates and labels."""

import ast
import inspect
from typing import NamedTuple

from symnagp.data import label_matching
from symnagp.export.spec import ExportSpec

_MAX_LIST_LENGTH = 80  # characters; a longer list has one item per line

_READ_COLUMN_TEMPLATE = """

def _read_column(frame, name):
{special_cases}    return _to_numbers(_get_column(frame, name))


def _get_column(frame, name):
    if name not in frame:
        raise ValueError(f"X has no column {{name!r}}.")
    return frame[name]


def _to_numbers(values):
    values = np.asanyarray(values)
    if values.dtype.kind in "mMc":
        raise ValueError(f"Expected real numbers, but got the dtype {{values.dtype}}.")
    return np.ma.filled(values.astype(float, copy=False), np.nan)
"""

_MAP_CELLS_SOURCE = '''

def _map_cells(function, column):
    """The result of `function` for each cell of `column`, or NaN for a missing cell."""
    cells = column.to_pylist() if hasattr(type(column), "to_pylist") else list(column)
    results = {}
    for cell in dict.fromkeys(cells):
        is_missing = not isinstance(cell, str) and str(cell) in ("None", "nan", "NaT", "<NA>")
        results[cell] = np.nan if is_missing else function(cell)
    return np.array([results[cell] for cell in cells], dtype=float)
'''

_INDICATORS_TEMPLATE = """\
# name: (source column, label). An indicator is 1 where its source column holds its label, and 0 where it holds another.
INDICATORS = {{{indicators}}}
# For each label of a source column: whether it is text, and its training frequency, which an unseen label gets.
LABELS = {{{labels}}}
"""

_READ_INDICATOR_CASE = """\
    if name in INDICATORS and name not in frame:
        return _read_indicator(frame, *INDICATORS[name])
"""

_READ_INDICATOR_SOURCE = """

def _read_indicator(frame, source, label):
    labels = LABELS[source]
    label_index = LabelIndex(source, [(spelling, is_text) for spelling, is_text, _ in labels])
    frequency = next(frequency for spelling, _, frequency in labels if spelling == label)

    def encode_cell(cell):
        index = label_index.find_index(cell)
        if index is not None and labels[index][2] > 0:
            return labels[index][0] == label
        warnings.warn(f"Column {source!r} has {str(cell)!r}, which no training row had.", stacklevel=1)
        return frequency

    return _map_cells(encode_cell, _get_column(frame, source))
"""

_ORIGINS_TEMPLATE = """\
# A column of dates enters the formula as the days since its origin.
ORIGINS = {{{origins}}}
"""

_READ_DAYS_CASE = """\
    if name in ORIGINS:
        return _read_days(frame, name)
"""

_READ_DAYS_SOURCE = """

def _read_days(frame, name):
    origin = datetime.fromisoformat(ORIGINS[name])

    def compute_days(cell):
        try:
            return (datetime.fromisoformat(str(cell).strip()) - origin).total_seconds() / 86400
        except (TypeError, ValueError):
            raise ValueError(f"Column {name!r} must hold dates such as {origin}, but it has {cell!r}.") from None

    return _map_cells(compute_days, _get_column(frame, name))
"""


class ReaderSource(NamedTuple):
    """Source code for the sections of the exported module."""

    imports: list[str]  # of the standard library
    constants: str
    functions: str
    special_cases: str = ""  # statements for `_read_column`


def build_reader_source(spec: ExportSpec) -> ReaderSource:
    """Return the code that defines `_read_column(frame, name)` for the columns that the formula uses."""
    readers = [reader for reader in (_build_label_reader(spec), _build_date_reader(spec)) if reader]
    functions = [
        _READ_COLUMN_TEMPLATE.format(special_cases="".join(reader.special_cases for reader in readers)),
        _MAP_CELLS_SOURCE if readers else "",
        *(reader.functions for reader in readers),
    ]
    imports = {statement for reader in readers for statement in reader.imports}
    return ReaderSource(
        imports=sorted(imports, key=lambda statement: (statement.startswith("from"), statement)),
        constants="".join(reader.constants for reader in readers),
        functions="".join(functions),
    )


def join_items(items: list[str], indent: str = "") -> str:
    """Return the contents of a list literal: one line if it is short, and otherwise one line for each item."""
    line = ", ".join(items)
    if len(line) <= _MAX_LIST_LENGTH and "\n" not in line:
        return line
    return "\n" + "".join(f"{indent}    {item},\n" for item in items) + indent


def _build_label_reader(spec: ExportSpec) -> ReaderSource | None:
    schema = spec.schema
    indicators = {
        schema.names[column]: found for column in spec.used_columns if (found := schema.get_indicator(column))
    }
    if not indicators:
        return None

    def format_labels(source: str) -> str:
        entries = [repr((label, is_text, frequency)) for _, label, is_text, frequency in schema.list_indicators(source)]
        return f"{source!r}: [{join_items(entries, indent='    ')}]"

    sources = dict.fromkeys(indicator.source for indicator in indicators.values())
    constants = _INDICATORS_TEMPLATE.format(
        indicators=join_items([f"{name!r}: {(source, label)!r}" for name, (source, label, *_) in indicators.items()]),
        labels=join_items(list(map(format_labels, sources))),
    )
    imports, definitions = _copy_label_matching()
    return ReaderSource(
        [*imports, "import warnings"], constants, _READ_INDICATOR_SOURCE + definitions, _READ_INDICATOR_CASE
    )


def _copy_label_matching() -> tuple[list[str], str]:
    """Return the standard imports and the definitions of the module with which `predict` matches labels."""
    source = inspect.getsource(label_matching)
    *imports, numpy_import = (node for node in ast.parse(source).body if isinstance(node, ast.Import | ast.ImportFrom))
    definitions = source.splitlines(keepends=True)[numpy_import.end_lineno :]
    return list(map(ast.unparse, imports)), "".join(definitions)


def _build_date_reader(spec: ExportSpec) -> ReaderSource | None:
    origins = [
        f"{spec.schema.names[column]!r}: '{spec.schema.get_unit(column).origin}'" for column in spec.date_columns
    ]
    if not origins:
        return None
    constants = _ORIGINS_TEMPLATE.format(origins=join_items(origins))
    return ReaderSource(["from datetime import datetime"], constants, _READ_DAYS_SOURCE, _READ_DAYS_CASE)
