"""Writing predictions as Parquet."""

from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from symnagp.io import cells
from symnagp.io.prediction_table import PredictionTable, format_cell, map_cells


def write_parquet(table: PredictionTable, stream: BinaryIO) -> None:
    """Write `table` to `stream`, with one type for each column."""
    columns = [column for _, column in table.build_typed_frame().items()]
    fallback_columns = [*table.iter_verbatim_columns(), columns[-1]]
    arrays = list(map(_convert_column, columns, fallback_columns, strict=True))
    pq.write_table(pa.table(arrays, table.names), stream)


def _convert_column(column: pd.Series, verbatim_column: pd.Series) -> pa.Array:
    """`column` as an array, or the text of `verbatim_column` if its cells have no common type.

    Text such as "NA" is a null if the other cells are not text.
    """
    if column.dtype != object:
        return pa.array(column)
    values = map_cells(column, lambda cell: None if isinstance(cell, str) and cells.is_missing(cell) else cell)
    cell_types = set(map(type, values.dropna()))
    if str not in cell_types and (cell_types <= {int, float} or len(cell_types) == 1):
        return pa.array(values)
    return pa.array(map_cells(verbatim_column, format_cell), pa.string())
