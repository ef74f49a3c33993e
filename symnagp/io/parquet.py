"""Reading a table from a Parquet file."""

import io

import pandas as pd

from symnagp.io.assembly import make_column_names
from symnagp.io.table import Table


def read_parquet(content: bytes, source: str) -> Table:
    try:
        # An integer column with nulls would otherwise become float64, which cannot hold a long identifier.
        frame = pd.read_parquet(io.BytesIO(content), to_pandas_kwargs={"integer_object_nulls": True})
    except ImportError:
        raise ValueError(
            "Parquet files require pyarrow: run pip install '.[parquet]' in the symnagp checkout"
        ) from None
    frame = frame.reset_index(drop=not any(frame.index.names))  # a named index becomes a column
    frame.index += 1
    return Table(frame.set_axis(make_column_names(list(frame.columns)), axis="columns"), source)
